"""A sweep from its file to its results."""

import hashlib
import os
import sqlite3
import tempfile
from collections.abc import Callable, Iterable, Mapping
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import yaml

from synapse._core import UserError, driver
from synapse.arch import Arch, FilePath, encode_path
from synapse.sweeps import rows as table
from synapse.sweeps.jobs import OK, AreaJob, Job, LayerJob, Result, RunJob, layer_fusion, with_macs
from synapse.sweeps.rows import Row
from synapse.sweeps.store import Store, advice, file_digest
from synapse.sweeps.sweep import Point, Sweep, load_sweep, parse_sweep
from synapse.sweeps.workers import complete, open_workers
from synapse.sweeps.workloads import Kernel, Workload

MAX_JOBS = 1024

Complete = Callable[[Iterable[Job], str], dict[Job, Result]]
Library = tuple[str | None, str]
"""A Liberty file's path and digest."""


def explore(
    sweep: FilePath | Mapping[str, Any],
    out: FilePath,
    *,
    jobs: int = 0,
    scheduler: str | None = None,
    verify: int = 0,
    liberty: FilePath | None = None,
    energy_table: FilePath | None = None,
    progress: bool | None = None,
) -> list[Row]:
    """Run a sweep, given as a file or as a dictionary of the file's keys.

    Writes `results.csv` and `report.html` in the folder `out`, and returns the rows, which
    `pandas.DataFrame` takes. The keywords are the options of `synapse explore`; by default there
    is a progress bar only on a terminal.
    """
    from synapse.reports.sweep import write_report

    if not 0 <= jobs <= MAX_JOBS:
        raise UserError(f"--jobs {jobs}: give at most {MAX_JOBS} processes, or 0 for each core")
    if verify < 0:
        raise UserError(f"--verify {verify}: give the number of points to verify")
    plan = _read(sweep)
    prices = driver.energy_prices(encode_path(energy_table))
    library = _library(liberty)
    folder = Path(out)
    database = folder / "finished.sqlite"
    _require_writable(folder, database)
    try:
        with open_workers(jobs, scheduler) as workers, closing(Store(database)) as store:
            finish = partial(complete, store=store, workers=workers, progress=progress)
            study = _Study(plan, folder, prices, finish)
            # Areas go first, as only they can fail for the whole sweep.
            study.measure_areas(library)
            study.time_workloads()
            study.verify(verify)
    except sqlite3.Error as error:
        raise UserError(f"{database}: {error}; {advice(error)}") from None

    rows = [entry.row for entry in study.entries]
    table.write_csv(folder / "results.csv", rows)
    if layers := study.layer_rows():
        table.write_csv(folder / "results_by_layer.csv", layers)
    else:
        (folder / "results_by_layer.csv").unlink(missing_ok=True)
    write_report(folder / "report.html", plan.name, list(plan.points[0].values), rows)
    return rows


def _require_writable(folder: Path, database: Path) -> None:
    """SQLite does not say why it cannot open a file."""
    action = f"make the folder {folder}"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        action = f"write in the folder {folder}"
        tempfile.TemporaryFile(dir=folder).close()
        action = f"write {database}"
        if database.exists():
            database.open("r+b").close()
    except OSError as error:
        raise UserError(
            f"cannot {action}: {error.strerror}; give --out a folder that you can write"
        ) from None


def _read(sweep: FilePath | Mapping[str, Any]) -> Sweep:
    if not isinstance(sweep, Mapping):
        return load_sweep(Path(sweep))
    return parse_sweep(yaml.safe_dump(_plain(sweep), sort_keys=False), "<sweep>", Path())


def _library(liberty: FilePath | None) -> Library:
    if not liberty:
        return None, ""
    try:
        return str(Path(liberty).resolve()), file_digest(Path(liberty))
    except OSError as error:
        raise UserError(f"cannot read the Liberty file {liberty}: {error.strerror}") from None


def _plain(value: Any) -> Any:
    """Paths, ranges and NumPy's values as YAML can hold them."""
    if isinstance(value, Mapping):
        return {key: _plain(inner) for key, inner in value.items()}
    if isinstance(value, Iterable) and not isinstance(value, str):
        return [_plain(inner) for inner in value]
    if isinstance(value, Arch):
        raise TypeError("a sweep's `arch` is a file; write arch.to_yaml() to one")
    return str(value) if value is not None else None


@dataclass
class _Entry:
    """One workload at one point."""

    workload: Workload
    point: Point
    jobs: list[RunJob]
    row: Row


