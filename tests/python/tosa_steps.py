"""A random use of each TOSA operator, with the values that the specification gives it."""

from functools import partial

import numpy as np
import tosa_spec as spec
from tensor_program import (
    ANY,
    DTYPES,
    FLOATS,
    INTEGERS,
    NUMBERS,
    Step,
    Unfit,
    is_coarse,
    literal,
)

STEPS = {}
RANKED = (1, 2, 3, 4)
SUMS = {"i8": "i32", "i16": "i64", "i32": "i32", "f32": "f32", "f64": "f64"}


def step(name, elements, **options):
    def register(make):
        STEPS[f"tosa.{name}"] = Step(make, elements, **options)
        return make

    return register


def attribute(value):
    if isinstance(value, list):
        return f"array<i64{': ' if value else ''}{', '.join(map(str, value))}>"
    return str(value).lower() if isinstance(value, bool) else value


def tosa(p, name, operands, *results, tolerance=0, **attributes):
    given = ", ".join(f"{k} = {attribute(v)}" for k, v in attributes.items() if v is not None)
    names, types = ", ".join(map(str, operands)), ", ".join(value.type for value in operands)
    text = f'"tosa.{name}"({names}) {{{given}}} : ({types}) -> RESULT'
    return p.emit(text, *results, tolerance=tolerance)


def rounding(x):
    """The tolerance of a function that need not be rounded correctly."""
    return 8 * float(np.finfo(x.array.dtype).eps)


def partner(p, x, element=None, **options):
    """An operand that broadcasts with x, either way."""
    shape = [p.rng.choice([size, size, 1 if size > 1 else 2]) for size in x.shape]
    return p.operand(shape[p.rng.random() < 0.15 :], element or x.element, **options)


def zero_points(p, x, kind, *names):
    """Only i8 has them, but MLIR wants the attribute on every convolution of integers."""
    if x.element in FLOATS:
        return [0] * len(names), None
    zeros = [p.number("i8") if x.element == "i8" else 0 for _ in names]
    pairs = ", ".join(f"{name}_zp = {zero}" for name, zero in zip(names, zeros, strict=True))
    return zeros, f"#tosa.{kind}_quant<{pairs}>"


def unary(name, function, p, x, exact=True):
    result = function(x.array) if exact else function(x.array.astype(np.float64))
    tolerance = 0 if exact else rounding(x)
    return tosa(p, name, [x], result.astype(x.array.dtype), tolerance=tolerance)


def binary(name, function, p, x):
    pair = p.rng.sample([x, partner(p, x)], 2)
    return tosa(p, name, pair, function(*(value.array for value in pair)))


def shifted(name, function, p, x, **attributes):
    places = partner(p, x, draw=lambda: p.rng.randrange(8 * x.array.itemsize))
    return tosa(p, name, [x, places], function(x.array, places.array), **attributes)


def reduced(name, function, p, x):
    axis = p.rng.randrange(x.rank)
    result = function.reduce(x.array, axis, x.array.dtype, keepdims=True)
    inexact = function is np.multiply and x.element in FLOATS
    return tosa(p, name, [x], result, tolerance=inexact and rounding(x), axis=f"{axis} : i32")


def is_nonzero(array):
    """The sign of a zero is open, and a quotient would show it."""
    return bool(np.all(array != 0))


BITS = ("i1", *INTEGERS)
for name, elements, function in [
    ("abs", NUMBERS, np.abs),
    ("bitwise_not", BITS, np.invert),
    ("logical_not", ("i1",), np.logical_not),
    ("clz", INTEGERS, spec.clz),
    ("ceil", FLOATS, np.ceil),
    ("floor", FLOATS, np.floor),
    ("identity", ANY, np.copy),
]:
    step(name, elements)(partial(unary, name, function))
step("reciprocal", FLOATS, accepts=is_nonzero)(partial(unary, "reciprocal", np.reciprocal))
for name, function in [
    ("exp", np.exp),
    ("log", np.log),
    ("rsqrt", lambda x: 1 / np.sqrt(x)),
    ("sin", np.sin),
    ("cos", np.cos),
    ("tanh", np.tanh),
    ("erf", spec.erf),
    ("sigmoid", lambda x: 1 / (1 + np.exp(-x))),
]:
    step(name, FLOATS)(partial(unary, name, function, exact=False))
