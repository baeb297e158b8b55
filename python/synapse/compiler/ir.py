"""A view of MLIR operations for patterns. Using one that has been erased raises ValueError."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from synapse._core import mlir
from synapse.language.types import DType, TensorType


@dataclass(frozen=True)
class Value:
    """A result or a block argument."""

    document: mlir.EditableModule = field(repr=False)
    id: int

    @property
    def type(self) -> str:
        """In MLIR's notation."""
        return self.document.value(self.id)[0]

    @property
    def tensor_type(self) -> TensorType | None:
        """The type of a memref that a TileArray program can take, and None for any other value."""
        tensor = self.document.value(self.id)[1]
        return None if tensor is None else TensorType(tuple(tensor[0]), DType(tensor[1]))

    @property
    def owner(self) -> "Operation | None":
        """The operation whose result it is; None for a block argument."""
        producer = self.document.value(self.id)[2]
        return None if producer is None else Operation(self.document, producer)

    @property
    def users(self) -> list["Operation"]:
        return [Operation(self.document, user) for user in self.document.value(self.id)[3]]


@dataclass(frozen=True)
class Block:
    arguments: list[Value]
    operations: list["Operation"]


@dataclass(frozen=True)
class Operation:
    """`str` gives its text."""

    document: mlir.EditableModule = field(repr=False)
    id: int

    @property
    def name(self) -> str:
        """As in `linalg.matmul`."""
        return self.document.operation(self.id)[0]

    @property
    def location(self) -> str:
        """`file:line`."""
        return self.document.operation(self.id)[1]

    @property
    def parent(self) -> "Operation | None":
        parent = self.document.operation(self.id)[2]
        return None if parent is None else Operation(self.document, parent)

    @property
    def operands(self) -> list[Value]:
        return self._values(self.document.operation(self.id)[3])

    @property
    def inputs(self) -> list[Value]:
        """The operands of a linalg operation's `ins`; of any other, all."""
        return self.operands[: len(self.operands) - len(self.outputs)]

    @property
    def outputs(self) -> list[Value]:
        """The operands of its `outs`."""
        return self.operands[len(self.operands) - self.document.operation(self.id)[6] :]

    @property
    def results(self) -> list[Value]:
        return self._values(self.document.operation(self.id)[4])

    @property
    def blocks(self) -> list[Block]:
        """The blocks of all its regions."""
        return [
            Block(self._values(arguments), [Operation(self.document, op) for op in operations])
            for arguments, operations in self.document.operation(self.id)[5]
        ]

    @property
    def attributes(self) -> dict[str, str]:
        """Each in MLIR's notation, as in `{"value": "0 : i32"}`."""
        return self.document.attributes(self.id)

    def walk(self) -> Iterator["Operation"]:
        """This operation, then those inside it, in text order."""
        yield self
        for block in self.blocks:
            for operation in block.operations:
                yield from operation.walk()

    def __str__(self) -> str:
        return self.document.operation_text(self.id)

    def _values(self, ids: Iterable[int]) -> list[Value]:
        return [Value(self.document, value) for value in ids]


@dataclass(frozen=True)
class Module:
    """`str` verifies it, and gives its text."""

    document: mlir.EditableModule

    @classmethod
    def parse(cls, source: str, path: str = "<string>") -> "Module":
        """`path` is for messages."""
        if not isinstance(source, str):
            raise TypeError(f"expected IR text, not a {type(source).__name__}")
        return cls(mlir.EditableModule(source, path))

    @property
    def operation(self) -> Operation:
        return Operation(self.document, self.document.root())

    def __str__(self) -> str:
        return self.document.text(False)
