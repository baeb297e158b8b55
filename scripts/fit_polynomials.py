"""Derives the constants of compiler/passes/expansion/coefficients.h, and rewrites that file.

Each polynomial minimises the largest relative error of the function that it is a part of, by
Lawson's reweighted least squares at Chebyshev nodes. Its coefficients are rounded to f32 from the
lowest up, and the rest are fitted again after each, so that they make up for the rounding.
"""

import math
import textwrap
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Values = NDArray[np.float64]
Curve = Callable[[Values], Values]

HEADER = Path(__file__).resolve().parents[1] / "compiler/passes/expansion/coefficients.h"
NODES = 2000
ROUNDS = 200
TURN_WORDS = 7

erf = np.vectorize(math.erf)
erfc = np.vectorize(math.erfc)


@dataclass
class Fit:
    """function(x) = rest(x) + factor(x) * P(x ** power), for x from `low` to `high`."""

    name: str
    formula: str
    terms: int
    low: float
    high: float
    function: Curve
    rest: Curve
    factor: Curve
    power: int = 1
    # What an error is relative to, where that is not the function itself.
    scale: Curve | None = None


def odd(name: str, formula: str, terms: int, high: float, function: Curve, slope: float = 1) -> Fit:
    return Fit(name, formula, terms, 0, high, function, lambda x: slope * x, lambda x: x**3, 2)


# fmt: off
FITS = [
    Fit("kExp", "e^x = 1 + x + x^2 P(x)", 5, -0.35, 0.35, np.expm1, lambda x: x, np.square),
    Fit("kExp2", "2^x = 1 + x P(x)", 6, -0.5, 0.5, np.exp2, np.ones_like, lambda x: x),
    odd("kLog", "2 atanh x = 2 x + x^3 P(x^2)", 3, 0.1716, lambda x: 2 * np.arctanh(x), 2),
    odd("kLog2", "2 atanh x / ln 2 = 2 x / ln 2 + x^3 P(x^2)", 4, 0.1716,
        lambda x: 2 * np.arctanh(x) / math.log(2), 2 / math.log(2)),
    Fit("kErf", "erf x = x + x P(x^2)", 7, 0, 1, erf, lambda x: x, lambda x: x, 2),
    Fit("kErfc", "erf x = 1 - 2^P(x)", 7, 1, 4, lambda x: np.log2(erfc(x)), np.zeros_like,
        np.ones_like, scale=lambda x: erf(x) / erfc(x) / math.log(2)),
    odd("kSin", "sin x = x + x^3 P(x^2)", 4, 1, np.sin),
    Fit("kCos", "cos x = 1 + x^2 P(x^2)", 4, 0, 1, np.cos, np.ones_like, np.square, 2),
    odd("kAsin", "asin x = x + x^3 P(x^2)", 5, 0.5, np.arcsin),
    odd("kAtan", "atan x = x + x^3 P(x^2)", 8, 1, np.arctan),
]
# fmt: on


def minimax(columns: Values, wanted: Values) -> Values:
    weights = np.ones(len(wanted))
    for _ in range(ROUNDS):
        roots = np.sqrt(weights)
        solution = np.linalg.lstsq(columns * roots[:, None], wanted * roots)[0]
        weights *= np.abs(columns @ solution - wanted) + 1e-30
        weights /= weights.sum()
    return np.asarray(solution, np.float64)


def declaration(fit: Fit) -> str:
    angles = np.pi * (np.arange(NODES) + 0.5) / NODES
    x = fit.low + (fit.high - fit.low) * (1 + np.cos(angles)) / 2
    scale = np.abs((fit.scale or fit.function)(x))
    columns = np.vander(x**fit.power, fit.terms, True) * (fit.factor(x) / scale)[:, None]
    left = (fit.function(x) - fit.rest(x)) / scale
    coefficients = []
    for term in range(fit.terms):
        coefficients.append(np.float32(minimax(columns[:, term:], left)[0]))
        left = left - columns[:, term] * float(coefficients[-1])
    return (
        f"/// {fit.formula} from {fit.low} to {fit.high}, within {np.abs(left).max():.1e}.\n"
        + array("float", fit.name, [f"{value!s}F" for value in coefficients])
    )


def array(element: str, name: str, values: list[str]) -> str:
    lines = textwrap.indent(textwrap.fill(", ".join(values), 94), "    ")
    return f"inline constexpr {element} {name}[] = {{\n{lines}}};\n"


def turn_bits() -> str:
    """Machin's formula gives pi, in integers with bits to spare."""
    one = 1 << 64 * TURN_WORDS

    def arccot(n: int) -> int:
        return sum(
            (-1 if k % 2 else 1) * one // (n ** (2 * k + 1) * (2 * k + 1)) for k in range(200)
        )

    pi = 16 * arccot(5) - 4 * arccot(239)
    bits = (one << 32 * TURN_WORDS - 23) // (2 * pi)
    words = [f"{bits >> 32 * at & 0xFFFFFFFF:#010x}" for at in reversed(range(TURN_WORDS))]
    return "/// The bits of 2^-23 / (2 pi) after the point.\n" + array(
        "std::uint32_t", "kTurnBits", words
    )


def main() -> None:
    body = "\n".join([*map(declaration, FITS), turn_bits()])
    HEADER.write_text(f"""#pragma once

#include <cstdint>

// scripts/fit_polynomials.py writes this file. Coefficients start at the constant term, and errors
// are relative to the function.
namespace synapse::compiler::expansion {{

// clang-format off
{body}// clang-format on

}}  // namespace synapse::compiler::expansion
""")


if __name__ == "__main__":
    main()
