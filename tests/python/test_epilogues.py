"""What a product's own program does before and after its sums."""

import numpy as np
import pytest

import synapse
from synapse import tensor

RANDOM = np.random.default_rng(0)


def run(inputs, output, **options):
    arrays = [RANDOM.integers(-4, 5, x.shape).astype(np.float32) for x in inputs]
    function = tensor.Kernel(inputs, [output]).build("neura", **options)
    return function(*arrays)[0], function.report, arrays


@pytest.mark.parametrize(("m", "n", "k"), [(300, 96, 16), (77, 21, 5), (1, 40, 33)])
def test_bias_and_clip_run_as_the_sums_leave_the_grid(m, n, k):
    inputs = a, b, bias = [tensor.input(*own) for own in (("a", (m, k)), ("b", (k, n)), ("c", n))]
    options = {"arch": "asic", "array": "16x16", "fuse": "on"}
    got, report, (a, b, bias) = run(inputs, tensor.minimum(tensor.relu(a @ b + bias), 6), **options)
    assert (got == (a @ b + bias).clip(0, 6)).all() and report.dram_write_bytes == got.nbytes
    if m == 300:
        assert [nest["dataflow"] for nest in report.kernels] == ["os"]


@pytest.mark.parametrize("arch", ["neura", "asic"])
def test_a_residual_joins_the_sums_on_the_rtl(arch):
    shapes = {"a": (50, 6), "b": (6, 44), "c": (50, 44)}
    inputs = a, b, c = [tensor.input(*own) for own in shapes.items()]
    options = {"arch": arch, "settings": {"main_memory.bytes_per_cycle": 4}, "engine": "both"}
    got, report, (a, b, c) = run(inputs, c - a @ b, **options)
    assert (got == c - a @ b).all() and len(report.kernels) == 1


@pytest.mark.parametrize(
    ("shape", "subscripts"),
    [("70", "%j"), ("90", "%i"), ("90x70", "%i, %j"), ("71x90", "%j + 1, %i")],
)
def test_the_dma_loads_what_the_sums_start_from(shape, subscripts):
    text = f"""func.func @f(%a: memref<90x60xi32>, %b: memref<60x70xi32>, %s: memref<{shape}xi32>,
                            %c: memref<90x70xi32>) {{
      affine.for %i = 0 to 90 {{ affine.for %j = 0 to 70 {{
        %v = affine.load %s[{subscripts}] : memref<{shape}xi32>
        affine.store %v, %c[%i, %j] : memref<90x70xi32>
      }} }}
      linalg.matmul ins(%a, %b : memref<90x60xi32>, memref<60x70xi32>) outs(%c : memref<90x70xi32>)
      return
    }}"""
    report = synapse.run(text, settings={"scratchpad.capacity_kib": 32})
    a, b, seed, c = report.arguments
    start = {"%j": seed, "%i": seed[:, None], "%i, %j": seed}.get(subscripts, seed[1:].T)
    assert report.check == "pass" and (c == a @ b + start).all()
    assert len(report.kernels) == 1 and report.dram_write_bytes == c.nbytes
