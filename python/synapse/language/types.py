"""Element types and tensor types."""

from dataclasses import dataclass
from enum import Enum


class DType(Enum):
    """The type of a word. Indexing one gives a tensor type: `i32[2, 5]`."""

    I32 = "i32"
    F32 = "f32"

    def __str__(self) -> str:
        return self.value

    def __getitem__(self, shape: int | tuple[int, ...]) -> "TensorType":
        return TensorType(shape if isinstance(shape, tuple) else (shape,), self)


i32 = DType.I32
f32 = DType.F32


@dataclass(frozen=True)
class TensorType:
    """A static shape and an element type."""

    shape: tuple[int, ...]
    dtype: DType

    def __post_init__(self) -> None:
        object.__setattr__(self, "shape", tuple(self.shape))
        if not self.shape or any(type(size) is not int or size < 1 for size in self.shape):
            raise TypeError(f"a shape is one or more positive integers, not {self.shape}")
        if not isinstance(self.dtype, DType):
            raise TypeError(f"dtype must be a DType, i32 or f32, not {self.dtype!r}")

    def __str__(self) -> str:
        return f"{self.dtype}[{', '.join(map(str, self.shape))}]"
