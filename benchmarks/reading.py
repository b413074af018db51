"""`hvacbench check` against `pandas.read_csv` on a clean 20-column CSV, each as a whole process."""

import argparse
import json
import sys
import tempfile
from pathlib import Path
from statistics import median

import numpy as np
import pandas as pd
from harness import Measured, measure, publish, table

from hvacbench.report.delimited import write_csv

SENSORS = [f"sensor_{number}" for number in range(1, 19)]
READ_CSV = "import pandas; print(len(pandas.read_csv('log.csv', parse_dates=['time'])))"


def write_log(folder: Path, rows: int) -> None:
    """A simulated log at one minute, in which each sensor has a daily cycle and noise. Every column is used."""
    rng, minutes = np.random.default_rng(0), np.arange(rows)
    cycles = np.sin(2 * np.pi * minutes[:, None] / 1440 + rng.uniform(0, 6, len(SENSORS)))
    log = pd.DataFrame(50 + 20 * cycles + rng.normal(0, 3, cycles.shape), columns=SENSORS)
    log["total_kw"] = log["sensor_1"] * np.sqrt(log["sensor_2"]) + rng.normal(0, 10, rows)
    log = log.round(3)
    log.insert(0, "time", pd.date_range("2022-01-01", periods=rows, freq="min"))
    write_csv(log, folder / "log.csv")
    data = {"path": "log.csv", "time": "time", "target": "total_kw", "inputs": SENSORS}
    (folder / "log.yaml").write_text(json.dumps({"data": data}), encoding="utf-8")


def middle(runs: list[Measured]) -> tuple[float, float]:
    return median(run.seconds for run in runs), median(run.megabytes for run in runs)


def compare(rows: int, repeats: int) -> list[object]:
    with tempfile.TemporaryDirectory() as name:
        folder, ours, theirs = Path(name), [], []
        write_log(folder, rows)
        for _ in range(repeats):
            theirs.append(measure(sys.executable, "-c", READ_CSV, cwd=folder))
            ours.append(measure(sys.executable, "-m", "hvacbench", "check", "log.yaml", "--json", cwd=folder))
    if not json.loads(ours[0].output)["rows"]["used"] == int(theirs[0].output) == rows:
        raise RuntimeError("the two did not read the same rows")
    (seconds, megabytes), (peer_seconds, peer_megabytes) = middle(ours), middle(theirs)
    return [
        f"{rows:,}",
        seconds,
        peer_seconds,
        seconds / peer_seconds,
        megabytes,
        peer_megabytes,
        megabytes / peer_megabytes,
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=3)
    repeats = parser.parse_args().repeats
    header = ["Rows", "check, s", "read_csv, s", "Time ratio", "check, MB", "read_csv, MB", "Memory ratio"]
    publish(
        "reading",
        "Checking a large file",
        "`hvacbench check` reads a simulated CSV of a time column and 19 columns of numbers, looks for faults in every "
        "column and lays out the default splits. `pandas.read_csv` reads the same file and parses its dates. The aim "
        "at a million rows is at most twice the time and three times the memory.",
        table(header, [compare(rows, repeats) for rows in (100_000, 1_000_000)]),
        f"Wall time and peak resident memory of the whole process, start-up included: the median of {repeats} "
        "alternating runs.",
    )


if __name__ == "__main__":
    main()
