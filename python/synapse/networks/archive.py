"""A network's `.syn` file: a ZIP archive of the model, and of a `.syn` file for each kernel."""

import io
import json
import os
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx

from synapse._core import UserError, driver
from synapse.arch import Arch
from synapse.networks.model import Array
from synapse.networks.network import Network

FORMAT_VERSION = 1


@dataclass
class Archive:
    model: onnx.ModelProto
    arch: Arch
    fuse: str
    f64_as_f32: bool
    shapes: dict[str, list[int]]
    compiled_in: dict[str, Array]
    images: dict[str, bytes]
    """By kernel. A layer that is lowered otherwise than it was then is compiled afresh."""


def write_archive(path: Path, network: Network, arch: Arch, fuse: str, f64_as_f32: bool) -> None:
    files = {kernel: f"kernel{at}.syn" for at, kernel in enumerate(network.images)}
    constants = network.graph.constants
    index = {
        "format_version": FORMAT_VERSION,
        "layers": [[layer.name, files[layer.kernel]] for layer in network.layers],
        "architecture": arch.to_yaml(),
        "fuse": fuse,
        "f64_as_f32": f64_as_f32,
        "shapes": {name: array.shape for name, array in network.inputs.items()},
        "compiled_in": {
            n: a.tolist() for n, a in network.inputs.items() if n in constants and a.size
        },
        "kernels": {file: kernel for kernel, file in files.items()},
    }
    members = {
        "index.json": json.dumps(index, indent=1).encode(),
        "model.onnx": network.model.SerializeToString(),
        **{file: network.images[kernel] for kernel, file in files.items()},
    }
    contents = io.BytesIO()
    with zipfile.ZipFile(contents, "w") as archive:
        for name, data in members.items():
            archive.writestr(zipfile.ZipInfo(name), data)
    driver.write_file(os.fsencode(path), contents.getvalue())


def read_archive(path: Path) -> Archive:
    try:
        with zipfile.ZipFile(path) as archive:
            index = json.loads(archive.read("index.json"))
            if (version := index["format_version"]) != FORMAT_VERSION:
                raise UserError(
                    f"{path} has format version {version}, and this Synapse reads {FORMAT_VERSION}"
                )
            return Archive(
                onnx.load_from_string(archive.read("model.onnx")),
                Arch(yaml=index["architecture"]),
                index["fuse"],
                index["f64_as_f32"],
                index["shapes"],
                {name: np.array(values) for name, values in index["compiled_in"].items()},
                {kernel: archive.read(file) for file, kernel in index["kernels"].items()},
            )
    except (zipfile.BadZipFile, zlib.error, KeyError, json.JSONDecodeError) as error:
        raise UserError(f"{path} is damaged, or is no .syn file: {error}") from None
