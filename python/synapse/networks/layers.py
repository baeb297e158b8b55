"""Lowers each group of nodes to a kernel."""

import math
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, replace

from synapse._core import UserError
from synapse.networks import elements
from synapse.networks.builder import (
    Builder,
    Call,
    Order,
    channels_last,
    computed_once,
    inverse,
    stored,
)
from synapse.networks.graph import Graph, Node
from synapse.networks.model import Array
from synapse.networks.operators import OPERATORS, Kind
from synapse.networks.partition import Group, Partition, kind_of, partition
from synapse.networks.tracing import Refusals, refuse
from synapse.tensor import Kernel, Tensor
from synapse.tensor.windows import fixed_shape

_PLACED = ("Concat", "Pad", "Tile", "Trilu", "OneHot", "DepthToSpace", "SpaceToDepth")
"""These join the layer before them, but an element's result depends on its place."""


@dataclass(frozen=True, eq=False)
class Layer:
    name: str
    operator: str
    nodes: list[str]
    """The names of all that it computes."""
    kernel: str
    """As JSON. Equal layers have equal kernels."""
    arguments: list[str | Array]
    """A tensor's name stands for its bytes in main memory."""
    results: list[str]
    is_attention: bool
    macs: int
    """Those of its convolutions and matrix products, padding included."""


def lower(graph: Graph, refusals: Refusals) -> list[Layer]:
    """Raises one error for `refusals` and for all that it finds itself."""
    parts = partition(graph)
    refusals = dict(refusals)
    layers = [_Lowering(graph, parts, group, refusals).layer() for group in parts.groups]
    if refusals:
        raise refuse(refusals)
    return [layer for layer in layers if layer]


def _with_pixels_in_line(graph: Graph, parts: Partition, group: Group) -> Graph:
    """To a 1x1 convolution the rows of pixels are one line, and one loop fills a grid best."""
    first, *others = group.nodes
    if first.op != "Conv" or any(
        kind_of(n) is not Kind.ELEMENTWISE or n.op in _PLACED for n in others
    ):
        return graph
    pixels = graph.values[first.inputs[0]].shape[2:]
    steps = [*graph.values[first.inputs[1]].shape[2:], *first.attributes.get("strides", [])]
    if set(steps) != {1} or graph.values[first.outputs[0]].shape[2:] != pixels:
        return graph
    values = {}
    names = [name for node in group.nodes for name in node.inputs + node.outputs]
    for name in filter(graph.values.__contains__, names):
        value, source = graph.values[name], graph.producers.get(name)
        if source in parts.views and source:
            if source.op != "DequantizeLinear":
                return graph
            names += source.inputs
        if value.shape[2:] == pixels and graph.is_variable(name):
            line = (*[1] * (len(pixels) - 1), math.prod(pixels))
            values[name] = replace(value, shape=value.shape[:2] + line)
        elif math.prod(value.shape[-len(pixels) :]) > 1 and not _is_per_channel(graph, name):
            return graph
    lined_up = copy(graph)
    lined_up.values = graph.values | values
    return lined_up


def _is_per_channel(graph: Graph, name: str) -> bool:
    """Whether only operators that take it as a vector of channels read it."""
    takers = ("Conv", "DequantizeLinear", "BatchNormalization")
    return len(graph.values[name].shape) == 1 and all(
        node.op in takers and node.attributes.get("axis", 1) in (0, 1)
        for node in graph.consumers[name]
    )


