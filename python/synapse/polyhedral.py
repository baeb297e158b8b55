"""The scheduling language: build a schedule tree, transform it, and generate its loops.

Every step is checked against the dependences. An illegal one raises `UserError`, which names the
dependence and one pair of instances, and leaves the schedule as it was.
"""

from __future__ import annotations

import numbers
import re
from collections.abc import Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from types import TracebackType
from typing import Any, Literal, TypeVar

from synapse import isl
from synapse._core import UserError, poly
from synapse.isl import _ffi

__all__ = ["Ast", "Dependence", "Schedule", "band", "domain", "filter", "mark", "sequence"]

Ast = poly.Ast
Loop = int | str
"""One of the loops around a statement: its depth from 0, or the index that it runs over."""

S = TypeVar("S", bound="Schedule")
N = TypeVar("N", bound="_Node")


@dataclass(frozen=True)
class Dependence:
    """Pairs of instances that touch one element of a buffer, from the earlier to the later."""

    kind: Literal["RAW", "WAR", "WAW"]
    buffer: str
    pairs: isl.Map


class Schedule:
    """A legal schedule. Each transformation changes it in place, and returns it."""

    def __init__(
        self,
        tree: isl.ScheduleLike,
        reads: isl.UnionMapLike = "{}",
        writes: isl.UnionMapLike = "{}",
    ) -> None:
        """`tree` is the source's order, and the maps take instances to the elements they touch."""
        given = isl.Schedule(tree), isl.UnionMap(reads), isl.UnionMap(writes)
        self._native = poly.Schedule(*(value._address for value in given))

    @staticmethod
    def _of(native: poly.Schedule) -> Schedule:
        schedule = Schedule.__new__(Schedule)
        schedule._native = native
        return schedule

    @property
    def tree(self) -> isl.Schedule:
        """Assigning another tree checks it as any other step."""
        return _ffi.wrap(isl.Schedule, self._native.tree())

    @tree.setter
    def tree(self, tree: isl.ScheduleLike) -> None:
        given = isl.Schedule(tree)
        self._native.replace(given._address)

    @property
    def domain(self) -> isl.UnionSet:
        return self.tree.get_domain()

    @property
    def statements(self) -> list[str]:
        """In the order in which they appear in the tree."""
        return self._native.statements()

    def loops(self, statement: str) -> list[str]:
        """The loops around the statement, outermost first, as functions of its indices."""
        return self._native.loops(statement)

    def dependences(self, kind: str | None = None) -> list[Dependence]:
        """All of them, or those of the kind `RAW`, `WAR` or `WAW`."""
        if kind is not None and kind.upper() not in ("RAW", "WAR", "WAW"):
            raise UserError(f"a dependence is RAW, WAR or WAW, not {kind!r}")
        found = [
            Dependence(own, buffer, _ffi.wrap(isl.Map, pairs))
            for own, buffer, pairs in self._native.dependences()
        ]
        return [one for one in found if kind is None or one.kind == kind.upper()]

    def interchange(self: S, statement: str, a: Loop, b: Loop) -> S:
        self._native.interchange(statement, a, b)
        return self

    def reverse(self: S, statement: str, loop: Loop) -> S:
        self._native.reverse(statement, loop)
        return self

    def skew(self: S, statement: str, loop: Loop, by: Loop, factor: int = 1) -> S:
        """Add `factor` times the outer loop `by` to `loop`."""
        self._native.skew(statement, loop, by, whole(factor, "the factor"))
        return self

    def shift(self: S, statement: str, loop: Loop, amount: int) -> S:
        """Delay this statement alone by `amount` iterations of the loop."""
        self._native.shift(statement, loop, whole(amount, "the amount"))
        return self

    def tile(self: S, statement: str, sizes: Sequence[int | str] | int | str, at: Loop = 0) -> S:
        """Tile one loop for each size, from the loop `at` inwards. A name is a symbolic size."""
        listed = sizes if isinstance(sizes, Sequence) and not isinstance(sizes, str) else [sizes]
        self._native.tile(statement, at, [size_text(size) for size in listed])
        return self

    def unroll(self: S, statement: str, loop: Loop, factor: int | None = None) -> S:
        """By a factor, or else completely."""
        self._native.unroll(
            statement, loop, None if factor is None else whole(factor, "the factor")
        )
        return self

    def parallel(self: S, statement: str, loop: Loop) -> S:
        self._native.parallel(statement, loop)
        return self

    def fuse(self: S, first: str, second: str, depth: int | None = None) -> S:
        """Merge two statements' nests until they share `depth` loops, or all that both have."""
        self._native.fuse(first, second, depth)
        return self

    def distribute(self: S, statement: str, loop: Loop = 0) -> S:
        """Give each step of the nearest sequence inside the loop a copy of the loop."""
        self._native.distribute(statement, loop)
        return self

    def ast(
        self,
        *,
        splitting: Literal["default", "atomic", "separate"] = "default",
        context: isl.SetLike = "{ : }",
        counter_prefix: str = "c",
        tile_sizes: Mapping[str, int] | None = None,
    ) -> Ast:
        """The loops. `context` says what may be assumed of the sizes, as `[N] -> { : N > 4 }`.

        Tile sizes stay symbolic, unless `tile_sizes` gives them all values.
        """
        known = isl.Set(context).params()
        sizes = None if tile_sizes is None else dict(tile_sizes)
        return self._native.ast(splitting, known._address, counter_prefix, sizes)

    def __str__(self) -> str:
        return str(self.ast())


