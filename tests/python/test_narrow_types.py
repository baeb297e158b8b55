"""Packed storage, dot products and requantising, against NumPy."""

import ml_dtypes
import numpy as np
import pytest

import synapse

ASIC = synapse.Arch("asic", array=(2, 2))
PLAIN = synapse.Arch(array=(2, 2))
UNPACKED = synapse.Arch(array=(2, 2), settings={"scratchpad.packed": False})
MACHINES = pytest.mark.parametrize("arch", [ASIC, PLAIN, UNPACKED], ids=["asic", "plain", "words"])
DATAFLOWS = pytest.mark.parametrize("dataflow", ["ws", "is", "os"])
DTYPES = {
    "i8": np.int8,
    "ui8": np.uint8,
    "i16": np.int16,
    "ui16": np.uint16,
    "i32": np.int32,
    "bf16": ml_dtypes.bfloat16,
    "f16": np.float16,
    "f32": np.float32,
}


def data(element, *shape, seed=0):
    """Floats are small multiples of 1/4, so that their sums are exact in any order."""
    random, dtype = np.random.default_rng([seed, *shape]), DTYPES[element]
    if "f" in element:
        return (random.integers(-32, 33, shape) / 4).astype(dtype)
    return random.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True)


def run(program, *arrays, **options):
    report = synapse.run(program, *arrays, no_host=True, **options)
    assert report.check == "pass", report.failures
    return report


def dot_products(report):
    return report["energy"]["int8_dot"]["count"] + report["energy"]["bf16_multiply"]["count"]


def dense(array):
    return f'dense<"0x{array.tobytes().hex()}">'


@MACHINES
@pytest.mark.parametrize("element", ["i8", "i16", "bf16", "f16"])
def test_ragged_gemms_equal_numpy(arch, element):
    shapes = [(1, 1, 1), (1, 1, 5), (2, 3, 4), (7, 1, 2), *data("ui8", 4, 3) % 19 + 1]
    wide = np.float32 if "f" in element else np.int32
    for turn, (m, n, k) in enumerate(shapes):
        a, b, c = data(element, m, k), data(element, k, n, seed=1), np.ones((m, n), wide)
        dataflow = ["auto", "ws", "is", "os"][turn % 4]
        engine = "systemc" if arch is UNPACKED else "both"
        run(f"gemm:{m}x{n}x{k}:{element}", a, b, c, arch=arch, dataflow=dataflow, engine=engine)
        np.testing.assert_array_equal(c, a.astype(wide) @ b.astype(wide))


@pytest.mark.parametrize(("element", "rate"), [("i8", 3.8), ("bf16", 1.9)])
def test_a_tile_does_several_multiply_adds_in_a_cycle(element, rate):
    report = run(f"gemm:256x256x256:{element}", arch="asic")
    assert report.utilization >= rate
    assert report.peak_utilization == pytest.approx(report.utilization / round(rate))
    assert report.bounds["compute"] == report.bounds["operations"] == 256**3 / 16 / round(rate)


def test_a_large_array_is_near_its_peak():
    settings = {"main_memory.bytes_per_cycle": 64}
    large = synapse.Arch("asic", array=(16, 16), settings=settings)
    assert synapse.run("gemm:1024x1024x1024:i8", arch=large, engine="timing").peak_utilization > 0.9


def test_a_byte_costs_a_byte():
    report = run("gemm:64x64x64:i8", arch="asic")
    assert (report.dram_read_bytes, report.dram_write_bytes) == (8192, 16384)
    assert report.bounds["bandwidth"] == (8192 + 16384) / 32


def test_without_dot_products_narrow_factors_widen_and_keep_their_dataflow():
    report = run("gemm:256x256x256:i8", array="16x16")
    assert report.cycles <= 80_000
    assert report.peak_utilization == report.utilization


