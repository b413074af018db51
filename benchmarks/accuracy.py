"""The ensemble's accuracy and fit time, inside the data and beyond it, beside CatBoost and AutoGluon.

CatBoost runs in its own environment. AutoGluon's errors are recorded ones, unless `--autogluon` runs it again: that
takes a quarter of an hour on a quiet machine, and it gives worse models if its time limit cuts it short.
"""

import argparse
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean, geometric_mean

import numpy as np
from accuracy_cases import CAMPUS_SEEDS, beyond_cases, building_cases, plant_cases, same_month_last_year
from harness import ONE_THREAD, measure, peer_python, publish, table

FITS = Path(__file__).parent / "peers" / "accuracy_fits.py"
SEEDS = range(5)
PEERS = {
    "catboost": ("catboost>=1.2,<1.3", "pandas"),
    "autogluon": ("torch==2.13.0", "autogluon.tabular[lightgbm,catboost]==1.6.3"),
}
# RMSEs on the same splits, in the order of the cases. The targets were set against these.
AUTOGLUON = [0.129, 0.165, 3.977, 7.806, 5.963, 7.014]
AUTOGLUON_BEYOND = [1.173, 0.267, 0.307, 0.241, 28.56, 31.31, 22.92, 19.82, 36.30, 8.77, 6.49, 7.64]
RELEASED_BEYOND = [0.961, 0.243, 0.292, 0.164, 13.57, 9.24, 15.44, 12.93, 28.33, 5.01, 5.87, 8.23]

METHOD = f"""Every model has its default settings and one core. The ensemble's errors are the mean over {len(SEEDS)}
seeds, and the others have one. On the plants it is told the roles of its inputs, which the peers cannot
use; "no roles" is the same model without them. AutoGluon 1.6.3 had its default preset and a 30 s limit,
without fastai and XGBoost, and took 13 to 30 s a fit. "Released" is the ensemble at commit d6e9c53.
Both were recorded on the same splits.

Errors are pooled over the test rows of all folds. Each plant has five fixed shuffled folds and five
fixed blocks. Beyond the data, the test rows are those with the load above its 80th percentile, below
its 20th, or the condenser water above its 80th, or all but the first 15% of the rows. `enb2012` has
five shuffled folds (scikit-learn's `KFold`, seed 0), and `campus` ten, for each of {CAMPUS_SEEDS}
seeds. `cambridge` trains on 2015-16 and tests on 2017, with the building and the month as inputs. Times
are processor seconds to fit and to predict.

These tables and splits are among those that [shaped the ensemble's design](ablation.md), so expect less
on others."""
SOURCES = """Data: `ibal`, NIST Intelligent Building Agents Laboratory (doi:10.18434/mds2-3058); `esb`, Vanderbilt
Engineering Science Building (hazrmard/EngineeringScienceBuilding); `singapore`, Kaggle "Chiller Energy Data";
`enb2012`, simulated buildings of Tsanas & Xifara 2012 (doi:10.24432/C51307); `campus`, Building Data Genome 1 (Miller &
Meggers 2017); `cambridge`, Langtry & Choudhary (doi:10.5281/zenodo.10955332)."""


@dataclass(frozen=True)
class Result:
    error: float
    seconds: float = np.nan


def peer_result(peer, case):
    arrays = {"seeds": np.array(case.seeds)}
    for number, split in enumerate(case.splits()):
        arrays |= {f"{part}{number}": values for part, values in zip(["x", "y", "tested"], split, strict=True)}
    with tempfile.TemporaryDirectory() as scratch:
        source, path = Path(scratch, "splits.npz"), Path(scratch, "answers.npz")
        np.savez(source, **arrays)
        measure(peer_python(peer, *PEERS[peer]), FITS, peer, source, path, **ONE_THREAD)
        with np.load(path) as answers:
            numbers = range(len(case.tests))
            error = case.score([answers[f"predicted{number}"] for number in numbers])
            return Result(error, fmean(answers[f"seconds{number}"] for number in numbers))


