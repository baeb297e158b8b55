"""Makes a graph of a model, by running it once."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from typing import Any

import numpy as np
import onnx
import onnx.inliner

from synapse._core import UserError
from synapse.networks import reference
from synapse.networks.graph import Graph, Node, Value
from synapse.networks.model import OLDEST_OPSET, Array, opset_of
from synapse.networks.operators import OPERATORS
from synapse.networks.quantised import QUANTISED_FORMS

Refusals = dict[Node, str]

_SHAPE_READERS = ("Shape", "Size", "EyeLike")
_RANDOM = ("Random", "Bernoulli", "Multinomial")
_MOST_NAMED = 5
_DEEPEST_FUNCTION = 4


def refuse(refusals: Refusals) -> UserError:
    """One message for all of them."""
    names: dict[tuple[str, str], dict[str, None]] = defaultdict(dict)
    for node, reason in refusals.items():
        names[node.operator, reason][node.name] = None
    lines = []
    for (operator, reason), own in names.items():
        more = f" and {len(own) - _MOST_NAMED} more" if len(own) > _MOST_NAMED else ""
        lines.append(f"  {operator} ({', '.join(list(own)[:_MOST_NAMED])}{more}): {reason}")
    return UserError("\n".join(["the model has nodes that are not supported:", *lines]))


def trace(
    model: onnx.ModelProto, inputs: Mapping[str, Array], given: Collection[str]
) -> tuple[Graph, Refusals]:
    """`given` names the inputs that are the user's own, and so may be compiled in."""
    if (opset := opset_of(model)) < OLDEST_OPSET:
        raise UserError(
            f"the model has opset {opset}, and the oldest that is read is {OLDEST_OPSET}; "
            "onnx.version_converter raises it"
        )
    flat = _inlined(model, inputs)
    graph = Graph([], [output.name for output in model.graph.output], opset)
    graph.replace_nodes(_read_nodes(flat, model))
    compiled_in = _sizes_among(graph, inputs)
    if missing := [name for name in compiled_in if name not in given]:
        raise UserError(f"{', '.join(missing)} sets a shape or an axis, so give it with --in")

    variables = _variables(graph, {n for n in inputs if n not in compiled_in and inputs[n].size})
    names = [name for name in graph.producers if name in graph.consumers or name in graph.outputs]
    try:
        computed = dict(
            zip(names, reference.evaluate(flat, inputs, names) if names else [], strict=True)
        )
    except UserError:
        if refusals := _unsupported(graph, variables):
            raise refuse(refusals) from None
        raise
    weights = {tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in flat.graph.initializer}
    for name, value in {**weights, **inputs, **computed}.items():
        array = np.asarray(value) if isinstance(value, np.ndarray | np.generic) else np.array(None)
        graph.values[name] = Value.of(array)
        if name not in variables or array.size == 0:
            graph.constants[name] = array
        elif array.dtype.name in ("int32", "int64"):
            graph.indices[name] = array
    return graph, _unsupported(graph, set(graph.values) - set(graph.constants))


def _op_of(node: onnx.NodeProto) -> str:
    is_standard = node.domain in ("", "ai.onnx") or (
        node.domain == "com.microsoft"
        and node.op_type in (*QUANTISED_FORMS, "QuantizeLinear", "DequantizeLinear", "Gelu")
    )
    return str(node.op_type) if is_standard else f"{node.domain}.{node.op_type}"


def _inlined(model: onnx.ModelProto, inputs: Mapping[str, Array]) -> onnx.ModelProto:
    """With the bodies of its own functions, and of those of ONNX that have no lowering here."""
    if model.functions:
        model = onnx.inliner.inline_local_functions(model)
    for _ in range(_DEEPEST_FUNCTION):
        schemas = [
            onnx.defs.get_schema(op)
            for op in set(map(_op_of, model.graph.node)) - set(OPERATORS)
            if onnx.defs.has(op)
        ]
        functions = [
            ("", schema.name)
            for schema in schemas
            if schema.has_function or schema.has_context_dependent_function  # type: ignore[attr-defined]
        ]
        if not functions:
            break
        try:
            model = onnx.inliner.inline_selected_functions(
                _with_shapes(model, inputs), functions, inline_schema_functions=True
            )
        except (RuntimeError, onnx.shape_inference.InferenceError, onnx.checker.ValidationError):
            break  # They are then refused by name.
    return model


def _with_shapes(model: onnx.ModelProto, inputs: Mapping[str, Array]) -> onnx.ModelProto:
    """A function's body may depend on them."""
    sized = onnx.ModelProto()
    sized.CopyFrom(model)
    for value in sized.graph.input:
        if value.name in inputs:
            element = value.type.tensor_type.elem_type
            value.type.CopyFrom(
                onnx.helper.make_tensor_type_proto(element, inputs[value.name].shape)
            )
    return onnx.shape_inference.infer_shapes(sized)


def _read_nodes(flat: onnx.ModelProto, model: onnx.ModelProto) -> list[Node]:
    """The nodes of a function's body end with those that make its outputs."""
    originals = {name: node for node in model.graph.node for name in node.output if name}
    nodes, owner = [], None
    for node in reversed(flat.graph.node):
        owner = next((originals[name] for name in node.output if name in originals), owner or node)
        attributes = {attribute.name: _attribute(attribute) for attribute in node.attribute}
        name = owner.name or next(filter(None, owner.output), owner.op_type)
        inputs = [*node.input, *_captured(node)]
        nodes.append(Node(_op_of(node), inputs, list(node.output), attributes, name, owner.op_type))
    return nodes[::-1]


def _attribute(attribute: onnx.AttributeProto) -> Any:
    value = onnx.helper.get_attribute_value(attribute)
    return value.decode(errors="replace") if isinstance(value, bytes) else value


def _captured(node: onnx.NodeProto) -> Iterator[str]:
    """What the branches and bodies of a node read."""
    for attribute in node.attribute:
        yield from (output.name for output in attribute.g.output)
        for inner in attribute.g.node:
            yield from (*inner.input, *_captured(inner))


def _static_inputs(node: Node) -> list[str]:
    static = OPERATORS[node.op].static if node.op in OPERATORS else ()
    return [name for at, name in enumerate(node.inputs) if at in static and name]


def _sizes_among(graph: Graph, inputs: Mapping[str, Array]) -> list[str]:
    """The inputs that set a shape or an axis. One of two dimensions or more is data."""
    needed: set[str] = set()
    for node in reversed(graph.nodes):
        if needed.intersection(node.outputs) and node.op not in _SHAPE_READERS:
            needed.update(filter(None, node.inputs))
        needed.update(_static_inputs(node))
    return [name for name, array in inputs.items() if name in needed and array.ndim < 2]


def _variables(graph: Graph, inputs: set[str]) -> set[str]:
    variables = set(inputs)
    for node in graph.nodes:
        reads_data = node.op not in _SHAPE_READERS and variables.intersection(node.inputs)
        if reads_data or node.op.startswith(_RANDOM):
            variables.update(filter(None, node.outputs))
    return variables


def _unsupported(graph: Graph, variables: set[str]) -> Refusals:
    refusals = {}
    for node in graph.nodes:
        if not variables.intersection(node.outputs):
            continue
        if node.op not in OPERATORS and node.op not in QUANTISED_FORMS:
            refusals[node] = f"there is no lowering of {node.op}"
        elif variables.intersection(_static_inputs(node)):
            refusals[node] = "its shape or its axes depend on data"
    return refusals