class _Lowering:
    def __init__(self, graph: Graph, parts: Partition, group: Group, refusals: Refusals) -> None:
        self.graph = graph = _with_pixels_in_line(graph, parts, group)
        self.parts = parts
        self.group = group
        self.refusals = refusals
        self.builder = Builder(graph)
        self.computed: list[str] = []
        self.buffers: dict[str, Tensor] = {}
        self.inner = {name for node in group.nodes for name in node.outputs}

    def layer(self) -> Layer | None:
        for node in self.group.nodes:
            self.compute(node)
        if self.refusals or not self.group.results:
            return None
        outputs = [self.buffers[name] for name in self.group.results]
        first = self.group.nodes[0]
        return Layer(
            first.name,
            first.operator,
            list(dict.fromkeys([first.name, *self.computed])),
            Kernel(self.builder.parameters, outputs, "layer")._native.to_json(),
            self.builder.arguments,
            self.group.results,
            self.group.is_attention,
            self.builder.macs,
        )

    def order(self, name: str) -> Order:
        rank = len(self.graph.values[name].shape)
        return channels_last(rank) if name in self.parts.channels_last else range(rank)

    def in_memory(self, name: str) -> str | None:
        """The tensor from an earlier layer whose bytes are this one's, in their own order."""
        source = self.graph.producers.get(name)
        if source is None or source not in self.parts.views:
            return None if name in self.inner or name in self.parts.channels_last else name
        return self.in_memory(source.inputs[0]) if kind_of(source) is Kind.RESHAPE else None

    def fetch(self, name: str) -> None:
        if name in self.builder.tensors or not self.graph.is_variable(name):
            return
        value, source = self.graph.values[name], self.graph.producers.get(name)
        if alias := self.in_memory(name):
            self.builder.tensors[name] = self.builder.parameter(alias, value.shape, value.dtype)
        elif source in self.parts.views and source:
            self.compute(source)
        elif name not in self.inner:
            order = self.order(name)
            laid_out = self.builder.parameter(name, [value.shape[a] for a in order], value.dtype)
            self.builder.tensors[name] = laid_out.permute(inverse(order))

    def compute(self, node: Node) -> None:
        self.computed += [node.name, *node.folded]
        try:
            if node not in self.refusals:
                for name in node.inputs:
                    self.fetch(name)
                return self.keep(node, self.apply(node))
        except UserError as error:
            self.refusals[node] = str(error)
        # What follows can then still be tried.
        for name in filter(self.graph.values.__contains__, node.outputs):
            with suppress(UserError):
                value = self.graph.values[name]
                self.builder.tensors[name] = self.builder.parameter(name, value.shape, value.dtype)

    def apply(self, node: Node) -> list[Tensor | None]:
        if node.op not in OPERATORS:
            raise UserError(f"there is no lowering of this form of {node.op}")
        tensors = self.builder.tensors
        for name in filter(self.graph.is_variable, node.inputs):
            elements.stored_type(self.graph.values[name].dtype)
            size = math.prod(self.graph.values[name].shape)
            is_repeated = node.outputs[0] in self.graph.values and size < math.prod(
                self.graph.values[node.outputs[0]].shape
            )
            if is_repeated and kind_of(node) is Kind.ELEMENTWISE and node.op not in _PLACED:
                tensors[name] = computed_once(tensors[name])
        result = node.outputs[0]
        call = Call(
            node, self.builder, result in self.parts.channels_last, result in self.group.results
        )
        results = OPERATORS[node.op].lower(call)
        return [results] if isinstance(results, Tensor) else list(results)

    def keep(self, node: Node, results: list[Tensor | None]) -> None:
        for at, name in enumerate(node.outputs):
            if name not in self.graph.values or not self.graph.is_variable(name):
                continue
            value, result = self.graph.values[name], next(iter(results[at:]), None)
            if result is None:
                raise UserError(f"its output {at} is not supported")
            if fixed_shape(result) != value.shape:
                raise UserError(f"it gives {list(value.shape)}, where its lowering has {result}")
            if name in self.group.results:
                self.buffers[name], result = stored(result, value.dtype, self.order(name))
            elif not OPERATORS[node.op].is_exact:
                result = elements.widened(elements.narrowed(result, value.dtype), value.dtype)
            self.builder.tensors[name] = result.astype(elements.computed_type(value.dtype))
