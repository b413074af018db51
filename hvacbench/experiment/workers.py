"""Where fits run."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import partial

from hvacbench.common import spread
from hvacbench.experiment.fitting import Job, Outcome, Sample, run_job

Record = Callable[[int, Outcome], None]
Backend = Callable[[Sample, Sequence[Job], Record], None]
"""Runs the jobs, and records each one's position and outcome as it finishes."""


@dataclass(frozen=True)
class LocalCores:
    jobs: int | None = None

    def __call__(self, sample: Sample, jobs: Sequence[Job], record: Record) -> None:
        spread(partial(run_job, sample), jobs, record, self.jobs, [__name__])


def open_backend(jobs: int | None, cluster: str | None) -> AbstractContextManager[Backend]:
    """This computer's cores, or the Dask scheduler at the address `cluster`."""
    if not cluster:
        return nullcontext(LocalCores(jobs))
    from hvacbench.experiment.cluster import cluster_backend

    return cluster_backend(cluster)
