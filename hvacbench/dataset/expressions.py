"""Arithmetic and conditions over columns. The text is parsed and walked here; it is never run as code."""

import ast
import re
import warnings
from collections.abc import Callable, Mapping
from functools import reduce
from graphlib import CycleError, TopologicalSorter
from typing import Any

import numpy as np
import pandas as pd

from hvacbench.common import InputError, located, suggest
from hvacbench.reading import label_key, shown, state_value

MAX_CHARACTERS = 5000
MAX_DEPTH = 200

_ARITHMETIC = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.FloorDiv: np.floor_divide,
    ast.Mod: np.mod,
    ast.Pow: np.power,
}
_COMPARISONS = {
    ast.Eq: np.equal,
    ast.NotEq: np.not_equal,
    ast.Lt: np.less,
    ast.LtE: np.less_equal,
    ast.Gt: np.greater,
    ast.GtE: np.greater_equal,
}
_FUNCTIONS: dict[str, tuple[Callable[..., Any], int | None]] = {
    **{name: (getattr(np, name), 1) for name in ("abs", "sqrt", "exp", "log", "log10", "sin", "cos", "round", "floor")},
    "min": (lambda *values: reduce(np.minimum, values), None),
    "max": (lambda *values: reduce(np.maximum, values), None),
    "clip": (np.clip, 3),
    "where": (lambda test, yes, no: np.where(np.isnan(test), np.nan, np.where(test != 0, yes, no)), 3),
}
"""Each function with its number of arguments; None stands for two or more."""
_SPELLINGS = {"^": "**", "=": "==", "~=": "!=", "<>": "!=", "≥": ">=", "≤": "<=", "×": "*", "−": "-", "\n": " "}
_SPELLINGS |= {"&": " and ", "&&": " and ", "|": " or ", "||": " or ", "~": " not ", "!": " not "}
_SPELLINGS |= {"AND": "and", "OR": "or", "NOT": "not", "true": "True", "false": "False"}
_TOKEN = re.compile(r"""`[^`]+`|"[^"]*"|'[^']*'|[<>=!~]=|<>|&&|\|\||\w+|.""", re.DOTALL)
_BACKTICKS = "Put a name with spaces or signs in backticks, like `Flow (gpm)`."


class Expression:
    """`Expression("a + b").evaluate(columns)`. A condition gives 1 or 0; anything undefined gives NaN."""

    def __init__(self, text: str) -> None:
        if len(text) > MAX_CHARACTERS:
            raise InputError(f"the expression is over the limit of {MAX_CHARACTERS:,} characters. Derive it in steps.")
        self.text = text
        self._quoted: dict[str, str] = {}
        self._names: dict[str, None] = {}
        try:
            with warnings.catch_warnings(action="ignore"):
                self._tree = ast.parse(_TOKEN.sub(self._python, text).strip(), mode="eval").body
        except (RecursionError, MemoryError):
            raise self._too_deep() from None
        except (SyntaxError, ValueError) as error:
            if "too many nested" in str(error):
                raise self._too_deep() from None
            raise InputError(f"cannot read {shown(text)}. {_BACKTICKS}") from None
        self._check(self._tree, 0)

    @property
    def names(self) -> tuple[str, ...]:
        """The columns that it reads."""
        return tuple(self._names)

    @property
    def is_sum(self) -> bool:
        """Whether it only adds and subtracts columns, and so has their unit."""
        return all(
            isinstance(node, ast.Name | ast.Load | ast.BinOp | ast.Add | ast.Sub) for node in ast.walk(self._tree)
        )

    @property
    def is_ratio_or_condition(self) -> bool:
        """Whether it divides by a column, or is true or false. Then it does not add up, though its columns do."""
        divisors = (own.right for own in ast.walk(self._tree) if isinstance(own, ast.BinOp) and type(own.op) is ast.Div)
        is_ratio = any(isinstance(node, ast.Name) for divisor in divisors for node in ast.walk(divisor))
        return is_ratio or isinstance(self._tree, ast.Compare | ast.BoolOp)

    def _too_deep(self) -> InputError:
        return InputError(f"the expression is nested over the limit of {MAX_DEPTH} levels. Derive it in steps.")

    def _python(self, token: re.Match[str]) -> str:
        if token[0] == "#":
            raise SyntaxError  # Python would take the rest for a comment.
        if len(token[0]) > 2 and token[0][0] == "`":
            self._quoted[stand_in := f"_quoted_{len(self._quoted)}_"] = token[0][1:-1]
            return f" {stand_in} "
        return _SPELLINGS.get(token[0], token[0])

    def _check(self, node: ast.expr, depth: int) -> None:
        if depth > MAX_DEPTH:
            raise self._too_deep()
        for part in self._parts(node):
            self._check(part, depth + 1)

    def _parts(self, node: ast.expr) -> list[ast.expr]:
        """The operands of a node that is allowed."""
        match node:
            case ast.Name(name):
                self._names[self._quoted.get(name, name)] = None
                return []
            case ast.Constant(str() | float()):
                return []
            case ast.Constant(int(value)) if abs(value) < 1e300:
                return []
            case ast.BinOp(left, operator, right) if type(operator) in _ARITHMETIC:
                return [left, right]
            case ast.UnaryOp(_, operand):
                return [operand]
            case ast.BoolOp(_, values):
                return values
            case ast.Compare(left, [ast.In() | ast.NotIn()], [ast.List(items) | ast.Tuple(items)]) if items:
                return [left, *items]
            case ast.Compare(left, operators, others) if all(type(each) in _COMPARISONS for each in operators):
                return [left, *others]
            case ast.Call(ast.Name(name), arguments, []):
                if name not in _FUNCTIONS:
                    raise InputError(f'no function "{name}". {suggest(name, _FUNCTIONS)} {_BACKTICKS}')
                count = _FUNCTIONS[name][1]
                if len(arguments) != count if count else len(arguments) < 2:
                    raise InputError(f"{name}() takes {count or 'two or more'} argument(s), in {shown(self.text)}.")
                return arguments
        raise InputError(f"{shown(self.text)} is not arithmetic or a comparison of columns. {_BACKTICKS}")

    def evaluate(self, columns: Mapping[str, Any] | pd.DataFrame) -> np.ndarray:
        """One value per row, or a single one if no column is read."""
        with np.errstate(all="ignore"):
            values = self._value(self._tree, columns)
        if isinstance(values, pd.Series | str):
            return np.asarray(values)
        return np.where(np.isinf(values), np.nan, values)

    def _number(self, node: ast.expr, columns: Any) -> Any:
        value = self._value(node, columns)
        if isinstance(value, pd.Series | str):
            what = f'column "{value.name}"' if isinstance(value, pd.Series) else shown(value)
            raise InputError(f"{what} is text, but {shown(self.text)} needs a number. Compare text with == or !=.")
        return value

    def _value(self, node: ast.expr, columns: Any) -> Any:
        """Floats, or for text and time a str or a Series."""
        match node:
            case ast.Name(name):
                column = columns[name := self._quoted.get(name, name)]
                if isinstance(column, pd.Series) and column.dtype.kind not in "fiub":
                    return column.rename(name)
                return np.asarray(column, float)
            case ast.Constant(value):
                return value if isinstance(value, str) else np.float64(value)  # type: ignore[arg-type]
            case ast.BinOp(left, operator, right):
                return _ARITHMETIC[type(operator)](self._number(left, columns), self._number(right, columns))
            case ast.UnaryOp(operator, operand):
                number = self._number(operand, columns)
                return {ast.USub: np.negative, ast.UAdd: np.positive}.get(type(operator), _negated)(number)
            case ast.BoolOp(operator, values):
                return reduce(
                    _both if isinstance(operator, ast.And) else _either, (self._number(v, columns) for v in values)
                )
            case ast.Compare(left, [ast.In() | ast.NotIn() as operator], [ast.List(items) | ast.Tuple(items)]):
                value = self._value(left, columns)
                found = reduce(_either, (_compare(ast.Eq, value, self._value(item, columns)) for item in items))
                return found if isinstance(operator, ast.In) else _negated(found)
            case ast.Compare(left, operators, others):
                sides = [self._value(side, columns) for side in (left, *others)]
                return reduce(_both, map(_compare, map(type, operators), sides, sides[1:]))
        assert isinstance(node, ast.Call) and isinstance(node.func, ast.Name)
        return _FUNCTIONS[node.func.id][0](*(self._number(argument, columns) for argument in node.args))


