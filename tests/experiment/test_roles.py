"""Roles, meters and times, from the config to every command that fits or predicts."""

import numpy as np
import pandas as pd
import pytest

import hvacbench
from hvacbench import InputError
from hvacbench.plant import simulate_chiller

LOG = simulate_chiller(rows=300)
NAMES = {"load": "q", "chw_supply": "t1", "cw_supply": "t2"}
ROWS = LOG.rename(columns={"load_kw": "q", "chw_supply_c": "t1", "cw_supply_c": "t2", "total_kw": "p"})
ROWS = ROWS[["timestamp", "q", "t1", "t2", "p"]]


def config(rows=ROWS, validation=None, **data):
    data = {"path": rows, "time": "timestamp", "target": "p", "inputs": ["q", "t1", "t2"], "roles": NAMES} | data
    return {"data": data, "validation": validation or {"protocols": ["blocked", "beyond"], "blocks": 2}}


def losses(rows, **units):
    predictor = hvacbench.fit(config(rows, units=units), "gordon-ng", jobs=1).predictor
    return predictor.entropy, predictor.heat_leak, predictor.resistance


@pytest.mark.parametrize(
    ("change", "units"),
    [
        (
            {"t1": ROWS["t1"] * 1.8 + 32, "t2": ROWS["t2"] * 1.8 + 32, "q": ROWS["q"] / 3.51685},
            {"q": "tons", "p": "kW"},
        ),
        ({"t1": ROWS["t1"] + 273.15, "q": ROWS["q"] * 1000, "p": ROWS["p"] * 1000}, {"q": "W", "p": "W"}),
        (
            {"timestamp": pd.date_range("2021-07-01", periods=300, freq="15min"), "p": ROWS["p"] / 4},
            {"q": "kW", "p": "kWh"},
        ),
    ],
)
def test_the_same_machine_in_other_units_has_the_same_losses(change, units):
    assert losses(ROWS.assign(**change), **units) == pytest.approx(losses(ROWS, q="kW", p="kW"), rel=1e-3, abs=1e-6)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ({"roles": {"lode": "q"}}, 'unknown role "lode". Did you mean "load"?'),
        ({"roles": {"load": "p"}}, '"p" has the role load, but is not in inputs'),
        ({"roles": {"load": "q", "outdoor": "q"}}, '"q" has two roles'),
        ({"units": {"t1": "kW"}}, '"t1" is in kW, which is no unit of temperature'),
        ({"categorical": ["q"]}, '"q" is a category'),
        ({"roles": {"load": "q", "outdoor": "t2"}}, '"t2" is the outdoor temperature.*could be in °C or °F'),
        ({"roles": {}}, "beyond needs a load, cw_supply or outdoor"),
    ],
)
def test_roles_that_cannot_be_used_are_refused(data, message):
    with pytest.raises(InputError, match=message.replace("?", r"\?")):
        hvacbench.check(config(**data))


def test_the_physical_models_join_the_default_list_only_with_the_roles():
    def names(written):
        return {choice.name for choice in hvacbench.load_config(written).models}

    assert names(config()) - names(config(roles={"load": "q"})) == {"gordon-ng", "doe2"}
    assert names(config() | {"models": ["linear"]}) == {"linear"}
    with pytest.raises(InputError, match=r"^doe2: data\.roles: a physical model needs"):
        hvacbench.run(config(roles={"load": "q"}) | {"models": ["linear", "doe2"]}, jobs=1)


def test_setpoints_tells_a_physical_model_the_roles():
    written = config() | {"setpoints": {"controls": {"t2": [20, 35]}, "by": "q", "bins": 4}}
    conditions = hvacbench.advise_setpoints(written, "gordon-ng", jobs=1).conditions
    advised = [advice for advice in conditions if advice.advised]
    assert advised and all(advice.advised["t2"] < advice.now["t2"] for advice in advised)


