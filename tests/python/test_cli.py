import json
import os
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest


def matrix(rows, columns, seed=0):
    return np.random.default_rng(seed).integers(-(2**31), 2**31, (rows, columns), np.int32)


def test_the_report_has_the_documented_keys(cli):
    report = cli.report("gemm:20x7x9 --array 2x2 --engine both")
    assert report["check"] == "pass"
    assert report["macs"] == 20 * 7 * 9
    assert report["utilization"] == pytest.approx(report["macs"] / (4 * report["cycles"]))
    assert report["cycles"] == report["active_cycles"] + sum(report["stalls"].values())
    assert report["dram_read_bytes"] == 4 * (20 * 9 + 9 * 7)
    assert report["dram_write_bytes"] == 4 * 20 * 7
    assert report["bounds"] == {"compute": 315, "bandwidth": 48, "operations": 315}
    assert {name: engine["cycles"] for name, engine in report["engines"].items()} == {
        "systemc": report["cycles"],
        "rtl": report["cycles"],
    }
    wanted = {"name": "gemm", "placed": "array", "ii": 1, "res_mii": 1, "rec_mii": 1}
    assert wanted.items() <= report["kernels"][0].items()


def test_the_text_report_and_the_timing_engine_give_the_same_cycles(cli):
    timed = cli.report("gemm:100x70x45 --engine timing")
    text = cli("run gemm:100x70x45").stdout
    assert timed["check"] == "skipped"
    assert "check        pass" in text and f"cycles       {timed['cycles']:,}\n" in text


@pytest.mark.parametrize(
    "kernel, macs",
    [
        ("gemm:8x8x8 --array 6x6", 512),
        ("gemm:1x10x64", 640),
        ("gemm:10x1x64", 640),
        ("gemm:10x64x1", 640),
        ("gemm:9x10x11 --array 3x3", 990),
        ("gemm:9x10x11 --array 3x4", 990),
        ("GEMM:9X10X11:F32 --dataflow OS", 990),
    ],
)
def test_awkward_shapes(cli, kernel, macs):
    report = cli.report(kernel)
    assert (report["check"], report["macs"]) == ("pass", macs)


def test_slow_memory_shows_as_dma_stalls(cli):
    fast = cli.report("gemm:32x32x32")
    slow = cli.report("gemm:32x32x32 --set main_memory.bytes_per_cycle=1")
    assert slow["cycles"] >= 3 * 4 * 32 * 32 > fast["cycles"]
    assert max(slow["stalls"], key=slow["stalls"].get) == "dma"


def test_seeds_repeat_and_fill_the_whole_range(cli):
    for folder, seed in [("a", 1), ("b", 1), ("c", 2)]:
        cli(f"run gemm:16x16x16 --seed {seed} --out {folder}")
    a, b, c = (np.load(f"{folder}/arg0.npy") for folder in "abc")
    assert np.array_equal(a, b) and not np.array_equal(a, c)
    assert a.min() < -(2**30) and a.max() > 2**30
    assert np.array_equal(np.load("a/arg2.npy"), a @ np.load("a/arg1.npy"))


@pytest.mark.parametrize(
    "save", [np.asfortranarray, ">i4", "int64", ">i8", "float64", "uint32"], ids=str
)
def test_ordinary_npy_files(cli, save):
    a, b = matrix(3, 5), matrix(5, 4, 1)
    np.save("a's file.npy", save(a) if callable(save) else a.astype(save))
    with open("b.npy", "wb") as file:
        np.lib.format.write_array(file, b, version=(2, 0))
    cli("""run gemm:3x4x5 --in "0=a's file.npy" --in 1=b.npy --out 'new folder/out'""")
    result = np.load("new folder/out/arg2.npy")
    assert result.dtype == np.int32 and np.array_equal(result, a @ b)


