"""The table that the models saw: where its rows went, its ranges, and which rows were tested."""

from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from hvacbench.reading import Account, Finding
from hvacbench.report.cells import SHORT_ROWS, SIGNIFICANT, frame_of
from hvacbench.report.data_account import account_section
from hvacbench.report.document import Block, Section, Table
from hvacbench.report.experiment.run import Run


def _columns(run: Run) -> list[str]:
    return [*run.manifest["inputs"], run.manifest["target"]]


def _summary(run: Run) -> Table:
    table = run.results.data[_columns(run)]
    numbers = table.select_dtypes(["number", "bool"]).astype(float)
    figures = {"Mean": numbers.mean(), "Max": numbers.max(), "Min": numbers.min(), "SD": numbers.std()}
    frame = frame_of([("Column", [run.named(name) for name in numbers]), *figures.items()])
    note = " ".join(
        f"{name} is a category with {table[name].nunique():,} levels." for name in table if name not in numbers
    )
    title = f"Summary of the {len(table):,} rows used (as Zhu et al., Table 1)"
    return Table("data-summary", title, frame, note, dict.fromkeys(figures, SIGNIFICANT))


def _sets(run: Run) -> pd.Series:
    """Each row's part in the first hold-out. A forecast stops training at the issue time of its first test row."""
    data, fits = run.results.data, run.results.fits
    sets = pd.Series("train", pd.RangeIndex(len(data)))
    sets[run.predicted("holdout").index] = "test"
    if run.manifest.get("forecast"):
        trained = fits.loc[fits["protocol"] == "holdout", "train_rows"].iloc[0]
        sets[data[run.manifest["time"]][sets == "train"].sort_values().index[trained:]] = "unused"
    return sets


def _split_rows(run: Run) -> Iterator[Block]:
    if run.papers_protocol == "holdout" and run.ranked:
        data, sets = run.results.data, _sets(run)
        number, *places = run.identities(sets.index)
        values = [(run.named(name), data[name]) for name in _columns(run) if name not in dict(places)]
        frame = frame_of([number, ("Set", sets), *places, *values])
        note = f"The first repeat: {(sets == 'train').sum():,} rows train and {(sets == 'test').sum():,} are tested."
        title = "Training and test rows (as Lu et al., Table 2)"
        yield Table("train-test-rows", title, frame, note, in_terminal=len(frame) <= SHORT_ROWS)


def data_section(run: Run) -> Section:
    findings = [Finding(**finding) for finding in run.manifest["findings"]]
    section = account_section(Account(**run.manifest["account"]), findings, in_terminal=False)
    return replace(section, blocks=[*section.blocks, _summary(run), *_split_rows(run)])
