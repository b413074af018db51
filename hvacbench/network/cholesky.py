"""Solving (J'J + ridge I) step = gradient by Cholesky's method, in float32, which is all the precision that J'J has.

For a network's hundred or so weights, LAPACK takes three times as long, which was a seventh of a whole run.
"""

import numpy as np
from scipy.linalg.lapack import sposv

from hvacbench.arrays import FloatArray
from hvacbench.common import REGISTER, aligned_zeros, compiled, filled, fma, inlined, load, store, total

SMALL = 500  # Weights. With more, LAPACK is the quicker.
WIDTH = 2 * REGISTER
PANEL = 4  # Rows that are worked on together, so that they share each load of the rows above.


def work_space(size: int) -> FloatArray:
    """Rows for the upper factor, with the right-hand side in the last column, and then one for the solution."""
    rows = size + -size % PANEL
    return aligned_zeros(rows + 1, rows + 1 + -(rows + 1) % WIDTH)


@inlined
def _subtract_rows_above(work: FloatArray, top: int, at: int) -> None:
    a = b = c = d = filled(0.0, WIDTH)
    for k in range(top):
        above, own = load(work, (k, at), WIDTH), work[k, top:]
        a, b, c, d = fma(own[0], above, a), fma(own[1], above, b), fma(own[2], above, c), fma(own[3], above, d)
    for row, sums in ((top, a), (top + 1, b), (top + 2, c), (top + 3, d)):
        store(work, (row, at), load(work, (row, at), WIDTH) - sums)


@compiled
def _solve_small(matrix: FloatArray, ridge: float, right: FloatArray, work: FloatArray) -> bool:
    size, width, solution = len(matrix), work.shape[1], work[-1]
    for top in range(0, size, PANEL):
        first, end = top - top % WIDTH, min(top + PANEL, size)
        for row in range(top, end):
            source, copy = matrix[row, first:], work[row, first:]
            for column in range(len(source)):
                copy[column] = source[column]
            for column in range(len(source), len(copy)):
                copy[column] = 0
            work[row, row] += ridge
            work[row, width - 1] = right[row]
        for at in range(first, width, WIDTH):
            _subtract_rows_above(work, top, at)
        for row in range(top, end):
            if not work[row, row] > 0:
                return False
            scale = 1 / np.sqrt(work[row, row])
            for at in range(first, width, WIDTH):
                store(work, (row, at), load(work, (row, at), WIDTH) * scale)
            for below in range(row + 1, end):
                share = -work[row, below]
                for at in range(first, width, WIDTH):
                    store(work, (below, at), fma(share, load(work, (row, at), WIDTH), load(work, (below, at), WIDTH)))
    for column in range(width):
        solution[column] = 0
    for row in range(size - 1, -1, -1):
        known = filled(0.0, REGISTER)
        for at in range(row - row % REGISTER, size, REGISTER):
            known = fma(load(work, (row, at), REGISTER), load(solution, (at,), REGISTER), known)
        solution[row] = (work[row, width - 1] - total(known)) / work[row, row]
    return True


def solve(matrix: FloatArray, ridge: float, right: FloatArray, work: FloatArray) -> bool:
    """Leave the factor and the solution in `work`. False if rounding has left the matrix indefinite."""
    if (size := len(matrix)) <= SMALL:
        return _solve_small(matrix, ridge, right, work)
    matrix = matrix.astype(np.float32)
    matrix.reshape(-1)[:: size + 1] += ridge
    factor, work[-1, :size], failed = sposv(matrix.T, right, lower=True, overwrite_a=True)
    work[:size, :size] = factor.T
    return not failed
