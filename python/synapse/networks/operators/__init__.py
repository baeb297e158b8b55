"""The lowering of each ONNX operator to tensor operations."""

from synapse.networks.operators import (  # noqa: F401 - each registers its operators
    elementwise,
    indexing,
    movement,
    products,
    quantisers,
    reductions,
    windows,
)
from synapse.networks.operators.registry import OPERATORS, Kind

__all__ = ["OPERATORS", "Kind"]
