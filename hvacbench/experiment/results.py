"""What an experiment measured. A run folder stores exactly this; the scores and the verdict are derived from it."""

import json
import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from hvacbench.analysis import LEAD, METRICS
from hvacbench.experiment.verdict import Verdict, compare_models, planned_pairs, reach_verdict
from hvacbench.storage import CHECKSUMS, MANIFEST, checksum, read_json, reading_record, require_unchanged, write_json

_FILES = {"predictions": "predictions.parquet"} | {
    name: f"record/{name}.parquet" for name in ("data", "fits", "curves", "importance", "grey")
}
SPLIT = ["model", "protocol", "repeat", "fold"]


def _scored(predictions: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    """Every metric, for each run of consecutive rows with the same `keys`."""
    changes = np.zeros(len(predictions), dtype=bool)
    for key in keys:
        column = predictions[key]
        codes = (column.cat.codes if isinstance(column.dtype, pd.CategoricalDtype) else column).to_numpy()
        changes[1:] |= codes[1:] != codes[:-1]
    changes[:1] = True
    starts = np.flatnonzero(changes)
    runs = [np.split(predictions[column].to_numpy(), starts)[1:] for column in ("observed", "predicted")]
    with np.errstate(over="ignore", invalid="ignore"):
        values = [[metric.compute(*pair) for metric in METRICS.values()] for pair in zip(*runs, strict=True)]
    places = predictions[keys].iloc[starts].astype({"model": str, "protocol": str}).reset_index(drop=True)
    return places.join(pd.DataFrame(values, columns=list(METRICS), dtype=float))


def _fold_scores(predictions: pd.DataFrame, fits: pd.DataFrame) -> pd.DataFrame:
    scores = fits.merge(_scored(predictions, SPLIT), on=SPLIT, how="left")
    return scores[[*SPLIT, *METRICS, "train_rows", "test_rows", "seconds"]]


def _pooled_scores(predictions: pd.DataFrame, fits: pd.DataFrame) -> pd.DataFrame:
    """Pool each repeat's folds, so that tiny folds cannot distort R², then average the repeats."""
    keys = SPLIT[:2]
    pooled = _scored(predictions, SPLIT[:3]).groupby(keys)[list(METRICS)].mean(skipna=False)
    scores = fits.groupby(keys, sort=False)[["seconds"]].mean().join(pooled).reset_index()
    failed = scores["model"].isin(fits.loc[fits["error"] != "", "model"])
    return scores[[*keys, *METRICS, "seconds"]].assign(status=np.where(failed, "failed", "ok"))


def _with_metrics(scores: pd.DataFrame, metrics: Sequence[str]) -> pd.DataFrame:
    """The table with only these metrics, in this order, after the columns that say whose they are."""
    others = [column for column in scores if column not in METRICS]
    return scores[[*(c for c in others if c in SPLIT), *metrics, *(c for c in others if c not in SPLIT)]]


@dataclass(frozen=True)
class Results:
    """What `run` measured. Values and errors are in the target's unit, but MAPE, CV(RMSE) and NMBE in percent.

    Attributes
    ----------
    manifest : name, source, simulated, target, inputs, time, group, units, metrics, models (label, name, settings),
        reference, protocols (name -> description, fixed), notes, account, findings, config, seed, versions,
        data_hash and parameters (label -> the name, value and unit of each, for a physical model fitted on all rows).
        planned has the pairs of `validation.compare`, controls each evolved network's plain one, and baselines the
        models whose gain is not measured against the reference.
        A portfolio's site also has split_by: the column that picked its rows, or None. `forecast` says when
        forecasts are issued, or is None
    data : the table that the models saw
    predictions : model, protocol, repeat, fold, row (a position in `data`), observed, predicted. A model that failed
        on any split has no rows
    fits : model, protocol, repeat, fold, train_rows, test_rows, seconds, error (empty unless the fit failed)
    curves : model, repeat, kind, step, value, from the hold-out fits. `kind` is evolution, training, validation or
        hidden; for hidden, `step` is the number of hidden units and `value` their mean relative error [%]
    importance : model, repeat, input, garson (shares that sum to 1; networks only), permutation (rise in held-out
        RMSE)
    grey : as `GreyRelation.table`, under the config's normalisation only
    trained : how many fits this call trained; the rest were reused
    """

    manifest: dict[str, Any]
    data: pd.DataFrame
    predictions: pd.DataFrame
    fits: pd.DataFrame
    curves: pd.DataFrame
    importance: pd.DataFrame
    grey: pd.DataFrame
    trained: int = 0

    @cached_property
    def failures(self) -> dict[str, str]:
        """Each failed model, with its first error."""
        failed = self.fits[self.fits["error"] != ""].drop_duplicates("model")
        return dict(zip(failed["model"], failed["error"], strict=True))

    @cached_property
    def all_folds(self) -> pd.DataFrame:
        """`folds`, with every metric."""
        return _fold_scores(self.predictions, self.fits)

    @cached_property
    def all_scores(self) -> pd.DataFrame:
        """`scores`, with every metric."""
        return _pooled_scores(self.predictions, self.fits)

    @property
    def folds(self) -> pd.DataFrame:
        """model, protocol, repeat, fold, the config's metrics, train_rows, test_rows, seconds."""
        return _with_metrics(self.all_folds, self.manifest["metrics"])

    @property
    def scores(self) -> pd.DataFrame:
        """model, protocol, the config's metrics, seconds (per fit), status (ok or failed).

        Each metric is pooled over a repeat's folds, then averaged over repeats. A failed model has NaN.
        """
        return _with_metrics(self.all_scores, self.manifest["metrics"])

    @cached_property
    def lead_times(self) -> pd.DataFrame:
        """model, protocol, lead_hours (to the end of the row's interval), every metric, rows; for a forecast."""
        keys, is_forecast = ["model", "protocol", LEAD], bool(self.manifest.get("forecast"))
        tested = self.predictions[: None if is_forecast else 0]
        leads = self.data[LEAD].to_numpy()[tested["row"]] if is_forecast else np.nan
        tested = tested.assign(**{LEAD: leads}).sort_values(keys)
        return _scored(tested, keys).assign(rows=tested.groupby(keys, observed=True)["row"].nunique().to_numpy())

    @cached_property
    def comparisons(self) -> pd.DataFrame:
        """protocol, model, against, change, lower, upper, splits, p, p_holm, outcome.

        Each model meets the best and the reference, and an evolved network its plain one.
        `change` is in mean RMSE per fold [% of `against`], with its
        unadjusted 95% interval. `outcome` is better, worse, no clear difference or too few splits.
        """
        return compare_models(self.all_scores, self.all_folds, self.manifest)

    @property
    def chosen(self) -> pd.DataFrame:
        """model, protocol, repeat, fold, setting, value: what each fit chose, for the settings that were lists."""
        table = pd.DataFrame(self.manifest.get("chosen", []), columns=[*SPLIT, "setting", "value"], dtype=object)
        return table.astype({"repeat": int, "fold": int})

    @property
    def planned(self) -> pd.DataFrame:
        """The rows of `comparisons` that `validation.compare` names. Only they share their Holm's adjustment."""
        table = self.comparisons
        return table[pd.MultiIndex.from_frame(table[["model", "against"]]).isin(planned_pairs(self.manifest))]

    @cached_property
    def verdict(self) -> Verdict:
        """Which model to use, and how far to trust it."""
        return reach_verdict(self.all_scores, self.comparisons, self.predictions, self.manifest)

    def save(self, folder: Path) -> None:
        """Write what `load_results` reads, and no report.

        Parameters
        ----------
        folder : an empty folder. `write_report` is the safe way to write over earlier results
        """
        (folder / "record").mkdir(parents=True, exist_ok=True)
        for name, file in _FILES.items():
            getattr(self, name).to_parquet(folder / file, index=False)
        manifest = json.loads(json.dumps(self.manifest, default=repr))
        write_json(manifest, folder / MANIFEST)
        write_json({name: checksum(part) for name, part in _parts(folder, manifest).items()}, folder / CHECKSUMS)


def _parts(folder: Path, manifest: dict[str, Any]) -> dict[str, Any]:
    return {MANIFEST: manifest} | {file: folder / file for file in _FILES.values()}


def load_results(folder: str | os.PathLike[str]) -> Results:
    """Open a stored run.

    Parameters
    ----------
    folder : one that `hvacbench run` or `write_report` wrote, in this release or an earlier one

    Returns
    -------
    Results : as they were measured. A folder that has been changed or damaged raises `InputError`
    """
    folder = Path(folder)
    with reading_record(folder, MANIFEST) as manifest:
        expected = read_json(folder / CHECKSUMS)
        for name, part in _parts(folder, manifest).items():
            require_unchanged(name, part, expected[name])
        return Results(manifest, **{name: pd.read_parquet(folder / file) for name, file in _FILES.items()})
