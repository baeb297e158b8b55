"""PolyBench's kernels on meshes from 2x2 to 64x64, by the timing engine.

The last column is the most by which a mesh is slower than any smaller one.
"""

from collections.abc import Iterator
from typing import Any

from benchmarks._frame import table
from benchmarks._polybench import run_kernel
from suite.polybench import SUITE

MESHES = [f"{side}x{side}" for side in (2, 4, 8, 16, 32, 64)]


def rows() -> Iterator[list[Any]]:
    for name in SUITE:
        cycles = [run_kernel(name, "--engine", "timing", "--array", m)["cycles"] for m in MESHES]
        loss = max(count / min(cycles[: at + 1]) for at, count in enumerate(cycles)) - 1
        yield [name, *cycles, f"{loss:.1%}"]


def main() -> None:
    table(["Kernel", *MESHES, "Worst loss"], rows())