class _Study:
    def __init__(
        self, sweep: Sweep, folder: Path, prices: dict[str, float], finish: Complete
    ) -> None:
        self.sweep = sweep
        self.folder = folder
        self.prices = prices
        self.finish = finish
        self.results: dict[Job, Result] = {}
        self.entries = [
            _Entry(workload, point, _run_jobs(workload, point), _blank_row(workload, point))
            for workload in sweep.workloads
            for point in sweep.points
        ]
        kernels = {kernel for workload in sweep.workloads for kernel in workload.kernels}
        self.arguments = {kernel: self._argument(kernel) for kernel in kernels}

    def measure_areas(self, library: Library) -> None:
        jobs = {p.arch: AreaJob(_hardware(p.arch), *library) for p in self.sweep.points if p.arch}
        areas = self.finish(jobs.values(), "area")
        if failure := next((a["status"] for a in areas.values() if a["status"] != OK), None):
            raise UserError(f"cannot measure an area: {failure}; rerun with fewer --jobs")
        for entry in self.entries:
            if entry.point.arch:
                entry.row |= areas[jobs[entry.point.arch]]

    def time_workloads(self) -> None:
        # The YAML ends with the memories, so jobs that share placements and routes are neighbours.
        jobs = (job for entry in self.entries for job in entry.jobs)
        self.results = self.finish(sorted(jobs, key=lambda job: (job.kernel, job.arch)), "timing")
        for entry in self.entries:
            if entry.point.arch:
                entry.row |= self._figures(entry.point, entry.workload.kernels, entry.jobs)
        for workload in self.sweep.workloads:
            table.mark_pareto([e.row for e in self.entries if e.workload is workload])

    def verify(self, count: int) -> None:
        """Takes the smallest Pareto points, whose RTL builds soonest."""
        front = [entry for entry in self.entries if entry.row["pareto"]]
        chosen = sorted(front, key=lambda entry: entry.row["area"])[:count]
        results = self.finish((replace(j, verify=True) for e in chosen for j in e.jobs), "rtl")
        for entry in chosen:
            runs = [results[replace(job, verify=True)] for job in entry.jobs]
            verdict = next((run["status"] for run in runs if run["status"] != OK), "pass")
            if verdict == "pass":
                entry.row["rtl_cycles"] = sum(
                    kernel.count * run["engines"]["rtl"]["cycles"]
                    for kernel, run in zip(entry.workload.kernels, runs, strict=True)
                )
                if entry.row["rtl_cycles"] != entry.row["cycles"]:
                    verdict = "the RTL's cycles differ"
            entry.row["verified"] = verdict

    def layer_rows(self) -> list[Row]:
        columns = ("status", "cycles", "utilization", "macs", "chosen_dataflow", "command")
        traffic = ("dram_read_bytes", "dram_write_bytes", "energy_pj")
        rows = []
        for entry in self.entries:
            if not entry.jobs or (len(entry.jobs) < 2 and not entry.workload.kernels[0].layer):
                continue
            for kernel, job in zip(entry.workload.kernels, entry.jobs, strict=True):
                figures = self._figures(entry.point, [replace(kernel, count=1)], [job])
                rows.append(
                    {"workload": entry.workload.name, "layer": kernel.name, "count": kernel.count}
                    | table.swept(entry.point)
                    | {column: figures.get(column) for column in columns + traffic}
                    | {"operator": kernel.layer.operator if kernel.layer else None}
                )
        return rows

    def _figures(self, point: Point, kernels: Iterable[Kernel], jobs: list[RunJob]) -> Row:
        runs = [
            (
                kernel,
                with_macs(self.results[job], kernel.layer.macs)
                if kernel.layer
                else self.results[job],
            )
            for kernel, job in zip(kernels, jobs, strict=True)
        ]
        first, result = runs[0]
        options = ["--function", first.function] if first.function else []
        for name, size in first.layer.dims if first.layer else ():
            options += ["--dim", f"{name}={size}"]
        options += ["--engine", "timing" if first.layer else result.get("engine", "timing")]
        names = [self.arguments.get(kernel, kernel.text) for kernel, _ in runs]
        row = {"command": table.command(self.sweep, point, list(dict.fromkeys(names)), options)}
        for kernel, result in runs:
            if result["status"] != OK:
                reason = result["status"].replace("<string>", kernel.name)
                return row | {"status": f"{kernel.name}: {reason}" if len(runs) > 1 else reason}
        return row | table.totals([(result, kernel.count) for kernel, result in runs], self.prices)

    def _argument(self, kernel: Kernel) -> str:
        """What `synapse run` takes. A recorded TileArray program is saved for it as MLIR."""
        if not kernel.is_mlir or kernel.path:
            return str(kernel.path or kernel.text)
        text = kernel.text.encode()
        path = self.folder / f"program_{hashlib.sha256(text).hexdigest()[:8]}.mlir"
        driver.write_file(os.fsencode(path), text)
        return str(path)


def _hardware(arch: str) -> str:
    """Main memory is outside the chip, so points that differ only there share one area."""
    memory = {"main_memory.bytes_per_cycle": 1, "main_memory.latency": 0}
    return Arch(yaml=arch, settings=memory).to_yaml()


def _run_jobs(workload: Workload, point: Point) -> list[RunJob]:
    if not point.arch:
        return []
    arch = point.arch
    dataflow = point.values.get("dataflow", "auto")
    choice = point.values.get("fuse")
    fuse = "on" if choice == "on" else choice != "off"
    return [
        LayerJob(
            k.text, False, "", arch, dataflow, layer_fusion(choice or "auto", k.layer.is_attention)
        )
        if k.layer
        else RunJob(k.text, k.is_mlir, k.function, arch, dataflow, fuse)
        for k in workload.kernels
    ]


def _blank_row(workload: Workload, point: Point) -> Row:
    row: Row = {"workload": workload.name} | table.swept(point)
    return row | dict.fromkeys(table.COLUMNS) | {"status": point.refusal, "pareto": False}
