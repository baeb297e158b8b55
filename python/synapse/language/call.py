"""The checks that every operation of the language shares."""

import inspect
from typing import Any

from synapse.language.recording import TileArrayOp, TileArrayValue, active_builder
from synapse.language.spatial import Tile
from synapse.language.tensor import TensorAccess
from synapse.language.types import DType


def _users_line() -> str:
    frame = inspect.currentframe()
    while frame is not None and frame.f_globals.get("__package__") == __package__:
        frame = frame.f_back
    return "" if frame is None else f"{frame.f_code.co_filename}:{frame.f_lineno}"


class Call:
    """One call by the user. Its errors start with that line, the operation and the tile."""

    def __init__(self, name: str, tile: Tile) -> None:
        self._origin = _users_line()
        if not isinstance(tile, Tile):
            raise TypeError(f"{self._origin}: {name}: tile must be a Tile, as in array[0, 1]")
        self._tile = tile
        self._place = f"{self._origin}: {name} on tile ({tile.x}, {tile.y})"
        builder = active_builder()
        if builder is None:
            raise RuntimeError(
                f"{self._place}: there is no active TileArrayBuilder; pass the function to "
                "synapse.compile or synapse.run, which call it"
            )
        self._builder = builder
        same_array = not builder.operations or builder.operations[0].tile.array is tile.array
        self.require(same_array, ValueError, "all tiles must belong to the same TileArray")

    def error(self, kind: type[Exception], message: str) -> Exception:
        return kind(f"{self._place}: {message}")

    def require(self, holds: bool, kind: type[Exception], message: str) -> None:
        if not holds:
            raise self.error(kind, message)

    def value(self, value: object, what: str, dtype: DType | None = None) -> TileArrayValue:
        if not isinstance(value, TileArrayValue):
            raise self.error(TypeError, f"{what} must be a TileArrayValue, not {value!r}")
        self.require(value.builder is self._builder, ValueError, f"{what} is from another program")
        self.same_dtype(what, value.dtype, dtype)
        return value

    def access(self, access: object, what: str, dtype: DType | None = None) -> TensorAccess:
        if not isinstance(access, TensorAccess):
            raise self.error(TypeError, f"{what} must be a TensorAccess, as in A[0, :]")
        known = access.source in self._builder.arguments
        self.require(known, ValueError, f"{access.source.name} is no argument of this program")
        self.same_dtype(what, access.dtype, dtype)
        return access

    def same_dtype(self, what: str, found: DType, wanted: DType | None) -> None:
        message = f"the dtype of {what} is {found}, and must match {wanted}"
        self.require(wanted is None or found is wanted, TypeError, message)

    def dtype(self, dtype: object) -> DType:
        if not isinstance(dtype, DType):
            raise self.error(TypeError, f"it needs an explicit DType, i32 or f32, not {dtype!r}")
        return dtype

    def emit(
        self,
        kind: type[TileArrayOp],
        dtypes: tuple[DType, ...],
        operands: tuple[TileArrayValue, ...],
        **fields: Any,
    ) -> tuple[TileArrayValue, ...]:
        return self._builder.emit(
            kind, dtypes, operands=operands, tile=self._tile, origin=self._origin, **fields
        )
