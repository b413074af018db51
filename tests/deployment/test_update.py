import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import hvacbench
from hvacbench.analysis.metrics import rmse


@pytest.fixture
def update(tmp_path):
    def call(model, rows):
        rows.to_csv(tmp_path / "new.csv", index=False)
        return hvacbench.update(model, tmp_path / "new.csv")

    return call


def fouled(rows):
    return rows.assign(total_kw=1.15 * rows["total_kw"])


def error(model, rows):
    return rmse(rows["total_kw"].to_numpy(), hvacbench.predict(model, rows)["predicted"].to_numpy())


def test_new_rows_are_scored_before_they_are_learned(network, log, update):
    rows = fouled(log[300:500])
    outcome = update(network, rows)
    assert outcome.drift.drifted and outcome.drift.coverage < 0.1
    assert outcome.drift.rmse == pytest.approx(error(network, rows))
    assert outcome.drift.nmbe == pytest.approx(100 * 0.15 / 1.15, abs=1)
    assert outcome.trial.rmse_before == pytest.approx(error(network, rows[-24:]))
    assert not update(network, log[300:500]).drift.drifted


def test_a_kept_model_is_better_and_its_intervals_and_ranges_are_current(network, log, update):
    outcome, later = update(network, fouled(log[300:500])), fouled(log[500:])
    assert outcome.kept and error(outcome.model, later) < 0.8 * error(network, later)
    found = hvacbench.predict(outcome.model, later)
    assert found["total_kw"].between(found["lower"], found["upper"]).mean() > 0.75
    assert hvacbench.predict(network, log[300:500])["extrapolated"].any()
    assert not hvacbench.predict(outcome.model, log[300:500])["extrapolated"].any()


def test_a_model_that_does_worse_on_later_rows_is_not_kept(cli, network, log):
    pd.concat([fouled(log[300:476]), log[476:500]])[::-1].to_csv("new.csv", index=False)
    summary = json.loads(cli("update", network, "new.csv", "--out", "out.model", "--json").stdout)
    assert not summary["kept"] and summary["trial"]["rmse_after"] > summary["trial"]["rmse_before"]
    assert Path("out.model").read_bytes() == network.read_bytes()
    assert "Kept the old model" in cli("update", network, "new.csv", "--out", "out.model").stdout


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (lambda kw: 1000 * kw, "another unit"),
        (lambda kw: 12.0, "stuck meter"),
        (lambda kw: np.random.default_rng(0).permutation(kw), "misaligned"),
    ],
)
def test_a_faulty_meter_is_not_learned(network, log, update, fault, cause):
    outcome = update(network, log[300:].assign(total_kw=fault(log["total_kw"][300:])))
    assert not outcome.kept and cause in outcome.drift.implausible


def test_the_trial_rows_are_unseen_by_the_candidate(log, config_for, update):
    model = hvacbench.fit(config_for(log[:300]), "linear", jobs=1)
    x, y = np.column_stack([np.ones(600), log[list(model.card.data.inputs)]]), log["total_kw"].to_numpy()
    candidate = np.linalg.lstsq(x[:476], y[:476])[0]
    assert update(model, log[300:500]).trial.rmse_after == pytest.approx(rmse(y[476:500], x[476:500] @ candidate))


def test_rows_already_learned_are_skipped(network, log, update):
    growing, batch = update(network, log[:500]), update(network, log[300:500])
    assert (growing.known_rows, growing.drift.rows, growing.trial) == (300, 200, batch.trial)
    assert (update(network, log[:300]).drift, update(network, log[:303]).trial) == (None, None)


def test_updating_in_place_keeps_every_row_and_spares_the_data_file(cli, network, log):
    shutil.copy(network, "m")
    fouled(log[300:500]).to_csv("new.csv", index=False)
    assert cli("update", "m", "new.csv", "--out", "new.csv").returncode == 2
    done = cli("update", "m", "new.csv", "--out", "m")
    assert "Drift" in done.stdout and "Kept the new model" in done.stdout
    model = hvacbench.load_model("m")
    assert len(model.rows) == 500 and [revision.rows for revision in model.card.revisions] == [200]
    assert "Skipped 200 rows" in cli("update", "m", "new.csv", "--out", "m").stdout


@pytest.mark.parametrize("name", ["ann", "ensemble"])
@pytest.mark.parametrize("change", [{"mode": "Boost"}, {"pumps": 2}])
def test_a_new_category_or_a_constant_that_moves_is_learned(log, config_for, update, name, change):
    rows = log.assign(mode=["Day", "Night"] * 300, pumps=1)
    model = hvacbench.fit(config_for(rows[:150], inputs=["load_kw", "cw_supply_c", "mode", "pumps"]), name, jobs=1)
    new = rows[150:].assign(total_kw=log["total_kw"] + 6, **change)
    outcome = update(model, new[:200])
    assert outcome.drift.extrapolated == 1
    assert error(outcome.model, new[200:]) < 1 and error(outcome.model, rows[:150]) < 1
