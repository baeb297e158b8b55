import json
import shutil
import subprocess
from collections import defaultdict
from itertools import pairwise
from pathlib import Path

import pytest

import synapse

ROOT = Path(__file__).resolve().parents[2]


def test_report_shows_the_run(cli, open_page):
    report = cli.report("gemm:40x24x16 --dataflow ws --report run.html")
    page = open_page("run.html")
    assert f"{report['cycles']:,} cycles" in page.inner_text("#summary")
    causes, timeline, array = page.locator(".js-plotly-plot").all()
    assert sum(causes.evaluate("plot => plot.data.map(bar => bar.x[0])")) == report["cycles"]
    assert {"launch", "load", "store"} <= set(timeline.locator(".ytick").all_text_contents())
    busy = array.evaluate("plot => plot.data[0].marker.color")
    assert busy == pytest.approx([report["active_cycles"] / report["cycles"]] * 16)
    rows = page.locator(".schedule tbody tr").all_inner_texts()
    assert len(rows) == 16
    assert all("mac" in row or "mul" in row for row in rows)


def test_a_name_stays_text_in_the_report(tmp_path, open_page):
    kernel = tmp_path / "<script>fail()<b>.mlir"
    shutil.copy(ROOT / "mappings/kernels/relu.mlir", kernel)
    synapse.run(kernel, engine="timing", report=tmp_path / "run.html")
    assert kernel.name in open_page(tmp_path / "run.html").inner_text("h1")


@pytest.mark.parametrize("engine", ["systemc", "timing", "rtl"])
def test_timeline_adds_up_to_the_counters(cli, engine):
    report = cli.report(f"gemm:200x200x90 --engine {engine} --trace run.json")
    events = json.loads(Path("run.json").read_text())["traceEvents"]
    tracks, lengths, words = defaultdict(list), defaultdict(int), defaultdict(int)
    for event in (event for event in events if event["ph"] == "X"):
        tracks[event["tid"]].append((event["ts"], event["ts"] + event["dur"]))
        lengths[event["name"]] += event["dur"]
        words[event["name"]] += event["args"].get("words", 0)
    stalls = report["stalls"]
    busy = report["active_cycles"] + stalls["fill_drain"] + stalls["bank_conflict"]
    assert lengths["launch"] == busy
    assert 4 * words["store"] == report["dram_write_bytes"]
    for spans in tracks.values():
        assert all(first[1] <= second[0] for first, second in pairwise(spans))


@pytest.mark.parametrize(("engine", "tile"), [("systemc", "tile_1_1"), ("rtl", "u_tile_x1_y1")])
def test_gtkwave_reads_the_waveform(cli, engine, tile):
    run = f"run gemm:4x4x4 --array 2x2 --engine {engine}"
    cli(f"{run} --trace waves/run.vcd")
    subprocess.run(["vcd2fst", "waves/run.vcd", "run.fst"], check=True)
    read_back = subprocess.run(["fst2vcd", "run.fst"], capture_output=True, text=True).stdout
    assert f"$scope module {tile}" in read_back
    assert read_back.count("\n#") == Path("waves/run.vcd").read_text().count("\n#")
    assert ".vcd" in cli.refusal(f"{run} --trace run.fst")
    assert "systemc" in cli.refusal("run gemm:4x4x4 --engine timing --trace run.vcd")


def test_energy_counts_events_and_takes_a_table(cli):
    Path("prices.yaml").write_text("\ufeffInt_Multiply: 1e1\r\n")
    kernel = "gemm:256x256x256 --dataflow ws"
    default = cli.report(f"{kernel} --no-check")
    energy = default["energy"]
    assert energy["int_multiply"]["count"] == pytest.approx(default["macs"], rel=0.02)
    assert energy["float_multiply"]["count"] == 0
    assert default["energy_pj"] == pytest.approx(sum(event["pj"] for event in energy.values()))
    count = energy["int_multiply"]["count"]
    priced = cli.report(f"{kernel} --engine timing --energy-table prices.yaml")
    assert priced["energy"] == energy | {"int_multiply": {"count": count, "pj": 10 * count}}


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("int_mutliply: 1", "int_multiply"),
        ("divide: 3,1", "prices.yaml:1"),
        ("divide: -1", "picojoules"),
        ("format_version: 2", "newer"),
        ("", "prices.yaml"),
    ],
)
def test_a_bad_energy_table_is_refused(cli, text, named):
    Path("prices.yaml").write_text(text)
    assert named in cli.refusal("run gemm:4x4x4 --energy-table prices.yaml")
