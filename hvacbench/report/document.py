"""A report before it has a format. Every string in it is plain text, which each renderer escapes."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, TypeVar

import pandas as pd

from hvacbench.storage import TOP_TABLES

if TYPE_CHECKING:
    from matplotlib.figure import Figure as Canvas


@dataclass(frozen=True)
class Text:
    """A paragraph. `lead` is a headline finding and `warning` a caution; the terminal shows only those two."""

    text: str
    tone: Literal["plain", "lead", "warning"] = "plain"


@dataclass(frozen=True)
class Table:
    """`name` is the stem of its files. The index is not shown; `formats` maps columns to format specs."""

    name: str
    title: str
    frame: pd.DataFrame
    note: str = ""
    formats: Mapping[str, str] = field(default_factory=dict)
    in_terminal: bool = False

    @property
    def csv_path(self) -> str:
        """Where the whole table is, from the report's folder."""
        return f"{self.name}.csv" if self.name in TOP_TABLES else f"tables/{self.name}.csv"


@dataclass(frozen=True)
class Figure:
    """`draw` fills an empty canvas. It may run in another process, so make it a `partial` of a plain function."""

    name: str
    caption: str
    draw: Callable[["Canvas"], None]
    inches: tuple[float, float] = (6.5, 3.6)
    title: str = ""
    """Drawn above it, so that it can stand alone on a slide. By default it is the name, in words."""


@dataclass(frozen=True)
class Listing:
    """Lines that are shown exactly as they are, such as a command or a config."""

    text: str


Block = Text | Table | Figure | Listing
Kind = TypeVar("Kind", bound=Block)

SIMULATED = "Simulated data: these figures come from a simulator, not from measurements."


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Document:
    title: str
    sections: Sequence[Section]
    simulated: bool = False

    def blocks(self, kind: type[Kind]) -> list[Kind]:
        """Every block of one kind, in reading order."""
        return [block for section in self.sections for block in section.blocks if isinstance(block, kind)]
