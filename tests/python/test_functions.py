"""The expansions of f32 functions, against NumPy in f64, and the check of kernels that use them."""

import itertools
import math
from pathlib import Path

import numpy as np
import pytest
from mlir_operations import FUNCTIONS, ROUNDINGS, edges

import synapse
from suite.affine_text import Function

MOST_ULPS = {"sqrt": 0.5, "powf": 6, "remf": 0} | dict.fromkeys(ROUNDINGS, 0)
BINARY = {"math.powf": np.power, "math.atan2": np.arctan2, "arith.remf": np.fmod}
# The thresholds of overflow and underflow, the joints of the formulas, and the floats that lie
# nearest to a multiple of pi / 2.
HARD = [88.72284, 89.41599, 103.97208, 87.33655, 128, 150, 0.5, 1, 2**-126, 2**-12, 2**23, 2**24]
HARD += [math.pi / 2, math.pi, float.fromhex("0x1.47d0fep34"), float.fromhex("0x1.f37c8ap95")]


def apply(f, operation, *operands):
    return f.value(f"{operation} {', '.join(str(f.operand(x)) for x in operands)} : {f.type}")


def elementwise(formula, operands, count):
    f = Function("f", "f32")
    *inputs, output = (f.array(count) for _ in range(operands + 1))
    for i in f.range(count):
        output[i] = formula(f, *(array[i] for array in inputs))
    return str(f)


def call(operation, operands, count):
    return elementwise(lambda f, *values: apply(f, operation, *values), operands, count)


def on_array(text, *arrays, **options):
    report = synapse.run(text, *arrays, no_host=True, **options)
    assert report.check == "pass", report.failures
    return report


