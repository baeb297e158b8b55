"""Folded constants, inlined producers and hoisted factors: fewer cycles, and the same bits."""

import random

import numpy as np
import pytest

import synapse
from suite.affine_text import Function

SMALL = synapse.Arch(array=(2, 2))


def run(text, *arrays, **options):
    report = synapse.run(str(text), *arrays, no_host=True, **options)
    assert report.check == "pass", (report.failures, str(text))
    return report


def integers(*shape):
    return np.random.default_rng(shape).integers(-99, 99, shape, np.int32)


def test_a_chain_of_elementwise_operations_makes_one_trip():
    f = Function("chain")
    x, y = f.array(4000), f.array(4000)
    for step in (lambda v, w: w * w, lambda v, w: v + w, lambda v, w: v * v, lambda v, w: v - w):
        for i in f.range(4000):
            y[i] = step(y[i], x[i])
    x, y = integers(4000), integers(4000)
    report = run(f, x, y)
    np.testing.assert_array_equal(y, (x * x + x) ** 2 - x)
    assert (report.dram_read_bytes, report.dram_write_bytes) == (16000, 16000)
    assert run(f, fuse="off").dram_write_bytes > 16000


def test_a_producer_stays_where_its_input_changes_before_the_reader():
    f = Function("overwritten")
    x, y, doubled = f.array(50), f.array(50), f.local(50)
    for i in f.range(50):
        doubled[i] = x[i] * 2
    for i in f.range(50):
        x[i] = doubled[49 - i] + y[i]
    x, y = integers(50), integers(1, 50)[0]
    expected = 2 * x[::-1] + y
    run(f, x, y, fuse="on")
    np.testing.assert_array_equal(x, expected)


@pytest.mark.parametrize("seed", range(30))
def test_random_statements_over_shared_buffers(seed):
    draw, f = random.Random(seed), Function("shared")
    arrays = [f.array(6, 6), f.array(6, 6), f.local(6, 6), f.local(6, 6)]
    for local in arrays[2:]:
        for i, j in f.grid(6, 6):
            local[i, j] = arrays[0][j, i] + draw.randrange(9)
    for target in [*draw.choices(arrays, k=draw.randint(1, 4)), arrays[1]]:
        for i, j in f.grid(draw.choice([6, 6, 5]), 6):
            places = [(i, j), (i, j), (i, j), (j, i), (5 - i, j), (0, j)]
            a, b = (draw.choice(arrays)[draw.choice(places)] for _ in range(2))
            target[i, j] = draw.choice([a, a * b, a - b])
    fused, apart = (run(f, arch=SMALL, fuse=fuse) for fuse in ("auto", "off"))
    assert fused.cycles <= apart.cycles
    run(f, arch=SMALL, fuse="on", engine="both")


@pytest.mark.parametrize("element", ["i32", "f32"])
@pytest.mark.parametrize("form", ["scaled", "subtracted", "both sides"])
def test_arithmetic_on_a_factor_leaves_the_dataflow(element, form):
    f = Function("gemm", element)
    alpha, a, b, c = f.scalar(), f.array(40, 36), f.array(36, 44), f.array(40, 44)
    for i, k, j in f.grid(40, 36, 44):
        if form == "scaled":
            c[i, j] += alpha * a[i, k] * b[k, j]
        elif form == "subtracted":
            c[i, j] -= a[i, k] * b[k, j]
        else:
            c[i, j] -= (a[i, k] + alpha) * (b[k, j] * b[k, j])
    dtype = np.int32 if element == "i32" else np.float32
    a, b, c = ((integers(*shape) // 9).astype(dtype) for shape in [(40, 36), (36, 44), (40, 44)])
    terms = {"scaled": 3 * a @ b, "subtracted": -a @ b, "both sides": -(a + 3) @ (b * b)}
    expected = c + terms[form]
    report = run(f, dtype(3), a, b, c, arch=SMALL, engine="both")
    np.testing.assert_array_equal(c, expected)
    assert report.kernels[-1]["dataflow"]
    assert report.macs == 40 * 36 * 44


def test_a_factor_that_the_loop_changes_is_not_hoisted():
    f = Function("feedback")
    a, c = f.array(20, 20), f.array(20, 20)
    for i in f.range(20):
        for j in f.range(20):
            for k in f.range(20):
                c[i, j] -= a[k, j] * 3 * a[i, k]
        a[0, i] += c[i, 0]
    assert not any("left" in kernel["name"] for kernel in run(f, arch=SMALL).kernels)


def linear(weights):
    return f"""func.func @linear(%x: tensor<3x24xi32>, %c: tensor<3x20xi32>) -> tensor<3x20xi32> {{
      %w = arith.constant dense<{weights.tolist()}> : tensor<20x24xi32>
      %s = arith.muli %w, %w : tensor<20x24xi32>
      %e = tensor.empty() : tensor<24x20xi32>
      %t = linalg.transpose ins(%s : tensor<20x24xi32>) outs(%e : tensor<24x20xi32>)
        permutation = [1, 0]
      %r = linalg.matmul ins(%x, %t : tensor<3x24xi32>, tensor<24x20xi32>)
        outs(%c : tensor<3x20xi32>) -> tensor<3x20xi32>
      return %r : tensor<3x20xi32>
    }}"""


def test_work_on_constants_is_done_once_by_the_compiler(cli, tmp_path):
    weights, x, c = integers(20, 24), integers(3, 24), integers(3, 20)
    (tmp_path / "f.mlir").write_text(linear(weights))
    cli("compile f.mlir --array 2x2 -o f.syn")
    for program, engine in [(linear(weights), "soc"), ("f.syn", "both")]:
        report = run(program, x, c, arch=SMALL, engine=engine)
        np.testing.assert_array_equal(report.results[0], c + x @ (weights**2).T)
        assert report.operations == report.macs == 3 * 20 * 24


def test_a_form_that_needs_the_host_is_not_used():
    f = Function("rooted", "f32")
    x, y, doubled = f.array(40), f.array(40), f.local(40)
    for i in f.range(40):
        doubled[i] = x[i] * x[i]
    for i in f.range(40):
        y[i] = f.value(f"math.exp {doubled[i]} : f32")
    few = synapse.Arch(array=(2, 2), settings={"tile_defaults.fu_types": ["add", "fmul"]})
    report = synapse.run(str(f), arch=few, fuse="on")
    assert report.check == "pass"
    assert [kernel["placed"] for kernel in report.kernels] == ["array", "host"]
