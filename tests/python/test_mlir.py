"""MLIR as front ends write it. The reference shares the first rewrites, so NumPy judges too."""

import re
from itertools import zip_longest
from pathlib import Path

import numpy as np
import pytest
from random_mlir import BUFFERS, SIZE, RandomFunction

import synapse

HERE = Path(__file__).parent
KERNELS = HERE.parents[1] / "mappings" / "kernels"
SOURCES = {
    re.search(r"func.func @(\w+)", part)[1]: part
    for path in sorted((HERE / "mlir").glob("*.mlir"))
    for part in path.read_text().split("// -----")
}


def run(text, *arrays, **options):
    report = synapse.run(text, *arrays, **options)
    assert report.check == "pass", report.failures
    return report


def reals(*shape):
    return np.random.default_rng(shape).uniform(-1, 1, shape).astype(np.float32)


def softmax(x):
    return np.exp(x) / np.exp(x).sum(axis=1, keepdims=True)


def assembled(x, y, k):
    inserted = x.copy()
    inserted[1::2, 1::3] = k
    pieces = [np.vstack([x, y]), [x[1, 1], k, x[1, 1]], inserted, np.arange(5) ** 2]
    return [*pieces, inserted.reshape(3, 8), inserted.sum(dtype=np.int32)]


def quantized(a, b, a_zero, b_zero):
    a, b = a.astype(np.int32), b.astype(np.int32)
    return [(a - a_zero) @ (b - b_zero), a @ b]


def c_gemm(m, n, k, alpha, beta, c, a, b):
    c[:m, :n] = beta * c[:m, :n] + alpha * a[:m, :k] @ b[:k, :n]


