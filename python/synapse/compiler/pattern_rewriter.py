"""The driver of patterns, and the edits that they can make."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Protocol, runtime_checkable

from synapse.arch import Arch
from synapse.compiler.ir import Module, Operation, Value
from synapse.frontend.lowering import ProgramFunction, lowering_of


class PatternRewriter:
    """Edits the IR around one root operation."""

    def __init__(self, root: Operation, arch: Arch | None = None) -> None:
        self.root = root
        self.arch = arch or Arch()
        self.ip = root
        """The operation before which `create` inserts."""
        self.reason = ""

    def decline(self, reason: str) -> bool:
        """Return False, and keep the reason for a remark."""
        self.reason = reason
        return False

    def create(
        self,
        name: str,
        operands: Sequence[Value] = (),
        result_types: Sequence[str] = (),
        attributes: Mapping[str, str] | None = None,
    ) -> Operation:
        """Insert an operation with no region. Types and attributes are in MLIR's notation."""
        document = self.root.document
        ids = self._ids([self.ip, *operands])
        made = document.insert(ids[0], name, ids[1:], result_types, dict(attributes or {}))
        return Operation(document, made)

    def erase_op(self, op: Operation) -> None:
        """Raises ValueError where its results are used."""
        self.root.document.replace(self._ids([op])[0], [])

    def replace_op(self, op: Operation, new: Operation | Sequence[Value]) -> None:
        """Give the users of its results those of `new`, and erase it."""
        values = new.results if isinstance(new, Operation) else list(new)
        if len(values) != len(op.results):
            raise ValueError(f"{op.name} has {len(op.results)} results, not {len(values)}")
        for old, value in zip(op.results, values, strict=True):
            if old.type != value.type:
                raise TypeError(f"a result of type {old.type} cannot become {value.type}")
        self.root.document.replace(self._ids([op])[0], self._ids(values))

    def replace_with_tile_array(
        self, op: Operation, *, program: ProgramFunction, arguments: Sequence[Value]
    ) -> bool:
        """Put the kernel of `program(*arguments)` in place of the root.

        Returns False, with the IR untouched, where the task or aliasing forbids that.
        """
        self._require_root(op)
        ids = self._ids(arguments)
        if reason := op.document.check_site(op.id, ids):
            return self.decline(reason)
        types = [found for value in arguments if (found := value.tensor_type)]
        kernel = lowering_of(program, types).lower_to_kernel()
        return self._outcome(op.document.replace_with_kernel(op.id, kernel, ids))

    def replace_gemm(self, op: Operation, *, zero: bool) -> bool:
        """Put a systolic kernel in place of the root, if that computes C += A B.

        With `zero`, C must provably be zero before it, and the kernel overwrites C.
        """
        self._require_root(op)
        return self._outcome(op.document.rewrite_gemm(op.id, zero, self.arch))

    def _require_root(self, op: Operation) -> None:
        if op != self.root:
            raise ValueError("only the pattern's root operation can be replaced by a kernel")

    def _outcome(self, reason: str | None) -> bool:
        return reason is None or self.decline(reason)

    def _ids(self, items: Sequence[Operation | Value]) -> list[int]:
        if any(item.document is not self.root.document for item in items):
            raise ValueError("a value or an operation belongs to another module")
        return [item.id for item in items]


@runtime_checkable
class _Pattern(Protocol):
    """What the driver needs of a subclass of `TileArrayRewritePattern`, beside its `root`."""

    @classmethod
    def match_and_rewrite(cls, operation: Operation, rewriter: PatternRewriter) -> bool: ...


def _flattened(root: object) -> list[object]:
    if isinstance(root, tuple | list):
        return [name for entry in root for name in _flattened(entry)]
    return [getattr(root, "OPERATION_NAME", root)]


def _root_names(pattern: type[_Pattern]) -> list[str]:
    if not (isinstance(pattern, type) and issubclass(pattern, _Pattern)):
        raise TypeError(f"a pattern is a subclass of TileArrayRewritePattern, not {pattern!r}")
    names = _flattened(getattr(pattern, "root", None))
    if not all(isinstance(name, str) for name in names):
        raise TypeError(f"{pattern.__name__}.root must name an operation, as 'linalg.matmul' does")
    return list(map(str, names))


def apply_patterns(
    module: Module,
    patterns: Sequence[type[_Pattern]],
    *,
    arch: Arch | None = None,
    remarks: list[str] | None = None,
) -> int:
    """Rewrite the module in one pre-order walk, and return the number of rewrites.

    The first pattern that returns True wins, and the walk skips what was inside that operation.
    """
    arch = arch or Arch()

    def attempt(pattern: type[_Pattern], op: int) -> str | None:
        rewriter = PatternRewriter(Operation(module.document, op), arch)
        return None if pattern.match_and_rewrite(rewriter.root, rewriter) else rewriter.reason

    rules = [(_root_names(pattern), partial(attempt, pattern)) for pattern in patterns]
    count, reasons = module.document.apply_patterns(rules)
    if remarks is not None:
        remarks += reasons
    return count
