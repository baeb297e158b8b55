"""The base class of patterns."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, ClassVar

if TYPE_CHECKING:
    from synapse.compiler.ir import Operation
    from synapse.compiler.pattern_rewriter import PatternRewriter


class TileArrayRewritePattern(ABC):
    """Finds a computation and replaces it. Pass the class itself, not an instance."""

    root: ClassVar[str | tuple[str, ...]]
    """The names of the operations to try it on."""

    @classmethod
    @abstractmethod
    def match_and_rewrite(cls, operation: "Operation", rewriter: "PatternRewriter") -> bool:
        """Return True after replacing the operation, and False without changing anything."""
        raise NotImplementedError(f"{cls.__name__} must define match_and_rewrite")
