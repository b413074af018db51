"""Units as HVAC exports spell them: in a header, a units row, a cell or the end of a name."""

import re
import unicodedata
from functools import lru_cache

_AMOUNTS = "kWh MWh Wh kVAh kvarh kJ MJ GJ Btu kBtu MMBtu therm ton-h m³ ft³ Mcf Ccf gal kgal L"
_OTHERS = (
    "kW MW W kVA kvar VA var hp ton RT Btu/h kBtu/h MBH kW/ton °C °F K % %RH m³/h m³/s L/s L/min L/h gpm cfm kg/s kg/h "
    "t/h Pa kPa MPa hPa bar mbar psi psig inH2O mmHg V mV kV A mA Hz rpm ppm m² ft² m/s mph km/h W/m² kWh/m² kJ/kg "
    "g/kg kg/kg kg lb m mm ft s min h lux PF"
)
_SPELLINGS = {
    "°C": "c degc degreesc celsius oc",
    "°F": "f degf degreesf fahrenheit of",
    "%": "pct percent",
    "ton": "tons tr",
    "ton-h": "tonh tonhr tonhrs tonhours rth",
    "therm": "therms",
    "m³/h": "m3hr cmh",
    "L/s": "lps",
    "kW/ton": "kwrt",
    "inH2O": "inwc",
    "ft²": "sqft",
    "W": "watts",
    "A": "amps",
    "V": "volts",
}
_NOT_AS_SUFFIX = {"a", "k", "l", "m", "s", "h", "t", "v", "min", "of", "oc", "var", "va", "pf", "ma", "tr", "hp", "ms"}
_BRACKETED = re.compile(r"(.+?)\s*[(\[（]([^()\[\]（）]*)[)\]）]")


def _key(text: str) -> str:
    return re.sub(r"[\s_/^.°·-]", "", unicodedata.normalize("NFKC", text).casefold())


AMOUNT_UNITS = frozenset(_AMOUNTS.split())
CURRENCIES = frozenset("$€£¥")
_KNOWN = {_key(unit): unit for unit in [*AMOUNT_UNITS, *CURRENCIES, *_OTHERS.split()]}
_KNOWN |= {spelling: unit for unit, spellings in _SPELLINGS.items() for spelling in spellings.split()}


@lru_cache(maxsize=4096)
def known_unit(text: str) -> str | None:
    """The usual spelling of a unit, such as °F for `deg F`, or None if the text is no unit."""
    return _KNOWN.get(_key(text.strip("()[]（） ")))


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


def unit_in_name(name: str) -> str | None:
    """The unit in brackets, or that ends the name: `load_kw`, `flow_m3_h`, `质量流速kg/s`."""
    if unit := split_unit(name)[1]:
        return unit
    words = re.split(r"[\s_\u4e00-\u9fff]+", name)
    for ending in ("".join(words[-2:]), words[-1]):
        is_whole_letter = len(name) == 1
        if _key(ending) not in _NOT_AS_SUFFIX and not is_whole_letter and (unit := known_unit(ending)):
            return unit
    return None
