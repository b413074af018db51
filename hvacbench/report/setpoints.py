"""The report of `setpoints`: a reset table for the operator, then the evidence for the engineer."""

from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from hvacbench.common import amount, listed, number
from hvacbench.report.cells import frame_of
from hvacbench.report.data_account import account_section
from hvacbench.report.document import Block, Document, Figure, Section, Table, Text
from hvacbench.report.figures.setpoints import COLUMNS, Across, Schedule, draw_schedules
from hvacbench.report.plotting import grid_inches, readable, with_unit

if TYPE_CHECKING:
    from hvacbench.setpoints import Band, Setpoints

AS_NOW = "as now"
TRIAL = (
    "Advice from logged data needs a trial on the plant. A log shows what went together, not what caused what: "
    "change one setting at a time, alternate days with the old settings, and measure."
)
LEFT_OUT = (
    "Only {target} is counted. Unless it includes the tower fans, cold condenser water looks free, and the weather may "
    "not allow it. Unless it includes the air-side fans, warm chilled water looks free, and the coils may then fail to "
    "cool or dry the air. Set the limits to allow for both."
)
EVIDENCE = (
    "Now is the predicted power of the rows as logged. Best saving is that of the best settings found, and is advised "
    "only if it exceeds the uncertainty: the margin of that mean saving, at 98% for all the conditions together, plus "
    "0.3% of the power for the sensors' errors."
)
RULES = "Offset is the median of logged less ruled, and 90% of the rows lie within the scatter of that."


def cautions(found: "Setpoints") -> list[str]:
    doubts = [f"The log cannot tell the effect of {name}, which {why}." for name, why in found.doubts.items()]
    return [*doubts, TRIAL, LEFT_OUT.format(target=found.roles.target)]


def _titled(found: "Setpoints", name: str) -> str:
    return with_unit(name, found.dataset.units.get(name))


def _in_power(found: "Setpoints", header: str) -> str:
    return with_unit(header, found.dataset.units.get(found.roles.target))


def _band(band: "Band") -> str:
    if isinstance(band, tuple):
        return f"{band[0]:.10g} to {band[1]:.10g}"
    return band if isinstance(band, str) else f"{band:.10g}"


def _bands(found: "Setpoints") -> list[tuple[str, list[str]]]:
    return [(_titled(found, by), [_band(each.condition[by]) for each in found.conditions]) for by in found.roles.by]


def _setting_format(found: "Setpoints", name: str) -> str:
    """As many decimals as the control's step has, or as any of its settings needs."""
    values = [found.steps[name], *(each.advised[name] for each in found.conditions if each.advised)]
    return f".{max(len(np.format_float_positional(value, 10, trim='-').partition('.')[2]) for value in values)}f"


def _headline(found: "Setpoints") -> str:
    changed, target = [advice for advice in found.conditions if advice.advised], found.roles.target
    if not changed:
        return "No supported change: the log shows no sure saving at any operating condition."
    rows, unit = sum(advice.rows for advice in changed), found.dataset.units.get(target, "")
    still = [name for name in found.roles.controls if not any(name in advice.moved for advice in changed)]
    return (
        f"Settings are advised at {len(changed)} of {len(found.conditions)} conditions, which hold "
        f"{rows / len(found.dataset.table):.0%} of the rows. Over the whole log, they would "
        f"cut mean {target} by {amount(found.saving, unit)} ({found.fraction:.1%})."
    ) + (f" No supported change to {listed(still)}: the table gives the usual setting." if still else "")


def _reset_table(found: "Setpoints") -> Table:
    conditions, target = found.conditions, found.roles.target
    columns: list[tuple[str, list[Any]]] = [*_bands(found)]
    for name in found.roles.controls:
        columns.append((_titled(found, name), [each.advised[name] if each.advised else AS_NOW for each in conditions]))
    savings = [round(100 * each.saving / each.now[target], 1) if each.advised else "none" for each in conditions]
    formats = {_titled(found, name): _setting_format(found, name) for name in found.steps} | {"Saving (%)": ".1f"}
    note = (
        f'Find the present condition and hold its settings. A band stops short of its upper end. "{AS_NOW}" means '
        "no supported change, as does a condition that is not listed."
    )
    frame = frame_of([*columns, ("Saving (%)", savings)])
    return Table("reset-table", "Reset table", frame, note, formats, in_terminal=True)


def _or_blank(values: list[float]) -> list[Any]:
    return ["" if np.isnan(value) else value for value in values]


