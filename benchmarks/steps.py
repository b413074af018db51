"""The step detector on real plants with a step put in, on simulated years, and on real buildings."""

from collections import Counter
from functools import partial
from time import process_time
from timeit import repeat

import numpy as np
import pandas as pd
from harness import REAL_DATA, publish, table
from scipy.signal import lfilter

from hvacbench.analysis.steps import find_steps
from hvacbench.plant import simulate_meter

STEP, WITHIN_DAYS, TRIALS, YEARS = 0.1, 3, 60, 200
VANDERBILT = ["Tons", "TempEvapOut", "TempEvapIn", "TempCondIn", "TempWetbulb"]


def days_of(times):
    return ((pd.DatetimeIndex(times) - pd.Timestamp(0)) / pd.Timedelta(days=1)).to_numpy()


def plants():
    for name in ("esb", "singapore", "ibal"):
        frame = pd.read_csv(REAL_DATA / "plants" / f"{name}.csv").iloc[:, :-2]
        if name == "ibal":
            days = pd.factorize(frame["test_day"])[0] + frame.groupby("test_day").cumcount().to_numpy() / 96
        else:
            days = days_of(frame["time"])
        order = np.argsort(days, kind="stable")
        yield name, days[order], frame.iloc[order, 1:-1].to_numpy(), frame.iloc[order, -1].to_numpy()
    for path in sorted(REAL_DATA.glob("published/hazrmard/**/ESB Chiller ?.csv")):
        frame = pd.read_csv(path).dropna(subset=[*VANDERBILT, "PowChi"]).query("PowChi > 20e3 and Tons > 0")
        yield path.stem, days_of(frame["Time"]), frame[VANDERBILT].to_numpy(), frame["PowChi"].to_numpy()


def of_kind(levels, kind="step"):
    return [shift for shift in levels.shifts if shift.kind == kind] if levels else []


def injected(days, x, use, trials, size=STEP, **options):
    """For each trial: whether the step was dated, its error in size, and whether its interval holds the truth."""
    random = np.random.default_rng(0)
    for trial in range(trials):
        day, fraction = days[int(random.uniform(0.2, 0.8) * len(days))], size * (-1) ** trial
        steps = of_kind(find_steps(days, x, use * (1 + fraction * (days >= day)), **options))
        near = next((step for step in steps if abs(step.end - day) <= WITHIN_DAYS), None)
        yield (
            (True, abs(near.fraction - fraction), near.lower <= fraction <= near.upper) if near else (0, np.nan, np.nan)
        )


