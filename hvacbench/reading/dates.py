"""Dates and clock times as people write them. Each distinct text is read once."""

import datetime as dt
import re
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import pandas as pd

from hvacbench.reading.audit import Finding
from hvacbench.reading.names import label_key, shown
from hvacbench.reading.zones import ABBREVIATIONS

_MONTH_NAMES = (
    "january januar janvier janv januari enero ene gennaio gen janeiro jän",
    "february februar février févr februari febrero febbraio fevereiro fev",
    "march märz mär mrz mars maart mrt marzo março",
    "april avril avr abril abr aprile",
    "may mai mei mayo maggio mag maio",
    "june juni juin junio giugno giu junho",
    "july juli juillet juil julio luglio lug julho",
    "august août augustus agosto ago",
    "september sept septembre septiembre settembre set setembro",
    "october oktober okt octobre octubre ottobre ott outubro out",
    "november novembre noviembre novembro",
    "december dezember dez décembre déc diciembre dic dicembre dezembro",
)
_MONTHS = {word: month for month, names in enumerate(_MONTH_NAMES, 1) for word in [*names.split(), names[:3]]}
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_FILLERS = {*_WEEKDAYS, *(day[:3] for day in _WEEKDAYS), "st", "nd", "rd", "th", "of", "at", "de", *"t年月日년월일"}
MORNING, AFTERNOON = ("上午", "午前", "오전"), ("下午", "午後", "오후")
_CLOCK_WORDS = {"am", "pm", "uhr", *"apmhz时分秒", *map(str.lower, ABBREVIATIONS)}
_CLOCK_WORDS |= {day + word for word in (*MORNING, *AFTERNOON) for day in ("", "日")}
_TOKEN = re.compile(r"[^\W\d_]+|\d+")
_TIME_SHAPE = re.compile(
    r"\d[-/.] ?\d\d?[-/.] ?\d|\d:\d\d|\d[年月년]|\d ?[ap]m|^\d{8}[t _]\d{4}"
    r"|^((19|20)\d\d[-/]\d\d?|\d\d?[-/.](19|20)\d\d|\d\d?/\d\d?)$"
)
STARTS_LIKE_TIME = rf"(?i)^\s*(\d|({'|'.join(word[:3] for word in [*_MONTH_NAMES, *_WEEKDAYS])})[a-z]*\W.*\d)"
_A_DATE = r"(?:\d+[-/.]\d+[-/.]\d+|[A-Za-z]{3,9}\.? \d\d?,? \d{4}|\d\d?[ -][A-Za-z]{3,9}[ -]\d+)"
DATE_RANGE = rf"(?P<first>{_A_DATE}.*?) ?(?: to | bis | - |[–—~/-]) ?(?P<last>{_A_DATE}.*)"
"""An interval in one cell. It suits both Python's patterns and Arrow's."""
ORDER_NAMES = {"dmy": "day/month/year", "mdy": "month/day/year", "ymd": "year/month/day"}
PLACEHOLDER_YEAR = 2001
"""For stamps with no year: any year that is not a leap year would do."""

Parts = tuple[int | None, int, int]
"""Year (None when not written), month and day."""


class UnreadableStamp(Exception):
    """The position of a text that is no date or time, and why."""

    def __init__(
        self,
        position: int,
        cause: str = "is not a date or time. Correct it, or set data.time.",
        setting: str = "data.time",
    ) -> None:
        self.position, self.cause, self.setting = position, cause, setting


def looks_like_time(cell: str) -> bool:
    if len(cell) > 80:
        return False
    text = cell.casefold()
    if re.match(r"\d{4}-\d\d-\d\dt\d\d:\d\d", text):  # Whatever zone's name follows.
        return True
    if halves := re.fullmatch(DATE_RANGE, text):
        return looks_like_time(halves["first"]) and looks_like_time(halves["last"])
    tokens = _TOKEN.findall(text)
    words = [token for token in tokens if not token.isdigit()]
    if not all(word in _MONTHS or word in _FILLERS or word in _CLOCK_WORDS for word in words):
        return False
    has_month = any(word in _MONTHS for word in words) and any(len(token) > 1 for token in tokens if token.isdigit())
    return has_month or bool(_TIME_SHAPE.search(text))