STEPS["tosa.rsqrt"].accepts = is_nonzero
for name, elements, function in [
    ("add", NUMBERS, np.add),
    ("sub", NUMBERS, np.subtract),
    ("maximum", NUMBERS, np.maximum),
    ("minimum", NUMBERS, np.minimum),
    ("equal", ANY, np.equal),
    ("greater", NUMBERS, np.greater),
    ("greater_equal", NUMBERS, np.greater_equal),
    ("bitwise_and", BITS, np.bitwise_and),
    ("bitwise_or", BITS, np.bitwise_or),
    ("bitwise_xor", BITS, np.bitwise_xor),
    ("logical_and", ("i1",), np.logical_and),
    ("logical_or", ("i1",), np.logical_or),
    ("logical_xor", ("i1",), np.logical_xor),
]:
    step(name, elements)(partial(binary, name, function))
for name, function in [
    ("logical_left_shift", np.left_shift),
    ("logical_right_shift", spec.logical_right_shift),
]:
    step(name, INTEGERS)(partial(shifted, name, function))
for name, elements, function in [
    ("reduce_sum", NUMBERS, np.add),
    ("reduce_prod", NUMBERS, np.multiply),
    ("reduce_max", NUMBERS, np.maximum),
    ("reduce_min", NUMBERS, np.minimum),
    ("reduce_any", ("i1",), np.logical_or),
    ("reduce_all", ("i1",), np.logical_and),
]:
    step(name, elements, ranks=RANKED)(partial(reduced, name, function))
STEPS["tosa.reduce_sum"].accepts = STEPS["tosa.reduce_prod"].accepts = is_coarse


@step("arithmetic_right_shift", INTEGERS)
def arithmetic_right_shift(p, x):
    rounds = p.rng.random() < 0.7
    function = partial(spec.arithmetic_right_shift, rounds=rounds)
    return shifted("arithmetic_right_shift", function, p, x, round=rounds)


@step("int_div", ("i32",), accepts=lambda x: np.all(x != -(2**31)))
def int_div(p, x):
    y = partner(p, x, accepts=is_nonzero)
    return tosa(p, "int_div", [x, y], spec.int_div(x.array, y.array))


@step("pow", FLOATS, accepts=lambda x: np.all(x > 0))
def power(p, x):
    y = partner(p, x)
    result = np.power(x.array, y.array, dtype=np.float64).astype(x.array.dtype)
    return tosa(p, "pow", [x, y], result, tolerance=rounding(x))


@step("mul", NUMBERS)
def mul(p, x):
    y = partner(p, x)
    wide = p.rng.choice([x.element, "i32"]) if x.element in ("i8", "i16") else x.element
    shift = p.rng.choice([0, 1, 7, 31, 32, 45, 63]) if x.element == "i32" else 0
    result = spec.mul(x.array, y.array, DTYPES[wide], shift)
    return tosa(p, "mul", [x, y], result, shift=f"{shift} : i8")


@step("select", ANY)
def select(p, x):
    operands = [partner(p, x, "i1"), *p.rng.sample([x, partner(p, x)], 2)]
    return tosa(p, "select", operands, np.where(*(value.array for value in operands)))


@step("negate", NUMBERS)
def negate(p, x):
    zeros, info = zero_points(p, x, "unary", "input", "output")
    if p.rng.random() < 0.4:
        zeros, info = [], None
    return tosa(p, "negate", [x], spec.negate(x.array, *zeros), quantization_info=info)


@step("clamp", NUMBERS)
def clamp(p, x):
    integers, floats = [0, 0], np.zeros(2, np.float32)
    if x.element in FLOATS:
        floats = bounds = np.sort(np.array([p.number("f32") for _ in "ab"], x.array.dtype))
        if np.isnan(bounds).any():
            raise Unfit
    else:
        integers = sorted(p.number(p.rng.choice([x.element, x.element, "i32"])) for _ in "ab")
        bounds = np.array([spec.clip(bound, x.array.dtype) for bound in integers], x.array.dtype)
    low, high = (f"{literal(bound)} : f{8 * bound.itemsize}" for bound in floats)
    limits = dict(min_int=integers[0], max_int=integers[1], min_fp=low, max_fp=high)
    return tosa(p, "clamp", [x], np.clip(x.array, *bounds), **limits)


