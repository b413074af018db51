"""From the cells of one or more time columns to a moment for each row."""

import datetime as dt
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from hvacbench.config import FileSettings
from hvacbench.reading import zones
from hvacbench.reading.audit import Finding
from hvacbench.reading.cells import EMPTY, NO_DATA, cell_kind, distinct_cells
from hvacbench.reading.dates import (
    AFTERNOON,
    DATE_RANGE,
    MORNING,
    PLACEHOLDER_YEAR,
    Parts,
    UnreadableStamp,
    clock_seconds,
    read_dates,
    unswapped,
    unswapped_throughout,
)
from hvacbench.reading.names import tidy

_HALF_DAY = r"[AaPp]\.? ?[Mm]\.?"
_STAMP = (
    rf"^(?P<date>|.*?[^\d:])(?P<clock>(?:(?:{'|'.join(MORNING + AFTERNOON)}) ?)?"
    r"\d\d?[:h时]\d\d(?:[:分]\d\d(?:[.,]\d+)?)?[分秒]?"
    rf"(?: ?{_HALF_DAY})?|\d\d? ?{_HALF_DAY})(?P<rest>.*)$"
)
_REWRITES = [
    (r"^(\d{8})[T _]?(\d\d)(\d\d)(\d\d)", r"\1 \2:\3:\4"),
    (r"^(\d{8})[T _]?(\d\d)(\d\d)", r"\1 \2:\3"),
    (r"^(\d{8})[T _]?(\d\d)(:00)?$", r"\1 \2:00"),
    (r"^(\d+[-/.]\d+[-/.]\d+)[T _]+(\d\d?)[.-](\d\d)[.-](\d\d)", r"\1 \2:\3:\4"),
    (r"^(\d+[-/.]\d+[-/.]\d+)[T _]+(\d\d?)[.-](\d\d)", r"\1 \2:\3"),
    (r"^(\d+[-/.]\d+[-/.]\d+)[T _]+(\d\d?)$", r"\1 \2:00"),
]
COUNTED_TIMES = [
    (10_000, 80_000, 25_569, 86_400e6),  # Excel's days since 1900
    (700_000, 770_000, 719_529, 86_400e6),  # MATLAB's datenum
    *((3e8 * scale, 5e9 * scale, 0, 1e6 / scale) for scale in (1, 1e3, 1e6, 1e9)),  # Unix seconds and their fractions
]
"""For time written as a number: its range, its value on 1970-01-01, and the microseconds in its unit."""
DAYS_TO_1904 = 1462
COMPACT_STAMP = r"(19|20)\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])([0-2]\d([0-5]\d){0,2})?"
"""As Unix seconds, ten such digits would be after 2030, and a whole column of them would not fit."""
_NO_SUCH_CLOCK = "has no such time of day. Correct it."
_NAT = np.datetime64("NaT", "us")


@dataclass(frozen=True)
class Origin:
    """What a file says of its stamps outside their cells."""

    zone: dt.tzinfo | None = None
    is_workbook: bool = False
    days_from_1904: bool = False


@dataclass
class Stamps:
    time: pd.Series
    has_year: bool = True
    ends: bool = False
    """Whether days end at 24:00, which shows that stamps close their intervals."""
    open_zone: str = ""
    findings: list[Finding] = field(default_factory=list)


def _text(cells: pa.ChunkedArray) -> pa.Array:
    text = pc.utf8_trim(cells.cast(pa.string()).fill_null("").combine_chunks(), " \t\"'=\0")
    if pc.all(pc.string_is_ascii(text)).as_py():
        return text
    # Arrow's own normalisation leaves Hangul in pieces, up to version 25 at least.
    return pa.array([cell and unicodedata.normalize("NFKC", cell) for cell in text.to_pylist()], text.type)


