from functools import partial

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

from hvacbench.report.document import Figure
from hvacbench.report.figures.savings import draw_cumulative
from hvacbench.report.formats.pictures import _laid_out
from hvacbench.report.plotting import readable, short_names


@given(st.lists(st.text("冷机水温12a", min_size=1, max_size=30), max_size=12, unique=True), st.integers(8, 30))
def test_different_labels_stay_different_and_short(labels, width):
    names = short_names(labels, width)
    assert len(set(names)) == len(labels)
    assert all(cell_len(name) <= width for name in names)


def test_labels_that_differ_in_two_places_keep_both():
    labels = [
        f"中央空调制冷机房第{n}号离心式冷水机组冷冻水{way}水温度传感器的实时读数" for n in "一二" for way in "供回"
    ]
    assert [[word in name for word in "一供"] for name in short_names(labels, 20)] == [[1, 1], [1, 0], [0, 1], [0, 0]]


@pytest.mark.parametrize(
    ("name", "unit", "label"),
    [
        ("chw_supply_c", "°C", "CHW supply (°C)"),
        ("total_kw", "kW", "Total power (kW)"),
        ("kwh", "kWh", "Energy (kWh)"),
        ("chw_flow_m3_h", "m³/h", "CHW flow (m³/h)"),
        ("phase_c", None, "Phase c"),
        ("Load (tons)", "ton", "Load (tons)"),
        ("PowChi", "W", "PowChi (W)"),
    ],
)
def test_names_are_made_readable(name, unit, label):
    assert readable(name, unit) == label


@pytest.mark.parametrize("size", [0.003, 40, 9.5e5, 2e10])
def test_a_minus_sign_on_the_savings_axis_is_clear_of_the_label(size):
    rows = pd.DataFrame({"time": pd.to_datetime(["2022", "2023"]), "avoided": [0, -size], "lower": [0, -2 * size]})
    draw = partial(draw_cumulative, rows, rows.assign(upper=0), "Avoided (kWh)")
    canvas = _laid_out(Figure("cumulative", "", draw, title="Avoided"), simulated=False)
    canvas.canvas.draw()
    [label] = [text for text in canvas.texts if text.get_text() == "Avoided (kWh)"]
    ticks = [tick for tick in canvas.axes[0].get_yticklabels() if tick.get_text().startswith("−")]
    assert min(tick.get_window_extent().x0 for tick in ticks) > label.get_window_extent().x1
    assert canvas.get_suptitle() == "Avoided"
