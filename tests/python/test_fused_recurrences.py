"""Fusion must not shorten the inner loop that keeps a store apart from its element's next load."""

import numpy as np
import pytest

import synapse

# Each of the 40 steps updates all of `state`, which is the temporary or the result.
TEMPLATE = """
func.func @f(%x: memref<{n}xi32>, %w: memref<40xi32>, %y: memref<{kept}xi32>) {{
  %t = memref.alloc() : memref<{n}xi32>
  affine.for %i = 0 to {n} {{
    %a = affine.load %x[%i] : memref<{n}xi32>
    %b = arith.muli %a, %a : i32
    affine.store %b, %t[%i] : memref<{n}xi32>
  }}
  affine.for %j = 0 to 40 {{
    affine.for %i = 0 to {n} {{
      %a = affine.load %{state}[%i] : memref<{n}xi32>
      %c = affine.load %w[%j] : memref<40xi32>
      %e = affine.load %{other}[%i] : memref<{n}xi32>
      %b = arith.muli %a, %c : i32
      %d = arith.xori %b, %e : i32
      affine.store %d, %{state}[%i] : memref<{n}xi32>
    }}
  }}
  {ending}
  return
}}
"""
COPY = """affine.for %i = 0 to {kept} {{
    %a = affine.load %t[%i] : memref<{n}xi32>
    affine.store %a, %y[%i] : memref<{kept}xi32>
  }}"""


def run_fused(tmp_path, arch, text, x, w, y):
    (tmp_path / "f.mlir").write_text(text)
    machine = synapse.Arch(arch, array=(2, 2))
    synapse.run(tmp_path / "f.mlir", x, w, y, arch=machine, fuse="on")


def operands(n):
    random = np.random.default_rng(n)
    return random.integers(1, 99, n, np.int32), random.integers(1, 99, 40, np.int32) | 1


def stepped(state, w, other):
    for factor in w:
        state = state * factor ^ other
    return state


@pytest.mark.parametrize("arch", ["neura", "asic"])
@pytest.mark.parametrize("n", [8, 24])
def test_a_producer_of_which_little_is_needed(tmp_path, arch, n):
    (x, w), y = operands(n), np.zeros(2, np.int32)
    ending = COPY.format(n=n, kept=2)
    text = TEMPLATE.format(n=n, kept=2, state="t", other="x", ending=ending)
    run_fused(tmp_path, arch, text, x, w, y)
    assert list(y) == list(stepped(x * x, w, x)[:2])


@pytest.mark.parametrize("arch", ["neura", "asic"])
@pytest.mark.parametrize("n", [8, 24])
def test_a_consumer_that_could_be_cut(tmp_path, arch, n):
    (x, w), y = operands(n), np.ones(n, np.int32)
    run_fused(
        tmp_path, arch, TEMPLATE.format(n=n, kept=n, state="y", other="t", ending=""), x, w, y
    )
    assert list(y) == list(stepped(np.ones(n, np.int32), w, x * x))
