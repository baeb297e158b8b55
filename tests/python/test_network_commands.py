"""Networks on the command line and in sweeps: their inputs, files and refusals."""

import csv
import json
import zipfile
from pathlib import Path

import numpy as np
import onnx
import pytest
from networks import Net, cnn, expected

import synapse

HOSTILE = '=1+1<img src=x onerror="alert(1)">'


def dense(batch="N", name="first"):
    net = Net()
    x = net.Relu(net.MatMul(net.input("x", [batch, 6]), net.normal(6, 4), name=name))
    return net.model(net.MatMul(x, net.normal(4, 3), name="second"))


def rows(path):
    return list(csv.DictReader(Path(path).read_text().splitlines()))


def test_inputs_by_name_and_position_and_external_weights(cli):
    x = np.asfortranarray(np.arange(12).reshape(2, 6), ">f8")
    np.save("x.npy", x)
    (wanted,) = expected(dense(), x.astype(np.float32))
    onnx.save(
        dense(), "M.ONNX", "protobuf", save_as_external_data=True, location="w", size_threshold=0
    )
    for key in ("x", "0"):
        assert cli.report(f"M.ONNX --in {key}=x.npy --out {key}")["check"] == "pass"
        np.testing.assert_allclose(np.load(f"{key}/result0.npy"), wanted, 1e-5)
    assert cli.report("M.ONNX --dim N=5")["macs"] == 5 * (24 + 12)
    Path("w").unlink()
    assert "external weights" in cli.refusal("run M.ONNX --dim N=5")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "--dim N=N"),
        ({"dim": {"n": 2}}, "no dimension 'n'"),
        ({"dim": {"N": 0}}, "at least 1"),
        ({"dim": {"N": 10**9}}, "limit"),
        ({"inputs": {"y": 1}}, "no input 'y'; it has x"),
        ({"inputs": {"x": np.ones((2, 5))}}, r"shape \[N = 2, 6\], not \[2, 5\]"),
        ({"inputs": {"x": np.ones((2, 6))}, "dim": {"N": 3}}, "N = 3"),
        ({"inputs": {"x": np.ones((2, 6)), "0": np.ones((2, 6))}}, "given twice"),
        ({"dim": {"N": 2}, "engine": "cpu"}, "runs on the array"),
        ({"dim": {"N": 2}, "blocks": {"i": 2}}, "not for a network"),
    ],
)
def test_bad_inputs(options, message):
    with pytest.raises(synapse.UserError, match=message):
        synapse.run(dense(), **options)


def test_bad_files(cli):
    Path("empty.onnx").touch()
    Path("cut.onnx").write_bytes(dense().SerializeToString()[:200])
    onnx.save(dense(), "m.onnx")
    assert "No such file" in cli.refusal("run none.onnx")
    assert "no ONNX model" in cli.refusal("run empty.onnx")
    assert "damaged" in cli.refusal("run cut.onnx")
    assert "not a .npy file" in cli.refusal("run m.onnx --in x=cut.onnx")
    assert "NAME=N" in cli.refusal("run m.onnx --dim N=two")
    assert "--dim is for ONNX" in cli.refusal("run gemm:2x2x2 --dim N=2")


def test_one_refusal_lists_every_unsupported_node():
    net = Net()
    x = net.input("x", [1, 1, 4, 4])
    pooled, places = net.MaxPool(x, kernel_shape=[2, 2], name="places", outputs=2)
    outputs = net.Det(pooled, name="a"), net.Det(x, name="b"), net.NonZero(x, name="c"), places
    with pytest.raises(synapse.UserError) as refusal:
        synapse.run(net.model(*outputs))
    for part in "Det (a, b)", "NonZero (c)", "MaxPool (places): its output 1":
        assert part in str(refusal.value)


def test_an_input_that_sets_a_shape_is_compiled_in():
    net = Net()
    model = net.model(net.Relu(net.Reshape(net.input("x", [6]), net.input("shape", [2], np.int64))))
    x = np.float32([1, -2, 3, -4, 5, -6])
    assert synapse.run(model, x, [3, 2]).results[0].tolist() == [[1, 0], [3, 0], [5, 0]]
    with pytest.raises(synapse.UserError, match="shape sets a shape or an axis"):
        synapse.run(model, x)


