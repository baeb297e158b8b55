"""Runs jobs in local processes or on a Dask cluster."""

import itertools
import multiprocessing
import os
import re
import signal
import threading
import warnings
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, CancelledError, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import closing, contextmanager
from functools import partial
from importlib import metadata
from typing import TYPE_CHECKING

from tqdm import tqdm

from synapse._core import UserError, __version__
from synapse.sweeps.jobs import BUG, DIED, OK, OUT_OF_MEMORY, Job, Result, RunJob
from synapse.sweeps.store import Store

if TYPE_CHECKING:
    from distributed import Client

_CONNECT_SECONDS = 10
_OLDEST_DASK = (2025, 4)
_DISTRIBUTION = "synapse-cgra"
_MOST_SUBMITTED = 4096

Finished = Generator[tuple[Job, Result], None, None]
Workers = Callable[[Sequence[Job]], Finished]


def complete(
    jobs: Iterable[Job], title: str, store: Store, workers: Workers, progress: bool | None
) -> dict[Job, Result]:
    """Every job's result. Each is stored as soon as it is known."""
    known = {job: store.get(job) for job in dict.fromkeys(jobs)}
    results = {job: result for job, result in known.items() if result is not None}
    if len(results) == len(known):
        return results
    quiet = None if progress is None else not progress
    with closing(workers([job for job in known if job not in results])) as finished:
        for job, result in tqdm(
            finished, title, total=len(known), initial=len(results), unit="job", disable=quiet
        ):
            results[job] = result
            if _is_lasting(job, result):
                store.put(job, result)
    return results


def _is_lasting(job: Job, result: Result) -> bool:
    """A failed verification may be a missing tool's doing, and so is tried again."""
    if isinstance(job, RunJob) and job.verify:
        return bool(result["status"] == OK)
    return not result["status"].startswith((BUG, OUT_OF_MEMORY, DIED))


def _perform(job: Job) -> Result:
    return job()


@contextmanager
def open_workers(count: int, scheduler: str | None) -> Iterator[Workers]:
    """A Dask cluster's workers, or else `count` local processes, or one for each core."""
    if not scheduler:
        yield partial(_run_locally, count or len(os.sched_getaffinity(0)))
        return
    with _connect(scheduler) as client:
        try:
            yield partial(_run_on_cluster, client)
        except CancelledError:
            raise UserError(f"the scheduler at {scheduler} has gone; rerun to resume") from None


def _start_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)

    def end_with_parent() -> None:
        parent = multiprocessing.parent_process()
        assert parent
        parent.join()
        os._exit(1)

    threading.Thread(target=end_with_parent, daemon=True).start()


class _Lane:
    """One process and its share of the jobs. Neighbouring jobs reuse its placements and routes."""

    def __init__(self, share: Iterable[Job]) -> None:
        self.share = deque(share)
        self.pool = self._new_pool()

    def submit(self, job: Job) -> Future[Result]:
        try:
            return self.pool.submit(_perform, job)
        except BrokenProcessPool:
            self.pool = self._new_pool()
            return self.pool.submit(_perform, job)

    def take_half(self, other: "_Lane") -> None:
        for _ in range(-(-len(other.share) // 2)):
            self.share.appendleft(other.share.pop())

    @staticmethod
    def _new_pool() -> ProcessPoolExecutor:
        # Forking needs no `__main__` guard in the caller's script.
        return ProcessPoolExecutor(1, multiprocessing.get_context("fork"), _start_worker)


def _run_locally(count: int, jobs: Sequence[Job]) -> Finished:
    others = set(multiprocessing.active_children())
    count = min(count, len(jobs))
    lanes = [
        _Lane(jobs[len(jobs) * n // count : len(jobs) * (n + 1) // count]) for n in range(count)
    ]
    running: dict[Future[Result], tuple[_Lane, Job]] = {}
    retried: set[Job] = set()

    def advance(lane: _Lane) -> None:
        if not lane.share:
            lane.take_half(max(lanes, key=lambda other: len(other.share)))
        if lane.share:
            job = lane.share.popleft()
            running[lane.submit(job)] = lane, job

    try:
        for lane in lanes:
            advance(lane)
        while running:
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                lane, job = running.pop(future)
                if not isinstance(future.exception(), BrokenProcessPool):
                    yield job, future.result()
                elif job in retried:
                    yield job, {"status": DIED}
                else:
                    retried.add(job)
                    lane.share.appendleft(job)
                advance(lane)
    finally:
        for worker in set(multiprocessing.active_children()) - others:
            worker.terminate()
        for lane in lanes:
            lane.pool.shutdown()


@contextmanager
def _connect(address: str) -> Iterator["Client"]:
    cure = "run: pip install 'distributed>={}.{}'".format(*_OLDEST_DASK)
    try:
        from distributed import Client
    except ImportError:
        raise UserError(f"--scheduler needs Dask; {cure}") from None
    dask = metadata.version("distributed")
    if tuple(map(int, re.findall(r"\d+", dask)[:2])) < _OLDEST_DASK:
        raise UserError(f"--scheduler needs a newer Dask than {dask}; {cure}")
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise UserError(f"no Dask scheduler answers at {address}: {error}") from None
    with client:
        found = client.get_versions(packages=[_DISTRIBUTION])
        assert isinstance(found, dict)
        for name, versions in {address: found["scheduler"], **found["workers"]}.items():
            if versions["packages"][_DISTRIBUTION] != __version__:
                raise UserError(f"install {_DISTRIBUTION} {__version__} where {name} runs")
        if not found["workers"]:
            warnings.warn(f"{address} has no worker yet; waiting for one", stacklevel=1)
        yield client


def _run_on_cluster(client: "Client", jobs: Sequence[Job]) -> Finished:
    from distributed import KilledWorker, as_completed

    waiting = iter(jobs)
    running = {}
    done = as_completed(loop=client.loop)

    def submit(count: int) -> None:
        for job in itertools.islice(waiting, count):
            future = client.submit(_perform, job, pure=False)
            running[future] = job
            done.add(future)

    submit(_MOST_SUBMITTED)
    for future in done:
        try:
            result = future.result()
        except KilledWorker:
            result = {"status": DIED}
        yield running.pop(future), result
        submit(1)
