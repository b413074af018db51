"""The recommended model. docs/ensemble.md explains the method and measures what each part adds."""

from dataclasses import dataclass, replace

import numpy as np

from hvacbench.arrays import BoolArray, FloatArray
from hvacbench.models.base import Regressor
from hvacbench.models.ensemble.blend import Blend
from hvacbench.models.ensemble.committee import Committee
from hvacbench.models.ensemble.process import Process
from hvacbench.models.ensemble.stacking import Effort, stacked
from hvacbench.models.ensemble.training_set import SMALL_TABLE, TrainingSet, glitches
from hvacbench.models.settings import RandomState, seeds

MOST_ROWS, MOST_CELLS = 40_000, 400_000
FULL = Effort(correcting=40, direct=24, boosting=True)
BRIEF = Effort(correcting=20, direct=8, boosting=False)
BRIEF_ROUNDS, BRIEF_STEPS = 4, 3
MOST_GROWTH = 4  # With this many times the rows of the last full fit, an update is a full fit.
LEAST_SOUND_SPREAD = 0.5  # If glitches gave the target most of its spread, training starts again without them.
GLITCH_NOTE = "ensemble: a few isolated readings of the target lay far from any fit, and were ignored as glitches."


@dataclass(eq=False, repr=False, kw_only=True)
class Ensemble(Regressor):
    """Robust networks and trees, or a Gaussian process on a small table. Give it rows in time order.

    Parameters
    ----------
    random_state : seeds every random draw; None for a new seed at each fit
    """

    random_state: RandomState = 0

    def _learn(self, x: FloatArray, y: FloatArray) -> Blend:
        count = len(y)
        if count <= SMALL_TABLE:
            return self._with_process(x, y)
        x, y = self._bounded(x, y)
        rows, networks = self._networks(x, y)
        sound = self._sound(rows.target - networks.predict(rows.views))
        if rows.target[sound].std() < LEAST_SOUND_SPREAD * rows.target.std():
            rows, networks = self._networks(x[sound], y[sound])
        return self._with_trees(rows, networks, FULL, count)

    def _relearn(self, previous: Blend, x: FloatArray, y: FloatArray) -> Blend:
        """Train the networks a little further and grow a few trees, unless the table has changed too much for that."""
        networks = previous.smooth
        if not (isinstance(networks, Committee) and _can_continue(previous, x, y)):
            return self._learn(x, y)
        rows = TrainingSet.prepared_as(previous, *self._bounded(x, y))
        networks = networks.trained_on(rows.views, rows.target, BRIEF_ROUNDS, BRIEF_STEPS)
        return self._with_trees(rows, networks, BRIEF, previous.rows)

    def _seeds(self) -> list[int]:
        """For the sample of rows, the starting weights and the trees."""
        return seeds(self.random_state, 3)

    def _bounded(self, x: FloatArray, y: FloatArray) -> tuple[FloatArray, FloatArray]:
        most = max(min(MOST_ROWS, MOST_CELLS // x.shape[1]), SMALL_TABLE)
        note = f"ensemble: trained on a seeded random sample of {most:,} rows, to bound its time."
        return self._sample(x, y, most, self._seeds()[0], note)

    def _networks(self, x: FloatArray, y: FloatArray) -> tuple[TrainingSet, Committee]:
        rows = TrainingSet.prepared(x, y)
        return rows, Committee.trained(rows.views, rows.target, np.random.default_rng(self._seeds()[1]))

    def _with_process(self, x: FloatArray, y: FloatArray) -> Blend:
        rows = TrainingSet.prepared(x, y)
        process, residuals = Process.trained(rows.views[0], rows.target)
        if not (sound := self._sound(residuals)).all():
            rows = TrainingSet.prepared(x[sound], y[sound])
            process, _ = Process.trained(rows.views[0], rows.target)
        return rows.blend(process, 1.0, None, len(y))

    def _with_trees(self, rows: TrainingSet, networks: Committee, effort: Effort, full_fit_rows: int) -> Blend:
        smooth = networks.predict(rows.views)
        rows = replace(rows, target=np.where(self._sound(rows.target - smooth), rows.target, smooth))
        share, trees = stacked(rows.views, smooth, rows.target, effort, self._seeds()[2])
        return rows.blend(networks, share, trees, full_fit_rows)

    def _sound(self, residuals: FloatArray) -> BoolArray:
        found = glitches(residuals)
        if found.any() and GLITCH_NOTE not in self.notes_:
            self.notes_ += (GLITCH_NOTE,)
        return ~found


def _can_continue(previous: Blend, x: FloatArray, y: FloatArray) -> bool:
    """Whether the old coordinates suit: one series, a target that they can hold, no constant that moved."""
    if len(previous.series.columns) or len(y) >= MOST_GROWTH * previous.rows or (previous.logarithmic and y.min() <= 0):
        return False
    frame = previous.frame
    constant = np.append(frame.input_scaling.unit, frame.target_scaling.unit) == 0
    return not np.any(constant & (np.append(np.ptp(x, axis=0), np.ptp(y)) > 0))
