import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

import hvacbench
from hvacbench import InputError
from hvacbench.experiment import workers
from hvacbench.experiment.fitting import seeded
from hvacbench.models import MODEL_NAMES, Context, Sensor
from hvacbench.plant import expected_kwh

QUICK = {name: {"generations": 3} for name in ("de-ann", "jade-ann", "restart-ann")}
QUICK |= {name: {"n_estimators": 10} for name in ("random-forest", "gradient-boosting")}
QUICK |= {"bp": {"epochs": 20}, "ga-bp": {"epochs": 20, "generations": 3}}


@pytest.mark.parametrize("name", MODEL_NAMES)
def test_every_model_saves_predicts_as_its_regressor_and_updates(name, log, config_for, tmp_path):
    roles = {"load": "load_kw", "chw_supply": "chw_supply_c", "cw_supply": "cw_supply_c"}
    config = config_for(log[:120], roles=roles) | {
        "models": [{name: QUICK.get(name)}],
        "validation": {"folds": 2, "holdout": 0},
    }
    hvacbench.fit(config, jobs=1).save(tmp_path / "model")
    saved = hvacbench.load_model(tmp_path / "model")
    times = pd.to_datetime(log["timestamp"]).dt
    x = log.assign(hour=times.hour, weekday=times.day_of_week)[list(saved.card.data.inputs)]
    context = Context({role: Sensor(list(x).index(name)) for role, name in roles.items()}, target_kw=1.0)
    regressor = seeded(saved.card.model, 0).fit(x[:120], log["total_kw"][:120], context=context)
    assert hvacbench.predict(saved, log)["predicted"].to_numpy() == pytest.approx(regressor.predict(x), rel=1e-12)

    log[120:360].assign(total_kw=log["total_kw"] + 5).to_csv(tmp_path / "new.csv", index=False)
    outcome = hvacbench.update(saved, tmp_path / "new.csv")
    assert outcome.kept
    outcome.model.save(tmp_path / "model")
    assert len(hvacbench.load_model(tmp_path / "model").rows) == 360


def test_fit_takes_the_model_that_run_recommends_and_reuses_its_fits(cli, log, config_for, monkeypatch):
    config = config_for(log[:200]) | {"models": ["cart", {"svm": {"label": "tight", "epsilon": 0.01}}, "linear"]}
    Path("plant.yaml").write_text(yaml.safe_dump(config), encoding="utf-8")
    results = hvacbench.run(config, jobs=1, cache="results/plant/.hvacbench/fits")
    monkeypatch.setattr(workers, "run_job", lambda *job: pytest.fail("a fit was repeated"))
    summary = json.loads(cli("fit", "plant.yaml", "--out", "m", "--json", "--jobs", 1).stdout)
    assert summary["model"] == results.verdict.model
    assert summary["scores"]["blocked"] == pytest.approx(results.verdict.scores)
    assert "Fitted tight on all 200 rows" in cli("fit", "plant.yaml", "--model", "tight", "--out", "m").stdout


def test_the_file_holds_units_and_ranges_but_no_folder(network, log):
    model = hvacbench.load_model(network)
    load = model.ranges.set_index("input").loc["load_kw"]
    assert (load["unit"], load["lowest"], load["highest"]) == ("kW", *log["load_kw"][:300].agg(["min", "max"]))
    assert model.card.data.path == "log.csv"
    assert b"private" not in network.read_bytes()


@pytest.mark.parametrize("out", ["plant.yaml", "."])
def test_fit_replaces_nothing_but_a_model(cli, log, config_for, out):
    Path("plant.yaml").write_text(text := yaml.safe_dump(config_for(log[:50])), encoding="utf-8")
    done = cli("fit", "plant.yaml", "--model", "linear", "--out", out)
    assert done.returncode == 2 and "not a saved model" in done.stderr
    assert Path("plant.yaml").read_text(encoding="utf-8") == text


def test_an_unknown_model_and_a_users_function_are_refused(log, config_for):
    config = config_for(log[:50])
    with pytest.raises(InputError, match=r'--model: unknown model "anm". Did you mean "ann"'):
        hvacbench.fit(config, "anm")
    with pytest.raises(InputError, match="holds no code"):
        hvacbench.fit(config | {"models": [{"ann": {"initialiser": lambda *_: None}}]})


def test_too_few_tested_rows_give_no_interval(log, config_for):
    config = config_for(log[:40]) | {"validation": {"protocols": "holdout", "holdout": {"last": 6}}}
    model = hvacbench.fit(config, "linear", jobs=1)
    found = hvacbench.predict(model, log[:3])
    assert found["lower"].isna().all() and found["predicted"].notna().all()
    assert any("Intervals need 9" in note for note in model.card.notes)


def test_the_manual_works_and_predicts_the_planned_building(cli, root, capsys):
    page = "".join((root / "docs" / name).read_text(encoding="utf-8") for name in ("predicting.md", "model-file.md"))
    for line in "".join(re.findall(r"```sh\n(.*?)```", page, re.DOTALL)).splitlines():
        if line.startswith("hvacbench"):
            done = cli(*line.split("#")[0].split()[1:], *["--jobs", 1] * line.startswith("hvacbench fit"))
            assert done.returncode == 0, done.stderr
    planned = pd.read_csv("planned.csv")
    true = pd.Series(expected_kwh(planned))
    assert planned["predicted"].sum() == pytest.approx(true.sum(), rel=0.05)
    assert true.between(planned["lower"], planned["upper"]).sum() >= 11

    names = {}
    for code in re.findall(r"```python\n(.*?)```", page, re.DOTALL):
        exec(code, names)
    assert np.allclose(names["by_hand"], hvacbench.predict("ann.model", "data/chiller.csv")["predicted"], rtol=1e-12)
