"""What a cell says: a number in any locale, a state, a word for "no data", or a label."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from hvacbench.quantities import known_unit
from hvacbench.reading.dates import looks_like_time
from hvacbench.reading.names import label_key, name_words, tidy

EMPTY, NO_DATA, NUMBER, TIME, TEXT = range(5)

_NO_LABEL = frozenset(["", "nan", "n/a", "null", "#n/a", "no data", "<na>", "-", "--", "---"])
_NO_NUMBER = re.compile(
    r"[-–—?*/\\.# ]*|#[\w/ ]+[!?]?|[+-]?(inf|infinity|∞|nan)|n[./ ]?[ad]|k\.a|null|none|nil|nat|missing|unknown|empty"
    r"|no ?(data|value|reading|sample)|data ?(loss|lost)|not (available|connected)|unavailable|bad( input| data)?"
    r"|err(or)?|fault|fail(ed|ure)?|invalid|off ?line|unreliable|stale|(i/o )?time ?out|comms? ?(fail|los|error)\w*"
    r"|-?1\.#(ind|inf|[qs]nan)0*|无|无数据|缺失|空|离线|故障"
)
_BAD = "bad down fault faulty fail failed failure stale null disabled unreliable invalid offline error missing timeout"
_SUSPECT = "suspect uncertain questionable doubtful ungültig fehler fehlerhaft gestört 无效 故障 离线"
_ESTIMATED = "estimated estimate substituted interpolated overridden provisional geschätzt ersatzwert geschat"
_GOOD = "ok good reliable valid validated actual normal gültig gevalideerd 正常"
_FLAGS = {"bad": f"{_BAD} {_SUSPECT}".split(), "estimated": _ESTIMATED.split(), "good": _GOOD.split()}
_FLAGGED = re.compile(rf"(?i)(?P<value>[-+]?[.,]?\d.*?) *[(\[ ](?P<flag>{'|'.join(chain(*_FLAGS.values()))})[)\]]?")
_SUSPECT_MARKS, _ESTIMATE_MARK = set("s*?)]"), "E"
"""After a few of a column's numbers, as weather services and utilities write them."""
UNSAVED_FORMULA = "=(a formula with no saved value)"
_ON = "on true yes running run open active enabled occupied ein aan 开 开启 运行 是"
_OFF = "off false no stopped stop closed inactive disabled unoccupied aus uit 关 关闭 停止 停机 否"
_STATES = dict.fromkeys(_ON.split(), 1.0) | dict.fromkeys(_OFF.split(), 0.0)
_NUMBER = re.compile(
    r"(?P<open>\()?(?P<sign>[+-])? ?(?P<money>[$€£¥])? ?(?P<digits>[.,]?\d(?:[\d.,']| (?=\d{3}))*)(?P<power>e[+-]?\d+)?"
    r"(?(open)\))(?P<minus>-)? ?(?P<unit>[^\d\s.,:+<>=#-][^,;:]{0,24}?)?",
    re.IGNORECASE,
)
_DIGITS = {
    ".": re.compile(r"\d*\.?\d*|[1-9]\d{0,2}(?:[, ']\d{3}|,\d\d(?=,))+(?:\.\d*)?"),
    ",": re.compile(r"\d*,?\d*|[1-9]\d{0,2}(?:[. ']\d{3})+(?:,\d*)?"),
}
STARTS_LIKE_NUMBER = rf"(?i)^\s*([-+(]?[.$]?\d|({'|'.join(_STATES)})$)"
_PLAIN = r"^[+-]?([0-9]+M?[0-9]*|M[0-9]+)([eE][+-]?[0-9]+)?$"
_PROVEN_POINT = r"^-?[0-9]+\.([0-9][0-9]?|[0-9]{4,}|[0-9]+e[+-][0-9]+)$"


def state_value(text: str) -> float | None:
    """1 for on, true or running, and 0 for their opposites."""
    return _STATES.get(label_key(text))


