"""The graph and mapping files, and the example mapper that works from them."""

import json
import subprocess
import sys
import xml.etree.ElementTree as ElementTree
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
KERNELS = ROOT / "mappings/kernels"

SCALE = """
func.func @scale(%x: memref<7xi32>, %y: memref<7xi32>) {
  %three = arith.constant 3 : i32
  affine.for %i = 0 to 2 {
    %v = affine.load %x[%i] : memref<7xi32>
    %w = arith.muli %v, %three : i32
    affine.store %w, %y[%i] : memref<7xi32>
  }
  return
}
"""


def kernel_named(name):
    return name if name.startswith("gemm") else str(KERNELS / name.replace(" ", ".mlir ", 1))


def emitted(cli, kernel, form):
    return json.loads(cli(f"compile {kernel} --emit {form}").stdout)


def report_with(cli, kernel, mapping):
    Path("m.json").write_text(json.dumps(mapping))
    report = cli.report(f"{kernel} --mapping m.json")
    assert report["check"] == "pass"
    assert [k["ii"] for k in report["kernels"]] == [p["ii"] for p in mapping["programs"]]
    return report


def without_routes(mapping):
    programs = [{k: v for k, v in p.items() if k != "routes"} for p in mapping["programs"]]
    return mapping | {"programs": programs}


@pytest.mark.parametrize(
    "name", ["cnn ", "triangular_solve ", "spmv --array 2x2", "gemm:9x8x7:f32 --dataflow os"]
)
def test_an_emitted_mapping_gives_the_same_cycles(cli, name):
    kernel = kernel_named(name)
    mapping = emitted(cli, kernel, "mapping")
    assert report_with(cli, kernel, mapping)["cycles"] == cli.report(kernel)["cycles"]
    assert emitted(cli, f"{kernel} --mapping m.json", "mapping") == mapping
    report_with(cli, kernel, without_routes(mapping))


@pytest.mark.parametrize(
    "name",
    [
        "fir ",
        "histogram ",
        "prefix_sum --array 1x1",
        "triangular_solve --topology torus",
        "gemm:8x8x8 --dataflow ws",
        "gemm:8x8x8 --dataflow os",
        "gemm:8x8x8:f32 --dataflow os --set operations.fadd.latency=3",
    ],
)
def test_the_example_mapper(cli, name):
    kernel = kernel_named(name)
    cli(f"compile {kernel} --emit graph -o graph.json")
    example = [sys.executable, ROOT / "examples/mapper/greedy.py", "graph.json"]
    mapping = json.loads(subprocess.check_output(example))
    report_with(cli, kernel, without_routes(mapping))
    cycles = report_with(cli, kernel, mapping)["cycles"]
    cli(f"compile {kernel} --mapping m.json -o k.syn")
    assert cli.report("k.syn")["cycles"] == cycles


@pytest.mark.parametrize("name", ["triangular_solve ", "gemm:8x8x8 --dataflow os", "gemm:8x8x8"])
def test_the_built_in_mapping_keeps_the_graphs_rules(cli, name):
    graph, mapping = (emitted(cli, kernel_named(name), form) for form in ("graph", "mapping"))
    units = {tuple(tile["at"]): set(tile["units"]) for tile in graph["array"]["tiles"]}
    for program, mapped in zip(graph["programs"], mapping["programs"], strict=True):
        places, ii = mapped["placements"], mapped["ii"]
        assert program["bounds"]["min_ii"] <= ii <= graph["array"]["max_ii"]
        for node, place in zip(program["nodes"], places, strict=True):
            assert set(node["units"]) <= units[tuple(place["tile"])]
            assert node["tile"] in (None, place["tile"])
        for edge in program["edges"] + program["orderings"]:
            source, user = places[edge["from"]], places[edge["to"]]
            travel = sum(abs(a - b) for a, b in zip(source["tile"], user["tile"], strict=True))
            travel = max(travel, edge["min_travel"]) if edge.get("routed") else 0
            assert user["time"] + edge["distance"] * ii >= source["time"] + edge["latency"] + travel


def scale_mapping(**changes):
    """A load, a multiplication and a store, each given as (x, y, time)."""
    places = {"load": (0, 0, 0), "mul": (1, 0, 1), "store": (0, 0, 2)}
    places = [changes.pop(name, place) for name, place in places.items()]
    placements = [{"node": n, "tile": p[:2], "time": p[2]} for n, p in enumerate(places) if p]
    program = {"name": "scale", "ii": 1, "placements": placements} | changes
    return {"format": "synapse-mapping", "version": 1, "programs": [program]}


def route_to_mul(*hops):
    return [{"to": 1, "operand": 0, "hops": hops}]


@pytest.fixture
def scale(cli):
    Path("k.mlir").write_text(SCALE)
    return "k.mlir"


def test_the_given_times_are_those_that_run(cli, scale):
    cycles = report_with(cli, scale, scale_mapping())["cycles"]
    later = report_with(cli, scale, scale_mapping(store=(0, 0, 7.0)))
    assert later["cycles"] == cycles + 5
    slower = report_with(cli, scale, scale_mapping(ii=3))
    assert slower["kernels"][0]["limit"] == "the mapping that was given"


