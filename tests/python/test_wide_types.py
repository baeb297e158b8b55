"""i64 as pairs of words, and f64 narrowed to f32."""

from pathlib import Path

import numpy as np
import pytest
from mlir_operations import nearest
from test_functions import apply, on_array

import synapse
from suite.affine_text import Function


def of_every_length(seed, count):
    random = np.random.default_rng(seed)
    return random.integers(-(2**63), 2**63, count) >> random.integers(0, 64, count)


def test_a_dot_product_of_i64_wraps_in_64_bits():
    f = Function("dot", "i64")
    a, b, total = f.array(3000), f.array(3000), f.array(1)
    for i in f.range(3000):
        total[0] += a[i] * b[i]
    x, y, result = of_every_length(0, 3000), of_every_length(1, 3000), np.int64([2**40])
    report = on_array(str(f), x, y, result, arch="asic", engine="both")
    assert result[0] == np.sum(x * y, initial=2**40)
    assert (report.comparison, report.macs, report.operations) == ("exact", 3000, 3000)


def test_a_product_of_i64_matrices():
    f = Function("product", "i64")
    a, b, c = f.array(9, 20), f.array(20, 7), f.array(9, 7)
    for i, j in f.grid(9, 7):
        c[i, j] = f.operand(0)
        for k in f.range(20):
            c[i, j] += a[i, k] * b[k, j]
    x, y, z = on_array(str(f), settings={"scratchpad.capacity_kib": 2}).arguments
    np.testing.assert_array_equal(z, x @ y)


def test_i64_in_recurrences_lookups_and_conditions():
    f = Function("f", "i64")
    x, sums, bins, scaled = f.array(300), f.array(301), f.array(8), f.array(300)
    for i in f.range(300):
        sums[i + 1] = sums[i] + x[i]
        with f.when(x[i] < 0):
            bins[x[i] & 7] += x[i]
        scaled[i] = f.operand(i) * (2**40 + 3) - 2**33
    values, wanted = of_every_length(2, 300), np.zeros(8, np.int64)
    got = on_array(str(f), values, np.zeros(301, np.int64), wanted.copy(), None).arguments
    np.add.at(wanted, values[values < 0] & 7, values[values < 0])
    np.testing.assert_array_equal(got[1][1:], np.cumsum(values))
    np.testing.assert_array_equal(got[2], wanted)
    np.testing.assert_array_equal(got[3], np.arange(300) * (2**40 + 3) - 2**33)


