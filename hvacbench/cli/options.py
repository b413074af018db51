"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

ConfigFile = Annotated[Path, Argument(metavar="CONFIG", help="The YAML config.")]
Json = Annotated[bool, Option("--json", help="Print one JSON object instead of tables.")]
Data = Annotated[str | None, Option("--data", metavar="PATH", help="Read this file, folder or glob, not data.path.")]
OutFolder = Annotated[Path | None, Option("--out", metavar="DIR", help="The folder for the report.")]
Jobs = Annotated[int | None, Option("--jobs", min=1, metavar="N", help="Worker processes. Default: all cores.")]
