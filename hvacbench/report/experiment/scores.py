"""The scores under each protocol, in the papers' own tables."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from hvacbench.analysis import METRICS
from hvacbench.report.cells import frame_of
from hvacbench.report.document import Block, Figure, Section, Table, Text
from hvacbench.report.experiment.run import Run
from hvacbench.report.figures.scores import LOWEST_R2, draw_folds
from hvacbench.report.plotting import WIDTH

PROTOCOLS = {
    "kfold": "The kfold protocol tests each row once, on a model of the other folds.",
    "holdout": "The hold-out tests one part of the rows, as both papers do.",
    "blocked": "The blocked protocol holds out whole stretches or groups, so no model can lean on neighbouring rows.",
    "forward": "The forward protocol trains on the past and tests on what follows.",
    "beyond": "The beyond protocol holds out a fifth of the rows at each extreme, so a model must extrapolate.",
}
POOLING = "Each score is pooled over a repeat's test rows, then averaged over the repeats."
SIZES_OF_ERROR = ("mae", "rmse", "mape", "cvrmse")
"""The metrics whose change makes sense in percent."""


def _protocol_table(run: Run, protocol: str) -> Table:
    columns = run.score_columns(protocol, run.labels, run.manifest["metrics"])
    columns.append(("Time per fit (s)", run.or_failed(run.scores(protocol).loc[run.labels, "seconds"])))
    title = f"Scores on {run.described(protocol)} " + (
        "(as Zhu et al., Table 2)" if protocol == "holdout" else f"({protocol})"
    )
    formats, shown = {"Time per fit (s)": ",.3f"}, protocol == run.papers_protocol
    return Table(f"scores-{protocol}", title, frame_of(columns), formats=formats, in_terminal=shown)


def _gain_table(run: Run) -> Table:
    used = list(dict.fromkeys(run.baselines.values()))
    first = run.reference if run.reference in used else used[0]
    protocol, models = run.papers_protocol, [first, *(model for model in run.labels if model != first)]
    scores, against = run.scores(protocol).loc[models], pd.Series(run.baselines).reindex(models)
    changes = {
        f"{METRICS[metric].title} change (%)": 100
        * (scores[metric] / against.map(scores[metric]).replace(0, np.nan) - 1)
        for metric in [metric for metric in run.manifest["metrics"] if metric in SIZES_OF_ERROR] or ["rmse"]
    }
    columns = run.score_columns(protocol, models, run.manifest["metrics"])
    columns += [("Versus", list(against.fillna("")))] * (len(used) > 1)
    columns += [(header, run.or_failed(own.astype(object).mask(against.isna(), ""))) for header, own in changes.items()]
    outcomes = run.gains(run.trusted)["outcome"].reindex(models).fillna("")
    columns.append((f"Finding ({run.trusted})", run.or_failed(outcomes)))
    title = f"Change against {' or '.join(used)} on {run.described(protocol)} (as Zhu et al., Table 3)"
    return Table("gains", title, frame_of(columns), formats=dict.fromkeys(changes, "+z,.1f"), in_terminal=True)


def _by_fold(run: Run, protocol: str, metric: str) -> pd.DataFrame:
    """The first repeat: a row per fold, numbered from 1, and a column per model."""
    folds = run.results.all_folds
    folds = folds[(folds["protocol"] == protocol) & (folds["repeat"] == 0)]
    return folds.assign(fold=folds["fold"] + 1).pivot(index="fold", columns="model", values=metric)[list(run.looks)]


def _fold_blocks(run: Run, protocols: list[str]) -> Iterator[Block]:
    scores = {
        run.metric_title(metric): {protocol: _by_fold(run, protocol, metric) for protocol in protocols}
        for metric in run.manifest["metrics"]
    }
    caption = (
        "Scores fold by fold, in the first repeat. Lines that rise and fall together show the effect of the split."
    )
    if any(folds.min(axis=None) < LOWEST_R2 for folds in scores.get("R²", {}).values()):
        caption += f" An R² below {LOWEST_R2} may be off the scale."
    yield Figure(
        "fold-scores",
        caption,
        partial(draw_folds, scores, run.looks),
        (WIDTH, 1.2 + 1.45 * len(scores)),
        title="Scores fold by fold",
    )
    errors = _by_fold(run, protocols[0], "rmse")
    title = f"{run.metric_title('rmse')} in each of {run.described(protocols[0])}"
    frame = frame_of([("Fold", errors.index), *errors.items()])
    note = "The first repeat. folds.csv has every repeat, protocol and metric."
    yield Table("fold-errors", title, frame, note)


def scores_section(run: Run) -> Section:
    protocols, blocks = list(run.manifest["protocols"]), list[Block]()
    if run.ranked:
        blocks.append(Text(" ".join([*(PROTOCOLS[protocol] for protocol in protocols), POOLING])))
        blocks += [_protocol_table(run, protocol) for protocol in protocols]
        if run.baselines:
            blocks.append(_gain_table(run))
        if folded := [protocol for protocol in protocols if protocol != "holdout"]:
            blocks += _fold_blocks(run, folded)
    return Section("Scores", blocks)
