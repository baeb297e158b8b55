"""Layer lists in SCALE-Sim's two topology formats. Each layer becomes a GEMM."""

import csv
import io
import itertools
import re
import warnings
from collections.abc import Sequence
from dataclasses import dataclass

from synapse._core import UserError

GEMM = ("m", "n", "k")
CONVOLUTION = (
    "ifmapheight",
    "ifmapwidth",
    "filterheight",
    "filterwidth",
    "channel",
    "numfilter",
    "stride",
)
_OTHER_HEADINGS = {
    "ifmaph": "ifmapheight",
    "ifmapw": "ifmapwidth",
    "filterh": "filterheight",
    "filterw": "filterwidth",
    "filter": "numfilter",
    "strideheight": "stride",
    "batchsize": "batch",
}
_NAMES = ("layer", "layername", "name")
_SIZES = (*GEMM, *CONVOLUTION, "count", "batch", "stridewidth")
# Three digits after a point or a comma may be thousands, so they are left out.
_NUMBER = re.compile(r"\+?\d+([.,]00?|([.,]\d+)?[eE]\+?\d+)?")
_FORMATS = (
    "the columns must be `Layer, M, N, K`, or `Layer name, IFMAP Height, IFMAP Width, "
    "Filter Height, Filter Width, Channels, Num Filter, Strides`"
)

Row = tuple[int, list[str]]
"""A line number, and that line's cells."""


@dataclass(frozen=True)
class Layer:
    name: str
    m: int
    n: int
    k: int
    count: int = 1


def parse_layers(text: str, origin: str) -> list[Layer]:
    """`origin` names the text in messages."""
    header, rows = _find_table(text, origin)
    layers: list[Layer] = []
    for line, cells in rows:
        if len(cells) == 1 and not re.search(r"[,;\t| ]\s*\d+[,;\t| ]", cells[0]):
            warnings.warn(f"{origin}:{line}: '{cells[0]}' is taken for a title", stacklevel=2)
        elif _headings(cells) != header:
            layers.append(_parse_layer(header, cells, len(layers) + 1, f"{origin}:{line}"))
    if not layers:
        raise UserError(f"{origin} has no layer")
    return layers


def _split(text: str, separator: str, origin: str) -> list[Row]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    rows = []
    try:
        for raw in reader:
            cells = [cell.strip() for cell in raw]
            cells = list(itertools.takewhile(lambda cell: not _is_comment(cell), cells))
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                rows.append((reader.line_num, cells))
    except csv.Error as error:
        raise UserError(f"{origin}:{reader.line_num}: {error}") from None
    return rows


def _is_comment(cell: str) -> bool:
    """Not a heading such as `# Filters`, which counts something, nor a spreadsheet's `#REF!`."""
    is_error = re.fullmatch(r"#(N/A|[A-Z/0]+[!?])", cell)
    return cell.startswith("#") and not is_error and _headings([cell])[0] not in CONVOLUTION


def _headings(cells: Sequence[str]) -> list[str]:
    words = (re.sub("[^a-z]", "", cell.lower()).removesuffix("s") for cell in cells)
    header = [_OTHER_HEADINGS.get(word, word) for word in words]
    # Some of SCALE-Sim's own lists name one side twice. It reads by position, the height first.
    for sides in (CONVOLUTION[:2], CONVOLUTION[2:4]):
        places = [at for at, word in enumerate(header) if word in sides]
        if len(places) == 2 and header[places[0]] == header[places[0] + 1]:
            header[places[0] : places[0] + 2] = sides
    return header


def _find_table(text: str, origin: str) -> tuple[list[str], list[Row]]:
    """The headings, and the rows under them. Lines above the headings are titles."""
    tables = [_split(text, separator, origin) for separator in ",;\t| "]
    for rows in tables:
        for position, (line, cells) in enumerate(rows):
            header = _headings(cells)
            if set(header).issuperset(GEMM) or set(header).issuperset(CONVOLUTION):
                if any(header.count(column) > 1 for column in _SIZES):
                    raise UserError(f"{origin}:{line}: a column is named twice")
                return header, rows[position + 1 :]
    # With no headings, the number of cells tells the formats apart.
    for rows in filter(None, tables):
        first = rows[0][1]
        for columns in (GEMM, CONVOLUTION):
            if len(first) == 1 + len(columns) and first[1].isdecimal():
                return ["layer", *columns], rows
    raise UserError(f"{origin} is not a layer list: {_FORMATS}")


def _parse_layer(header: list[str], cells: list[str], position: int, where: str) -> Layer:
    # SCALE-Sim's own files may repeat the stride, for the other direction.
    if header[-1] == "stride" and cells[len(header) :] == cells[len(header) - 1 : len(header)]:
        cells = cells[: len(header)]
    if len(cells) > len(header):
        raise UserError(f"{where}: {len(cells)} cells under {len(header)} columns")
    row = dict(zip(header, cells, strict=False))

    def size(column: str) -> int:
        text = row.get(column, "")
        number = float(text.replace(",", ".")) if _NUMBER.fullmatch(text) else 0.0
        if number < 1 or not number.is_integer():
            raise UserError(
                f"{where}: {column} is '{text}'; write a whole number from 1, in digits alone"
            )
        return int(number)

    unheaded_name = f"layer {position}" if header[0] in _SIZES else cells[0]
    name = next((row[column] for column in _NAMES if column in row), unheaded_name)
    if name.lower().rstrip(":") in ("total", "totals", "subtotal", "sum"):
        raise UserError(f"{where}: '{name}' may be a total, not a layer; remove or rename the row")
    if row.get("sparsity", "") not in ("", "1:1"):
        raise UserError(f"{where}: the array is dense; remove the sparsity {row['sparsity']}")
    count, batch = (size(column) if row.get(column) else 1 for column in ("count", "batch"))
    if set(header).issuperset(GEMM):
        return Layer(name, batch * size("m"), size("n"), size("k"), count)

    height, width, filter_height, filter_width, channels, filters, stride = map(size, CONVOLUTION)
    if filter_height > height or filter_width > width:
        raise UserError(f"{where}: the filter is larger than the input, which includes its padding")
    # As in SCALE-Sim, a last partial window counts, and DP in a name marks a depthwise layer.
    across = size("stridewidth") if row.get("stridewidth") else stride
    pixels = (
        batch * (1 - (filter_height - height) // stride) * (1 - (filter_width - width) // across)
    )
    if "DP" in name:
        return Layer(name, pixels, filters, filter_height * filter_width, count * channels)
    return Layer(name, pixels, filters, filter_height * filter_width * channels, count)
