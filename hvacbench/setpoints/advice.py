"""From a config to a reset table."""

from dataclasses import dataclass, replace
from math import nan

import numpy as np
import pandas as pd

from hvacbench.analysis import rms
from hvacbench.common import InputError, located, one_thread
from hvacbench.config import ConfigSource, load_config
from hvacbench.dataset import Dataset, load_dataset
from hvacbench.experiment import Progress
from hvacbench.setpoints.checks import RuleCheck, check_rules, ruled_rows, running_rows, tied_finding
from hvacbench.setpoints.conditions import Band, Condition, dial_for, operating_conditions, step_of
from hvacbench.setpoints.response import Columns, Response, learn_response
from hvacbench.setpoints.roles import Roles, assign_roles, tied_inputs
from hvacbench.setpoints.search import Search

LEAST_ROWS = 20
CHANGE, NO_CHANGE = "change", "no supported change"
FEW_ROWS = f"under {LEAST_ROWS} rows"
BEYOND_LIMITS = "logged settings break the limits"
UNSEEN = "no setting suits all its rows"
UNCERTAIN = "within the uncertainty"


@dataclass(frozen=True)
class Advice:
    """One condition. `now` and `advised` hold the controls, what follows from them, and the power.

    Now, a control is the logged median, and the rest are means over the rows as logged.
    """

    condition: dict[str, Band]
    rows: int
    given: dict[str, float]
    """The mean of each numeric input that is neither set nor follows."""
    now: dict[str, float]
    allowed: dict[str, tuple[float, float]]
    """Each control's lowest and highest option: logged at this condition, and within the limits."""
    status: str = NO_CHANGE
    reason: str = ""
    advised: dict[str, float] | None = None
    moved: tuple[str, ...] = ()
    """The controls whose advised setting is not their usual one."""
    saving: float = 0.0
    best_saving: float = nan
    """What the best settings found would save, whether or not that is supported."""
    uncertainty: float = nan


@dataclass(frozen=True)
class Setpoints:
    name: str
    model: str
    dataset: Dataset
    """The rows that were used, with their account and findings."""
    roles: Roles
    steps: dict[str, float]
    conditions: list[Advice]
    rules: list[RuleCheck]
    rmse: float
    """On blocks of rows that the model had not seen."""
    method: str

    @property
    def saving(self) -> float:
        """The fall in mean power over all rows, if all the advice were followed."""
        return sum(advice.saving * advice.rows for advice in self.conditions) / len(self.dataset.table)

    @property
    def fraction(self) -> float:
        return self.saving / float(self.dataset.target.mean())

    @property
    def table(self) -> pd.DataFrame:
        """One row per condition, with columns such as `status`, `saving`, `now.NAME` and `advised.NAME`."""
        blank = dict.fromkeys(self.conditions[0].now, nan)
        return pd.json_normalize([vars(advice) | {"advised": advice.advised or blank} for advice in self.conditions])


def _advise(response: Response, condition: Condition, steps: dict[str, float], rng: np.random.Generator) -> Advice:
    roles, rows, logged = response.roles, condition.rows, response.logged
    dials = {name: dial_for(control, steps[name], logged[name][rows]) for name, control in roles.controls.items()}
    search = Search(response, rows, list(dials.values()), rng)

    def outcome(settings: list[float], state: Columns) -> dict[str, float]:
        means = {name: float(state[name].mean()) for name in (*roles.rules, roles.target)}
        return dict(zip(dials, settings, strict=True)) | means

    advice = Advice(
        condition=condition.bands,
        rows=len(rows),
        given={name: float(search.as_logged[name].mean()) for name in roles.given if name in logged},
        now=outcome([dial.now for dial in dials.values()], search.as_logged),
        allowed={name: (dial.options[0], dial.options[-1]) for name, dial in dials.items() if len(dial.options)},
    )
    if len(rows) < LEAST_ROWS:
        return replace(advice, reason=FEW_ROWS)
    if len(advice.allowed) < len(dials):
        return replace(advice, reason=BEYOND_LIMITS)
    best = search.best()
    if not best.seen:
        return replace(advice, reason=UNSEEN)
    advice = replace(advice, best_saving=best.saving, uncertainty=best.uncertainty)
    if not best.supported:
        return replace(advice, reason=UNCERTAIN)
    advised = outcome(best.settings.tolist(), best.state)
    moved = tuple(name for name, dial in dials.items() if advised[name] != dial.now)
    return replace(advice, status=CHANGE, advised=advised, moved=moved, saving=best.saving)


def advise_setpoints(
    config: ConfigSource, model: str | None = None, *, jobs: int | None = None, progress: Progress | None = None
) -> Setpoints:
    """For each operating condition, the settings with the least predicted power. `model` overrides the config's."""
    config = load_config(config)
    with located(config.origin):
        if (settings := config.setpoints) is None:
            raise InputError("no `setpoints:` section. Add one, such as `setpoints: {controls: {supply_c: [6, 12]}}`.")
        with located("--model" if model else "setpoints.model"):
            choice = config.model(model or settings.model)
        dataset = running_rows(load_dataset(config.with_calendar_for(choice).data))
        roles = assign_roles(dataset, settings)
        dataset = ruled_rows(dataset, roles)
        conditions = operating_conditions(dataset, roles.by, settings.bins)
        if all(len(condition.rows) < LEAST_ROWS for condition in conditions):
            raise InputError(
                f"setpoints: too few rows: no condition has {LEAST_ROWS} of the {len(dataset.table):,} usable rows. "
                "Add rows, or lower setpoints.bins."
            )
        checks, findings = check_rules(dataset, roles)
        tied = tied_inputs(dataset, roles)
        response = learn_response(dataset, roles, tied, choice, config.validation, jobs, progress)
    findings += [tied_finding(name, control) for name, control in tied.items()]
    steps = {name: step_of(control, response.logged[name]) for name, control in roles.controls.items()}
    streams = np.random.default_rng(config.validation.seed).spawn(len(conditions))
    with one_thread():
        advice = [_advise(response, condition, steps, rng) for condition, rng in zip(conditions, streams, strict=True)]
    return Setpoints(
        name=config.name,
        model=choice.label,
        dataset=replace(dataset, findings=(*dataset.findings, *findings)),
        roles=roles,
        steps=steps,
        conditions=advice,
        rules=checks,
        rmse=rms(response.errors),
        method=" ".join([f"The model is {choice.label}, tested on {response.blocks}.", *response.notes]),
    )
