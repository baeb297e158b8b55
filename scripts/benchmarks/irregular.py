"""The kernels of examples/c whose work depends on their data, on seeded data, each checked."""

from collections.abc import Iterator
from typing import Any

from benchmarks._frame import ROOT, run, table

CASES = [
    ("spmv.c", "500 rows, 1,600 entries", []),
    ("bfs.c", "256 nodes, 4,096 edges", []),
    ("gather.c", "200,000 keys and entries", []),
    ("gather.c", "2,000,000 keys and entries", ["-DN=2000000"]),
]


def rows() -> Iterator[list[Any]]:
    for file, size, options in CASES:
        reports = [
            run(ROOT / "examples/c" / file, "--no-host", "--arch", arch, *options)
            for arch in ("neura", "asic")
        ]
        yield [file, size, *(report["cycles"] for report in reports)]


def main() -> None:
    table(["Kernel", "Size", "Cycles on neura, 4x4", "On asic, 4x4"], rows())
