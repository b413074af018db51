"""A document's findings and main tables, within 80 columns and in whatever encoding the console has."""

import errno
import unicodedata
from collections.abc import Iterator
from dataclasses import replace
from typing import Literal

from rich.box import Box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table as Grid
from rich.text import Text as Styled

from hvacbench.common import printable
from hvacbench.report.cells import Column, cells_of
from hvacbench.report.document import SIMULATED, Document, Table, Text

WIDTH = 80
GAP = 2
RULED_HEADER = Box("    \n    \n -  \n" + "    \n" * 5, ascii=True)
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


def _print(console: Console, content: Styled | Grid, width: int, style: str | None = None) -> None:
    """Without the spaces that rich leaves at the end of each line."""
    lines = console.render_lines(content, console.options.update_width(width), pad=False)
    console.out("\n".join("".join(part.text for part in line).rstrip() for line in lines), style=style, highlight=False)


def _paragraph(console: Console, text: str, style: str | None = None) -> None:
    _print(console, Styled(_encodable(printable(text), console.encoding)), console.width, style)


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
        _print(console, _grid(part, console.width), max(console.width, _needed(list(map(_least_width, part)))))
    if cells.note:
        _paragraph(console, cells.note, "dim")


def _longest_cell(column: Column) -> int:
    return max([1, *map(cell_len, column.cells)])


def _least_width(column: Column, longest_word: int = LONGEST_HEADER_WORD) -> int:
    """Headers and sentences wrap between words; numbers and short cells never wrap."""
    word = max((cell_len(word) for word in column.header.split()), default=1)
    cell = _longest_cell(column)
    return max(min(word, longest_word), cell if column.numeric else min(cell, LONGEST_CELL))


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


def _grid(columns: list[Column], width: int) -> Grid:
    """When room is short, rich narrows any column of no set width. Only those that hold long texts are left to it."""
    widths = [max(_longest_cell(column), cell_len(column.header)) for column in columns]
    for longest_word in (WIDTH, LONGEST_HEADER_WORD):  # Headers wrap between words first, and only then within them.
        for at, column in sorted(enumerate(columns), key=lambda pair: _longest_cell(pair[1]) - widths[pair[0]]):
            excess = max(_needed(widths) - width, 0)
            widths[at] = max(_least_width(column, longest_word), _longest_cell(column), widths[at] - excess)
    grid = Grid(box=RULED_HEADER, show_edge=False, pad_edge=False, padding=(0, GAP - 1, 0, 0))
    for column, fixed in zip(columns, widths, strict=True):
        folds = _longest_cell(column) > _least_width(column)
        justify: Literal["left", "right"] = "right" if column.numeric else "left"
        grid.add_column(Styled(column.header), justify=justify, overflow="fold", width=None if folds else fixed)
    for row in zip(*(column.cells for column in columns), strict=True):
        grid.add_row(*map(Styled, row))
    return grid
