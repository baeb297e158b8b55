"""TileArray programs, mapped and run."""

import random
import re

import numpy as np
import pytest

import synapse
import synapse.language as synl
from synapse.library import ws_gemm, ws_gemm_3x3

MEMORY_TILES = [(0, y) for y in range(4)] + [(x, 0) for x in range(1, 4)]
SQUARES = (synl.i32[3, 3],) * 3


def numbers(*shape, dtype=np.int32, seed=0):
    return np.random.default_rng(seed).integers(-99, 100, shape).astype(dtype)


def types_of(arrays):
    return [(synl.f32 if a.dtype == np.float32 else synl.i32)[a.shape] for a in arrays]


def run(program, *arrays, **options):
    report = synapse.run(program, *arrays, **options)
    assert report.check == "pass", report.failures
    assert len({engine["cycles"] for engine in report.engines.values()}) == 1
    return report


def test_the_gemm_maps_with_neuras_time_steps():
    text = synapse.compile(ws_gemm_3x3, target="neura", argument_types=SQUARES)
    assert (
        'mapping_info = {compiled_ii = 1 : i32, mapping_mode = "spatial-only", mapping_strategy = '
        '"template", rec_mii = 1 : i32, res_mii = 1 : i32, x_tiles = 4 : i32, y_tiles = 4 : i32}'
    ) in text
    found = re.findall(r'"neura.(\w+)".*time_step = (\d+) : i32, x = (\d+) : i32, y = (\d+)', text)
    steps = {(int(x), int(y)): int(time) for _, time, x, y in found}
    assert steps == {(x, y): 3 + x - y for x in range(4) for y in range(4) if (x, y) != (0, 0)}
    assert text.count('"neura.data_mov"') == text.count('resource = "link"') == 18
    assert "register" not in text and "placement" not in text
    assert sorted(map(int, re.findall(r"dfg_id = (\d+)", text))) == list(range(34))


@pytest.mark.parametrize("dtype", [np.int32, np.float32])
def test_the_gemm_equals_numpy_on_both_engines(dtype):
    a, b, c = (numbers(*shape, dtype=dtype, seed=1) for shape in [(300, 3), (3, 2), (300, 2)])
    report = run(ws_gemm, a, b, c, engine="both")
    assert report.kernels[0]["ii"] == 1
    np.testing.assert_array_equal(c, a @ b)


OPERATIONS = [
    (synl.add, np.add),
    (synl.sub, np.subtract),
    (synl.mul, np.multiply),
    (synl.min, np.minimum),
    (synl.max, np.maximum),
    (synl.and_, np.bitwise_and),
    (synl.or_, np.bitwise_or),
    (synl.xor, np.bitwise_xor),
    (synl.shl, lambda a, b: a << (b & 31)),
    (synl.ashr, lambda a, b: a >> (b & 31)),
    (synl.lshr, lambda a, b: a.view(np.uint32) >> (b.view(np.uint32) & 31)),
    (lambda a, b, tile: synl.compare(a, b, "gt", tile=tile), np.greater),
    (lambda a, b, tile: synl.select(a, b, a, tile=tile), lambda a, b: np.where(a, b, a)),
]


def random_slices(rng, size):
    """Twelve elements of a square, as strided and reversed runs."""

    def one(count):
        step = rng.choice([s for s in (1, 2, 3, -1, -2) if abs(s) * (count - 1) < size])
        low = rng.randrange(size - abs(step) * (count - 1))
        high = low + abs(step) * (count - 1)
        return (
            slice(low, high + 1, step) if step > 0 else slice(high, low - 1 if low else None, step)
        )

    return tuple(map(one, rng.choice([(1, 12), (12, 1), (2, 6), (6, 2), (3, 4), (4, 3)])))


