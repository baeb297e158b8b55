"""The page for one run."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import plotly.graph_objects as go

from synapse.arch import FilePath
from synapse.reports.array_figure import Profile, draw_array
from synapse.reports.page import STALL_COLORS, embed, label, write_page

# Larger runs are cut, so that a browser stays quick.
_MAX_PROGRAMS = 8
_MAX_INTERVALS = 4000

_COMMAND_COLORS = {
    "launch": STALL_COLORS["active"],
    "load": STALL_COLORS["dma"],
    "store": STALL_COLORS["bank_conflict"],
    "fill": STALL_COLORS["fill_drain"],
    "configure": STALL_COLORS["configure"],
    "bind": STALL_COLORS["configure"],
    "boot": STALL_COLORS["sequencer"],
}


def write_run_report(path: FilePath, report: Mapping[str, Any], profile: Profile) -> None:
    programs = sorted(profile["programs"], key=lambda use: -use["iterations"] * use["ii"])
    height = min(900, max(420, 130 * (1 + max(tile["y"] for tile in profile["tiles"]))))
    write_page(
        path,
        "run.html",
        title=f"{report['kernel']} on {report['architecture']}",
        report=report,
        causes=embed(_draw_causes(report), 150),
        array=embed(draw_array(profile, programs, report["cycles"]), height),
        timeline=embed(draw_timeline(profile["intervals"][:_MAX_INTERVALS]), 300),
        shown_intervals=_MAX_INTERVALS if len(profile["intervals"]) > _MAX_INTERVALS else None,
        programs=[use | {"rows": _schedule(profile, use)} for use in programs[:_MAX_PROGRAMS]],
        program_count=len(programs),
    )


def main(arguments: Sequence[str]) -> int:
    path, report, profile = arguments
    write_run_report(path, json.loads(report), json.loads(profile))
    return 0


def _draw_causes(report: Mapping[str, Any]) -> go.Figure:
    cycles = {"active": report["active_cycles"], **report["stalls"]}
    bars = [
        go.Bar(x=[cycles[cause]], name=f"{cause} {cycles[cause]:,}", marker_color=color)
        for cause, color in STALL_COLORS.items()
    ]
    figure = go.Figure(bars).update_traces(orientation="h", hoverinfo="name")
    legend = {"orientation": "h", "traceorder": "normal", "y": 1, "yanchor": "bottom"}
    return figure.update_layout(barmode="stack", legend=legend, yaxis_visible=False)


def draw_timeline(intervals: Sequence[Sequence[Any]]) -> go.Figure:
    """An interval is a command, its first and last cycles, its amount, and perhaps a name."""
    figure = go.Figure()
    # A white outline parts neighbours, but would hide a bar that is only a few pixels wide.
    wide = max((interval[2] for interval in intervals), default=0) / 200
    for command, color in _COMMAND_COLORS.items():
        own = [interval[1:4] for interval in intervals if interval[0] == command]
        names = [label("".join(interval[4:])) for interval in intervals if interval[0] == command]
        if not own:
            continue
        outlines = ["white" if end - begin > wide else color for begin, end, _ in own]
        unit = "iterations" if command == "launch" else "words"
        figure.add_bar(
            y=[command] * len(own),
            base=[begin for begin, _, _ in own],
            x=[end - begin for begin, end, _ in own],
            customdata=own,
            hovertext=names,
            hovertemplate="cycles %{customdata[0]:,} to %{customdata[1]:,}<br>"
            f"%{{customdata[2]:,}} {unit}<extra>%{{hovertext}}</extra>",
            orientation="h",
            marker={"color": color, "line": {"width": 0.5, "color": outlines}},
        )
    figure.update_yaxes(autorange="reversed", fixedrange=True).update_xaxes(title="cycle")
    return figure.update_layout(barmode="overlay", showlegend=False)


def _schedule(profile: Profile, program: Mapping[str, Any]) -> dict[str, list[str]]:
    """By tile: what it does in each slot."""

    def place(tile: int) -> str:
        return "({x},{y})".format_map(profile["tiles"][tile])

    rows: dict[str, list[str]] = {}
    for word in program["words"]:
        streams = Counter(word["streams"])
        actions = [word["operation"]] if word["operation"] else []
        actions += [name if count == 1 else f"{count} {name}s" for name, count in streams.items()]
        targets = " ".join(place(profile["links"][link]["to"]) for link in word["links"])
        text = ", ".join(actions) + (f" \N{RIGHTWARDS ARROW} {targets}" if targets else "")
        rows.setdefault(place(word["tile"]), [""] * program["ii"])[word["slot"]] = text
    return rows
