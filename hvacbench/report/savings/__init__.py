"""The report of `savings`: the finding first, then all that a reviewer needs to check it."""

from hvacbench.report.data_account import account_section
from hvacbench.report.document import Document
from hvacbench.report.savings.finding import finding_section, intervals_section
from hvacbench.report.savings.method import baseline_section, uncertainty_section
from hvacbench.savings import Savings


def savings_document(savings: Savings) -> Document:
    dataset = savings.dataset
    sections = [
        section(savings) for section in (finding_section, baseline_section, uncertainty_section, intervals_section)
    ]
    sections.append(account_section(dataset.account, dataset.findings))
    return Document(f"Avoided energy: {savings.name}", sections, dataset.settings.simulated)
