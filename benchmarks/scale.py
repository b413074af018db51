"""Commands and their Python equivalents as whole processes, by rows and inputs. `--year` times a year of minutes."""

import argparse
import json
import sys
import tempfile
from itertools import pairwise, product
from pathlib import Path

import numpy as np
import pandas as pd
from harness import measure, publish, table

from hvacbench.plant import simulate_chiller

ROWS, INPUTS = (1_000, 10_000, 100_000), (3, 7, 30)
COMMANDS = {
    "init": ("init log.csv --target kw --out draft.yaml", "h.init('log.csv', 'kw', 'python.yaml')"),
    "check": ("check log.yaml", "h.check('log.yaml')"),
    "run": ("run log.yaml --out run", "h.write_report(h.run('log.yaml'), 'python')"),
    "report": ("report run", "h.write_report(h.load_results('run'), 'python')"),
    "sensitivity": ("sensitivity log.yaml --seeds 2", "h.sensitivity('log.yaml', seeds=2)"),
    "grey-relation": ("grey-relation log.yaml", "h.grey_relation('log.yaml')"),
    "fit": ("fit log.yaml --model ensemble --out model", "h.fit('log.yaml', 'ensemble').save('python.model')"),
    "predict": ("predict model log.csv --out scored.csv", "h.predict('model', 'log.csv')"),
    "update": ("update model later.csv --out updated", "h.update('model', 'later.csv')"),
    "savings": ("savings log.yaml", "h.estimate_savings('log.yaml')"),
    "setpoints": ("setpoints log.yaml", "h.advise_setpoints('log.yaml')"),
}


def write_case(folder, rows, inputs):
    """A simulated two-year log that no model was tuned on, and a fifth as many later rows."""
    rng, count = np.random.default_rng([rows, inputs]), rows + rows // 5
    time = pd.date_range("2021-01-01", periods=count, freq=f"{2 * 525_600 // rows}min")
    season = np.cos(2 * np.pi * time.day_of_year.to_numpy() / 365)
    x = 20 + 2 * rng.normal(size=(count, inputs)) + np.outer(season, rng.uniform(2, 6, inputs))
    mixed = (x - 20) @ rng.normal(size=(inputs, 2)) / (3 * np.sqrt(inputs))
    kw = 100 + 2 * np.abs(x[:, 0] - 18) + 0.2 * (x[:, 1] - 21) ** 2 + 4 * np.tanh(mixed).prod(axis=1)
    names = ["outdoor_temp_c", *(f"point_{number}" for number in range(1, inputs))]
    log = pd.DataFrame(x, columns=names).assign(kw=kw + rng.normal(size=count)).round(3).assign(time=time)
    log[:rows].to_csv(folder / "log.csv", index=False)
    log[rows:].to_csv(folder / "later.csv", index=False)
    config = {
        "data": {"path": "log.csv", "target": "kw", "inputs": names, "time": "time", "simulated": True},
        "validation": {"folds": 2, "repeats": 1, "protocols": ["holdout", "blocked"]},
        "savings": {"baseline": ["2021-01-01", "2021-12-31"], "reporting": ["2022-01-01", "2022-12-31"]},
        "setpoints": {"controls": {"point_1": [10, 30]}, "by": "outdoor_temp_c"},
    }
    (folder / "log.yaml").write_text(json.dumps(config), encoding="utf-8")


def time_commands(commands, write, rows, inputs):
    """Each command's cost from the command line and from Python, in a folder that `write` has filled."""
    with tempfile.TemporaryDirectory() as folder:
        write(Path(folder), rows, inputs)
        for name, (arguments, call) in commands.items():
            forms = {
                "CLI": ["-m", "hvacbench", *arguments.split()],
                "Python": ["-c", f"import hvacbench as h; {call}"],
            }
            for interface, form in forms.items():
                cost = measure(sys.executable, *form, cwd=folder)
                print(f"{rows} x {inputs} {name} {interface}: {cell(cost)}", flush=True)
                yield (name, interface, inputs, rows), cost


def cell(cost):
    return f"{cost.seconds:.1f} s, {cost.megabytes:,.0f} MB"


def grid():
    costs = {key: cost for size in product(ROWS, INPUTS) for key, cost in time_commands(COMMANDS, write_case, *size)}
    lines = []
    for name, interface, inputs in product(COMMANDS, ("CLI", "Python"), INPUTS):
        series = [costs[name, interface, inputs, rows] for rows in ROWS]
        growth = [
            max(getattr(b, kind) / getattr(a, kind) for a, b in pairwise(series)) for kind in ("seconds", "megabytes")
        ]
        lines.append([f"`{name}`", interface, inputs, *map(cell, series), *(f"{factor:.1f}x" for factor in growth)])
    publish(
        "scale",
        "Time and memory by size",
        "Wall time and peak resident memory, workers included, of one whole process on simulated logs. The last two "
        "columns give the worst growth for ten times the rows; the target is at most 12x.",
        "To keep this benchmark short, the config has three splits (one hold-out and two blocks) and `sensitivity` two "
        "seeds; time grows in proportion to both. `run` has the default models, and `fit` takes `ensemble`. In Python, "
        "`run` and `report` write the report, and `predict`, `update`, `savings` and `setpoints` write nothing.",
        table(["Command", "From", "Inputs", *(f"{rows:,} rows" for rows in ROWS), "Time", "Memory"], lines),
    )


def year():
    with tempfile.TemporaryDirectory() as folder:
        log = simulate_chiller(525_600, seed=1, step="1min")
        log.to_csv(Path(folder, "year.csv"), index=False)
        data = {"path": "year.csv", "target": "total_kw", "inputs": list(log.columns[1:8]), "time": "timestamp"}
        Path(folder, "year.yaml").write_text(json.dumps({"data": data}), encoding="utf-8")
        cost = measure(sys.executable, "-m", "hvacbench", "run", "year.yaml", "--json", cwd=folder)
    summary = json.loads(cost.output)
    blocked = [[row["model"], row["rmse"], row["seconds"]] for row in summary["scores"] if row["protocol"] == "blocked"]
    publish(
        "year",
        "A year of one-minute data",
        f"The default experiment on 525,600 simulated rows of 7 inputs, {summary['fits']['trained']} fits and "
        f"the report, took {cost.seconds:,.0f} s. Peak resident memory, workers included, was "
        f"{cost.megabytes / 1000:.2f} GB; the target is 4 GB.",
        table(["Model", "Blocked RMSE, kW", "Seconds per fit"], blocked),
        "The report names the bounds that applied:",
        "\n".join(f"- {note}" for note in summary["notes"]),
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--year", action="store_true")
    if parser.parse_args().year:
        year()
    else:
        grid()
