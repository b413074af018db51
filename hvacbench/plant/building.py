"""Monthly electricity use of campus buildings, from the three inputs of Lu et al. 2022.

The coefficients are plausible values for a teaching building with electric heating and cooling, fitted to nothing.
"""

import numpy as np
import pandas as pd
from scipy.special import ndtr

from hvacbench.arrays import FloatArray
from hvacbench.plant.climate import normal_temp_c

FLOOR_AREAS_M2 = {"north-hall": 18_000, "south-hall": 9_500}
PLANNED_AREA_M2 = 13_000

# Winter and summer vacations, first and last day. The winter one moves with the lunar new year.
VACATIONS = [
    ("2018-01-25", "2018-02-28"),
    ("2018-07-09", "2018-08-26"),
    ("2019-01-14", "2019-02-17"),
    ("2019-07-06", "2019-08-23"),
    ("2020-01-11", "2020-02-14"),
    ("2020-07-08", "2020-08-25"),
]

# kWh per m² and day; heating and cooling also per kelvin beyond their balance temperatures.
ALWAYS_ON, IN_USE, HEATING, COOLING = 0.035, 0.065, 0.007, 0.014
HEATS_BELOW_C, COOLS_ABOVE_C = 13.0, 21.0
USE_IN_VACATION = 0.3

DAY_TO_DAY_K = 3.0
MONTH_TO_MONTH_K = 1.0
RELATIVE_NOISE = 0.05  # Use that the three inputs do not explain.


def expected_kwh(table: pd.DataFrame) -> FloatArray:
    """The true mean use of simulated buildings.

    Parameters
    ----------
    table : with `month` (as "2018-01"), `floor_area_m2` [m²], `mean_temp_c` [°C] and `non_vacation_share` (0 to 1)

    Returns
    -------
    Each row's electricity use in its month [kWh], free of noise.
    """
    temp_c = table["mean_temp_c"].to_numpy()
    weather = HEATING * _degrees_a_day(HEATS_BELOW_C - temp_c) + COOLING * _degrees_a_day(temp_c - COOLS_ABOVE_C)
    use = USE_IN_VACATION + (1 - USE_IN_VACATION) * table["non_vacation_share"].to_numpy()
    days = pd.PeriodIndex(table["month"], freq="M").days_in_month.to_numpy()
    return table["floor_area_m2"].to_numpy() * days * (ALWAYS_ON + use * (IN_USE + weather))


def simulate_buildings(seed: int = 0) -> pd.DataFrame:
    """Two simulated buildings under the same weather through 2018 and 2019: Lu's 48 rows.

    Parameters
    ----------
    seed : of the weather and the noise

    Returns
    -------
    `building`, the columns that `expected_kwh` takes, the month's use as `kwh` [kWh], and `source`.
    """
    random = np.random.default_rng(seed)
    months = _normal_months(2018, 2019)
    months["mean_temp_c"] += random.normal(0, MONTH_TO_MONTH_K, len(months))
    table = pd.concat([_building(name, area, months) for name, area in FLOOR_AREAS_M2.items()], ignore_index=True)
    return table.assign(kwh=expected_kwh(table) * random.normal(1, RELATIVE_NOISE, len(table)), source="simulated")


def planned_building() -> pd.DataFrame:
    """The inputs for a third building's first year, in normal weather.

    Returns
    -------
    Twelve rows like those of `simulate_buildings`, without `kwh`.
    """
    return _building("planned-hall", PLANNED_AREA_M2, _normal_months(2020, 2020)).assign(source="simulated")


def _building(name: str, area_m2: int, months: pd.DataFrame) -> pd.DataFrame:
    columns = ["building", "month", "floor_area_m2", "mean_temp_c", "non_vacation_share"]
    return months.assign(building=name, floor_area_m2=area_m2)[columns]


def _normal_months(first_year: int, last_year: int) -> pd.DataFrame:
    days = pd.date_range(f"{first_year}-01-01", f"{last_year}-12-31")
    vacation = np.any([(days >= first) & (days <= last) for first, last in VACATIONS], axis=0)
    daily = {"month": days.strftime("%Y-%m"), "mean_temp_c": normal_temp_c(days), "non_vacation_share": ~vacation}
    return pd.DataFrame(daily).groupby("month", as_index=False).mean()


def _degrees_a_day(mean_excess_k: FloatArray) -> FloatArray:
    """Mean of max(excess, 0) over days that scatter normally: a mild month still has some cold days."""
    z = mean_excess_k / DAY_TO_DAY_K
    return DAY_TO_DAY_K * (z * ndtr(z) + np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi))
