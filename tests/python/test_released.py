"""The Python names, flags, keys and stored files of release 0.1.0."""

import csv
import enum
import functools
import importlib
import inspect
import json
import shutil
from pathlib import Path

import pytest

RELEASED = Path(__file__).resolve().parents[1] / "install/released"
NAMES = json.loads((RELEASED / "names.json").read_text())


def words(prefix):
    found = {word.removeprefix(prefix) for word in NAMES["words"] if word.startswith(prefix)}
    assert found
    return found


def keys(value, path=""):
    if isinstance(value, list):
        for item in value:
            yield from keys(item, f"{path}[]")
    elif isinstance(value, dict):
        for key, inner in value.items():
            yield f"{path}.{key}"[1:]
            yield from keys(inner, f"{path}.{key}")


def takes(function, released):
    """Whether each call with the released parameters, by name or by position, still binds."""
    now = inspect.signature(function).parameters.values()
    positional = [p.name for p in now if p.kind <= p.POSITIONAL_OR_KEYWORD]
    kept = [name for name in released if name in positional]
    required = {p.name for p in now if p.default is p.empty and not str(p).startswith("*")}
    return positional[: len(kept)] == kept and required <= set(released) <= {p.name for p in now}


def test_python_names_keep_their_parameters():
    changed = []
    for name, parameters in NAMES["python"].items():
        module, path = name.split(":")
        found = functools.reduce(getattr, path.split("."), importlib.import_module(module))
        # An enumeration's parameters are Python's own, and vary with its version.
        if parameters and not isinstance(found, enum.EnumMeta) and not takes(found, parameters):
            changed.append(name)
    assert changed == []


@pytest.mark.parametrize("command", sorted({w.split()[0] for w in NAMES["words"] if " --" in w}))
def test_a_command_keeps_its_flags(cli, command):
    offered = cli(f"{command} --help").stdout.replace(",", " ").split()
    assert words(f"{command} ") - set(offered) == set()


@pytest.mark.parametrize("line", ["arch", "run gemm:8x8x8"])
def test_json_keeps_its_keys(cli, line):
    printed = json.loads(cli(f"{line} --json").stdout)
    assert words(line.split()[0] + ".") - set(keys(printed)) == set()


def test_a_sweep_keeps_its_columns(cli):
    Path("sweep.yaml").write_text(
        "workloads: ['gemm:8x8x8']\nsweep: {array: [2x2], main_memory.bytes_per_cycle: [32]}\n"
    )
    cli("explore sweep.yaml --out out")
    with open("out/results.csv") as file:
        assert words("csv ") - set(next(csv.reader(file))) == set()


@pytest.mark.parametrize("image, cycles", [("gemm.syn", 1463), ("mixed.syn", 241)])
def test_an_image_runs_in_the_same_cycles(cli, image, cycles):
    report = cli.report(f"'{RELEASED / image}'")
    assert (report["check"], report["cycles"]) == ("pass", cycles)


def test_an_architecture_opens(cli):
    report = cli.report(f"gemm:8x8x8 --arch '{RELEASED / 'arch.yaml'}'")
    assert (report["check"], report["architecture"]) == ("pass", "3x3 torus")


def test_an_rtl_folder_equals_the_model(cli):
    shutil.unpack_archive(RELEASED / "rtl.tar.gz", "rtl")
    report = cli.report("gemm:5x6x7 --arch rtl/architecture.yaml --rtl rtl --engine both")
    assert report["check"] == "pass"
    assert report["engines"]["rtl"]["cycles"] == report["engines"]["systemc"]["cycles"]


def test_an_rtl_folder_is_written_again_unless_it_was_edited(cli):
    shutil.unpack_archive(RELEASED / "rtl.tar.gz", "kept")
    shutil.copytree("kept", "edited")
    top = Path("kept/synapse_top.sv").read_text()
    cli("rtl --array 2x2 -o kept")
    assert Path("kept/synapse_top.sv.old").read_text() == top
    assert not Path("kept/synapse_fpu.sv").exists()
    Path("kept/synapse_top.sv").write_text(top)
    assert "synapse_top.sv" in cli.refusal("rtl --array 2x2 -o kept")
    tile = Path("edited/synapse_tile.sv")
    tile.write_text(tile.read_text() + "// Mine.\n")
    assert "synapse_tile.sv" in cli.refusal("rtl --array 2x2 -o edited")
    assert tile.read_text().endswith("// Mine.\n")
