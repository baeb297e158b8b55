"""Right results pass the check, whatever their data. tests/driver has the wrong ones."""

from pathlib import Path

import numpy as np
import pytest

import synapse

IIR = """func.func @iir(%x: memref<512xf32>, %y: memref<512xf32>) {
  %a = arith.constant 1.8 : f32
  %b = arith.constant -0.9 : f32
  affine.for %i = 2 to 512 {
    %v = affine.load %x[%i] : memref<512xf32>
    %y1 = affine.load %y[%i - 1] : memref<512xf32>
    %y2 = affine.load %y[%i - 2] : memref<512xf32>
    %p = arith.mulf %a, %y1 : f32
    %q = arith.mulf %b, %y2 : f32
    %s = arith.addf %p, %q : f32
    %t = arith.addf %s, %v : f32
    affine.store %t, %y[%i] : memref<512xf32>
  }
  return
}"""

NETWORK = """func.func @net(%x: tensor<2x8x10x10xf32>, %f: tensor<6x8x3x3xf32>,
    %w: tensor<384x10xf32>) -> tensor<2x10xf32> {
  %z = arith.constant 0.0 : f32
  %e = tensor.empty() : tensor<2x6x8x8xf32>
  %o = linalg.fill ins(%z : f32) outs(%e : tensor<2x6x8x8xf32>) -> tensor<2x6x8x8xf32>
  %c = linalg.conv_2d_nchw_fchw ins(%x, %f : tensor<2x8x10x10xf32>, tensor<6x8x3x3xf32>)
      outs(%o : tensor<2x6x8x8xf32>) -> tensor<2x6x8x8xf32>
  %r = linalg.map ins(%c : tensor<2x6x8x8xf32>) outs(%e : tensor<2x6x8x8xf32>) (%v: f32) {
    %m = arith.maximumf %v, %z : f32
    linalg.yield %m : f32
  }
  %l = tensor.collapse_shape %r [[0], [1, 2, 3]] : tensor<2x6x8x8xf32> into tensor<2x384xf32>
  %g = tensor.empty() : tensor<2x10xf32>
  %p = linalg.fill ins(%z : f32) outs(%g : tensor<2x10xf32>) -> tensor<2x10xf32>
  %m = linalg.matmul ins(%l, %w : tensor<2x384xf32>, tensor<384x10xf32>)
      outs(%p : tensor<2x10xf32>) -> tensor<2x10xf32>
  %s = linalg.softmax dimension(1) ins(%m : tensor<2x10xf32>) outs(%g : tensor<2x10xf32>)
      -> tensor<2x10xf32>
  return %s : tensor<2x10xf32>
}"""


def after_matmul(body, result):
    """A product whose every element `%v` goes through the body, which yields `%r`."""
    return f"""func.func @f(%a: tensor<24x96xf32>, %b: tensor<96x24xf32>)
        -> tensor<24x24x{result}> {{
      %z = arith.constant 0.0 : f32
      %one = arith.constant 1.0 : f32
      %e = tensor.empty() : tensor<24x24xf32>
      %o = linalg.fill ins(%z : f32) outs(%e : tensor<24x24xf32>) -> tensor<24x24xf32>
      %c = linalg.matmul ins(%a, %b : tensor<24x96xf32>, tensor<96x24xf32>)
          outs(%o : tensor<24x24xf32>) -> tensor<24x24xf32>
      %g = tensor.empty() : tensor<24x24x{result}>
      %m = linalg.map ins(%c : tensor<24x24xf32>) outs(%g : tensor<24x24x{result}>) (%v: f32) {{
        {body}
        linalg.yield %r : {result}
      }}
      return %m : tensor<24x24x{result}>
    }}"""


