"""Every scalar operation at the edges of its types, against its definition.

The reference shares the importer's rewrites and MLIR's folders, and host stages run on the
interpreter, so a passed check alone proves none of this.
"""

import itertools
from fractions import Fraction

import numpy as np
import pytest
from mlir_operations import (
    FLOATS,
    FUNCTIONS,
    ROUNDINGS,
    WIDTHS,
    Operation,
    binary_operations,
    conversions,
    edges,
    function,
    nearest,
    to_array,
)

import synapse

PATHS = ["array", "host", "cpu"]
TYPES = [*WIDTHS, *FLOATS]
TYPES_ON_PATHS = [(n, p) for n in TYPES for p in PATHS if (n, p) != ("f64", "array")]
FLOATS_ON_PATHS = [(n, p) for n, p in TYPES_ON_PATHS if n in FLOATS]


def wrong_results(operation, cases, got):
    with np.errstate(all="ignore"):
        wanted = to_array([operation.meaning(*case) for case in cases], operation.result)
        same = got == wanted
        if operation.result in FLOATS:
            same |= abs(got - wanted) <= operation.ulps * np.spacing(abs(wanted))
            same &= np.signbit(got) == np.signbit(wanted)
            same |= np.isnan(got) & np.isnan(wanted)
    return [
        f"{operation.text} of {cases[i]}: {got[i]}, not {wanted[i]}" for i in np.where(~same)[0]
    ]


def check(operations, names, cases, path, constant=()):
    operations, cases = list(operations), list(cases)
    text, arrays = function(operations, names, cases, path == "host", constant)
    report = synapse.run(text, *arrays, engine="cpu" if path == "cpu" else None)
    results = arrays[-len(operations) :]
    pairs = zip(operations, results, strict=True)
    assert [line for op, got in pairs for line in wrong_results(op, cases, got)] == []
    assert report.check == "pass", report.failures
    if path != "cpu":
        assert any(kernel["placed"] == "array" for kernel in report.kernels) == (path == "array")
    if path == "array":
        assert all("f64" in kernel.get("reason", "f64") for kernel in report.kernels)
    return results


@pytest.mark.parametrize(("name", "path"), TYPES_ON_PATHS)
def test_binary_operations(name, path):
    check(binary_operations(name), [name] * 2, itertools.product(edges(name), repeat=2), path)


@pytest.mark.parametrize("constant", [[0], [1], [0, 1]], ids=["left", "right", "both"])
@pytest.mark.parametrize("name", ["i1", "i8", "f32"])
def test_binary_operations_on_constants(name, constant):
    def is_defined(operation, a, b):
        if "arith.sh" in operation.text:
            return 0 <= b < WIDTHS[name]
        return name in FLOATS or b != 0 or not ("div" in operation.text or "rem" in operation.text)

    pairs = list(itertools.product(edges(name), repeat=2))
    groups = {}
    for operation in binary_operations(name):
        defined = tuple(at for at, pair in enumerate(pairs) if is_defined(operation, *pair))
        groups.setdefault(defined, []).append(operation)
    for defined, operations in groups.items():
        check(operations, [name] * 2, [pairs[at] for at in defined], "host", constant)


def conversion_cases(name):
    if name in FLOATS:
        sizes = [0.9, 1.5, 127.9, 128, 200, 256, 40000, 65536, 2**31, 3e9, 2**32, 2**63, 2**64]
        return [(x,) for x in [*edges(name), *to_array(sizes, name), *-to_array(sizes, name)]]
    # Rounding the last one twice, through f64, gives another f32.
    wide = [2**24 + 1, 2**24 + 3, 2**53 + 1, 2**60 + 2**36 + 1]
    return [(x,) for x in edges(name) + [x for x in wide if x < 2 ** (WIDTHS[name] - 1)]]


@pytest.mark.parametrize(("name", "path"), TYPES_ON_PATHS)
def test_conversions(name, path):
    check(conversions(name), [name], conversion_cases(name), path)


@pytest.mark.parametrize("name", ["i1", "i8", "i32", "i64", "f32", "f64"])
def test_conversions_of_constants(name):
    operations = [op for op in conversions(name) if op.result != "index"]
    check(operations, [name], conversion_cases(name), "host", [0])


@pytest.mark.parametrize(("path", "constant"), [("host", []), ("cpu", []), ("host", [0])])
def test_truncation_in_every_rounding_mode(path, constant):
    def truncation(mode):
        def meaning(x):
            return nearest(x, np.float32, mode) if np.isfinite(x) and x != 0 else x

        return Operation(f"%r = arith.truncf %a {mode} : f64 to f32", "f32", meaning)

    most = float(np.finfo(np.float32).max)
    sizes = [0, 0.1, 0.7, 1, 1 + 2**-24, 1 + 3 * 2**-24, 1 + 2**-24 - 2**-52, 2 - 2**-30, 1e-300]
    sizes += [2**-150, 5 * 2**-150, most, most + 2**102, most + 2**103, 1e300, np.inf, np.nan]
    modes = ["to_nearest_even", "downward", "upward", "toward_zero", "to_nearest_away"]
    cases = [(sign * float(size),) for size in sizes for sign in (1, -1)]
    check(map(truncation, modes), ["f64"], cases, path, constant)


def precisely(meaning):
    return lambda *operands: meaning(*map(np.longdouble, operands))


