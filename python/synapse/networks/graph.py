"""A model's nodes, with every shape known and all that follows from constants computed."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from synapse.networks.model import Array


@dataclass(frozen=True, eq=False)
class Node:
    op: str
    inputs: list[str]
    """An optional one that is left out is empty."""
    outputs: list[str]
    attributes: dict[str, Any]
    name: str
    operator: str
    """With `name`, what the user's model calls the node that this is, or is a part of."""
    folded: Sequence[str] = ()
    """The names of other nodes that it has taken in."""


@dataclass(frozen=True)
class Value:
    shape: tuple[int, ...]
    dtype: np.dtype[Any]

    @staticmethod
    def of(array: Array) -> "Value":
        return Value(array.shape, array.dtype)


@dataclass
class Graph:
    nodes: list[Node]
    """In an order in which they can run. Those whose outputs are constants need not run."""
    outputs: list[str]
    opset: int
    values: dict[str, Value] = field(default_factory=dict)
    constants: dict[str, Array] = field(default_factory=dict)
    indices: dict[str, Array] = field(default_factory=dict)
    """What the other wide integers held, as the cycles of a gather depend on them."""

    @cached_property
    def producers(self) -> dict[str, Node]:
        return {name: node for node in self.nodes for name in node.outputs if name}

    @cached_property
    def consumers(self) -> dict[str, list[Node]]:
        found = defaultdict(list)
        for node in self.nodes:
            for name in node.inputs:
                found[name].append(node)
        return found

    def made_by(self, name: str, *ops: str) -> Node | None:
        node = self.producers.get(name)
        return node if node and node.op in ops else None

    def is_variable(self, name: str) -> bool:
        return bool(name) and name not in self.constants

    def must_run(self, node: Node) -> bool:
        return any(name in self.values and self.is_variable(name) for name in node.outputs)

    def has_one_use(self, name: str) -> bool:
        return len(self.consumers[name]) == 1 and name not in self.outputs

    def is_only_normalised(self, name: str) -> bool:
        readers = sorted(reader.op for reader in self.consumers[name])
        return (
            readers in (["LayerNormalization"], ["ReduceMean", "Sub"]) and name not in self.outputs
        )

    def add(self, stem: str, value: Value | Array) -> str:
        """A new tensor, or constant."""
        while stem in self.values:
            stem += "'"
        self.values[stem] = value if isinstance(value, Value) else Value.of(value)
        if not isinstance(value, Value):
            self.constants[stem] = value
        return stem

    def narrow_doubles(self) -> None:
        for name, value in self.values.items():
            if value.dtype == np.float64:
                self.values[name] = Value(value.shape, np.dtype(np.float32))
                if name in self.constants:
                    self.constants[name] = self.constants[name].astype(np.float32)

    def replace_nodes(self, nodes: Iterable[Node]) -> None:
        """Drops those that no output needs."""
        needed, self.nodes = set(self.outputs), []
        for node in reversed(list(nodes)):
            if needed.intersection(node.outputs):
                needed.update(filter(None, node.inputs))
                self.nodes.append(node)
        self.nodes.reverse()
        for stale in ("producers", "consumers"):
            vars(self).pop(stale, None)
