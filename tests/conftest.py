import os
import subprocess
import sys
from pathlib import Path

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
