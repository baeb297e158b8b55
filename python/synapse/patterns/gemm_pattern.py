"""Patterns for matrix products of any static size, with transposes and batches, in i32 or f32."""

from typing import TYPE_CHECKING

from synapse._core import mlir
from synapse.patterns.base import TileArrayRewritePattern

if TYPE_CHECKING:
    from synapse.compiler.ir import Operation
    from synapse.compiler.pattern_rewriter import PatternRewriter


class LinalgGemmPattern(TileArrayRewritePattern):
    """`linalg.matmul`, or a transposed or batched form of it, on a C that is provably zero."""

    root = tuple(mlir.named_gemms())

    @classmethod
    def match_and_rewrite(cls, operation: "Operation", rewriter: "PatternRewriter") -> bool:
        return rewriter.replace_gemm(operation, zero=True)


class LinalgGenericGemmPattern(TileArrayRewritePattern):
    """A `linalg.generic` that multiplies and adds, on a C that is provably zero."""

    root = "linalg.generic"

    @classmethod
    def match_and_rewrite(cls, operation: "Operation", rewriter: "PatternRewriter") -> bool:
        return rewriter.replace_gemm(operation, zero=True)


class AffineGemmPattern(TileArrayRewritePattern):
    """An affine nest in any loop order, on a C that is provably zero or that it zeroes itself."""

    root = "affine.for"

    @classmethod
    def match_and_rewrite(cls, operation: "Operation", rewriter: "PatternRewriter") -> bool:
        return rewriter.replace_gemm(operation, zero=True)


class AccumulatingGemmPattern(TileArrayRewritePattern):
    """C += A B in any of the three forms, whatever C holds."""

    root = (*mlir.named_gemms(), "linalg.generic", "affine.for")

    @classmethod
    def match_and_rewrite(cls, operation: "Operation", rewriter: "PatternRewriter") -> bool:
        return rewriter.replace_gemm(operation, zero=False)
