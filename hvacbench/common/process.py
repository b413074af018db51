"""Settings for a process that hvacbench owns: the command line and its workers, never a user's Python session."""

import atexit
import gc
import os

ONE_THREAD = dict.fromkeys(
    ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"], "1"
)
COLLECT_EVERY = 50_000


def prepare_process() -> None:
    """Call before loading the numerical libraries, which otherwise start threads that no fit uses.

    Loading them makes many lasting objects, and by default Python keeps searching those for garbage.
    """
    os.environ.update(ONE_THREAD)
    gc.set_threshold(COLLECT_EVERY)
    atexit.register(gc.freeze)
