"""The report's counts and bounds, against what the kernels need by hand."""

import re
from pathlib import Path

import numpy as np
import pytest

import synapse

STORED = Path(__file__).parent / "stored"
KERNELS = Path(__file__).parents[2] / "mappings/kernels"

SPMV = """func.func @spmv(%val: memref<90xf32>, %col: memref<90xi32>, %row: memref<31xi32>,
    %x: memref<30xf32>, %y: memref<30xf32>) {
  %z = arith.constant 0.0 : f32
  %c1 = arith.constant 1 : index
  affine.for %i = 0 to 30 {
    %b32 = affine.load %row[%i] : memref<31xi32>
    %e32 = affine.load %row[%i + 1] : memref<31xi32>
    %b = arith.index_cast %b32 : i32 to index
    %e = arith.index_cast %e32 : i32 to index
    %sum = scf.for %j = %b to %e step %c1 iter_args(%s = %z) -> f32 {
      %v = memref.load %val[%j] : memref<90xf32>
      %c32 = memref.load %col[%j] : memref<90xi32>
      %c = arith.index_cast %c32 : i32 to index
      %xv = memref.load %x[%c] : memref<30xf32>
      %m = arith.mulf %v, %xv : f32
      %n = arith.addf %s, %m : f32
      scf.yield %n : f32
    }
    affine.store %sum, %y[%i] : memref<30xf32>
  }
  return
}"""


def loop(body, count=640):
    """The body starts in line 5, with `%v` read from `%x[%i]`."""
    return f"""func.func @f(%x: memref<6400xf32>, %y: memref<6400xf32>) {{
      %k = arith.constant 0.5 : f32
      affine.for %i = 0 to {count} {{
        %v = affine.load %x[%i] : memref<6400xf32>
        {body}
      }}
      return
    }}"""


STENCIL = loop("""%a = affine.load %x[%i + 1] : memref<6400xf32>
    %b = affine.load %x[%i + 2] : memref<6400xf32>
    %s = arith.addf %v, %a : f32
    %t = arith.addf %s, %b : f32
    %r = arith.mulf %t, %k : f32
    affine.store %r, %y[%i] : memref<6400xf32>""")

MIXED = """func.func @f(%x: memref<64xf32>, %y: memref<64xf32>, %z: memref<64xf64>) {
  affine.for %i = 0 to 64 {
    %v = affine.load %x[%i] : memref<64xf32>
    %s = arith.mulf %v, %v : f32
    affine.store %s, %y[%i] : memref<64xf32>
  }
  affine.for %i = 0 to 48 {
    %v = affine.load %z[%i] : memref<64xf64>
    %e = math.exp %v : f64
    %s = arith.addf %e, %v : f64
    affine.store %s, %z[%i] : memref<64xf64>
  }
  return
}"""


def traffic_bound(kernel):
    """In bytes."""
    slow = {"main_memory.bytes_per_cycle": 1}
    return synapse.run(kernel, engine="timing", settings=slow).bounds["bandwidth"]


@pytest.mark.filterwarnings("ignore:the timing engine runs a loop")
def test_a_loop_whose_bounds_are_data_counts_what_it_took():
    rows = np.sort(np.random.default_rng(0).integers(0, 91, 31)).astype(np.int32)
    taken = rows[-1] - rows[0]
    for options in {}, {"check": False}, {"engine": "timing"}:
        report = synapse.run(SPMV, None, None, rows, None, None, **options)
        assert (report.macs, report.operations, report.conditional["macs"]) == (taken, taken, 0)
    assert synapse.run(SPMV, None, None, rows, None, None, engine="cpu").macs == taken
    blind = synapse.run(SPMV, engine="timing")
    assert (blind.macs, blind.conditional["macs"]) == (0, 30 * 90)
    assert "0 to 2,700 multiply-adds" in repr(blind)


def test_a_branch_counts_what_it_took():
    kernel = loop("""%big = arith.cmpf ogt, %v, %k : f32
        scf.if %big {
          %old = affine.load %y[%i] : memref<6400xf32>
          %p = arith.mulf %v, %v : f32
          %s = arith.addf %old, %p : f32
          affine.store %s, %y[%i] : memref<6400xf32>
        }""")
    report = synapse.run(kernel)
    taken = (report.arguments[0][:640] > 0.5).sum()
    assert (report.macs, report.operations) == (taken, 640 + taken)


def test_a_stencil_has_operations_and_a_bound_on_the_units_that_do_them():
    report = synapse.run(STENCIL, array=(2, 2))
    assert (report.macs, report.operations, report.host_operations) == (0, 3 * 640, 0)
    assert report.bounds["operations"] == 3 * 640 // 4
    one_adder = synapse.Arch(
        yaml="tile_defaults: {fu_types: [fmul, mem]}\n"
        "tile_overrides: [{tile_x: 1, tile_y: 1, fu_types: [fadd]}]"
    )
    assert synapse.run(STENCIL, arch=one_adder).bounds["operations"] == 2 * 640


