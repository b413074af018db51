"""What `what-if` tells its user."""

from typing import TYPE_CHECKING

import pandas as pd

from hvacbench.common import amount, counted, listed, number
from hvacbench.report.cells import SIGNIFICANT
from hvacbench.report.document import Block, Document, Section, Table, Text
from hvacbench.report.plotting import readable

if TYPE_CHECKING:
    from hvacbench.deployment import Shift, WhatIf

BAND = ["Lower", "Upper"]
BAND_NOTE = "Lower and upper are the ends of the change's 90% band."
BASES = {"log": "the log", "physics": "physics alone", "model": "the model alone"}
LIMITS = (
    'Only "{target}" is counted, and every input that does not follow is held. The band is that of the share of '
    "change; it leaves out the model's error in the use before."
)


def _said(shift: "Shift") -> str:
    name = readable(shift.column, shift.unit).removesuffix(f" ({shift.unit})")
    size = f"{abs(shift.delta):g} {'K' if shift.unit == '°C' else shift.unit}".strip()
    return f"{name} {size} {'lower' if shift.delta < 0 else 'higher'}"


def _headline(found: "WhatIf") -> str:
    rises, cost = found.fraction > 0, found.cost
    money = (
        f" That {'costs' if rises else 'saves'} {number(abs(cost['change']), 3)} at the given price." if cost else ""
    )
    return (
        f"With {listed(map(_said, found.shifts))}, {'use' if found.summed else 'the mean'} over "
        f"{counted(found.rows, 'row')} would {'rise' if rises else 'fall'} by "
        f"{amount(abs(found.change['change']), found.unit)}: {found.fraction:+z.1%}, with a 90% band of "
        f"{found.lower:+z.1%} to {found.upper:+z.1%}.{money}"
    )


def _totals(found: "WhatIf") -> Table:
    what = "Energy" if found.summed else "Mean"
    rows = [[f"{what} ({found.unit})" if found.unit else what, found.before, found.after, *found.change.values()]]
    if found.cost is not None:
        rows.append([f"Cost, at {found.price:g} per {found.unit or 'unit'}", *found.cost.values()])
    frame = pd.DataFrame(rows, columns=["Quantity", "Before", "After", "Change", *BAND])
    formats = dict.fromkeys(frame.columns[1:], SIGNIFICANT)
    return Table("what-if", "Before and after", frame, BAND_NOTE, formats=formats, in_terminal=True)


def _parts(found: "WhatIf") -> Table:
    shares = [f"{title} (%)" for title in ("Change", *BAND)]
    rows = [
        [
            _said(own),
            100 * own.fraction,
            100 * own.lower,
            100 * own.upper,
            BASES[own.basis],
            listed(own.follows) or "nothing",
        ]
        for own in found.shifts
    ]
    frame = pd.DataFrame(rows, columns=["Shift", *shares, "Rests on", "What follows"])
    return Table("shifts", "Each shift", frame, formats=dict.fromkeys(shares, "+z.1f"), in_terminal=len(rows) > 1)


def what_if_document(found: "WhatIf") -> Document:
    card = found.model.card
    blocks: list[Block] = [Text(_headline(found), "lead"), _totals(found), _parts(found)]
    blocks += [*(Text(note, "warning") for note in found.notes), Text(LIMITS.format(target=card.data.target))]
    title = f"{card.name}: the effect of {listed(map(_said, found.shifts))}"
    return Document(title, [Section("What if", blocks)], card.data.simulated)
