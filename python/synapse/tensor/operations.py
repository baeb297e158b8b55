"""The operations that are functions."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from synapse._core import tensor as _native
from synapse.polyhedral import size_text, whole
from synapse.tensor.values import (
    Operand,
    Pair,
    Size,
    Tensor,
    _apply,
    _converted,
    _flat,
    _operand,
    _operands,
    _pair,
    _type_name,
)
from synapse.tensor.windows import Slide, convolve, convolve_transposed


def input(name: str, shape: Sequence[Size] | Size, dtype: Any = "f32") -> Tensor:
    """A size that is a name is symbolic, and takes its value from the array at each call."""
    sizes = [size_text(size) for size in _flat([shape])]
    return Tensor(_native.input(name, sizes, _type_name(dtype)))


def constant(values: ArrayLike, dtype: Any = None) -> Tensor:
    """An array that is compiled into the kernel."""
    name = _type_name(np.asarray(values).dtype if dtype is None else dtype)
    return Tensor(_native.constant(_converted(values, name, "the constant"), name))


def maximum(a: Operand, b: Operand) -> Tensor:
    return _apply("max", a, b)


def minimum(a: Operand, b: Operand) -> Tensor:
    return _apply("min", a, b)


def relu(x: Tensor) -> Tensor:
    return maximum(x, 0)


def where(condition: Tensor, a: Operand, b: Operand) -> Tensor:
    return Tensor(_native.elementwise("select", [_operand(condition, "i1"), *_operands(a, b)]))


def exp(x: Tensor) -> Tensor:
    return _apply("exp", x)


def log(x: Tensor) -> Tensor:
    return _apply("log", x)


def sqrt(x: Tensor) -> Tensor:
    return _apply("sqrt", x)


def tanh(x: Tensor) -> Tensor:
    return _apply("tanh", x)


def erf(x: Tensor) -> Tensor:
    return _apply("erf", x)


def sin(x: Tensor) -> Tensor:
    return _apply("sin", x)


def cos(x: Tensor) -> Tensor:
    return _apply("cos", x)


def floor(x: Tensor) -> Tensor:
    return _apply("floor", x)


def ceil(x: Tensor) -> Tensor:
    return _apply("ceil", x)


def softmax(x: Tensor, axis: int = -1) -> Tensor:
    return Tensor(_native.softmax(_operand(x, "f32"), whole(axis, "an axis")))


def matmul(a: Operand, b: Operand) -> Tensor:
    return Tensor(_native.matmul(*_operands(a, b)))


def arange(count: Size) -> Tensor:
    """The i32 numbers from 0, which take no memory."""
    return Tensor(_native.positions(size_text(count)))


def gather(table: Operand, *subscripts: Operand) -> Tensor:
    """As NumPy's `table[i, j]` with an array for each axis. No subscript may be negative."""
    return Tensor(_native.gather(_operands(table)[0], [_operand(s, "i32") for s in subscripts]))


def concatenate(tensors: Sequence[Operand], axis: int = 0) -> Tensor:
    return Tensor(_native.concatenate(_operands(*tensors), whole(axis, "an axis")))


def broadcast_to(x: Tensor, shape: Sequence[Size]) -> Tensor:
    return Tensor(_native.broadcast_to(_operands(x)[0], [size_text(size) for size in shape]))


def conv2d(
    images: Operand,
    weights: Operand,
    stride: Pair = 1,
    padding: Pair = 0,
    dilation: Pair = 1,
    groups: int = 1,
) -> Tensor:
    """Images are [N, C, H, W], and weights [F, C / groups, R, S]."""
    x, w = map(Tensor, _operands(images, weights))
    return convolve(x, w, _slides(stride, padding, dilation), whole(groups, "groups"))


def conv_transpose2d(
    images: Operand,
    weights: Operand,
    stride: Pair = 1,
    padding: Pair = 0,
    dilation: Pair = 1,
    groups: int = 1,
) -> Tensor:
    """Images are [N, C, H, W], and weights [C, F / groups, R, S]. Padding crops the result."""
    x, w = map(Tensor, _operands(images, weights))
    return convolve_transposed(x, w, _slides(stride, padding, dilation), whole(groups, "groups"))


def max_pool2d(images: Tensor, size: Pair, stride: Pair | None = None, padding: Pair = 0) -> Tensor:
    """Over the last two axes. The stride is by default the size."""
    window = _window(size if stride is None else stride, padding)
    return Tensor(_native.max_pool2d(_operands(images)[0], _pair(size, "the size"), window))


def avg_pool2d(images: Tensor, size: Pair, stride: Pair | None = None, padding: Pair = 0) -> Tensor:
    """As `max_pool2d`. Padding counts as zeros."""
    window = _window(size if stride is None else stride, padding)
    return Tensor(_native.avg_pool2d(_operands(images)[0], _pair(size, "the size"), window))


def _window(stride: Pair, padding: Pair) -> _native.Window:
    return _native.Window(_pair(stride, "the stride"), _pair(padding, "the padding"), (1, 1))


def _slides(stride: Pair, padding: Pair, dilation: Pair) -> list[Slide]:
    widths = _pair(padding, "the padding")
    steps = _pair(stride, "the stride"), _pair(dilation, "the dilation")
    return list(map(Slide, *steps, widths, widths))
