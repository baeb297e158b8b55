import json
import re
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def output(*command):
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_cmake_installs_the_command_and_a_package(tmp_path):
    prefix, build = tmp_path / "prefix", tmp_path / "build"
    output("cmake", "--install", ROOT / "build/default", "--prefix", prefix)
    command = json.loads(output(prefix / "bin/synapse", "run", "gemm:8x8x8", "--json"))
    output("cmake", ROOT / "tests/install", "-B", build, "-GNinja", f"-DCMAKE_PREFIX_PATH={prefix}")
    output("cmake", "--build", build)
    library = json.loads(output(build / "user"))
    assert command["check"] == library["check"] == "pass"
    assert command["cycles"] == library["cycles"]

    platform = tmp_path / "platform"
    source = ROOT / "examples/platform"
    output("cmake", source, "-B", platform, "-GNinja", f"-DCMAKE_PREFIX_PATH={prefix}")
    output("cmake", "--build", platform)
    cycles = json.loads(output(prefix / "bin/synapse", "run", "gemm:20x20x20", "--json"))["cycles"]
    assert f"pass: {cycles} cycles in {cycles} ns" in output(platform / "platform", "10")
    slow = re.search(r"pass: (\d+) cycles in (\d+) ns", output(platform / "platform", "301"))
    assert int(slow[1]) == cycles < int(slow[2])