def test_an_index_outside_its_table_is_refused():
    net = Net()
    model = net.model(net.Gather(net.normal(4, 2), net.input("i", [2], np.int64)))
    with pytest.raises(synapse.UserError, match="out of data bounds"):
        synapse.run(model, [1, 4])


def test_f64_is_the_hosts_unless_it_is_narrowed():
    net = Net()
    model = net.model(net.Exp(net.input("x", [8], np.float64), name="power"))
    assert synapse.run(model).host_operations == 8
    with pytest.raises(synapse.UserError, match="layer power: .*host"):
        synapse.run(model, no_host=True)
    narrowed = synapse.run(model, no_host=True, f64_as_f32=True)
    assert (narrowed.check, narrowed.results[0].dtype) == ("pass", np.float32)


def test_the_table_of_layers_in_each_form(cli, open_page):
    onnx.save(dense(8, HOSTILE), "m.onnx")
    report = cli.report("m.onnx --csv layers.csv --report m.html --trace m.json")
    assert report.keys() - cli.report("gemm:2x2x2").keys() == {"layers"}
    assert cli.report("gemm:2x2x2").keys() <= report.keys()
    cycles = [layer["cycles"] for layer in report["layers"]]
    table = [(row["name"], int(row["cycles"])) for row in rows("layers.csv")]
    assert table == list(zip(["'" + HOSTILE, "second"], cycles, strict=True))
    assert any(
        line.split()[:3] == ["second", "MatMul", f"{cycles[1]:,}"]
        for line in cli("run m.onnx").stdout.splitlines()
    )
    events = json.loads(Path("m.json").read_text())["traceEvents"]
    launches = [event for event in events if event["ph"] == "X" and event["tid"] == 1]
    assert {event["name"] for event in launches} == {HOSTILE, "second"}
    assert all((event["ts"] >= cycles[0]) == (event["name"] == "second") for event in launches)
    page = open_page("m.html")
    assert page.locator("#layers tbody td:first-child").all_inner_texts() == [HOSTILE, "second"]
    assert page.locator(".js-plotly-plot").count() == 3 and page.locator("img").count() == 0


def test_a_compiled_network(cli):
    onnx.save(dense(), "m.onnx")
    direct = cli.report("m.onnx --dim N=5 --arch asic")
    cli("compile m.onnx --dim N=5 --arch asic")
    Path("m.onnx").unlink()
    stored = cli.report("m.syn")
    assert (stored["check"], stored["layers"]) == ("pass", direct["layers"])
    assert "another architecture" in cli.refusal("run m.syn --array 2x2")
    cli("compile m.syn --array 2x2 -o small.syn")
    assert cli.report("small.syn")["architecture"] == "2x2 mesh"
    zipfile.ZipFile("m.syn").extractall()
    assert "launch" in cli("compile kernel0.syn --emit commands").stdout
    first, second = cli("compile m.syn --explain").stdout.split("# second\n")
    assert (
        first.startswith("# first\n") and "the fastest is" in first and "the fastest is" in second
    )
    Path("cut.syn").write_bytes(Path("m.syn").read_bytes()[:-30])
    assert "damaged" in cli.refusal("run cut.syn")


def test_a_stored_network_of_version_1_opens():
    report = synapse.run(Path(__file__).with_name("stored") / "network_v1.syn")
    assert (report.check, [layer["name"] for layer in report.layers]) == (
        "pass",
        ["first", "second"],
    )


def test_a_model_in_a_sweep(cli):
    onnx.save(cnn(batch="Batch"), "m.onnx")
    Path("s.yaml").write_text(
        "workloads: [{kernel: m.onnx, dim: {Batch: 2}}]\nsweep: {array: [2x2]}"
    )
    cli("explore s.yaml --out study")
    (whole,) = rows("study/results.csv")
    report = json.loads(cli(whole["command"].removeprefix("synapse") + " --json").stdout)
    assert (int(whole["cycles"]), int(whole["macs"])) == (report["cycles"], report["macs"])
    assert [
        (r["layer"], r["operator"], int(r["cycles"])) for r in rows("study/results_by_layer.csv")
    ] == [(layer["name"], layer["operator"], layer["cycles"]) for layer in report["layers"]]
