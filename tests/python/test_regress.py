import json
import os
import re
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

MUTATE = Path(__file__).resolve().parents[2] / "scripts" / "mutate.py"
SMALL = "--set scratchpad.capacity_kib=2 --set scratchpad.banks=4"
INTEGER = "--set tile_defaults.fu_types=[add,mul,logic] --set tile_defaults.num_registers=8"


def results(cli, options, status=0):
    return json.loads(cli(f"regress {options} --json", status).stdout)


def drawn(report):
    return [(case["number"], case["name"], case["cycles"]) for case in report["cases"]]


def test_the_quick_suite_passes_and_hits_every_functional_bin(cli):
    report = results(cli, "--suite quick --junit out/results.xml")
    assert (report["check"], len(report["cases"])) == ("pass", 280)
    kinds = {case["name"].split()[0] for case in report["cases"]}
    assert kinds == {"image", "operation", "failure", "gemm", "loops", "tilearray"}
    timed = {case["name"].split()[0] for case in report["cases"] if case["timed"]}
    assert timed == kinds - {"failure"}
    assert {name: group["holes"] for name, group in report["coverage"].items()} == {
        name: [] for name in ["command", "cycles", "ending", "operation", "route"]
    }
    suite = ElementTree.parse("out/results.xml").find("testsuite")
    assert (suite.get("failures"), len(suite.findall("testcase"))) == ("0", 280)


def test_a_seed_gives_the_same_cases_in_any_jobs_and_shards(cli):
    options = "--suite tiny --cases 9 --seed 5"
    whole = drawn(results(cli, f"{options} --jobs 1"))
    assert drawn(results(cli, f"{options} --jobs 3 --shard 2/2")) == whole[1::2]
    assert drawn(results(cli, f"{options} --case 7")) == [whole[7]]
    assert drawn(results(cli, "--suite tiny --cases 9 --seed 6")) != whole


def test_a_test_list_of_the_users_own(cli):
    Path("lists").mkdir()
    Path("lists/two.yaml").write_text(cli("arch --array 2x2 --yaml").stdout)
    Path("lists/mine.yaml").write_bytes(
        b"\xef\xbb\xbfarchitectures:\r\n  a<b: {arch: two.yaml}\r\n\r\n"
        b"suites:\r\n  Smoke: {cases: 3, architectures: [a<b], stimulus: {gemm: 1}}\r\n"
    )
    report = results(cli, "--list lists/mine.yaml --suite smoke --junit results.xml")
    assert [case["name"].split()[0] for case in report["cases"]] == ["gemm"] * 3
    assert ElementTree.parse("results.xml").find(".//testcase").get("classname") == "a<b"


def images_on_edited_rtl(cli, file, sound, faulty):
    """The failures among 60 random images."""
    cli(f"rtl --array 1x1 {INTEGER} -o edited")
    source = Path("edited", file)
    assert sound in source.read_text()
    source.write_text(source.read_text().replace(sound, faulty))
    Path("list.yaml").write_text("suites: {images: {cases: 60, stimulus: {image: 1}}}")
    options = "--list list.yaml --suite images --rtl edited --no-optimize --keep 0"
    cases = results(cli, f"{options} --max-failures 60", status=1)["cases"]
    return [case["mismatch"] for case in cases if "mismatch" in case]


def test_a_banks_unwired_top_row_bit_fails_many_images_and_is_named_by_its_row(cli):
    found = images_on_edited_rtl(cli, "synapse_bank.sv", "[Bits-1:0]]", "[Bits-2:0]+Bits'(0)]")
    assert len(found) >= 20
    loads = [first["origin"] for first in found if first["signal"].startswith("loaded")]
    assert loads and all(re.fullmatch(r"it is read from bank \d+ row \d+", text) for text in loads)


