"""Matching the names in a config with those in a file, whatever their case, spacing or unit."""

import keyword
import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache

from hvacbench.common import InputError
from hvacbench.quantities import split_unit

VALUE_WORDS = {"value", "val", "reading", "measurement", "volume", "wert", "valeur", "valor", "waarde", "值", "数值"}
TIME_WORDS = {"time", "date", "timestamp", "datetime", "ts", "epoch", "unix", "month"}
TIME_WORDS |= {"datum", "zeit", "monat", "fecha", "时间", "日期"}
_INVISIBLE = re.compile(r"\x1b\[[\d;]*m|[\x00-\x08\x0e-\x1f\x7f\u200b\ufeff]")


def tidy(text: str) -> str:
    """The text as a person sees it: single spaces, no control characters, composed accents."""
    return " ".join(unicodedata.normalize("NFC", _INVISIBLE.sub("", text)).split())


def shown(text: object) -> str:
    """A cell in quotes, short enough for a message."""
    cell = tidy(str(text))
    return f'"{cell}"' if len(cell) <= 60 else f'"{cell[:57]}..."'


def label_key(text: str) -> str:
    """What two spellings of one label share: `Office`, ` office.` and full-width letters are the same."""
    return unicodedata.normalize("NFKC", tidy(text)).casefold().removesuffix(".")


@lru_cache(maxsize=65536)
def name_key(text: str) -> str:
    """Letters and digits only, so `Load (kW)` is `load_kw`. Two numbers stay apart: `T1.1` is not `T11`."""
    return re.sub(r"[\W_]+", "", re.sub(r"(?<=\d)[\W_]+(?=\d)", "ǀ", label_key(text))) or text


def name_words(name: str) -> set[str]:
    """The words of a name in lower case: `CH1_TotalPower (kW)` has ch, total, power and kw."""
    return set(re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", name).casefold()))


def as_operand(name: str) -> str:
    """A column's name as an expression spells it."""
    return name if name.isidentifier() and not keyword.iskeyword(name.lower()) else f"`{name}`"


def column_letter(position: int) -> str:
    """A spreadsheet's name for the column at this position, counted from 0."""
    higher, letter = divmod(position, 26)
    return (column_letter(higher - 1) if higher else "") + chr(ord("A") + letter)


CALENDAR_INPUTS = "hour weekday weekend hour_of_week day_of_year month year date non_vacation_share"
_CALENDAR = {name_key(name): name for name in CALENDAR_INPUTS.split()} | {"dayofweek": "weekday", "hourofday": "hour"}


def calendar_name(name: str) -> str:
    """The calendar input that a name stands for, as `weekday` for `Day of week`; empty if it is none."""
    return _CALENDAR.get(name_key(name), "")


class Headers:
    """Finds a name exactly, or else by ever looser spellings. A name that fits two columns is refused."""

    def __init__(self, names: Iterable[str], aliases: Mapping[str, int] | None = None) -> None:
        self.names = list(names)
        as_written: list[Callable[[str], str]] = [str, label_key, name_key]
        self._ways = [(key, self._index(key)) for key in as_written]
        self._ways.append((name_key, self._index(lambda name: name_key(split_unit(name)[0]))))
        self._ways.append((name_key, {name_key(alias): [at] for alias, at in (aliases or {}).items()}))

    def _index(self, key: Callable[[str], str]) -> dict[str, list[int]]:
        index: dict[str, list[int]] = {}
        for position, name in enumerate(self.names):
            index.setdefault(key(name), []).append(position)
        return index

    def matches(self, name: str) -> list[int]:
        return next((index[key(name)] for key, index in self._ways if key(name) in index), [])

    def find(self, name: str) -> int | None:
        found = self.matches(name)
        if len(found) > 1:
            both = " and ".join(f"{shown(self.names[at])} (column {column_letter(at)})" for at in found[:2])
            raise InputError(
                f'"{name}" could be {both}. Write the name in full, or "column {column_letter(found[0])}".'
            )
        return found[0] if found else None
