"""How busy the tiles are, with the default memory system and every cycle counted.

A GEMM's bound is the larger of MACs / tiles and (bytes of A, B and C) / bandwidth.
"""

from collections.abc import Iterator
from typing import Any

from benchmarks._frame import run, table


def squares() -> Iterator[list[Any]]:
    for side, array in ((256, "4x4"), (256, "8x8"), (512, "16x16")):
        kernel = f"gemm:{side}x{side}x{side}"
        report = run(kernel, "--array", array, "--engine", "both")
        cycles = [report["engines"][name]["cycles"] for name in ("systemc", "rtl")]
        choice = "{dataflow}, {blocks}".format(**report["kernels"][0])
        yield [kernel, array, *cycles, f"{report['utilization']:.2%}", choice]


def skinny() -> Iterator[list[Any]]:
    for shape in ("1x1024x1024", "2x1024x1024", "1024x1024x1", "512x512x3", "1x1x65536"):
        reports = [
            run(f"gemm:{shape}", "--array", array, "--engine", "timing")
            for array in ("4x4", "8x8", "16x16")
        ]
        yield [shape, *(f"{r['cycles'] / max(r['bounds'].values()):.2f}" for r in reports)]


def main() -> None:
    table(["Kernel", "Array", "Model's cycles", "RTL's cycles", "Utilization", "Choice"], squares())
    table(["Cycles / bound of", "4x4", "8x8", "16x16"], skinny())
