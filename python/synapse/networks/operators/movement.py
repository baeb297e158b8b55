"""Operators that move elements to places which the compiler knows."""

import itertools
import math

import numpy as np

from synapse.networks.builder import Call, inverse
from synapse.networks.operators.indexing import take
from synapse.networks.operators.registry import Kind, operator
from synapse.tensor import Tensor, arange, broadcast_to, concatenate, where
from synapse.tensor.windows import cropped


@operator("Identity Reshape Flatten Squeeze Unsqueeze", Kind.RESHAPE, static=[1])
def reshape(call: Call) -> Tensor:
    return call[0] if call.shape == call.shape_of(0) else call[0].reshape(call.shape)


@operator("Dropout", Kind.VIEW, static=[1, 2])
def dropout(call: Call) -> list[Tensor]:
    call.require(not call.get("", False, 2) or call.get("ratio", 0.5, 1) == 0, "training")
    return [call[0], call.lift(np.ones(call.shape, bool))]


@operator("ConstantOfShape Range", static=[0, 1, 2])
def from_sizes(call: Call) -> Tensor:
    raise AssertionError("with known inputs it is a constant, and with others it is refused")


@operator("Transpose", Kind.VIEW)
def transpose(call: Call) -> Tensor:
    return call[0].transpose(*call.get("perm", []))


@operator("Expand", Kind.VIEW, static=[1])
def expand(call: Call) -> Tensor:
    return broadcast_to(call[0], call.shape)


@operator("Tile", static=[1], exact=True)
def tile(call: Call) -> Tensor:
    sizes = call.shape_of(0)
    repeats = call.get("repeats", position=1)
    apart = call[0].reshape([size for own in sizes for size in (1, own)])
    spread = list(itertools.chain(*zip(repeats, sizes, strict=True)))
    return broadcast_to(apart, spread).reshape(call.shape)


@operator("Slice", Kind.VIEW, static=[1, 2, 3, 4])
def slice_(call: Call) -> Tensor:
    starts, ends = call.get("starts", position=1), call.get("ends", position=2)
    axes = call.get("axes", range(len(starts)), 3)
    steps = call.get("steps", [1] * len(starts), 4)
    sizes = call.shape_of(0)
    key = [slice(None)] * len(sizes)
    for axis, start, end, step in zip(axes, starts, ends, steps, strict=True):
        # Going backwards, ONNX starts at the first element where Python would give none.
        size = sizes[axis]
        key[axis] = slice(max(start, -size), end, max(-size, min(step, size)))
    return call[0][tuple(key)].reshape(call.shape)


@operator("Split", Kind.VIEW, static=[1])
def split(call: Call) -> list[Tensor]:
    x, axis, count = call[0], call.axis(0), len(call.node.outputs)
    sizes = call.get("split", [math.ceil(call.shape_of(0)[axis] / count)] * count, 1)
    bounds = itertools.pairwise([0, *itertools.accumulate(sizes)])
    return [x[(slice(None),) * axis + (slice(*own),)] for own in bounds]


@operator("Concat", exact=True)
def concat(call: Call) -> Tensor:
    order = list(call.order)
    filled = [at for at in range(len(call.node.inputs)) if math.prod(call.shape_of(at))]
    parts = [call[at].permute(order) for at in filled]
    if len(parts) > 1:
        parts = [concatenate(parts, order.index(call.get("axis") % len(order)))]
    return parts[0].permute(inverse(order))


@operator("Pad", static=[1, 3], exact=True)
def pad(call: Call) -> Tensor:
    x, pads, mode = call[0], call.get("pads", position=1), call.get("mode", "constant")
    axes = call.get("axes", range(x.ndim), 3)
    margins = [(0, 0)] * x.ndim
    for axis, before, after in zip(axes, pads[: len(axes)], pads[len(axes) :], strict=True):
        margins[axis] = (-before, -after)
    if mode == "constant":
        return cropped(x, margins, call[2].reshape(()) if call.has(2) else call.get("value", 0))
    for axis, (first, last) in enumerate(margins):
        kept = np.arange(max(first, 0), call.shape_of(0)[axis] - max(last, 0))
        x = take(call, x, np.pad(kept, (max(-first, 0), max(-last, 0)), mode), axis)
    return x


@operator("DepthToSpace", exact=True)
def depth_to_space(call: Call) -> Tensor:
    (n, _, h, w), block = call.shape_of(0), call.get("blocksize")
    if call.get("mode", "DCR") == "DCR":
        parts = call[0].reshape(n, block, block, -1, h, w).permute(0, 3, 4, 1, 5, 2)
    else:
        parts = call[0].reshape(n, -1, block, block, h, w).permute(0, 1, 4, 2, 5, 3)
    return parts.reshape(call.shape)


@operator("SpaceToDepth", exact=True)
def space_to_depth(call: Call) -> Tensor:
    (n, _, h, w), block = call.shape, call.get("blocksize")
    order = (0, 3, 5, 1, 2, 4) if call.get("mode", "DCR") == "DCR" else (0, 1, 3, 5, 2, 4)
    return call[0].reshape(n, -1, h, block, w, block).permute(order).reshape(call.shape)


@operator("Trilu", exact=True)
def triangle(call: Call) -> Tensor:
    rows, columns = call.shape[-2:]
    diagonal = arange(columns) - arange(rows)[:, None]
    k = call[1].reshape(()).astype("i32") if call.has(1) else 0
    return where(diagonal >= k if call.get("upper", 1) else diagonal <= k, call[0], 0)
