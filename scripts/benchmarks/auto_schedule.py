"""The auto-scheduler's cycles against each forced dataflow, and against timing every candidate."""

from collections.abc import Iterator
from typing import Any

from benchmarks._frame import run, table

SMALL = (
    ("16x16x16", "--array 4x4"),
    ("24x5x9", "--array 2x2"),
    ("21x17x12", "--array 4x4 --set scratchpad.capacity_kib=4"),
    ("32x24x16", "--array 8x8 --set main_memory.bytes_per_cycle=8"),
    ("20x6x21", "--array 5x3 --topology torus"),
)
LARGE = (
    ("100x70x45", "--array 4x4"),
    ("512x512x512", "--array 16x16"),
    ("3136x64x576", "--array 16x16"),
    ("4096x4096x4096", "--array 32x32"),
)


def rows() -> Iterator[list[Any]]:
    for case in SMALL + LARGE:
        command = f"gemm:{case[0]} {case[1]} --engine timing".split()
        auto = run(*command)
        forced = [run(*command, "--dataflow", name)["cycles"] for name in ("ws", "os", "is")]
        ratio = ""
        if case in SMALL:
            ratio = f"{auto['cycles'] / run(*command, '--exhaustive')['cycles']:.3f}"
        yield [case[0], f"`{case[1]}`", auto["cycles"], *forced, ratio, auto["compile_seconds"]]


def main() -> None:
    table(["GEMM", "On", "auto", "ws", "os", "is", "auto / exhaustive", "Compile (s)"], rows())
