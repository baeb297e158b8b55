"""Constants, memory accesses and MACs, and the record that a program leaves."""

from numbers import Integral, Real

from synapse.language.arithmetic import add
from synapse.language.call import Call
from synapse.language.recording import (
    AddOp,
    ComputeOp,
    ConstantOp,
    LoadOp,
    MacOp,
    StationaryBinding,
    StoreOp,
    TileArrayBuilder,
    TileArrayOp,
    TileArrayProgram,
    TileArrayValue,
)
from synapse.language.spatial import Tile
from synapse.language.tensor import TensorAccess
from synapse.language.types import DType, f32, i32

__all__ = [
    "AddOp",
    "ComputeOp",
    "ConstantOp",
    "LoadOp",
    "MacOp",
    "StationaryBinding",
    "StoreOp",
    "TileArrayBuilder",
    "TileArrayOp",
    "TileArrayProgram",
    "TileArrayValue",
    "add",
    "constant",
    "load",
    "mac",
    "store",
]


def constant(value: int | float, *, tile: Tile, dtype: DType | None = None) -> TileArrayValue:
    """The same value in every iteration. Without `dtype`, an int is i32 and a float f32."""
    call = Call("constant", tile)
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    call.require(is_number, TypeError, f"the value must be an int or a float, not {value!r}")
    own = i32 if isinstance(value, Integral) else f32
    dtype = call.dtype(own if dtype is None else dtype)
    call.require(own is i32 or dtype is f32, TypeError, f"an i32 needs an integer, not {value!r}")
    return call.emit(ConstantOp, (dtype,), (), value=value)[0]


def load(
    source: TensorAccess | None = None,
    *,
    addr: TileArrayValue | None = None,
    dtype: DType | None = None,
    tile: Tile,
) -> TileArrayValue:
    """The next element of `source`, or the word at `addr`. The tile needs memory access.

    An address counts words through the program's arguments, laid end to end from 0.
    """
    call = Call("load", tile)
    call.require(
        (source is None) != (addr is None), ValueError, "give exactly one of source and addr"
    )
    if addr is None:
        dtype = call.access(source, "source", dtype).dtype
    operands = () if addr is None else (call.value(addr, "addr", i32),)
    return call.emit(LoadOp, (call.dtype(dtype),), operands, source=source, addr=addr)[0]


def store(
    value: TileArrayValue,
    *,
    target: TensorAccess | None = None,
    addr: TileArrayValue | None = None,
    tile: Tile,
) -> None:
    """Write the value to the next element of `target`, or to `addr`, which is as for `load`."""
    call = Call("store", tile)
    call.require(
        (target is None) != (addr is None), ValueError, "give exactly one of target and addr"
    )
    call.value(value, "the value")
    if addr is None:
        call.access(target, "target", value.dtype)
    operands = (value,) if addr is None else (value, call.value(addr, "addr", i32))
    call.emit(StoreOp, (), operands, target=target, addr=addr)


def mac(
    input0: TileArrayValue,
    input1: TileArrayValue | None = None,
    *,
    stationary: TensorAccess,
    tile: Tile,
) -> tuple[TileArrayValue, TileArrayValue]:
    """`input0 * stationary [+ input1]`, and `input0` passed on through this tile.

    `stationary` is one element, which is read once, before the first iteration.
    """
    call = Call("mac", tile)
    dtype = call.value(input0, "input0").dtype
    operands = (input0,) if input1 is None else (input0, call.value(input1, "input1", dtype))
    is_one = call.access(stationary, "stationary", dtype).size == 1
    call.require(is_one, ValueError, "stationary must be a scalar: exactly one element")
    accumulated, forwarded = call.emit(MacOp, (dtype, dtype), operands, stationary_value=stationary)
    return accumulated, forwarded
