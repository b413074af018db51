"""Units as the trade spells them: in a header, a units row, a cell, a name or `data.units`.

The spellings are ours, and every conversion is Pint's. Pint takes 0.2 s to load, so it loads at the first conversion.
"""

import re
import unicodedata
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

from hvacbench.arrays import FloatArray


@dataclass(frozen=True)
class _Unit:
    symbol: str
    pint: str
    measures: str


# What each group measures; then for each symbol, Pint's name (- if it converts to nothing) and its other spellings.
_SIMPLE = {
    "energy": """Wh watt_hour; kWh kilowatt_hour kwhs 千瓦时; MWh megawatt_hour; GWh gigawatt_hour;
        J joule joule joules; kJ kilojoule kilojoule kilojoules; MJ megajoule megajoule megajoules;
        GJ gigajoule gigajoule gigajoules; TJ terajoule; Btu Btu_it btus; kBtu kiloBtu_it kbtus; MBtu - mbtus;
        MMBtu megaBtu_it mmbtus; therm 1e5*Btu_it therms thm; Dth megaBtu_it dekatherm dekatherms decatherm decatherms;
        kcal kilocal_it kilocalorie kilocalories; Mcal megacal_it; Gcal gigacal_it""",
    "power": """W watt watt watts; kW kilowatt kilowatt kilowatts kwe kwel kwth 千瓦; MW megawatt megawatt megawatts;
        GW gigawatt gigawatt gigawatts; hp horsepower horsepower;
        ton refrigeration_ton tons tr tonref tonsref tonsofrefrigeration;
        RT refrigeration_ton usrt 冷吨; MBH kiloBtu_it/hour; VA apparent; kVA kiloapparent; MVA megaapparent;
        var reactive; kvar kiloreactive; Mvar megareactive""",
    "volume": """m³ meter**3 cubicmeter cubicmeters cubicmetre cubicmetres; Nm³ -; L liter liter liters litre litres;
        kL kiloliter; ft³ foot**3 cuft cf cubicfeet; Ccf 100*foot**3 hcf; Mcf 1000*foot**3 kcf;
        gal gallon gals gallon gallons; kgal kilogallon""",
    "mass": "g gram; kg kilogram kilogram kilograms; t tonne tonne tonnes; lb pound lbs lbm; klb kilopound klbs; Mlb -",
    "money": "$ - usd; € - eur; £ - gbp; ¥ - cny rmb",
    "flow": "gpm gallon/minute usgpm; gph gallon/hour; cfm foot**3/minute; cfh foot**3/hour",
    "temperature": """°C degC c degc degreec degreesc celsius degreescelsius oc; K kelvin kelvin degk;
        °F degF f degf degreef degreesf fahrenheit degreesfahrenheit of""",
    "area": "m² meter**2 sqm; ft² foot**2 sqft",
    "time": "s second; min minute; h hour",
    "other": """% percent pct percent; %RH percent; Pa pascal; hPa hectopascal; kPa kilopascal; MPa megapascal; bar bar;
        mbar millibar; psi psi; psig -; inH2O 249.089*pascal inwc; mmHg mmHg; V volt volts; mV millivolt; kV kilovolt;
        A ampere amp amps; mA milliampere; Hz hertz; rpm rpm; ppm ppm; m meter; mm millimeter; km kilometer; ft foot;
        mph mph; lux lux; PF -""",
}
_PER_TIME = {"s": "second sec", "min": "minute", "h": "hour hr hrs hours", "day": "day d"}
_RUN_TOGETHER = {"cmh": "m3/h", "lps": "l/s", "lpm": "l/min", "pph": "lb/h", "kwrt": "kw/ton", "kw/rt": "kw/ton"} | {
    written.replace("/", ""): written
    for written in "m3/s m3/min l/s l/min kg/s kw/ton w/m2 kwh/m2 kj/kg g/kg kg/kg km/h".split()  # noqa: SIM905
}
_BY_CASE = {"mW": _Unit("mW", "milliwatt", "power"), "mWh": _Unit("mWh", "milliwatt_hour", "energy")}
_ADDS_UP = ("energy", "volume", "mass", "money")
_HOURLY = {"ton": "ton-h", "RT": "ton-h", "MBH": "kBtu", "hp": "hp-h", "gpm": "gal", "gph": "gal"}
_HOURLY |= {"cfm": "ft³", "cfh": "ft³"}
"""What an hour at these rates is counted in. Any other power takes an h."""


def _key(text: str) -> str:
    return re.sub(r"[\s_^.°º·⋅*-]", "", text.casefold())


