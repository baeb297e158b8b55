"""Cuts a graph into layers, each of which is one kernel."""

from dataclasses import dataclass, field
from itertools import accumulate
from operator import mul

from synapse.networks.graph import Graph, Node
from synapse.networks.operators import OPERATORS, Kind

_MOST_NODES = 24
_KEEP_AXES = ("DequantizeLinear", "Identity", "Resize")
_SOFTMAX = ("Softmax", "SoftmaxTerms")


@dataclass(eq=False)
class Group:
    """The nodes of a layer. The first gives it its name."""

    nodes: list[Node]
    reads: set[str] = field(default_factory=set)
    results: list[str] = field(default_factory=list)
    is_attention: bool = False


@dataclass
class Partition:
    groups: list[Group]
    views: set[Node]
    """These belong to no layer. Each layer that reads one applies it anew."""
    channels_last: set[str]
    """The tensors that lie in memory with their second axis innermost."""


def kind_of(node: Node) -> Kind:
    return OPERATORS[node.op].kind if node.op in OPERATORS else Kind.HEAD


def partition(graph: Graph) -> Partition:
    nodes = list(filter(graph.must_run, graph.nodes))
    result = Partition([], set(), _images(graph, nodes))
    homes: dict[str, Group] = {}
    sources: dict[str, set[str]] = {}
    for node in nodes:
        reads = {s for n in filter(graph.is_variable, node.inputs) for s in sources.get(n, {n})}
        if _is_view(graph, node, result):
            result.views.add(node)
            sources |= dict.fromkeys(node.outputs, reads)
            continue
        producers = {homes[name] for name in reads if name in homes}
        group = _host(graph, node, producers, result.groups)
        if group is None:
            result.groups.append(group := Group([]))
        elif kind_of(node) is Kind.HEAD:
            group.is_attention = True
            result.groups.remove(group)
            result.groups.append(group)
        group.nodes.append(node)
        group.reads |= {name for name in reads if homes.get(name) is not group}
        homes |= dict.fromkeys(node.outputs, group)

    needed = set(graph.outputs).union(*(group.reads for group in result.groups))
    for group in result.groups:
        outputs = (name for node in group.nodes for name in node.outputs)
        group.results = [name for name in outputs if name in needed and graph.is_variable(name)]
    return result


def _is_view(graph: Graph, node: Node, so_far: Partition) -> bool:
    kind = kind_of(node)
    if set(node.outputs) & set(graph.outputs):
        return False
    if kind is not Kind.RESHAPE:
        return kind is Kind.VIEW or _is_normalised_bias(graph, node)
    # Merging axes takes a copy, unless the elements lie in their own order.
    name = node.inputs[0]
    if _only_splits(graph.values[name].shape, graph.values[node.outputs[0]].shape):
        return True
    while (source := graph.producers.get(name)) in so_far.views and source:
        if kind_of(source) is not Kind.RESHAPE and source.op != "DequantizeLinear":
            return False
        name = source.inputs[0]
    return name not in so_far.channels_last


def _is_normalised_bias(graph: Graph, node: Node) -> bool:
    """A layer normalisation adds a bias itself, which saves a trip to main memory."""
    biases = [graph.constants[name] for name in node.inputs if name in graph.constants]
    return (
        node.op == "Add"
        and any(b.ndim < 2 for b in biases)
        and graph.is_only_normalised(node.outputs[0])
    )


def _only_splits(before: tuple[int, ...], after: tuple[int, ...]) -> bool:
    def cuts(shape: tuple[int, ...]) -> set[int]:
        return {1, *accumulate(shape, mul)}

    return cuts(before) <= cuts(after)


def _host(graph: Graph, node: Node, producers: set[Group], groups: list[Group]) -> Group | None:
    """The layer that the node joins. Only the last to make one of its operands can take it."""
    kind = kind_of(node)
    if node.op == "MatMul":
        scores = next((g for g in producers if _makes_scores(graph, g, node.inputs[0])), None)
        inner = {name for member in scores.nodes for name in member.outputs} if scores else set()
        return None if any(inner & group.reads for group in groups) else scores
    latest = max(producers, key=groups.index, default=None)
    if latest is None or len(latest.nodes) >= _MOST_NODES or kind in (Kind.HEAD, Kind.WINDOW):
        return None
    if kind is not Kind.REDUCTION:
        return latest
    first = latest.nodes[0]
    continues = kind_of(first) is Kind.REDUCTION and node.op.startswith("Reduce")
    return latest if continues or (node.op in _SOFTMAX and _is_bilinear(graph, first)) else None


def _is_bilinear(graph: Graph, node: Node) -> bool:
    return node.op == "MatMul" and all(map(graph.is_variable, node.inputs))


def _makes_scores(graph: Graph, group: Group, name: str) -> bool:
    return (
        not group.is_attention
        and _is_bilinear(graph, group.nodes[0])
        and any(node.op in _SOFTMAX for node in group.nodes)
        and name in group.nodes[-1].outputs
    )


def _images(graph: Graph, nodes: list[Node]) -> set[str]:
    """What windows read and make, and what is computed from that in the same shape."""
    images: set[str] = set()

    def rank(name: str) -> int:
        return len(graph.values[name].shape) if name in graph.values else 0

    for node in nodes:
        if kind_of(node) is Kind.WINDOW:
            images.add(node.outputs[0])
            name = node.inputs[0]
            while source := graph.made_by(name, "DequantizeLinear", "Identity"):
                name = source.inputs[0]
            images.update([name] if name in graph.producers else [])
        elif (kind_of(node) is Kind.ELEMENTWISE or node.op in _KEEP_AXES) and any(
            name in images and rank(name) == rank(node.outputs[0]) for name in node.inputs
        ):
            images.add(node.outputs[0])
    return images - set(graph.outputs)
