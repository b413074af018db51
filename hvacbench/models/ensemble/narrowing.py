"""A wide table made narrow: the inputs that matter each keep a column, and one more column sums what the rest add."""

from typing import Any

import numpy as np
from numpy.polynomial.legendre import legvander
from scipy.linalg import eigh
from scipy.sparse import csr_array

from hvacbench.arrays import FloatArray, IntArray
from hvacbench.models.ensemble.committee import Committee
from hvacbench.models.ensemble.frame import Frame, two_valued
from hvacbench.models.outliers import clip_outliers

WIDE = 48  # Columns, beyond which a table is narrowed.
MOST_KEPT, MOST_TERMS = 32, 96
DEGREE = 4  # Of the curve by which an input may show that it matters.
PENALTIES = np.geomspace(1e-2, 1e7, 37)
LEAST_GAIN = 0.005  # Of the squared error. A sum that gains less is left out.
SPARSE = 0.03  # With a smaller share of its cells set, as in a large category, a table is multiplied as a sparse one.
TINY = 1e-4


def _unit_columns(values: FloatArray) -> FloatArray:
    centred = values - values.mean(axis=0)
    return centred / np.maximum(np.linalg.norm(centred, axis=0), 1e-12)


class _Screen:
    """Forward selection among each input, curves of its rank, and products of two ranks."""

    def __init__(self, z: FloatArray) -> None:
        ordered = np.sort(z.T)
        middles = [
            np.searchsorted(own, values, "left") + np.searchsorted(own, values, "right")
            for own, values in zip(ordered, z.T, strict=True)
        ]
        self.ranks = (np.reshape(middles, z.T.shape).T / len(z) - 1).astype(np.float32)
        curves = np.moveaxis(legvander(self.ranks, DEGREE)[:, :, 1:], 2, 0)
        self.terms = _unit_columns(np.hstack([z, *curves], dtype=np.float32))

    def _best_product(self, left: FloatArray) -> tuple[FloatArray, list[int]]:
        sums = np.triu((self.ranks * left[:, None].astype(np.float32)).T @ self.ranks, 1)
        pair = list(map(int, np.unravel_index(np.abs(sums).argmax(), sums.shape)))
        return self.ranks[:, pair].prod(axis=1), pair

    def select(self, y: FloatArray) -> tuple[list[int], FloatArray]:
        """The inputs of the terms that explain more of y than the luckiest would by chance, and what they leave."""
        rows, inputs = self.ranks.shape
        left, kept, basis = y - y.mean(), set[int](), np.empty((rows, 0))
        unexplained = np.ones(self.terms.shape[1])
        while inputs and len(kept) < MOST_KEPT and basis.shape[1] < min(MOST_TERMS, rows // 4):
            noise = left @ left / (rows - basis.shape[1])
            gains = np.square(left.astype(np.float32) @ self.terms) / np.maximum(unexplained, TINY)
            term, of, rivals = self.terms[:, gains.argmax()], [int(gains.argmax()) % inputs], len(gains)
            if gains.max() <= 2 * np.log(rivals) * noise:
                (term, of), rivals = self._best_product(left), len(gains) * inputs
            term = _unit_columns(term - basis @ (term @ basis))
            if (term @ left) ** 2 <= 2 * np.log(rivals) * noise:
                break
            left, basis = left - term * (term @ left), np.column_stack([basis, term])
            unexplained -= np.square(term.astype(np.float32) @ self.terms)
            kept.update(of)
        return sorted(kept), left


class _Ridge:
    """Ridge regression on all columns, with the penalty of least generalised cross-validation error."""

    def __init__(self, z: FloatArray) -> None:
        rows: Any = z.astype(np.float32)
        lowest = rows.min(axis=0)
        if np.count_nonzero(raised := rows != lowest) < SPARSE * rows.size:
            at = np.divmod(np.flatnonzero(raised), len(lowest))
            rows = csr_array((rows[at] - lowest[at[1]], at), rows.shape)
            products = (rows.T @ rows).toarray() - len(z) * np.outer(lowest, lowest)  # The columns of z are centred.
        else:
            products, lowest = rows.T @ rows, np.zeros_like(lowest)
        variances, self.directions = eigh(products, driver="evd")
        self.variances, self.turned = np.maximum(variances, 0), rows @ self.directions
        self.turned += lowest @ self.directions

    def fit(self, y: FloatArray) -> tuple[FloatArray, FloatArray]:
        """The weights, and each row's prediction were it left out. Both are 0 if the columns tell next to nothing."""
        y = y - y.mean()
        along, shares = y.astype(np.float32) @ self.turned, 1 / (self.variances + PENALTIES[:, None])
        errors = np.maximum(y @ y - (shares * (2 - self.variances * shares)) @ along**2, TINY * (y @ y))
        scores = errors / np.maximum(1 - (shares @ self.variances + 1) / len(y), TINY) ** 2
        share = shares[scores.argmin()].astype(np.float32)
        leverage = np.einsum("ij,ij,j->i", self.turned, self.turned, share)
        left = (y - self.turned @ (share * along)) / np.maximum(1 - leverage, TINY)
        useful = left @ left < (1 - LEAST_GAIN) * (y @ y)
        return self.directions @ (share * along) * useful, (y - left) * useful


def narrowed(x: FloatArray, y: FloatArray, seed: int) -> tuple[FloatArray, FloatArray]:
    """The matrix that narrows rows, and these rows as narrowed, each with a sum that has not seen its own target.

    A rare flag, such as one level of a large category, counts only in the sum, where it is shrunk by its few rows.
    """
    flags, z = two_valued(x), x.copy()
    rare = flags & (np.abs((x == x[0]).mean(axis=0) - 0.5) > 0.5 - 1 / MOST_KEPT)
    z[:, ~flags] = clip_outliers(x[:, ~flags])
    spreads = np.ptp(x, axis=0) / 2
    spreads[~flags] = z[:, ~flags].std(axis=0)
    spreads[spreads == 0] = np.inf
    centre, size = z.mean(axis=0), y.std() or 1.0
    z -= centre
    z /= spreads
    target, screen, ridge = y / size, _Screen(z[:, ~rare]), _Ridge(z)
    sums: FloatArray = np.zeros(len(y))
    for _ in range(2):  # The first sums uncover inputs that the rest had drowned.
        chosen, left = screen.select(target - sums)
        weights, sums = ridge.fit(left + sums)
        if not sums.any():
            break
    kept: IntArray = np.flatnonzero(~rare)[chosen]
    if sums.any():  # Networks leave less of the kept inputs' effect to be mistaken for the others'.
        first = np.column_stack([x[:, kept], sums])
        frame = Frame.around(first, target)
        views, scaling = frame.views(first), frame.target_scaling
        networks = Committee.trained(views, scaling.apply(target), np.random.default_rng(seed))
        better = ridge.fit(target - scaling.undo(networks.predict(views)) + sums)
        weights, sums = better if better[1].any() else (weights, sums)
    weights = weights / spreads
    matrix = np.column_stack([np.eye(x.shape[1])[:, kept], weights])
    return matrix, np.column_stack([x[:, kept], sums + centre @ weights])
