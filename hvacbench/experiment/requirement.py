"""Thresholds, such as "r2>=0.9", that turn a run into a gate."""

import operator
import re
from dataclasses import dataclass

from hvacbench.common import InputError, located
from hvacbench.config import metric_named

_OPERATORS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}
_FORM = re.compile(r"([^<>=]+)(>=|<=|>|<) *([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?) *%?")


@dataclass(frozen=True)
class Requirement:
    text: str
    metric: str
    relation: str
    limit: float

    @classmethod
    def parse(cls, text: str) -> "Requirement":
        with located("--require"):
            if not (match := _FORM.fullmatch(text.strip())):
                raise InputError(f'cannot read "{text}". Write a metric, a relation and a number in quotes: "r2>=0.9".')
            return cls(text, metric_named(match[1]), match[2], float(match[3]))

    def met_by(self, value: float) -> bool:
        """An undefined value meets nothing. An upper limit on NMBE bounds its size, whichever its sign."""
        if self.metric == "nmbe" and self.relation.startswith("<") and self.limit > 0:
            value = abs(value)
        return bool(_OPERATORS[self.relation](value, self.limit))
