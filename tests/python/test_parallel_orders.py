"""Reordered, privatised and triangular loops: far fewer cycles, and the source's values."""

import functools
import random

import numpy as np
import pytest

import synapse
from suite.affine_text import Function
from suite.bound import Needs, needs
from suite.polybench import SUITE

KIB = "scratchpad.capacity_kib"
TIGHT = synapse.Arch(settings={KIB: 8})
SIZES = {"doitgen": (5, 7, 19), "heat-3d": (2, 11), "jacobi-1d": (70, 90), "seidel-2d": (2, 70)}


def run(text, *arrays, **options):
    report = synapse.run(str(text), *arrays, no_host=True, **options)
    assert report.check == "pass", (report.failures, str(text))
    return report


def integers(*shape):
    return np.random.default_rng(shape).integers(-99, 99, shape, np.int32)


def dataflows(report):
    return [nest["dataflow"] for nest in report.kernels if "dataflow" in nest]


def small(name):
    """Past two blocks of steps, and no multiple of one."""
    medium = SUITE[name].medium
    sizes = [3 if size == 100 else 37 + 2 * at for at, size in enumerate(medium)]
    return SIZES.get(name, sizes)


def as_integers(name, *sizes):
    """Integer sums give the same bits in any order, so nothing hides in a tolerance."""
    f = Function("exact")
    SUITE[name].body(f, *sizes)
    return f


@pytest.mark.parametrize(("position", "name"), list(enumerate(SUITE)))
def test_each_kernel_of_the_suite(position, name):
    arch = [TIGHT, synapse.Arch("asic", array="3x2"), synapse.Arch(array="5x6")][position % 3]
    run(SUITE[name].text(*small(name)), arch=arch)


@pytest.mark.parametrize("name", ["lu", "ludcmp", "symm", "syrk", "trmm", "covariance", "doitgen"])
def test_a_product_inside_another_kernel_gets_a_dataflow(name):
    sizes = (9, 7, 30) if name == "doitgen" else (135, 70)[: len(SUITE[name].medium)]
    assert dataflows(run(as_integers(name, *sizes), engine="both"))


def test_the_timing_engine_counts_a_form_whose_tiles_compute_an_address():
    text = str(as_integers("lu", 135))
    assert synapse.run(text, engine="timing").cycles == run(text).cycles


def test_a_reordered_factorisation_equals_numpy():
    a = integers(70, 70)
    expected = a.copy()
    f = Function("eliminate")
    m = f.array(70, 70)
    for i in f.range(70):
        for j in f.range(70):
            for k in f.range([i, j]):
                m[i, j] -= m[i, k] * m[k, j]
    for k in range(70):
        expected[k + 1 :, k + 1 :] -= np.outer(expected[k + 1 :, k], expected[k, k + 1 :])
    report = run(f, a, engine="both")
    np.testing.assert_array_equal(a, expected)
    assert report.cycles < 70**3 / 3


def test_shortest_paths_equal_numpy_even_with_negative_cycles():
    path = integers(60, 60) % 50
    path[7, 7] = -1
    expected = path.copy()
    for k, i in np.ndindex(60, 60):
        for part in (slice(0, k), slice(k, k + 1), slice(k + 1, 60)):
            expected[i, part] = np.minimum(expected[i, part], expected[i, k] + expected[k, part])
    report = run(SUITE["floyd-warshall"].text(60), path, engine="both")
    np.testing.assert_array_equal(path, expected)
    assert report.cycles < 60**3


def test_a_wavefront_keeps_every_bit_of_a_float_stencil():
    report = run(SUITE["seidel-2d"].text(2, 130), engine="both")
    assert report.comparison == "exact"
    assert report.cycles < 3 * 2 * 128**2


def test_the_caller_sees_the_last_values_of_a_privatised_argument():
    a, c, total = integers(6, 5, 20), integers(20, 20), np.zeros(20, np.int32)
    expected = a @ c
    report = run(as_integers("doitgen", 6, 5, 20), a, c, total)
    np.testing.assert_array_equal(a, expected)
    np.testing.assert_array_equal(total, expected[-1, -1])
    assert dataflows(report)


