"""Rewriting matrix products, and what only looks like one."""

import itertools
import subprocess
import sys

import numpy as np
import pytest

import synapse
import synapse.language as synl
from synapse.compiler.ir import Module
from synapse.compiler.pattern_rewriter import apply_patterns
from synapse.library import ws_gemm_3x3
from synapse.patterns import TileArrayRewritePattern
from synapse.patterns.gemm_pattern import (
    AffineGemmPattern,
    LinalgGemmPattern,
    LinalgGenericGemmPattern,
)

FILL = "linalg.fill ins(%zero : $T) outs(%c : $C)\n"
NAMED = "linalg.matmul ins(%a, %b : $A, $B) outs(%c : $C)\n"
GENERIC = """linalg.generic {
  indexing_maps = [affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (k, j)>,
                   affine_map<(i, j, k) -> (i, j)>],
  iterator_types = ["parallel", "parallel", "reduction"]} ins(%a, %b : $A, $B) outs(%c : $C) {
^bb0(%x: $T, %y: $T, %s: $T):
  %p = arith.mul$F %y, %x : $T
  %t = arith.add$F %p, %s : $T
  linalg.yield %t : $T
}
"""
AFFINE_FILL = """affine.for %i = 0 to $M { affine.for %j = 0 to $N {
  affine.store %zero, %c[%i, %j] : $C
} }
"""
CARRIED = """affine.for %i = 0 to $M { affine.for %j = 0 to $N {
  %r = affine.for %k = 0 to $K iter_args(%s = %zero) -> $T {
    %x = affine.load %a[%i, %k] : $A
    %y = affine.load %b[%k, %j] : $B
    %p = arith.mul$F %x, %y : $T
    %t = arith.add$F %s, %p : $T
    affine.yield %t : $T
  }
  affine.store %r, %c[%i, %j] : $C
} }
"""


def affine(order="ijk", first=""):
    loops = [f"affine.for %{i} = 0 to ${'MNK'['ijk'.index(i)]} {{\n" for i in order]
    return f"""{loops[0]}{loops[1]}{first}{loops[2]}
      %x = affine.load %a[%i, %k] : $A
      %y = affine.load %b[%k, %j] : $B
      %s = affine.load %c[%i, %j] : $C
      %p = arith.mul$F %x, %y : $T
      %t = arith.add$F %s, %p : $T
      affine.store %t, %c[%i, %j] : $C
    }} }} }}
    """


def function(body, size=(3, 3, 3), dtype="i32", task=True, c="memref.alloc() : $C", shapes=None):
    """Returns C. Its third argument is there for C to be a view of."""
    constants = "%zero = arith.constant 0$Z : $T\n%one = arith.constant 1$Z : $T\n"
    text = f"func.func @f(%a: $A, %b: $B, %d: $C) -> $C {{\n%c = {c}\n"
    if task:
        text += f"""%done = taskflow.task @product will_reads(%a, %b : $A, $B) will_writes(%c : $C)
            : ($A, $B, $C) -> ($C) {{
        ^bb0(%a: $A, %b: $B, %c: $C):
          {constants}{body}
          taskflow.yield done_writes(%c : $C)
        }}
        return %done : $C }}"""
    else:
        text += f"{constants}{body}return %c : $C }}"
    m, n, k = size
    fields = {"M": m, "N": n, "K": k, "T": dtype, "F": dtype[0], "Z": ".0" * (dtype[0] == "f")}
    for name, shape in zip("ABC", shapes or [(m, k), (k, n), (m, n)], strict=True):
        fields[name] = f"memref<{'x'.join(map(str, shape))}x{dtype}>"
    for name, value in fields.items():
        text = text.replace(f"${name}", str(value))
    return text


def outcome(text, **options):
    """Every argument and result, from seeded data."""
    report = synapse.run(text, **options)
    assert report.check == "pass", report.failures
    return [*report.arguments, *report.results]


def assert_product(text, **options):
    assert text.count("neura.kernel") == 1
    a, b, _, c = outcome(text, **options)
    np.testing.assert_allclose(c, a @ b, rtol=0, atol=1e-3 * (c.dtype == np.float32))


FORMS = [
    (LinalgGemmPattern, FILL + NAMED),
    (LinalgGenericGemmPattern, FILL + GENERIC),
    (AffineGemmPattern, AFFINE_FILL + affine()),
]


