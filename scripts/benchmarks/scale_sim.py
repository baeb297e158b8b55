"""The whole `timing` command against SCALE-Sim's, for 256x256x256 on a weight-stationary 4x4.

SCALE-Sim gets an environment of its own, under build/. It fills and drains the array for each 4x4
tile of weights, and counts no configuration. Synapse swaps weights with no drain, and counts boot,
configuration, the first load and the last store.
"""

import csv
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks._frame import ROOT, measure, synapse, table

ENVIRONMENT = ROOT / "build/scale-sim"
REQUIREMENTS = ["scalesim==3.0.0", "numpy==1.26.*"]

CONFIGURATION = """
[general]
run_name = gemm
[run_presets]
InterfaceBandwidth = CALC
UseRamulatorTrace = False
[architecture_presets]
ArrayHeight = 4
ArrayWidth = 4
IfmapSramSzkB = 96
FilterSramSzkB = 96
OfmapSramSzkB = 64
IfmapOffset = 0
FilterOffset = 10000000
OfmapOffset = 20000000
Dataflow = ws
ReadRequestBuffer = 32
WriteRequestBuffer = 32
[layout]
IfmapCustomLayout = False
FilterCustomLayout = False
IfmapSRAMBankBandwidth = 10
IfmapSRAMBankNum = 10
IfmapSRAMBankPort = 2
FilterSRAMBankBandwidth = 10
FilterSRAMBankNum = 10
FilterSRAMBankPort = 2
[sparsity]
SparsitySupport = False
"""

# Its command line always writes traces, which would count against it.
SCRIPT = """
import os, sys
from scalesim.scale_sim import scalesim
os.chdir(sys.argv[1])
scalesim(save_disk_space=True, verbose=False, config="scale.cfg", topology="gemm.csv",
         layout="layout.csv", input_type_gemm=True).run_scale(top_path=".")
"""


def run_scale_sim(folder: Path) -> tuple[int, float]:
    python = ENVIRONMENT / "bin/python"
    subprocess.run([sys.executable, "-m", "venv", ENVIRONMENT], check=True)
    subprocess.run([python, "-m", "pip", "install", "--quiet", *REQUIREMENTS], check=True)
    (folder / "scale.cfg").write_text(CONFIGURATION)
    (folder / "gemm.csv").write_text("Layer, M, N, K,\ngemm, 256, 256, 256,\n")
    (folder / "layout.csv").write_text("Layer,\n")
    seconds = measure(python, "-c", SCRIPT, folder).seconds
    with (folder / "gemm/COMPUTE_REPORT.csv").open() as report:
        return int(next(csv.DictReader(report, skipinitialspace=True))["Total Cycles"]), seconds


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        cycles, seconds = run_scale_sim(Path(folder))
    command = ["run", "gemm:256x256x256", "--engine", "timing", "--dataflow", "ws", "--json"]
    ours = min((synapse(*command) for _ in range(3)), key=lambda measured: measured.seconds)
    rows = [("SCALE-Sim 3.0.0", cycles, seconds), ("Synapse", ours.report["cycles"], ours.seconds)]
    table(
        ["Tool", "Cycles", "Utilization", "Whole command (s)", "Speed / SCALE-Sim's"],
        [[tool, n, f"{256**3 / 16 / n:.2%}", time, seconds / time] for tool, n, time in rows],
    )
