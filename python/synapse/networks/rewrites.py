"""What is done to a graph before it is cut into layers."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from synapse.networks import quantised
from synapse.networks.graph import Graph, Node, Value


def rewrite(graph: Graph) -> None:
    # Of what is constant, only the integers behind weights still matter.
    known = [quantised.transpose_weights(graph, node) for node in graph.nodes]
    graph.replace_nodes(n for n in known if graph.must_run(n) or n.op == "DequantizeLinear")
    floats = (_fold_batch_norm, _take_one, _find_gelu, _normalise_late, _add_bias_last)
    for rule in (quantised.in_qdq_form, quantised.move_integers, *floats):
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
    yield replace(
        conv, inputs=[conv.inputs[0], *names], outputs=node.outputs[:1], folded=[node.name]
    )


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


def _factors(graph: Graph, node: Node) -> tuple[list[str], float]:
    """The variables of a product that may span several nodes, and its constant."""
    names: list[str] = []
    constant = 1.0
    for at, name in enumerate(node.inputs):
        inner = graph.made_by(name, "Mul", "Div")
        is_divisor = node.op == "Div" and at == 1
        if np.size(graph.constants.get(name, ())) == 1 and (number := graph.constants[name].item()):
            constant *= 1 / number if is_divisor else number
        elif is_divisor:
            return [], math.nan
        elif inner and graph.is_variable(name) and graph.has_one_use(name):
            more, number = _factors(graph, inner)
            names, constant = names + more, constant * number
        else:
            names.append(name)
    return names, constant


def _find_gelu(graph: Graph, node: Node) -> Iterator[Node]:
    """Older opsets spell it as x (1 + erf(x / sqrt 2)) / 2, with the factors in any order."""
    names, constant = _factors(graph, node) if node.op == "Mul" else ([], 0)
    for x, other in (names, names[::-1]) if len(names) == 2 and constant == 0.5 else ():
        plus = graph.made_by(other, "Add")
        for term, one in (plus.inputs, plus.inputs[::-1]) if plus else ():
            erf = graph.made_by(term, "Erf")
            scaled = graph.made_by(erf.inputs[0], "Mul", "Div") if erf else None
            inner, scale = _factors(graph, scaled) if scaled else ([], 0)
            if (
                erf
                and np.ravel(graph.constants.get(one, 0)).tolist() == [1]
                and inner == [x]
                and math.isclose(scale, math.sqrt(0.5), rel_tol=1e-7)
                and graph.values[x] == graph.values[node.outputs[0]]
            ):
                yield replace(node, op="Gelu", inputs=[x], folded=[erf.name])
                return
    yield node


def _normalise_late(graph: Graph, node: Node) -> Iterator[Node]:
    """The product of a Softmax is divided by its sums, as it has fewer elements than the scores."""
    softmax = graph.made_by(node.inputs[0], "Softmax") if node.op == "MatMul" else None
    scores = graph.values[node.inputs[0]] if softmax else Value((), np.dtype(bool))
    rank = len(scores.shape)
    if (
        softmax is None
        or scores.dtype != np.float32
        or min(rank, len(graph.values[node.inputs[1]].shape)) < 2
        or softmax.attributes.get("axis", -1 if graph.opset >= 13 else 1) % rank != rank - 1
        or not (graph.has_one_use(node.inputs[0]) and graph.must_run(softmax))
    ):
        yield node
        return
    powers = graph.add(node.inputs[0], scores)
    sums = graph.add(node.inputs[0], replace(scores, shape=(*scores.shape[:-1], 1)))
    product = graph.add(node.outputs[0], graph.values[node.outputs[0]])
    yield replace(softmax, op="SoftmaxTerms", outputs=[powers, sums])
    yield replace(node, inputs=[powers, node.inputs[1]], outputs=[product])
    yield replace(node, op="Div", inputs=[product, sums])


def _add_bias_last(graph: Graph, node: Node) -> Iterator[Node]:
    """A product's sums can start from a residual, if the normalisation after it takes the bias."""
    is_suited = node.op == "Add" and graph.is_only_normalised(node.outputs[0])
    for biased, residual in (node.inputs, node.inputs[::-1]) if is_suited else ():
        inner = graph.made_by(biased, "Add") if graph.has_one_use(biased) else None
        for product, bias in (inner.inputs, inner.inputs[::-1]) if inner else ():
            same = {graph.values[name] for name in (product, residual, node.outputs[0])}
            if (
                inner
                and graph.made_by(product, "MatMul")
                and bias in graph.constants
                and len(same) == 1
            ):
                both = graph.add(biased, same.pop())
                yield replace(node, inputs=[product, residual], outputs=[both])
                yield replace(inner, inputs=[both, bias], outputs=node.outputs)
                return
    yield node
