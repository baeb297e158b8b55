"""Records a TileArray function, and hands it to the compiler or writes it as IR."""

import ctypes
import inspect
import itertools
from collections.abc import Callable, Sequence
from typing import Any

from synapse._core import UserError, driver, mlir
from synapse.language.recording import (
    ComputeOp,
    ConstantOp,
    LoadOp,
    MacOp,
    StoreOp,
    TileArrayBuilder,
    TileArrayOp,
    TileArrayProgram,
)
from synapse.language.tensor import Tensor, TensorAccess
from synapse.language.types import TensorType, f32, i32

ProgramFunction = Callable[..., object]


def build_tile_array_program(
    program_fn: ProgramFunction, *, argument_types: Sequence[TensorType] = ()
) -> TileArrayProgram:
    """Call the function on tensors of those types, and return what it recorded."""
    parameters = inspect.signature(program_fn).parameters.values()
    names = [p.name for p in parameters if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]
    for rest in (p.name for p in parameters if p.kind is p.VAR_POSITIONAL):
        names += [f"{rest}{i}" for i in range(len(argument_types) - len(names))]
    if len(names) != len(argument_types):
        raise TypeError(
            f"{name_of(program_fn)} takes {len(names)} tensors, "
            f"but there are {len(argument_types)} argument types"
        )
    for name, given in zip(names, argument_types, strict=True):
        if not isinstance(given, TensorType):
            raise TypeError(f"{name} needs a TensorType such as i32[3, 3], not {given!r}")
    builder = TileArrayBuilder(tuple(map(Tensor, names, argument_types)))
    with builder:
        program_fn(*builder.arguments)
    return builder.build()


def name_of(program_fn: ProgramFunction) -> str:
    return getattr(program_fn, "__name__", "program")


class TileArrayProgramLowering:
    """Hands a recorded program to the compiler's builder."""

    def __init__(self, program: TileArrayProgram, name: str = "program") -> None:
        self.program = program
        self.name = name

    @staticmethod
    def get_memory_offsets(access: TensorAccess) -> tuple[int, ...]:
        """The row-major offsets of the access, last dimension fastest."""
        if access.size == 0:
            raise ValueError(f"a slice of {access.source.name} cannot be empty")
        start, runs = access.runs()
        steps = ([i * stride for i in range(count)] for count, stride in runs)
        return tuple(start + sum(parts) for parts in itertools.product(*steps))

    def lower_to_kernel(self) -> mlir.StatedProgram:
        """The kernel, for a task of its own or in place of a matched operation."""
        tensors = [(t.name, str(t.type.dtype), t.type.shape) for t in self.program.arguments]
        recorder = mlir.Recorder(self.name, tensors)
        nodes: dict[int, int] = {}
        for op in self.program.operations:
            results = self._record(recorder, op, [nodes[value.id] for value in op.operands])
            nodes.update(zip((value.id for value in op.results), results, strict=True))
        return recorder.finish()

    def lower_to_single_task(self) -> str:
        """The text of a function whose one task runs the kernel."""
        return mlir.EditableModule(self.lower_to_kernel()).text(False)

    def _record(self, recorder: mlir.Recorder, op: TileArrayOp, inputs: list[int]) -> Sequence[int]:
        site = (op.tile.x, op.tile.y, op.origin)
        match op:
            case ConstantOp():
                return [recorder.constant(_bits(op), str(op.results[0].dtype), site)]
            case ComputeOp():
                return [recorder.compute(op.opcode, inputs, site)]
            case MacOp():
                partial = inputs[1] if len(inputs) > 1 else None
                return recorder.mac(inputs[0], self._slice(op, op.stationary_value), partial, site)
            case LoadOp(source=TensorAccess() as source):
                return [recorder.load(self._slice(op, source), site)]
            case LoadOp():
                return [recorder.load_raw(inputs[0], str(op.results[0].dtype), site)]
            case StoreOp(target=TensorAccess() as target):
                recorder.store(inputs[0], self._slice(op, target), site)
            case _:
                recorder.store_raw(inputs[0], inputs[1], site)
        return []

    def _slice(
        self, op: TileArrayOp, access: TensorAccess
    ) -> tuple[int, int, list[tuple[int, int]]]:
        if access.size == 0:
            raise _error(op, f"a slice of {access.source.name} cannot be empty")
        return self.program.arguments.index(access.source), *access.runs()


def _error(op: TileArrayOp, message: str) -> UserError:
    return UserError(f"{op.origin}: on tile ({op.tile.x}, {op.tile.y}): {message}")


def _bits(op: ConstantOp) -> int:
    if op.results[0].dtype is f32:
        return ctypes.c_uint32.from_buffer(ctypes.c_float(op.value)).value
    if not -(2**31) <= op.value < 2**32:
        raise _error(op, f"the constant {op.value} does not fit 32 bits")
    return int(op.value) % 2**32


def lowering_of(
    program_fn: ProgramFunction, argument_types: Sequence[TensorType]
) -> TileArrayProgramLowering:
    program = build_tile_array_program(program_fn, argument_types=argument_types)
    return TileArrayProgramLowering(program, name_of(program_fn))


def lower(program_fn: ProgramFunction, *, argument_types: Sequence[TensorType] = ()) -> str:
    """Unmapped IR, whose function and task have the Python function's name."""
    return lowering_of(program_fn, argument_types).lower_to_single_task()


def checked_document(
    program_fn: ProgramFunction, argument_types: Sequence[TensorType]
) -> mlir.EditableModule:
    """The IR of a program that is to be mapped. The check comes while tensors have their names."""
    kernel = lowering_of(program_fn, argument_types).lower_to_kernel()
    kernel.check()
    return mlir.EditableModule(kernel)


def source_for_run(program_fn: ProgramFunction, arrays: Sequence[Any]) -> driver.Source:
    """What the function records for these NumPy arrays, as the compiler takes it."""
    return lowering_of(program_fn, _types_of(arrays)).lower_to_kernel().source()


def lower_for_run(program_fn: ProgramFunction, arrays: Sequence[Any]) -> str:
    """IR for NumPy arrays, with locations so that later errors name the function's own lines."""
    return checked_document(program_fn, _types_of(arrays)).text(True)


def _types_of(arrays: Sequence[Any]) -> list[TensorType]:
    types = []
    for position, array in enumerate(arrays):
        kind = getattr(getattr(array, "dtype", None), "kind", "O")
        if kind not in "iuf" or array.ndim == 0 or array.size == 0:
            raise TypeError(
                f"argument {position} must be a NumPy array of int32 or float32 elements"
            )
        types.append(TensorType(array.shape, f32 if kind == "f" else i32))
    return types
