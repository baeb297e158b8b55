"""examples/fpga/ecp5.yaml with its bus, placed and routed on an ECP5-85k of speed grade 8."""

import json
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks._frame import ROOT, synapse, table

TARGET_MHZ = 45
RESOURCES = {
    "TRELLIS_COMB": "LUTs",
    "TRELLIS_FF": "Flip-flops",
    "DP16KD": "Block RAMs",
    "MULT18X18D": "Multipliers",
}


def run_tool(folder: Path, name: str, *arguments: str) -> None:
    """Its log goes to stderr, as routing takes long."""
    command = [str(Path(sys.executable).with_name(f"yowasp-{name}")), *arguments]
    subprocess.run(command, cwd=folder, stdout=sys.stderr, check=True)


def main() -> None:
    subprocess.run([ROOT / "scripts/setup", "fpga"], check=True)
    # The tools run in a sandbox that has a /tmp of its own.
    with TemporaryDirectory(dir=ROOT / "build") as name:
        folder = Path(name)
        synapse("rtl", "--arch", ROOT / "examples/fpga/ecp5.yaml", "--bus", "axi", "-o", folder)
        sources = " ".join((folder / "files.f").read_text().split())
        synthesis = "synth_ecp5 -nowidelut -top synapse_axi -json design.json"
        run_tool(folder, "yosys", "-q", "-p", f"read_verilog -sv -defer {sources}; {synthesis}")
        options = f"--85k --speed 8 --package CABGA756 --freq {TARGET_MHZ} --seed 1"
        # The default placer leaves more congestion than the routers can clear.
        options += " --placer static --json design.json"
        report_anyway = ["--timing-allow-fail", "--report", "report.json"]
        run_tool(folder, "nextpnr-ecp5", *options.split(), *report_anyway)
        report = json.loads((folder / "report.json").read_text())
    (clock,) = report["fmax"].values()
    usage = [report["utilization"][cell] for cell in RESOURCES]
    cells = [f"{each['used']:,} of {each['available']:,}" for each in usage]
    table(["Clock (MHz)", *RESOURCES.values()], [[clock["achieved"], *cells]])
