import numpy as np
import pandas as pd
import pytest

from hvacbench.plant import simulate_chiller

INPUTS = ["load_kw", "chw_supply_c", "cw_supply_c", "cw_flow_m3_h"]


@pytest.fixture(scope="module")
def plant():
    return simulate_chiller(400)


@pytest.fixture
def findings(load):
    def call(frame, extra=(), **settings):
        inputs = [*INPUTS, *extra]
        dataset = load(frame.to_csv(index=False), target="total_kw", inputs=inputs, time="timestamp", **settings)
        return {(finding.name, finding.column): finding.rows for finding in dataset.findings}

    return call


def test_a_sound_log_raises_no_alarm(findings, plant):
    assert findings(plant) == {}


@pytest.mark.parametrize(
    ("column", "rows", "value", "name"),
    [
        ("cw_supply_c", range(100, 130), 30.0, "stuck_sensor"),
        ("cw_supply_c", [50, 200], -999, "sentinel"),
        ("load_kw", [70], 32767, "sentinel"),
        ("chw_supply_c", [50], 60.0, "spikes"),
        ("total_kw", range(100, 180), 0, "plant_off"),
        ("cw_flow_m3_h", range(400), 45, "constant"),
    ],
)
def test_a_planted_fault_is_found(findings, plant, column, rows, value, name):
    faulty = plant.copy()
    faulty.loc[rows, column] = value
    assert findings(faulty) == {(name, column): len(rows)}


def test_gaps_and_repeats(findings, plant):
    faulty = pd.concat([plant.drop(range(20, 25)), plant.iloc[[90]].assign(load_kw=80)])
    assert findings(faulty) == {("gaps", None): 5, ("repeated_stamps", None): 1}


def test_a_filter_makes_no_gaps(findings, plant):
    assert findings(plant, keep="hour < 20") == {}


@pytest.mark.parametrize(
    ("name", "formula"),
    [
        ("COP", "load_kw / total_kw"),
        ("kW/ton", "total_kw / load_kw * 3.517"),
        ("point_7", "load_kw / total_kw"),
        ("point_8", "total_kw * 3412"),
        ("compressor_kw", "total_kw * share"),
    ],
)
def test_an_input_that_gives_the_target_away(findings, plant, name, formula):
    share = np.random.default_rng(0).uniform(0.6, 0.8, len(plant))
    leaky = plant.assign(**{name: plant.assign(share=share).eval(formula).round(3)})
    assert findings(leaky, [name]) == {("leak", name): 400}


def test_parts_that_sum_to_the_target_and_derived_leaks(findings, plant):
    part = np.random.default_rng(0).uniform(2, 6, len(plant))
    assert set(findings(plant.assign(p=part, q=plant["total_kw"] - part), ["p", "q"])) == {("leak", "p"), ("leak", "q")}
    assert ("leak", "z") in findings(plant, ["z"], derive={"z": "sin(total_kw)"})


def test_a_running_total_as_the_target(findings, plant, load, found):
    text = plant.assign(kwh=plant["total_kw"].cumsum()).to_csv(index=False)
    assert "data.resample" in found(load(text, target="kwh", inputs=INPUTS), "running_total")
