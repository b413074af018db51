"""A column of foreign dates after Excel has opened it: some real dates with day and month swapped, some text."""

import numpy as np
import pandas as pd

from hvacbench.dataset.dates import UnreadableStamp
from hvacbench.dataset.table import Finding


def _reversals(wall: np.ndarray) -> int:
    steps = np.diff(wall[~np.isnat(wall)].astype("datetime64[D]")).astype(int)
    return int(min((steps < 0).sum(), (steps > 0).sum()))


def unswapped(wall: np.ndarray, is_text: np.ndarray, findings: list[Finding]) -> np.ndarray:
    """Undo what Excel does to foreign dates: it converts those up to the 12th, swapped, and leaves the rest as text."""
    is_real = ~is_text & ~np.isnat(wall)
    if not is_text.any() or not is_real.any():
        return wall
    real = pd.DatetimeIndex(wall[is_real])
    if real.day.max() > 12 or (real.day == real.month).all():
        return wall
    repaired = wall.copy()
    months = ((real.year - 1970) * 12 + real.day - 1).to_numpy().astype("datetime64[M]")
    repaired[is_real] = months + (real.month - 1).to_numpy().astype("timedelta64[D]") + (real - real.normalize())

    def disorder(stamps: np.ndarray) -> tuple[int, np.timedelta64]:
        return _reversals(stamps), np.nanmax(stamps) - np.nanmin(stamps)

    if disorder(repaired) >= disorder(wall):
        return wall
    changed = is_real & (repaired != wall)
    if _reversals(repaired) and _reversals(repaired) >= _reversals(wall):
        cause = "is a real date among dates left as text, so Excel may have swapped its day and month."
        raise UnreadableStamp(int(np.argmax(changed)), f"{cause} Use the export as it was before Excel opened it.")
    message = (
        f"Excel had swapped day and month in {changed.sum():,} dates, leaving those after the 12th as text. "
        "They were swapped back, which puts the rows in order."
    )
    findings.append(Finding("swapped_dates", message, rows=int(changed.sum())))
    return repaired
