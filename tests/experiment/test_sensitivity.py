import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression

import hvacbench
from hvacbench.analysis import category_effect, numeric_effect
from hvacbench.report import render, sensitivity_document


def test_an_effect_ignores_what_a_model_does_where_no_rows_lie():
    rng = np.random.default_rng(0)
    x = rng.uniform(size=(2000, 1)) + rng.normal(0, 0.01, (2000, 2))

    def predict(x):
        return x[:, 0] ** 2 + 5 * x[:, 1] + 100 * (np.abs(x[:, 0] - x[:, 1]) > 0.2)

    values, effect = numeric_effect(predict, x, 0)
    assert effect == pytest.approx(values**2 - np.mean(x[:, 0] ** 2), abs=1e-3)


def test_a_level_is_set_only_against_its_neighbours():
    codes = np.arange(90) % 3
    x = np.column_stack([np.eye(3)[codes], np.array([0, 20, 10])[codes]])
    levels, effect = category_effect(lambda x: x @ [1, 2, 6, 3] + 99 * x[:, 0] * (x[:, 3] > 15), x, [0, 1, 2])
    assert (levels.tolist(), effect) == ([0, 1, 2], pytest.approx([-2, -1, 3]))


def test_an_own_regressors_effects_are_its_coefficients(table, config_for, tmp_path):
    table = table.assign(c=np.where(table.c > 2, "wet", "dry"), kw=3 * table.a - table.b + 4 * (table.c > 2))
    found = hvacbench.sensitivity(config_for(table), {"mine": LinearRegression()}, 2, jobs=1)
    effects = found.effect_table.set_index("input")
    assert effects.effect["a"].to_numpy() == pytest.approx(3 * (effects.value["a"].to_numpy() - table.a.mean()))
    assert (effects.level["c"].tolist(), np.diff(effects.effect["c"])) == (["dry", "wet"], pytest.approx([4]))
    render(sensitivity_document(found), tmp_path, 1)
    assert (tmp_path / "figures" / "effects.png").exists()


def test_a_narrow_test_file_hides_no_input(table, config_for):
    narrow = table[:30].assign(b=2.0, kw=lambda rows: 5 * (rows.a - 2) ** 2 + 6)
    plain, fixed = config_for(table, ["ann"]), config_for(table, ["ann"], holdout={"path": narrow}, protocols="holdout")
    found = hvacbench.sensitivity(fixed, "ann", 2, jobs=1).table
    assert found.equals(hvacbench.sensitivity(plain, "ann", 2, jobs=1).table)
    in_run = hvacbench.run(fixed, jobs=1).importance
    saved = hvacbench.sensitivity(hvacbench.fit(plain, jobs=1), data=narrow).table
    for rises in (in_run, saved):  # b has a slope of 1 and a standard deviation of 0.58.
        assert rises.query("input == 'b'").permutation.mean() == pytest.approx(0.55, abs=0.12)


@pytest.mark.parametrize(("rows", "columns", "model"), [(6, 1, "jade-ann"), (80, 270, "ensemble")])
def test_the_default_works_on_the_shortest_and_on_wide_tables(rows, columns, model):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(rows, columns))).add_prefix("x")
    data = {"path": table.assign(kw=50 + 9 * table.x0), "target": "kw", "inputs": list(table)}
    found = hvacbench.sensitivity({"data": data}, seeds=2, jobs=1)
    assert (found.model, found.table.input[0]) == (model, "x0")
    assert found.table.permutation[0] > 0
