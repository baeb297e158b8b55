"""Builds kernels for every target. Both GPU dialects run on the CPU, through tests/gpu_shim."""

import ctypes
import functools
import os
import re
import subprocess
import tempfile
from pathlib import Path
from unittest import mock

import numpy as np

SHIM = Path(__file__).resolve().parents[1] / "gpu_shim"
RENDERED = ["cpu", "cuda", "metal"]
TARGETS = [*RENDERED, "neura"]

_folder = tempfile.TemporaryDirectory()


def _compile(*arguments, source=None):
    command = ["g++", "-std=c++20", "-shared", "-fPIC", "-w", f"-I{SHIM}", *arguments]
    subprocess.run(command, input=source, text=True, check=True, cwd=_folder.name)


@functools.cache
def shim_folder():
    """Holds the stand-ins for the driver and NVRTC, which this process then has loaded."""
    _compile("-O1", "-c", SHIM / "driver.cpp")
    for name in ("libcuda.so.1", "libnvrtc.so.13"):
        _compile("driver.o", "-o", name, f"-Wl,-soname,{name}")
        ctypes.CDLL(os.path.join(_folder.name, name))
    return _folder.name


def shim_environment(source):
    """With these variables, a build for CUDA runs this source of either dialect."""
    folder = shim_folder()
    launchers = "".join(f"LAUNCHER({name})\n" for name in re.findall(r"\b(synapse_\w+)\(", source))
    header = "" if "<metal_stdlib>" in source else '#include "cuda.h"\n'
    module = os.path.join(tempfile.mkdtemp(dir=folder), "module.so")
    text = header + source + launchers
    _compile("-o", module, "-x", "c++", "-", "-x", "none", "libcuda.so.1", source=text)
    return {"GPU_SHIM_MODULE": module, "LD_LIBRARY_PATH": folder}


def build_on_shim(kernel, source):
    with mock.patch.dict(os.environ, shim_environment(source)):
        return kernel.build("cuda")


def build(kernel, target):
    if target in ("cuda", "metal"):
        return build_on_shim(kernel, kernel.render(target))
    return kernel.build(target)


def integers(*shapes, seed=0):
    random = np.random.default_rng(seed)
    return [random.integers(-9, 10, shape, np.int32) for shape in shapes]


def windows(images, size, stride=1, padding=0, fill=0, dilation=1):
    """[N, C, H, W] as [N, C, y, x, r, s]."""
    padded = np.pad(images, [(0, 0)] * 2 + [(padding, padding)] * 2, constant_values=fill)
    reach = (np.broadcast_to(size, 2) - 1) * dilation + 1
    every = np.lib.stride_tricks.sliding_window_view(padded, tuple(reach), (2, 3))
    return every[:, :, ::stride, ::stride, ::dilation, ::dilation]


def conv2d(images, weights, stride=1, padding=0, dilation=1):
    every = windows(images, weights.shape[2:], stride, padding, 0, dilation)
    return np.einsum("ncyxrs,fcrs->nfyx", every, weights)


def max_pool2d(images, size, stride, padding=0):
    return windows(images, size, stride, padding, images.min()).max((4, 5))
