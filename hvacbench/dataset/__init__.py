"""From files as users receive them to a checked table, with an account of every row."""

from hvacbench.dataset.loading import append_rows, load_dataset
from hvacbench.dataset.table import Account, Dataset, Finding, InputCoding

__all__ = ["Account", "Dataset", "Finding", "InputCoding", "append_rows", "load_dataset"]