@pytest.mark.parametrize("name", ["divui", "remsi", "shli", "shrsi", "shrui"])
def test_i64_operands_of_every_length(name):
    f = Function("f", "i64")
    a, b, c = (f.array(5000) for _ in range(3))
    for i in f.range(5000):
        c[i] = apply(f, f"arith.{name}", a[i], b[i])
    x, y = of_every_length(3, 5000), of_every_length(4, 5000)
    y[y == 0] = 1
    x[::5] -= np.fmod(x[::5], y[::5])
    bits, counts = x.view(np.uint64), y & 63
    wanted = {
        "divui": (bits // y.view(np.uint64)).view(np.int64),
        "remsi": np.fmod(x, y),
        "shli": x << counts,
        "shrsi": x >> counts,
        "shrui": (bits >> counts.view(np.uint64)).view(np.int64),
    }
    np.testing.assert_array_equal(on_array(str(f), x, y, None).arguments[2], wanted[name])


def test_conversions_between_i64_and_f32_round_once():
    text = """func.func @f(%n: tensor<4000xi64>, %x: tensor<4000xf32>)
        -> (tensor<4000xf32>, tensor<4000xf32>, tensor<4000xi64>) {
      %signed = arith.sitofp %n : tensor<4000xi64> to tensor<4000xf32>
      %unsigned = arith.uitofp %n : tensor<4000xi64> to tensor<4000xf32>
      %whole = arith.fptosi %x : tensor<4000xf32> to tensor<4000xi64>
      return %signed, %unsigned, %whole : tensor<4000xf32>, tensor<4000xf32>, tensor<4000xi64>
    }"""
    random = np.random.default_rng(5)
    n = of_every_length(6, 4000)
    ties = (random.integers(2**24, 2**25, 2000) | 1) << random.integers(0, 38, 2000)
    n[::2] = ties + random.integers(-1, 2, 2000)
    x = (of_every_length(7, 4000) / 3).astype(np.float32)
    wanted = [[nearest(int(a), np.float32) for a in values] for values in (n, n.view(np.uint64))]
    got = on_array(text, n, x).results
    for result, values in zip(got, [*wanted, x.astype(np.int64)], strict=True):
        np.testing.assert_array_equal(result, values)


LAYER_NORM = """
func.func private @sqrt(f64) -> f64
memref.global constant @gains : memref<4xf64> = dense<[0.1, 0.2, 0.3, 1.0e-3]>
func.func @norm(%x: memref<4x96xf32>, %bias: f64, %y: memref<4x96xf64>) {
  %zero = arith.constant 0.0 : f64
  %count = arith.constant 96.0 : f64
  %gains = memref.get_global @gains : memref<4xf64>
  affine.for %i = 0 to 4 {
    %sum, %squares = affine.for %j = 0 to 96 iter_args(%s = %zero, %q = %zero) -> (f64, f64) {
      %narrow = affine.load %x[%i, %j] : memref<4x96xf32>
      %v = arith.extf %narrow : f32 to f64
      %s1 = arith.addf %s, %v : f64
      %q1 = math.fma %v, %v, %q : f64
      affine.yield %s1, %q1 : f64, f64
    }
    %mean = arith.divf %sum, %count : f64
    %power = arith.divf %squares, %count : f64
    %offset = arith.mulf %mean, %mean : f64
    %variance = arith.subf %power, %offset : f64
    %spread = func.call @sqrt(%variance) : (f64) -> f64
    %gain = affine.load %gains[%i] : memref<4xf64>
    affine.for %j = 0 to 96 {
      %narrow = affine.load %x[%i, %j] : memref<4x96xf32>
      %v = arith.extf %narrow : f32 to f64
      %centred = arith.subf %v, %mean : f64
      %normal = arith.divf %centred, %spread : f64
      %r = math.fma %normal, %gain, %bias : f64
      affine.store %r, %y[%i, %j] : memref<4x96xf64>
    }
  }
  return
}"""


@pytest.mark.parametrize("engine", ["systemc", "cpu"])
def test_narrowed_f64_computes_the_same_formula(engine):
    x, y = np.random.default_rng(0).normal(1, 2, (4, 96)).astype(np.float32), np.zeros((4, 96))
    options = {"engine": engine, "no_host": engine != "cpu", "f64_as_f32": True}
    assert synapse.run(LAYER_NORM, x, np.float64(0.1), y, **options).check == "pass"
    normal = (x - x.mean(1, float, keepdims=True)) / x.std(1, float, keepdims=True)
    np.testing.assert_allclose(y, normal * [[0.1], [0.2], [0.3], [1e-3]] + 0.1, atol=1e-6)
    np.testing.assert_array_equal(y, y.astype(np.float32))


def test_an_image_keeps_whether_it_was_narrowed(cli):
    Path("k.mlir").write_text(LAYER_NORM)
    cli("compile k.mlir -o wide.syn")
    assert "f64" in cli.refusal("run wide.syn --no-host")
    assert "synapse compile" in cli.refusal("run wide.syn --f64-as-f32")
    cli("compile wide.syn --f64-as-f32 -o narrow.syn")
    cli("compile narrow.syn --array 5x5 -o moved.syn")
    for line in ["narrow.syn --f64-as-f32", "moved.syn"]:
        assert cli.report(f"{line} --no-host")["check"] == "pass"


def test_the_bits_of_an_f64_cannot_be_narrowed():
    text = """func.func @f(%x: f64) -> i64 {
      %bits = arith.bitcast %x : f64 to i64
      return %bits : i64
    }"""
    with pytest.raises(synapse.UserError, match=":2.* all the bits of an f64"):
        synapse.run(text, f64_as_f32=True)
