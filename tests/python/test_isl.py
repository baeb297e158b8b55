"""The generated bindings of ISL."""

import copy
import pickle
import subprocess
import sys

import pytest

import synapse
from synapse import isl


def test_sets_and_maps_compose():
    triangle = isl.Set("[N] -> { S[i, j] : 0 <= j <= i < N }")
    rows = triangle.apply("{ S[i, j] -> A[i] }")
    assert rows == isl.Set("[N] -> { A[i] : 0 <= i < N }") and rows.get_tuple_name() == "A"
    assert int(isl.Set("{ [i, j] : 0 <= j <= i < 10 }").count_val()) == 55
    assert triangle & "{ S[i, i] }" <= triangle and (triangle - triangle).is_empty()
    assert triangle.dim(isl.DimType.SET) == 2
    assert isl.UnionSet(triangle).union("{ T[0] }").get_set_list().size() == 2


def test_affine_expressions_and_big_values():
    total = isl.Aff("{ [i] -> [(2i)] }") + "{ [i] -> [(i + 1)] }"
    assert total == isl.Aff("{ [i] -> [(3i + 1)] }")
    assert int(total.eval(isl.Set("{ [5] }").sample_point())) == 16
    assert int(isl.Val(2**100) * -3) == -3 * 2**100


def test_a_computed_schedule_becomes_an_ast():
    constraints = isl.ScheduleConstraints.on_domain("{ S[i] : 0 <= i < 4; T[i] : 0 <= i < 4 }")
    schedule = constraints.set_validity("{ T[i] -> S[j] }").compute_schedule()
    tree = isl.AstBuild.from_context("{ : }").node_from_schedule(schedule)
    assert tree.get_type() == isl.AstNodeType.BLOCK
    first, second = tree.block_get_children()
    assert "T(c0)" in first.to_C_str() and "S(c0)" in second.to_C_str()
    assert schedule.get_root().get_type() == isl.ScheduleNodeType.DOMAIN


def test_an_object_outlives_its_uses_and_never_changes():
    numbers = isl.Set("{ [i] : 0 <= i < 3 }")
    for _ in range(3):
        assert numbers.intersect(numbers).union("{ [7] }") != numbers
    assert pickle.loads(pickle.dumps(numbers)) == copy.deepcopy(numbers) == numbers
    with pytest.raises(TypeError, match="immutable"):
        numbers.__init__("{ [1] }")


def test_a_callback_sees_each_point_and_may_raise():
    numbers, seen = isl.Set("{ [i] : 0 <= i < 3 }"), []
    numbers.foreach_point(lambda point: seen.append(int(point.get_multi_val().get_at(0))))
    assert sorted(seen) == [0, 1, 2]
    with pytest.raises(ZeroDivisionError):
        numbers.foreach_point(lambda point: 1 / 0)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: isl.Set("{ [i] : i * i < 4 }"), "is no Set"),
        (lambda: isl.Set("{ [i] -> [j] }"), "is no Set"),
        (lambda: isl.Set("{ A[i] }") & "{ B[i, j] }", "isl_set_intersect"),
        (lambda: isl.Set("{ [i] }").lexmin(), "unbounded"),
        (lambda: isl.Set("{ [i] }").dim_min(3), "out of bounds"),
        (lambda: isl.Set("{ [i] }").dim_min(2**40), "out of range"),
        (lambda: isl.Schedule.from_domain("{ S[0] }").get_root().parent(), "no parent"),
        (lambda: isl.Schedule.from_domain("{ S[0] }").get_root().band_n_member(), "not a band"),
    ],
)
def test_an_error_is_an_exception(call, message, capfd):
    with pytest.raises(isl.Error, match=message) as raised:
        call()
    assert isinstance(raised.value, synapse.UserError)
    assert capfd.readouterr().err == ""


def test_a_wrong_type_never_reaches_isl():
    for wrong in (None, 3, isl.Map("{ [i] -> [i] }")):
        with pytest.raises(TypeError, match="expected an isl.Set"):
            isl.Set("{ [i] }").union(wrong)


def test_objects_are_freed_and_may_live_until_exit():
    script = """
import resource
from synapse import isl
kept = isl.Set("{ [i, j, k] : 0 <= k <= j <= i < 9 or 20 <= k <= j <= i < 30 }")
def peak(count):
    for _ in range(count):
        str(kept.product(kept))
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
print(peak(10), peak(3000))
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    before, after = map(int, done.stdout.split())
    assert after - before < 4096
