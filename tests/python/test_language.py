"""The TileArray language, as far as unmapped IR."""

import inspect

import pytest

import synapse
import synapse.language as synl
from synapse.frontend.lowering import TileArrayProgramLowering, build_tile_array_program, lower
from synapse.language.tile_array_program import LoadOp, MacOp, StoreOp, TileArrayBuilder
from synapse.library import ws_gemm_3x3

T = synl.Tensor("T", synl.i32[2, 5])
F = synl.Tensor("F", synl.f32[4])
ARRAY = synl.TileArray(4, 4)
TILE = ARRAY[0, 1]
SQUARES = (synl.i32[3, 3],) * 3


@pytest.mark.parametrize(
    ("indices", "offsets"),
    [
        ((1, 3), (8,)),
        ((slice(None), slice(1, None, 2)), (1, 3, 6, 8)),
        ((slice(None, None, -1), 0), (5, 0)),
        ((0, slice(-2, 99)), (3, 4)),
    ],
)
def test_slices_follow_python(indices, offsets):
    assert TileArrayProgramLowering.get_memory_offsets(T[indices]) == offsets


@pytest.mark.parametrize(
    ("make", "error"),
    [
        (lambda: T[0], IndexError),
        (lambda: T[-1, 0], IndexError),
        (lambda: T[0, 5], IndexError),
        (lambda: T[0, ::0], ValueError),
        (lambda: T[True, 0], TypeError),
        (lambda: T[..., 0], TypeError),
        (lambda: T[0, 0.5:], TypeError),
        (lambda: T[0, :][0], TypeError),
        (lambda: synl.i32[()], TypeError),
        (lambda: synl.f32[2, 0], TypeError),
        (lambda: synl.i32[True], TypeError),
        (lambda: ARRAY[4, 0], IndexError),
        (lambda: ARRAY[0, -1], IndexError),
        (lambda: synl.constant(1, tile=TILE), RuntimeError),
        (lambda: TileArrayBuilder().build(), RuntimeError),
        (lambda: lower(ws_gemm_3x3), TypeError),
        (lambda: lower(ws_gemm_3x3, argument_types=(synl.i32,) * 3), TypeError),
        (lambda: lower(ws_gemm_3x3, argument_types=(synl.f32[3, 3],) * 3), ValueError),
        (lambda: synapse.compile(ws_gemm_3x3, target="gpu", argument_types=SQUARES), ValueError),
        (lambda: synapse.compile("", target="neura", argument_types=SQUARES), ValueError),
        (lambda: synapse.compile(ws_gemm_3x3, target="neura", patterns=[]), ValueError),
    ],
)
def test_error_types(make, error):
    with pytest.raises(error):
        make()


@pytest.mark.parametrize(
    ("call", "error", "text"),
    [
        (lambda i, f: synl.constant(True, tile=TILE), TypeError, "int or a float"),
        (lambda i, f: synl.constant(1.5, dtype=synl.i32, tile=TILE), TypeError, "integer"),
        (lambda i, f: synl.add(i, f, tile=TILE), TypeError, "must match"),
        (lambda i, f: synl.add(i, 1, tile=TILE), TypeError, "TileArrayValue"),
        (lambda i, f: synl.xor(f, f, tile=TILE), TypeError, "must match i32"),
        (lambda i, f: synl.compare(i, i, "<", tile=TILE), ValueError, "eq, ne, lt"),
        (lambda i, f: synl.load(tile=TILE), ValueError, "exactly one"),
        (lambda i, f: synl.load(T, tile=TILE), TypeError, "TensorAccess"),
        (lambda i, f: synl.load(F[:], dtype=synl.i32, tile=TILE), TypeError, "must match"),
        (lambda i, f: synl.load(addr=i, tile=TILE), TypeError, "explicit DType"),
        (lambda i, f: synl.store(i, target=T[0, :], addr=i, tile=TILE), ValueError, "exactly one"),
        (lambda i, f: synl.store(i, addr=f, tile=TILE), TypeError, "addr"),
        (lambda i, f: synl.mac(i, stationary=T[0, :], tile=TILE), ValueError, "one element"),
        (lambda i, f: synl.mac(f, stationary=T[0, 0], tile=TILE), TypeError, "must match"),
        (lambda i, f: synl.load(synl.Tensor("X", F.type)[:], tile=TILE), ValueError, "no argument"),
        (
            lambda i, f: synl.add(i, i, tile=synl.TileArray(2, 2)[0, 1]),
            ValueError,
            "same TileArray",
        ),
    ],
)
def test_a_rejected_call_names_its_line_and_tile_and_takes_no_id(call, error, text):
    with TileArrayBuilder((T, F)):
        integer, real = synl.constant(1, tile=TILE), synl.constant(1.0, tile=TILE)
        with pytest.raises(error, match=text) as caught:
            call(integer, real)
        assert synl.add(real, real, tile=TILE).id == 2
    assert str(caught.value).startswith(f"{__file__}:{call.__code__.co_firstlineno}: ")
    assert "tile (0, 1)" in str(caught.value)


