import numpy as np
import pandas as pd
import pytest

from hvacbench import advise_setpoints


@pytest.fixture
def log():
    """A made-up plant with a known answer: warmer supply saves 0.5 kW a degree, and the fan does nothing."""
    rng = np.random.default_rng(0)
    rows = 600
    frame = pd.DataFrame(
        {"load": rng.uniform(40, 120, rows), "supply": rng.uniform(6, 10, rows), "fan": rng.uniform(30, 60, rows)}
    )
    return frame.assign(kw=10 + 0.1 * frame["load"] - 0.5 * frame["supply"] + rng.normal(0, 0.1, rows))


@pytest.fixture
def config_for(tmp_path):
    def build(frame, **section):
        frame.to_csv(tmp_path / "log.csv", index=False)
        data = {"path": str(tmp_path / "log.csv"), "target": "kw", "inputs": list(frame.columns.drop("kw"))}
        usual = {"controls": {"supply": [5, 12], "fan": [0, 100]}, "bins": 2, "model": "linear"}
        return {"name": "plant", "data": data, "setpoints": usual | section}

    return build


@pytest.fixture
def advise(config_for):
    return lambda frame, **section: advise_setpoints(config_for(frame, **section), jobs=1)
