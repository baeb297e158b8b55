"""Text that is deep or long in every way. It runs or is refused, and the process lives on."""

import numpy as np
import pytest

import synapse

MEMREF, TENSOR = "memref<8xi32>", "tensor<8xi32>"
MANY = 80_000


def function(body, before="", attribute="0"):
    """The body leaves an i32 in %r."""
    return f"""{before}
    func.func @f(%m0: {MEMREF}, %t0: {TENSOR}, %v0: i32, %c: i1) -> i32
        attributes {{a = {attribute}}} {{
      %i0 = arith.constant 1 : index
      {body}
      return %r : i32
    }}"""


def repeated(line, count):
    return "".join(line.format(old=n, new=n + 1) + "\n" for n in range(count))


def load(subscript, memref="%m0"):
    return f"%r = affine.load {memref}[{subscript}] : {MEMREF}"


def with_attribute(attribute, before=""):
    return function(load(1), before, attribute)


def views(count):
    line = f"%m{{new}} = memref.subview %m{{old}}[0] [8] [1] : {MEMREF} to {MEMREF}"
    return function(repeated(line, count) + load(1, f"%m{count}"))


def applications(count):
    line = "%i{new} = affine.apply affine_map<(d) -> (2 - d)>(%i{old})"
    return function(repeated(line, count) + load(f"%i{count}"))


def slices(count):
    line = f"%t{{new}} = tensor.extract_slice %t{{old}}[0] [8] [1] : {TENSOR} to {TENSOR}"
    return function(repeated(line, count) + f"%r = tensor.extract %t{count}[%i0] : {TENSOR}")


def sums(count):
    line = "%v{new} = arith.addi %v{old}, %v0 : i32"
    return function(repeated(line, count) + f"%r = arith.divsi %v{count}, %v0 : i32")


def conditions(count, inside=f"affine.store %v0, %m0[1] : {MEMREF}"):
    return "scf.if %c {\n" * count + inside + "}" * count


def calls(count, body):
    """`body` makes a function's body from its call of the one before."""
    signature = f"(%m0: {MEMREF}, %v0: i32, %c: i1)"
    call = f"func.call @g{{}}(%m0, %v0, %c) : ({MEMREF}, i32, i1) -> ()\n".format
    helpers = [f"func.func private @g0{signature} {{ {conditions(1)}\nreturn }}"]
    helpers += [
        f"func.func private @g{n + 1}{signature} {{ {body(call(n))}\nreturn }}"
        for n in range(count)
    ]
    return function(call(count) + load(1), "\n".join(helpers))


def aliases(first, step, count, last="#a"):
    return with_attribute(f"{last}{count}", first + "\n" + repeated(step, count))


OPERATORS, BRACKETS, CHAIN = "may have 4096 operators", "more than 500 deep", "may be 4096 long"
REFUSED = {
    "terms": (lambda: function(load("%i0" + " + %i0" * MANY)), OPERATORS),
    "factors": (lambda: function(load("%i0" + " * 1" * MANY)), OPERATORS),
    "remainders": (lambda: function(load("%i0" + " mod 7 floordiv 1" * MANY)), OPERATORS),
    "signs": (lambda: function(load("- " * MANY + "%i0")), OPERATORS),
    "grouped terms": (
        lambda: function(load("(" * 99 + "%i0" + (" + 0" * 999 + ")") * 99)),
        OPERATORS,
    ),
    "parentheses": (lambda: function(load("(" * MANY + "1" + ")" * MANY)), BRACKETS),
    "types": (lambda: with_attribute("tuple<" * MANY + "i32" + ">" * MANY), BRACKETS),
    "lists after a comment": (lambda: with_attribute("[" * MANY, "// " + "]" * MANY), BRACKETS),
    "lists after a string": (lambda: with_attribute(f'["{"]" * MANY}", {"[" * MANY}'), BRACKETS),
    "attribute aliases": (lambda: aliases("#a0 = 0", "#a{new} = [#a{old}]", MANY), "aliases nest"),
    "type aliases": (
        lambda: aliases("!a0 = i32", "!a{new} = tuple<!a{old}>", MANY, "!a"),
        "aliases nest",
    ),
    "doubled aliases": (lambda: aliases("#a0 = 0", "#a{new} = [#a{old}, #a{old}]", 60), "expands"),
    "views": (lambda: views(5000), CHAIN),
    "applications": (lambda: applications(5000), CHAIN),
    "slices": (lambda: slices(5000), CHAIN),
    "sums": (lambda: sums(5000), CHAIN),
    "regions through calls": (lambda: calls(30, lambda call: conditions(400, call)), BRACKETS),
    "doubled calls": (lambda: calls(30, lambda call: call * 2), "more than 1000000 operations"),
    "a value of itself": (
        lambda: function("%j = affine.apply affine_map<(d) -> (d + 1)>(%j)\n" + load("%j")),
        "depends on itself|does not dominate",
    ),
}
ACCEPTED = {
    "terms": (lambda: function(load("%i0" + " + %i0 - %i0" * 2000)), 11),
    "views": (lambda: views(4000), 11),
    "applications": (lambda: applications(4000), 11),
    "slices": (lambda: slices(4000), 21),
    "sums": (lambda: sums(4000), 4001),
    "conditions": (lambda: function(conditions(490) + load(1)), 7),
    "types": (lambda: with_attribute("tuple<" * 490 + "i32" + ">" * 490), 11),
    "aliases": (lambda: aliases("#a0 = 0", "#a{new} = [#a{old}]", 4000), 11),
    "brackets in text": (lambda: with_attribute(f'"\\"{"(" * 999}"', "// " + "<{" * 999), 11),
    "negative numbers": (lambda: with_attribute(f"dense<{[-1] * 9999}> : tensor<9999xi32>"), 11),
}


@pytest.mark.parametrize("case", REFUSED)
def test_what_is_too_deep_is_refused(case):
    make, message = REFUSED[case]
    with pytest.raises(synapse.UserError, match=message):
        synapse.run(make())


@pytest.mark.parametrize("case", ACCEPTED)
def test_what_is_just_within_the_limits_runs(case):
    make, expected = ACCEPTED[case]
    memref, tensor = np.arange(10, 18, dtype=np.int32), np.arange(20, 28, dtype=np.int32)
    report = synapse.run(make(), memref, tensor, 7, True, engine="cpu")
    assert (report.check, report.results) == ("pass", [expected])


def test_a_full_stack_in_mlir_is_an_error_too():
    # The limit on aliases does not follow a definition onto a second line.
    before = '#a0 = loc("f":1:1)\n' + repeated("#a{new} = loc\n(callsite(#a{old} at #a0))", 200_000)
    with pytest.raises(synapse.UserError, match="MLIR itself fails"):
        synapse.run(function("%r = arith.addi %v0, %r : i32 loc(#a200000)", before))
    assert synapse.run(sums(2), None, None, 7, None).results == [3]
