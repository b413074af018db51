"""`what-if`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Option

from hvacbench.cli.console import show, write_document
from hvacbench.cli.options import Json, OutFolder
from hvacbench.cli.saved import InputFile, ModelFile, Prepare, Settings, described, reading_of, remedies_by_option
from hvacbench.common import InputError


def _deltas(shifts: list[str]) -> dict[str, float]:
    deltas: dict[str, float] = {}
    for text in shifts:
        name, _, delta = (part.strip() for part in text.rpartition("="))
        if name in deltas:
            raise InputError(f'--shift: "{name}" is given twice. Keep one.')
        try:
            deltas[name] = float(delta if name else "")
        except ValueError:
            raise InputError(f'--shift: "{text}" is not COLUMN=DELTA. Write it like chw_supply_c=1.5.') from None
    return deltas


def what_if(
    model: ModelFile,
    file: InputFile,
    shift: Annotated[
        list[str], Option(metavar="COLUMN=DELTA", help="Add DELTA to an input, in its own unit. May be repeated.")
    ],
    price: Annotated[float | None, Option(metavar="P", help="The price of one unit of energy.")] = None,
    prepare: Prepare = False,
    settings: Settings = None,
    out: OutFolder = None,
    as_json: Json = False,
) -> None:
    """Estimate the energy and money that a change would save or cost, with a 90% band."""
    from hvacbench.deployment import what_if
    from hvacbench.report import what_if_document
    from hvacbench.storage import require_inputs_kept

    deltas = _deltas(shift)
    if out:
        require_inputs_kept(out, [Path(model), file])
    with remedies_by_option():
        found = what_if(model, file, deltas, price, reading=reading_of(settings), prepare=prepare)
    names = ("rows", "before", "after", "unit", "summed", "fraction", "lower", "upper", "price", "cost", "notes")
    summary = described(found.model) | {name: getattr(found, name) for name in names}
    document = what_if_document(found)
    if out:
        write_document(document, out)
    show(document, summary | {"shifts": list(map(asdict, found.shifts)), "out": out}, as_json)
