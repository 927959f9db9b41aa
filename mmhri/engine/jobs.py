"""Running the many short trainings of a table side by side."""

import multiprocessing
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from typing import Any

from tqdm import tqdm


def finished_jobs(
    work: Callable[..., Any], jobs: Sequence[tuple], processes: int
) -> Iterator[tuple[tuple, Any]]:
    """Call ``work(*job)`` for each job, and give each job with its result as it ends.

    A small model is bound by Python, so several processes can share one GPU.
    """
    if processes == 1:
        for job in tqdm(jobs, unit="run"):
            yield job, work(*job)
        return
    pool = ProcessPoolExecutor(processes, multiprocessing.get_context("spawn"))  # CUDA cannot fork
    try:
        started = {pool.submit(work, *job): job for job in jobs}
        for future in tqdm(as_completed(started), total=len(jobs), unit="run"):
            yield started[future], future.result()
    finally:
        pool.shutdown(cancel_futures=True)
