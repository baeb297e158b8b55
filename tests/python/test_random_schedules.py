"""Random transformations: a legal one keeps the result, and only an illegal one is refused."""

import functools
import itertools
import random
import re

import numpy as np
import pytest
from backends import build, integers

import synapse
from synapse import polyhedral as P
from synapse import tensor

# For each statement: its loops' ranges, the element that it writes, and those that it reads. A
# leading loop `t` is shared. Every buffer is 8 x 8.
PROGRAMS = {
    "seidel": [("t 0 3, i 1 5, j 1 4", "A i,j", "A i-1,j", "A i,j+1", "A i+1,j-1")],
    "jacobi": [
        ("t 0 3, i 1 7", "B 0,i", "A 0,i-1", "A 0,i+1"),
        ("t 0 3, i 1 7", "A 0,i", "B 0,i-1", "B 0,i"),
    ],
    "gemm": [
        ("i 0 5, j 0 3", "C i,j", "A j,i"),
        ("i 0 5, j 0 3, k 0 4", "C i,j", "C i,j", "A i,k", "B k,j"),
    ],
    "chain": [
        ("i 0 6, j 0 5", "B i,j", "A i,j"),
        ("i 0 5, j 0 4", "C i,j", "B i+1,j", "B i,j+1"),
        ("i 0 5, j 0 5", "A i,j", "C i,j", "A i,j"),
    ],
}
PAIR = re.compile(r"(RAW|WAR|WAW) dependence on \w+: (\w+\[.*?\]) must run before (\w+\[.*?\])")


def loops_of(statement):
    return [loop.split() for loop in statement[0].split(",")]


def as_mlir(program):
    """Each value is a polynomial of those read, so that any wrong order changes it."""

    def element(access):
        buffer, subscripts = access.split()
        spaced = re.sub(r"([+-])", r" \1 ", re.sub(r"([a-z])", r"%\1", subscripts))
        return f"%{buffer}[{spaced}] : memref<8x8xi32>"

    def loop(name, first, end):
        return f"affine.for %{name} = {first} to {end} {{"

    shared = [one for one in loops_of(program[0]) if one[0] == "t"]
    arguments = ", ".join(f"%{name}: memref<8x8xi32>" for name in "ABC")
    lines = [f"func.func @f({arguments}) {{", "%v0 = arith.constant 3 : i32"]
    lines += [loop(*one) for one in shared]
    for statement in program:
        own = loops_of(statement)[len(shared) :]
        lines += [loop(*one) for one in own]
        for at, read in enumerate(statement[2:]):
            lines.append(f"%r{at} = affine.load {element(read)}")
            lines.append(f"%p{at} = arith.muli %v{at}, %v0 : i32")
            lines.append(f"%v{at + 1} = arith.addi %p{at}, %r{at} : i32")
        lines += [f"affine.store %v{len(statement) - 2}, {element(statement[1])}", "}" * len(own)]
    return "\n".join([*lines, "}" * len(shared), "return }"])


class Oracle:
    """Runs a program in Python, one instance at a time, in any order."""

    def __init__(self, program, schedule):
        self.cells = {}
        for name, statement in zip(schedule.statements, program, strict=True):
            loops = loops_of(statement)
            for point in itertools.product(*(range(int(a), int(b)) for _, a, b in loops)):
                indices = {loop[0]: value for loop, value in zip(loops, point, strict=True)}
                self.cells[f"{name}{list(point)}"] = [
                    (access[0], *eval(access[2:], {}, indices)) for access in statement[1:]
                ]
        self.source_order = order_of(schedule)
        assert set(self.source_order) == set(self.cells)
        self.conflicts = [
            (a, b)
            for a, b in itertools.combinations(self.source_order, 2)
            if self.cells[a][0] in self.cells[b] or self.cells[b][0] in self.cells[a]
        ]

    def broken_by(self, schedule):
        time = {instance: at for at, instance in enumerate(order_of(schedule))}
        return [(a, b) for a, b in self.conflicts if time[a] > time[b]]

    def run(self, arrays):
        buffers = dict(zip("ABC", arrays, strict=True))
        for instance in self.source_order:
            (target, *place), *reads = self.cells[instance]
            values = [int(buffers[name][i, j]) for name, i, j in reads]
            total = functools.reduce(lambda total, value: 3 * total + value, values, 3)
            buffers[target][tuple(place)] = (total + 2**31) % 2**32 - 2**31
        return arrays


