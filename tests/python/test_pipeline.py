"""Looking into the compiler's stages, and steering them."""

import json
import re
import warnings
from pathlib import Path

import numpy as np
import pytest

import synapse
from synapse import tensor

ROOT = Path(__file__).resolve().parents[2]
KERNELS = ROOT / "mappings/kernels"
WORKED = re.findall(
    r"```sh\nsynapse (.*)\n```\n\n```text\n([^`]*)```", (ROOT / "docs/pipeline.md").read_text()
)
PRODUCT = """
func.func @product(%a: memref<100x45xi32>, %b: memref<45x70xi32>) -> memref<100x70xi32> {
  %zero = arith.constant 0 : i32
  %c = memref.alloc() : memref<100x70xi32>
  linalg.fill ins(%zero : i32) outs(%c : memref<100x70xi32>)
  linalg.matmul ins(%a, %b : memref<100x45xi32>, memref<45x70xi32>) outs(%c : memref<100x70xi32>)
  return %c : memref<100x70xi32>
}"""


@pytest.mark.parametrize(("command", "shown"), WORKED, ids=[line for line, _ in WORKED])
def test_the_worked_example_shows_what_is_printed(cli, command, shown):
    printed = cli(command, cwd=ROOT).stdout
    assert [part for part in shown.split("  ...\n") if part not in printed] == []


@pytest.mark.parametrize("stage", ["import", "simplify", "split", "schedule", "lower", "map"])
@pytest.mark.parametrize("kernel", ["gemm:9x7x5", KERNELS / "cnn.mlir"], ids=["gemm", "cnn"])
def test_a_stage_prints_and_writes_no_image(cli, kernel, stage):
    word = {"split": "nest", "schedule": "domain", "lower": "launch", "map": "# tile"}
    assert word.get(stage, "argument") in cli(f"compile {kernel} --print-after {stage}").stdout
    assert list(Path().iterdir()) == []


def test_an_unknown_stage_is_refused_with_the_known_ones(cli):
    assert "schedule" in cli.refusal("compile gemm:4x4x4 --print-after shedule")


def test_explain_weighs_every_dataflow_and_the_winner_is_what_runs(cli):
    text = cli("compile gemm:100x70x45 --explain").stdout
    assert all(f"dataflow {name}" in text for name in ("ws", "os", "is"))
    fewest = min(map(int, re.findall(r": (\d+) cycles", text)))
    assert fewest == cli.report("gemm:100x70x45 --engine timing")["cycles"]


def test_explain_gives_a_recurrence_and_a_rolled_loop_their_reasons(cli):
    text = cli(f"compile {KERNELS / 'triangular_solve.mlir'} --explain").stdout
    assert "loop j is not unrolled: its extent changes with an outer loop" in text
    assert re.search(r"triangular_solve.mlir:5 -> .*triangular_solve.mlir:14", text)


def test_a_product_takes_the_same_cycles_however_it_arrives(cli):
    Path("plain.mlir").write_text(PRODUCT)
    cli("rewrite plain.mlir -o rewritten.mlir")
    assert "neura.kernel" in Path("rewritten.mlir").read_text()
    kernels = ["gemm:100x70x45", "plain.mlir", "rewritten.mlir"]
    assert len({cli.report(kernel)["cycles"] for kernel in kernels}) == 1


def test_python_takes_a_mapping(cli):
    kernel = KERNELS / "relu.mlir"
    mapping = json.loads(cli(f"compile {kernel} --emit mapping").stdout)
    Path("m.json").write_text(json.dumps(mapping))
    assert synapse.run(kernel, mapping="m.json").check == "pass"
    mapping["programs"][0]["ii"] = 99
    Path("m.json").write_text(json.dumps(mapping))
    with pytest.raises(synapse.UserError, match="99"):
        synapse.run(kernel, mapping="m.json")


def pooled_convolution():
    x, w = tensor.input("x", (1, 2, 19, 19), "i32"), tensor.input("w", (2, 2, 3, 3), "i32")
    conv = tensor.conv2d(x, w)
    random = np.random.default_rng(0)
    arrays = random.integers(-9, 9, x.shape), random.integers(-9, 9, w.shape)
    return tensor.Kernel([x, w], [tensor.max_pool2d(conv, 3, 2)]), conv, arrays


def test_the_array_computes_a_producer_in_the_users_slices():
    cycles = []
    for tile in [(1, 1, 1), (1, 2, 8)]:
        kernel, conv, arrays = pooled_convolution()
        (wanted,) = kernel.build("cpu")(*arrays)
        function = kernel.compute_at(conv, tile=tile).build("neura")
        with warnings.catch_warnings():
            warnings.simplefilter("error")
            assert (function(*arrays)[0] == wanted).all()
        assert function.report.dram_write_bytes == wanted.nbytes
        cycles.append(function.report.cycles)
    assert cycles[0] > 2 * cycles[1]


def test_slices_that_do_not_fit_give_way_with_a_warning():
    kernel, conv, arrays = pooled_convolution()
    (wanted,) = kernel.build("cpu")(*arrays)
    small = synapse.Arch(settings={"scratchpad.capacity_kib": 2})
    function = kernel.compute_at(conv, depth=1).build("neura", arch=small)
    with pytest.warns(UserWarning, match="its own schedule: the scratchpad is too small"):
        assert (function(*arrays)[0] == wanted).all()


def test_the_array_unrolls_what_the_user_unrolls():
    kernel = tensor.Kernel.from_mlir(KERNELS / "relu.mlir")
    kernel.schedule.unroll("S0", 0, 2)
    function = kernel.build("neura")
    function(*(np.arange(-2048, 2048, dtype=np.int32) for _ in range(2)))
    assert [nest["unroll"] for nest in function.report.kernels] == [2]