def flag_meaning(text: str) -> str:
    """What a status says of its reading: good, estimated or bad. Empty if it is no such word."""
    words = name_words(text)
    meaning = next((meaning for meaning, own in _FLAGS.items() if words.intersection(own)), "")
    if words & {"no", "not"}:  # No Fault, Not Valid, No Data
        return "good" if meaning == "bad" else "bad" if meaning or words & {"data", "connected", "response"} else ""
    return meaning or ("bad" if {"comm", "loss"} <= words or {"out", "service"} <= words else "")


def _bare(cell: str) -> str:
    """Without Excel's ="..." wrapper, a flag such as {ok} or (estimated), or typographic digits and signs.

    A reading that is flagged as bad is no reading.
    """
    if not cell.isascii() or not cell.isprintable():
        cell = unicodedata.normalize("NFKC", tidy(cell)).translate({0x2212: "-", 0x2013: "-", 0x2019: "'"})
    if "{" in cell:
        value, _, flag = cell.partition("{")
        cell = "" if flag_meaning(flag) == "bad" else value or cell
    elif cell[-3:-1].isalpha() and (match := _FLAGGED.fullmatch(cell[:80])):
        cell = "" if flag_meaning(match["flag"]) == "bad" else match["value"]
    return cell.strip().removeprefix('="').strip("\"'")


def _number_match(bare: str) -> re.Match[str] | None:
    return _NUMBER.fullmatch(bare) if len(bare) < 80 else None


def _possible_marks(digits: str) -> list[str]:
    return [mark for mark, pattern in _DIGITS.items() if pattern.fullmatch(digits)]


@lru_cache(maxsize=65536)
def cell_kind(cell: str) -> int:
    if not cell.strip():
        return EMPTY
    if cell.replace(".", "", 1).isdecimal() or cell == UNSAVED_FORMULA:
        return NUMBER
    bare = _bare(cell)
    match = _number_match(bare)
    if match and _possible_marks(match["digits"]) and (not match["unit"] or known_unit(match["unit"])):
        return NUMBER
    if looks_like_time(bare):
        return TIME
    if label_key(bare) in _STATES:
        return NUMBER
    return NO_DATA if _NO_NUMBER.fullmatch(label_key(bare)) else TEXT


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The decimal mark that most of these cells prove, if any does. `5,445` proves nothing; `5,44` and `0,445` do."""
    marks = (_possible_marks(match["digits"]) for cell in cells if (match := _number_match(_bare(cell))))
    proven = Counter(possible[0] for possible in marks if len(possible) == 1)
    return proven.most_common(1)[0][0] if proven else None


@dataclass
class Numbers:
    """A column read as numbers. `values` is NaN where there is no data, and at the `stray` cells, which hold text."""

    values: np.ndarray
    stray: np.ndarray
    blanks: Counter[str] = field(default_factory=Counter)
    """How often each word for "no data" occurs."""
    units: dict[str, np.ndarray] = field(default_factory=dict)
    """Each unit written in the cells, with the rows that have it."""
    in_doubt: int | None = None
    """A row such as `5,445`, when nothing tells whether that is five or five thousand."""


def _column_mark(cells: list[str], usual: str | None, separator: str) -> tuple[str, str | None]:
    """The decimal mark of a column's cells, and a cell that leaves it in doubt."""
    if mark := decimal_mark(cell for cell in cells if separator or "," in cell) or usual:
        return mark, None
    digits = {cell: match["digits"] for cell in cells if (match := _number_match(_bare(cell)))}
    has_whole_numbers = any(text.isdigit() and int(text) for text in digits.values())
    if comma := next((cell for cell, text in digits.items() if "," in text), None):
        if separator == ";":
            return ",", comma if has_whole_numbers else None
        return ".", None if has_whole_numbers and separator in (",", "") else comma
    point = next((cell for cell, text in digits.items() if "." in text), None)
    return ".", point if separator == ";" and has_whole_numbers else None


