"""Every table of a document as one Excel workbook, with numbers as numbers and text that is never a formula."""

import math
from datetime import datetime
from pathlib import Path
from typing import Any

import pandas as pd
from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.utils import get_column_letter
from rich.cells import cell_len

from hvacbench.common import UNDEFINED, replacing, text_cell
from hvacbench.report.cells import cells_of, is_number, note_for
from hvacbench.report.document import SIMULATED, Document, Table

MOST_CELLS = 20_000
"""Of one sheet. Writing a workbook is slow, and the CSV file holds a long table whole."""
SHEET_NAME_LENGTH = 31


def write_workbook(document: Document, path: Path) -> None:
    """A sheet of contents, with each table's title and note, then a sheet for each table with its header in row 1."""
    book, tables = Workbook(write_only=True), document.blocks(Table)
    contents = _sheet(book, "contents", [24, 60, 100])
    contents.append([text_cell(contents, document.title, bold=True)])
    contents.append([SIMULATED] if document.simulated else [])
    contents.append([text_cell(contents, header, bold=True) for header in ("Sheet", "Table", "Note")])
    for table in tables:
        frame = table.frame.head(MOST_CELLS // max(table.frame.shape[1], 1))
        sheet = _table_sheet(book, table)
        beside = [SIMULATED] * document.simulated + [note_for(table, len(frame))] * (len(frame) < len(table.frame))
        headers = [text_cell(sheet, header, bold=True) for header in frame.columns]
        sheet.append([*headers, None, text_cell(sheet, " ".join(beside))] if beside else headers)
        for row in frame.itertuples(index=False, name=None):
            sheet.append([_value(sheet, value) for value in row])
        contents.append([text_cell(contents, text) for text in (sheet.title, table.title, note_for(table, len(frame)))])
    with replacing(path) as scratch:
        book.save(scratch)


def _sheet(book: Workbook, name: str, widths: list[int]) -> Any:
    sheet = book.create_sheet(name[:SHEET_NAME_LENGTH])
    for index, width in enumerate(widths, start=1):
        sheet.column_dimensions[get_column_letter(index)].width = width
    return sheet


def _table_sheet(book: Workbook, table: Table) -> Any:
    longest = [max(map(cell_len, [column.header, *column.cells])) for column in cells_of(table).columns]
    sheet = _sheet(book, table.name, [min(max(length + 4, 11), 70) for length in longest])
    sheet.freeze_panes = "B2"
    return sheet


def _value(sheet: Any, value: Any) -> Any:
    if is_number(value):
        return value if math.isfinite(value) else UNDEFINED
    if pd.isna(value) is True:
        return UNDEFINED
    if isinstance(value, datetime):
        cell = WriteOnlyCell(sheet, value.replace(tzinfo=None))  # Excel has no time zones.
        cell.number_format = "yyyy-mm-dd hh:mm"
        return cell
    return value if isinstance(value, bool) else text_cell(sheet, value)
