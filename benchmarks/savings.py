"""Savings estimates against nmecr's published figures and OpenDSM.

With no part named, it runs them all and writes the page. Named parts are only printed.
"""

import argparse
import hashlib
import tempfile
import time
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
from harness import ENVIRONMENTS, ONE_THREAD, REAL_DATA, measure, peer_python, publish, table

from hvacbench import make_model
from hvacbench.analysis.metrics import cvrmse
from hvacbench.config.model_list import parse_model
from hvacbench.models import towt
from hvacbench.savings.assessment import assess, with_calendar
from hvacbench.savings.meter import Meter

BUILDINGS = REAL_DATA / "buildings"
PEER = Path(__file__).parent / "peers" / "savings_opendsm.py"
FOLDS = 4
SOURCES = """Data: the daily building and the hourly school are kW Labs' (github.com/kW-Labs/nmecr, MIT)."""


def read(name):
    return pd.read_csv(BUILDINGS / f"{name}.csv", parse_dates=["time"]).groupby("time").mean()


def daily_building():
    frame = read("retrofit-daily-kwh").join(read("retrofit-daily-temp"))
    return frame.set_axis(frame.index.normalize())


def school(flags=True):
    frame = read("school-hourly-kwh").join(read("school-hourly-temp")).dropna()
    return (
        frame.join(read("school-calendar").reindex(frame.index.normalize()).set_axis(frame.index)) if flags else frame
    )


def meter_of(frame, cadence, target="eload"):
    days = frame["days"].to_numpy(float) if "days" in frame else np.full(len(frame), 1 / 24 ** (cadence == "hourly"))
    inputs = frame.drop(columns=[target, "days"], errors="ignore")
    return Meter(cadence, frame.index, frame.index, days, np.ones(len(days)), frame[target].to_numpy(), inputs)


def nmecr():
    daily = daily_building()
    before, after = (meter_of(part, "daily") for part in (daily[:"2013-02-27"], daily["2014-02-28":"2015-02-27"]))
    linear, bent, weekly = (
        assess(before, after, parse_model(model), time_of_week=False)
        for model in ("linear", {"change-point": {"form": "4P"}}, "towt")
    )

    def school_error(flags):
        meter = meter_of(school(flags).resample("D").mean(), "daily")
        return assess(meter, meter, parse_model("towt")).fit.cvrmse

    own_rule = towt.occupied_hours
    with patch.object(towt, "occupied_hours", lambda rows, column, linear: own_rule(rows, column, linear & False)):
        their_way = school_error(flags=True)
    rows = [
        ("Daily building, linear: R²", 0.6908902, linear.fit.r2, ".7f"),
        ("Daily building, linear: CV(RMSE) %", 11.46, linear.fit.cvrmse, ".2f"),
        ("Daily building, 4P: CV(RMSE) %", 10.93, bent.fit.cvrmse, ".2f"),
        ("Daily building, towt: CV(RMSE) %", 6.79, weekly.fit.cvrmse, ".2f"),
        ("Daily building, towt: predicted kWh", 5_509_903, weekly.predicted.sum(), ",.0f"),
        ("Daily building, towt: avoided kWh", 408_142, weekly.avoided, ",.0f"),
        ("School by day, towt: CV(RMSE) %", 30.38, school_error(flags=False), ".2f"),
        ("School by day, towt with its calendar: CV(RMSE) %", 18.31, school_error(flags=True), ".2f"),
        ("The same, with occupancy judged as nmecr does", 18.31, their_way, ".2f"),
    ]
    cells = [
        [name, f"{theirs:{spec}}", f"{ours:{spec}}", f"{ours / theirs - 1:+z.1%}"] for name, theirs, ours, spec in rows
    ]
    half = weekly.guideline_half_width
    return [
        "## nmecr's published figures",
        "The daily building's baseline is 2012-03-01 to 2013-02-27, and its reporting period 2014-02-28 to 2015-02-27. "
        "The school's figures are in-sample, over 2018.",
        table(["Figure", "nmecr", "hvacbench", "Difference"], cells),
        "nmecr judges which days are occupied from temperature alone. hvacbench also allows for the calendar flags, so "
        "holidays do not make a school day of the week look unoccupied. The last row turns that off.",
        f"The headline band on that avoided energy is {weekly.lower:,.0f} to {weekly.upper:,.0f} kWh, and Guideline "
        f"14's is {weekly.avoided - half:,.0f} to {weekly.avoided + half:,.0f} kWh.",
    ]


