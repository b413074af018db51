"""The protocols: which rows train and which are tested, the same for every model."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import get_args

import numpy as np
import pandas as pd

from hvacbench.analysis import Probe, contiguous_folds, drift_memory, shuffled_folds
from hvacbench.arrays import BoolArray, FloatArray, IntArray
from hvacbench.config import Protocol

PROTOCOLS: tuple[str, ...] = get_args(Protocol)
TRAIN, TEST, UNUSED = 0, 1, 2
EXTREMES = ("the highest loads", "the lowest loads", "the hottest conditions")
"""What each fold of the beyond protocol tests."""
EXTREME_SHARE = 0.2


@dataclass(frozen=True)
class Split:
    protocol: str
    repeat: int
    fold: int
    roles: IntArray
    """TRAIN, TEST or UNUSED for each row of the table, in one byte."""

    @property
    def train(self) -> IntArray:
        return np.flatnonzero(self.roles == TRAIN)

    @property
    def test(self) -> IntArray:
        return np.flatnonzero(self.roles == TEST)

    def seed(self, base: int) -> int:
        """The seed of every fit on this split."""
        return int(_seeds(base, self.protocol, self.repeat, self.fold + 1).generate_state(1)[0])


def _seeds(base: int, protocol: str, repeat: int, stream: int) -> np.random.SeedSequence:
    return np.random.SeedSequence(base, spawn_key=(PROTOCOLS.index(protocol), repeat, stream))


def _roles(test: BoolArray, unused: BoolArray | bool = False) -> IntArray:
    roles = test.astype(np.int8)
    roles[unused & ~test] = UNUSED
    return roles


def by_fold(protocol: str, repeat: int, folds: IntArray) -> Iterator[Split]:
    """Test each fold in turn, and train on the others."""
    return (Split(protocol, repeat, fold, _roles(folds == fold)) for fold in range(folds.max() + 1))


def kfold(rows: int, folds: int, repeat: int, seed: int) -> Iterator[Split]:
    rng = np.random.default_rng(_seeds(seed, "kfold", repeat, 0))
    return by_fold("kfold", repeat, shuffled_folds(rows, folds, rng))


def random_holdout(rows: int, test_rows: int, repeat: int, seed: int) -> Split:
    rng = np.random.default_rng(_seeds(seed, "holdout", repeat, 0))
    return fixed_holdout(rng.permutation(rows) < test_rows, repeat)


def fixed_holdout(test: BoolArray, repeat: int) -> Split:
    return Split("holdout", repeat, 0, _roles(test))


def stretches(moments: IntArray, blocks: int, gap: int | None, values: Probe) -> Iterator[Split]:
    """Test each stretch of time in turn. `gap` rows on either side of it are left out of training.

    With no `gap` given, it is the training rows' drift memory, at most one stretch. A memory under a quarter of a
    stretch touches only its edges, and is ignored.
    """
    folds, order = contiguous_folds(moments, blocks), np.argsort(moments, kind="stable")
    for fold in range(blocks):
        test = folds == fold
        inside = test[order]
        first, size = int(inside.argmax()), int(inside.sum())
        width = gap
        if width is None:
            memory = drift_memory(values, order[~inside])
            width = min(memory, size, (len(moments) - size) // 4) if memory >= max(size / 4, 5) else 0
        near = np.zeros(len(moments), dtype=bool)
        near[order[max(first - width, 0) : first + size + width]] = True
        yield Split("blocked", 0, fold, _roles(test, near))


def forward(moments: IntArray, steps: int) -> Iterator[Split]:
    """Cut the log into `steps + 1` stretches, and test each but the first on a model of all that came before it."""
    folds = contiguous_folds(moments, steps + 1)
    return (Split("forward", 0, step, _roles(folds == step + 1, folds > step + 1)) for step in range(steps))


def before_issue(split: Split, issues: IntArray) -> Split:
    """The split without training rows from the issue time of its first test row onwards."""
    is_late = (split.roles == TRAIN) & (issues[: len(split.roles)] >= issues[split.test].min())
    return replace(split, roles=np.where(is_late, np.int8(UNUSED), split.roles))


def beyond(load: FloatArray | None, temperature: FloatArray | None) -> Iterator[Split]:
    """Test each of the EXTREMES in turn, on a model of the other rows. One that no rows stand out in is left out."""
    for fold, values in enumerate([load, None if load is None else -load, temperature]):
        if values is not None and (test := values > np.quantile(values, 1 - EXTREME_SHARE)).any():
            yield Split("beyond", 0, fold, _roles(test))


def ranks(values: pd.Series, in_sorted_order: bool = True) -> IntArray:
    """Number the distinct values from 0, in sorted order or in order of first appearance."""
    if values.dtype.kind == "M" and values.is_monotonic_increasing:  # The usual log, for which hashing is slow.
        return values.ne(values.shift()).to_numpy().cumsum() - 1
    return pd.factorize(values, sort=in_sorted_order)[0]