def _entries() -> dict[str, _Unit]:
    units = {}
    for measures, listing in _SIMPLE.items():
        for symbol, pint, *spellings in map(str.split, listing.split(";")):
            for spelling in (unicodedata.normalize("NFKC", symbol), *spellings):
                units[_key(spelling)] = _Unit(symbol, pint.strip("-"), measures)
    return units


_UNITS = _entries()
_TIMES = {
    word: _Unit(symbol, words.split()[0], "time")
    for symbol, words in _PER_TIME.items()
    for word in (symbol, *words.split())
}


def _for_an_hour(power: _Unit) -> _Unit:
    symbol = _HOURLY.get(power.symbol, f"{power.symbol}h")
    return _UNITS.get(_key(symbol)) or _Unit(symbol, f"{power.pint}*hour", "energy")


def _per(top: _Unit, under: _Unit) -> _Unit:
    if under.symbol == "h" and top.symbol == "ton":  # Of steam, and metric or short.
        return _Unit("ton/h", "", "flow")
    if under.symbol == "h" and top.measures == "power":  # A common slip: kW/h for kWh.
        return _for_an_hour(top)
    measures = top.measures if under.measures == "area" else "other"
    if under.measures == "time" and top.measures in _ADDS_UP:
        measures = "power" if top.measures == "energy" else "flow"
    return _Unit(f"{top.symbol}/{under.symbol}", top.pint and under.pint and f"({top.pint})/({under.pint})", measures)


def _simple(text: str) -> _Unit | None:
    """With an hour on its end, a power becomes an energy (`ton-hr`) and an amount a rate (`BTUH`, `m3 h`)."""
    if unit := _BY_CASE.get(text.strip()) or _UNITS.get(key := _key(text)):
        return unit
    if not (match := re.fullmatch(r"(.+?)(h|hrs?|hours?)", key)) or not (head := _UNITS.get(match[1])):
        return None
    if head.measures == "power":
        return _for_an_hour(head)
    is_rate = head.measures in _ADDS_UP and not head.symbol.endswith("Wh") and head.symbol not in ("t", "g")
    return _per(head, _TIMES["h"]) if is_rate else None


@lru_cache(maxsize=4096)
def _parsed(text: str) -> _Unit | None:
    if len(text) > 60:
        return None
    text = re.sub(r"(?<=\w) \(.*\)$", "", unicodedata.normalize("NFKC", text).strip()).strip("()[] ")
    text = re.sub(r"(?i)[\s_-]per[\s_-]", "/", text)
    top, *under = _RUN_TOGETHER.get(_key(text), text).split("/", 3)
    unit = _simple(top)
    for divisor in (_TIMES.get(_key(part)) or _simple(part) for part in under):
        unit = unit and divisor and _per(unit, divisor)
    return unit


def known_unit(text: str) -> str | None:
    """The usual spelling of a unit, such as kBtu/h for `KBTU/hr`, or None if the text is no unit."""
    return unit.symbol if (unit := _parsed(text)) else None


def measured_by(unit: str | None) -> str:
    """energy, power, volume, mass, money, flow, temperature, area, time or other; empty for a mere label."""
    return found.measures if (found := _parsed(unit or "")) else ""


def adds_up(unit: str | None) -> bool:
    """Whether values in this unit are amounts, so that two intervals hold their sum."""
    return measured_by(unit) in _ADDS_UP


@cache
def _registry() -> Any:
    import pint

    registry: Any = pint.UnitRegistry()
    registry.define("apparent = [apparent_power]")  # In SI these are watts, but no meter reader would agree.
    registry.define("reactive = [reactive_power]")
    return registry


def _quantity(unit: str) -> Any:
    found = _parsed(unit)
    return _registry().parse_expression(found.pint) if found and found.pint else None


def convertible(unit: str, other: str) -> bool:
    """Whether two known units measure the same thing."""
    first, second = _quantity(unit), _quantity(other)
    return first is not None and second is not None and first.dimensionality == second.dimensionality


def convert(values: FloatArray, unit: str, to: str, difference: bool = False) -> FloatArray:
    """The values in another, convertible unit. `difference` says that they are a rise in temperature, not a level."""
    if known_unit(unit) == known_unit(to):
        return values
    old, new = _quantity(unit), _quantity(to)

    def converted(numbers: Any) -> Any:
        return _registry().Quantity(numbers * old.magnitude, old.units).m_as(new.units) / new.magnitude

    return converted(values) - (converted(0.0) if difference else 0)


