"""One table as a file for LaTeX's \\input."""

import re

from hvacbench.report.cells import Column, cells_of
from hvacbench.report.document import SIMULATED, Table

ROWS_PER_PAGE = 40
SENTENCE = 45
"""A column with more characters than this wraps."""
ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "#$%&_{}"}
    | {character: f"{{{character}}}" for character in "[]*"}  # At the start of a row, these would be read as options.
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "`": r"\textasciigrave{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", '"': r"\texttt{\char34}"}
    | {"²": r"\textsuperscript{2}", "³": r"\textsuperscript{3}", "₂": r"\textsubscript{2}", "…": r"\dots{}"}
    | {"°": r"\textdegree{}", "℃": r"\textdegree{}C", "℉": r"\textdegree{}F", "–": r"\textendash{}"}
    | {"±": r"$\pm$", "×": r"$\times$", "·": r"$\cdot$", "−": "$-$", "≥": r"$\geq$", "≤": r"$\leq$"}
    | {"Δ": r"$\Delta$", "η": r"$\eta$", "μ": r"$\mu$", "µ": r"$\mu$", "ρ": r"$\rho$", "φ": r"$\varphi$"}
)
MINUS = re.compile(r"(?<![^\s(])-(?=\d)")
LIGATURE = re.compile(r"([-',])(?=\1)")


def escape(text: str) -> str:
    return LIGATURE.sub(r"\1{}", MINUS.sub("−", text).translate(ESCAPES))


def _alignment(column: Column) -> str:
    if column.numeric:
        return "r"
    return r"p{0.5\linewidth}" if max(map(len, column.cells), default=0) > SENTENCE else "l"


def _row(cells: tuple[str, ...]) -> str:
    return " & ".join(map(escape, cells)) + r" \\"


def latex_table(table: Table, simulated: bool) -> str:
    """A booktabs table that shrinks to the text's width and continues in further floats when it is long."""
    cells = cells_of(table)
    rows, lines = cells.rows, []
    note = f"{cells.note} {SIMULATED if simulated else ''}".strip()
    for start in range(0, max(len(rows), 1), ROWS_PER_PAGE):
        caption = rf"\caption{{{escape(cells.title)}}}\label{{tab:{table.name}}}"
        lines += [
            r"\begin{table}[htbp]",
            r"\centering\small",
            rf"Table~\ref{{tab:{table.name}}}, continued\par" if start else caption,
            r"\smallskip\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}{{{''.join(map(_alignment, cells.columns))}}}",
            r"\toprule",
            _row(tuple(column.header for column in cells.columns)),
            r"\midrule",
            *map(_row, rows[start : start + ROWS_PER_PAGE]),
            r"\bottomrule",
            r"\end{tabular}}",
            *([rf"\par\smallskip{{\footnotesize {escape(note)}\par}}"] if note else []),
            r"\end{table}",
        ]
    body = "\n".join(lines) + "\n"
    beyond_latin = max(body) > "\u017f"
    return (
        r"% Needs \usepackage{booktabs,graphicx}"
        + (", and xelatex (with ctex for Chinese)" * beyond_latin)
        + f".\n{body}"
    )
