"""What the benchmarks share: peer environments, whole-process measurement and the results page."""

import itertools
import os
import platform
import subprocess
import sys
import tempfile
import threading
import time
import venv
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

import psutil

ROOT = Path(__file__).resolve().parents[1]
REAL_DATA = Path(os.environ.get("HVACBENCH_REAL_DATA", ROOT.parent / "shared" / "data"))
ENVIRONMENTS = Path(os.environ.get("HVACBENCH_PEER_ENVS", ROOT / "benchmarks" / ".envs"))
ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS"], "1")


def peer_python(name: str, *requirements: str) -> Path:
    """The interpreter of a peer's own environment, which is built on first use."""
    folder = ENVIRONMENTS / name
    python = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    stamp, wanted = folder / "requirements.txt", "\n".join(requirements)
    if not stamp.exists() or stamp.read_text(encoding="utf-8") != wanted:
        venv.create(folder, with_pip=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", "--no-compile", *requirements], check=True)
        stamp.write_text(wanted, encoding="utf-8")
    return python


@dataclass(frozen=True)
class Measured:
    seconds: float
    megabytes: float
    output: str


def _peak_bytes(process: psutil.Process, finished: threading.Event) -> int:
    """Looking for workers is the costly part, and would slow what is measured, so it is done twice a second."""
    peak, workers = 0, []
    for reading in itertools.count():
        with suppress(psutil.Error):  # A process ended between two readings.
            workers = workers if reading % 10 else process.children(recursive=True)
            peak = max(peak, sum(member.memory_info().rss for member in [process, *workers]))
        if finished.wait(0.05):
            break
    return peak


def measure(
    *command: object, cwd: Path | None = None, code: int = 0, watch: bool = True, **environment: str
) -> Measured:
    """Wall time of a whole process that must exit with `code`, and the peak of its and its workers' resident memory.

    Memory is read every 50 ms. That takes a little of a core, so without `watch` it is read only once.
    """
    with tempfile.TemporaryFile("w+", encoding="utf-8") as out, tempfile.TemporaryFile("w+", encoding="utf-8") as err:
        start, finished = time.perf_counter(), threading.Event()
        process = psutil.Popen(list(map(str, command)), cwd=cwd, env=os.environ | environment, stdout=out, stderr=err)
        with ThreadPoolExecutor(1) as watcher:
            if not watch:
                finished.set()
            peak = watcher.submit(_peak_bytes, process, finished)
            try:
                process.wait()
            finally:
                seconds = time.perf_counter() - start
                finished.set()
        out.seek(0)
        err.seek(0)
        if process.returncode != code:
            raise RuntimeError(f"{command} failed:\n{err.read()[-3000:]}")
        return Measured(seconds, peak.result() / 1e6, out.read())


def table(header: list[str], rows: list[list[object]]) -> str:
    """A Markdown table. Floats get three significant digits."""

    def cell(value: object) -> str:
        if not isinstance(value, float):
            return str(value)
        return f"{value:,.0f}" if abs(value) >= 100 else f"{value:#.3g}"

    return "\n".join(f"| {' | '.join(map(cell, row))} |" for row in [header, ["---"] * len(header), *rows])


def _processor() -> str:
    listing = Path("/proc/cpuinfo")
    lines = listing.read_text(encoding="utf-8").splitlines() if listing.exists() else []
    return next((line.split(":")[1].strip() for line in lines if line.startswith("model name")), platform.machine())


def publish(name: str, title: str, *paragraphs: str) -> None:
    """Write results/benchmarks/NAME.md, closing with the command and the machine, and print it."""
    libraries = ", ".join(f"{package} {version(package)}" for package in ["numpy", "numba", "pandas", "scikit-learn"])
    command = " ".join([f"python benchmarks/{Path(sys.argv[0]).name}", *sys.argv[1:]])
    machine = f"{_processor()}, {os.cpu_count()} cores, {platform.system()}, Python {platform.python_version()}"
    page = "\n\n".join([f"# {title}", *paragraphs, f"Made by `{command}` on {machine}, {libraries}."]) + "\n"
    path = ROOT / "results" / "benchmarks" / f"{name}.md"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(page, encoding="utf-8")
    print(page)
