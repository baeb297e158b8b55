"""A PyTorch module as an ONNX model, by PyTorch's own exporter."""

import ast
import logging
import warnings
from collections import Counter
from collections.abc import Mapping, Sequence
from importlib.util import find_spec
from typing import Any

import numpy as np
import onnx
import torch

from synapse._core import UserError
from synapse.networks.operators import OPERATORS, Kind

_SCOPES = "pkg.torch.onnx.name_scopes"


def as_array(value: Any) -> Any:
    if not isinstance(value, torch.Tensor):
        return value
    return (value.float() if value.dtype == torch.bfloat16 else value).numpy(force=True)


def _as_tensor(value: Any, module: torch.nn.Module) -> torch.Tensor:
    """NumPy's floats take the type of the module's."""
    if isinstance(value, torch.Tensor):
        return value
    tensor = torch.from_numpy(np.array(value))
    floats = (weights.dtype for weights in module.parameters() if weights.is_floating_point())
    return tensor.to(next(floats, torch.float32)) if tensor.is_floating_point() else tensor


def export(
    module: torch.nn.Module, inputs: Sequence[Any], named: Mapping[str, Any]
) -> onnx.ModelProto:
    """In evaluation mode, with each node named after the submodule that it comes from."""
    if not (inputs or named) or any(value is None for value in inputs):
        raise UserError("a PyTorch module needs all its inputs: synapse.run(module, x)")
    if not find_spec("onnxscript"):
        raise UserError(
            "PyTorch's exporter needs onnxscript; run: pip install 'synapse-cgra[onnx]'"
        )
    modes = {part: part.training for part in module.modules()}
    logger = logging.getLogger("torch.onnx")
    level = logger.level
    try:
        logger.setLevel(logging.ERROR)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            tensors = tuple(_as_tensor(value, module) for value in inputs)
            keywords = {name: _as_tensor(value, module) for name, value in named.items()}
            program = torch.onnx.export(module.eval(), tensors, kwargs=keywords, verbose=False)
    except torch.onnx.OnnxExporterError as error:
        cause = error.__cause__ or error
        raise UserError(f"PyTorch cannot export {type(module).__name__}: {cause}") from error
    finally:
        logger.setLevel(level)
        for part, mode in modes.items():
            part.training = mode
    assert program
    model: onnx.ModelProto = program.model_proto
    _name_after_submodules(model)
    return model


def _name_after_submodules(model: onnx.ModelProto) -> None:
    """Of a submodule's nodes, the first that starts a layer gets the name with no number."""
    taken: Counter[str] = Counter()
    for node in sorted(model.graph.node, key=_is_minor):
        name = _submodule(node)
        taken[name] += 1
        node.name = name if taken[name] == 1 else f"{name}#{taken[name]}"


def _is_minor(node: onnx.NodeProto) -> bool:
    heads = (Kind.HEAD, Kind.WINDOW, Kind.REDUCTION)
    return node.op_type not in OPERATORS or OPERATORS[node.op_type].kind not in heads


def _submodule(node: onnx.NodeProto) -> str:
    """A convolution into which the exporter has folded a batch norm is known by its weights."""
    if node.op_type == "Conv" and node.input[1].endswith(".weight"):
        return str(node.input[1].removesuffix(".weight"))
    scopes = {entry.key: entry.value for entry in node.metadata_props}.get(_SCOPES, "[]")
    nested: list[str] = ast.literal_eval(scopes)
    module, operation = ["", "", *nested][-2:]
    return str(module or operation or node.name)
