"""Whether the savings band holds: on real buildings from one year to the next, and on simulated ones."""

from dataclasses import replace
from itertools import pairwise, product

import numpy as np
import pandas as pd
from harness import REAL_DATA, publish, table
from savings import BUILDINGS, daily_building, meter_of, school

from hvacbench.config.model_list import parse_model
from hvacbench.plant import simulate_meter
from hvacbench.savings.assessment import assess
from hvacbench.savings.band import DRIFT_PER_SCATTER, LEAST_DRIFT
from hvacbench.savings.estimate import DEFAULT_MODELS

PORTFOLIO = REAL_DATA / "portfolio"
TRIALS, SAVINGS, FEWEST_DAYS = 200, (0.1, 0.2), 300
SCENARIOS = [("hourly", 0.7), *((step, memory) for step in ("daily", "bills") for memory in (0.0, 0.7, 0.9))]
RULES, WANTED = list(product(np.arange(0, 0.13, 0.01), np.arange(0, 4.1, 0.25))), 0.92
HEADER = ["Trials", "Covers zero", "Half-width", "Score", *(f"Detects {saving:.0%}" for saving in SAVINGS)]
SOURCES = """Data: Building Data Genome 2 (Miller et al. 2020, CC BY-SA 4.0) with ASHRAE GEPIII's weather; the Cambridge
Estates archive (Langtry & Choudhary, doi:10.5281/zenodo.10955332, MIT); kW Labs' nmecr (MIT)."""


def trial(before, after, **labels):
    """A pair of periods with no change: its estimate and its bands, as shares of predicted use."""
    same = assess(before, after, parse_model(DEFAULT_MODELS[before.cadence]))
    total = same.predicted.sum()
    found = {"fraction": same.fraction, "scatter": same.scatter, "G14": same.guideline_half_width / total}
    found |= {"headline": sum(same.parts) / total} | {name: part / total for name, part in same.parts._asdict().items()}
    for saving in SAVINGS:
        saved = replace(same, after=replace(same.after, energy=same.after.energy * (1 - saving)))
        found[saving] = saved.fraction * (not same.support.reasons)
    return labels | found


def score(trials, half):
    return float((2 * half + 20 * np.maximum(trials["fraction"].abs() - half, 0)).mean())


def judged(trials, half):
    covers = f"{(trials['fraction'].abs() <= half).mean():.1%}"
    detects = [f"{(trials[saving] > half).mean():.0%}" for saving in SAVINGS]
    return [len(trials), covers, f"±{half.median():.1%}", f"{score(trials, half):.2f}", *detects]


def year_pairs(frame, cadence, **labels):
    meter = meter_of(frame.dropna(), cadence, "kwh")
    years = [meter.where(meter.starts.year == year) for year in sorted(set(meter.starts.year))]
    for before, after in pairwise(years):
        if min(before.days.sum(), after.days.sum()) >= FEWEST_DAYS:
            yield trial(before, after, **labels)


def daily_pairs(name):
    frame = pd.read_csv(PORTFOLIO / f"{name}-daily.csv", parse_dates=["time"], index_col="time")
    for building, rows in frame.groupby("building"):
        site = building.split("_")[0] if name == "bdg2" else "Cambridge"
        yield from year_pairs(rows[["temp_c", "kwh"]], "daily", site=site, building=building)


def by_rule(trials, rule):
    return np.hypot(trials["noise"], rule[0] + rule[1] * trials["scatter"]) + trials["not_credited"]


def chosen_on(trials):
    holding = [rule for rule in RULES if (trials["fraction"].abs() <= by_rule(trials, rule)).mean() >= WANTED]
    return min(holding, key=lambda rule: score(trials, by_rule(trials, rule)))