@step("cast", ANY, accepts=lambda x: np.all(x == x))
def cast(p, x, element=None):
    return tosa(p, "cast", [x], spec.cast(x.array, DTYPES[element or p.rng.choice(ANY)]))


@step("rescale", INTEGERS, accepts=lambda x: np.all(x >> 1 < 2**46) and np.all(x >> 1 > -(2**46)))
def rescale(p, x):
    rng, element = p.rng, p.rng.choice(INTEGERS[:3])
    scale32 = x.element != "i64" and rng.random() < 0.7
    double_round, per_channel = scale32 and rng.random() < 0.6, x.rank > 0 and rng.random() < 0.5
    bits = 31 if scale32 else 15
    channels = range(x.shape[-1] if per_channel else 1)
    multiplier = [rng.choice([1 << (bits - 1), rng.getrandbits(bits)]) for _ in channels]
    shift = [rng.choice([rng.randint(2, 62), bits + rng.randint(-1, 3)]) for _ in channels]
    zeros = [p.number("i8") if kind == "i8" else 0 for kind in (x.element, element)]
    return tosa(
        p,
        "rescale",
        [x],
        spec.rescale(x.array, DTYPES[element], *zeros, multiplier, shift, double_round),
        input_zp=f"{zeros[0]} : i32",
        output_zp=f"{zeros[1]} : i32",
        multiplier=attribute(multiplier).replace("i64", "i32"),
        shift=attribute(shift).replace("i64", "i8"),
        scale32=scale32,
        double_round=double_round,
        per_channel=per_channel,
    )


@step("apply_scale", ("i32",))
def apply_scale(p, x):
    multiplier = p.operand(x.shape, "i32", draw=lambda: p.rng.getrandbits(31))
    shift = p.operand(x.shape, "i8", draw=lambda: p.rng.randint(30, 40))
    double_round = p.rng.random() < 0.5
    function = partial(spec.apply_scale, double_round=double_round)
    result = spec.each(function, np.int32, x.array, multiplier.array, shift.array)
    return tosa(p, "apply_scale", [x, multiplier, shift], result, double_round=double_round)


@step("table", ("i8", "i16"))
def table(p, x):
    size, limit = (256, 127) if x.element == "i8" else (513, 16383)
    entries = p.operand([size], x.element, draw=lambda: p.rng.randint(-limit - 1, limit))
    return tosa(p, "table", [x, entries], spec.table(x.array, entries.array))


@step("argmax", NUMBERS, ranks=RANKED)
def argmax(p, x):
    axis = p.rng.randrange(x.rank)
    return tosa(p, "argmax", [x], spec.argmax(x.array, axis), axis=f"{axis} : i32")


@step("concat", ANY, ranks=RANKED)
def concat(p, x):
    axis, pieces = p.rng.randrange(x.rank), [x]
    for size in p.sizes(p.rng.randint(0, 2)):
        shape = [*x.shape[:axis], size, *x.shape[axis + 1 :]]
        pieces.append(x if p.rng.random() < 0.3 else p.operand(shape, x.element))
    p.rng.shuffle(pieces)
    result = np.concatenate([piece.array for piece in pieces], axis)
    return tosa(p, "concat", pieces, result, axis=f"{axis} : i32")


@step("pad", ANY, ranks=RANKED)
def pad(p, x):
    counts = np.reshape([p.rng.choice([0, 0, 1, 2]) for _ in range(2 * x.rank)], (-1, 2))
    operands = [x, p.constant(counts.astype(p.rng.choice([np.int32, np.int64])))]
    value, info = 0, None
    if p.rng.random() < 0.5:
        operands.append(p.operand([], x.element))
        value = operands[2].array
    elif x.element == "i8":
        [value], info = zero_points(p, x, "pad", "input")
    result = np.pad(x.array, counts, constant_values=value)
    return tosa(p, "pad", operands, result, quantization_info=info)


