import pytest

from hvacbench import estimate_savings


@pytest.fixture
def estimate(tmp_path):
    """Savings of a table with `time` and `kwh`, for 2022 against 2021 unless the keywords say otherwise."""

    def call(table, data=(), models=None, **savings):
        table.to_csv(tmp_path / "meter.csv", index=False)
        usual = {"path": str(tmp_path / "meter.csv"), "time": "time", "target": "kwh", "inputs": ["temp_c"]}
        periods = {"baseline": ["2021-01-01", "2021-12-31"], "reporting": ["2022-01-01", "2022-12-31"]}
        return estimate_savings({"data": usual | dict(data), "models": models, "savings": periods | savings})

    return call
