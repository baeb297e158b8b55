"""Runs of Yosys, each cached by all that it depends on."""

import functools
import hashlib
import os
import re
import signal
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from synapse._core import InternalError, UserError, driver, process
from synapse.area.netlist import FIRST_SERIAL_NUMBER, Netlist

# Memories that are written stay as they are, to be counted as SRAM bits. The gates go straight to
# ABC, which removes constants and duplicates much sooner than `opt`.
_SYNTHESIS = """read_rtlil design.il
hierarchy
synth -flatten -nofsm -noshare -nordff -run coarse:fine
memory_map -rom-only
opt -fast -full
techmap
dfflibmap -liberty cells.lib
abc -liberty cells.lib -script +{abc}
opt_clean
stat -liberty cells.lib
"""
_FOR_AREA = "strash;amap,-m"
_FOR_SPEED = "strash;map;topo;buffer,-p;upsize;dnsize;stime"

_NAND = r"""module \nand
  wire input 1 \a
  wire input 2 \b
  wire output 3 \y
  cell $_NAND_ \gate
    connect \A \a
    connect \B \b
    connect \Y \y
  end
end
"""


def cached(kind: str, key: str, compute: Callable[[Path], str]) -> str:
    """`compute` gets an empty folder. Processes that want one result wait for each other."""

    def build(folder: bytes) -> None:
        work = Path(os.fsdecode(folder)) / "work"
        work.mkdir()
        (work.parent / "result").write_text(compute(work))

    entry = driver.cached_folder(kind, _version() + key, build)
    return (Path(os.fsdecode(entry)) / "result").read_text()


def digest(texts: Mapping[str, str]) -> str:
    return hashlib.sha256(repr(sorted(texts.items())).encode()).hexdigest()


def elaborate(folder: Path, sources: Mapping[str, str], top: str, black_box: str = "") -> Netlist:
    (folder / "start.il").write_text(f"autoidx {FIRST_SERIAL_NUMBER}\n")
    script = "read_rtlil start.il\n"
    for name, text in sources.items():
        (folder / name).write_text(text)
        script += f"read_verilog -sv -defer {'-lib' if name == f'{black_box}.sv' else ''} {name}\n"
    succeeded, log = _run(folder, f"{script}hierarchy -top {top}\nwrite_rtlil design.il\n")
    if not succeeded:
        raise InternalError(f"Yosys cannot elaborate the RTL:\n{log[-2000:]}")
    return Netlist.parse((folder / "design.il").read_text())


@dataclass(frozen=True)
class CellLibrary:
    path: Path

    @functools.cached_property
    def _contents(self) -> bytes:
        try:
            return self.path.read_bytes()
        except OSError as error:
            raise UserError(f"cannot read the Liberty file {self.path}: {error.strerror}") from None

    @functools.cached_property
    def key(self) -> str:
        return hashlib.sha256(self._contents).hexdigest() + _SYNTHESIS + _FOR_AREA + _FOR_SPEED

    @property
    def has_timing(self) -> bool:
        return b"cell_rise" in self._contents

    def area(self, design: str) -> float:
        found = self._measure(design, _FOR_AREA, r"Chip area for module .*: ([\d.]+)")
        return float(found or 0)

    def nand_area(self) -> float:
        area = self.area(_NAND)
        if area == 0:
            raise UserError(f"the Liberty file {self.path} gives its cells no area")
        return area

    def delay(self, design: str) -> float:
        """The longest path in nanoseconds. The library must have timing."""
        found = self._measure(design, _FOR_SPEED, r"Delay = *([\d.]+) ps")
        return float(found or 0) / 1000

    def synthesize(self, folder: Path, files: Mapping[str, str], script: str) -> str:
        """Runs a script that knows this library as `cells.lib`, and gives its log."""
        for name, text in files.items():
            (folder / name).write_text(text)
        (folder / "cells.lib").symlink_to(self.path.resolve())
        succeeded, log = _run(folder, script)
        if not succeeded:
            reason = log.strip().rpartition("\n")[2]
            raise UserError(
                f"Yosys cannot synthesise with {self.path}, which must be a Liberty file "
                f"with a buffer, logic gates and a flip-flop: {reason}"
            )
        return log

    def _measure(self, design: str, abc: str, pattern: str) -> str:
        def compute(folder: Path) -> str:
            log = self.synthesize(folder, {"design.il": design}, _SYNTHESIS.format(abc=abc))
            return "".join(re.findall(pattern, log)[-1:])

        return cached("synthesis", self.key + abc + design, compute)


def _yosys(argument: str, folder: Path) -> tuple[bool, str]:
    """Whether it succeeded, and what it printed."""
    succeeded, output, ended_by = process.run(["yosys", argument], os.fsencode(folder))
    if ended_by in (signal.SIGKILL, signal.SIGTERM):
        raise UserError("Yosys was killed; it may have run out of memory")
    return succeeded, output.decode(errors="replace")


def _run(folder: Path, script: str) -> tuple[bool, str]:
    (folder / "script.ys").write_text(script)
    return _yosys("script.ys", folder)


@functools.cache
def _version() -> str:
    return _yosys("-V", Path("/"))[1]
