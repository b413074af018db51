import pandas as pd
import pytest

import hvacbench

POINTS = """[hvacbench.models]
My_Ridge = sklearn.linear_model:Ridge
linear = absent_package:Model
broken = absent_package:Model
mapping = builtins:dict
"""


@pytest.fixture
def config(tmp_path, monkeypatch):
    (folder := tmp_path / "extra-1.0.dist-info").mkdir()
    (folder / "METADATA").write_text("Name: extra\nVersion: 1.0\n", encoding="utf-8")
    (folder / "entry_points.txt").write_text(POINTS, encoding="utf-8")
    monkeypatch.syspath_prepend(tmp_path)
    table = pd.DataFrame({"x": range(40), "kw": [2 * x + x % 3 for x in range(40)]})
    validation = {"protocols": "kfold", "folds": 3, "repeats": 1}
    return {"data": {"path": table, "target": "kw", "inputs": ["x"]}, "validation": validation}


def test_a_package_adds_a_name_and_replaces_none(config, tmp_path):
    config["models"] = ["linear", {"my-ridge": {"alpha": [1e6, 1e-9]}}]
    results = hvacbench.run(config, jobs=1, cache=tmp_path / "fits")
    assert results.scores.rmse[1] == pytest.approx(results.scores.rmse[0])
    assert hvacbench.run(config, jobs=1, cache=tmp_path / "fits").trained == 3
    with pytest.raises(hvacbench.InputError, match="only in run and sensitivity"):
        hvacbench.fit(config)


@pytest.mark.parametrize(
    ("entry", "words"),
    [
        ("broken", "absent_package"),
        ("mapping", "gave no regressor"),
        ("my-rigde", 'Did you mean "my-ridge"'),
        ({"my-ridge": {"alfa": 1}}, "alfa"),
        ("sklearn.linear_model:Ridge", "unknown model"),
    ],
)
def test_what_cannot_be_made_gets_one_message(config, entry, words):
    with pytest.raises(hvacbench.InputError, match=words):
        hvacbench.load_config(config | {"models": [entry]})
