"""Whole networks, from ONNX and PyTorch."""

from importlib.util import find_spec

from synapse._core import UserError

if not (find_spec("onnx") and find_spec("onnxruntime")):
    raise UserError("a network needs onnx and onnxruntime; run: pip install 'synapse-cgra[onnx]'")