def has_packed_codes(cells: Iterable[str]) -> bool:
    """Whether numbers are padded with zeros and followed by a one-digit code, as weather records write `-0015,5`."""
    present = [cell for cell in cells if cell]
    is_alike = all(re.fullmatch(r"[+-]?\d{4,},\w", cell) for cell in present)
    return is_alike and any(cell.lstrip("+-")[0] == "0" for cell in present)


def _read_number(bare: str, mark: str) -> tuple[float, str | None] | None:
    match = _number_match(bare)
    if not match or not _DIGITS[mark].fullmatch(match["digits"]):
        return None
    digits = re.sub(rf"[^\d{mark}]", "", match["digits"]).replace(",", ".")
    sign = -1 if match["open"] or match["minus"] or match["sign"] == "-" else 1
    unit = match["unit"] or match["money"]
    return sign * float(digits + (match["power"] or "")), unit and (known_unit(unit) or unit)


def _floats(cells: pa.ChunkedArray) -> np.ndarray:
    """An array that can be written to, sharing the cells' memory where they are floats in one piece."""
    floats = pc.cast(cells, pa.float64(), safe=False)
    if floats.num_chunks == 1 and not floats.null_count and len(floats):
        values = np.frombuffer(floats.chunk(0).buffers()[1], count=len(floats), offset=8 * floats.chunk(0).offset)
    else:
        values = floats.to_numpy()
    return values if values.flags.writeable else values.copy()


def expects_points(mark: str | None, separator: str) -> bool:
    """Whether `1.234` can be taken at its face in a file with this decimal mark, if known, and this separator."""
    return mark == "." if mark else separator != ";"


