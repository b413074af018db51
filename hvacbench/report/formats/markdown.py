"""report.md, in the Markdown that GitHub shows."""

import re
from collections.abc import Mapping

from hvacbench.common import printable
from hvacbench.report.cells import cells_of
from hvacbench.report.document import SIMULATED, Block, Document, Figure, Listing, Table
from hvacbench.report.formats.pictures import Picture

MARKUP = re.compile(r"[\\`*\[\]|$~#]|(?<![^\W_])_|_(?![^\W_])")
"""An underscore between two letters is no emphasis, and is left as it is so that the source stays readable."""
LIST_OR_RULE = re.compile(r"^(\d+(?=[.)](?: |$))|(?=[-+=]))")


def escape(text: str) -> str:
    text = MARKUP.sub(r"\\\g<0>", printable(text).strip())
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def _paragraph(text: str) -> str:
    return LIST_OR_RULE.sub(r"\1\\", escape(text))


def _table(table: Table) -> str:
    cells = cells_of(table)
    rows = [
        [escape(column.header) for column in cells.columns],
        ["--:" if column.numeric else "---" for column in cells.columns],
        *([escape(cell) for cell in row] for row in cells.rows),
    ]
    grid = "\n".join(f"| {' | '.join(row)} |" for row in rows)
    return f"### {escape(cells.title)}\n\n{grid}\n\n{_paragraph(cells.note)}".rstrip()


def _block(block: Block, pictures: Mapping[str, Picture]) -> str:
    if isinstance(block, Table):
        return _table(block)
    if isinstance(block, Figure):
        link = f"figures/{block.name}.{pictures[block.name].for_pages}"
        return f"![{escape(block.name)}]({link})\n\n{_paragraph(block.caption)}"
    if isinstance(block, Listing):
        return "\n".join(f"    {printable(line)}" for line in block.text.splitlines())
    return f"> **Warning:** {escape(block.text)}" if block.tone == "warning" else _paragraph(block.text)


def markdown_page(document: Document, pictures: Mapping[str, Picture]) -> str:
    parts = [f"# {escape(document.title)}", *([f"**{SIMULATED}**"] if document.simulated else [])]
    for section in document.sections:
        parts += [f"## {escape(section.title)}", *(_block(block, pictures) for block in section.blocks)]
    return "\n\n".join(parts) + "\n"
