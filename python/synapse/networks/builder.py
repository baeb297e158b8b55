"""The tensor program of one layer, and what an operator's lowering sees of it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from synapse._core import UserError
from synapse._core import tensor as native
from synapse.networks import elements
from synapse.networks.graph import Graph, Node
from synapse.networks.model import Array, is_float
from synapse.tensor import Tensor, broadcast_to
from synapse.tensor.windows import fixed_shape

Order = Sequence[int]
"""Axes as they lie in memory, outermost first."""


def channels_last(rank: int) -> list[int]:
    return [0, *range(2, rank), 1]


def inverse(order: Order) -> list[int]:
    return [list(order).index(axis) for axis in range(len(order))]


def computed_once(x: Tensor) -> Tensor:
    return Tensor(native.computed_once(x._node))


def stored(x: Tensor, dtype: np.dtype[Any], order: Order) -> tuple[Tensor, Tensor]:
    """The buffer that holds it in that type and order, and the tensor that reads it there."""
    buffer = Tensor(native.as_buffer(elements.narrowed(x.permute(order), dtype)._node))
    return buffer, elements.widened(buffer, dtype).permute(inverse(order))


@dataclass
class Builder:
    graph: Graph
    tensors: dict[str, Tensor] = field(default_factory=dict)
    """By the graph's names, in the types that they are computed in."""
    levels: dict[str, tuple[Tensor, int]] = field(default_factory=dict)
    """Of what this layer has quantised: its integers less the zero point as floats, and that."""
    parameters: list[Tensor] = field(default_factory=list)
    arguments: list[str | Array] = field(default_factory=list)
    """For each parameter, a tensor's name or a constant."""
    macs: int = 0

    def parameter(
        self, argument: str | Array, shape: Sequence[int], dtype: np.dtype[Any]
    ) -> Tensor:
        name = f"in{len(self.parameters)}"
        node = native.input(name, list(map(str, shape)), elements.stored_type(dtype))
        self.parameters.append(Tensor(node))
        self.arguments.append(argument)
        return elements.widened(self.parameters[-1], dtype)

    def constant(self, array: Array, order: Order | None = None) -> Tensor:
        """Weights are arguments, so that equal layers are one kernel. Round numbers are not."""
        array = np.asarray(array)
        wide, first = elements.computed_type(array.dtype), array.flat[0] if array.size else 0
        with np.errstate(over="ignore"):
            is_round = not is_float(array.dtype) or np.float16(first) == first or np.isinf(first)
        if (
            order is None
            and array.size
            and is_round
            and array.tobytes() == np.full_like(array, first).tobytes()
        ):
            number = (
                native.real(float(first), wide)
                if is_float(array.dtype)
                else native.integer(int(first), wide)
            )
            return broadcast_to(Tensor(number), array.shape)
        order = range(array.ndim) if order is None else order
        laid_out = np.require(array.transpose(order), requirements="C")
        return self.parameter(laid_out, laid_out.shape, array.dtype).permute(inverse(order))


@dataclass
class Call:
    """One node. Its inputs go by their positions."""

    node: Node
    builder: Builder
    is_image: bool
    """Whether its result is kept with the channels last."""
    is_stored: bool
    """Whether its result is one of the layer's."""

    @property
    def graph(self) -> Graph:
        return self.builder.graph

    @property
    def shape(self) -> tuple[int, ...]:
        return self.graph.values[self.node.outputs[0]].shape

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.graph.values[self.node.outputs[0]].dtype

    @property
    def order(self) -> Order:
        rank = len(self.shape)
        return channels_last(rank) if self.is_image else range(rank)

    def has(self, position: int) -> bool:
        return any(self.node.inputs[position : position + 1])

    def wants(self, output: int) -> bool:
        return any(name in self.graph.values for name in self.node.outputs[output:][:1])

    def shape_of(self, position: int) -> tuple[int, ...]:
        return self.graph.values[self.node.inputs[position]].shape

    def dtype_of(self, position: int) -> np.dtype[Any]:
        return self.graph.values[self.node.inputs[position]].dtype

    def get(self, attribute: str, default: Any = None, position: int | None = None) -> Any:
        """A later opset may give the attribute as the input at that position."""
        if position is not None and self.has(position):
            return self.graph.constants[self.node.inputs[position]].tolist()
        return self.node.attributes.get(attribute, default)

    def number(self, attribute: str, default: float) -> float:
        value: float = self.get(attribute, default)
        return value

    def axis(self, default: int) -> int:
        return int(self.get("axis", default)) % max(len(self.shape_of(0)), 1)

    def value(self, position: int) -> Any:
        """An array where it is constant, so that arithmetic on it is done now; else its tensor."""
        name = self.node.inputs[position]
        constant = self.graph.constants.get(name)
        return self.builder.tensors[name] if constant is None else constant

    def lift(self, value: Tensor | Array, order: Order | None = None) -> Tensor:
        return value if isinstance(value, Tensor) else self.builder.constant(value, order)

    def __getitem__(self, position: int) -> Tensor:
        return self.lift(self.value(position))

    def operands(self) -> list[Tensor]:
        return [self[position] for position in range(len(self.node.inputs))]

    def per_channel(self, value: Tensor | Array, axis: int = 1) -> Tensor:
        """One number, or a vector along that axis of the result."""
        shape = fixed_shape(value) if isinstance(value, Tensor) else np.shape(value)
        ones = [1] * (len(self.shape) - axis - 1)
        return self.lift(value.reshape(() if np.prod(shape) == 1 else (-1, *ones)))

    def count_products(self, terms: int) -> None:
        """Each element of the result is a sum of that many."""
        self.builder.macs += math.prod(self.shape) * terms

    def plus(self, sums: Tensor, other: Tensor) -> Tensor:
        """The sums of a product start from `other`, if that spares them a pass of their own."""
        return (
            Tensor(native.accumulated(sums._node, other._node)) if self.is_stored else sums + other
        )

    def require(self, holds: object, what: str) -> None:
        if not holds:
            raise UserError(f"{what} is not supported")