def test_a_short_program_address_fails_several_images_at_a_command(cli):
    found = images_on_edited_rtl(
        cli,
        "synapse_program_memory.sv",
        "+:$clog2(Rows)];",
        "+:$clog2(Rows)]&~($clog2(Rows))'(Rows/2);",
    )
    assert len(found) >= 2
    for first in found:
        assert (first["signal"], first["rtl"]) == ("command", "none, as it has ended with a halt")


def test_the_pipelined_machine_ignores_what_a_ram_may_leave_undefined(cli):
    cli(f"rtl --arch asic --array 1x1 {SMALL} {INTEGER} -o edited")
    ram = Path("edited/synapse_ram.sv")
    read = "if (read_i) read_data_o <= words_q[read_address_i];"
    assert read in ram.read_text()
    is_defined = "read_i && !(write_i && write_address_i == read_address_i)"
    noisy = f"read_data_o <= {is_defined} ? words_q[read_address_i] : Width'({{8{{$urandom}}}});"
    ram.write_text(ram.read_text().replace(read, noisy))
    Path("list.yaml").write_text("suites: {images: {cases: 60, stimulus: {image: 1}}}")
    report = results(cli, "--list list.yaml --suite images --rtl edited --no-optimize")
    assert (report["check"], len(report["cases"])) == ("pass", 60)


def test_a_fault_in_one_tile_is_located_shrunk_and_replayed(cli):
    """The unit of tile (1,0) flips a bit of every `sub`, and the RTL says when it does."""
    cli(f"rtl --array 2x2 {SMALL} {INTEGER} -o 'my rtl'")
    tile = Path("my rtl/synapse_tile.sv")
    fault = """
      synapse_pkg::word_t sound;
      logic wrong;
      int cycle;
      assign wrong = id_i == 1 && control.opcode == synapse_pkg::OpSub;
      assign computed = sound ^ {28'd0, wrong, 4'd0};
      always @(posedge clk_i) begin
        cycle <= synapse_top.start_i ? 1 : cycle + 1;
        if (synapse_top.start_i && id_i == 1) $display("start");
        if (wrong && step) $display("wrong in %0d", cycle);
        if (wrong && step && $c1("!!getenv(\\"CRASH\\")")) $c("abort();");
        if (step && $c1("!!getenv(\\"ASSERT\\")")) Planted : assert (!wrong);
      end
    endmodule"""
    assert ".computed_o(computed)" in tile.read_text()
    text = tile.read_text().replace(".computed_o(computed)", ".computed_o(sound)")
    tile.write_text(text.replace("endmodule", fault))

    options = "--rtl 'my rtl' --no-optimize --jobs 1 --max-failures 1"
    failed = results(cli, f"{options} --junit results.xml", status=1)["cases"][-1]
    first = failed["mismatch"]
    assert (first["tile"], first["signal"]) == ([1, 0], "result")
    assert int(first["model"].split()[0], 16) ^ int(first["rtl"].split()[0], 16) == 16
    a, b = re.fullmatch(r"it is the sub of (\w+) \(\w+\), (\w+) \(\w+\)", first["origin"]).groups()
    assert (int(a, 16) - int(b, 16)) % 2**32 == int(first["model"].split()[0], 16)
    again = cli(f"regress {options} --keep 0 --case {failed['number']}", status=1)
    assert again.stderr.split("start\n")[-1].splitlines()[0] == f"wrong in {first['cycle']}"
    assert f"cycle {first['cycle']}, tile (1,0), result" in again.stdout
    assert ElementTree.parse("results.xml").find(".//failure").get("message") == failed["failure"]

    folder = Path(failed["folder"])
    note = (folder / "README.txt").read_text()
    assert len((folder / "commands.txt").read_text().splitlines()) <= 12
    cycle = int(re.search(r"cycle (\d+), tile \(1,0\)", note)[1])
    waveform = (folder / "waveform.vcd").read_text()
    assert "u_tile_x1_y0" in waveform and f"\n#{10 * cycle + 5}\n" in waveform
    replay = note.split("replay it with: synapse ")[1]
    assert f"FAIL: cycle {cycle}, tile (1,0)" in cli(replay, status=1).stdout
    (folder / "case.json").write_text('{"version": 1}')
    assert "is not a case" in cli.refusal(replay)

    # Neither a failed assertion nor a crash ends the run.
    def failures(variable):
        line = f"regress --rtl 'my rtl' --no-optimize --jobs 1 --keep 0 --json --cases {count}"
        cases = json.loads(cli(line, 1, env=os.environ | {variable: "1"}).stdout)["cases"]
        assert len(cases) == count
        return cases[failed["number"]]["failure"]

    count = failed["number"] + 3
    assert "Planted" in failures("ASSERT")
    assert failures("CRASH") == "the job crashed"