@step("reshape", ANY)
def reshape(p, x, rank=None):
    shape = [1] * (p.rng.randint(x.array.size > 1, 4) if rank is None else rank)
    for factor in range(2, x.array.size + 1):
        while x.array.size // np.prod(shape) % factor == 0:
            shape[p.rng.randrange(len(shape))] *= factor
    if shape and p.rng.random() < 0.3:
        shape[p.rng.randrange(len(shape))] = -1
    return tosa(p, "reshape", [x], x.array.reshape(shape), new_shape=shape)


@step("reverse", ANY, ranks=RANKED)
def reverse(p, x):
    axis = p.rng.randrange(x.rank)
    return tosa(p, "reverse", [x], np.flip(x.array, axis), axis=f"{axis} : i32")


@step("slice", ANY, ranks=RANKED)
def sliced(p, x):
    start = [p.rng.randrange((size + 1) // 2) for size in x.shape]
    size = [p.rng.choice([-1, p.rng.randint(1, left)]) for left in np.subtract(x.shape, start)]
    at = [slice(a, None if n < 0 else a + n) for a, n in zip(start, size, strict=True)]
    return tosa(p, "slice", [x], x.array[tuple(at)], start=start, size=size)


@step("tile", ANY, ranks=RANKED)
def tile(p, x):
    multiples = [p.rng.choice([1, 1, 2, 3]) for _ in x.shape]
    return tosa(p, "tile", [x], np.tile(x.array, multiples), multiples=multiples)


@step("transpose", ANY, ranks=RANKED)
def transpose(p, x):
    order = np.array(p.rng.sample(range(x.rank), x.rank), p.rng.choice([np.int32, np.int64]))
    return tosa(p, "transpose", [x, p.constant(order)], x.array.transpose(order))


@step("gather", ANY, ranks=(3,))
def gather(p, x):
    rows = p.operand([x.shape[0], *p.sizes(1)], "i32", draw=lambda: p.rng.randrange(x.shape[1]))
    return tosa(p, "gather", [x, rows], np.take_along_axis(x.array, rows.array[..., None], 1))


@step("matmul", tuple(SUMS), ranks=(3,), accepts=is_coarse)
def matmul(p, x):
    y = p.operand([x.shape[0], x.shape[2], *p.sizes(1, 1, 5)], x.element, is_coarse)
    zeros, info = zero_points(p, x, "matmul", "a", "b")
    dtype = DTYPES[SUMS[x.element]]
    result = spec.centered(x.array, zeros[0], dtype) @ spec.centered(y.array, zeros[1], dtype)
    return tosa(p, "matmul", [x, y], result, quantization_info=info)


def layer(p, name, function, x, weights_shape, channels, **attributes):
    wide = SUMS[x.element]
    weights = p.operand(weights_shape, x.element if x.element in FLOATS else "i8", is_coarse)
    bias = p.operand([p.rng.choice([channels, channels, 1])], wide, is_coarse)
    zeros, info = zero_points(p, x, "conv", "input", "weight")
    a = spec.centered(x.array, zeros[0], DTYPES[wide])
    b = spec.centered(weights.array, zeros[1], DTYPES[wide])
    result = function(a, b, bias.array, **attributes)
    return tosa(p, name, [x, weights, bias], result, quantization_info=info, **attributes)


def sliding(p, x, kernel):
    count = len(kernel)
    pad = [p.rng.choice([0, 0, 1, 2]) for _ in range(2 * count)]
    geometry = dict(pad=pad, stride=p.sizes(count), dilation=p.sizes(count, 1, 2))
    if min(spec.places(x.shape[1:-1], kernel, **geometry)) < 1:
        raise Unfit
    return geometry


LAYER = dict(elements=("i8", "i16", *FLOATS), accepts=is_coarse)


@step("fully_connected", ranks=(2,), **LAYER)
def fully_connected(p, x):
    shape = [p.rng.randint(1, 5), x.shape[1]]
    return layer(p, "fully_connected", lambda a, b, bias: a @ b.T + bias, x, shape, shape[0])


@step("conv2d", ranks=(4,), **LAYER)
@step("conv3d", ranks=(5,), **LAYER)
def conv(p, x):
    channels, *kernel = p.sizes(x.rank - 1)
    shape = [channels, *kernel, x.shape[-1]]
    return layer(p, f"conv{x.rank - 2}d", spec.conv, x, shape, channels, **sliding(p, x, kernel))


@step("depthwise_conv2d", ranks=(4,), **LAYER)
def depthwise_conv(p, x):
    multiplier, *kernel = p.sizes(3)
    shape, channels = [*kernel, x.shape[3], multiplier], x.shape[3] * multiplier
    geometry = sliding(p, x, kernel)
    return layer(p, "depthwise_conv2d", spec.depthwise_conv, x, shape, channels, **geometry)


@step("transpose_conv2d", ranks=(4,), **LAYER)
def transpose_conv(p, x):
    (channels, *kernel), stride = p.sizes(3), p.sizes(2)
    out_pad = [p.rng.randint(1 - kernel[side // 2], 1) for side in range(4)]
    sizes = np.subtract(x.shape[1:3], 1) * stride + kernel + out_pad[::2] + out_pad[1::2]
    if min(sizes) < 1:
        raise Unfit
    geometry = dict(out_pad=out_pad, stride=stride, out_shape=[x.shape[0], *sizes, channels])
    shape = [channels, *kernel, x.shape[3]]
    return layer(p, "transpose_conv2d", spec.transpose_conv, x, shape, channels, **geometry)


def pooled(p, name, reduce, x, **attributes):
    kernel, stride = p.sizes(2), p.sizes(2)
    pad = [p.rng.randrange(kernel[side // 2]) for side in range(4)]
    if min(spec.places(x.shape[1:3], kernel, pad, stride, [1, 1])) < 1:
        raise Unfit
    result = spec.pool(reduce, x.array, kernel, pad, stride)
    return tosa(p, name, [x], result, kernel=kernel, pad=pad, stride=stride, **attributes)


@step("max_pool2d", NUMBERS, ranks=(4,))
def max_pool(p, x):
    return pooled(p, "max_pool2d", np.max, x)


@step("avg_pool2d", ("i8", "i16", "f32"), ranks=(4,), accepts=is_coarse)
def average_pool(p, x):
    zeros, info = zero_points(p, x, "unary", "input", "output")
    options = dict(acc_type="f32" if x.element == "f32" else "i32", quantization_info=info)
    return pooled(p, "avg_pool2d", lambda values: spec.average(values, *zeros), x, **options)


@step("resize", ("i8", "i16", *FLOATS), ranks=(4,), accepts=is_coarse)
def resize(p, x):
    scale, mode = p.sizes(4, 1, 4), p.rng.choice(["BILINEAR", "NEAREST_NEIGHBOR"])
    offset = [p.rng.randint(-unit, unit) for unit in scale[::2]]
    border = [p.rng.randint(-unit, unit - 1) for unit in scale[::2]]
    if not all(1 <= size <= 9 for size in spec.resized(x.shape[1:3], scale, offset, border)):
        raise Unfit
    element = SUMS[x.element] if mode == "BILINEAR" else x.element
    result = spec.resize(x.array, DTYPES[element], scale, offset, border, mode)
    tolerance = mode == "BILINEAR" and element in FLOATS and 8 * rounding(x)
    geometry = dict(scale=scale, offset=offset, border=border, mode=f'"{mode}"')
    return tosa(p, "resize", [x], result, tolerance=tolerance, **geometry)


def spectrum(p, name, operands, result, **attributes):
    x = operands[0]
    parts = [part.astype(x.array.dtype) for part in (result.real, result.imag)]
    tolerance = rounding(x) * sum(1 + np.abs(value.array).sum() for value in operands)
    return tosa(p, name, operands, *parts, tolerance=tolerance, **attributes)


@step("rfft2d", FLOATS, ranks=(3,), accepts=is_coarse)
def rfft(p, x):
    return spectrum(p, "rfft2d", [x], np.fft.rfft2(x.array.astype(np.float64)))


@step("fft2d", FLOATS, ranks=(3,), accepts=is_coarse)
def fft(p, x):
    y, inverse = p.operand(x.shape, x.element, is_coarse), p.rng.random() < 0.5
    signal = x.array.astype(np.float64) + 1j * y.array
    result = np.fft.ifft2(signal, norm="forward") if inverse else np.fft.fft2(signal)
    return spectrum(p, "fft2d", [x, y], result, inverse=inverse)