def _split(text: pa.Array) -> list[pa.Array]:
    """What comes before the clock time, the clock time, and what follows it."""
    parts = pc.extract_regex(text, _STAMP)
    if parts.null_count and pc.any(pc.match_substring_regex(text, r"^\d{8}.?\d\d|\d[T _]+\d")).as_py():
        for pattern, replacement in _REWRITES:
            text = pc.replace_substring_regex(text, pattern, replacement)
        parts = pc.extract_regex(text, _STAMP)
    date, clock, rest = parts.flatten()
    return [pc.coalesce(date, text), clock.fill_null(""), rest.fill_null("")]


def _numbers(text: pa.Array) -> np.ndarray:
    is_number = pc.match_substring_regex(text, r"^\d+([.,]\d*)?([eE]\+?\d+)?$")
    numbers = pc.replace_substring(pc.if_else(is_number, text, None), ",", ".").cast(pa.float64())
    return np.array(numbers.to_numpy(zero_copy_only=False))


def _counted(text: pa.Array, days_from_1904: np.ndarray) -> tuple[np.ndarray, bool]:
    """The moments of cells that count days or seconds (NaT elsewhere), and whether they are in UTC."""
    numbers, moments, is_utc = _numbers(text), np.full(len(text), _NAT), False
    numbers += DAYS_TO_1904 * (days_from_1904 & (numbers < COUNTED_TIMES[0][1]))
    is_compact = pc.match_substring_regex(text.filter(numbers >= 19e8), f"^{COMPACT_STAMP}$")
    if not np.isnan(numbers).all() and not pc.all(is_compact).as_py():
        for low, high, epoch, unit in COUNTED_TIMES:
            rows = np.flatnonzero((numbers >= low) & (numbers < high))
            precision = 1e6 if epoch else 1e3  # A fraction of a day is seldom written to better than a second.
            moments[rows] = (np.round((numbers[rows] - epoch) * unit / precision) * precision).astype(np.int64)
            is_utc |= len(rows) > 0 and not epoch
    return moments, is_utc


def _clocks(clock: pa.Array) -> np.ndarray:
    """Seconds since midnight, NaN where blank."""
    codes, texts = distinct_cells(clock)
    seconds = [clock_seconds(text) if text else np.nan for text in texts]
    if None in seconds:
        raise UnreadableStamp(int(np.argmax(codes == seconds.index(None))), _NO_SUCH_CLOCK)
    return np.array(seconds, float)[codes]