def plain_floats(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Raises ArrowInvalid unless each cell is blank or a plain number with a decimal point."""
    if cells.type == pa.float64():
        return cells
    if pa.types.is_string(cells.type):
        cells[:100].filter(pc.not_equal(cells[:100], "")).cast(pa.float64())  # Arrow is slow to refuse a long column.
        cells = cells if pc.min(pc.binary_length(cells)).as_py() else pc.if_else(pc.equal(cells, ""), None, cells)
    return cells.cast(pa.float64(), safe=False)


def _finished(numbers: Numbers) -> Numbers:
    if (infinite := np.isinf(numbers.values)).any():
        numbers.values = np.where(infinite, np.nan, numbers.values)
        numbers.blanks["infinity"] += int(infinite.sum())
    return numbers


def read_numbers(
    cells: pa.ChunkedArray, usual_mark: str | None, separator: str, forced_mark: str | None, missing: Collection[str]
) -> Numbers:
    """Arrow converts the plain numbers. Python sees only the distinct cells that are anything else."""
    stray = np.zeros(len(cells), bool)
    if not pa.types.is_string(cells.type):
        return _finished(Numbers(_floats(cells), stray))
    if expects_points(forced_mark or usual_mark, separator):
        with suppress(pa.ArrowInvalid):
            return _finished(Numbers(_floats(plain_floats(cells)), stray))
    cells = pc.utf8_trim_whitespace(cells.fill_null(""))
    marked = pc.unique(cells.filter(pc.match_substring_regex(cells, r"[0-9][.,]|^[0-9]+$")))
    sample = marked.take(np.arange(0, len(marked), len(marked) // 500 + 1)).to_pylist()
    mark, doubt = (forced_mark, None) if forced_mark else _column_mark(sample, usual_mark, separator)
    plain = pc.match_substring_regex(cells, _PLAIN.replace("M", re.escape(mark)))
    if not separator:  # A workbook's true numbers have a point, whatever mark its text has.
        plain = pc.or_(plain, pc.match_substring_regex(cells, _PROVEN_POINT))
    numbers = Numbers(_floats(pc.replace_substring(pc.if_else(plain, cells, None), ",", ".")), stray)
    numbers.in_doubt = None if doubt is None else pc.index(cells, doubt).as_py()
    others = np.flatnonzero(~plain.to_numpy())
    _read_others(numbers, others, cells.take(others), mark, {label_key(word) for word in missing})
    return _finished(numbers)


def _read_others(numbers: Numbers, rows: np.ndarray, cells: pa.ChunkedArray, mark: str, missing: set[str]) -> None:
    """Fill in the rows whose cells are not plain numbers."""
    codes, distinct = distinct_cells(cells)
    counts = np.bincount(codes, minlength=len(distinct))
    values, stray = np.full(len(distinct), np.nan), np.zeros(len(distinct), bool)
    with_unit: dict[str, list[int]] = {}
    states = []
    for code, cell in enumerate(distinct):
        bare = _bare(cell)
        if not (missing and label_key(bare) in missing) and (number := _read_number(bare, mark)):
            values[code] = number[0]
            if number[1]:
                with_unit.setdefault(number[1], []).append(code)
        elif (key := label_key(bare)) in missing or _NO_NUMBER.fullmatch(key):
            numbers.blanks[tidy(cell)] += int(counts[code])
        elif key in _STATES:
            values[code] = _STATES[key]
            states.append(code)
        else:
            stray[code] = True
    numbers.values[rows] = values[codes]
    present = numbers.values[~np.isnan(numbers.values)]
    stray[states] = not np.isin(present, (0, 1)).all()  # "Off" among readings is not a reading of 0.
    known = sum(counts[found].sum() for unit, found in with_unit.items() if known_unit(unit))
    for unit, found in with_unit.items():
        if 2 * (known if known_unit(unit) else counts[found].sum() * (len(with_unit) == 1)) > len(present):
            numbers.units[unit] = rows[np.isin(codes, found)]
        elif unit in _SUSPECT_MARKS:
            numbers.values[rows[np.isin(codes, found)]] = np.nan
            numbers.blanks[f"a number and {unit}"] += int(counts[found].sum())
        else:
            stray[found] = unit != _ESTIMATE_MARK
    numbers.stray[rows] = stray[codes]
    numbers.values[numbers.stray] = np.nan


def distinct_cells(cells: pa.Array | pa.ChunkedArray) -> tuple[np.ndarray, list[str]]:
    """Each cell's code, and the text of each code."""
    text = cells.cast(pa.string()).fill_null("")
    encoded = (text.combine_chunks() if isinstance(text, pa.ChunkedArray) else text).dictionary_encode()
    return encoded.indices.to_numpy(), encoded.dictionary.to_pylist()


def read_labels(cells: pa.ChunkedArray, missing: Collection[str] = ()) -> pd.Series:
    """Text in which each label has one spelling, its commonest."""
    codes, distinct = distinct_cells(cells)
    blank = _NO_LABEL | {label_key(word) for word in missing}
    labels = [tidy(re.sub(r'^="(.*)"$', r"\1", cell)) for cell in distinct]
    keys = [label_key(label) for label in labels]
    spelling: dict[str, str] = {}
    for code in np.argsort(-np.bincount(codes, minlength=len(distinct)), kind="stable"):
        spelling.setdefault(keys[code], labels[code])
    chosen = pa.array([None if key in blank else spelling[key] for key in keys], pa.string())
    return pd.Series(chosen.take(codes), dtype="str")


def _relabelled(column: pd.Series, label: Callable[[Any], str]) -> pd.Series:
    """The column as text, with one call for each distinct value."""
    codes, distinct = pd.factorize(column)
    labels = pd.array(list(map(label, distinct)), dtype="str")
    return pd.Series(labels.take(codes, allow_fill=True), index=column.index, name=column.name)


def spelt_as(labels: pd.Series, known: Iterable[str]) -> pd.Series:
    """The labels, in the spelling of `known` where they are among them."""
    spelling = {label_key(label): label for label in known}
    return _relabelled(labels, lambda label: spelling.get(label_key(label), label))


def as_labels(column: pd.Series) -> pd.Series:
    """A category's values as text, so that 2 and 2.0 are the level `2`."""
    return _relabelled(column, "{:.15g}".format) if column.dtype.kind == "f" else column.astype("str")
