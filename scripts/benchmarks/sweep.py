"""The shipped sweep of 1,000 architectures: its time, and sampled points against the RTL."""

import csv
import random
import shlex
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks._frame import ROOT, synapse, table

SWEEP = ROOT / "examples/sweeps/wide.yaml"


def samples(rows: list[dict[str, str]]) -> Iterator[list[Any]]:
    """Small arrays, whose RTL builds in seconds."""
    small = [row for row in rows if row["status"] == "ok" and row["array"] in ("4x4", "8x8")]
    for row in random.Random(0).sample(small, 4):
        options = shlex.split(row["command"])[1:-2]
        rtl = synapse(*options, "--engine", "rtl", "--json").report
        yield [", ".join(list(row.values())[:5]), int(row["cycles"]), rtl["cycles"]]


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        cases = {"First, which fills the area cache": "a", "With areas cached": "b", "Rerun": "b"}
        table(
            ["Run", "Seconds"],
            (
                [case, synapse("explore", SWEEP, "--out", Path(folder, out)).seconds]
                for case, out in cases.items()
            ),
        )
        rows = list(csv.DictReader(Path(folder, "b/results.csv").read_text().splitlines()))
    print(f"{sum(row['status'] == 'ok' for row in rows):,} of {len(rows):,} rows are ok.\n")
    table(["Point", "Sweep's cycles", "RTL's cycles"], samples(rows))
