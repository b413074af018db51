"""One condition's advice: search the settings with JADE, then keep only the moves that the evidence supports."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import stdtrit

from hvacbench.analysis import rms
from hvacbench.arrays import BoolArray, FloatArray, IntArray
from hvacbench.evolution import BatchObjective, jade
from hvacbench.setpoints.conditions import SettingChoices
from hvacbench.setpoints.response import Columns, Response

POPULATION_PER_CONTROL, GENERATIONS = 8, 30
SEARCH_ROWS, CHECK_ROWS, NEAR_ROWS = 10, 200, 10
SEEN_SHARE = 0.9
"""At the advised settings, this share of a condition's rows must lie within observed operation."""
CONFIDENCE = 0.95
"""Two-sided, because the search picks whichever direction looks cheaper."""
LEAST_MOVE = 0.25
"""One control's own saving must reach this share of the model's error, or it is not worth an operator's trouble."""
OUTSIDE = 1e30
"""Times its strangeness, the score of an unseen setting: worse than any power, and falling toward the seen ones."""


def _evenly(rows: IntArray, most: int) -> IntArray:
    return rows if len(rows) <= most else rows[((np.arange(most) + 0.5) * len(rows) / most).astype(int)]


def _with_margin(savings: FloatArray) -> tuple[FloatArray, FloatArray]:
    """From a saving by each fit: that of the full fit, and its margin by the jackknife over the refits."""
    freedom = len(savings) - 2
    return savings[0], stdtrit(freedom, (1 + CONFIDENCE) / 2) * np.sqrt(freedom * savings[1:].var(axis=0))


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
    response: Response
    rows: IntArray
    choices: list[SettingChoices]
    rng: np.random.Generator

    @cached_property
    def checked_rows(self) -> IntArray:
        return _evenly(self.rows, CHECK_ROWS)

    @cached_property
    def as_logged(self) -> Columns:
        return self.response.rows_at(self.checked_rows)

    def best(self) -> Proposal:
        """Search with every control free. Then hold those whose own move is lost in the noise, and search again."""
        first = self._judged(self._cheapest([choice.options for choice in self.choices]))
        usual = np.array([choice.options[np.abs(choice.options - choice.now).argmin()] for choice in self.choices])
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
                state = self.response.rows_at(rows, np.array(new))
                power = state[self.response.roles.target].reshape(len(new), -1).mean(axis=1)
                strangeness = self.response.strangeness(state).reshape(len(new), -1).max(axis=1)
                scores.update(zip(new, np.where(strangeness <= 1, power, OUTSIDE * strangeness), strict=True))
            return np.array([scores[settings] for settings in candidates])

        free = max(int(np.sum(sizes > 1)), 2)
        effort = {"population": POPULATION_PER_CONTROL * min(free, 8), "generations": max(GENERATIONS, 6 * free)}
        found = jade(BatchObjective(score), np.zeros(len(sizes)), sizes, self.rng, **effort)  # type: ignore[arg-type]
        return settings_at(found.vector[None])[0]

    @cached_property
    def _logged_power(self) -> FloatArray:
        return self._powers(self.as_logged)[:, 0]

    def _powers(self, state: Columns) -> FloatArray:
        """Mean power over the checked rows: one row for each fit, and one column for each setting in `state`."""
        powers = np.array([self.response.power(state, fit) for fit in self.response.fits])
        return powers.reshape(len(powers), -1, len(self.checked_rows)).mean(axis=2)

    def _error_near(self, settings: FloatArray) -> float:
        """The held-out error at this condition, or on its rows nearest to these settings if that is worse."""
        logged = np.column_stack([self.response.logged[name][self.rows] for name in self.response.roles.controls])
        distances = np.square((logged - settings) / np.maximum(logged.std(axis=0), 1e-12)).sum(axis=1)
        errors = self.response.errors[self.rows]
        return max(rms(errors), rms(errors[np.argsort(distances, kind="stable")[:NEAR_ROWS]]))

    def _judged(self, settings: FloatArray) -> Proposal:
        state = self.response.rows_at(self.checked_rows, settings[None])
        saving, margin = _with_margin(self._logged_power - self._powers(state)[:, 0])
        seen = bool(np.mean(self.response.strangeness(state) <= 1) >= SEEN_SHARE)
        return Proposal(settings, state, float(saving), max(float(margin), self._error_near(settings)), seen)

    def _idle(self, proposal: Proposal, usual: FloatArray) -> BoolArray:
        """For each control, whether putting it alone back to its usual setting would cost nothing measurable."""
        least = LEAST_MOVE * rms(self.response.errors[self.rows])
        undone = np.where(np.eye(len(usual), dtype=bool), usual, proposal.settings)
        powers = self._powers(self.response.rows_at(self.checked_rows, np.vstack([proposal.settings, undone])))
        gains, margins = _with_margin(powers[:, 1:] - powers[:, :1])
        leading = gains == gains.max()  # Its evidence is that of the whole saving, which is judged again.
        return ~((gains > least) & ((gains > margins) | leading))