MUL = "mul on tile (1, 0) at time 1 (node 1"
WRONG = [
    (scale_mapping(mul=(2, 0, 1)), ["mul on tile (2, 0) at time 1", "(0, 0) at time 0", "least 2"]),
    (scale_mapping(mul=(4, 0, 1)), ["mul on tile (4, 0) at time 1", "no such tile"]),
    (scale_mapping(store=(1, 1, 2)), ["on tile (1, 1) at time 2 (node 2", "lacks 'mem'"]),
    (scale_mapping(load=(0, 0, -1)), ["at time -1 (node 0", "from 0 to"]),
    (scale_mapping(store=(0, 0, 10**6)), ["at time 1000000 (node 2", "from 0 to"]),
    (scale_mapping(store=()), ["node 2 (store to arg1) has no placement"]),
    (scale_mapping(ii=0), ["II is 0"]),
    (scale_mapping(ii=21), ["II is 21", "ctrl_mem_items"]),
    (scale_mapping(routes=route_to_mul()), [MUL, "reaches tile (0, 0) at step 0"]),
    (scale_mapping(routes=route_to_mul({"link": 999})), [MUL, "no link 999 starts there"]),
    (scale_mapping(routes=route_to_mul({"file": 9, "until": 1})), [MUL, "in file 9"]),
    (scale_mapping(routes=route_to_mul({"file": 0, "until": 0})), [MUL, "from 1 to 8, not 0"]),
    (scale_mapping(routes=2 * route_to_mul({"link": 0})), [MUL, "two routes"]),
    (scale_mapping(routes=[{"to": 0, "operand": 0, "hops": []}]), ["operand 0 of node 0"]),
    (scale_mapping(name="scael"), ["no program 'scael'", "did you mean 'scale'"]),
    (scale_mapping(route=[]), ["programs[0]: unknown key 'route'", "did you mean 'routes'"]),
    (scale_mapping(mul=(1, 0, 1.5)), ["programs[0].placements[1].time", "whole number"]),
    (scale_mapping(ii="1"), ["programs[0].ii", "not this string"]),
    (scale_mapping(ii=2**40), ["programs[0].ii", "at most"]),
    (scale_mapping() | {"version": 2}, ["up to version 1, not 2"]),
    (scale_mapping() | {"format": "synapse-graph"}, ["expected 'synapse-mapping'"]),
    ([], ["expected an object"]),
]


@pytest.mark.parametrize(("mapping", "parts"), WRONG, ids=[parts[-1] for _, parts in WRONG])
def test_a_wrong_mapping_is_refused(cli, scale, mapping, parts):
    Path("m.json").write_text(json.dumps(mapping))
    message = cli.refusal(f"compile {scale} --mapping m.json -o k.syn")
    assert [part for part in ["m.json: ", *parts] if part not in message] == [], message
    assert not Path("k.syn").exists()


def test_two_nodes_in_one_slot_are_both_named(cli):
    kernel = kernel_named("relu ")
    mapping = without_routes(emitted(cli, kernel, "mapping"))
    first, second, *_ = (p for p in mapping["programs"][0]["placements"] if "port" not in p)
    second.update(tile=first["tile"], time=first["time"] + mapping["programs"][0]["ii"])
    Path("m.json").write_text(json.dumps(mapping))
    message = cli.refusal(f"run {kernel} --mapping m.json")
    assert "the same unit" in message
    for place in (first, second):
        assert (
            f"tile {tuple(place['tile'])} at time {place['time']} (node {place['node']}" in message
        )


def test_a_value_with_nowhere_to_wait_is_named(cli, scale):
    Path("m.json").write_text(json.dumps(scale_mapping(mul=(0, 0, 0), store=(0, 0, 40))))
    message = cli.refusal(f"run {scale} --array 1x1 --mapping m.json")
    assert "no free links and registers" in message
    assert "from mul on tile (0, 0) at time 0" in message and "at time 40 (node 2" in message


def test_a_mapping_is_never_ignored_in_silence(cli, scale):
    Path("m.json").write_text(json.dumps(scale_mapping() | {"programs": []}))
    assert "no mapping of 'scale'" in cli(f"run {scale} --mapping m.json").stderr
    cli(f"compile {scale} -o k.syn")
    assert "already compiled" in cli.refusal("run k.syn --mapping m.json")
    assert "for the array" in cli.refusal(f"compile {scale} --emit c --mapping m.json")
    Path("m.json").write_text("{")
    assert "m.json: this is no JSON" in cli.refusal(f"run {scale} --mapping m.json")


def test_names_stay_text(cli):
    name = 'a"]; x -> y \\N &lt;<b>\\'
    quoted = name.replace("\\", "\\\\").replace('"', '\\"')
    Path("k.mlir").write_text(SCALE.replace("@scale", f'@"{quoted}"'))
    assert emitted(cli, "k.mlir", "graph")["programs"][0]["name"] == name
    report_with(cli, "k.mlir", scale_mapping(name=name))
    dot = cli("compile k.mlir --mapping m.json --emit dot").stdout
    svg = ElementTree.fromstring(subprocess.check_output(["dot", "-Tsvg"], input=dot.encode()))
    texts = [text.text for text in svg.iterfind(".//{*}text")]
    assert {f"{name}, II 1", "1: mul #3", "tile (1, 0), time 1"} <= set(texts)
    assert len(svg.findall(".//{*}g[@class='edge']")) == 2
