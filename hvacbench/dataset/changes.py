"""What changed in a table's use at like conditions, machine by machine, in dates and in words."""

from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from hvacbench.analysis import Levels, Shift, find_steps
from hvacbench.arrays import BoolArray, FloatArray, IntArray
from hvacbench.common import listed, one_thread
from hvacbench.dataset.context import Described
from hvacbench.dataset.findings import off_limit
from hvacbench.dataset.table import Dataset
from hvacbench.quantities import measured_by
from hvacbench.reading import calendar_name, wall_clock

DATES = ("day_of_year", "month", "year", "date")
"""Calendar inputs that would explain any step away."""
LASTING_SHARE, LASTING_SECONDS = 0.2, 14 * 86_400
"""Groups are machines if the usual one spans this share of the log, or this long. Test days are one series."""
FOLLOWING, FOLLOWED_ROWS = 0.8, 2000
"""An input of no known unit counts as a load if its changes from row to row correlate so well with the target's."""
EXPORTING_SHARE = 0.05
WATCHED_MACHINES = 12
"""Commands that have another job look for steps in so many machines, to stay quick."""
SAME_TIME, SAME_SIZE = pd.Timedelta(days=3), 2
"""Steps are shared if they are this near in time, and within this factor in size."""


@dataclass(frozen=True)
class Change:
    """A change in use at like conditions.

    Attributes
    ----------
    machine : the value of `data.group`, or None if there is one machine
    kind : a lasting `step`; a `recent` one, too young to call lasting; a `gradual` change; or an `event` that ended
    time : of the first row that shows it
    start, end : what it lies within. For a step, the last row judged before it, and `time`
    fraction, lower, upper : new use over old, less 1, and its 90% interval. An event has no interval
    shared : whether every machine that was running shows this step, which points to the metering
    """

    machine: str | None
    kind: str
    time: pd.Timestamp
    start: pd.Timestamp
    end: pd.Timestamp
    fraction: float
    lower: float
    upper: float
    shared: bool = False

    @property
    def is_step(self) -> bool:
        """Whether it is a step, lasting or recent."""
        return self.kind in ("step", "recent")

    def is_like(self, other: "Change") -> bool:
        """Compare this step with another machine's change.

        Parameters
        ----------
        other : that change

        Returns
        -------
        bool : whether it is a step at much the same time, and of much the same size
        """
        is_near = self.start - SAME_TIME <= other.end and other.start - SAME_TIME <= self.end
        return other.is_step and is_near and 1 / SAME_SIZE < self.fraction / other.fraction < SAME_SIZE

    @property
    def sentence(self) -> str:
        """The change in words, with its date."""
        use = "Use" if self.machine is None else f'The use of "{self.machine}"'
        start, end, rose = f"{self.start:%Y-%m-%d}", f"{self.end:%Y-%m-%d}", self.fraction > 0
        if self.kind == "event":
            return (
                f"{use} was {abs(self.fraction):.0%} {'higher' if rose else 'lower'} than usual from {start} to {end}."
            )
        size = f"{abs(self.fraction):.1%} at like conditions"
        interval = f"(90% interval {self.lower:+.1%} to {self.upper:+.1%})"
        if self.kind == "gradual":
            return f"{use} {'rose' if rose else 'fell'} gradually by {size} from {start} to {end} {interval}."
        when = f"between {start} and {end}" if self.end - self.start > SAME_TIME / 2 else f"on {end}"
        young = " It is too early to tell whether that will last." * (self.kind == "recent")
        return f"{use} stepped {'up' if rose else 'down'} by {size} {when} {interval}.{young}"


@dataclass(frozen=True)
class Track:
    """One machine's use at like conditions over time, and its changes."""

    machine: str | None
    levels: Levels
    changes: tuple[Change, ...]

    @classmethod
    def of(
        cls,
        machine: str | None,
        time: pd.Series,
        conditions: pd.DataFrame,
        use: FloatArray,
        load_known: bool,
        known: Sequence[pd.Timestamp] = (),
    ) -> Self | None:
        """Run the detector on rows in any order, whose `use` is above zero. None if they are too few."""
        days = (wall_clock(time) - np.datetime64(0, "us")) / np.timedelta64(1, "D")
        order = np.argsort(days, kind="stable")
        x = pd.get_dummies(conditions.iloc[order]) if conditions.size else conditions
        days, given = days[order], [(moment - pd.Timestamp(0)) / pd.Timedelta(days=1) for moment in known]
        with one_thread():
            levels = find_steps(days, x, use[order], load_known=load_known, known=given)

        def dated(shift: Shift) -> Change:
            start, end = time.iloc[order[np.searchsorted(days, np.array([shift.start, shift.end]) - 1e-7)]]
            first = end if shift.kind in ("step", "recent") else start
            return Change(machine, shift.kind, first, start, end, shift.fraction, shift.lower, shift.upper)

        return cls(machine, levels, tuple(map(dated, levels.shifts))) if levels else None


