"""Numbers, names and errors as they stand in a sentence."""

import math
import unicodedata
from collections.abc import Iterable
from typing import SupportsInt

UNDEFINED = "undefined"
DIGITS = 4
HUGE = 1e12
"""From this size on, a number is written with an exponent."""


def printable(text: object) -> str:
    """The text on one line, with control characters spelt out so that they control nothing."""
    line = str(text)
    if line.isprintable():
        return line
    return "".join(c if c.isprintable() else " " if _is_space(c) else repr(c)[1:-1] for c in line)


def _is_space(character: str) -> bool:
    return character in "\t\r\n" or unicodedata.category(character).startswith("Z")


def decimals_for(size: float, digits: int = DIGITS) -> int:
    return max(0, digits - 1 - math.floor(math.log10(size))) if size else 0


def number(value: float, digits: int = DIGITS) -> str:
    """About `digits` significant digits, with an exponent only for the very large and the very small."""
    if not math.isfinite(value):
        return UNDEFINED
    if value and not 1e-5 <= abs(value) < HUGE:
        return f"{value:.{digits - 2}e}"
    return f"{value:z,.{decimals_for(abs(value), digits)}f}"


def amount(value: float, unit: str, digits: int = 3) -> str:
    return f"{number(value, digits)} {unit}".strip()


def listed(names: Iterable[str]) -> str:
    """a, b and c."""
    names = list(names)
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def gist(error: BaseException) -> str:
    """A library's error, short enough to quote inside one of ours."""
    return f"{type(error).__name__}: {error}".splitlines()[0][:200]


def counted(count: SupportsInt, noun: str) -> str:
    return f"{int(count):,} {noun}{'' if count == 1 else 's'}"


def listing(items: Iterable[str], most: int = 5) -> str:
    names = list(items)
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")
