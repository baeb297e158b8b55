"""Seeded mutations of good input. Each reader must accept one, or refuse it as the user's error."""

import os
import re
import resource
import struct
import zlib
from collections import Counter
from io import BytesIO
from pathlib import Path
from random import Random

import numpy as np
import pytest

import synapse
from synapse._core import driver
from synapse.sweeps.sweep import load_sweep
from synapse.sweeps.workloads import load_kernels

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

SEED = int(os.environ.get("SYNAPSE_FUZZ_SEED", 0))
NUMBERS = b"0 -1 1 3 255 65536 2147483648 9223372036854775807 1e999 nan 1.5 0x10".split()
NUMBERS += [b"", b"9" * 400]
MARKS = [bytes([mark]) for mark in b"\0\xff\n\t :,;-[]{}()&*!#'\"~x"] + ["²".encode(), b"<<: "]

ARCHITECTURE = b"""per_cgra_defaults: {columns: 3, rows: 2, base_topology: torus, ctrl_mem_items: 8}
tile_defaults: &tile {fu_types: [add, mul], num_registers: 16}
tile_overrides:
  - {<<: *tile, tile_x: 2, tile_y: 1, existence: true}
link_overrides:
  - {src_tile_x: 0, src_tile_y: 0, dst_tile_x: 1, dst_tile_y: 1, latency: 2}
scratchpad: {capacity_kib: 64, banks: 4, tiles: west_south}
main_memory: {bytes_per_cycle: 16, latency: 5}
"""
SWEEP = b"""workloads: ["gemm:4x5x6", {kernel: "gemm:2x2x2:f32", name: small}, bert_base]
sweep:
  array: [2x2, [3, 2]]
  dataflow: ws
  main_memory: {latency: [1, 2]}
  tile_defaults.fu_types: [[add, mul]]
"""
LAYERS = b"""Layer name, IFMAP Height, IFMAP Width, Filter Height, Filter Width, Channels, \
Num Filter, Strides, Count
a, 9, 13, 3, 5, 4, 6, 2, 1,
"b_DP", 5, 5, 3, 3, 8, 1, 1,
"""


def mutate(data, random):
    for _ in range(random.choice([1, 1, 2, 4])):
        at = random.randrange(len(data) + 1)
        end = at + random.choice([0, 1, 1, 8])
        numbers = list(re.finditer(rb"\d+", data))
        if numbers and random.random() < 0.4:
            (at, end), new = random.choice(numbers).span(), random.choice(NUMBERS)
        else:
            new = random.choice([b"", random.randbytes(1), random.choice(MARKS), data[at - 9 : at]])
        data = data[:at] + new + data[end:]
    return data


def fuzz(read, good, cases=400):
    """`read` takes the path of a file."""
    random, outcomes = Random(SEED), Counter()
    for _ in range(cases):
        Path("input.csv").write_bytes(data := mutate(good, random))
        try:
            read(Path("input.csv"))
            outcomes["accepted"] += 1
        except synapse.UserError:
            outcomes["refused"] += 1
        except Exception as error:
            pytest.fail(f"{error!r} for {data!r}")
    assert outcomes["accepted"] and outcomes["refused"]


def command(*words):
    """Runs the command line in this process, which is many times faster."""
    status = driver.run_command_line(list(map(os.fsencode, words)), pytest.fail)
    if status == 2:
        raise synapse.UserError
    assert status in (0, 1)


@pytest.fixture(autouse=True)
def empty_folder_and_little_memory(cli):
    before = resource.getrlimit(resource.RLIMIT_AS)
    used = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (used + (1 << 30), before[1]))
    yield
    resource.setrlimit(resource.RLIMIT_AS, before)


@pytest.mark.parametrize(
    "text, message",
    [(b",scratchpad: {}", ":1: this is not YAML"), (b"architecture: {name: M\xfcller}", "UTF-8")],
)
def test_what_mutation_has_found(text, message):
    Path("a.yaml").write_bytes(text)
    with pytest.raises(synapse.UserError, match=message):
        synapse.Arch("a.yaml")


def test_architectures():
    def read(path):
        arch = synapse.Arch(path)
        assert synapse.Arch(yaml=arch.to_yaml()) == arch

    fuzz(read, ARCHITECTURE, 1000)


def test_sweeps():
    fuzz(load_sweep, SWEEP)


def test_layer_lists():
    fuzz(lambda path: load_kernels(path.name, path.parent), LAYERS, 1000)


def test_energy_tables():
    fuzz(lambda path: driver.energy_prices(bytes(path)), b"int_add: 0.5\ndivide: 12\n")


@pytest.mark.parametrize("name", ["buffers", "tensors"])
def test_mlir(name):
    def read(path):
        command("compile", path.rename("k.mlir"), "--emit=c", "-o", "k.c")

    parts = (Path(__file__).parent / "mlir" / f"{name}.mlir").read_bytes().split(b"// -----")
    # Only these can be compiled with no argument given.
    for part in [part for part in parts if b"?" not in part and b": index," not in part][:6]:
        fuzz(read, part, 60)


def test_gemm_specs():
    def read(path):
        command("compile", path.read_bytes().replace(b"\0", b""), "--array=1x1", "--emit=commands")

    fuzz(read, b"gemm:4x5x6:f32", 300)


def test_npy_files_are_read_as_numpy_reads_them():
    np.save(file := BytesIO(), np.asfortranarray(np.arange(6, dtype=">i2").reshape(2, 3)))
    command("compile", "gemm:2x1x3", "--array=1x1", "-o", "k.syn")

    def read(path):
        command("run", "k.syn", f"--in=0={path}", "--out=out")
        try:
            expected = np.load(path)
        except Exception:
            return
        assert np.array_equal(np.load("out/arg0.npy"), expected)

    fuzz(read, file.getvalue())


def test_images_with_a_right_checksum():
    command("compile", "gemm:3x2x4", "--array=2x2", "-o", "k.syn")
    good = Path("k.syn").read_bytes()

    def read(path):
        payload = path.read_bytes()
        header = good[:12] + struct.pack("<IQ", zlib.crc32(payload), len(payload))
        Path("k.syn").write_bytes(header + payload)
        command("run", "k.syn")

    fuzz(read, good[24:], 1000)
