"""What the lines above a table say of it: its zone, its unit, and the names of its points."""

import datetime as dt
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from zoneinfo import available_timezones

from hvacbench.quantities import known_unit, unit_in_name
from hvacbench.reading.cells import NUMBER, TEXT, cell_kind
from hvacbench.reading.headers import Layout, Row
from hvacbench.reading.names import VALUE_WORDS, name_key, name_words, tidy
from hvacbench.reading.zones import OFFSET, zone_named

_ZONE_KEYS = ("utcoffsetseconds", "utcoffset", "timezone", "tz", "zeitzone", "时区")
"""An offset comes first: a file that gives one beside its zone's name keeps to it all year."""
_UNIT_KEYS = ("uom", "unit", "units", "unitofmeasure", "unitsofmeasure", "einheit", "unité", "单位")
_USE_WORDS = VALUE_WORDS | {"usage", "consumption", "use", "net", "generation", "import", "export", "quantity"}

Entries = dict[str, list[str]]


def _entries(preamble: Sequence[Row]) -> Iterator[tuple[str, list[str]]]:
    """Keys and what follows them: along a row, after a colon, or in the rows below."""
    rows = [list(map(tidy, row)) for row in preamble]
    for at, keys in enumerate(rows):
        if sum(map(bool, keys)) > 2 and keys[0] and not re.search(r"[\d:]$", keys[0]):
            below = zip(*rows[at + 1 : at + 3], strict=True)
            yield from ((name_key(key), list(filter(None, own))) for key, own in zip(keys, below, strict=False))
    for first, *others in filter(None, (list(filter(None, row)) for row in rows)):
        key, value = [*re.split(r"[:：=]", first, maxsplit=1), ""][:2]
        yield name_key(key), list(filter(None, [value.strip(), *others]))


def _zone(entries: Entries, preamble: Sequence[Row]) -> dt.tzinfo | None:
    """An abbreviation is not taken, since EST may mean a clock that keeps summer time or one that does not."""
    said = re.search(r"(?i)\b(times|timestamps) (are )?(in )?(UTC|GMT)\b(?! ?[+-])", " ".join(map(" ".join, preamble)))
    for key, text in [(own, said) for own in _ZONE_KEYS for said in entries.get(own, [])[:2]]:
        if re.fullmatch(r"[+-]?\d+(\.\d+)?", text):
            if abs(hours := float(text) / (3600 if key.endswith("seconds") else 1)) <= 14:
                return dt.timezone(dt.timedelta(hours=hours))
        elif text.upper() in ("UTC", "GMT", "Z"):
            return dt.UTC
        elif re.fullmatch(OFFSET, text) or ("/" in text and text in available_timezones()):
            return zone_named(text)
    return dt.UTC if said else None


def _units(layout: Layout, entries: Entries) -> list[str | None]:
    """One unit for a whole file belongs to its only column of numbers, or to those that are named as values or use."""
    unit = next((unit for key in _UNIT_KEYS for text in entries.get(key, [])[:1] if (unit := known_unit(text))), None)
    numbers = [at for at, kind in enumerate(layout.kinds) if kind == NUMBER]
    meant = [at for at in numbers if len(numbers) == 1 or name_words(layout.names[at]) & _USE_WORDS] if unit else []
    return [
        own or (unit if at in meant and not unit_in_name(layout.names[at]) else None)
        for at, own in enumerate(layout.units)
    ]


def with_metadata(layout: Layout) -> Layout:
    """A legend explains numbered placeholders, such as `Point_1`, which stay as other names of their columns."""
    if not layout.preamble:
        return layout
    entries: Entries = {}
    for key, values in _entries(layout.preamble):
        entries[key] = entries.get(key, []) + values
    names, units, aliases = list(layout.names), _units(layout, entries), {}
    for at, name in enumerate(layout.names):
        said = entries.get(name_key(name), []) if name[-1].isdigit() and layout.kinds[at] != TEXT else []
        if said and cell_kind(said[0]) == TEXT and not known_unit(said[0]):
            names[at], aliases[name] = said[0], at
        units[at] = units[at] or next(filter(None, map(known_unit, said)), None)
    return replace(layout, names=names, units=units, aliases=aliases, zone=_zone(entries, layout.preamble))
