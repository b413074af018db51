"""What the fitted models show of the inputs, and of their own training."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from hvacbench.report.cells import frame_of
from hvacbench.report.deployment import parameter_table
from hvacbench.report.document import Block, Figure, Section, Table
from hvacbench.report.experiment.run import Run
from hvacbench.report.figures.training import COLUMNS, draw_convergence, draw_hidden_search, draw_training
from hvacbench.report.plotting import WIDTH, grid_inches
from hvacbench.report.ranking import grey_blocks, importance_blocks, shuffling_measure, weight_measure


def _importance(run: Run) -> list[Block]:
    """Shuffling is shown for the recommended model, and weight shares for the best of the networks."""
    by_model = dict(list(run.results.importance.groupby("model")))
    explained = [model for model in run.ranked if model in by_model]
    networks = [model for model in explained if by_model[model]["garson"].notna().any()]
    measures = [shuffling_measure(by_model[model], model, run.looks[model], run.unit) for model in explained[:1]]
    measures += [weight_measure(by_model[model], model, run.looks[model]) for model in networks[:1]]
    return importance_blocks(measures, run.manifest["units"], in_terminal=False) if measures else []


def inputs_section(run: Run) -> Section:
    grey, units = run.results.grey, run.manifest["units"]
    grades = grey_blocks(grey, grey["normalisation"].iloc[0], units, in_terminal=False) if len(grey) else []
    return Section("Which inputs matter", [*_importance(run), *grades])


def physics_section(run: Run) -> Section:
    found = run.manifest.get("parameters", {})
    tables = [parameter_table(f"parameters-{at + 1}", label, own) for at, (label, own) in enumerate(found.items())]
    return Section("Physical parameters", list(tables))


def _mean_curves(run: Run, kind: str) -> pd.DataFrame:
    """A row per step and a column per model, averaged over the repeats."""
    curves = run.results.curves
    means = curves[curves["kind"] == kind].groupby(["step", "model"])["value"].mean().unstack()
    return means[[model for model in run.looks if model in means]]


def _fitness_title(settings: dict[str, object]) -> str:
    relative = settings.get("fitness") == "relative" or (
        not settings.get("fitness") and settings.get("initialiser") == "ga"
    )
    return "Mean relative error (%)" if relative else "Mean squared error (scaled target)"


def _convergence(run: Run) -> Iterator[Block]:
    if not (best := _mean_curves(run, "evolution")).empty:
        titles = {
            model["label"]: _fitness_title(model["settings"])
            for model in run.manifest["models"]
            if model["label"] in best
        }
        curves = {title: best[[model for model in titles if titles[model] == title]] for title in titles.values()}
        caption = "The best starting weights in each generation, scored on training rows and averaged over the repeats."
        yield Figure(
            "convergence",
            caption,
            partial(draw_convergence, curves, run.looks),
            (WIDTH, 3.1),
            title="Progress of the evolutionary search",
        )


def _training(run: Run) -> Iterator[Block]:
    curves = run.results.curves
    first = curves[(curves["repeat"] == 0) & curves["kind"].isin(["training", "validation"])]
    by_model = {
        model: rows.pivot(index="step", columns="kind", values="value")
        for model, rows in first.groupby("model", sort=False)
        if (rows["kind"] == "training").sum() > 1
    }
    if by_model:
        caption = "Training error by epoch, in the first repeat."
        caption += " The dashed line is the error on the validation rows." * any(first["kind"] == "validation")
        draw = partial(draw_training, by_model, run.looks)
        yield Figure("training", caption, draw, grid_inches(len(by_model), COLUMNS, 1.6), title="Error during training")


def _hidden_search(run: Run) -> Iterator[Block]:
    if not (errors := _mean_curves(run, "hidden")).empty:
        note = "Found inside the training rows and averaged over the repeats. Each fit chooses its own size."
        caption = f"Error for each hidden size, with the lowest ringed. {note}"
        yield Figure(
            "hidden-sizes",
            caption,
            partial(draw_hidden_search, errors, run.looks),
            (WIDTH, 2.8),
            title="Error by hidden size",
        )
        frame = frame_of([("Hidden units", errors.index), *errors.items()])
        title = "Mean relative error (%) for each hidden size (as Lu et al., Table 3)"
        yield Table("hidden-sizes", title, frame, note, in_terminal=True)


def _searches(run: Run) -> Iterator[Block]:
    if len(chosen := run.results.chosen):
        chosen = chosen.assign(value=chosen["value"].map(str))
        counts = chosen.groupby(["model", "setting", "value", "protocol"], sort=False).size().unstack(fill_value=0)
        frame = counts[list(run.manifest["protocols"])].sort_index(level=[0, 1], sort_remaining=False).reset_index()
        frame = frame.rename(columns={"model": "Model", "setting": "Setting", "value": "Value"})
        note = "Each fit searched inside its own training rows. If a list's end is often chosen, extend the list."
        yield Table("chosen", "How many fits chose each value", frame, note, in_terminal=True)


def training_section(run: Run) -> Section:
    return Section("Training", [*_searches(run), *_convergence(run), *_training(run), *_hidden_search(run)])
