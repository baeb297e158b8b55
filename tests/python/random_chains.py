"""Seeded chains of linalg, tensor and TOSA operations, checked against NumPy.

`python tests/python/random_chains.py COUNT [FIRST_SEED]` runs many, and prints each that fails.
"""

import argparse
import faulthandler
import random
import sys
from collections import Counter

import linalg_steps
import tosa_steps
from tensor_program import Program, Unfit

import synapse

STEPS = tosa_steps.STEPS | linalg_steps.STEPS
#: A larger tensor ends its chain, which keeps every case quick.
MAX_ELEMENTS = 120


def extend(p, x, steps):
    """Adds a step on x, after a cast or a reshape where the step needs one."""
    name = p.rng.choice(list(steps))
    step = steps[name]
    if x.element not in step.elements:
        if p.rng.random() < 0.6 or not STEPS["tosa.cast"].accepts(x.array):
            raise Unfit
        x = tosa_steps.cast(p, x, p.rng.choice(step.elements))
    if x.rank not in step.ranks:
        x = tosa_steps.reshape(p, x, p.rng.choice([rank for rank in step.ranks if rank]))
    return p.take(name, step, x)


def chain(seed):
    """Two to five steps. Only TOSA's steps take dynamic sizes, so some chains have no others."""
    dynamic = random.Random(f"sizes {seed}").random() < 0.1
    p = Program(seed, dynamic=dynamic)
    families = [tosa_steps.STEPS] if dynamic else [tosa_steps.STEPS, linalg_steps.STEPS]
    name = p.rng.choice(list(p.rng.choice(families)))
    p.take_on_new_input(name, STEPS[name], p.rng.choice(STEPS[name].elements))
    length = p.rng.randint(2, 5)
    while len(p.steps) < length:
        # A rounded value could fall on either side of a later comparison, so it goes no further.
        inputs = [v for v in p.computed if not v.tolerance and v.array.size <= MAX_ELEMENTS]
        if not inputs:
            break
        x = inputs[-1] if p.rng.random() < 0.8 else p.rng.choice(inputs)
        with p.undoing_unfit_steps():
            extend(p, x, p.rng.choice(families))
    for value in p.computed:
        value.used &= p.rng.random() < 0.85
    return p


def check(seed):
    """Mostly on the smallest array, which compiles soonest."""
    chain(seed).check(arch=synapse.Arch(array=(4, 4) if seed % 10 == 0 else (2, 2)))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("count", type=int)
    parser.add_argument("first_seed", type=int, nargs="?", default=0)
    options = parser.parse_args()
    faulthandler.enable()
    outcomes = Counter(right=0, refused=0, wrong=0)
    for seed in range(options.first_seed, options.first_seed + options.count):
        # After a crash, this is the last line.
        print(f"seed {seed}", end="\r", file=sys.stderr, flush=True)
        try:
            check(seed)
            outcomes["right"] += 1
        except synapse.UserError as error:
            outcomes["refused"] += 1
            print(f"seed {seed} is refused: {error}\n{chain(seed).text()}", flush=True)
        except Exception as error:
            outcomes["wrong"] += 1
            print(f"seed {seed} is wrong: {type(error).__name__}: {error}", flush=True)
    print(", ".join(f"{count} {outcome}" for outcome, count in outcomes.items()))
    return int(outcomes["right"] < options.count)


if __name__ == "__main__":
    sys.exit(main())
