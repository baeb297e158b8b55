"""Reductions, and the normalisations that are made of them."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from synapse.networks.builder import Call, computed_once
from synapse.networks.operators.indexing import position
from synapse.networks.operators.registry import Kind, operator
from synapse.tensor import Tensor, exp, log, softmax, sqrt, where
from synapse.tensor.values import _apply
from synapse.tensor.windows import fixed_shape

Axes = Sequence[int]


def _mean(x: Tensor, axes: Axes) -> Tensor:
    count = math.prod(fixed_shape(x)[axis] for axis in axes)
    return _apply("div", x.sum(axes, True), count)


def _log_sum_exp(x: Tensor, axes: Axes) -> Tensor:
    largest = x.max(axes, True)
    shift = where(abs(largest) < math.inf, largest, 0)
    return log(exp(x - shift).sum(axes, True)) + shift


_REDUCTIONS: dict[str, Callable[[Tensor, Axes], Tensor]] = {
    "Sum": lambda x, axes: x.sum(axes, True),
    "Prod": lambda x, axes: x.prod(axes, True),
    "Max": lambda x, axes: x.max(axes, True),
    "Min": lambda x, axes: x.min(axes, True),
    "Mean": _mean,
    "L1": lambda x, axes: abs(x).sum(axes, True),
    "L2": lambda x, axes: sqrt((x * x).sum(axes, True)),
    "SumSquare": lambda x, axes: (x * x).sum(axes, True),
    "LogSum": lambda x, axes: log(x.sum(axes, True)),
    "LogSumExp": _log_sum_exp,
}


@operator(" ".join(f"Reduce{name}" for name in _REDUCTIONS), Kind.REDUCTION, static=[1])
def reduce(call: Call) -> Tensor:
    x = call[0].astype("i32") if call.dtype == bool else call[0]
    everything = [] if call.get("noop_with_empty_axes") else range(x.ndim)
    axes = call.get("axes", position=1) or everything
    return _REDUCTIONS[call.node.op.removeprefix("Reduce")](x, axes).reshape(call.shape)


@operator("GlobalAveragePool GlobalMaxPool GlobalLpPool", Kind.REDUCTION)
def global_pool(call: Call) -> Tensor:
    x, axes = call[0], range(2, len(call.shape))
    if call.node.op == "GlobalLpPool":
        p = call.number("p", 2)
        return (abs(x) ** p).sum(axes, True) ** (1 / p)
    return x.max(axes, True) if call.node.op == "GlobalMaxPool" else _mean(x, axes)


def _position_of_extreme(x: Tensor, axis: int, largest: bool, last: bool) -> Tensor:
    shape, extreme = fixed_shape(x), x.max(axis, True) if largest else x.min(axis, True)
    is_found = (x == extreme) | (x != x)
    if last:
        return where(is_found, position(shape, axis), 0).max(axis, True)
    return where(is_found, position(shape, axis), shape[axis] - 1).min(axis, True)


@operator("ArgMax ArgMin", Kind.REDUCTION)
def arg_extreme(call: Call) -> Tensor:
    is_max, last = call.node.op == "ArgMax", call.get("select_last_index")
    return _position_of_extreme(call[0], call.axis(0), is_max, last).reshape(call.shape)


@operator("Softmax LogSoftmax Hardmax", Kind.REDUCTION)
def normalise_exponentials(call: Call) -> Tensor:
    # Older opsets take all the axes from `axis` on together.
    is_old = call.get("opset", call.graph.opset) < 13
    x, axis = call[0], call.axis(1 if is_old else -1)
    if is_old:
        x = x.reshape(*call.shape[:axis], -1)
    if call.node.op == "Softmax":
        x = softmax(x, axis)
    elif call.node.op == "LogSoftmax":
        shifted = x - x.max(axis, True)
        # The largest term is exactly 1, and would round the others away.
        smaller = where(shifted < 0, exp(shifted), 0).sum(axis, True)
        ties = (shifted == 0).astype(x.dtype).sum(axis, True) - 1
        x = shifted - computed_once(_apply("log1p", smaller + ties))
    else:
        x = position(fixed_shape(x), axis) == _position_of_extreme(x, axis, True, False)
    return x.reshape(call.shape)


@operator("SoftmaxTerms", Kind.REDUCTION)
def softmax_terms(call: Call) -> list[Tensor]:
    """No operator of ONNX: the numerators and the denominators of a Softmax along the last axis."""
    x = call[0]
    powers = computed_once(exp(x - x.max(-1, True)))
    return [powers, powers.sum(-1, True)]


def _standardised(call: Call, x: Tensor, axes: Axes) -> list[Tensor]:
    """With its mean, and the reciprocal of its deviation."""
    mean = computed_once(_mean(x, axes))
    centred = x - mean
    factor = computed_once(1 / sqrt(_mean(centred * centred, axes) + call.get("epsilon", 1e-5)))
    return [centred * factor, mean, factor]


@operator("LayerNormalization", Kind.REDUCTION)
def layer_norm(call: Call) -> list[Tensor]:
    x, *statistics = _standardised(call, call[0], range(call.axis(-1), len(call.shape)))
    return [x * call[1] + call[2] if call.has(2) else x * call[1], *statistics]


@operator("InstanceNormalization", Kind.REDUCTION)
def instance_norm(call: Call) -> Tensor:
    x, *_ = _standardised(call, call[0], range(2, len(call.shape)))
    return x * call.per_channel(call.value(1)) + call.per_channel(call.value(2))


@operator("LpNormalization", Kind.REDUCTION)
def lp_norm(call: Call) -> Tensor:
    x = call[0]
    norm = computed_once(_REDUCTIONS[f"L{call.get('p', 2)}"](x, [call.axis(-1)]))
    return where(norm == 0, 0, x / norm)


@operator("CumSum CumProd", Kind.REDUCTION, static=[1])
def scan(call: Call) -> Tensor:
    """Each result is a reduction of its own, so the work is the square of the length."""
    axis = int(np.reshape(call.get("axis", position=1), ())) % len(call.shape)
    head, size, tail = call.shape[:axis], call.shape[axis], call.shape[axis + 1 :]
    pairs = (*head, size, size, *tail)
    lead = position(pairs, axis) - position(pairs, axis + 1)
    is_taken = (-lead if call.get("reverse") else lead) >= call.get("exclusive", 0)
    terms = call[0].reshape(*head, 1, size, *tail)
    if call.node.op == "CumSum":
        return where(is_taken, terms, 0).sum(axis + 1)
    return where(is_taken, terms, 1).prod(axis + 1)
