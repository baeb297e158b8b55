"""Between floats and quantised integers."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from synapse.networks.builder import Call, computed_once
from synapse.networks.elements import float_bits
from synapse.networks.operators.indexing import take
from synapse.networks.operators.registry import Kind, operator
from synapse.tensor import Tensor, maximum, minimum, where
from synapse.tensor.values import Operand

_ROUNDER = 1.5 * 2**23
"""Adding it rounds to the nearest even, and leaves that integer in the low bits."""


def zero_point(call: Call, position: int) -> Any:
    """As i32, or nothing where it is 0."""
    if not call.has(position):
        return None
    zero = call.value(position)
    return zero if isinstance(zero, Tensor) else zero.astype(np.int32) if zero.any() else None


@dataclass
class Quantised:
    """An operand as its integers. Each member is a tensor, or an array if it is constant."""

    integers: Any
    dtype: np.dtype[Any]
    zero: Any
    scale: Any = None


def quantised(call: Call, position: int, axis: int | None = None) -> Quantised | None:
    """The 8-bit integers behind an input, if they have one scale, or scales along `axis`."""
    source = call.graph.made_by(call.node.inputs[position], "DequantizeLinear")
    if source is None:
        return None
    own = replace(call, node=source)
    is_whole = np.prod(own.shape_of(1)) == 1
    is_along = (
        axis is not None and own.axis(1) == axis % len(own.shape) and not own.get("block_size")
    )
    known = {*call.builder.tensors, *call.graph.constants, ""}
    if own.dtype_of(0).name not in ("int8", "uint8") or not known.issuperset(source.inputs):
        return None
    if not (is_whole or is_along) or own.dtype_of(1) != np.float32:
        return None
    return Quantised(own.value(0), own.dtype_of(0), zero_point(own, 2), own.value(1))


def _spread(call: Call, value: Any) -> Tensor:
    """A scale or a zero point, for each element."""
    if not (block := call.get("block_size")):
        return call.per_channel(value, call.axis(1))
    axis = call.axis(1)
    return take(call, call.lift(value), np.arange(call.shape[axis]) // block, axis)


@operator("QuantizeLinear")
def quantise(call: Call) -> Tensor:
    call.require(
        call.dtype.kind in "iu" and call.dtype.itemsize <= 2, f"quantising to {call.dtype}"
    )
    call.require(call.dtype_of(1) == np.float32, f"a scale of {call.dtype_of(1)}")
    zero, limits = zero_point(call, 2), np.iinfo(call.dtype)
    scaled = call[0].astype("f32") / _spread(call, call.value(1))
    if zero is None or (isinstance(zero, np.ndarray) and zero.size == 1):
        zero = 0 if zero is None else zero.item()
        shifted = _shifted(scaled, limits.min - zero, limits.max - zero)
        call.builder.levels[call.node.outputs[0]] = shifted - _ROUNDER, zero
        # The narrow type keeps only the low bits.
        return float_bits(shifted) + zero if zero else float_bits(shifted)
    zero = _spread(call, zero)
    return _rounded(scaled, limits.min - zero.astype("f32"), limits.max - zero.astype("f32"), zero)


def _shifted(x: Tensor, low: Any, high: Any) -> Tensor:
    return minimum(maximum(x, low), high) + _ROUNDER


def _rounded(x: Tensor, low: Operand, high: Operand, offset: Tensor | int) -> Tensor:
    return float_bits(_shifted(x, low, high)) + (offset - int(np.float32(_ROUNDER).view(np.int32)))


@operator("DequantizeLinear", Kind.VIEW)
def dequantise(call: Call) -> Tensor:
    call.require(call.dtype == np.float32, f"dequantising to {call.dtype}")
    x, zero = call[0], zero_point(call, 2)
    levels, their_zero = call.builder.levels.get(call.node.inputs[0], (None, None))
    if (
        levels is None
        or isinstance(zero, Tensor)
        or np.any(their_zero != (0 if zero is None else zero))
    ):
        levels = (x if zero is None else x - _spread(call, zero)).astype("f32")
    return levels * _spread(call, call.value(1))


@operator("DynamicQuantizeLinear", Kind.REDUCTION, exact=True)
def quantise_dynamically(call: Call) -> list[Tensor]:
    x = call[0]
    # A column at a time, so that the comparisons run side by side.
    low, high = (
        minimum(x.min(range(x.ndim - 1)).min(), 0),
        maximum(x.max(range(x.ndim - 1)).max(), 0),
    )
    scale = computed_once(where(high == low, 1, (high - low) / 255))
    zero = computed_once(_rounded(-low / scale, 0, 255, 0))
    real_zero = zero.astype("f32")
    return [_rounded(x / scale, -real_zero, 255 - real_zero, zero), scale, zero]
