"""`synapse_axi` under cocotb and cocotbext-axi, in Icarus with four states."""

import os
import re
from pathlib import Path

import pytest
from cocotb_tools.runner import get_results, get_runner

SIMULATORS = Path(__file__).resolve().parents[2] / ".venv/simulators/bin"
TINY = (
    "--array 1x1 --set tile_defaults.fu_types=[add,mul] --set per_cgra_defaults.ctrl_mem_items=4 "
    "--set tile_defaults.num_registers=4 --set tile_defaults.stream_contexts=2 "
    "--set scratchpad.capacity_kib=1"
)
# The architecture, its banks, and the parameters. The DMA has 8 lanes, or 16 with 32 banks.
MACHINES = {
    "neura-256": ("neura", 8, {"DataWidth": 256}),
    "asic-64": ("asic", 4, {"DataWidth": 64, "AddressWidth": 64, "IdWidth": 4}),
    "neura-32": ("neura", 32, {"DataWidth": 32, "BeatsInFlight": 32}),
    "neura-1024": ("neura", 8, {"DataWidth": 1024, "AddressWidth": 40}),
    "asic-128": ("asic", 8, {"DataWidth": 128}),
}
CASES = int(os.environ.get("SYNAPSE_BUS_CASES", "50")) // len(MACHINES)

pytestmark = pytest.mark.skipif(not SIMULATORS.exists(), reason="scripts/setup found no micromamba")


def failures(cli, monkeypatch, machine, tests, cases=CASES, edit=None):
    monkeypatch.setenv("PATH", str(SIMULATORS), prepend=os.pathsep)
    # The runner would exit at a failure.
    monkeypatch.delenv("PYTEST_CURRENT_TEST")
    arch, banks, parameters = MACHINES[machine]
    options = f"--arch {arch} {TINY} --set scratchpad.banks={banks}"
    cli(f"rtl {options} --bus axi -o rtl")
    cli(f"compile gemm:3x5x4 {options} --emit header -o gemm.h")
    if edit:
        file, old, new = Path("rtl") / edit[0], *edit[1:]
        assert old in file.read_text()
        file.write_text(file.read_text().replace(old, new))
    runner = get_runner("icarus")
    runner.build(
        sources=[Path("rtl") / name for name in Path("rtl/files.f").read_text().split()],
        hdl_toplevel="synapse_axi",
        parameters=parameters,
        defines={"SYNAPSE_GATE_CLOCKS": 1} if arch == "asic" else {},
        timescale=("1ns", "1ps"),
        log_file="build.log",
    )
    first = list(MACHINES).index(machine) * cases
    results = runner.test(
        "bus.cases",
        "synapse_axi",
        test_filter=tests,
        extra_env={"SEEDS": f"{first} {first + cases}", "GEMM_HEADER": os.path.abspath("gemm.h")},
        log_file="test.log",
    )
    log = Path("test.log").read_text()
    print(log[-6000:])
    ran, failed = get_results(results)
    assert ran > 0
    # An assertion in the RTL only prints.
    return failed + len(re.findall(r"^ERROR: ", log, re.MULTILINE))


@pytest.mark.parametrize("machine", MACHINES)
def test_random_cases_lose_nothing_and_end_with_their_cause(cli, monkeypatch, machine):
    assert failures(cli, monkeypatch, machine, "random_cases") == 0


def test_the_registers_the_faults_and_a_reset_of_the_block_alone(cli, monkeypatch):
    assert failures(cli, monkeypatch, "asic-64", "registers|fault|before_a_reset") == 0


@pytest.mark.parametrize(
    "edit",
    [
        ("synapse_axi_bursts.sv", "!(span_waits_i && is_writing_o)", "1'b1"),
        ("synapse_axi_intake.sv", "end_q > 33'(limit_i)", "1'b0"),
        ("synapse_axi_intake.sv", "|| end_q > whole_rows_end_q", ""),
        ("synapse_axi_control.sv", "stopped_cycles_q == '1 && drained_i", "stopped_cycles_q == '1"),
    ],
    ids=["reads overtake writes", "no limit", "reads whole rows", "no drain"],
)
def test_the_random_cases_find_a_fault(cli, monkeypatch, edit):
    assert failures(cli, monkeypatch, "neura-256", "random_cases", cases=40, edit=edit) > 0
