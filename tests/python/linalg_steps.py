"""Random uses of linalg, tensor, arith and math on tensors, with the values NumPy gives them."""

import operator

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
    tensor_type,
)

STEPS = {}
RANKED = (1, 2, 3, 4)


def unsigned(array):
    return array.view(f"u{array.itemsize}")


def on_unsigned(function):
    return lambda a, b: function(unsigned(a), unsigned(b)).astype(a.dtype)


BINARY = {
    "i": {
        "addi": np.add,
        "subi": np.subtract,
        "muli": np.multiply,
        "maxsi": np.maximum,
        "minsi": np.minimum,
        "maxui": on_unsigned(np.maximum),
        "minui": on_unsigned(np.minimum),
        "andi": np.bitwise_and,
        "ori": np.bitwise_or,
        "xori": np.bitwise_xor,
    },
    "f": {
        "addf": np.add,
        "subf": np.subtract,
        "mulf": np.multiply,
        "maximumf": np.maximum,
        "minimumf": np.minimum,
        "maxnumf": np.fmax,
        "minnumf": np.fmin,
    },
}
DIVISIONS = {
    "i": {
        "divsi": spec.int_div,
        "remsi": np.fmod,
        "floordivsi": np.floor_divide,
        "ceildivsi": lambda a, b: spec.each(lambda u, v: -(-u // v), a.dtype, a, b),
        "divui": on_unsigned(np.floor_divide),
        "remui": on_unsigned(np.remainder),
    },
    "f": {"divf": np.divide, "remf": np.fmod},
}
COMPARISONS = {
    "i": {
        "eq": operator.eq,
        "slt": operator.lt,
        "sge": operator.ge,
        "ult": lambda a, b: unsigned(a) < unsigned(b),
    },
    "f": {"oeq": operator.eq, "olt": operator.lt, "une": operator.ne, "uge": lambda a, b: ~(a < b)},
}
COMBINERS = {
    "i": {"addi": np.add, "muli": np.multiply, "maxsi": np.maximum, "xori": np.bitwise_xor},
    "f": {"addf": np.add, "maximumf": np.maximum, "minimumf": np.minimum},
}
EXACT_FUNCTIONS = {
    "absf": np.abs,
    "floor": np.floor,
    "ceil": np.ceil,
    "trunc": np.trunc,
    "roundeven": np.rint,
    "round": lambda x: np.trunc(x) + np.where(np.abs(x - np.trunc(x)) >= 0.5, np.sign(x), 0),
    "sqrt": np.sqrt,
}
ROUNDED_FUNCTIONS = ["exp", "exp2", "expm1", "log", "log2", "log10", "log1p", "tan", "tanh"]
#: The subscripts of each contraction's operands and result.
CONTRACTIONS = {
    "dot": "k,k->",
    "vecmat": "k,kn->n",
    "matvec": "mk,k->m",
    "matmul": "mk,kn->mn",
    "matmul_transpose_a": "km,kn->mn",
    "matmul_transpose_b": "mk,nk->mn",
    "batch_matmul": "bmk,bkn->bmn",
    "batch_matvec": "bmk,bk->bm",
    "batch_reduce_matmul": "bmk,bkn->mn",
}


def step(name, elements, **options):
    def register(make):
        STEPS[name] = Step(make, elements, **options)
        return make

    return register


def pick(p, table, x=None):
    """A name and what it stands for, among those for the elements of x."""
    return p.rng.choice(list((table[x.array.dtype.kind] if x else table).items()))


def typed(*values):
    return f"{', '.join(map(str, values))} : {', '.join(value.type for value in values)}"


def numbers(values):
    return f"[{', '.join(map(str, values))}]"


def destination(p, shape, element):
    """An `outs` that is overwritten: empty, or a tensor that must stay as it is for other users."""
    if p.rng.random() < 0.3:
        return f"outs({typed(p.operand(shape, element))})"
    kind = tensor_type(shape, element)
    return f"outs({p.line(f'tensor.empty() : {kind}')} : {kind})"


def affine_map(rank, results):
    loops = ", ".join(f"d{i}" for i in range(rank))
    return f"affine_map<({loops}) -> ({', '.join(results)})>"


@step("arith.binary", NUMBERS)
def binary(p, x):
    name, function = pick(p, BINARY, x)
    y = p.operand(x.shape, x.element)
    return p.emit(f"arith.{name} {x}, {y} : RESULT", function(x.array, y.array))


@step("arith.division", NUMBERS)
def division(p, x):
    name, function = pick(p, DIVISIONS, x)
    y = p.operand(x.shape, x.element, lambda y: np.all((y != 0) & (y != -1)))
    return p.emit(f"arith.{name} {x}, {y} : RESULT", function(x.array, y.array))


@step("arith.select", NUMBERS)
def select(p, x):
    predicate, function = pick(p, COMPARISONS, x)
    y, z = p.operand(x.shape, x.element), p.operand(x.shape, x.element)
    test = f"arith.cmp{x.element[0]} {predicate}, {x}, {y} : {x.type}"
    chosen = p.emit(test, function(x.array, y.array))
    result = np.where(chosen.array, x.array, z.array)
    return p.emit(f"arith.select {chosen}, {x}, {z} : {chosen.type}, RESULT", result)


@step("arith.cast", NUMBERS)
def cast(p, x):
    to = p.rng.choice([element for element in NUMBERS if element != x.element])
    source, wider = x.array, int(to[1:]) > int(x.element[1:])
    if x.element in FLOATS and to in FLOATS:
        name = "extf" if wider else "truncf"
    elif x.element in FLOATS:
        name = "fptosi"
        if not np.all(np.abs(source) < 2.0 ** (int(to[1:]) - 1)):
            raise Unfit
    elif to in INTEGERS and not wider:
        name = "trunci"
    elif p.rng.random() < 0.5:
        name = "sitofp" if to in FLOATS else "extsi"
    else:
        name, source = "uitofp" if to in FLOATS else "extui", unsigned(source)
    return p.emit(f"arith.{name} {x} : {x.type} to RESULT", source.astype(DTYPES[to]))


@step("math.exact", FLOATS)
def exact_function(p, x):
    name, function = pick(p, EXACT_FUNCTIONS)
    return p.emit(f"math.{name} {x} : RESULT", function(x.array).astype(x.array.dtype))


@step("math.rounded", FLOATS)
def rounded_function(p, x):
    name = p.rng.choice(ROUNDED_FUNCTIONS)
    result = getattr(np, name)(x.array.astype(np.float64)).astype(x.array.dtype)
    return p.emit(f"math.{name} {x} : RESULT", result, tolerance=8 * np.finfo(result.dtype).eps)


@step("linalg.softmax", FLOATS, ranks=RANKED, accepts=is_coarse)
def softmax(p, x):
    axis, powers = p.rng.randrange(x.rank), np.exp(x.array.astype(np.float64))
    result = (powers / powers.sum(axis, keepdims=True)).astype(x.array.dtype)
    outs = destination(p, x.shape, x.element)
    text = f"linalg.softmax dimension({axis}) ins({typed(x)}) {outs} -> RESULT"
    return p.emit(text, result, tolerance=64 * np.finfo(result.dtype).eps)


@step("linalg.named", NUMBERS)
def named_elementwise(p, x):
    table = dict(add=np.add, sub=np.subtract, mul=np.multiply, max=np.maximum, min=np.minimum)
    name, function = pick(p, table)
    y, outs = p.operand(x.shape, x.element), destination(p, x.shape, x.element)
    return p.emit(f"linalg.{name} ins({typed(x, y)}) {outs} -> RESULT", function(x.array, y.array))


@step("linalg.map", NUMBERS)
def mapped(p, x):
    name, function = pick(p, BINARY, x)
    y, outs = p.operand(x.shape, x.element), destination(p, x.shape, x.element)
    text = f"linalg.map {{ arith.{name} }} ins({typed(x, y)}) {outs}"
    return p.emit(text, function(x.array, y.array))


@step("linalg.generic", NUMBERS, ranks=RANKED)
def generic(p, x):
    """Permutes x, broadcasts a reversed or strided operand, and reads `outs` and a loop index."""
    rank, element = x.rank, x.element
    order = p.rng.sample(range(rank), rank)
    permuted = x.array.transpose(order)
    axis, stride = p.rng.randrange(rank), p.rng.choice([-1, 1, 2])
    last = (permuted.shape[axis] - 1) * abs(stride)
    y, old = p.operand([last + 1], element), p.operand(permuted.shape, element)
    spread = np.expand_dims(y.array[::stride], [i for i in range(rank) if i != axis])
    counted = p.rng.randrange(rank)
    result = permuted
    body = [f"%i = linalg.index {counted} : index", "%w = arith.index_cast %i : index to i64"]
    convert = "arith.sitofp %w : i64" if element in FLOATS else "arith.index_cast %i : index"
    body.append(f"%n = {convert} to {element}")
    index = np.indices(permuted.shape)[counted].astype(x.array.dtype)
    terms = p.rng.sample([("%y", spread), ("%old", old.array), ("%n", index)], p.rng.randint(1, 3))
    for i, (term, array) in enumerate(terms):
        name, function = pick(p, BINARY, x)
        body.append(f"%t{i + 1} = arith.{name} %t{i}, {term} : {element}")
        result = function(result, array)
    maps = [
        affine_map(rank, [f"d{order.index(i)}" for i in range(rank)]),
        affine_map(rank, [f"d{axis} * {stride} + {last if stride < 0 else 0}"]),
        affine_map(rank, [f"d{i}" for i in range(rank)]),
    ]
    kinds = numbers(['"parallel"'] * rank)
    return p.emit(
        f"linalg.generic {{indexing_maps = {numbers(maps)}, iterator_types = {kinds}}} "
        f"ins({typed(x, y)}) outs({typed(old)}) {{ "
        f"^bb0(%t0: {element}, %y: {element}, %old: {element}): {' '.join(body)} "
        f"linalg.yield %t{len(terms)} : {element} }} -> RESULT",
        result,
    )


@step("linalg.fill", ANY)
def fill(p, x):
    value = p.number(x.element)
    text = f"linalg.fill ins({p.scalar(value, x.element)} : {x.element}) outs({typed(x)}) -> RESULT"
    return p.emit(text, np.full_like(x.array, value))


@step("linalg.transpose", ANY, ranks=RANKED)
def transpose(p, x):
    order = p.rng.sample(range(x.rank), x.rank)
    result = x.array.transpose(order)
    outs = destination(p, result.shape, x.element)
    return p.emit(f"linalg.transpose ins({typed(x)}) {outs} permutation = {order}", result)


@step("linalg.broadcast", ANY, ranks=(0, 1, 2, 3))
def broadcast(p, x):
    axis = p.rng.randint(0, x.rank)
    result = np.stack([x.array] * p.rng.randint(1, 3), axis)
    outs = destination(p, result.shape, x.element)
    return p.emit(f"linalg.broadcast ins({typed(x)}) {outs} dimensions = [{axis}]", result)


@step("linalg.reduce", NUMBERS, ranks=RANKED, accepts=is_coarse)
def reduce(p, x):
    name, function = pick(p, COMBINERS, x)
    axes = sorted(p.rng.sample(range(x.rank), p.rng.randint(1, x.rank)))
    totals = function.reduce(x.array, tuple(axes), x.array.dtype)
    start = p.operand(totals.shape, x.element, is_coarse)
    text = f"linalg.reduce {{ arith.{name} }} ins({typed(x)}) outs({typed(start)})"
    return p.emit(f"{text} dimensions = {axes}", function(start.array, totals))


def wide_element(p, x):
    return p.rng.choice([x.element, "i32"]) if x.element in ("i8", "i16") else x.element


def accumulated(p, name, operands, totals, element, combine=np.add, attributes=""):
    start = p.operand(totals.shape, element, is_coarse)
    text = f"linalg.{name} {attributes} ins({typed(*operands)}) outs({typed(start)}) -> RESULT"
    return p.emit(text, combine(start.array, totals))


@step("linalg.contraction", NUMBERS, ranks=(1, 2, 2, 3), accepts=is_coarse)
def contraction(p, x):
    fitting = {name: form for name, form in CONTRACTIONS.items() if form.index(",") == x.rank}
    name, form = pick(p, fitting)
    first, second = form.split("->")[0].split(",")
    sizes = {"n": p.rng.randint(1, 5)} | dict(zip(first, x.shape, strict=True))
    y = p.operand([sizes[letter] for letter in second], x.element, is_coarse)
    wide = wide_element(p, x)
    totals = np.einsum(form, x.array.astype(DTYPES[wide]), y.array.astype(DTYPES[wide]))
    return accumulated(p, name, [x, y], totals, wide)


def sliding(p, x):
    """A kernel's sizes, the attributes, and the windows as batch, places, channel and kernel."""
    kernel, strides, dilations = p.sizes(2), p.sizes(2), p.sizes(2, 1, 2)
    spans = (np.array(kernel) - 1) * dilations + 1
    if any(spans > x.shape[1:3]):
        raise Unfit
    windows = np.lib.stride_tricks.sliding_window_view(x.array, tuple(spans), (1, 2))
    windows = windows[:, :: strides[0], :: strides[1], :, :: dilations[0], :: dilations[1]]
    pair = "dense<{}> : tensor<2xi64>".format
    return kernel, f"{{strides = {pair(strides)}, dilations = {pair(dilations)}}}", windows


@step("linalg.conv", NUMBERS, ranks=(4,), accepts=is_coarse)
def conv(p, x):
    kernel, attributes, windows = sliding(p, x)
    forms = {
        "conv_2d_nhwc_hwcf": "hwcf->nyxf",
        "conv_2d_nhwc_fhwc": "fhwc->nyxf",
        "depthwise_conv_2d_nhwc_hwc": "hwc->nyxc",
    }
    name, form = pick(p, forms)
    sizes = dict(h=kernel[0], w=kernel[1], c=x.shape[3], f=p.rng.randint(1, 3))
    weights = p.operand([sizes[letter] for letter in form.split("->")[0]], x.element, is_coarse)
    wide = wide_element(p, x)
    factors = windows.astype(DTYPES[wide]), weights.array.astype(DTYPES[wide])
    totals = np.einsum(f"nyxchw,{form}", *factors)
    return accumulated(p, name, [x, weights], totals, wide, attributes=attributes)


@step("linalg.pooling", NUMBERS, ranks=(4,), accepts=is_coarse)
def pooling(p, x):
    kernel, attributes, windows = sliding(p, x)
    name, function = pick(p, dict(sum=np.add, max=np.maximum, min=np.minimum))
    totals = function.reduce(windows, (4, 5), x.array.dtype)
    operands = [x, p.operand(kernel, x.element)]
    return accumulated(p, f"pooling_nhwc_{name}", operands, totals, x.element, function, attributes)


def part(p, x):
    """Slices of x, and the same as offsets, sizes and strides."""
    offsets, strides = [p.rng.randrange((size + 1) // 2) for size in x.shape], p.sizes(x.rank, 1, 2)
    most = [len(range(a, size, s)) for a, size, s in zip(offsets, x.shape, strides, strict=True)]
    sizes = [p.rng.choice([size, p.rng.randint(1, size)]) for size in most]
    at = [slice(a, a + n * s, s) for a, n, s in zip(offsets, sizes, strides, strict=True)]
    return tuple(at), f"{offsets} {sizes} {strides}"


@step("tensor.extract_slice", ANY, ranks=RANKED)
def extract_slice(p, x):
    at, text = part(p, x)
    result = x.array[at].squeeze() if p.rng.random() < 0.3 else x.array[at]
    return p.emit(f"tensor.extract_slice {x}{text} : {x.type} to RESULT", result)


@step("tensor.insert_slice", ANY, ranks=RANKED)
def insert_slice(p, x):
    at, text = part(p, x)
    result = x.array.copy()
    piece = p.operand(result[at].shape, x.element)
    result[at] = piece.array
    return p.emit(f"tensor.insert_slice {piece} into {x}{text} : {piece.type} into RESULT", result)


@step("tensor.insert", ANY)
def move_element(p, x):
    source, target = (tuple(p.rng.randrange(size) for size in x.shape) for _ in "ab")
    read, written = (numbers(p.scalar(i, "index") for i in at) for at in (source, target))
    element = p.line(f"tensor.extract {x}{read} : {x.type}")
    result = x.array.copy()
    result[target] = result[source]
    return p.emit(f"tensor.insert {element} into {x}{written} : RESULT", result)


@step("tensor.pad", ANY, ranks=RANKED)
def pad(p, x):
    low, high = ([p.rng.choice([0, 0, 1, 2]) for _ in x.shape] for _ in "ab")
    value = DTYPES[x.element](p.number(x.element))
    subscripts = ", ".join(f"%i{i}: index" for i in range(x.rank))
    body = f"{{ ^bb0({subscripts}): tensor.yield {p.scalar(value, x.element)} : {x.element} }}"
    result = np.pad(x.array, list(zip(low, high, strict=True)), constant_values=value)
    return p.emit(f"tensor.pad {x} low{low} high{high} {body} : {x.type} to RESULT", result)


@step("tensor.concat", ANY, ranks=RANKED)
def concat(p, x):
    axis, pieces = p.rng.randrange(x.rank), [x]
    for size in p.sizes(p.rng.randint(1, 2)):
        shape = [*x.shape[:axis], size, *x.shape[axis + 1 :]]
        pieces.append(x if p.rng.random() < 0.3 else p.operand(shape, x.element))
    p.rng.shuffle(pieces)
    names, types = typed(*pieces).split(" : ")
    result = np.concatenate([piece.array for piece in pieces], axis)
    return p.emit(f"tensor.concat dim({axis}) {names} : ({types}) -> RESULT", result)


def grouped(rank, axis):
    """Dimensions, with `axis` and the next in one group."""
    return [[i, i + 1] if i == axis else [i] for i in range(rank) if i != axis + 1]


@step("tensor.collapse_shape", ANY, ranks=(2, 3, 4))
def collapse_shape(p, x):
    axis = p.rng.randrange(x.rank - 1)
    result = x.array.reshape(*x.shape[:axis], -1, *x.shape[axis + 2 :])
    text = f"tensor.collapse_shape {x} {grouped(x.rank, axis)} : {x.type} into RESULT"
    return p.emit(text, result)


@step("tensor.expand_shape", ANY, ranks=(1, 2, 3))
def expand_shape(p, x):
    size = x.shape[axis := p.rng.randrange(x.rank)]
    outer = p.rng.choice([factor for factor in range(1, size + 1) if size % factor == 0])
    result = x.array.reshape(*x.shape[:axis], outer, -1, *x.shape[axis + 1 :])
    shapes = f"{grouped(result.ndim, axis)} output_shape {list(result.shape)}"
    return p.emit(f"tensor.expand_shape {x} {shapes} : {x.type} into RESULT", result)
