"""A document's findings and main tables, within 80 columns and in whatever encoding the console has."""

import errno
import unicodedata
from collections.abc import Iterator
from dataclasses import replace
from itertools import zip_longest
from operator import truediv

from rich.cells import cell_len, set_cell_size
from rich.console import Console
from rich.text import Text as Styled

from hvacbench.common import printable
from hvacbench.report.cells import Column, cells_of
from hvacbench.report.document import SIMULATED, Document, Table, Text

WIDTH = 80
GAP = 2
LINES_AROUND_TABLE = 5
LONGEST_HEADER_WORD = 11
LONGEST_CELL = 24
"""Longer headers and texts are folded when their table is short of room."""
STAND_INS = {"–": "-", "—": "-", "−": "-", "±": "+/-", "×": "x", "°": "deg", "≥": ">=", "≤": "<=", "·": "."}


class PipeConsole(Console):
    def on_broken_pipe(self) -> None:
        """Rich would close standard output and exit with 1, which here means a failed threshold."""
        self.quiet = True
        raise BrokenPipeError(errno.EPIPE, "the reader has gone")


def print_document(document: Document) -> None:
    """Print the title, the lead and warning texts and the tables marked `in_terminal`."""
    console = PipeConsole()
    console.width = min(console.width, WIDTH)
    _paragraph(console, document.title, "bold")
    if document.simulated:
        _paragraph(console, SIMULATED, "yellow")
    for block in (block for section in document.sections for block in section.blocks):
        if isinstance(block, Text) and block.tone != "plain":
            console.line()
            if block.tone == "warning":
                _paragraph(console, f"Warning: {block.text}", "yellow")
            else:
                _paragraph(console, block.text)
        elif isinstance(block, Table) and block.in_terminal:
            _table(console, block)
    _repeat_headline(console, document)


def _repeat_headline(console: Console, document: Document) -> None:
    """When the tables have pushed the main finding off the screen, end with it."""
    rows = sum(len(table.frame) + LINES_AROUND_TABLE for table in document.blocks(Table) if table.in_terminal)
    leads = [text for text in document.blocks(Text) if text.tone == "lead"]
    if leads and console.is_terminal and rows > console.height:
        console.line()
        _paragraph(console, leads[0].text, "bold")


def _encodable(text: str, encoding: str) -> str:
    """The text with a stand-in, or else an escape, for each character that the console lacks."""

    def spelt(character: str) -> str:
        if character.encode(encoding, "ignore"):
            return character
        stand_in = STAND_INS.get(character) or unicodedata.normalize("NFKC", character)
        return stand_in.encode(encoding, "backslashreplace").decode(encoding)

    return text if text.isascii() else "".join(map(spelt, text))


def _wrapped(console: Console, text: str, width: int) -> list[str]:
    return [text] if cell_len(text) <= width else [line.plain.rstrip() for line in Styled(text).wrap(console, width)]


def _paragraph(console: Console, text: str, style: str | None = None) -> None:
    lines = _wrapped(console, _encodable(printable(text), console.encoding), console.width)
    console.out("\n".join(lines), style=style, highlight=False)


def _table(console: Console, table: Table) -> None:
    cells = cells_of(table)
    columns = [
        replace(
            column,
            header=_encodable(column.header, console.encoding),
            cells=[_encodable(cell, console.encoding) for cell in column.cells],
        )
        for column in cells.columns
    ]
    console.line()
    _paragraph(console, cells.title, "bold")
    for index, part in enumerate(_parts(columns, console.width)):
        console.line(min(index, 1))
        console.out("\n".join(_lines(console, part)), highlight=False)
    if cells.note:
        _paragraph(console, cells.note, "dim")


def _longest_cell(column: Column) -> int:
    return max([1, *map(cell_len, column.cells)])


def _least_width(column: Column) -> int:
    """Headers and sentences wrap between words; numbers and short cells never wrap."""
    word = max((cell_len(word) for word in column.header.split()), default=1)
    cell = _longest_cell(column)
    return max(min(word, LONGEST_HEADER_WORD), cell if column.numeric else min(cell, LONGEST_CELL))


def _needed(widths: list[int]) -> int:
    return sum(widths) + GAP * (len(widths) - 1)


def _parts(columns: list[Column], width: int) -> Iterator[list[Column]]:
    """Split a table that is too wide into several that each repeat its first column."""
    part = columns[:1]
    for column in columns[1:]:
        if len(part) > 1 and _needed([_least_width(each) for each in [*part, column]]) > width:
            yield part
            part = columns[:1]
        part.append(column)
    yield part


def _widths(columns: list[Column], width: int) -> list[int]:
    """Share out the spare room a place at a time to whatever would wrap most: first among cells, then headers."""
    widths = [_least_width(column) for column in columns]
    for wanted in ([_longest_cell(column) for column in columns], [cell_len(column.header) for column in columns]):
        while _needed(widths) < width and max(crowding := list(map(truediv, wanted, widths))) > 1:
            widths[crowding.index(max(crowding))] += 1
    return widths


def _row(console: Console, texts: list[str], columns: list[Column], widths: list[int]) -> Iterator[str]:
    """The lines of one row: more than one where a cell wraps."""
    wrapped = [_wrapped(console, text, width) for text, width in zip(texts, widths, strict=True)]
    for line in zip_longest(*wrapped, fillvalue=""):
        padded = (
            " " * (width - cell_len(text)) + text if column.numeric else set_cell_size(text, width)
            for text, column, width in zip(line, columns, widths, strict=True)
        )
        yield (" " * GAP).join(padded).rstrip()


def _lines(console: Console, columns: list[Column]) -> Iterator[str]:
    widths = _widths(columns, console.width)
    yield from _row(console, [column.header for column in columns], columns, widths)
    yield (" " * GAP).join("-" * width for width in widths)
    for row in zip(*(column.cells for column in columns), strict=True):
        yield from _row(console, list(row), columns, widths)
