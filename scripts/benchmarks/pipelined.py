"""The pipelined machine, `asic`: GEMMs and the loop kernels, each checked on the model and the RTL.

Every cycle counts. The loop kernels also run on `neura`, and with one bank of configuration.
"""

from collections.abc import Iterator
from itertools import product
from statistics import median
from typing import Any

from benchmarks._frame import ROOT, run, table

ASIC = ("--arch", "asic")
SQUARES = ((256, "4x4"), (256, "8x8"), (512, "16x16"))


def gemms() -> Iterator[list[Any]]:
    for (side, array), element in product(SQUARES, ("i32", "f32")):
        kernel = f"gemm:{side}x{side}x{side}:{element}"
        options = (kernel, *ASIC, "--array", array)
        report = run(*options, "--engine", "both")
        forced = [run(*options, "--engine", "timing", "--dataflow", d) for d in ("ws", "is", "os")]
        model = median(
            run(*options, "--no-check")["engines"]["systemc"]["seconds"] for _ in range(3)
        )
        shares = [f"{each['utilization']:.2%}" for each in (report, *forced)]
        yield [
            kernel,
            array,
            report["cycles"],
            *shares,
            report["engines"]["rtl"]["seconds"] / model,
        ]


def kernels() -> Iterator[list[Any]]:
    for path in sorted((ROOT / "mappings/kernels").glob("*.mlir")):
        report = run(path, *ASIC, "--engine", "both")
        one_bank = run(path, *ASIC, "--set", "tile_defaults.config_banks=1")
        yield [path.stem, run(path)["cycles"], report["cycles"], one_bank["cycles"]]


def main() -> None:
    columns = [
        "Kernel",
        "Array",
        "Cycles",
        "Utilization",
        "ws",
        "is",
        "os",
        "Model's speed / RTL's",
    ]
    table(columns, gemms())
    table(["Cycles on 4x4", "neura", "asic", "asic with one bank"], kernels())
