"""The table of operators."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum, auto

from synapse.networks.builder import Call
from synapse.tensor import Tensor

Lowering = Callable[[Call], Tensor | Sequence[Tensor | None]]


class Kind(Enum):
    """Decides which layer a node goes to."""

    VIEW = auto()
    """Costs so little that each reader does it."""
    RESHAPE = auto()
    """The same, unless it needs a copy."""
    ELEMENTWISE = auto()
    """Joins the layer that makes its operand."""
    REDUCTION = auto()
    HEAD = auto()
    """Starts a layer."""
    WINDOW = auto()
    """The same, for one that wants its images with the channels last."""


@dataclass(frozen=True)
class Operator:
    lower: Lowering
    kind: Kind
    static: Sequence[int]
    """The inputs whose values the compiler must know."""
    is_exact: bool
    """Its results need no rounding or wrapping to fit their type."""


OPERATORS: dict[str, Operator] = {}


def operator(
    names: str, kind: Kind = Kind.ELEMENTWISE, static: Sequence[int] = (), exact: bool = False
) -> Callable[[Lowering], Lowering]:
    def register(lower: Lowering) -> Lowering:
        is_exact = exact or kind in (Kind.VIEW, Kind.RESHAPE)
        OPERATORS.update(dict.fromkeys(names.split(), Operator(lower, kind, static, is_exact)))
        return lower

    return register
