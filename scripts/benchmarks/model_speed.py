"""The SystemC engine against a native loop and against Verilator, and the timing engine.

Seconds are simulation alone, on one thread. The native loop and the model take turns, and give
their medians: on a shared machine, the shorter run more often finds a quiet moment for its best.
"""

import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks._frame import ROOT, measure, run, synapse, table

NATIVE_GEMM = r"""
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
enum { N = 512 };
unsigned a[N][N], b[N][N], c[N][N];
int main(void) {
  for (int i = 0; i < N; ++i)
    for (int j = 0; j < N; ++j) a[i][j] = rand(), b[i][j] = rand(), c[i][j] = rand();
  const clock_t start = clock();
  for (int i = 0; i < N; ++i)
    for (int k = 0; k < N; ++k)
      for (int j = 0; j < N; ++j) c[i][j] += a[i][k] * b[k][j];
  printf("%f %u\n", (double)(clock() - start) / CLOCKS_PER_SEC, c[rand() % N][rand() % N]);
}
"""


def model_seconds(kernel: str | Path, *options: str) -> float:
    return float(run(kernel, "--no-check", *options)["engines"]["systemc"]["seconds"])


def against_native(folder: Path) -> Iterator[list[Any]]:
    (folder / "gemm.c").write_text(NATIVE_GEMM)
    subprocess.run(["cc", "-O3", "-march=native", "gemm.c", "-o", "gemm"], cwd=folder, check=True)
    native = "i-k-j loop, i32, `-O3 -march=native`"
    times: dict[str, list[float]] = defaultdict(list)
    for _, element, dataflow in product(range(10), ("i32", "f32"), ("auto", "ws", "os")):
        times[native].append(float(measure(folder / "gemm").output.split()[0]))
        options = ("--array", "16x16", "--dataflow", dataflow)
        seconds = model_seconds(f"gemm:512x512x512:{element}", *options)
        times[f"systemc on 16x16, {element}, {dataflow}"].append(seconds)
    for name, seconds_each in times.items():
        yield [name, median(seconds_each), median(seconds_each) / median(times[native])]


def against_verilator(folder: Path) -> Iterator[list[Any]]:
    kernels: dict[str, str | Path] = {"gemm:256x256x256": "gemm:256x256x256"}
    for name in ("axpy", "relu"):
        text = (ROOT / f"mappings/kernels/{name}.mlir").read_text()
        (folder / f"{name}.mlir").write_text(text.replace("4096", str(1 << 20)))
        kernels[f"{name}, 2^20 elements"] = folder / f"{name}.mlir"
    for name, kernel in kernels.items():
        report = run(kernel, "--engine", "both")
        model = median(model_seconds(kernel) for _ in range(5))
        rtl = report["engines"]["rtl"]["seconds"]
        yield [name, report["cycles"], model, rtl, rtl / model]


def timing() -> Iterator[list[Any]]:
    for side in (256, 1024, 4096, 16384):
        kernel = f"gemm:{side}x{side}x{side}"
        whole = synapse("run", kernel, "--engine", "timing", "--json")
        seconds = whole.report["engines"]["timing"]["seconds"]
        yield [kernel, whole.report["cycles"], seconds, whole.seconds]


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        table(["512x512x512", "Seconds", "Time / native's"], against_native(Path(folder)))
        columns = ["On 4x4", "Cycles", "systemc (s)", "rtl (s)", "Speed / RTL's"]
        table(columns, against_verilator(Path(folder)))
    table(["On 4x4", "Cycles", "timing (s)", "Whole command (s)"], timing())
