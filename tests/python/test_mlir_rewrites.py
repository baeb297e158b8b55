"""The rewrites of loops, tensors and views, against Python: the reference shares most of them."""

import itertools

import numpy as np
import pytest
from mlir_operations import DTYPES, WIDTHS

import synapse

ENGINES = ["systemc", "cpu"]


def run(text, *arrays, **options):
    report = synapse.run(text, *arrays, **options)
    assert report.check == "pass", report.failures
    return report


def counting(name, start, bound, step, test="slt", given=False):
    """Returns the last counter, the number of iterations and the sum of the counters."""
    constants = (
        f"%start = arith.constant {start} : {name}\n%bound = arith.constant {bound} : {name}"
    )
    widen = "index_cast" if name == "index" else "bitcast" if name == "i64" else "extsi"
    return f"""func.func @f({f"%start: {name}, %bound: {name}" * given}) -> ({name}, i64, i64) {{
      {constants * (not given)}
      %step = arith.constant {step} : {name}
      %zero = arith.constant 0 : i64
      %one = arith.constant 1 : i64
      %r:3 = scf.while (%i = %start, %n = %zero, %s = %zero)
          : ({name}, i64, i64) -> ({name}, i64, i64) {{
        %go = arith.cmpi {test}, %i, %bound : {name}
        scf.condition(%go) %i, %n, %s : {name}, i64, i64
      }} do {{
      ^bb0(%i: {name}, %n: i64, %s: i64):
        %next = arith.addi %i, %step : {name}
        %more = arith.addi %n, %one : i64
        %wide = arith.{widen} %i : {name} to i64
        %sum = arith.addi %s, %wide : i64
        scf.yield %next, %more, %sum : {name}, i64, i64
      }}
      return %r#0, %r#1, %r#2 : {name}, i64, i64
    }}"""


@pytest.mark.parametrize("given", [False, True])
@pytest.mark.parametrize(
    ("name", "start", "bound", "step", "test"),
    [
        ("i8", -100, 100, 7, "slt"),
        ("i8", -128, 127, 1, "slt"),
        ("i8", -128, 126, 127, "slt"),
        ("i8", -128, 126, 5, "sle"),
        ("i8", 100, -100, 7, "slt"),
        ("i16", -30000, 30000, 999, "sle"),
        ("i32", -2_000_000_000, 2_000_000_000, 100_000_007, "slt"),
        ("i64", -(2**40), 2**40, 2**36 + 1, "slt"),
        ("index", -7, 20, 3, "sle"),
    ],
)
def test_a_while_loop_leaves_its_counter_past_the_bound(name, start, bound, step, test, given):
    values = range(start, bound + (test == "sle"), step)
    report = run(counting(name, start, bound, step, test, given), *[start, bound] * given)
    assert report.results == [start + len(values) * step, len(values), sum(values)]


@pytest.mark.parametrize("given", [False, True])
@pytest.mark.parametrize("name", ["i8", "i32", "index"])
@pytest.mark.parametrize(("step", "test"), [(1, "sle"), (7, "slt")])
def test_without_exits_a_while_loop_whose_counter_wraps_is_refused(name, step, test, given):
    most = 2 ** (WIDTHS[name] - 1) - 1
    text = counting(name, most - 10, most, step, test, given)
    # Constant bounds fold into a last index, which is then itself too large.
    cause = "have 32 bits" if name == "index" and not given else "does not wrap around"
    with pytest.raises(synapse.UserError, match=f":[0-9]+: .*{cause}"):
        synapse.run(text, *[most - 10, most] * given, settings={"data_dependent.exits": False})


@pytest.mark.parametrize("given", [False, True])
def test_a_counter_that_wraps_goes_on_until_it_meets_its_bound(given):
    values = [117]
    while values[-1] < 127:
        values.append((values[-1] + 7 + 128) % 256 - 128)
    report = run(counting("i8", 117, 127, 7, "slt", given), *[117, 127] * given)
    assert report.results == [127, len(values) - 1, sum(values[:-1])]


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("name", ["i8", "i16", "i32", "i64", "index"])
def test_a_for_loop_ends_where_its_last_step_would_wrap(name, engine):
    most = 2 ** (WIDTHS[name] - 1) - 1
    text = f"""func.func @f() -> {name} {{
      %start = arith.constant {most - 200} : {name}
      %bound = arith.constant {most} : {name}
      %step = arith.constant 7 : {name}
      %last = scf.for %i = %start to %bound step %step iter_args(%s = %step) -> {name} : {name} {{
        scf.yield %i : {name}
      }}
      return %last : {name}
    }}"""
    assert run(text, engine=engine).results == [range(most - 200, most, 7)[-1]]


