import ctypes
import subprocess

import numpy as np
import pytest
from random_c import random_kernel

import synapse


@pytest.mark.parametrize("seed", range(30))
def test_a_random_c_kernel_gives_what_gcc_gives(seed, tmp_path):
    text, arrays = random_kernel(seed)
    source, library = tmp_path / "kernel.c", tmp_path / "kernel.so"
    source.write_text(text)
    subprocess.run(["gcc", "-w", "-fwrapv", "-fPIC", "-shared", source, "-o", library], check=True)
    expected = [array.copy() for array in arrays]
    returned = ctypes.CDLL(str(library)).kernel(*(ctypes.c_void_p(a.ctypes.data) for a in expected))

    arch = "asic" if seed % 3 == 0 else "neura"
    report = synapse.run(source, *arrays, arch=arch, no_host=True)
    assert report.check == "pass", report.failures
    assert report.results[0] == returned
    for got, wanted in zip(arrays, expected, strict=True):
        np.testing.assert_array_equal(got, wanted)
