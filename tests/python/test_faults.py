"""Faults around Synapse end in a message or a recovery, with nothing half-written."""

import csv
import os
import resource
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

SWEEP = "workloads: [gemm:4x4x4]\nsweep: {array: 2x2}"


def without(*tools):
    """An environment with an empty cache, whose PATH lacks these tools."""
    Path("bin").mkdir()
    for tool in {
        "verilator",
        "verilator_bin",
        "perl",
        "g++",
        "cc",
        "clang-19",
        "yosys",
        "sta",
    } - set(tools):
        Path("bin", tool).symlink_to(shutil.which(tool))
    Path("bin/synapse").symlink_to(shutil.which("synapse"))
    return os.environ | {"PATH": os.path.abspath("bin"), "XDG_CACHE_HOME": os.path.abspath("cache")}


def test_a_truncated_image(cli):
    cli("compile gemm:4x4x4 -o k.syn")
    os.truncate("k.syn", os.path.getsize("k.syn") // 2)
    assert "k.syn is truncated" in cli.refusal("run k.syn")


@pytest.mark.parametrize(
    "line, output",
    [
        ("compile gemm:4x4x4 -o out/k.syn", "k.syn"),
        ("run gemm:8x64x64 --out out", "arg0.npy"),
        ("run gemm:99x9x9 --block i=4 --trace out/t.json", "t.json"),
        ("run gemm:9x9x9 --trace out/t.vcd", "t.vcd"),
        ("run gemm:9x9x9 --report out/r.html", "r.html"),
        ("rtl -o out", "mine.txt"),
        ("explore sweep.yaml --out out", "results.csv"),
    ],
)
def test_a_full_disk_leaves_the_old_output(cli, line, output):
    Path("sweep.yaml").write_text(SWEEP)
    Path("out").mkdir()
    Path("out", output).write_text("old")

    def fill_the_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1200, 1200))

    assert "out/" in cli.refusal(line, preexec_fn=fill_the_disk)
    left = {file.name: file.read_text() for file in Path("out").iterdir() if file.stat().st_size}
    assert left == {output: "old"}


@pytest.mark.parametrize(
    "tool, line",
    [
        ("verilator", "run gemm:2x2x2 --array 1x1 --engine rtl"),
        ("g++", "run gemm:2x2x2 --array 1x1 --engine rtl"),
        ("cc", "run gemm:2x2x2 --engine cpu"),
        ("yosys", "explore sweep.yaml --out out"),
    ],
)
def test_a_missing_tool_is_named(cli, tool, line):
    Path("sweep.yaml").write_text(SWEEP)
    env = without(tool)
    package = "gcc" if tool == "cc" else tool
    (missing,) = [
        line for line in cli("doctor", 1, env=env).stdout.splitlines() if line.startswith("missing")
    ]
    assert missing.endswith(f"apt-get install {package}")
    message = cli.refusal(line, env=env)
    assert tool in message and package in message.lower().split("install")[-1]


def test_a_cache_that_cannot_be_written(cli):
    cli("doctor")
    Path("file").touch()
    env = os.environ | {"XDG_CACHE_HOME": os.path.abspath("file")}
    assert "XDG_CACHE_HOME" in cli("doctor", 1, env=env).stdout
    assert "XDG_CACHE_HOME" in cli.refusal("run gemm:2x2x2 --engine rtl", env=env)


def test_two_runs_share_a_build_and_a_damaged_one_is_made_again(cli, monkeypatch):
    cache = Path("""it's a "cache" $HOME""").absolute()
    monkeypatch.setenv("XDG_CACHE_HOME", str(cache))
    line = "run gemm:3x3x3 --array 1x1 --engine both"
    runs = [subprocess.Popen(["synapse", *line.split()], stderr=subprocess.PIPE) for _ in range(2)]
    assert sorted(b"Building" in run.communicate()[1] for run in runs) == [False, True]
    assert [run.returncode for run in runs] == [0, 0]
    (library,) = cache.glob("synapse/rtl/*/rtl.so")
    os.truncate(library, 5000)
    assert "Building" in cli(line).stderr


def test_a_build_that_was_killed_is_not_served(cli, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", os.path.abspath("cache"))
    code = """if True:
        import os, pathlib, sys
        from synapse._core import driver
        def build(folder):
            pathlib.Path(os.fsdecode(folder), sys.argv[1]).touch()
            if sys.argv[1] == "half": os._exit(0)
        print(sorted(os.listdir(driver.cached_folder("kind", "key", build))))
    """
    seen = [subprocess.check_output([sys.executable, "-c", code, f]) for f in ("half", "a", "b")]
    assert seen == [b"", b"[b'a', b'checksum']\n", b"[b'a', b'checksum']\n"]


def test_a_damaged_record_of_a_sweep(cli):
    Path("sweep.yaml").write_text(SWEEP)
    Path("finished.sqlite").write_text("not a database" * 99)
    assert "delete it and rerun" in cli.refusal("explore sweep.yaml --out .")


def test_paths_with_spaces_and_quotes(cli):
    folder = Path("""a b'c"d $x;é""")
    folder.mkdir()
    shutil.copy(Path(__file__).parents[2] / "mappings/kernels/axpy.mlir", folder / "k.mlir")
    (folder / "a.yaml").write_text(cli("arch --array 2x2 --yaml").stdout)
    (folder / "s.yaml").write_text("workloads: [k.mlir]\narch: a.yaml")
    at = shlex.quote(str(folder))
    cli(f"compile {at}/k.mlir --arch {at}/a.yaml -o {at}/k.syn")
    cycles = cli.report(f"{at}/k.syn --engine both --out {at} --trace {at}/t.json")["cycles"]
    cli(f"explore {at}/s.yaml --out {at}")
    (row,) = csv.DictReader((folder / "results.csv").read_text().splitlines())
    assert f"{cycles:,}" in subprocess.check_output(row["command"], shell=True, text=True)
    assert all((folder / name).exists() for name in ("arg0.npy", "t.json", "report.html"))
