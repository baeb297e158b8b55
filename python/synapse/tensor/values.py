"""Tensors, and their operators."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from synapse._core import UserError
from synapse._core import tensor as _native
from synapse.polyhedral import size_text, whole

Size = int | str
Axes = int | Sequence[int] | None
Pair = int | Sequence[int]

_DTYPES = {
    "i1": np.dtype(np.bool_),
    **{f"i{bits}": np.dtype(f"int{bits}") for bits in (8, 16, 32, 64)},
    **{f"f{bits}": np.dtype(f"float{bits}") for bits in (32, 64)},
}


def _type_name(dtype: Any) -> str:
    """Of `"f32"`, `synapse.language.f32`, or a NumPy type. Unlike NumPy's, `"i8"` has 8 bits."""
    spelled = dtype.__name__ if isinstance(dtype, type) else str(dtype).strip().lower()
    for name, own in _DTYPES.items():
        if spelled in (name, own.name):
            return name
    raise UserError(f"there is no element type {dtype!r}; there are {', '.join(_DTYPES)}")


class Tensor:
    """A value in a program. A Python number beside it takes its type."""

    __array_ufunc__ = None  # Has NumPy leave `array + tensor` to the tensor.

    def __init__(self, node: _native.TensorNode) -> None:
        self._node = node

    @property
    def shape(self) -> tuple[Size, ...]:
        return tuple(int(size) if size.isdigit() else size for size in self._node.shape)

    @property
    def ndim(self) -> int:
        return len(self._node.shape)

    @property
    def dtype(self) -> str:
        return self._node.type

    @property
    def T(self) -> Tensor:
        return self.transpose()

    def __repr__(self) -> str:
        return f"Tensor({self._node})"

    def __bool__(self) -> bool:
        raise TypeError("a tensor has no value until its kernel runs; use tensor.where")

    __iter__ = None  # A symbolic size has no end.

    def astype(self, dtype: Any) -> Tensor:
        return Tensor(_native.cast(self._node, _type_name(dtype)))

    def reshape(self, *shape: Size | Sequence[Size]) -> Tensor:
        """One size may be -1."""
        sizes = [None if size == -1 else size_text(size) for size in _flat(shape)]
        return Tensor(_native.reshape(self._node, sizes))

    def permute(self, *axes: int | Sequence[int]) -> Tensor:
        return Tensor(_native.permute(self._node, self._axes(_flat(axes))))

    def transpose(self, *axes: int | Sequence[int]) -> Tensor:
        return self.permute(*(axes or reversed(range(self.ndim))))

    def pad(self, widths: int | Sequence[Pair], value: float = 0) -> Tensor:
        """A width, or (before, after), for each axis; or one width for all."""
        listed: list[Any] = _flat([widths]) if _is_list(widths) else [widths] * self.ndim
        pairs = [_pair(width, "a width") for width in listed]
        return Tensor(_native.pad(self._node, pairs, _operand(value, self.dtype)))

    def __getitem__(self, key: Any) -> Tensor:
        """Takes integers, slices, `None` and `...`."""
        items = list(key) if isinstance(key, tuple) else [key]
        rest = self.ndim - sum(item is not None and item is not ... for item in items)
        result, axis = self, 0
        for item in items:
            if item is ...:
                axis, rest = axis + max(rest, 0), 0
            elif item is None:
                result = result.reshape(*result.shape[:axis], 1, *result.shape[axis:])
                axis += 1
            elif isinstance(item, slice):
                start, stop, step = (
                    None if one is None else whole(one, "a slice's bound", 64)
                    for one in (item.start, item.stop, item.step)
                )
                result = Tensor(
                    _native.slice(result._node, axis, start, stop, 1 if step is None else step)
                )
                axis += 1
            else:
                result = Tensor(_native.take(result._node, axis, whole(item, "an index", 64)))
        return result

    def sum(self, axis: Axes = None, keepdims: bool = False) -> Tensor:
        return Tensor(_native.reduce("add", self._node, self._axes(axis), keepdims))

    def prod(self, axis: Axes = None, keepdims: bool = False) -> Tensor:
        return Tensor(_native.reduce("mul", self._node, self._axes(axis), keepdims))

    def max(self, axis: Axes = None, keepdims: bool = False) -> Tensor:
        return Tensor(_native.reduce("max", self._node, self._axes(axis), keepdims))

    def min(self, axis: Axes = None, keepdims: bool = False) -> Tensor:
        return Tensor(_native.reduce("min", self._node, self._axes(axis), keepdims))

    def mean(self, axis: Axes = None, keepdims: bool = False) -> Tensor:
        return Tensor(_native.mean(self._node, self._axes(axis), keepdims))

    def _axes(self, axis: Axes) -> list[int]:
        return [
            whole(one, "an axis") for one in (range(self.ndim) if axis is None else _flat([axis]))
        ]

    def __add__(self, other: Operand) -> Tensor:
        return _apply("add", self, other)

    def __sub__(self, other: Operand) -> Tensor:
        return _apply("sub", self, other)

    def __rsub__(self, other: Operand) -> Tensor:
        return _apply("sub", other, self)

    def __mul__(self, other: Operand) -> Tensor:
        return _apply("mul", self, other)

    def __truediv__(self, other: Operand) -> Tensor:
        return _apply("div", self._divisible(), other)

    def __rtruediv__(self, other: Operand) -> Tensor:
        return _apply("div", other, self._divisible())

    def _divisible(self) -> Tensor:
        if not self.dtype.startswith("f"):
            raise UserError(f"/ needs floats, not {self._node}: use //, or convert with astype()")
        return self

    def __floordiv__(self, other: Operand) -> Tensor:
        return Tensor(_native.floor_divide(*_operands(self, other)))

    def __rfloordiv__(self, other: Operand) -> Tensor:
        return Tensor(_native.floor_divide(*_operands(other, self)))

    def __mod__(self, other: Operand) -> Tensor:
        return Tensor(_native.modulo(*_operands(self, other)))

    def __rmod__(self, other: Operand) -> Tensor:
        return Tensor(_native.modulo(*_operands(other, self)))

    def __pow__(self, other: Operand) -> Tensor:
        # Products are faster than `pow`, and the array and the integers have nothing else.
        if type(other) is not int or other < 1 or (other > 3 and self.dtype.startswith("f")):
            return _apply("pow", self, other)
        if other == 1:
            return self
        return self ** (other - 1) * self if other % 2 else (self * self) ** (other // 2)

    def __rpow__(self, other: Operand) -> Tensor:
        return _apply("pow", other, self)

    def __matmul__(self, other: Operand) -> Tensor:
        return Tensor(_native.matmul(*_operands(self, other)))

    def __rmatmul__(self, other: Operand) -> Tensor:
        return Tensor(_native.matmul(*_operands(other, self)))

    def __neg__(self) -> Tensor:
        return _apply("neg", self)

    def __abs__(self) -> Tensor:
        return _apply("abs", self)

    def __and__(self, other: Operand) -> Tensor:
        return _apply("and", self, other)

    def __or__(self, other: Operand) -> Tensor:
        return _apply("or", self, other)

    def __xor__(self, other: Operand) -> Tensor:
        return _apply("xor", self, other)

    def __invert__(self) -> Tensor:
        return self ^ (1 if self.dtype == "i1" else -1)

    def __lshift__(self, other: Operand) -> Tensor:
        return _apply("shl", self, other)

    def __rshift__(self, other: Operand) -> Tensor:
        return _apply("ashr", self, other)

    def __lt__(self, other: Operand) -> Tensor:  # type: ignore[misc]
        return _apply("lt", self, other)

    def __le__(self, other: Operand) -> Tensor:  # type: ignore[misc]
        return _apply("le", self, other)

    def __gt__(self, other: Operand) -> Tensor:  # type: ignore[misc]
        return _apply("lt", other, self)

    def __ge__(self, other: Operand) -> Tensor:  # type: ignore[misc]
        return _apply("le", other, self)

    def __eq__(self, other: Operand) -> Tensor:  # type: ignore[override]
        return _apply("eq", self, other)

    def __ne__(self, other: Operand) -> Tensor:  # type: ignore[override]
        return _apply("ne", self, other)

    __hash__ = object.__hash__
    __radd__ = __add__
    __rmul__ = __mul__
    __rand__ = __and__
    __ror__ = __or__
    __rxor__ = __xor__


Operand = Tensor | int | float | NDArray[Any]


def _flat(items: Sequence[Any]) -> list[Any]:
    """Lets a caller write `f(2, 3)` or `f((2, 3))`."""
    return list(items[0] if len(items) == 1 and _is_list(items[0]) else items)


def _is_list(value: Any) -> bool:
    if isinstance(value, np.ndarray):
        return value.ndim > 0
    return isinstance(value, Sequence) and not isinstance(value, str)


def _pair(value: Pair, what: str) -> tuple[int, int]:
    listed = [whole(one, what) for one in _flat([value])]
    if len(listed) not in (1, 2):
        raise UserError(f"{what} must be one number or two, not {value!r}")
    return listed[0], listed[-1]


def _converted(values: ArrayLike, dtype: str, name: str) -> NDArray[Any]:
    """Floats may round. Nothing else may change."""
    given = np.asarray(values)
    wanted = _DTYPES[dtype]
    if given.dtype.kind not in "biuf":
        raise UserError(f"{name} must hold {dtype}, not {given.dtype}")
    with np.errstate(all="ignore"):
        array = np.require(given, wanted, ["C", "A"])
    if array is not given and wanted.kind != "f" and not np.array_equal(array, given):
        raise UserError(f"{name} is {dtype}, which cannot hold these values of {given.dtype}")
    return array


def _operand(value: Operand, dtype: str) -> _native.TensorNode:
    if isinstance(value, Tensor):
        return value._node
    if isinstance(value, int | np.integer | np.bool_) and abs(int(value) + 0.5) <= 2**63:
        return _native.integer(int(value), dtype)
    if isinstance(value, float | np.floating):
        return _native.real(float(value), dtype)
    return _native.constant(_converted(value, dtype, "the constant"), dtype)


def _operands(*values: Operand) -> list[_native.TensorNode]:
    types = [value.dtype for value in values if isinstance(value, Tensor)]
    types += ["f32" for value in values if np.asarray(value).dtype.kind == "f"] if not types else []
    return [_operand(value, types[0] if types else "i32") for value in values]


def _apply(operation: str, *values: Operand) -> Tensor:
    return Tensor(_native.elementwise(operation, _operands(*values)))
