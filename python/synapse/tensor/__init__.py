"""Tensor programs with NumPy's meaning, for the CPU, a GPU and the array.

Operations only record a graph. `Kernel` lowers it to loops, which can then be scheduled, rendered
as C, CUDA or Metal, and built.
"""

from synapse.tensor.kernel import Function, Kernel
from synapse.tensor.operations import (
    arange,
    avg_pool2d,
    broadcast_to,
    ceil,
    concatenate,
    constant,
    conv2d,
    conv_transpose2d,
    cos,
    erf,
    exp,
    floor,
    gather,
    input,
    log,
    matmul,
    max_pool2d,
    maximum,
    minimum,
    relu,
    sin,
    softmax,
    sqrt,
    tanh,
    where,
)
from synapse.tensor.values import Tensor

__all__ = [
    "Function",
    "Kernel",
    "Tensor",
    "arange",
    "avg_pool2d",
    "broadcast_to",
    "ceil",
    "concatenate",
    "constant",
    "conv2d",
    "conv_transpose2d",
    "cos",
    "erf",
    "exp",
    "floor",
    "gather",
    "input",
    "log",
    "matmul",
    "max_pool2d",
    "maximum",
    "minimum",
    "relu",
    "sin",
    "softmax",
    "sqrt",
    "tanh",
    "where",
]