def product(first, second, m, n, k, layout="(k, j)", weights=None):
    """C += A B, for factors that are each extended in their own way."""
    b_type = f"tensor<{k}x{n}xi8>" if layout == "(k, j)" else f"tensor<{n}x{k}xi8>"
    b_argument = f"%b: {b_type}, " if weights is None else ""
    constant = "" if weights is None else f"%b = arith.constant {dense(weights)} : {b_type}"
    maps = ", ".join(f"affine_map<(i, j, k) -> {to}>" for to in ("(i, k)", layout, "(i, j)"))
    return f"""func.func @f(%a: tensor<{m}x{k}xi8>, {b_argument}%c: tensor<{m}x{n}xi32>)
        -> tensor<{m}x{n}xi32> {{
      {constant}
      %r = linalg.generic {{indexing_maps = [{maps}],
          iterator_types = ["parallel", "parallel", "reduction"]}}
          ins(%a, %b : tensor<{m}x{k}xi8>, {b_type}) outs(%c : tensor<{m}x{n}xi32>) {{
        ^bb0(%x: i8, %y: i8, %s: i32):
          %u = arith.{first} %x : i8 to i32
          %v = arith.{second} %y : i8 to i32
          %p = arith.muli %u, %v : i32
          %t = arith.addi %s, %p : i32
          linalg.yield %t : i32
      }} -> tensor<{m}x{n}xi32>
      return %r : tensor<{m}x{n}xi32>
    }}"""


@DATAFLOWS
@pytest.mark.parametrize("first", ["i8", "ui8"])
@pytest.mark.parametrize("second", ["i8", "ui8"])
def test_each_factor_is_signed_or_unsigned(first, second, dataflow):
    extension = {"i8": "extsi", "ui8": "extui"}
    a, b, c = data(first, 21, 45), data(second, 45, 18), data("i32", 21, 18)
    text = product(extension[first], extension[second], 21, 18, 45)
    for arch in (ASIC, PLAIN):
        report = run(text, a, b, c, arch=arch, dataflow=dataflow, engine="both")
        np.testing.assert_array_equal(report.results[0], c + a.astype(np.int32) @ b)
        assert (dot_products(report) > 0) == (arch is ASIC)


@DATAFLOWS
@pytest.mark.parametrize("layout", ["(k, j)", "(j, k)"])
@pytest.mark.parametrize("is_constant", [False, True])
@pytest.mark.parametrize("k", [46, 48])
def test_weights_in_either_order_as_data_or_constants(layout, is_constant, k, dataflow):
    a, b, c = data("i8", 21, k), data("i8", k, 18), data("i32", 21, 18)
    stored = b if layout == "(k, j)" else b.T.copy()
    text = product("extsi", "extsi", 21, 18, k, layout, stored if is_constant else None)
    arrays = (a, c) if is_constant else (a, stored, c)
    report = run(text, *arrays, arch=ASIC, dataflow=dataflow, engine="both")
    np.testing.assert_array_equal(report.results[0], c + a.astype(np.int32) @ b)
    assert report.utilization > 1.5


@MACHINES
def test_a_quantized_matmul_with_zero_points_as_arguments(arch):
    text = """func.func @f(%a: tensor<64x70xi8>, %b: tensor<70x64xi8>, %za: i32, %zb: i32,
        %c: tensor<64x64xi32>) -> tensor<64x64xi32> {
      %r = linalg.quantized_matmul ins(%a, %b, %za, %zb : tensor<64x70xi8>, tensor<70x64xi8>, i32,
        i32) outs(%c : tensor<64x64xi32>) -> tensor<64x64xi32>
      return %r : tensor<64x64xi32>
    }"""
    a, b, c = data("i8", 64, 70), data("i8", 70, 64), data("i32", 64, 64)
    report = run(text, a, b, -128, 77, c, arch=arch)
    expected = c + (a.astype(np.int32) + 128) @ (b.astype(np.int32) - 77)
    np.testing.assert_array_equal(report.results[0], expected)
    assert any(kernel.get("dataflow") for kernel in report.kernels)
    assert (report.utilization > 1) == (arch is ASIC)


