"""The shipped sweep of 1,000 architectures: its time, and sampled points against the RTL."""

import csv
import random
import shlex
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks._frame import ROOT, synapse, table
from synapse import Arch
from synapse.area import measure_area
from synapse.sweeps.sweep import load_sweep

SWEEP = ROOT / "examples/sweeps/wide.yaml"


def samples(rows: list[dict[str, str]]) -> Iterator[list[Any]]:
    """Small arrays, whose RTL builds in seconds."""
    small = [row for row in rows if row["status"] == "ok" and row["array"] in ("2x2", "4x4")]
    for row in random.Random(0).sample(small, 4):
        options = shlex.split(row["command"])[1:-2]
        rtl = synapse(*options, "--engine", "rtl", "--json").report
        yield [", ".join(list(row.values())[:5]), int(row["cycles"]), rtl["cycles"]]


def main() -> None:
    for point in load_sweep(SWEEP).points:
        if point.values["main_memory.bytes_per_cycle"] == "1":
            measure_area(Arch(yaml=point.arch))
    with tempfile.TemporaryDirectory() as folder:
        runs = {name: synapse("explore", SWEEP, "--out", folder) for name in ("First", "Rerun")}
        rows = list(csv.DictReader(Path(folder, "results.csv").read_text().splitlines()))
    table(
        ["Run, with areas cached", "Seconds", "CPU seconds", "Peak MB"],
        ([name, run.seconds, run.cpu_seconds, run.peak_megabytes] for name, run in runs.items()),
    )
    print(f"{sum(row['status'] == 'ok' for row in rows):,} of {len(rows):,} rows are ok.\n")
    table(["Point", "Sweep's cycles", "RTL's cycles"], samples(rows))
