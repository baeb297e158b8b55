"""One module as a library's cells, with its instances left as they are."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from string import Template

from synapse.area.netlist import Netlist
from synapse.area.yosys import CellLibrary, cached

LARGEST_REGISTER_FILE = 16 * 1024
"""A memory of more bits is a RAM."""

_HERE = Path(__file__).parent
_SCRIPT = """read_rtlil design.il
read_liberty -lib ram.lib
hierarchy
{marks}synth -nofsm -noshare -run coarse:fine
techmap -map ram.v a:ram
memory_map
opt -fast -full
techmap
opt -fast
rename -wire t:$_*DFF*
dfflibmap -liberty cells.lib
abc -liberty cells.lib -constr ports.txt -script +{abc}
opt_clean -purge
stat -liberty cells.lib
write_json gates.json
"""
_FOR_SPEED = "strash;balance;map;topo;buffer,-p,-N,6;upsize;dnsize"
_INVERTER = r"""module \part
  wire input 1 \a
  wire output 2 \y
  cell $_NOT_ \gate
    connect \A \a
    connect \Y \y
  end
end
"""

Bits = list[int]
"""Nets by number. 0 and 1 are the constants."""


@dataclass(frozen=True)
class Cell:
    name: str
    kind: str
    pins: dict[str, Bits]


@dataclass(frozen=True)
class Gates:
    inputs: dict[str, Bits]
    outputs: dict[str, Bits]
    cells: list[Cell]
    instances: list[Cell]
    """Each one's `kind` is a module of the netlist."""
    nets: int
    area: float
    ram_bits: int


@dataclass(frozen=True)
class Inverter:
    kind: str
    input: str
    output: str


def ram_library(access_ns: float) -> str:
    def delay(ns: float) -> str:
        tables = {"cell_rise": ns, "cell_fall": ns, "rise_transition": 0, "fall_transition": 0}
        return " ".join(f'{name} (scalar) {{ values ("{t}"); }}' for name, t in tables.items())

    text = Template((_HERE / "ram.lib").read_text())
    return text.substitute(instant=delay(0), access=delay(access_ns))


def find_inverter(library: CellLibrary) -> Inverter:
    """The smallest one."""
    gates = _synthesize(_INVERTER, library, abc="strash;amap")
    (cell,) = gates.cells
    pin_of = {bits[0]: pin for pin, bits in cell.pins.items()}
    return Inverter(cell.kind, pin_of[gates.inputs["a"][0]], pin_of[gates.outputs["y"][0]])


def map_module(netlist: Netlist, module: str, library: CellLibrary, driver: Inverter) -> Gates:
    return _synthesize(
        netlist.alone(module),
        library,
        abc=_FOR_SPEED,
        boxes={name[1:]: kind for kind, name in netlist.boxes(module).items()},
        rams={
            n: bits for n, bits in netlist.memories(module).items() if bits > LARGEST_REGISTER_FILE
        },
        ports=f"set_driving_cell {driver.kind}\n",
    )


def _synthesize(
    design: str,
    library: CellLibrary,
    *,
    abc: str,
    boxes: dict[str, str] | None = None,
    rams: dict[str, int] | None = None,
    ports: str = "",
) -> Gates:
    boxes, rams = boxes or {}, rams or {}
    marks = "".join(f"setattr -set ram 1 m:{name}\n" for name in rams)
    script = _SCRIPT.format(marks=marks, abc=abc)
    files = {
        "design.il": design,
        "ports.txt": ports,
        "ram.lib": ram_library(0),
        "ram.v": (_HERE / "ram.v").read_text(),
    }

    def compute(folder: Path) -> str:
        log = library.synthesize(folder, files, script)
        part = json.loads((folder / "gates.json").read_text())["modules"]["part"]
        (folder / "gates.json").unlink()
        cells = [[name, c["type"], c["connections"]] for name, c in part["cells"].items()]
        area = sum(map(float, re.findall(r"Chip area for module '\\part': ([\d.]+)", log)))
        return json.dumps([part["ports"], cells, area])

    ports_found, found, area = json.loads(
        cached("gates", library.key + script + repr(files), compute)
    )
    sides: dict[str, dict[str, Bits]] = {"input": {}, "output": {}}
    for name, port in ports_found.items():
        sides[port["direction"]][name] = _numbers(port["bits"])
    cells: list[Cell] = []
    instances: list[Cell] = []
    for name, kind, pins in found:
        cell = Cell(
            name, boxes.get(kind, kind), {pin: _numbers(bits) for pin, bits in pins.items()}
        )
        (instances if kind in boxes else cells).append(cell)
    connections = [*sides.values(), *(cell.pins for cell in cells + instances)]
    last = max((net for pins in connections for bits in pins.values() for net in bits), default=1)
    return Gates(
        sides["input"], sides["output"], cells, instances, last + 1, area, sum(rams.values())
    )


def _numbers(bits: list[int | str]) -> Bits:
    """Yosys writes constants as text. Unknown ones become 0."""
    return [bit if isinstance(bit, int) else int(bit == "1") for bit in bits]
