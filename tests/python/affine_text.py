"""Writes MLIR's affine dialect from Python loops, so that a kernel can be had at any size."""

import re
from contextlib import contextmanager


class Index:
    """An affine expression of the enclosing loops."""

    def __init__(self, text):
        self.text = text

    def __repr__(self):
        return self.text

    def __add__(self, other):
        return Index(f"({self} + {other})")

    def __sub__(self, other):
        return Index(f"({self} - {other})")

    def __rsub__(self, other):
        return Index(f"({other} - {self})")

    def __mul__(self, other):
        return Index(f"({self} * {other})")

    def __floordiv__(self, other):
        return Index(f"({self} floordiv {other})")

    def __mod__(self, other):
        return Index(f"({self} mod {other})")

    __radd__ = __add__
    __rmul__ = __mul__


def _operator(integer, real):
    def apply(self, other):
        function = self.function
        name = integer if function.type[0] == "i" else real
        return function.value(f"arith.{name} {self}, {function.operand(other)} : {function.type}")

    return apply


class Value:
    def __init__(self, function, name):
        self.function, self.name = function, name

    def __str__(self):
        return self.name

    __add__ = _operator("addi", "addf")
    __sub__ = _operator("subi", "subf")
    __mul__ = _operator("muli", "mulf")
    __truediv__ = _operator("divsi", "divf")
    __lt__ = _operator("cmpi slt,", "cmpf olt,")
    __and__ = _operator("andi", None)
    min = _operator("minsi", "minimumf")
    max = _operator("maxsi", "maximumf")


class Array:
    def __init__(self, function, name, shape):
        self.function, self.name = function, name
        self.type = f"memref<{''.join(f'{size}x' for size in shape)}{function.type}>"

    def _element(self, subscripts):
        """The dialect that can name the element, and how it does."""
        subscripts = subscripts if isinstance(subscripts, tuple) else (subscripts,)
        indirect = any(isinstance(subscript, Value) for subscript in subscripts)
        if indirect:
            subscripts = [self.function.index(subscript) for subscript in subscripts]
        element = f"{self.name}[{', '.join(map(str, subscripts))}] : {self.type}"
        return "memref" if indirect else "affine", element

    def __getitem__(self, subscripts):
        dialect, element = self._element(subscripts)
        return self.function.value(f"{dialect}.load {element}")

    def __setitem__(self, subscripts, value):
        dialect, element = self._element(subscripts)
        self.function.lines.append(f"{dialect}.store {self.function.operand(value)}, {element}")


class Function:
    """Its arrays and values all have one type."""

    def __init__(self, name, element_type="i32"):
        self.name, self.type = name, element_type
        self.arguments, self.lines, self.indices = [], [], []

    def __str__(self):
        head = f"func.func @{self.name}({', '.join(self.arguments)}) {{"
        return "\n".join([head, *self.lines, "return", "}"])

    def value(self, operation):
        value = Value(self, f"%v{len(self.lines)}")
        self.lines.append(f"{value} = {operation}")
        return value

    def operand(self, value):
        if isinstance(value, Value):
            return value
        if isinstance(value, Index):
            return self.value(f"arith.index_cast {self.index(value)} : index to {self.type}")
        literal = value if self.type[0] == "i" else float(value)
        return self.value(f"arith.constant {literal} : {self.type}")

    def index(self, value):
        if isinstance(value, Value):
            return self.value(f"arith.index_cast {value} : {self.type} to index")
        return self.value(f"affine.apply {self._applied('map', '->', value)}")

    def _applied(self, kind, separator, expression):
        indices = ", ".join(self.indices)
        function = f"({indices}) {separator} ({expression})".replace("%", "")
        return f"affine_{kind}<{function}>({indices})"

    def scalar(self):
        value = Value(self, f"%arg{len(self.arguments)}")
        self.arguments.append(f"{value}: {self.type}")
        return value

    def array(self, *shape):
        array = Array(self, f"%arg{len(self.arguments)}", shape)
        self.arguments.append(f"{array.name}: {array.type}")
        return array

    def local(self, *shape):
        array = Array(self, f"%local{len(self.lines)}", shape)
        self.lines.append(f"{array.name} = memref.alloca() : {array.type}")
        return array

    def range(self, first, end=None, step=1):
        """Yields once, and the caller writes the body meanwhile. A bound may be a list of them."""
        first, end = (0, first) if end is None else (first, end)
        index = f"%i{len(self.indices)}"
        first, end = (
            self._applied("map", "->", re.sub(r"[][]", "", str(bound))) for bound in (first, end)
        )
        with self._region(f"affine.for {index} = max {first} to min {end} step {step}"):
            self.indices.append(index)
            yield Index(index)
            self.indices.pop()

    def grid(self, *extents):
        if not extents:
            yield ()
            return
        for outer in self.range(extents[0]):
            for inner in self.grid(*extents[1:]):
                yield (outer, *inner)

    def when(self, condition):
        """A comparison of values, or a constraint on indices such as `f"{i - j} >= 0"`."""
        if isinstance(condition, Value):
            return self._region(f"scf.if {condition}")
        return self._region(f"affine.if {self._applied('set', ':', condition)}")

    @contextmanager
    def otherwise(self):
        self.lines.pop()
        with self._region("} else"):
            yield

    @contextmanager
    def _region(self, head):
        self.lines.append(head + " {")
        yield
        self.lines.append("}")
