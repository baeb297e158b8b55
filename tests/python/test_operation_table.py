"""What Python, Neura IR, the listings and the manual take from the table of operations."""

import runpy
from pathlib import Path

import numpy as np
import pytest

import synapse
import synapse.language as synl
from synapse._core import arch
from synapse.language.arithmetic import compute
from synapse.library import ws_gemm

ROOT = Path(__file__).resolve().parents[2]
ROWS = [row for row in arch.operations() if row.takes]
SIZE = 8
EVERY_UNIT = synapse.Arch(
    settings={"tile_defaults.extra_fu_types": ["dot_i8", "dot_bf16", "scale", "saturate"]}
)


def program_of(name):
    def program(A, B, C, Y):
        array = synl.TileArray(4, 4)
        count = len(next(row for row in ROWS if row.name == name).takes)
        operands = [synl.load(X[:], tile=array[0, y]) for y, X in enumerate([A, B, C][:count])]
        synl.store(compute(name, *operands, tile=array[1, 1]), target=Y[:], tile=array[1, 0])

    return program


def arrays_for(row):
    """No operand is 0, so that `grant` passes each."""
    rng = np.random.default_rng(0)
    types = [*row.takes, "i32", "i32"][:3] + [row.gives]
    values = [rng.integers(1, 40, SIZE) * rng.choice([-1, 1], SIZE) for _ in types]
    dtypes = [np.int32 if kind == "i32" else np.float32 for kind in types]
    return [value.astype(dtype) for value, dtype in zip(values, dtypes, strict=True)]


def test_the_manual_has_the_current_tables():
    script = runpy.run_path(str(ROOT / "scripts" / "document_tables.py"))
    for page, text in script["current_pages"]().items():
        assert page.read_text("utf-8") == text, "run scripts/document_tables.py"


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row.name)
def test_every_row_runs_from_python_and_from_its_mapped_ir(row):
    direct, from_text = arrays_for(row), arrays_for(row)
    assert synapse.run(program_of(row.name), *direct, arch=EVERY_UNIT).check == "pass"
    types = [(synl.i32 if array.dtype == np.int32 else synl.f32)[SIZE] for array in direct]
    text = synapse.compile(
        program_of(row.name), target="neura", argument_types=types, arch=EVERY_UNIT
    )
    assert f'opcode = "{row.name}"' in text or f'"neura.{row.kernel_name}"' in text
    assert synapse.run(text, *from_text, arch=EVERY_UNIT).check == "pass"
    np.testing.assert_array_equal(direct[3], from_text[3])


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("mac", lambda a, b, c: a + b * c),
        ("umin", lambda a, b, c: np.minimum(a.view(np.uint32), b.view(np.uint32)).view(np.int32)),
        ("fmaxnum", lambda a, b, c: np.fmax(a, b)),
        ("uint_to_float", lambda a, b, c: a.view(np.uint32).astype(np.float32)),
    ],
)
def test_compute_reaches_operations_that_have_no_function(name, expected):
    *inputs, output = arrays_for(next(row for row in ROWS if row.name == name))
    synapse.run(program_of(name), *inputs, output)
    np.testing.assert_array_equal(output, expected(*inputs))


@pytest.mark.parametrize(
    ("name", "values", "error", "message"),
    [
        ("nop", [], ValueError, "the operation can be mov, add, .* not 'nop'"),
        (["add"], [1, 2], ValueError, "the operation can be"),
        ("mac", [1, 2], TypeError, r"mac takes \(i32, i32, i32\), and was given 2"),
        ("fadd", [1.0, 2], TypeError, "operand b is i32, and must match f32"),
        ("phi", [1, 2.0], TypeError, "operand b is f32, and must match i32"),
    ],
)
def test_compute_refuses_what_the_row_does_not_take(name, values, error, message):
    def program():
        tile = synl.TileArray(2, 2)[0, 0]
        compute(name, *[synl.constant(value, tile=tile) for value in values], tile=tile)

    with pytest.raises(error, match=message):
        synapse.compile(program, target="neura")


@pytest.mark.parametrize("dtype", [np.int32, np.float32])
def test_tiles_with_only_neuras_mac_run_its_gemm(dtype):
    machine = synapse.Arch(settings={"tile_defaults.fu_types": "[mac]"})
    a, b, c = np.random.default_rng(0).integers(-9, 10, (3, 3, 3)).astype(dtype)
    assert synapse.run(ws_gemm, a, b, c, arch=machine).check == "pass"
    np.testing.assert_array_equal(c, a @ b)


def test_naming_mac_beside_its_units_is_the_same_hardware(cli):
    older = cli("arch --array 2x2 --yaml").stdout
    Path("newer.yaml").write_text(older.replace("fu_types: [", "fu_types: [mac, vector_reduce, "))
    cli("compile gemm:4x4x4 --array 2x2 -o older.syn")
    assert cli.report("older.syn --arch newer.yaml")["check"] == "pass"
    assert cli("arch --arch newer.yaml --yaml").stdout == older
