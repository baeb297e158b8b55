"""What is done to a graph before it is cut into layers."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from synapse.networks import quantised
from synapse.networks.graph import Graph, Node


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


def _zeroed_nans(graph: Graph, name: str) -> Node | None:
    """The Where with which PyTorch's attention makes zeros of a row that is masked whole."""
    where = graph.made_by(name, "Where")
    test = graph.made_by(where.inputs[0], "IsNaN") if where else None
    if not (where and test and test.inputs[0] == where.inputs[2]):
        return None
    is_zero = np.array_equal(graph.constants.get(where.inputs[1], 1), 0)
    return where if is_zero and set(graph.consumers[test.inputs[0]]) == {test, where} else None


def _normalise_late(graph: Graph, node: Node) -> Iterator[Node]:
    """The product of a Softmax is divided by its sums, as it has fewer elements than the scores."""
    if node.op != "MatMul" or not graph.has_one_use(node.inputs[0]):
        yield node
        return
    where = _zeroed_nans(graph, node.inputs[0])
    softmax = graph.made_by(where.inputs[2] if where else node.inputs[0], "Softmax")
    scores, rank = graph.values[node.inputs[0]], len(graph.values[node.inputs[0]].shape)
    if (
        softmax is None
        or scores.dtype != np.float32
        or min(rank, len(graph.values[node.inputs[1]].shape)) < 2
        or softmax.attributes.get("axis", -1 if graph.opset >= 13 else 1) % rank != rank - 1
        or softmax.outputs[0] in graph.outputs
    ):
        yield node
        return
    result, by_row = graph.values[node.outputs[0]], (*scores.shape[:-1], 1)
    powers, sums = (
        graph.add(node.inputs[0], replace(scores, shape=s)) for s in (scores.shape, by_row)
    )
    product = graph.add(node.outputs[0], result)
    quotient = graph.add(product, result) if where else node.outputs[0]
    yield replace(softmax, op="SoftmaxTerms", outputs=[powers, sums])
    yield replace(node, inputs=[powers, node.inputs[1]], outputs=[product])
    yield replace(node, op="Div", inputs=[product, sums], outputs=[quotient])
    if where:
        yield replace(where, op="ZeroWhereNaN", inputs=[sums, quotient], outputs=node.outputs)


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
