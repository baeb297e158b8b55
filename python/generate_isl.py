"""Writes the classes of `synapse.isl` from the installed ISL's headers.

ISL marks the functions that are meant for bindings, and says of each pointer whether a call takes
it, keeps it or gives it. Each function becomes a typed method that calls it through `_ffi.call`.
"""

import argparse
import keyword
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

HEADERS = (
    "aff ast ast_build fixed_box flow id ilp map point schedule schedule_node set space union_map "
    "union_set val"
)
MARKS = ("give", "take", "keep", "export", "overload", "constructor")

# What ISL does not export, but users need.
FURTHER = re.compile(
    r"(get_type|dim|get_tuple_name|get_dim_name|dim_m(in|ax)|is_bounded|count_val|project_out"
    r"|lex_[lg][et]_(union_)?(map|set)|identity|is_(int|rat)|scale_val"
    r"|get_(domain|subtree_schedule_union_map|schedule_depth)|mark_get_id|band_sink|sequence"
    r"|intersect_domain|intersect_range|subtract_domain|subtract_range|flat_range_product"
    r"|expr_from_set)$"
)
ENUMS = ("isl_dim_type", "isl_ast_node_type", "isl_ast_expr_type", "isl_ast_expr_op_type",
         "isl_schedule_node_type")  # fmt: skip
INTEGERS = {"int": "c_int", "unsigned": "c_uint", "unsigned int": "c_uint", "long": "c_long"}
OPERATORS = {
    "union": "__or__",
    "intersect": "__and__",
    "subtract": "__sub__",
    "add": "__add__",
    "sub": "__sub__",
    "mul": "__mul__",
    "neg": "__neg__",
    "is_subset": "__le__",
}


@dataclass(frozen=True)
class Parameter:
    name: str
    type: str
    taken: bool
    is_callback: bool = False


@dataclass(frozen=True)
class Function:
    name: str
    marks: str
    result: str
    parameters: list[Parameter]


def preprocess(compiler: str, includes: list[str]) -> str:
    source = "".join(f"#include <isl/{header}.h>\n" for header in HEADERS.split())
    defines = [f"-D__isl_{mark}=__isl_{mark}" for mark in MARKS]
    defines.append("-D__isl_subclass(super)=__isl_export")
    command = [compiler, "-E", "-P", "-x", "c", *defines, *(f"-I{i}" for i in includes), "-"]
    text = subprocess.run(command, input=source, text=True, check=True, stdout=subprocess.PIPE)
    return " ".join(text.stdout.split())


def bare(text: str) -> str:
    return " ".join(re.sub(r"__isl_\w+|\b(struct|enum|const)\b|\*", " ", text).split())


def parse_parameter(text: str) -> Parameter | None:
    if found := re.fullmatch(r"isl_stat \(\*fn\) ?\(__isl_take (\w+) \*\w* & void \*\w*\)", text):
        return Parameter("function", found[1], True, is_callback=True)
    found = re.fullmatch(r"([\w ]+?)( \*| )(\w+)", text)
    if not found:
        return None
    kind, name = bare(found[1]), found[3]
    is_pointer = kind in ("char", "isl_ctx") or "__isl_" in found[1]
    if is_pointer != (found[2] == " *"):
        return None
    return Parameter(python_name(name), kind, "__isl_take" in text)


def parse_functions(text: str) -> list[Function]:
    functions = []
    for declaration in re.split(r"[;{}]", text):
        found = re.fullmatch(r" ?([\w *]+?[ *])(isl_\w+) ?\((.*)\)", declaration)
        if not found:
            continue
        listed = re.sub(r"(\(\*fn\) ?\([^,)]*), ?([^,)]*\)), ?void \*user$", r"\1 & \2", found[3])
        parameters = [parse_parameter(part.strip()) for part in listed.split(",")]
        if all(parameters):
            known = [parameter for parameter in parameters if parameter]
            functions.append(Function(found[2], found[1], bare(found[1]), known))
    return functions


def python_name(name: str) -> str:
    return name + "_" if keyword.iskeyword(name) or name in ("str", "int", "list") else name


def class_name(name: str) -> str:
    return name.removeprefix("isl_").title().replace("_", "")


