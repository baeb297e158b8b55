"""The three tilings with local memory, with symbolic sizes."""

import numpy as np
import pytest
from backends import RENDERED, TARGETS, build, build_on_shim, conv2d, integers

import synapse
from synapse import tensor

TILINGS = {
    "chunks": {"dimensions": 1},
    "blocks": {},
    "registers": {"registers": 4},
}
# M, K, N and B: ragged, B = 1, B beyond the problem, exact multiples, and tiny.
LAUNCHES = [
    (14, 8, 17, 3),
    (67, 19, 35, 16),
    (3, 0, 2, 4),
    (0, 3, 2, 4),
    (5, 7, 6, 1),
    (9, 21, 11, 1000),
    (16, 8, 32, 4),
    (1, 1, 1, 2),
]


def gemm(dtype="i32"):
    a, b = tensor.input("a", ("M", "K"), dtype), tensor.input("b", ("K", "N"), dtype)
    return tensor.Kernel([a, b], [a @ b])


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("tiling", TILINGS)
def test_one_build_runs_every_size(tiling, target):
    function = build(gemm().tile("B", **TILINGS[tiling]), target)
    for m, k, n, block in LAUNCHES:
        x, y = integers((m, k), (k, n))
        np.testing.assert_array_equal(function(x, y, B=block)[0], x @ y, strict=True)


@pytest.mark.parametrize("target", TARGETS)
def test_one_dimension_shares_a_chunk_among_its_threads(target):
    bodies = tensor.input("bodies", ["N"], "i32")
    others = tensor.input("others", ["K"], "i32")
    kernel = tensor.Kernel([bodies, others], [abs(bodies[:, None] - others).max(1)])
    function = build(kernel.tile("B", dimensions=1), target)
    for n, k, block in [(37, 29, 5), (4, 3, 1), (300, 310, 5000)]:
        x, y = integers(n, k)
        assert (function(x, y, B=block)[0] == abs(x[:, None] - y).max(1)).all()
    assert "__shared__" in kernel.render("cuda")


@pytest.mark.parametrize("target", TARGETS)
def test_batches_transposes_and_convolutions_with_fixed_blocks(target):
    shapes = [(2, 7, 5), (9, 7), (2, 3, 9, 8), (4, 3, 3, 2)]
    a, b, x, w = inputs = [tensor.input(f"x{at}", one, "i32") for at, one in enumerate(shapes)]
    outputs = [a.permute(0, 2, 1) @ b.T, tensor.conv2d(x, w, stride=2, padding=1)]
    a, b, x, w = arrays = integers(*shapes)
    product, image = build(tensor.Kernel(inputs, outputs).tile(2, registers=3), target)(*arrays)
    assert (product == a.transpose(0, 2, 1) @ b.T).all()
    assert (image == conv2d(x, w, 2, 1)).all()


@pytest.mark.parametrize("dtype", ["f32", "f64", "i8", "i64"])
def test_each_type_fills_its_vectors(dtype):
    x, y = integers((45, 33), (33, 150))
    (product,) = gemm(dtype).tile("B", registers=8).build("cpu")(x, y, B=12)
    assert (product == (x @ y).astype(product.dtype)).all()


@pytest.mark.parametrize("target", RENDERED)
def test_a_symbolic_tile_of_any_band(target):
    kernel = gemm()
    kernel.schedule.interchange("matmul", "j", "k").tile("matmul", ["P", 4, "Q"])
    function = build(kernel, target)
    x, y = integers((11, 13), (13, 7))
    for p, q in [(1, 1), (3, 2), (100, 100)]:
        assert (function(x, y, P=p, Q=q)[0] == x @ y).all()


def test_the_array_takes_the_block_at_launch():
    function = gemm().tile("B").build("neura")
    x, y = integers((32, 32), (32, 32))
    for block in (8, 16):
        function(x, y, B=block)
        blocks = function.report.kernels[0]["blocks"]
        assert sorted(blocks.split()) == [f"{loop}={block}" for loop in "ijk"]


def test_a_block_beyond_the_scratchpad_gives_way_with_a_warning():
    x, y = integers((300, 70), (70, 300))
    function = gemm().tile("B", registers=4).build("neura")
    with pytest.warns(UserWarning, match="its own blocks: the scratchpad is too small"):
        assert (function(x, y, B=68)[0] == x @ y).all()


def test_the_shim_sees_a_missing_or_divergent_barrier():
    kernel = gemm().tile("B")
    source = kernel.render("cuda")
    x, y = integers((9, 9), (9, 9))
    before, between, after = source.split("__syncthreads();")
    for first, second in [("", "__syncthreads();"), ("__syncthreads();", "")]:
        broken = build_on_shim(kernel, before + first + between + second + after)
        assert (broken(x, y, B=4)[0] != x @ y).any()
    divergent = source.replace("__syncthreads", "if (active) __syncthreads")
    with pytest.raises(synapse.UserError, match="cuLaunchKernel failed: threads diverged"):
        build_on_shim(kernel, divergent)(x, y, B=4)


@pytest.mark.parametrize(
    ("tiling", "message"),
    [
        ({"block": 0}, "a name, or a number from 1"),
        ({"block": "2 * B"}, "a name, or a number from 1"),
        ({"block": 8, "registers": 17}, "registers must be from 1 to 16"),
        ({"block": 8, "registers": "R"}, "registers must be a whole number"),
        ({"block": 8, "dimensions": 3}, "1 or 2 dimensions"),
    ],
)
def test_a_bad_tiling_is_refused(tiling, message):
    with pytest.raises(synapse.UserError, match=message):
        gemm().tile(**tiling)


@pytest.mark.parametrize(
    ("sizes", "message"),
    [
        ({}, "B needs a value"),
        ({"B": 0}, "B must be from 1"),
        ({"B": 2.5}, "B must be a whole number"),
        ({"B": 2**70}, "B must be a whole number"),
        ({"B": 4, "b": 4}, "no symbolic size 'b'"),
        ({"B": 4, "M": 3}, r"a must have the shape \[M = 3, K\], not \[2, 2\]"),
    ],
)
def test_a_bad_launch_is_refused(sizes, message):
    with pytest.raises(synapse.UserError, match=message):
        gemm().tile("B").build("neura")(*integers((2, 2), (2, 2)), **sizes)