@MACHINES
@pytest.mark.parametrize(("channels", "stride", "weight_zero"), [(32, 1, 0), (30, 2, 5), (3, 1, 0)])
def test_a_padded_convolution_with_zero_points(arch, channels, stride, weight_zero):
    x, w, bias = data("i8", 1, 15, 15, channels), data("i8", 16, 3, 3, channels), data("i32", 16)
    size = 14 // stride + 1
    x_type, w_type = f"tensor<1x15x15x{channels}xi8>", f"tensor<16x3x3x{channels}xi8>"
    y_type = f"tensor<1x{size}x{size}x16xi32>"
    text = f"""func.func @f(%x: {x_type}, %bias: tensor<16xi32>) -> {y_type} {{
      %w = "tosa.const"() {{value = {dense(w)} : {w_type}}} : () -> {w_type}
      %y = tosa.conv2d %x, %w, %bias {{pad = array<i64: 1, 1, 1, 1>, dilation = array<i64: 1, 1>,
        stride = array<i64: {stride}, {stride}>,
        quantization_info = #tosa.conv_quant<input_zp = -9, weight_zp = {weight_zero}>}}
        : ({x_type}, {w_type}, tensor<16xi32>) -> {y_type}
      return %y : {y_type}
    }}"""
    report = run(text, x, bias, arch=arch, engine="both" if arch is ASIC else "systemc")
    padded = np.pad(x.astype(np.int32) + 9, [(0, 0), (1, 1), (1, 1), (0, 0)])
    windows = np.lib.stride_tricks.sliding_window_view(padded, (3, 3), axis=(1, 2))
    sums = np.einsum(
        "nhwcij,oijc->nhwo", windows[:, ::stride, ::stride], w.astype(np.int32) - weight_zero
    )
    np.testing.assert_array_equal(report.results[0], sums + bias)
    assert (dot_products(report) > 0) == (arch is ASIC)


@MACHINES
@pytest.mark.parametrize("rounds_twice", [False, True])
@pytest.mark.parametrize("result", ["i8", "ui8", "i16"])
def test_requantising(arch, rounds_twice, result):
    multipliers, shifts = [1_073_741_824, 2_147_483_647, 1_518_500_250], [31, 44, 38]
    x = data("i32", 401, 3) >> np.array([23, 10, 15], np.int32)
    zero = 0 if result == "i16" else 100
    text = f"""func.func @f(%x: tensor<401x3xi32>) -> tensor<401x3x{result}> {{
      %y = tosa.rescale %x {{input_zp = 0 : i32, output_zp = {zero} : i32, scale32 = true,
        multiplier = array<i32: {str(multipliers)[1:-1]}>, shift = array<i8: {str(shifts)[1:-1]}>,
        double_round = {str(rounds_twice).lower()}, per_channel = true}}
        : (tensor<401x3xi32>) -> tensor<401x3x{result}>
      return %y : tensor<401x3x{result}>
    }}"""
    report = run(text, x, arch=arch, engine="both" if arch is ASIC else "systemc")
    shift, limits = np.array(shifts), np.iinfo(DTYPES[result])
    nudge = np.where(rounds_twice & (shift > 31), np.where(x < 0, -(2**30), 2**30), 0)
    scaled = (x * np.array(multipliers) + (1 << shift - 1) + nudge) >> shift
    assert report.results[0].dtype == DTYPES[result]
    np.testing.assert_array_equal(report.results[0], np.clip(scaled + zero, limits.min, limits.max))
    assert report["energy"]["wide_multiply"]["count"] >= (x.size if arch is ASIC else 0)


@MACHINES
@pytest.mark.parametrize("element", ["i8", "i16", "bf16", "f16"])
def test_a_store_changes_no_neighbour(arch, element):
    for first, step, count in [(1, 1, 1), (3, 1, 30), (2, 3, 11), (36, -2, 17)]:
        text = f"""func.func @f(%from: memref<37x{element}>, %to: memref<5x37x{element}>) {{
          affine.for %r = 1 to 4 {{
            affine.for %i = 0 to {count} {{
              %x = affine.load %from[%i + %r] : memref<37x{element}>
              affine.store %x, %to[%r, {first} + {step} * %i] : memref<5x37x{element}>
            }}
          }}
          return
        }}"""
        source, target = data(element, 37), data(element, 5, 37)
        expected = target.copy()
        for row in range(1, 4):
            expected[row, first + step * np.arange(count)] = source[row : row + count]
        run(text, source, target, arch=arch, engine="systemc" if arch is UNPACKED else "both")
        assert target.tobytes() == expected.tobytes()


def conversion(operation, source, result, count):
    return f"""func.func @f(%x: tensor<{count}x{source}>) -> tensor<{count}x{result}> {{
      %y = arith.{operation} %x : tensor<{count}x{source}> to tensor<{count}x{result}>
      return %y : tensor<{count}x{result}>
    }}"""


