"""Where fits run: on this computer's cores, or on a Dask cluster, whose workers need no shared disk."""

import logging
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from functools import cache, partial
from queue import Empty, SimpleQueue
from typing import Any

from hvacbench.common import InputError, gist, limited_libraries, located, run_tasks
from hvacbench.experiment.fitting import Job, Outcome, Sample, run_job
from hvacbench.experiment.provenance import versions

CONNECT_SECONDS = 3
WORKERLESS_SECONDS = 30

Record = Callable[[int, Outcome], None]
Backend = Callable[[Sample, Sequence[Job], Record], None]
"""Runs the jobs, and records each one's position and outcome as it finishes."""


@dataclass(frozen=True)
class LocalCores:
    jobs: int | None = None

    def __call__(self, sample: Sample, jobs: Sequence[Job], record: Record) -> None:
        run_tasks(partial(run_job, sample), jobs, record, self.jobs, [run_job.__module__])


class ClusterError(Exception):
    """A fault of the cluster, which a portfolio must not take for one site's."""


@cache
def _stay_on_one_thread() -> None:
    """A worker runs several fits at once, and the first to finish must not lift the limit for the others."""
    limited_libraries()


def _hold(sample: Sample) -> Sample:
    return sample


def _run_remotely(job: Job, sample: Sample, expected: dict[str, str]) -> Outcome:
    for name, version in versions().items():
        if version != expected[name]:
            what = "another build of hvacbench" if name == "source" else f"{name} {version}, not {expected[name]}"
            raise InputError(f"a worker has {what}, which would change the numbers. Install the same versions there.")
    _stay_on_one_thread()
    return run_job(sample, job)


@dataclass(frozen=True)
class _Cluster:
    client: Any

    def __call__(self, sample: Sample, jobs: Sequence[Job], record: Record) -> None:
        done: SimpleQueue[Any] = SimpleQueue()
        with warnings.catch_warnings(action="ignore"):  # Dask advises scattering large data.
            # As a task, the table stays with the scheduler, which can hand it out again when a worker dies.
            table = self.client.submit(_hold, sample, pure=False)
            futures = self.client.map(_run_remotely, jobs, sample=table, expected=versions(), pure=False)
        positions = {future.key: position for position, future in enumerate(futures)}
        for future in futures:
            future.add_done_callback(done.put)
        for _ in futures:
            future = self._next(done)
            record(positions[future.key], self._outcome(future))

    def _next(self, done: SimpleQueue[Any]) -> Any:
        last_staffed = time.monotonic()
        while time.monotonic() - last_staffed < WORKERLESS_SECONDS:
            try:
                return done.get(timeout=1)
            except Empty:
                if self.client.status == "running" and self._has_workers():
                    last_staffed = time.monotonic()
        raise ClusterError(
            f"no worker for {WORKERLESS_SECONDS} s. Start one with `dask worker ADDRESS`, and run again."
        )

    def _has_workers(self) -> bool:
        try:
            return bool(self.client.nthreads())
        except OSError:
            return False

    def _outcome(self, future: Any) -> Outcome:
        try:
            return future.result()
        except InputError as error:
            raise ClusterError(str(error)) from error
        except Exception as error:
            raise ClusterError(
                f"the cluster lost a fit ({gist(error)}). Check that the scheduler and every worker are running and "
                "have hvacbench installed, then run again: finished fits are kept."
            ) from error


@contextmanager
def _connected(address: str) -> Iterator[_Cluster]:
    """Connect to the Dask scheduler at `address`, such as tcp://scheduler:8786."""
    with located(f"--cluster {address}"):
        try:
            from distributed import Client
        except ImportError as error:
            raise InputError('Dask is not installed. In the checkout, run: pip install ".[cluster]"') from error
        for logger in ("distributed", "distributed.client"):  # Their tracebacks would bury our message.
            logging.getLogger(logger).setLevel(logging.CRITICAL)
        try:
            with warnings.catch_warnings(action="ignore"):
                client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError, TypeError, RuntimeError) as error:
            raise InputError(
                "no Dask scheduler answers there. Check the address, and that `dask scheduler` is running."
            ) from error
    try:
        yield _Cluster(client)
    except ClusterError as error:
        raise InputError(f"--cluster {address}: {error}") from error
    finally:
        client.close()


def open_backend(jobs: int | None, cluster: str | None) -> AbstractContextManager[Backend]:
    """This computer's cores, or the Dask scheduler at the address `cluster`."""
    if not cluster:
        return nullcontext(LocalCores(jobs))
    return _connected(cluster)
