"""Ctrl-C ends a build at once, and no tool outlives Synapse."""

import os
import select
import signal
import subprocess
import sys
from pathlib import Path

import pytest

RTL = "run gemm:2x2x2 --array 1x1 --engine rtl"
# Like a compiler's driver, it leaves the work to a child, which here also ignores polite signals.
HANGING_TOOL = """#!/bin/sh
(trap '' INT TERM; echo started; exec sleep 600) >"$ALIVE" &
wait
"""


@pytest.fixture
def start(cli, monkeypatch):
    """Starts a command, and returns once it hangs in the tool. Afterwards that must have ended."""
    Path("bin").mkdir()
    Path("sweep.yaml").write_text("workloads: [gemm:4x4x4]\nsweep: {array: 1x1}")
    os.mkfifo("alive")
    alive = os.open("alive", os.O_RDONLY | os.O_NONBLOCK)
    monkeypatch.setenv("ALIVE", os.path.abspath("alive"))
    monkeypatch.setenv("XDG_CACHE_HOME", os.path.abspath("cache"))
    monkeypatch.setenv("PATH", os.path.abspath("bin"), prepend=os.pathsep)
    started = []

    def heard():
        assert select.select([alive], [], [], 60)[0], "the tool neither spoke nor ended"
        return os.read(alive, 4096)

    def start_command(tool, *command):
        Path("bin", tool).write_text(HANGING_TOOL)
        Path("bin", tool).chmod(0o755)
        started.append(
            subprocess.Popen(command, stderr=subprocess.PIPE, text=True, start_new_session=True)
        )
        assert heard()
        return started[-1]

    yield start_command
    for process in started:
        process.kill()
        process.communicate()
    # A pipe ends when its last writer does.
    while heard():
        pass
    os.close(alive)


def unfinished_entries():
    return [path for path in Path("cache").glob("synapse/*/*/") if path.is_dir()]


# A terminal signals the whole group, and `kill` only the command.
@pytest.mark.parametrize("send", [os.killpg, os.kill])
@pytest.mark.parametrize(
    "tool, line",
    [
        ("verilator", RTL),
        ("gcc", "run gemm:2x2x2 --engine cpu"),
        ("yosys", "explore sweep.yaml --out out"),
        ("verilator", "regress --array 1x1 --jobs 2"),
    ],
)
def test_ctrl_c_in_a_tool_exits_130(start, tool, line, send):
    process = start(tool, "synapse", *line.split())
    send(process.pid, signal.SIGINT)
    assert process.communicate(timeout=60)[1].endswith("synapse: interrupted\n")
    assert process.returncode == 130


def test_ctrl_c_among_parallel_compilers_leaves_nothing_in_the_cache(start):
    process = start("g++", "synapse", *RTL.split())
    process.send_signal(signal.SIGINT)
    assert process.wait(timeout=60) == 130 and unfinished_entries() == []


def test_a_killed_run_takes_its_tools_along(start):
    process = start("verilator", "synapse", *RTL.split())
    process.kill()
    assert process.wait() == -signal.SIGKILL


@pytest.mark.parametrize(
    "tool, call",
    [
        ("verilator", "synapse.run('gemm:2x2x2', engine='rtl')"),
        ("yosys", "synapse.area.measure_area(synapse.Arch(array=(1, 1)))"),
    ],
)
def test_python_gets_one_keyboard_interrupt(start, tool, call):
    code = (
        f"import synapse\ntry: {call}\nexcept KeyboardInterrupt as e: exit(7 + bool(e.__context__))"
    )
    process = start(tool, sys.executable, "-c", code)
    process.send_signal(signal.SIGINT)
    assert process.wait(timeout=60) == 7
