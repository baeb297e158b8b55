"""Kernels that the compiler was not tuned for, at awkward sizes on awkward arrays."""

import pytest
from loop_kernels import KERNELS

import synapse

KIB = "scratchpad.capacity_kib"
SETTINGS = [
    ((13, 11), synapse.Arch()),
    ((9, 7), synapse.Arch(array="1x1")),
    ((2, 3), synapse.Arch(array="2x2")),
    ((1, 1), synapse.Arch(array="3x5", topology="king_mesh")),
    ((10, 19), synapse.Arch(array="5x2", topology="ring", settings={"link_defaults.latency": 2})),
]


def assert_runs_on_the_array(text, arch):
    report = synapse.run(text, arch=arch)
    assert report.check == "pass", report.failures
    assert {nest["placed"] for nest in report.kernels} == {"array"}


@pytest.mark.parametrize("name", KERNELS)
def test_a_kernel_larger_than_the_scratchpad(name):
    assert_runs_on_the_array(KERNELS[name](37, 29), synapse.Arch(settings={KIB: 2}))


@pytest.mark.parametrize(("position", "name"), list(enumerate(KERNELS)))
def test_a_kernel_on_each_kind_of_array_in_turn(position, name):
    sides, arch = SETTINGS[position % len(SETTINGS)]
    assert_runs_on_the_array(KERNELS[name](*sides), arch)
