"""Where every row went, and what the data's owner should know."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from hvacbench.common import InputError, listing
from hvacbench.dataset import Dataset
from hvacbench.reading import Account, Finding
from hvacbench.report.delimited import write_csv
from hvacbench.report.document import Block, Document, Section, Table, Text

if TYPE_CHECKING:
    from hvacbench.drafting import Draft
    from hvacbench.experiment import Checked


def account_section(account: Account, findings: Sequence[Finding], in_terminal: bool = True) -> Section:
    steps = [(f"{'Less' if rows > 0 else 'Plus'}: {rule}", abs(rows)) for rule, rows in account.dropped.items()]
    frame = pd.DataFrame([("Read", account.read), *steps, ("Used", account.used)], columns=["Step", "Rows"])
    table = Table("row-account", "Where every row went", frame, formats={"Rows": ",d"}, in_terminal=in_terminal)
    return Section("The data", [table, *(Text(finding.message, "warning") for finding in findings)])


def _columns_table(dataset: Dataset) -> Table:
    """The ranges as read, in which a wrong decimal mark or unit shows at a glance."""
    rows: list[tuple[object, ...]] = []
    for name in (*dataset.coding.inputs, dataset.settings.target):
        if levels := dataset.coding.levels.get(name):
            rows.append((name, f"{len(levels)} categories", "", "", "", ""))
        else:
            values = dataset.table[name].to_numpy()
            kind = {"total": "running total", None: ""}.get(own := dataset.columns[name].kind, own)
            rows.append((name, dataset.units.get(name, ""), kind, values.min(), values.mean(), values.max()))
    frame = pd.DataFrame(rows, columns=["Column", "Unit", "Kind", "Lowest", "Mean", "Highest"])
    return Table("columns", "The inputs and the target", frame, in_terminal=True)


def _splits_section(checked: "Checked") -> Section:
    blocks: list[Block] = [Text(note, "warning") for note in checked.notes]
    if schedule := checked.dataset.schedule:
        blocks.append(Text(schedule.described(checked.dataset.settings), "lead"))
    if not checked.splits.empty:
        frame = checked.splits.rename(columns=lambda name: name.replace("_", " ").capitalize())
        blocks.insert(0, Table("splits", "The splits", frame, in_terminal=True))
    return Section("Validation", blocks)


def check_document(checked: "Checked") -> Document:
    dataset = checked.dataset
    span = "" if dataset.time is None else f", from {dataset.time.min()} to {dataset.time.max()}"
    lead = Text(f"{dataset.source}: {dataset.account.used:,} usable rows{span}.", "lead")
    sections = [Section("Columns", [lead, _columns_table(dataset)]), account_section(dataset.account, dataset.findings)]
    return Document(f"Check of {checked.name}", [*sections, _splits_section(checked)], dataset.settings.simulated)


def draft_document(draft: "Draft") -> Document:
    dataset = draft.checked.dataset
    choice = Text(f"Predicts {dataset.settings.target} from {', '.join(dataset.coding.inputs)}.", "lead")
    reasons = [Text(f"Left out, because {why}: {listing(names, 12)}.", "lead") for why, names in draft.reasons.items()]
    sections = [Section("The config", [choice, *reasons]), account_section(dataset.account, dataset.findings)]
    return Document(str(draft.path), [*sections, _splits_section(draft.checked)], dataset.settings.simulated)


def export_table(dataset: Dataset, path: Path) -> None:
    """Write the table that the models would see."""
    if path.suffix.lower() not in (".csv", ".txt"):
        raise InputError(f"--export: the table is written as CSV. Name the file {path.stem or 'table'}.csv.")
    write_csv(dataset.table, path)
