"""From files as users receive them to a checked table, with an account of every row."""

from hvacbench.dataset.assembling import append_rows
from hvacbench.dataset.loading import load_dataset, load_sites
from hvacbench.dataset.streaming import stream_rows
from hvacbench.dataset.table import Account, Dataset, Finding, InputCoding

__all__ = ["Account", "Dataset", "Finding", "InputCoding", "append_rows", "load_dataset", "load_sites", "stream_rows"]
