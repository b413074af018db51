"""The report across a portfolio's sites."""

from functools import partial
from typing import TYPE_CHECKING

import pandas as pd

from hvacbench.report.document import Block, Document, Figure, Section, Table, Text
from hvacbench.report.plotting import label_inches, list_inches, looks, name_rows, panels, short_names

if TYPE_CHECKING:
    from matplotlib.figure import Figure as Canvas

    from hvacbench.experiment import League

_SITE_COLUMNS = {"site": "Site", "rows": "Rows", "protocol": "Protocol", "recommended": "Use"}
_SITE_COLUMNS |= {"cvrmse": "CV(RMSE) (%)", "r2": "R²", "rmse": "RMSE", "unit": "Unit"}
_MODEL_COLUMNS = {"model": "Model", "sites": "Sites", "wins": "Best at", "mean_rank": "Mean rank"}
_MODEL_COLUMNS |= {"rmse_ratio": "RMSE against the best"}


def _draw_ratios(ratios: pd.DataFrame, canvas: "Canvas") -> None:
    names = short_names(ratios.columns)
    [axes] = panels(canvas, left=label_inches(names), top=0.15)
    for row, (model, look) in enumerate(looks(ratios.columns).items()):
        axes.plot(ratios[model], [row] * len(ratios), linestyle="", marker=look.marker, color=look.colour, alpha=0.5)
    name_rows(axes, names, "RMSE as a multiple of the site's best")
    axes.set_xscale("log", base=2)
    axes.xaxis.set_major_formatter("{x:g}")


def _ranking(league: "League") -> list[Block]:
    models, errors = league.models, league.errors
    everywhere = models[models["sites"] == len(errors)]
    finding = "No model ran at every site, so compare them site by site."
    for top in everywhere.head(1).itertuples():
        finding = f"Of the models that ran at all {len(errors)} sites, {top.model} does best overall. "
        finding += f"It has the lowest RMSE at {top.wins} of them."
    note = "The last column is the geometric mean of its RMSE over each site's lowest. 1 would be best everywhere."
    caption = "Each mark is one model at one site."
    ranked = league.ratios[list(models["model"])]
    return [
        Text(finding, "lead"),
        Table("league-models", "Models across sites", models.rename(columns=_MODEL_COLUMNS), note, in_terminal=True),
        Figure(
            "league",
            caption,
            partial(_draw_ratios, ranked),
            list_inches(len(models)),
            title="Models compared across data sets",
        ),
    ]


def league_document(league: "League") -> Document:
    sites = league.sites
    ran = sites[sites["recommended"] != ""]
    faults = [Text(f"{standing.site}: {standing.error}", "warning") for standing in league.standings if standing.error]
    if ran.empty:
        return Document("Portfolio", [Section("Verdict", [Text("No site could be modelled.", "lead"), *faults])])
    note = "Each site's recommended model, on its most trusted protocol. Its own report is in the folder sites/."
    table = sites[list(_SITE_COLUMNS)].rename(columns=_SITE_COLUMNS)
    by_model = league.errors.reset_index(names="Site", allow_duplicates=True)
    details = [
        Table("league", "League of sites, best predicted first", table, note, in_terminal=True),
        Table("league-rmse", "RMSE of every model at every site, in the site's own unit", by_model),
    ]
    sections = [Section("Verdict", [*_ranking(league), *faults]), Section("Sites", details)]
    return Document(f"Portfolio of {len(sites)} sites", sections, any(s.simulated for s in league.standings))
