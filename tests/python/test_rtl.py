"""The written RTL under other people's tools: lint, synthesis, proofs and the testbench."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from pyslang.driver import CommandLineOptions, Driver

ROOT = Path(__file__).resolve().parents[2]
PROVE = ROOT / "scripts" / "prove.py"
NEWER_VERILATOR = ROOT / ".venv/simulators/bin/verilator"
SMALLEST = (
    "--array 1x1 --set per_cgra_defaults.ctrl_mem_items=1 --set tile_defaults.num_registers=1 "
    "--set tile_defaults.stream_contexts=1 --set scratchpad.capacity_kib=1 --set scratchpad.banks=1"
)
SLOW = "--set 'operations={load: {latency: 3}, fadd: {latency: 3}, fdiv: {latency: 7}}'"


def tool(*command):
    return subprocess.run(
        command, cwd="rtl", stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )


def edit(name, old, new):
    file = Path("rtl") / name
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new, 1))


def assert_no_warning(top, file_list, *parameters):
    for verilator in ["verilator", *filter(Path.exists, [NEWER_VERILATOR])]:
        lint = [verilator, "--lint-only", "-Wall", "--timing", *parameters]
        done = tool(*lint, "--top", top, "-f", file_list)
        assert done.returncode == 0 and "%" not in done.stdout, done.stdout
    assert not any("lint_off" in file.read_text() for file in Path("rtl").iterdir())

    # A cast to a width that is a parameter is useless on some architectures, and needed on others.
    line = f"slang -Wextra -Wno-useless-cast -Werror --top {top} {' '.join(parameters)} rtl/*.sv"
    slang = Driver()
    slang.addStandardArgs()
    assert slang.parseCommandLine(line, CommandLineOptions()) and slang.processOptions()
    assert slang.parseAllSources() and slang.runFullCompilation()


@pytest.mark.parametrize(
    "options",
    [
        SMALLEST,
        "--array 3x3",
        "--array 3x4",
        "--array 2x2 --topology king_mesh --set link_defaults.latency=3 "
        "--set 'tile_overrides=[{tile_x: 1, tile_y: 0, existence: false}]'",
        "--array 3x3 --topology ring --set tile_defaults.fu_types=[add] "
        "--set tile_defaults.num_registers=0 --set scratchpad.tiles=listed",
        "--array 3x1 --topology one_hop --set tile_defaults.fu_types=[fmul,fdiv,mem] "
        "--set scratchpad.tiles=listed --set scratchpad.capacity_kib=3",
        "--array 2x3 --topology torus --set tile_defaults.fu_types=[fadd,div,cmp] "
        "--set per_cgra_defaults.ctrl_mem_items=16 --set tile_defaults.divide_latency=2",
        f"--array 2x2 {SLOW} --set 'tile_overrides=[{{tile_x: 1, tile_y: 1, fu_types: [add]}}]'",
        "--arch asic --array 3x3",
        f"--arch asic {SMALLEST}",
        "--arch asic --array 2x2 --set tile_defaults.fu_types=[mul] --set scratchpad.tiles=listed",
        "--arch asic --array 2x1 --set pipeline.control=2 --set operations.fadd.latency=3",
    ],
    ids=[
        *("smallest", "3x3", "3x4", "holed", "no memory", "no index", "powers of two", "slow"),
        *("asic", "smallest asic", "asic with no memory", "shallower asic"),
    ],
)
def test_verilator_and_slang_find_nothing_to_warn_of(cli, options):
    cli(f"rtl -o rtl {options}")
    assert_no_warning("synapse_top", "files.f")


@pytest.mark.parametrize(
    "options, parameters",
    [
        ("--arch asic", "-DSYNAPSE_GATE_CLOCKS"),
        ("--bus-width 32", "-GAddressWidth=64 -GIdWidth=6"),
        ("--bus-width 1024", "-GAddressWidth=16 -GBeatsInFlight=32"),
        ("--set scratchpad.banks=128 --set main_memory.latency=5000", "-GAddressWidth=40"),
    ],
)
def test_the_bus_has_no_warning_at_any_size(cli, options, parameters):
    cli(f"rtl -o rtl --bus axi {SMALLEST} {options}")
    assert_no_warning("synapse_axi", "files.f", *parameters.split())


def synthesize(top):
    sources = " ".join(Path("rtl/files.f").read_text().split())
    script = (
        f"read_verilog -sv -defer {sources}; synth -top {top} -noshare -run begin:fine; "
        "check -assert; select -assert-none t:$*latch* t:$sr; select -assert-any t:$macc"
    )
    return tool("yosys", "-q", "-p", script)


def test_yosys_synthesises_an_array_with_no_latch(cli):
    cli(f"rtl -o rtl --array 2x1 --set link_defaults.latency=2 --set scratchpad.banks=2 {SLOW}")
    done = synthesize("synapse_top")
    assert done.returncode == 0, done.stdout

    edit("synapse_sequencer_alu.sv", "always_comb", "always @*")
    edit("synapse_sequencer_alu.sv", "value_o = '0;", "")
    assert "selection is not empty" in synthesize("synapse_sequencer_alu").stdout


def test_the_properties_are_proved(cli):
    cli("rtl -o rtl --arch asic --array 2x2")
    done = tool(sys.executable, PROVE, ".")
    assert (done.returncode, done.stdout.count(": proved\n")) == (0, 10), done.stdout


@pytest.mark.parametrize(
    "module, old, new",
    [
        ("arbiter", "earlier < port", "earlier < port - 1"),
        ("dma_queue", "entries_q[next_completed", "entries_q[next_offered"),
        ("interlock", "Sums = 3 * Stores", "Sums = 2 * Stores"),
        ("ram_bank", "assign {any, newest} = {is_same,", "assign {any, newest} = {1'b0,"),
        ("skid", "if (step_o) datas_q", "datas_q"),
        ("stream_function", "level < 32'(sum_code_i)", "level + 1 == 32'(sum_code_i)"),
        ("loop_counter", ") < $signed(", ") <= $signed("),
        ("loop_stack", "!= 32'd1", "!= 32'd2"),
        ("loop_sums", "level < 32'(code_i)", "level + 1 == 32'(code_i)"),
        ("rounds", "load_served_q | load_grant_o", "load_grant_o"),
    ],
)
def test_a_fault_is_not_proved(cli, module, old, new):
    cli("rtl -o rtl --array 2x2")
    edit(f"synapse_{module}.sv", old, new)
    done = tool(sys.executable, PROVE, ".", "--only", module)
    assert done.returncode == 1 and "was asserted in frame" in done.stdout


def test_the_testbench_checks_a_kernel_without_synapse(cli):
    options = (
        "gemm:5x6x7 --array 2x1 --set tile_defaults.fu_types=[add,mul] --set scratchpad.banks=4 "
        "--set main_memory.bytes_per_cycle=5"
    )
    cycles = cli.report(options)["cycles"]
    cli(f"rtl -o rtl --testbench {options}")
    assert_no_warning("synapse_tb", "testbench.f")
    quickly = ["-MAKEFLAGS", "OPT_FAST=-O0 OPT_GLOBAL=-O0 VM_PARALLEL_BUILDS=0"]
    built = tool(
        "verilator", "--binary", "--top-module", "synapse_tb", "-f", "testbench.f", *quickly
    )
    assert built.returncode == 0, built.stdout
    done = tool("obj_dir/Vsynapse_tb")
    assert done.returncode == 0 and f"PASS: {cycles} cycles" in done.stdout

    edit("memory.hex", Path("rtl/memory.hex").read_text()[:8], "12345678")
    done = tool("obj_dir/Vsynapse_tb")
    assert done.returncode != 0 and "FAIL: word 0 is 12345678" in done.stdout


def test_a_cycle_is_a_nanosecond_in_both_engines_waveforms(cli):
    def span(engine):
        cycles = cli.report(f"gemm:2x2x2 --array 2x2 --engine {engine} --trace t.vcd")["cycles"]
        text = Path("t.vcd").read_text()
        count, unit = re.search(r"\$timescale\s+(\d+)\s*(\w+)", text).groups()
        last = int(re.findall(r"^#(\d+)$", text, re.MULTILINE)[-1])
        return last * int(count) / {"ns": 1, "ps": 1000}[unit] - cycles

    assert 0 <= span("systemc") <= 1 and 0 <= span("rtl") <= 1


@pytest.mark.skipif(not NEWER_VERILATOR.exists(), reason="scripts/setup found no micromamba")
def test_a_newer_verilator_builds_the_rtl_and_finds_its_signals(cli, monkeypatch):
    monkeypatch.setenv("PATH", str(NEWER_VERILATOR.parent), prepend=os.pathsep)
    monkeypatch.setenv("XDG_CACHE_HOME", os.path.abspath("cache"))
    cli("regress --array 2x1 --no-optimize --cases 10 --jobs 1")