def random_program(seed, data, expected):
    """A function of (In, Out0, Out1). Calling it also evaluates it in NumPy, into `expected`."""

    def program(In, *outputs):
        rng = random.Random(seed)
        array = synl.TileArray(4, 4)
        values = []
        for _ in range(rng.randint(1, 3)):
            where = random_slices(rng, len(data))
            loaded = synl.load(In[where], tile=array[rng.choice(MEMORY_TILES)])
            values.append((loaded, data[where].flatten()))
        values.append((synl.constant(-5, tile=rng.choice(array.tiles)), np.full(12, -5, np.int32)))
        for _ in range(rng.randint(2, 7)):
            (a, x), (b, y) = rng.choice(values[-2:]), rng.choice(values)
            tile = rng.choice(array.tiles)
            if rng.random() < 0.3:
                weight = rng.randrange(len(data)), rng.randrange(len(data))
                total, passed = synl.mac(a, b, stationary=In[weight], tile=tile)
                values += [(passed, x), (total, x * data[weight] + y)]
            else:
                ours, numpys = rng.choice(OPERATIONS)
                values.append((ours(a, b, tile=tile), numpys(x, y).astype(np.int32)))
        for output, result, (value, x) in zip(outputs, expected, reversed(values), strict=False):
            where = random_slices(rng, len(data))
            synl.store(value, target=output[where], tile=array[rng.choice(MEMORY_TILES)])
            result[where] = x.reshape(result[where].shape)

    return program


@pytest.mark.parametrize("seed", range(24))
def test_random_programs_equal_numpy_and_so_does_their_mapped_ir(seed):
    arrays = [numbers(13, 13, seed=3 * seed + i) for i in range(3)]
    expected, again = [a.copy() for a in arrays], [a.copy() for a in arrays]
    program = random_program(seed, arrays[0], expected[1:])
    report = run(program, *arrays, engine="both")
    np.testing.assert_array_equal(arrays, expected)

    mapped = synapse.compile(program, target="neura", argument_types=types_of(arrays))
    assert synapse.compile(mapped, target="neura") == mapped
    assert run(mapped, *again).cycles == report.cycles
    np.testing.assert_array_equal(again, expected)


def test_a_store_feeds_the_next_iterations_load():
    def running_sum(X):
        array = synl.TileArray(4, 4)
        before = synl.load(X[:-1], tile=array[0, 1])
        total = synl.add(before, synl.load(X[1:], tile=array[0, 2]), tile=array[1, 1])
        synl.store(total, target=X[1:], tile=array[1, 0])

    x = numbers(40)
    expected = np.cumsum(x)
    assert run(running_sum, x).kernels[0]["ii"] > 1
    np.testing.assert_array_equal(x, expected)


def test_float_edges_have_numpys_bits_on_both_engines():
    def program(X, Y, Out):
        array = synl.TileArray(4, 4)
        x, y = synl.load(X[:], tile=array[0, 1]), synl.load(Y[:], tile=array[0, 2])
        for i, operation in enumerate([synl.add, synl.mul, synl.div], start=1):
            synl.store(operation(x, y, tile=array[i, 2]), target=Out[i, :], tile=array[i, 0])
        total, _ = synl.mac(x, y, stationary=X[0], tile=array[2, 3])
        synl.store(total, target=Out[0, :], tile=array[0, 3])

    edges = np.float32([1.7, 0, -0.0, np.inf, -np.inf, np.nan, 1e-45, -1e-40, 3e38, -1e-20])
    x, y = map(np.ravel, np.meshgrid(edges, edges))
    out = np.zeros((4, len(x)), np.float32)
    run(program, x, y, out, engine="both")
    with np.errstate(all="ignore"):
        expected = np.stack([x * x[0] + y, x + y, x * y, x / y])
    expected[np.isnan(expected)] = np.nan
    np.testing.assert_array_equal(out.view(np.int32), expected.view(np.int32))


def test_a_dependence_holds_across_scratchpad_blocks():
    def repeat(X):
        array = synl.TileArray(4, 4)
        synl.store(synl.load(X[:-50], tile=array[0, 3]), target=X[50:], tile=array[3, 0])

    x = numbers(2000)
    expected = np.tile(x[:50], 40)
    run(repeat, x, arch=synapse.Arch(settings={"scratchpad.capacity_kib": 2}))
    np.testing.assert_array_equal(x, expected)


