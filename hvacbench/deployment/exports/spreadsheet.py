"""A model as a workbook whose formulas work out each row's prediction. No user's text is ever part of a formula."""

import io
import zipfile
from collections.abc import Sequence
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.styles import PatternFill
from openpyxl.utils import get_column_letter

from hvacbench.common import InputError, text_cell
from hvacbench.deployment.exports.arithmetic import traced
from hvacbench.deployment.exports.terms import Term
from hvacbench.storage import SavedModel

EXAMPLES, ROWS_PER_EXAMPLE = 10, 5
MOST_ROWS, MOST_CELLS = 500, 20_000  # Of formulas. The user fills more down.
MOST_COLUMNS, MOST_CHARACTERS = 16_384, 8_192  # Excel's limits, of a sheet and of a formula.
TO_FILL_IN = PatternFill("solid", fgColor="FFF9DB")
ROW = "#"  # Stands for the row's number in a formula.
_SIGNS = {"add": ("+", 1), "subtract": ("-", 1), "multiply": ("*", 2), "divide": ("/", 2)}
_FUNCTIONS = {"maximum": "MAX", "minimum": "MIN", "tanh": "TANH"}
_NEUTRAL = {"add": "0.0", "multiply": "1.0"}


class _Formula(NamedTuple):
    text: str
    binding: int = 3
    """How tightly its parts hold together: 1 for a sum, 2 for a product."""

    def within(self, binding: int) -> str:
        return self.text if self.binding >= binding else f"({self.text})"


def _applied(operation: str, *operands: _Formula) -> _Formula:
    if operation in _FUNCTIONS:
        return _Formula(f"{_FUNCTIONS[operation]}({','.join(operand.text for operand in operands)})")
    if operation == "negative":
        return _Formula(f"-{operands[0].within(3)}", 1)
    (left, right), (sign, binding) = operands, _SIGNS[operation]
    if right.text == _NEUTRAL.get(operation):
        return left
    return _Formula(f"{left.within(binding)}{sign}{right.within(binding + 1)}", binding)


def _span(cells: Sequence[_Formula]) -> str:
    """The range of cells that stand side by side."""
    return f"{cells[0].text}:{cells[-1].text.rpartition('!')[2]}"


def _cell(column: int) -> _Formula:
    return _Formula(f"${get_column_letter(column + 1)}{ROW}")


