"""What the bus costs in cycles, and the core against the array."""

import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks._frame import ROOT, run, synapse, table


def bus_row(arch: str, array: str) -> list[str | int]:
    model, soc = (
        run("gemm:128x128x128", "--arch", arch, "--array", array, "--engine", engine)["cycles"]
        for engine in ("systemc", "soc")
    )
    return [f"{arch}, {array}", model, soc, f"{soc / model - 1:+.2%}"]


def main() -> None:
    subprocess.run([ROOT / "scripts/setup", "soc"], check=True)
    machines = [("neura", "4x4"), ("asic", "4x4"), ("asic", "8x8")]
    table(
        ["128-cubed GEMM on", "Model's cycles", "Cycles over AXI", "Difference"],
        (bus_row(*machine) for machine in machines),
    )
    with TemporaryDirectory() as folder:
        header = Path(folder) / "gemm.h"
        synapse("compile", "gemm:64x64x64", "--arch", "asic", "--emit", "header", "-o", header)
        race = synapse("soc", ROOT / "examples/soc/gemm_race.c", "-I", folder, "--arch", "asic")
    rows = (line.split(":") for line in race.output.splitlines())
    table(["64-cubed GEMM on asic, 4x4", "Count"], ([a.capitalize(), int(b)] for a, b in rows))
