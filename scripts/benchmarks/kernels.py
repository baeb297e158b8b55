"""PolyBench's kernels against their bounds, and those of mappings/kernels, checked on the model.

A cell of II lists the kernel's loop nests; `1/8` is II 1 for eight source iterations. Upstream's
figures are those that its own tests record on the 4x4 array, for smaller sizes of the same
computations. Upstream's II includes loop control, which our counters absorb, so the two columns do
not compare mappers like for like.
"""

from collections.abc import Iterator
from statistics import geometric_mean
from typing import Any

from benchmarks._frame import ROOT, run, table
from benchmarks._polybench import bound, run_kernel
from suite.polybench import SUITE

ARRAYS = {"4x4": [], "8x8 torus": ["--array", "8x8", "--topology", "torus"]}
MACHINES = {
    f"{arch}, {array}": ["--arch", arch, "--array", array]
    for arch in ("neura", "asic")
    for array in ("4x4", "8x8")
}
UPSTREAM_II = {
    "axpy": "5",
    "bicg": "10",
    "dot": "5",
    "gemv": "11",
    "histogram": "6",
    "relu": "5",
    "spmv": "15/4",
}
# The most cycles for each source iteration, of which each of these kernels has 4,096.
TARGETS = {"axpy": 1.5, "dot": 1.5, "relu": 1.5, "gemv": 1.5, "histogram": 4.5}
ITERATIONS = 4096

Reports = dict[str, dict[str, Any]]


def intervals(report: Any) -> str:
    return ", ".join(f"{nest['ii']}/{nest.get('unroll', 1)}" for nest in report["kernels"])


def is_at_bound(report: Any) -> bool:
    return all(nest["ii"] == max(nest["res_mii"], nest["rec_mii"]) for nest in report["kernels"])


def mappings(reports: Reports) -> Iterator[list[Any]]:
    for name, by_array in reports.items():
        row = [name, UPSTREAM_II.get(name, "")]
        for report in by_array.values():
            row += [intervals(report), report["cycles"], report["compile_seconds"]]
        yield row


def summary(reports: Reports) -> Iterator[list[Any]]:
    for array in ARRAYS:
        suite = [by_array[array] for by_array in reports.values()]
        at_bound = f"{sum(map(is_at_bound, suite))} of {len(suite)}"
        yield [array, at_bound, max(report["compile_seconds"] for report in suite)]


def paces(reports: Reports) -> Iterator[list[Any]]:
    for name, target in TARGETS.items():
        yield [name, *(report["cycles"] / ITERATIONS for report in reports[name].values()), target]


def distances() -> Iterator[list[Any]]:
    ratios: dict[str, list[float]] = {machine: [] for machine in MACHINES}
    seconds: dict[str, list[float]] = {machine: [] for machine in MACHINES}
    for name in SUITE:
        for machine, options in MACHINES.items():
            report = run_kernel(name, *options)
            ratios[machine].append(report["cycles"] / bound(name, report["operations"], *options))
            seconds[machine].append(report["compile_seconds"])
        yield [name, *(column[-1] for column in ratios.values())]
    yield ["Geometric mean", *map(geometric_mean, ratios.values())]
    yield ["Longest compile (s)", *map(max, seconds.values())]


def main() -> None:
    table(["Cycles / bound", *MACHINES], distances())
    reports = {
        path.stem: {array: run(path, *options) for array, options in ARRAYS.items()}
        for path in sorted((ROOT / "mappings/kernels").glob("*.mlir"))
    }
    columns = [title for array in ARRAYS for title in (f"II on {array}", "Cycles", "Compile (s)")]
    table(["Kernel", "Upstream's II", *columns], mappings(reports))
    table(["Array", "Kernels with each II at its bound", "Longest compile (s)"], summary(reports))
    table(["Cycles for each source iteration, DMA included", *ARRAYS, "Target"], paces(reports))
