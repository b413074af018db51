"""Time zones and daylight saving. Nothing here depends on the computer's own zone."""

import datetime as dt
import re
from collections.abc import Iterator
from zoneinfo import ZoneInfo, available_timezones

import numpy as np
import pandas as pd

_REGIONS: dict[str, dict[str, float]] = {
    "UTC": {"UTC": 0, "Z": 0},
    "America/New_York": {"EST": -5, "EDT": -4},
    "America/Chicago": {"CST": -6, "CDT": -5},
    "America/Denver": {"MST": -7, "MDT": -6},
    "America/Los_Angeles": {"PST": -8, "PDT": -7},
    "America/Anchorage": {"AKST": -9, "AKDT": -8},
    "America/Halifax": {"AST": -4, "ADT": -3},
    "Pacific/Honolulu": {"HST": -10},
    "Europe/London": {"GMT": 0, "BST": 1},
    "Europe/Lisbon": {"WET": 0, "WEST": 1},
    "Europe/Berlin": {"CET": 1, "CEST": 2, "MEZ": 1, "MESZ": 2},
    "Europe/Helsinki": {"EET": 2, "EEST": 3},
    "Europe/Moscow": {"MSK": 3},
    "Africa/Johannesburg": {"SAST": 2},
    "Asia/Dubai": {"GST": 4},
    "Asia/Kolkata": {"IST": 5.5},
    "Asia/Singapore": {"SGT": 8, "HKT": 8, "AWST": 8},
    "Asia/Tokyo": {"JST": 9, "KST": 9},
    "Australia/Adelaide": {"ACST": 9.5, "ACDT": 10.5},
    "Australia/Sydney": {"AEST": 10, "AEDT": 11},
    "Pacific/Auckland": {"NZST": 12, "NZDT": 13},
}
ABBREVIATIONS = {name: round(hours * 3600) for names in _REGIONS.values() for name, hours in names.items()}
OPEN_ABBREVIATIONS = {"CST", "IST", "AST"}
"""Alone, these also stand for China, for Ireland or Israel, and for Arabia."""
OFFSET = r"(?:UTC|GMT)? ?([+-])(\d\d?)(?::?(\d\d))?"


def offset_seconds(text: str, zone: dt.tzinfo | None = None, year: int = 2020) -> int | None:
    """Seconds ahead of UTC for `-06:00` or `CST`. `zone` decides what an abbreviation of its own means."""
    if match := re.fullmatch(OFFSET, text.upper()):
        seconds = int(match[2]) * 3600 + int(match[3] or 0) * 60
        return None if seconds > 14 * 3600 else -seconds if match[1] == "-" else seconds
    for moment in (dt.datetime(year, month, 15, tzinfo=zone) for month in (1, 7)):
        if moment.tzname() == text.upper():
            return int((moment.utcoffset() or dt.timedelta()).total_seconds())
    return ABBREVIATIONS.get(text.upper())


def zone_named(name: str) -> dt.tzinfo:
    if re.fullmatch(OFFSET, name):
        return dt.timezone(dt.timedelta(seconds=offset_seconds(name) or 0))
    return ZoneInfo(name)


def zone_in_header(header: str) -> dt.tzinfo | None:
    """The zone of `Date Time, GMT-08:00` or `timestamp_utc`."""
    match = re.search(r"(?<![A-Z])(?:UTC|GMT)( ?[+-]\d\d?(?::?\d\d)?)?(?![A-Z])", header.upper())
    return zone_named(match[1].strip() if match[1] else "UTC") if match else None


def in_zone(utc: np.ndarray, zone: dt.tzinfo | None) -> pd.Series:
    """The inverse of `instants`."""
    time = pd.Series(utc.astype("datetime64[us]"))
    return time if zone is None else time.dt.tz_localize("UTC").dt.tz_convert(zone)


def wall_clock(time: pd.Series) -> np.ndarray:
    return time.dt.tz_localize(None).to_numpy("datetime64[us]")


def instants(time: pd.Series) -> np.ndarray:
    """Microseconds on a clock that never jumps, if the zone is known."""
    return (time if time.dt.tz is None else time.dt.tz_convert(None)).to_numpy("datetime64[us]").view(np.int64)


