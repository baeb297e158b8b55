"""Kernels, and the functions that they build."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from synapse import isl
from synapse._core import InternalError, UserError
from synapse._core import tensor as _native
from synapse.polyhedral import Schedule, size_text, whole
from synapse.tensor.values import _DTYPES, Size, Tensor, _converted

if TYPE_CHECKING:
    from synapse.running import Report


class Kernel:
    """The loops that compute the outputs from the inputs, and their schedule."""

    def __init__(
        self, inputs: Sequence[Tensor], outputs: Sequence[Tensor], name: str = "kernel"
    ) -> None:
        self._native = _native.Kernel(name, _nodes(inputs, "inputs"), _nodes(outputs, "outputs"))

    @staticmethod
    def from_mlir(source: str | os.PathLike[str], function: str = "") -> Kernel:
        """Of an MLIR function with static shapes, given as text or as a file's path."""
        if isinstance(source, str) and "{" in source and not source.endswith(".mlir"):
            text, path = source.encode(), "<string>"
        else:
            text, path = Path(source).read_bytes(), os.fspath(source)
        kernel = Kernel.__new__(Kernel)
        kernel._native = _native.Kernel.from_mlir(text, path, function)
        return kernel

    @property
    def schedule(self) -> Schedule:
        """Transforming it transforms the kernel. Assigning one checks it against the kernel."""
        return Schedule._of(self._native.schedule())

    @schedule.setter
    def schedule(self, schedule: Schedule | isl.ScheduleLike) -> None:
        self.schedule.tree = schedule.tree if isinstance(schedule, Schedule) else schedule

    def tile(self, block: Size, registers: int = 1, dimensions: int = 2) -> Kernel:
        """Compute each reduction in blocks, with the operands' chunks copied to local memory.

        A block has `block` threads along each of its one or two dimensions, each thread has
        `registers` accumulators along each, and a chunk is `block` deep.
        """
        counts = whole(registers, "registers"), whole(dimensions, "dimensions")
        self._native.tile(size_text(block), *counts)
        return self

    def compute_at(
        self, producer: Tensor | str, depth: int | None = None, tile: Sequence[int] = ()
    ) -> Kernel:
        """Compute an intermediate in slices, inside the first `depth` loops of each reader.

        `tile` first tiles the readers' outer loops, and `depth` is by default its length.
        """
        buffer = producer if isinstance(producer, str) else self._native.buffer_of(producer._node)
        self._native.compute_at(buffer, depth, [whole(size, "a tile's size") for size in tile])
        return self

    def render(self, language: str) -> str:
        """The source in `"c"`, `"cuda"` or `"metal"`."""
        return self._native.render(language)

    def build(self, target: str = "cpu", **options: Any) -> Function:
        """For `"cpu"`, `"cuda"` or `"neura"`. The options of `"neura"` are `synapse.run`'s."""
        return Function(self._native.copy(), target.strip().lower(), options)

    def __str__(self) -> str:
        return str(self._native)


def _nodes(tensors: Sequence[Tensor], what: str) -> list[_native.TensorNode]:
    if not isinstance(tensors, Sequence) or not all(isinstance(one, Tensor) for one in tensors):
        raise TypeError(f"the {what} must be a list of tensors")
    return [tensor._node for tensor in tensors]


class Function:
    """A built kernel. Call it with an array for each input, and each tile size as a keyword.

    It returns the outputs. An argument that an MLIR function stores to is written in place.
    """

    def __init__(self, kernel: _native.Kernel, target: str, options: dict[str, Any]) -> None:
        if target == "metal":
            raise UserError('Metal has no runtime yet; render("metal") gives its source')
        if target not in ("cpu", "cuda", "neura"):
            raise UserError(f"there is no target {target!r}; there are cpu, cuda and neura")
        if options and target != "neura":
            raise UserError(f"{target} takes no option; give sizes when you call the function")
        self._kernel = kernel
        self._options = options
        self._program = None if target == "neura" else kernel.build(target == "cuda")
        self.report: Report | None = None
        """Of the last call on the array."""

    def __call__(self, /, *arrays: Any, **sizes: int) -> tuple[NDArray[Any], ...]:
        if any(np.ndim(value) > 0 for value in sizes.values()):
            raise UserError("keywords are for sizes; give the arrays in the order of the inputs")
        given = {name: whole(value, name, 64) for name, value in sizes.items()}
        bound = self._kernel.infer_sizes([np.shape(array) for array in arrays], given)
        buffers = self._kernel.signature(bound)
        inputs = [
            (_scratch_copy if written else _converted)(array, dtype, name)
            for array, (name, dtype, _, written) in zip(arrays, buffers, strict=False)
        ]
        if self._program is None:
            outputs = self._simulate(inputs, bound)
        else:
            outputs = [np.zeros(shape, _DTYPES[own]) for _, own, shape, _ in buffers[len(inputs) :]]
            self._program.run([*inputs, *outputs], [dtype for _, dtype, *_ in buffers], bound)
        for array, value, (*_, written) in zip(arrays, inputs, buffers, strict=False):
            if written:
                np.copyto(array, value)
        return tuple(outputs)

    def _simulate(self, inputs: list[NDArray[Any]], sizes: dict[str, int]) -> list[NDArray[Any]]:
        from synapse.running import run

        self.report = run(self._kernel.for_array(sizes), *inputs, **self._options)
        if self.report.check == "fail":
            raise InternalError("\n".join(self.report.failures))
        return self.report.results


def _scratch_copy(array: Any, dtype: str, name: str) -> NDArray[Any]:
    """Generated code assumes that what it writes overlaps no other array."""
    wanted = _DTYPES[dtype]
    if not isinstance(array, np.ndarray) or not array.flags.writeable or array.dtype != wanted:
        raise UserError(f"the kernel writes {name}, so it must be a writable array of {wanted}")
    return array.copy(order="C")
