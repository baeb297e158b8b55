"""Rendered code from the command line, and its runtimes."""

import ctypes.util
import json
import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from backends import shim_environment

import synapse
from synapse import tensor

ROOT = Path(__file__).resolve().parents[2]
KERNELS = ROOT / "mappings/kernels"
HAS_GPU = ctypes.util.find_library("cuda") is not None


@pytest.mark.parametrize("path", sorted(KERNELS.glob("*.mlir")), ids=lambda path: path.stem)
def test_each_example_equals_the_reference_on_the_cpu(path):
    assert synapse.run(path, engine="cpu").check == "pass"


@pytest.mark.parametrize(
    ("kernel", "language"),
    [
        ("gemm:70x33x19:f32", "cuda"),
        (KERNELS / "spmv.mlir", "cuda"),
        (KERNELS / "triangular_solve.mlir", "metal"),
        (KERNELS / "cnn.mlir", "metal"),
    ],
)
def test_emitted_gpu_code_equals_the_reference_on_the_shim(cli, kernel, language):
    source = cli(f"compile {kernel} --emit {language}").stdout
    done = cli(f"run {kernel} --engine cuda --json", env=os.environ | shim_environment(source))
    report = json.loads(done.stdout)
    assert report["check"] == "pass" and list(report["engines"]) == ["cuda"]


def test_an_old_gpu_gets_the_nvrtc_that_can_target_it(cli):
    env = os.environ | shim_environment(cli("compile gemm:4x4x4 --emit cuda").stdout)
    shim = Path(env["LD_LIBRARY_PATH"])
    for version in ("12", "11.2"):
        shutil.copy(shim / "libnvrtc.so.13", f"libnvrtc.so.{version}")
    env["LD_LIBRARY_PATH"] += f":{Path.cwd()}"
    line = "run gemm:4x4x4 --engine cuda"
    for capability in ("120", "61", "37"):
        assert "pass" in cli(line, env=env | {"GPU_SHIM_CAPABILITY": capability}).stdout
    message = cli.refusal(line, env=env | {"GPU_SHIM_CAPABILITY": "30"})
    assert "sm_30, which libnvrtc.so.13 or libnvrtc.so.12 or libnvrtc.so.11.2 cannot" in message


def test_a_wrong_gpu_result_fails_the_check(cli):
    source = cli("compile gemm:4x4x4 --emit cuda").stdout.replace(
        "= 0;\n      C_", "= 1;\n      C_"
    )
    cli("run gemm:4x4x4 --engine cuda", 1, env=os.environ | shim_environment(source))


def test_emitted_c_links_into_a_users_program(cli):
    cli("compile gemm:2x2x3 --emit c -o gemm.c")
    Path("main.c").write_text("""
int synapse_gemm_run(const int*, const int*, int*);
int main(void) {
  int a[] = {1, 2, 3, 4, 5, 6}, b[] = {1, 0, 0, 1, 1, 1}, c[] = {9, 9, 9, 9};
  return synapse_gemm_run(a, b, c) || c[0] != 4 || c[1] != 5 || c[2] != 10 || c[3] != 11;
}""")
    subprocess.run("gcc -std=c11 -pedantic-errors main.c gemm.c && ./a.out", shell=True, check=True)


def test_compiled_code_is_cached_and_a_damaged_entry_rebuilt(cli, tmp_path):
    def run():
        cli("run gemm:5x6x7 --engine cpu", env=os.environ | {"XDG_CACHE_HOME": str(tmp_path)})
        (library,) = tmp_path.glob("synapse/cpu/*/kernel.so")
        return library, library.stat().st_mtime_ns

    library, made = run()
    assert run() == (library, made)
    library.write_bytes(b"")
    assert run()[0].stat().st_size > 0


def test_a_forked_process_runs_threaded_code_after_its_parent():
    script = """
import os, signal, synapse
def check():
    return synapse.run("gemm:5x6x7", engine="cpu").check == "pass"
assert check()
if os.fork() == 0:
    signal.alarm(60)
    os._exit(not check())
assert os.wait()[1] == 0 and check()
"""
    subprocess.run(["python", "-c", script], env=os.environ | {"OMP_NUM_THREADS": "2"}, check=True)


def test_an_mlir_kernel_writes_in_place():
    kernel = tensor.Kernel.from_mlir(KERNELS / "prefix_sum.mlir")
    function = kernel.build("cpu")
    strided = np.ones(2048, np.int32)[::2]
    assert function(strided) == () and (strided == np.arange(1, 1025)).all()
    with pytest.raises(synapse.UserError, match="writable array of int32"):
        function(strided.astype(np.int8))


@pytest.mark.skipif(HAS_GPU, reason="this machine has a CUDA driver")
def test_cuda_with_no_driver_says_so(cli):
    assert "libcuda.so.1 cannot be loaded" in cli.refusal("run gemm:4x4x4 --engine cuda")


@pytest.mark.skipif(not HAS_GPU, reason="needs an NVIDIA GPU")
@pytest.mark.parametrize("kernel", ["gemm:300x257x129:f32", KERNELS / "cnn.mlir"])
def test_on_a_real_gpu(cli, kernel):
    assert cli.report(f"{kernel} --engine cuda")["check"] == "pass"


@pytest.mark.skipif(not shutil.which("nvcc"), reason="needs nvcc")
def test_nvcc_compiles_the_cuda(tmp_path):
    x, w = tensor.input("x", ("N", 2, "H", "W")), tensor.input("w", (4, 2, 3, 3))
    conv = tensor.conv2d(x, w, padding=1)
    whole = (x[:, :, :1, :1] * tensor.constant([0.5, np.inf, np.nan], "f32")).astype("i64")
    outputs = [tensor.softmax(tensor.max_pool2d(conv, 3, 2)), whole // whole[0], tensor.erf(x)]
    fused = tensor.Kernel([x, w], outputs, "fused").compute_at(conv, tile=(1, 1, 2, 2))
    a, b = tensor.input("a", ("M", "K"), "f64"), tensor.input("b", ("K", "N"), "f64")
    tiled = tensor.Kernel([a, b], [a @ b], "tiled").tile("B", registers=8)
    like_nvrtc = "#undef INFINITY\n#undef NAN\n"
    (tmp_path / "kernels.cu").write_text(like_nvrtc + fused.render("cuda") + tiled.render("cuda"))
    subprocess.run(["nvcc", "-cubin", "kernels.cu"], cwd=tmp_path, check=True)
    assert b"synapse_tiled_run1" in (tmp_path / "kernels.cubin").read_bytes()


def test_the_cuda_runtime_builds_alone(tmp_path):
    subprocess.run(["cmake", "-S", ROOT / "runtime/cuda", "-B", tmp_path, "-GNinja"], check=True)
    subprocess.run(["cmake", "--build", tmp_path], check=True)
    assert (tmp_path / "libsynapse_cuda.a").exists()
