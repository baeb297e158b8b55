"""What each scalar operation means, in Python's integers and NumPy, and MLIR that applies it."""

import math
import operator
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

WIDTHS = {"i1": 1, "i8": 8, "i16": 16, "i32": 32, "i64": 64, "index": 32}
FLOATS = {"f32": np.float32, "f64": np.float64}
DTYPES = FLOATS | {name: np.dtype(f"int{max(bits, 8)}") for name, bits in WIDTHS.items()}
DTYPES["i1"] = np.bool_
FUNCTIONS = {
    name: getattr(np, name.replace("a", "arc", 1) if name.startswith("a") else name)
    for name in [
        *("exp", "exp2", "expm1", "log", "log2", "log10", "log1p", "sqrt", "cbrt", "sin", "cos"),
        *("tan", "asin", "acos", "atan", "sinh", "cosh", "tanh", "asinh", "acosh", "atanh"),
    ]
} | {"rsqrt": lambda x: 1 / np.sqrt(x), "erf": np.vectorize(math.erf)}
ROUNDINGS = {
    "floor": np.floor,
    "ceil": np.ceil,
    "trunc": np.trunc,
    "roundeven": np.rint,
    "round": lambda x: np.trunc(x + np.copysign(0.5, x)),
    "absf": np.abs,
}


@dataclass
class Operation:
    text: str  # Reads %a and %b, and defines %r.
    result: str
    meaning: Any  # Of one or two operands; an integer comes signed, and its result is wrapped.
    ulps: int = 0


def signed(value, bits):
    return (int(value) + 2 ** (bits - 1)) % 2**bits - 2 ** (bits - 1)


def to_array(values, name):
    if name in WIDTHS:
        values = [signed(value, WIDTHS[name]) for value in values]
    return np.array(values).astype(DTYPES[name])


def literal(value, name):
    if name in FLOATS:
        value = FLOATS[name](value)
        return f"0x{value.view(f'u{value.itemsize}'):X} : {name}"
    return f"{value} : {name}"


def edges(name):
    if name in FLOATS:
        limits = np.finfo(FLOATS[name])
        values = [0, -0.0, 1, -2.5, 7, limits.smallest_subnormal, limits.max]
        return list(to_array([*values, np.inf, -np.inf, np.nan], name))
    bits = WIDTHS[name]
    values = [0, 1, -1, 2, -7, bits - 1, 33, 2 ** (bits - 1) - 1, 2 ** (bits - 1)]
    return sorted({signed(value, bits) for value in values})


