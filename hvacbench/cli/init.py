"""`init`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from hvacbench.cli.check import summary_of
from hvacbench.cli.console import say, show
from hvacbench.cli.options import Json, as_typed
from hvacbench.common import InputError

Files = Annotated[list[str], Argument(metavar="FILE...", help="CSV, TSV, Excel or Parquet; or a folder or glob.")]


def init(
    files: Files,
    target: Annotated[str, Option(metavar="COLUMN", help="What to predict: a column, or a point in a long table.")],
    out: Annotated[Path | None, Option(metavar="CONFIG", help="Where to write. Default: FILE's name, here.")] = None,
    time: Annotated[
        list[str] | None, Option(metavar="COLUMN", help="The time column; twice for date and time.")
    ] = None,
    group: Annotated[str | None, Option(metavar="COLUMN", help="The column of buildings, meters or days.")] = None,
    sheet: Annotated[str | None, Option(metavar="NAME", help="The workbook's sheet.")] = None,
    header: Annotated[int | None, Option(metavar="LINE", help="The header's line; 0 if there is none.")] = None,
    date_order: Annotated[str | None, Option(metavar="dmy|mdy|ymd", help="How to read 01/02/03.")] = None,
    timezone: Annotated[str | None, Option(metavar="ZONE", help="The site's zone, such as America/Chicago.")] = None,
    year: Annotated[int | None, Option(metavar="YYYY", help="The year of stamps that have none.")] = None,
    encoding: Annotated[str | None, Option(metavar="NAME", help="The text encoding, such as gb18030.")] = None,
    decimal: Annotated[str | None, Option(metavar="MARK", help="The decimal mark: . or ,")] = None,
    missing: Annotated[list[str] | None, Option(metavar="WORD", help="A further word for no data.")] = None,
    as_json: Json = False,
) -> None:
    """Draft a commented config from a data file."""
    from hvacbench.drafting import init
    from hvacbench.report import draft_document

    reading = {"time": time, "group": group, "sheet": sheet, "header": header, "date_order": date_order}
    reading |= {"timezone": timezone, "year": year, "encoding": encoding, "decimal": decimal, "missing": missing}
    try:
        draft = init(files, target, out, **{key: v for key, v in reading.items() if v not in (None, [])})
    except InputError as error:
        key = (error.setting or "").removeprefix("data.")
        hint = f" With init, that is the option --{key.replace('_', '-')}." if key in reading else ""
        raise InputError(f"{error}{hint}", error.setting) from error.__cause__
    command = f"hvacbench {'check' if draft.checked.splits.empty else 'run'} {as_typed(draft.path)}"
    summary = {"config": draft.path, "text": draft.text, "left_out": draft.left_out, "next": command}
    show(draft_document(draft), summary | summary_of(draft.checked), as_json)
    say(f"Wrote {draft.path}. Next: {command}")