@pytest.mark.parametrize(
    "kernel, array, message",
    [
        ("gemm:2x2x3", np.ones((3, 2), np.int32), "argument 0 (A) is i32[2, 3]; is it transposed?"),
        ("gemm:1x1x2", np.array([[1, 2**31]]), "element [0, 1] is 2147483648"),
        ("gemm:1x1x2", np.array([[1, 2**64 - 1]], np.uint64), "cannot hold exactly"),
        ("gemm:1x1x2", np.array([[0.5, 1]]), "array.astype(np.int32)"),
        ("gemm:1x1x2", np.array([[np.nan, 1]]), "is nan"),
        ("gemm:1x1x2:f32", np.array([[0.1, 1]]), "array.astype(np.float32)"),
        ("gemm:1x1x2", np.array([[1j, 1]]), "element type '<c16'"),
        ("gemm:1x1x2", np.array([["a", None]]), "element type '|O'"),
    ],
)
def test_wrong_npy_files(cli, kernel, array, message):
    np.save("a.npy", array)
    assert message in cli.refusal(f"run {kernel} --in 0=a.npy --out out")
    assert not Path("out").exists()


@pytest.mark.parametrize(
    "line, message",
    [
        ("run gemm:4x4", "expected gemm:MxNxK"),
        ("run gemm:4x0x4", "at least 1"),
        ("run gemm:4x4x4:f64", "i32, f32, i8, i16, bf16 or f16"),
        ("run gemm:99999x99999x99999", "fewer than 2^31"),
        ("run gemm:20000x20000x20000", "the timing engine needs none"),
        ("run conv", "a kernel is gemm:MxNxK, FILE.c, FILE.mlir, FILE.onnx or FILE.syn"),
        ("run absent.mlir", "cannot read absent.mlir"),
        ("run", "KERNEL is required"),
        ("rnu gemm:4x4x4", "did you mean 'run'?"),
        ("run gemm:4x4x4 --arary 2x2", "did you mean '--array'?"),
        ("run gemm:4x4x4 --engine sytemc", "did you mean 'systemc'?"),
        ("run gemm:4x4x4 --topology tours", "did you mean 'torus'?"),
        ("run gemm:4x4x4 --arch absent.yaml", "cannot read absent.yaml"),
        ("run gemm:4x4x4 --arch /dev/null", "/dev/null is empty"),
        ("run gemm:4x4x4 --in a.npy", "expected N=FILE.npy"),
        ("run gemm:4x4x4 --block i", "expected LOOP=SIZE"),
        ("run gemm:4x4x4 --engine timing --out o", "computes no values"),
        ("run gemm:4x4x4 --set tile_defaults.fu_types=add", "mul"),
        ("run gemm:4x4x4 --set scratchpad.tiles=listed", "mem"),
        ("compile gemm:4x4x4 -o /dev/full", "No space left"),
    ],
)
def test_bad_input(cli, line, message):
    assert message in cli.refusal(line)


def test_a_compiled_image_runs_on_new_data(cli):
    cli("compile gemm:6x5x7 --array 3x2")
    a, b = matrix(6, 7), matrix(7, 5, 1)
    np.save("a.npy", a)
    np.save("b.npy", b)
    report = cli.report("gemm_6x5x7.syn --in 0=a.npy --in 1=b.npy --out out")
    assert (report["check"], report["architecture"]) == ("pass", "3x2 mesh")
    assert np.array_equal(np.load("out/arg2.npy"), a @ b)
    assert cli.report("gemm_6x5x7.syn --set main_memory.latency=500")["cycles"] > report["cycles"]


def test_an_image_for_other_hardware_is_refused_and_can_be_migrated(cli):
    cli("compile gemm:6x5x7 -o old.syn")
    assert "another architecture" in cli.refusal("run old.syn --array 2x2")
    assert "another architecture" in cli.refusal("run old.syn --set tile_defaults.divide_latency=8")
    assert "already compiled" in cli.refusal("run old.syn --dataflow os")
    cli("compile old.syn --array 2x2 -o new.syn")
    assert cli.report("new.syn")["cycles"] == cli.report("gemm:6x5x7 --array 2x2")["cycles"]


