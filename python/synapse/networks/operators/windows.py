"""Convolutions and pools."""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from synapse.networks.builder import Call, channels_last, computed_once, inverse, stored
from synapse.networks.model import is_float
from synapse.networks.operators.indexing import take
from synapse.networks.operators.products import centred, integer_operands, scale_of, summed
from synapse.networks.operators.quantisers import Quantised, quantised
from synapse.networks.operators.registry import Kind, operator
from synapse.tensor import Tensor, maximum
from synapse.tensor.windows import (
    Slide,
    convolve,
    convolve_transposed,
    cropped,
    fixed_shape,
    windows,
)

_BYTES_IN_A_WORD = 4
_MOST_TAPS = 25
"""A window of up to this size is written out, and so shares a loop with what follows it."""


def _steps(call: Call) -> list[Slide]:
    rank = len(call.shape) - 2
    ones, pads = [1] * rank, call.get("pads") or [0] * 2 * rank
    if call.get("auto_pad") == "VALID":
        pads = [0] * 2 * rank
    strides, dilations = call.get("strides") or ones, call.get("dilations") or ones
    return list(map(Slide, strides, dilations, pads[:rank], pads[rank:]))


def _slides(call: Call, size: Sequence[int]) -> list[Slide]:
    """Padded so that they give the result's shape, be it by `auto_pad` or by `ceil_mode`."""
    mode, slides = call.get("auto_pad", ""), []
    for slide, taps, pixels, count in zip(
        _steps(call), size, call.shape_of(0)[2:], call.shape[2:], strict=True
    ):
        if "SAME" in mode:
            call.require(count == math.ceil(pixels / slide.stride), "this dilation with auto_pad")
        lacking = max((count - 1) * slide.stride + slide.reach(taps) - pixels, 0)
        before = (lacking + (mode == "SAME_LOWER")) // 2 if "SAME" in mode else slide.before
        slides.append(slide._replace(before=before, after=max(lacking - before, 0)))
    return slides


def _fold_windows(
    view: Tensor,
    rank: int,
    combine: Callable[[Tensor, Tensor], Tensor],
    reduce: Callable[..., Tensor],
) -> Tensor:
    size = fixed_shape(view)[-rank:]
    if math.prod(size) <= _MOST_TAPS:
        return functools.reduce(combine, (view[(..., *tap)] for tap in np.ndindex(size)))
    order, taps = channels_last(rank + 2), range(rank + 2, view.ndim)
    return reduce(view.permute(*order, *taps), taps).permute(inverse(order))


def _window_sums(view: Tensor, rank: int) -> Tensor:
    return _fold_windows(view, rank, Tensor.__add__, Tensor.sum)


def _convolve(call: Call, x: Tensor, w: Any, slides: Sequence[Slide], groups: int) -> Tensor:
    rank, (filters, channels, *size) = len(slides), w.shape
    taps = range(2, rank + 2)
    is_narrow = not isinstance(w, Tensor) and w.itemsize < 4 and channels > 1
    weights = call.lift(w, [*taps, 0, 1] if is_narrow else [*taps, 1, 0])
    if channels > 1 or groups != filters or groups == 1:
        return convolve(x, weights, slides, groups, channels_last=True)
    spread = weights.reshape(filters, *[1] * rank, *size)
    return _window_sums(windows(computed_once(x), size, slides, 0) * spread, rank)