def running_rows(use: FloatArray) -> BoolArray:
    """The rows in which a machine is on. None are if the meter exports, since a share of its use then means little."""
    limit = off_limit(use)
    return (use > limit) & (np.count_nonzero(use < -limit) <= EXPORTING_SHARE * len(use))


def conditions_named(names: Iterable[str], machines: pd.Series | None = None) -> list[str]:
    """The inputs, coded or not, that describe a row's conditions, and neither its date nor its machine."""
    undated = [name for name in names if calendar_name(name.partition("=")[0]) not in DATES]
    return [name for name in undated if machines is None or name != machines.name]


def knows_load(described: Described, use: FloatArray) -> bool:
    """Whether an input carries the load, so that holidays and terms are explained."""

    def is_load(name: str) -> bool:
        if measured_by(unit := described.units.get(name, "")):
            return measured_by(unit) in ("power", "energy", "flow") and not unit.endswith("²")
        rises = np.diff([described.inputs[name].to_numpy(float)[:FOLLOWED_ROWS], use[:FOLLOWED_ROWS]])
        return len(np.unique(rises[0])) > 12 and rises.std(axis=1).all() and np.corrcoef(rises)[0, 1] > FOLLOWING

    numeric = [name for name in described.settings.inputs if name not in described.categories]
    return "load" in described.settings.roles or any(is_load(name) for name in numeric if not calendar_name(name))


def machines_of(described: Described, groups: pd.Series | None) -> pd.Series | None:
    """Each row's machine, if there are several: its group, or the category that parts rows of one time."""
    if groups is None:
        return described.inputs[meter].astype(str) if (meter := described.meter()) else None
    spans = pd.Series(0 if described.seconds is None else described.seconds, groups.index).groupby(groups)
    first, last = spans.min(), spans.max()
    lasting = min(LASTING_SHARE * (last.max() - first.min()), LASTING_SECONDS)
    return groups if len(first) > 1 and (last - first).median() >= lasting else None


def _marked_shared(tracks: list[Track]) -> Iterator[Track]:
    def is_shared(change: Change) -> bool:
        day = (change.time.tz_localize(None) - pd.Timestamp(0)) / pd.Timedelta(days=1)
        running = [track for track in tracks if track.levels.days[0] < day < track.levels.days[-1]]
        return len(running) > 1 and all(any(change.is_like(other) for other in one.changes) for one in running)

    for track in tracks:
        yield replace(track, changes=tuple(replace(c, shared=c.is_step and is_shared(c)) for c in track.changes))


def track_machines(
    described: Described,
    use: FloatArray,
    time: pd.Series,
    machines: pd.Series | None,
    only: Container[str] | None = None,
) -> list[Track]:
    """The track of each machine that has enough running rows, or `only` of some."""
    conditions = described.inputs[conditions_named(described.settings.inputs, machines)]
    load_known = knows_load(described, use)
    whole: dict[Any, IntArray] = {None: np.arange(len(use))}
    own = whole if machines is None else machines.groupby(machines).indices
    tracks = []
    for name in (name for name in own if only is None or name in only):
        rows = own[name][running_rows(use[own[name]])]
        if track := Track.of(name, time.iloc[rows], conditions.iloc[rows], use[rows], load_known):
            tracks.append(track)
    return list(_marked_shared(tracks))


def track_dataset(dataset: Dataset, most: int | None = None) -> list[Track]:
    """As `track_machines`, for all machines or the `most` with the most rows. There are no tracks without dates."""
    if dataset.time is None or not (dataset.timing and dataset.timing.has_year):
        return []
    described = dataset.described
    machines = machines_of(described, dataset.groups)
    largest = None if machines is None else set(machines.value_counts().index[:most])
    return track_machines(described, dataset.target.to_numpy(float), dataset.time, machines, largest)


def change_sentences(changes: Iterable[Change]) -> list[str]:
    """A sentence for each change, in time order. A step that the machines share is told once."""
    waiting, sentences = sorted(changes, key=lambda change: change.time), []
    while waiting:
        first = waiting.pop(0)
        alike = [c for c in waiting if first.shared and c.shared and first.is_like(c)]
        waiting = [change for change in waiting if change not in alike]
        others = listed(f'"{change.machine}" ({change.fraction:+.1%})' for change in alike[:5])
        others = f"all {len(alike)} other machines" if len(alike) > 5 else others
        shared = f" So did {others}. A step that all machines share points to the metering, or to a common sensor."
        sentences.append(first.sentence + shared * bool(alike))
    return sentences