def test_the_bandwidth_bound_counts_what_is_touched():
    assert traffic_bound(STENCIL) == 4 * (642 + 640)
    square = "%r = arith.mulf %v, %v : f32\naffine.store %r, "
    assert traffic_bound(loop(square + "%x[%i] : memref<6400xf32>")) == 4 * 2 * 640
    assert traffic_bound(loop(square + "%y[%i * 10] : memref<6400xf32>")) == 4 * 2 * 640
    assert traffic_bound(loop(square + "%x[%i + 1] : memref<6400xf32>")) == 4 * (1 + 640)
    assert traffic_bound(MIXED) == 4 * 2 * 64
    assert traffic_bound("gemm:5x6x7") == 4 * (35 + 42 + 30)


@pytest.mark.filterwarnings("ignore:.*elided")
def test_the_bandwidth_bound_counts_constants():
    linear = """func.func @f(%x: tensor<1x50xf32>, %b: tensor<1x30xf32>) -> tensor<1x30xf32> {
      %w = arith.constant dense_resource<__elided__> : tensor<50x30xf32>
      %r = linalg.matmul ins(%x, %w : tensor<1x50xf32>, tensor<50x30xf32>)
          outs(%b : tensor<1x30xf32>) -> tensor<1x30xf32>
      return %r : tensor<1x30xf32>
    }"""
    assert traffic_bound(linear) == 4 * (50 + 1500 + 2 * 30)


def test_the_hosts_work_stands_beside_the_cycles(cli):
    Path("k.mlir").write_text(MIXED)
    report = cli.report("k.mlir")
    assert (report["operations"], report["host_operations"]) == (64, 96)
    nests = [(nest["source"], nest["cycles"]) for nest in report["kernels"]]
    assert nests == [("k.mlir:5", report["cycles"]), ("k.mlir:11", 0)]
    text = cli("run k.mlir --report r.html").stdout
    assert f"{report['cycles']:,}, which leave out 96 operations on the host (60.0% of all)" in text
    assert "leave out 96 operations on the host" in Path("r.html").read_text()


def test_no_host_refuses_with_the_line_and_the_reason(cli):
    Path("k.mlir").write_text(MIXED)
    cli("compile k.mlir -o k.syn")
    for kernel in "k.mlir", "k.syn":
        assert re.search("k.mlir:11: .* on the host: .*f64", cli.refusal(f"run {kernel} --no-host"))
    with pytest.raises(synapse.UserError, match="would run on the host"):
        synapse.run(MIXED, no_host=True, engine="timing")
    with pytest.raises(synapse.UserError, match="engine cpu"):
        synapse.run(STENCIL, no_host=True, engine="cpu")
    assert synapse.run(STENCIL, no_host=True).check == "pass"


@pytest.mark.parametrize("name", ["cnn", "atax", "jacobi_2d", "triangular_solve"])
def test_the_nests_share_the_cycles_alike_on_the_model_and_the_timing_engine(name):
    model, timed = (synapse.run(KERNELS / f"{name}.mlir", engine=e) for e in ("systemc", "timing"))
    shares = [nest["cycles"] for nest in model.kernels]
    assert shares == [nest["cycles"] for nest in timed.kernels]
    assert sum(shares) == model.cycles and min(shares) > 0
    assert all(
        0 < bound <= model.cycles for bound in map(model.bounds.get, ["operations", "bandwidth"])
    )


def test_the_rtl_shares_the_cycles_as_the_model_does():
    model, rtl = (
        synapse.run(KERNELS / "atax.mlir", array="2x2", engine=e) for e in ("systemc", "rtl")
    )
    assert rtl.kernels == model.kernels and len(rtl.kernels) > 1


def test_a_stored_image_has_the_same_figures(cli):
    cli(f"compile {KERNELS}/cnn.mlir -o k.syn")
    fresh, stored = cli.report(f"{KERNELS}/cnn.mlir"), cli.report("k.syn")
    for key in "kernels", "operations", "bounds", "comparison", "max_error":
        assert stored[key] == fresh[key]


@pytest.mark.parametrize("name", ["gemm_v1.syn", "mlir_v1.syn"])
def test_an_image_of_the_first_release_gets_them_too(name):
    report = synapse.run(STORED / name)
    on_array = [nest["cycles"] for nest in report.kernels if nest["placed"] == "array"]
    assert report.check == "pass" and report.operations > 0
    assert sum(on_array) == report.cycles and min(on_array) > 0


def test_energy_has_a_prefix():
    report = synapse.run("gemm:64x64x64", engine="timing")
    assert f"energy       {report.energy_pj / 1e6:.3g} µJ" in repr(report)
