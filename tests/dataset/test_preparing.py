import numpy as np
import pandas as pd
import pytest

from hvacbench import InputError
from hvacbench.config.data import DataSettings
from hvacbench.dataset import RowStream, append_rows, load_sites
from hvacbench.dataset.expressions import Expression
from hvacbench.reading import Precedent


def log(step, start="2024-01-01", **columns):
    frame = pd.DataFrame(columns)
    frame.insert(0, "time", pd.date_range(start, periods=len(frame), freq=step))
    return frame


def csv(frame):
    return frame.to_csv(index=False)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2 * a^2 + `b (kW)` / 4", [3, 10, np.nan]),
        ("a / (a - 1)", [np.nan, 2, np.nan]),
        ("max(a, 1.5) - abs(-1)", [0.5, 1, np.nan]),
        ("1 < a <= 2", [0, 1, np.nan]),
        ("a = 1 | `b (kW)` > 9", [1, 0, 1]),
        ("not a in [2, 3] AND use == 'OFFICE'", [1, 0, 0]),
        ("where(a == 'on', 5, 6)", [5, 6, np.nan]),
        ("a + 9 ** 9 ** 9", [np.nan] * 3),
    ],
)
def test_expressions(text, expected):
    frame = pd.DataFrame({"a": [1, 2, np.nan], "b (kW)": [4, 8, 12], "use": ["office", "lab", "lab"]})
    np.testing.assert_array_equal(Expression(text).evaluate(frame), expected)


@pytest.mark.parametrize(
    "text",
    [
        "open('f')",
        "a.real",
        "a[0]",
        "[n for n in a]",
        "lambda: 1",
        "f'{a}'",
        "a # b",
        "a b",
        "",
        "abs(*a)",
        "1j",
        "(" * 300 + "a" + ")" * 300,
        "-" * 4000 + "a",
        "a+" * 2000 + "a",
        "a" * 6000,
    ],
    ids=lambda text: text[:12],
)
def test_anything_but_arithmetic_is_refused(text):
    with pytest.raises(InputError):
        Expression(text)


def test_derive_keep_and_exclude_account_for_each_row(load):
    frame = log("D", a=[1, 2, 3, 4, 5, None], b=10, on=[1, 0, 1, 1, None, 1], x=[1.0, 2, 4, 8, 16, 32])
    dataset = load(
        csv(frame),
        derive={"kw": "half * 2", "half": "(a + b) / 2", "x": "x * 2"},
        keep="on == 1",
        exclude=[{"from": "2024-01-03", "to": "2024-01-03", "reason": "flood"}],
    )
    assert dataset.table[["x", "kw"]].to_numpy().tolist() == [[2, 11], [16, 14]]
    assert dataset.account.dropped == {
        "excluded, 2024-01-03: flood": 1,
        "fails keep: on == 1": 1,
        "missing a value for keep: on == 1": 1,
        "missing kw": 1,
    }


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"derive": {"kw": "x + pumpp"}}, 'data.derive.kw: no column "pumpp".*"pump"'),
        ({"derive": {"a": "b", "b": "a"}}, "derived from each other"),
        ({"keep": "pump"}, "is not a condition"),
        ({"keep": "pump > 99"}, r"none of the 3 .*3 fails keep: pump > 99"),
        ({"resample": "1min"}, "shorter than the data's own step of 1h"),
        ({"resample": {"every": "1D", "kinds": {"kww": "sum"}}}, 'kinds: the config has no column "kww"'),
        ({"inputs": ["time"], "time": "time"}, "is the time itself"),
    ],
)
def test_bad_settings(load, settings, message):
    with pytest.raises(InputError, match=message):
        load(csv(log("h", x=[1, 2, 4], pump=[3, 4, 5], kw=1)), **settings)


def test_each_kind_is_resampled_its_own_way(load):
    frame = log("15min", kw=[1, 2, 3, 6] * 3, kwh=[1, 2, 3, 6] * 3, meter_kwh=np.arange(12) ** 2, on=[1, 1, 1, 0] * 3)
    table = load(csv(frame), inputs=["kwh", "meter_kwh", "on"], resample="1h").table
    assert table.drop(columns="time").to_numpy().tolist() == [[12, 16, 1, 3], [12, 48, 1, 3]]
    assert table["time"].dt.hour.tolist() == [0, 1]


@pytest.mark.parametrize(("step", "every"), [("15min", "15min"), ("D", "daily"), ("MS", "1month")])
@pytest.mark.parametrize("stamps", ["start", "end"])
def test_resampling_to_the_files_own_step_changes_nothing(load, step, every, stamps):
    rng = np.random.default_rng(0)
    text = csv(log(step, "2024-01-01 00:05", x=rng.random(30), kwh=rng.random(30)).drop([7, 8]))
    plain = load(text, target="kwh", time="time")
    assert load(text, target="kwh", resample=every, stamps=stamps).table.equals(plain.table)