def electricity(pairs):
    rules = {site: chosen_on(pairs[pairs["site"] != site]) for site in pairs["site"].unique()}
    left_out = pd.concat([by_rule(own, rules[site]) for site, own in pairs.groupby("site")]).sort_index()
    bands = {
        "Headline, each site left out in turn": left_out,
        "Headline, as shipped": pairs["headline"],
        "Without drift": pairs["headline"] - pairs["drift"],
        "Guideline 14": pairs["G14"],
    }
    sites = [
        [
            site,
            f"{rules[site][0]:.0%} + {rules[site][1]:g} × scatter",
            *judged(own, left_out[own.index])[:4],
            judged(own, own["headline"])[1],
        ]
        for site, own in pairs.groupby("site")
    ]
    return [
        "## Real buildings, year on year",
        "Daily electricity, one calendar year against the next, with no known retrofit. Half-width is the median, as a "
        "share of predicted use. Score is the mean interval score: the band's "
        "width, plus 20 times the distance by which "
        "it misses zero. Detects is a band above zero when that share is taken off the second year.",
        table(["90% band", *HEADER], [[name, *judged(pairs, half)] for name, half in bands.items()]),
        f"The shipped drift is {LEAST_DRIFT:.0%} + {DRIFT_PER_SCATTER:g} × the "
        "baseline's monthly scatter. With a site left "
        "out, the two numbers are those that score best on the other sites while "
        f"covering {WANTED:.0%} of them. The rule's "
        "form, and the shipped numbers, were chosen with every table on this page in view.",
        table(["Site left out", "Drift, from the others", *HEADER[:4], "Covers, as shipped"], sites),
    ]


def sliding(frame, cadence):
    day = (frame.index - frame.index[0]).days
    for first in range(0, 96, 7):
        before, after = frame[(day >= first) & (day < first + 180)], frame[(day >= first + 180) & (day < first + 270)]
        yield trial(meter_of(before, cadence), meter_of(after, cadence))


def other_data(pairs):
    campus = pd.read_csv(BUILDINGS / "cambridge-monthly.csv", parse_dates=["month"], index_col="month")
    campus = campus.assign(days=campus.index.days_in_month).groupby("building")[["mean_temp_c", "kwh", "days"]]
    hourly, daily = [], daily_building()
    for path in sorted(PORTFOLIO.glob("hourly/*.csv")):
        frame = pd.read_csv(path, parse_dates=["time"], index_col="time")
        hourly += year_pairs(frame[["temp_c", "kwh"]], "hourly", building=path.stem)
    short = pd.DataFrame(
        [*sliding(daily[:"2013-02-28"], "daily"), *sliding(daily["2014-02-28":], "daily"), *sliding(school(), "hourly")]
    )
    cases = {
        "Hourly electricity": pd.DataFrame(hourly),
        "Monthly electricity, 2015-17": pd.DataFrame(one for _, rows in campus for one in year_pairs(rows, "billing")),
        "Daily gas": pd.DataFrame(daily_pairs("cambridge-gas")),
        "180 days against the next 90": short.assign(headline=short["noise"] + short["drift"]),
    }
    both = cases["Hourly electricity"].merge(pairs, on="building")
    ratios = both["headline_x"] / both["headline_y"]
    hours, days = (np.sign(both[f"fraction_{s}"]) * (both[f"fraction_{s}"].abs() > both[f"headline_{s}"]) for s in "xy")
    rows = [[name, *judged(own, own["headline"]), judged(own, own["G14"])[1]] for name, own in cases.items()]
    return [
        "## Other real data",
        table(["Data", *HEADER, "G14 covers zero"], rows),
        "The last row's trials are of nmecr's two buildings, start a week apart and "
        "overlap. Their baselines miss seasons, "
        "so the verdict is `unsupported` and the band includes zero by rule; the row judges noise and drift alone.",
        f"For the {len(both)} "
        f"buildings with both, the hourly band is {ratios.min():.2f} to {ratios.max():.2f} times as wide "
        f"as the daily one, and the verdict is the same for {(hours == days).sum()}.",
    ]


def simulated():
    rows = []
    for step, memory in SCENARIOS:
        frames = (simulate_meter(seed, step, memory=memory).set_index("time") for seed in range(TRIALS))
        trials = pd.DataFrame(one for frame in frames for one in year_pairs(frame, step.replace("bills", "billing")))
        narrower = [judged(trials, trials[band])[1] for band in ("noise", "G14")]
        rows.append(
            [step, f"{memory:g}", *judged(trials, trials["headline"]), f"{trials[SAVINGS[0]].mean():.1%}", *narrower]
        )
    header = ["Data", "Memory", *HEADER, f"Mean estimate of {SAVINGS[0]:.0%}", "Noise alone covers", "G14 covers"]
    return [
        "## Simulated buildings",
        "Seeds 0 up of `simulate_meter`. Memory is the noise's correlation from day "
        "to day. These buildings do not drift, "
        "so the headline band is wider than they need, and its noise part alone "
        "should cover about 90%.",
        table(header, rows),
    ]


if __name__ == "__main__":
    found = pd.DataFrame([*daily_pairs("bdg2"), *daily_pairs("cambridge")])
    publish("bands", "Savings bands", *electricity(found), *other_data(found), *simulated(), SOURCES)
