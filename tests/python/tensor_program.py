"""A random MLIR function on tensors, built a step at a time beside the values NumPy gives it."""

import random
from collections.abc import Callable
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np

import synapse

DTYPES = {
    "i1": np.bool_,
    "i8": np.int8,
    "i16": np.int16,
    "i32": np.int32,
    "i64": np.int64,
    "f32": np.float32,
    "f64": np.float64,
}
ELEMENTS = {np.dtype(dtype): element for element, dtype in DTYPES.items()}
INTEGERS = ("i8", "i16", "i32", "i64")
FLOATS = ("f32", "f64")
NUMBERS = INTEGERS + FLOATS
ANY = ("i1", *NUMBERS)
SOURCES = ("argument", "constant", "splat")
EDGE_FLOATS = [0.0, -0.0, 0.5, -0.5, 1.5, 2.5, -2.5, 0.49999997, 0.1, -7.25, 127.5, -128.5, 1e-40]
EDGE_FLOATS += [32767.5, 8388609, 2.0**31, -(2.0**31), 3e9, -3e9, 2.0**63, -1e19, 3e38]
EDGE_FLOATS += [np.inf, -np.inf, np.nan]


class Unfit(Exception):
    """A step has no one right answer for this input."""


@dataclass
class Step:
    """`make` takes the program and an input, and adds an operation on it."""

    make: Callable
    elements: tuple
    ranks: tuple = (0, 1, 2, 3, 4)
    accepts: Callable = lambda array: True


@dataclass(eq=False)
class Value:
    name: str
    array: np.ndarray
    type: str
    tolerance: float = 0
    used: bool = False

    @property
    def shape(self):
        return self.array.shape

    @property
    def rank(self):
        return self.array.ndim

    @property
    def element(self):
        return ELEMENTS[self.array.dtype]

    def __str__(self):
        self.used = True
        return self.name


def is_coarse(array):
    """Whether sums of a few hundred products of such elements are exact in any order."""
    return array.dtype.kind != "f" or bool(np.all((np.abs(array) <= 16) & (array * 8 % 1 == 0)))


def tensor_type(shape, element):
    return f"tensor<{''.join(f'{size}x' for size in shape)}{element}>"


def literal(array):
    """Floats are written as their bits, which is how MLIR spells infinities and NaN."""
    array = np.asarray(array)
    if array.ndim:
        return f"[{', '.join(map(literal, array))}]"
    if array.dtype.kind == "f":
        return f"0x{int(array.view(f'u{array.itemsize}')):0{2 * array.itemsize}X}"
    return str(array).lower()


