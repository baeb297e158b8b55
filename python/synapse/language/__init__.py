"""The TileArray language: a program written tile by tile. See docs/tilearray.md."""

from synapse.language.arithmetic import (
    add,
    and_,
    ashr,
    compare,
    convert,
    div,
    lshr,
    max,
    min,
    mul,
    or_,
    rem,
    select,
    shl,
    sub,
    xor,
)
from synapse.language.spatial import TileArray
from synapse.language.tensor import Tensor
from synapse.language.tile_array_program import constant, load, mac, store
from synapse.language.types import DType, TensorType, f32, i32

__all__ = [
    "DType",
    "Tensor",
    "TensorType",
    "TileArray",
    "add",
    "and_",
    "ashr",
    "compare",
    "constant",
    "convert",
    "div",
    "f32",
    "i32",
    "load",
    "lshr",
    "mac",
    "max",
    "min",
    "mul",
    "or_",
    "rem",
    "select",
    "shl",
    "store",
    "sub",
    "xor",
]
