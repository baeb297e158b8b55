"""A sweep's report: for each workload, the Pareto front, a roofline and the stalls."""

from collections.abc import Sequence
from typing import Any

import plotly.graph_objects as go
from plotly.colors import qualitative

from synapse.arch import FilePath
from synapse.reports.page import STALL_COLORS, embed, label, write_page
from synapse.sweeps.jobs import OK
from synapse.sweeps.rows import STALLS, Row

_MAX_BARS = 24
_MAX_LABELLED = 30
_MAX_TABLE_ROWS = 10_000
_SYMBOLS = ("circle", "square", "diamond", "triangle-up", "x", "star")
_FORMATS = {"cycles": ",", "utilization": ".1%", "area": ",.0f", "energy_pj": ",.0f", "ii": "d"}


def write_report(path: FilePath, name: str, keys: list[str], rows: Sequence[Row]) -> None:
    """`keys` are the swept ones."""
    sections = []
    for workload in dict.fromkeys(row["workload"] for row in rows):
        own = [row for row in rows if row["workload"] == workload]
        timed = [row for row in own if row["status"] == OK and row["cycles"]]
        section: dict[str, Any] = {"name": workload, "points": len(own), "timed": len(timed)}
        if timed:
            section["pareto"] = embed(pareto_figure(timed, keys))
            section["roofline"] = embed(_roofline(timed, keys))
            bars = _front(timed)
            bars = bars[:: -(-len(bars) // _MAX_BARS) or 1]
            section["stalls"] = embed(_stalls(bars, _varying(own, keys)), 130 + 22 * len(bars))
        sections.append(section)
    unit = next((row["area_unit"] for row in rows if row["area_unit"]), "")
    write_page(
        path,
        "sweep.html",
        title=f"Sweep {name}",
        sections=sections,
        keys=keys,
        rows=_table_rows(rows),
        total=len(rows),
        formats=_FORMATS,
        unit=unit,
    )


def _table_rows(rows: Sequence[Row]) -> Sequence[Row]:
    """A browser cannot sort more; the front comes first where some are left out."""
    if len(rows) <= _MAX_TABLE_ROWS:
        return rows
    return sorted(rows, key=lambda row: not row["pareto"])[:_MAX_TABLE_ROWS]


def pareto_figure(rows: Sequence[Row], keys: list[str]) -> go.Figure:
    front = _front(rows)
    figure = go.Figure()
    figure.add_scatter(
        x=[row["area"] for row in front],
        y=[row["cycles"] for row in front],
        mode="lines",
        line={"shape": "hv", "color": "#1d2733", "width": 1},
        name="Pareto front",
        hoverinfo="skip",
    )
    _add_points(figure, rows, keys, [(row["area"], row["cycles"]) for row in rows])
    if len(rows) <= _MAX_LABELLED:
        _add_labels(figure, rows, [key for key in keys if key != _series_key(keys)])
    unit = rows[0]["area_unit"]
    figure.update_xaxes(_axis(f"area ({unit})", [row["area"] for row in rows]))
    figure.update_yaxes(_axis("cycles", [row["cycles"] for row in rows]))
    return figure


def _axis(title: str, values: Sequence[float]) -> dict[str, Any]:
    """Logarithmic where the values span a decade."""
    axis = {"title": label(title), "tickformat": "~s" if min(values) >= 1 else "~g"}
    span = max(values) / min(values)
    return axis if span < 10 else axis | {"type": "log", "dtick": "D2" if span < 1000 else 1}


def _add_labels(figure: go.Figure, rows: Sequence[Row], keys: list[str]) -> None:
    """Points with one name and nearly the same cycles share a label."""
    varying = _varying(rows, keys)
    labelled = {(_describe(row, varying), f"{row['cycles']:.2g}"): row for row in reversed(rows)}
    figure.add_scatter(
        x=[row["area"] for row in labelled.values()],
        y=[row["cycles"] for row in labelled.values()],
        text=[name for name, _ in labelled],
        mode="markers+text",
        marker={"size": 11, "opacity": 0},
        textposition="top right",
        showlegend=False,
        hoverinfo="skip",
        cliponaxis=False,
    )


def _front(rows: Sequence[Row]) -> list[Row]:
    return sorted((row for row in rows if row["pareto"]), key=lambda row: row["area"])


def _varying(rows: Sequence[Row], keys: list[str]) -> list[str]:
    return [key for key in keys if any(row[key] != rows[0][key] for row in rows)]


def _series_key(keys: list[str]) -> str:
    return "topology" if "topology" in keys else next(iter(keys), "workload")


def _describe(row: Row, keys: list[str]) -> str:
    return label(", ".join(str(row[key]) for key in keys))


def _add_points(
    figure: go.Figure, rows: Sequence[Row], keys: list[str], places: list[tuple[float, float]]
) -> None:
    """A series for each topology, or else for each value of the first swept key."""
    key = _series_key(keys)
    for number, value in enumerate(dict.fromkeys(row[key] for row in rows)):
        chosen = [pair for pair in zip(rows, places, strict=True) if pair[0][key] == value]
        figure.add_scatter(
            x=[x for _, (x, _) in chosen],
            y=[y for _, (_, y) in chosen],
            mode="markers",
            name=label(value),
            marker={
                "color": qualitative.D3[number % len(qualitative.D3)],
                "symbol": _SYMBOLS[number % len(_SYMBOLS)],
                "size": [11 if row["pareto"] else 7 for row, _ in chosen],
                "opacity": [1 if row["pareto"] else 0.45 for row, _ in chosen],
            },
            text=[
                "".join(label(f"{key}: {row[key]}") + "<br>" for key in keys)
                + f"{row['cycles']:,} cycles, {row['utilization']:.1%} utilization"
                for row, _ in chosen
            ],
            hoverinfo="text",
        )


def _roofline(rows: Sequence[Row], keys: list[str]) -> go.Figure:
    """A kernel with no multiply-add is measured by the array's active steps."""
    work, unit = ("macs", "multiply-adds") if rows[0]["macs"] else ("active_cycles", "steps")
    places = [
        (
            row[work] / max(1, row["dram_read_bytes"] + row["dram_write_bytes"]),
            row[work] / row["cycles"],
        )
        for row in rows
    ]

    roofs = sorted(
        {(row["tiles"] if work == "macs" else 1, row["bytes_per_cycle"]) for row in rows}
    )
    figure = draw_roofs(roofs, places, unit)
    _add_points(figure, rows, keys, places)
    return figure


def draw_roofs(
    roofs: Sequence[tuple[int, int]], places: Sequence[tuple[float, float]], unit: str
) -> go.Figure:
    """Each roof is a peak and a bandwidth. The axes leave room for points at `places`."""
    intensities = [x for x, _ in places] + [peak / bandwidth for peak, bandwidth in roofs]
    left, right = min(filter(None, intensities)) / 3, max(intensities) * 3
    xs: list[float | None] = []
    ys: list[float | None] = []
    for peak, bandwidth in roofs:
        corners = [left, peak / bandwidth, right]
        xs += [*corners, None]
        ys += [*(min(peak, x * bandwidth) for x in corners), None]
    figure = go.Figure()
    line = {"color": "#c3cad4", "width": 1}
    figure.add_scatter(x=xs, y=ys, mode="lines", line=line, name="roofs", hoverinfo="skip")
    figure.update_xaxes(_axis(f"{unit} per byte of main memory", [left, right]), type="log")
    figure.update_yaxes(_axis(f"{unit} per cycle", [y for y in ys if y]), type="log")
    return figure


def _stalls(rows: Sequence[Row], keys: list[str]) -> go.Figure:
    columns = {"active": "active_cycles"} | {cause: f"stall_{cause}" for cause in STALLS}
    figure = go.Figure()
    for cause, column in columns.items():
        figure.add_bar(
            x=[row[column] / row["cycles"] for row in rows],
            y=[_describe(row, keys) or "the architecture" for row in rows],
            name=cause,
            orientation="h",
            marker_color=STALL_COLORS[cause],
        )
    figure.update_layout(
        barmode="stack",
        legend={"orientation": "h", "y": 1, "yanchor": "bottom", "traceorder": "normal"},
    )
    figure.update_xaxes(tickformat=".0%", title="share of the cycles", range=[0, 1])
    figure.update_yaxes(type="category", autorange="reversed", automargin=True)
    return figure
