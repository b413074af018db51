"""What a run is made from: the code, its libraries, the config and the data files."""

from functools import cache
from hashlib import sha256
from importlib.metadata import version
from pathlib import Path

import hvacbench
from hvacbench.config import Config
from hvacbench.experiment.plan import files_read
from hvacbench.models import is_built_in
from hvacbench.storage import checksum

LIBRARIES = ("numpy", "scipy", "numba", "scikit-learn", "pandas")
FILE_LIBRARIES = ("chardet", "pyarrow", "openpyxl", "matplotlib")


def _source_hash(*left_out: str) -> str:
    package, source = Path(hvacbench.__file__).parent, sha256()
    paths = (path for pattern in ("*.py", "*.html") for path in package.rglob(pattern))
    for name in sorted(path.relative_to(package).as_posix() for path in paths):
        if not name.startswith(left_out):
            source.update((package / name).read_bytes().replace(b"\r\n", b"\n"))
    return source.hexdigest()[:16]


@cache
def versions() -> dict[str, str]:
    """What the numbers depend on. `source` covers a checkout that was edited without a new version number."""
    libraries = {name: version(name) for name in LIBRARIES}
    return {"hvacbench": hvacbench.__version__, "source": _source_hash("cli/", "report/"), **libraries}


def run_key(config: Config) -> str | None:
    """A hash of all that a run's folder is made from. None if that cannot be known without running it."""
    if not all(is_built_in(model.name) for model in config.models):
        return None
    try:
        files = {str(path): checksum(path) for path in files_read(config) if path.is_file()}
    except OSError:  # The reader names the cause.
        return None
    libraries = [version(name) for name in (*LIBRARIES, *FILE_LIBRARIES)]
    return sha256(repr([config.resolved(), files, _source_hash(), libraries]).encode(errors="replace")).hexdigest()
