"""The kernels of mappings/kernels, and the cases that other mappers got wrong, from MLIR text."""

import functools
import itertools
import re
from fractions import Fraction

import numpy as np
import pytest
from conftest import ROOT
from loop_kernels import KERNELS

import synapse
from suite.affine_text import Function

SUITE = {path.stem: path for path in sorted((ROOT / "mappings/kernels").glob("*.mlir"))}
ARRAYS = [("4x4", "mesh"), ("8x8", "torus")]
WORDS = "per_cgra_defaults.ctrl_mem_items"


def checked(kernel, *arrays, **options):
    report = synapse.run(kernel, *arrays, **options)
    assert report.check == "pass", report.failures
    assert {nest["placed"] for nest in report.kernels} == {"array"}
    return report


@functools.cache
def suite_report(name, array, topology):
    engine = "both" if (array, topology) in ARRAYS else "systemc"
    return checked(SUITE[name], arch=synapse.Arch(array=array, topology=topology), engine=engine)


def paces(report):
    return {nest["name"]: Fraction(nest["ii"], nest.get("unroll", 1)) for nest in report.kernels}


def assert_no_pace_rises(reports):
    for smaller, larger in itertools.pairwise(map(paces, reports)):
        # An array with more room may keep statements in one nest, which has the last one's name.
        shared = smaller.keys() & larger.keys()
        assert shared
        assert all(larger[name] <= smaller[name] for name in shared), (smaller, larger)


def elementwise(size, compute, element_type="i32"):
    f = Function("elementwise", element_type)
    a, b, c = (f.array(size) for _ in range(3))
    for i in f.range(size):
        c[i] = compute(a[i], b[i])
    return str(f)


@pytest.mark.parametrize("array", ARRAYS, ids="-".join)
@pytest.mark.parametrize("name", SUITE)
def test_both_engines_agree_with_the_reference_at_the_lower_bound(name, array):
    report = suite_report(name, *array)
    assert report.engines["systemc"]["cycles"] == report.engines["rtl"]["cycles"]
    for nest in report.kernels:
        assert nest["ii"] == max(nest["res_mii"], nest["rec_mii"]), nest


@pytest.mark.parametrize("name", SUITE)
def test_a_larger_mesh_takes_at_most_a_twentieth_more_cycles(name):
    cycles = [suite_report(name, side, "mesh").cycles for side in ("1x1", "2x2", "4x4", "8x8")]
    assert all(larger <= 1.05 * smaller for smaller, larger in itertools.combinations(cycles, 2))


@pytest.mark.parametrize(
    ("name", "most"), {"axpy": 1.5, "dot": 1.5, "relu": 1.5, "gemv": 1.5, "histogram": 4.5}.items()
)
def test_cycles_for_each_of_4096_iterations(name, most):
    assert suite_report(name, *ARRAYS[0]).cycles <= most * 4096


def test_a_convolution_runs_on_a_dataflow_with_no_copy_of_its_windows():
    report = suite_report("conv2d_strided", *ARRAYS[0])
    assert [nest["dataflow"] for nest in report.kernels] in (["ws"], ["os"], ["is"])
    assert report.dram_read_bytes < 1.1 * 4 * (3 * 17 * 17 + 4 * 3 * 3 * 3)


@pytest.mark.parametrize("words", [1, 2, 4, 8])
def test_a_full_control_memory_runs_and_one_word_more_is_refused(words):
    def products(count):
        return elementwise(30, lambda a, b: functools.reduce(lambda x, _: x * b, range(count), a))

    arch = synapse.Arch(array="1x1", settings={WORDS: words})
    assert checked(products(words), arch=arch).kernels[0]["ii"] == words
    with pytest.raises(synapse.UserError, match=f"ctrl_mem_items is {words}; .* to {words + 1}"):
        synapse.run(products(words + 1), arch=arch)


