"""Each TOSA operator against its specification in NumPy, as the reference shares our lowering."""

import os
import re
from pathlib import Path

import numpy as np
import pytest
import tosa_spec as spec
from tensor_program import ANY, DTYPES, EDGE_FLOATS, FLOATS, Program
from tosa_steps import STEPS, cast, tosa

import synapse

SEED = int(os.environ.get("SYNAPSE_FUZZ_SEED", 0))
SMALL = synapse.Arch(array=(2, 2))


def operation(name, operands, result, attributes=""):
    """A function of one operation. Types are written as in `2x3xf32`."""
    types = [f"tensor<{operand}>" for operand in operands.split()]
    arguments = ", ".join(f"%a{i}: {kind}" for i, kind in enumerate(types))
    names = ", ".join(f"%a{i}" for i in range(len(types)))
    return f"""func.func @f({arguments}) -> tensor<{result}> {{
      %r = "tosa.{name}"({names}) {{{attributes}}} : ({", ".join(types)}) -> tensor<{result}>
      return %r : tensor<{result}>
    }}"""


def arrays(**attributes):
    return ", ".join(f"{name} = array<i64: {values}>" for name, values in attributes.items())


def result_of(text, *inputs):
    report = synapse.run(text, *inputs, arch=SMALL)
    assert report.check == "pass", report.failures
    return report.results[0]


@pytest.mark.parametrize("name", STEPS)
def test_an_operator_in_each_type_on_data_and_on_constants(name):
    p, step = Program(f"{name} {SEED}"), STEPS[name]
    for element in step.elements:
        for source in ("argument", p.rng.choice(["constant", "splat"])):
            p.source, p.dynamic = source, p.rng.random() < 0.3
            p.take_on_new_input(name, step, element)
    p.check(arch=SMALL)


def test_the_manual_lists_the_tested_operators():
    page = (Path(__file__).parents[2] / "docs" / "tosa.md").read_text()
    section = page.split("## Operators")[1].split("\n## ")[0]
    first_cells = "".join(re.findall(r"^\| (`.*?) \|", section, re.MULTILINE))
    listed = {f"tosa.{name}" for name in re.findall(r"`(\w+)`", first_cells)}
    assert listed == {"tosa.const", *STEPS}


@pytest.mark.parametrize("element", ANY)
def test_casts_at_the_edges_of_each_type(element):
    p, dtype = Program(0), DTYPES[element]
    if element in FLOATS:
        edges = np.array([value for value in EDGE_FLOATS if value == value], dtype)
    else:
        powers = [
            sign * 2**bits + d for bits in (0, 7, 15, 31, 63) for sign in (1, -1) for d in (0, -1)
        ]
        edges = (
            np.array(powers, object).astype(dtype)
            if element == "i1"
            else spec.wrapped(powers, dtype)
        )
    for x in (p.argument(edges), p.constant(edges[5:6], splat=True)):
        for target in ANY:
            with np.errstate(over="ignore"):
                cast(p, x, target)
    p.check(arch=SMALL)


def test_a_negative_float_becomes_a_negative_i64():
    x = np.float32([-7.25, 7.5, -1e30, 1e30])
    assert result_of(operation("cast", "4xf32", "4xi64"), x).tolist() == [
        -7,
        8,
        -(2**63),
        2**63 - 1,
    ]


def test_one_bias_serves_every_channel():
    geometry = arrays(dilation="1, 1", pad="0, 0, 0, 0", stride="1, 1")
    text = operation("depthwise_conv2d", "1x3x3x2xf32 2x2x2x1xf32 1xf32", "1x2x2x2xf32", geometry)
    ones = np.ones((1, 3, 3, 2), np.float32), np.ones((2, 2, 2, 1), np.float32)
    assert result_of(text, *ones, np.float32([10])).ravel().tolist() == [14] * 8


def test_negation_saturates():
    x = np.int8([-128, -127, 0, 127])
    assert result_of(operation("negate", "4xi8", "4xi8"), x).tolist() == [127, 127, 0, -127]


def test_an_average_counts_only_the_padding_that_its_window_reaches():
    geometry = arrays(kernel="1, 3", pad="0, 0, 1, 2", stride="1, 3")
    text = operation("avg_pool2d", "1x1x5x1xf32", "1x1x2x1xf32", f"{geometry}, acc_type = f32")
    x = np.float32([2, 4, 3, 6, 9]).reshape(1, 1, 5, 1)
    assert result_of(text, x).ravel().tolist() == [3, 6]


