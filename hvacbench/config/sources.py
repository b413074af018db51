"""Where data comes from: a file, a folder, a glob, or in Python a data frame."""

import glob
import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeAlias, Union

from pydantic import PlainSerializer, PlainValidator

from hvacbench.common import InputError

if TYPE_CHECKING:
    import pandas as pd

FileSource: TypeAlias = Union[str, os.PathLike[str], "pd.DataFrame"]
"""What a caller may give wherever a data file is asked for."""


@dataclass(frozen=True, eq=False)
class InMemory:
    """A data frame in the place of a file. Messages, reports and stored configs show only its name."""

    frame: Any

    def __str__(self) -> str:
        return "data frame"


Source = str | InMemory


def _source_of(given: Any) -> Source:
    if isinstance(given, InMemory):
        return given
    if hasattr(given, "iloc") and hasattr(given, "columns"):
        return InMemory(given)
    if not isinstance(given, str | int | os.PathLike) or not given:
        raise InputError("give a name, or a list of names; in Python, also a data frame.")
    return str(given)


def sources_of(given: Any) -> Source | tuple[Source, ...]:
    sources = tuple(map(_source_of, given if isinstance(given, list | tuple) and given else [given]))
    return sources if len(sources) > 1 else sources[0]


Sources = Annotated[
    Source | tuple[Source, ...],
    PlainValidator(sources_of),
    PlainSerializer(lambda own: list(map(str, own)) if isinstance(own, tuple) else str(own), when_used="json"),
]


def anchored_source(folder: Path, source: Source) -> Source:
    """An absolute path. Backslashes count as separators, so that a config written on Windows works elsewhere."""
    if isinstance(source, InMemory):
        return source
    return os.path.realpath(folder / os.path.expanduser(source.replace("\\", "/")))  # noqa: PTH111 - pathlib's can raise.


def split_pattern(path: str) -> tuple[Path, str]:
    """The folder that a path starts from, and the name or glob below it. What exists as written is never a glob."""
    folder = next(
        (parent for parent in Path(path).parents if not re.search(r"[*?[]", str(parent)) or parent.is_dir()), Path()
    )
    return folder, Path(path).relative_to(folder).as_posix()


def matching_files(path: str) -> list[Path]:
    """The file at `path`, or else the files that it matches as a glob."""
    if Path(path).is_file():
        return [Path(path)]
    folder, pattern = split_pattern(path)
    found = (folder / name for name in glob.glob(pattern, root_dir=folder, recursive=True))  # noqa: PTH207
    return [file for file in found if file.is_file()]
