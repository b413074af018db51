"""The ensemble's accuracy and fit time beside CatBoost and AutoGluon, each in its own environment and on one core.

Run it on a quiet machine: AutoGluon takes a quarter of an hour, and gives worse models if its time limit cuts it short.
"""

import argparse
import hashlib
import sys
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean, geometric_mean

import numpy as np
from accuracy_cases import CAMPUS_SEEDS, PLANTS, PROTOCOLS, building_cases, plant_cases, same_month_last_year
from harness import ENVIRONMENTS, ONE_THREAD, measure, peer_python, publish, table

FITS = Path(__file__).parent / "peers" / "accuracy_fits.py"
OURS = ("ensemble", "gradient-boosting", "random-forest")
OTHER_SEEDS = (1, 2, 3, 4)
PEERS = {
    "catboost": ("catboost>=1.2,<1.3", "pandas"),
    "autogluon": ("torch==2.13.0", "autogluon.tabular[lightgbm,catboost]==1.6.3"),
}
# The RMSEs of an earlier run of AutoGluon 1.6.3, with the same folds and settings. The targets were set against these.
RECORDED = {
    "ibal shuffled": 0.129,
    "ibal blocked": 0.165,
    "esb shuffled": 3.977,
    "esb blocked": 7.806,
    "singapore shuffled": 5.963,
    "singapore blocked": 7.014,
}

METHOD = f"""Every model has its default settings and one core. AutoGluon has its default preset and a 30 s limit,
without fastai and XGBoost, and runs on the plants only. Its "recorded" column is an earlier run with the same folds and
settings, against which the targets were set. Errors are pooled over the test rows of all folds. Each plant has five
fixed shuffled folds and five fixed blocks. `enb2012` has five shuffled folds (scikit-learn's `KFold`, seed 0), and
`campus` ten, for each of {CAMPUS_SEEDS} seeds. `cambridge` trains on 2015-16 and tests on 2017, with the building and
the month as inputs. Fit times are wall times after one untimed fit. The other seeds change only the ensemble's
`random_state`; on `campus` it draws nothing at random."""
SOURCES = """Data: `ibal`, NIST Intelligent Building Agents Laboratory (doi:10.18434/mds2-3058); `esb`, Vanderbilt
Engineering Science Building (hazrmard/EngineeringScienceBuilding); `singapore`, Kaggle "Chiller Energy Data";
`enb2012`, simulated buildings of Tsanas & Xifara 2012 (doi:10.24432/C51307); `campus`, Building Data Genome 1 (Miller &
Meggers 2017); `cambridge`, Langtry & Choudhary (doi:10.5281/zenodo.10955332)."""


@dataclass(frozen=True)
class Result:
    error: float
    seconds: float


def _result(tool, python, case, folder, reuse):
    """Fit the tool to each split of the case. Its answers stay in `folder`, under a name that the splits determine."""
    arrays = {"seeds": np.array([split.seed for split in case.splits])}
    for number, split in enumerate(case.splits):
        arrays |= {f"x{number}": split.x, f"y{number}": split.y, f"tested{number}": split.tested}
    digest = hashlib.sha256(b"".join(array.tobytes() for array in arrays.values())).hexdigest()[:16]
    path = folder / f"accuracy-{digest}.npz"
    if not (reuse and path.exists()):
        print(f"{tool}: {case.name}", file=sys.stderr)
        with tempfile.TemporaryDirectory() as scratch:
            np.savez(source := Path(scratch) / "splits.npz", **arrays)
            measure(python, FITS, tool, source, path, **ONE_THREAD)
    with np.load(path) as answers:
        numbers = range(len(case.splits))
        error = case.score([answers[f"predicted{number}"] for number in numbers])
        return Result(error, fmean(answers[f"seconds{number}"] for number in numbers))


def peer_results(peer, cases, reuse):
    python = peer_python(peer, *PEERS[peer])
    return {case.name: _result(peer, python, case, ENVIRONMENTS / peer, reuse) for case in cases}


