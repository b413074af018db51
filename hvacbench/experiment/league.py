"""Many sites' results in one table. Sites differ in size and unit, so they are compared by CV(RMSE)."""

import json
from dataclasses import asdict, dataclass, field
from functools import cached_property
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from hvacbench.analysis import ALPHA, RankTest, friedman_test, holm, signed_rank_test
from hvacbench.arrays import FloatArray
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
    planned: list[list[str]] = field(default_factory=list)
    """The pairs of its `validation.compare`."""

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
            planned=manifest.get("planned", []),
        )


def _contest(own: FloatArray, other: FloatArray) -> list[float]:
    """Sites, wins, the median change [%], the sum of signed ranks, and p."""
    change = pd.Series(100 * (own / np.where(other > 0, other, np.nan) - 1)).dropna().median()
    return [len(own), int(np.sum(own < other)), change, *signed_rank_test(own, other)]


@dataclass(frozen=True)
class League:
    """Many sites' results, side by side.

    Attributes
    ----------
    standings : for each site, its name, folder, error, rows, protocol, recommended model, unit and scores
    results : from `run` on several targets, the `Results` of each target that ran; otherwise empty
    """

    standings: list[Standing]
    results: dict[str, Results] = field(default_factory=dict, repr=False, compare=False)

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

    @cached_property
    def friedman(self) -> RankTest | None:
        """mean_ranks, statistic, p and critical_difference of the models that ran at every site.

        None with fewer than two such models, or two sites.
        """
        errors = self.errors.dropna(axis=1)
        return friedman_test(errors.to_numpy(), list(errors)) if min(errors.shape) > 1 else None

    @cached_property
    def comparisons(self) -> pd.DataFrame:
        """model, against, sites, wins, change, p, p_holm, outcome, planned: Wilcoxon's test of each pair of models.

        A pair is tested on the sites that have both. `wins` counts those at which `model` has the lower RMSE, and
        `change` is the median change in RMSE [% of `against`]. A pair is `planned` if all those sites plan it. Planned
        pairs share Holm's adjustment only with each other. `outcome` is better, worse, no clear difference or too few
        sites.
        """
        errors, plans = self.errors, {s.site: list(map(tuple, s.planned)) for s in self.standings}
        named, rows = {pair for plan in plans.values() for pair in plan}, []
        for pair in combinations(self.models["model"], 2):
            pair = pair[::-1] if pair[::-1] in named else pair
            if len(shared := errors[list(pair)].dropna()):
                planned = all(pair in plans[site] or pair[::-1] in plans[site] for site in shared.index)
                rows.append([*pair, *_contest(*shared.to_numpy().T), planned])
        table = pd.DataFrame(rows, columns=["model", "against", "sites", "wins", "change", "lead", "p", "planned"])
        p, planned = table["p"].to_numpy(float), table["planned"].to_numpy(bool)
        adjusted = holm(p)
        adjusted[planned] = holm(p[planned])
        # Winning at every site gives the lowest p that the test has.
        too_few = 2.0 ** (1 - table["sites"].to_numpy(float)) * np.where(planned, planned.sum(), len(p)) >= ALPHA
        cases = [(adjusted < ALPHA) & (table["lead"].to_numpy(float) < 0), adjusted < ALPHA, too_few]
        outcome = np.select(cases, ["better", "worse", "too few sites"], "no clear difference")
        return table.drop(columns=["lead", "planned"]).assign(p_holm=adjusted, outcome=outcome, planned=planned)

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
