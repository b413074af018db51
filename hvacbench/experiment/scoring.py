"""Predictions to scores."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from hvacbench.analysis import METRICS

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


def fold_scores(predictions: pd.DataFrame, fits: pd.DataFrame) -> pd.DataFrame:
    scores = fits.merge(_scored(predictions, SPLIT), on=SPLIT, how="left")
    return scores[[*SPLIT, *METRICS, "train_rows", "test_rows", "seconds"]]


def pooled_scores(predictions: pd.DataFrame, fits: pd.DataFrame) -> pd.DataFrame:
    """Pool each repeat's folds, so that tiny folds cannot distort R², then average the repeats."""
    keys = SPLIT[:2]
    pooled = _scored(predictions, SPLIT[:3]).groupby(keys)[list(METRICS)].mean(skipna=False)
    scores = fits.groupby(keys, sort=False)[["seconds"]].mean().join(pooled).reset_index()
    failed = scores["model"].isin(fits.loc[fits["error"] != "", "model"])
    return scores[[*keys, *METRICS, "seconds"]].assign(status=np.where(failed, "failed", "ok"))


def with_metrics(scores: pd.DataFrame, metrics: Sequence[str]) -> pd.DataFrame:
    """The table with only these metrics, in this order, after the columns that say whose they are."""
    others = [column for column in scores if column not in METRICS]
    return scores[[*(c for c in others if c in SPLIT), *metrics, *(c for c in others if c not in SPLIT)]]
