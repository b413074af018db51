import numpy as np
import pytest

from hvacbench.quantities import (
    adds_up,
    convert,
    convertible,
    known_unit,
    measured_by,
    times_hours,
    unit_in_name,
    units,
)


@pytest.mark.parametrize(
    ("symbol", "spellings"),
    [
        ("kW", "kw|KW|kilowatts|(kW)"),
        ("kWh", "KWH|kW h|kW·h|kW-hr|kilowatt-hours|kWh (thousand Watt-hours)|千瓦时"),
        ("kBtu/h", "kBtu/hr|KBTU/HR|kbtuh|kBtu per hour"),
        ("ton-h", "ton-hr|Ton Hours|RTh"),
        ("m³/h", "m3/hr|m^3/h|CMH|m3 h"),
        ("°F", "F|deg F|℉|degrees Fahrenheit"),
        ("Wh", "W-hr|watt hours"),
        ("MW", "MW|mw"),
        ("mW", "mW"),
        (None, "people|Hourly|S/N|per"),
    ],
)
def test_spellings(symbol, spellings):
    assert {known_unit(spelling) for spelling in spellings.split("|")} == {symbol}


@pytest.mark.parametrize(
    ("unit", "names"),
    [
        ("kW", "kw_total|total_kw|TotalkW|kw_15min|Peak kW Demand|ch1kw|kW (A)"),
        ("kWh", "kwh_phase_c|kWhTotal|kWh (C)|Usage(Real energy in kilowatt-hours)"),
        ("°C", "chw_supply_c|Temp [C](Hourly)|室外温度(℃)"),
        ("J", "Electricity:Facility [J](Hourly)"),
        ("kW/ton", "kw_per_ton|KWPerTon"),
        (None, "energy_phase_c|zone_c|wing_w|m_w_lost|btu_meter_supply_temp|cost_per_kwh|kwh_cost|month|c"),
    ],
)
def test_units_in_names(unit, names):
    assert {name: unit_in_name(name) for name in names.split("|")} == dict.fromkeys(names.split("|"), unit)


@pytest.mark.parametrize(
    ("unit", "to", "factor"),  # NIST Special Publication 811, appendix B.
    [
        ("ton", "W", 3516.853),
        ("Btu/h", "W", 0.2930711),
        ("MBH", "W", 293.0711),
        ("hp", "W", 745.6999),
        ("kWh", "J", 3.6e6),
        ("therm", "J", 1.05506e8),
        ("kcal", "J", 4186.8),
        ("gpm", "L/s", 0.0630902),
        ("Ccf", "m³", 2.831685),
        ("lb/h", "kg/s", 1.259979e-4),
        ("psi", "kPa", 6.894757),
    ],
)
def test_published_factors(unit, to, factor):
    assert convert(np.ones(1), unit, to)[0] == pytest.approx(factor, rel=5e-6)


def test_temperatures_and_their_differences():
    assert convert(np.array([32.0, 212.0]), "°F", "°C") == pytest.approx([0, 100])
    assert convert(np.array([9.0]), "°F", "K", difference=True) == pytest.approx([5])


@pytest.mark.parametrize(
    ("unit", "other"), [("kVA", "kW"), ("kW", "kWh"), ("MBtu", "kBtu"), ("people", "people"), ("$", "€")]
)
def test_what_does_not_convert(unit, other):
    assert not convertible(unit, other)


def test_each_kind_agrees_with_pints_dimensions():
    like = {"energy": "J", "power": "W", "volume": "L", "mass": "kg", "flow": "L/s", "temperature": "K"}
    symbols = {
        unit.symbol
        for unit in units._UNITS.values()
        if unit.pint and "apparent" not in unit.pint and "reactive" not in unit.pint
    }
    assert len(symbols) > 60
    assert [own for own in symbols if not convertible(own, like.get(measured_by(own), own))] == []


@pytest.mark.parametrize(
    ("rate", "amount", "size"),
    [
        ("kW", "kWh", 1),
        ("tons", "ton-h", 1),
        ("lb/hr", "lb", 1),
        ("gpm", "gal", 60),
        ("L/s", "L", 3600),
        ("kWh/day", "kWh", 1 / 24),
    ],
)
def test_an_hour_at_a_rate(rate, amount, size):
    assert times_hours(rate) == (amount, pytest.approx(size))
    assert adds_up(amount) and not adds_up(rate)
