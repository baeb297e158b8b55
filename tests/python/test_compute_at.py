"""Fusion of a producer into its readers' tiles."""

import re
from pathlib import Path

import pytest
from backends import RENDERED, TARGETS, build, conv2d, integers, max_pool2d

import synapse
from synapse import tensor

ROOT = Path(__file__).resolve().parents[2]

# The convolution's stride and padding; the pool's size, stride and padding; the readers' tile.
WINDOWS = {
    "disjoint": (1, 0, 2, 2, 0, (1, 1, 1, 1)),
    "overlapping": (1, 0, 3, 2, 0, (1, 2, 2, 3)),
    "strided": (2, 0, 2, 3, 0, (1, 1, 2)),
    "padded": (1, 1, 3, 1, 1, (1, 3, 4, 4)),
    "everything": (2, 2, 3, 2, 1, (2, 1, 3, 2)),
}


def image_inputs(images):
    return tensor.input("x", images, "i32"), tensor.input("w", (4, 2, 3, 3), "i32")


def stored_temporaries(source):
    """Those in main memory, which the source's first comment lists."""
    return re.findall(r"^//   temporary (.*)", source, re.MULTILINE)


@pytest.mark.parametrize(
    ("name", "target"),
    [*((name, "cpu") for name in WINDOWS), *(("everything", target) for target in TARGETS[1:])],
)
def test_conv_and_pool(name, target):
    stride, padding, size, pool_stride, pool_padding, tile = WINDOWS[name]
    x, w = image_inputs((3, 2, 13, 14))
    conv = tensor.conv2d(x, w, stride, padding)
    kernel = tensor.Kernel([x, w], [tensor.max_pool2d(conv, size, pool_stride, pool_padding)])
    assert stored_temporaries(kernel.render("c")) and stored_temporaries(kernel.render("cuda"))
    kernel.compute_at(conv, tile=tile)
    assert not stored_temporaries(kernel.render("c") + kernel.render("cuda"))
    images, weights = integers(x.shape, w.shape)
    wanted = max_pool2d(conv2d(images, weights, stride, padding), size, pool_stride, pool_padding)
    assert (build(kernel, target)(images, weights)[0] == wanted).all()


@pytest.mark.parametrize("depth", [1, 3, 4, 6])
def test_each_depth_with_symbolic_sizes(depth):
    x, w = image_inputs(("N", 2, "H", "W"))
    conv = tensor.conv2d(x, w, padding=1)
    kernel = tensor.Kernel([x, w], [tensor.max_pool2d(tensor.relu(conv), 3, 2)])
    function = kernel.compute_at(conv, depth).build("cpu")
    for shape in [(2, 2, 9, 12), (1, 2, 3, 3)]:
        images, weights = integers(shape, w.shape)
        wanted = max_pool2d(conv2d(images, weights, padding=1).clip(0), 3, 2)
        assert (function(images, weights)[0] == wanted).all()


def test_the_slice_is_the_preimage_of_the_tile():
    x, w = image_inputs((1, 2, 40, 40))
    conv = tensor.conv2d(x, w)
    kernel = tensor.Kernel([x, w], [tensor.max_pool2d(conv, 3, 2)])
    # 2 x 4 windows of 3 at a stride of 2 cover 5 x 9.
    assert "i32 conv2d_out_data[45]" in kernel.compute_at(conv, tile=(1, 1, 2, 4)).render("c")


@pytest.mark.parametrize("target", TARGETS)
def test_several_consumers(target):
    x, w = image_inputs((2, 2, 9, 9))
    conv = tensor.conv2d(x, w)
    outputs = [tensor.max_pool2d(conv, 3, 2), conv.sum((2, 3)), conv[:, :, 1:] - conv[:, :, :-1]]
    kernel = tensor.Kernel([x, w], outputs).compute_at(conv, tile=(1, 3))
    assert not stored_temporaries(kernel.render("c"))
    images, weights = integers(x.shape, w.shape)
    pooled, summed, slope = build(kernel, target)(images, weights)
    wanted = conv2d(images, weights)
    assert (pooled == max_pool2d(wanted, 3, 2)).all() and (summed == wanted.sum((2, 3))).all()
    assert (slope == wanted[:, :, 1:] - wanted[:, :, :-1]).all()


