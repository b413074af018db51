"""Both papers' experiments on measured data and on the simulated examples, with the examples' own settings."""

import numpy as np
import pandas as pd
from harness import ENVIRONMENTS, REAL_DATA, ROOT, publish, table

import hvacbench

PLANTS = {"ibal": {"group": "test_day"}, "esb": {"time": "time"}, "singapore": {"time": "time"}}
EVOLVED = ("de-ann", "jade-ann", "ga-bp", "restart-ann")


def example(name, data=None, **changes):
    config = hvacbench.load_config(ROOT / "configs" / f"{name}.yaml").resolved()
    kept = {key: config[key] for key in ("name", "data", "metrics", "validation")}
    models = [entry for entry in config["models"] if "ensemble" not in entry]
    return kept | {"models": models} | ({"data": data} if data else {}) | changes


def plant(name):
    path = REAL_DATA / "plants" / f"{name}.csv"
    _, *inputs, target, _, _ = pd.read_csv(path, nrows=0).columns
    return example("chiller", {"path": str(path), "target": target, "inputs": inputs, **PLANTS[name]})


def campus():
    data = {"path": str(REAL_DATA / "buildings" / "campus-monthly.csv"), "target": "kwh", "time": "month"}
    return example("building", data | {"group": "building", "inputs": example("building")["data"]["inputs"]})


def run(name, config):
    return hvacbench.run(config, cache=ENVIRONMENTS / "papers-fits" / name)


def change(results, protocol, model, against):
    rows = results.comparisons.set_index(["protocol", "model", "against"])
    row = rows.loc[protocol, model, against]
    return f"{row.change:+.1f}% ({row.lower:+.0f} to {row.upper:+.0f}){'*' * (row.outcome in ('better', 'worse'))}"


def zhu():
    configs = {name: plant(name) for name in PLANTS} | {"simulated chiller": example("chiller")}
    runs = {name: run(name, config) for name, config in configs.items()}
    scores = {name: results.scores.set_index(["protocol", "model"])["rmse"] for name, results in runs.items()}
    models = list(scores["ibal"]["kfold"].index)
    cases = [(name, protocol) for protocol in ("kfold", "holdout", "blocked") for name in runs]
    errors = [[name, protocol, *scores[name][protocol]] for name, protocol in cases]
    for protocol in ("kfold", "holdout", "blocked"):
        ratios = np.log([scores[name][protocol] / scores[name][protocol, "ann"] for name in PLANTS])
        errors.append(["Real plants against ann", protocol, *(f"{r:+.1%}" for r in np.expm1(ratios.mean(axis=0)))])
    changes = [[n, p, *(change(runs[n], p, model, "ann") for model in EVOLVED)] for n, p in cases if p != "holdout"]
    ranked = hvacbench.sensitivity(configs["ibal"]).table
    shares = [[r.input, f"{r.garson:.1%} ± {r.garson_sd:.1%}", r.permutation] for r in ranked.itertuples()]
    return [
        "## Zhu et al.: RMSE",
        "Pooled over folds; `kfold` and `holdout` average three repeats. The last rows are geometric means.",
        table(["Table", "Protocol", *models], errors),
        "## Zhu et al.: change in RMSE per fold against ann",
        "With 95% intervals. A star marks a difference that the corrected t-test finds after Holm's adjustment.",
        table(["Table", "Protocol", *EVOLVED], changes),
        "## Zhu et al.: sensitivity of jade-ann on ibal",
        "Ten seeds. This is the one plant that has all seven of the paper's inputs.",
        table(["Input", "Eq. 15 share ± SD", "Rise in held-out RMSE when shuffled, kW"], shares),
    ]


def lu():
    configs = {"campus": campus(), "simulated buildings": example("building")}
    errors, grades, sizes = [], [], []
    for name, config in configs.items():
        results = run(name, config | {"validation": config["validation"] | {"repeats": 10}})
        scores = results.scores.set_index(["protocol", "model"])["mape"]
        errors += [[name, p, *scores[p], change(results, p, "ga-bp", "bp")] for p in ("holdout", "kfold", "blocked")]
        search = results.curves.query("kind == 'hidden'").pivot(index="step", columns="repeat", values="value")
        sizes.append([name, ", ".join(map(str, sorted(search.idxmin())))])
        found = hvacbench.grey_relation(config).table.query("group.isna() and normalisation == 'mean'")
        grades += [[name, row.input, row.grade, row.shuffled, row.shuffled_95] for row in found.itertuples()]
    return [
        "## Lu et al.: mean relative error, %",
        "Ten repeats of `holdout` (6 test rows) and `kfold`. `blocked` is by time.",
        table(["Table", "Protocol", *scores["kfold"].index, "RMSE per fold, ga-bp against bp"], errors),
        "## Lu et al.: hidden size",
        table(["Table", "Size chosen in each of ten hold-outs"], sizes),
        "## Lu et al.: grey relational grades",
        table(["Table", "Input", "Grade", "Shuffled mean", "Shuffled 95th percentile"], grades),
    ]


if __name__ == "__main__":
    credit = "The measured tables and their sources are listed in [the benchmark guide](../../docs/benchmarks.md)."
    publish("papers", "The papers' experiments, measured", credit, *zhu(), *lu())