def clock_seconds(text: str) -> float | None:
    """Seconds since midnight, up to the 86,400 of `24:00`."""
    text = label_key(text)
    match = re.search(r"(\d\d?)(?:[:.h时]?(\d\d))?(?:[:.分]?(\d\d(?:[.,]\d+)?))?", text)
    if not match:
        return None
    hour, minute, second = int(match[1]), int(match[2] or 0), float((match[3] or "0").replace(",", "."))
    is_afternoon = any(word in text for word in ("p", *AFTERNOON))
    if (is_afternoon or any(word in text for word in ("a", *MORNING))) and hour <= 12:
        hour = hour % 12 + 12 * is_afternoon
    seconds = hour * 3600 + minute * 60 + second
    return seconds if minute < 60 and second < 61 and seconds <= 86400 else None


def _full_year(digits: str) -> int:
    return int(digits) if len(digits) > 2 else int(digits) + (2000 if int(digits) < 70 else 1900)


def _is_date(parts: Parts) -> bool:
    year = 2000 if parts[0] is None else parts[0]
    try:
        return 1800 <= dt.date(year, parts[1], parts[2]).year <= 2200
    except (ValueError, OverflowError):
        return False


def _with_month_name(month: int, numbers: list[str], order: str | None, monthly: bool) -> Parts | None:
    if len(numbers) == 1:
        is_year = len(numbers[0]) == 4 or monthly
        return (_full_year(numbers[0]), month, 1) if is_year else (None, month, int(numbers[0]))
    if len(numbers) != 2:
        return None
    year_first = len(numbers[0]) == 4 or (order == "ymd" and len(numbers[1]) < 4)
    year, day = numbers if year_first else numbers[::-1]
    return _full_year(year), month, int(day)


def _readings(text: str, order: str | None, monthly: bool) -> dict[str, Parts]:
    """The date under each order that makes one. A date that has only one reading gives it under the key ``."""
    tokens = [token for token in _TOKEN.findall(label_key(text[:80])) if token not in _FILLERS]
    numbers, words = [token for token in tokens if token.isdecimal()], [t for t in tokens if not t.isdecimal()]
    if len(numbers) == 1 and len(numbers[0]) in (6, 8) and not words:
        numbers = [part for part in (numbers[0][:4], numbers[0][4:6], numbers[0][6:]) if part]
    values, lengths = [int(number) for number in numbers], [len(number) for number in numbers]
    found: dict[str, Parts | None] = {}
    if words:
        if len(words) == 1 and words[0] in _MONTHS:
            found[""] = _with_month_name(_MONTHS[words[0]], numbers, order, monthly)
    elif lengths[:1] == [4] and len(values) <= 3:
        found[""] = (values[0], [*values, 1][1], [*values, 1, 1][2])
    elif lengths[1:] == [4]:
        found[""] = (values[1], values[0], 1)
    elif len(values) in (2, 3):
        year = _full_year(numbers[2]) if len(values) == 3 else None
        found["mdy"] = (year, values[0], values[1])
        if "月" not in text:
            found["dmy"] = (year, values[1], values[0])
        if lengths[::2] in ([2, 1], [2, 2]):
            found["ymd"] = (_full_year(numbers[0]), values[1], values[2])
    return {key: parts for key, parts in found.items() if parts and _is_date(parts)}


def _mostly_changes(values: Sequence[object]) -> bool:
    return len(values) > 2 and 2 * sum(a != b for a, b in pairwise(values)) > len(values)


def _only_order(texts: Sequence[str], readings: list[dict[str, Parts]], has_clock: bool) -> str:
    """The one order that fits every date. Between day and month nothing is ever inferred from likelihood.

    A log does not move on a year with each date. A table without clock times may: `31/12/19`, `31/12/20`.
    """
    open_ones = [(at, found) for at, found in enumerate(readings) if found and "" not in found]
    fits = {order: [found[order] for _, found in open_ones if order in found] for order in ORDER_NAMES}
    orders = [order for order, dates in fits.items() if len(dates) == max(map(len, fits.values()))]
    yearly = [order for order in orders if _mostly_changes([parts[0] for parts in fits[order]])]
    orders = [order for order in orders if order not in yearly or not (has_clock or order == "ymd")] or orders
    for at, found in open_ones:
        if len({found.get(order) for order in orders}) > 1:
            choices = " or ".join(f"{ORDER_NAMES[order]} ({order})" for order in orders)
            raise UnreadableStamp(at, f"could be {choices}. Set data.date_order to say which.", "data.date_order")
    return orders[0]


