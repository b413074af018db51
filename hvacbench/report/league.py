"""The report across a portfolio's sites."""

from functools import partial
from typing import TYPE_CHECKING

import pandas as pd

from hvacbench.analysis import ALPHA
from hvacbench.common import listed
from hvacbench.report.document import Block, Document, Figure, Section, Table, Text
from hvacbench.report.figures.league import critical_difference_inches, draw_critical_difference, draw_ratios
from hvacbench.report.plotting import list_inches

if TYPE_CHECKING:
    from hvacbench.experiment import League

_SITE_COLUMNS = {"site": "Site", "rows": "Rows", "protocol": "Protocol", "recommended": "Use"}
_SITE_COLUMNS |= {"cvrmse": "CV(RMSE) (%)", "r2": "R²", "rmse": "RMSE", "unit": "Unit"}
_MODEL_COLUMNS = {"model": "Model", "sites": "Sites", "wins": "Best at", "mean_rank": "Mean rank"}
_MODEL_COLUMNS |= {"rmse_ratio": "RMSE against the best"}
_PAIR_COLUMNS = {"model": "Model", "against": "Against", "sites": "Sites", "wins": "Lower at"}
_PAIR_COLUMNS |= {"change": "Median change (%)", "p": "p", "p_holm": "p (Holm)", "outcome": "Finding"}
PREDICTABILITY = (
    "The league of sites ranks predictability, not efficiency: a wasteful site with steady habits comes first."
)
TESTING = (
    "Each site counts once, whatever its size or unit (Demšar 2006). Friedman's test asks whether the models that ran "
    "at every site differ at all. Each pair then gets Wilcoxon's signed-rank test on the ratio of their RMSEs, at the "
    "sites that have both, with Holm's adjustment. The tests take the sites as independent, so several targets or "
    "machines of one plant are weaker evidence than they count for."
)


def _ranking(league: "League") -> list[Block]:
    models, errors = league.models, league.errors
    everywhere = models[models["sites"] == len(errors)]
    finding = "No model ran at every site, so compare them site by site."
    for top in everywhere.head(1).itertuples():
        finding = f"Of the models that ran at all {len(errors)} sites, {top.model} does best overall. "
        finding += f"It has the lowest RMSE at {top.wins} of them."
    note = "The last column is the geometric mean of its RMSE over each site's lowest. 1 would be best everywhere."
    note += " A model's rank is among those at its own sites." * (len(everywhere) < len(models))
    caption = "Each mark is one model at one site."
    ranked = league.ratios[list(models["model"])]
    return [
        Text(finding, "lead"),
        Table("league-models", "Models across sites", models.rename(columns=_MODEL_COLUMNS), note, in_terminal=True),
        Figure(
            "league",
            caption,
            partial(draw_ratios, ranked),
            list_inches(len(models)),
            title="Models compared across data sets",
        ),
    ]


def _friedman(league: "League") -> list[Block]:
    if (test := league.friedman) is None:
        return []
    ranks, critical = pd.Series(test.mean_ranks).sort_values(kind="stable"), test.critical_difference
    finding = (
        f"Across {len(league.errors)} sites, Friedman's test finds "
        f"{'that the models differ' if test.p < ALPHA else 'no clear difference between the models'} "
        f"(chi-squared {test.statistic:.2f}, df {len(ranks) - 1}, p = {test.p:.2g})."
    )
    if absent := [model for model in league.errors if model not in ranks]:
        finding += f" It leaves out {listed(absent)}, which did not run everywhere."
    caption = (
        "Critical-difference diagram: mean ranks, with the best on the left. A bar joins models that Nemenyi's test "
        "cannot tell apart at 5%. That test uses only the ranks, so the pairwise tests below may differ."
    )
    draw = partial(draw_critical_difference, ranks, critical)
    frame = ranks.rename_axis("Model").reset_index(name="Mean rank")
    return [
        Text(finding, "lead"),
        Figure("critical-difference", caption, draw, critical_difference_inches(ranks, critical), "Mean ranks"),
        Table("league-ranks", "Mean ranks of the models that ran at every site", frame, formats={"Mean rank": ".2f"}),
    ]


def _pair_table(name: str, title: str, pairs: pd.DataFrame, family: str, in_terminal: bool) -> Table:
    note = f'Holm\'s adjustment is over {family}. "Too few sites" means that even a win at each could not pass.'
    formats = {"Median change (%)": "+z,.1f", "p": ".2g", "p (Holm)": ".2g"}
    return Table(name, title, pairs[list(_PAIR_COLUMNS)].rename(columns=_PAIR_COLUMNS), note, formats, in_terminal)


def _differences(league: "League") -> list[Section]:
    pairs = league.comparisons
    if len(league.errors) < 2 or pairs.empty:
        return []
    blocks = [Text(TESTING), *_friedman(league)]
    if len(planned := pairs[pairs["planned"]]):
        blocks.append(_pair_table("league-planned", "Planned comparisons across sites", planned, "these alone", True))
    if len(others := pairs[~pairs["planned"]]):
        blocks.append(_pair_table("league-comparisons", "Pairs of models across sites", others, "all pairs", False))
    return [Section("Is the difference real?", blocks)]


def league_document(league: "League") -> Document:
    sites = league.sites
    ran = sites[sites["recommended"] != ""]
    faults = [Text(f"{standing.site}: {standing.error}", "warning") for standing in league.standings if standing.error]
    if ran.empty:
        return Document("Portfolio", [Section("Verdict", [Text("No site could be modelled.", "lead"), *faults])])
    note = "Each site's recommended model, on its most trusted protocol. Its own report is in the folder sites/."
    table = sites[list(_SITE_COLUMNS)].rename(columns=_SITE_COLUMNS)
    by_model = league.errors.reset_index(names="Site", allow_duplicates=True)
    details: list[Block] = [
        Text(PREDICTABILITY, "lead"),
        Table("league", "League of sites, best predicted first", table, note, in_terminal=True),
        Table("league-rmse", "RMSE of every model at every site, in the site's own unit", by_model),
    ]
    sections = [Section("Verdict", [*_ranking(league), *faults]), *_differences(league), Section("Sites", details)]
    return Document(f"Portfolio of {len(sites)} sites", sections, any(s.simulated for s in league.standings))
