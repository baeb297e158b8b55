"""Rewrites that bring a quantised model into one form, in which its integers stay integers."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from synapse.networks.graph import Graph, Node, Value

_F32 = np.dtype(np.float32)

QUANTISED_FORMS: dict[str, tuple[str, Callable[[int], list[int]], int]] = {
    "QLinearConv": ("Conv", lambda _: [0, 3], 6),
    "QLinearMatMul": ("MatMul", lambda _: [0, 3], 6),
    "QGemm": ("Gemm", lambda _: [0, 3], 7),
    "QLinearAdd": ("Add", lambda _: [0, 3], 6),
    "QLinearMul": ("Mul", lambda _: [0, 3], 6),
    "QLinearConcat": ("Concat", lambda count: list(range(2, count, 3)), 0),
    **{
        f"QLinear{op}": (op, lambda _: [0], 3)
        for op in ("AveragePool", "GlobalAveragePool", "LeakyRelu", "Sigmoid", "Softmax")
    },
}
"""The float operator, where each operand stands before its scale and zero point, and where the
result's scale does."""

_BIASES = {"QLinearConv": 8, "QGemm": 6}
_KEEP_VALUES = ("Reshape", "Transpose", "Flatten", "Squeeze", "Unsqueeze", "Slice", "MaxPool")


def in_qdq_form(graph: Graph, node: Node) -> Iterator[Node]:
    """`QLinear*` as DequantizeLinear, the float operator and QuantizeLinear."""
    if node.op not in QUANTISED_FORMS or node.attributes.get("channels_last"):
        yield node
        return
    op, operands, result = QUANTISED_FORMS[node.op]
    inputs = [*node.inputs, "", "", ""]

    def step(op: str, reads: list[str], shape: tuple[int, ...], **attributes: int) -> Node:
        output = graph.add(node.outputs[0], Value(shape, _F32))
        return replace(node, op=op, inputs=reads, outputs=[output], attributes=attributes)

    is_transposed = op == "Conv" or node.attributes.get("transB")
    axes = {0: -2, 3: 0 if is_transposed else -1}
    steps = [
        step(
            "DequantizeLinear",
            inputs[at : at + 3],
            graph.values[inputs[at]].shape,
            axis=axes.get(at, 0),
        )
        for at in operands(len(node.inputs))
    ]
    reads = [made.outputs[0] for made in steps]
    if node.op in _BIASES and (bias := inputs[_BIASES[node.op]]):
        steps.append(step("Mul", [inputs[1], inputs[4]], graph.values[inputs[4]].shape))
        steps.append(
            step("DequantizeLinear", [bias, *steps[-1].outputs], graph.values[bias].shape, axis=-1)
        )
        reads += steps[-1].outputs
    for made in steps:
        _fold(graph, made)
    attributes = node.attributes | (
        {"beta": node.attributes.get("alpha", 1.0)} if op == "Gemm" else {}
    )
    steps.append(step(op, reads, graph.values[node.outputs[0]].shape, **attributes))
    yield from steps
    scale = inputs[result : result + 2]
    last = "QuantizeLinear" if scale[0] else "Identity"
    yield replace(node, op=last, inputs=[*steps[-1].outputs, *scale], attributes={})


def _fold(graph: Graph, node: Node) -> None:
    if any(map(graph.is_variable, node.inputs)):
        return
    x, *others = (graph.constants[name].astype(np.float64) for name in node.inputs if name)
    axis = node.attributes.get("axis", -1) % max(x.ndim, 1)
    scale, *zero = (other.reshape(-1, *[1] * (x.ndim - axis - 1)) for other in others)
    shape = graph.values[node.outputs[0]].shape
    graph.constants[node.outputs[0]] = ((x - sum(zero)) * scale).astype(_F32).reshape(shape)


def _parameters(graph: Graph, node: Node | None) -> tuple[float, int] | None:
    """The scale and the zero point, where those are constant and serve the whole tensor."""
    if node is None or any(map(graph.is_variable, node.inputs[1:])):
        return None
    scale, *zero = (graph.constants[name] for name in node.inputs[1:] if name)
    return (scale.item(), zero[0].item() if zero else 0) if scale.size == 1 else None


def move_integers(graph: Graph, node: Node) -> Iterator[Node]:
    """What only moves or picks elements goes before the DequantizeLinear that feeds it."""
    source = graph.made_by(node.inputs[0], "DequantizeLinear") if node.inputs else None
    parameters = _parameters(graph, source)
    if not (source and parameters and parameters[0] > 0 and graph.is_variable(node.inputs[0])):
        yield node
        return
    stored, result = graph.values[source.inputs[0]], graph.values.get(node.outputs[0])
    if node.op == "QuantizeLinear" and parameters == _parameters(graph, node) and stored == result:
        yield replace(node, op="Identity", inputs=source.inputs[:1])
    elif node.op in _KEEP_VALUES and result and len(node.outputs) == 1:
        moved = graph.add(node.outputs[0], replace(result, dtype=stored.dtype))
        last = replace(source, inputs=[moved, *source.inputs[1:]], outputs=node.outputs)
        graph.producers[node.outputs[0]] = last
        yield from (
            replace(node, inputs=[source.inputs[0], *node.inputs[1:]], outputs=[moved]),
            last,
        )
    else:
        yield node


def transpose_weights(graph: Graph, node: Node) -> Node:
    """A Transpose of dequantised constants, as the DequantizeLinear of transposed ones."""
    source = graph.made_by(node.inputs[0], "DequantizeLinear") if node.op == "Transpose" else None
    if source is None or graph.must_run(node) or source.attributes.get("block_size"):
        return node
    integers = graph.constants[source.inputs[0]]
    order = node.attributes.get("perm", range(integers.ndim)[::-1])
    axis = list(order).index(source.attributes.get("axis", 1) % integers.ndim)
    inputs = [graph.add(source.inputs[0], integers.transpose(order)), *source.inputs[1:]]
    return replace(source, inputs=inputs, outputs=node.outputs, attributes={"axis": axis})


def drop_lowest_zero_points(graph: Graph) -> None:
    """An int8 with the zero point -128 is kept as the uint8 with none, which padding suits."""
    changed: dict[Node, Node] = {}
    for node in graph.nodes:
        if node.op != "QuantizeLinear" or not graph.is_variable(node.outputs[0]):
            continue
        tensors, ends, is_closed = [node.outputs[0]], [node], True
        for name in tensors:
            is_closed &= name not in graph.outputs and graph.values[name].dtype == np.int8
            for reader in graph.consumers[name]:
                if reader.op in (*_KEEP_VALUES, "Identity") and len(reader.outputs) == 1:
                    tensors += reader.outputs
                else:
                    ends.append(reader)
                    is_closed &= reader.op == "DequantizeLinear"
        if is_closed and all((_parameters(graph, end) or (0, 0))[1] == -128 for end in ends):
            changed |= {end: replace(end, inputs=end.inputs[:2]) for end in ends}
            for name in tensors:
                graph.values[name] = replace(graph.values[name], dtype=np.dtype(np.uint8))
    graph.replace_nodes(changed.get(node, node) for node in graph.nodes)
