"""Windows and convolutions, in any number of dimensions."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from synapse._core import UserError
from synapse._core import tensor as _native
from synapse.tensor.values import Tensor, _operand


class Slide(NamedTuple):
    """How a window moves along one dimension, and that dimension's padding."""

    stride: int = 1
    dilation: int = 1
    before: int = 0
    after: int = 0

    def reach(self, size: int) -> int:
        return (size - 1) * self.dilation + 1


def fixed_shape(x: Tensor) -> tuple[int, ...]:
    sizes = tuple(size for size in x.shape if isinstance(size, int))
    if len(sizes) < x.ndim:
        raise UserError(f"this needs fixed sizes, not those of {x}")
    return sizes


def windows(images: Tensor, size: Sequence[int], slides: Sequence[Slide], fill: float) -> Tensor:
    """The leading dimensions, then the windows' places, and then the elements of each."""
    native = [_native.Slide(*slide) for slide in slides]
    sizes = list(map(str, size))
    return Tensor(_native.windows(images._node, sizes, native, _operand(fill, images.dtype)))


def convolve(
    images: Tensor,
    weights: Tensor,
    slides: Sequence[Slide],
    groups: int = 1,
    channels_last: bool = False,
) -> Tensor:
    native = [_native.Slide(*slide) for slide in slides]
    return Tensor(_native.convolve(images._node, weights._node, native, groups, channels_last))


def cropped(x: Tensor, margins: Sequence[tuple[int, int]], fill: Any = 0) -> Tensor:
    """Without those margins of its last dimensions. A negative one is padding."""
    margins = [(0, 0)] * (x.ndim - len(margins)) + list(margins)
    if any(max(margin) > 0 for margin in margins):
        x = x[tuple(slice(max(first, 0), -last if last > 0 else None) for first, last in margins)]
    widths = [(max(-first, 0), max(-last, 0)) for first, last in margins]
    return x.pad(widths, fill) if np.any(widths) else x


def convolve_transposed(
    images: Tensor,
    weights: Tensor | NDArray[Any],
    slides: Sequence[Slide],
    groups: int = 1,
    convolution: Callable[[Tensor, Any, Sequence[Slide], int], Tensor] = convolve,
) -> Tensor:
    """One convolution makes each phase of the strides, so no zero between pixels is multiplied."""
    rank = len(slides)
    shape = fixed_shape(weights) if isinstance(weights, Tensor) else weights.shape
    if (
        not images.ndim == len(shape) == rank + 2
        or images.shape[1] != shape[0]
        or min(groups, *(min(slide[:2]) for slide in slides)) < 1
        or shape[0] % groups
    ):
        raise UserError(
            f"a transposed convolution of {images} takes weights [C, F / groups, ...] and steps "
            f"of at least 1, not {list(shape)} in {groups} groups"
        )
    filters = _phase_filters(weights, slides, groups)
    full = [Slide(1, 1, taps - 1, taps - 1) for taps in filters.shape[2:]]
    phases = convolution(images, filters, full, groups)

    batch, _, *places = fixed_shape(phases)
    strides = [slide.stride for slide in slides]
    sizes = [count * stride for count, stride in zip(places, strides, strict=True)]
    order = [axis for dim in range(rank) for axis in (2 + rank + dim, 2 + dim)]
    woven = phases.reshape(batch, -1, *strides, *places).permute(0, 1, *order)
    margins = [
        (slide.before, slide.after + size - (pixels - 1) * slide.stride - slide.reach(taps))
        for slide, size, pixels, taps in zip(
            slides, sizes, fixed_shape(images)[2:], shape[2:], strict=True
        )
    ]
    return cropped(woven.reshape(batch, -1, *sizes), margins)


def _phase_filters(weights: Any, slides: Sequence[Slide], groups: int) -> Any:
    """Of a tensor or an array: [F * phases, C / groups, ...], with the taps of each reversed."""

    def padded(x: Any, axis: int, width: int) -> Any:
        widths = [(0, width if dim == axis else 0) for dim in range(x.ndim)]
        return x if width == 0 else x.pad(widths) if isinstance(x, Tensor) else np.pad(x, widths)

    rank = len(slides)
    channels, filters = weights.shape[:2]
    split = []
    for axis, slide in enumerate(slides, 2):
        head, (taps, *tail) = weights.shape[:axis], weights.shape[axis:]
        spread = padded(weights.reshape(*head, taps, 1, *tail), axis + 1, slide.dilation - 1)
        weights = spread.reshape(*head, -1, *tail)[
            (slice(None),) * axis + (slice(slide.reach(taps)),)
        ]
        weights = padded(weights, axis, -slide.reach(taps) % slide.stride)
        split += [math.ceil(slide.reach(taps) / slide.stride), slide.stride]
    weights = weights.reshape(groups, channels // groups, filters, *split)
    weights = weights.transpose(0, 2, *range(4, 3 + 2 * rank, 2), 1, *range(3, 3 + 2 * rank, 2))
    backwards = weights[(..., *[slice(None, None, -1)] * rank)]
    return backwards.reshape(-1, channels // groups, *split[::2])
