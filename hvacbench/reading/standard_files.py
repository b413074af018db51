"""Formats whose columns are fixed by a standard and not by a header: EPW weather, and NEM12 meter data."""

import datetime as dt
from collections.abc import Collection, Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hvacbench.common import InputError
from hvacbench.reading.grids import Block, Grid
from hvacbench.reading.headers import Layout, find_layout

_EPW_TITLE_LINES, _EPW_ZONE_FIELD = 8, 8
_EPW_FIELDS = """year; month; day; hour ending; minutes; data flags; dry bulb (°C) 99.9; dew point (°C) 99.9;
    relative humidity (%) 999; pressure (Pa) 999999; extraterrestrial horizontal (W/m²) 9999;
    extraterrestrial normal (W/m²) 9999; sky infrared (W/m²) 9999; global horizontal (W/m²) 9999;
    direct normal (W/m²) 9999; diffuse horizontal (W/m²) 9999; global illuminance (lux) 999999;
    direct illuminance (lux) 999999; diffuse illuminance (lux) 999999; zenith luminance 9999; wind direction 999;
    wind speed (m/s) 999; sky cover 99; opaque sky cover 99; visibility (km) 9999; ceiling (m) 99999; weather flag;
    weather flags; precipitable water (mm) 999; aerosol depth 0.999; snow depth 999; days since snow 99; albedo 999;
    rain depth (mm) 999; rain hours 99"""
"""Each field's name, and its code for no data. An hour's radiation in Wh/m² is its mean in W/m²."""


def refuse_nem12(head: Block) -> None:
    if [str(column[0]).upper() for column in head.columns[:2]] in (["100", "NEM12"], ["100", "NEM13"]):
        raise InputError(
            "this is a NEM12 or NEM13 meter data file, which is not read. Ask the retailer for a plain CSV, with one "
            "row per interval or per day."
        )


def epw_table(grid: Grid, head: Block, year: int | None) -> tuple[Grid, Layout] | None:
    """An EPW file's table. A typical year takes each month from another year, so `year` replaces them all."""
    titles = [row[0] for row in head.take(np.arange(min(_EPW_TITLE_LINES, len(head.lines) - 1))).rows()]
    if titles[:1] != ["LOCATION"] or titles[_EPW_TITLE_LINES - 1 :] != ["DATA PERIODS"]:
        return None
    fields = [field.strip() for field in _EPW_FIELDS.split(";")]
    names = [field.rstrip("0123456789. ") for field in fields]
    codes = [field.removeprefix(name).strip() for field, name in zip(fields, names, strict=True)]

    def blocks(_numeric: Collection[int] = ()) -> Iterator[Block]:
        for block in grid.blocks(()):
            block = block.take(np.flatnonzero(block.lines > _EPW_TITLE_LINES))
            columns = [
                pc.if_else(pc.match_substring_regex(cells, rf"^ *{code.replace('.', '[.]')}(\.0*)? *$"), "", cells)
                for cells, code in zip(block.columns, codes, strict=False)
            ]
            if year:
                columns[0] = pa.chunked_array([np.where(np.asarray(columns[0]) == "", "", str(year))])
            yield Block(columns, block.lines)

    layout, hours = find_layout(next(blocks()), 0, ()), head.columns[_EPW_ZONE_FIELD][0].as_py()
    try:
        zone = dt.timezone(dt.timedelta(hours=float(hours)))
    except (ValueError, TypeError, OverflowError):
        raise InputError(f'line 1: "{hours}" is no time zone of an EPW file. Correct it.') from None
    return replace(grid, blocks=blocks), replace(layout, names=names[: len(layout.names)], zone=zone)