DATA = {
    "normal": lambda rng, shape: rng.normal(size=shape),
    "positive": lambda rng, shape: rng.uniform(0, 1, shape),
    "equal": lambda rng, shape: np.full(shape, rng.uniform(0.1, 1)),
    "tenths": lambda rng, shape: rng.integers(-3, 4, shape) / 10,
    "spread": lambda rng, shape: rng.normal(size=shape) * 10 ** rng.uniform(-8, 8, shape),
    "subnormal": lambda rng, shape: rng.normal(size=shape) * 1e-21,
    "huge": lambda rng, shape: rng.choice([-1.5e19, 1.5e19], shape) * rng.uniform(0.9, 1.1, shape),
    "past_huge": lambda rng, shape: rng.normal(size=shape) * 0.8e19,
}
ENGINES = [{"dataflow": "ws"}, {"engine": "cpu"}]


def data(kind, *shapes, seed=0):
    rng = np.random.default_rng(seed)
    return [DATA[kind](rng, shape).astype(np.float32) for shape in shapes]


@pytest.mark.parametrize("options", ENGINES)
@pytest.mark.parametrize("kind", DATA)
def test_a_right_gemm_passes(kind, options):
    for rows, depth in (20, 7), (20, 300), (2, 20_000):
        a, b = data(kind, (rows, depth), (depth, 9))
        report = synapse.run(f"gemm:{rows}x9x{depth}:f32", a, b, None, **options)
        assert (report.failures, report.comparison) == ([], "bounded")


@pytest.mark.parametrize("options", ENGINES)
@pytest.mark.parametrize("kind", DATA)
def test_a_right_network_passes(kind, options):
    x, f, w = data(kind, (2, 8, 10, 10), (6, 8, 3, 3), (384, 10))
    report = synapse.run(NETWORK, x, f, w / 64, **options)
    assert (report.failures, report.comparison) == ([], "bounded")


@pytest.mark.parametrize(
    "body, result",
    [
        ("%r = arith.divf %one, %v : f32", "f32"),
        ("%r = arith.cmpf ogt, %v, %z : f32", "i1"),
        ("%i = arith.fptosi %v : f32 to i32\n%r = arith.muli %i, %i : i32", "i32"),
        ("%r = arith.bitcast %v : f32 to i32", "i32"),
    ],
)
def test_a_step_or_a_pole_that_a_sum_lies_on(body, result):
    a, b = data("tenths", (24, 96), (96, 24))
    report = synapse.run(after_matmul(body, result), a, b * 10, dataflow="ws")
    assert report.failures == [] and report.max_error >= 1


def test_the_largest_error_is_that_from_the_sources_order():
    a, b = data("normal", (9, 200), (200, 9))
    report = synapse.run("gemm:9x9x200:f32", a, b, None, dataflow="ws")
    in_order = np.cumsum(a[:, :, None] * b, axis=1, dtype=np.float32)[:, -1]
    assert report.max_error == np.abs(report.arguments[2] - in_order.astype(float)).max() > 0
    assert f"bounded comparison, largest error {report.max_error:.3g}" in repr(report)


def test_the_sources_order_is_compared_exactly():
    for kernel in IIR, "gemm:9x9x9":
        report = synapse.run(kernel)
        assert (report.check, report.comparison, report.max_error) == ("pass", "exact", 0)
        assert "exact comparison" in repr(report)
    fused = synapse.run(IIR, engine="cpu")
    assert (fused.check, fused.comparison) == ("pass", "bounded")
    unchecked = synapse.run(IIR, check=False)
    assert (unchecked.comparison, unchecked.max_error) == (None, None)


def test_a_sum_of_negative_zeros_passes():
    a, b = np.zeros((6, 1), np.float32), np.full((1, 5), -1, np.float32)
    assert synapse.run("gemm:6x5x1:f32", a, b, None).failures == []


@pytest.mark.parametrize("arch", ["neura", "asic"])
def test_a_saved_program_keeps_its_float_sums_whole(cli, arch):
    saved = cli(f"compile gemm:8x8x64:f32 --arch {arch} --dataflow os --emit mlir").stdout
    Path("gemm.mlir").write_text(saved)
    report = cli.report(f"gemm.mlir --arch {arch}")
    assert (report["check"], report["comparison"]) == ("pass", "exact")
