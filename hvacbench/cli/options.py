"""Arguments and options that several commands share."""

import os
import re
from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def as_typed(path: Path) -> str:
    """The path as an argument of a command that is shown to be copied."""
    return str(path) if re.fullmatch(r"[\w./\\:-]+", str(path)) else f'"{path}"'


def _checked_first(config: Path) -> Path:
    """So that a mistyped config is refused before its command loads any heavy library."""
    from hvacbench.config import load_configs

    if os.path.isfile(config):  # noqa: PTH113 - pathlib's can raise.
        load_configs(config)
    return config


ConfigFile = Annotated[Path, Argument(metavar="CONFIG", help="The YAML config.", callback=_checked_first)]
Json = Annotated[bool, Option("--json", help="Print one JSON object instead of tables.")]
Data = Annotated[str | None, Option("--data", metavar="PATH", help="Read this file, folder or glob, not data.path.")]
OutFolder = Annotated[Path | None, Option("--out", metavar="DIR", help="The folder for the report.")]
Jobs = Annotated[int | None, Option("--jobs", min=1, metavar="N", help="Worker processes. Default: all cores.")]
