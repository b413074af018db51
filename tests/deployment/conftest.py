import pytest

import hvacbench
from hvacbench.plant import simulate_chiller

INPUTS = ["load_kw", "chw_supply_c", "chw_flow_m3_h", "cw_supply_c"]


@pytest.fixture(scope="session")
def log():
    """600 simulated hours. Models learn from the first 300."""
    return simulate_chiller(rows=600)


@pytest.fixture(scope="session")
def config_for(tmp_path_factory):
    def make(rows, **data):
        rows.to_csv(file := tmp_path_factory.mktemp("private") / "log.csv", index=False)
        data = {"path": str(file), "time": "timestamp", "target": "total_kw", "inputs": INPUTS} | data
        return {"name": "plant", "data": data, "validation": {"folds": 3, "repeats": 1}}

    return make


@pytest.fixture(scope="session")
def network(log, config_for, tmp_path_factory):
    """The file of a small network."""
    path = tmp_path_factory.mktemp("models") / "ann.model"
    hvacbench.fit(config_for(log[:300]) | {"models": [{"ann": {"hidden": 4}}]}, jobs=1).save(path)
    return path
