"""The chiller example as a whole process: against a script of the same experiment, and on one core and two."""

import json
import statistics
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from harness import ROOT, measure, peer_python, publish, table

import hvacbench
from hvacbench.experiment.plan import plan_experiment

SIX = ("ann", "svm", "cart", "de-ann", "jade-ann", "ga-bp")
EXAMPLE = ROOT / "configs" / "chiller.yaml"


def run(config, folder, *options, **environment):
    return measure(
        sys.executable, "-m", "hvacbench", "run", config, "--out", folder, *options, watch=False, **environment
    ).seconds


def median_run(config, folder, *options):
    return statistics.median(run(config, f"{folder}-{attempt}", *options) for attempt in range(3))


def variant(path, **changes):
    path.write_text(json.dumps(hvacbench.load_config(EXAMPLE).resolved() | changes), encoding="utf-8")
    return path


def against_the_script(scratch):
    config = hvacbench.load_config(EXAMPLE)
    plan, six = plan_experiment(config), [model.as_entry() for model in config.models if model.name in SIX]
    splits = {"roles": [s.roles for s in plan.splits], "shuffled": [s.protocol == "kfold" for s in plan.splits]}
    np.savez(scratch / "job.npz", x=plan.dataset.features.to_numpy(), y=plan.dataset.target.to_numpy(), **splits)
    python = peer_python("scripted", "mealpy", "torch==2.13.0", "torch-levenberg-marquardt", "scikit-learn")
    measure(python, "-c", "import mealpy, sklearn.svm, torch_levenberg_marquardt")  # Warms its byte code.
    peer = measure(python, ROOT / "benchmarks" / "peers" / "experiment_scripted.py", scratch / "job.npz", watch=False)
    ours = median_run(variant(scratch / "six.yaml", models=six), scratch / "six", "--jobs", 2)
    errors = pd.read_csv(scratch / "six-0" / "folds.csv").query("protocol == 'kfold'").groupby("model")["rmse"].mean()
    accuracy = [[name, errors[name], theirs] for name, theirs in json.loads(peer.output).items()]
    return ours, peer.seconds, table(["Mean shuffled RMSE, kW", "hvacbench", "Script"], accuracy)


def main(scratch):
    first = run(EXAMPLE, scratch / "first", NUMBA_CACHE_DIR=str(scratch / "empty"))
    run(EXAMPLE, scratch / "warm")
    ours, peer, accuracy = against_the_script(scratch)
    long = variant(scratch / "long.yaml", validation={"repeats": 18})
    one, two = (run(long, scratch / f"long-{jobs}", "--jobs", jobs) for jobs in (1, 2))
    start_up = statistics.median(measure(sys.executable, "-m", "hvacbench", "--help").seconds for _ in range(9))
    rows = [
        ["Six models, scripted", peer, "", ""],
        ["Six models, hvacbench with its reports", ours, f"{peer / ours:.1f}x the script", "20x"],
        ["The whole example, the first time after installing", first, "", ""],
        ["The example with 18 repeats, one core", one, "", ""],
        ["The example with 18 repeats, two cores", two, f"{one / two:.2f}x one core", "1.7x"],
        ["`--help`", start_up, "", "0.3 s"],
    ]
    publish(
        "experiment",
        "The chiller example, end to end",
        "Wall time of whole processes on the simulated chiller. Our six-model time is a median of "
        "three. The script uses scikit-learn, mealpy and torch-levenberg-marquardt on two cores, with the same 43 "
        "splits, network shape, stopping rule and 50 x 100 evolution budget. It writes no report.",
        table(["Work", "Seconds", "Ratio", "Target"], rows),
        "Both sides reach like errors, so the time is not bought with accuracy.",
        accuracy,
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
