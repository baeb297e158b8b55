"""`synapse run` and `synapse compile`, for a network."""

import io
import json
import os
import sys
import tempfile
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from synapse._core import UserError, driver
from synapse.arch import Arch
from synapse.networks.archive import write_archive
from synapse.networks.running import Request, prepare, run_network

CHECK_FAILED = 1


def run(arguments: Sequence[str]) -> int:
    model, options = arguments[0], json.loads(arguments[1])
    folder, as_json = options.pop("out", None), options.pop("json")
    if rtl := options.get("rtl"):
        options.setdefault("engine", "rtl")
        options.setdefault("arch", driver.rtl_architecture_file(os.fsencode(rtl)))
    report = run_network(_request(model, options))
    for stem, arrays in (("arg", report.arguments), ("result", report.results)) if folder else ():
        for at, array in enumerate(arrays):
            file = io.BytesIO()
            np.save(file, array.astype(np.float32) if array.dtype.name == "bfloat16" else array)
            driver.write_file(os.fsencode(Path(folder, f"{stem}{at}.npy")), file.getvalue())
    print(json.dumps(dict(report)) + "\n" if as_json else report, end="")
    return CHECK_FAILED if report.check == "fail" else 0


def compile(arguments: Sequence[str]) -> int:
    model, options = arguments[0], json.loads(arguments[1])
    output = Path(options.pop("output"))
    if output.suffix.lower() != ".syn":
        raise UserError(f"-o {output}: a network's images go into FILE.syn")
    request = _request(model, options)
    network, arch = prepare(request, recompile=True)
    write_archive(output, network, arch, request.fuse, request.f64_as_f32)
    print(
        f"wrote {output}: {output.stat().st_size} bytes, {len(network.layers)} layers "
        f"for {arch.headline()}",
        file=sys.stderr,
    )
    return 0


def inspect(arguments: Sequence[str]) -> int:
    """Gives each distinct kernel to `--explain` or `--print-after`."""
    model, options = arguments[0], json.loads(arguments[1])
    option = options.pop("option")
    request = _request(model, options)
    network, _ = prepare(request, recompile=True)
    words = [option, "--dataflow", request.dataflow, "--fuse", request.fuse]
    words += ["--exact-mapper"] * request.exact_mapper + ["--exhaustive"] * request.exhaustive
    with tempfile.NamedTemporaryFile(suffix=".syn") as file:
        for kernel in dict.fromkeys(layer.kernel for layer in network.layers):
            print("#", *(own.name for own in network.layers if own.kernel == kernel), flush=True)
            Path(file.name).write_bytes(network.images[kernel])
            line = list(map(os.fsencode, ["compile", file.name, *words]))
            if status := driver.run_command_line(line, lambda *_: 0):
                return status
    return 0


def _request(model: str, options: dict[str, Any]) -> Request:
    warnings.showwarning = lambda message, *_: print(
        f"synapse: warning: {message}", file=sys.stderr
    )
    inputs = _pairs(options.pop("inputs"), "--in", "NAME=FILE.npy or NAME=VALUE")
    dims = _pairs(options.pop("dims"), "--dim", "NAME=N")
    for name, size in dims.items():
        if not size.isdecimal():
            raise UserError(f"--dim {name}={size}: expected NAME=N, with a whole number")
    return Request(
        model,
        model,
        {name: _read_input(text) for name, text in inputs.items()},
        {name: int(size) for name, size in dims.items()},
        Arch(options.pop("arch")) if "arch" in options else None,
        settings=_pairs(options.pop("settings"), "--set", "KEY=VALUE", may_repeat=True),
        progress=True,
        **options,
    )


def _pairs(
    words: Sequence[str], option: str, form: str, may_repeat: bool = False
) -> dict[str, str]:
    pairs = {}
    for word in words:
        name, _, value = (part.strip() for part in word.partition("="))
        if not name or not value:
            raise UserError(f"{option} {word}: expected {form}")
        if name in pairs and not may_repeat:
            raise UserError(f"{option} gives {name} twice")
        pairs[name] = value
    return pairs


def _read_input(text: str) -> Any:
    """A file, or a number where no file has that name."""
    for number in () if os.path.exists(text) else (int, float):
        try:
            return number(text)
        except ValueError:
            continue
    try:
        with open(text, "rb") as file:
            return np.lib.format.read_array(file)
    except OSError as error:
        raise UserError(f"cannot read {text}: {error.strerror}") from None
    except ValueError as error:
        raise UserError(f"{text} is not a .npy file of numbers, or is damaged: {error}") from None
