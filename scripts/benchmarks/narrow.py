"""GEMMs in narrow types. Each is checked, and those on 4x4 run on the RTL too."""

from collections.abc import Iterator
from typing import Any

from benchmarks._frame import run, table

WIDE_BUS = ("--set", "main_memory.bytes_per_cycle=64")
CASES = (
    ("gemm:64x64x64:i8", "asic", "4x4", ()),
    ("gemm:256x256x256:i8", "asic", "4x4", ()),
    ("gemm:256x256x256:bf16", "asic", "4x4", ()),
    ("gemm:1024x1024x1024:i8", "asic", "16x16", WIDE_BUS),
    ("gemm:256x256x256:i8", "neura", "16x16", ()),
)


def gemms() -> Iterator[list[Any]]:
    for kernel, machine, array, settings in CASES:
        engine = "both" if array == "4x4" else "systemc"
        report = run(kernel, "--arch", machine, "--array", array, *settings, "--engine", engine)
        yield [
            kernel,
            f"{machine}, {array}",
            report["bytes_per_cycle"],
            report["cycles"],
            f"{report['utilization']:.2f}",
            f"{report['peak_utilization']:.1%}",
            report["dram_read_bytes"],
        ]


def main() -> None:
    columns = ["Kernel", "Machine", "Bytes a cycle", "Cycles", "Multiply-adds a tile and cycle"]
    table([*columns, "Of the peak", "Bytes read"], gemms())
