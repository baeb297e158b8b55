"""What a tile's unit computes. The two operands of an operation have one dtype."""

from synapse.language.call import Call
from synapse.language.recording import AddOp, ComputeOp, TileArrayValue
from synapse.language.spatial import Tile
from synapse.language.types import DType, f32, i32

_HAS_FLOAT_FORM = {"add", "sub", "mul", "div", "min", "max", "eq", "ne", "lt", "le"}
_PREDICATES = ("eq", "ne", "lt", "le", "gt", "ge", "ult", "ule", "ugt", "uge")


def _opcode(call: Call, name: str, lhs: TileArrayValue, rhs: TileArrayValue) -> str:
    call.value(lhs, "lhs", None if name in _HAS_FLOAT_FORM else i32)
    call.value(rhs, "rhs", lhs.dtype)
    return f"f{name}" if lhs.dtype is f32 else name


def _binary(name: str, lhs: TileArrayValue, rhs: TileArrayValue, tile: Tile) -> TileArrayValue:
    call = Call(name, tile)
    opcode = _opcode(call, name, lhs, rhs)
    kind = AddOp if name == "add" else ComputeOp
    return call.emit(kind, (lhs.dtype,), (lhs, rhs), opcode=opcode)[0]


def add(lhs: TileArrayValue, rhs: TileArrayValue, *, tile: Tile) -> TileArrayValue:
    """`lhs + rhs`. Integers wrap."""
    return _binary("add", lhs, rhs, tile)


def sub(lhs: TileArrayValue, rhs: TileArrayValue, *, tile: Tile) -> TileArrayValue:
    """`lhs - rhs`."""
    return _binary("sub", lhs, rhs, tile)


def mul(lhs: TileArrayValue, rhs: TileArrayValue, *, tile: Tile) -> TileArrayValue:
    """`lhs * rhs`."""
    return _binary("mul", lhs, rhs, tile)


def div(lhs: TileArrayValue, rhs: TileArrayValue, *, tile: Tile) -> TileArrayValue:
    """`lhs / rhs`. Integers round toward zero, and an integer over zero is -1."""
    return _binary("div", lhs, rhs, tile)


def rem(lhs: TileArrayValue, rhs: TileArrayValue, *, tile: Tile) -> TileArrayValue:
    """The remainder of `div`, for i32."""
    return _binary("rem", lhs, rhs, tile)


def min(lhs: TileArrayValue, rhs: TileArrayValue, *, tile: Tile) -> TileArrayValue:
    """The smaller operand; NaN if either is."""
    return _binary("min", lhs, rhs, tile)


def max(lhs: TileArrayValue, rhs: TileArrayValue, *, tile: Tile) -> TileArrayValue:
    """The larger operand; NaN if either is."""
    return _binary("max", lhs, rhs, tile)


def and_(lhs: TileArrayValue, rhs: TileArrayValue, *, tile: Tile) -> TileArrayValue:
    """`lhs & rhs`, for i32."""
    return _binary("and", lhs, rhs, tile)


def or_(lhs: TileArrayValue, rhs: TileArrayValue, *, tile: Tile) -> TileArrayValue:
    """`lhs | rhs`, for i32."""
    return _binary("or", lhs, rhs, tile)


def xor(lhs: TileArrayValue, rhs: TileArrayValue, *, tile: Tile) -> TileArrayValue:
    """`lhs ^ rhs`, for i32."""
    return _binary("xor", lhs, rhs, tile)


def shl(lhs: TileArrayValue, rhs: TileArrayValue, *, tile: Tile) -> TileArrayValue:
    """`lhs` shifted left by `rhs` modulo 32."""
    return _binary("shl", lhs, rhs, tile)


def lshr(lhs: TileArrayValue, rhs: TileArrayValue, *, tile: Tile) -> TileArrayValue:
    """`lhs` shifted right by `rhs` modulo 32, filling with zeros."""
    return _binary("lshr", lhs, rhs, tile)


def ashr(lhs: TileArrayValue, rhs: TileArrayValue, *, tile: Tile) -> TileArrayValue:
    """`lhs` shifted right by `rhs` modulo 32, keeping its sign."""
    return _binary("ashr", lhs, rhs, tile)


def compare(
    lhs: TileArrayValue, rhs: TileArrayValue, predicate: str, *, tile: Tile
) -> TileArrayValue:
    """An i32 that is 1 or 0.

    `predicate` is eq, ne, lt, le, gt or ge; or ult, ule, ugt or uge, which read i32 as unsigned.
    """
    call = Call("compare", tile)
    message = f"the predicate can be {', '.join(_PREDICATES)}, not {predicate!r}"
    call.require(predicate in _PREDICATES, ValueError, message)
    opcode = _opcode(call, predicate.replace("g", "l"), lhs, rhs)
    operands = (rhs, lhs) if "g" in predicate else (lhs, rhs)
    return call.emit(ComputeOp, (i32,), operands, opcode=opcode)[0]


def select(
    condition: TileArrayValue, if_true: TileArrayValue, if_false: TileArrayValue, *, tile: Tile
) -> TileArrayValue:
    """`if_true` where the i32 `condition` is not 0, and `if_false` elsewhere."""
    call = Call("select", tile)
    call.value(condition, "the condition", i32)
    dtype = call.value(if_true, "if_true").dtype
    call.value(if_false, "if_false", dtype)
    return call.emit(ComputeOp, (dtype,), (if_true, if_false, condition), opcode="select")[0]


def convert(value: TileArrayValue, dtype: DType, *, tile: Tile) -> TileArrayValue:
    """The value as `dtype`. A float goes toward zero and saturates, and NaN gives 0."""
    call = Call("convert", tile)
    opcode = "int_to_float" if call.dtype(dtype) is f32 else "float_to_int"
    if call.value(value, "the value").dtype is dtype:
        opcode = "mov"
    return call.emit(ComputeOp, (dtype,), (value,), opcode=opcode)[0]
