"""The sweep file."""

import itertools
import math
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import yaml

from synapse._core import UserError, driver
from synapse._core.arch import locate_description
from synapse.arch import Arch
from synapse.sweeps.workloads import Workload, load_kernels, read_text

FORMAT_VERSION = 1
MAX_RUNS = 250_000
COMPILER_KEYS = {"dataflow": ["auto", "ws", "os", "is"], "fuse": ["auto", "on", "off"]}
OPTION_KEYS = ("array", "topology", *COMPILER_KEYS)
"""Those with an option of their own. Every other key is one of `--set`."""


@dataclass(frozen=True)
class Point:
    values: dict[str, str]
    arch: str | None
    """Its YAML."""
    refusal: str = ""
    """Why there is no such architecture."""


@dataclass(frozen=True)
class Sweep:
    name: str
    workloads: list[Workload]
    arch_file: Path | None
    points: list[Point]


def parse_sweep(text: str, origin: str, folder: Path) -> Sweep:
    """`origin` names the text in messages, and its paths are relative to `folder`."""
    return _Reader(origin, folder).read(text)


class _Reader:
    """Reads YAML's nodes, which keep their lines and leave `4x4`, `off` and `010` as typed."""

    def __init__(self, origin: str, folder: Path) -> None:
        self.origin = origin
        self.folder = folder

    def read(self, text: str) -> Sweep:
        try:
            root = yaml.compose(text, yaml.SafeLoader)
        except RecursionError:
            raise UserError(f"{self.origin} is nested too deeply") from None
        except yaml.YAMLError as error:
            message = str(error).replace("<unicode string>", self.origin)
            advice = driver.yaml_advice(text)
            raise UserError(f"{self.origin} is not YAML{advice}:\n{message}") from None
        if root is None:
            raise UserError(f"{self.origin} is empty; it needs `workloads` and `sweep`")
        keys = self.mapping(root, ["format_version", "workloads", "arch", "sweep"])
        if "format_version" in keys and self.text(keys["format_version"]) != str(FORMAT_VERSION):
            raise self.error(keys["format_version"], f"this Synapse reads version {FORMAT_VERSION}")
        if "workloads" not in keys:
            raise self.error(root, '`workloads` is missing, as in workloads: ["gemm:64x64x64"]')

        workloads = self.workloads(keys["workloads"])
        axes = self.axes(keys["sweep"]) if "sweep" in keys else {}
        kernels = sum(len(workload.kernels) for workload in workloads)
        if (runs := kernels * math.prod(map(len, axes.values()))) > MAX_RUNS:
            raise self.error(root, f"the sweep has {runs:,} runs, and the limit is {MAX_RUNS:,}")
        arch_file = (
            locate_description(self.folder, self.text(keys["arch"])) if "arch" in keys else None
        )
        return Sweep(self.origin, workloads, arch_file, self.points(axes, arch_file))

    def error(self, node: yaml.Node, message: object) -> UserError:
        return UserError(f"{self.origin}:{node.start_mark.line + 1}: {message}")

    def text(self, node: yaml.Node) -> str:
        if not isinstance(node, yaml.ScalarNode) or not node.value.strip():
            raise self.error(node, "expected a single value")
        return str(node.value).strip()

    def items(self, node: yaml.Node) -> list[yaml.Node]:
        """A lone value is a list of one."""
        items = node.value if isinstance(node, yaml.SequenceNode) else [node]
        if not items:
            raise self.error(node, "the list is empty")
        return list(items)

    def mapping(self, node: yaml.Node, known: Sequence[str] = ()) -> dict[str, yaml.Node]:
        if not isinstance(node, yaml.MappingNode):
            raise self.error(node, "expected keys with values")
        found = {}
        for key_node, value in node.value:
            key = self.text(key_node).lower()
            if known and key not in known:
                raise self.error(key_node, f"unknown key '{key}'; {driver.suggest(key, known)}")
            if key in found:
                raise self.error(key_node, f"'{key}' is given twice")
            if not known or not value.tag.endswith(":null"):
                found[key] = value
        return found

    def workloads(self, node: yaml.Node) -> list[Workload]:
        found: dict[str, Workload] = {}
        for item in self.items(node):
            workload = self.workload(item)
            if found.setdefault(workload.name, workload) != workload:
                raise self.error(item, f"two workloads are called {workload.name}; set `name`")
        return list(found.values())

    def workload(self, node: yaml.Node) -> Workload:
        keys = {"kernel": node}
        if isinstance(node, yaml.MappingNode):
            keys = self.mapping(node, ["kernel", "name", "function", "arguments", "dim"])
        if "kernel" not in keys:
            raise self.error(node, "`kernel` is missing")
        arguments = keys.pop("arguments", None)
        types = [self.text(item) for item in self.items(arguments)] if arguments else []
        sizes = keys.pop("dim", None)
        dims = self.dims(sizes) if sizes else {}
        texts = {key: self.text(value) for key, value in keys.items()}
        kernel, function = texts["kernel"], texts.get("function", "")
        try:
            kernels = load_kernels(kernel, self.folder, function, types, dims)
        except UserError as error:
            raise self.error(node, error) from error.__cause__
        return Workload(texts.get("name", f"{kernel}:{function}" if function else kernel), kernels)

    def dims(self, node: yaml.Node) -> dict[str, int]:
        """Their names keep their case."""
        sizes = self.mapping(node).values()
        if bad := next((size for size in sizes if not self.text(size).isdecimal()), None):
            raise self.error(bad, "a dimension is a whole number")
        return {self.text(name): int(self.text(size)) for name, size in node.value}

    def axes(self, node: yaml.Node) -> dict[str, dict[str, yaml.Node]]:
        """For each key, its distinct values and where each stands."""
        axes: dict[str, dict[str, yaml.Node]] = {}
        for key, values in self.dotted(node):
            if key in axes:
                raise self.error(values, f"'{key}' is given twice")
            if "." not in key and key not in OPTION_KEYS and not key.endswith("_overrides"):
                advice = driver.suggest(key, OPTION_KEYS)
                raise self.error(values, f"'{key}' is no dotted key of the architecture; {advice}")
            axes[key] = {self.value(key, item): item for item in self.items(values)}
        return axes

    def dotted(self, node: yaml.Node) -> Iterator[tuple[str, yaml.Node]]:
        """A section may be written out, as in the architecture file."""
        for key, values in self.mapping(node).items():
            if isinstance(values, yaml.MappingNode):
                yield from ((f"{key}.{inner}", v) for inner, v in self.mapping(values).items())
            else:
                yield key, values

    def value(self, key: str, node: yaml.Node) -> str:
        if not isinstance(node, yaml.ScalarNode):
            if key == "array":
                return "x".join(map(self.text, self.items(node)))
            return _flow_text(node)
        text = self.text(node)
        if key in COMPILER_KEYS and (text := text.lower()) not in COMPILER_KEYS[key]:
            raise self.error(node, f"{key} {text}: {driver.suggest(text, COMPILER_KEYS[key])}")
        return text

    def points(self, axes: dict[str, dict[str, yaml.Node]], arch_file: Path | None) -> list[Point]:
        Arch(arch_file)  # A fault of the file itself is no point's refusal.
        points = [
            _make_point(arch_file, dict(zip(axes, values, strict=True)))
            for values in itertools.product(*axes.values())
        ]
        # A value that is refused wherever it stands is a mistake, not a corner of the space.
        usable = {pair for point in points if point.arch for pair in point.values.items()}
        unusable = [(key, v) for key in axes for v in axes[key] if (key, v) not in usable]
        if unusable:
            key, value = next(
                (pair for pair in unusable if _make_point(arch_file, dict([pair])).refusal),
                unusable[0],
            )
            refusal = next(point.refusal for point in points if point.values[key] == value)
            raise self.error(axes[key][value], refusal)
        return points


def _flow_text(node: yaml.Node) -> str:
    """A list or a mapping on one line, as `--set` takes it."""
    assert isinstance(node, yaml.CollectionNode)
    node.flow_style = True
    return str(yaml.serialize(node, width=sys.maxsize)).strip()


def _make_point(arch_file: Path | None, values: dict[str, str]) -> Point:
    try:
        arch = Arch(
            arch_file,
            array=values.get("array"),
            topology=values.get("topology"),
            settings={key: value for key, value in values.items() if key not in OPTION_KEYS},
        )
    except UserError as error:
        return Point(values, None, str(error))
    return Point(values, arch.to_yaml())


def load_sweep(path: Path) -> Sweep:
    return parse_sweep(read_text(path), str(path), path.parent)
