"""Calls ISL's C functions, in the context that the compiler uses, and owns what they return."""

import ctypes
import enum
import functools
import operator
from collections.abc import Callable, Iterable, Iterator
from ctypes import c_char_p, c_int, c_long, c_void_p
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, TypeVar

from synapse import _core
from synapse._core import poly

T = TypeVar("T", bound="Object")
E = TypeVar("E", bound=enum.Enum)

# ISL is not thread-safe, and a PyDLL holds the GIL during each call. The extension's handle finds
# the same ISL as the extension itself does.
_library = ctypes.PyDLL(_core.__file__)
_classes: dict[str, type["Object"]] = {}
CONTEXT = c_void_p(poly.context())


class Error(_core.UserError):
    """ISL refused a call, or could not read a text."""


class Object:
    """Owns one reference to an ISL object."""

    __slots__ = ("_address",)
    _address: int
    _prefix: ClassVar[str]
    _conversions: ClassVar[dict[str, str]]

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        _classes[cls.__name__] = cls

    def _adopt(self, value: Any) -> None:
        if hasattr(self, "_address"):
            raise TypeError("ISL objects are immutable")
        self._address = _copy(_convert(type(self), value))

    def __del__(self) -> None:
        if hasattr(self, "_address") and _function is not None:
            _function(self._prefix + "_free", c_void_p)(c_void_p(self._address))

    def __str__(self) -> str:
        if not hasattr(_library, self._prefix + "_to_str"):
            return object.__repr__(self)
        return call_text(self._prefix + "_to_str", self)

    def __repr__(self) -> str:
        return f"isl.{type(self).__name__}({str(self)!r})"

    def __eq__(self, other: object) -> bool:
        if type(other) is not type(self):
            return NotImplemented
        for test in ("_is_equal", "_eq", "_plain_is_equal"):
            if hasattr(_library, self._prefix + test):
                return call_test(self._prefix + test, self, other)
        return str(self) == str(other)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (str(self),)


class List(Object, Generic[T]):
    __slots__ = ()

    def __len__(self) -> int:
        return call_size(self._prefix + "_size", self)

    def __getitem__(self, position: int) -> T:
        element: Any = _classes[type(self).__name__.removesuffix("List")]
        at = range(len(self))[position]
        found: T = call(element, self._prefix + "_get_at", self, at)
        return found

    def __iter__(self) -> Iterator[T]:
        return (self[at] for at in range(len(self)))


@dataclass
class _Taken:
    value: Object


class Visitor:
    """A Python function as a callback. An exception stops ISL's loop, and is raised after it."""

    def __init__(self, cls: type[T], function: Callable[[T], object]) -> None:
        self.raised: list[BaseException] = []
        raised = self.raised

        def visit(address: int, _: int) -> int:
            try:
                function(wrap(cls, address))
            except BaseException as error:
                raised.append(error)
                return -1
            return 0

        self.callback = ctypes.PYFUNCTYPE(c_int, c_void_p, c_void_p)(visit)


@functools.cache
def _function(name: str, result: Any) -> Any:
    function = _library[name]
    function.restype = result
    return function


def _copy(value: Object) -> int:
    address: int = _function(value._prefix + "_copy", c_void_p)(c_void_p(value._address))
    return address


def _convert(cls: type[T], value: Any) -> T:
    if isinstance(value, cls):
        return value
    if isinstance(value, Object) and type(value).__name__ in cls._conversions:
        return call(cls, cls._conversions[type(value).__name__], _Taken(value))
    if cls._prefix == "isl_val" and hasattr(value, "__index__"):
        value = str(operator.index(value))
    if isinstance(value, str) and hasattr(_library, cls._prefix + "_read_from_str"):
        try:
            return call(cls, cls._prefix + "_read_from_str", CONTEXT, text(value))
        except Error as error:
            raise Error(f"{value!r} is no {cls.__name__}: {error}") from None
    if issubclass(cls, List) and isinstance(value, Iterable):
        element = _classes[cls.__name__.removesuffix("List")]
        items: T = call(cls, cls._prefix + "_alloc", CONTEXT, 0)
        for item in value:
            items = call(cls, cls._prefix + "_add", _Taken(items), take(element, item))
        return items
    raise TypeError(f"expected an isl.{cls.__name__}, not {type(value).__name__}")


def wrap(cls: type[T], address: int) -> T:
    """Takes over one reference."""
    value = cls.__new__(cls)
    value._address = address
    return value


def keep(cls: type[T], value: Any) -> T:
    return _convert(cls, value)


def take(cls: type[Object], value: Any) -> _Taken:
    return _Taken(_convert(cls, value))


def integer(kind: Any, value: int) -> Any:
    converted = kind(operator.index(value))
    if converted.value != value:
        raise Error(f"{value} is out of range")
    return converted


def text(value: str) -> bytes:
    if "\0" in value:
        raise Error(f"{value!r} holds a null character")
    return value.encode()


def _invoke(name: str, result: Any, arguments: tuple[Any, ...]) -> Any:
    # Nothing is copied until every argument has been checked, so a refusal leaks nothing.
    passed: list[Any] = []
    for argument in arguments:
        if isinstance(argument, _Taken):
            passed.append(c_void_p(_copy(argument.value)))
        elif isinstance(argument, Visitor):
            passed += [argument.callback, None]
        else:
            passed.append(c_void_p(argument._address) if isinstance(argument, Object) else argument)
    _function("isl_ctx_reset_error", None)(CONTEXT)
    value = _function(name, result)(*passed)
    if isinstance(arguments[-1], Visitor) and arguments[-1].raised:
        raise arguments[-1].raised.pop()
    return value


def _failure(name: str) -> Error:
    reason = _function("isl_ctx_last_error_msg", c_char_p)(CONTEXT)
    return Error(f"{name}: {reason.decode() if reason else 'invalid arguments'}")


def _unless_failed(name: str, value: Any) -> Any:
    """For results of which no value means an error."""
    if _function("isl_ctx_last_error", c_int)(CONTEXT) != 0:
        raise _failure(name)
    return value


def call(cls: type[T], name: str, *arguments: Any) -> T:
    address = _invoke(name, c_void_p, arguments)
    if address is None:
        raise _failure(name)
    return wrap(cls, address)


def call_size(name: str, *arguments: Any) -> int:
    value: int = _invoke(name, c_int, arguments)
    if value < 0:
        raise _failure(name)
    return value


def call_test(name: str, *arguments: Any) -> bool:
    return call_size(name, *arguments) != 0


def call_action(name: str, *arguments: Any) -> None:
    call_size(name, *arguments)


def call_enum(cls: type[E], name: str, *arguments: Any) -> E:
    return cls(call_size(name, *arguments))


def call_long(name: str, *arguments: Any) -> int:
    return int(_unless_failed(name, _invoke(name, c_long, arguments)))


def call_name(name: str, *arguments: Any) -> str | None:
    value = _unless_failed(name, _invoke(name, c_char_p, arguments))
    return None if value is None else str(value, "utf-8")


def call_text(name: str, *arguments: Any) -> str:
    address = _invoke(name, c_void_p, arguments)
    if address is None:
        raise _failure(name)
    value = ctypes.string_at(address).decode()
    _function("free", None)(c_void_p(address))
    return value
