"""What a search of their settings does to Zhu et al.'s three models, on the measured plants."""

import numpy as np
from harness import ENVIRONMENTS, publish, table
from papers import PLANTS, change, plant

import hvacbench

GRIDS = {
    "ann": {"hidden": [5, 15, 30]},
    "svm": {"C": [1, 10], "gamma": [None, 0.5, 2], "epsilon": [0.1, 0.03]},
    "cart": {"min_samples_leaf": [1, 5, 20, 50], "max_depth": [None, 4, 8]},
}
PAIRS = [["svm-tuned", "ann"], ["cart-tuned", "ann"], ["svm-tuned", "cart-tuned"]]
PROTOCOLS = ("kfold", "blocked")


def run(name):
    models = [entry for model, grid in GRIDS.items() for entry in (model, {model: {"label": f"{model}-tuned", **grid}})]
    validation = {"protocols": PROTOCOLS, "folds": 5, "repeats": 1, "compare": PAIRS}
    config = plant(name) | {"models": models, "validation": validation}
    return hvacbench.run(config, jobs=1, cache=ENVIRONMENTS / "tuning-fits" / name)


def usual_choice(results, protocol, model):
    chosen = results.chosen[(results.chosen.protocol == protocol) & (results.chosen.model == f"{model}-tuned")]
    by_setting = chosen.value.map(str).groupby(chosen.setting)
    return ", ".join(f"{setting} {values.mode()[0]}" for setting, values in by_setting)


if __name__ == "__main__":
    runs = {name: run(name) for name in PLANTS}
    scores = {name: results.scores.set_index(["protocol", "model"])["rmse"] for name, results in runs.items()}
    cases = [(name, protocol) for protocol in PROTOCOLS for name in PLANTS]
    errors = [[name, protocol, *scores[name][protocol]] for name, protocol in cases]
    for protocol in PROTOCOLS:
        ratios = np.log([scores[name][protocol] / scores[name][protocol, "ann"] for name in PLANTS])
        errors.append(["Against ann", protocol, *(f"{ratio:+.1%}" for ratio in np.expm1(ratios.mean(axis=0)))])
    publish(
        "tuning",
        "Tuning Zhu et al.'s models, measured",
        "Three measured plants, listed in [the benchmark guide](../../docs/benchmarks.md). Five shuffled and five "
        "blocked folds, with one seed. Each tuned fit searches five inner folds of the same kind. The lists were set "
        "once, before any score was seen, and are coarse: a wider search may gain more. None is the default.",
        table(["Model", "Searched"], [[model, f"`{grid}`"] for model, grid in GRIDS.items()]),
        "## RMSE",
        "Pooled over folds. The last rows are geometric means.",
        table(["Plant", "Protocol", *scores["ibal"]["kfold"].index], errors),
        "## Planned comparisons",
        "Change in RMSE per fold, with its 95% interval. A star marks a clear difference after Holm's adjustment.",
        table(
            ["Plant", "Protocol", *map(" against ".join, PAIRS)],
            [[name, protocol, *(change(runs[name], protocol, *pair) for pair in PAIRS)] for name, protocol in cases],
        ),
        "## The values most often chosen",
        table(
            ["Plant", "Protocol", *GRIDS],
            [[name, protocol, *(usual_choice(runs[name], protocol, m) for m in GRIDS)] for name, protocol in cases],
        ),
    )
