"""Users' text in a workbook that we write."""

from typing import Any

from openpyxl.cell import WriteOnlyCell
from openpyxl.styles import Font

from hvacbench.common.wording import printable

BOLD = Font(bold=True)


def text_cell(sheet: Any, text: object, bold: bool = False) -> Any:
    """A cell of a write-only sheet that is never a formula."""
    cell = WriteOnlyCell(sheet, printable(text))
    if cell.data_type != "s":  # openpyxl took it for a formula or an error code.
        cell.data_type, cell.quotePrefix = "s", True
    if bold:
        cell.font = BOLD
    return cell