def integer_operations(name):
    """Where MLIR leaves a result open, this has the manual's."""
    bits = WIDTHS[name]

    def unsigned(function):
        return lambda a, b: function(a % 2**bits, b % 2**bits)

    def divide(a, b):
        return math.trunc(Fraction(a, b)) if b else -1

    def remainder(a, b):
        return a - b * divide(a, b)

    def shift(b):
        return b % max(bits, 32)

    meanings = {
        "addi": operator.add,
        "subi": operator.sub,
        "muli": operator.mul,
        "andi": operator.and_,
        "ori": operator.or_,
        "xori": operator.xor,
        "minsi": min,
        "maxsi": max,
        "minui": unsigned(min),
        "maxui": unsigned(max),
        "divsi": divide,
        "remsi": remainder,
        "divui": unsigned(divide),
        "remui": unsigned(remainder),
        "floordivsi": lambda a, b: a // b if b else -1 - (a < 0),
        "ceildivsi": lambda a, b: -(-a // b) if b else -1 + (a > 0),
        "ceildivui": unsigned(lambda a, b: -(-a // b) if b else -1 + (a > 0)),
        "shli": lambda a, b: a << shift(b),
        "shrsi": lambda a, b: a >> shift(b),
        "shrui": lambda a, b: a % 2**bits >> shift(b),
    }
    tests = {"eq": operator.eq, "ne": operator.ne}
    for order in ("lt", "le", "gt", "ge"):
        tests[f"s{order}"] = getattr(operator, order)
        tests[f"u{order}"] = unsigned(getattr(operator, order))
    return [
        *(Operation(f"%r = arith.{op} %a, %b : {name}", name, f) for op, f in meanings.items()),
        *(Operation(f"%r = arith.cmpi {op}, %a, %b : {name}", "i1", f) for op, f in tests.items()),
    ]


def float_operations(name):
    def pick(choose, prefers_number):
        def meaning(a, b):
            if np.isnan(a) or np.isnan(b):
                return (b if np.isnan(a) else a) if prefers_number else np.nan
            return choose(a, b, key=lambda x: (x, not np.signbit(x)))

        return meaning

    def test(compare, with_nan):
        return lambda a, b: with_nan if np.isnan(a) or np.isnan(b) else compare(a, b)

    meanings = {
        "arith.addf": operator.add,
        "arith.subf": operator.sub,
        "arith.mulf": operator.mul,
        "arith.divf": operator.truediv,
        "arith.remf": np.fmod,
        "arith.minimumf": pick(min, False),
        "arith.maximumf": pick(max, False),
        "arith.minnumf": pick(min, True),
        "arith.maxnumf": pick(max, True),
        "math.copysign": np.copysign,
    }
    tests = {"ord": test(lambda a, b: True, False), "uno": test(lambda a, b: False, True)}
    for order in ("eq", "ne", "lt", "le", "gt", "ge"):
        tests[f"o{order}"] = test(getattr(operator, order), False)
        tests[f"u{order}"] = test(getattr(operator, order), True)
    return [
        *(Operation(f"%r = {op} %a, %b : {name}", name, f) for op, f in meanings.items()),
        *(Operation(f"%r = arith.cmpf {op}, %a, %b : {name}", "i1", f) for op, f in tests.items()),
    ]


def binary_operations(name):
    return float_operations(name) if name in FLOATS else integer_operations(name)


def nearest(exact, dtype, mode="to_nearest_even"):
    """A rational number as a float, by the rounding mode's definition."""
    if exact == 0:
        return dtype(0)
    limits, size = np.finfo(dtype), abs(Fraction(exact))
    exponent = size.numerator.bit_length() - size.denominator.bit_length()
    exponent -= size < Fraction(2) ** exponent
    unit = Fraction(2) ** (max(exponent, limits.minexp) - limits.nmant)
    inward = mode in ("toward_zero", "downward" if exact > 0 else "upward")
    modes = {"to_nearest_even": round, "to_nearest_away": lambda n: math.floor(n + Fraction(1, 2))}
    size = modes.get(mode, math.floor if inward else math.ceil)(size / unit) * unit
    if size > Fraction(float(limits.max)):
        size = limits.max if inward else np.inf
    return dtype(float(size)) if exact > 0 else -dtype(float(size))


def float_to_integer(value, bits, is_signed):
    """It saturates in 32 or 64 bits; a narrower result then wraps."""
    span = 2 ** max(bits, 32)
    least, most = (-span // 2, span // 2 - 1) if is_signed else (0, span - 1)
    return 0 if np.isnan(value) else math.trunc(min(max(float(value), least), most))


def conversions(name):
    def convert(op, to, meaning, mode=""):
        return Operation(f"%r = arith.{op} %a {mode} : {name} to {to}", to, meaning)

    if name in FLOATS:
        for to, bits in WIDTHS.items():
            if to != "index":
                yield convert("fptosi", to, lambda a, n=bits: float_to_integer(a, n, True))
                yield convert("fptoui", to, lambda a, n=bits: float_to_integer(a, n, False))
        yield convert("extf", "f64", float) if name == "f32" else convert("truncf", "f32", float)
        return
    own = WIDTHS[name]
    for to, bits in WIDTHS.items():
        if (name == "index") != (to == "index"):
            yield convert("index_cast", to, int)
            yield convert("index_castui", to, lambda a: a % 2**own)
        elif bits > own:
            yield convert("extsi", to, int)
            yield convert("extui", to, lambda a: a % 2**own)
        elif bits < own:
            yield convert("trunci", to, int)
    if name != "index":
        yield Operation(f"%r = math.absi %a : {name}", name, abs)
        for to, dtype in FLOATS.items():
            yield convert("sitofp", to, lambda a, t=dtype: nearest(a, t))
            yield convert("uitofp", to, lambda a, t=dtype: nearest(a % 2**own, t))


def function(operations, names, cases, on_host=False, constant=()):
    """MLIR that stores each operation's result on each case, and the arguments that it takes.

    A case has the operands, whose types are `names`. Those at the positions in `constant` are
    written into the text, where MLIR's folders see them. An f64 test sends a statement to the host.
    """
    count = len(cases)
    keys = [tuple(literal(case[at], names[at]) for at in constant) for case in cases]
    variants = list(dict.fromkeys(keys))
    arrays = [to_array(column, name) for column, name in zip(zip(*cases), names)]  # noqa: B905
    arrays += [np.int32([variants.index(key) for key in keys]), np.ones(count)]
    inputs = dict(zip("abc", names, strict=False)) | {"variant": "i32", "one": "f64"}
    outputs = {f"out{n}": operation.result for n, operation in enumerate(operations)}
    memrefs = {key: f"memref<{count}x{name}>" for key, name in (inputs | outputs).items()}
    lines = [f"func.func @f({', '.join(f'%{key}s: {t}' for key, t in memrefs.items())}) {{"]
    for out, operation in zip(outputs, operations, strict=True):
        lines.append(f"affine.for %i = 0 to {count} {{")
        lines += [f"%{key} = affine.load %{key}s[%i] : {memrefs[key]}" for key in inputs]
        for n, variant in enumerate(variants):
            text = operation.text.replace("%r ", f"%r{n} ")
            for at, value in zip(constant, variant, strict=True):
                lines.append(f"%k{at}_{n} = arith.constant {value}")
                text = text.replace(f"%{'abc'[at]}", f"%k{at}_{n}")
            lines += [
                text,
                f"%n{n} = arith.constant {n} : i32",
                f"%is{n} = arith.cmpi eq, %variant, %n{n} : i32",
                f"%s{n} = arith.select %is{n}, %r{n}, %{f's{n - 1}' if n else 'r0'} : "
                + operation.result,
            ]
        store = f"affine.store %s{len(variants) - 1}, %{out}s[%i] : {memrefs[out]}"
        if on_host:
            store = f"%go = arith.cmpf ord, %one, %one : f64\nscf.if %go {{ {store} }}"
        lines += [store, "}"]
        arrays.append(np.zeros(count, DTYPES[operation.result]))
    return "\n".join([*lines, "return", "}"]), arrays