class Generator:
    def __init__(self, text: str) -> None:
        self.text = text
        self.classes = sorted(set(re.findall(r"struct (?:__isl_export )+(isl_\w+) ?;", text)))
        self.functions = {function.name: function for function in parse_functions(text)}

    def owner(self, function: Function) -> str:
        names = [name for name in self.classes if function.name.startswith(name + "_")]
        return max(names, key=len, default="")

    def conversions(self, name: str) -> dict[str, str]:
        """The types that make an object of this class, and the function that takes each."""
        return {
            function.parameters[0].type: function.name
            for function in self.functions.values()
            if re.fullmatch(rf"{name}_from_\w+", function.name)
            and function.result == name
            and len(function.parameters) == 1
            and function.parameters[0].type in self.classes
            and ("__isl_constructor" in function.marks or "_aff_from_union_map" in function.name)
            and not name.endswith("_list")
        }

    def accepted(self, name: str) -> str:
        types = [class_name(other) for other in [name, *self.conversions(name)]]
        if f"{name}_read_from_str" in self.functions:
            types.append("str")
        if name == "isl_val":
            types.append("int")
        if name.endswith("_list"):
            types.append(f"Iterable[{class_name(name.removesuffix('_list'))}Like]")
        return " | ".join(types)

    def argument(self, parameter: Parameter, name: str) -> tuple[str, str] | None:
        """Its annotation, and the expression that passes it."""
        kind, own = parameter.type, class_name(parameter.type)
        if kind in self.classes and parameter.is_callback:
            return f"Callable[[{own}], object]", f"_ffi.Visitor({own}, {name})"
        if kind in self.classes:
            return f"{own}Like", f"_ffi.{'take' if parameter.taken else 'keep'}({own}, {name})"
        if kind in INTEGERS:
            return "int", f"_ffi.integer(ctypes.{INTEGERS[kind]}, {name})"
        if kind in ENUMS:
            return own, f"{own}({name}).value"
        return {"char": ("str", f"_ffi.text({name})"), "isl_ctx": ("", "_ffi.CONTEXT")}.get(kind)

    def result(self, function: Function) -> tuple[str, str] | None:
        """Its annotation, and the function of `_ffi` that returns it, up to the C name."""
        kind, own, given = function.result, class_name(function.result), "_give" in function.marks
        if kind in self.classes:
            return (own, f"call({own}, ") if given else None
        if kind in ENUMS:
            return own, f"call_enum({own}, "
        if kind == "char":
            return ("str", "call_text(") if given else ("str | None", "call_name(")
        return {
            "isl_bool": ("bool", "call_test("),
            "isl_size": ("int", "call_size("),
            "isl_stat": ("None", "call_action("),
            "long": ("int", "call_long("),
        }.get(kind)

    def method(self, function: Function, owner: str) -> list[str]:
        first = function.parameters[0]
        is_method = first.type == owner
        names = [parameter.name for parameter in function.parameters]
        if is_method:
            names[0] = "self"
        arguments = [self.argument(*pair) for pair in zip(function.parameters, names, strict=True)]
        known = [argument for argument in arguments if argument]
        result = self.result(function)
        if not result or len(known) != len(arguments):
            return []
        signature = ", ".join(
            name if name == "self" else f"{name}: {annotation}"
            for name, (annotation, _) in zip(names, known, strict=True)
            if annotation
        )
        own = function.name.removeprefix(owner + "_")
        passed = ", ".join(expression for _, expression in known)
        lines = [] if is_method else ["@staticmethod"]
        lines.append(f"def {python_name(own)}({signature}) -> {result[0]}:")
        lines.append(f"    return _ffi.{result[1]}{function.name!r}, {passed})")
        if is_method and own in OPERATORS and not owner.endswith("_list"):
            lines.append(f"{OPERATORS[own]} = {own}")
        return lines

    def is_wanted(self, function: Function, owner: str) -> bool:
        exported = re.search("__isl_(export|overload|constructor)", function.marks)
        own = function.name.removeprefix(owner + "_")
        return self.owner(function) == owner and bool(exported or FURTHER.match(own))

    def class_text(self, name: str) -> str:
        own = class_name(name)
        element = class_name(name.removesuffix("_list"))
        base = f'List["{element}"]' if name.endswith("_list") else "Object"
        sources = {class_name(kind): function for kind, function in self.conversions(name).items()}
        lines = ["__slots__ = ()", f"_prefix = {name!r}", f"_conversions = {sources!r}"]
        lines.append(f"def __init__(self, value: {own}Like) -> None:\n        self._adopt(value)")
        for function in self.functions.values():
            if self.is_wanted(function, name):
                lines += self.method(function, name)
        if name == "isl_val":
            lines.append("def __int__(self) -> int:\n        return int(str(self))")
        return f"class {own}(_ffi.{base}):\n" + "".join(f"    {line}\n" for line in lines)

    def enum_text(self, name: str) -> str:
        values: dict[str, int] = {}
        value = -1
        for item in re.findall(rf"enum {name} {{(.*?)}}", self.text)[0].split(","):
            member, _, given = (part.strip() for part in item.partition("="))
            value = values.get(given) or int(given) if given else value + 1
            values[member] = value
        prefix = name.removesuffix("type")
        members = "".join(
            f"    {member.removeprefix(prefix).upper()} = {value}\n"
            for member, value in values.items()
            if value >= 0 and member not in ("isl_dim_cst", "isl_dim_div", "isl_dim_all")
        )
        return f"class {class_name(name)}(enum.Enum):\n{members}"

    def module_text(self) -> str:
        head = (
            '"""Written by generate_isl.py from the headers of ISL."""\n'
            "from __future__ import annotations\n"
            "import ctypes\nimport enum\n"
            "from collections.abc import Callable, Iterable\nfrom typing import TypeAlias\n"
            "from synapse.isl import _ffi\n"
        )
        aliases = [f'{class_name(n)}Like: TypeAlias = "{self.accepted(n)}"' for n in self.classes]
        names = [class_name(name) for name in [*ENUMS, *self.classes]]
        names += [f"{class_name(name)}Like" for name in self.classes]
        parts = [*map(self.enum_text, ENUMS), *map(self.class_text, self.classes)]
        return "\n".join([head, *parts, *aliases, f"__all__ = {names!r}\n"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    parser.add_argument("compiler")
    parser.add_argument("includes", nargs="*")
    given = parser.parse_args()
    given.output.write_text(Generator(preprocess(given.compiler, given.includes)).module_text())


if __name__ == "__main__":
    main()