@MACHINES
@pytest.mark.parametrize("element", ["bf16", "f16"])
def test_every_narrow_float_widens_and_every_tie_rounds_to_even(arch, element):
    every = np.arange(2**16, dtype=np.uint16).view(DTYPES[element])
    with np.errstate(invalid="ignore", over="ignore"):
        wide = every.astype(np.float32)
        ties = ((wide[:-1].astype(np.float64) + wide[1:]) / 2).astype(np.float32)
        around = [np.nextafter(ties, -np.inf), ties, np.nextafter(ties, np.inf), wide]
        values = np.concatenate([*around, np.float32([65519.99, 65520, 3.4e38, 1e-45])])
        rounded = values.astype(DTYPES[element]).astype(np.float32)
    report = run(conversion("extf", element, "f32", every.size), every, arch=arch)
    np.testing.assert_array_equal(report.results[0], wide)
    report = run(conversion("truncf", "f32", element, values.size), values, arch=arch)
    np.testing.assert_array_equal(report.results[0].astype(np.float32), rounded)


@pytest.mark.parametrize("element", ["bf16", "f16"])
@pytest.mark.parametrize("engine", ["both", "cpu"])
def test_arithmetic_in_a_narrow_float_rounds_after_each_operation(element, engine):
    kind = f"tensor<99x{element}>"
    text = f"""func.func @f(%x: {kind}, %y: {kind}) -> {kind} {{
      %p = arith.mulf %x, %y : {kind}
      %s = arith.addf %p, %x : {kind}
      %m = arith.maximumf %s, %y : {kind}
      return %m : {kind}
    }}"""
    x, y = np.random.default_rng(0).normal(size=(2, 99)).astype(DTYPES[element])
    report = synapse.run(text, x, y, arch=ASIC, engine=engine)
    assert report.check == "pass", report.failures
    np.testing.assert_array_equal(report.results[0], np.maximum(x * y + x, y).astype(np.float32))


@pytest.mark.parametrize("element", ["bf16", "f16"])
def test_roundings_that_overfill_a_program_are_cut_into_phases(element):
    kind = f"tensor<99x{element}>"
    steps = "\n".join(f"%x{n + 1} = arith.mulf %x{n}, %y : {kind}" for n in range(12))
    text = f"func.func @f(%x0: {kind}, %y: {kind}) -> {kind} {{ {steps} return %x12 : {kind} }}"
    loop = f"""func.func @f(%xs: memref<99x{element}>, %ys: memref<99x{element}>) {{
      affine.for %i = 0 to 99 {{
        %x0 = affine.load %xs[%i] : memref<99x{element}>
        %y = affine.load %ys[%i] : memref<99x{element}>
        {steps.replace(kind, element)}
        affine.store %x12, %xs[%i] : memref<99x{element}>
      }}
      return
    }}"""
    x, y = np.random.default_rng(0).normal(size=(2, 99)).astype(DTYPES[element])
    expected = x
    for _ in range(12):
        expected = expected * y
    np.testing.assert_array_equal(run(text, x, y, arch=PLAIN).results[0], expected.astype("f4"))
    assert len(run(loop, x, y, arch=PLAIN).kernels) > 1
    assert x.tobytes() == expected.tobytes()


@pytest.mark.parametrize("element", ["ui8", "ui16", "bf16", "f16"])
def test_npy_files_keep_their_values(cli, tmp_path, element):
    kind = f"tensor<3x5x{element}>"
    (tmp_path / "same.mlir").write_text(f"""func.func @f(%x: {kind}) -> {kind} {{
      %y = tosa.reverse %x {{axis = 1 : i32}} : ({kind}) -> {kind}
      return %y : {kind}
    }}""")
    x = data(element, 3, 5)
    for given in (x, np.asfortranarray(x), x.astype(">f8")):
        np.save("x.npy", given)
        assert cli.report("same.mlir --in 0=x.npy --out out")["check"] == "pass"
        result = np.load("out/result0.npy")
        assert result.dtype == (np.float32 if element == "bf16" else x.dtype)
        np.testing.assert_array_equal(result, x[:, ::-1].astype(np.float32))
    np.save("x.npy", np.full((3, 5), 0.1) if "f" in element else np.full((3, 5), -1, np.int8))
    assert "cannot hold exactly" in cli.refusal("run same.mlir --in 0=x.npy")


def test_an_image_keeps_its_packing_and_its_constants(cli, tmp_path):
    text = product("extui", "extsi", 9, 10, 23, weights=data("i8", 23, 10))
    (tmp_path / "f.mlir").write_text(text)
    cli("compile f.mlir --arch asic --array 2x2 -o f.syn")
    assert cli.report("f.syn --engine both")["check"] == "pass"
    assert "another architecture" in cli.refusal("run f.syn --set scratchpad.packed=false")
