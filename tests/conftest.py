import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import settings

ROOT = Path(__file__).resolve().parents[1]

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def real_data():
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the measured data sets are not beside the checkout")
    return folder


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """Run a command in this process, in a scratch folder. Gives returncode, stdout and stderr."""
    from hvacbench.cli import main

    monkeypatch.chdir(tmp_path)

    def call(*arguments):
        monkeypatch.setattr(sys, "argv", ["hvacbench", *map(str, arguments)])
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main()
        return subprocess.CompletedProcess(arguments, stop.value.code or 0, *capsys.readouterr())

    return call


@pytest.fixture
def cli_process(tmp_path):
    """Run a command as its own process, which is slower: for signals, locales and start-up."""

    def call(*arguments, **environment):
        command = [sys.executable, "-m", "hvacbench", *map(str, arguments)]
        environment = os.environ | environment
        return subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, encoding="utf-8")

    return call


@pytest.fixture
def chiller_log():
    """A made-up chiller that fouls by 8%. A kelvin of chilled water adds `per_kelvin`, and one of condenser 3%."""

    def build(setting="moved", per_kelvin=-0.02, noise=0.01, rows=1200, step="1h"):
        rng, age = np.random.default_rng(0), np.linspace(0, 1, rows)
        load, condenser = rng.uniform(200, 600, rows), np.repeat(rng.uniform(24, 31, rows // 6), 6)
        supply = {
            "moved": np.repeat(rng.uniform(6, 8, rows // 12), 12),
            "scatters": rng.normal(7, 0.35, rows),
            "drifts": 9 - 3 * age + rng.normal(0, 0.05, rows),
            "reset": 9 - load / 200 + rng.normal(0, 0.05, rows),
        }[setting]
        power = (20 + 0.15 * load) * np.exp(per_kelvin * (supply - 7) + 0.03 * (condenser - 28)) * (1 + 0.08 * age)
        columns = {"load_kw": load, "chw_supply_c": supply, "cw_supply_c": condenser}
        time = pd.date_range("2023-06-01", periods=rows, freq=step)
        return pd.DataFrame({"time": time, **columns, "kw": power * rng.normal(1, noise, rows)})

    return build
