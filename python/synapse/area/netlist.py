"""An elaborated design, as Yosys's RTLIL text for each module."""

import re
from collections import Counter
from dataclasses import dataclass

_MODULE = re.compile(r"^module (\S+)\n(.*?)^end\n", re.MULTILINE | re.DOTALL)
_SOURCE_PLACE = re.compile(r"^ *attribute \\src .*\n", re.MULTILINE)
_PORT = re.compile(r"^  wire .*\b(?:input|output) \d+ .*\n", re.MULTILINE)
_CELL = re.compile(r"^  cell (\S+) ", re.MULTILINE)
_MEMORY = re.compile(r"^  memory (?:width (\d+) )?size (\d+) ", re.MULTILINE)
# Yosys numbers what it creates in the order of the whole design.
_SERIAL_NUMBER = re.compile(r"(?<!\$paramod)\$\d{9}(?!\d)")
# It sorts by name, so numbers keep their order while they have one length.
FIRST_SERIAL_NUMBER = 10**8


@dataclass(frozen=True)
class Netlist:
    bodies: dict[str, str]

    @staticmethod
    def parse(text: str) -> "Netlist":
        return Netlist(dict(_MODULE.findall(_SOURCE_PLACE.sub("", text))))

    def instances(self, module: str) -> Counter[str]:
        return Counter(kind for kind in _CELL.findall(self.bodies[module]) if kind in self.bodies)

    def memory_bits(self, module: str) -> int:
        sizes = _MEMORY.findall(self.bodies[module])
        return sum(int(width or 1) * int(depth) for width, depth in sizes)

    def alone(self, module: str) -> str:
        """The module with black boxes for its instances. Equal logic gives equal text."""
        return "".join(map(self._black_box, sorted(self.instances(module)))) + self._text(module)

    def whole(self, module: str) -> str:
        """The module and all below it."""
        return "attribute \\top 1\n" + "".join(map(self._text, self.family(module)))

    def family(self, module: str) -> list[str]:
        modules = [module]
        for parent in modules:
            modules += [kind for kind in self.instances(parent) if kind not in modules]
        return modules

    def _black_box(self, module: str) -> str:
        ports = "".join(_PORT.findall(self.bodies[module]))
        return f"attribute \\blackbox 1\nmodule {module}\n{ports}end\n"

    def _text(self, module: str) -> str:
        numbers: dict[str, str] = {}
        body = _SERIAL_NUMBER.sub(
            lambda match: numbers.setdefault(match[0], f"${FIRST_SERIAL_NUMBER + len(numbers)}"),
            self.bodies[module],
        )
        return f"autoidx {FIRST_SERIAL_NUMBER + len(numbers)}\nmodule {module}\n{body}end\n"


def source_name(module: str) -> str:
    """The name in the SystemVerilog, without the parameters."""
    return module.split("\\")[1]