def whole(value: Any, what: str, bits: int = 32) -> int:
    """Refuses what the compiler's integers cannot hold."""
    if not isinstance(value, numbers.Integral) or abs(int(value)) >= 2 ** (bits - 1):
        raise UserError(f"{what} must be a whole number below 2^{bits - 1}, not {value!r}")
    return int(value)


def size_text(size: int | str) -> str:
    return size.strip() if isinstance(size, str) else str(whole(size, "a size", 64))


_open: ContextVar[tuple[_Node, ...]] = ContextVar("open", default=())


class _Node:
    """What is made inside a node's `with` block becomes its children."""

    def __init__(self) -> None:
        self._children: list[_Child] = []

    def __enter__(self: N) -> N:
        _open.set((*_open.get(), self))
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, _: TracebackType | None
    ) -> None:
        _open.set(_open.get()[:-1])

    def _grow(self, leaf: isl.ScheduleNode) -> isl.ScheduleNode:
        """Inserts the children at the leaf, and returns the node that then has its place."""
        children = self._children
        if len(children) <= 1:
            return children[0]._insert(leaf) if children else leaf
        filters = [child for child in children if isinstance(child, filter)]
        if len(filters) != len(children):
            raise UserError("a node with several children needs a P.filter around each")
        node = leaf.insert_sequence([child._instances for child in filters])
        for at, child in enumerate(filters):
            node = child._grow(node.child(at).child(0)).ancestor(2)
        return node


class _Child(_Node):
    def __init__(self) -> None:
        super().__init__()
        if not _open.get():
            raise UserError(f"P.{type(self).__name__} belongs inside `with P.domain(...)`")
        _open.get()[-1]._children.append(self)

    def _insert(self, leaf: isl.ScheduleNode) -> isl.ScheduleNode:
        return self._grow(leaf)

    def _above(self, node: isl.ScheduleNode) -> isl.ScheduleNode:
        return self._grow(node.child(0)).parent()


class domain(_Node, Schedule):
    """The root, with every instance. After its `with` block, it is the schedule of that tree."""

    def __init__(
        self,
        instances: isl.UnionSetLike,
        reads: isl.UnionMapLike = "{}",
        writes: isl.UnionMapLike = "{}",
    ) -> None:
        _Node.__init__(self)
        self._root = isl.Schedule.from_domain(instances).get_root()
        self._accesses = isl.UnionMap(reads), isl.UnionMap(writes)

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, _: TracebackType | None
    ) -> None:
        super().__exit__(kind, error, _)
        if error is None:
            Schedule.__init__(self, self._grow(self._root.child(0)).get_schedule(), *self._accesses)

    def __getattr__(self, name: str) -> object:
        if name == "_native":
            raise UserError("a P.domain is a schedule only after its `with` block")
        raise AttributeError(name)


class band(_Child):
    """Loops, as `{ S[i, j] -> [j, i] }` or as `[{ S[i, j] -> [(j)] }, { S[i, j] -> [(i)] }]`."""

    def __init__(self, members: isl.MultiUnionPwAffLike | isl.Map) -> None:
        is_map = isinstance(members, str) and not re.search(r"\[\s*\{", members)
        if isinstance(members, isl.Map) or (isinstance(members, str) and is_map):
            members = isl.UnionMap(members)
        self._members = isl.MultiUnionPwAff(members)
        super().__init__()

    def _insert(self, leaf: isl.ScheduleNode) -> isl.ScheduleNode:
        return self._above(leaf.insert_partial_schedule(self._members))


class filter(_Child):
    """The instances that run in one step of a sequence."""

    def __init__(self, instances: isl.UnionSetLike) -> None:
        self._instances = isl.UnionSet(instances)
        super().__init__()

    def _insert(self, leaf: isl.ScheduleNode) -> isl.ScheduleNode:
        return self._above(leaf.insert_filter(self._instances))


class sequence(_Child):
    """Runs its filters one after another."""


class mark(_Child):
    """A label, which the generated code has as a comment."""

    def __init__(self, label: str) -> None:
        self._label = _ffi.call(isl.Id, "isl_id_alloc", _ffi.CONTEXT, _ffi.text(label), None)
        super().__init__()

    def _insert(self, leaf: isl.ScheduleNode) -> isl.ScheduleNode:
        return self._above(leaf.insert_mark(self._label))
