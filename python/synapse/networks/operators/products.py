"""Matrix products, in floats and in quantised integers."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from synapse.networks.builder import Call, computed_once
from synapse.networks.operators.indexing import position
from synapse.networks.operators.quantisers import Quantised, quantised, zero_point
from synapse.networks.operators.registry import Kind, operator
from synapse.tensor import Tensor, gather
from synapse.tensor.windows import fixed_shape


def centred(
    call: Call,
    sums: Tensor,
    zeros: tuple[Any, Any],
    x_sums: Callable[[], Tensor],
    w_sums: Callable[[], Any],
    terms: int,
) -> Tensor:
    """Makes sums of (x - a)(w - b) from those of x w, which are what the dot products give."""
    a, b = zeros
    if a is not None:
        total = w_sums()
        if b is not None:
            total = _combined(call, lambda p, q: p - terms * q, total, b)
        sums = sums - call.lift(_combined(call, lambda p, q: p * q, a, total))
    return sums if b is None else sums - call.lift(b) * x_sums()


def _combined(call: Call, formula: Callable[[Any, Any], Any], a: Any, b: Any) -> Any:
    """The compiler computes it, where both are constants."""
    if isinstance(a, Tensor) or isinstance(b, Tensor):
        return formula(call.lift(a), call.lift(b))
    return formula(a, b)


def scale_of(call: Call, x: Quantised, w: Quantised) -> Any:
    return _combined(call, lambda a, b: a * b, x.scale.reshape(()), w.scale)


def summed(value: Any, axes: tuple[int, ...]) -> Any:
    if isinstance(value, Tensor):
        return value.sum(axes, keepdims=True)
    return value.sum(axes, np.int32, keepdims=True)


def _right_factor(call: Call, value: Any) -> Tensor:
    """A dot product takes its narrow elements from neighbouring bytes."""
    if isinstance(value, Tensor) or value.ndim < 2:
        return call.lift(value)
    *batch, rows, columns = range(value.ndim)
    return call.lift(
        value, [*batch, columns, rows] if value.itemsize < 4 else [*batch, rows, columns]
    )


def _integer_product(call: Call, x: Quantised, w: Quantised) -> Tensor:
    left, right = call.lift(x.integers), _right_factor(call, w.integers)
    call.require(min(left.ndim, right.ndim) > 1, "a quantised product with a vector")
    a = x.zero.reshape(-1, 1) if x.zero is not None and x.zero.ndim == 1 else x.zero
    return centred(
        call,
        left @ right,
        (a, w.zero),
        lambda: summed(left, (-1,)),
        lambda: summed(w.integers, (-2,)),
        fixed_shape(left)[-1],
    )


def _product(call: Call, flips: tuple[bool, bool]) -> Tensor:
    def flipped(value: Any, at: int) -> Any:
        return value.T if flips[at] else value

    call.count_products(call.shape_of(0)[0 if flips[0] else -1])
    if 0 in call.shape_of(0):
        return call.lift(np.zeros(call.shape, call.dtype))
    x, w = quantised(call, 0), quantised(call, 1, 0 if flips[1] else -1)
    if not (x and w) or min(len(call.shape_of(0)), len(call.shape_of(1))) < 2:
        return call.lift(flipped(call.value(0), 0)) @ _right_factor(call, flipped(call.value(1), 1))
    x, w = (replace(q, integers=flipped(q.integers, at)) for at, q in enumerate((x, w)))
    return _integer_product(call, x, w).astype("f32") * call.lift(scale_of(call, x, w))


@operator("MatMul", Kind.HEAD)
def matmul(call: Call) -> Tensor:
    return _product(call, (False, False))


@operator("Gemm", Kind.HEAD)
def gemm(call: Call) -> Tensor:
    def scaled(x: Tensor, attribute: str) -> Tensor:
        factor = call.get(attribute, 1.0)
        return x if factor == 1 else x * factor

    call.require(len(call.shape_of(0)) == 2 or not call.get("transA"), "transA of a batch")
    product = scaled(_product(call, (call.get("transA"), call.get("transB"))), "alpha")
    has_bias = call.has(2) and call.get("beta") != 0
    return call.plus(product, scaled(call[2], "beta")) if has_bias else product


def integer_operands(call: Call) -> tuple[Quantised, Quantised]:
    x, w = (Quantised(call.value(at), call.dtype_of(at), zero_point(call, at + 2)) for at in (0, 1))
    return x, w


@operator("MatMulInteger", Kind.HEAD)
def matmul_integer(call: Call) -> Tensor:
    call.count_products(call.shape_of(0)[-1])
    return _integer_product(call, *integer_operands(call))


@operator("Einsum", Kind.HEAD)
def einsum(call: Call) -> Tensor:
    terms, arrow, result = call.get("equation").replace(" ", "").partition("->")
    shapes = [call.shape_of(at) for at in range(len(call.node.inputs))]
    spare = [
        len(s) - len(t.replace("...", "")) for s, t in zip(shapes, terms.split(","), strict=True)
    ]
    batch = "".join(map(str, range(max(spare))))
    if not arrow:
        result = "..." + "".join(sorted(c for c in terms if c.isalpha() and terms.count(c) == 1))
    result = result.replace("...", batch)
    named = [
        t.replace("...", batch[len(batch) - n :])
        for t, n in zip(terms.split(","), spare, strict=True)
    ]

    sizes = dict.fromkeys(result + "".join(named), 1)
    for letters, shape in zip(named, shapes, strict=True):
        sizes |= {c: size for c, size in zip(letters, shape, strict=True) if size > 1}
    space, loops = tuple(sizes.values()), list(sizes)
    product, *others = (
        gather(
            computed_once(call[at]),
            *(
                position(space, loops.index(c)) if size > 1 else position((1,) * len(space), 0)
                for c, size in zip(letters, shapes[at], strict=True)
            ),
        )
        for at, letters in enumerate(named)
    )
    for factor in others:
        product = product * factor
    product = product.reshape(space)
    call.count_products(
        math.prod(space[len(result) :]) if others and len(loops) > len(result) else 0
    )
    return product.sum(range(len(result), len(loops))) if len(loops) > len(result) else product
