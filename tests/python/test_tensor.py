"""Tensor operations against NumPy."""

import math

import numpy as np
import pytest
from backends import RENDERED, TARGETS, build, conv2d, integers, max_pool2d, windows

import synapse
from synapse import tensor

# Each means the same of tensors and of arrays, given x[N, 4, 6] and y[6].
INTEGER_PROGRAMS = [
    lambda x, y: (x + y) * 3 - abs(x[:, :1]),
    lambda x, y: x // (y | 1) + x % -4 + (x >> 1) + (~x << 2 ^ y & 5),
    lambda x, y: (x < y) | (x >= 3) & (x != 5),
    lambda x, y: x.reshape(-1, 6),
    lambda x, y: x.reshape(-1, 2, 2, 3, 2)[:, 1],
    lambda x, y: x.reshape(-1, 8, 3).T,
    lambda x, y: x[1:, ::-1, 1:5:2] + x[-1, None, ..., :2],
    lambda x, y: x.transpose(1, 0, 2) ** 5,
    lambda x, y: x.sum((0, 2)),
    lambda x, y: x.max(1, keepdims=True) - x.min(),
    lambda x, y: x.prod(1),
    lambda x, y: x @ y,
    lambda x, y: y @ y,
    lambda x, y: (x + 1) @ x[0].T,
    lambda x, y: np.arange(6, dtype=np.int32) * x,
    lambda x, y: y,
]


@pytest.mark.parametrize("target", TARGETS)
def test_integer_operations(target):
    x, y = tensor.input("x", ("N", 4, 6), "i32"), tensor.input("y", 6, "i32")
    outputs = [program(x, y) for program in INTEGER_PROGRAMS]
    outputs += [x.permute(2, 0, 1), x.pad([(1, 0), 0, (2, 3)], 7), (x + 1).pad(1)]
    outputs += [tensor.where(x > y, x, -1), tensor.minimum(x, y)]
    function = build(tensor.Kernel([x, y], outputs), target)
    for n in (3, 1):
        a, b = integers((n, 4, 6), 6)
        wanted = [program(a, b) for program in INTEGER_PROGRAMS]
        wanted += [a.transpose(2, 0, 1), np.pad(a, [(1, 0), (0, 0), (2, 3)], constant_values=7)]
        wanted += [np.pad(a + 1, 1), np.where(a > b, a, -1), np.minimum(a, b)]
        for at, (own, expected) in enumerate(zip(function(a, b), wanted, strict=True)):
            assert own.shape == expected.shape and (own == expected).all(), at


@pytest.mark.parametrize("target", TARGETS)
def test_float_operations(target):
    x = tensor.input("x", ("N", "K"))
    names = ["exp", "log", "sqrt", "tanh", "sin", "cos", "floor", "ceil"]
    outputs = [getattr(tensor, name)(x) for name in names]
    outputs += [tensor.softmax(100 * x), tensor.softmax(x, 0), x.mean(1), 1 / x, x**1.5, 2**x]
    outputs += [(x * 9).astype("i32").astype("f32"), tensor.relu(x - 1)]
    a = np.random.default_rng(0).uniform(0.5, 2, (5, 7)).astype(np.float32)
    powers = np.exp((100 * a).astype(np.float64))
    wanted = [getattr(np, name)(a) for name in names]
    wanted += [powers / powers.sum(1, keepdims=True), np.exp(a) / np.exp(a).sum(0), a.mean(1)]
    wanted += [1 / a, a**1.5, 2**a, np.trunc(a * 9), (a - 1).clip(0)]
    for own, expected in zip(build(tensor.Kernel([x], outputs), target)(a), wanted, strict=True):
        np.testing.assert_allclose(own, expected, rtol=1e-4, atol=1e-6)


