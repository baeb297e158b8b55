"""Runs of the 30 kernels of scripts/suite, at their medium sizes."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks._frame import run, synapse
from suite.bound import needs
from suite.polybench import SUITE

UNITS = {
    "f32": {"+": "fadd", "-": "fsub", "*": "fmul", "/": "fdiv"},
    "i32": {"+": "add", "-": "sub", "*": "mul", "/": "div"},
}


def run_kernel(name: str, *options: str) -> Any:
    with TemporaryDirectory() as folder:
        path = Path(folder, f"{name}.mlir")
        path.write_text(SUITE[name].text())
        return run(path, "--no-host", *options)


def bound(name: str, operations: int, *options: str) -> float:
    """On the machine that the options describe."""
    machine = synapse("arch", "--json", *options).report
    # A latency includes the hop to a neighbour, which a chain on one tile does without.
    latencies = {
        operator: max(1, machine["operations"][unit]["latency"] - 1)
        for operator, unit in UNITS[SUITE[name].element_type].items()
    }
    least = needs(SUITE[name], latencies)
    transfers: float = least.bytes / machine["main_memory"]["bytes_per_cycle"]
    return max(operations / len(machine["tiles"]), transfers, least.chain)