def times_hours(unit: str) -> tuple[str, float]:
    """What an hour at one unit of a rate comes to: (kWh, 1) for kW, and (gal, 60) for gpm."""
    if (rate := _parsed(unit)) is None or rate.measures not in ("power", "flow"):
        return f"{unit} × h", 1
    top, *under = rate.symbol.split("/")
    if times := [part for part in under if part in _PER_TIME]:
        amount = "/".join([top, *(part for part in under if part != times[0])])
        return amount, 1 if times[0] == "h" else _registry().Quantity(1, "hour").m_as(_TIMES[times[0]].pint)
    amount = "/".join([_HOURLY.get(top, f"{top}h"), *under])
    return amount, 60 if top in ("gpm", "cfm") else 1


_BRACKETED = re.compile(r"(.+?)\s*[(\[（]([^()\[\]（）]*)[)\]）]")
_CAMEL_CASE = re.compile(r"(?<=[a-z])(?=k[WV])|(?<=[a-z][a-jl-z])(?=[A-Z])|(?<=Wh)(?=[A-Z])|(?<=[kK]W)(?=[A-Z][a-z])")
_NAME_PART = re.compile(r"(?<![a-z])(?:n?m|ft)\^?[23](?!\d)|°?[a-zà-ÿ]+|\d+|[/%$€£¥]")
_EVERYDAY_WORDS = {"of", "oc", "min", "var", "va", "pf", "ma", "tr", "hp", "cf", "ls", "lh", "amp", "whr", "rt h"}
_TEMPERATURE_NAME = re.compile(
    r"temp|bulb|dew|suppl|return|outdoor|outside|ambient|inlet|outlet|enter|leav|evap|cond|setp|lift|approach|delta"
    r"|(?<![a-z])(t|dt|sp|[osrmd]at?|[dw]b|c?h?w[sr]?t?|t(in|out|amb)|in|out|air|water|room|mean|avg|min|max)(?![a-z])"
)
_LETTERED = re.compile(r"(phase|ph|zone|building|bldg|block|wing|floor|meter|line|panel|unit|tower|pump|chiller)\W*$")
_OTHER_QUANTITY = re.compile(r"temp|flow|cost|price|charge|tariff|status|state|share|ratio|rate|factor|press|per$")


def split_unit(header: str) -> tuple[str, str | None]:
    """A header without its remarks, and its unit: `Temp, °F (S/N: 1017)` gives Temp and °F."""
    name, unit = header, None
    if len(header) > 300:
        return name, unit
    while match := _BRACKETED.fullmatch(name):
        name, unit = match[1], unit or known_unit(match[2])
    before, comma, after = name.rpartition(",")
    if comma and (known_unit(after) or re.match(r"\s*(GMT|UTC)", after)):
        return before.strip(), unit or known_unit(after)
    return name, unit


def _spelt_out(parts: list[str]) -> str | None:
    """The last unit among a name's parts that cannot be taken for anything else."""
    for end in range(len(parts), 0, -1):
        for start in range(max(end - 5, 0), end):
            text = " ".join(parts[start:end])
            is_initials = len(text) == 2 * (end - start) - 1 and _key(text) not in _RUN_TOGETHER and "/" not in text
            if is_initials or text in _EVERYDAY_WORDS or not (unit := _parsed(text)):
                continue
            if parts[start - 1 : start] in (["per"], ["/"]):  # As in cost_per_kwh.
                return None
            if end == len(parts):
                return unit.symbol
            is_plain = text not in ("wh", "rt") and unit.measures in (
                "energy",
                "power",
                "volume",
                "flow",
                "temperature",
            )
            if is_plain and not any(map(_OTHER_QUANTITY.match, parts[end:])):
                return unit.symbol
    return None


def _last_letter(parts: list[str]) -> str | None:
    """`supply_c` is in °C, but `phase_c` and `wing_w` only have a letter."""
    before, last = " ".join(parts[:-1]), parts[-1]
    if not before or _LETTERED.search(before):
        return None
    if last in ("c", "f"):
        return known_unit(last) if _TEMPERATURE_NAME.search(before) and not re.search("energy|power", before) else None
    return known_unit(last) if last in "wj%$€£¥" else None


@lru_cache(maxsize=16384)
def unit_in_name(name: str) -> str | None:
    """The unit in brackets, or among the words of a name: `load_kw`, `kwh_phase_c`, `flow_m3_h`, `流速kg/s`."""
    bare, bracketed = split_unit(name)
    if bracketed and len(bracketed.lstrip("°")) > 1:
        return bracketed
    spaced = _CAMEL_CASE.sub(" ", unicodedata.normalize("NFKC", bare if bracketed else name)[:300])
    parts = _NAME_PART.findall(spaced.casefold().replace("温", " temp "))
    spelt = _spelt_out(parts)
    if bracketed:  # In `kWh (C)` the letter is a phase.
        return spelt if measured_by(spelt) in ("energy", "power") and bracketed in ("A", "°C") else bracketed
    return spelt or (_last_letter(parts) if parts else None)