def order_of(schedule):
    timed = []

    def add(point):
        name, indices, time = re.search(r"(\w+)\[(.*?)\] -> (\[.*?\])", str(point)).groups()
        timed.append((eval(time), f"{name}[{re.sub(r'[a-z0-9]+ = ', '', indices)}]"))

    schedule.tree.get_map().intersect_domain(schedule.domain).wrap().foreach_point(add)
    return [instance for _, instance in sorted(timed)]


def random_step(choice, schedule):
    statement = choice.choice(schedule.statements)
    depth = len(schedule.loops(statement))
    outer, inner = sorted(choice.sample(range(depth), 2))
    loop = choice.randrange(depth)
    sizes = [choice.choice([2, 3, "B"]) for _ in range(choice.randint(1, min(depth - loop, 2)))]
    return choice.choice(
        [
            ("interchange", statement, outer, inner),
            ("reverse", statement, loop),
            ("skew", statement, inner, outer, choice.choice([-1, 1, 2])),
            ("shift", statement, loop, choice.randint(-2, 2)),
            ("tile", statement, sizes, loop),
            ("unroll", statement, depth - 1, 2),
            ("parallel", statement, loop),
            ("fuse", statement, choice.choice(schedule.statements), loop + 1),
            ("distribute", statement, loop),
        ]
    )


def transform(kernel, oracle, choice, attempts=8):
    """Judges each verdict by the same step on a twin that knows no dependence."""
    schedule, taken, refused = kernel.schedule, [], 0
    for _ in range(attempts):
        step, *arguments = random_step(choice, schedule)
        twin = P.Schedule(schedule.tree)
        try:
            getattr(twin, step)(*arguments)
        except synapse.UserError:
            continue  # The tree has the wrong shape for it.
        broken = oracle.broken_by(twin)
        try:
            getattr(schedule, step)(*arguments)
        except synapse.UserError as error:
            pair = PAIR.search(str(error)).groups()[1:]
            assert pair in oracle.conflicts
            # The twin's order shows neither parallel loops nor tiles of every size.
            assert pair in broken or re.search("parallel loop|tiles of loop", str(error))
            refused += 1
        else:
            assert not broken, (taken, step, arguments)
            taken.append((step, *arguments))
    return taken, refused


def check_sequence(name, seed, targets):
    kernel = tensor.Kernel.from_mlir(as_mlir(PROGRAMS[name]))
    oracle = Oracle(PROGRAMS[name], kernel.schedule)
    taken, refused = transform(kernel, oracle, random.Random(f"{name} {seed}"))
    wanted = oracle.run(integers(*[(8, 8)] * 3))
    sizes = {"B": 1 + seed % 4} if any(s[0] == "tile" and "B" in s[2] for s in taken) else {}
    for target in targets:
        arrays = integers(*[(8, 8)] * 3)
        function = build(kernel, target)
        function(*arrays, **sizes)
        np.testing.assert_array_equal(arrays, wanted, f"{target}, seed {seed}: {taken}")
        assert target != "neura" or all(k["placed"] == "array" for k in function.report.kernels)
    return len(taken), refused


def test_a_block_that_skips_the_writing_launch_stores_only_what_it_holds():
    kernel = tensor.Kernel.from_mlir(as_mlir(PROGRAMS["jacobi"]))
    wanted = Oracle(PROGRAMS["jacobi"], kernel.schedule).run(integers(*[(8, 8)] * 3))
    kernel.schedule.shift("S0", 1, -1)
    kernel.schedule.tile("S0", [2], 1)
    kernel.schedule.fuse("S1", "S0", 2)
    arrays = integers(*[(8, 8)] * 3)
    build(kernel, "neura")(*arrays)
    np.testing.assert_array_equal(arrays, wanted)


@pytest.mark.parametrize("name", PROGRAMS)
def test_random_sequences(name):
    counts = [
        check_sequence(name, seed, ["cpu", "neura", *(["cuda"] if seed == 0 else [])])
        for seed in range(5)
    ]
    taken, refused = np.sum(counts, 0)
    assert taken >= 10 and refused >= 1