def test_a_run_says_how_wrong_it_is_beyond_the_data_and_reports_the_parameters(tmp_path):
    rows = ROWS.assign(p=ROWS["p"].mask(ROWS.index == 50, 1e5))
    results = hvacbench.run(config(rows) | {"models": ["ensemble", "gordon-ng"]}, jobs=1)
    tested = results.predictions.query("protocol == 'beyond' and model == @results.verdict.model").groupby("fold")
    expected = [rows["q"].nlargest(60), rows["q"].nsmallest(60), rows["t2"].nlargest(60)]
    assert [set(own["row"]) for _, own in tested] == [set(own.index) for own in expected]
    assert "at the highest loads" in results.verdict.beyond and "total over the unseen rows" in results.verdict.accuracy
    [note] = [note for note in results.manifest["notes"] if "set aside" in note]
    assert "1 of 300" in note and f"{1e5 / rows['p'].sum():.1%} of the energy" in note
    hvacbench.write_report(results, tmp_path / "out")
    page = (tmp_path / "out" / "report.md").read_text(encoding="utf-8")
    assert "entropy generation" in page and "at the hottest conditions" in page


def test_fits_are_not_reused_under_other_roles(tmp_path):
    def trained(**data):
        return hvacbench.run(config(**data) | {"models": ["gordon-ng"]}, jobs=1, cache=tmp_path).trained

    assert [trained(), trained(), trained(roles={"load": "q", "cw_supply": "t2"})] == [5, 0, 5]


def test_savings_tells_a_physical_baseline_the_roles():
    rows = ROWS.assign(p=ROWS["p"] * np.where(ROWS["timestamp"] >= "2021-07-09", 0.9, 1))
    periods = {"baseline": ["2021-07-01", "2021-07-08"], "reporting": ["2021-07-09", "2021-07-12"], "model": "doe2"}
    found = hvacbench.estimate_savings(config(rows, units={"p": "kW"}) | {"savings": periods})
    assert found.avoided == pytest.approx(
        0.1 * ROWS.query("'2021-07-09' <= timestamp < '2021-07-13'")["p"].sum(), rel=0.2
    )


@pytest.mark.parametrize(
    ("names", "drafted"),
    [
        (["Tons", "CHWS", "CWS"], {"load": "Tons", "chw_supply": "CHWS", "cw_supply": "CWS"}),
        (
            ["cooling_load", "EvapOutTemp", "OAT"],
            {"load": "cooling_load", "chw_supply": "EvapOutTemp", "outdoor": "OAT"},
        ),
        (["Tons", "CWS", "CHWS"], {}),
        (["plug_load", "CHWS", "CWS"], {}),
    ],
)
def test_init_drafts_roles_where_names_and_values_agree(names, drafted, tmp_path):
    rows = ROWS.assign(t1=ROWS["t1"] * 1.8 + 32, t2=ROWS["t2"] * 1.8 + 32).set_axis(["time", *names, "kw"], axis=1)
    rows.to_csv(tmp_path / "log.csv", index=False)
    draft = hvacbench.init(tmp_path / "log.csv", "kw", tmp_path / "log.yaml")
    assert hvacbench.load_config(draft.path).data.roles == drafted


def test_an_update_keeps_the_meters_and_predict_dates_their_levels():
    meter, month = np.divmod(np.arange(5 * 36), 36)
    use = (
        10.0**meter * np.where((meter == 4) & (month >= 27), 0.7, 1) * np.random.default_rng(0).lognormal(0, 0.02, 180)
    )
    dates = pd.date_range("2020-01", periods=36, freq="MS")[month]
    rows = pd.DataFrame({"date": dates, "site": np.array(list("abcde"))[meter], "kwh": use})

    def fitted(rows):
        data = {"path": rows, "time": "date", "target": "kwh", "inputs": ["site", "month"]}
        return hvacbench.fit({"data": data, "validation": {"protocols": ["blocked"], "blocks": 2}}, "ensemble", jobs=1)

    outcome = hvacbench.update(fitted(rows[month < 24]), rows[month >= 24])
    updated, refitted = (hvacbench.predict(model, rows)["predicted"] for model in (outcome.model, fitted(rows)))
    assert refitted.to_numpy() == pytest.approx(use, rel=0.1)
    after_the_step = 10.0**meter * np.where(meter == 4, 0.7, 1)
    assert outcome.kept and updated.to_numpy() == pytest.approx(after_the_step, rel=0.05)
    undated = hvacbench.predict(outcome.model, pd.DataFrame({"site": ["e"], "month": [1]}))
    assert undated["predicted"].item() == pytest.approx(7000, rel=0.1)