@pytest.mark.parametrize(("pattern", "body"), FORMS, ids=["named", "generic", "affine"])
@pytest.mark.parametrize(
    ("size", "dtype"),
    [
        ((3, 3, 3), "i32"),
        ((7, 5, 9), "i32"),
        ((1, 10, 6), "i32"),
        ((5, 1, 1), "i32"),
        ((6, 9, 5), "f32"),
    ],
)
def test_each_form_is_rewritten_and_runs(pattern, body, size, dtype):
    source = function(body, size, dtype)
    rewritten = synapse.rewrite(source, patterns=[pattern])
    assert rewritten == synapse.rewrite(source)
    assert "arith.mul" not in rewritten and "linalg.matmul" not in rewritten
    assert "%done_writes = taskflow.task @product" in rewritten
    assert_product(rewritten)
    others = [other for other, _ in FORMS if other is not pattern]
    assert "neura.kernel" not in synapse.rewrite(source, patterns=others)


def test_three_by_three_is_neuras_kernel():
    rewritten = synapse.rewrite(function(FILL + NAMED))
    assert [rewritten.count(f'"neura.{op}"') for op in ("load", "mac", "store")] == [3, 9, 3]
    assert "(-d1 + 3, d0 - 1)" in rewritten and "linalg.fill" in rewritten


@pytest.mark.parametrize("arch", [synapse.Arch(), synapse.Arch(array=(3, 5), topology="torus")])
def test_mapped_products_run(arch):
    mapped = synapse.compile(function(FILL + NAMED, (9, 7, 11)), target="neura", arch=arch)
    assert "compiled_ii = 1 " in mapped
    assert_product(mapped, arch=arch, engine="both" if arch == synapse.Arch() else "systemc")


@pytest.mark.parametrize(
    "body",
    [FILL + affine("".join(order)) for order in itertools.permutations("ijk")]
    + [CARRIED, affine(first="affine.store %zero, %c[%i, %j] : $C\n")],
)
def test_any_loop_order_matches_and_a_function_gets_a_task(body):
    rewritten = synapse.rewrite(function(body, (4, 6, 5), task=False), patterns=[AffineGemmPattern])
    assert "taskflow.task" in rewritten and "return %done_writes" in rewritten
    assert_product(rewritten)


@pytest.mark.parametrize(
    ("name", "shapes", "formula"),
    [
        ("matmul_transpose_a", [(2, 5), (2, 3), (5, 3)], "ki,kj->ij"),
        ("matmul_transpose_b", [(5, 6), (7, 6), (5, 7)], "ik,jk->ij"),
        ("batch_matmul", [(3, 4, 2), (3, 2, 5), (3, 4, 5)], "bik,bkj->bij"),
    ],
)
def test_transposes_and_batches(name, shapes, formula):
    rewritten = synapse.rewrite(function(FILL + NAMED.replace("matmul", name), shapes=shapes))
    assert name not in rewritten
    a, b, _, c = outcome(rewritten)
    np.testing.assert_array_equal(c, np.einsum(formula, a, b))


def test_a_fill_in_an_earlier_task_counts():
    clear = f"""taskflow.task @clear will_writes(%new : $C) : ($C) -> ($C) {{
      ^bb0(%c: $C):
        %zero = arith.constant 0 : $T
        {FILL}
        taskflow.yield done_writes(%c : $C)
      }}"""
    source = function(NAMED, c=clear).replace(
        "%c = ", "%new = memref.alloc() : memref<3x3xi32>\n%c = "
    )
    assert_product(synapse.rewrite(source, patterns=[LinalgGemmPattern]))


NOT_ZERO = {
    "filled with one": FILL.replace("%zero", "%one") + NAMED,
    "stored to after the fill": FILL + "affine.store %one, %c[1, 2] : $C\n" + NAMED,
    "partly filled": FILL.replace("%zero", "%one") + AFFINE_FILL.replace("$N", "2") + affine(),
    "summed twice": FILL + affine().replace("0 to $K", "1 to $K") + GENERIC,
}


@pytest.mark.parametrize("case", NOT_ZERO)
def test_a_c_that_is_not_zero_is_added_to(case):
    source = function(NOT_ZERO[case])
    assert "neura.kernel" not in synapse.rewrite(source, patterns=[pattern for pattern, _ in FORMS])
    rewritten = synapse.rewrite(source)
    assert 'update = "add"' in rewritten
    np.testing.assert_array_equal(outcome(rewritten), outcome(source))


NEAR_MISSES = {
    "does not add": function(FILL + GENERIC.replace("arith.add", "arith.sub")),
    "whole buffers": function(FILL + affine().replace("0 to $K", "0 to 2")),
    "loops do not run": function(FILL + affine().replace("0 to $N", "0 to $N step 2")),
    "one of its factors": function(FILL + NAMED.replace("%a, %b", "%c, %b")),
    "result is also": function(FILL + NAMED, c="memref.cast %a : $C to $C"),
    "may overlap A": function(FILL + NAMED, c="memref.subview %a[0, 0] [3, 3] [1, 1] : $C to $C"),
    "C may overlap": function(FILL + NAMED, c="memref.cast %d : $C to $C"),
    "element that it stores": function(
        FILL + affine().replace("load %c[%i, %j]", "load %c[%j, %i]")
    ),
    "not provably zero": function(affine(first="affine.store %zero, %c[%j, %i] : $C\n")),
    "i32 or f32": function(FILL + NAMED, dtype="i16"),
}


