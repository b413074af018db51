"""Set up hvacbench in .venv with nothing but Python, then run it.

python start.py run configs/chiller.yaml   any hvacbench command
python start.py test                       the tests; further arguments go to pytest
"""

from __future__ import annotations

import os
import platform
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
OLDEST = (3, 11)


def runs(code: str) -> bool:
    """Whether .venv has a Python that can run this."""
    return PYTHON.exists() and not subprocess.call([PYTHON, "-c", code], stderr=subprocess.DEVNULL)


def install(extras: str) -> None:
    """Install the checkout, unless that has been done here since pyproject.toml last changed."""
    stamp, project = ENVIRONMENT / f"installed{extras}", (ROOT / "pyproject.toml").read_bytes() + os.fsencode(ROOT)
    usable = runs(f"import sys; sys.exit(sys.version_info < {OLDEST})")
    if usable and stamp.exists() and stamp.read_bytes() == project:
        return
    this = f"Python {platform.python_version()} on {platform.system()} {platform.machine()}"
    if not usable and sys.version_info < OLDEST:
        sys.exit(f"hvacbench needs Python {OLDEST[0]}.{OLDEST[1]} or newer, and this is {this}.")
    print(f"Installing into {ENVIRONMENT} (once, a minute or two) ...", file=sys.stderr)
    if not usable:
        venv.create(ENVIRONMENT, clear=True, symlinks=os.name != "nt")
    if not runs("import pip") and subprocess.call([PYTHON, "-m", "ensurepip"], stdout=subprocess.DEVNULL):
        sys.exit(f"{this} cannot install pip. On Debian or Ubuntu, install python3-venv, and start again.")
    pip = [PYTHON, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--prefer-binary"]
    if subprocess.call([*pip, "--editable", f".{extras}"], cwd=ROOT, stdout=sys.stderr):
        sys.exit(
            f"The install failed; pip's message is above. Check the network. If a library has no build for {this}, "
            "delete .venv and start again with Python 3.13; on Windows on ARM, take its x64 installer."
        )
    for record in ENVIRONMENT.rglob("*hvacbench.pth"):
        # Before 3.12.4, Python reads this file in the locale's encoding. Escapes read the same in any.
        record.write_text(f"import sys; sys.path.append({str(ROOT)!a})\n", encoding="ascii")
    stamp.write_bytes(project)


def main(arguments: list[str]) -> int:
    if arguments[:1] == ["test"]:
        install("[dev,cluster]")
        return subprocess.call([PYTHON, "-m", "pytest", "--numprocesses", "auto", *arguments[1:]], cwd=ROOT)
    install("")
    return subprocess.call([PYTHON, "-m", "hvacbench", *arguments])


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(130)
