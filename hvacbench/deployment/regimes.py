"""Keeping two regimes apart: rows from before a step are brought to the new level, or left out.

A model stores all its rows as they were measured, and its card lists the steps among them.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from hvacbench.arrays import BoolArray, FloatArray
from hvacbench.dataset import WATCHED_MACHINES, Change, machines_of, track_machines
from hvacbench.reading import SECOND, in_zone, zone_named
from hvacbench.storage import Card, LevelStep, SavedModel, TrainingRows

SAME_SECONDS = 3 * 86_400
"""A step that is found again this near to a known one is that one."""
LARGE_BIAS = 0.15
ENOUGH_ROWS = 50
"""With fewer since a step, they are not tried alone."""


def _earlier(step: LevelStep, card: Card, rows: TrainingRows) -> BoolArray:
    """The rows of the step's machine that come before it."""
    is_earlier = rows.seconds < step.seconds
    if step.column is None:
        return is_earlier
    if step.column == card.data.group:
        return is_earlier & (rows.groups == card.groups.index(step.machine))
    return is_earlier & (
        rows.inputs[:, card.data.inputs.index(step.column)] == card.levels[step.column].index(step.machine)
    )


def is_current(card: Card, rows: TrainingRows) -> BoolArray:
    """False for rows from before a step at which the model started afresh."""
    forgotten = [_earlier(step, card, rows) for step in card.steps if step.forgets]
    return ~np.any([np.zeros(len(rows), bool), *forgotten], axis=0)


def levelled(card: Card, rows: TrainingRows) -> TrainingRows:
    """The current rows, with their use as it would be after the card's steps."""
    for step in card.steps:
        scaled = replace(rows, target=rows.target * (1 + step.fraction * _earlier(step, card, rows)))
        rows = rows[~_earlier(step, card, rows)] if step.forgets else scaled
    return rows


def level_ratio(model: SavedModel, card: Card) -> float:
    """The model's rows' use at this card's level over that at its own, by which its earlier errors are scaled."""
    scaling = card.model_copy(update={"steps": [step.model_copy(update={"forgets": False}) for step in card.steps]})
    rows = model.rows[is_current(model.card, model.rows)]
    before, after = (np.abs(levelled(own, rows).target).sum() for own in (model.card, scaling))
    return float(after / before) if before else 1.0


def _suspects(card: Card, machines: pd.Series, observed: FloatArray, predicted: FloatArray) -> set[str]:
    """The machines in which to look: those with a known step, and those whose new rows are furthest from the model."""
    sums = pd.DataFrame({"observed": observed, "predicted": predicted}).groupby(machines.to_numpy()).sum()
    biases = (sums["observed"] / sums["predicted"] - 1).abs()
    known = {step.machine for step in card.steps if step.machine is not None}
    return {*biases.nlargest(WATCHED_MACHINES).index, *biases.index[biases > LARGE_BIAS], *known}


def find_steps_in(card: Card, rows: TrainingRows, predicted: FloatArray) -> dict[LevelStep, Change]:
    """Each step among the rows, as a card lists it and as it is told. The last are new, and were so `predicted`."""
    rows = rows[is_current(card, rows)]
    if not rows.seconds.all():
        return {}
    described, zone, groups = rows.described(card), card.precedent.zone, None
    if card.groups and rows.groups.min() >= 0:
        groups = pd.Series(np.array(card.groups, object)[rows.groups], name=card.data.group)
    machines, time = machines_of(described, groups), in_zone(rows.seconds * SECOND, zone_named(zone) if zone else None)
    new, column = slice(-len(predicted), None), None if machines is None else machines.name
    only = None if machines is None else _suspects(card, machines.iloc[new], rows.target[new], predicted)
    tracks = track_machines(described, rows.target, time, machines, only)
    return {
        LevelStep(seconds=round(c.time.timestamp()), fraction=c.fraction, column=column, machine=c.machine): c
        for track in tracks
        for c in track.changes
        if c.is_step
    }


def is_among(step: LevelStep, steps: Sequence[LevelStep]) -> bool:
    return any(step.machine == one.machine and abs(step.seconds - one.seconds) <= SAME_SECONDS for one in steps)


def has_same_steps(card: Card, other: Card) -> bool:
    own, others = ([step for step in one.steps if step.fraction] for one in (card, other))
    return len(own) == len(others) and all(is_among(step, others) for step in own)


def cards_to_try(card: Card, found: dict[LevelStep, Change], rows: TrainingRows) -> list[Card]:
    """The card with the steps that were `found`. If a new one has lasted, also a card that starts afresh there.

    Scaling keeps the seasons and loads that the earlier rows cover, but is wrong if the machine's curves changed shape.
    A forecaster follows a step through its history, so its rows stay as they are.
    """
    if card.schedule:
        return [card.model_copy(update={"steps": tuple(step.model_copy(update={"fraction": 0.0}) for step in found)})]

    def may_forget(step: LevelStep) -> bool:
        own = _earlier(step.model_copy(update={"seconds": np.inf}), card, rows)
        since = int(np.count_nonzero(own & (rows.seconds >= step.seconds)))
        return found[step].kind == "step" and not is_among(step, card.steps) and since >= ENOUGH_ROWS

    kept = [step for step in card.steps if step.forgets]
    afresh = [step.model_copy(update={"forgets": may_forget(step)}) for step in found]
    choices = [list(found), afresh] if any(step.forgets for step in afresh) else [list(found)]
    return [card.model_copy(update={"steps": (*kept, *steps)}) for steps in choices]
