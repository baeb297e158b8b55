"""A GEMM through the whole pipeline: both engines, the compiler's scaling and memory."""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks._frame import run, synapse, table


def engines() -> Iterator[list[Any]]:
    report = run("gemm:256x256x256", "--engine", "both")
    for name, engine in report["engines"].items():
        utilization = report["macs"] / (engine["cycles"] * report["tiles"])
        speedup = report["engines"]["rtl"]["seconds"] / engine["seconds"]
        yield [name, engine["cycles"], f"{utilization:.2%}", engine["seconds"], speedup]


def scaling(folder: Path) -> Iterator[list[Any]]:
    for side in (256, 1024, 4096):
        kernel = f"gemm:{side}x{side}x{side}"
        synapse("compile", kernel, "-o", folder / "gemm.syn")
        timed = synapse("run", kernel, "--engine", "timing", "--json")
        size = (folder / "gemm.syn").stat().st_size
        yield [kernel, timed.report["compile_seconds"], size, timed.seconds, timed.peak_megabytes]


def main() -> None:
    table(["256x256x256 on 4x4", "Cycles", "Utilization", "Seconds", "Speed / RTL's"], engines())
    with tempfile.TemporaryDirectory() as folder:
        columns = ["Kernel", "Compile (s)", ".syn (bytes)", "Whole timing command (s)", "Its MB"]
        table(columns, scaling(Path(folder)))
        large = synapse("run", "gemm:1024x1024x1024")
    table(
        ["Whole command", "Seconds", "Peak MB"],
        [["`run gemm:1024x1024x1024`, checked", large.seconds, large.peak_megabytes]],
    )