def our_result(model, case, seeds=(0,), roles=True):
    start = time.process_time()
    error = fmean(case.error(model, seed, roles) for seed in seeds)
    return Result(error, (time.process_time() - start) / len(seeds) / len(case.tests))


def target_table(results, cases):
    def ratios(group, against, model="ensemble"):
        names = [case.name for case in cases if case.group == group]
        return {name: results[model][name].error / results[against][name].error for name in names}

    rows = []
    for group, against, most in [
        ("beyond", "released", 0.80),
        ("shuffled", "autogluon, recorded", 0.90),
        ("blocked", "autogluon, recorded", 0.78),
    ]:
        found = ratios(group, against)
        worst, mean = max(found, key=found.get), geometric_mean(found.values())
        without = geometric_mean(ratios(group, against, "ensemble, no roles").values())
        rows.append([f"{group}: RMSE / {against}", mean, most, f"{worst}, {found[worst]:.2f}", f"{without:.3f}"])
    for name, measure_, most in [
        *((name, "RMSE against CatBoost's", results["catboost"][name].error) for name in ["enb2012 Y1", "enb2012 Y2"]),
        ("campus", "MAPE %", 7.5),
        ("cambridge", "MAPE % against the same month last year", same_month_last_year()),
    ]:
        rows.append([f"{name}: {measure_}", results["ensemble"][name].error, most, "", ""])
    rows = [
        [name, f"{got:.3f}", f"{most:.3f}", "met" if got <= most else "**not met**", *rest]
        for name, got, most, *rest in rows
    ]
    return table(["Measure", "ensemble", "Target: at most", "Result", "Worst split", "No roles"], rows)


def result_table(results, cases, figure, style):
    figures = {
        tool: {name: getattr(result, figure) for name, result in found.items()} for tool, found in results.items()
    }
    shown = {
        tool: found for tool, found in figures.items() if any(np.isfinite(found.get(c.name, np.nan)) for c in cases)
    }
    rows = [
        [c.name, *(format(found[c.name], style) if c.name in found else "" for found in shown.values())] for c in cases
    ]
    return table(["Table", *shown], rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--autogluon", action="store_true", help="run AutoGluon again, beside its recorded errors")
    options = parser.parse_args()
    plants, beyond, buildings = list(plant_cases()), list(beyond_cases()), list(building_cases())
    inside, chillers, cases = [*plants, *buildings], [*plants, *beyond], [*plants, *beyond, *buildings]
    for case in (beyond[0], buildings[0]):  # So that no import or compilation is timed.
        case.error("ensemble"), case.error("gradient-boosting")
    results = {
        "ensemble": {case.name: our_result("ensemble", case, SEEDS) for case in cases},
        "ensemble, no roles": {case.name: our_result("ensemble", case, SEEDS, roles=False) for case in chillers},
        **{model: {case.name: our_result(model, case) for case in chillers} for model in ("gordon-ng", "doe2")},
        "gradient-boosting": {case.name: our_result("gradient-boosting", case) for case in cases},
        "catboost": {case.name: peer_result("catboost", case) for case in inside},
        "autogluon": {case.name: peer_result("autogluon", case) for case in plants if options.autogluon},
        "autogluon, recorded": {c.name: Result(e) for c, e in zip(chillers, AUTOGLUON + AUTOGLUON_BEYOND, strict=True)},
        "released": {case.name: Result(error) for case, error in zip(beyond, RELEASED_BEYOND, strict=True)},
    }
    sections = [
        "## Targets",
        "The first three are geometric means over the plants' splits.",
        target_table(results, cases),
    ]
    sections += ["## Errors", "RMSE, or MAPE in percent for `campus` and `cambridge`."]
    sections += [result_table(results, inside, "error", "#.4g"), "## Errors beyond the data"]
    sections += [result_table(results, beyond, "error", "#.4g"), "## Seconds per fit"]
    sections += [result_table(results, inside, "seconds", ".2f"), "## Method", METHOD, SOURCES]
    publish("accuracy", "Accuracy beside CatBoost and AutoGluon", *sections)


if __name__ == "__main__":
    main()
