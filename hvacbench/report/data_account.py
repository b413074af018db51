"""Where every row went, and what the data's owner should know."""

from collections.abc import Sequence

import pandas as pd

from hvacbench.dataset.table import Account, Finding
from hvacbench.report.document import Section, Table, Text


def account_section(account: Account, findings: Sequence[Finding]) -> Section:
    steps = [("Read", account.read), *((f"Less: {rule}", rows) for rule, rows in account.dropped.items())]
    frame = pd.DataFrame([*steps, ("Used", account.used)], columns=["Step", "Rows"])
    table = Table("row-account", "Where every row went", frame, formats={"Rows": ",d"}, in_terminal=True)
    return Section("The data", [table, *(Text(finding.message, "warning") for finding in findings)])
