"""The fewest cycles in which any schedule could run a kernel.

The bytes and the chain come from running the kernel with each value replaced by the time at which
it is ready at the earliest, on a machine with no other limit.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

import synapse
from suite.affine_text import Array, Function, Operand, Subscripts, Value
from suite.polybench import Kernel

READ_FIRST, WRITTEN = 1, 2
ELEMENT_BYTES = 4


@dataclass(frozen=True)
class Needs:
    bytes: int
    """Of the arguments' elements that are read before they are written, and of those written."""
    chain: int
    """The cycles of the longest chain of values."""


class _Watched(Array):
    """An argument that notes in a second one what happens to each element."""

    def __init__(self, times: Array, marks: Array) -> None:
        super().__init__(times.function, times.name, times.shape)
        self.marks = marks

    def _with(self, operation: str, mark: Value, bit: int) -> Value:
        constant = self.function.value(f"arith.constant {bit} : i32")
        return self.function.value(f"arith.{operation} {mark}, {constant} : i32")

    def __getitem__(self, subscripts: Subscripts) -> Value:
        mark = self.marks[subscripts]
        self.marks[subscripts] = self._with("maxsi", mark, READ_FIRST)
        return super().__getitem__(subscripts)

    def __setitem__(self, subscripts: Subscripts, value: Operand) -> None:
        mark = self.marks[subscripts]
        self.marks[subscripts] = self._with("ori", mark, WRITTEN)
        super().__setitem__(subscripts, value)


class _Timed(Function):
    def __init__(self, latencies: Mapping[str, int]) -> None:
        super().__init__("times")
        self.latencies = latencies
        self.shapes: list[tuple[int, ...]] = []
        self.factors: dict[str, list[Value]] = {}

    def scalar(self) -> Value:
        return self.operand(0)

    def array(self, *shape: int) -> Array:
        self.shapes += [shape, shape]
        return _Watched(super().array(*shape), super().array(*shape))

    def operand(self, value: Operand) -> Value:
        return value if isinstance(value, Value) else super().operand(0)

    def _after(self, steps: int, *values: Value) -> Value:
        latest = values[0]
        for value in values[1:]:
            latest = super().compute("max", latest, value)
        return super().compute("+", latest, super().operand(steps))

    def compute(self, operator: str, *operands: Operand) -> Value:
        values = [self.operand(operand) for operand in operands]
        if operator in ("+", "-"):
            # A multiplication and the addition that it feeds are one operation.
            values = [
                factor for value in values for factor in self.factors.get(value.name, [value])
            ]
        result = self._after(self.latencies.get(operator, 1), *values)
        if operator == "*":
            self.factors[result.name] = values
        return result


def needs(kernel: Kernel, latencies: Mapping[str, int], *sizes: int) -> Needs:
    """`latencies` is by operator, and 1 for any other."""
    function = _Timed(latencies)
    kernel.body(function, *(sizes or kernel.medium))
    arrays = [np.zeros(shape, np.int32) for shape in function.shapes]
    synapse.run(str(function), *arrays, engine="cpu", check=False)
    moves = sum(
        int(np.count_nonzero(m & bit)) for m in arrays[1::2] for bit in (READ_FIRST, WRITTEN)
    )
    return Needs(ELEMENT_BYTES * moves, max(int(times.max()) for times in arrays[::2]))
