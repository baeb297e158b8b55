"""Operations that a description composes: the compiler, the model and the RTL all follow."""

import numpy as np
import pytest

import synapse

OPERATIONS = """
operations:
  absdiff: {computes: "max(sub(a, b), sub(b, a))", latency: 2}
  lerp: {computes: "fadd(a, fmul(fsub(b, a), c))"}
  mix: {computes: "xor(a, lshr(a, 7))", latency: 1}
  near: {computes: "min(absdiff(a, b), 100)", latency: 3}
"""
OWN = "tile_defaults: {extra_fu_types: [absdiff, lerp, mix, near, fadd_fadd]}\n"
DISTANCE = """%u = arith.subi %x, %y : i32
              %v = arith.subi %y, %x : i32
              %d = arith.maxsi %v, %u : i32"""
# By operation: the type, a kernel's body that ends in %d, and its value.
KERNELS = {
    "absdiff": ("i32", DISTANCE, lambda x, y, z: np.maximum(x - y, y - x)),
    "near": (
        "i32",
        DISTANCE.replace("%d", "%far")
        + "\n%most = arith.constant 100 : i32\n%d = arith.minsi %most, %far : i32",
        lambda x, y, z: np.minimum(np.maximum(x - y, y - x), 100),
    ),
    "mix": (
        "i32",
        "%n = arith.constant 7 : i32\n%u = arith.shrui %y, %n : i32\n%d = arith.xori %u, %y : i32",
        lambda x, y, z: y ^ (y.view(np.uint32) >> 7).view(np.int32),
    ),
    "lerp": (
        "f32",
        "%u = arith.subf %y, %x : f32\n%v = arith.mulf %z, %u : f32\n%d = arith.addf %v, %x : f32",
        lambda x, y, z: x + (y - x) * z,
    ),
    "fadd_fadd": (
        "f32",
        "%u = arith.addf %x, %y : f32\n%d = arith.addf %z, %u : f32",
        lambda x, y, z: x + y + z,
    ),
}


def kernel(element, body):
    kind = f"memref<500x{element}>"
    return f"""func.func @f(%xs: {kind}, %ys: {kind}, %zs: {kind}, %out: {kind}) {{
      affine.for %i = 0 to 500 {{
        %x = affine.load %xs[%i] : {kind}
        %y = affine.load %ys[%i] : {kind}
        %z = affine.load %zs[%i] : {kind}
        {body}
        affine.store %d, %out[%i] : {kind}
      }}
      return
    }}"""


def description(base, units=OWN):
    return f"extends: {base}\nper_cgra_defaults: {{rows: 1, columns: 2}}{OPERATIONS}{units}"


def listing(cli, tmp_path, yaml, operation):
    (tmp_path / "own.yaml").write_text(yaml)
    (tmp_path / "f.mlir").write_text(kernel(*KERNELS[operation][:2]))
    return cli("compile f.mlir --arch own.yaml --emit asm").stdout.lower()


@pytest.mark.parametrize("base", ["neura", "asic"])
@pytest.mark.parametrize("operation", KERNELS)
def test_the_compiler_finds_it_and_both_engines_compute_it(cli, tmp_path, base, operation):
    element, body, value = KERNELS[operation]
    values = np.random.default_rng(0).normal(size=(4, 500)) * 80
    x, y, z, out = values.astype(np.int32 if element == "i32" else np.float32)
    arch = synapse.Arch(yaml=description(base))
    report = synapse.run(kernel(element, body), x, y, z, out, arch=arch, engine="both")
    assert report.check == "pass", report.failures
    np.testing.assert_array_equal(out, value(x, y, z))
    assert operation in listing(cli, tmp_path, description(base), operation)


def test_a_unit_on_one_tile_is_used_there(cli, tmp_path):
    one = "tile_overrides: [{tile_x: 1, tile_y: 0, fu_types: [add, cmp, absdiff]}]\n"
    assert "absdiff" in listing(cli, tmp_path, description("neura", one), "absdiff")
    assert "absdiff" not in listing(cli, tmp_path, description("neura", ""), "absdiff")
    assert "no tile" in cli("arch --arch own.yaml").stderr


def test_an_image_carries_its_operations(cli, tmp_path):
    listing(cli, tmp_path, description("asic"), "near")
    cli("compile f.mlir --arch own.yaml -o f.syn")
    assert cli.report("f.syn --engine both")["check"] == "pass"
    (tmp_path / "own.yaml").write_text(description("asic").replace("100", "101"))
    assert "another architecture" in cli.refusal("run f.syn --arch own.yaml")


def test_regressions_cover_them(cli, tmp_path):
    (tmp_path / "own.yaml").write_text(description("asic"))
    (tmp_path / "list.yaml").write_text("suites: {sweeps: {cases: 60, stimulus: {operation: 1}}}")
    done = cli("regress --arch own.yaml --list list.yaml --suite sweeps")
    assert "operation      60 of 60" in done.stdout


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ('x: {computes: "mux(a, b)"}', "did you mean"),
        ('x: {computes: "add(a)"}', "expected add"),
        ('x: {computes: "add(a, b"}', "expected add"),
        ('x: {computes: "a + b"}', "as calls"),
        ('x: {computes: "add(a, c)"}', "uses c and not b"),
        ('x: {computes: "add(a, 0.5)"}', "whole number"),
        ('x: {computes: "add(a, 4294967296)"}', "32 bits"),
        ('x: {computes: "x(a, b)"}', "no operand or earlier operation"),
        ('x: {computes: "div(a, b)"}', "cannot be a part"),
        ('x: {computes: "add(a, b)", latency: 0}', "at least 1"),
        ('add: {computes: "sub(a, b)"}', "built in"),
        ('"x; endmodule": {computes: "add(a, b)"}', "letters, digits"),
        (", ".join(f'x{n}: {{computes: "add(a, {n})"}}' for n in range(9)), "room for 8"),
    ],
)
def test_a_bad_operation_is_refused_with_its_cause(entry, message):
    with pytest.raises(synapse.UserError, match=message):
        synapse.Arch(yaml=f"extends: neura\noperations: {{{entry}}}")
