"""The scheduling language: trees, dependences, transformations and ASTs."""

import subprocess

import pytest

import synapse
from synapse import isl
from synapse import polyhedral as P


def stencil():
    """A[i] = A[i - 1] + A[i + 1], in place, for each t."""
    with P.domain(
        "[T, N] -> { S[t, i] : 0 <= t < T and 0 < i < N - 1 }",
        reads="{ S[t, i] -> A[i - 1]; S[t, i] -> A[i + 1] }",
        writes="{ S[t, i] -> A[i] }",
    ) as schedule:
        P.band("{ S[t, i] -> [t, i] }")
    return schedule


def pipeline():
    """Make writes B[i], and then Use reads B[i] and B[i + 1]."""
    with (
        P.domain(
            "{ Make[i] : 0 <= i < 4; Use[i] : 0 <= i < 3 }",
            reads="{ Use[i] -> B[i]; Use[i] -> B[i + 1] }",
            writes="{ Make[i] -> B[i]; Use[i] -> C[i] }",
        ) as schedule,
        P.sequence(),
    ):
        with P.filter("{ Make[i] }"):
            P.band("{ Make[i] -> [i] }")
        with P.filter("{ Use[i] }"):
            P.band("[{ Use[i] -> [(i)] }]")
    return schedule


def trace(ast, tmp_path, **sizes):
    """Compiles the loops, and returns the instances in the order in which they run."""
    (tmp_path / "loops.c").write_text(
        """
int printf(const char*, ...);
#define min(a, b) ((a) < (b) ? (a) : (b))
#define max(a, b) ((a) > (b) ? (a) : (b))
#define floord(n, d) ((n) < 0 ? -((-(n) + (d) - 1) / (d)) : (n) / (d))
#define S(t, i) printf("S%d%d ", (int)(t), (int)(i))
#define Make(i) printf("M%d ", (int)(i))
#define Use(i) printf("U%d ", (int)(i))
"""
        + "".join(f"long {name} = {value};\n" for name, value in sizes.items())
        + f"int main() {{\n{ast}}}\n"
    )
    subprocess.run(["gcc", "loops.c", "-o", "loops"], cwd=tmp_path, check=True)
    return subprocess.check_output(tmp_path / "loops", text=True, timeout=60).strip()


def test_each_kind_of_dependence():
    pairs = {one.kind: one.pairs for one in stencil().dependences()}
    assert isl.Map("{ S[0, 1] -> S[0, 2] }").intersect_params(
        "[T, N] -> { : T = 1 and N = 4 }"
    ) <= (pairs["RAW"] & pairs["WAR"])
    assert pairs["WAW"] == isl.Map(
        "[T, N] -> { S[t, i] -> S[u, i] : 0 <= t < u < T and 0 < i < N - 1 }"
    )
    (raw,) = pipeline().dependences()
    assert (raw.kind, raw.buffer) == ("RAW", "B")
    assert raw.pairs == isl.Map("{ Make[i] -> Use[j] : 0 <= j < 3 and j <= i <= j + 1 }")
    assert pipeline().dependences("war") == []


@pytest.mark.parametrize(
    "step",
    [
        lambda s: s.interchange("S", "t", "i"),
        lambda s: s.tile("S", [4, 4]),
        lambda s: s.tile("S", ["B", "B"]),
        lambda s: s.reverse("S", "i"),
        lambda s: s.parallel("S", "i"),
        lambda s: setattr(s, "tree", isl.Schedule.from_domain(s.domain).get_root().child(0)
            .insert_partial_schedule("[{ S[t, i] -> [(i)] }, { S[t, i] -> [(t)] }]")
            .get_schedule()),
    ],
)  # fmt: skip
def test_an_illegal_step_names_a_dependence_and_a_pair(step):
    schedule = stencil()
    before = str(schedule)
    pair = r"RAW dependence on A: S\[0, \d\] must run before S\[\d, \d\] \(with T = \d, N = \d\)"
    with pytest.raises(synapse.UserError, match=pair):
        step(schedule)
    assert str(schedule) == before


def test_skewing_makes_tiles_legal_for_every_size(tmp_path):
    schedule = stencil().skew("S", "i", by="t").tile("S", ["B", "B"])
    assert schedule.loops("S") == ["t", "t + i"]
    assert trace(schedule.ast(), tmp_path, T=2, N=6, B=2) == "S01 S02 S11 S03 S04 S12 S13 S14"
    assert trace(schedule.ast(), tmp_path, T=2, N=5, B=9) == "S01 S02 S03 S11 S12 S13"
    assert "B" not in str(schedule.ast(tile_sizes={"B": 2}))