class _Layout:
    """The rows of the sheet of parameters, and the columns that follow the inputs on the sheet of predictions."""

    RESULTS = ("predicted", "out of range", "complete")

    def __init__(self, inputs: Sequence[str]) -> None:
        self.inputs = {name: _cell(at) for at, name in enumerate(inputs)}
        self.parameters: list[tuple[bool, list[Any]]] = []
        """Each row, after whether it is a header."""
        self.steps: list[tuple[str, str]] = []
        self._made: dict[int, list[_Formula]] = {}
        self._header: Sequence[str] | None = None

    def stored(self, name: str, values: Sequence[Any], columns: Sequence[str] = ()) -> list[_Formula]:
        """Add a row of parameters, and give its cells."""
        if list(columns) != self._header:
            self.parameters += [(False, [])] * bool(self.parameters) + [(True, ["", *columns])] * bool(columns)
        self._header = list(columns)
        self.parameters.append((False, [name, *values]))
        return [
            _Formula(f"Parameters!${get_column_letter(at + 2)}${len(self.parameters)}") for at in range(len(values))
        ]

    def formulas(self, term: Any) -> list[_Formula]:
        """One for each of the term's columns."""
        if not isinstance(term, Term):
            return [
                _Formula(repr(value).upper(), 1 if value < 0 else 3) for value in np.ravel(term).astype(float).tolist()
            ]
        if id(term) not in self._made:
            self._made[id(term)] = self._new(term)
        return self._made[id(term)]

    def _new(self, term: Term) -> list[_Formula]:
        match term.parts:
            case "number", name:
                return [self.inputs[name]]
            case "category", name, levels:
                given, known = self.inputs[name].text, self.stored(f"levels of {name}", levels)
                return [_Formula(f"IF(EXACT(LOWER(TRIM({given})),LOWER({level.text})),1,0)") for level in known]
            case "parameter", table, names, columns:
                rows = zip(names, table.tolist(), strict=True)
                return [cell for name, row in rows for cell in self.stored(name, row, columns)]
            case "step", inner, names:
                self.steps += zip(names, [formula.text for formula in self.formulas(inner)], strict=True)
                end = len(self.inputs) + len(self.RESULTS) + len(self.steps)
                if end > MOST_COLUMNS:
                    raise InputError(
                        f"this model needs over {MOST_COLUMNS:,} columns, Excel's limit. Export it to .onnx."
                    )
                return [_cell(column) for column in range(end - term.width, end)]
            case "stack", *parts:
                return [formula for part in parts for formula in self.formulas(part)]
            case "columns", whole, columns:
                return [self.formulas(whole)[column] for column in columns]
            case "matmul", x, weights:
                given, cells = _span(self.formulas(x)), self.formulas(weights)
                spans = (_span(cells[first : first + x.width]) for first in range(0, len(cells), x.width))
                return [_Formula(f"SUMPRODUCT({given},{span})") for span in spans]
        operands = [own * (term.width // len(own)) for own in map(self.formulas, term.operands)]
        return [_applied(term.operation, *column) for column in zip(*operands, strict=True)]


def _checks(layout: _Layout, model: SavedModel, x: Term) -> tuple[str, str]:
    """Whether a row has an input beyond its training range or an unknown level, and whether it has every input."""
    coding, sources = model.coding, list(model.coding.given.sources.values())
    cells, seen = layout.formulas(x)[: len(sources)], model.rows.features(coding).iloc[:, : len(sources)]
    lowest, highest = (
        _span(layout.stored(f"{name} in training", ends.tolist(), list(seen)))
        for name, ends in [("lowest", seen.min()), ("highest", seen.max())]
    )
    beyond = [f"SUMPRODUCT(({_span(cells)}<{lowest})+({_span(cells)}>{highest}))>0"]
    beyond += [f"SUM({_span(cells[sources.index(name) :][: len(own)])})=0" for name, own in coding.levels.items()]
    given = []
    for are_categories, names in groupby(coding.inputs, coding.levels.__contains__):
        run = [layout.inputs[name] for name in names]
        given += [f'TRIM({own.text})<>""' for own in run] if are_categories else [f"COUNT({_span(run)})={len(run)}"]
    return f"OR({','.join(beyond)})", f"AND({','.join(given)})"


def _examples(model: SavedModel) -> pd.DataFrame:
    """Typical rows, from low use to high. Each is a mean, so that the workbook does not give the log away."""
    table, levels = model.rows.table(model.coding), model.card.levels
    count = np.clip(len(table) // ROWS_PER_EXAMPLE, 1, EXAMPLES)

    def typical(values: pd.Series) -> Any:
        if values.name in levels or values.nunique() <= 2 or (values % 1 == 0).all():
            return values.mode().iloc[0]
        return float(np.clip(float(f"{values.mean():.4g}"), values.min(), values.max()))

    parts = np.array_split(np.argsort(model.rows.target, kind="stable"), count)
    return pd.DataFrame([{name: typical(table[name].iloc[part]) for name in table} for part in parts])


def _input_cell(sheet: Any, value: Any, is_category: bool) -> Any:
    cell = text_cell(sheet, value) if isinstance(value, str) else WriteOnlyCell(sheet, value)
    cell.fill, cell.number_format = TO_FILL_IN, "@" if is_category else "General"
    return cell


def _write_predictions(sheet: Any, model: SavedModel, formulas: Sequence[tuple[str, str]]) -> None:
    inputs, examples = model.coding.inputs, _examples(model).to_numpy(object).tolist()
    headers = [*inputs, *(name for name, _ in formulas)]
    for column, header in enumerate(headers, start=1):
        sheet.column_dimensions[get_column_letter(column)].width = min(max(len(header) + 3, 12), 40)
    sheet.freeze_panes = "A2"
    sheet.append([text_cell(sheet, header, bold=True) for header in headers])
    blanks = [[None] * len(inputs)] * (min(MOST_ROWS, MOST_CELLS // len(headers)) - len(examples))
    for row, values in enumerate(examples + blanks, start=2):
        given = [
            _input_cell(sheet, value, name in model.card.levels) for name, value in zip(inputs, values, strict=True)
        ]
        sheet.append([*given, *(f"={text.replace(ROW, str(row))}" for _, text in formulas)])


def _write_rows(sheet: Any, rows: Sequence[tuple[bool, Sequence[Any]]]) -> None:
    sheet.column_dimensions["A"].width = 36
    sheet.sheet_format.defaultColWidth = 16
    for bold, row in rows:
        sheet.append([text_cell(sheet, value, bold) if isinstance(value, str) else value for value in row])


def workbook_bytes(model: SavedModel, notes: Sequence[str], closing: str) -> bytes:
    """The file's content, which ends with `closing`."""
    (x, predicted), layout = traced(model), _Layout(model.coding.inputs)
    prediction, (beyond, whole) = layout.formulas(predicted)[0].text, _checks(layout, model, x)
    complete = _cell(len(layout.inputs) + layout.RESULTS.index("complete")).text
    worked = [*zip(layout.RESULTS, [prediction, beyond], strict=False), *layout.steps]
    formulas = [(name, f'IF({complete},{text},"")') for name, text in worked]
    formulas.insert(layout.RESULTS.index("complete"), ("complete", whole))
    if max(len(text.replace(ROW, "1000000")) for _, text in formulas) >= MOST_CHARACTERS:
        raise InputError("this model has too many categories for Excel's longest formula. Export it to .onnx.")
    use = [
        "Type or paste rows into the shaded cells of Predict, in the units below. For more, fill the last row down.",
        "The first rows are examples: typical inputs of the training rows, from low use to high.",
    ]
    units = [(False, [name, model.card.units.get(name, "")]) for name in model.coding.inputs]
    book, content = Workbook(write_only=True), io.BytesIO()
    _write_predictions(book.create_sheet("Predict"), model, formulas)
    _write_rows(book.create_sheet("Parameters"), layout.parameters)
    about = [*((False, [line]) for line in [*notes, *use]), (False, []), (True, ["Input", "Unit"]), *units]
    _write_rows(book.create_sheet("About"), about)
    book.save(content)
    with zipfile.ZipFile(content, "a") as archive:
        archive.comment = closing.encode()
    return content.getvalue()
