"""The hourly buildings on which forecasts are tried. Each table has time, temp and load on an unbroken grid."""

from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd
from harness import REAL_DATA


@dataclass(frozen=True)
class Case:
    """Models learn from the rows before `start`. From then on, every `every`th day is scored."""

    family: str
    name: str
    table: pd.DataFrame
    start: str
    every: int

    @property
    def issues(self) -> pd.Series:
        """True in the first hour of each scored day."""
        time = self.table["time"]
        return time.isin(pd.date_range(self.start, time.max(), freq=f"{self.every}D"))


def _on_the_hour(load: pd.Series, temp: pd.Series) -> pd.DataFrame:
    columns = {name: column[~column.index.duplicated()] for name, column in {"temp": temp, "load": load}.items()}
    return pd.DataFrame(columns).sort_index().asfreq("h").rename_axis("time").reset_index()


def _read(*paths: object) -> pd.DataFrame:
    return pd.concat(pd.read_csv(path, index_col=0, parse_dates=True) for path in sorted(map(str, paths)))


def cases() -> Iterator[Case]:
    for path in sorted((REAL_DATA / "portfolio" / "hourly").glob("*.csv")):
        table = _read(path)
        yield Case("Building Data Genome 2", path.stem, _on_the_hour(table["kwh"], table["temp_c"]), "2017-01-01", 5)
    archive = next((REAL_DATA / "published" / "EECi").glob("*/*"))
    temp = _read(*archive.glob("aux_data/*/processed_data/bedford/*.csv"))["air_temperature [degC]"]
    for folder in sorted(archive.glob("building_data/processed_data/*")):
        load = _read(*folder.glob("electricity/*.csv")).iloc[:, 0]
        yield Case("Cambridge", folder.name, _on_the_hour(load.where(load > 0), temp), "2018-01-01", 10)
    load, temp = (_read(REAL_DATA / "buildings" / f"school-hourly-{name}.csv").iloc[:, 0] for name in ("kwh", "temp"))
    yield Case("School", "school", _on_the_hour(load, temp), "2018-07-01", 5)
