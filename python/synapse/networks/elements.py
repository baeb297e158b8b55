"""How ONNX's element types are stored, and the wider types in which they are computed."""

from typing import Any

import numpy as np

from synapse._core import UserError
from synapse._core import tensor as native
from synapse.tensor import Tensor

_TYPES = {
    "bool": ("i1", "i1"),
    "int8": ("i8", "i32"),
    "uint8": ("i8", "i32"),
    "int16": ("i16", "i32"),
    "uint16": ("i16", "i32"),
    "int32": ("i32", "i32"),
    "uint32": ("i32", "i64"),
    "int64": ("i64", "i64"),
    "float16": ("f16", "f32"),
    "bfloat16": ("bf16", "f32"),
    "float32": ("f32", "f32"),
    "float64": ("f64", "f64"),
}


def _types(dtype: np.dtype[Any]) -> tuple[str, str]:
    if dtype.name not in _TYPES:
        raise UserError(f"the element type {dtype.name} is not supported")
    return _TYPES[dtype.name]


def stored_type(dtype: np.dtype[Any]) -> str:
    return _types(dtype)[0]


def computed_type(dtype: np.dtype[Any]) -> str:
    return _types(dtype)[1]


def widened(stored: Tensor, dtype: np.dtype[Any]) -> Tensor:
    if dtype.kind == "u":
        return Tensor(native.convert("unsigned_cast", stored._node, computed_type(dtype)))
    return stored.astype(computed_type(dtype))


def narrowed(x: Tensor, dtype: np.dtype[Any]) -> Tensor:
    return Tensor(native.cast(x.astype(computed_type(dtype))._node, stored_type(dtype)))


def float_bits(x: Tensor) -> Tensor:
    return Tensor(native.convert("bitcast", x._node, "i32"))
