"""Proves the properties in rtl/formal of a folder that `synapse rtl` wrote.

Yosys turns each into a circuit, and ABC's PDR proves it for every power-up state and for runs of
any length.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

PROPERTIES = Path(__file__).resolve().parents[1] / "rtl" / "formal"
TO_CIRCUIT = (
    "proc; flatten; memory_collect; memory_map; opt_clean; setundef -undriven -anyseq; techmap; "
    "setundef -anyseq; dffunmap; aigmap; opt_clean; write_aiger -zinit circuit.aig"
)


def prove(harness: Path, rtl: Path) -> str | None:
    """Returns why the property is not proved, if it is not."""
    with tempfile.TemporaryDirectory() as folder:
        # Yosys scripts cannot quote every path, so the sources are copied.
        work = shutil.copytree(rtl, Path(folder) / "rtl")
        shutil.copy(harness, work)
        sources = " ".join((work / "files.f").read_text().split())
        script = (
            f"read_verilog -sv -formal -defer {sources} {harness.name}; "
            f"hierarchy -check -top {harness.stem}; {TO_CIRCUIT}"
        )
        for command in [
            ["yosys", "-q", "-p", script],
            ["yosys-abc", "-c", "read circuit.aig; fold; strash; scleanup; dc2; pdr -C 1000000"],
        ]:
            done = subprocess.run(command, cwd=work, capture_output=True, text=True)
            if done.returncode != 0:
                return done.stderr.strip()
    return None if "Property proved" in done.stdout else done.stdout.strip().splitlines()[-1]


def main() -> int:
    harnesses = {file.stem.removeprefix("prove_"): file for file in sorted(PROPERTIES.iterdir())}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rtl", type=Path, metavar="DIR")
    parser.add_argument("--only", action="append", choices=harnesses)
    arguments = parser.parse_args()
    if not (arguments.rtl / "files.f").is_file():
        parser.error(f"{arguments.rtl} has no files.f; name a folder that `synapse rtl -o` wrote")
    failed = False
    for name in arguments.only or harnesses:
        problem = prove(harnesses[name], arguments.rtl)
        print(f"{name}: {'proved' if problem is None else 'NOT PROVED: ' + problem}", flush=True)
        failed = failed or problem is not None
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
