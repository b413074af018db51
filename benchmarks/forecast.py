"""Day-ahead forecasts of measured buildings, beside Chronos-2: python benchmarks/forecast.py

The peer's forecasts and processor time are kept beside its environment. Delete them to measure it again.
"""

import os
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import yaml
from forecast_cases import Case, cases
from harness import ENVIRONMENTS, ONE_THREAD, measure, peer_python, publish, table
from threadpoolctl import threadpool_limits

import hvacbench

PEER = "Chronos-2"
REQUIREMENTS = ("torch==2.13.0", "chronos-forecasting==3.0.0")
MODELS = ("persistence", "linear", "ensemble")
CONFIG = {"data": {"time": "time", "target": "load", "inputs": ["temp"]}, "forecast": {"horizon": "24h"}}


def chronos(case: Case) -> pd.DataFrame:
    kept = ENVIRONMENTS / "chronos-forecasts" / f"{case.name}.csv"
    if not kept.exists():
        python, script = peer_python("chronos", *REQUIREMENTS), Path(__file__).parent / "peers" / "forecast_chronos.py"
        kept.parent.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory() as scratch:
            case.table.assign(issue=case.issues * 1).to_csv(file := Path(scratch, "table.csv"), index=False)
            measure(python, script, file, kept, **ONE_THREAD)
    return pd.read_csv(kept, index_col="time", parse_dates=True)


def parts(case: Case) -> tuple[pd.DataFrame, pd.DataFrame]:
    is_past = case.table["time"] < case.start
    return case.table[is_past], case.table[~is_past]


def own(case: Case, model: str) -> pd.DataFrame:
    """Every day's forecast, from one fit."""
    (past, later), start = parts(case), time.process_time()
    saved = hvacbench.fit(CONFIG | {"data": CONFIG["data"] | {"path": past}}, model, jobs=1)
    return hvacbench.predict(saved, later).set_index("time").assign(seconds=time.process_time() - start)


def command_seconds(case: Case) -> float:
    """The processor time of `fit` and `predict` as commands, with their start-up."""
    with tempfile.TemporaryDirectory() as scratch:
        for name, rows in zip(("past.csv", "later.csv"), parts(case), strict=True):
            rows.to_csv(Path(scratch, name), index=False)
        config = CONFIG | {"data": CONFIG["data"] | {"path": "past.csv"}}
        Path(scratch, "c.yaml").write_text(yaml.safe_dump(config), encoding="utf-8")
        start = sum(os.times()[2:4])
        for words in ("fit c.yaml --model ensemble --jobs 1 --out m", "predict m later.csv --out p.csv"):
            measure(sys.executable, "-m", "hvacbench", *words.split(), cwd=Path(scratch), **ONE_THREAD)
        return sum(os.times()[2:4]) - start


def covered(found: pd.DataFrame, load: pd.Series) -> float:
    return 100 * float(load.between(*(found.loc[load.index, end] for end in ("lower", "upper"))).mean())


def scored(case: Case) -> dict[str, object]:
    found = {model: own(case, model) for model in MODELS} | {PEER: chronos(case)}
    every_day = found["ensemble"].dropna(subset=["load", "predicted"])["load"]
    load = every_day[every_day.index.isin(found[PEER].index)]
    errors = {
        name: float(np.sqrt(np.mean((rows["predicted"][load.index] - load) ** 2))) for name, rows in found.items()
    }
    return {
        "family": case.family,
        "name": case.name,
        **{model: errors[model] / errors[PEER] for model in MODELS},
        "rmse": errors[PEER],
        "covered": covered(found["ensemble"], every_day),
        "peer_covered": covered(found[PEER], load),
        "seconds": found["ensemble"]["seconds"].iloc[0],
        "peer_seconds": found[PEER]["seconds"].iloc[0],
        "peer_days": len(found[PEER]) / 24,
        "days": len(found["ensemble"]) / 24,
    }


def main() -> None:
    everything = list(cases())
    with threadpool_limits(1):
        own(everything[-1], "ensemble")  # Loading is not counted, on either side.
        scores = pd.DataFrame(map(scored, everything))
    families = scores.groupby("family", sort=False)
    summary = [
        [
            family,
            len(rows),
            *(f"{np.exp(np.log(rows[model]).mean()):.3f}" for model in MODELS),
            int((rows["ensemble"] <= 1).sum()),
            f"{rows['covered'].mean():.1f} ({rows['covered'].min():.1f} to {rows['covered'].max():.1f})",
            rows["peer_covered"].mean(),
        ]
        for family, rows in families
    ]
    first = families.get_group(everything[0].family).mean(numeric_only=True)
    each, commands = first["peer_seconds"] / first["peer_days"], command_seconds(everything[0])
    year = each * first["days"]
    publish(
        "forecast",
        "Day-ahead forecasts",
        "Hourly electricity, forecast at midnight for the next 24 hours with the outdoor temperature known. Each model "
        "is fitted once, by `fit`, and `predict` then forecasts every later day. The Building Data Genome 2 meters "
        "(Miller et al. 2020) learn 2016 and are scored on every fifth day of 2017. Those of the Cambridge Estates "
        "archive (Langtry and Choudhary) learn 2017 and are scored on every tenth day of 2018. The school (kW Labs) "
        "learns half of 2018 and is scored on every fifth day of the rest.",
        f"{PEER} (`amazon/chronos-2`, {REQUIREMENTS[1].replace('==', ' ')}) has eight weeks of history and the "
        "temperature as a covariate, and gives its median. A longer history was not tried. The models' columns are the "
        f"geometric mean of RMSE over {PEER}'s. `ensemble`'s coverage is over every day: the mean, and the range "
        "among the buildings.",
        table(
            ["Buildings", "Number", *MODELS, "ensemble wins", "Its 90% intervals cover (%)", f"{PEER}'s cover (%)"],
            summary,
        ),
        "The design was chosen on 2016 of the first group and on all of the other two, so only the first row is a "
        "test. Its scores were seen three times before the design was final, but chose between no variants.",
        "## Processor time",
        f"For one building of the first group, on one core. {PEER} took {each:.2f} s a forecast, in batches and "
        "without loading. Its year is scaled from the scored days. `ensemble`'s time includes its validation.",
        table(
            ["", "Seconds", f"{PEER}'s year takes this many times as long"],
            [
                [f"{PEER}, {first['days']:.0f} days", year, ""],
                [f"{PEER}, the {first['peer_days']:.0f} scored days", first["peer_seconds"], ""],
                ["`ensemble`, `fit` and all days, in Python", first["seconds"], year / first["seconds"]],
                ["The same as two commands with their start-up, on the first building", commands, year / commands],
            ],
        ),
        "## By building",
        table(
            ["Building", f"{PEER}'s RMSE (kWh)", *MODELS, "Covered (%)"],
            scores[["name", "rmse", *MODELS, "covered"]].to_numpy().tolist(),
        ),
    )


if __name__ == "__main__":
    main()