def _integer_convolution(call: Call, x: Quantised, w: Quantised) -> Tensor:
    size, groups = call.shape_of(1)[2:], call.get("group", 1)
    images, slides, rank = call.lift(x.integers), _slides(call, size), len(size)
    margins = [(-slide.before, -slide.after) for slide in slides]
    a = None if x.zero is None else x.zero.reshape(())
    weights, spare = w.integers, -call.shape_of(1)[1] % _BYTES_IN_A_WORD
    if a is not None and np.any(margins):
        # As it is copied anyway, each pixel gets whole words, which the DMA moves in one pass.
        if spare and groups == 1 and isinstance(weights, np.ndarray) and w.zero is None:
            margins.insert(0, (0, -spare))
            weights = np.pad(weights, [(0, 0), (0, spare), *[(0, 0)] * rank])
        padded = cropped(images, margins, call.lift(a))
        _, images = stored(padded, x.dtype, channels_last(rank + 2))
        slides = [slide._replace(before=0, after=0) for slide in slides]

    def along_filters(value: Any) -> Any:
        return value.reshape(-1, *[1] * rank)

    def window_sums() -> Tensor:
        batch, _, *pixels = fixed_shape(images)
        by_group = images.reshape(batch, groups, -1, *pixels).sum(2)
        sums = computed_once(_window_sums(windows(by_group, size, slides, 0), rank))
        filters = call.shape[1]
        return sums if groups == 1 else take(call, sums, np.arange(filters) * groups // filters, 1)

    return centred(
        call,
        _convolve(call, images, weights, slides, groups),
        (a, None if w.zero is None else along_filters(w.zero)),
        window_sums,
        lambda: along_filters(summed(w.integers, tuple(range(1, rank + 2)))),
        math.prod(call.shape_of(1)[1:]),
    )


def _with_bias(call: Call, sums: Tensor) -> Tensor:
    return sums + call.per_channel(call.value(2)) if call.has(2) else sums


@operator("Conv", Kind.WINDOW)
def conv(call: Call) -> Tensor:
    call.count_products(math.prod(call.shape_of(1)[1:]))
    x, w = quantised(call, 0), quantised(call, 1, axis=0)
    if x and w:
        sums = _integer_convolution(call, x, w).astype("f32")
        return _with_bias(call, sums * call.per_channel(scale_of(call, x, w)))
    slides = _slides(call, call.shape_of(1)[2:])
    return _with_bias(call, _convolve(call, call[0], call.value(1), slides, call.get("group", 1)))


@operator("ConvInteger", Kind.WINDOW)
def conv_integer(call: Call) -> Tensor:
    call.count_products(math.prod(call.shape_of(1)[1:]))
    return _integer_convolution(call, *integer_operands(call))


@operator("ConvTranspose", Kind.WINDOW)
def conv_transpose(call: Call) -> Tensor:
    mode, steps, slides = call.get("auto_pad", ""), _steps(call), []
    extra = call.get("output_padding") or [0] * len(steps)
    for dim, slide in enumerate(steps):
        full = (call.shape_of(0)[dim + 2] - 1) * slide.stride + slide.reach(
            call.shape_of(1)[dim + 2]
        )
        excess = full - call.shape[dim + 2]
        total, before = max(excess + extra[dim], 0), slide.before
        if "SAME" in mode or call.get("output_shape"):
            before = total // 2 if mode == "SAME_UPPER" else total - total // 2
        slides.append(slide._replace(before=before, after=excess - before))
    call.builder.macs += math.prod(call.shape_of(0)) * math.prod(call.shape_of(1)[1:])
    convolution = functools.partial(_convolve, call)
    sums = convolve_transposed(call[0], call.value(1), slides, call.get("group", 1), convolution)
    return _with_bias(call, sums)


def _is_never_negative(call: Call) -> bool:
    return call.dtype.kind == "u" or call.graph.made_by(call.node.inputs[0], "Relu") is not None


@operator("MaxPool", Kind.WINDOW, exact=True)
def max_pool(call: Call) -> Tensor:
    size = call.get("kernel_shape")
    # Zeros are the padding that costs nothing.
    lowest = (
        0
        if _is_never_negative(call)
        else -math.inf
        if is_float(call.dtype)
        else np.iinfo(call.dtype).min
    )
    view = windows(computed_once(call[0]), size, _slides(call, size), lowest)
    return _fold_windows(view, len(size), maximum, Tensor.max)


@operator("AveragePool", Kind.WINDOW)
def average_pool(call: Call) -> Tensor:
    size = call.get("kernel_shape")
    slides, counts = _slides(call, size), np.ones(())
    for dim, (slide, stated) in enumerate(zip(slides, _steps(call), strict=True)):
        low, high = 0, call.shape_of(0)[dim + 2]
        if call.get("count_include_pad"):
            is_same = "SAME" in call.get("auto_pad", "")
            # ONNX's own cases and onnxruntime disagree on it.
            is_disputed = not is_same and slide.after > stated.after and slide.dilation > 1
            call.require(
                not is_disputed, "counting the padding of a dilated window that hangs over"
            )
            low, high = -slide.before, high + (slide.after if is_same else stated.after)
        starts = np.arange(call.shape[dim + 2]) * slide.stride - slide.before
        places = starts[:, None] + np.arange(size[dim]) * slide.dilation
        counts = np.multiply.outer(counts, ((places >= low) & (places < high)).sum(axis=1))
    sums = _window_sums(windows(computed_once(call[0]), size, slides, 0), len(size))
    return sums / call.lift(counts.astype(np.float32)).astype(sums.dtype)


@operator("LpPool", Kind.WINDOW)
def lp_pool(call: Call) -> Tensor:
    size, p = call.get("kernel_shape"), call.number("p", 2)
    view = windows(computed_once(abs(call[0]) ** p), size, _slides(call, size), 0)
    return _window_sums(view, len(size)) ** (1 / p)


@operator("LRN", Kind.WINDOW)
def local_response_norm(call: Call) -> Tensor:
    x, size, order = call[0], int(call.get("size")), channels_last(len(call.shape))
    view = windows((x * x).permute(order), [size], [Slide(1, 1, (size - 1) // 2, size // 2)], 0)
    sums = view.sum(-1).permute(inverse(order))
    base = call.number("bias", 1.0) + call.number("alpha", 1e-4) / size * sums
    return x / base ** call.number("beta", 0.75)