def test_line_coverage_lists_its_holes(cli):
    options = f"--array 1x1 {SMALL} {INTEGER} --no-optimize --cases 6 --jobs 2"
    coverage = results(cli, f"{options} --coverage holes.txt")["coverage"]
    holes = Path("holes.txt").read_text().split("Never hit:\n")[1].splitlines()
    assert holes == [f"{name}: {at}" for name, group in coverage.items() for at in group["holes"]]
    for name in ["line", "toggle"]:
        assert coverage[name]["points"] / 2 < coverage[name]["hit"] < coverage[name]["points"]
    # This tile lacks the `shift` unit.
    assert any(hole.startswith("line: synapse_alu.sv") for hole in holes)


def test_mutants_are_caught_and_a_second_run_resumes(cli):
    def mutate():
        # Every mutant of this module changes a result, which is not so in all.
        options = ["--only=loop_sums", "--count=3", "--cases=200", "--jobs=1", "--out=."]
        return subprocess.check_output([sys.executable, MUTATE, *options], text=True)

    assert mutate().startswith("caught 3 of 3 mutants")
    (log,) = Path().glob("*.jsonl")
    lines = log.read_text().splitlines(keepends=True)
    kept = json.dumps([json.loads(lines[0])[0], "an earlier verdict"]) + "\n"
    log.write_text(kept + lines[1][:20])
    assert mutate().startswith("caught 3 of 3 mutants")
    assert log.read_text() == kept + lines[1] + lines[2]


@pytest.mark.parametrize(
    "options, message",
    [
        ("--cases 0", "--cases must be a whole number from 1"),
        ("--case x", "--case must be"),
        ("--shard 3/2", "from 1 to 2"),
        ("--suite quik", "did you mean 'quick'?"),
        ("--rtl .", "has no architecture.yaml"),
        ("--suite nightly --junit list.yaml/results.xml", "results.xml"),
        ("--suite nightly --coverage .", "cannot write ."),
        ("--replay .", "case.json"),
        ("--list list.yaml --suite a", "did you mean 'cases'?"),
        ("--list list.yaml --suite b", "needs `architectures`"),
        ("--list list.yaml --suite c", "weight above 0"),
    ],
)
def test_bad_input(cli, options, message):
    Path("list.yaml").write_text("suites: {a: {case: 1}, b: {}, c: {stimulus: {gemm: 0}}}")
    assert message in cli.refusal(f"regress {options}")


def test_edited_rtl_must_compile_and_fixes_the_architecture(cli):
    cli(f"rtl --array 2x2 {SMALL} -o edited")
    assert "differs" in cli.refusal("regress --rtl edited --array 3x3")
    Path("edited/synapse_mul.sv").write_text("module synapse_mul;\n  assign = ;\nendmodule\n")
    assert "synapse_mul.sv:2" in cli.refusal("regress --rtl edited --jobs 1")


def test_a_store_that_spills_into_a_neighbouring_byte_fails_several_images(cli):
    found = images_on_edited_rtl(
        cli,
        "synapse_bank.sv",
        "if (strobes_i[part] &&",
        "if ((strobes_i[part] || strobes_i[part^1]) &&",
    )
    assert len(found) >= 2
