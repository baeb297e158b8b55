"""A program's tensors, and slices of them."""

import math
import operator
from dataclasses import dataclass
from typing import Any, SupportsIndex

from synapse.language.types import DType, TensorType

Index = int | slice


def integer(value: Any, what: str) -> int:
    """Any integer but a bool; NumPy's count too."""
    if isinstance(value, bool) or not isinstance(value, SupportsIndex):
        raise TypeError(f"{what} must be an integer, not {value!r}")
    return operator.index(value)


@dataclass(frozen=True)
class Tensor:
    """A parameter of a program. Index it with an integer or a slice for each dimension."""

    name: str
    type: TensorType

    def __getitem__(self, indices: Index | tuple[Index, ...]) -> "TensorAccess":
        indices = indices if isinstance(indices, tuple) else (indices,)
        shape = self.type.shape
        if len(indices) != len(shape):
            raise IndexError(
                f"{self.name} is {self.type} and takes {len(shape)} indices, not {len(indices)}"
            )
        return TensorAccess(self, tuple(map(self._checked, indices, shape)))

    def _checked(self, index: Index, size: int) -> Index:
        if isinstance(index, slice):
            start, stop, step = (
                None if bound is None else integer(bound, f"a slice bound of {self.name}")
                for bound in (index.start, index.stop, index.step)
            )
            if step == 0:
                raise ValueError(f"a slice step of {self.name} cannot be zero")
            return slice(start, stop, step)
        index = integer(index, f"an index of {self.name} that is no slice")
        if not 0 <= index < size:
            raise IndexError(f"index {index} of {self.name} is out of bounds: 0 to {size - 1}")
        return index


@dataclass(frozen=True)
class TensorAccess:
    """Elements of a tensor, in row-major order: one for each iteration of the program."""

    source: Tensor
    indices: tuple[Index, ...]

    @property
    def dtype(self) -> DType:
        return self.source.type.dtype

    @property
    def is_scalar(self) -> bool:
        """Whether no index is a slice."""
        return not any(isinstance(index, slice) for index in self.indices)

    def runs(self) -> tuple[int, list[tuple[int, int]]]:
        """The first row-major offset, and a count and a stride for each dimension."""
        shape = self.source.type.shape
        start = 0
        runs = []
        for dimension, (index, size) in enumerate(zip(self.indices, shape, strict=True)):
            chosen = range(size)[index if isinstance(index, slice) else slice(index, index + 1)]
            stride = math.prod(shape[dimension + 1 :])
            start += chosen.start * stride
            runs.append((len(chosen), chosen.step * stride if len(chosen) > 1 else 0))
        return start, runs

    @property
    def size(self) -> int:
        return math.prod(count for count, _ in self.runs()[1])
