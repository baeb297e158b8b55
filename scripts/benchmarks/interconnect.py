"""The study of docs/sweeps.md. It also redraws docs/interconnect.png, with Chromium."""

import subprocess
import tempfile
from pathlib import Path

from plotly.subplots import make_subplots

from benchmarks._frame import ROOT, table
from synapse import explore
from synapse.reports.sweep import pareto_figure
from synapse.sweeps.rows import Row

WIDTH, HEIGHT = 960, 420


def draw(rows: list[Row], folder: Path) -> None:
    workloads = list(dict.fromkeys(row["workload"] for row in rows))
    figure = make_subplots(cols=len(workloads), subplot_titles=workloads, horizontal_spacing=0.1)
    for column, workload in enumerate(workloads, 1):
        own = [row for row in rows if row["workload"] == workload]
        panel = pareto_figure(own, ["array", "topology"])
        if column > 1:
            panel.update_traces(showlegend=False)
        figure.add_traces(panel.data, rows=1, cols=column)
        figure.update_xaxes(panel.layout.xaxis, col=column)
        figure.update_yaxes(panel.layout.yaxis, col=column)
    margin = {"l": 60, "r": 10, "t": 30, "b": 50}
    figure.update_layout(template="plotly_white", width=WIDTH, height=HEIGHT, margin=margin)
    figure.write_html(folder / "figure.html", config={"staticPlot": True})
    subprocess.run(
        [
            *("chromium", "--headless", "--no-sandbox", "--hide-scrollbars"),
            f"--window-size={WIDTH + 16},{HEIGHT + 16}",
            f"--screenshot={ROOT / 'docs/interconnect.png'}",
            (folder / "figure.html").as_uri(),
        ],
        check=True,
        capture_output=True,
    )


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        rows = explore(ROOT / "examples/sweeps/interconnect.yaml", folder)
        draw(rows, Path(folder))
    columns = ["workload", "array", "topology", "area", "cycles", "ii", "pareto"]
    table(columns, ([str(row[c]) if c == "pareto" else row[c] for c in columns] for row in rows))
