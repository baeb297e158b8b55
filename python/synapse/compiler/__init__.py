"""Rewriting and mapping, from Python functions or IR text to IR text."""

from collections.abc import Sequence

from synapse._core import UserError
from synapse.arch import Arch
from synapse.compiler.ir import Module
from synapse.compiler.pattern_rewriter import apply_patterns
from synapse.frontend.lowering import ProgramFunction, checked_document
from synapse.language.types import TensorType
from synapse.patterns import DEFAULT_PATTERNS, TileArrayRewritePattern

__all__ = ["MappingError", "compile", "rewrite"]

Patterns = Sequence[type[TileArrayRewritePattern]]


class MappingError(UserError, RuntimeError):
    """The architecture cannot run a kernel as it is placed."""


def rewrite(
    source: str,
    *,
    patterns: Patterns | None = None,
    arch: Arch | None = None,
    remarks: list[str] | None = None,
) -> str:
    """Unmapped IR, in which what a pattern matches is a kernel for `arch`.

    The patterns default to the four for GEMM. What none matches stays, and `remarks` gets the
    reasons. Raises ValueError where the source or the result does not verify.
    """
    return str(_rewritten(source, patterns, arch, remarks))


def compile(
    program: ProgramFunction | str,
    *,
    target: str,
    argument_types: Sequence[TensorType] = (),
    patterns: Patterns | None = None,
    arch: Arch | None = None,
) -> str:
    """Mapped IR of a TileArray function, or of IR text after `rewrite`. `synapse.run` takes it.

    `target` is `"neura"`, and `arch` defaults to Neura's reference 4x4.
    """
    if target != "neura":
        raise ValueError(f"unsupported target {target!r}; the only one is 'neura'")
    if isinstance(program, str):
        if argument_types:
            raise ValueError("IR text has its own types; leave argument_types out")
        document = _rewritten(program, patterns, arch, None).document
    elif patterns is not None:
        raise ValueError("patterns apply to IR text, not to a Python function")
    else:
        document = checked_document(program, argument_types)
    try:
        document.map_kernels(arch or Arch())
    except UserError as error:
        raise MappingError(str(error)) from None
    return document.text(False)


def _rewritten(
    source: str, patterns: Patterns | None, arch: Arch | None, remarks: list[str] | None
) -> Module:
    module = Module.parse(source)
    chosen = DEFAULT_PATTERNS if patterns is None else patterns
    apply_patterns(module, chosen, arch=arch, remarks=remarks)
    return module
