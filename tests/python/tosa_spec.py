"""The TOSA 0.80 operators that NumPy lacks, an element at a time, with integers of any size."""

import math

import numpy as np


def wrapped(numbers, dtype):
    """From Python's numbers. Integers lose their high bits."""
    numbers = np.asarray(numbers, object)
    if np.dtype(dtype).kind == "i":
        numbers = np.asarray(numbers % 2**64, object).astype(np.uint64)
    return numbers.astype(dtype)


def each(function, dtype, *arrays):
    return wrapped(np.frompyfunc(function, len(arrays), 1)(*arrays), dtype)


def clip(number, dtype):
    return min(max(number, np.iinfo(dtype).min), np.iinfo(dtype).max)


def lowest(dtype):
    return -np.inf if dtype.kind == "f" else np.iinfo(dtype).min


def cast(x, dtype):
    if x.dtype.kind == "f" and np.dtype(dtype).kind == "i":
        return each(lambda v: clip(round(min(max(v, -1e30), 1e30)), dtype), dtype, x)
    return x.astype(dtype)


def negate(x, input_zp=0, output_zp=0):
    if x.dtype.kind == "f":
        return -x
    return each(lambda v: clip(output_zp - (v - input_zp), x.dtype), x.dtype, x)


def mul(a, b, dtype, shift):
    if shift == 0:
        return a.astype(dtype) * b.astype(dtype)
    return each(lambda u, v: (u * v + (1 << (shift - 1))) >> shift, dtype, a, b)


def int_div(a, b):
    return each(lambda u, v: abs(u) // abs(v) * (1 if (u < 0) == (v < 0) else -1), a.dtype, a, b)


def arithmetic_right_shift(a, b, rounds):
    return each(lambda u, v: (u >> v) + (rounds and v > 0 and (u >> (v - 1)) & 1), a.dtype, a, b)


def logical_right_shift(a, b):
    return each(lambda u, v: u % 256**a.itemsize >> v, a.dtype, a, b)


def clz(x):
    return each(lambda v: 8 * x.itemsize - (v % 256**x.itemsize).bit_length(), x.dtype, x)


def erf(x):
    return each(math.erf, x.dtype, x)


def apply_scale(value, multiplier, shift, double_round=False):
    half = 1 << (shift - 1)
    if double_round and shift > 31:
        half += 1 << 30 if value >= 0 else -(1 << 30)
    return (value * multiplier + half) >> shift


def rescale(x, dtype, input_zp, output_zp, multiplier, shift, double_round):
    def one(value, *scale):
        return clip(apply_scale(value - input_zp, *scale, double_round) + output_zp, dtype)

    return each(one, dtype, x, np.squeeze(multiplier), np.squeeze(shift))


def table(x, entries):
    entries = entries.tolist()
    if x.dtype == np.int8:
        return each(lambda v: entries[v + 128], np.int8, x)

    def interpolated(value):
        at, fraction = divmod(value + 32768, 128)
        return entries[at] * 128 + (entries[at + 1] - entries[at]) * fraction

    return each(interpolated, np.int32, x)


def argmax(x, axis):
    """NaN is greater than nothing."""
    return np.argmax(np.where(x == x, x, x.dtype.type(lowest(x.dtype))), axis).astype(np.int32)


def places(sizes, kernel, pad, stride, dilation):
    spans = zip(sizes, kernel, pad[::2], pad[1::2], stride, dilation, strict=True)
    return [(i - 1 + before + after - (k - 1) * d) // s + 1 for i, k, before, after, s, d in spans]


def window(place, sizes, kernel, pad, stride, dilation):
    """Each of the kernel's subscripts that meets the input, with the input's."""
    for k in np.ndindex(*kernel):
        at = np.multiply(place, stride) - pad[::2] + np.multiply(k, dilation)
        if np.all((at >= 0) & (at < sizes)):
            yield k, tuple(at)


def centered(x, zero_point, dtype):
    return x.astype(dtype) - dtype(zero_point)


def conv(x, weights, bias, pad, stride, dilation):
    geometry = x.shape[1:-1], weights.shape[1:-1], pad, stride, dilation
    out = np.zeros((len(x), *places(*geometry), len(weights)), x.dtype)
    for n, *place in np.ndindex(out.shape[:-1]):
        for k, at in window(place, *geometry):
            out[(n, *place)] += weights[(slice(None), *k)] @ x[(n, *at)]
    return out + bias


def depthwise_conv(x, weights, bias, pad, stride, dilation):
    geometry = x.shape[1:3], weights.shape[:2], pad, stride, dilation
    out = np.zeros((len(x), *places(*geometry), weights[0, 0].size), x.dtype)
    for n, *place in np.ndindex(out.shape[:-1]):
        for k, at in window(place, *geometry):
            out[(n, *place)] += (x[(n, *at)][:, None] * weights[k]).ravel()
    return out + bias


def transpose_conv(x, weights, bias, out_pad, stride, out_shape):
    out = np.zeros(out_shape, x.dtype)
    for n, iy, ix, ky, kx in np.ndindex(*x.shape[:3], *weights.shape[1:3]):
        oy, ox = iy * stride[0] + out_pad[0] + ky, ix * stride[1] + out_pad[2] + kx
        if 0 <= oy < out_shape[1] and 0 <= ox < out_shape[2]:
            out[n, oy, ox] += weights[:, ky, kx] @ x[n, iy, ix]
    return out + bias


def pool(reduce, x, kernel, pad, stride):
    geometry = x.shape[1:3], kernel, pad, stride, [1, 1]
    out = np.zeros((len(x), *places(*geometry), x.shape[3]), x.dtype)
    for n, *place, c in np.ndindex(out.shape):
        out[(n, *place, c)] = reduce(
            np.array([x[(n, *at, c)] for _, at in window(place, *geometry)])
        )
    return out


def average(values, input_zp=0, output_zp=0):
    count = len(values)
    if values.dtype.kind == "f":
        return values.sum() / values.dtype.type(count)
    k = (count - 1).bit_length()
    total = sum(values.tolist()) - count * input_zp
    mean = apply_scale(total, (((1 << 30) + 1) << k) // count, 30 + k)
    return clip(mean + output_zp, values.dtype)


def resized(sizes, scale, offset, border):
    spans = zip(sizes, scale[::2], scale[1::2], offset, border, strict=True)
    return [((i - 1) * n - start + end) // d + 1 for i, n, d, start, end in spans]


def resize(x, dtype, scale, offset, border, mode):
    _, height, width, channels = x.shape
    out = np.zeros((len(x), *resized(x.shape[1:3], scale, offset, border), channels), dtype)
    unit_y, unit_x = scale[::2]
    for oy, ox in np.ndindex(out.shape[1:3]):
        iy, dy = divmod(oy * scale[1] + offset[0], unit_y)
        ix, dx = divmod(ox * scale[3] + offset[1], unit_x)
        y0, y1, x0, x1 = max(iy, 0), min(iy + 1, height - 1), max(ix, 0), min(ix + 1, width - 1)
        if mode == "NEAREST_NEIGHBOR":
            out[:, oy, ox] = x[:, y1 if 2 * dy >= unit_y else y0, x1 if 2 * dx >= unit_x else x0]
            continue
        wide = x.astype(np.float64)
        total = wide[:, y0, x0] * (unit_y - dy) * (unit_x - dx) + wide[:, y1, x1] * dy * dx
        total += wide[:, y0, x1] * (unit_y - dy) * dx + wide[:, y1, x0] * dy * (unit_x - dx)
        out[:, oy, ox] = total / (unit_y * unit_x) if x.dtype.kind == "f" else total
    return out