def _negated(value: Any) -> Any:
    return np.where(np.isnan(value), np.nan, value == 0)


def _both(left: Any, right: Any) -> Any:
    return np.where((left == 0) | (right == 0), 0.0, np.where(np.isnan(left + right), np.nan, 1.0))


def _either(left: Any, right: Any) -> Any:
    return _negated(_both(_negated(left), _negated(right)))


def _comparable(value: Any, other: Any) -> Any:
    """The value in the form of what it is compared with: a label's key, a moment, or the number of a state."""
    if isinstance(value, pd.Series):
        if value.dtype.kind == "M":
            return value.dt.tz_localize(None).to_numpy()
        codes, labels = pd.factorize(value)
        return np.array([*(label_key(str(label)) for label in labels), None], object)[codes]
    kind = "O" if isinstance(other, str) else other.dtype.kind
    try:
        if not isinstance(value, str):
            is_literal_label = isinstance(other, pd.Series) and kind != "M" and not value.ndim
            return f"{float(value):.15g}" if is_literal_label else value
        if kind == "f":
            return np.float64(value if (state := state_value(value)) is None else state)
        return np.datetime64(value.replace(" ", "T"), "us") if kind == "M" else label_key(value)
    except ValueError:
        wanted = 'dates, such as "2024-01-31"' if kind == "M" else "numbers"
        raise InputError(f"cannot compare {shown(value)} with a column of {wanted}.") from None


def _compare(operator: type[ast.cmpop], left: Any, right: Any) -> Any:
    left, right = _comparable(left, right), _comparable(right, left)
    kinds = {np.asarray(side).dtype.kind.replace("U", "O") for side in (left, right)}
    if len(kinds) > 1:
        raise InputError("text, times and numbers can each be compared only with their own kind.")
    if kinds == {"O"} and operator not in (ast.Eq, ast.NotEq):
        raise InputError("text can only be compared by == or !=. If the column is the time, name it in data.time.")
    return np.where(pd.isna(left) | pd.isna(right), np.nan, _COMPARISONS[operator](left, right))


def parse_derived(texts: Mapping[str, str], setting: str = "data.derive") -> dict[str, Expression]:
    """Derived columns, each after those that it reads. A column that reads its own name reads the file's."""
    parsed = {}
    for name, text in texts.items():
        with located(f"{setting}.{name}"):
            parsed[name] = Expression(text)
    reads = {name: [used for used in parsed[name].names if used in parsed and used != name] for name in parsed}
    try:
        return {name: parsed[name] for name in TopologicalSorter(reads).static_order()}
    except CycleError as error:
        raise InputError(f"{setting}: {' and '.join(error.args[1][1:])} are derived from each other.") from None