@pytest.mark.parametrize("target", TARGETS)
def test_convolution_and_pooling(target):
    x, w = tensor.input("x", ("N", 2, "H", "W"), "i32"), tensor.input("w", ("F", 2, 3, 2), "i32")
    outputs = [tensor.conv2d(x, w, stride=2, padding=2, dilation=2), tensor.max_pool2d(x, 3, 2, 1)]
    outputs.append(tensor.avg_pool2d(x.astype("f32"), 2, padding=1))
    a, b = integers((2, 2, 7, 10), (3, 2, 3, 2))
    conv, largest, mean = build(tensor.Kernel([x, w], outputs), target)(a, b)
    assert (conv == conv2d(a, b, 2, 2, 2)).all() and (largest == max_pool2d(a, 3, 2, 1)).all()
    assert (mean == windows(a, 2, 2, 1).mean((4, 5))).all()


@pytest.mark.parametrize("target", RENDERED)
def test_extreme_values_mean_what_they_do_on_the_array(target):
    whole = np.array([0, 1, -1, 31, 32, 2**31 - 1, -(2**31)], np.int32)
    real = np.array([0, -0.0, 1.5, 3e9, -3e9, math.inf, math.nan], np.float32)
    i, f = tensor.input("i", 7, "i32"), tensor.input("f", 7)
    j, g = i[:, None], f[:, None]
    outputs = [i + j, i * j, i // j, i % j, i << j, i >> j, -i, abs(i), i.astype("i8")]
    outputs += [tensor.maximum(f, g), tensor.minimum(f, g), f / g, f <= g, f != g, f.astype("i32")]
    kernel = tensor.Kernel([i, f], outputs)
    for own, wanted in zip(
        *(build(kernel, t)(whole, real) for t in (target, "neura")), strict=True
    ):
        np.testing.assert_array_equal(own, wanted, strict=True)
        assert (np.signbit(own) == np.signbit(wanted))[own == 0].all()


@pytest.mark.parametrize("target", RENDERED)
def test_names_that_are_words_of_c_or_of_the_renderer(target):
    a, b = tensor.input("float", ("int", "lane")), tensor.input("result0", ("lane", "k"))
    kernel = tensor.Kernel([a, b], [a @ b], name='*/ "\\\n').tile("side")
    x, y = integers((3, 4), (4, 5))
    assert (build(kernel, target)(x, y, side=2)[0] == x @ y).all()


def test_a_quantised_product_passes_its_check_in_another_order():
    a, b = tensor.input("a", (20, 64)), tensor.input("b", (64, 30))
    kernel = tensor.Kernel([a, b], [((a @ b) * 1e5).astype("i32") + 3])
    random = np.random.default_rng(0)
    x, y = random.normal(size=a.shape), random.normal(size=b.shape)
    (one,), (other,) = (kernel.build("neura", dataflow=d)(x, y) for d in ("ws", "os"))
    assert 0 < abs(one - other).max() < 10


def test_arrays_of_any_layout_and_exact_type():
    x = tensor.input("x", ("M", "N"), np.int32)
    function = tensor.Kernel([x], [x.sum(0)]).build("cpu")
    (a,) = integers((6, 8))
    for given in (a.T, a[::-2, 1::3], a.astype(">i8"), a.astype(float), a.tolist()):
        assert (function(given)[0] == np.sum(given, 0)).all()
    for wrong, message in [(a + 0.5, "cannot hold"), (a[0], r"shape \[M, N\], not \[8\]")]:
        with pytest.raises(synapse.UserError, match=message):
            function(wrong)


def test_a_symbolic_size_that_is_too_small():
    x = tensor.input("x", ("N", "H", "W"), "i32")
    function = tensor.Kernel([x], [x[2], tensor.max_pool2d(x, 3, 1)]).build("cpu")
    for shape in [(2, 3, 3), (3, 1, 3)]:
        with pytest.raises(synapse.UserError, match="too small"):
            function(*integers(shape))


def long_chain(x):
    for _ in range(10_000):
        x = -x


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: x + x.T, "cannot be broadcast"),
        (lambda x: x @ x, "inner sizes"),
        (lambda x: x + x.astype("f32"), "astype"),
        (lambda x: x * 0.5, "is a float"),
        (lambda x: x / 2, "use //"),
        (lambda x: x + 2**40, "does not fit"),
        (lambda x: tensor.exp(x), "does not take i32"),
        (lambda x: x.reshape("M", 3), "cannot be reshaped"),
        (lambda x: x.permute(0, 0), "named twice"),
        (lambda x: x.sum(2), "no axis 2"),
        (lambda x: x[0, 4], "no position 4"),
        (lambda x: x.sum("M"), "an axis must be a whole number"),
        (lambda x: x[x], "an index must be a whole number"),
        (lambda x: x[:"M"], "a slice's bound must be a whole number"),
        (lambda x: tensor.max_pool2d(x, 2, padding="same"), "the padding must be a whole number"),
        (lambda x: tensor.Kernel([x], [x]).build("neura")(x=[[1] * 4]), "in the order"),
        (lambda x: x.pad(-1), "negative"),
        (lambda x: tensor.max_pool2d(x, 5), "does not fit"),
        (lambda x: tensor.input("a b", 3), "letters, digits"),
        (lambda x: tensor.input("a", "M + 1"), "one number or one name"),
        (lambda x: tensor.input("a", -1), "cannot have the size"),
        (lambda x: tensor.input("a", 3, "f16"), "no element type"),
        (lambda x: tensor.Kernel([], [x]), "not among the kernel's inputs"),
        (lambda x: tensor.Kernel([x, x], [x]), "two inputs are named"),
        (lambda x: tensor.Kernel([x], [x]).render("opencl"), "no language"),
        (lambda x: tensor.Kernel([x], [x.astype("f64")]).render("metal"), "Metal has no f64"),
        (lambda x: tensor.Kernel([x], [x]).build("metal"), "no runtime yet"),
        (long_chain, "more than 4096"),
    ],
)
def test_a_mistake_is_explained(call, message):
    with pytest.raises(synapse.UserError, match=message):
        call(tensor.input("x", ("M", 4), "i32"))


