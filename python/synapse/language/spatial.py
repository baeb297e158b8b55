"""The tiles that a program places its operations on."""

from dataclasses import dataclass, field

from synapse.language.tensor import integer


@dataclass(frozen=True)
class Tile:
    """(0, 0) is the south-west corner; x grows east and y grows north."""

    x: int
    y: int
    array: "TileArray" = field(repr=False)


@dataclass(frozen=True, eq=False)
class TileArray:
    """A grid of tiles: `array[x, y]`. The architecture decides which of them exist."""

    x_tiles: int
    y_tiles: int
    tiles: tuple[Tile, ...] = field(init=False, repr=False)
    """Every tile, with x fastest."""

    def __post_init__(self) -> None:
        tiles = (Tile(x, y, self) for y in range(self.y_tiles) for x in range(self.x_tiles))
        object.__setattr__(self, "tiles", tuple(tiles))

    def __getitem__(self, position: tuple[int, int]) -> Tile:
        x, y = (integer(coordinate, "a tile's coordinate") for coordinate in position)
        if not (0 <= x < self.x_tiles and 0 <= y < self.y_tiles):
            raise IndexError(f"tile ({x}, {y}) is outside the {self.x_tiles}x{self.y_tiles} array")
        return self.tiles[y * self.x_tiles + x]
