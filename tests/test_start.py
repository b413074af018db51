"""start.py, with pip left out."""

import runpy
import subprocess
import sys

import pytest


@pytest.fixture
def start(root, tmp_path, monkeypatch):
    """Its `install`, in a folder of its own, and the calls that it makes to pip."""
    for name in ("start.py", "pyproject.toml"):
        (tmp_path / name).write_bytes((root / name).read_bytes())
    installs, call = [], subprocess.call

    def without_pip(command, **options):
        if command[2] == "pip":
            installs.append(command)
        return 0 if "pip" in command[2] else call(command, **options)

    monkeypatch.setattr(subprocess, "call", without_pip)
    return runpy.run_path(str(tmp_path / "start.py")), installs


def test_an_old_python_is_refused_before_anything_is_built(start, tmp_path, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(SystemExit, match=r"needs Python 3\.11 or newer"):
        patch.setattr(sys, "version_info", (3, 9, 6))
        start[0]["install"]("")
    assert not (tmp_path / ".venv").exists()


def test_it_installs_once_and_again_if_the_environment_breaks(start):
    names, installs = start
    for _ in range(2):
        names["install"]("")
    assert len(installs) == 1
    names["PYTHON"].unlink()
    names["install"]("")
    assert len(installs) == 2
    assert names["runs"]("import sys; assert sys.prefix != sys.base_prefix")
