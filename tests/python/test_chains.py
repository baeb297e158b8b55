"""A quick slice of the random chains. SYNAPSE_CHAINS and SYNAPSE_FUZZ_SEED choose another."""

import os

import numpy as np
import pytest
import random_chains

FIRST = int(os.environ.get("SYNAPSE_FUZZ_SEED", 0))
COUNT = int(os.environ.get("SYNAPSE_CHAINS", 60))


@pytest.mark.parametrize("seed", range(FIRST, FIRST + COUNT))
def test_a_chain_gives_what_numpy_does(seed):
    random_chains.check(seed)


def test_chains_repeat_and_use_every_step():
    chains = [random_chains.chain(seed) for seed in range(700)]
    assert {name for chain in chains for name in chain.steps} == set(random_chains.STEPS)
    assert random_chains.chain(7).text() == chains[7].text()


def test_one_wrong_element_fails():
    chain = random_chains.chain(0)
    result = chain.results()[-1]
    result.array = np.array(result.array)
    result.array.flat[-1] = result.array.flat[-1] == 0
    with pytest.raises(AssertionError, match=f"{result.name} of"):
        chain.check()