def test_gaps_stay_gaps_and_a_short_sum_is_dropped(load):
    frame = log("h", x=1.5, kwh=[2.0] * 96).drop([*range(24, 48), 50])
    assert load(csv(frame), target="kwh", resample="1D").time.dt.day.tolist() == [1, 4]
    assert load(csv(frame), target="kwh", resample={"every": "1D", "coverage": 0.9}).target.tolist() == [48, 46, 48]


@pytest.mark.parametrize("fault", ["reset", "gap", "frozen", "glitch"])
def test_a_faulty_meter_invents_no_energy(load, found, fault):
    meter = 1000.0 + 10 * np.arange(60)
    if fault == "reset":
        meter[30:] -= 1295
    else:
        meter[30 : 31 if fault == "glitch" else 46] = {"gap": np.nan, "frozen": meter[29], "glitch": 0}[fault]
    dataset = load(csv(log("D", x=2.5, kwh=meter)), target="kwh", resample={"every": "1D", "kinds": {"kwh": "total"}})
    assert set(dataset.target) == {10}
    assert len(dataset.table) == {"reset": 58, "gap": 42, "frozen": 42, "glitch": 57}[fault]
    assert "blanked" in found(dataset, "suspect_interval")


def test_a_missed_meter_reading_inside_an_interval_loses_nothing(load):
    frame = log("h", x=2.5, kwh=5.0 * np.arange(49)).drop([5, 6, 30])
    assert load(csv(frame), target="kwh", resample="1D").target.tolist() == [120, 120]


def test_a_day_that_ends_at_24_00_keeps_its_last_hour(load):
    text = "time,x,kwh\n" + "".join(f"2024-01-0{day} {hour}:00,2.5,{day}\n" for day in (1, 2) for hour in range(1, 25))
    dataset = load(text, target="kwh", resample="1D")
    assert (dataset.time.dt.day.tolist(), dataset.target.tolist()) == ([1, 2], [24, 48])


def test_a_join_averages_the_finer_and_holds_the_coarser(load, found):
    files = {
        "power.csv": csv(log("h", kw=np.arange(50.0))),
        "weather.csv": csv(log("15min", x=np.arange(196.0), gas_kwh=0.5)).replace("time", "Timestamp"),
        "calendar.csv": csv(log("D", holiday=[1, 0])),
    }
    dataset = load(files, inputs=["x", "gas_kwh", "holiday"], time="time")
    np.testing.assert_allclose(dataset.table["x"], 1.5 + 4 * np.arange(48))
    assert set(dataset.table["gas_kwh"]) == {2}
    assert dataset.table["holiday"].tolist() == [1] * 24 + [0] * 24
    assert "matched 49 of the target's rows and left 1 unmatched" in found(dataset, "unmatched_rows")


def test_a_state_is_held_between_changes_but_not_for_weeks(load):
    changes = "time,Value\n2024-01-01 06:30,On\n2024-01-01 17:10,Off\n2024-01-02 07:00,On\n2024-01-02 09:20,Off\n"
    table = load({"power.csv": csv(log("h", kw=np.arange(720.0))), "fan.csv": changes}, inputs=["fan"]).table
    assert table["kw"][table["fan"] == 1].tolist() == [*range(7, 18), 31, 32, 33]
    assert table["time"].max() == pd.Timestamp("2024-01-06 09:00")


def test_readings_logged_on_change_are_averaged_by_time(load):
    minutes = {0: 10, 45: 50, 52: 20, 130: 30, 141: 30, 170: 0}
    text = "time,kw\n" + "".join(f"2024-01-01 {at // 60}:{at % 60:02},{kw}\n" for at, kw in minutes.items())
    by_hand = [(45 * 10 + 7 * 50 + 8 * 20) / 60, 20, (10 * 20 + 40 * 30) / 60]
    np.testing.assert_allclose(load(text, inputs=["hour"], resample="1h").target, by_hand)


def test_files_of_one_point_each_go_by_their_names(load):
    files = {"kw.csv": csv(log("h", Value=[1, 2])), "x.csv": csv(log("h", "2024-01-01 00:00:07", Value=[3, 4]))}
    assert load(files).table[["x", "kw"]].to_numpy().tolist() == [[3, 1], [4, 2]]


def test_stacked_files_can_be_groups_and_overlaps_count_once(load):
    files = {"b10/data.csv": csv(log("h", x=[1, 2], kw=5)), "b9/data.csv": csv(log("h", kw=5, x=[1, 2, 3]))}
    assert load(files, path="*/data.csv", time="time", group="file").groups.tolist() == ["b9"] * 3 + ["b10"] * 2
    assert load(files, time="time").account.dropped == {"exact repeat of another row": 2}


def test_a_long_layout_needs_no_settings(load):
    wide = log("h", kw=[1, 2, 3], x=[4, 5, 6], fan=["On", "Off", "On"], other=9)
    dataset = load(csv(wide.melt("time", var_name="Point")[::-1]), inputs=["x", "fan"])
    assert dataset.table[["x", "fan", "kw"]].to_numpy().tolist() == [[4, 1, 1], [5, 0, 2], [6, 1, 3]]
    with pytest.raises(InputError, match='Did you mean "fan"'):
        load(csv(wide.melt("time", var_name="Point")), inputs=["fann"])


