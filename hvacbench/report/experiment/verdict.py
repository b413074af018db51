"""Which model to use, and whether its lead is real."""

from functools import partial

import numpy as np
import pandas as pd

from hvacbench.common import listed
from hvacbench.report.cells import frame_of
from hvacbench.report.document import Block, Figure, Section, Table, Text
from hvacbench.report.experiment.run import FAILED, Run
from hvacbench.report.figures.scores import draw_changes, draw_ranking
from hvacbench.report.plotting import list_inches, short

TESTING = (
    "Every model faced the same splits, so their errors are compared split by split, with a t-test that is corrected "
    "for the training rows that the splits share (Nadeau and Bengio 2003). A model is called better or worse only if "
    "its p-value stays under 0.05 after Holm's adjustment for all the pairs. The intervals are not adjusted, so one "
    'may miss zero and still be "no clear difference". That does not mean that the models are equal.'
)
PLANNED = "The planned comparisons share Holm's adjustment only with each other, so no other model can change them."
NO_CONTROL = (
    "No plain network here has the shape and trainer of {models}, so this run cannot show what the choice of starting "
    "weights adds. List an ann or a bp with the same hidden, activation and trainer."
)


def _percent(value: float) -> str:
    return f"{value:+z,.0f}" if abs(value) >= 99.95 else f"{value:+z.1f}"


def _interval(row: pd.Series) -> str:
    return f"{_percent(row['lower'])} to {_percent(row['upper'])}" if np.isfinite(row["upper"]) else ""


def _ranking_table(run: Run) -> Table:
    best, models = run.results.verdict.model, [*run.ranked, *run.results.failures]
    columns = run.score_columns(run.trusted, models, ["rmse"])
    rivals, note = run.compared(run.trusted, best), ""
    if len(rivals):
        rows = {model: (row["outcome"], row["change"], _interval(row)) for model, row in rivals.iterrows()}
        cells = [rows.get(model, ("recommended" if model == best else FAILED, "", "")) for model in models]
        columns += zip(("Finding", "Change (%)", "95% interval"), map(list, zip(*cells, strict=True)), strict=True)
        note = f"Change is in the mean RMSE per fold, against {best}."
        if (rivals["change"] < 0).any():
            note += " The ranking pools all rows, so one bad fold counts for more there, and the two can disagree."
    title = f"Ranking on {run.described(run.trusted)} ({run.trusted})"
    return Table("ranking", title, frame_of(columns), note, {"Change (%)": "+z,.1f"}, in_terminal=True)


def _ranking_figure(run: Run) -> Figure:
    protocols = dict.fromkeys([run.trusted, *run.manifest["protocols"]])
    errors = pd.DataFrame({protocol: run.scores(protocol)["rmse"] for protocol in protocols}).loc[run.ranked]
    caption = f"Error on {run.described(run.trusted)}; shorter is better."
    caption += " The marks are the other protocols." * (len(protocols) > 1)
    draw = partial(draw_ranking, errors, run.looks, run.metric_title("rmse"))
    return Figure("ranking", caption, draw, list_inches(len(errors)), title="Error on unseen rows")


def verdict_section(run: Run) -> Section:
    verdict = run.results.verdict
    failures = [f"{model} failed: {error}" for model, error in run.results.failures.items()]
    blocks: list[Block] = [
        Text(text, "lead") for text in (verdict.choice, verdict.accuracy, verdict.beyond, verdict.evidence) if text
    ]
    blocks += [Text(text, "warning") for text in (*verdict.warnings, *failures)]
    if findings := len(run.manifest["findings"]):
        count = "is a warning" if findings == 1 else f"are {findings} warnings"
        blocks.append(
            Text(f'There {count} under "The data". A verdict is only as good as its rows, so look there too.')
        )
    if run.ranked:
        blocks += [_ranking_table(run), _ranking_figure(run)]
    return Section("Verdict", blocks)


def _comparison_table(run: Run, name: str, title: str, table: pd.DataFrame) -> Table:
    table = table.sort_values("protocol", key=lambda names: names != run.trusted, kind="stable")
    headers = {"protocol": "Protocol", "model": "Model", "against": "Against", "change": "Change (%)"}
    headers |= {"lower": "Lower (%)", "upper": "Upper (%)", "splits": "Splits", "p_holm": "p (Holm)"}
    frame = table[[*headers, "outcome"]].rename(columns=headers | {"outcome": "Finding"})
    formats = dict.fromkeys(["Change (%)", "Lower (%)", "Upper (%)"], "+z,.1f") | {"p (Holm)": ".2g"}
    note = "Change in the mean RMSE per fold, with its 95% interval. Below zero, the model has the smaller error."
    return Table(name, title, frame, note, formats)


def _planned_finding(row: pd.Series) -> Text:
    words = f"As planned, {row['model']} against {row['against']} ({row['protocol']}): {row['outcome']}."
    if interval := _interval(row):
        words += f" Its RMSE per fold changes by {_percent(row['change'])}% (95% interval {interval}; "
        words += f"adjusted p = {row['p_holm']:.2g})."
    return Text(words, "lead")


def _changes_figure(run: Run) -> Figure:
    best = run.ranked[0]
    changes = {f"Against {short(best)}": run.compared(run.trusted, best).reindex(run.ranked)}
    caption = f"Change in error on {run.described(run.trusted)}, with its 95% interval. "
    caption += "A filled marker is a clear difference; a hollow one may be luck."
    if len(gains := run.gains(run.trusted)) and set(gains["against"]) != {best}:
        usual = gains["against"].mode()[0]
        gains = gains.assign(remark=[f"against {short(own, 14)}" * (own != usual) for own in gains["against"]])
        changes[f"Against {short(usual)}" + ", or as marked" * any(gains["remark"])] = gains.reindex(run.ranked)
    draw = partial(draw_changes, changes, run.looks)
    return Figure("comparisons", caption, draw, list_inches(len(run.ranked)), "Differences between the models")


def differences_section(run: Run) -> Section:
    blocks: list[Block] = []
    if len(comparisons := run.results.comparisons):
        blocks.append(Text(TESTING))
        if len(planned := run.results.planned):
            blocks += [_planned_finding(row) for _, row in planned[planned["protocol"] == run.trusted].iterrows()]
            blocks += [Text(PLANNED), _comparison_table(run, "planned", "Planned comparisons", planned)]
        if lone := [model for model, control in run.manifest.get("controls", {}).items() if control is None]:
            blocks.append(Text(NO_CONTROL.format(models=listed(lone))))
        title = "Each model against the best and the plain network"
        blocks += [_changes_figure(run), _comparison_table(run, "comparisons", title, comparisons)]
    return Section("Is the difference real?", blocks)
