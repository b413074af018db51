import numpy as np
import pandas as pd
import pytest

import hvacbench

RNG = np.random.default_rng(0)
HOURS = pd.date_range("2024-06-01", periods=300, freq="h")
TONS, OUTDOOR = RNG.uniform(80, 200, 300), RNG.uniform(20, 35, 300)


@pytest.fixture
def draft(tmp_path):
    return lambda table, target: hvacbench.init(table, target, tmp_path / "c.yaml")


def test_parts_and_their_scaled_forms_and_shares_are_left_out(draft):
    parts = {"comp_kw": TONS * 0.6 + OUTDOOR + RNG.normal(0, 6, 300), "pump_kw": RNG.uniform(10, 16, 300)}
    total = sum(parts.values())
    forms = {"Unit Load": (parts["comp_kw"] / 1.6).round(), "p7": (100 * parts["pump_kw"] / total).round(1)}
    table = pd.DataFrame({"tons": TONS, "outdoor_c": OUTDOOR, **parts, **forms, "plant_kw": total})
    assert draft(table, "plant_kw").checked.dataset.coding.inputs == ("tons", "outdoor_c")
    table["Unit Load"] = parts["comp_kw"] / 1.6
    data = {"path": table, "target": "plant_kw", "inputs": ["tons", "Unit Load", "p7"]}
    assert {own.column for own in hvacbench.check({"data": data}).dataset.findings if own.name == "leak"} == {
        "Unit Load",
        "p7",
    }


def test_use_per_day_is_left_out_but_not_the_days(draft, tmp_path):
    days, temp = RNG.integers(27, 35, 24), RNG.uniform(0, 25, 24)
    use = (days * (30 - temp + RNG.normal(0, 2, 24))).round()
    table = pd.DataFrame({"length": days, "temp": temp, "avg": (use / days).round(2), "therms": use})
    assert draft(table, "therms").left_out == {"avg": "it gives the target away: it is the target per day"}
    rough = np.random.default_rng(1)
    table = table.assign(
        daily_use=table.pop("avg") * rough.normal(1, 0.02, 24), daily_output=use * rough.uniform(0.03, 0.04, 24)
    )
    (tmp_path / "c.yaml").unlink()
    assert list(draft(table, "therms").left_out) == ["daily_use"]


def test_intervals_that_sum_to_the_target_are_given_one_reason(draft):
    quarters = pd.DataFrame(RNG.uniform(1, 9, (30, 96)), columns=[f"{at // 4}:{at % 4 * 15:02}" for at in range(1, 97)])
    days = pd.DataFrame(
        {"Date": pd.date_range("2024-01-13", periods=30), "temp": OUTDOOR[:30], "Total": quarters.sum(axis=1)}
    )
    drafted = draft(days.join(quarters), "Total")
    assert list(drafted.reasons.values()) == [list(quarters)]
    assert drafted.text.count("Left out") == 1


def test_a_wide_export_keeps_the_inputs_that_matter(draft):
    valves = pd.DataFrame(RNG.uniform(0, 100, (300, 80))).add_prefix("valve_")
    table = valves.assign(it_load=TONS, outdoor=OUTDOOR, kw=TONS + 2 * (OUTDOOR - 27) ** 2 + RNG.normal(0, 5, 300))
    inputs = draft(table, "kw").checked.dataset.coding.inputs
    assert inputs[-2:] == ("it_load", "outdoor") and len(inputs) < 10


def test_a_file_per_machine_is_stacked_and_validated_over_time(draft, tmp_path):
    for unit in (1, 2):
        columns = {
            "time": HOURS,
            "tons": TONS,
            f"unit{unit}_on": HOURS.hour % 2,
            "kw": TONS * unit + RNG.normal(0, 5, 300),
        }
        pd.DataFrame(columns).to_csv(tmp_path / f"unit{unit}.csv", index=False)
    checked = draft(str(tmp_path / "unit*.csv"), "kw").checked
    assert (len(checked.dataset.table), checked.dataset.coding.levels) == (600, {"file": ("unit1.csv", "unit2.csv")})
    assert checked.splits["description"].iloc[-1] == "10 unseen stretches of time"


def test_quality_flags_are_no_inputs(draft):
    table = pd.DataFrame({"time": HOURS, "kw": TONS, "Status": ["{ok}", "{ok}", "{alarm}"] * 100, "oat": OUTDOOR})
    assert list(draft(table, "kw").left_out) == ["Status"]


def test_a_frozen_sensor_comes_before_lesser_findings():
    wet_bulb = np.where(np.arange(300) < 90, (23 + np.sin(np.arange(300) / 9)).round(1), 21.3)
    table = pd.DataFrame({"time": HOURS, "wet_bulb": wet_bulb, "kw": TONS}).drop(range(5, 9))
    findings = hvacbench.check(
        {"data": {"path": table, "time": "time", "target": "kw", "inputs": ["wet_bulb"]}}
    ).dataset.findings
    assert [(own.name, own.rows) for own in findings] == [("stuck_sensor", 210), ("gaps", 4)]