@pytest.mark.parametrize("reason", NEAR_MISSES)
def test_a_near_miss_stays_and_a_remark_says_why(reason):
    source, remarks = NEAR_MISSES[reason], []
    assert synapse.rewrite(source, remarks=remarks) == synapse.rewrite(source, patterns=[])
    assert len(remarks) == 1 and reason in remarks[0] and remarks[0].startswith("<string>:")


def matmul_pattern(action):
    class Custom(TileArrayRewritePattern):
        root = "linalg.matmul"

        @classmethod
        def match_and_rewrite(cls, operation, rewriter):
            return action(operation, rewriter)

    return Custom


def using(program):
    return matmul_pattern(
        lambda op, rewriter: rewriter.replace_with_tile_array(
            op, program=program, arguments=[*op.inputs, *op.outputs]
        )
    )


def test_a_users_pattern_places_its_program_and_the_first_wins():
    module = Module.parse(function(FILL + NAMED))
    never = matmul_pattern(lambda op, rewriter: pytest.fail("the second pattern ran"))
    assert apply_patterns(module, [using(ws_gemm_3x3), never]) == 1
    assert_product(str(module))


def test_a_program_that_throws_leaves_the_ir_unchanged():
    module = Module.parse(function(FILL + NAMED, (4, 4, 4)))
    before = str(module)
    with pytest.raises(ValueError, match="ws_gemm_3x3 needs"):
        apply_patterns(module, [using(ws_gemm_3x3)])
    assert str(module) == before


def test_a_pattern_that_throws_leaves_the_ir_unchanged():
    module = Module.parse(function(FILL + NAMED))
    before = str(module)
    with pytest.raises(ZeroDivisionError):
        apply_patterns(module, [matmul_pattern(lambda op, rewriter: 1 / 0), LinalgGemmPattern])
    assert str(module) == before
    assert apply_patterns(module, [LinalgGemmPattern]) == 1


@pytest.mark.parametrize(
    ("source", "target", "reason"), [(2, 2, "will_reads"), (0, 1, "will_writes")]
)
def test_a_program_must_keep_to_the_tasks_lists(source, target, reason):
    def copy(*tensors):
        tile = synl.TileArray(1, 1)[0, 0]
        synl.store(
            synl.load(tensors[source][0, :], tile=tile), target=tensors[target][1, :], tile=tile
        )

    remarks = []
    assert "neura" not in synapse.rewrite(function(NAMED), patterns=[using(copy)], remarks=remarks)
    assert reason in remarks[0]


def test_the_rewriter_edits_plain_operations_safely():
    def edit(op, rewriter):
        zero, one, fill = op.parent.blocks[0].operations[:3]
        assert (zero.attributes, zero.results[0].users) == ({"value": "0 : i32"}, [fill])
        assert (fill.inputs, fill.outputs, zero.outputs) == (zero.results, op.outputs, [])
        rewriter.ip = fill
        real = rewriter.create("arith.constant", [], ["f32"], {"value": "1.0 : f32"})
        with pytest.raises(TypeError, match="cannot become f32"):
            rewriter.replace_op(zero, real)
        with pytest.raises(ValueError, match="are used"):
            rewriter.erase_op(zero)
        with pytest.raises(ValueError, match="root"):
            rewriter.replace_with_tile_array(fill, program=ws_gemm_3x3, arguments=op.operands)
        with pytest.raises(ValueError, match="arith.addi"):
            rewriter.create("arith.addi", [], ["i32"])
        rewriter.replace_op(zero, one)
        rewriter.erase_op(op)
        with pytest.raises(ValueError, match="erased"):
            str(op)
        return True

    rewritten = synapse.rewrite(function(FILL + NAMED), patterns=[matmul_pattern(edit)])
    assert "linalg.fill ins(%c1_i32" in rewritten and "matmul" not in rewritten


def test_the_command_line_rewrites_and_remarks(tmp_path):
    path = tmp_path / "two.mlir"
    path.write_text(function(FILL + NAMED + GENERIC.replace("arith.add", "arith.sub")))
    command = [sys.executable, "-m", "synapse", "rewrite", path, "--remarks"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert done.stdout == synapse.rewrite(path.read_text())
    assert done.stderr.startswith(f"remark: {path}:10: linalg.generic stays")
