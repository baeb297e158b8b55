"""Arithmetic, logic and activations."""

import functools
import math
import operator as python
from collections.abc import Callable
from typing import Any

import numpy as np

from synapse.networks.builder import Call
from synapse.networks.elements import computed_type
from synapse.networks.operators.registry import operator
from synapse.tensor import Tensor, erf, exp, maximum, minimum, relu, tanh, where
from synapse.tensor.values import _apply

_NO_FRACTION = 2.0**23
"""From here on, an f32 is a whole number."""

_TAIL_ROOT = (
    *(1.0905077, 0.10876192, 0.048819255, 0.009437331, 0.00097269524),
    *(0.00019522889, 7.566329e-05, -1.17030195e-05, 2.6398825e-06),
)
"""The minimax P for which P(a)^-8 is the normal distribution's tail beyond a, within 2.5e-8."""
_GELU_IS_RELU = 1024


def _function(name: str) -> Callable[..., Tensor]:
    return functools.partial(_apply, name)


def _sigmoid(x: Tensor) -> Tensor:
    return 1 / (1 + exp(-x))


def _softplus(x: Tensor) -> Tensor:
    return relu(x) + _apply("log1p", exp(-abs(x)))


def _clamp(x: Tensor, low: Any, high: Any) -> Tensor:
    return minimum(maximum(x, low), high)


def _round(x: Tensor) -> Tensor:
    limit = _NO_FRACTION if x.dtype == "f32" else 2.0**52
    nearest = (abs(x) + limit) - limit
    return where(abs(x) < limit, where(x < 0, -nearest, nearest), x)


def _sign(x: Tensor) -> Tensor:
    return where(x > 0, 1, where(x < 0, -1, x))


_FUNCTIONS = (
    "Abs Neg Exp Expm1 Log Log1p Sqrt Erf Floor Ceil Sin Cos Tan Asin Acos Atan "
    "Sinh Cosh Tanh Asinh Acosh Atanh Div"
)
_PLAIN: dict[str, Callable[..., Tensor]] = {
    **{name: _function(name.lower()) for name in _FUNCTIONS.split()},
    "Sub": python.sub,
    "Mul": python.mul,
    "And BitwiseAnd": python.and_,
    "Or BitwiseOr": python.or_,
    "Xor BitwiseXor": python.xor,
    "Not BitwiseNot": python.invert,
    "Equal": python.eq,
    "Less": python.lt,
    "LessOrEqual": python.le,
    "Greater": python.gt,
    "GreaterOrEqual": python.ge,
    "Where": where,
    "Relu": relu,
    "Round": _round,
    "Sign": _sign,
    "Sigmoid": _sigmoid,
    "Softplus": _softplus,
    "IsNaN": lambda x: x != x,
    "ZeroWhereNaN": lambda test, x: where(test != test, 0, x),  # No operator of ONNX.
    "Reciprocal": lambda x: 1 / x,
    "Softsign": lambda x: x / (1 + abs(x)),
    "Mish": lambda x: x * tanh(_softplus(x)),
    "HardSwish": lambda x: x * _clamp(x * (1 / 6) + 0.5, 0, 1),
    "PRelu": lambda x, slope: where(x < 0, x * slope, x),
    "Max": lambda *terms: functools.reduce(maximum, terms),
    "Min": lambda *terms: functools.reduce(minimum, terms),
    "Sum": lambda *terms: functools.reduce(python.add, terms),
    "Mean": lambda *terms: functools.reduce(python.add, terms) / len(terms),
}

_WITH_ATTRIBUTES: dict[str, tuple[Callable[..., Tensor], dict[str, float]]] = {
    "LeakyRelu": (lambda x, alpha: where(x < 0, x * alpha, x), {"alpha": 0.01}),
    "ThresholdedRelu": (lambda x, alpha: where(x > alpha, x, 0), {"alpha": 1.0}),
    "Elu": (lambda x, alpha: where(x < 0, alpha * _apply("expm1", x), x), {"alpha": 1.0}),
    "Celu": (lambda x, alpha: where(x < 0, alpha * _apply("expm1", x / alpha), x), {"alpha": 1.0}),
    "Selu": (
        lambda x, alpha, gamma: gamma * where(x < 0, alpha * _apply("expm1", x), x),
        {"alpha": 1.6732632, "gamma": 1.050701},
    ),
    "HardSigmoid": (
        lambda x, alpha, beta: _clamp(x * alpha + beta, 0, 1),
        {"alpha": 0.2, "beta": 0.5},
    ),
    "Shrink": (
        lambda x, lambd, bias: where(x < -lambd, x + bias, where(x > lambd, x - bias, 0)),
        {"lambd": 0.5, "bias": 0.0},
    ),
}


