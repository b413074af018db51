"""Where data comes from: a file, a folder, a glob, a download, or in Python a data frame."""

import glob
import os
import posixpath
import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, Annotated, Any, TypeAlias, Union
from urllib.parse import unquote, urlsplit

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


@dataclass(frozen=True)
class Download:
    """A public file, and the hash that shows it to be the one that is meant."""

    url: str
    sha256: str

    def __str__(self) -> str:
        return self.url

    @property
    def place(self) -> PurePosixPath:
        return PurePosixPath(unquote(urlsplit(self.url).path).strip("/") or "download")


Source = str | InMemory | Download


def download_names(downloads: Sequence[Download]) -> list[str]:
    """Each file under the part of its address that tells it from the others."""
    shared = len(posixpath.commonprefix([own.place.parent.parts for own in downloads]))
    return ["/".join(own.place.parts[shared:]) for own in downloads]


def _download(given: dict[Any, Any]) -> Download:
    keys = {str(key).casefold().replace("-", ""): str(value).strip() for key, value in given.items()}
    if keys.keys() != {"url", "sha256"} or not re.fullmatch(r"[0-9a-fA-F]{64}", keys["sha256"]):
        raise InputError("write a download as {url: ADDRESS, sha256: HASH}, with the 64 digits of the file's SHA-256.")
    address = urlsplit(keys["url"])
    if address.scheme not in ("http", "https") or not address.hostname or not keys["url"].isprintable():
        raise InputError("only http and https addresses are followed. For a file on this computer, give its path.")
    if "@" in address.netloc:
        raise InputError(
            "a password in an address would be passed on in reports. Download the file, and give its path."
        )
    return Download(keys["url"], keys["sha256"].lower())


def _source_of(given: Any) -> Source:
    if isinstance(given, InMemory | Download):
        return given
    if isinstance(given, dict) or (isinstance(given, str) and re.match(r"(?i)https?://", given)):
        return _download(given if isinstance(given, dict) else {"url": given})
    if hasattr(given, "iloc") and hasattr(given, "columns"):
        return InMemory(given)
    if not isinstance(given, str | int | os.PathLike) or not given:
        raise InputError("give a name, or a list of names; in Python, also a data frame.")
    return str(given)


def sources_of(given: Any) -> Source | tuple[Source, ...]:
    sources = tuple(map(_source_of, given if isinstance(given, list | tuple) and given else [given]))
    return sources if len(sources) > 1 else sources[0]


def _written(sources: Source | tuple[Source, ...]) -> Any:
    if isinstance(sources, tuple):
        return list(map(_written, sources))
    return asdict(sources) if isinstance(sources, Download) else str(sources)


Sources = Annotated[
    Source | tuple[Source, ...],
    PlainValidator(sources_of),
    PlainSerializer(_written, when_used="json"),
]


def anchored_source(folder: Path, source: Source) -> Source:
    """An absolute path. Backslashes count as separators, so that a config written on Windows works elsewhere."""
    if not isinstance(source, str):
        return source
    source = source.replace("\\", "/")
    if source == "~" or "/" in source:  # Windows would take a file such as ~log.csv for a user's name.
        source = os.path.expanduser(source)  # noqa: PTH111 - pathlib's can raise.
    return os.path.realpath(folder / source)


def split_pattern(path: str) -> tuple[Path, str]:
    """The folder that a path starts from, and the name or glob below it. What exists as written is never a glob."""
    folder = next(
        (parent for parent in Path(path).parents if not re.search(r"[*?[]", str(parent)) or parent.is_dir()), Path()
    )
    return folder, Path(path).relative_to(folder).as_posix()


def patterns_of(sources: Sequence[Source]) -> list[str]:
    """What the sources are called, without their folders; and so what to look for in a folder that has a copy."""
    names = download_names([own for own in sources if isinstance(own, Download)])
    is_one_name = len({PurePosixPath(name).name for name in names}) == 1
    downloaded = [PurePosixPath(name).name if is_one_name else name for name in names]
    others = [split_pattern(str(own))[1] for own in sources if not isinstance(own, Download)]
    return [*others, *dict.fromkeys(f"**/{name}" for name in downloaded)]


def matching_files(path: str) -> list[Path]:
    """The file at `path`, or else the files that it matches as a glob."""
    if Path(path).is_file():
        return [Path(path)]
    folder, pattern = split_pattern(path)
    found = (folder / name for name in glob.glob(pattern, root_dir=folder, recursive=True))  # noqa: PTH207
    return [file for file in found if file.is_file()]
