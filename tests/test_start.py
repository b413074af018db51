"""start.py, with pip left out."""

import runpy
import subprocess
import sys

import pytest


@pytest.fixture
def start(root, tmp_path, monkeypatch):
    """Its `install`, in a folder of its own, and the calls that it makes to pip."""
    (folder := tmp_path / "冷机 é").mkdir()
    for name in ("start.py", "pyproject.toml"):
        (folder / name).write_bytes((root / name).read_bytes())
    installs, call = [], subprocess.call

    def without_pip(command, **options):
        if command[2] == "pip":
            installs.append(command)
            packages = next(folder.glob(".venv/**/site-packages"))
            (packages / "_editable_impl_hvacbench.pth").write_text(str(folder), encoding="utf-8")
        return 0 if "pip" in command[2] else call(command, **options)

    monkeypatch.setattr(subprocess, "call", without_pip)
    return runpy.run_path(str(folder / "start.py")), installs


def test_an_old_python_is_refused_before_anything_is_built(start, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(SystemExit, match=r"needs Python 3\.11 or newer"):
        patch.setattr(sys, "version_info", (3, 9, 6))
        start[0]["install"]("")
    assert not start[0]["ENVIRONMENT"].exists()


def test_it_installs_once_and_again_if_the_environment_breaks(start):
    names, installs = start
    for _ in range(2):
        names["install"]("")
    assert len(installs) == 1
    names["PYTHON"].unlink()
    names["install"]("")
    assert len(installs) == 2
    assert names["runs"]("import sys; assert sys.prefix != sys.base_prefix")


def test_the_checkout_is_found_in_a_locale_that_cannot_spell_its_folder(start, monkeypatch):
    names, _ = start
    names["install"]("")
    (names["ROOT"] / "in_checkout.py").touch()
    monkeypatch.setenv("LC_ALL", "C")
    assert names["runs"]("import in_checkout")