def test_what_looks_like_an_identity_is_computed():
    p = Program(0)
    x, narrow = p.argument(np.float32([-1, 200, np.inf])), p.argument(np.int8([-128]))
    with np.errstate(all="ignore"):
        logarithm, power = (
            tosa(p, "log", [x], np.log(x.array)),
            tosa(p, "exp", [x], np.exp(x.array)),
        )
    tosa(p, "exp", [logarithm], np.float32([np.nan, 200, np.inf]), tolerance=1e-6)
    tosa(p, "log", [power], np.float32([-1, np.inf, np.inf]), tolerance=1e-6)
    zeros = p.constant(np.zeros(3, np.float32), splat=True)
    tosa(p, "mul", [x, zeros], np.float32([0, 0, np.nan]), shift="0 : i8")
    tosa(p, "negate", [tosa(p, "negate", [narrow], np.int8([127]))], np.int8([-127]))
    three = p.constant(np.int32([3, 3]), splat=True)
    tosa(p, "mul", [three, three], np.int32([5, 5]), shift="1 : i8")
    p.check(arch=SMALL)


def test_scalars_unranked_results_and_other_tools_notes():
    text = """func.func @f(%x: tensor<3xi32>, %k: i32, %m: i32, %s: i8) -> (tensor<3xi32>, i32) {
      %y = tosa.abs %x {tool.note = "kept"} : (tensor<3xi32>) -> tensor<*xi32>
      %z = tosa.add %y, %x : (tensor<*xi32>, tensor<3xi32>) -> tensor<3xi32>
      %r = tosa.apply_scale %k, %m, %s {double_round = false} : (i32, i32, i8) -> i32
      return %z, %r : tensor<3xi32>, i32
    }"""
    results = synapse.run(text, np.int32([-2, 0, 5]), -7, 1 << 30, 31, arch=SMALL).results
    assert [result.tolist() for result in results] == [[0, 0, 10], -3]


CONV = "1x4x4x2xf32 3x2x2x2xf32"
PLAIN = arrays(dilation="1, 1", pad="0, 0, 0, 0", stride="1, 1")
SCALED = "input_zp = 0 : i32, output_zp = {} : i32, multiplier = array<i32: {}>, "
SCALED += "shift = array<i8: {}>, scale32 = true, double_round = false, per_channel = false"
REFUSALS = {
    "scatter is not supported; docs/tosa.md": ("scatter", "1x3x2xi8 1x1xi32 1x1x2xi8", "1x3x2xi8"),
    "the attribute nan_mode is not": ("maximum", "2xf32 2xf32", "2xf32", 'nan_mode = "IGNORE"'),
    "not defined on i32": ("exp", "2xi32", "2xi32"),
    "type f8E5M2 is not supported": ("cast", "2xf32", "2xf8E5M2"),
    "only i32 takes a shift": ("mul", "2xi8 2xi8", "2xi32", "shift = 1 : i8"),
    "give tensor<1x3x3x3xf32>, not": ("conv2d", f"{CONV} 3xf32", "1x4x4x3xf32", PLAIN),
    "the bias must have one element, or": ("conv2d", f"{CONV} 2xf32", "1x3x3x3xf32", PLAIN),
    "stride must be from 1": (
        *("conv2d", f"{CONV} 3xf32", "1x3x3x3xf32"),
        arrays(dilation="1, 1", pad="0, 0, 0, 0", stride="0, 1"),
    ),
    "out_shape must be": (
        *("transpose_conv2d", f"{CONV} 3xf32", "1x5x5x3xf32"),
        arrays(out_pad="0, 0, 0, 0", stride="1, 1", out_shape="1, 5, 6, 3"),
    ),
    "must fit the last dimension": ("matmul", "1x2x3xf32 1x4x2xf32", "1x2x2xf32"),
    "cannot have the zero point 200": (
        *("matmul", "1x2x3xi8 1x3x2xi8", "1x2x2xi32"),
        "quantization_info = #tosa.matmul_quant<a_zp = 200, b_zp = 0>",
    ),
    "pad must be smaller than the kernel": (
        *("max_pool2d", "1x2x2x1xf32", "1x3x1x1xf32"),
        arrays(kernel="2, 2", pad="2, 0, 0, 0", stride="1, 1"),
    ),
    "output_zp must be from -128 to 127": ("rescale", "2xi32", "2xi8", SCALED.format(128, 1, 9)),
    "shift must be from 0 to 62": ("rescale", "2xi32", "2xi8", SCALED.format(0, 1, 63)),
    "must have one element": ("rescale", "2xi32", "2xi8", SCALED.format(0, "1, 2", "9, 9")),
    "256 elements for i8": ("table", "2xi8 255xi8", "2xi8"),
    "lie within the input": ("slice", "4xf32", "2xf32", arrays(start="3", size="2")),
    "must be a tosa.const": ("transpose", "2x3xf32 2xi32", "3x2xf32"),
}


@pytest.mark.parametrize("message", REFUSALS)
def test_a_refusal_gives_the_line_and_the_cause(message):
    with pytest.raises(synapse.UserError, match=f":2: .*{message}"):
        synapse.run(operation(*REFUSALS[message]))


def test_dynamic_sizes_are_checked_when_they_are_known():
    text = operation("add", "?xf32 ?xf32", "?xf32")
    with pytest.raises(
        synapse.UserError, match="tosa.add: the operands' sizes must be equal, or 1"
    ):
        synapse.run(text, np.ones(3, np.float32), np.ones(2, np.float32))
