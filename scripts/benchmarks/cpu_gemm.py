"""The f32 1024x1024x1024 GEMM on the CPU: untiled, in each tiling, and in NumPy's BLAS."""

import functools
import json
import os
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from benchmarks._frame import measure, table
from synapse import tensor

SIDE = 1024
# The options of `tile`, and the values of B that its one build runs with.
TILINGS = [
    ({"dimensions": 1}, [256]),
    ({}, [64]),
    ({"registers": 4}, [16, 32, 64]),
    ({"registers": 8}, [32]),
]


def best_seconds(run: Callable[[], Any], repeats: int) -> float:
    def once() -> float:
        start = time.perf_counter()
        run()
        return time.perf_counter() - start

    return min(once() for _ in range(repeats))


def timings() -> Iterator[tuple[str, float]]:
    """BLAS goes last, since its idle threads spin."""
    x, y = np.random.default_rng(0).random((2, SIDE, SIDE), np.float32)
    a, b = tensor.input("a", ("M", "K")), tensor.input("b", ("K", "N"))
    kernel = tensor.Kernel([a, b], [a @ b])
    yield "untiled", best_seconds(functools.partial(kernel.build("cpu"), x, y), 1)
    products: list[Any] = []
    for options, blocks in TILINGS:
        function = kernel.tile("B", **options).build("cpu")
        for block in blocks:
            run = functools.partial(function, x, y, B=block)
            products += run()
            spelled = "".join(f", {key}={value}" for key, value in options.items())
            yield f'`tile("B"{spelled})`, B = {block}', best_seconds(run, 10)
    yield "NumPy", best_seconds(lambda: x @ y, 20)
    for product in products:
        np.testing.assert_allclose(product, x @ y, rtol=1e-4)


def rows(threads: int) -> Iterator[list[Any]]:
    # Both libraries read their thread count when they load.
    counts = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"], str(threads))
    seconds = measure(sys.executable, "-m", __name__, environment=counts).report
    for name, own in seconds.items():
        share = f"{seconds['NumPy'] / own:.0%}"
        yield [name, threads, 2e-9 * SIDE**3 / own, seconds["untiled"] / own, share]


def main() -> None:
    counts = sorted({1, len(os.sched_getaffinity(0))})
    columns = ["Kernel", "Threads", "GFLOP/s", "Speed / untiled", "Speed / NumPy's"]
    table(columns, (row for threads in counts for row in rows(threads)))


if __name__ == "__main__":
    print(json.dumps(dict(timings())))
