"""A run's results, arranged as several sections of its report need them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from hvacbench.analysis import METRICS
from hvacbench.experiment import Results, baseline_of
from hvacbench.report.plotting import Look, looks, readable, with_unit

FAILED = "failed"


@dataclass(frozen=True)
class Run:
    results: Results

    @property
    def manifest(self) -> dict[str, Any]:
        return self.results.manifest

    @property
    def labels(self) -> list[str]:
        """Every model, in the config's order."""
        return [model["label"] for model in self.manifest["models"]]

    @cached_property
    def looks(self) -> dict[str, Look]:
        """The models that did not fail, in the config's order."""
        return {label: look for label, look in looks(self.labels).items() if label not in self.results.failures}

    @property
    def trusted(self) -> str:
        """The protocol that the verdict rests on."""
        return self.results.verdict.protocol

    @property
    def papers_protocol(self) -> str:
        """The hold-out, which both papers report, or failing that the trusted protocol."""
        return "holdout" if "holdout" in self.manifest["protocols"] else self.trusted

    @cached_property
    def ranked(self) -> list[str]:
        """The models that did not fail, the recommended one first."""
        return list(self.scores(self.trusted).loc[list(self.looks)].sort_values(["rmse", "model"]).index)

    @property
    def reference(self) -> str | None:
        """The plain network that gains are measured against, unless it failed."""
        return self.manifest["reference"] if self.manifest["reference"] in self.looks else None

    @property
    def unit(self) -> str:
        return str(self.manifest["units"].get(self.manifest["target"], ""))

    def named(self, column: str) -> str:
        return with_unit(column, self.manifest["units"].get(column))

    def axis_label(self, column: str) -> str:
        return readable(column, self.manifest["units"].get(column))

    def metric_title(self, metric: str) -> str:
        unit = METRICS[metric].unit
        return with_unit(METRICS[metric].title, self.unit if unit is None else unit)

    def described(self, protocol: str) -> str:
        return str(self.manifest["protocols"][protocol]["description"])

    def scores(self, protocol: str) -> pd.DataFrame:
        scores = self.results.all_scores
        return scores[scores["protocol"] == protocol].set_index("model")

    def score_columns(self, protocol: str, models: Sequence[str], metrics: Sequence[str]) -> list[tuple[str, Any]]:
        """The models' names and scores, with "failed" in place of a failed model's."""
        scores = self.scores(protocol).loc[list(models)]
        return [("Model", list(models)), *((self.metric_title(name), self.or_failed(scores[name])) for name in metrics)]

    def or_failed(self, by_model: pd.Series) -> list[Any]:
        return [FAILED if model in self.results.failures else value for model, value in by_model.items()]

    def compared(self, protocol: str, against: str | None) -> pd.DataFrame:
        """Each model's change, interval and outcome against one other, indexed by model."""
        table = self.results.comparisons
        return table[(table["protocol"] == protocol) & (table["against"] == against)].set_index("model")

    @cached_property
    def baselines(self) -> dict[str, str]:
        """What each model's gain is measured against, for the models that have such a one, and it did not fail."""
        return {model: own for model in self.labels if (own := baseline_of(model, self.manifest)) in self.looks}

    def gains(self, protocol: str) -> pd.DataFrame:
        """As `compared`, with each model against its own baseline."""
        table = self.results.comparisons
        own = table["against"] == table["model"].map(self.baselines)
        return table[(table["protocol"] == protocol) & own].set_index("model")

    def predicted(self, protocol: str) -> pd.DataFrame:
        """The first repeat's predictions: a column per model, indexed by position in the data."""
        table = self.results.predictions
        table = table.loc[(table["protocol"] == protocol) & (table["repeat"] == 0), ["model", "row", "predicted"]]
        by_model = {model: rows.set_index("row")["predicted"] for model, rows in table.groupby("model", observed=True)}
        return pd.DataFrame({model: by_model[model] for model in self.looks}).sort_index()

    def identities(self, rows: pd.Index) -> list[tuple[str, Any]]:
        """The columns that say which rows these are: their number from 1, their time and their group."""
        names = [name for name in (self.manifest["time"], self.manifest["group"]) if name]
        return [("Row", rows + 1), *((name, self.results.data[name].iloc[rows]) for name in names)]