def test_what_lies_outside_a_triangle_reaches_no_sum():
    a, b = np.ones((70, 70), np.float32), np.ones((70, 40), np.float32)
    a[np.triu_indices(70)] = np.nan
    b[20] = np.inf
    run(SUITE["trmm"].text(70, 40), np.float32(1), a, b)
    np.testing.assert_array_equal(b[21:, 0], np.arange(49, 0, -1))


def test_a_subtracted_product_needs_no_copy_on_a_large_array():
    f = Function("subtract")
    x, y, z = (f.array(60, 60) for _ in range(3))
    for i, j, k in f.grid(60, 60, 60):
        z[i, j] -= x[i, k] * y[k, j]
    a, b, c = integers(60, 60), integers(1, 60, 60)[0], np.ones((60, 60), np.int32)
    (nest,) = run(f, a, b, c, array="16x16").kernels
    np.testing.assert_array_equal(c, 1 - a @ b)
    assert nest["dataflow"]


@pytest.mark.parametrize(("side", "offset"), [(28, 0), (27, 0), (28, 1)])
def test_a_strided_read_skips_the_rows_between(side, offset):
    f = Function("every_other")
    x, y = f.array(side, side, 16), f.array(14, 14, 16)
    for i, j, k in f.grid(14, 14, 16):
        y[i, j, k] = x[i * 2 + offset, j * 2 + offset, k] * 3
    x, y = integers(side, side, 16), integers(14, 14, 16)
    assert run(f, x, y, engine="both").dram_read_bytes == y.nbytes
    np.testing.assert_array_equal(y, 3 * x[offset::2, offset::2])


def test_the_bound_counts_the_bytes_and_the_chain_of_a_triangular_solve():
    assert needs(SUITE["trisolv"], {"/": 4}, 10) == Needs(4 * (55 + 10 + 10), 10 * 4 + 9)


def random_kernel(seed):
    """Sums and recurrences over triangles, in place, with a scalar or a row as scratch."""
    draw, f = random.Random(seed), Function("drawn")
    n = draw.choice([35, 50, 67])
    arrays = [f.array(n + 1, n + 1) for _ in range(draw.choice([1, 2, 2, 3]))]
    sources = [f.array(n + 1, n + 1) for _ in range(2)] + draw.choice([[], arrays[:1], arrays])
    scalar, row = f.local(), draw.choice([f.local, f.array])(n + 1)

    def loop(*outer):
        other = draw.choice(outer)
        return f.range(*draw.choice([(n,), (other,), (other + 1,), (other + 1, n), (other, n)]))

    def term(i, j, k):
        left = draw.choice(sources)[draw.choice([(i, k), (i, k), (k, i)])]
        right = draw.choice(sources)[draw.choice([(k, j), (k, j), (j, k)])]
        return draw.choice(
            [left * right, left * right, left * right, left * 3 * right, left + right]
        )

    def update(array, at, value):
        old = array[at]
        array[at] = draw.choice(
            [old + value, old + value, old - value, old - value, old.min(value)]
        )

    def product(out, i, j):
        for k in loop(i, j):
            update(out, (i, j), term(i, j, k))

    def outer_product(out, k, i):
        for j in loop(k, i):
            update(out, (i, j), term(i, j, k))

    def through(scratch, out, i, j):
        at = () if scratch is scalar else j
        scratch[at] = draw.choice([0, out[i, j]])
        for k in loop(i, j):
            update(scratch, at, term(i, j, k))
        out[i, j] = scratch[at] * 5

    def stencil(out, _, i):
        for j in f.range(n):
            near = [out[i + y, j + x] for y in (0, 1) for x in (0, 1)]
            out[i + draw.randrange(2), j + draw.randrange(2)] = sum(draw.sample(near, 2), near[0])

    def scale(out, i, j):
        out[i, j] = out[i, j] * 3 + draw.choice(arrays)[j, j]

    bodies = [product, product, outer_product, outer_product, stencil, scale]
    bodies += [functools.partial(through, scratch) for scratch in (scalar, row)]
    for i in f.range(n):
        for _ in range(draw.choice([1, 1, 2])):
            for j in loop(i):
                for body in draw.choices(bodies, k=draw.choice([1, 1, 2])):
                    body(draw.choice(arrays), i, j)
    return f


@pytest.mark.parametrize("seed", range(16))
def test_a_random_kernel_on_both_engines(seed):
    run(random_kernel(seed), engine="both", arch=synapse.Arch(["neura", "asic"][seed % 4 == 3]))
