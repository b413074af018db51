"""The change-point models of ASHRAE Guideline 14: use is flat or straight in temperature, and bends once or twice."""

from dataclasses import dataclass

import numpy as np

from hvacbench.arrays import BoolArray, FloatArray
from hvacbench.models.settings import ChangePointSettings
from hvacbench.models.temperature_baseline import TemperatureBaseline
from hvacbench.models.weekly_curves import (
    COLLINEAR,
    WEEK_HOURS,
    Fit,
    WeightedRows,
    fit_curve,
    hinges,
)

FIRST_GRID, FINER_GRID, GRIDS = 25, 9, 5
EDGE_SHARE = 0.05  # At least this share of the rows, and two temperatures, lie beyond a change point.

# With (z)+ = max(z, 0) and (z)- = z - (z)+, each slope as weights on T, (T - c1)+ and (T - c2)+.
SHAPES = {
    "2P": np.array([[1.0]]),
    "3PC": np.array([[0.0, 1]]).T,  # (T - c)+
    "3PH": np.array([[1.0, -1]]).T,  # (T - c)-
    "4P": np.array([[1.0, -1], [0, 1]]).T,  # (T - c)- and (T - c)+
    "5P": np.array([[1.0, -1, 0], [0, 0, 1]]).T,  # (T - c1)- and (T - c2)+
}


@dataclass(frozen=True)
class _Search:
    """Cross products of T, a hinge at each grid point, and y, once the levels and other inputs are taken out."""

    grid: FloatArray
    gram: FloatArray
    negligible: float

    @classmethod
    def over(cls, grid: FloatArray, rows: WeightedRows, temperature: int, linear: BoolArray) -> "_Search":
        spans, others = rows.spans(), int(linear.sum())

        def columns(x: FloatArray) -> FloatArray:
            bent = np.column_stack([x[:, temperature], hinges(x[:, temperature], grid)])
            return np.column_stack([x[:, linear] / spans[linear], bent / spans[temperature]])

        gram = rows.gram(columns)
        shared = gram[:others, others:]
        left = gram[others:, others:] - shared.T @ rows.pseudo_inverse(gram[:others, :others])[0] @ shared
        return cls(grid, left, COLLINEAR * rows.weights.sum())

    def best(self, form: str) -> tuple[float, FloatArray]:
        """The least sum of squares that the form reaches on the grid, and its change points."""
        shape, count = SHAPES[form], len(self.grid)
        points = {1: np.empty((1, 0), int), 2: np.arange(count)[:, None]}.get(len(shape))
        points = np.transpose(np.triu_indices(count)) if points is None else points
        used = np.column_stack([np.zeros(len(points), int), points + 1])
        normal = shape.T @ self.gram[used[:, :, None], used[:, None, :]] @ shape
        right = self.gram[used, -1] @ shape
        slopes = np.linalg.solve(normal + self.negligible * np.eye(shape.shape[1]), right[..., None])[..., 0]
        squares = self.gram[-1, -1] - np.sum(slopes * right, axis=1)
        return float(squares.min()), self.grid[points[squares.argmin()]]


def _limits(rows: WeightedRows, temperature: int) -> tuple[float, float]:
    """Where a change point may lie."""
    values = rows.x[:, temperature]
    distinct = np.unique(values)
    edge = min(2, (len(distinct) - 1) // 2)
    tails = np.quantile(values, [EDGE_SHARE, 1 - EDGE_SHARE], weights=rows.weights, method="inverted_cdf")
    low, high = np.clip(tails, distinct[edge], distinct[-1 - edge])
    return low, high


def _score(squares: float, rows: float, parameters: int) -> float:
    """The Bayesian information criterion, with a small-sample factor that keeps twelve bills from being overfitted."""
    if rows <= parameters + 1:
        return np.inf
    return rows * np.log(squares) + parameters * np.log(rows) * rows / (rows - parameters - 1)


class ChangePoint(ChangePointSettings, TemperatureBaseline):
    """ASHRAE's change-point regression, by least squares over the change points too.

    Further inputs enter linearly, except `hour` and `weekday`, which give each time of week its own base load.

    Parameters
    ----------
    form : "2P", "3PC", "3PH", "4P" or "5P". "auto" chooses among all, and "3P" between heating and cooling
    temperature : the outdoor temperature's column, by name or number, in any unit; None to find it by its name
    """

    def _curves(self, rows: WeightedRows, temperature: int, linear: BoolArray) -> Fit:
        forms = [form for form in SHAPES if self.form == "auto" or form.startswith(self.form)]
        low, high = _limits(rows, temperature)
        grid, step = np.linspace(low, high, FIRST_GRID, retstep=True)
        for _ in range(GRIDS):
            search = _Search.over(grid, rows, temperature, linear)
            found = {form: search.best(form) for form in forms}
            offsets, step = np.linspace(-step, step, FINER_GRID, retstep=True)
            grid = np.unique(np.clip([knot + offsets for _, knots in found.values() for knot in knots], low, high))
        count, fixed = rows.weights.sum(), int(linear.sum()) + len(np.unique(rows.hours))
        exact = max(1e-8 * count * np.ptp(rows.y) ** 2, np.finfo(float).tiny)  # Closer fits than this are all alike.
        form = min(forms, key=lambda f: _score(max(found[f][0], exact), count, fixed + sum(SHAPES[f].shape) - 1))
        knots = found[form][1]
        curve, rank = fit_curve(rows, temperature, knots, linear, SHAPES[form])
        return Fit(form, (curve,), np.zeros(WEEK_HOURS, np.int64), rank + len(knots))