def test_a_symbolic_tile_of_a_loop_with_a_piecewise_end(tmp_path):
    with P.domain("[N] -> { Use[i] : 0 <= i < N and i < 3 }") as schedule:
        P.band("{ Use[i] -> [i] }")
    ast = schedule.tile("Use", "B").ast()
    assert trace(ast, tmp_path, N=9, B=2) == "U0 U1 U2"
    assert trace(ast, tmp_path, N=2, B=1) == "U0 U1"


def test_a_wavefront_is_parallel():
    schedule = stencil().skew("S", 1, by=0, factor=2).interchange("S", 0, 1).parallel("S", 1)
    assert "// parallel" in str(schedule)


def test_a_shift_makes_fusion_legal_and_distribution_undoes_it(tmp_path):
    schedule = pipeline()
    with pytest.raises(synapse.UserError, match=r"on B: Make\[1\] must run before Use\[0\]"):
        schedule.fuse("Make", "Use")
    schedule.shift("Use", "i", 1).fuse("Make", "Use")
    for splitting in ("default", "atomic", "separate"):
        assert trace(schedule.ast(splitting=splitting), tmp_path) == "M0 M1 U0 M2 U1 M3 U2"
    assert "if" in str(schedule.ast(splitting="atomic"))
    assert "if" not in str(schedule.ast(splitting="separate"))
    assert trace(schedule.distribute("Use").ast(), tmp_path) == "M0 M1 M2 M3 U0 U1 U2"


def test_unrolling():
    assert "Make(0);\nMake(1);\nMake(2);\nMake(3);" in str(pipeline().unroll("Make", "i"))
    assert str(stencil().unroll("S", "i", 4)).count("S(") >= 4
    with pytest.raises(synapse.UserError, match="more than 256 copies"):
        stencil().unroll("S", "i")


def test_marks_and_options_of_the_ast():
    with (
        P.domain("[N] -> { S[i] : 0 <= i < N and i < 8 }") as schedule,
        P.band("{ S[i] -> [i] }"),
    ):
        P.mark("the body\nint x;")
    assert "min(" in str(schedule) and "// the body int x;\n" in str(schedule)
    loop = schedule.ast(context="[N] -> { : N > 8 }", counter_prefix="x")
    assert (loop.kind, loop.name, loop.values) == ("for", "x0", ["0", "x0 <= 7", "1"])
    assert loop.children[0].kind == "mark"


def test_a_tree_must_run_each_instance_once():
    instances = "{ S[i, j] : 0 <= i < 2 and 0 <= j < 2 }"
    with pytest.raises(synapse.UserError, match="a loop is missing"), P.domain(instances):
        P.band("{ S[i, j] -> [i] }")
    with (
        pytest.raises(synapse.UserError, match=r"leaves out S\[1, 0\]"),
        P.domain(instances),
        P.filter("{ S[0, j] }"),
    ):
        P.band("{ S[i, j] -> [j] }")
    with (
        pytest.raises(synapse.UserError, match=r"repeats S\[0, 0\]"),
        P.domain(instances),
        P.band("{ S[i, j] -> [i, j] }"),
    ):
        P.filter("{ S[i, j] }")
        P.filter("{ S[0, 0] }")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: P.band("{ S[i] -> [i] }"), "belongs inside"),
        (lambda: P.domain("{ S[0] }").statements, "after its `with` block"),
        (lambda: stencil().reverse("R", 0), "no statement 'R'; it has S"),
        (lambda: stencil().reverse("S", "k"), r"no loop k.*\[t, i\]"),
        (lambda: stencil().tile("S", [2, 2, 2]), "no loop 2"),
        (lambda: stencil().tile("S", []), "at least one size"),
        (lambda: stencil().skew("S", "t", by="i"), "only by a loop outside"),
        (lambda: stencil().shift("S", "t", 0.5), "whole number"),
        (lambda: stencil().distribute("S"), "no sequence"),
        (lambda: stencil().fuse("S", "S"), "already share"),
        (lambda: stencil().ast(splitting="none"), "default, atomic or separate"),
    ],
)
def test_a_mistake_is_explained(call, message):
    with pytest.raises(synapse.UserError, match=message):
        call()
