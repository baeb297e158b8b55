"""Operators that read at listed or computed places."""

import math
from typing import Any

import numpy as np

from synapse.networks.builder import Call, computed_once
from synapse.networks.model import Array
from synapse.networks.operators.registry import Kind, operator
from synapse.tensor import Tensor, arange, broadcast_to, gather, maximum, minimum, where
from synapse.tensor.windows import fixed_shape


def position(shape: tuple[int, ...], axis: int) -> Tensor:
    """The index along one axis, which broadcasts to the shape."""
    return arange(shape[axis]).reshape(-1, *[1] * (len(shape) - axis - 1))


def _subscript(call: Call, index: Tensor | Array, size: int) -> Tensor:
    """Counts a negative index from the end. No data can then make a read leave its table."""
    if not isinstance(index, Tensor):
        return call.lift((index % size).astype(np.int32))
    index = index.astype("i32")
    return minimum(maximum(where(index < 0, index + size, index), 0), size - 1)


def take(call: Call, x: Tensor, index: Tensor | Array, axis: int) -> Tensor:
    """As NumPy's. Known indices that count up in steps, or repeat each element, make a view."""
    sizes = fixed_shape(x)
    head, size, tail = sizes[:axis], sizes[axis], sizes[axis + 1 :]
    if not isinstance(index, Tensor) and index.ndim == 1:
        index, count = index % size, len(index)
        first, step = int(index[0]), int(index[1] - index[0]) if count > 1 else 1
        if step > 0 and np.array_equal(index, first + step * np.arange(count)):
            return x[(slice(None),) * axis + (slice(first, int(index[-1]) + 1, step),)]
        if count % size == 0 and np.array_equal(index, np.arange(count) // (count // size)):
            repeated = broadcast_to(
                x.reshape(*head, size, 1, *tail), (*head, size, count // size, *tail)
            )
            return repeated.reshape(*head, count, *tail)
    chosen = _subscript(call, index, size)
    shape = (*head, *fixed_shape(chosen), *tail)
    return gather(
        x,
        *(position(shape, dim) for dim in range(axis)),
        chosen.reshape(*chosen.shape, *[1] * len(tail)),
        *(position(shape, dim) for dim in range(len(shape) - len(tail), len(shape))),
    )


@operator("Gather", Kind.HEAD, exact=True)
def gather_slices(call: Call) -> Tensor:
    return take(call, call[0], call.value(1), call.axis(0))


@operator("GatherElements", Kind.HEAD, exact=True)
def gather_elements(call: Call) -> Tensor:
    subscripts = [position(call.shape, dim) for dim in range(len(call.shape))]
    axis = call.axis(0)
    subscripts[axis] = _subscript(call, call.value(1), call.shape_of(0)[axis])
    return gather(call[0], *subscripts)


@operator("GatherND", Kind.HEAD, exact=True)
def gather_nd(call: Call) -> Tensor:
    sizes, batch, index = call.shape_of(0), call.get("batch_dims", 0), call.value(1)
    *listed, depth = call.shape_of(1)
    ones = [1] * (len(call.shape) - len(listed))
    return gather(
        call[0],
        *(position(call.shape, dim) for dim in range(batch)),
        *(
            _subscript(call, index[..., at], sizes[batch + at]).reshape([*listed, *ones])
            for at in range(depth)
        ),
        *(position(call.shape, dim) for dim in range(len(listed), len(call.shape))),
    )


@operator("OneHot", static=[1], exact=True)
def one_hot(call: Call) -> Tensor:
    axis = call.get("axis", -1) % len(call.shape)
    index = call[0].astype("i32").reshape(*call.shape[:axis], 1, *call.shape[axis + 1 :])
    if call.graph.opset >= 11:
        index = where(index < 0, index + call.shape[axis], index)
    values = call.value(2)
    return where(index == position(call.shape, axis), call.lift(values[1]), call.lift(values[0]))


def _sources(mode: str, size: int, count: int, scale: float) -> Array:
    """Where each new pixel lies among the old ones."""
    new = np.arange(count, dtype=np.float64)
    centred = (new + 0.5) / scale - 0.5
    return {
        "half_pixel": centred,
        "pytorch_half_pixel": centred if count > 1 else new,
        "half_pixel_symmetric": centred + size / 2 * (1 - count / (scale * size)),
        "tf_half_pixel_for_nn": centred + 0.5,
        "asymmetric": new / scale,
        "align_corners": new * (size - 1) / (count - 1) if count > 1 else new,
    }[mode]


def _taps(call: Call, sources: Array, size: int, scale: float) -> tuple[Array, Array]:
    """For each new pixel, the old ones that it mixes, and their weights."""
    is_cubic, a = call.get("mode") == "cubic", call.get("cubic_coeff_a", -0.75)
    shrink = min(scale, 1) if call.get("antialias") else 1
    radius = math.ceil((2 if is_cubic else 1) / shrink)
    index = np.floor(sources)[:, None] + np.arange(1 - radius, radius + 1)
    d = abs(index - sources[:, None]) * shrink
    near, far = ((a + 2) * d - a - 3) * d * d + 1, (((d - 5) * d + 8) * d - 4) * a
    weights = np.select([d < 1, d < 2], [near, far]) if is_cubic else np.maximum(1 - d, 0)
    if call.get("exclude_outside"):
        weights *= (index >= 0) & (index < size)
    weights /= weights.sum(axis=1, keepdims=True)
    return index.clip(0, size - 1).astype(np.int32), weights.astype(np.float32)


def _scales(call: Call, is_old: bool) -> dict[int, float]:
    sizes = call.shape_of(0)
    axes = [axis % len(sizes) for axis in call.get("axes", range(len(sizes)))]
    scales = call.get("scales", None, 1 if is_old else 2)
    if not scales:
        scales = [
            new / sizes[axis] for axis, new in zip(axes, call.get("", position=3), strict=True)
        ]
        pick = {"not_larger": min, "not_smaller": max}.get(call.get("keep_aspect_ratio_policy"))
        scales = [pick(scales)] * len(axes) if pick else scales
    return dict(zip(axes, scales, strict=True))


_NEAREST: dict[str, Any] = {
    "round_prefer_floor": lambda x: np.ceil(x - 0.5),
    "round_prefer_ceil": lambda x: np.floor(x + 0.5),
    "floor": np.floor,
    "ceil": np.ceil,
}


@operator("Resize Upsample", Kind.HEAD, static=[1, 2, 3])
def resize(call: Call) -> Tensor:
    is_old = call.graph.opset < 11
    mode = call.get("coordinate_transformation_mode", "asymmetric" if is_old else "half_pixel")
    call.require(mode != "tf_crop_and_resize", mode)
    x = call[0]
    for axis, scale in _scales(call, is_old).items():
        size, count = call.shape_of(0)[axis], call.shape[axis]
        if scale == 1:
            continue
        sources = _sources(mode, size, count, scale)
        if call.get("mode", "nearest") == "nearest":
            old_way = "floor" if scale > 1 else "ceil"
            rounding = call.get("nearest_mode", old_way if is_old else "round_prefer_floor")
            index = _NEAREST[rounding](sources.round(6)).clip(0, size - 1)
            x = take(call, x, index.astype(np.int32), axis)
            continue
        call.require(x.dtype == "f32", "interpolating integers or f64")
        index, weights = _taps(call, sources, size, scale)
        x = computed_once(x)
        first, *others = (
            take(call, x, index[:, tap], axis) * call.per_channel(weights[:, tap], axis)
            for tap in range(index.shape[1])
        )
        x = sum(others, first)
    return x
