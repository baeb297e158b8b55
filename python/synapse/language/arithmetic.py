"""What a tile's unit computes. Opcodes and their types come from the table of operations."""

from synapse._core import arch
from synapse.language.call import Call
from synapse.language.recording import AddOp, ComputeOp, TileArrayValue
from synapse.language.spatial import Tile
from synapse.language.types import DType, f32

_OPERATIONS = {operation.name: operation for operation in arch.operations() if operation.takes}
_PREDICATES = ("eq", "ne", "lt", "le", "gt", "ge", "ult", "ule", "ugt", "uge")


def _record(
    call: Call, operation: arch.Operation, operands: dict[str, TileArrayValue]
) -> TileArrayValue:
    """The keys of `operands` name them in errors. The first `any` operand fixes that type."""
    dtypes = {str(dtype): dtype for dtype in DType}
    for (what, operand), takes in zip(operands.items(), operation.takes, strict=True):
        dtypes[takes] = call.value(operand, what, dtypes.get(takes)).dtype
    kind = AddOp if operation.kernel_name == "add" else ComputeOp
    values = tuple(operands.values())
    return call.emit(kind, (dtypes[operation.gives],), values, opcode=operation.name)[0]


def _form(name: str, dtype: DType) -> arch.Operation:
    """The row for that dtype; if there is none, one whose types will refuse it."""
    rows = [operation for operation in _OPERATIONS.values() if operation.kernel_name == name]
    return next((row for row in rows if row.takes[0] == str(dtype)), rows[0])


def _binary(name: str, lhs: TileArrayValue, rhs: TileArrayValue, tile: Tile) -> TileArrayValue:
    call = Call(name, tile)
    return _record(call, _form(name, call.value(lhs, "lhs").dtype), {"lhs": lhs, "rhs": rhs})


def compute(name: str, *operands: TileArrayValue, tile: Tile) -> TileArrayValue:
    """Any operation of the table in docs/hardware.md, by its name, on the operands a, b and c."""
    call = Call("compute", tile)
    if not isinstance(name, str) or name not in _OPERATIONS:
        raise call.error(ValueError, f"the operation can be {', '.join(_OPERATIONS)}, not {name!r}")
    operation = _OPERATIONS[name]
    message = f"{name} takes ({', '.join(operation.takes)}), and was given {len(operands)}"
    call.require(len(operands) == len(operation.takes), TypeError, message)
    named = {f"operand {letter}": operand for letter, operand in zip("abc", operands, strict=False)}
    return _record(call, operation, named)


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
    operation = _form(predicate.replace("g", "l"), call.value(lhs, "lhs").dtype)
    call.value(rhs, "rhs", lhs.dtype)
    operands = {"rhs": rhs, "lhs": lhs} if "g" in predicate else {"lhs": lhs, "rhs": rhs}
    return _record(call, operation, operands)


def select(
    condition: TileArrayValue, if_true: TileArrayValue, if_false: TileArrayValue, *, tile: Tile
) -> TileArrayValue:
    """`if_true` where the i32 `condition` is not 0, and `if_false` elsewhere."""
    operands = {"if_true": if_true, "if_false": if_false, "the condition": condition}
    return _record(Call("select", tile), _OPERATIONS["select"], operands)


def convert(value: TileArrayValue, dtype: DType, *, tile: Tile) -> TileArrayValue:
    """The value as `dtype`. A float goes toward zero and saturates, and NaN gives 0."""
    call = Call("convert", tile)
    opcode = "int_to_float" if call.dtype(dtype) is f32 else "float_to_int"
    if call.value(value, "the value").dtype is dtype:
        opcode = "mov"
    return _record(call, _OPERATIONS[opcode], {"the value": value})
