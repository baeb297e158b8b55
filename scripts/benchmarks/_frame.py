"""What the benchmarks share."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]


@dataclass(frozen=True)
class Measured:
    output: str
    seconds: float
    cpu_seconds: float
    peak_megabytes: float

    @property
    def report(self) -> Any:
        return json.loads(self.output)


def measure(*command: str | Path, environment: dict[str, str] | None = None) -> Measured:
    """Runs a whole command, which must succeed."""
    start = time.perf_counter()
    env = os.environ | (environment or {})
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=env) as process:
        assert process.stdout
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    if status != 0:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{output}")
    return Measured(output, seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6)


def synapse(*arguments: str | Path, environment: dict[str, str] | None = None) -> Measured:
    return measure(sys.executable, "-m", "synapse", *arguments, environment=environment)


def run(kernel: str | Path, *options: str) -> Any:
    """The report of `synapse run`."""
    return synapse("run", kernel, "--json", *options).report


def table(columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Prints each row as soon as it is measured."""

    def cell(value: Any) -> str:
        if isinstance(value, float):
            return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
        return f"{value:,}" if isinstance(value, int) else str(value)

    print("| " + " | ".join(columns) + " |\n" + "|---" * len(columns) + "|")
    for row in rows:
        print("| " + " | ".join(map(cell, row)) + " |", flush=True)
    print()