def test_a_second_table_shares_the_coding(load):
    both = append_rows(load("x,kw\nlab,1\nlab,\n"), load("x,kw\nLAB,2\noffice,3\n"))
    assert both.features.to_numpy().tolist() == [[1, 0], [1, 0], [0, 1]]
    assert (both.account.read, both.account.dropped, both.account.used) == (4, {"missing kw": 1}, 3)


def test_one_sites_bad_cell_spares_the_others(tmp_path):
    meters = pd.concat([log("h", site=site, kw=kw) for site, kw in {"a": [1, 2], "b": [3, "?!"], "c": [5, 6]}.items()])
    meters.to_csv(tmp_path / "meters.csv", index=False)
    log("h", x=[7, 8]).to_csv(tmp_path / "weather.csv", index=False)
    sites = load_sites(DataSettings(path=str(tmp_path / "*.csv"), target="kw", inputs=["x"]), "site")
    assert list(sites) == ["a", "b", "c"]
    with pytest.raises(InputError, match=r"meters.csv, line 5"):
        sites["b"]()
    assert sites["c"]().table[["x", "kw"]].to_numpy().tolist() == [[7, 5], [8, 6]]


def test_a_stream_keeps_every_row_and_needs_only_the_inputs(tmp_path):
    derive = {"kw": "a + b", "lift": "hot - cold", "flow": "flow * 2", "given": "absent + 1"}
    inputs = ["lift", "flow", "given", "hour"]
    settings = DataSettings(path="old.csv", target="kw", inputs=inputs, derive=derive, keep="on == 1", resample="1h")
    assert DataSettings.model_validate(settings.model_dump(mode="json")) == settings
    frame = log("h", cold=1, hot=[None, *range(999)], flow=3, given=4, note="007")[::-1]
    frame.to_csv(tmp_path / "new.csv", index=False, date_format="%d/%m/%Y %H:%M")
    blocks = list(RowStream(settings.at(tmp_path / "new.csv"), Precedent({})))
    written, prepared = pd.concat(block.written for block in blocks), pd.concat(block.inputs for block in blocks)
    assert all(block.kept.all() for block in blocks)
    assert written["note"].tolist() == ["007"] * 1000
    np.testing.assert_array_equal(prepared, np.c_[frame["hot"] - 1, [6] * 1000, [4] * 1000, frame["time"].dt.hour])


def hours_of(name, **more):
    """Two days of 2 and 4 in turn."""
    return csv(log("h", **{name: [2.0, 4.0] * 24}, x=[1.5, 2.5] * 24, **more))


@pytest.mark.parametrize("name", ["elec", "Gas meter 7", "power_consumption"])
def test_a_target_that_may_be_energy_is_not_averaged_on_a_guess(load, name):
    for settings in ({"target": name}, {"target": "both", "derive": {"both": f"2 * `{name}`"}}):
        with pytest.raises(InputError, match="average it or sum it"):
            load(hours_of(name), resample="1D", **settings)
    with pytest.raises(InputError, match=f'"{name}" has no known unit'):
        load(hours_of(name), target="half", resample={"every": "1D", "derive": {"half": f"`{name}` / 2"}})
    assert load(hours_of(name), target=name, resample="1D", units={name: "kWh"}).target.tolist() == [72, 72]
    assert load(hours_of(name), target=name, resample="1D", kinds={name: "rate"}).target.tolist() == [3, 3]
    assert load(hours_of(name), target=name, resample="1h").target.tolist() == [2, 4] * 24


def test_a_part_of_the_target_is_not_joined_from_another_step_on_a_guess(load):
    files = {"hours.csv": hours_of("kwh"), "quarters.csv": csv(log("15min", gas=[2.0, 3.0] * 96))}
    settings = {"target": "both", "derive": {"both": "kwh + gas"}}
    with pytest.raises(InputError, match='"gas" has no known unit, so it is open whether joining'):
        load(files, **settings)
    assert load(files, units={"gas": "kWh"}, **settings).target.tolist() == [12, 14] * 24


@pytest.mark.parametrize("name", ["zone_temp", "gas_temp", "AHU1_SAT", "y", "co2", "volume_flow", "steam_flow"])
def test_a_plain_reading_needs_no_unit_to_be_averaged(load, name):
    assert load(hours_of(name), target=name, resample="1D").target.tolist() == [3, 3]


@pytest.mark.parametrize(("first", "second"), [("kw", "tons"), ("kwh", "ton_hours")])
def test_a_ratio_is_averaged_and_a_multiple_of_an_amount_is_summed(load, first, second):
    derive = {"ratio": f"{first} / {second}", "low": f"{first} < 9", "quarter": f"{first} / 4"}
    text = hours_of(first, **{second: 4.0})
    table = load(text, target="ratio", inputs=["low", "quarter"], derive=derive, resample="1D").table
    assert table.loc[0, list(derive)].tolist() == [0.75, 1, 18 if first == "kwh" else 0.75]


def test_a_column_that_empties_every_interval_is_named(load):
    with pytest.raises(InputError, match="too little coverage of spare"):
        load(hours_of("kw", spare=np.nan), inputs=["x", "spare"], resample="1D")
