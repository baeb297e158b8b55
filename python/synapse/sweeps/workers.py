"""Runs jobs in local processes or on a Dask cluster."""

import multiprocessing
import os
import signal
import threading
import warnings
from collections.abc import Iterable, Iterator
from concurrent.futures import CancelledError, Executor, ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager

from tqdm import tqdm

from synapse._core import UserError
from synapse.sweeps.jobs import BUG, OK, OUT_OF_MEMORY, Job, Result, RunJob
from synapse.sweeps.store import Store

_CONNECT_SECONDS = 10


def _start_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)

    def end_with_parent() -> None:
        parent = multiprocessing.parent_process()
        assert parent
        parent.join()
        os._exit(1)

    threading.Thread(target=end_with_parent, daemon=True).start()


@contextmanager
def local_workers(count: int) -> Iterator[Executor]:
    others = set(multiprocessing.active_children())
    # Forking needs no `__main__` guard in the caller's script.
    pool = ProcessPoolExecutor(
        count or len(os.sched_getaffinity(0)), multiprocessing.get_context("fork"), _start_worker
    )
    try:
        yield pool
    except BrokenProcessPool:
        raise UserError(
            "a worker died, perhaps for lack of memory; rerun to resume, with fewer --jobs"
        ) from None
    finally:
        for worker in set(multiprocessing.active_children()) - others:
            worker.terminate()
        pool.shutdown()


@contextmanager
def dask_workers(address: str) -> Iterator[Executor]:
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise UserError("--scheduler needs Dask; run: pip install distributed") from None
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise UserError(f"no Dask scheduler answers at {address}: {error}") from None
    with client:
        if not client.nthreads():
            warnings.warn(f"{address} has no worker yet; waiting for one", stacklevel=1)
        try:
            yield client.get_executor(pure=False)
        except KilledWorker:
            raise UserError(
                "a job killed each worker that tried it; give them more memory, and rerun to resume"
            ) from None
        except CancelledError:
            raise UserError(f"the scheduler at {address} has gone; rerun to resume") from None


def _is_lasting(job: Job, result: Result) -> bool:
    """A failed verification may be a missing tool's doing, and so is tried again."""
    if isinstance(job, RunJob) and job.verify:
        return bool(result["status"] == OK)
    return not result["status"].startswith((BUG, OUT_OF_MEMORY))


def _perform(job: Job) -> Result:
    return job()


def complete(
    jobs: Iterable[Job], store: Store, workers: Executor, title: str, progress: bool | None
) -> dict[Job, Result]:
    """Every job's result. Each is stored as soon as it is known."""
    known = {job: store.get(job) for job in dict.fromkeys(jobs)}
    results = {job: result for job, result in known.items() if result is not None}
    futures = {workers.submit(_perform, job): job for job in known if job not in results}
    bar = tqdm(
        as_completed(futures),
        title,
        total=len(known),
        initial=len(results),
        unit="job",
        disable=not futures or (None if progress is None else not progress),
    )
    for future in bar:
        job = futures[future]
        results[job] = future.result()
        if _is_lasting(job, results[job]):
            store.put(job, results[job])
    return results