def _series(found: "Setpoints", name: str) -> tuple[list[float], list[float]]:
    now = [each.now[name] for each in found.conditions]
    return now, [each.advised[name] if each.advised else np.nan for each in found.conditions]


def _evidence_table(found: "Setpoints") -> Table:
    conditions = found.conditions
    columns = [
        *_bands(found),
        ("Rows", [each.rows for each in conditions]),
        (_in_power(found, "Now"), _series(found, found.roles.target)[0]),
        (_in_power(found, "Best saving"), _or_blank([each.best_saving for each in conditions])),
        (_in_power(found, "Uncertainty"), _or_blank([each.uncertainty for each in conditions])),
        ("Verdict", [f"{each.status}: {each.reason}" if each.reason else each.status for each in conditions]),
    ]
    return Table("evidence", "Saving against uncertainty", frame_of(columns), EVIDENCE, in_terminal=True)


def _detail_table(found: "Setpoints") -> Table:
    rows = [
        [
            *map(_band, each.condition.values()),
            _titled(found, name),
            now,
            each.advised[name] if each.advised else "",
            *each.allowed.get(name, ("", "")),
        ]
        for each in found.conditions
        for name, now in each.now.items()
    ]
    headers = [*(_titled(found, by) for by in found.roles.by), "Quantity", "Now", "Advised", "Lowest", "Highest"]
    note = (
        "Now, a control is its logged median. What follows from the controls is the mean by its rule. Lowest and "
        "highest bound the search: logged at this condition, and within the limits."
    )
    formats = dict.fromkeys(headers[-4:], ".5g")
    return Table("settings", "Now and advised, with what follows", pd.DataFrame(rows, columns=headers), note, formats)


def _figure(found: "Setpoints") -> Figure:
    table, by, target = found.dataset.table, found.roles.by[0], found.roles.target
    levels = found.dataset.coding.levels.get(by, ())
    if levels:
        logged = pd.Index(levels).get_indexer(table[by])
        places = pd.Index(levels).get_indexer([each.condition[by] for each in found.conditions])
    else:
        logged, places = table[by].to_numpy(), np.array([each.given[by] for each in found.conditions])
    uncertainty = {target: np.array([each.uncertainty for each in found.conditions])}
    schedules, units = [], found.dataset.units
    for name in (*found.roles.controls, target):
        now, advised = map(np.array, _series(found, name))
        schedules.append(
            Schedule(readable(name, units.get(name)), table[name].to_numpy(float), now, advised, uncertainty.get(name))
        )
    across = Across(readable(by, units.get(by)), logged.astype(float), places, levels)
    draw = partial(draw_schedules, across, schedules, len(found.roles.by) == 1 and not levels)
    caption = "The settings and the predicted power at each condition, over the logged rows. Bars show the uncertainty."
    return Figure("reset-schedule", caption, draw, grid_inches(len(schedules), COLUMNS, 2.0), title="Reset schedule")


def _method(found: "Setpoints") -> list[Block]:
    roles = found.roles
    text = (
        f"{found.method} Its RMSE there is {number(found.rmse, 3)}. It gives the power now. The savings come from "
        "the log's response to the controls, at like conditions and allowing for drift. JADE searched the settings "
        "logged at each condition, with return temperatures following, and the other inputs held as logged."
    )
    if roles.after_power:
        text += f" The model does not see {listed(roles.after_power)}, which is worked out from the predicted power."
    rules = [(check.input, check.rule, check.offset, check.scatter) for check in found.rules]
    frame = pd.DataFrame(rules, columns=["Input", "Rule", "Offset", "Scatter"])
    formats = dict.fromkeys(["Offset", "Scatter"], "z.3f")
    return [Text(text), *[Table("rules", "The rules against the log", frame, RULES, formats)] * bool(rules)]


def setpoints_document(found: "Setpoints") -> Document:
    warnings = [Text(caution, "warning") for caution in cautions(found)]
    sections = [
        Section("Advice", [Text(_headline(found), "lead"), _reset_table(found), *warnings, _figure(found)]),
        Section("Evidence", [_evidence_table(found), _detail_table(found), *_method(found)]),
        account_section(found.dataset.account, found.dataset.findings),
    ]
    target = readable(found.roles.target, found.dataset.units.get(found.roles.target))
    return Document(f"{found.name}: setpoints that cut {target}", sections, found.dataset.settings.simulated)
