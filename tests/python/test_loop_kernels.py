"""Kernels that the compiler was not tuned for, at awkward sizes on awkward arrays."""

import re

import numpy as np
import pytest
from loop_kernels import KERNELS

import synapse
from suite.affine_text import Function

KIB = "scratchpad.capacity_kib"
SETTINGS = [
    ((13, 11), synapse.Arch()),
    ((9, 7), synapse.Arch(array="1x1")),
    ((2, 3), synapse.Arch(array="2x2")),
    ((1, 1), synapse.Arch(array="3x5", topology="king_mesh")),
    ((10, 19), synapse.Arch(array="5x2", topology="ring", settings={"link_defaults.latency": 2})),
]


def assert_runs_on_the_array(text, arch):
    report = synapse.run(text, arch=arch)
    assert report.check == "pass", report.failures
    assert all(nest["placed"] == "array" for nest in report.kernels)


@pytest.mark.parametrize("name", KERNELS)
def test_a_kernel_larger_than_the_scratchpad(name):
    assert_runs_on_the_array(KERNELS[name](37, 29), synapse.Arch(settings={KIB: 2}))


@pytest.mark.parametrize(("position", "name"), list(enumerate(KERNELS)))
def test_a_kernel_on_each_kind_of_array_in_turn(position, name):
    sides, arch = SETTINGS[position % len(SETTINGS)]
    assert_runs_on_the_array(KERNELS[name](*sides), arch)


def test_a_table_in_parts_gives_each_key_its_row_and_survives_a_guarded_stray():
    f = Function("guarded_lookup")
    table, keys, out = f.array(1001), f.array(1004), f.array(1004)
    for i in f.range(1004):
        out[i] = 7
        with f.when(keys[i] < 1001):
            out[i] += table[keys[i]]
    table = np.arange(1001, dtype=np.int32) * 3
    keys = np.array([*range(1001), 1001, 5000, 2**31 - 1], np.int32)
    out = np.zeros_like(keys)
    report = synapse.run(str(f), table, keys, out, arch=synapse.Arch(settings={KIB: 2}))
    assert report.check == "pass"
    assert out.tolist() == [*(table + 7), 7, 7, 7]


def test_a_lookup_that_overwrites_its_key_needs_gathers_or_a_size_that_works():
    f = Function("relabel")
    table, labels = f.array(1000), f.array(50)
    for i in f.range(50):
        labels[i] = table[labels[i]]
    assert_runs_on_the_array(str(f), synapse.Arch(settings={KIB: 2}))
    no_gathers = {"data_dependent.gathers": False}
    with pytest.raises(synapse.UserError, match="computed index") as refusal:
        synapse.run(str(f), arch=synapse.Arch(settings={KIB: 2} | no_gathers))
    kib = re.search(r"capacity_kib to (\d+)", str(refusal.value))[1]
    assert_runs_on_the_array(str(f), synapse.Arch(settings={KIB: kib} | no_gathers))


def test_a_wrap_around_streams_in_one_pass():
    report = synapse.run(KERNELS["rotate"](401, 383))
    assert report.check == "pass"
    assert report.dram_read_bytes < 1.1 * 4 * 401 * 383


def test_a_body_that_cannot_fit_is_cut_into_phases():
    f = Function("tangle")
    x = f.array(8)
    for i in f.range(8):
        values = [x[i]]
        for count in range(200):
            values.append(values[-1] * values[count // 2])
        x[i] = values[-1]
    report = synapse.run(str(f))
    assert report.check == "pass" and len(report.kernels) > 1


def test_a_real_sum_may_run_in_passes():
    f = Function("sparse_dot", "f32")
    values, table, total = f.array(300), f.array(2000), f.array()
    f.arguments.append("%keys: memref<300xi32>")
    for i in f.range(300):
        key = f.value(f"affine.load %keys[{i}] : memref<300xi32>")
        at = f.value(f"arith.index_cast {key} : i32 to index")
        total[()] += values[i] * f.value(f"memref.load {table.name}[{at}] : {table.type}")
    assert_runs_on_the_array(str(f), synapse.Arch(settings={KIB: 2}))


def test_a_subscript_that_a_condition_makes_a_fraction():
    f = Function("halves")
    x, y = f.array(40), f.array(40)
    for i, j in f.grid(14, 14):
        with f.when(f"{i * 2 - (14 - j)} == 0"):
            y[i + 2] += x[(i + 1) % 14]
        with f.otherwise():
            y[j] += x[(i + 1) % 14]
    assert_runs_on_the_array(str(f), synapse.Arch())


def test_bounds_with_min_take_few_operations():
    (nest,) = synapse.run(KERNELS["tiled_gemm"](9, 7), arch=synapse.Arch(array="1x1")).kernels
    assert nest["ii"] <= 3 * nest.get("unroll", 1)
