"""The written RTL and its testbench in Icarus Verilog, where every flop and memory starts as X."""

import re
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
SIMULATORS = ROOT / ".venv/simulators/bin"
# Icarus says these of sound `always_comb` blocks, and has no switch for them.
HARMLESS = re.compile(r"sorry: constant selects in always_\*|warning: A for statement")
SMALL = "--array 2x1 --set scratchpad.banks=4 --set tile_defaults.fu_types=[add,mul]"

pytestmark = pytest.mark.skipif(not SIMULATORS.exists(), reason="scripts/setup found no micromamba")
both_machines = pytest.mark.parametrize("arch", ["neura", "asic"])

OTHER_UNITS = """
func.func @units(%a: memref<12xi32>, %b: memref<12xi32>, %x: memref<12xf32>, %y: memref<12xi32>) {
  affine.for %i = 0 to 12 {
    %ai = affine.load %a[%i] : memref<12xi32>
    %bi = affine.load %b[%i] : memref<12xi32>
    %xi = affine.load %x[%i] : memref<12xf32>
    %three = arith.constant 3 : i32
    %by = arith.andi %bi, %three : i32
    %shifted = arith.shrsi %ai, %by : i32
    %odd = arith.ori %bi, %three : i32
    %quotient = arith.divsi %shifted, %odd : i32
    %float = arith.sitofp %odd : i32 to f32
    %ratio = arith.divf %xi, %float : f32
    %larger = arith.maximumf %ratio, %xi : f32
    %whole = arith.fptosi %larger : f32 to i32
    %less = arith.cmpi slt, %ai, %bi : i32
    %chosen = arith.select %less, %quotient, %whole : i32
    affine.store %chosen, %y[%i] : memref<12xi32>
  }
  return
}
"""

# Resets the machine for a cycle, and starts it again in the cycle of the last old answer.
INTERRUPTION = """
module interruption;
  initial begin
    repeat (10) @(negedge synapse_tb.clk);
    if (!synapse_tb.mem_ready) $fatal(1, "no beat is being taken");
    @(negedge synapse_tb.clk) force synapse_tb.cycle = 0;
    force synapse_tb.start = 1'b0;
    @(negedge synapse_tb.clk) force synapse_tb.cycle = 1;
    repeat (synapse_tb.Latency - 1) @(negedge synapse_tb.clk);
    if (!synapse_tb.u_top.mem_answer_i) $fatal(1, "no old answer comes with the start");
    release synapse_tb.start;
    release synapse_tb.cycle;
  end
endmodule
"""


def simulate(*more_sources):
    def tool(name, *arguments):
        return subprocess.run(
            [SIMULATORS / name, *arguments],
            cwd="rtl",
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=600,
        )

    tops = [f"-s{Path(name).stem}" for name in ("synapse_tb", *more_sources)]
    built = tool("iverilog", "-g2012", "-Wall", *tops, "-f", "testbench.f", *more_sources)
    assert [line for line in built.stdout.splitlines() if not HARMLESS.search(line)] == []
    return tool("vvp", "-n", "a.out")


def passes(done):
    """The testbench compares the cycles with the model's. A failed assertion only prints."""
    return done.returncode == 0 and re.fullmatch(r"PASS: \d+ cycles\n.*\$finish.*\n", done.stdout)


def edit(name, old, new):
    file = Path("rtl") / name
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


@both_machines
@pytest.mark.parametrize(
    "element, dataflow, array", [("i32", "os", "2x2"), ("f32", "ws", "2x2"), ("i32", "is", "3x2")]
)
def test_a_ragged_gemm_lets_no_unwritten_word_into_its_result(cli, arch, element, dataflow, array):
    cli(
        f"compile gemm:5x7x3:{element} --arch {arch} --array {array} --dataflow {dataflow} -o g.syn"
    )
    cycles = cli.report("g.syn")["cycles"]
    cli("rtl -o rtl --testbench g.syn")
    done = simulate()
    assert passes(done) and f"PASS: {cycles} cycles" in done.stdout, done.stdout


@both_machines
@pytest.mark.parametrize(
    "kernel, size, smaller",
    [("histogram", 4096, 24), ("spmv", 1024, 24), ("triangular_solve", 32, 4)],
)
def test_a_loop_kernel_passes(cli, arch, kernel, size, smaller):
    text = (ROOT / f"mappings/kernels/{kernel}.mlir").read_text()
    Path("kernel.mlir").write_text(re.sub(rf"(?<![\dif]){size}(?!\d)", str(smaller), text))
    cli(f"rtl -o rtl --testbench kernel.mlir --arch {arch} --array 2x2")
    done = simulate()
    assert passes(done), done.stdout


@both_machines
def test_the_other_units_pass(cli, arch):
    Path("kernel.mlir").write_text(OTHER_UNITS)
    cli(f"rtl -o rtl --testbench kernel.mlir --arch {arch} --array 2x2")
    done = simulate()
    assert passes(done), done.stdout


@pytest.mark.parametrize(
    "options",
    [
        "--arch asic --array 1x1 --set scratchpad.banks=1 --set main_memory.latency=0",
        "--arch asic --array 2x1 --set pipeline.control=2 --set operations.fadd.latency=3",
        "--array 2x2 --set link_defaults.latency=2 --set operations.load.latency=3",
    ],
    ids=["soonest answers", "shallower asic", "slow links and loads"],
)
def test_other_timings_pass(cli, options):
    cli(f"rtl -o rtl --testbench gemm:3x2x3:f32 {options}")
    done = simulate()
    assert passes(done), done.stdout


@pytest.mark.parametrize(
    "file, reset, output",
    [
        ("synapse_sequencer.sv", "if (!rst_ni) status_o <= synapse_pkg::StatusHalted;", "status_o"),
        ("synapse_dma_queue.sv", "{pushed_q, offered_q, completed_q} <= '0;", "mem_valid_o"),
    ],
    ids=["status", "queue"],
)
def test_the_testbench_names_an_output_that_a_missing_reset_leaves_unknown(
    cli, file, reset, output
):
    cli(f"rtl -o rtl --testbench gemm:2x2x2 {SMALL}")
    edit(file, reset, reset[: reset.index("<=")] + "<= 'x;")
    done = simulate()
    assert done.returncode != 0 and f"FAIL: {output} is unknown in cycle 1" in done.stdout


@both_machines
def test_answers_between_a_reset_and_the_next_start_are_ignored(cli, arch):
    cli(f"rtl -o rtl --testbench gemm:3x3x3 --arch {arch} {SMALL} --set main_memory.latency=20")
    Path("rtl/interruption.sv").write_text(INTERRUPTION)
    done = simulate("interruption.sv")
    assert passes(done), done.stdout

    edit("synapse_controller.sv", "mem_answer_i && started_q", "mem_answer_i")
    assert "FAIL" in simulate("interruption.sv").stdout
