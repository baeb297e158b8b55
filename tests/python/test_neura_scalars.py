"""Branches, and Neura's scalar operations in their branching and their dataflow form."""

import re

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import synapse


def run(text, *arrays, **options):
    """`<i32>` stands for a predicated i32."""
    text = re.sub(r"(?<= |\()<(i\d+|index|!llvm\.ptr)>", r"!neura.data<\1, i1>", text)
    report = synapse.run(text, *arrays, no_host=True, **options)
    assert report.check == "pass", report.failures
    return report


@pytest.mark.parametrize(
    "operation, result, expected",
    [
        ('"neura.fadd_fadd"(%x, %y, %y) : (f32, f32, f32) -> f32', "f32", -3.5),
        ('"neura.fmul_fadd"(%x, %y, %x) : (f32, f32, f32) -> f32', "f32", -5),
        ('neura.fmin<"minnum">(%x, %y : f32) : f32 -> f32', "f32", -3),
        ('"neura.fdiv"(%y) {lhs_value = 6.0 : f32} : (f32) -> f32', "f32", -2),
        ('"neura.sub"(%n) {rhs_value = 2 : i32} : (i32) -> i32', "i32", 4),
        ('"neura.fcmp"(%x, %y) {cmpType = "gt"} : (f32, f32) -> i1', "i1", True),
        ('"neura.icmp"(%n) <{cmpType = "ult"}> {rhs_value = -1 : i32} : (i32) -> i1', "i1", True),
        ('"neura.cast"(%x) {cast_type = "f2i"} : (f32) -> i32', "i32", 3),
        ('"neura.cast"(%x) {cast_type = "fptosi"} : (f32) -> i32', "i32", 2),
        ('"neura.not"(%n) : (i32) -> i32', "i32", 0),
        ('"neura.or"(%n, %n) : (i32, i32) -> i32', "i32", 1),
        ('"neura.gep"(%n, %n) {strides = [4]} : (i32, i32) -> i32', "i32", 30),
        ("llvm.fsub %x, %y : f32", "f32", 5.5),
    ],
)
def test_operations(operation, result, expected):
    text = f"""func.func @f(%x: f32, %y: f32, %n: i32) -> {result} {{
  %r = {operation}
  return %r : {result}
}}"""
    assert run(text, 2.5, -3.0, 6).results[0] == expected


EUCLID = """func.func @gcd(%a: i32, %b: i32) -> i32 {{
  %zero = arith.constant 0 : i32
  {}
^test(%x: i32, %y: i32):
  %done = arith.cmpi eq, %y, %zero : i32
  {}
^step:
  %rest = arith.remsi %x, %y : i32
  {}
^end(%r: i32):
  return %r : i32
}}"""


@pytest.mark.parametrize("dialect", ["cf", "llvm", "neura"])
def test_branches(dialect):
    jump = "neura.br {} : i32, i32 to ^test"
    test = "neura.cond_br %done : i1 then %x : i32 to ^end else to ^step"
    if dialect != "neura":
        jump = dialect + ".br ^test({} : i32, i32)"
        test = dialect + ".cond_br %done, ^end(%x : i32), ^step"
    text = EUCLID.format(jump.format("%a, %b"), test, jump.format("%y, %rest"))
    assert run(text, 1071, 462).results[0] == 21


def test_a_graph_runs_in_waves_until_it_returns():
    text = """func.func @clear_to_zero(%p: !llvm.ptr) -> i32 attributes {accelerator = "neura"} {
  %start = "neura.grant_once"() <{constant_value = "%arg0"}> : () -> <!llvm.ptr>
  %none = "neura.grant_once"() <{constant_value = 0 : i32}> : () -> <i32>
  %p_back = neura.reserve : <!llvm.ptr>
  %at = neura.phi_start %start, %p_back : <!llvm.ptr>, <!llvm.ptr> -> <!llvm.ptr>
  %bits_back = neura.reserve : <i32>
  %bits = neura.phi_start %none, %bits_back : <i32>, <i32> -> <i32>
  %v = "neura.load"(%at) : (<!llvm.ptr>) -> <i32>
  %more = "neura.icmp"(%v) <{cmpType = "ne"}> {rhs_value = 0 : i32} : (<i32>) -> <i1>
  %end = "neura.not"(%more) : (<i1>) -> <i1>
  %result = neura.grant_predicate %bits, %end : <i32>, <i1> -> <i32>
  neura.return_value %result : <i32>
  %here = neura.grant_predicate %at, %more : <!llvm.ptr>, <i1> -> <!llvm.ptr>
  "neura.store"(%here) {lhs_value = -1 : i32} : (<!llvm.ptr>) -> ()
  %next = "neura.gep"(%here) {rhs_value = 1 : i32} : (<!llvm.ptr>) -> <!llvm.ptr>
  %all = "neura.or"(%bits, %v) : (<i32>, <i32>) -> <i32>
  %kept = neura.grant_predicate %all, %more : <i32>, <i1> -> <i32>
  neura.ctrl_mov %next -> %p_back : <!llvm.ptr> <!llvm.ptr>
  neura.ctrl_mov %kept -> %bits_back : <i32> <i32>
  neura.yield
}"""
    x = np.array([1, 4, 16, 0, 2], np.int32)
    assert run(text, x).results[0] == 21
    assert_array_equal(x, [-1, -1, -1, 0, 2])