@pytest.mark.parametrize(
    "form, text",
    [("asm", "PE(1,1):"), ("schedule", "domain"), ("mlir", "mapping_locs"), ("commands", "launch")],
)
def test_listings(cli, form, text):
    assert text in cli(f"compile gemm:16x16x16 --emit {form}").stdout


def test_a_broken_multiplier_fails_the_check(cli):
    cli("rtl --array 2x2 -o edited")
    Path("edited/synapse_mul.sv").write_text(
        "module synapse_mul (input logic [31:0] a_i, b_i, output logic [31:0] product_o);\n"
        "  assign product_o = (a_i * b_i) & 32'h7fffffff;\nendmodule\n"
    )
    report = cli.report("gemm:5x6x7 --rtl edited --engine both", status=1)
    assert report["check"] == "fail"
    assert [failure.split()[0] for failure in report["failures"]] == ["rtl:", "the"]
    assert "synapse_mul.sv" in cli.refusal("rtl --array 2x2 -o edited")


def test_ctrl_c_stops_a_run_and_writes_nothing(cli):
    # The command cannot open its architecture file before it has taken over Ctrl-C.
    os.mkfifo("arch.yaml")
    line = "synapse run gemm:2048x2048x2048 --arch arch.yaml --out out"
    with subprocess.Popen(line.split(), stderr=subprocess.PIPE, text=True) as process:
        Path("arch.yaml").write_text("scratchpad: {tiles: all}")
        process.send_signal(signal.SIGINT)
        assert process.communicate()[1] == "synapse: interrupted\n"
    assert process.returncode == 130 and not Path("out").exists()


def test_arch_shows_the_file_with_its_overrides(cli):
    Path("a.yaml").write_text(cli("arch --array 3x2 --yaml").stdout)
    shown = json.loads(cli("arch --arch a.yaml --topology king_mesh --json").stdout)
    assert (len(shown["tiles"]), len(shown["links"])) == (6, 22)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\r\n", "\r"])
def test_architecture_files_as_editors_save_them(cli, encoding, newline):
    text = "# Für Zoë\nper_cgra_defaults:\n  rows: 2\n  Columns: '3'\n"
    Path("a.yaml").write_text(text, encoding, newline=newline)
    assert len(json.loads(cli("arch --arch a.yaml --json").stdout)["tiles"]) == 6


@pytest.mark.parametrize("line", ["arch --arch a.yaml", "explore a.yaml --out out"])
@pytest.mark.parametrize(
    "text, advice",
    [
        ("a:\n\tb: 1\n\tc: 2", "not tabs"),
        ("a:\u00a01\nb: 2", "no-break spaces"),
        ("```yaml\na: 1\n```", "remove the lines"),
    ],
)
def test_slips_in_yaml_are_named(cli, line, text, advice):
    Path("a.yaml").write_text(text)
    assert advice in cli.refusal(line)


@pytest.mark.parametrize("name", ["gemm_v1.syn", "mlir_v1.syn"])
def test_images_of_version_1_still_run(cli, name):
    stored = Path(__file__).with_name("stored") / name
    assert cli.report(f"'{stored}'")["check"] == "pass"
    cli(f"compile '{stored}' --array 3x2 -o new.syn")
    assert cli.report("new.syn")["check"] == "pass"


def test_an_image_from_a_later_version_is_refused(cli):
    image = (Path(__file__).with_name("stored") / "gemm_v1.syn").read_bytes()
    Path("k.syn").write_bytes(image[:8] + b"\x63" + image[9:])
    assert "format version 99" in cli.refusal("run k.syn")


def test_every_command_has_an_example(cli):
    listed = cli("--help").stdout.split("Subcommands:\n")[1].split("\n\n")[0]
    commands = {line.split()[0] for line in listed.splitlines()}
    assert commands >= {"run", "compile", "arch", "rtl", "explore", "doctor"}
    for command in commands:
        assert f"Example:\n  synapse {command}" in cli(f"{command} --help").stdout
