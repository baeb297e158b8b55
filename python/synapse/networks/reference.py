"""What onnxruntime makes of a model, and how far a right result may be from that."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import onnx
import onnxruntime
from onnx import numpy_helper

from synapse._core import UserError
from synapse.networks.model import Array, is_float

RELATIVE_TOLERANCE = 1e-4
"""Of an output's largest magnitude."""
ROUNDED_TO_ZERO = 1e-6
"""For an output of zeros, which has no magnitude."""
NUDGE = 2.0**-12
VARIATIONS = 4
SPREADS = 3
_SILENT = 4


def evaluate(
    model: onnx.ModelProto, inputs: Mapping[str, Array], names: Sequence[str]
) -> list[Array]:
    """ONNX's own evaluator stands in for the opsets and types that onnxruntime lacks."""
    exposed = onnx.ModelProto()
    exposed.CopyFrom(model)
    del exposed.graph.output[:]
    exposed.graph.output.extend(onnx.ValueInfoProto(name=name) for name in dict.fromkeys(names))
    options = onnxruntime.SessionOptions()
    # Its fused quantised operators round in other places than the model says.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.log_severity_level = _SILENT
    try:
        session = onnxruntime.InferenceSession(
            exposed.SerializeToString(), options, ["CPUExecutionProvider"]
        )
        return list(session.run(list(names), dict(inputs)))
    except Exception as refusal:
        from onnx.reference import ReferenceEvaluator

        try:
            with warnings.catch_warnings(), np.errstate(all="ignore"):
                warnings.simplefilter("ignore")
                values: Any = ReferenceEvaluator(exposed).run(list(names), dict(inputs))
                return list(values)
        except Exception:
            raise UserError(f"onnxruntime cannot run the model: {refusal}") from None


def compare(
    model: onnx.ModelProto, inputs: Mapping[str, Array], results: Sequence[Array]
) -> tuple[float, list[str]]:
    """The largest difference from onnxruntime, and a line for each output that is too far."""
    names = [output.name for output in model.graph.output]
    expected = evaluate(model, inputs, names)
    errors = list(map(_distance, results, expected))
    allowed = list(map(_tolerance, expected))
    # A quantiser or an argmax turns a rounding into a step, so how far that carries is measured.
    for seed in range(VARIATIONS):
        if all(error <= limit for error, limit in zip(errors, allowed, strict=True)):
            break
        for at, varied in enumerate(evaluate(*_nudged(model, inputs, seed), names)):
            spread = _distance(varied, expected[at])
            allowed[at] = max(allowed[at], SPREADS * spread if np.isfinite(spread) else 0)
    return max(errors), [
        f"{name} is up to {error:.3g} from onnxruntime's, and rounding explains {limit:.3g}"
        for name, error, limit in zip(names, errors, allowed, strict=True)
        if error > limit
    ]


def _comparable(array: Array) -> Array:
    """onnxruntime masks with the lowest f32 where the specification has an infinity."""
    wide = np.asarray(array).astype(np.longdouble)
    return np.where(wide == np.finfo(np.float32).min, -np.inf, wide)


def _distance(got: Array, expected: Array) -> float:
    if np.shape(got) != np.shape(expected):
        return np.inf
    with np.errstate(invalid="ignore"):
        a, b = _comparable(got), _comparable(expected)
        differences = np.where((a == b) | (np.isnan(a) & np.isnan(b)), 0, abs(a - b))
    return float(np.nan_to_num(differences, nan=np.inf, posinf=np.inf).max(initial=0))


def _tolerance(expected: Array) -> float:
    if not is_float(expected.dtype):
        return 0
    last_place = {"bfloat16": 2.0**-7, "float16": 2.0**-10}.get(expected.dtype.name, 0)
    magnitudes = abs(_comparable(expected))
    largest = np.max(magnitudes, where=np.isfinite(magnitudes), initial=0)
    return max(RELATIVE_TOLERANCE, 4 * last_place) * float(largest) or ROUNDED_TO_ZERO


def _nudged(
    model: onnx.ModelProto, inputs: Mapping[str, Array], seed: int
) -> tuple[onnx.ModelProto, dict[str, Array]]:
    """With its floats moved a little. Round ones stay, as they may be exponents or set a size."""
    random = np.random.default_rng(seed)

    def nudge(array: Array) -> Array:
        if array.dtype != np.float32:
            return array
        with np.errstate(all="ignore"):
            moved = array * (1 + NUDGE * random.uniform(-1, 1, array.shape)).astype(np.float32)
            return np.where(array.astype(np.float16) == array, array, moved)

    varied = onnx.ModelProto()
    varied.CopyFrom(model)
    for weights in varied.graph.initializer:
        weights.CopyFrom(
            numpy_helper.from_array(nudge(numpy_helper.to_array(weights)), weights.name)
        )
    return varied, {name: nudge(array) for name, array in inputs.items()}