class Program:
    """`source` is one of SOURCES, or else each operand draws its own. `dynamic` hides sizes."""

    def __init__(self, seed, source=None, dynamic=False):
        self.rng = random.Random(seed)
        self.source, self.dynamic = source, dynamic
        self.lines, self.arguments, self.computed, self.steps = [], [], [], []
        self.names = 0

    def name(self):
        self.names += 1
        return f"%v{self.names}"

    def line(self, text):
        self.lines.append(f"{(name := self.name())} = {text}")
        return name

    def sizes(self, count, least=1, most=3):
        return [self.rng.randint(least, most) for _ in range(count)]

    def shape(self, rank):
        while np.prod(shape := [self.rng.choice([1, 2, 3, 3, 4, 5, 7]) for _ in range(rank)]) > 100:
            pass
        return shape

    def type_of(self, array):
        hidden = [self.dynamic and self.rng.random() < 0.6 for _ in array.shape]
        shape = ["?" if hide else size for hide, size in zip(hidden, array.shape, strict=True)]
        return tensor_type(shape, ELEMENTS[array.dtype])

    def number(self, element, edges=True):
        rng = self.rng
        if element == "i1":
            return rng.random() < 0.5
        if element in FLOATS:
            return (
                rng.choice(EDGE_FLOATS)
                if edges and rng.random() < 0.5
                else rng.randint(-24, 24) / 8
            )
        low, high = np.iinfo(DTYPES[element]).min, np.iinfo(DTYPES[element]).max
        if edges and rng.random() < 0.6:
            return rng.choice([low, high, low + 1, -1, 0, *(rng.randint(low, high) for _ in "abc")])
        return rng.randint(-9, 9)

    def operand(self, shape, element, accepts=lambda array: True, draw=None):
        """A new tensor, or now and then an earlier one. `draw` gives each new element."""
        earlier = [
            value
            for value in self.arguments + self.computed
            if (value.shape, value.element, value.tolerance) == (tuple(shape), element, 0)
            and accepts(value.array)
        ]
        if earlier and not (draw or self.source) and self.rng.random() < 0.5:
            return self.rng.choice(earlier)
        source = self.source or self.rng.choices(SOURCES, [5, 2, 1])[0]
        edges = self.rng.random() < 0.7

        def accepted():
            while not accepts(number := DTYPES[element](self.number(element, edges))):
                pass
            return number

        count = 1 if source == "splat" else int(np.prod(shape))
        array = np.array([(draw or accepted)() for _ in range(count)], DTYPES[element])
        array = np.resize(array, shape)
        if source != "argument":
            return self.constant(array, splat=source == "splat")
        return self.argument(array)

    def argument(self, array):
        self.arguments.append(Value(self.name(), array, self.type_of(array)))
        return self.arguments[-1]

    def constant(self, array, splat=False):
        kind = tensor_type(array.shape, ELEMENTS[array.dtype])
        dense = f"dense<{literal(array.flat[0] if splat else array)}> : {kind}"
        forms = [f'"tosa.const"() {{value = {dense}}} : () -> {kind}', f"arith.constant {dense}"]
        return Value(self.line(self.rng.choice(forms)), array, kind)

    def scalar(self, number, element):
        text = literal(DTYPES.get(element, np.int64)(number))
        return self.line(f"arith.constant {text}" + ("" if element == "i1" else f" : {element}"))

    def emit(self, text, *arrays, tolerance=0):
        """Adds an operation, in whose text RESULT stands for its results' types."""
        values = [
            Value(self.name(), array, self.type_of(array), tolerance)
            for array in map(np.asarray, arrays)
        ]
        types = ", ".join(value.type for value in values)
        text = text.replace("RESULT", f"({types})" if len(values) > 1 else types)
        self.lines.append(f"{', '.join(value.name for value in values)} = {text}")
        self.computed += values
        return values[0]

    @contextmanager
    def undoing_unfit_steps(self):
        """Within this, NumPy also overflows in silence."""
        lists = self.lines, self.arguments, self.computed
        lengths, used = [len(each) for each in lists], [value.used for value in self.computed]
        try:
            with np.errstate(all="ignore"):
                yield
        except Unfit:
            for each, length in zip(lists, lengths, strict=True):
                del each[length:]
            for value, was_used in zip(self.computed, used, strict=True):
                value.used = was_used

    def take(self, name, step, x):
        if not step.accepts(x.array):
            raise Unfit
        result = step.make(self, x)
        self.steps.append(name)
        return result

    def take_on_new_input(self, name, step, element):
        while True:
            with self.undoing_unfit_steps():
                shape = self.shape(self.rng.choice(step.ranks))
                return self.take(name, step, self.operand(shape, element, step.accepts))

    def results(self):
        return [value for value in self.computed if not value.used]

    def text(self):
        arguments = ", ".join(f"{value.name}: {value.type}" for value in self.arguments)
        names = ", ".join(value.name for value in self.results())
        types = ", ".join(value.type for value in self.results())
        body = "".join(f"  {line}\n" for line in [*self.lines, f"return {names} : {types}"])
        return f"func.func @f({arguments}) -> ({types}) {{\n{body}}}\n"

    def check(self, **options):
        """Runs the function. Every value must be NumPy's, bit for bit unless it has a tolerance."""
        inputs = [value.array.copy() for value in self.arguments]
        report = synapse.run(self.text(), *inputs, **options)
        for value, actual in zip(self.results(), report.results, strict=True):
            context = f"{value.name} of\n{self.text()}on {inputs}"
            assert (actual.shape, actual.dtype) == (value.shape, value.array.dtype), context
            if value.tolerance:
                bound = value.tolerance
                np.testing.assert_allclose(actual, value.array, bound, bound, err_msg=context)
            else:
                np.testing.assert_array_equal(actual, value.array, context)
        for value, after in zip(self.arguments, report.arguments, strict=True):
            np.testing.assert_array_equal(after, value.array, f"an argument of\n{self.text()}")
        assert report.check == "pass", f"{report.failures} in\n{self.text()}on {inputs}"
        return report
