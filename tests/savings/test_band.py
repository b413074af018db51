from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from hvacbench.config.model_list import parse_model
from hvacbench.plant import simulate_meter
from hvacbench.savings import noise
from hvacbench.savings.assessment import assess
from hvacbench.savings.estimate import DEFAULT_MODELS
from hvacbench.savings.guideline import Formula
from hvacbench.savings.meter import Meter


def years(table, cadence):
    time = pd.DatetimeIndex(table["time"])
    days = table["days"].to_numpy(float) if "days" in table else np.full(len(time), 1 / 24 ** (cadence == "hourly"))
    meter = Meter(cadence, time, time, days, np.ones(len(days)), table["kwh"].to_numpy(), table[["temp_c"]])
    return meter.where(time.year == 2021), meter.where(time.year == 2022)


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        (Formula(0.8, cv=0.5, n=12, p=2, r=0, m=12, fraction=1), 0.269548),
        (Formula(0.8, cv=0.5, n=12, p=2, r=-0.4, m=12, fraction=1), 0.269548),
        (Formula(0.9, cv=0.1, n=365, p=3, r=0.6, m=365, fraction=0.1), 0.219888),
        (Formula(0.9, cv=0.1, n=365, p=3, r=0.6, m=365, fraction=0.1, k=1.3925), 0.243012),
        (Formula(0.9, cv=0.1, n=365, p=3, r=0.6, m=365, fraction=-0.1), np.nan),
    ],
)
def test_the_guidelines_formula_matches_hand_calculations(formula, expected):
    assert formula.uncertainty == pytest.approx(expected, abs=1e-6, nan_ok=True)


def test_under_white_noise_the_band_is_the_textbook_prediction_interval(monkeypatch):
    def white(evidence):
        covariance, variances = noise._covariances(evidence, np.ones(len(evidence.level)), 0.01)
        return np.ones(1), covariance[None], variances[None]

    monkeypatch.setattr(noise, "_noise_models", white)
    before, after = years(simulate_meter(step="bills"), "billing")
    found = assess(before, after, parse_model("linear"))
    old, new = (np.column_stack([np.ones(12), meter.inputs]) for meter in (before, after))
    normal, total = (old.T * before.days) @ old, after.days @ new
    residuals = before.use - old @ np.linalg.solve(normal, old.T @ before.energy)
    variance = before.days @ residuals**2 / 10 * (after.days.sum() + total @ np.linalg.solve(normal, total))
    assert found.parts[0] == pytest.approx(stats.t.ppf(0.95, 10) * np.sqrt(variance))


@pytest.mark.parametrize(("step", "trials"), [("hourly", 40), ("daily", 100), ("bills", 100)])
def test_the_band_covers_no_change_and_detects_a_saving(step, trials):
    """These buildings do not drift, so the noise alone should cover 90%. It is within the limits 99 times in 100."""
    cadence, outcomes = step.replace("bills", "billing"), []
    for seed in range(trials):
        same = assess(*years(simulate_meter(seed, step), cadence), parse_model(DEFAULT_MODELS[cadence]))
        saved = replace(same, after=replace(same.after, energy=0.9 * same.after.energy))
        is_detected = saved.avoided > same.parts.noise and 0.2 * same.predicted.sum() + same.lower > 0
        outcomes.append((abs(same.avoided) <= same.parts.noise, is_detected, saved.fraction))
    covered, detected, fraction = np.mean(outcomes, axis=0)
    least, most = stats.binom.interval(0.99, trials, 0.9)
    assert least <= round(covered * trials) <= most
    assert detected >= 0.95
    assert fraction == pytest.approx(0.1, abs=0.005)


def test_drift_follows_the_monthly_scatter_as_by_hand():
    before, after = years(simulate_meter(step="bills"), "billing")
    found = assess(before, after, parse_model("linear"))
    errors = before.use - np.polyval(
        np.polyfit(before.inputs["temp_c"], before.use, 1, w=before.days**0.5), before.inputs["temp_c"]
    )
    scatter = np.sqrt(np.average(errors**2, weights=before.days)) / (before.energy.sum() / 365)
    drift = (0.04 + 2.25 * scatter) * found.predicted.sum()
    assert found.upper - found.avoided == pytest.approx(np.hypot(found.parts.noise, drift))


def test_a_drifting_baseline_widens_the_band_and_is_pointed_out(estimate):
    table = simulate_meter(memory=0)
    steady, found = estimate(table), estimate(table.assign(kwh=table["kwh"] * np.linspace(1.15, 0.85, len(table))))
    assert found.upper - found.lower > 2 * (steady.upper - steady.lower)
    assert "the baseline drifts" in found.warnings[0]


@pytest.mark.parametrize("step", ["hourly", "daily", "bills"])
@pytest.mark.parametrize("baseline", [["2021-01-01", "2021-04-30"], ["2021-07-01", "2021-12-31"]])
def test_a_baseline_that_misses_seasons_confirms_nothing(estimate, step, baseline):
    found = estimate(simulate_meter(step=step, saving=0.3), baseline=baseline, model="linear")
    assert found.lower < 0 < found.upper
    assert found.verdict == "unsupported"
    assert "seasons that the baseline misses" in found.warnings[0]


def test_a_summer_can_be_judged_against_a_summer(estimate):
    summers = {"baseline": ["2021-06", "2021-09"], "reporting": ["2022-06", "2022-09"]}
    assert estimate(simulate_meter(saving=0.3), **summers).verdict == "saving"


def test_what_is_avoided_in_unseen_conditions_is_not_credited(estimate):
    table = simulate_meter().assign(shut=lambda table: table["time"].between("2022-03-01", "2022-04-15") * 1)
    found = estimate(table.assign(kwh=table["kwh"] * (1 - table["shut"])), {"inputs": ["temp_c", "shut"]})
    assert found.fraction > 0.07
    assert found.lower < 0
    assert found.intervals["extrapolated"].sum() == 46
