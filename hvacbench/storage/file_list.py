"""Which files of an output folder hvacbench wrote, and so may replace.

The file list says. Should that be lost or damaged, a run's checksums and a report's page name their own files too.
"""

import html
import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

from hvacbench.common import replacing

PRIVATE = ".hvacbench"
FILE_LIST = "hvacbench-files.json"
MANIFEST, LEAGUE = "manifest.json", "league.json"
"""What marks the folder of a run, and of a portfolio."""
CHECKSUMS = "record/checksums.json"
PAGE, MARKDOWN, WORKBOOK = REPORT_FILES = ("report.html", "report.md", "tables.xlsx")
TOP_TABLES = ("scores", "folds")
"""Programs read these, so they lie at the folder's top with exactly their own columns."""

_OUR_PAGE = re.compile(r"img-src data:; style-src 'unsafe-inline'\">\s*<title>(.*)</title>\s*<style>\s*:root \{ --ink:")
_BLOCK = re.compile(r'<(?:h3|figure) id="(table|figure)-([\w-]+)">')


def _content(path: Path) -> bytes:
    try:
        return path.read_bytes() if path.is_file() else b""
    except OSError:
        return b""


def _json(path: Path, kind: type) -> Any:
    """The file's list or dictionary; an empty one if it holds anything else."""
    try:
        content = json.loads(_content(path))
    except (ValueError, RecursionError):
        return kind()
    return content if isinstance(content, kind) else kind()


def _letters(text: str) -> str:
    """What is left of a title, however it was escaped."""
    return "".join(filter(str.isalnum, html.unescape(text)))


def _named_by_the_record(folder: Path) -> Iterator[str]:
    if MANIFEST in (checksums := _json(folder / CHECKSUMS, dict)):
        yield from (CHECKSUMS, *checksums)
    if {"format", "sha256", "standings"} <= _json(folder / LEAGUE, dict).keys():
        yield LEAGUE


def _named_by_the_page(folder: Path) -> Iterator[str]:
    page = _content(folder / PAGE).decode(errors="replace")
    if not (title := _OUR_PAGE.search(page, endpos=4000)):
        return
    yield PAGE
    heading = _content(folder / MARKDOWN).decode(errors="replace").partition("\n")[0]
    if _letters(heading) == _letters(title[1]):
        yield MARKDOWN
    with suppress(OSError, KeyError, BadZipFile), ZipFile(folder / WORKBOOK) as book:
        if b'name="contents"' in book.read("xl/workbook.xml"):
            yield WORKBOOK
    for kind, name in _BLOCK.findall(page):
        if kind == "table":
            yield from (f"tables/{name}.tex", f"{name}.csv" if name in TOP_TABLES else f"tables/{name}.csv")
        else:
            shown_as_svg = re.search(rf'id="figure-{name}">\s*<img [^>]*src="data:image/svg', page)
            yield from (f"figures/{name}.{suffix}" for suffix in ["png", "pdf", *["svg"] * bool(shown_as_svg)])


def _is_inside(folder: Path, name: object) -> bool:
    try:
        return isinstance(name, str) and folder.resolve() in (folder / name).resolve().parents
    except (OSError, ValueError, RuntimeError):  # A damaged name, which no file can have.
        return False


def own_files(folder: Path) -> set[str]:
    """The files here that hvacbench wrote. A name that leads outside the folder is ignored."""
    names = [*_json(folder / FILE_LIST, list), *_named_by_the_record(folder), *_named_by_the_page(folder)]
    return {name for name in names if _is_inside(folder, name)}


def write_file_list(folder: Path, names: Iterable[str]) -> None:
    with replacing(folder / FILE_LIST) as scratch:
        scratch.write_text(json.dumps(sorted(names), indent=0) + "\n", encoding="utf-8")