def test_a_product_of_two_vectors_on_one_tile():
    a, b, c = np.arange(10, dtype=np.int32), np.full(10, -3, np.int32), np.zeros(10, np.int32)
    checked(elementwise(10, lambda a, b: a * b), a, b, c, arch=synapse.Arch(array="1x1"))
    assert (c == a * b).all()


@pytest.mark.parametrize(
    ("unit", "kernel"),
    [
        ("mul", "gemm:8x8x8"),
        ("mul", SUITE["dot"]),
        ("div", elementwise(8, lambda a, b: a / b)),
        ("fdiv", elementwise(8, lambda a, b: a / b, "f32")),
    ],
    ids=["gemm", "dot", "quotient", "real quotient"],
)
def test_a_missing_unit_is_named(unit, kernel):
    arch = synapse.Arch(settings={"tile_defaults.fu_types": ["add"]})
    with pytest.raises(synapse.UserError, match=rf"[`']{unit}[`']"):
        synapse.run(kernel, arch=arch)


def test_a_dot_product_with_few_resources():
    checked(SUITE["dot"], arch=synapse.Arch(array="2x4", settings={WORDS: 8}))


def test_nested_conditions_are_no_slower_on_a_larger_array():
    kernel = KERNELS["nested_conditions"](20, 20)
    assert_no_pace_rises(checked(kernel, arch=synapse.Arch(array=side)) for side in ("4x4", "8x8"))


def test_the_loop_counter_is_no_recurrence():
    (nest,) = checked(elementwise(100, lambda a, b: a * b)).kernels
    assert (nest["ii"], nest["rec_mii"]) == (1, 1)


def test_relu_is_signed():
    x, y = np.array([-1, 0, 1, -(2**31)], np.int32), np.full(4, 7, np.int32)
    checked(SUITE["relu"].read_text().replace("4096", "4"), x, y, engine="both")
    assert y.tolist() == [0, 0, 1, 0]


@pytest.mark.parametrize("run_length", [1, 2, 3, 4096])
def test_a_histogram_counts_repeated_bins(run_length):
    x, bins = np.arange(4096, dtype=np.int32) // run_length % 2, np.zeros(64, np.int32)
    report = checked(SUITE["histogram"], x, bins, engine="both")
    assert (bins == np.bincount(x, minlength=64)).all()
    assert report.cycles <= 4.5 * 4096


def test_a_dependence_through_memory_sets_the_ii_and_is_named():
    f = Function("scale_bins")
    keys, bins = f.array(200), f.array(4)
    for i in f.range(200):
        key = keys[i] & 3
        bins[key] = bins[key] * 3 + 1
    (nest,) = checked(str(f), engine="both").kernels
    assert nest["ii"] == nest["rec_mii"] > 1
    assert re.search("cycle|recurrence", nest["limit"])


def test_the_exact_mode_finds_the_heuristic_within_one():
    kernel = KERNELS["bubble_sort"](12, 1)
    (quick,), (exact,) = (checked(kernel, exact_mapper=mode).kernels for mode in (False, True))
    assert exact["ii"] <= quick["ii"] <= exact["ii"] + 1


def test_what_the_array_lacks_runs_on_the_host_outside_the_cycle_count():
    def kernel(with_f64):
        f = Function("mixed", "f32")
        x, y, z = (f.array(50) for _ in range(3))
        for i in f.range(50):
            y[i] = x[i] * 2
            if with_f64:
                wide = f.value(f"arith.extf {y[i]} : f32 to f64")
                power = f.value(f"math.exp {wide} : f64")
                z[i] = f.value(f"arith.truncf {power} : f64 to f32")
        return str(f)

    report = synapse.run(kernel(True))
    assert report.check == "pass"
    assert [nest["placed"] for nest in report.kernels] == ["array", "host"]
    assert "f64" in report.kernels[1]["reason"]
    assert report.cycles == checked(kernel(False)).cycles
