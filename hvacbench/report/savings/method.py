"""The baseline model and both bands, with every number that goes into Guideline 14's."""

from functools import partial

import numpy as np
import pandas as pd

from hvacbench import __version__
from hvacbench.arrays import FloatArray
from hvacbench.common import listed, number
from hvacbench.models import Plane, WeeklyCurves, temperature_candidates
from hvacbench.report.document import Block, Figure, Section, Table, Text
from hvacbench.report.figures.savings import draw_history, draw_signature
from hvacbench.report.plotting import readable, with_unit
from hvacbench.savings import Meter, Savings, months_of, refitted_k

_MODELLED = {"hourly": "use in each interval", "daily": "daily use", "billing": "use per day"}
OUT_OF_FOLD = " It has no count of parameters, so its statistics are of stretches held out from its fit, with p = 0."
PARTS = ["Noise, and the model's error", "Ordinary drift between years", "Extrapolation and bias"]
BANDS = (
    "The headline band allows for errors that persist, for the fitted model's error and for drift between years. "
    "Guideline 14's formula allows only for correlation between neighbouring rows, and is usually too narrow."
)


def _temperature(savings: Savings) -> str:
    inputs, predictor = savings.assessment.before.inputs, savings.assessment.baseline.model.predictor_
    if isinstance(predictor, WeeklyCurves):
        return inputs.columns[predictor.temperature]
    return inputs.columns[temperature_candidates(list(inputs), inputs.to_numpy())[0]]


def _description(savings: Savings) -> str:
    found, predictor = savings.assessment, savings.assessment.baseline.model.predictor_
    names = listed(list(dict.fromkeys(savings.dataset.coding.sources.get(name, name) for name in found.before.inputs)))
    text = f"The baseline is {savings.model}, which predicts {_MODELLED[found.before.cadence]} from {names}."
    if isinstance(predictor, WeeklyCurves):
        text += f' Its form is {predictor.form}, with "{_temperature(savings)}" as the temperature.'
    text += f" It was fitted to {savings.dataset.source} by hvacbench {__version__}."
    return text + ("" if found.baseline.parameters else OUT_OF_FOLD)


def _terms(savings: Savings) -> list[Block]:
    """The equation of a regression that has a single level, so that it can be checked by hand."""
    predictor, names = savings.assessment.baseline.model.predictor_, savings.assessment.before.inputs.columns
    if isinstance(predictor, Plane):
        terms = [("1", predictor.intercept), *zip(names, predictor.coefficients, strict=True)]
    elif isinstance(predictor, WeeklyCurves) and not np.ptp(predictor.levels):
        curve, temperature = predictor.curves[0], _temperature(savings)
        terms = [("1", predictor.levels[0]), *zip(names, curve.coefficients, strict=True)]
        bent = zip(curve.knots, curve.bends, strict=True)
        terms += [(f"max({temperature} {'+-'[int(knot > 0)]} {number(abs(knot), 6)}, 0)", bend) for knot, bend in bent]
    else:
        return []
    frame = pd.DataFrame([term for term in terms if term[1]], columns=["Term", "Coefficient"])
    note = "The prediction is the sum of each term times its coefficient."
    return [Table("coefficients", "The baseline's equation", frame, note, {"Coefficient": ".7g"})]


