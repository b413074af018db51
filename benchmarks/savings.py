"""Savings estimates against nmecr's published figures, known answers, real buildings and OpenDSM.

With no part named, it runs them all and writes the page. Named parts are only printed.
"""

import argparse
import hashlib
import tempfile
import time
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
from harness import ENVIRONMENTS, ONE_THREAD, REAL_DATA, measure, peer_python, publish, table

from hvacbench import make_model
from hvacbench.analysis.metrics import cvrmse
from hvacbench.config.model_list import parse_model
from hvacbench.models import towt
from hvacbench.plant import simulate_meter
from hvacbench.savings.assessment import assess, with_calendar
from hvacbench.savings.estimate import DEFAULT_MODELS
from hvacbench.savings.meter import Meter

BUILDINGS = REAL_DATA / "buildings"
PEER = Path(__file__).parent / "peers" / "savings_opendsm.py"
TRIALS, SAVING, FOLDS = 300, 0.1, 4
SCENARIOS = [("hourly", 0.7), *((step, memory) for step in ("daily", "bills") for memory in (0.0, 0.7, 0.9))]
SOURCES = """Data: the daily building and the hourly school are kW Labs' (github.com/kW-Labs/nmecr, MIT). The campus is
the Cambridge Estates archive (Langtry & Choudhary, doi:10.5281/zenodo.10955332, MIT)."""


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


def trial(before, after):
    """A no-change pair of periods, and the same with a saving taken off the second."""
    same = assess(before, after, parse_model(DEFAULT_MODELS[before.cadence]))
    saved = replace(same, after=replace(same.after, energy=same.after.energy * (1 - SAVING)))
    total, found = same.predicted.sum(), {"recovered": saved.fraction, "withheld": bool(same.support.reasons)}
    bands = {"headline": lambda one: sum(one.parts), "noise": lambda one: one.parts[0]}
    for band, half in (bands | {"guideline": lambda one: one.guideline_half_width}).items():
        found |= {
            f"{band} covers": abs(same.avoided) <= half(same),
            f"{band} width": half(same) / total,
            f"{band} detects": saved.avoided > half(saved),
        }
    return found


def judged(trials, band):
    covers, width, detects = (trials[f"{band} {what}"] for what in ("covers", "width", "detects"))
    return [f"{covers.sum()} ({covers.mean():.1%})", f"±{width.median():.1%}", f"{detects.mean():.0%}"]


def simulated_trials(step, memory, count, baseline_from="2021"):
    for seed in range(count):
        frame = simulate_meter(seed, step, memory=memory).set_index("time")
        cadence = "billing" if step == "bills" else step
        yield trial(*(meter_of(part, cadence, "kwh") for part in (frame[baseline_from:"2021"], frame["2022":])))


def simulated():
    cases = {(step, memory): simulated_trials(step, memory, TRIALS) for step, memory in SCENARIOS}
    cases["daily, baseline from July only", 0.7] = simulated_trials("daily", 0.7, 50, "2021-07")
    rows = []
    for (step, memory), found in cases.items():
        trials = pd.DataFrame(found)
        recovered = f"{trials['recovered'].mean():.1%}"
        rows.append(
            [step, f"{memory:g}", len(trials), recovered, *judged(trials, "headline"), *judged(trials, "guideline")]
        )
    columns = ["covers zero", "width", "detects"]
    header = [
        "Data",
        "Memory",
        "Trials",
        "Recovered",
        *(f"{band} {c}" for band in ("Headline", "G14") for c in columns),
    ]
    return [
        "## Simulated buildings",
        "Seeds 0 up of `simulate_meter`: a year's baseline, a year's reporting period and the default model. Memory "
        "is the noise's correlation from day to day. Covers zero is with no change, where a 90% band should; with "
        f"{TRIALS} trials, chance alone moves that by about ±3 points. Width is the median half-width as a share of "
        f"predicted use. Recovered (the mean estimate) and detects (a band above zero) are with {SAVING:.0%} taken "
        "off the second year. The band's prior weights were chosen on other seeds.",
        table(header, rows),
    ]


def sliding_trials(frame, cadence):
    day = (frame.index - frame.index[0]).days
    for first in range(0, 96, 7):
        before, after = frame[(day >= first) & (day < first + 180)], frame[(day >= first + 180) & (day < first + 270)]
        yield trial(meter_of(before, cadence), meter_of(after, cadence))


def campus_trials():
    campus = pd.read_csv(BUILDINGS / "cambridge-monthly.csv", parse_dates=["month"], index_col="month")
    for _, rows in campus.assign(days=campus.index.days_in_month).groupby("building"):
        meter = meter_of(rows[["mean_temp_c", "kwh", "days"]], "billing", "kwh")
        for year in (2015, 2016):
            yield trial(meter.where(meter.starts.year == year), meter.where(meter.starts.year == year + 1))


def real():
    daily = daily_building()
    cases = {
        "Daily building, before its retrofit": list(sliding_trials(daily[:"2013-02-28"], "daily")),
        "Daily building, after it": list(sliding_trials(daily["2014-02-28":], "daily")),
        "Hourly school": list(sliding_trials(school(), "hourly")),
    }
    cases["All three"] = [found for trials in cases.values() for found in trials]
    cases["Campus, year on year"] = list(campus_trials())
    rows = []
    for name, found in cases.items():
        trials = pd.DataFrame(found)
        first = [name, len(trials), int(trials["withheld"].sum())]
        for band, label in {"headline": "headline", "noise": "its noise part alone", "guideline": "G14"}.items():
            rows.append([*first, label, *judged(trials, band)])
            first = ["", "", ""]
    return [
        "## Real buildings with no known change",
        "The first three have 180-day baselines, each followed by 90 days, starting a week apart, so the trials "
        "overlap and are far from independent. Such baselines miss seasons: the result is then `unsupported` and the "
        "headline band includes zero by rule, so its noise part alone is the test of the statistics. The campus has "
        "52 buildings' monthly use, with 2015 as the baseline of 2016 and 2016 of 2017. Some of them surely did "
        "change. These data were in view when the band's prior weights were chosen.",
        table(["Data", "Trials", "Unsupported", "Band", "Covers zero", "Width", f"Detects {SAVING:.0%}"], rows),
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
    parts = {"nmecr": nmecr, "simulated": simulated, "real": real, "weeks": lambda: weeks(options.reuse_peers)}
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
