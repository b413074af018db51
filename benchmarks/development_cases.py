"""The wider set of tables on which the ensemble's design is chosen. Long ones are thinned, to keep the fits quick."""

from functools import partial

import numpy as np
import pandas as pd
from accuracy_cases import PLANT_ROLES, Case, Table, beyond_tests, building_table, cambridge_table, plant
from harness import REAL_DATA
from scipy.signal import lfilter

from hvacbench.analysis import shuffled_folds, stretch_folds
from hvacbench.plant import simulate_chiller
from hvacbench.plant.curves import RatedCurves, biquadratic, doe2_kw

SEED = 77
MOST_ROWS = 1400
MACHINES = 8
CELSIUS = {"load": "load_kw", "chw_supply": "chw_supply_c", "cw_supply": "cw_supply_c"}


def published(pattern):
    return sorted((REAL_DATA / "published").rglob(pattern))


def thinned(rows):
    return rows[:: -(-len(rows) // MOST_ROWS)].reset_index(drop=True)


def rated_machines(count, seed=SEED):
    """Machines of the EnergyPlus data sets, drawn at random: half water-cooled, half air-cooled."""
    machines = pd.read_csv(REAL_DATA / "curves" / "energyplus-chillers.csv").query("model == 'eir'")
    machines["capacity_w"] = pd.to_numeric(machines["capacity_w"], errors="coerce")  # A few are left to be autosized.
    machines = machines.dropna(subset="capacity_w")
    return [row for _, row in machines.groupby("file").sample(count // 2, random_state=seed).iterrows()]


def rated_curves(machine):
    def coefficients(curve, count):
        return tuple(machine[f"{curve}_c{number + 1}"] for number in range(count))

    return RatedCurves(
        coefficients("capft", 6), coefficients("eirft", 6), coefficients("eirfplr", 3), machine["min_unloading"]
    )


def wandering(rng, rows, hours):
    """An hourly standard normal series that forgets its past with this time constant."""
    memory = np.exp(-1 / hours)
    return lfilter([np.sqrt(1 - memory**2)], [1, -memory], rng.normal(size=rows + 500))[500:]


def between(low, high, score):
    return low + (high - low) / (1 + np.exp(-score))


def simulated_log(machine, rows=1000, seed=SEED):
    """An hourly log within the machine's limits. Load follows the weather, sensors are noisy and efficiency drifts."""
    rng = np.random.default_rng(seed)
    wander = partial(wandering, rng, rows)
    curves = rated_curves(machine)
    weather = 0.8 * wander(60) + 0.9 * np.sin(np.arange(rows) * np.pi / 12)
    chilled = between(machine["eirft_xmin"], machine["eirft_xmax"], 0.8 * wander(100))
    condenser = between(machine["eirft_ymin"], machine["eirft_ymax"], weather + 0.4 * wander(10))
    rated_kw = machine["capacity_w"] / 1000
    capacity = rated_kw * biquadratic(curves.capft, chilled, condenser)
    load = np.minimum(rated_kw * between(0.12, 0.95, 0.7 * weather + 0.7 * wander(5)), 0.999 * capacity)
    power = doe2_kw(load, chilled, condenser, rated_kw=rated_kw, rated_cop=machine["cop"], curves=curves)
    return pd.DataFrame(
        {
            "load_kw": load * rng.normal(1, 0.02, rows),
            "chw_supply_c": chilled + rng.normal(0, 0.1, rows),
            "cw_supply_c": condenser + rng.normal(0, 0.1, rows),
            "kw": power * (1 + 0.01 * wander(100) + rng.normal(0, 0.015, rows)),
        }
    )


def _vanderbilt(number):
    rows = pd.read_csv(published(f"ESB Chiller {number}.csv")[0]).query("PowChi > 0 and Tons > 0").dropna()
    watts, kelvins = rows.filter(regex="^Pow|Tons") / 1000, rows.filter(like="Temp") - 273.15
    return thinned(pd.concat([watts, kelvins, rows["PerHumidity"]], axis=1))


def _laboratory_days():
    files = [*sorted((REAL_DATA / "ibal-raw").glob("*/*/*/data.csv")), *published("data.csv")]
    return [pd.read_csv(file).iloc[:, 1:37] for file in files]


def _laboratory_means(running):
    """Five-minute means of the IBAL laboratory's logs, where `running` holds in each minute."""
    means = [
        day.groupby(day.index // 5).mean()[day.eval(running).groupby(day.index // 5).all()]
        for day in _laboratory_days()
    ]
    return thinned(pd.concat(means).drop_duplicates())


def measured_chillers():
    """The three plants, and other machines, targets and sets of inputs from their sources."""
    for name in PLANT_ROLES:
        table = plant(name)
        yield Table(name, thinned(table.inputs), thinned(table.target), table.roles, table.units)
    water = {"load": "Tons", "chw_supply": "TempEvapOut", "cw_supply": "TempCondIn"}
    air = {"load": "Tons", "chw_supply": "TempEvapOut", "outdoor": "TempAmbient"}
    first, second = _vanderbilt(1), _vanderbilt(2)
    yield Table("esb 1, compressor", first[[*water.values(), "TempEvapIn", "TempCondOut"]], first["PowChi"], water)
    yield Table("esb 2, compressor", second[list(water.values())], second["PowChi"], water)
    yield Table("esb 1, with towers", first[[*air.values(), "TempWetbulb"]], first["PowIn"], air)
    table = plant("ibal")
    yield Table("ibal, three inputs", thinned(table.inputs[list(CELSIUS.values())]), thinned(table.target), CELSIUS)
    rows = _laboratory_means("ch2_power > 1000 and ch1_power < 500 and ch2_f_e > 5 and ch2_f_c > 5")
    celsius = (rows[["ch2_e_out_rtd", "ch1_e_in_rtd", "pump4_out_rtd"]] - 32) / 1.8
    inputs = celsius.set_axis(["chw_supply_c", "chw_return_c", "cw_supply_c"], axis=1)
    inputs["load_kw"] = 0.2641 * rows["ch2_f_e"] * (inputs["chw_return_c"] - inputs["chw_supply_c"])  # From US gal/min.
    yield Table("ibal chiller 2", inputs, rows["ch2_power"] / 1000, CELSIUS)


def simulated_chillers():
    for number, machine in enumerate(rated_machines(MACHINES)):
        log = simulated_log(machine, seed=SEED + number)
        yield Table(f"machine {number}", log.iloc[:, :3], log["kw"], CELSIUS)
    log = simulate_chiller(seed=SEED)
    yield Table("simulated plant", log.iloc[:, 1:8], log["total_kw"], CELSIUS)


def other_equipment():
    boiler = thinned(pd.read_csv(REAL_DATA / "exports" / "niagara-boiler-plant.csv"))
    yield Table("boiler plant", boiler.filter(regex="HWS|HWR|Flow"), boiler.filter(like="FireRate").sum(axis=1))
    boiler = thinned(pd.read_excel(published("Boiler-Historical-Data.xlsx")[0]))
    yield Table("gas boiler", boiler.iloc[:, 1:], boiler.iloc[:, 0])
    rows = _laboratory_means("ch1_power + ch2_power > 2000")
    inputs = rows[["oa_temp_sim", "oa_w_sim", "sl_f", "pump3_out_rtd", "pump4_out_rtd", "oau_rh"]]
    yield Table("laboratory", inputs, rows.filter(like="_power").sum(axis=1))
    for file in published("combined_Room*.csv"):
        rows = thinned(pd.read_csv(file).dropna(subset="chilled_water_energy"))
        inputs = rows.filter(regex="^air_temp|dry_bulb|solar|outdoor_rel|occupant_count|fan_speed").ffill()
        yield Table(file.stem, inputs, rows["chilled_water_energy"])


def _dated(name, rows, *calendar):
    time = pd.to_datetime(rows["time"]).dt
    return Table(name, rows.filter(like="_c").assign(**{part: getattr(time, part) for part in calendar}), rows["kwh"])


def _meters(file, count):
    rows = pd.read_csv(REAL_DATA / "portfolio" / file).dropna()
    chosen = np.random.default_rng(SEED).choice(rows["building"].unique(), count, replace=False)
    return [(name, rows[rows["building"] == name]) for name in chosen]


def daily_meters():
    for file in ["bdg2-daily.csv", "cambridge-daily.csv", "cambridge-gas-daily.csv"]:
        yield from (_dated(f"{file} {name}", rows, "day_of_week", "month") for name, rows in _meters(file, 2))


def hourly_meters():
    for file in sorted((REAL_DATA / "portfolio" / "hourly").glob("*.csv"))[::5]:
        yield _dated(file.stem, pd.read_csv(file).dropna()[:8760:5], "hour", "day_of_week")


def small_tables():
    tower = pd.concat(map(pd.read_csv, published("wct_exp*_exp.csv")))
    yield Table("cooling tower", tower[["Tamb", "HR", "Tin", "q", "w_fan"]], tower["Tout"])
    for name, rows in [
        ("campus", building_table("campus-monthly.csv")),
        ("four", cambridge_table().query("year == 2015")[:48]),
    ]:
        yield Table(name, rows[["mean_temp_c", "floor_area_m2", "non_vacation_share"]], rows["kwh"])
    for file in ["bdg2-daily.csv", "cambridge-gas-daily.csv"]:
        yield from (_dated(f"{name}, half", rows[:365:2], "day_of_week") for name, rows in _meters(file, 3))
    for name, rows in _meters("cambridge-daily.csv", 12):
        months = rows.groupby(rows["time"].str[:7])[["temp_c", "kwh"]].mean()
        yield Table(f"{name}, monthly", months[["temp_c"]], months["kwh"])


def portfolios():
    """Several meters in one table, whose last third is tested."""
    for file in ["bdg2-daily.csv", "cambridge-daily.csv", "cambridge-gas-daily.csv"]:
        rows = pd.concat(rows for _, rows in _meters(file, 16))
        rows = rows.groupby(["building", rows["time"].str[:7]])[["temp_c", "kwh"]].mean().reset_index()
        inputs = pd.get_dummies(rows[["building", "temp_c"]], prefix_sep="=")
        time = pd.to_datetime(rows["time"])
        table = Table(file, inputs, rows["kwh"], meter="building", time=time)
        yield table.case("Portfolios", [time > time.quantile(2 / 3)])


def _shuffled(table, folds, used):
    numbers = shuffled_folds(len(table.target), folds, np.random.default_rng(SEED))
    return [numbers == fold for fold in range(used)]


def _blocked(table, stretches=3):
    return [stretch_folds(len(table.target), stretches, 3) == fold for fold in range(3)]


def _corrupted(table):
    """With one training reading a thousand times too high, and two that dropped to zero."""
    tested = _shuffled(table, 4, 1)[0]
    target = table.target.to_numpy(float).copy()
    target[np.random.default_rng(SEED).choice(np.flatnonzero(~tested), 3, replace=False)] *= [1000, 0, 0]
    return Table(table.name, table.inputs, pd.Series(target), table.roles, table.units).case(
        "Corrupt readings", [tested]
    )


def _with_monday_peaks(table):
    peak = (table.inputs["day_of_week"] == 0) & (table.inputs["hour"] == 6)
    return Table(table.name, table.inputs, table.target + 3 * table.target.mean() * peak)


def development_cases() -> list[Case]:
    measured, simulated, equipment = list(measured_chillers()), list(simulated_chillers()), list(other_equipment())
    small, designs = list(small_tables()), building_table("enb2012.xlsx")
    cases = []
    for group, tables in [("Chillers, beyond", measured), ("Simulated, beyond", simulated)]:
        cases += [table.case(group, [test], way) for table in tables for way, test in beyond_tests(table).items()]
    cases += [table.case("Chillers, blocked", _blocked(table)) for table in measured]
    cases += [table.case("Other equipment, blocked", _blocked(table)) for table in equipment]
    cases += [table.case("Plants, shuffled", _shuffled(table, 3, 1)) for table in measured + equipment]
    cases += [table.case("Buildings", _blocked(table, 12)[:2]) for table in [*daily_meters(), *hourly_meters()]]
    cases += [_with_monday_peaks(table).case("Scheduled peaks", _blocked(table, 12)[:2]) for table in hourly_meters()]
    for target in ["Y1", "Y2"]:
        table = Table(f"enb2012 {target}", designs.iloc[:, :8], designs[target])
        cases.append(table.case("Designs", _shuffled(table, 5, 2)))
    cases += [
        table.case("Small tables", _blocked(table, 6) if "," in table.name else _shuffled(table, 6, 6))
        for table in small
    ]
    return [*cases, *portfolios(), *map(_corrupted, [measured[0], simulated[0], simulated[-1], small[0], small[3]])]