def read_dates(texts: Sequence[str], order: str | None, has_clock: bool) -> tuple[list[Parts | None], list[bool]]:
    """Each distinct date, in the file's order (None where blank), and whether its spelling is open to two readings."""
    names = [next((word for word in _TOKEN.findall(text.casefold()) if word in _MONTHS), "") for text in texts]
    monthly = not has_clock and _mostly_changes(names)  # Jan-15, Feb-15 are months; Jan-15, Jan-16 are days.
    readings = [_readings(text, order, monthly) for text in texts]
    chosen = order or _only_order(texts, readings, has_clock)
    dates: list[Parts | None] = []
    for at, (text, found) in enumerate(zip(texts, readings, strict=True)):
        has_no_year = chosen == "ymd" and found.get("mdy", (0,))[0] is None
        dates.append(found.get("") or found.get("mdy" if has_no_year else chosen))
        if text and dates[-1] is None:
            if not found:
                raise UnreadableStamp(at)
            basis = (
                "data.date_order says" if order else f"other dates, such as {_example(texts, readings, chosen)}, are"
            )
            raise UnreadableStamp(
                at, f"is not {ORDER_NAMES[chosen]}, as {basis}. Correct the one or the other.", "data.date_order"
            )
    return dates, [bool(found) and "" not in found for found in readings]


def _example(texts: Sequence[str], readings: list[dict[str, Parts]], order: str) -> str:
    fitting = [(len(found), text) for text, found in zip(texts, readings, strict=True) if order in found]
    return shown(min(fitting)[1])


def _reversals(wall: np.ndarray) -> int:
    steps = np.diff(wall[~np.isnat(wall)].astype("datetime64[D]")).astype(int)
    return int(min((steps < 0).sum(), (steps > 0).sum()))


def _swapped(wall: np.ndarray, is_real: np.ndarray) -> np.ndarray | None:
    """These dates with day and month exchanged; None if that is impossible or changes nothing."""
    real = pd.DatetimeIndex(wall[is_real])
    if real.day.max() > 12 or (real.day == real.month).all():
        return None
    repaired = wall.copy()
    months = ((real.year - 1970) * 12 + real.day - 1).to_numpy().astype("datetime64[M]")
    repaired[is_real] = months + (real.month - 1).to_numpy().astype("timedelta64[D]") + (real - real.normalize())
    return repaired


def _breaks(wall: np.ndarray) -> int:
    gaps = np.diff(np.unique(wall[~np.isnat(wall)])).astype(np.int64)
    return int((gaps > 1.5 * np.median(gaps)).sum())


def unswapped_throughout(wall: np.ndarray, findings: list[Finding]) -> np.ndarray:
    """Where no date is past the 12th, none is left as text. They are swapped back if that closes the gaps in time."""
    is_real = ~np.isnat(wall)
    if is_real.sum() < 3 or (repaired := _swapped(wall, is_real)) is None or len(np.unique(wall[is_real])) < 3:
        return wall
    if 2 * _breaks(repaired) >= _breaks(wall):
        return wall
    message = "Excel had swapped day and month in every date. They were swapped back, since data.date_order is set."
    findings.append(Finding("swapped_dates", message, rows=int(is_real.sum())))
    return repaired


def unswapped(wall: np.ndarray, is_text: np.ndarray, findings: list[Finding]) -> np.ndarray:
    """Undo what Excel does to foreign dates: it converts those up to the 12th, swapped, and leaves the rest as text."""
    is_real = ~is_text & ~np.isnat(wall)
    if not is_text.any() or not is_real.any():
        return wall
    if (repaired := _swapped(wall, is_real)) is None:
        return wall

    def disorder(stamps: np.ndarray) -> tuple[int, np.timedelta64]:
        return _reversals(stamps), np.nanmax(stamps) - np.nanmin(stamps)

    if disorder(repaired) >= disorder(wall):
        return wall
    changed = is_real & (repaired != wall)
    if _reversals(repaired) and _reversals(repaired) >= _reversals(wall):
        cause = "is a real date among dates left as text, so Excel may have swapped its day and month."
        raise UnreadableStamp(int(np.argmax(changed)), f"{cause} Use the export as it was before Excel opened it.")
    message = (
        f"Excel had swapped day and month in {changed.sum():,} dates, leaving those after the 12th as text. "
        "They were swapped back, which puts the rows in order."
    )
    findings.append(Finding("swapped_dates", message, rows=int(changed.sum())))
    return repaired
