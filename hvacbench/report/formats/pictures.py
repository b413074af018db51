"""One figure as a PNG for pages and slides and a PDF for print."""

import io
import warnings
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any

from hvacbench.report.document import Figure
from hvacbench.report.plotting import COLOURS, INK, TITLE_INCHES, short

if TYPE_CHECKING:
    from matplotlib.figure import Figure as Canvas

DPI = 200
CJK_FONTS = (
    *("Microsoft YaHei", "SimHei", "SimSun", "PingFang SC", "Hiragino Sans GB", "Heiti TC", "Arial Unicode MS"),
    *("Noto Sans CJK SC", "Noto Sans SC", "Source Han Sans SC", "Noto Sans CJK JP", "WenQuanYi Micro Hei"),
    *("WenQuanYi Zen Hei", "Droid Sans Fallback", "Yu Gothic", "Malgun Gothic"),
)
STYLE: dict[str, Any] = {
    "text.parse_math": False,  # A column may be called $x$.
    "font.size": 8.5,
    "axes.titlesize": 8.5,
    "axes.titlelocation": "left",
    "axes.titley": 1.0,  # A fixed place spares measuring every tick label.
    "axes.titlepad": 4,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#888888",
    "axes.linewidth": 0.6,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "axes.prop_cycle": f"cycler(color={list(COLOURS)})",
    "grid.color": "#e4e4e4",
    "grid.linewidth": 0.6,
    "lines.linewidth": 1.2,
    "lines.markersize": 4,
    "legend.frameon": False,
    "legend.fontsize": 8,
    "legend.columnspacing": 1.2,
    "legend.borderaxespad": 0.2,
    "text.color": INK,
    "svg.fonttype": "none",
    "svg.hashsalt": "hvacbench",
    "agg.path.chunksize": 10_000,
    **{f"{axis}tick.{key}": value for axis in "xy" for key, value in [("labelsize", 8), ("major.width", 0.6)]},
}


@dataclass(frozen=True)
class Picture:
    """`files` maps a suffix to its bytes. There is an SVG only where no installed font has all the characters."""

    files: dict[str, bytes]

    @property
    def for_pages(self) -> str:
        """An SVG leaves its text to the reader's own fonts, so it is right where the PNG shows boxes."""
        return "svg" if "svg" in self.files else "png"


@cache
def _font_families() -> list[str]:
    from matplotlib.font_manager import fontManager

    installed = {font.name for font in fontManager.ttflist}
    return ["DejaVu Sans", *[name for name in CJK_FONTS if name in installed][:1], "sans-serif"]


def draw_picture(figure: Figure, simulated: bool) -> Picture:
    """Draw in the project's own style, whatever the user's matplotlibrc says."""
    from matplotlib import style

    fonts = {"font.family": _font_families()}
    with style.context(["default", STYLE | fonts]), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        canvas = _laid_out(figure, simulated)
        files = {"png": _png(canvas), "pdf": _saved(canvas, "pdf", {"CreationDate": None})}
        if any("missing from" in str(warning.message) for warning in caught):
            files["svg"] = _saved(canvas, "svg", {"Date": None})
    return Picture(files)


def _laid_out(figure: Figure, simulated: bool) -> "Canvas":
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure as Canvas

    width, height = figure.inches[0], figure.inches[1] + TITLE_INCHES
    canvas = Canvas((width, height), dpi=DPI, layout="constrained")
    FigureCanvasAgg(canvas)
    figure.draw(canvas)
    title = short(figure.title or figure.name.replace("-", " ").capitalize(), 72)
    canvas.suptitle(title, x=0.06 / width, y=1 - 0.07 / height, ha="left", fontsize=11)
    _plain_ticks(canvas)
    if engine := canvas.get_layout_engine():
        engine.execute(canvas)
        canvas.set_layout_engine(None)  # Or each format would lay it out again.
    if simulated:
        canvas.text(0.006, 0.006, "Simulated data", fontsize=7, style="italic", color="#666666", va="bottom")
    return canvas


def _tick_text(value: float, _position: float) -> str:
    size, suffix = next((step for step in [(1e9, "G"), (1e6, "M"), (1e3, "k")] if abs(value) >= step[0]), (1, ""))
    return f"{value / size:zg}{suffix}".replace("-", "−")


def _plain_ticks(canvas: "Canvas") -> None:
    """Spell out each tick where matplotlib would use mathematics, or a multiplier that collides with the title."""
    from matplotlib import ticker

    for axis in (axis for axes in canvas.axes for axis in (axes.xaxis, axes.yaxis)):
        low, high = sorted(axis.get_view_interval())
        if axis.get_scale() == "log":
            steps = (1, 2, 5) if high < 150 * low else (1,)
            axis.set_major_locator(
                ticker.MaxNLocator(4) if high < 8 * low else ticker.LogLocator(subs=steps, numticks=7)
            )
            axis.set_minor_locator(ticker.NullLocator())
            axis.set_major_formatter(_tick_text)
        elif type(axis.get_major_formatter()) is ticker.ScalarFormatter and not 0.05 < max(-low, high) < 2e4:
            axis.set_major_formatter(_tick_text)


def _png(canvas: "Canvas") -> bytes:
    """A palette of 256 colours makes the file a third of the size, and is quicker to compress."""
    from PIL import Image

    canvas.canvas.draw()
    pixels = canvas.canvas.buffer_rgba()  # type: ignore[attr-defined]
    image = Image.frombuffer("RGBA", pixels.shape[1::-1], pixels).convert("RGB")
    image = image.quantize(method=Image.Quantize.FASTOCTREE)
    image.putpalette([255 if level > 252 else level for level in image.getpalette() or []])  # Averaging dims white.
    file = io.BytesIO()
    image.save(file, "png", dpi=(DPI, DPI))
    return file.getvalue()


def _saved(canvas: "Canvas", suffix: str, metadata: dict[str, None]) -> bytes:
    """Without a date in it, so that the same results give the same file."""
    file = io.BytesIO()
    canvas.savefig(file, format=suffix, metadata=metadata)
    return file.getvalue()