def zone_with_offsets(utc: np.ndarray, offsets: np.ndarray, written: set[str]) -> dt.tzinfo | None:
    """A zone whose clock shows these offsets (seconds) at these moments: the abbreviations' own, if it fits."""
    hinted = [name for name, abbreviations in _REGIONS.items() if written & set(abbreviations)]
    is_fixed = offsets.min() == offsets.max()

    def candidates() -> Iterator[str]:
        yield from hinted
        if not is_fixed:
            yield from _REGIONS
            yield from sorted(available_timezones() - {"localtime"})

    for name in candidates():
        parts = (slice(None, None, len(utc) // 50 + 1), slice(None))
        shown = ((wall_clock(in_zone(utc[part], ZoneInfo(name))) - utc[part], offsets[part]) for part in parts)
        if all((found == wanted.astype("timedelta64[s]")).all() for found, wanted in shown):
            return ZoneInfo(name)
    return dt.timezone(dt.timedelta(seconds=int(offsets[0]))) if is_fixed else None


def _in_second_pass(wall: np.ndarray, newest_first: bool) -> np.ndarray:
    """Which stamps of one repeated hour, in the file's order, come after the clock went back."""
    order = slice(None, None, -1 if newest_first else 1)
    stamps = pd.Series(wall[order])
    by_stamp = stamps.groupby(stamps)
    steps_back = np.cumsum(np.diff(wall[order], prepend=wall[order][0]) < np.timedelta64(0, "s"))
    if steps_back[-1] == 1:
        return (steps_back == 1)[order]
    return (2 * by_stamp.cumcount() >= by_stamp.transform("size")).to_numpy()[order]


def localised(wall: np.ndarray, zone: dt.tzinfo, series: np.ndarray | None = None) -> pd.Series:
    """Clock readings as moments, with none lost.

    The order of the rows tells the two autumn hours apart, within each of `series` (one code per row). A stamp in
    the hour that spring skips is taken as written by a clock that had not yet been moved.
    """
    naive, skipped = pd.Series(wall), pd.Timedelta(hours=1)
    time = naive.dt.tz_localize(zone, ambiguous="NaT", nonexistent=skipped)
    twice = np.flatnonzero(time.isna().to_numpy() & ~np.isnat(wall))
    if not len(twice):
        return time
    steps = np.diff(wall)
    newest_first = (steps < np.timedelta64(0, "s")).sum() > (steps > np.timedelta64(0, "s")).sum()
    is_summer = np.ones(len(wall), bool)
    keys = [wall[twice].astype("datetime64[D]"), np.zeros(len(twice)) if series is None else series[twice]]
    for _, rows in pd.Series(twice).groupby(keys):
        is_summer[rows] = ~_in_second_pass(wall[rows], bool(newest_first))
    return naive.dt.tz_localize(zone, ambiguous=is_summer, nonexistent=skipped)


def on_clock(wall: np.ndarray, zone: dt.tzinfo | None) -> pd.Series:
    """Clock readings as moments, if their zone is known."""
    wall = wall.astype("datetime64[us]")
    return pd.Series(wall) if zone is None else localised(wall, zone)


def days_later(time: pd.Series, days: np.ndarray | int) -> pd.Series:
    """At the same time of day, whatever the clocks do in between."""
    shift = pd.to_timedelta(np.broadcast_to(days, len(time)), "D").to_numpy()
    return on_clock(wall_clock(time) + shift, time.dt.tz).set_axis(time.index)


def is_dated_only(time: pd.Series) -> bool:
    wall = wall_clock(time.dropna())
    return bool((wall == wall.astype("datetime64[D]")).all())


def near_clock_change(wall: np.ndarray) -> np.ndarray:
    """For stamps of unknown zone: the small hours of those Sundays on which Europe, America or Oceania move clocks."""
    stamps = pd.DatetimeIndex(wall)
    day, month = stamps.day, stamps.month
    weeks = ((month == 3) & ((day > 24) | ((day > 7) & (day < 15)))) | ((month == 10) & (day > 24))
    weeks |= (month.isin([4, 10, 11]) & (day < 8)) | ((month == 9) & (day > 23))
    return np.asarray(weeks & (stamps.day_of_week == 6) & (stamps.hour < 4))
