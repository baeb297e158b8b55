"""Each limit of docs/limits.md is refused by name, in a process with little memory and time."""

import resource
from pathlib import Path

import pytest


def confine():
    resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))
    resource.setrlimit(resource.RLIMIT_CPU, (40, 40))


def function(body, size=8):
    return f"func.func @f(%a: memref<{size}xi32>) {{\n{body}\nreturn\n}}"


def nest(depth):
    loops = "".join(f"affine.for %i{level} = 0 to 2 {{\n" for level in range(depth))
    return function(
        f"{loops}%v = affine.load %a[0] : memref<8xi32>\n"
        f"affine.store %v, %a[%i{depth - 1}] : memref<8xi32>\n{'}' * depth}"
    )


def chain(length):
    steps = "".join(f"%v{n + 1} = arith.muli %v{n}, %v{n // 2} : i32\n" for n in range(length))
    return function(
        f"affine.for %i = 0 to 8 {{\n%v0 = affine.load %a[%i] : memref<8xi32>\n{steps}"
        f"affine.store %v{length}, %a[%i] : memref<8xi32>\n}}"
    )


def anchors(levels):
    lists = "".join(f"  a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(levels))
    return f"  a0: &a0 [0]\n{lists}"


TANGLE = """
func.func @f(%a: memref<1009x1013xi32>) {
  affine.for %i = 0 to 900 { affine.for %j = 0 to 900 {
  affine.for %k = 0 to 900 { affine.for %l = 0 to 900 {
    %v = affine.load %a[
      ((%i * 37 + %j * 101 + %l) mod 613 * 7 + (%k * 53 + %l * 11) floordiv 29) mod 1009,
      ((%j * 71 + %k * 13) mod 211 * 5 + (%i * 17 + %l * 3) floordiv 19) mod 1013
    ] : memref<1009x1013xi32>
    affine.store %v, %a[
      ((%k * 41 + %i * 97) mod 509 * 3 + (%j * 59 + %l * 7) floordiv 31) mod 1009,
      ((%l * 67 + %j * 23) mod 307 * 11 + (%k * 19 + %i) floordiv 13) mod 1013
    ] : memref<1009x1013xi32>
  }}}}
  return
}
"""
GEMM = "workloads: [gemm:2x2x2]\n"
VALUES = list(range(1, 600))
ARCH, SWEEP, MLIR = "arch --arch file", "explore file --out out", "run file"
CASES = {
    "array": ("arch --array 129x4", "", "from 1 to 128"),
    "scratchpad": ("arch --set scratchpad.capacity_kib=9999999", "", "from 1 to 262144"),
    "endless architecture": ("arch --arch /dev/zero", "", "limit of 16 MiB"),
    "deep architecture": (ARCH, "extensions: " + "[" * 100_000, "32 levels"),
    "expanding architecture": (ARCH, "extensions:\n" + anchors(12), "1000000 values"),
    "wide architecture": (ARCH, "".join(f"k{n}: 1\n" for n in range(20_000)), "1000 keys"),
    "kernel file": ("run huge", "", "limit of 1024 MiB"),
    "array file": ("run gemm:2x2x2 --in 0=huge", "", "limit of 4096 MiB"),
    "tensor": (MLIR, function("", 2**31), "elements"),
    "data": (MLIR, function("", 2**30), "2 GiB"),
    "loops": (MLIR, nest(21), "file:22: loops may nest 20 deep"),
    "brackets": (MLIR, nest(50_000), "more than 500 deep"),
    "operations": (MLIR, chain(20_000), "may be 4096 long"),
    "ISL": ("compile file", TANGLE, "ISL operations"),
    "endless sweep": ("explore /dev/zero --out out", "", "limit of 1 MiB"),
    "deep sweep": (SWEEP, "workloads: " + "[" * 100_000, "too deeply"),
    "runs": (
        SWEEP,
        f"{GEMM}sweep: {{main_memory.latency: {VALUES}, scratchpad.capacity_kib: {VALUES}}}",
        "limit is 250,000",
    ),
    "jobs": (SWEEP + " --jobs 99999", GEMM, "at most 1024"),
}


@pytest.mark.parametrize("line, text, message", CASES.values(), ids=CASES)
def test_past_a_limit(cli, line, text, message):
    Path("file").write_text(text)
    with open("huge", "wb") as sparse:
        sparse.truncate(5 << 30)
    assert message in cli.refusal(line, preexec_fn=confine)


def test_the_deepest_nest_runs(cli):
    Path("k.mlir").write_text(nest(20))
    assert cli.report("k.mlir")["check"] == "pass"


def test_more_loops_than_the_sequencer_holds_at_once(cli):
    copy = """affine.for %i = 0 to 1024 {{
      %x = affine.load %a{0}[%i] : memref<1024xi32>
      affine.store %x, %a{1}[1023 - %i] : memref<1024xi32>
    }}"""
    arguments = ", ".join(f"%a{n}: memref<1024xi32>" for n in range(61))
    body = "\n".join(copy.format(n, n + 1) for n in range(60))
    Path("k.mlir").write_text(f"func.func @f({arguments}) {{\n{body}\nreturn\n}}")
    report = cli.report("k.mlir --fuse off")
    assert report["check"] == "pass" and report["config_bytes"] > 8 * 4096
    assert [kernel["placed"] for kernel in report["kernels"]] == ["array"] * 60


def test_within_the_limits_memory_may_still_run_out(cli):
    assert "out of memory" in cli.refusal("run gemm:22000x22000x1", preexec_fn=confine)
