"""What the two regression baselines share: a level for each hour of the week, plus a bent line in temperature."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields

import numpy as np
import scipy

from hvacbench.arrays import BoolArray, FloatArray, IntArray, require_shapes
from hvacbench.models.predictors import BLOCK_CELLS, in_blocks

WEEK_HOURS = 168
HOURS_PER_STEP = {"hour": 1, "weekday": 24}
COLLINEAR = 1e-11  # In a Gram matrix of columns that span 0 to 1, anything relatively smaller is rounding error.

_OUTDOOR = r"(?<![a-z])(oat|oa|osa|out|ext|tout|tamb|t2m|tavg|db)(?![a-z])|outdoor|outside|ambient|dry.?bulb|室外|气温"
_TEMPERATURE = r"temp|°|℃|℉|deg.?[cf]|[\W_][cf]\W*$|^t$|^oat$|^tout$|dry.?bulb|温"


@dataclass(frozen=True, eq=False)
class Curve:
    """x @ coefficients + sum(bends * max(temperature - knots, 0)): each bend is the change of slope at its knot."""

    coefficients: FloatArray
    knots: FloatArray
    bends: FloatArray

    def __post_init__(self) -> None:
        count = (np.size(self.knots),)
        require_shapes(self, coefficients=(np.size(self.coefficients),), knots=count, bends=count)

    def at(self, x: FloatArray, temperature: int) -> FloatArray:
        return x @ self.coefficients + hinges(x[:, temperature], self.knots) @ self.bends


@dataclass(frozen=True, eq=False)
class WeeklyCurves:
    """A row's hour of the week, floor(x @ calendar) mod 168, picks its level and, through `regimes`, its curve.

    `temperature` is a column number. `parameters` is Guideline 14's p, which counts levels and fitted change points.
    """

    form: str
    parameters: int
    temperature: int
    calendar: FloatArray
    levels: FloatArray
    regimes: IntArray
    curves: tuple[Curve, ...]

    def __post_init__(self) -> None:
        inputs, week = np.size(self.calendar), (WEEK_HOURS,)
        require_shapes(self, parameters=(), temperature=(), calendar=(inputs,), levels=week, regimes=week)
        if not (
            isinstance(self.form, str)
            and isinstance(self.curves, tuple)
            and all(isinstance(curve, Curve) and len(curve.coefficients) == inputs for curve in self.curves)
            and np.isin(self.regimes, range(len(self.curves))).all()
            and isinstance(self.temperature, int)
            and 0 <= self.temperature < inputs
        ):
            raise ValueError("WeeklyCurves needs a temperature among its inputs, and a curve for every regime")

    def predict(self, x: FloatArray) -> FloatArray:
        def predict_block(block: FloatArray) -> FloatArray:
            hours = week_hours(block, self.calendar)
            predicted, regimes = self.levels[hours].astype(float), self.regimes[hours]
            for regime, curve in enumerate(self.curves):
                predicted[regimes == regime] += curve.at(block[regimes == regime], self.temperature)
            return predicted

        return in_blocks(predict_block, x, len(self.calendar), max(len(curve.knots) for curve in self.curves))


def hinges(temperature: FloatArray, knots: FloatArray) -> FloatArray:
    return np.maximum(temperature[:, None] - knots, 0)


def week_hours(x: FloatArray, calendar: FloatArray) -> IntArray:
    return (np.floor(x @ calendar) % WEEK_HOURS).astype(np.intp)


def calendar_weights(names: Sequence[str]) -> FloatArray:
    """Hours of the week per unit of each column: `hour` and `weekday`, as numbers or as categories."""
    sources = [name.partition("=")[0].casefold() for name in names]
    steps = [sources[:at].count(sources[at]) + 1 if "=" in name else 1 for at, name in enumerate(names)]
    return np.array([HOURS_PER_STEP.get(source, 0) * step for source, step in zip(sources, steps, strict=True)], float)


def temperature_candidates(names: Sequence[str], x: FloatArray) -> list[int]:
    """The columns most like an outdoor temperature: by name or unit, else all that are neither flag nor calendar."""
    found = list(range(len(names)))
    dated = calendar_weights(names) != 0
    for likely in (
        lambda at: not dated[at],
        lambda at: ((x[:, at] != x[:, at].min()) & (x[:, at] != x[:, at].max())).any(),
        lambda at: re.search(_TEMPERATURE, names[at], re.IGNORECASE),
        lambda at: re.search(_OUTDOOR, names[at], re.IGNORECASE),
    ):
        found = list(filter(likely, found)) or found
    return found


@dataclass(frozen=True)
class WeightedRows:
    """Training rows, with their weights and their hours of the week."""

    x: FloatArray
    y: FloatArray
    weights: FloatArray
    hours: IntArray

    def where(self, chosen: BoolArray) -> "WeightedRows":
        return WeightedRows(*(getattr(self, field.name)[chosen] for field in fields(self)))

    def hourly_means(self, values: FloatArray) -> FloatArray:
        """The weighted mean of each hour of the week; 0 for one without rows."""
        totals = np.bincount(self.hours, self.weights, WEEK_HOURS)
        return np.bincount(self.hours, self.weights * values, WEEK_HOURS) / np.where(totals > 0, totals, 1)

    def gram(self, columns: Callable[[FloatArray], FloatArray]) -> FloatArray:
        """Weighted cross products of `columns(x)` and then y, with each hour's mean taken out.

        Least squares on this equals least squares with 168 dummy columns (Frisch-Waugh), without building them.
        """
        origin = np.append(columns(self.x[:1]), self.y[0])
        products, sums = np.zeros((len(origin),) * 2), np.zeros((WEEK_HOURS, len(origin)))
        step = max(BLOCK_CELLS // len(origin), 1)
        for part in (slice(first, first + step) for first in range(0, len(self.y), step)):
            block, weights = np.column_stack([columns(self.x[part]), self.y[part]]) - origin, self.weights[part]
            products += (block.T * weights) @ block
            count = len(weights)
            by_hour = scipy.sparse.csr_array((weights, self.hours[part], np.arange(count + 1)), (count, WEEK_HOURS))
            sums += by_hour.T @ block
        totals = np.bincount(self.hours, self.weights, WEEK_HOURS)
        return products - (sums.T / np.where(totals > 0, totals, 1)) @ sums

    def spans(self) -> FloatArray:
        """Each column's range, or infinity where it is constant, so that dividing by it gives 0."""
        spans = np.ptp(self.x, axis=0)
        return np.where(spans > 1e-12 * np.abs(self.x).max(axis=0), spans, np.inf)

    def pseudo_inverse(self, gram: FloatArray) -> tuple[FloatArray, int]:
        """Of a Gram matrix of columns that span 0 to 1 at most, with its rank."""
        values, vectors = np.linalg.eigh(gram)
        kept = values > COLLINEAR * self.weights.sum()
        return (vectors[:, kept] / values[kept]) @ vectors[:, kept].T, int(kept.sum())