@pytest.mark.parametrize("bound", ["0", "-3", "%zero", "%difference"])
@pytest.mark.parametrize("inner", ["max #pair(%i) to 3", "0 to min #pair(%i)"])
def test_any_loop_may_lie_in_one_that_never_runs(bound, inner):
    text = f"""#pair = affine_map<(d0) -> (0, d0)>
    func.func @f(%x: memref<4xi32>) -> i32 {{
      %one = arith.constant 1 : i32
      %zero = arith.constant 0 : index
      %difference = arith.muli %zero, %zero : index
      %r = affine.for %i = 0 to {bound} iter_args(%s = %one) -> i32 {{
        affine.for %j = {inner} {{ affine.store %one, %x[%j] : memref<4xi32> }}
        %twice = arith.addi %s, %s : i32
        affine.yield %twice : i32
      }}
      return %r : i32
    }}"""
    x = np.full(4, 9, np.int32)
    assert run(text, x).results == [1] and (x == 9).all()


@pytest.mark.parametrize("engine", ENGINES)
def test_affine_division_rounds_as_python_does(engine):
    meanings = {
        "floordiv": lambda a: a // 5,
        "ceildiv": lambda a: -(-a // 5),
        "mod": lambda a: a % 5,
    }
    lines = [
        f"%r{n} = affine.apply affine_map<(d) -> ((d - 8) {op} 5)>(%i)\n"
        f"affine.store %r{n}, %y[{n}, %i] : memref<6x17xindex>\n"
        f"%s{n} = affine.apply affine_map<()[s] -> (s {op} 5)>()[%v]\n"
        f"affine.store %s{n}, %y[{n + 3}, %i] : memref<6x17xindex>\n"
        for n, op in enumerate(meanings)
    ]
    text = f"""func.func private @row(%i: index, %v: index, %y: memref<6x17xindex>) {{
      {"".join(lines)} return
    }}
    func.func @f(%x: memref<17xindex>, %y: memref<6x17xindex>) {{
      affine.for %i = 0 to 17 {{
        %v = affine.load %x[%i] : memref<17xindex>
        func.call @row(%i, %v, %y) : (index, index, memref<6x17xindex>) -> ()
      }}
      return
    }}"""
    x, y = (
        np.int32([*range(-7, 7), -(2**31) + 1, 2**31 - 2, 2**31 - 1]),
        np.zeros((6, 17), np.int32),
    )
    run(text, x, y, engine=engine)
    inputs = [np.arange(-8, 9), x.astype(np.int64)]
    np.testing.assert_array_equal(y, [f(a) for a in inputs for f in meanings.values()])


@pytest.mark.parametrize(
    ("kind", "name", "meaning"),
    [
        ("addi", "i8", np.add),
        ("muli", "i8", np.multiply),
        ("andi", "i8", np.bitwise_and),
        ("ori", "i8", np.bitwise_or),
        ("mins", "i8", np.minimum),
        ("maxs", "i8", np.maximum),
        ("minu", "i8", lambda a, b: np.minimum(a.view(np.uint8), b.view(np.uint8)).view(np.int8)),
        ("maxu", "i8", lambda a, b: np.maximum(a.view(np.uint8), b.view(np.uint8)).view(np.int8)),
        ("assign", "i8", lambda a, b: b),
        ("addf", "f32", np.add),
        ("mulf", "f32", np.multiply),
        ("minimumf", "f32", np.minimum),
        ("maximumf", "f32", np.maximum),
        ("minnumf", "f32", np.fmin),
        ("maxnumf", "f32", np.fmax),
    ],
)
def test_an_atomic_update_returns_the_old_value(kind, name, meaning):
    values = [-128, -3, 127] if name == "i8" else [np.nan, -3, 2.5]
    x, y = np.array(list(itertools.product(values, repeat=2)), DTYPES[name]).T.copy()
    expected, memref = [meaning(x, y.copy()), x.copy()], f"memref<9x{name}>"
    text = f"""func.func @f(%x: {memref}, %y: {memref}) {{
      affine.for %i = 0 to 9 {{
        %v = affine.load %y[%i] : {memref}
        %old = memref.atomic_rmw {kind} %v, %x[%i] : ({name}, {memref}) -> {name}
        affine.store %old, %y[%i] : {memref}
      }}
      return
    }}"""
    run(text, x, y)
    np.testing.assert_array_equal([x, y], expected)


@pytest.mark.parametrize("size", ["2", "?"])
def test_a_concatenation_may_feed_another(size):
    part, two, three = (f"tensor<{size if size == '?' else 2 * n}x3xi32>" for n in (1, 2, 3))
    text = f"""func.func @f(%a: {part}, %b: {part}) -> ({three}, {part}) {{
      %x = tensor.concat dim(0) %a, %b : ({part}, {part}) -> {two}
      %y = tensor.concat dim(0) %x, %b : ({two}, {part}) -> {three}
      %z = tensor.concat dim(1) %a : ({part}) -> {part}
      return %y, %z : {three}, {part}
    }}"""
    a, b = np.arange(12, dtype=np.int32).reshape(2, 2, 3)
    joined, alone = run(text, a, b).results
    np.testing.assert_array_equal(joined, np.vstack([a, b, b]))
    np.testing.assert_array_equal(alone, a)


def test_maxnumf_of_constant_tensors_prefers_the_number():
    text = """func.func @f(%x: tensor<2xf32>) -> (tensor<2xf32>, tensor<2xf32>) {
      %a = arith.constant dense<[0x7FC00000, 1.0]> : tensor<2xf32>
      %b = arith.constant dense<[2.0, 0x7FC00000]> : tensor<2xf32>
      %r = arith.maxnumf %a, %b : tensor<2xf32>
      %s = arith.maxnumf %x, %b : tensor<2xf32>
      return %r, %s : tensor<2xf32>, tensor<2xf32>
    }"""
    x = np.float32([np.nan, 5])
    np.testing.assert_array_equal(run(text, x).results, [[2, 1], [2, 5]])
    np.testing.assert_array_equal(x, [np.nan, 5])


def test_a_rounding_mode_holds_on_tensors():
    text = """func.func @f(%x: tensor<2xf64>) -> tensor<2xf32> {
      %r = arith.truncf %x downward : tensor<2xf64> to tensor<2xf32>
      return %r : tensor<2xf32>
    }"""
    (result,) = run(text, np.float64([0.1, -0.1])).results
    assert result.view(np.uint32).tolist() == [0x3DCCCCCC, 0xBDCCCCCD]


def test_a_batch_reduce_matmul_widens_both_factors():
    text = """func.func @f(%a: tensor<3x2x4xi8>, %b: tensor<3x4x5xi16>, %c: tensor<2x5xi32>)
        -> tensor<2x5xi32> {
      %r = linalg.batch_reduce_matmul ins(%a, %b : tensor<3x2x4xi8>, tensor<3x4x5xi16>)
          outs(%c : tensor<2x5xi32>) -> tensor<2x5xi32>
      return %r : tensor<2x5xi32>
    }"""
    rng = np.random.default_rng(0)
    a = rng.integers(-128, 128, (3, 2, 4), np.int8)
    b = rng.integers(-30000, 30000, (3, 4, 5), np.int16)
    (result,) = run(text, a, b, np.ones((2, 5), np.int32)).results
    np.testing.assert_array_equal(result, 1 + np.einsum("bmk,bkn->mn", a, b, dtype=np.int64))


REVERSE = """%r = linalg.generic {
    indexing_maps = [affine_map<(i) -> (3 - i)>, affine_map<(i) -> (i)>],
    iterator_types = ["parallel"]}
    ins(%t : tensor<4xi32>) outs(%into : tensor<4xi32>) {
  ^bb0(%a: i32, %b: i32):
    %none = arith.cmpi eq, %b, %nine : i32
    %s = arith.select %none, %b, %a : i32
    linalg.yield %s : i32
  } -> tensor<4xi32>"""
SNAPSHOT = "%t = bufferization.to_tensor %x : memref<4xi32>"
CHANGE = "affine.store %nine, %x[1] : memref<4xi32>"
FRESH = "%into = arith.constant dense<0> : tensor<4xi32>"
CAST = "%y = memref.cast %x : memref<4xi32> to memref<?xi32>"
BACK = """bufferization.materialize_in_destination %r in writable %x
  : (tensor<4xi32>, memref<4xi32>) -> ()"""
SNAPSHOTS = {
    "a writable twin": [SNAPSHOT, "%into = bufferization.to_tensor %x writable : memref<4xi32>"],
    "a twin through a view": [
        *(SNAPSHOT, CAST, "%u = bufferization.to_tensor %y writable : memref<?xi32>"),
        "%into = tensor.cast %u : tensor<?xi32> to tensor<4xi32>",
    ],
    "a later store": [SNAPSHOT, CHANGE, FRESH],
    "a later store, though restrict": [SNAPSHOT.replace(":", "restrict :"), CHANGE, FRESH],
    "a store through a view": [CAST, SNAPSHOT, "affine.store %nine, %y[1] : memref<?xi32>", FRESH],
    "a store in a loop": [SNAPSHOT, f"affine.for %i = 0 to 2 {{ {CHANGE} }}", FRESH],
    "a later fill": [SNAPSHOT, "linalg.fill ins(%nine : i32) outs(%x : memref<4xi32>)", FRESH],
}


def with_snapshot(lines, results):
    body, types = "\n".join(lines), ", ".join(["tensor<4xi32>"] * len(results))
    return f"""func.func @f(%x: memref<4xi32>) -> ({types}) {{
      %nine = arith.constant 9 : i32
      {body}
      return {", ".join(results)} : {types}
    }}"""


@pytest.mark.parametrize("case", SNAPSHOTS)
def test_a_tensor_keeps_the_values_that_its_buffer_had(case):
    text = with_snapshot([*SNAPSHOTS[case], REVERSE], ["%r"])
    np.testing.assert_array_equal(run(text, np.arange(4, dtype=np.int32)).results, [[3, 2, 1, 0]])


def test_a_tensor_outlives_a_result_that_goes_back_into_its_buffer():
    x = np.arange(4, dtype=np.int32)
    results = run(with_snapshot([SNAPSHOT, FRESH, REVERSE, BACK], ["%t"]), x).results
    np.testing.assert_array_equal([*results, x], [[0, 1, 2, 3], [3, 2, 1, 0]])


def test_a_tensor_of_a_buffer_that_no_longer_changes_costs_no_copy():
    def written(*lines):
        return run(with_snapshot([*lines, FRESH, REVERSE], ["%r"])).dram_write_bytes

    assert written(CHANGE, SNAPSHOT) < written(SNAPSHOT, CHANGE)


def fill_up_to(name):
    count = "%n" if name == "index" else "%count"
    cast = f"%count = arith.index_cast %n : {name} to index" * (name != "index")
    return f"""func.func @f(%n: {name}, %x: memref<256xi32>) {{
      %one = arith.constant 1 : i32
      {cast}
      affine.for %i = 0 to {count} {{ affine.store %one, %x[%i] : memref<256xi32> }}
      return
    }}"""


@pytest.mark.parametrize(("name", "bound"), [("index", 2**31), ("i8", 256), ("i16", -40000)])
def test_a_bound_that_its_type_cannot_hold_is_refused(name, bound):
    with pytest.raises(synapse.UserError, match=f"argument 0 is {bound}, which its"):
        synapse.run(fill_up_to(name), bound, None)


def test_a_constant_index_that_needs_64_bits_is_refused():
    text = """func.func @f() -> tensor<2xindex> {
      %c = arith.constant dense<[1, 4294967297]> : tensor<2xindex>
      return %c : tensor<2xindex>
    }"""
    with pytest.raises(synapse.UserError, match="32 bits, which 4294967297 does not fit"):
        synapse.run(text)


def view(result, source, size, shift, shape):
    return (
        f"%{result}_shift = arith.constant {shift} : index\n"
        f"%{result} = memref.view %{source}[%{result}_shift][]"
        f" : memref<{size}xi8> to memref<{shape}>"
    )


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("name", ["i8", "i16", "i32", "i64", "f32", "f64"])
def test_a_view_reads_and_writes_the_bytes_of_an_argument(name, engine):
    shape = f"2x3x{name}"
    text = f"""func.func @f(%bytes: memref<64xi8>, %new: memref<{shape}>) -> memref<{shape}> {{
      {view("old", "bytes", 64, 8, shape)}
      %saved = memref.alloc() : memref<{shape}>
      memref.copy %old, %saved : memref<{shape}> to memref<{shape}>
      memref.copy %new, %old : memref<{shape}> to memref<{shape}>
      return %saved : memref<{shape}>
    }}"""
    data = np.random.default_rng(0).integers(-100, 100, 64, np.int8)
    new, expected = (np.arange(-3, 3) * 41.5).astype(DTYPES[name]).reshape(2, 3), data.copy()
    window = expected[8:].view(DTYPES[name])[:6]
    saved, window[:] = window.tobytes(), new.ravel()
    assert run(text, data, new, engine=engine).results[0].tobytes() == saved
    np.testing.assert_array_equal(data, expected)


@pytest.mark.parametrize(
    ("name", "shift"), [("f32", 4), ("i32", 4), ("i16", 2), ("i8", 1), ("i64", 0), ("i32", 2)]
)
def test_views_of_one_allocation_share_its_bytes(name, shift):
    text = f"""func.func @f(%x: memref<4xf32>) -> memref<2x{name}> {{
      %bytes = memref.alloc() : memref<18xi8>
      {view("floats", "bytes", 18, 0, "4xf32")}
      {view("other", "bytes", 18, shift, f"2x{name}")}
      memref.copy %x, %floats : memref<4xf32> to memref<4xf32>
      return %other : memref<2x{name}>
    }}"""
    x = np.float32([1.1, -2.2, 3.3, -4.4])
    expected = np.frombuffer(x.tobytes(), DTYPES[name], 2, shift)
    np.testing.assert_array_equal(run(text, x).results, [expected])


def test_a_product_in_a_workspace_is_still_a_contraction():
    matrix = "memref<8x8xf32>"
    text = f"""func.func @f(%a: {matrix}, %b: {matrix}, %c: {matrix}) {{
      %bytes = memref.alloc() : memref<512xi8>
      %size = arith.constant 256 : index
      affine.for %half = 0 to 2 {{
        %shift = arith.muli %half, %size : index
        %tile = memref.view %bytes[%shift][] : memref<512xi8> to {matrix}
        memref.copy %a, %tile : {matrix} to {matrix}
      }}
      {view("second", "bytes", 512, 256, "8x8xf32")}
      linalg.matmul ins(%second, %b : {matrix}, {matrix}) outs(%c : {matrix})
      return
    }}"""
    a, b, c = np.random.default_rng(0).integers(-9, 9, (3, 8, 8)).astype(np.float32)
    expected = c + a @ b
    assert any(kernel.get("dataflow") for kernel in run(text, a, b, c).kernels)
    np.testing.assert_array_equal(c, expected)


def test_a_view_past_the_end_of_its_bytes_is_refused():
    text = f"""func.func @f(%bytes: memref<16xi8>) -> memref<4xf32> {{
      {view("v", "bytes", 16, 4, "4xf32")}
      return %v : memref<4xf32>
    }}"""
    with pytest.raises(synapse.UserError, match=":3: out of bounds: subscript 0 reaches 19"):
        synapse.run(text)


@pytest.mark.parametrize("name", ["sin", "exp", "log1p"])
def test_a_global_may_have_the_name_of_a_function(name):
    text = f"""memref.global "private" constant @{name} : memref<2xf64> = dense<[0.0, 1.0]>
    func.func @f(%i: memref<index>) -> f64 {{
      %table = memref.get_global @{name} : memref<2xf64>
      %at = memref.load %i[] : memref<index>
      %v = memref.load %table[%at] : memref<2xf64>
      %r = math.{name} %v : f64
      return %r : f64
    }}"""
    np.testing.assert_allclose(run(text, np.array(1, np.int32)).results, getattr(np, name)(1.0))
