"""The saved model and its file. docs/model-file.md gives the format."""

from hvacbench.saved.card import Card, Revision
from hvacbench.saved.model import SavedModel, load_model
from hvacbench.saved.rows import TrainingRows

__all__ = ["Card", "Revision", "SavedModel", "TrainingRows", "load_model"]