@pytest.mark.parametrize("target", RENDERED)
def test_a_chain_and_zero_padding_of_the_intermediate(target):
    x, w = image_inputs((2, 2, 8, 9))
    v = tensor.input("v", (3, 4, 3, 3), "i32")
    first = tensor.conv2d(x, w, padding=1)
    second = tensor.conv2d(first, v, padding=1)
    kernel = tensor.Kernel([x, w, v], [tensor.max_pool2d(second, 2)])
    kernel.compute_at(second, tile=(1, 3, 2)).compute_at(first, depth=3)
    assert not stored_temporaries(kernel.render("c"))
    arrays = integers(x.shape, w.shape, v.shape)
    wanted = max_pool2d(conv2d(conv2d(*arrays[:2], padding=1), arrays[2], padding=1), 2, 2)
    assert (build(kernel, target)(*arrays)[0] == wanted).all()


def test_a_small_overlapping_pool_is_fused_on_both_engines():
    x, w = image_inputs((2, 2, 11, 11))
    conv = tensor.conv2d(x, w)
    kernel = tensor.Kernel([x, w], [tensor.max_pool2d(conv, 3, 2)])
    unfused = kernel.build("neura", engine="both", fuse="off")
    fused = kernel.compute_at(conv, tile=(1, 4, 2)).build("neura", engine="both")
    images, weights = integers(x.shape, w.shape)
    wanted = max_pool2d(conv2d(images, weights), 3, 2)
    for function in (fused, unfused):
        assert (function(images, weights)[0] == wanted).all()
        assert function.report.check == "pass" and set(function.report.engines) == {
            "systemc",
            "rtl",
        }
    assert fused.report.dram_write_bytes == wanted.nbytes < unfused.report.dram_write_bytes


def test_the_array_writes_only_the_output_though_one_image_does_not_fit():
    arch = synapse.Arch(settings={"scratchpad.capacity_kib": 64})
    report = synapse.run(ROOT / "examples/kernels/conv_pool.mlir", arch=arch, fuse="on")
    assert report.check == "pass" and report.dram_write_bytes == report.results[0].nbytes


@pytest.mark.parametrize("target", TARGETS)
def test_a_blocked_producer_keeps_its_tiles(target):
    x, w = image_inputs((2, 2, 9, 10))
    conv = tensor.conv2d(x, w)
    kernel = tensor.Kernel([x, w], [tensor.max_pool2d(conv, 2)]).tile("B").compute_at(conv, 2)
    assert not stored_temporaries(kernel.render("c"))
    images, weights = integers(x.shape, w.shape)
    wanted = max_pool2d(conv2d(images, weights), 2, 2)
    assert (build(kernel, target)(images, weights, B=3)[0] == wanted).all()


def test_a_slice_cannot_be_that_of_a_symbolic_tile():
    x, w = image_inputs((2, 2, 8, 8))
    conv = tensor.conv2d(x, w)
    kernel = tensor.Kernel([x, w], [tensor.max_pool2d(conv, 2)])
    kernel.schedule.tile("max_pool2d", ["P", "Q"])
    with pytest.raises(synapse.UserError, match="inside a symbolic tiling"):
        kernel.compute_at(conv, 1)


def test_a_refusal_changes_nothing():
    x, w = image_inputs((1, 2, 8, 8))
    conv = tensor.conv2d(x, w)
    pooled = tensor.max_pool2d(conv, 2)
    kernel = tensor.Kernel([x, w], [pooled])
    before = str(kernel)
    for producer, options, message in [
        (pooled, {}, "only an intermediate"),
        (x + 1, {}, "always fused"),
        ("conv", {}, "conv2d_out"),
        (conv, {"depth": 0}, "at least 1"),
        (conv, {"depth": 9, "tile": (1, 2)}, "share only 7 loops"),
        (conv, {"tile": (0,)}, "from 1 to"),
        (conv, {"tile": ("T",)}, "must be a whole number"),
    ]:
        with pytest.raises(synapse.UserError, match=message):
            kernel.compute_at(producer, **options)
    assert str(kernel) == before