def real_plants():
    rows = []
    for name, days, x, use in plants():
        dated, error, covered = np.array(list(injected(days, x, use, TRIALS, load_known=True)), float).T
        own = [
            f"{s.fraction:+.1%} on day {s.end - days[0]:.0f}"
            for s in of_kind(find_steps(days, x, use, load_known=True))
        ]
        found = [f"{dated.sum():.0f} of {TRIALS}", f"{100 * np.nanmedian(error):.1f}", f"{np.nanmean(covered):.0%}"]
        rows.append([name, len(np.unique(days // 1)), *found, "; ".join(own) or "none"])
    header = ["Plant", "Days", "Dated", "Median error (points)", "Interval covers", "Steps in the untouched log"]
    return [
        "## A step put into real plants",
        f"Power is raised or lowered by {STEP:.0%}, in turn, from a random row in the middle 60% of the log. Dated is "
        f"a lasting step within {WITHIN_DAYS} days. `ibal` has no dates, so its test "
        "days are laid end to end. The last "
        "two are the Vanderbilt chillers' own power as published; `esb` is the second with its pumps. All five logs "
        "were in view when the detector was designed. The interval is of the whole "
        "step, the plant's own drift included.",
        table(header, rows),
    ]


def wander(random, count, memory):
    return lfilter([np.sqrt(1 - memory**2)], [1, -memory], random.normal(size=count + 500))[500:]


def chiller_year(seed, memory, fouling=lambda share: 0):
    """Three-hourly rows. Noise of 3% persists from day to day, on top of 3% in each row."""
    random, days = np.random.default_rng(seed), 18628 + np.arange(365 * 8) / 8
    outdoor = 20 - 8 * np.cos(days / 58.1) - 4 * np.cos(2 * np.pi * days) + 3 * wander(random, 365, 0.7).repeat(8)
    load = np.clip(400 + 18 * (outdoor - 20) + 60 * random.normal(size=len(days)), 80, None)
    noise = 0.03 * wander(random, 365, memory).repeat(8) + 0.03 * random.normal(size=len(days))
    power = (15 + load * (0.08 + 0.004 * outdoor) + 6e-5 * load**2) * np.exp(noise)
    return days, np.column_stack([load, outdoor]), power * (1 + fouling((days - days[0]) / 365))


def office_years(seed, memory, years=1, breaks=()):
    frame = simulate_meter(seed, memory=memory)[: 365 * years]
    day = frame["time"].dt.day_of_year.to_numpy()
    shut = np.any([(day >= first) & (day <= last) for first, last in breaks], axis=0)
    return days_of(frame["time"]), frame[["temp_c"]].to_numpy(), frame["kwh"].to_numpy() * (1 - 0.3 * shut)


def simulated():
    terms = [(1, 6), (95, 108), (170, 240), (354, 365)]
    cases = {f"Chiller, memory {m}": (lambda seed, m=m: chiller_year(seed, m), True) for m in (0.5, 0.9, 0.98)}
    cases |= {f"Office, memory {m}": (lambda seed, m=m: office_years(seed, m), False) for m in (0.7, 0.9)}
    cases |= {
        "School with four breaks, one year": (lambda seed: office_years(seed, 0.7, 1, terms), False),
        "School with four breaks, two years": (lambda seed: office_years(seed, 0.7, 2, terms), False),
        "Chiller that fouls by 15% over the year": (lambda seed: chiller_year(seed, 0.7, lambda t: 0.15 * t), True),
        "Chiller that fouls by 15% in two months": (
            lambda seed: chiller_year(seed, 0.7, lambda t: 0.15 * np.clip(6 * t - 3, 0, 1)),
            True,
        ),
        "Chiller with a 10% step": (lambda seed: chiller_year(seed, 0.7, lambda t: 0.1 * (t > 0.6)), True),
    }
    rows = []
    for name, (make, load_known) in cases.items():
        found = [find_steps(*make(seed), load_known=load_known) for seed in range(YEARS)]
        rows.append([name, *(sum(bool(of_kind(one, kind)) for one in found) for kind in ("step", "gradual"))])
    return [
        "## Simulated years",
        f"Of {YEARS} seeds, those with a lasting step and those with a gradual change. Only the last has a real step. "
        "Memory is the noise's correlation from day to day; its size is 3% for the chiller and 6% for the buildings. "
        "The school uses 30% less in its breaks, the longest of ten weeks, and the detector is not told of them.",
        table(["Simulated", "Step", "Gradual"], rows),
    ]


def real_buildings():
    rows = []
    for name in ("bdg2", "cambridge", "cambridge-gas"):
        frame = pd.read_csv(REAL_DATA / "portfolio" / f"{name}-daily.csv", parse_dates=["time"])
        frame = frame.dropna().query("kwh > 0")
        counts, dated = Counter(), []
        for _, year in frame.groupby(["building", frame["time"].dt.year]):
            series = days_of(year["time"]), year[["temp_c"]].to_numpy(), year["kwh"].to_numpy()
            levels = find_steps(*series)
            counts.update(
                {"years": 1} | {kind: int(bool(of_kind(levels, kind))) for kind in ("step", "recent", "event")}
            )
            dated += [trial[0] for trial in injected(*series, 2, 0.3)] if len(year) > 300 else []
        shares = [f"{counts[kind] / counts['years']:.0%}" for kind in ("step", "recent", "event")]
        rows.append([name, counts["years"], *shares, f"{np.mean(dated):.0%}"])
    return [
        "## Real buildings",
        "Single years of daily use against temperature, with no calendar of "
        "holidays. None was screened for changes, so "
        "some of these steps are real. A recent step is one too near the record's end to be called lasting.",
        table(["Meters", "Years", "With a step", "With a recent step", "With an event", "30% step dated"], rows),
    ]


def costs():
    days, x, use = chiller_year(0, 0.7)
    minutes = days[0] + np.arange(180 * len(days)) / 1440, x.repeat(180, axis=0), use.repeat(180)
    logs = {
        "Two years by the day": office_years(0, 0.7, 2),
        "A year by 3 hours": (days, x, use),
        "By the minute": minutes,
    }
    rows = [
        [name, f"{len(log[0]):,}", 1e3 * min(repeat(partial(find_steps, *log), number=1, timer=process_time))]
        for name, log in logs.items()
    ]
    return ["## Cost", "Processor time for one simulated machine, best of five.", table(["Log", "Rows", "ms"], rows)]


SOURCES = """Data: Vanderbilt's Engineering Science Building (github.com/hazrmard/EngineeringScienceBuilding); Kaggle's
Chiller Energy Data; NIST's HILFT tests (doi:10.18434/mds2-3058); Building Data Genome 2 (Miller et al. 2020); and the
Cambridge Estates archive (doi:10.5281/zenodo.10955332)."""

if __name__ == "__main__":
    publish("steps", "Steps", *real_plants(), *simulated(), *real_buildings(), *costs(), SOURCES)
