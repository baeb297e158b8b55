"""Kernels on a machine whose loads and units take several steps."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest
from conftest import ROOT

import synapse
from synapse.library import ws_gemm_3x3

LATENCIES = {"load": 3, "mul": 3, "fmul": 4, "fadd": 4, "fdiv": 12}
SLOW = {f"operations.{name}.latency": steps for name, steps in LATENCIES.items()}
SUITE = sorted((ROOT / "mappings/kernels").glob("*.mlir"))


def checked(kernel, *arrays, **options):
    report = synapse.run(kernel, *arrays, arch=synapse.Arch(settings=SLOW), **options)
    assert report.check == "pass", report.failures
    assert {nest["placed"] for nest in report.kernels} == {"array"}
    assert len({engine["cycles"] for engine in report.engines.values()}) == 1
    return report


@pytest.mark.parametrize("kernel", SUITE, ids=lambda path: path.stem)
def test_the_suite_runs_on_both_engines(kernel):
    assert len(checked(kernel, engine="both").engines) == 2


def test_the_published_tilearray_gemm_runs_on_both_engines():
    a, b, c = np.random.default_rng(0).integers(-99, 100, (3, 3, 3), np.int32)
    assert checked(ws_gemm_3x3, a, b, c, engine="both").kernels[0]["ii"] == 1
    np.testing.assert_array_equal(c, a @ b)


@pytest.mark.parametrize(
    "dtype, dataflow, ii",
    [
        ("i32", "ws", 1),
        ("i32", "is", 1),
        ("i32", "os", 2),
        ("f32", "ws", 1),
        ("f32", "is", 1),
        ("f32", "os", 6),
    ],
)
def test_only_a_tile_that_keeps_its_sums_takes_turns_among_them(dtype, dataflow, ii):
    kernel = f"gemm:30x21x13:{dtype}"
    report = checked(kernel, engine="both", dataflow=dataflow)
    assert (report.kernels[0]["ii"], report.kernels[0]["unroll"]) == (ii, 16 * ii)
    arch = synapse.Arch(settings=SLOW)
    assert (
        synapse.run(kernel, arch=arch, engine="timing", dataflow=dataflow).cycles == report.cycles
    )


def test_a_stationary_dataflow_hides_the_latencies():
    assert checked("gemm:128x128x128:f32").utilization > 0.96


@pytest.mark.parametrize(
    "element, multiply, add, ii", [("i32", "muli", "addi", 1), ("f32", "mulf", "addf", 3)]
)
def test_a_carried_sum_does_not_wait_for_its_products(element, multiply, add, ii):
    kernel = f"""
    func.func @squares(%x: memref<200x{element}>, %sum: memref<1x{element}>) {{
      affine.for %i = 0 to 200 {{
        %v = affine.load %x[%i] : memref<200x{element}>
        %s = affine.load %sum[0] : memref<1x{element}>
        %p = arith.{multiply} %v, %v : {element}
        %n = arith.{add} %s, %p : {element}
        affine.store %n, %sum[0] : memref<1x{element}>
        affine.store %n, %x[%i] : memref<200x{element}>
      }}
      return
    }}"""
    (nest,) = checked(kernel).kernels
    assert nest["ii"] == ii * nest.get("unroll", 1)


def on_asic(kernel, *arrays, settings=None, array="4x4", **options):
    arch = synapse.Arch("asic", array=array, settings=settings or {})
    report = synapse.run(kernel, *arrays, arch=arch, engine="systemc", **options)
    assert report.check == "pass", report.failures
    assert {nest["placed"] for nest in report.kernels} == {"array"}
    return report


@pytest.mark.parametrize("kernel", SUITE, ids=lambda path: path.stem)
def test_the_suite_runs_with_late_operands(kernel):
    on_asic(kernel)


@pytest.mark.parametrize("name, steps", [("fadd", 1), ("fadd", 3), ("fadd", 9), ("mac", 2)])
def test_other_latencies_move_the_late_operands(name, steps):
    settings = {f"operations.{name}.latency": steps}
    on_asic(ROOT / "mappings/kernels/syrk.mlir", settings=settings)
    for dataflow in ("ws", "os", "is"):
        on_asic("gemm:30x21x13:f32", settings=settings, dataflow=dataflow)


@pytest.mark.parametrize("dataflow", ["ws", "os", "is"])
@pytest.mark.parametrize("dtype", ["i32", "f32"])
def test_each_tile_of_the_pipelined_machine_multiplies_in_every_step(dtype, dataflow):
    report = on_asic(f"gemm:256x256x256:{dtype}", array="8x8", dataflow=dataflow)
    (nest,) = report.kernels
    assert nest["unroll"] == 64 * nest["ii"]
    assert nest["ii"] == (4 if (dtype, dataflow) == ("f32", "os") else 1)
    assert report.utilization > 0.96 and report.dma_port_stalls == 0


def test_interleaved_sums_keep_their_order():
    rng = np.random.default_rng(0)
    a, b = rng.standard_normal((2, 24, 24), np.float32)
    c, expected = np.zeros((2, 24, 24), np.float32)
    assert on_asic("gemm:24x24x24:f32", a, b, c, dataflow="os").kernels[0]["unroll"] == 48
    for k in range(24):
        expected += np.outer(a[:, k], b[k])
    np.testing.assert_array_equal(c, expected)


def test_more_copies_of_a_loop_fill_the_wait_for_a_float_sum():
    source = (ROOT / "mappings/kernels/gemv.mlir").read_text()
    for old, new in [("i32", "f32"), ("addi", "addf"), ("muli", "mulf"), (" 0 :", " 0.0 :")]:
        source = source.replace(old, new)
    (nest,) = on_asic(source).kernels
    assert nest["unroll"] >= 4 * nest["ii"]


def test_a_carried_factor_does_not_wait_for_a_late_addend():
    kernel = """
    func.func @horner(%x: memref<200xi32>, %sum: memref<1xi32>) {
      affine.for %i = 0 to 200 {
        %v = affine.load %x[%i] : memref<200xi32>
        %s = affine.load %sum[0] : memref<1xi32>
        %p = arith.muli %s, %v : i32
        %n = arith.addi %p, %v : i32
        affine.store %n, %sum[0] : memref<1xi32>
      }
      return
    }"""
    # The mov that restarts it, two steps of mul and one of add. A mac would take four.
    assert on_asic(kernel, settings={"operations.mul.latency": 3}).kernels[0]["ii"] == 4


def test_the_published_tilearray_gemm_runs_with_late_operands():
    a, b, c = np.random.default_rng(0).integers(-99, 100, (3, 3, 3), np.int32)
    assert on_asic(ws_gemm_3x3, a, b, c).kernels[0]["ii"] == 1
    np.testing.assert_array_equal(c, a @ b)


def test_the_arch_command_shows_what_follows_from_the_named_latencies(cli):
    Path("slow.yaml").write_text("extends: neura\noperations: {fadd: {latency: 3}}\n")
    assert "3 steps: fadd, fsub, fmac" in cli("arch --arch slow.yaml").stdout
    operations = json.loads(cli("arch --arch slow.yaml --json").stdout)["operations"]
    assert [operations[name]["latency"] for name in ("load", "fsub", "div")] == [1, 3, 4]


def test_a_file_comes_before_a_built_in_description_of_its_name(cli):
    assert cli("arch --arch neura --yaml").stdout == cli("arch --yaml").stdout
    Path("neura").write_text("per_cgra_defaults: {rows: 2}\n")
    assert json.loads(cli("arch --arch neura --json").stdout)["rows"] == 2


def test_a_sweep_varies_a_latency_over_a_built_in_description(cli):
    Path("plans").mkdir()
    Path("plans/sweep.yaml").write_text(
        "arch: neura\nworkloads: ['gemm:8x8x8']\nsweep: {operations.load.latency: [1, 9]}\n"
    )
    cli("explore plans/sweep.yaml --out out")
    with open("out/results.csv") as file:
        fast, slow = (int(row["cycles"]) for row in csv.DictReader(file))
    assert fast < slow


def test_a_divider_that_is_slower_than_every_other_unit_equals_the_model(cli):
    cli("regress --array 1x1 --set operations.mul.latency=2 --no-optimize --cases 30")
