"""Runs of OpenSTA."""

import os
import re
import signal
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from synapse._core import UserError, process
from synapse.area.yosys import CellLibrary
from synapse.synthesis.gates import Inverter, ram_library

# Any period will do, as the slack is taken from it.
_PERIOD_NS = 1000
_SCRIPT = """read_liberty cells.lib
read_liberty ram.lib
read_verilog top.v
link_design top
set_cmd_units -time ns
create_clock -name clock -period {period} [get_ports -quiet {{{clock}}}]
foreach port [all_inputs] {{
  if {{[get_full_name $port] eq "{clock}"}} continue
  set_input_delay -clock clock 0 $port
  set_driving_cell -lib_cell {{{driver}}} $port
}}
set_output_delay -clock clock 0 [all_outputs]
report_checks -sort_by_slack -digits 4
"""
_ARRIVAL = re.compile(r"^ +\S+ +(\S+) [v^] (\w+)\S* \(\w+\)$", re.MULTILINE)
_CHAIN = 7


@dataclass(frozen=True)
class WorstPath:
    period_ns: float
    arrivals: list[tuple[str, float]]
    """Each port or cell, and when the signal has passed it."""


def worst_path(
    verilog: Iterable[str], clock: str, library: CellLibrary, driver: Inverter, ram_access_ns: float
) -> WorstPath:
    """`clock` is the clock's port, or empty. The other ports count as registers with no delay."""
    with TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "cells.lib").symlink_to(library.path.resolve())
        (folder / "ram.lib").write_text(ram_library(ram_access_ns))
        with (folder / "top.v").open("w") as file:
            file.writelines(verilog)
        script = _SCRIPT.format(period=_PERIOD_NS, clock=clock, driver=driver.kind)
        (folder / "script.tcl").write_text(script)
        command = ["sta", "-no_init", "-no_splash", "-exit", "script.tcl"]
        _, output, ended_by = process.run(command, os.fsencode(folder))
    if ended_by in (signal.SIGKILL, signal.SIGTERM):
        raise UserError("OpenSTA was killed; it may have run out of memory")
    log = output.decode(errors="replace")
    # There is a path for each kind of check, and the worst comes first.
    slack = re.search(r"^ *(\S+) +slack", log, re.MULTILINE)
    if not slack:
        raise UserError(f"OpenSTA timed no path with {library.path}: {log.strip()[-500:]}")
    arrivals = [(where, float(ns)) for ns, where in _ARRIVAL.findall(log[: slack.start()])]
    return WorstPath(_PERIOD_NS - float(slack[1]), arrivals)


def fo4_ns(library: CellLibrary, inverter: Inverter) -> float:
    """The delay of an inverter that drives four others, as the mean of a rise and a fall."""
    lines = [f"module top(n0, n{_CHAIN}_0); input n0; output n{_CHAIN}_0;\n"]
    for stage in range(1, _CHAIN + 1):
        source = "n0" if stage == 1 else f"n{stage - 1}_0"
        lines += (
            f"{inverter.kind} g{stage}_{load} "
            f"(.{inverter.input}({source}), .{inverter.output}(n{stage}_{load}));\n"
            for load in range(4)
        )
    arrivals = dict(worst_path([*lines, "endmodule\n"], "", library, inverter, 0).arrivals)
    # The first stages settle the slope, and the last has no load.
    return (arrivals[f"g{_CHAIN - 1}_0"] - arrivals[f"g{_CHAIN - 3}_0"]) / 2