def test_floats_divide_compare_and_convert():
    def program(X, Scale, Y, N):
        tile = synl.TileArray(1, 1)[0, 0]
        x = synl.load(X[:], tile=tile)
        ratio = synl.div(x, synl.load(Scale[0], tile=tile), tile=tile)
        low = synl.compare(x, synl.constant(0.5, tile=tile), "le", tile=tile)
        synl.store(synl.select(low, ratio, x, tile=tile), target=Y[:], tile=tile)
        synl.store(synl.convert(ratio, synl.i32, tile=tile), target=N[:], tile=tile)

    x, scale = numbers(9, dtype=np.float32), np.float32([7])
    y, n = np.zeros(9, np.float32), np.zeros(9, np.int32)
    run(program, x, scale, y, n, arch=synapse.Arch(array=(1, 1)))
    np.testing.assert_array_equal(y, np.where(x <= 0.5, x / scale, x))
    np.testing.assert_array_equal(n, np.trunc(x / scale))


def test_raw_addresses_count_through_the_arguments():
    def gather(Addresses, Table, Out):
        array = synl.TileArray(4, 4)
        address = synl.load(Addresses[:], tile=array[0, 1])
        value = synl.load(addr=address, dtype=synl.f32, tile=array[0, 2])
        synl.store(value, target=Out[:], tile=array[1, 0])

    picks = np.int32([4, 0, 2])
    table, out = numbers(5, dtype=np.float32), np.zeros(3, np.float32)
    run(gather, picks + len(picks), table, out)
    np.testing.assert_array_equal(out, table[picks])
    with pytest.raises(synapse.UserError, match=__file__):
        synapse.run(gather, picks + 1000, table, out)


def test_a_stationary_element_cannot_be_overwritten():
    def program(X):
        tile = synl.TileArray(1, 1)[0, 0]
        product, _ = synl.mac(synl.load(X[:], tile=tile), stationary=X[2], tile=tile)
        synl.store(product, target=X[:], tile=tile)

    with pytest.raises(synapse.UserError, match="overwrites the stationary element"):
        synapse.run(program, numbers(4))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("time_step = 5 : i32, x = 3", "time_step = 4 : i32, x = 3", "stated mapping cannot run"),
        ("id = 38 :", "id = 10 :", "stated mapping cannot run"),
        ("id = 38 :", "id = 99 :", "no link 99"),
        ("compiled_ii = 1", "compiled_ii = 0", "stated mapping cannot run"),
        ("x_tiles = 4", "x_tiles = 8", "mapped on 8x4"),
        ("array<i64: 0, 3, 6>", "array<i64: 0, 3, 9>", "offset 9 outside"),
        ("array<i64: 0, 3, 6>", "array<i64: 0, 6, 3>", "even strides"),
        ("kernel_input = 1", "kernel_input = 7", "no input 7"),
    ],
)
def test_edited_mapped_ir_is_verified(old, new, message):
    text = synapse.compile(ws_gemm_3x3, target="neura", argument_types=SQUARES)
    assert old in text
    with pytest.raises(synapse.UserError, match=rf"<string>:\d+: .*{message}"):
        synapse.run(text.replace(old, new, 1))


def test_mapped_ir_keeps_the_route_that_it_states():
    def copy(A, B):
        array = synl.TileArray(4, 4)
        synl.store(synl.load(A[:], tile=array[0, 0]), target=B[:], tile=array[1, 0])

    text = synapse.compile(copy, target="neura", argument_types=(synl.i32[5],) * 2)
    north_east_south = ", ".join(
        f'{{id = {link}, resource = "link", time_step = {step}}}'
        for step, link in enumerate([1, 10, 15])
    )
    detour = re.sub(r"(data_mov.*mapping_locs = )\[.*\]", rf"\1[{north_east_south}]", text)
    detour = detour.replace("time_step = 1 : i32, x = 1", "time_step = 3 : i32, x = 1")
    assert run(detour).stalls["fill_drain"] == run(text).stalls["fill_drain"] + 2