def our_results(model, cases):
    with tempfile.TemporaryDirectory() as folder:
        return {case.name: _result(model, sys.executable, case, Path(folder), reuse=False) for case in cases}


def reseeded(cases, shift):
    """The same splits, with another seed for the model."""
    return [replace(case, splits=[replace(one, seed=one.seed + shift) for one in case.splits]) for case in cases]


def _ratio_targets(ours, theirs, run):
    ratios = {name: ours[name].error / error for name, error in theirs.items()}
    for protocol, limit in zip(PROTOCOLS, [0.92, 0.80], strict=True):
        mean = geometric_mean(ratios[f"{plant} {protocol}"] for plant in PLANTS)
        yield f"RMSE / AutoGluon's ({run}), {protocol} folds, geometric mean", mean, limit
    worst = max(ratios, key=ratios.get)
    yield f"RMSE / AutoGluon's ({run}), worst case: {worst}", ratios[worst], 1.03


def _targets(ours, results):
    """Each target's name, the ensemble's figure and the most that it may be."""
    autogluon = results["autogluon"]
    seconds = [sum(tool[name].seconds for name in autogluon) for tool in (ours, autogluon)]
    return [
        *_ratio_targets(ours, RECORDED, "recorded"),
        *_ratio_targets(ours, {name: result.error for name, result in autogluon.items()}, "this run"),
        ("Fit time / AutoGluon's, all plants", seconds[0] / seconds[1], 0.1),
        *(
            (f"{name}, RMSE against CatBoost's", ours[name].error, results["catboost"][name].error)
            for name in ["enb2012 Y1", "enb2012 Y2"]
        ),
        ("campus, MAPE %", ours["campus"].error, 7.5),
        ("cambridge, MAPE % against the same month last year", ours["cambridge"].error, same_month_last_year()),
    ]


def target_table(results, other_seeds):
    rows = []
    for (name, got, most), *others in zip(
        *(_targets(ours, results) for ours in [results["ensemble"], *other_seeds]), strict=True
    ):
        figures = [figure for _, figure, _ in others]
        spread = f"{min(figures):.3f} to {max(figures):.3f}; met by {sum(figure <= most for figure in figures)}"
        rows.append([name, f"{got:.3f}", f"{most:.3f}", "met" if got <= most else "**not met**", spread])
    return table(["Measure", "ensemble", "Target: at most", "Result", f"{len(other_seeds)} other seeds"], rows)


def error_table(results, cases):
    def row(case):
        errors = [found[case.name].error if case.name in found else None for found in results.values()]
        cells = ("" if error is None else f"{error:#.4g}" for error in [*errors, RECORDED.get(case.name)])
        return [case.name, case.metric, *cells]

    return table(["Table", "Error", *results, "autogluon, recorded"], [row(case) for case in cases])


def time_table(results, cases):
    rows = [
        [case.name, *(found[case.name].seconds if case.name in found else "" for found in results.values())]
        for case in cases
    ]
    return table(["Table", *results], rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--reuse-peers", action="store_true", help="use the peers' results from an earlier run, if any")
    parser.add_argument("--only-peers", action="store_true", help="run the peers and keep their results; write no page")
    options = parser.parse_args()
    plants = list(plant_cases())
    cases = [*plants, *building_cases()]
    peers = {
        "catboost": peer_results("catboost", cases, options.reuse_peers),
        "autogluon": peer_results("autogluon", plants, options.reuse_peers),
    }
    if options.only_peers:
        return
    results = {model: our_results(model, cases) for model in OURS} | peers
    other_seeds = [our_results("ensemble", reseeded(cases, shift)) for shift in OTHER_SEEDS]
    sections = ["## Targets", target_table(results, other_seeds), "## Errors", error_table(results, cases)]
    sections += ["## Seconds per fit", time_table(results, cases), "## Method", METHOD, SOURCES]
    publish("accuracy", "Accuracy beside CatBoost and AutoGluon", *sections)


if __name__ == "__main__":
    main()
