"""Many sites' results in one table. Sites differ in size and unit, so they are compared by CV(RMSE)."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from hvacbench.experiment.results import Results
from hvacbench.storage import FORMAT, LEAGUE, checksum, reading_record, require_unchanged, write_json


@dataclass(frozen=True)
class Standing:
    """One site's line in the league. A site that could not be run has only a name and an error."""

    site: str
    folder: str = ""
    error: str = ""
    rows: int = 0
    protocol: str = ""
    recommended: str = ""
    unit: str = ""
    simulated: bool = False
    scores: dict[str, float] = field(default_factory=dict)
    """The recommended model's metrics."""
    rmse: dict[str, float] = field(default_factory=dict)
    """Every model's RMSE, under the protocol that the recommendation rests on."""

    @classmethod
    def of(cls, site: str, folder: str, results: Results) -> "Standing":
        verdict, manifest, scores = results.verdict, results.manifest, results.all_scores
        trusted = scores[scores["protocol"] == verdict.protocol].dropna(subset="rmse")
        return cls(
            site=site,
            folder=folder,
            error="; ".join(f"{label} failed: {error}" for label, error in results.failures.items()),
            rows=len(results.data),
            protocol=verdict.protocol,
            recommended=verdict.model or "",
            unit=manifest["units"].get(manifest["target"], ""),
            simulated=manifest["simulated"],
            scores=verdict.scores,
            rmse=dict(zip(trusted["model"], trusted["rmse"], strict=True)),
        )


@dataclass(frozen=True)
class League:
    """Many sites' results, side by side.

    Attributes
    ----------
    standings : for each site, its name, folder, error, rows, protocol, recommended model, unit and scores
    """

    standings: list[Standing]

    @property
    def sites(self) -> pd.DataFrame:
        """site, rows, protocol, recommended, cvrmse [%], r2, rmse [unit], unit, error: the best predicted first."""
        rows = [asdict(standing) | {"rmse": np.nan} | standing.scores for standing in self.standings]
        columns = ["site", "rows", "protocol", "recommended", "cvrmse", "r2", "rmse", "unit", "error"]
        return pd.DataFrame(rows, columns=columns).sort_values("cvrmse", kind="stable", ignore_index=True)

    @property
    def errors(self) -> pd.DataFrame:
        """RMSE [each site's unit], with a row for each site that ran and a column for each model."""
        return pd.DataFrame.from_dict({s.site: s.rmse for s in self.standings if s.rmse}, "index", dtype=float)

    @property
    def ratios(self) -> pd.DataFrame:
        """`errors` as multiples of each site's lowest. Where that is zero, only the exact models have one."""
        errors = self.errors
        best = errors.min(axis=1)
        return errors.div(best.where(best > 0), axis=0).mask(errors == 0, 1.0)

    @property
    def models(self) -> pd.DataFrame:
        """model, sites, wins, mean_rank, rmse_ratio (to each site's best, as a geometric mean): the lowest first."""
        errors = self.errors
        columns = {
            "sites": errors.count(),
            "wins": pd.Series([s.recommended for s in self.standings]).value_counts().reindex(errors.columns).fillna(0),
            "mean_rank": errors.rank(axis=1).mean(),
            "rmse_ratio": np.exp(np.log(self.ratios).mean()),
        }
        table = pd.DataFrame(columns).astype({"wins": int}).rename_axis("model").reset_index()
        return table.sort_values("rmse_ratio", kind="stable", ignore_index=True)

    def save(self, folder: Path) -> None:
        """Write league.json, and no report.

        Parameters
        ----------
        folder : an empty folder. `write_report` is the safe way to write over earlier results
        """
        written = json.dumps([asdict(standing) for standing in self.standings])
        standings = json.loads(written, parse_constant=lambda _: None)  # JSON has no NaN.
        write_json({"format": FORMAT, "sha256": checksum(standings), "standings": standings}, folder / LEAGUE)


def _standing(stored: dict[str, Any]) -> Standing:
    figures = {key: pd.Series(stored[key], dtype=float).to_dict() for key in ("scores", "rmse")}
    return Standing(**stored | figures)


def load_league(folder: Path) -> League:
    with reading_record(folder, LEAGUE) as record:
        require_unchanged(LEAGUE, record["standings"], record["sha256"])
        return League(list(map(_standing, record["standings"])))
