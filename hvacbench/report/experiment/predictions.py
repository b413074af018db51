"""The predictions row by row, and what the recommended model leaves unexplained."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from hvacbench.analysis import relative_errors
from hvacbench.arrays import FloatArray
from hvacbench.report.cells import frame_of
from hvacbench.report.document import Block, Figure, Section, Table, Text
from hvacbench.report.experiment.run import Run
from hvacbench.report.figures.errors import (
    COLUMNS,
    draw_agreement,
    draw_over_time,
    draw_residuals,
    draw_sample_errors,
    draw_samples,
)
from hvacbench.report.plotting import MOST_MARKERS, WIDTH, day_numbers, grid_inches, with_unit

TRACED_SAMPLES = 100
TRACED_MODELS = 4
TRACED_TIMES = 800
MEAN_DAYS = {"": 0, "hourly": 1 / 24, "daily": 1, "weekly": 7}
ZHUS_NETWORKS = ("ann", "de-ann", "jade-ann")
"""Traced together, as in Figure 7 of Zhu et al."""
INPUTS_PER_FIGURE = 12
READING_RESIDUALS = (
    "A residual is measured less predicted, so above zero the model predicts too little. Where the dark line, a local "
    "mean, leaves zero, the model misses something: a drifting sensor, a change of operation or a missing input."
)


def _measured(run: Run, rows: pd.Index) -> FloatArray:
    return run.results.data[run.manifest["target"]].to_numpy(float)[rows]


def _density_note(points: int) -> str:
    return " Darker cells hold more rows." if points > MOST_MARKERS else ""


def _agreement(run: Run) -> Figure:
    predicted = run.predicted(run.trusted)[run.ranked]
    draw = partial(
        draw_agreement, _measured(run, predicted.index), predicted, run.looks, run.axis_label(run.manifest["target"])
    )
    caption = (
        f"Predicted against measured on {run.described(run.trusted)}, best model first. "
        f"A perfect prediction lies on the line. R² and RMSE are of these points, from the first repeat."
        f"{_density_note(len(predicted))}"
    )
    return Figure(
        "predicted-measured",
        caption,
        draw,
        grid_inches(len(run.ranked), COLUMNS, 1.6),
        title="Predicted against measured",
    )


def _over_time(run: Run) -> Iterator[Figure]:
    """Rows of one time, such as those of several machines, are averaged, and so are more rows than can be seen."""
    if not run.manifest["time"]:
        return
    best, target = run.ranked[0], run.axis_label(run.manifest["target"])
    predicted = run.predicted(run.trusted)[best]
    days = day_numbers(run.results.data[run.manifest["time"]].iloc[predicted.index])
    rows = pd.DataFrame({"day": days, "measured": _measured(run, predicted.index), "predicted": predicted.to_numpy()})
    for words, length in MEAN_DAYS.items():  # noqa: B007
        if len(pd.unique(keys := days // length if length else days)) <= TRACED_TIMES:
            break
    means = (
        f", as {words} means"
        if words
        else ", as means of the rows of each time" * rows["day"].duplicated().any().item()
    )
    caption = f"Measured values and those of {best} on {run.described(run.trusted)}{means}."
    draw = partial(draw_over_time, rows.groupby(keys).mean(), best, run.looks[best], target)
    yield Figure("over-time", caption, draw, (WIDTH, 3), "Measured and predicted over time")


def _sample_blocks(run: Run) -> Iterator[Block]:
    predicted, where = run.predicted(run.papers_protocol), run.described(run.papers_protocol)
    measured, target = _measured(run, predicted.index), run.named(run.manifest["target"])
    names = {model["label"]: model["name"] for model in run.manifest["models"] if model["label"] in run.looks}
    zhus = [next((label for label in names if names[label] == name), None) for name in ZHUS_NETWORKS]
    chief = [model for model in run.looks if model in (run.ranked[0], run.reference, *zhus)]
    traced = predicted[list(run.looks) if len(run.looks) <= TRACED_MODELS else chief].head(TRACED_SAMPLES)
    first = f"the first {TRACED_SAMPLES} samples of " if len(predicted) > TRACED_SAMPLES else ""
    draw = partial(draw_samples, measured[:TRACED_SAMPLES], traced, run.looks, run.axis_label(run.manifest["target"]))
    yield Figure(
        "samples",
        f"Measured and predicted values for {first}{where}.",
        draw,
        (WIDTH, 3),
        title="Measured and predicted, sample by sample",
    )

    errors = predicted[run.ranked].rsub(measured, axis=0)
    draw = partial(draw_sample_errors, errors, run.looks, with_unit("Measured − predicted", run.unit))
    caption = f"The error of each sample of {where}.{_density_note(len(errors))}"
    yield Figure(
        "sample-errors",
        caption,
        draw,
        grid_inches(len(run.ranked), COLUMNS, 1.3),
        title="The error of each test sample",
    )

    known = [*run.identities(predicted.index), (with_unit("Measured", run.unit), measured)]
    relative = [(model, relative_errors(measured, values.to_numpy())) for model, values in predicted.items()]
    note = f"The first repeat of {where}."
    yield Table(
        "sample-predictions", f"Predicted {target} for each test sample", frame_of([*known, *predicted.items()]), note
    )
    title = "Relative error of each test sample (%)"
    yield Table("sample-errors", title, frame_of([*known, *relative]), note)


def predictions_section(run: Run) -> Section:
    return Section("Predictions", [*_over_time(run), _agreement(run), *_sample_blocks(run)] if run.ranked else [])


def _residual_blocks(run: Run) -> Iterator[Block]:
    best, time, inputs = run.ranked[0], run.manifest["time"], run.manifest["inputs"]
    predicted = run.predicted(run.trusted)[best]
    rows, data = predicted.index, run.results.data
    residuals, up = _measured(run, rows) - predicted.to_numpy(), with_unit("Residual", run.unit)

    def figure(name: str, words: str, against: list[tuple[str, pd.Series | pd.Index]]) -> Figure:
        draw = partial(draw_residuals, frame_of(against), residuals, run.looks[best], up)
        caption = f"Residuals of {best} {words}, on {run.described(run.trusted)}.{_density_note(len(rows))}"
        return Figure(
            name, caption, draw, grid_inches(len(against), COLUMNS, 1.65), title=f"Residuals of {best} {words}"
        )

    yield Text(READING_RESIDUALS)
    order = ("", data[time].iloc[rows]) if time else ("Row", rows + 1)
    yield figure("residuals-time", "over time" if time else "in row order", [order])
    for page, start in enumerate(range(0, len(inputs), INPUTS_PER_FIGURE), start=1):
        columns = [(run.axis_label(name), data[name].iloc[rows]) for name in inputs[start : start + INPUTS_PER_FIGURE]]
        yield figure("residuals-inputs" + f"-{page}" * (page > 1), "against each input", columns)


def residuals_section(run: Run) -> Section:
    return Section("Residuals", list(_residual_blocks(run)) if run.ranked else [])
