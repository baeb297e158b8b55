"""An ONNX model, and the arrays for its inputs."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from google.protobuf.message import DecodeError
from numpy.typing import NDArray

from synapse._core import UserError, driver

Array = NDArray[Any]
OLDEST_OPSET = 7
MAX_MODEL_BYTES = onnx.checker.MAXIMUM_PROTOBUF
MAX_INPUT_ELEMENTS = 1 << 28


def load_model(path: Path) -> onnx.ModelProto:
    try:
        model = onnx.load(path, format="protobuf")
    except OSError as error:
        raise UserError(f"cannot read {error.filename or path}: {error.strerror}") from None
    except DecodeError:
        raise UserError(f"{path} is no ONNX model, or it is damaged") from None
    except (onnx.checker.ValidationError, ValueError) as error:
        raise UserError(f"cannot read the external weights of {path}: {error}") from None
    if sum(len(weights.raw_data) for weights in model.graph.initializer) > MAX_MODEL_BYTES:
        raise UserError(f"the weights of {path} are larger than the limit of 2 GiB")
    if not model.graph.output:
        raise UserError(f"{path} is no ONNX model, as it has no graph with an output")
    return model


def opset_of(model: onnx.ModelProto) -> int:
    versions = [opset.version for opset in model.opset_import if opset.domain in ("", "ai.onnx")]
    return int(max(versions, default=onnx.defs.onnx_opset_version()))


def declared_inputs(model: onnx.ModelProto) -> list[onnx.ValueInfoProto]:
    weights = {initializer.name for initializer in model.graph.initializer}
    return [value for value in model.graph.input if value.name not in weights]


def name_inputs(model: onnx.ModelProto, given: Mapping[str, Any]) -> dict[str, Any]:
    """The keys are names or positions."""
    names = [value.name for value in declared_inputs(model)]
    named = {}
    for key, array in given.items():
        is_position = key not in names and key.isdecimal() and int(key) < len(names)
        name = names[int(key)] if is_position else key
        if name not in names:
            raise UserError(f"the model has no input '{key}'; it has {', '.join(names) or 'none'}")
        if name in named:
            raise UserError(f"the input {name} is given twice")
        named[name] = array
    return named


def bind_inputs(
    model: onnx.ModelProto,
    given: Mapping[str, Any],
    dims: Mapping[str, int],
    seed: int,
    usual_shapes: Mapping[str, Sequence[int]],
) -> dict[str, Array]:
    """An array for each input, in order. Those that are not given are seeded."""
    inputs = declared_inputs(model)
    for value in [*inputs, *model.graph.output]:
        if value.type.WhichOneof("value") not in ("tensor_type", None):
            raise UserError(f"{value.name} is no tensor; sequences and maps are not supported")
    symbols = {dim.dim_param for value in inputs for dim in value.type.tensor_type.shape.dim} - {""}
    for name, size in dims.items():
        if name not in symbols:
            advice = driver.suggest(name, sorted(symbols)) if symbols else "all its sizes are fixed"
            raise UserError(f"the model has no dimension '{name}'; {advice}")
        if size < 1:
            raise UserError(f"the dimension {name} must be at least 1, not {size}")

    sizes = dict(dims)
    arrays = {v.name: _conformed(v, given[v.name], sizes) for v in inputs if v.name in given}
    for value in inputs:
        declared = (dim.dim_param for dim in value.type.tensor_type.shape.dim)
        usual = zip(declared, usual_shapes.get(value.name, ()), strict=False)
        sizes = {name: size for name, size in usual if name} | sizes
    if unknown := sorted(symbols - set(sizes)):
        options = " ".join(f"--dim {name}=N" for name in unknown)
        raise UserError(f"the model has symbolic dimensions; give its inputs, or {options}")
    random = np.random.default_rng(seed)
    return {
        v.name: arrays[v.name] if v.name in arrays else _seeded(v, sizes, random) for v in inputs
    }


def _dtype(value: onnx.ValueInfoProto) -> np.dtype[Any]:
    if not value.type.tensor_type.elem_type:
        raise UserError(f"the input {value.name} has no element type")
    return np.dtype(onnx.helper.tensor_dtype_to_np_dtype(value.type.tensor_type.elem_type))


def is_float(dtype: np.dtype[Any]) -> bool:
    return "float" in dtype.name


def _conformed(value: onnx.ValueInfoProto, given: Any, sizes: dict[str, int]) -> Array:
    """Floats may round to a float type. Nothing else may change."""
    dtype, array = _dtype(value), np.asarray(given)
    if array.dtype.kind == "V" and dtype.name == "bfloat16" and array.itemsize == 2:
        array = array.view(dtype)
    if array.dtype != dtype:
        if array.dtype.kind not in "biuf":
            raise UserError(f"the input {value.name} must hold {dtype}, not {array.dtype}")
        with np.errstate(all="ignore"):
            original, array = array, array.astype(dtype)
        if not is_float(dtype) and not np.array_equal(array, original):
            raise UserError(f"the input {value.name} is {dtype}, which cannot hold these values")
    if not value.type.tensor_type.HasField("shape"):
        return array

    declared = value.type.tensor_type.shape.dim
    if array.ndim == 0:
        array = array.reshape([1] * len(declared))
    wanted = [
        sizes.setdefault(dim.dim_param, size) if dim.dim_param else _fixed(dim, size)
        for dim, size in zip(declared, array.shape, strict=False)
    ]
    if array.ndim != len(declared) or list(array.shape) != wanted:
        shape = ", ".join(
            f"{dim.dim_param} = {sizes[dim.dim_param]}"
            if dim.dim_param in sizes and array.ndim == len(declared)
            else str(dim.dim_param or _fixed(dim, "?"))
            for dim in declared
        )
        raise UserError(f"{value.name} must have the shape [{shape}], not {list(array.shape)}")
    return array


def _fixed(dim: onnx.TensorShapeProto.Dimension, otherwise: Any) -> Any:
    return dim.dim_value if dim.HasField("dim_value") and dim.dim_value >= 0 else otherwise


def _seeded(value: onnx.ValueInfoProto, sizes: Mapping[str, int], random: Any) -> Array:
    """Wide integers are 0 or 1, which suits tokens, masks and indices alike."""
    dtype, declared = _dtype(value), value.type.tensor_type
    shape = [sizes.get(dim.dim_param, _fixed(dim, None)) for dim in declared.shape.dim]
    if None in shape or not declared.HasField("shape"):
        raise UserError(f"the model leaves the shape of {value.name} open; give it with --in")
    if np.prod(shape, dtype=float) > MAX_INPUT_ELEMENTS:
        raise UserError(f"{value.name} would have more elements than the limit of 2^28")
    if is_float(dtype):
        return np.asarray(random.standard_normal(shape)).astype(dtype)
    most = 256 if dtype.name in ("int8", "uint8") else 2
    return np.asarray(random.integers(0, most, shape)).astype(dtype)
