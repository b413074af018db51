"""`diagnose`, and the same detector in `run` and `update`. Every log here is simulated."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

import hvacbench

STEP = pd.Timestamp("2021-05-01")
ROLES = {"load": "tons", "chw_supply": "chws", "cw_supply": "cws"}
UNITS = {"tons": "ton", "chws": "°F", "cws": "°F"}


def log(seed=0, level=1.0, step=0.0, days=60):
    """0.6 kW/ton at 80 °F, times `level`, and times `1 + step` from May."""
    random, time = np.random.default_rng(seed), pd.date_range("2021-04-01", periods=24 * days, freq="h")
    tons, cws = random.uniform(100, 300, len(time)), random.uniform(70, 90, len(time))
    kw = (
        0.6
        * tons
        * (1 + 0.01 * (cws - 80))
        * level
        * (1 + step * (time >= STEP))
        * random.lognormal(0, 0.01, len(time))
    )
    return pd.DataFrame({"time": time, "tons": tons, "chws": 44.0, "cws": cws, "kw": kw})


def plant(**machines):
    logs = [log(seed, *settings).assign(machine=name) for seed, (name, settings) in enumerate(machines.items())]
    return pd.concat(logs, ignore_index=True)


def config(table, **data):
    usual = {"path": table, "time": "time", "target": "kw", "inputs": ["tons", "chws", "cws"]}
    return {"data": usual | data, "models": ["linear"], "validation": {"folds": 2, "repeats": 1}}


def test_the_command_dates_a_step_compares_machines_and_draws(cli):
    plant(A=(1.15,), B=(1.0,), C=(1.05,), D=(1.0, 0.2)).to_csv("log.csv", index=False)
    settings = config("log.csv", time=None, group="machine", roles=ROLES, units=UNITS)
    Path("plant.yaml").write_text(yaml.safe_dump(settings), encoding="utf-8")
    found = json.loads(cli("diagnose", "plant.yaml", "--json").stdout)
    [change] = found["changes"]
    assert (change["machine"], pd.Timestamp(change["time"]), change["shared"]) == ("D", STEP, False)
    assert change["lower"] < 0.2 < change["upper"] < 0.22
    use = {machine["name"]: 1 + machine["fraction"] for machine in found["machines"]}
    assert (use["A"] / use["B"], use["C"] / use["B"], sum(use.values())) == pytest.approx((1.15, 1.05, 4), abs=0.003)
    assert found["efficiency"]["measure"] == "kW/ton"
    assert found["efficiency"]["machines"][1] == {"name": "B", "value": pytest.approx(0.6, abs=0.003)}
    drawn = {path.stem for path in Path(found["out"], "figures").glob("*.png")}
    assert drawn == {"like-conditions", "machines", "efficiency", "efficiency-time"}


def test_a_step_that_all_machines_share_points_to_the_metering(cli):
    plant(A=(1.0, 0.38), B=(1.1, 0.38)).to_csv("log.csv", index=False)
    Path("plant.yaml").write_text(yaml.safe_dump(config("log.csv", group="machine")), encoding="utf-8")
    assert [change.shared for change in hvacbench.diagnose("plant.yaml").changes] == [True, True]
    assert " ".join(cli("diagnose", "plant.yaml").stdout.split()).count("points to the metering") == 1


def test_a_shared_step_does_not_tell_against_the_machine_that_ran_more_after_it():
    table = plant(A=(1.0, 0.38), B=(1.0, 0.38))
    table = table[(table["machine"] == "A") | (table["time"] >= "2021-04-21")]
    assert hvacbench.diagnose(config(table, group="machine")).machines["fraction"].abs().max() < 0.003


def test_efficiency_needs_a_load_of_known_unit():
    table = log(days=5).assign(cooling=lambda table: table["tons"] * 3.51685)
    assert hvacbench.diagnose(config(table)).efficiency.measure == "kW/ton"
    inputs = {"inputs": ["cooling", "chws", "cws"]}
    for data, remedy in [({}, "data.roles"), ({"roles": {"load": "cooling"}}, "data.units")]:
        found = hvacbench.diagnose(config(table, **inputs, **data))
        assert found.efficiency is None and remedy in found.notes[-1]
    units = {"cooling": "kW", "chws": "°F", "cws": "°F"}
    efficiency = hvacbench.diagnose(config(table, **inputs, roles=ROLES | {"load": "cooling"}, units=units)).efficiency
    assert efficiency.rows["efficiency"].to_numpy() == pytest.approx(table["cooling"] / table["kw"])
    assert efficiency.rows["lift"].to_numpy() == pytest.approx(table["cws"] - 44)


def test_without_time_machines_are_still_compared():
    found = hvacbench.diagnose(config(plant(A=(1.0,), B=(1.2,)).drop(columns="time"), time=None, group="machine"))
    assert found.machines["fraction"].tolist() == pytest.approx([-1 / 11, 1 / 11], abs=0.002)
    assert "no dates" in found.notes[0]


@pytest.mark.parametrize("data", [{"inputs": ["tons", "cws", "month"]}, {"group": "date"}, {"timezone": "Asia/Tokyo"}])
def test_calendar_inputs_short_groups_zones_and_idle_rows_hide_no_step(data):
    table = log(step=-0.2)
    table.loc[table["time"].dt.hour.between(2, 5), ["tons", "kw"]] = 0.0
    [change] = hvacbench.diagnose(config(table, **data)).changes
    assert (change.machine, change.time.tz_localize(None)) == (None, STEP)
    assert change.fraction == pytest.approx(-0.2, abs=0.01)


def test_run_names_the_date():
    assert "on 2021-05-01" in hvacbench.run(config(log(step=-0.4)), jobs=1).verdict.warnings[0]
    assert not hvacbench.run(config(log()), jobs=1).manifest["steps"]


@pytest.mark.parametrize("reshaped", [False, True])
def test_update_does_not_blend_two_regimes(reshaped, tmp_path):
    """A meter's factor is scaled out. After a change of shape, the earlier rows are left out."""
    table = log(step=-0.4)
    if reshaped:
        table["kw"] = table["kw"].where(table["time"] < STEP, 50 + 0.1 * table["tons"])
    old = hvacbench.fit(config(table[:700]), jobs=1)
    outcome = hvacbench.update(old, table[700:1100])
    assert [change.time for change in outcome.changes] == [STEP]
    assert [step.forgets for step in outcome.model.card.steps] == [reshaped]
    assert outcome.model.rows.target == pytest.approx(table["kw"][:1100])
    outcome.model.save(tmp_path / "model")
    later = hvacbench.update(tmp_path / "model", table)
    assert (later.known_rows, later.corrected_rows, later.changes) == (1100, 0, ())
    assert later.drift.rmse < 2
    assert (hvacbench.predict(later.model, table[1100:])["predicted"] - table["kw"][1100:].to_numpy()).abs().mean() < 2


@pytest.mark.parametrize("name", ["cart", "ensemble"])
def test_update_follows_only_the_machine_that_stepped(name):
    table = plant(A=(1.0,), B=(1.0, 0.3)).sort_values("time")
    settings = config(table[:1400], group="machine", inputs=["tons", "cws", "machine"]) | {"models": [name]}
    model, last = hvacbench.update(hvacbench.fit(settings, jobs=1), table[1400:2200]).model, table[2200:]
    ratios = hvacbench.predict(model, last)["predicted"].to_numpy() / last["kw"]
    assert ratios.groupby(last["machine"]).mean().tolist() == pytest.approx([1, 1], abs=0.02)
