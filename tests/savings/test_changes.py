import pandas as pd
import pytest

from hvacbench.plant import simulate_meter


def scaled(table, factor, first, last="2030"):
    return table.assign(kwh=table["kwh"].where(~table["time"].between(first, last), table["kwh"] * factor))


@pytest.mark.parametrize("step", ["hourly", "daily", "bills"])
def test_the_retrofit_itself_is_not_named(estimate, step):
    found = estimate(simulate_meter(step=step, saving=0.3))
    assert (found.verdict, found.changes) == ("saving", ())


@pytest.mark.parametrize("step", ["hourly", "daily"])
@pytest.mark.parametrize(("day", "advice"), [("2021-06-15", "start the baseline"), ("2022-07-12", "end the reporting")])
def test_a_step_within_a_period_is_named(estimate, step, day, advice):
    found = estimate(scaled(simulate_meter(step=step, saving=0.1), 1.4, day))
    [change] = found.changes
    assert abs(change.time - pd.Timestamp(day)) <= pd.Timedelta(days=1)
    assert advice in found.warnings[-1]


def test_a_one_off_is_named_with_the_dates_that_exclude_it_and_christmas_is_not(estimate):
    table = scaled(simulate_meter(), 0, "2022-03-07", "2022-03-20")
    for year in (2021, 2022):
        table = scaled(table, 0.5, f"{year}-12-20", f"{year}-12-31")
    found = estimate(table)
    assert [change.kind for change in found.changes] == ["event"]
    assert "[2022-03-07, 2022-03-20, one-off] to data.exclude" in found.warnings[-1]
    assert estimate(table, {"exclude": [["2022-03-07", "2022-03-20", "one-off"]]}).changes == ()


def test_hours_and_days_give_like_bands(estimate):
    table = scaled(simulate_meter(3, "hourly"), 1.08, "2021-09-01", "2022-02-01")
    hourly, daily = estimate(table), estimate(table, {"resample": "1D"})
    assert hourly.upper - hourly.lower == pytest.approx(daily.upper - daily.lower, rel=0.1)
    assert sum(hourly.summary()["half_width"].values()) == pytest.approx(hourly.upper - hourly.avoided)
