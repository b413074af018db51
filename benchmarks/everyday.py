"""What users wait for, beside the first release in the same run; and how `ensemble` copes with wide tables."""

import io
import json
import statistics
import subprocess
import sys
import tarfile
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from harness import REAL_DATA, ROOT, measure, publish, table

from hvacbench import make_model

RELEASED, REPEATS, MILLION = "d6e9c53", 3, 10**6
MODELS = ["linear", "ann", "svm", "cart", "de-ann", "jade-ann", "ga-bp", "restart-ann", "ensemble"]
INPUTS = ["load_kw", "chw_return_c", "chw_supply_c", "chw_flow_raw", "cw_supply_c", "cw_return_c"]
IN_PYTHON = """
import sys, time, pandas, hvacbench
model, x = hvacbench.load_model(sys.argv[1]).predictor, pandas.read_csv("million.csv").to_numpy()
model.predict(x[:50_000])  # Loads the kernels.
start = time.perf_counter()
model.predict(x)
print(time.perf_counter() - start)
"""


def released_copy(folder):
    """Its source, with the two libraries that only it needs. It shares all the others."""
    archive = subprocess.run(["git", "archive", RELEASED], cwd=ROOT, capture_output=True, check=True).stdout
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(folder, filter="data")
    measure(sys.executable, "-m", "pip", "install", "--no-deps", "--target", folder, "loky", "charset-normalizer")
    return folder


def write_inputs(folder):
    plant, rng = REAL_DATA / "plants" / "esb.csv", np.random.default_rng(0)
    config = {"data": {"path": str(plant), "time": "time", "target": "total_kw", "inputs": INPUTS}, "models": MODELS}
    for name, settings in {"plant": config, "mistyped": config | {"validation": {"flods": 5}}}.items():
        (folder / f"{name}.yaml").write_text(json.dumps(settings), encoding="utf-8")
    log = pd.read_csv(plant)[INPUTS]
    scatter = rng.normal(0, 0.02, (MILLION, len(INPUTS))) * log.std().to_numpy()
    rows = (log.sample(MILLION, replace=True, random_state=0) + scatter).round(3)
    rows.to_csv(folder / "million.csv", index=False)
    rows[:1000].to_csv(folder / "thousand.csv", index=False)


def side_by_side(scratch):
    sides = {"released": released_copy(scratch / "source"), "ours": ROOT}
    example, errors = ROOT / "configs" / "chiller.yaml", []
    write_inputs(scratch)

    def command(side, *arguments, code=0):
        line = [str(argument).replace("SIDE", side) for argument in arguments]
        cost = measure(sys.executable, *line, cwd=scratch, code=code, watch=False, PYTHONPATH=str(sides[side]))
        return float(cost.output) if line[0] == "-c" else cost.seconds

    def compared(work, target, *arguments, code=0):
        """Each side runs once to compile and warm up. Then they take turns."""
        turns = [
            [command(side, *(str(own).replace("TURN", str(turn)) for own in arguments), code=code) for side in sides]
            for turn in range(REPEATS + 1)
        ]
        theirs, ours = map(statistics.median, zip(*turns[1:], strict=True))
        verdict = f"{target}: {'met' if theirs / ours >= target else '**missed**'}" if target else "none"
        return [work, theirs, ours, theirs / ours, verdict]

    hvacbench = "-m", "hvacbench"
    for side, source in sides.items():
        measure(sys.executable, "-m", "compileall", "-q", source / "hvacbench")
        command(side, *hvacbench, "fit", "plant.yaml", "--model", "ensemble", "--out", "SIDE.model")
    predict = *hvacbench, "predict", "SIDE.model"
    rows = [
        compared("`run`, the simulated example", 2, *hvacbench, "run", example, "--out", "SIDE-example-TURN"),
        compared("`run`, a real plant", 2, *hvacbench, "run", "plant.yaml", "--out", "SIDE-plant-TURN"),
        compared("The example again, with nothing changed", 3, *hvacbench, "run", example, "--out", "SIDE-example-0"),
        compared("`predict`, 1,000 rows", 2.5, *predict, "thousand.csv", "--out", "SIDE-few.csv"),
        compared("`predict`, a million rows", 3, *predict, "million.csv", "--out", "SIDE-many.csv"),
        compared("A million rows in Python, the warm predictor alone", 3, "-c", IN_PYTHON, "SIDE.model"),
        compared("Refusing a mistyped config", None, *hvacbench, "run", "mistyped.yaml", code=2),
    ]
    for name in ("example", "plant"):
        scores = [pd.read_csv(scratch / f"{side}-{name}-0" / "scores.csv").set_index("protocol") for side in sides]
        for protocol in ("kfold", "blocked"):
            theirs, ours = (own.loc[protocol].set_index("model")["rmse"][MODELS] for own in scores)
            errors.append([f"{name}, {protocol}", *(f"{ratio:.3f}" for ratio in ours / theirs)])
    return table(["Work", "0.1.0, s", "Now, s", "Times faster", "Target"], rows), table(["RMSE", *MODELS], errors)


def wide_fit(rows, inputs, levels):
    """Friedman's first function with noise of 1, and irrelevant inputs or a category that shifts it."""
    rng, count = np.random.default_rng([inputs, levels]), rows + 2000
    x = rng.random((count, inputs))
    y = 10 * np.sin(np.pi * x[:, 0] * x[:, 1]) + 20 * (x[:, 2] - 0.5) ** 2 + 10 * x[:, 3] + 5 * x[:, 4]
    y += rng.normal(size=count)
    if levels:
        level = np.arange(count) % levels
        x, y = np.hstack([x, np.eye(levels)[level]]), y + rng.normal(0, 5, levels)[level]
    start = time.process_time()
    model = make_model("ensemble").fit(x[:rows], y[:rows])
    return time.process_time() - start, float(np.sqrt(np.mean((model.predict(x[rows:]) - y[rows:]) ** 2)))


def wide_tables():
    wide_fit(500, 60, 0)  # Loads the kernels.
    pairs = {
        "20 to 200 inputs, 5,000 rows": [(5000, 20, 0), (5000, 200, 0)],
        "100 to 1,000 levels, 8,000 rows": [(8000, 5, 100), (8000, 5, 1000)],
    }
    rows = []
    for name, sizes in pairs.items():
        (before, _), (after, error) = (wide_fit(*size) for size in sizes)
        rows.append([name, before, after, after / before, error])
    return table(["`ensemble`", "Narrow, s", "Wide, s", "Growth (target 3)", "RMSE over the noise (target 1.25)"], rows)


def main(scratch):
    times, errors = side_by_side(scratch)
    publish(
        "everyday",
        "Everyday waits, beside the first release",
        f"Wall time of whole processes, as medians of {REPEATS} taken in turn with version 0.1.0 (commit {RELEASED}) "
        "on the same libraries. Both run the same nine models on the same splits, and write the report. The real "
        "plant is Vanderbilt's Engineering Science Building (hazrmard/EngineeringScienceBuilding), with 4,084 rows "
        "and six inputs. Each side predicts with its own `ensemble` of that plant, for simulated rows that are "
        "scattered around its log.",
        times,
        "Each RMSE as a multiple of that of 0.1.0. Training amplifies rounding, so the networks differ either way. "
        "`ensemble` has changed since; [its accuracy](accuracy.md) is measured over several seeds.",
        errors,
        "Processor time of one fit on simulated tables, of a kind that shaped the ensemble's narrowing:",
        wide_tables(),
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
