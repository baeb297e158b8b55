"""Patterns, which put TileArray programs in place of matching IR. See docs/patterns.md."""

from synapse.patterns.base import TileArrayRewritePattern
from synapse.patterns.gemm_pattern import (
    AccumulatingGemmPattern,
    AffineGemmPattern,
    LinalgGemmPattern,
    LinalgGenericGemmPattern,
)

__all__ = [
    "DEFAULT_PATTERNS",
    "AccumulatingGemmPattern",
    "AffineGemmPattern",
    "LinalgGemmPattern",
    "LinalgGenericGemmPattern",
    "TileArrayRewritePattern",
]

DEFAULT_PATTERNS: tuple[type[TileArrayRewritePattern], ...] = (
    LinalgGemmPattern,
    LinalgGenericGemmPattern,
    AffineGemmPattern,
    AccumulatingGemmPattern,
)
