"""Loops that data ends, and tables larger than the scratchpad, on the model and the RTL."""

from pathlib import Path

import numpy as np
import pytest
from conftest import ROOT
from numpy.testing import assert_array_equal

import synapse

pytestmark = pytest.mark.usefixtures("cli")
EXAMPLES = ROOT / "examples/c"
MACHINES = pytest.mark.parametrize("arch", ["neura", "asic"])
SMALL = {"scratchpad.capacity_kib": 2, "scratchpad.banks": 4}


def run(kernel, *arrays, **options):
    if isinstance(kernel, str):
        Path("k.c").write_text(kernel)
        kernel = "k.c"
    report = synapse.run(kernel, *arrays, no_host=True, **options)
    assert report.check == "pass", report.failures
    return report


def integers(*values):
    return np.array(values, np.int32)


@MACHINES
def test_a_sparse_row_costs_its_entries(arch):
    random = np.random.default_rng(0)
    start = np.sort([0, *random.integers(0, 1600, 499), 1600]).astype(np.int32)
    column = random.integers(0, 500, 1600, np.int32)
    value, x, y = (random.integers(-9, 9, n).astype(np.float32) for n in (1600, 500, 500))
    report = run(EXAMPLES / "spmv.c", start, column, value, x, y, arch=arch, engine="both")
    rows = np.repeat(np.arange(500), np.diff(start))
    assert_array_equal(y, np.bincount(rows, value * x[column], 500))
    assert report.cycles < {"neura": 12_000, "asic": 30_000}[arch]


@MACHINES
def test_a_breadth_first_search(arch):
    first = np.arange(257, dtype=np.int32) * 16
    target = np.random.default_rng(0).integers(0, 256, 4096, np.int32)
    level, expected = np.zeros(256, np.int32), np.full(256, -1)
    report = run(EXAMPLES / "bfs.c", first, target, level, arch=arch, engine="both")
    frontier = np.array([0])
    while frontier.size:
        expected[frontier] = expected.max() + 1
        frontier = np.setdiff1d(target.reshape(256, 16)[frontier], np.flatnonzero(expected >= 0))
    assert_array_equal(level, expected)
    assert report.cycles < {"neura": 50_000, "asic": 200_000}[arch]


@MACHINES
def test_a_step_from_memory(arch):
    text = """int f(const int bounds[3], int x[64]) {
  int count = 0;
  for (int i = bounds[0]; i < bounds[1]; i += bounds[2]) x[i] = ++count;
  return count;
}"""
    x = np.zeros(64, np.int32)
    assert run(text, integers(3, 60, 7), x, arch=arch, engine="both").results[0] == 9
    assert_array_equal(np.flatnonzero(x), np.arange(3, 60, 7))


def test_a_search_stops_at_its_find():
    text = "int f(int x[9000]) { for (int i = 0; i < 9000; i++) if (x[i]) return i; return -1; }"
    early, late = np.zeros((2, 9000), np.int32)
    early[5] = late[8000] = 1
    reports = [run(text, x, engine="both") for x in (early, late)]
    assert [report.results[0] for report in reports] == [5, 8000]
    assert reports[0].cycles + 7000 < reports[1].cycles


def test_an_open_loop_that_some_outer_iterations_skip():
    text = """void f(unsigned x[8], int y[8][64]) {
  for (int i = 0; i < 8; i++) {
    for (int j = 0; j < 64; j++) y[i][j] = x[(i + 7) % 8];
    if (i % 3 != 1) while (x[i] % 2 == 0) x[i] /= 2;
  }
}"""
    x = np.array([8, 8, 12, 40, 40, 7, 64, 64], np.uint32)
    run(text, x, None, engine="both")
    assert x.tolist() == [1, 8, 3, 5, 40, 7, 1, 64]


def test_a_loop_that_never_ends_stops_at_the_limit(cli):
    Path("k.c").write_text("void f(int x[1]) {\nwhile (x[0] != 1) x[0] = 2 * x[0] + 4; }")
    assert "k.c:2: " in (message := cli.refusal("run k.c")) and "268435456" in message


def test_what_cannot_run_an_open_loop_says_so(cli):
    Path("k.c").write_text("void f(unsigned x[1]) { while (x[0] > 9) x[0] /= 3; }")
    assert "data_dependent.exits" in cli.refusal("run k.c --set data_dependent.exits=false")
    assert "data" in cli.refusal("run k.c --engine timing")
    assert cli.report("k.c --engine cpu")["check"] == "pass"


def test_a_gather_takes_time_in_proportion_to_its_keys():
    small, large = (run(EXAMPLES / "gather.c", define={"N": n}) for n in (100_000, 400_000))
    table, key, out = large.arguments
    assert_array_equal(out, table[key])
    assert large.cycles < 4.2 * small.cycles and large.cycles < 3 * key.size


@pytest.mark.parametrize("kind", ["int8_t", "int16_t", "int32_t"])
def test_gathers_and_scatters_of_elements_and_rows(kind):
    text = f"""#include <stdint.h>
void f({kind} table[20000], {kind} rows[3000][5], const int key[150], {kind} out[150][5]) {{
  for (int i = 0; i < 150; i++)
    for (int j = 0; j < 5; j++) out[i][j] = rows[key[i]][j];
  for (int i = 0; i < 150; i++) table[6 * key[i] + 1] = i;
}}"""
    random = np.random.default_rng(0)
    table, rows = (random.integers(0, 99, shape, kind[:-2]) for shape in (20000, (3000, 5)))
    key = random.integers(0, 3000, 150, np.int32)
    expected = table.copy()
    expected[6 * key + 1] = np.arange(150).astype(table.dtype)
    report = run(text, table, rows, key, None, array=(2, 2), settings=SMALL, engine="both")
    assert_array_equal(table, expected)
    assert_array_equal(report.arguments[3], rows[key])
    assert report.dram_read_bytes < table.nbytes
