"""examples/kernels/conv_pool.mlir on the default array, fused and not, each checked.

The output is 288,000 bytes, and one image's intermediate 115,200.
"""

from collections.abc import Iterator
from typing import Any

from benchmarks._frame import ROOT, run, table


def rows() -> Iterator[list[Any]]:
    for kib in (256, 64):
        for fuse in ("on", "off"):
            options = f"--fuse {fuse} --set scratchpad.capacity_kib={kib}".split()
            report = run(ROOT / "examples/kernels/conv_pool.mlir", *options)
            keys = ("cycles", "dram_read_bytes", "dram_write_bytes", "check")
            yield [kib, fuse, *(report[key] for key in keys)]


def main() -> None:
    table(
        ["Scratchpad (KiB)", "`--fuse`", "Cycles", "Bytes read", "Bytes written", "Check"], rows()
    )
