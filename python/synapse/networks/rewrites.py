"""What is done to a graph before it is cut into layers."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from synapse.networks import quantised
from synapse.networks.graph import Graph, Node


def rewrite(graph: Graph) -> None:
    for rule in (quantised.in_qdq_form, quantised.move_integers, _fold_batch_norm, _take_one):
        nodes: list[Node] = []
        for node in graph.nodes:
            nodes += rule(graph, node) if graph.must_run(node) else [node]
        graph.replace_nodes(nodes)
    quantised.drop_lowest_zero_points(graph)


def _fold_batch_norm(graph: Graph, node: Node) -> Iterator[Node]:
    """Into the weights and the bias of the convolution before it."""
    conv = graph.made_by(node.inputs[0], "Conv") if node.op == "BatchNormalization" else None
    if (
        conv is None
        or node.attributes.get("training_mode")
        or not graph.has_one_use(conv.outputs[0])
        or graph.made_by(conv.inputs[1], "DequantizeLinear")
        or any(map(graph.is_variable, conv.inputs[1:] + node.inputs[1:]))
    ):
        yield node
        return
    weights, *bias = (graph.constants[name] for name in conv.inputs[1:] if name)
    gain, shift, mean, variance = (graph.constants[n].astype(np.float64) for n in node.inputs[1:])
    factor = gain / np.sqrt(variance + node.attributes.get("epsilon", 1e-5))
    folded = (weights.T * factor).T, (sum(bias) - mean) * factor + shift
    names = [graph.add(conv.inputs[1], array.astype(weights.dtype)) for array in folded]
    yield replace(conv, inputs=[conv.inputs[0], *names], outputs=node.outputs[:1])


def _take_one(graph: Graph, node: Node) -> Iterator[Node]:
    """A Gather of one known position is a view."""
    if node.op != "Gather" or np.size(graph.constants.get(node.inputs[1], ())) != 1:
        yield node
        return
    start = graph.constants[node.inputs[1]].item()
    axis = node.attributes.get("axis", 0)
    start %= graph.values[node.inputs[0]].shape[axis]
    bounds = {"starts": [start], "ends": [start + 1], "axes": [axis]}
    yield replace(node, op="Slice", inputs=node.inputs[:1], attributes=bounds)