def _hours(numbers: np.ndarray) -> np.ndarray:
    """Clock times written as numbers: HHMMSS, HHMM (NaN past 59 minutes), hours, or fractions of a day."""
    largest = np.nanmax(numbers)
    if largest >= 10_000:
        return np.where(
            numbers % 10_000 < 6000, numbers // 10_000 + numbers // 100 % 100 / 60 + numbers % 100 / 3600, np.nan
        )
    if largest >= 100:
        return np.where(numbers % 100 < 60, numbers // 100 + numbers % 100 / 60, np.nan)
    return numbers * 24 if largest <= 1 and np.nanmax(numbers % 1) else numbers


def _dates_filled_down(dates: pa.Array, seconds: np.ndarray, files: np.ndarray) -> pa.Array:
    """A date that is written once, or in a merged cell, stands for the rows below while their clock runs on."""
    is_blank = pc.equal(dates, "").to_numpy(zero_copy_only=False)
    runs_on = (np.diff(seconds, prepend=np.nan) > 0) & (np.diff(files, prepend=-1) == 0)
    return dates.take(np.maximum.accumulate(np.where(is_blank & runs_on, 0, np.arange(len(dates)))))


def _clock_column(cells: pa.Array) -> tuple[np.ndarray, pa.Array]:
    """A column of clock times, or of hours, HHMM or fractions of a day; and any zone written after them."""
    numbers = _numbers(cells)
    _, clock, rest = _split(cells)
    seconds = _clocks(clock)
    if not np.isnan(numbers).all():
        hours = _hours(numbers)
        seconds = np.where(hours <= 24, np.round(hours * 3600), seconds)
    for row in np.flatnonzero(np.isnan(seconds)):
        if cell_kind(cells[row].as_py()) not in (EMPTY, NO_DATA):
            raise UnreadableStamp(int(row), _NO_SUCH_CLOCK)
    return seconds, rest


def _days(dates: Sequence[Parts | None], codes: np.ndarray, year: int | None, files: np.ndarray) -> np.ndarray:
    """Each row's day. Where no year is written, it moves on whenever a file passes from December to January."""
    if year is None:
        year = PLACEHOLDER_YEAR - (1 if (None, 2, 29) in dates else 0)
    parts = np.array([(date[0] or 0, date[1], date[2]) if date else (1970, 0, 1) for date in dates])
    years, months, days = parts[codes].T
    if len(yearless := np.flatnonzero(years == 0)):
        jumps = np.diff(months[yearless], prepend=months[yearless[0]])
        turns = pd.Series(((jumps == -11) * 1 - (jumps == 11)) * (np.diff(files[yearless], prepend=-1) == 0))
        passed = turns.groupby(files[yearless]).cumsum()
        years[yearless] = year + passed - passed.groupby(files[yearless]).transform("min")
    first = ((years - 1970) * 12 + months - 1).astype("datetime64[M]")
    found = first.astype("datetime64[D]") + (days - 1)
    if (overrun := found.astype("datetime64[M]") != first).any():
        raise UnreadableStamp(int(np.argmax(overrun)), "is not a date in that year. Correct data.year.", "data.year")
    return np.where(months > 0, found.astype("datetime64[us]"), _NAT)


def _zone_and_date(rest: str) -> tuple[str, str]:
    """Split what follows a clock time into its zone and any part of the date. The end of an interval is dropped."""
    rest = re.sub(r"^ ?(- |[–~]|to )\s*[\d/.: -]+( ?[AaPp][Mm])?|\[.*\]|\(.*\)|^ ?(Uhr|h)\b", "", tidy(rest)).strip()
    rest = re.sub(r"^(Z|[+-]\d\d:?\d\d) [A-Za-z_/]+$", r"\1", rest)  # Haystack names the city after the offset.
    match = re.search(rf"(?<![^ ]){zones.OFFSET}(?![^ ])|\b[A-Z]{{1,5}}\b(?![-/ ]\d\d?\b)", rest)
    return (match[0].strip(), rest.replace(match[0], "").strip()) if match else ("", rest)


def _with_offsets(wall: np.ndarray, codes: np.ndarray, written: list[str], zone: dt.tzinfo | None) -> pd.Series:
    known = ~np.isnat(wall)
    year = pd.Timestamp(wall[known][0]).year
    seconds = np.array([zones.offset_seconds(text, zone, year) for text in written], float)[codes]
    if (unknown := np.isnan(seconds) & known).any():
        cause = "has no zone that is known. Write every stamp with an offset such as +08:00, or none with a zone."
        is_odd = unknown & np.array([bool(text) for text in written])[codes]
        raise UnreadableStamp(int(np.argmax(is_odd if is_odd.any() else unknown)), cause)
    offsets = np.nan_to_num(seconds).astype(np.int64)
    utc = wall - offsets.astype("timedelta64[s]")
    if (zone := zone or zones.zone_with_offsets(utc[known], offsets[known], set(written))) is None:
        row = int(np.argmax(known & (offsets != offsets[known][0])))
        raise UnreadableStamp(
            row, "is in another zone than the rows above it. Set data.timezone to the site's.", "data.timezone"
        )
    return zones.in_zone(utc, zone)


def _iso(cells: pa.ChunkedArray) -> np.ndarray | None:
    """The quick way, for a column that is all ISO 8601 with no zone."""
    try:
        cells[:100].cast(pa.timestamp("us"))
        return cells.cast(pa.timestamp("us")).to_numpy() if pa.types.is_string(cells.type) else None
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        return None


def _date_and_clock(columns: Sequence[pa.ChunkedArray]) -> tuple[pa.Array, pa.Array | None]:
    texts = [_text(column) for column in columns]
    if len(texts) > 2:  # Beside a month and a day, two digits are a year.
        texts[0] = pc.replace_substring_regex(
            pc.replace_substring_regex(texts[0], r"^([7-9]\d)$", r"19\1"), r"^(\d\d)$", r"20\1"
        )
    if len(texts) == 1 or not pc.all(pc.match_substring_regex(texts[0], r"^(\d{4})?$")).as_py():
        return texts[0], texts[1] if len(texts) > 1 else None
    date = pc.binary_join_element_wise(*texts[:3], "-")
    if len(texts) > 4:
        return date, pc.binary_join_element_wise(texts[3], pc.utf8_lpad(texts[4], 2, "0"), ":")
    return date, texts[3] if len(texts) > 3 else None


def _with_closing_midnights(seconds: np.ndarray, dates: np.ndarray) -> np.ndarray:
    """A 00:00 that stands beside its own date's late evening, and next to another date, means 24:00."""
    is_same, is_late = np.diff(dates) == 0, seconds >= 20 * 3600
    before, after = np.append(False, is_same), np.append(is_same, False)
    closes = (before & ~after & np.roll(is_late, 1)) | (after & ~before & np.roll(is_late, -1))
    return np.where(closes & (seconds == 0), 86400, seconds) if closes[seconds == 0].all() else seconds


def _design_days(dates: Sequence[Parts | None], codes: np.ndarray, files: np.ndarray) -> np.ndarray:
    """The rows of the lone days that a simulation writes before its run period, to size the equipment."""
    found = np.zeros(len(codes), bool)
    if any(date is None or date[0] for date in dates):
        return found
    days = np.array([dt.date(2000, *date[1:]).toordinal() for date in dates if date])[codes]
    for rows in np.split(np.arange(len(codes)), np.flatnonzero(np.diff(files)) + 1):
        steps = np.diff(days[rows]) % 366
        starts = np.flatnonzero(steps > 2) + 1  # A year without 29 February steps by two.
        if len(starts) and not steps[: starts[-1]][steps[: starts[-1]] <= 2].any() and steps[starts[-1] :].any():
            found[rows[: starts[-1]]] = True
    return found


@dataclass(frozen=True)
class _Written:
    """What the cells say, before any zone is applied."""

    wall: np.ndarray
    zone_codes: np.ndarray
    zones: list[str]
    is_utc: bool
    has_year: bool
    ends: bool


def _read_text(
    columns: Sequence[pa.ChunkedArray],
    settings: FileSettings,
    origins: Sequence[Origin],
    files: np.ndarray,
    findings: list[Finding],
) -> _Written:
    text, clock_cells = _date_and_clock(columns)
    apart = None if clock_cells is None else _clock_column(clock_cells)
    text = _dates_filled_down(text, apart[0], files) if apart else text
    counted, is_utc = _counted(text, np.array([origin.days_from_1904 for origin in origins])[files])
    date, clock, rest = _split(pc.if_else(np.isnat(counted), text, ""))
    seconds, rest = apart or (_clocks(clock), rest)
    has_clock = not np.isnan(seconds).all()
    rest_codes, rests = distinct_cells(rest)
    written, late_dates = map(list, zip(*map(_zone_and_date, rests), strict=True))
    if len({zone for zone in written if re.fullmatch(r"-\d\d?:\d\d", zone)}) > 6:  # 13:00-13:15 is an interval.
        written = [""] * len(written)
    if any(late_dates):
        date = pc.binary_join_element_wise(date, pa.array(late_dates).take(rest_codes), " ")
    codes, texts = distinct_cells(date)
    texts = ["" if cell_kind(text) in (EMPTY, NO_DATA) else text.strip() for text in texts]
    try:
        dates, is_open = read_dates(texts, settings.date_order, has_clock)
    except UnreadableStamp as error:
        raise UnreadableStamp(int(np.argmax(codes == error.position)), error.cause, error.setting) from None
    seconds = _with_closing_midnights(seconds, codes)
    ends = bool((seconds == 86400).any() and not (seconds == 0).any())
    if ends and (sizing := _design_days(dates, codes, files)).any():
        dates, is_open, codes = [*dates, None], [*is_open, False], np.where(sizing, len(dates), codes)
        message = f"The first {sizing.sum():,} rows are lone design days before the run period, so they have no time."
        findings.append(Finding("design_days", message, rows=int(sizing.sum())))
    days = np.where(np.isnat(counted), _days(dates, codes, settings.year, files), counted)
    if np.isnat(days).all() and has_clock:
        raise UnreadableStamp(0, "has no date. Name both columns, as in time: [Date, Time].")
    if apart:
        days = np.where(np.isnan(seconds), _NAT, days.astype("datetime64[D]"))
    wall = days + np.round(np.nan_to_num(seconds) * 1e6).astype("timedelta64[us]")
    wall = unswapped(wall, np.array(is_open)[codes] & ~np.isnat(wall), findings)
    has_year = settings.year is not None or all(date is None or date[0] for date in dates)
    return _Written(wall, rest_codes, written, is_utc, has_year, ends)


def _placed(wall: np.ndarray, clocks: Sequence[dt.tzinfo | None], files: np.ndarray, series: np.ndarray) -> pd.Series:
    """Each file's clock readings as moments, in the zone of the first file that has one."""
    if (first := next(filter(None, clocks), None)) is None:
        return pd.Series(wall)
    time = zones.localised(wall, first, series)
    for other in {clock for clock in clocks if clock and clock != first}:
        is_own = np.array([clock == other for clock in clocks])[files]
        time = time.mask(is_own, zones.localised(wall, other, series).dt.tz_convert(first))
    return time


def read_stamps(
    columns: Sequence[pa.ChunkedArray],
    settings: FileSettings,
    origins: Sequence[Origin],
    files: np.ndarray,
    series: np.ndarray,
) -> Stamps:
    """`files` and `series` give each row a code: its file's place in `origins`, and its run of readings."""
    zone, stamps = zones.zone_named(settings.timezone) if settings.timezone else None, Stamps(pd.Series())

    def placed(wall: np.ndarray, own: dt.tzinfo | None = None) -> pd.Series:
        if settings.date_order in ("dmy", "mdy") and all(origin.is_workbook for origin in origins):
            wall = wall if stamps.findings else unswapped_throughout(wall, stamps.findings)
        return _placed(wall, [own or origin.zone or zone for origin in origins], files, series)

    if len(columns) == 1 and pa.types.is_timestamp(columns[0].type):
        time = columns[0].to_pandas().dt.as_unit("us")
        time = time if time.dt.tz else placed(time.to_numpy())
    elif len(columns) == 1 and (wall := _iso(columns[0])) is not None:
        time = placed(wall)
    else:
        read = _read_text(columns, settings, origins, files, stamps.findings)
        stamps.has_year, stamps.ends = read.has_year, read.ends
        if not read.has_year and (zone or any(read.zones)):
            raise UnreadableStamp(0, "has no year, which daylight saving depends on. Set data.year.", "data.year")
        if any(read.zones) and not np.isnat(read.wall).all():
            time = _with_offsets(read.wall, read.zone_codes, read.zones, zone)
            if zone is None and len(written := set(read.zones) - {""}) == 1 and written <= zones.OPEN_ABBREVIATIONS:
                stamps.open_zone = written.pop()
        else:
            time = placed(read.wall, dt.UTC if read.is_utc else None)
        if not read.has_year:
            message = f"The stamps have no year, so they are shown in {time.min().year}. data.year gives the real one."
            stamps.findings.append(Finding("no_year", message))
        if read.is_utc and zone is None:
            message = "The stamps are Unix time, read as UTC. Set data.timezone to get the site's hours and days."
            stamps.findings.append(Finding("utc_clock", message))
    stamps.time = time.dt.tz_convert(zone) if zone else time
    return stamps


def split_ranges(cells: pa.ChunkedArray) -> list[pa.ChunkedArray]:
    """The starts and the ends of a column of `start to end` cells; or any other column by itself."""
    pattern = f"^ *{DATE_RANGE}$"
    if not pa.types.is_string(cells.type) or not pc.any(pc.match_substring_regex(cells[:100], pattern)).as_py():
        return [cells]
    first, last = pc.extract_regex(cells, pattern).flatten()
    return [pc.coalesce(first, cells), last]