@pytest.mark.parametrize("target", ["cpu", "neura"])
def test_gathers_joins_and_broadcasts(target):
    table, rows = tensor.input("table", (5, 4), "i32"), tensor.input("rows", (3,), "i32")
    picked = tensor.gather(table.T, tensor.arange(4), rows[:, None])
    joined = tensor.concatenate([picked, tensor.broadcast_to(tensor.arange(4), (2, 4)), table + 1])
    values = np.arange(20).reshape(5, 4)
    (got,) = tensor.Kernel([table, rows], [joined]).build(target)(values, [4, 0, 4])
    assert (got == np.concatenate([values[[4, 0, 4]], [range(4)] * 2, values + 1])).all()
    with pytest.raises(synapse.UserError, match="cannot be joined"):
        tensor.concatenate([table, table.T])
    with pytest.raises(synapse.UserError, match="must hold integers"):
        tensor.gather(rows, rows.astype("f32"))


def test_grouped_and_transposed_convolutions_equal_pytorchs():
    import torch

    x, w = tensor.input("x", (2, 4, 6, 7)), tensor.input("w", (4, 2, 3, 2))
    window = {"stride": (2, 3), "padding": (1, 0), "dilation": (1, 2), "groups": 2}
    outputs = [tensor.conv2d(x, w, **window), tensor.conv_transpose2d(x, w, **window)]
    arrays = [torch.randint(-5, 5, own.shape).float() for own in (x, w)]
    plain, transposed = tensor.Kernel([x, w], outputs).build("cpu")(*arrays)
    assert np.array_equal(plain, torch.nn.functional.conv2d(*arrays, **window))
    assert np.array_equal(transposed, torch.nn.functional.conv_transpose2d(*arrays, **window))
