"""The `validation` section: how the rows are split into training and test rows."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from hvacbench.config.section import AnyCase, OneOrMore, Section, Whole
from hvacbench.config.sources import Sources

Protocol = Literal["kfold", "holdout", "blocked", "forward", "beyond"]
MAX_FOLDS = 1000


class FixedHoldout(Section):
    """Test rows that the user has chosen: the last rows, or those of another file or sheet."""

    last: Whole | None = Field(None, ge=1)
    path: Sources | None = None
    sheet: str | None = None

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if (self.last is None) == (self.path is None and self.sheet is None):
            raise ValueError("give either `last: N`, or the `path` or `sheet` of the test rows.")
        return self


class ValidationSettings(Section):
    folds: int | str = 10
    holdout: int | float | FixedHoldout = 0.2
    repeats: Whole | None = Field(None, ge=1, le=1000)
    seed: Whole = Field(0, ge=0)
    protocols: Annotated[tuple[Annotated[Protocol, AnyCase], ...], OneOrMore, Field(min_length=1)] | None = None
    blocks: int | str | None = None
    block_by: Annotated[Literal["group", "time", "rows"], AnyCase] | None = None
    gap: Whole | None = Field(None, ge=0)
    compare: tuple[tuple[str, str], ...] = ()

    @field_validator("compare", mode="before")
    @classmethod
    def _pairs(cls, given: Any) -> Any:
        """One pair may stand for a list of them. A pair that is given twice counts once."""
        if given is None or given in ([], ()):
            return ()
        nested = isinstance(given, list | tuple) and any(isinstance(item, list | tuple) for item in given)
        pairs: dict[frozenset[str], Any] = {}
        for pair in given if nested else [given]:
            if not isinstance(pair, list | tuple) or not len(pair) == len(set(map(str, pair))) == 2:
                raise ValueError(f"got {pair!r:.60}. Write pairs of different labels, as [[jade-ann, ann]].")
            pairs.setdefault(frozenset(map(str, pair)), pair)
        return tuple(pairs.values())

    @field_validator("folds", "blocks", mode="before")
    @classmethod
    def _count_or_column(cls, given: Any) -> Any:
        if isinstance(given, str) and given.strip().isdecimal():
            given = int(given)
        if given == "" or (isinstance(given, int | float) and not (2 <= given <= MAX_FOLDS and given == int(given))):
            raise ValueError(f"got {given!r}. Give a whole number from 2 to {MAX_FOLDS}, or a column of fold numbers.")
        return given

    @field_validator("holdout", mode="before")
    @classmethod
    def _share_or_rows(cls, given: Any) -> Any:
        if isinstance(given, dict | FixedHoldout):
            return given
        if isinstance(given, str) and given.removesuffix("%").strip().replace(".", "", 1).isdecimal():
            given = float(given[:-1]) / 100 if given.endswith("%") else int(given) if "." not in given else float(given)
        if given is None or given == 0:
            return 0
        if (type(given) is int and given > 0) or (isinstance(given, float) and 0 < given < 1):
            return given
        raise ValueError(f"got {given!r:.40}. Give a share below 1, a row count, {{last: N}} or {{path: test.csv}}.")

    @property
    def fold_columns(self) -> list[str]:
        return list(dict.fromkeys(given for given in (self.folds, self.blocks) if isinstance(given, str)))