def test_a_kernel_with_counters_and_a_predicated_sum():
    text = """func.func @sum(%x: memref<3x4xi32>, %start: i32) -> i32 {
  %r = neura.kernel inputs(%x : memref<3x4xi32>) iter_args_init(%start : i32) {
  ^bb0(%in: memref<3x4xi32>, %init: i32):
    %first = "neura.grant_once"() <{constant_value = "%iter_arg_init0"}> : () -> <i32>
    %back = neura.reserve : <i32>
    %sum = neura.phi_start %first, %back : <i32>, <i32> -> <i32>
    %j = neura.counter attributes {counter_id = 1 : i32, lower_bound_value = 0 : index,
        step_value = 2 : index, upper_bound_value = 4 : index} -> <index>
    %i = neura.counter attributes {counter_id = 0 : i32, lower_bound_value = 1 : index,
        step_value = 1 : index, upper_bound_value = 3 : index} -> <index>
    %v = neura.load_indexed [%i, %j : <index>, <index>] {lhs_value = "%input0"} : <i32>
    %shifted = "neura.mul"(%sum) {rhs_value = 100 : i32} : (<i32>) -> <i32>
    %next = "neura.add"(%shifted, %v) : (<i32>, <i32>) -> <i32>
    neura.ctrl_mov %next -> %back : <i32> <i32>
    %counts = neura.extract_predicate %i : <index> -> <i1>
    %end = "neura.not"(%counts) : (<i1>) -> <i1>
    %result = neura.grant_predicate %sum, %end : <i32>, <i1> -> <i32>
    neura.return_value %result : <i32>
    neura.yield
  } : i32
  return %r : i32
}"""
    assert run(text, np.arange(12, dtype=np.int32).reshape(3, 4), 1).results[0] == 1_04_06_08_10


def test_a_kernel_with_a_counter_and_branches():
    text = """func.func @rectify(%x: memref<4xi32>) {
  neura.kernel inputs(%x : memref<4xi32>) {
  ^bb0(%in: memref<4xi32>):
    %c0 = "neura.constant"() <{value = 0 : index}> : () -> index
    %i = neura.counter from %c0 : index attributes {upper_bound_value = 4 : index,
        step_value = 1 : index} -> index
    %v = neura.load_indexed %in[%i : index] memref<4xi32> : i32
    %low = "neura.icmp"(%v) <{cmpType = "slt"}> {rhs_value = 0 : i32} : (i32) -> i1
    neura.cond_br %low : i1 then to ^clear else to ^end
  ^end:
    neura.yield
  ^clear:
    neura.store_indexed to %in[%i : index] memref<4xi32> {lhs_value = 0 : i32}
    neura.br to ^end
  }
  return
}"""
    x = np.array([3, -1, -7, 2], np.int32)
    run(text, x)
    assert_array_equal(x, [3, 0, 0, 2])


def test_a_hyperblock_runs_for_each_value_of_its_counters():
    text = """func.func @sum(%x: memref<4xi32>, %start: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %i = taskflow.counter from %c1 to %c4 step %c1 : index
  %j = taskflow.counter parent(%i : index) from %c0 to %c4 step %c1 : index
  %r = "taskflow.hyperblock"(%j, %start) ({
  ^bb0(%at: index, %sum: i32):
    %v = memref.load %x[%at] : memref<4xi32>
    %next = arith.addi %sum, %v : i32
    taskflow.hyperblock.yield iter_args_next(%next : i32) results(%next : i32)
  }) : (index, i32) -> i32
  return %r : i32
}"""
    assert run(text, np.arange(4, dtype=np.int32), 100).results[0] == 118


def test_only_the_chosen_function_must_be_readable():
    text = """func.func @good() -> i32 {
  %one = "neura.constant"() {value = 1 : i32} : () -> i32
  "neura.return"(%one) : (i32) -> ()
}
func.func @steered(%x: i32, %c: i1) {
  %y = "neura.true_steer"(%x, %c) : (i32, i1) -> i32
  return
}"""
    assert run(text, function="good").results[0] == 1
    with pytest.raises(synapse.UserError, match=r":6: neura.true_steer is not read; docs/neura-ir"):
        run(text, function="steered")
