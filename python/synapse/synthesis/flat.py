"""Joins modules' cells into the one flat Verilog module that OpenSTA reads."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from synapse.synthesis.gates import Gates


@dataclass(frozen=True)
class Instance:
    path: str
    gates: Gates
    first_net: int

    def net(self, bit: int) -> int:
        return bit if bit < 2 else self.first_net + bit


class FlatDesign:
    """Its Verilog has numbers for names, which `cell` and `ports` turn back into the RTL's."""

    def __init__(self, modules: Mapping[str, Gates], top: str) -> None:
        self.instances = [Instance("", modules[top], 0)]
        self._joined: dict[int, int] = {}
        nets = modules[top].nets
        for parent in self.instances:
            for cell in parent.gates.instances:
                path = f"{parent.path}.{cell.name}".lstrip(".")
                child = Instance(path, modules[cell.kind], nets)
                nets += child.gates.nets
                self.instances.append(child)
                for port, bits in (child.gates.inputs | child.gates.outputs).items():
                    for inside, outside in zip(bits, cell.pins.get(port, []), strict=False):
                        self._join(child.net(inside), parent.net(outside))
        self._inputs = self._named(modules[top].inputs)
        self.ports = self._named(modules[top].outputs) | self._inputs

    def cell(self, name: str) -> tuple[str, str]:
        """The path of the cell's instance, and its own name there."""
        instance, cell = map(int, name[1:].split("_"))
        return self.instances[instance].path, self.instances[instance].gates.cells[cell].name

    def verilog(self) -> Iterator[str]:
        yield f"module top({', '.join(self.ports)});\n"
        for port in self.ports:
            yield f"{'input' if port in self._inputs else 'output'} {port};\n"
        for number, instance in enumerate(self.instances):
            for place, cell in enumerate(instance.gates.cells):
                pins = (f".{pin}({self._name(instance.net(b))})" for pin, (b,) in cell.pins.items())
                yield f"{cell.kind} g{number}_{place} ({', '.join(pins)});\n"
        yield "endmodule\n"

    def _named(self, ports: Mapping[str, list[int]]) -> dict[str, str]:
        return {
            self._name(bit): port if len(bits) == 1 else f"{port}[{place}]"
            for port, bits in ports.items()
            for place, bit in enumerate(bits)
            if self._root(bit) >= 2
        }

    def _name(self, net: int) -> str:
        net = self._root(net)
        return f"1'b{net}" if net < 2 else f"n{net}"

    def _root(self, net: int) -> int:
        while net in self._joined:
            net = self._joined[net]
        return net

    def _join(self, one: int, other: int) -> None:
        # The lower number wins, so that constants spread.
        low, high = sorted((self._root(one), self._root(other)))
        if low != high:
            self._joined[high] = low
