"""The `savings` workflow: from a config to a finding, with all that a reviewer needs to check it."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd

from hvacbench.common import InputError, located
from hvacbench.config import Config, ConfigSource, DateRange, FileSource, ModelChoice, load_config, parse_model
from hvacbench.dataset import Change, Dataset, knows_load, load_dataset
from hvacbench.models import TemperatureBaseline, temperature_candidates
from hvacbench.quantities import measured_by
from hvacbench.reading import calendar_name
from hvacbench.savings import guideline
from hvacbench.savings.assessment import CONFIDENCE, Assessment, assess
from hvacbench.savings.changes import change_warnings, find_changes
from hvacbench.savings.meter import DAY, Meter
from hvacbench.savings.metering import meter_of

DEFAULT_MODELS = {"hourly": "towt", "daily": "towt", "billing": "change-point"}
NOTABLE_SCATTER, NOTABLE_DRIFT = 0.03, 0.05
CHECKED_INPUTS = 10
SHIFT_BANDS = 2
"""An input has shifted between the periods if it moved by this many half-widths of its own noise."""


@dataclass(frozen=True)
class Period:
    """`start` and `end` are what the used intervals span. `missing` counts those of the period that are not used."""

    first: str
    last: str
    start: pd.Timestamp
    end: pd.Timestamp
    intervals: int
    missing: int
    days: float
    measured: float

    @classmethod
    def of(cls, period: DateRange, meter: Meter) -> "Period":
        length = (np.datetime64(period.last) + (len(period.last) <= 10)) - np.datetime64(period.first, "s")
        days = float(meter.days.sum())
        missing = max(round((length / DAY - days) / float(np.median(meter.days)) + 1e-6), 0)
        span = meter.starts[0], meter.ends[-1]
        return cls(period.first, period.last, *span, len(meter.days), missing, days, float(meter.energy.sum()))


@dataclass(frozen=True)
class Savings:
    """The energy avoided in a reporting period.

    Attributes
    ----------
    name, model : of the config, and of the baseline's model
    unit : of the energy: the target's own, or for a rate that times hours
    avoided : predicted less measured use [`unit`]
    fraction : `avoided` over the predicted use
    lower, upper : the 90% band on `avoided` [`unit`]
    baseline, reporting : each period's span, its intervals and its measured use
    notes : what was assumed about the data
    assessment : the meter, the fitted model and the parts of the band
    dataset : the prepared rows, with their account
    """

    name: str
    model: str
    unit: str
    avoided: float
    fraction: float
    lower: float
    upper: float
    baseline: Period
    reporting: Period
    _warnings: tuple[str, ...]
    notes: tuple[str, ...]
    assessment: Assessment
    dataset: Dataset

    @cached_property
    def changes(self) -> tuple[Change, ...]:
        """Lasting steps and one-off events within the periods, other than the step between them."""
        load_known = knows_load(self.dataset.described, self.dataset.target.to_numpy())
        return find_changes(self.assessment.before, self.assessment.after, load_known)

    @property
    def warnings(self) -> tuple[str, ...]:
        """What to look into."""
        return *self._warnings, *change_warnings(self.changes, self.assessment.before)

    @property
    def verdict(self) -> Literal["saving", "increase", "no clear change", "unsupported"]:
        """What the band shows, unless the baseline has not seen the reporting period's conditions."""
        if self.assessment.support.reasons:
            return "unsupported"
        return "saving" if self.lower > 0 else "increase" if self.upper < 0 else "no clear change"

    @property
    def intervals(self) -> pd.DataFrame:
        """Each reporting interval's predicted, measured and avoided energy [`unit`]."""
        return self.assessment.intervals

    @property
    def checks(self) -> list[guideline.Check]:
        """The limits of Guideline 14, each with its value and whether it is met."""
        found = self.assessment
        return guideline.checks(found.fit, found.formula, found.before, found.after)

    def summary(self) -> dict[str, Any]:
        """Everything but the per-interval table, in plain types.

        Returns
        -------
        dict : what `--json` prints
        """
        found, formula, half = self.assessment, self.assessment.formula, self.assessment.guideline_half_width
        headline = ("avoided", "fraction", "lower", "upper", "verdict", "unit", "model", "warnings", "notes")
        return {name: getattr(self, name) for name in headline} | {
            "confidence": CONFIDENCE,
            "predicted": float(found.predicted.sum()),
            "measured": self.reporting.measured,
            "half_width": found.parts._asdict(),
            "changes": list(map(asdict, self.changes)),
            "cadence": found.after.cadence,
            "inputs": list(found.after.inputs),
            "baseline": asdict(self.baseline) | asdict(found.fit),
            "reporting": asdict(self.reporting),
            "guideline14": asdict(formula)
            | {name: getattr(formula, name) for name in ("t", "n_effective", "uncertainty")}
            | {"lower": self.avoided - half, "upper": self.avoided + half, "checks": list(map(asdict, self.checks))},
            "simulated": self.dataset.settings.simulated,
        }