@pytest.mark.parametrize(("path", "constant"), [("host", []), ("cpu", []), ("host", [0])])
@pytest.mark.parametrize("name", FLOATS)
def test_functions_at_their_edges(name, path, constant):
    operations = [
        Operation(f"%r = math.{op} %a : {name}", name, precisely(meaning), 2 * (op in FUNCTIONS))
        for op, meaning in (FUNCTIONS | ROUNDINGS).items()
    ]
    whole = 2.0 ** np.finfo(FLOATS[name]).nmant
    sizes = to_array([1e-30, 1e-6, 0.49999997, 0.5, 1.5, 88.5, whole - 0.5, whole + 1], name)
    cases = [(x,) for x in [*edges(name), -1, *sizes, *-sizes]]
    check(operations, [name], cases, path, constant)


@pytest.mark.parametrize("path", ["host", "cpu"])
@pytest.mark.parametrize("name", FLOATS)
def test_functions_of_two_floats(name, path):
    operations = [
        Operation(f"%r = math.{op} %a, %b : {name}", name, precisely(meaning), 1)
        for op, meaning in {"powf": np.power, "atan2": np.arctan2}.items()
    ]
    check(operations, [name] * 2, itertools.product([*edges(name), -1, 0.5], repeat=2), path)


@pytest.mark.parametrize(("name", "path"), FLOATS_ON_PATHS)
def test_a_function_is_exact_where_its_value_is_representable(name, path):
    limits = np.finfo(FLOATS[name])
    exponents = range(limits.minexp - limits.nmant, limits.maxexp)
    values = {
        "log2": {2.0**n: n for n in exponents},
        "exp2": {n: 2.0**n for n in exponents},
        "log10": {10.0**n: n for n in range(23) if 5**n < 2**limits.nmant * 2},
        "cbrt": {(n / 8) ** 3: n / 8 for n in range(-255, 256)},
        "rsqrt": {4.0**n: 2.0**-n for n in range(-60, 60)},
    }
    for op, exact in values.items():
        operation = Operation(f"%r = math.{op} %a : {name}", name, exact.get)
        check([operation], [name], [(float(x),) for x in exact], path)


@pytest.mark.parametrize(("name", "path"), FLOATS_ON_PATHS)
@pytest.mark.parametrize("is_wide", [False, True])
def test_integer_powers_keep_every_bit_of_their_exponent(name, is_wide, path):
    count = name.replace("f", "i") if is_wide else "i8"

    def power(base, exponent):
        # The sign is taken apart, as glibc's powl is wrong for -inf and the least i64.
        return precisely(np.power)(abs(base), exponent) * (
            np.copysign(1, base) if exponent % 2 else 1
        )

    operation = Operation(f"%r = math.fpowi %a, %b : {name}, {count}", name, power, 2)
    limits = np.finfo(FLOATS[name])
    large = [2 ** (limits.nmant + 5) + 15, -(2 ** (limits.nmant + 1)) - 1] * is_wide
    cases = itertools.product([*edges(name), -1, -1 - limits.eps], edges(count) + large)
    check([operation], [name, count], cases, path)


@pytest.mark.parametrize(("name", "path"), FLOATS_ON_PATHS)
def test_fma_rounds_its_product_on_every_path(name, path):
    a, b = np.random.default_rng(0).uniform(1, 2, (2, 40)).astype(FLOATS[name])
    cases = [*zip(a, b, -a * b, strict=True), (np.inf, 0, 1)]
    assert all(Fraction(float(x)) * Fraction(float(y)) != -float(z) for x, y, z in cases[:-1])
    operation = Operation(f"%r = math.fma %a, %b, %c : {name}", name, lambda a, b, c: a * b + c)
    (result,) = check([operation], [name] * 3, cases, path)
    assert result[-1].tobytes() == FLOATS[name](np.nan).tobytes()


@pytest.mark.parametrize("engine", ["systemc", "cpu"])
def test_a_product_of_matrices_by_fma_rounds_each_product(engine):
    matrix = "memref<40x40xf32>"
    text = f"""func.func @f(%a: {matrix}, %b: {matrix}, %c: {matrix}) {{
      affine.for %i = 0 to 40 {{ affine.for %j = 0 to 40 {{ affine.for %k = 0 to 40 {{
        %x = affine.load %a[%i, %k] : {matrix}
        %y = affine.load %b[%k, %j] : {matrix}
        %z = affine.load %c[%i, %j] : {matrix}
        %r = math.fma %x, %y, %z : f32
        affine.store %r, %c[%i, %j] : {matrix}
      }} }} }}
      return
    }}"""
    a, b, c = np.random.default_rng(0).uniform(-1, 1, (3, 40, 40)).astype(np.float32)
    if engine == "systemc":
        # The array's dataflows reorder a sum, so each row keeps one product.
        a *= np.eye(40, dtype=np.float32)
    expected = sum((np.outer(a[:, k], b[k]) for k in range(40)), c)
    assert synapse.run(text, a, b, c, engine=engine).check == "pass"
    np.testing.assert_array_equal(c, expected)


@pytest.mark.parametrize("path", PATHS)
def test_a_new_nan_has_the_same_bits_on_every_path(path):
    text = "%q = arith.divf %a, %a : f32\n%r = arith.bitcast %q : f32 to i32"
    check([Operation(text, "i32", lambda _: 0x7FC00000)], ["f32"], [(0,), (np.inf,)], path)