def opendsm(frame, folds, reuse):
    """Its out-of-fold predictions, and the processor seconds of each fold."""
    text = frame.assign(fold=folds).to_csv()
    python = peer_python("opendsm", "opendsm==1.2.7", "multimethod<2")
    kept = ENVIRONMENTS / "opendsm" / f"{hashlib.sha256(text.encode() + PEER.read_bytes()).hexdigest()[:16]}.csv"
    if not (reuse and kept.exists()):
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "table.csv").write_text(text, encoding="utf-8")
            measure(python, PEER, Path(folder, "table.csv"), kept, **ONE_THREAD)
    found = pd.read_csv(kept)
    return found["predicted"].to_numpy(), found["seconds"].unique()


def out_of_fold(name, inputs, use, folds):
    predicted, seconds = np.empty(len(use)), []
    for fold in range(FOLDS):
        start = time.process_time()
        predicted[folds == fold] = (
            make_model(name).fit(inputs[folds != fold], use[folds != fold]).predict(inputs[folds == fold])
        )
        seconds.append(time.process_time() - start)
    return predicted, seconds


def weeks(reuse):
    cases = {
        "Daily building": (daily_building()[:"2013-02-27"], "daily"),
        "Hourly school": (school(flags=False), "hourly"),
        "Hourly school, with its holiday flags": (school(), "hourly"),
    }
    errors, times = [], []
    for name, (frame, cadence) in cases.items():
        meter, folds = (
            with_calendar(meter_of(frame, cadence)),
            ((frame.index - frame.index[0]).days // 7 % FOLDS).to_numpy(),
        )
        months = pd.get_dummies(frame.index.month, prefix="month", prefix_sep="=", dtype=float).set_axis(frame.index)
        calendars = {
            "time of week": meter.inputs,
            "and month as a number": meter.inputs.assign(month=frame.index.month),
            "and month as a category": meter.inputs.join(months),
        }
        peer = opendsm(frame, folds, reuse)
        for calendar, inputs in calendars.items():
            found = {model: out_of_fold(model, inputs, meter.use, folds) for model in ("ensemble", "towt")} | {
                "OpenDSM": peer
            }
            scores = {model: cvrmse(meter.use, predicted) for model, (predicted, _) in found.items()}
            errors.append([name, calendar, *(f"{score:.2f}" for score in scores.values()), min(scores, key=scores.get)])
            if inputs is meter.inputs:
                times.append([name, *(float(min(seconds)) for _, seconds in found.values())])
    models = ["ensemble", "towt", "OpenDSM"]
    return [
        "## Held-out weeks",
        f"CV(RMSE) in percent, pooled over {FOLDS} folds that each hold out every fourth week of one year. All models "
        "have their default settings, and the temperature. None has the date's position in the series. OpenDSM 1.2.7 "
        "makes its own calendar from the weekday, the hour and the month, so its figure is the same in each of a "
        "building's rows, and the rows with the month are the like-for-like ones. It takes the flags as supplemental "
        "series, and the daily building's mean temperature for each hour of the day. Its sufficiency checks are "
        "overridden, since the held-out weeks are gaps to it, and so is a check on its hourly fit statistics that "
        "otherwise stops it on the school.",
        table(["Data", "Calendar", *models, "Best"], errors),
        "Processor seconds to fit and predict, in each model's quickest fold, which leaves out compiling:",
        table(["Data", *models], times),
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parts = {"nmecr": nmecr, "weeks": lambda: weeks(options.reuse_peers)}
    parser.add_argument("--only", nargs="+", choices=parts, help="print these parts, and leave the page alone")
    parser.add_argument("--reuse-peers", action="store_true", help="keep OpenDSM's results from an earlier run")
    options = parser.parse_args()
    paragraphs = [paragraph for name in options.only or parts for paragraph in parts[name]()]
    if options.only:
        print(*paragraphs, sep="\n\n")
    else:
        publish("savings", "Savings", *paragraphs, SOURCES)


if __name__ == "__main__":
    main()
