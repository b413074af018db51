"""Stand-ins for NumPy arrays, which record the arithmetic that is done to them in place of doing it.

A model's own code can run on them, so an export need not restate it.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from numpy.typing import ArrayLike


class Term(NDArrayOperatorsMixin):
    """`width` numbers for each row: the result of an `operation` on `operands`, which are terms or constants.

    The operation is the name of a NumPy ufunc, or one of those that the functions of this module make. A term of width
    1 also stands for a 1-D array, and combines with a term of any width.
    """

    def __init__(self, operation: str, width: int, *operands: Any) -> None:
        self.operation, self.width, self.operands = operation, width, operands

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *operands: Any, out: Any = None) -> Any:
        if ufunc is np.matmul:
            return _product(*operands)
        if ufunc is np.square or (ufunc is np.power and operands[1] == 2):
            return operands[0] * operands[0]
        return Term(ufunc.__name__, np.broadcast_shapes(*map(_width, operands))[0], *operands)

    def __array_function__(self, function: Any, types: Any, operands: Any, options: Any) -> Any:
        if function is np.clip:
            values, low, high = operands
            return np.minimum(np.maximum(values, low), high)
        if function is np.round:
            return np.rint(self * 10.0 ** operands[1]) / 10.0 ** operands[1]
        if function is np.column_stack:
            parts = [part for part in operands[0] if part.width]
            return Term("stack", sum(map(_width, parts)), *parts)
        if function is np.delete and options == {"axis": 1}:
            return self[:, np.delete(np.arange(self.width), operands[1])]
        return NotImplemented

    def __getitem__(self, index: tuple[slice, Any]) -> "Term":
        """Only columns can be chosen, as in x[:, columns]."""
        columns = np.ravel(np.arange(self.width)[index[1]])
        return Term("columns", len(columns), self, columns)

    @property
    def parts(self) -> tuple[Any, ...]:
        """The operation, then its operands, for a `match` statement."""
        return self.operation, *self.operands

    @property
    def T(self) -> list["Term"]:
        return [self[:, column] for column in range(self.width)]


def _width(operand: Any) -> int:
    return operand.width if isinstance(operand, Term) else np.size(operand)


def _product(x: Term, weights: Any) -> Term | float:
    if isinstance(weights, Term):
        return Term("matmul", len(weights.operands[0]), x, weights)
    return x @ parameter(np.atleast_2d(weights.T)) if x.width else 0.0


def number_input(name: str) -> Any:
    return Term("number", 1, name)


def category_input(name: str, levels: Sequence[str]) -> Any:
    """1 in the column of the row's level, and 0 in the others."""
    return Term("category", len(levels), name, levels)


def parameter(values: ArrayLike, *names: str, columns: Sequence[str] = ()) -> Any:
    """Fitted numbers that a workbook shows, with a name for each row of them. x @ this has a column for each row."""
    table = np.atleast_2d(np.asarray(values, float))
    return Term("parameter", table.shape[1], table, names, columns)


def step(term: Any, *names: str) -> Any:
    """A result that a workbook shows on the way, with a name for each of its columns."""
    return Term("step", term.width, term, names)


def largest(term: Any, count: int) -> Any:
    """Each row's `count` largest numbers, from the top down."""
    return Term("largest", count, term)


def leaf_sum(features: Any, forest: Any) -> Any:
    """What a `Forest` predicts."""
    return Term("forest", 1, features, forest)
