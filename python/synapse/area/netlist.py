"""An elaborated design, as Yosys's RTLIL text for each module."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass

_MODULE = re.compile(r"^module (\S+)\n(.*?)^end\n", re.MULTILINE | re.DOTALL)
_SOURCE_PLACE = re.compile(r"^ *attribute \\src .*\n", re.MULTILINE)
_PORT = re.compile(r"^  wire .*\b(?:input|output) \d+ .*\n", re.MULTILINE)
_CELL = re.compile(r"^  cell (\S+) ", re.MULTILINE)
_MEMORY = re.compile(r"^  memory (?:width (\d+) )?size (\d+) (?:.* )?\\(\S+)$", re.MULTILINE)
_PARAMETER = re.compile(r"^  parameter .*\n", re.MULTILINE)
# These write different bits, and their order follows the whole design's table of names.
_ASSIGNMENTS = re.compile(r"(?:^ +(?:assign|update) .*\n)+", re.MULTILINE)
# Yosys numbers what it creates in the order of the whole design.
_SERIAL_NUMBER = re.compile(r"(?<!\$paramod)\$\d{9}(?!\d)")
# It sorts by name, so numbers keep their order while they have one length.
FIRST_SERIAL_NUMBER = 10**8


@dataclass(frozen=True)
class Netlist:
    bodies: dict[str, str]

    @staticmethod
    def parse(text: str) -> "Netlist":
        return Netlist({name: _canonical(body) for name, body in _MODULE.findall(text)})

    def instances(self, module: str) -> Counter[str]:
        return Counter(kind for kind in _CELL.findall(self.bodies[module]) if kind in self.bodies)

    def memories(self, module: str) -> dict[str, int]:
        """The bits of each, by name."""
        sizes = _MEMORY.findall(self.bodies[module])
        return {name: int(width or 1) * int(depth) for width, depth, name in sizes}

    def memory_bits(self, module: str) -> int:
        return sum(self.memories(module).values())

    def boxes(self, module: str) -> dict[str, str]:
        """What `alone` calls each kind of instance."""
        return {kind: f"\\box{number}" for number, kind in enumerate(self.instances(module))}

    def alone(self, module: str) -> str:
        """The module with black boxes for its instances. Equal logic gives equal text."""
        boxes = self.boxes(module)
        body = _CELL.sub(lambda cell: f"  cell {boxes.get(cell[1], cell[1])} ", self.bodies[module])
        declarations = "".join(self._black_box(kind, name) for kind, name in boxes.items())
        return declarations + _top_module("\\part", body)

    def whole(self, module: str) -> str:
        """The module and all below it."""
        below = [f"module {kind}\n{self.bodies[kind]}end\n" for kind in self.family(module)[1:]]
        return "".join(below) + _top_module(module, self.bodies[module])

    def family(self, module: str, closed: Collection[str] = ()) -> list[str]:
        """The module and those below it, but for what lies inside the `closed` ones."""
        modules = [module]
        for parent in modules:
            if parent not in closed:
                modules += [kind for kind in self.instances(parent) if kind not in modules]
        return modules

    def tied_off(self, module: str, ports: Collection[str], bits: int) -> "Netlist":
        """The lowest bits of these ports become zeros, so that the logic that needs them can go."""
        body = self.bodies[module]
        for port in ports:
            (found,) = re.finditer(rf"  wire width (\d+) (input|output) \d+ \\{port}\n", body)
            width, inner, outer = int(found[1]), f"\\{port}", f"\\{port}_outside"
            source, sink = (outer, inner) if found[2] == "input" else (inner, outer)
            kept = f"{source} [{width - 1}:{bits}]" if bits < width else ""
            wires = found[0].replace(inner, outer) + f"  wire width {width} {inner}\n"
            body = body.replace(found[0], wires)
            body += f"  connect {sink} {{ {kept} {bits}'{'0' * bits} }}\n"
        return Netlist(self.bodies | {module: body})

    def _black_box(self, module: str, name: str) -> str:
        ports = "".join(_PORT.findall(self.bodies[module]))
        return f"attribute \\blackbox 1\nmodule {name}\n{ports}end\n"


def _canonical(body: str) -> str:
    """A module's text, free of what the rest of its design left in it."""
    numbers: dict[str, str] = {}
    body = _SERIAL_NUMBER.sub(
        lambda match: numbers.setdefault(match[0], f"${FIRST_SERIAL_NUMBER + len(numbers)}"), body
    )
    body = _ASSIGNMENTS.sub(lambda match: "".join(sorted(match[0].splitlines(True))), body)
    return _PARAMETER.sub("", _SOURCE_PLACE.sub("", body))


def _top_module(name: str, body: str) -> str:
    return f"autoidx {2 * FIRST_SERIAL_NUMBER}\nattribute \\top 1\nmodule {name}\n{body}end\n"


def source_name(module: str) -> str:
    """The name in the SystemVerilog, without the parameters."""
    return module.split("\\")[1]
