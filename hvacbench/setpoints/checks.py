"""Holding the config's account of the plant against the logged rows."""

from dataclasses import dataclass

import numpy as np

from hvacbench.arrays import FloatArray
from hvacbench.common import InputError
from hvacbench.dataset import Dataset, off_limit
from hvacbench.reading import Finding
from hvacbench.setpoints.roles import Roles

LOOSE, BROKEN = 0.2, 0.5
"""A rule's scatter, as a share of its input's spread, at which it is flagged and at which it is refused."""
SENSOR_SHARE = 0.01
"""Scatter below this share of the reading is within a sensor's error, however steady the input."""


@dataclass(frozen=True)
class RuleCheck:
    """Logged less ruled: `offset` is the median, and 90% of the rows lie within `scatter` of that."""

    input: str
    rule: str
    offset: float
    scatter: float
    spread: float
    """90% of the logged values lie within this of their median."""


def logged_columns(dataset: Dataset) -> dict[str, FloatArray]:
    columns = {str(name): values.to_numpy() for name, values in dataset.features.items()}
    return columns | {dataset.settings.target: dataset.target.to_numpy(float)}


def running_rows(dataset: Dataset) -> Dataset:
    """Without the rows where the plant is off, or switching it off would be the best advice."""
    power = dataset.target.to_numpy(float)
    if power.max() <= 0:
        raise InputError(f'data.target: "{dataset.settings.target}" is never above zero. Name the power to be cut.')
    return dataset.without(power <= off_limit(power), "plant off")


def ruled_rows(dataset: Dataset, roles: Roles) -> Dataset:
    """Without the rows where a rule has no value, as when it divides by a flow of zero."""
    ruled = roles.followed(logged_columns(dataset))
    undefined = np.zeros(len(dataset.table), bool)
    for name in roles.rules:
        undefined |= np.isnan(ruled[name])
        if undefined.mean() > 0.5:
            raise InputError(f"setpoints.follows.{name}: the rule has no value on most rows. Check what it divides by.")
    return dataset.without(undefined, "a rule has no value")


def _reach(values: FloatArray) -> float:
    return float(np.quantile(np.abs(values - np.median(values)), 0.9))


def check_rules(dataset: Dataset, roles: Roles) -> tuple[list[RuleCheck], list[Finding]]:
    """Refuse a rule that the log contradicts, and flag one that it only roughly bears out."""
    logged, checks, findings = logged_columns(dataset), [], []
    for name, rule in roles.rules.items():
        gaps = logged[name] - rule.apply(logged)
        check = RuleCheck(name, rule.expression.text, float(np.median(gaps)), _reach(gaps), _reach(logged[name]))
        checks.append(check)
        scatter = f"its errors scatter by {check.scatter:.3g}, and {name} itself by {check.spread:.3g}"
        if check.scatter > max(BROKEN * check.spread, SENSOR_SHARE * np.median(np.abs(logged[name]))):
            raise InputError(
                f"setpoints.follows.{name}: the rule does not hold in the log: {scatter}. Check it and its units."
            )
        if check.scatter > LOOSE * check.spread:
            findings.append(Finding("loose-rule", f"The rule for {name} holds only roughly: {scatter}.", name))
        if abs(check.offset) > LOOSE * check.spread:
            message = (
                f"{name} is logged {abs(check.offset):.3g} {'above' if check.offset > 0 else 'below'} its rule, which "
                "suggests sensor bias or a wrong constant. Now and advised both use the rule, so it adds no saving."
            )
            findings.append(Finding("rule-offset", message, name))
    return checks, findings


def tied_finding(name: str, control: str) -> Finding:
    message = (
        f"{name} moves with {control} but has no rule, so it is held as logged, and the advice keeps to settings seen "
        "with it. If it follows from the controls, add it to setpoints.follows; if it is weather or the like, add it "
        "to setpoints.by."
    )
    return Finding("no-rule", message, name)