def samples(seed, count=6000):
    random = np.random.default_rng(seed)
    hard = np.float32(HARD).view(np.int32)[:, None] + np.arange(-2, 3, dtype=np.int32)
    patterns = [hard.ravel(), random.integers(0, 2**31, count), random.integers(0, 2**23, 200)]
    sizes = [np.concatenate(patterns).astype(np.int32).view(np.float32)]
    sizes += [random.uniform(0, high, count // 3).astype(np.float32) for high in (1, 4, 110)]
    return np.concatenate([np.float32(edges("f32")), *sizes, *(-size for size in sizes)])


def assert_accurate(operation, meaning, *operands):
    got = on_array(call(operation, len(operands), len(operands[0])), *operands, None).arguments[-1]
    with np.errstate(all="ignore"):
        true = meaning(*(operand.astype(float) for operand in operands))
        rounded = true.astype(np.float32)
        unit = np.spacing(np.minimum(abs(rounded), np.float32(2**127))).astype(float)
        right = abs(got - true) <= MOST_ULPS.get(operation.split(".")[1], 4) * unit
    right = (right | (got == rounded)) & (np.signbit(got) == np.signbit(true))
    wrong = np.flatnonzero(~np.where(np.isnan(true), np.isnan(got), right))
    assert [(*(operand[at] for operand in operands), got[at], true[at]) for at in wrong[:5]] == []
    return got


@pytest.mark.parametrize("name", FUNCTIONS | ROUNDINGS)
def test_a_function_is_within_its_bound(name):
    got = assert_accurate(f"math.{name}", (FUNCTIONS | ROUNDINGS)[name], samples(0))
    if name in FUNCTIONS:
        assert set(got[np.isnan(got)].view(np.uint32)) == {0x7FC00000}


@pytest.mark.parametrize("operation", BINARY)
def test_a_function_of_two_floats_is_within_its_bound(operation):
    special = np.float32([*edges("f32"), -1, 0.5, -0.5, 2, -3, 2**24 - 1, 2**31, 1 - 2**-24])
    pairs = np.float32(list(itertools.product(special, repeat=2))).T
    shuffled = [np.random.default_rng(seed).permutation(samples(seed)) for seed in (1, 2)]
    assert_accurate(operation, BINARY[operation], *np.concatenate([pairs, shuffled], axis=1))


@pytest.mark.parametrize("exponent", [-1, 0, 0.5, 1, 3, 4, 7])
def test_a_constant_power(exponent):
    x = samples(3, 300)
    text = elementwise(lambda f, a: apply(f, "math.powf", a, exponent), 1, len(x))
    got = on_array(text, x, None).arguments[1]
    with np.errstate(all="ignore"):
        # With an array of exponents, NumPy does not take 0.5 for a square root.
        true = np.power(x.astype(float), np.full(len(x), exponent)).astype(np.float32)
    np.testing.assert_allclose(got, true, rtol=2**-21, atol=2**-148)


@pytest.mark.parametrize("arch", ["neura", "asic"])
@pytest.mark.parametrize("name", ["exp", "log", "tanh", "erf", "sqrt", "rsqrt"])
def test_the_common_functions_take_six_cycles_at_most(name, arch):
    report = on_array(call(f"math.{name}", 1, 4096), arch=arch, array="4x4")
    assert report.cycles <= 6 * 4096
    assert (report.operations, report.host_operations) == (4096 * (1 + (name == "rsqrt")), 0)
    assert report.macs == 0
    assert report.comparison == ("exact" if "sqrt" in name else "bounded")


def test_both_engines_agree_on_functions():
    f = Function("f", "f32")
    x, y = f.array(40), f.array(6, 40)
    for row, name in enumerate(["exp", "log", "tanh", "erf", "sqrt", "rsqrt"]):
        for i in f.range(40):
            y[row, i] = apply(f, f"math.{name}", x[i])
    report = on_array(str(f), samples(0)[:40], None, arch="asic", engine="both")
    assert report.engines["rtl"]["cycles"] == report.engines["systemc"]["cycles"]


def gelu(f, x):
    return x * 0.5 * (apply(f, "math.erf", x * math.sqrt(0.5)) + 1)


def gelu_by_tanh(f, x):
    inner = (x + apply(f, "math.powf", x, 3) * 0.044715) * math.sqrt(2 / math.pi)
    return x * 0.5 * (apply(f, "math.tanh", inner) + 1)


def difference(f, x):
    return apply(f, "math.exp", x * (1 + 2**-20)) - apply(f, "math.exp", x)


def round_trip_is_less(f, x):
    return apply(f, "arith.select", apply(f, "math.log", apply(f, "math.exp", x)) < x, 1, 0)


def quantised(f, x):
    return apply(f, "math.floor", apply(f, "math.tanh", x) * 2**20)


def underflow(f, x):
    return apply(f, "math.log", apply(f, "math.exp", x - 100))


def defined_at_one_point(f, x):
    one = apply(f, "math.exp", x * 2**-40)
    return apply(f, "math.powf", apply(f, "math.asinh", x), one)


@pytest.mark.parametrize(
    "formula",
    [
        gelu,
        gelu_by_tanh,
        difference,
        round_trip_is_less,
        quantised,
        underflow,
        defined_at_one_point,
    ],
)
def test_a_right_run_passes_whatever_becomes_of_the_errors(formula):
    x = np.random.default_rng(0).normal(0, 3, 30_000).astype(np.float32)
    assert on_array(elementwise(formula, 1, len(x)), x, None).comparison == "bounded"


def test_a_right_run_passes_where_neighbours_cancel():
    f = Function("f", "f32")
    x, y, slopes = f.array(30_001), f.array(30_001), f.array(30_000)
    for i in f.range(30_001):
        y[i] = apply(f, "math.tanh", x[i])
    for i in f.range(30_000):
        slopes[i] = y[i + 1] - y[i]
    assert (
        on_array(str(f), np.linspace(1, 1.01, 30_001, dtype=np.float32), None, None).max_error > 0
    )


def test_a_right_run_passes_where_equal_errors_add_up():
    f = Function("f", "f32")
    x, y, totals = f.array(40), f.array(40), f.array(40)
    for i, _ in f.grid(40, 20_000):
        totals[i] += apply(f, "math.tanh", x[i]) - apply(f, "math.tanh", y[i])
    near = np.linspace(0.1, 1, 40, dtype=np.float32)
    assert on_array(str(f), near, near + 2**-20, np.zeros_like(near)).max_error > 0


def test_softmax():
    text = """func.func @f(%x: tensor<16x200xf32>) -> tensor<16x200xf32> {
      %empty = tensor.empty() : tensor<16x200xf32>
      %y = linalg.softmax dimension(1) ins(%x : tensor<16x200xf32>)
          outs(%empty : tensor<16x200xf32>) -> tensor<16x200xf32>
      return %y : tensor<16x200xf32>
    }"""
    x = np.random.default_rng(0).normal(0, 20, (16, 200)).astype(np.float32)
    x[:, ::7] = -np.inf
    powers = np.exp((x - x.max(1, keepdims=True)).astype(float))
    (got,) = on_array(text, x, arch="asic").results
    np.testing.assert_allclose(got, powers / powers.sum(1, keepdims=True), rtol=2e-6, atol=1e-44)


def test_cholesky_is_exact_on_the_array():
    f = Function("cholesky", "f32")
    a = f.array(12, 12)
    for i in f.range(12):
        for j in f.range(i):
            for k in f.range(j):
                a[i, j] -= a[i, k] * a[j, k]
            a[i, j] /= a[j, j]
        for k in f.range(i):
            a[i, i] -= a[i, k] * a[i, k]
        a[i, i] = apply(f, "math.sqrt", a[i, i])
    factor = np.tril(np.random.default_rng(0).uniform(-1, 1, (12, 12))) + 4 * np.eye(12)
    matrix = (factor @ factor.T).astype(np.float32)
    assert on_array(str(f), matrix).comparison == "exact"
    np.testing.assert_allclose(np.tril(matrix), factor, atol=1e-5)


def test_a_function_in_a_recurrence():
    f = Function("f", "f32")
    x, h = f.array(60), f.array(61)
    for t in f.range(60):
        h[t + 1] = apply(f, "math.tanh", h[t] * 0.9 + x[t])
    inputs, states = on_array(str(f), arch="asic").arguments
    np.testing.assert_allclose(states[1:], np.tanh(states[:-1] * 0.9 + inputs), atol=1e-6)


def test_a_function_stays_on_the_host_where_the_array_cannot_run_it():
    f = Function("f", "f32")
    x, y, z = (f.array(50) for _ in range(3))
    for i in f.range(50):
        y[i] = apply(f, "math.erf", x[i])
        z[i] = apply(f, "math.tanh", x[i])
    units = "[add, fadd, fmul, logic, cmp, sel, shift, mem]"
    report = synapse.run(str(f), settings={"tile_defaults.fu_types": units})
    assert report.check == "pass"
    assert [nest["placed"] for nest in report.kernels] == ["array", "host"]
    assert "tanh" in report.kernels[1]["reason"] and "fdiv" in report.kernels[1]["reason"]
    assert (report.operations, report.host_operations) == (50, 50)


def test_an_expansion_of_too_many_operations_stays_on_the_host():
    text = elementwise(lambda f, x: apply(f, "math.sin", apply(f, "math.tan", x) + x), 1, 50)
    report = synapse.run(text, array="1x1")
    assert (report.check, report.comparison, report.host_operations) == ("pass", "exact", 150)
    with pytest.raises(synapse.UserError, match="would run on the host: .*tan.* operations"):
        synapse.run(text, array="1x1", no_host=True)


def many_functions(f, x, y):
    wave = apply(f, "math.sin", x) * apply(f, "math.cos", y)
    return wave + apply(f, "math.powf", x * x, y) + apply(f, "arith.remf", x, y)


@pytest.mark.parametrize("options", [{"arch": "asic"}, {"array": "2x3"}])
def test_a_large_statement_runs_in_phases(options):
    f = Function("f", "f32")
    x, y = f.array(20, 20), f.array(20)
    for i in f.range(1, 20):
        for j in f.range(i):
            with f.when(y[j] < 1):
                x[i, j] = many_functions(f, x[i, j], y[j])
            y[j] *= 0.875
    a, b = np.random.default_rng(0).uniform(0.5, 2, (2, 20, 20)).astype(np.float32)
    report = on_array(str(f), a.copy(), b[0].copy(), **options)
    assert len(report.kernels) > 2 and report.host_operations == 0
    wanted, scales = a.astype(float), b[0]
    for i in range(1, 20):
        u, v = wanted[i, :i], scales[:i].astype(float)
        u[:] = np.where(v < 1, np.sin(u) * np.cos(v) + (u * u) ** v + np.fmod(u, v), u)
        scales[:i] *= 0.875
    np.testing.assert_allclose(report.arguments[0], wanted, rtol=1e-6)


def test_phases_can_be_stored_and_listed(cli):
    Path("k.mlir").write_text(elementwise(many_functions, 2, 64))
    cli("compile k.mlir -o k.syn")
    cli("compile k.mlir --emit mlir -o mapped.mlir")
    for kernel in ("k.syn", "mapped.mlir"):
        assert cli.report(f"{kernel} --no-host")["check"] == "pass"


def test_a_large_statement_in_a_cycle_with_f64_runs_whole_on_the_host():
    f = Function("f", "f32")
    x, y = f.array(31), f.array(30)
    for i in f.range(30):
        y[i] = many_functions(f, x[i], x[i] + 3)
        wide = f.value(f"arith.extf {y[i]} : f32 to f64")
        x[i + 1] = f.value(f"arith.truncf {f.value(f'math.cos {wide} : f64')} : f64 to f32")
    report = synapse.run(str(f))
    assert (report.check, report.comparison, report.operations) == ("pass", "exact", 0)