def fit_curve(
    rows: WeightedRows, temperature: int, knots: FloatArray, linear: BoolArray, shape: FloatArray | None = None
) -> tuple[Curve, int]:
    """The least-squares curve beside hourly levels, and its rank.

    The `linear` columns get a coefficient each. Each column of `shape` is one free slope: the weights with which it
    enters the temperature's coefficient and the bends. By default all of those are free.
    """
    spans = rows.spans()
    shape = (np.eye(len(knots) + 1) if shape is None else shape) / spans[temperature]

    def columns(x: FloatArray) -> FloatArray:
        bent = np.column_stack([x[:, temperature], hinges(x[:, temperature], knots)])
        return np.column_stack([x[:, linear] / spans[linear], bent @ shape])

    gram, others = rows.gram(columns), int(linear.sum())
    inverse, rank = rows.pseudo_inverse(gram[:-1, :-1])
    solution = inverse @ gram[:-1, -1]
    slopes, coefficients = shape @ solution[others:], np.zeros(len(linear))
    coefficients[linear], coefficients[temperature] = solution[:others] / spans[linear], slopes[0]
    return Curve(coefficients, knots, slopes[1:]), rank


@dataclass(frozen=True)
class Fit:
    """A baseline before its levels. `slopes` counts its parameters other than those."""

    form: str
    curves: tuple[Curve, ...]
    regimes: IntArray
    slopes: int
