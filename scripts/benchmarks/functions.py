"""The error and the speed of each f32 function, and the speed of i64 arithmetic, on 4x4 arrays.

The error is the largest that the model gives, against NumPy in f64. A function of one operand takes
every 1,021st of the 2^32 bit patterns. One of two takes as many seeded pairs: half are random bits,
and half have a base from 0.5 to 2, whose power is finite. Cycles are for 4,096 elements.
"""

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

import synapse
from benchmarks._frame import table

STRIDE = 1021
ELEMENTS = 4096
UNARY = (
    "exp exp2 expm1 log log2 log10 log1p sqrt rsqrt cbrt erf sin cos tan asin acos atan "
    "sinh cosh tanh asinh acosh atanh floor ceil"
)
NOT_IN_NUMPY: dict[str, Callable[..., Any]] = {
    "erf": np.vectorize(math.erf),
    "rsqrt": lambda x: 1 / np.sqrt(x),
}
BINARY = {"math.powf": np.power, "math.atan2": np.arctan2, "arith.remf": np.fmod}
WIDE = ["addi", "muli", "shrsi", "maxsi", "divui", "divsi"]


def elementwise(operation: str, operands: int, count: int, element: str = "f32") -> str:
    names = ["%a", "%b"][:operands]
    tensor = f"tensor<{count}x{element}>"
    return f"""func.func @f({", ".join(f"{name}: {tensor}" for name in names)}) -> {tensor} {{
      %r = {operation} {", ".join(names)} : {tensor}
      return %r : {tensor}
    }}"""


def largest_error(operation: str, meaning: Callable[..., Any], *operands: NDArray[Any]) -> str:
    """In units in the last place. A NaN, an infinity or a sign that is wrong is infinitely so."""
    text = elementwise(operation, len(operands), len(operands[0]))
    (got,) = synapse.run(text, *operands, check=False, no_host=True).results
    with np.errstate(all="ignore"):
        true = meaning(*(operand.astype(np.float64) for operand in operands))
        exponents = np.clip(np.frexp(np.abs(true) + 1e-300)[1], -125, 128)
        errors = np.abs(got - true) / np.ldexp(1.0, exponents - 24)
        errors[np.isinf(got) & (got == true.astype(np.float32))] = 0
    errors[np.isnan(errors) | (np.signbit(got) != np.signbit(true))] = np.inf
    errors[np.isnan(got) & np.isnan(true)] = 0
    return f"{errors.max():.2f}"


def paces(operation: str, operands: int, element: str = "f32") -> Iterator[str]:
    text = elementwise(operation, operands, ELEMENTS, element)
    for arch in ("neura", "asic"):
        report = synapse.run(text, arch=arch, array=(4, 4), engine="timing")
        yield "host" if report.host_operations else f"{report.cycles / ELEMENTS:.1f}"


def float_rows() -> Iterator[list[str]]:
    patterns = np.arange(0, 2**32, STRIDE).astype(np.uint32).view(np.float32)
    for name in UNARY.split():
        meaning = NOT_IN_NUMPY.get(name) or getattr(np, name)
        operation = f"math.{name}"
        yield [f"`{name}`", largest_error(operation, meaning, patterns), *paces(operation, 1)]
    random = np.random.default_rng(0)
    a, b = random.integers(0, 2**32, (2, len(patterns)), np.uint32).view(np.float32)
    a[::2] = random.uniform(0.5, 2, len(a[::2]))
    b[::2] = random.uniform(-149, 128, len(a[::2])) / (np.log2(a[::2]) + 1e-30)
    for operation, meaning in BINARY.items():
        name = operation.split(".")[1]
        yield [f"`{name}`", largest_error(operation, meaning, a, b), *paces(operation, 2)]


def main() -> None:
    speeds = ["Cycles an element, `neura`", "`asic`"]
    table(["Function", "Largest error (ulp)", *speeds], float_rows())
    table(["i64", *speeds], ([f"`{name}`", *paces(f"arith.{name}", 2, "i64")] for name in WIDE))