def _per_day(meter: Meter, predicted: FloatArray, temperature: str, days: int) -> pd.DataFrame:
    """Means over runs of `days` days, or over each bill, scaled to a whole day where intervals are missing."""
    sums = {"days": meter.days, "measured": meter.energy, "predicted": predicted}
    frame = pd.DataFrame(sums | {"temperature": meter.inputs[temperature].to_numpy() * meter.days})
    frame["time"] = meter.starts + (meter.ends - meter.starts) / 2
    day = (meter.starts - meter.starts[0]).days.to_numpy()
    runs = frame.groupby(np.minimum(day // days, max((day[-1] + 1) // days - 1, 0)))  # The last run takes any odd days.
    totals = runs[["days", "measured", "predicted", "temperature"]].sum()
    return totals.div(totals["days"], axis=0).assign(time=runs["time"].mean())


def _figures(savings: Savings) -> list[Block]:
    found, temperature = savings.assessment, _temperature(savings)
    periods = (found.before, found.baseline.fitted * found.before.sizes), (found.after, found.predicted)
    days = 7 if savings.baseline.days + savings.reporting.days > 140 and found.before.cadence != "billing" else 1
    history, daily = ([_per_day(meter, fit, temperature, length) for meter, fit in periods] for length in (days, 1))
    up, across = with_unit("Use per day", savings.unit), readable(temperature, savings.dataset.units.get(temperature))
    return [
        Figure(
            "history",
            f"Measured use beside the baseline model{', as weekly means' * (days > 1)}.",
            partial(draw_history, history, up),
            title="Measured and predicted use",
        ),
        Figure(
            "signature",
            f"Measured use against {temperature}.",
            partial(draw_signature, daily, across, up),
            title="Use against the weather",
        ),
    ]


def baseline_section(savings: Savings) -> Section:
    fit = savings.assessment.fit
    rows = [
        (check.name, round(check.value, 8), check.limit, "yes" if check.passed else "NO") for check in savings.checks
    ]
    rows += [("NMBE (%)", round(fit.nmbe, 8), "", ""), ("R²", fit.r2, "", "")]
    frame = pd.DataFrame(rows, columns=["Statistic", "Value", "Limit", "Met"])
    note = "CV(RMSE) and NMBE divide by n - p. A positive bias means that the model predicts too little."
    checks = Table("checks", "Guideline 14's checks", frame, note, {"Value": "z.4g"}, in_terminal=True)
    return Section("The baseline", [Text(_description(savings)), checks, *_terms(savings), *_figures(savings)])


def _bands_table(savings: Savings) -> Table:
    found = savings.assessment
    formula, half = found.formula, found.guideline_half_width
    halves = {"Headline": sum(found.parts), "Guideline 14": half}
    if np.isfinite(k := refitted_k(found.after)):
        halves["Guideline 14, k of Sun and Baltazar"] = half * k / formula.k
    rows = [(name, savings.avoided - width, savings.avoided + width, width) for name, width in halves.items()]
    frame = pd.DataFrame(rows, columns=["Band", "Lower", "Upper", "Half-width"])
    return Table("bands", with_unit("90% bands on avoided energy", savings.unit), frame, BANDS, in_terminal=True)


def _parts_table(savings: Savings) -> Table:
    found = savings.assessment
    frame = pd.DataFrame({"Part": PARTS, with_unit("Half-width", savings.unit): found.parts})
    if np.isfinite(savings.fraction):
        frame["Of predicted use (%)"] = 100 * np.array(found.parts) / found.predicted.sum()
    note = (
        "Buildings drift from year to year with no retrofit, and more so if they wander within a year. This one's "
        f"months stray from its baseline by {found.scatter:.1%}. The drift is what that adds to the noise."
    )
    return Table("band-parts", "The parts of the headline band", frame, note, {"Of predicted use (%)": ".1f"}, True)


def _formula_table(savings: Savings) -> Table:
    formula, after = savings.assessment.formula, savings.assessment.after
    rows = [
        ("k", formula.k, "the guideline's constant"),
        ("t", formula.t, "Student's t, two-sided 90%, on n - p degrees of freedom"),
        ("CV", formula.cv, "the baseline's CV(RMSE)"),
        ("n", formula.n, "baseline intervals"),
        ("p", formula.p, "parameters, with the intercept"),
        ("r", formula.r, "lag-1 correlation of the residuals; taken as 0 if negative"),
        ("n'", formula.n_effective, "n (1 - r) / (1 + r)"),
        ("m", formula.m, "reporting intervals"),
        ("F", formula.fraction, "avoided / predicted"),
        ("U", formula.uncertainty, "half-width / avoided; undefined unless F is positive"),
    ]
    if np.isfinite(k := refitted_k(after)):
        rows += [("M", months_of(after), "reporting months"), ("k(M)", k, "Sun and Baltazar's k")]
    frame = pd.DataFrame(rows, columns=["Symbol", "Value", "Meaning"])
    title = "Guideline 14: U = k t CV sqrt((n / n') (1 + 2 / n') / m) / F"
    return Table("guideline-14", title, frame, formats={"Value": ".6g"}, in_terminal=True)


def uncertainty_section(savings: Savings) -> Section:
    return Section("Uncertainty", [_bands_table(savings), _parts_table(savings), _formula_table(savings)])
