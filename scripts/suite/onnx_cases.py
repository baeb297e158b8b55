"""ONNX's own test cases for its operators."""

import warnings
from typing import Any

import numpy as np
import onnx
from onnx.backend.test.case.node import collect_testcases

import synapse

_INTEGERS = [f"{sign}INT{bits}" for sign in ("", "U") for bits in (8, 16, 32, 64)]
_TYPES = {getattr(onnx.TensorProto, name) for name in ("FLOAT", "BFLOAT16", "BOOL", *_INTEGERS)}


def cases() -> list[Any]:
    """Those that are no expansion of a function, and have f32, bf16, bool and integers only."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        found: list[Any] = collect_testcases()
    return [
        case
        for case in found
        if "expanded" not in case.name
        and all(
            value.type.tensor_type.elem_type in _TYPES
            for value in (*case.model.graph.input, *case.model.graph.output)
        )
    ]


def _array(value: Any) -> Any:
    return (
        onnx.numpy_helper.to_array(value)
        if isinstance(value, onnx.TensorProto)
        else np.asarray(value)
    )


def outcome(case: Any) -> str:
    """`pass`, `refused` or `wrong`, by the case's own expected outputs and by the run's check."""
    inputs, outputs = case.data_sets[0]
    try:
        report = synapse.run(case.model, *map(_array, inputs), no_host=True)
    except synapse.UserError:
        return "refused"
    for got, expected in zip(report.results, map(_array, outputs), strict=True):
        # ONNX's own runner allows bf16 two units in the last place.
        tolerance = 2**-6 if expected.dtype.name == "bfloat16" else case.rtol
        if (got.shape, got.dtype) != (expected.shape, expected.dtype) or not np.allclose(
            got.astype(float), expected.astype(float), tolerance, case.atol, equal_nan=True
        ):
            return "wrong"
    return "pass" if report.check == "pass" else "wrong"