def symbolic_strides(stride, divisor, a, y):
    for i, j in np.ndindex(5, 4):
        y[(4 * i + j) // divisor + divisor] = a[j + i * stride]


def csr(starts, columns, values, x, y):
    y[:] = [values[a:b] @ x[columns[a:b]] for a, b in zip(starts, starts[1:], strict=False)]


def butterfly_stages(data, weights):
    for groups in (1, 2, 4, 8):
        halves = data.reshape(groups, 2, -1)
        product = weights[groups : 2 * groups, None] * halves[:, 1]
        halves[:, 0], halves[:, 1] = halves[:, 0] + product, halves[:, 0] - product


def ping_pong(a, b):
    for _ in range(5):
        b[1:9] = a[:8] + a[2:]
        a, b = b, a


def atomic_histograms(words, small, by_remainder, by_byte):
    np.add.at(by_remainder, words.view(np.uint32) % 10, 1)
    np.add.at(by_byte, small.view(np.uint8), 1)


def guarded_lookup(ids, table, y):
    for i, row in enumerate(ids.view(np.uint32) << (ids.view(np.uint32) & 31)):
        if row < len(table):
            y[i], table[row] = table[row], np.exp(table[row])


def cloned(x):
    before = x.copy()
    x += x
    return [before]


def library_call(a):
    for i in range(6):
        for j in range(i):
            a[i, j] = (a[i, j] - a[i, :j] @ a[j, :j]) / a[j, j]
        a[i, i] = np.sqrt(abs(a[i, i]))


# Each writes the arrays that the function writes, and returns its results.
MEANINGS = {
    "linear_layer": lambda x: [np.maximum(x.sum(1, keepdims=True) / 4 + np.arange(1, 8), 0)],
    "softmax_and_argmax": lambda x: [softmax(x), x.argmax(axis=1)],
    "embedding": lambda ids, table: [table[ids]],
    "named_softmax": lambda x: [softmax(x)],
    "tiled_product": lambda a, b, c: [c + a @ b],
    "last_tile_is_smaller": lambda a, _: [a * a],
    "carried_tensors": lambda a, b: [3 * a + 5 * b, 5 * a + 8 * b],
    "chosen_tensors": lambda a, b, choice: [a + b, b] if choice else [a, a],
    "updated_where_negative": lambda a: [np.maximum(a, 0)],
    "rows_in_parallel": lambda a, _: [a * a],
    "rounded": lambda x: [np.rint(x)],
    "partly_bufferised": lambda a: [a + a],
    "slices_at_an_offset": lambda a, i, u: [a[i : i + 7 : 2], np.r_[a[:i], u, a[i + 4 :]]],
    "dynamic_broadcast": lambda x, y: [x + y],
    "dynamic_reshape": lambda x: [x.reshape(-1, 3)],
    "open_slice": lambda x: [x[1:]],
    "chosen_then_changed": lambda a, b, c, k: [np.r_[k, (a + b if c else b)[1:]], a + b],
    "while_below": lambda x: [np.append(x, 16).sum(dtype=np.int32)],
    "while_up_to": lambda x: [np.append(x[1:14:3], 1).sum(dtype=np.int32), 16],
    "index_wraps": lambda x, y: np.copyto(y, (x * x).view(np.uint32) % 7, "unsafe"),
    "no_work": lambda x: [42, x, x, [1, 2]],
    "parallel_sums": lambda x: [x.sum(dtype=np.int32), x[:, 1].sum(dtype=np.int32)],
    "gathered_rows": lambda table, ids, out: np.copyto(out, table[ids]),
    "task_in_a_loop": lambda: [21**2],
    "kernel_of_loops": lambda x, k: [np.append(x, k).sum(dtype=np.int32)],
    "softmax_in_buffers": lambda x, y: np.copyto(y, softmax(x)),
} | {
    meaning.__name__: meaning
    for meaning in (
        *(assembled, quantized, c_gemm, symbolic_strides, csr, butterfly_stages, ping_pong),
        *(atomic_histograms, guarded_lookup, cloned, library_call),
    )
}

# The other arguments are seeded.
GIVEN = {
    "softmax_and_argmax": [reals(5, 9)],
    "rounded": [np.float32([0.5, 1.5, 2.5, -0.5, -1.5, 0.49999997, 8388609, -3.7])],
    "dynamic_broadcast": [reals(3, 4), reals(1, 4)],
    "dynamic_reshape": [reals(4, 6)],
    "open_slice": [reals(7)],
    "chosen_then_changed": [None, None, True, None],
    "c_gemm": [5, 6, 7, None, None, reals(5, 8), reals(6, 8), reals(7, 8)],
    "symbolic_strides": [6, 2, None, None],
    "csr": [np.int32([0, 3, 3, 4, 9, 9, 15, 19, 20]), None, None, None, None],
    "guarded_lookup": [np.int32([0, 1, 20, -1] + [9] * 12), None, None],
}


def arguments(name):
    """Those that are given, and for the others what a seeded run leaves."""
    given = GIVEN.get(name, [])
    seeded = run(SOURCES[name], *(None if a is None else np.copy(a) for a in given)).arguments
    return [
        np.array(made if array is None else array, made.dtype)
        for made, array in zip_longest(seeded, given)
    ]


@pytest.mark.parametrize("name", SOURCES)
def test_a_function_means_what_numpy_computes(name):
    arrays = arguments(name)
    expected = [array.copy() for array in arrays]
    results = MEANINGS[name](*expected) or []
    report = run(SOURCES[name], *arrays)
    for got, wanted in zip([*arrays, *report.results], [*expected, *results], strict=True):
        tolerance = 1e-4 * (got.dtype.kind == "f")
        np.testing.assert_allclose(got, wanted, rtol=tolerance, atol=tolerance)
    assert [kernel["reason"] for kernel in report.kernels if kernel["placed"] == "host"] == []


@pytest.mark.parametrize("choice", [False, True])
def test_either_tensor_can_be_chosen(choice):
    a, b = np.arange(12, dtype=np.int32).reshape(2, 6)
    results = run(SOURCES["chosen_tensors"], a, b, choice).results
    np.testing.assert_array_equal(results, MEANINGS["chosen_tensors"](a, b, choice))


@pytest.mark.parametrize("seed", range(60))
def test_random_functions_equal_their_evaluation_in_python(seed):
    function = RandomFunction(seed)
    arrays = np.random.default_rng(seed).integers(-50, 50, (BUFFERS, SIZE, SIZE), np.int32)
    expected = arrays.copy()
    result = function.evaluate(expected, 7)
    assert run(function.text, *arrays, 7).results == [result]
    np.testing.assert_array_equal(arrays, expected)


def test_a_reordered_sum_may_round_either_way():
    a, b, c, whole = (f"tensor<{t}>" for t in ["9x64xf32", "64x9xf32", "9x9xf32", "9x9xi32"])
    text = f"""func.func @f(%a: {a}, %b: {b}, %c: {c}) -> {whole} {{
      %sum = linalg.matmul ins(%a, %b : {a}, {b}) outs(%c : {c}) -> {c}
      %rounded = tosa.cast %sum : ({c}) -> {whole}
      return %rounded : {whole}
    }}"""
    x, y = 1e6 * reals(9, 64), reals(64, 9)
    report = run(text, x, y, np.zeros((9, 9), np.float32), dataflow="ws")
    np.testing.assert_allclose(report.results[0], x.astype(np.float64) @ y, atol=4)


def test_a_row_from_outside_the_table_is_refused():
    with pytest.raises(synapse.UserError, match="out of bounds: subscript 0 is 9 on the given"):
        synapse.run(SOURCES["gathered_rows"], None, np.int32([0, 1, 9, 2, 3]), None)


def test_seeded_indices_stay_in_range_through_a_copy():
    source = SOURCES["gathered_rows"].replace("%ids: memref", "%given: memref")
    copy = "%ids = bufferization.clone %given : memref<5xi32> to memref<5xi32>\naffine.for"
    table, ids, out = run(source.replace("affine.for", copy)).arguments
    assert len(set(ids)) > 1 and np.array_equal(out, table[ids])


def product(dtype):
    matrix = f"memref<?x?x{dtype}>"
    return f"""func.func @f(%a: {matrix}, %b: {matrix}, %c: {matrix}, %x: memref<4xi32>) {{
      linalg.matmul ins(%a, %b : {matrix}, {matrix}) outs(%c : {matrix})
      linalg.add ins(%x, %x : memref<4xi32>, memref<4xi32>) outs(%x : memref<4xi32>)
      return
    }}"""


def test_files_set_dynamic_sizes_which_must_agree(cli):
    Path("k.mlir").write_text(product("f32"))
    for name, shape in {"a": (5, 7), "b": (7, 3), "c": (5, 3)}.items():
        np.save(name, reals(*shape))
    assert cli.report("k.mlir --in 0=a.npy --in 1=b.npy --in 2=c.npy --out out")["macs"] == 105
    expected = reals(5, 3) + reals(5, 7) @ reals(7, 3)
    np.testing.assert_allclose(np.load("out/arg2.npy"), expected, atol=1e-5)
    assert "--in 2=" in cli.refusal("run k.mlir --in 0=a.npy --in 1=b.npy")
    mismatch = cli.refusal("run k.mlir --in 0=a.npy --in 1=c.npy --in 2=c.npy")
    assert "k.mlir:2" in mismatch and "dimension 0 of operand 1" in mismatch


def test_the_hosts_work_is_in_neither_the_cycles_nor_the_utilization():
    def at_size(n):
        a, c = reals(n, n).astype(np.float64), np.zeros((n, n))
        report = run(product("f64"), a, a, c, None)
        np.testing.assert_allclose(c, a @ a)
        return report

    small, large = at_size(4), at_size(40)
    host, array = large.kernels
    assert (host["placed"], array["placed"]) == ("host", "array") and "f64" in host["reason"]
    assert "not in the cycle count" in repr(large)
    assert (large.cycles, large.macs) == (small.cycles, 0)


@pytest.mark.parametrize("name", ["atax", "cnn", "dot", "histogram", "spmv", "syrk"])
def test_a_kernels_mapped_ir_runs_as_its_source_does(cli, name):
    cli(f"compile {KERNELS / name}.mlir --emit mlir -o mapped.mlir")
    source, mapped = run(KERNELS / f"{name}.mlir"), run(Path("mapped.mlir"))
    assert [k["ii"] for k in mapped.kernels] == [k["ii"] for k in source.kernels]
    outputs = ([*report.arguments, *report.results] for report in (source, mapped))
    for got, wanted in zip(*outputs, strict=True):
        np.testing.assert_array_equal(got, wanted)


def test_a_listing_that_lacks_the_hosts_part_does_not_run(cli):
    Path("k.mlir").write_text(product("f64").replace("?", "4"))
    cli("compile k.mlir --emit mlir -o mapped.mlir")
    assert "omits the statements that the host runs" in cli.refusal("run mapped.mlir")
