"""Compiles a network's layers, and runs them in turn."""

import json
import multiprocessing
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np
import onnx
from tqdm import tqdm

from synapse._core import InternalError, UserError, driver
from synapse.arch import Arch, FilePath, encode_path
from synapse.networks.graph import Graph
from synapse.networks.layers import Layer, lower
from synapse.networks.model import Array
from synapse.networks.rewrites import rewrite
from synapse.networks.tracing import trace
from synapse.sweeps.jobs import BUG, OK, CompileJob, Result, layer_fusion, with_macs
from synapse.sweeps.workers import open_workers

_QUIET_SECONDS = 1
_Item = TypeVar("_Item")


@dataclass
class Network:
    model: onnx.ModelProto
    inputs: dict[str, Array]
    graph: Graph
    layers: list[Layer]
    images: dict[str, bytes] = field(default_factory=dict)
    """The `.syn` file of each kernel."""


@dataclass(frozen=True)
class LayerRun:
    layer: Layer
    report: Result
    profile: dict[str, Any] | None


def lower_network(
    model: onnx.ModelProto,
    inputs: dict[str, Array],
    given: Iterable[str] = (),
    f64_as_f32: bool = False,
) -> Network:
    graph, refusals = trace(model, inputs, set(given))
    if f64_as_f32:
        graph.narrow_doubles()
    if not refusals:
        rewrite(graph)
    return Network(model, inputs, graph, lower(graph, refusals))


def _shown(
    items: Iterable[_Item], title: str, total: int, progress: bool | None
) -> Iterator[_Item]:
    quiet = None if progress is None else not progress
    yield from tqdm(
        items,
        title,
        total,
        leave=False,
        unit="layer",
        disable=quiet,
        delay=_QUIET_SECONDS,
        mininterval=1,
    )


def compile_layers(
    network: Network, arch: Arch, options: Mapping[str, Any], progress: bool | None
) -> None:
    """Each distinct kernel once, on every core. `options` are those of a `CompileJob`."""
    jobs: dict[Any, Layer] = {}
    description = arch.to_yaml()
    # Similar kernels then go to one process, which maps their programs once.
    for layer in sorted(network.layers, key=lambda layer: len(layer.kernel)):
        if layer.kernel not in network.images:
            own: dict[str, Any] = dict(
                options, fuse=layer_fusion(options["fuse"], layer.is_attention)
            )
            jobs.setdefault(CompileJob(layer.kernel, description, **own), layer)
    # A daemon, such as a worker of the caller's pool, may not have children.
    is_alone = len(jobs) < 2 or multiprocessing.current_process().daemon
    with open_workers(0, None) as workers:
        done = ((job, job()) for job in jobs) if is_alone else workers(list(jobs))
        with closing(done):
            for job, result in _shown(done, "compile", len(jobs), progress):
                if (status := result["status"]) != OK:
                    error = InternalError if status.startswith(BUG) else UserError
                    raise error(f"layer {jobs[job].name}: {status}")
                network.images[jobs[job].kernel] = result["image"]


@dataclass
class Runner:
    """Its fields are the options of `synapse.run`."""

    network: Network
    arch: Arch
    engine: str
    check: bool
    no_host: bool
    rtl: FilePath | None
    energy_table: FilePath | None
    profile: bool
    memory: dict[str, bytes] = field(default_factory=dict)

    def run(self, waveforms: Iterator[FilePath | None], progress: bool | None) -> list[LayerRun]:
        graph, layers = self.network.graph, self.network.layers
        for name, array in self.network.inputs.items():
            self.memory[name] = array.astype(graph.values[name].dtype).tobytes()
        last_reader = {a: layer for layer in layers for a in layer.arguments if isinstance(a, str)}
        runs = []
        for layer in _shown(layers, "run", len(layers), progress):
            try:
                runs.append(self._run(layer, next(waveforms)))
            except UserError as error:
                raise UserError(f"layer {layer.name}: {error}") from None
            for name, reader in last_reader.items():
                if reader is layer and name not in graph.outputs:
                    self.memory.pop(name, None)
        return runs

    def results(self) -> list[Array]:
        graph = self.network.graph
        return [
            np.frombuffer(self.memory[name], value.dtype).reshape(value.shape).copy()
            if graph.is_variable(name)
            else graph.constants[name]
            for name, value in ((name, graph.values[name]) for name in graph.outputs)
        ]

    def _run(self, layer: Layer, waveform: FilePath | None) -> LayerRun:
        compiled = driver.open_compiled(self.network.images[layer.kernel], self.arch)

        def run(engine: str, data: Mapping[int, bytes]) -> LayerRun:
            inputs = driver.Inputs()
            for at, parameter in enumerate(compiled.parameters()):
                if at in data:
                    inputs.add(at, parameter.dtype, parameter.shape, data[at])
            report, _, contents, profile = driver.run(
                compiled,
                inputs,
                engine,
                check=self.check and engine == self.engine,
                rtl=encode_path(self.rtl),
                trace=encode_path(waveform),
                energy_table=encode_path(self.energy_table),
                profile=self.profile,
                no_host=self.no_host,
            )
            if self.engine != "timing":
                self.memory |= zip(layer.results, map(bytes, contents[len(data) :]), strict=True)
            return LayerRun(
                layer,
                with_macs(json.loads(report), layer.macs),
                json.loads(profile) if profile else None,
            )

        if self.engine != "timing":
            data = [self.memory[a] if isinstance(a, str) else a.tobytes() for a in layer.arguments]
            return run(self.engine, dict(enumerate(data)))
        try:
            return run("timing", {})
        except UserError as error:
            if "depends on data" not in str(error):
                raise
        timed = run("systemc", self._indices(layer))
        timed.report["engines"] = {"timing": timed.report["engines"]["systemc"]}
        return timed

    def _indices(self, layer: Layer) -> dict[int, bytes]:
        """The arguments that may be subscripts. Any values of the others give the same cycles."""
        known = self.network.graph.indices
        arrays = [known.get(a) if isinstance(a, str) else a for a in layer.arguments]
        return {at: array.tobytes() for at, array in enumerate(arrays) if array is not None}
