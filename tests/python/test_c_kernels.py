"""Kernels in C, C++ and LLVM IR, as their authors write them."""

import csv
import subprocess
from pathlib import Path

import numpy as np
import pytest
from conftest import ROOT
from numpy.testing import assert_allclose, assert_array_equal

import synapse

pytestmark = pytest.mark.usefixtures("cli")


def run(text, *arrays, name="k.c", **options):
    Path(name).write_text(text)
    report = synapse.run(name, *arrays, no_host=True, **options)
    assert report.check == "pass", report.failures
    return report


TWINS = {
    "gemv": """
void gemv(const int a[64 * 64], const int x[64], int y[64]) {
  for (int i = 0; i < 64; i++) {
    int sum = 0;
    for (int j = 0; j < 64; j++) sum += a[i * 64 + j] * x[j];
    y[i] = sum;
  }
}""",
    "fir": """
void fir(const int x[271], const int h[16], int y[256]) {
  for (int *out = y; out != y + 256; x++) {
    const int *sample = x + 15;
    int sum = 0;
    for (unsigned k = 0; k < 16; k++) sum += h[k] * *sample--;
    *out++ = sum;
  }
}""",
    "syrk": """
void syrk(int alpha, int beta, int a[20][16], int c[20][20]) {
  for (long i = 0; i < 20; i++)
    for (long j = 0; j <= i; j++) {
      int sum = beta * c[i][j];
      for (long k = 0; k < 16; k++) sum += alpha * a[i][k] * a[j][k];
      c[i][j] = sum;
    }
}""",
    "jacobi_2d": """
static inline void smooth(float from[32][32], float to[32][32]) {
  for (int i = 1; i < 31; i++)
    for (int j = 1; j < 31; j++)
      to[i][j] = (from[i][j] + from[i][j - 1] + from[i][j + 1] + from[i - 1][j] + from[i + 1][j])
                 * 0.2f;
}
void jacobi(float a[32][32], float b[32][32]) {
  int t = 2;
  while (t--) smooth(a, b), smooth(b, a);
}""",
    "triangular_solve": """
void solve(float l[32][32], float b[32], float x[32]) {
  for (int i = 0; i < 32; i++) {
    float left = b[i];
    for (int j = 0; j < i; j++) left -= l[i][j] * x[j];
    x[i] = left / l[i][i];
  }
}""",
}


@pytest.mark.parametrize("name", TWINS)
def test_an_affine_kernel_takes_the_cycles_of_its_twin_in_mlir(name):
    twin, ours = synapse.run(ROOT / f"mappings/kernels/{name}.mlir"), run(TWINS[name])
    assert ours.cycles <= 1.1 * twin.cycles
    for got, wanted in zip(ours.arguments, twin.arguments, strict=True):
        assert_allclose(got.ravel(), wanted.ravel(), rtol=1e-4)


def test_a_flat_product_gets_a_dataflow(cli):
    ours, twin = cli.report(f"{ROOT}/examples/c/gemm.c -D N=48"), cli.report("gemm:48x48x48")
    assert ours["kernels"][0]["dataflow"] and ours["cycles"] <= 1.1 * twin["cycles"]


def test_headers_macros_and_scalars_come_from_the_command_line(cli):
    Path("include").mkdir()
    Path("include/size.h").write_text("enum { kSize = 2 * HALF };")
    Path("k.c").write_text(
        '#include "size.h"\nvoid f(int n, float scale, float y[kSize]) {\n'
        "for (int i = n - 1; i >= 0; i--) y[i] = scale * i; }"
    )
    np.save("y.npy", np.full(8, 7, np.float32))
    cli("run k.c -I include -DHALF=4 --in 0=6 --in 1=0.1 --in 2=y.npy --out out")
    assert_array_equal(
        np.load("out/arg2.npy"), [*(np.float32(0.1) * np.arange(6, dtype=np.float32)), 7, 7]
    )


def test_a_pointer_has_the_extent_of_its_array():
    x = np.arange(37, dtype=np.int16)
    text = "long f(const short *x, int n) { long s = 0; while (n--) s += *x++; return s << 33; }"
    assert run(text, x, 37).results[0] == 666 << 33


def test_structs_tables_and_globals():
    text = """
struct point { short x, y; int weight; };
static const unsigned char kScale[4] = {1, 10, 100, 200};
int calls = 5;
int f(struct point p[6]) {
  int sum = 0;
  for (int i = 0; i < 6; i++) {
    p[i] = (struct point){i, -i, kScale[i & 3]};
    sum += p[i].weight + p[i].y;
  }
  return sum + ++calls;
}"""
    report = run(text)
    points = report.arguments[0].ravel().view([("x", "<i2"), ("y", "<i2"), ("weight", "<i4")])
    assert points.tolist() == [(i, -i, [1, 10, 100, 200][i % 4]) for i in range(6)]
    assert (report.results[0], report.arguments[1]) == (322 - 15 + 6, 6)


def test_unsigned_types_keep_their_range():
    x = np.array([250, 3], np.uint8)
    report = run("unsigned f(unsigned char x[2]) { x[1] -= 4; return -(unsigned)x[0]; }", x)
    assert (x.tolist(), report.results[0]) == ([250, 255], 2**32 - 250)


