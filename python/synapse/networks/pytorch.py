"""A PyTorch module as an ONNX model, by PyTorch's own exporter."""

import logging
import warnings
from collections.abc import Mapping, Sequence
from importlib.util import find_spec
from typing import Any

import numpy as np
import onnx
import torch

from synapse._core import UserError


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


def export(module: torch.nn.Module, inputs: Sequence[Any], named: Mapping[str, Any]) -> onnx.ModelProto:
    """In evaluation mode, with each node named after the submodule that it comes from."""
    if not (inputs or named) or any(value is None for value in inputs):
        raise UserError("a PyTorch module needs all its inputs: synapse.run(module, x)")
    if not find_spec("onnxscript"):
        raise UserError("PyTorch's exporter needs onnxscript; run: pip install 'synapse-cgra[onnx]'")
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
    return model
