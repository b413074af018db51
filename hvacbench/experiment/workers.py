"""Running jobs on this computer's cores."""

import os
import signal
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from dataclasses import dataclass
from functools import cache

from joblib import Parallel, cpu_count, delayed

from hvacbench.errors import InputError
from hvacbench.experiment.fitting import Job, Outcome, Sample, run_job

Backend = Callable[[Sample, Sequence[Job]], Iterator[tuple[int, Outcome]]]
"""Gives each job's position and outcome, as they finish."""


@cache
def _serve(parent: int) -> None:
    """Make this worker leave Ctrl-C to its parent, and stop when the parent is killed."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


def _numbered(position: int, sample: Sample, job: Job, parent: int) -> tuple[int, Outcome]:
    if os.getpid() != parent and os.getppid() == parent:
        _serve(parent)
    return position, run_job(sample, job)


def worker_count(jobs: int | None) -> int:
    """All cores, unless the user asks for fewer."""
    return cpu_count() if jobs is None else max(min(jobs, 4 * cpu_count()), 1)


@dataclass(frozen=True)
class LocalCores:
    jobs: int | None = None

    def __call__(self, sample: Sample, jobs: Sequence[Job]) -> Iterator[tuple[int, Outcome]]:
        # Batches of one, so that a kill loses only the fits in flight.
        pool = Parallel(worker_count(self.jobs), return_as="generator_unordered", batch_size=1, pre_dispatch="4*n_jobs")
        try:
            yield from pool(delayed(_numbered)(position, sample, job, os.getpid()) for position, job in enumerate(jobs))
        except BrokenExecutor as error:
            raise InputError(
                "a worker process stopped, most likely for lack of memory. "
                "Finished fits are kept: run the same command again with --jobs 1."
            ) from error
