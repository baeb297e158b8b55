"""Writes MLIR's affine dialect from Python loops, so that a kernel can be had at any size."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager

# By operator: its operation on integers, and on floats.
OPERATIONS = {
    "+": ("arith.addi", "arith.addf"),
    "-": ("arith.subi", "arith.subf"),
    "*": ("arith.muli", "arith.mulf"),
    "/": ("arith.divsi", "arith.divf"),
    "<": ("arith.cmpi slt,", "arith.cmpf olt,"),
    "==": ("arith.cmpi eq,", "arith.cmpf oeq,"),
    "&": ("arith.andi", ""),
    "min": ("arith.minsi", "arith.minimumf"),
    "max": ("arith.maxsi", "arith.maximumf"),
    "select": ("arith.select", "arith.select"),
    "sqrt": ("", "math.sqrt"),
}


class Index:
    """An affine expression of the enclosing loops."""

    def __init__(self, text: str) -> None:
        self.text = text

    def __repr__(self) -> str:
        return self.text

    def __add__(self, other: Index | int) -> Index:
        return Index(f"({self} + {other})")

    def __sub__(self, other: Index | int) -> Index:
        return Index(f"({self} - {other})")

    def __rsub__(self, other: int) -> Index:
        return Index(f"({other} - {self})")

    def __mul__(self, other: int) -> Index:
        return Index(f"({self} * {other})")

    def __floordiv__(self, other: int) -> Index:
        return Index(f"({self} floordiv {other})")

    def __mod__(self, other: int) -> Index:
        return Index(f"({self} mod {other})")

    __radd__ = __add__
    __rmul__ = __mul__


def _operator(operator: str) -> Callable[[Value, Operand], Value]:
    return lambda self, other: self.function.compute(operator, self, other)


class Value:
    def __init__(self, function: Function, name: str) -> None:
        self.function, self.name = function, name

    def __str__(self) -> str:
        return self.name

    __add__ = _operator("+")
    __sub__ = _operator("-")
    __mul__ = _operator("*")
    __truediv__ = _operator("/")
    __lt__ = _operator("<")
    __and__ = _operator("&")
    equals = _operator("==")
    min = _operator("min")
    max = _operator("max")


Operand = Value | Index | float
Subscripts = tuple[Value | Index | int, ...] | Value | Index | int
Bound = list[Index | int] | Index | int


class Array:
    def __init__(self, function: Function, name: str, shape: tuple[int, ...]) -> None:
        self.function, self.name, self.shape = function, name, shape
        self.type = f"memref<{''.join(f'{size}x' for size in shape)}{function.type}>"

    def _element(self, subscripts: Subscripts) -> tuple[str, str]:
        """The dialect that can name the element, and how it does."""
        subscripts = subscripts if isinstance(subscripts, tuple) else (subscripts,)
        indirect = any(isinstance(subscript, Value) for subscript in subscripts)
        if indirect:
            subscripts = tuple(self.function.index(subscript) for subscript in subscripts)
        element = f"{self.name}[{', '.join(map(str, subscripts))}] : {self.type}"
        return "memref" if indirect else "affine", element

    def __getitem__(self, subscripts: Subscripts) -> Value:
        dialect, element = self._element(subscripts)
        return self.function.value(f"{dialect}.load {element}")

    def __setitem__(self, subscripts: Subscripts, value: Operand) -> None:
        dialect, element = self._element(subscripts)
        self.function.lines.append(f"{dialect}.store {self.function.operand(value)}, {element}")


class Function:
    """Its arrays and values all have one type."""

    def __init__(self, name: str, element_type: str = "i32") -> None:
        self.name, self.type = name, element_type
        self.arguments: list[str] = []
        self.lines: list[str] = []
        self.indices: list[str] = []

    def __str__(self) -> str:
        head = f"func.func @{self.name}({', '.join(self.arguments)}) {{"
        return "\n".join([head, *self.lines, "return", "}"])

    def value(self, operation: str) -> Value:
        value = Value(self, f"%v{len(self.lines)}")
        self.lines.append(f"{value} = {operation}")
        return value

    def compute(self, operator: str, *operands: Operand) -> Value:
        values = ", ".join(str(self.operand(operand)) for operand in operands)
        return self.value(f"{OPERATIONS[operator][self.type[0] != 'i']} {values} : {self.type}")

    def operand(self, value: Operand) -> Value:
        if isinstance(value, Value):
            return value
        if isinstance(value, Index):
            return self.value(f"arith.index_cast {self.index(value)} : index to {self.type}")
        literal = value if self.type[0] == "i" else float(value)
        return self.value(f"arith.constant {literal} : {self.type}")

    def index(self, value: Value | Index | int) -> Value:
        if isinstance(value, Value):
            return self.value(f"arith.index_cast {value} : {self.type} to index")
        return self.value(f"affine.apply {self._applied('map', '->', value)}")

    def _applied(self, kind: str, separator: str, expression: object) -> str:
        indices = ", ".join(self.indices)
        function = f"({indices}) {separator} ({expression})".replace("%", "")
        return f"affine_{kind}<{function}>({indices})"

    def scalar(self) -> Value:
        value = Value(self, f"%arg{len(self.arguments)}")
        self.arguments.append(f"{value}: {self.type}")
        return value

    def array(self, *shape: int) -> Array:
        array = Array(self, f"%arg{len(self.arguments)}", shape)
        self.arguments.append(f"{array.name}: {array.type}")
        return array

    def local(self, *shape: int) -> Array:
        array = Array(self, f"%local{len(self.lines)}", shape)
        self.lines.append(f"{array.name} = memref.alloca() : {array.type}")
        return array

    def range(self, first: Bound, end: Bound | None = None, step: int = 1) -> Iterator[Index]:
        """Yields once, and the caller writes the body meanwhile. A bound may be a list of them."""
        index = f"%i{len(self.indices)}"
        lower, upper = (
            self._applied("map", "->", re.sub(r"[][]", "", str(bound)))
            for bound in ((0, first) if end is None else (first, end))
        )
        with self._region(f"affine.for {index} = max {lower} to min {upper} step {step}"):
            self.indices.append(index)
            yield Index(index)
            self.indices.pop()

    def grid(self, *extents: Bound) -> Iterator[tuple[Index, ...]]:
        if not extents:
            yield ()
            return
        for outer in self.range(extents[0]):
            for inner in self.grid(*extents[1:]):
                yield (outer, *inner)

    def when(self, condition: Value | str) -> AbstractContextManager[None]:
        """A comparison of values, or a constraint on indices such as `f"{i - j} >= 0"`."""
        if isinstance(condition, Value):
            return self._region(f"scf.if {condition}")
        return self._region(f"affine.if {self._applied('set', ':', condition)}")

    @contextmanager
    def otherwise(self) -> Iterator[None]:
        self.lines.pop()
        with self._region("} else"):
            yield

    @contextmanager
    def _region(self, head: str) -> Iterator[None]:
        self.lines.append(head + " {")
        yield
        self.lines.append("}")