def _with_temperature(choice: ModelChoice, dataset: Dataset, meter: Meter) -> ModelChoice:
    """A model sees only names. If those leave the temperature open, the file's units may settle it."""
    names = list(meter.inputs)
    found = [names[at] for at in temperature_candidates(names, meter.inputs.to_numpy())]
    in_degrees = [name for name in found if measured_by(dataset.units.get(name)) == "temperature"]
    if len(in_degrees) != 1 or not isinstance(choice.at(0).build(), TemperatureBaseline):
        return choice
    return choice.model_copy(update={"settings": {"temperature": in_degrees[0]} | choice.settings})


def _shifted_inputs(found: Assessment) -> Iterator[str]:
    """Inputs that the weather no longer explains as it did. If the retrofit moved one, it hides part of the saving."""
    names = [name for name in found.before.inputs if not calendar_name(name.partition("=")[0])]
    names = [name for name in names if found.before.inputs[name].nunique() > 2]
    weather = [names[at] for at in temperature_candidates(names, found.before.inputs[names].to_numpy())]
    for name in [name for name in names if name not in weather][:CHECKED_INPUTS]:
        before, after = (
            replace(
                meter, energy=meter.inputs[name].to_numpy() * meter.sizes, inputs=meter.inputs[weather[:1]], roles={}
            )
            for meter in (found.before, found.after)
        )
        shift = assess(before, after, parse_model(DEFAULT_MODELS[before.cadence]))
        if abs(shift.avoided) > SHIFT_BANDS * shift.parts.noise:
            yield (
                f'"{name}" is {"lower" if shift.avoided > 0 else "higher"} in the reporting period than the weather '
                "explains. If the retrofit changed it, this estimate misses that part: remove it from data.inputs."
            )


def _drift(found: Assessment) -> Iterator[str]:
    """Why the headline band is wide, where it is because the baseline wanders."""
    energy, fitted = found.before.energy, found.baseline.fitted * found.before.sizes
    if found.scatter > NOTABLE_SCATTER and not found.support.reasons and energy.sum() > 0:
        errors = [part.mean() / energy.mean() for part in np.array_split(energy - fitted, 4)]
        if np.ptp(errors) > NOTABLE_DRIFT:
            yield (
                f"The band is wide because the baseline drifts: in its four quarters, use was "
                f"{', '.join(f'{error:+.1%}' for error in errors)} from the model. "
                "An input that explains this, or data.exclude for a one-off event, would narrow it."
            )


def _warnings(found: Assessment, periods: dict[str, Period]) -> Iterator[str]:
    if found.support.unseen.any() and not found.support.reasons:
        yield f"{found.support.extrapolation}. The band is widened by all that was avoided then."
    for name, period in periods.items():
        if period.missing:
            yield (
                f"The {name} period lacks {period.missing:,} of its {period.missing + period.intervals:,} intervals"
                + (". They are in neither sum, and nothing is claimed for them." if name == "reporting" else ".")
            )
    if found.after.starts[0] < found.before.starts[0]:
        yield "The reporting period comes before the baseline, so a retrofit between them shows as an increase."
    yield from _drift(found)
    yield from _shifted_inputs(found)


def _estimate(config: Config) -> Savings:
    if (settings := config.savings) is None:
        raise InputError(
            "savings: this section is missing. Add, for example: "
            "savings: {baseline: [2023-01-01, 2023-12-31], reporting: [2024-03-01, 2025-02-28]}"
        )
    with located("savings.model"):
        choice = settings.choice(config.models)
    dataset = load_dataset(config.data.model_copy(update={"inputs": config.listed_inputs}), purpose="savings")
    meter, unit, notes = meter_of(dataset, settings)
    choice = _with_temperature(choice or config.model(DEFAULT_MODELS[meter.cadence]), dataset, meter)
    found = assess(meter.during(settings.baseline), meter.during(settings.reporting), choice, settings.time_of_week)
    periods = {
        "baseline": Period.of(settings.baseline, found.before),
        "reporting": Period.of(settings.reporting, found.after),
    }
    return Savings(
        name=config.name,
        model=choice.label,
        unit=unit,
        avoided=found.avoided,
        fraction=found.fraction,
        lower=found.lower,
        upper=found.upper,
        **periods,
        _warnings=(*(f"{reason}." for reason in found.support.reasons), *_warnings(found, periods)),
        notes=(*notes, *found.baseline.model.notes_),
        assessment=found,
        dataset=dataset,
    )


def estimate_savings(config: ConfigSource, data: FileSource | None = None) -> Savings:
    """Estimate the energy avoided in the config's reporting period, by a model of its baseline period.

    Parameters
    ----------
    config : a path, a dictionary or a `Config`, with a `savings` section
    data : a file, folder, glob or DataFrame to read in place of `data.path`

    Returns
    -------
    Savings : the estimate, its 90% band and its verdict
    """
    config = load_config(config, data)
    with located(config.origin):
        return _estimate(config)