def test_a_builder_records_one_program_at_a_time():
    with TileArrayBuilder() as first:
        value = synl.constant(1, tile=TILE)
        with pytest.raises(RuntimeError, match="nested"), TileArrayBuilder():
            pass
        with pytest.raises(RuntimeError, match="after"):
            first.build()
    assert first.build().operations[0].results == (value,)
    with first, pytest.raises(RuntimeError, match="already built"):
        synl.constant(2, tile=TILE)
    with TileArrayBuilder(), pytest.raises(ValueError, match="another program"):
        synl.add(value, value, tile=TILE)


def test_the_recorded_gemm():
    program = build_tile_array_program(ws_gemm_3x3, argument_types=SQUARES)
    kinds = [type(op) for op in program.operations]
    assert [kinds.count(kind) for kind in (LoadOp, MacOp, StoreOp)] == [3, 9, 3]
    assert program.stationary.source.name == "B"
    assert all(b.indices == (3 - t.y, t.x - 1) for t, b in program.stationary.tile_values)


def test_the_gemm_lowers_to_neuras_form():
    text = lower(ws_gemm_3x3, argument_types=SQUARES)
    for expected in (
        "affine_map<(d0, d1) -> (-d1 + 3, d0 - 1)>",
        "%done_writes = taskflow.task @ws_gemm_3x3 will_reads(%arg0, %arg1 : memref<3x3xi32>, ",
        'template = {name = "systolic_array", stationary = {kernel_input = 1 : i32, map = #map}}',
        "{constants = array<i64: 1, 4, 7>, placement = {x = 0 : i32, y = 2 : i32}}",
        '%result, %forwarded = "neura.mac"(%0) {placement = {x = 1 : i32, y = 3 : i32}}',
        "return %done_writes : memref<3x3xi32>",
    ):
        assert expected in text
    assert synapse.rewrite(text) == text


def test_a_task_lists_what_is_read_written_and_unused():
    def update(Unused, Both):
        seven = synl.constant(7, tile=ARRAY[1, 1])
        synl.store(
            synl.add(synl.load(Both[:], tile=TILE), seven, tile=TILE), target=Both[:], tile=TILE
        )

    text = lower(update, argument_types=(synl.f32[2], synl.i32[2]))
    assert "will_writes(%arg1 : memref<2xi32>) value_inputs(%arg0 : memref<2xf32>)" in text
    assert "neura.kernel inputs(%arg4, %arg3 :" in text
    assert '"neura.constant"() <{value = 7 : i32}>' in text
    assert '"neura.add"' in text


@pytest.mark.parametrize(
    ("source", "tile", "error", "text"),
    [
        (slice(0, 3), (0, 0), ValueError, "load of A on tile .* has 3 elements"),
        (slice(2, 2), (0, 0), ValueError, "cannot be empty"),
        (slice(None), (2, 2), RuntimeError, r"tile \(2, 2\)"),
        (slice(None), (5, 0), RuntimeError, r"tile \(5, 0\)"),
    ],
)
def test_later_errors_name_the_line_too(source, tile, error, text):
    lines = []

    def program(A, B):
        array = synl.TileArray(6, 6)
        lines.append(inspect.currentframe().f_lineno + 1)
        value = synl.load(A[source], tile=array[tile])
        synl.store(value, target=B[:], tile=array[0, 1])

    with pytest.raises(error, match=text) as caught:
        synapse.compile(program, target="neura", argument_types=(synl.i32[4],) * 2)
    assert f"{__file__}:{lines[0]}" in str(caught.value)
