"""From a config to a reset table."""

from dataclasses import dataclass, replace
from math import nan

import numpy as np
import pandas as pd

from hvacbench.common import InputError, located, one_thread
from hvacbench.config import ConfigSource, load_config
from hvacbench.dataset import Dataset, load_dataset
from hvacbench.experiment import Progress
from hvacbench.setpoints.checks import RuleCheck, check_rules, ruled_rows, running_rows, tied_finding
from hvacbench.setpoints.conditions import Band, Condition, choices_for, operating_conditions, step_of
from hvacbench.setpoints.plant import Columns, Plant, learn_plant
from hvacbench.setpoints.roles import Roles, assign_roles
from hvacbench.setpoints.search import Search

LEAST_ROWS = 20
CHANGE, NO_CHANGE = "change", "no supported change"
FEW_ROWS = f"under {LEAST_ROWS} rows"
BEYOND_LIMITS = "logged settings break the limits"
UNSEEN = "no setting suits all its rows"
NO_EVIDENCE = "the log cannot tell"
UNCERTAIN = "within the uncertainty"


@dataclass(frozen=True)
class Advice:
    """One row of a reset table. Savings are falls in mean power [target's unit]; the rest is in each column's unit.

    Attributes
    ----------
    condition : each input's band, as (from, up to but short of), or its one value or level
    rows : how many logged rows are in this condition
    given : the mean of each numeric input that is neither set nor follows
    now : each control's logged median, and the means, over the rows as logged, of what follows and of the power
    allowed : each control's lowest and highest option: logged at this condition, and within the limits
    status, reason : "change", or "no supported change" and why not
    advised : as `now`, under the advice; None if there is no change
    moved : the controls whose advised setting is not their usual one
    saving : what the advice saves
    best_saving, uncertainty : what the best settings found would save, supported or not, and how uncertain that is
    """

    condition: dict[str, Band]
    rows: int
    given: dict[str, float]
    now: dict[str, float]
    allowed: dict[str, tuple[float, float]]
    status: str = NO_CHANGE
    reason: str = ""
    advised: dict[str, float] | None = None
    moved: tuple[str, ...] = ()
    saving: float = 0.0
    best_saving: float = nan
    uncertainty: float = nan


@dataclass(frozen=True)
class Setpoints:
    """A reset table, and the evidence for it.

    Attributes
    ----------
    name, model : the config's name, and the model's label
    dataset : the rows that were used, with their account and findings
    roles : the `target`, the `controls`, the `rules` of inputs that follow, the `given` inputs, and those of them
        (`by`) that define a condition
    steps : the distance between each control's settings [its own unit]
    conditions : an `Advice` for each operating condition
    rules : how well each rule fits the log: input, rule, offset, scatter and spread [the input's unit]
    rmse : on blocks of rows that the model had not seen [target's unit]
    method : a sentence on the model and how it was tested
    doubts : for each control whose effect the log cannot tell, why not
    """

    name: str
    model: str
    dataset: Dataset
    roles: Roles
    steps: dict[str, float]
    conditions: list[Advice]
    rules: list[RuleCheck]
    rmse: float
    method: str
    doubts: dict[str, str]

    @property
    def saving(self) -> float:
        """The fall in mean power over all rows, if all the advice were followed [target's unit]."""
        return sum(advice.saving * advice.rows for advice in self.conditions) / len(self.dataset.table)

    @property
    def fraction(self) -> float:
        """`saving` as a share of the mean logged power: 0.05 is 5% less."""
        return self.saving / float(self.dataset.target.mean())

    @property
    def table(self) -> pd.DataFrame:
        """One row per condition, with columns such as `status`, `saving`, `now.NAME` and `advised.NAME`."""
        blank = dict.fromkeys(self.conditions[0].now, nan)
        return pd.json_normalize([vars(advice) | {"advised": advice.advised or blank} for advice in self.conditions])


def _advise(
    plant: Plant, condition: Condition, steps: dict[str, float], rng: np.random.Generator, tests: int
) -> Advice:
    roles, rows, logged = plant.roles, condition.rows, plant.logged
    choices = {name: choices_for(control, steps[name], logged[name][rows]) for name, control in roles.controls.items()}
    doubts, signs = plant.response.doubts, plant.response.physics.signs
    open_to = [
        choice.held() if name in doubts else choice.toward(-signs.get(name, 0)) for name, choice in choices.items()
    ]
    search = Search(plant, rows, open_to, rng, tests)

    def outcome(settings: list[float], state: Columns) -> dict[str, float]:
        means = {name: float(state[name].mean()) for name in (*roles.rules, roles.target)}
        return dict(zip(choices, settings, strict=True)) | means

    advice = Advice(
        condition=condition.bands,
        rows=len(rows),
        given={name: float(search.as_logged[name].mean()) for name in roles.given if name in logged},
        now=outcome([choice.now for choice in choices.values()], search.as_logged),
        allowed={
            name: (choice.options[0], choice.options[-1]) for name, choice in choices.items() if len(choice.options)
        },
    )
    if len(rows) < LEAST_ROWS:
        return replace(advice, reason=FEW_ROWS)
    if len(advice.allowed) < len(choices):
        return replace(advice, reason=BEYOND_LIMITS)
    if len(doubts) == len(choices):
        return replace(advice, reason=NO_EVIDENCE)
    best = search.best()
    if not best.seen:
        return replace(advice, reason=UNSEEN)
    advice = replace(advice, best_saving=best.saving, uncertainty=best.uncertainty)
    if not best.supported:
        return replace(advice, reason=UNCERTAIN)
    advised = outcome(best.settings.tolist(), best.state)
    moved = tuple(name for name, choice in choices.items() if advised[name] != choice.now)
    return replace(advice, status=CHANGE, advised=advised, moved=moved, saving=best.saving)


def advise_setpoints(
    config: ConfigSource, model: str | None = None, *, jobs: int | None = None, progress: Progress | None = None
) -> Setpoints:
    """For each operating condition, find the settings with the least predicted power.

    Parameters
    ----------
    config : a YAML file's path, a dictionary or a `Config`. In a dictionary, `data.path` may be a DataFrame. It
        needs a `setpoints` section
    model : a model's name or label, in place of `setpoints.model`
    jobs : the most processes to use; all cores by default. The numbers do not depend on it
    progress : called with the number of fits done, and their total

    Returns
    -------
    Setpoints : its `table` has one row for each condition
    """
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
        plant = learn_plant(dataset, roles, choice, config.validation, jobs, progress)
    findings += [tied_finding(name, control) for name, control in plant.tied.items()]
    steps = {name: step_of(control, plant.logged[name]) for name, control in roles.controls.items()}
    streams = np.random.default_rng(config.validation.seed).spawn(len(conditions))
    tests = sum(len(condition.rows) >= LEAST_ROWS for condition in conditions)
    with one_thread():
        advice = [_advise(plant, own, steps, rng, tests) for own, rng in zip(conditions, streams, strict=True)]
    return Setpoints(
        name=config.name,
        model=choice.label,
        dataset=replace(dataset, findings=(*dataset.findings, *findings)),
        roles=roles,
        steps=steps,
        conditions=advice,
        rules=checks,
        rmse=plant.rmse,
        method=" ".join([f"The model is {choice.label}, tested on {plant.blocks}.", *plant.notes]),
        doubts=plant.response.doubts,
    )