def test_a_function_of_libm_outside_the_loops_is_computed_once():
    text = """#include <math.h>
void f(float a, float y[32][32]) {
  float gain = expf(-a) / powf(2, a);
  for (int i = 0; i < 32; i++) for (int j = 0; j < 32; j++) y[i][j] = gain * fabsf(y[i][j]);
}"""
    y = np.full((32, 32), -3, np.float32)
    assert run(text, 0.5, y).operations < 3 * y.size
    assert_allclose(y, 3 * np.exp(-0.5) / 2**0.5, rtol=1e-6)


def test_cpp():
    text = """#include <algorithm>
#include <array>
namespace dsp { template <int N> int peak(const int (&x)[N]) {
  std::array<int, N> copy;
  std::transform(x, x + N, copy.begin(), [](int v) { return std::abs(v); });
  int best = 0;
  for (int v : copy) best = std::max(best, v);
  return best;
} }
int f(const int (&x)[8]) { return dsp::peak(x); }"""
    x = np.array([1, -9, 4, 0, 7, 2, -3, 5], np.int32)
    assert run(text, x, name="k.cpp", function="f").results[0] == 9


@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize("name", ["k.ll", "k.mlir"])
def test_llvm_ir_and_its_dialect(name, level):
    Path("k.c").write_text(
        "int f(int *x) { int s = 0; for (int i = 0; i < 40; i++) s += x[i] *= 3; return s; }"
    )
    subprocess.run(["clang-19", level, "-S", "-emit-llvm", "k.c"], check=True)
    subprocess.run(["mlir-translate-19", "--import-llvm", "k.ll", "-o", "k.mlir"], check=True)
    x = np.arange(40, dtype=np.int32)
    assert run(Path(name).read_text(), x, name=name).results[0] == 3 * 780
    assert_array_equal(x, 3 * np.arange(40))


def test_from_main_takes_the_data_of_the_first_call(cli):
    Path("k.c").write_text(
        "int bias; void f(int n, double *x) { for (int i = 0; i < n; i++) x[i] = x[i] / 4 + bias; }"
    )
    Path("main.c").write_text(
        "#include <stdlib.h>\nextern int bias; void f(int, double *);\n"
        "int main(int count, char **words) { int n = atoi(words[1]); bias = atoi(words[2]);\n"
        "double *x = malloc(n * sizeof *x); for (int i = 0; i < n; i++) x[i] = i;\n"
        "f(n, x); f(1, x); }"
    )
    cli("run k.c --source main.c --from-main '5 10' --f64-as-f32 --no-host --out out")
    assert_array_equal(np.load("out/arg1.npy"), [10, 10.25, 10.5, 10.75, 11])


def test_the_native_run_can_fail_the_check(cli):
    Path("k.c").write_text("int f(int a, int b) { return a / b; }")
    assert cli.report("k.c --in 0=7 --in 1=2")["check"] == "pass"
    (failure,) = cli.report("k.c --in 0=7 --in 1=0", status=1)["failures"]
    assert failure.startswith("compiled natively: ")


def test_a_stored_kernel_runs_without_its_source(cli):
    Path("k.c").write_text("int step = 3; void f(int y[4]) { while (*y < 50) *y += step; }")
    cli("compile k.c -o k.syn")
    Path("k.c").unlink()
    y = np.zeros(4, np.int32)
    assert synapse.run("k.syn", y, None).check == "pass" and y[0] == 51


@pytest.mark.parametrize(
    "text, message",
    [
        ("int g(int n) {\nreturn n ? g(n - 1) * n : 1; }", "k.c:2: g calls itself"),
        ("#include <stdlib.h>\nint f(int i) {\nint *p = malloc(8);\nreturn p[i]; }", "k.c:3: "),
        ('#include <stdio.h>\nvoid f(int i) {\nprintf("%d", i); }', "k.c:3: the kernel calls"),
        ("int g(int);\nint f(int i) {\nreturn g(i); }", "add its file with --source"),
        ("void f(int *x, int n) { x[n] = 1; }", "does not say how many elements"),
        ("void f(int x[4]) {\nfor (int i = 0; i <= 4; i++)\nx[i] = 0; }", "k.c:3: out of bounds"),
        ("void f(int **x) { x[0][0] = 1; }", "k.c:1: "),
        ("void f() { syntax }", "k.c does not compile"),
        ("void f() {} void g() {}", "choose a function with --function: f, g"),
        ("", "defines no function"),
    ],
)
def test_refusals(cli, text, message):
    Path("k.c").write_text(text)
    assert message in cli.refusal("run k.c")


def test_options_for_c_are_refused_elsewhere(cli):
    assert "are for C" in cli.refusal("run gemm:4x4x4 -D N=4")


def test_a_sweep_takes_a_kernel_in_c(cli):
    Path("sweep.yaml").write_text(f"workloads: [{ROOT}/examples/c/spmv.c]\nsweep: {{array: 2x2}}")
    cli("explore sweep.yaml --out out")
    (row,) = csv.DictReader(Path("out/results.csv").read_text().splitlines())
    assert int(row["cycles"]) == cli.report(f"{ROOT}/examples/c/spmv.c --array 2x2")["cycles"]
