import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import lfilter

from hvacbench.analysis import compare_machines, find_steps, persistence
from hvacbench.plant import simulate_meter

START = 18_628


def plant(seed=0, days=200, per_day=8, persistent=0.01):
    random, time = np.random.default_rng(seed), START + np.arange(days * per_day) / per_day
    outdoor = 22 - 6 * np.cos(time / 58) + 3 * random.normal(size=len(time))
    load = 400 + 15 * (outdoor - 22) + 40 * random.normal(size=len(time))
    wander = lfilter([persistent * 0.436], [1, -0.9], random.normal(size=days)).repeat(per_day)
    power = (20 + load * (0.1 + 0.003 * outdoor)) * np.exp(wander + 0.02 * random.normal(size=len(time)))
    return time, np.column_stack([load, outdoor]), power


def office(seed):
    table = simulate_meter(seed)
    return START + np.arange(730.0), table[["temp_c"]].to_numpy(), table["kwh"].to_numpy()


def kinds(levels):
    return [shift.kind for shift in levels.shifts]


def test_the_linear_time_regression_equals_dense_generalised_least_squares(monkeypatch):
    monkeypatch.setattr(persistence, "NOISE_MODELS", ((5, 0.4),))
    random = np.random.default_rng(0)
    gaps, weights, y, x = random.uniform(0.5, 4, 29), random.uniform(0.3, 1, 30), *random.normal(size=(2, 30))
    regression, time = persistence.PersistentRegression(gaps, weights, y, x, np.eye(1) * 2), np.append(0, gaps.cumsum())
    covariance = np.diag(0.6 / weights) + 0.4 / (1 - np.exp(-0.2)) * np.exp(-np.abs(time[:, None] - time) / 5)
    step = (np.arange(30) >= 12) * 1.0
    design, precision = np.column_stack([np.ones(30), x, step]), np.linalg.inv(covariance)
    expected = np.linalg.solve(design.T @ precision @ design + np.diag([0, 2, 0]), design.T @ precision @ y)
    fit = regression.fit([step])
    assert [*fit.slopes, *fit.sizes] == pytest.approx(expected[1:], rel=1e-5)
    assert regression.step_scores([])[12] == pytest.approx(regression.score([step]))


@given(st.integers(0, 99), st.integers(30 * 8, 170 * 8), st.sampled_from([-0.4, -0.1, 0.1, 0.38]))
def test_a_step_is_dated_and_sized(seed, row, size):
    time, x, power = plant(seed)
    levels = find_steps(time, x, power * (1 + size * (time >= time[row])), load_known=True)
    [step] = [shift for shift in levels.shifts if shift.kind == "step"]
    assert step.end == pytest.approx(time[row], abs=1)
    assert step.lower < step.fraction < step.upper
    assert step.fraction == pytest.approx(size, abs=0.04)


def test_persistent_noise_raises_few_alarms():
    found = [find_steps(*plant(seed, 365, 4, persistent=0.03), load_known=True) for seed in range(60)]
    assert sum("step" in kinds(levels) for levels in found) <= 3


def test_fouling_is_gradual_and_its_cleaning_is_a_step():
    time, x, power = plant()
    age = (time - START) / 200
    [fouling] = find_steps(time, x, power * (1 + 0.15 * age), load_known=True).shifts
    assert (fouling.kind, fouling.fraction) == ("gradual", pytest.approx(0.15, abs=0.03))
    cleaned = find_steps(time, x, power * (1 + 0.3 * (age % 0.6)), load_known=True)
    assert [round(shift.end - START) for shift in cleaned.shifts if shift.kind == "step"] == [120]


def test_a_change_of_conditions_is_no_step():
    time, x, _ = plant()
    x[800:, 0] *= 1.5
    power = (20 + 0.17 * x[:, 0]) * np.random.default_rng(1).lognormal(0, 0.02, len(time))
    assert kinds(find_steps(time, x, power, load_known=True)) == []


def test_a_short_outage_is_an_event_and_a_young_step_is_recent():
    time, x, power = plant()
    day = time - START
    event, recent = find_steps(time, x, power * (1 + 0.4 * ((day // 5 == 12) | (day >= 196))), load_known=True).shifts
    assert (event.kind, event.start - START, int(event.end - START)) == ("event", 60, 64)
    assert (recent.kind, recent.end - START) == ("recent", 196)


@pytest.mark.parametrize("days", [365, 730])
@pytest.mark.parametrize("seed", range(5))
def test_terms_and_holidays_are_no_steps(seed, days):
    time, x, use = (part[:days] for part in office(seed))
    day = (time - START) % 365
    levels = find_steps(time, x, use * np.where((day < 6) | (day > 352) | (abs(day - 205) < 38), 0.65, 1))
    assert not {"step", "recent"} & set(kinds(levels))
    assert days == 365 or "event" not in kinds(levels)


def test_a_known_step_is_allowed_for_and_not_reported():
    time, x, use = office(0)
    use = use * np.where(time >= START + 365, 0.7, 1) * np.where(time >= START + 520, 1.4, 1)
    [step] = find_steps(time, x, use, known=[START + 365]).shifts
    assert (step.end - START, step.fraction) == (pytest.approx(520, abs=1), pytest.approx(0.4, abs=0.06))


def test_flat_short_and_inputless_records():
    time, x, power = plant()
    assert find_steps(time[:10], x[:10], power[:10]) is find_steps(time[:0], x[:0], power[:0]) is None
    assert kinds(find_steps(time, x * 0, np.ones(len(time)))) == []
    [step] = find_steps(time, x[:, :0], 1 + 1.0 * (time >= START + 100)).shifts
    assert step.fraction == pytest.approx(1, abs=1e-3)


@pytest.mark.parametrize("name", ["esb", "singapore"])
def test_a_step_put_into_a_real_plant_is_dated(real_data, name):
    table = pd.read_csv(real_data / "plants" / f"{name}.csv", parse_dates=["time"])
    time = ((table["time"] - pd.Timestamp(0)) / pd.Timedelta(days=1)).to_numpy()
    x, power, dated = table.iloc[:, 1:-3].to_numpy(), table.iloc[:, -3].to_numpy(), 0
    for day in np.quantile(time, np.linspace(0.25, 0.75, 10)):
        shifts = find_steps(time, x, power * (1 + 0.1 * (time >= day)), load_known=True).shifts
        dated += any(shift.kind == "step" and abs(shift.end - day) <= 3 for shift in shifts)
    assert dated >= 9


def test_machines_are_compared_only_where_their_ranges_overlap():
    """The second uses 10% more, though its lighter loads make its mean the lower. The third shares no range."""
    random, machine = np.random.default_rng(0), np.repeat([0, 1, 2], 600)
    load = random.uniform(0, 300, 1800) + np.array([300, 150, 2000])[machine]
    power = (30 + 3e-4 * load**2) * np.array([1, 1.1, 1])[machine] * random.lognormal(0, 0.02, 1800)
    found = compare_machines(machine, load[:, None], power, 3)
    assert found.fraction == pytest.approx([1 / 1.05 - 1, 1.1 / 1.05 - 1, np.nan], abs=0.003, nan_ok=True)
    assert found.lower[1] < 1.1 / 1.05 - 1 < found.upper[1]
    assert (found.lowest[0], found.highest[0]) == pytest.approx((300, 450), abs=8)
