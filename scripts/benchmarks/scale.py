"""Time and memory at a usual size, and at ten times that."""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks._frame import ROOT, synapse, table
from synapse.area import measure_area

KERNEL = f"'{ROOT / 'mappings/kernels/axpy.mlir'}'"

Case = tuple[str, list[str | Path]]


def loops(count: int, size: int) -> str:
    """A function of `count` loops, each of which adds the array before it to itself."""
    array = f"memref<{size}xi32>"
    arguments = ", ".join(f"%a{n}: {array}" for n in range(count + 1))
    body = "".join(
        f"affine.for %i = 0 to {size} {{\n%x = affine.load %a{n}[%i] : {array}\n"
        f"%y = arith.addi %x, %x : i32\naffine.store %y, %a{n + 1}[%i] : {array}\n}}\n"
        for n in range(count)
    )
    return f"func.func @f({arguments}) {{\n{body}return\n}}"


def cases(file: Path, times: int) -> Iterator[Case]:
    """Each is measured before the next overwrites `file`."""
    side = 16 if times == 1 else 51
    yield (
        f"GEMM of 256 cubed on {side}x{side}",
        ["run", "gemm:256x256x256", f"--array={side}x{side}"],
    )
    gemm = f"gemm:{512 * times}x512x512"
    yield f"{gemm} on 16x16", ["run", gemm, "--array=16x16"]
    file.write_text(loops(1, 1_000_000 * times))
    yield f"A loop over {1_000_000 * times:,} elements", ["run", file]
    file.write_text(loops(5 * times, 1024))
    yield f"A function of {5 * times} loops", ["run", file]
    latencies = list(range(20 * times))
    file.write_text(f"workloads: [{KERNEL}]\nsweep: {{main_memory.latency: {latencies}}}")
    out = file.with_name(f"sweep{times}")
    yield f"A sweep of {len(latencies)} points", ["explore", file, "--out", out]


def rows(file: Path) -> Iterator[list[Any]]:
    for times in (1, 10):
        for name, command in cases(file, times):
            measured = synapse(*command)
            yield [name, measured.seconds, measured.cpu_seconds, measured.peak_megabytes]


def main() -> None:
    measure_area()
    with tempfile.TemporaryDirectory() as folder:
        table(["Case", "Seconds", "CPU seconds", "Peak MB"], rows(Path(folder, "input")))
