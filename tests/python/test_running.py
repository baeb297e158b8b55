import pickle
import signal

import numpy as np
import pytest

import synapse


@pytest.fixture
def operands():
    a, b = np.arange(12, dtype=np.int32).reshape(3, 4), np.arange(20, dtype=np.int32).reshape(4, 5)
    return a, b, np.zeros((3, 5), np.int32)


def test_arrays_are_written_in_place(operands):
    a, b, c = operands
    report = synapse.run("gemm:3x5x4", a, b, c, arch=synapse.Arch(array=(2, 2)), engine="both")
    assert np.array_equal(c, a @ b)
    assert (report.check, report.macs) == ("pass", 60)
    assert report["cycles"] == report.cycles == report.engines["rtl"]["cycles"]


def test_views_and_wider_types(operands):
    a, b, _ = operands
    b = np.asfortranarray(b, ">i8")
    b.flags.writeable = False
    backing = np.full((6, 5), -1)
    synapse.run("gemm:3x5x4", a.tolist(), b, backing[::-2])
    assert np.array_equal(backing[::-2], a @ b) and (backing[::2] == -1).all()


def test_missing_arrays_get_random_data():
    a, b, c = synapse.run("gemm:3x5x4", seed=3).arguments
    assert a.any() and np.array_equal(c, a @ b)


def test_outputs_that_cannot_take_the_result_are_refused(operands):
    a, b, c = operands
    with pytest.raises(synapse.UserError, match="dtype=np.int32"):
        synapse.run("gemm:3x5x4", a, b, c.astype(np.float32))
    c.flags.writeable = False
    with pytest.raises(synapse.UserError, match="writes C, so it must be a writable"):
        synapse.run("gemm:3x5x4", a, b, c)
    with pytest.raises(TypeError, match="takes 3 arrays, and 2"):
        synapse.run("gemm:3x5x4", a, b)


def test_only_an_overlap_with_an_output_is_refused():
    a = np.arange(9, dtype=np.int32).reshape(3, 3)
    assert np.array_equal(synapse.run("gemm:3x3x3", a, a.T, None).arguments[2], a @ a.T)
    with pytest.raises(synapse.UserError, match="A and C overlap"):
        synapse.run("gemm:3x3x3", a, a.copy(), a[::-1])


def test_a_signal_interrupts_a_long_run():
    previous = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    signal.setitimer(signal.ITIMER_VIRTUAL, 0.5)
    with pytest.raises(KeyboardInterrupt):
        synapse.run("gemm:4096x4096x4096", check=False)
    signal.signal(signal.SIGVTALRM, previous)
    assert synapse.run("gemm:4x4x4").check == "pass"


def test_architectures(tmp_path):
    file = tmp_path / "a.yaml"
    file.write_text("cgra_defaults: {rows: 2}\ntile_defaults: {local_memory_words: 8}")
    with pytest.warns(UserWarning, match="a.yaml:2"):
        arch = synapse.Arch(file, topology="torus", settings={"scratchpad.banks": np.int64(4)})
    assert repr(arch) == "<Arch 4x2 torus>" and "in 4 banks" in str(arch)
    assert pickle.loads(pickle.dumps(arch)) == arch != synapse.Arch()
    with pytest.raises(ValueError, match="COLSxROWS"):
        synapse.Arch(array=(4, 4, 4))


def test_the_architectures_options_are_keywords(tmp_path):
    file = tmp_path / "a.yaml"
    file.write_text("cgra_defaults: {rows: 2}")
    assert synapse.run("gemm:4x4x4", arch=file).architecture == "4x2 mesh"
    slow = {"main_memory.bytes_per_cycle": 4}
    report = synapse.run("gemm:4x4x4", arch=file, array=(3, 3), topology="torus", settings=slow)
    assert (report.architecture, report.bytes_per_cycle) == ("3x3 torus", 4)
