"""The record that a program's calls leave: its values and operations."""

from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

from synapse.language.spatial import Tile, TileArray
from synapse.language.tensor import Tensor, TensorAccess
from synapse.language.types import DType


@dataclass(frozen=True)
class TileArrayValue:
    """What an operation gives in each iteration."""

    id: int
    dtype: DType
    builder: "TileArrayBuilder | None" = field(default=None, repr=False, compare=False)


@dataclass(frozen=True, kw_only=True)
class TileArrayOp:
    """An operation on one tile."""

    results: tuple[TileArrayValue, ...]
    operands: tuple[TileArrayValue, ...]
    tile: Tile
    origin: str = field(default="", compare=False)
    """Where the user wrote it, as `file:line`."""


@dataclass(frozen=True, kw_only=True)
class ConstantOp(TileArrayOp):
    value: int | float


@dataclass(frozen=True, kw_only=True)
class ComputeOp(TileArrayOp):
    opcode: str
    """A name from the hardware's table of operations."""


@dataclass(frozen=True, kw_only=True)
class AddOp(ComputeOp):
    pass


@dataclass(frozen=True, kw_only=True)
class LoadOp(TileArrayOp):
    source: TensorAccess | None
    addr: TileArrayValue | None


@dataclass(frozen=True, kw_only=True)
class StoreOp(TileArrayOp):
    target: TensorAccess | None
    addr: TileArrayValue | None


@dataclass(frozen=True, kw_only=True)
class MacOp(TileArrayOp):
    stationary_value: TensorAccess


@dataclass(frozen=True)
class StationaryBinding:
    """The element of one tensor that each MAC holds."""

    source: Tensor
    tile_values: tuple[tuple[Tile, TensorAccess], ...]


@dataclass(frozen=True)
class TileArrayProgram:
    """A dataflow graph that runs once for each element of its slices."""

    array: TileArray
    arguments: tuple[Tensor, ...]
    operations: tuple[TileArrayOp, ...]
    stationary: StationaryBinding | None
    """Present where there are MACs, and all hold elements of one tensor."""


_recording: "ContextVar[TileArrayBuilder | None]" = ContextVar("recording", default=None)


def active_builder() -> "TileArrayBuilder | None":
    return _recording.get()


class TileArrayBuilder:
    """Records the operations that are called inside its `with` block."""

    def __init__(self, arguments: tuple[Tensor, ...] = ()) -> None:
        self.arguments = tuple(arguments)
        self.operations: list[TileArrayOp] = []
        self._values = 0
        self._built = False

    def __enter__(self) -> "TileArrayBuilder":
        if active_builder() is not None:
            raise RuntimeError("another TileArrayBuilder is active; builders cannot be nested")
        _recording.set(self)
        return self

    def __exit__(self, *exception: object) -> None:
        _recording.set(None)

    def emit(
        self, kind: type[TileArrayOp], dtypes: tuple[DType, ...], **fields: Any
    ) -> tuple[TileArrayValue, ...]:
        """Append an operation that has been checked, and return its results."""
        if self._built:
            raise RuntimeError("the program is already built, and takes no more operations")
        numbered = enumerate(dtypes, self._values)
        results = tuple(TileArrayValue(number, dtype, self) for number, dtype in numbered)
        self._values += len(results)
        self.operations.append(kind(results=results, **fields))
        return results

    def build(self) -> TileArrayProgram:
        """The finished program."""
        if active_builder() is self:
            raise RuntimeError("call build() after the builder's with block, not inside it")
        if not self.operations:
            raise RuntimeError("the program is empty; it needs at least one operation")
        self._built = True
        held = tuple(
            (op.tile, op.stationary_value) for op in self.operations if isinstance(op, MacOp)
        )
        sources = {access.source for _, access in held}
        stationary = StationaryBinding(sources.pop(), held) if len(sources) == 1 else None
        array = self.operations[0].tile.array
        return TileArrayProgram(array, self.arguments, tuple(self.operations), stationary)
