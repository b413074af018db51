import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def table():
    """200 independent rows of a curved function with noise."""
    rng = np.random.default_rng(0)
    a, b, c = rng.uniform(1, 3, (3, 200))
    return pd.DataFrame({"a": a, "b": b, "c": c, "kw": 5 * (a - 2) ** 2 + b + 4 + rng.normal(0, 0.1, 200)})


@pytest.fixture
def config_for(tmp_path):
    def build(table, models=("linear", "cart"), data=None, **validation):
        table.to_csv(tmp_path / "trend.csv", index=False)
        data = {"path": str(tmp_path / "trend.csv"), "target": "kw", "inputs": ["a", "b", "c"], **(data or {})}
        return {"name": "trial", "data": data, "models": list(models), "validation": validation}

    return build
