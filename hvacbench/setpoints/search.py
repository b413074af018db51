"""One condition's advice: search the settings with JADE, then keep only the moves that the evidence supports."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import stdtrit

from hvacbench.arrays import BoolArray, FloatArray, IntArray
from hvacbench.evolution import BatchObjective, jade
from hvacbench.experiment import STRETCHES, standard_error
from hvacbench.setpoints.conditions import SettingChoices
from hvacbench.setpoints.plant import Columns, Plant

POPULATION_PER_CONTROL, GENERATIONS = 8, 30
SEARCH_ROWS, CHECK_ROWS = 10, 200
SEEN_SHARE = 0.9
"""At the advised settings, this share of a condition's rows must lie within observed operation."""
FALSE_ADVICE = 0.02
"""The chance of any advice where no setting matters. Two-sided, since the search takes the side that looks cheaper."""
SENSOR_BIAS = 0.003
"""Of the power: the false saving that a load meter's error can give to a control that is moved with the load."""
OUTSIDE = 1e30
"""Times its strangeness, the score of an unseen setting: worse than any power, and falling toward the seen ones."""


def _evenly(rows: IntArray, most: int) -> IntArray:
    return rows if len(rows) <= most else rows[((np.arange(most) + 0.5) * len(rows) / most).astype(int)]


@dataclass(frozen=True)
class Proposal:
    settings: FloatArray
    state: Columns
    saving: float
    uncertainty: float
    seen: bool

    @property
    def supported(self) -> bool:
        return self.seen and self.saving > self.uncertainty


@dataclass(frozen=True)
class Search:
    plant: Plant
    rows: IntArray
    choices: list[SettingChoices]
    rng: np.random.Generator
    conditions: int
    """How many are searched, each with its chance of a false saving."""

    @cached_property
    def checked_rows(self) -> IntArray:
        return _evenly(self.rows, CHECK_ROWS)

    @cached_property
    def as_logged(self) -> Columns:
        return self.plant.rows_at(self.checked_rows)

    def best(self) -> Proposal:
        """Search with every control free. Then hold those whose own move is lost in the noise, and search again."""
        first = self._judged(self._cheapest([choice.options for choice in self.choices]))
        usual = np.array([choice.held().options[0] for choice in self.choices])
        if not first.supported or not (idle := self._idle(first, usual))[first.settings != usual].any():
            return first
        options = [usual[[at]] if idle[at] else choice.options for at, choice in enumerate(self.choices)]
        second = self._judged(self._cheapest(options))
        return second if second.seen else first  # Some controls were only ever moved together.

    def _cheapest(self, options: list[FloatArray]) -> FloatArray:
        """JADE runs over places in the lists of options, so whatever it finds is already rounded and within limits."""
        rows, sizes = _evenly(self.rows, SEARCH_ROWS), np.array([len(values) for values in options])
        scores: dict[tuple[float, ...], float] = {}

        def settings_at(places: FloatArray) -> FloatArray:
            whole = np.minimum(places.astype(int), sizes - 1)
            return np.column_stack([values[at] for values, at in zip(options, whole.T, strict=True)])

        def score(places: FloatArray, _ceilings: FloatArray) -> FloatArray:
            candidates = list(map(tuple, settings_at(places).tolist()))
            if new := [settings for settings in dict.fromkeys(candidates) if settings not in scores]:
                state = self.plant.rows_at(rows, np.array(new))
                power = state[self.plant.roles.target].reshape(len(new), -1).mean(axis=1)
                strangeness = self.plant.strangeness(state).reshape(len(new), -1).max(axis=1)
                scores.update(zip(new, np.where(strangeness <= 1, power, OUTSIDE * strangeness), strict=True))
            return np.array([scores[settings] for settings in candidates])

        free = max(int(np.sum(sizes > 1)), 2)
        effort = {"population": POPULATION_PER_CONTROL * min(free, 8), "generations": max(GENERATIONS, 6 * free)}
        found = jade(BatchObjective(score), np.zeros(len(sizes)), sizes, self.rng, **effort)  # type: ignore[arg-type]
        return settings_at(found.vector[None])[0]

    def _uncertainty(self, savings: FloatArray, tests: int) -> FloatArray:
        margin = stdtrit(STRETCHES - 1, 1 - FALSE_ADVICE / 2 / tests) * standard_error(savings)
        return margin + SENSOR_BIAS * abs(self.as_logged[self.plant.roles.target].mean())

    def _judged(self, settings: FloatArray) -> Proposal:
        state = self.plant.rows_at(self.checked_rows, settings[None])
        savings = self.plant.savings(self.checked_rows, settings)
        seen = bool(np.mean(self.plant.strangeness(state) <= 1) >= SEEN_SHARE)
        uncertainty = self._uncertainty(savings, self.conditions)
        return Proposal(settings, state, float(savings[0]), float(uncertainty), seen)

    def _idle(self, proposal: Proposal, usual: FloatArray) -> BoolArray:
        """For each control, whether putting it alone back to its usual setting would cost nothing measurable."""
        undone = np.where(np.eye(len(usual), dtype=bool), usual, proposal.settings)
        savings = np.array([self.plant.savings(self.checked_rows, own) for own in (proposal.settings, *undone)])
        gains = savings[0] - savings[1:]
        leading = gains[:, 0] == gains[:, 0].max()  # Its evidence is that of the whole saving, which is judged again.
        return ~((gains[:, 0] > self._uncertainty(gains, 1)) | (leading & (gains[:, 0] > 0)))
