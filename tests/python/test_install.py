"""The installed command and C++ package, and what release 0.1.0 promised of them."""

import functools
import json
import re
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
RELEASED = ROOT / "tests/install/released"


def output(*command):
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def build(source, folder, prefix):
    options = [f"-DCMAKE_PREFIX_PATH={prefix}", "-DCMAKE_EXE_LINKER_FLAGS=-fuse-ld=mold"]
    output("cmake", source, "-B", folder, "-GNinja", *options)
    output("cmake", "--build", folder)
    return folder


def table(path):
    lines = (line.split() for line in path.read_text().splitlines() if line and line[0] != "#")
    return {first: [word for word in rest if word != "->"] for first, *rest in lines}


def reach(start, edges):
    found, waiting = set(), list(start)
    while waiting:
        if (node := waiting.pop()) not in found:
            found.add(node)
            waiting += edges(node)
    return found


@functools.cache
def includes(folder, header):
    return re.findall(r'#include "(.*)"', (folder / header).read_text())


@functools.cache
def declared(path):
    """The names of a formatted header's namespaces, whose declarations start in column 0."""
    names, scopes = set(), []
    # A namespace of one line holds a forward declaration, and has no closing comment.
    text = re.sub(r"namespace \S+ \{\n.*\n\}\n", "", path.read_text())
    for line in text.splitlines():
        if opened := re.match(r"namespace (\S+) \{", line):
            scopes.append(opened[1])
        elif line.startswith("}  // namespace"):
            scopes.pop()
        elif re.match(r"[\w[]", line):
            head = re.sub(r"\[\[.*?\]\]|//.*|decltype\(auto\)", "", line)
            while re.search(r"<[^<>]*>", head):
                head = re.sub(r"<[^<>]*>", "", head)
            if name := re.search(r"(\w+)( final)?(\(|\[|\{| [={:]|;)", head):
                names.add("::".join([*scopes, name[1]]).removeprefix("synapse::"))
    return names


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("install") / "a prefix"
    # The install builds what `scripts/synapse` leaves out.
    for left_out in ["driver/synapse", "compat/libsynapse_compat.a"]:
        (ROOT / "build/default" / left_out).unlink(missing_ok=True)
    output("cmake", "--install", ROOT / "build/default", "--prefix", folder)
    return folder


@pytest.fixture(scope="module")
def programs(prefix):
    return build(ROOT / "tests/install", prefix.parent / "build", prefix)


def test_the_command_and_the_library_agree(prefix, programs):
    command = json.loads(output(prefix / "bin/synapse", "run", "gemm:8x8x8", "--json"))
    library = json.loads(output(programs / "user"))
    assert command["check"] == library["check"] == "pass"
    assert command["cycles"] == library["cycles"]


def test_the_example_platform_builds_and_runs(prefix, tmp_path):
    platform = build(ROOT / "examples/platform", tmp_path, prefix) / "platform"
    cycles = json.loads(output(prefix / "bin/synapse", "run", "gemm:20x20x20", "--json"))["cycles"]
    assert f"pass: {cycles} cycles in {cycles} ns" in output(platform, "10")
    slow = re.search(r"pass: (\d+) cycles in (\d+) ns", output(platform, "301"))
    assert int(slow[1]) == cycles < int(slow[2])


def test_each_released_target_links_its_functions(programs):
    targets = re.findall(r"void use_(\w+)", (RELEASED / "calls.cpp").read_text())
    assert len(targets) == 9
    for target in targets:
        assert f" use_{target}\n" in output("nm", programs / f"uses_{target}")


def test_a_program_on_a_low_layer_does_not_load_llvm(programs):
    assert output(programs / "low_layer") == "4"
    assert "libLLVM" not in output("readelf", "--dynamic", programs / "low_layer")


def test_each_released_header_gives_the_names_that_it_gave(prefix):
    headers = prefix / "include/synapse"
    own, included = table(RELEASED / "declared.txt"), table(ROOT / "compat/released_includes.txt")
    lost = {}
    for header in own:
        gave = set().union(*(own[h] for h in reach([header], lambda h: included.get(h, []))))
        reached = reach([header], functools.partial(includes, headers))
        if missing := gave.difference(*(declared(headers / h) for h in reached)):
            lost[header] = sorted(missing)
    assert not lost, f"{lost}: name the headers that now declare these in compat/headers.txt"


def test_only_the_listed_headers_and_their_includes_are_installed(prefix):
    headers = prefix / "include/synapse"
    listed = table(ROOT / "compat/headers.txt")
    public = {h for h in set(listed).union(*listed.values()) if not h.startswith("compat/")}
    installed = {str(path.relative_to(headers)) for path in headers.rglob("*.h")}
    assert installed == reach(public, functools.partial(includes, headers))
    assert "inner/compiler/frontend/mlir/module.h" not in installed
    unlisted = {f"inner/compat/{path.name}" for path in ROOT.glob("compat/*.h")} - installed
    assert unlisted == set()


@pytest.mark.parametrize(
    "version, found", [("0.1.0", True), ("0.2.0", True), ("3.0.0", True), ("0.0.9", False)]
)
def test_a_later_version_satisfies_find_package(prefix, tmp_path, version, found):
    text = next(prefix.rglob("SynapseConfigVersion.cmake")).read_text()
    current = re.search(r'set\(PACKAGE_VERSION "(.*)"\)', text)[1]
    (tmp_path / "SynapseConfigVersion.cmake").write_text(text.replace(current, version))
    (tmp_path / "SynapseConfig.cmake").touch()
    (tmp_path / "find.cmake").write_text(
        'find_package(Synapse 0.1 QUIET)\nmessage(STATUS "${Synapse_FOUND}")\n'
    )
    said = output("cmake", f"-DSynapse_DIR={tmp_path}", "-P", tmp_path / "find.cmake")
    assert said == f"-- {found:d}\n"
