"""How long the first RTL run of an array takes to Verilate and build, with an empty cache."""

import tempfile
from typing import Any

from benchmarks._frame import synapse, table


def first_run(array: str) -> list[Any]:
    with tempfile.TemporaryDirectory() as cache:
        command = ["run", "gemm:16x16x16", "--array", array, "--engine", "rtl"]
        cold = synapse(*command, environment={"XDG_CACHE_HOME": cache})
        warm = synapse(*command, environment={"XDG_CACHE_HOME": cache})
    return [array, cold.seconds, cold.cpu_seconds, cold.peak_megabytes, warm.seconds]


def main() -> None:
    columns = ["Array", "First run (s)", "Its CPU time (s)", "Peak MB", "Second run (s)"]
    table(columns, map(first_run, ["4x4", "16x16"]))
