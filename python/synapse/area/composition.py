"""Adds up a machine from its modules, each synthesised once."""

import functools
import itertools
import json
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from synapse._core import driver
from synapse.arch import Arch, FilePath
from synapse.area.netlist import Netlist, source_name
from synapse.area.yosys import CellLibrary, cached, digest, elaborate

_GATES = Path(__file__).with_name("gates.lib")
_METHOD_VERSION = "1"

# Each starts a part, to which all below it belongs.
_PART_OF_MODULE = {
    "synapse_tile": "tiles",
    "synapse_link": "links",
    "synapse_bank": "banks",
    "synapse_scratchpad": "crossbar",
    "synapse_dma": "dma",
    "synapse_controller": "sequencer",
}
_SRAM_BITS = "sram_bits"

# Logic is synthesised for banks of this depth, so that every capacity shares it.
_BANK_KIB = 4

# The scratchpad is synthesised with these bank counts and ports, and then with more of each kind of
# port. Its area is linear in each.
_SAMPLED_BANKS = (16, 32)
_SAMPLED_PORTS = {"Loads": 2, "Stores": 2, "Lanes": 2}
_MORE_PORTS = 2

Amounts = dict[str, float]


@dataclass(frozen=True)
class Area:
    unit: str
    parts: dict[str, float]
    """The logic of the tiles, links, banks, crossbar, dma and sequencer."""
    sram_bits: int
    sram: float
    critical_path: float | None = None
    """Nanoseconds, inside the largest tile."""

    @property
    def logic(self) -> float:
        return sum(self.parts.values())

    @property
    def total(self) -> float:
        return self.logic + self.sram


def measure_area(
    arch: Arch | None = None, liberty: FilePath | None = None, *, sram_bit: float = 0.5
) -> Area:
    """In NAND2 gates, or in the units of a Liberty file. An SRAM bit counts as `sram_bit` gates."""
    arch = arch or Arch()
    library = CellLibrary(Path(liberty or _GATES))
    sram_bit *= library.nand_area()
    counts = _package_constants(arch)
    array = _measure_array(_with_banks(arch, counts["Banks"]), library, timed=liberty is not None)
    parts = _weighted_sum([(1, array["amounts"]), (1, _scratchpad_logic(counts, library))])
    bits = round(parts.pop(_SRAM_BITS)) + 32 * counts["Banks"] * counts["BankRows"]
    logic = {part: parts.get(part, 0.0) for part in _PART_OF_MODULE.values()}
    unit = "NAND2 gates" if liberty is None else f"area units of {library.path.name}"
    return Area(unit, logic, bits, bits * sram_bit, array["critical_path"])


def synthesize_whole(arch: Arch, liberty: FilePath | None = None) -> float:
    """The logic area of the flattened machine, to check `measure_area` on a small array."""
    library = CellLibrary(Path(liberty or _GATES))
    sources = _sources(arch)

    def compute(folder: Path) -> str:
        return str(library.area(elaborate(folder, sources, "synapse_top").whole("\\synapse_top")))

    return float(cached("whole-area", library.key + digest(sources), compute))


def _sources(arch: Arch) -> dict[str, str]:
    return dict(driver.rtl_sources(arch))


def _package_constants(arch: Arch) -> dict[str, int]:
    constants = re.findall(r"localparam int (\w+) = (\d+);", _sources(arch)["synapse_pkg.sv"])
    return {name: int(value) for name, value in constants}


def _with_banks(arch: Arch, banks: int) -> Arch:
    settings = {"scratchpad.banks": banks, "scratchpad.capacity_kib": banks * _BANK_KIB}
    return Arch(yaml=arch.to_yaml(), settings=settings)


def _weighted_sum(terms: Iterable[tuple[float, Mapping[str, float]]]) -> Amounts:
    total: Amounts = defaultdict(float)
    for weight, amounts in terms:
        for name, amount in amounts.items():
            total[name] += weight * amount
    return total


def _add_up(netlist: Netlist, library: CellLibrary, top: str) -> Amounts:
    @functools.cache
    def below(module: str, part: str) -> Amounts:
        part = _PART_OF_MODULE.get(source_name(module), part)
        own = {part: library.area(netlist.alone(module)), _SRAM_BITS: netlist.memory_bits(module)}
        return _weighted_sum([(1, own), *inside(module, part)])

    def inside(module: str, part: str) -> list[tuple[float, Amounts]]:
        return [(count, below(kind, part)) for kind, count in netlist.instances(module).items()]

    # A top level is only wires.
    return _weighted_sum(inside(top, ""))


def _measure_array(arch: Arch, library: CellLibrary, timed: bool) -> dict[str, Any]:
    """Everything but the scratchpad."""
    sources = _sources(arch)

    def compute(folder: Path) -> str:
        netlist = elaborate(folder, sources, "synapse_top", black_box="synapse_scratchpad")
        tiles = [module for module in netlist.bodies if source_name(module) == "synapse_tile"]
        delay = library.delay(max(map(netlist.whole, tiles), key=len)) if timed else None
        amounts = _add_up(netlist, library, "\\synapse_top")
        return json.dumps({"amounts": amounts, "critical_path": delay})

    key = f"{_METHOD_VERSION} {timed} {library.key} {digest(sources)}"
    return dict(json.loads(cached("area", key, compute)))


def _scratchpad_logic(counts: Mapping[str, int], library: CellLibrary) -> Amounts:
    ports = {"Loads": counts["Loads"], "Stores": counts["Stores"], "Lanes": counts["DmaLanes"]}
    steps = {kind: (ports[kind] - few) / _MORE_PORTS for kind, few in _SAMPLED_PORTS.items()}
    by_ports = [(1 - sum(steps.values()), _SAMPLED_PORTS)] + [
        (step, _SAMPLED_PORTS | {kind: _SAMPLED_PORTS[kind] + _MORE_PORTS})
        for kind, step in steps.items()
    ]
    few, many = _SAMPLED_BANKS
    share = (counts["Banks"] - few) / (many - few)
    by_banks = [(1 - share, few), (share, many)]
    amounts = _weighted_sum(
        (port_weight * bank_weight, _sample_scratchpad(banks, sampled, library))
        for (port_weight, sampled), (bank_weight, banks) in itertools.product(by_ports, by_banks)
        if port_weight * bank_weight != 0
    )
    return {part: amounts[part] for part in ("banks", "crossbar")}


def _sample_scratchpad(banks: int, ports: Mapping[str, int], library: CellLibrary) -> Amounts:
    parameters = ", ".join(f".{kind}({count})" for kind, count in ports.items())
    sample = f"module sample; synapse_scratchpad #({parameters}) u_scratchpad (); endmodule"
    sources = _sources(_with_banks(Arch(array=(1, 1)), banks)) | {"sample.sv": sample}

    def compute(folder: Path) -> str:
        return json.dumps(_add_up(elaborate(folder, sources, "sample"), library, "\\sample"))

    key = f"{_METHOD_VERSION} {library.key} {digest(sources)}"
    return dict(json.loads(cached("area", key, compute)))