def _register(names: str, formula: Callable[..., Tensor], defaults: dict[str, float]) -> None:
    @operator(names)
    def lower(call: Call) -> Tensor:
        return formula(*call.operands(), *(call.get(*item) for item in defaults.items()))


for _names, _formula in _PLAIN.items():
    _register(_names, _formula, {})
for _names, _entry in _WITH_ATTRIBUTES.items():
    _register(_names, *_entry)


@operator("Add")
def add(call: Call) -> Tensor:
    operands = call.operands()
    for at, name in enumerate(call.node.inputs):
        if call.graph.made_by(name, "MatMul") and call.graph.has_one_use(name):
            return call.plus(operands[at], operands[1 - at])
    return operands[0] + operands[1]


@operator("Cast CastLike")
def cast(call: Call) -> Tensor:
    return call[0].astype(computed_type(call.dtype))


@operator("Clip", exact=True)
def clip(call: Call) -> Tensor:
    x = call[0]
    for position, attribute, bound in ((1, "min", maximum), (2, "max", minimum)):
        limit = call[position].reshape(()) if call.has(position) else call.get(attribute)
        x = x if limit is None else bound(x, limit)
    return x


@operator("Gelu")
def gelu(call: Call) -> Tensor:
    x = call[0]
    if call.get("approximate") == "tanh":
        return 0.5 * x * (1 + tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3)))
    if x.dtype != "f32":
        return 0.5 * x * (1 + erf(x * math.sqrt(0.5)))
    # A third of the operations that erf takes.
    distance = minimum(abs(x), _GELU_IS_RELU)
    root = distance * _TAIL_ROOT[-1] + _TAIL_ROOT[-2]
    for coefficient in reversed(_TAIL_ROOT[:-2]):
        root = root * distance + coefficient
    for _ in range(3):
        root = root * root
    return relu(x) - distance / root


@operator("IsInf")
def is_inf(call: Call) -> Tensor:
    x = call[0]
    positive = (x == math.inf) & call.number("detect_positive", 1)
    return positive | ((x == -math.inf) & call.number("detect_negative", 1))


@operator("Pow")
def power(call: Call) -> Tensor:
    base, exponent = call[0], call.value(1)
    if isinstance(exponent, np.ndarray) and exponent.size == 1 and exponent.item() in (1, 2, 3):
        return (base ** int(exponent.item())).reshape(call.shape)
    call.require(base.dtype.startswith("f"), "a power of integers")
    return base ** call[1].astype(base.dtype)


@operator("Mod")
def modulo(call: Call) -> Tensor:
    a, b = call.operands()
    rest = _apply("rem", a, b)
    if call.get("fmod"):
        return rest
    return where((rest != 0) & ((rest < 0) != (b < 0)), rest + b, rest)


@operator("BitShift")
def shift(call: Call) -> Tensor:
    x, distance = call.operands()
    is_within = (distance >= 0) & (distance < 8 * call.dtype.itemsize)
    if call.get("direction") == "LEFT":
        return where(is_within, x << distance, 0)
    return x >> where(is_within, distance, int(x.dtype[1:]) - 1)


@operator("BatchNormalization")
def batch_norm(call: Call) -> Tensor:
    call.require(not call.get("training_mode") and not call.wants(1), "training")
    gain, bias, mean, variance = (call.value(at).astype(np.float32) for at in range(1, 5))
    factor = gain / (variance + call.get("epsilon", 1e-5)) ** 0.5
    return call[0] * call.per_channel(factor) + call.per_channel(bias - mean * factor)
