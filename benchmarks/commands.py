"""`diagnose`, `what-if`, `export`, tuning and forecasting as whole processes, at a usual size and at ten times that."""

import json
from itertools import product

import numpy as np
import pandas as pd
from harness import publish, table
from scale import cell, time_commands

import hvacbench
from hvacbench.plant import simulate_chiller, simulate_meter

ROWS, INPUTS = 2_400, 7
SIZES = [(ROWS, INPUTS), (10 * ROWS, INPUTS), (ROWS, 10 * INPUTS), (10 * ROWS, 10 * INPUTS)]
COMMANDS = {
    "`diagnose`": ("diagnose plant.yaml", "h.diagnose('plant.yaml')"),
    "`what-if`": (
        "what-if ensemble.model plant.csv --shift chw_supply_c=1 --shift cw_flow_m3_h=-1",
        "h.what_if('ensemble.model', 'plant.csv', {'chw_supply_c': 1, 'cw_flow_m3_h': -1})",
    ),
    "`export` to ONNX": ("export ensemble.model --out a.onnx", "h.export('ensemble.model', 'b.onnx')"),
    "`export` to a workbook": ("export ann.model --out a.xlsx", "h.export('ann.model', 'b.xlsx')"),
    "Tuning": ("fit tuned.yaml --out a.model", "h.fit('tuned.yaml').save('b.model')"),
    "Fitting a forecast": ("fit forecast.yaml --out forecast.model", "h.fit('forecast.yaml').save('c.model')"),
    "Forecasting a day": ("predict forecast.model latest.csv --out a.csv", "h.predict('forecast.model', 'latest.csv')"),
}


def with_points(log, count):
    """Further logged points, which wander and have no effect."""
    shocks = pd.DataFrame(np.random.default_rng(count).normal(size=(len(log), count))).add_prefix("point_")
    return log.join(20 + 10 * shocks.ewm(span=24).mean()).round(dict.fromkeys([*log.columns[1:], *shocks], 3))


def write_case(folder, rows, inputs):
    """Two simulated chillers by the hour, with two saved models; and a simulated office's meter."""
    chillers = [simulate_chiller(rows // 2, seed).assign(chiller=name) for seed, name in enumerate("AB")]
    plant = with_points(pd.concat(chillers, ignore_index=True).drop(columns="source"), inputs - 7)
    plant.to_csv(folder / "plant.csv", index=False)
    years = pd.concat([simulate_meter(seed, "hourly") for seed in (0, 1)], ignore_index=True)[: rows + 24]
    meter = with_points(years.assign(time=pd.date_range("2021-01-01", periods=len(years), freq="h")), inputs - 1)
    meter[:rows].to_csv(folder / "meter.csv", index=False)
    meter[rows:].assign(kwh=np.nan).to_csv(folder / "latest.csv", index=False)

    data = {"path": str(folder / "plant.csv"), "target": "total_kw", "time": "timestamp", "group": "chiller"}
    data |= {"inputs": list(plant.columns.drop(["timestamp", "total_kw", "chiller"])), "simulated": True}
    data["roles"] = {"load": "load_kw", "chw_supply": "chw_supply_c", "cw_supply": "cw_supply_c"}
    config = {"data": data, "validation": {"protocols": ["holdout"], "folds": 3, "repeats": 1}}
    metered = {"path": "meter.csv", "target": "kwh", "time": "time", "simulated": True}
    configs = {
        "plant": config,
        "tuned": config | {"models": [{"ann": {"hidden": [2, 4]}}]},
        "forecast": {
            "data": metered | {"inputs": list(meter.columns.drop(["time", "kwh"]))},
            "models": ["ensemble"],
            "forecast": {"horizon": "24h"},
            "validation": {"protocols": ["holdout"]},
        },
    }
    for name, settings in configs.items():
        (folder / f"{name}.yaml").write_text(json.dumps(settings), encoding="utf-8")
    for model in ("ensemble", "ann"):
        hvacbench.fit(config, model).save(folder / f"{model}.model")


def main():
    costs = {key: cost for size in SIZES for key, cost in time_commands(COMMANDS, write_case, *size)}
    lines = [
        [name, interface, *(cell(costs[name, interface, inputs, rows]) for rows, inputs in SIZES)]
        for name, interface in product(COMMANDS, ("CLI", "Python"))
    ]
    publish(
        "commands",
        "Diagnosing, what-if, export, tuning and forecasting",
        "Wall time and peak resident memory, workers included, of one whole process on simulated hourly logs: two "
        "chillers, and for the forecast an office's meter. The added inputs wander, and have no effect.",
        "`diagnose` writes its report only from the command line. `what-if` shifts two inputs of an `ensemble` over "
        "all its rows. ONNX is of that `ensemble`, and the workbook of an `ann`. Tuning is `fit` with two sizes of "
        "`ann` on three inner folds. The forecast is an `ensemble`, a day ahead. Each `fit` validates on one hold-out.",
        table(["Job", "From", *(f"{rows:,} rows, {inputs} inputs" for rows, inputs in SIZES)], lines),
    )


if __name__ == "__main__":
    main()
