"""What the figures share."""

import logging
import math
import re
import textwrap
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import font_manager, rc_context, rcParams
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.patheffects import Normal
from PIL import Image

from pulab.core.learner import split_id
from pulab.errors import listing
from pulab.report.names import family_title
from pulab.study.storage.results import Results

COLOURS = [  # seaborn's palette for the colour-blind
    *("#0173b2", "#de8f05", "#029e73", "#d55e00", "#cc78bc", "#ca9161", "#fbafe4", "#949494", "#ece133", "#56b4e9")
]
# In inches, on a page of ICML: the text's width, a column's, and half the text's height.
WIDTH = 6.75
COLUMN = 3.25
HALF_A_PAGE = 4.5
MARGINS = 0.8  # for the title, an axis and the legend
DOTS_AN_INCH = 200
LETTERS_AN_INCH = 15
STYLE: Any = {
    "font.size": 7,
    "axes.titlesize": 8,
    "axes.labelsize": 8,
    "figure.titlesize": 8.5,
    "figure.labelsize": 8,
    "axes.titley": 1,  # or Matplotlib measures all ticks once more to place each title
    "axes.titlepad": 3,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.edgecolor": ".8",
    "grid.color": ".9",
    "lines.linewidth": 1.2,
    "xtick.bottom": False,
    "ytick.left": False,
    "xtick.major.pad": 0,
    "ytick.major.pad": 0,
    "pdf.fonttype": 42,  # journals refuse Type 3 fonts
}
CJK_FONTS = {"Noto Sans CJK JP", "Noto Sans CJK SC", "Microsoft YaHei", "Malgun Gothic", "PingFang SC", "Hiragino Sans"}
MISSING_GLYPH = r"Glyph (\d+) "

log = logging.getLogger(__name__)


@contextmanager
def paper_style() -> Iterator[None]:
    with rc_context(STYLE):
        rcParams["font.family"] = ["sans-serif", *sorted(CJK_FONTS.intersection(font_manager.get_font_names()))]
        with warnings.catch_warnings(record=True) as caught:
            warnings.filterwarnings("always", MISSING_GLYPH)
            yield
    _pass_on(caught)


def _pass_on(caught: list[warnings.WarningMessage]) -> None:
    """Matplotlib's warnings of missing glyphs become one that the user sees."""
    lacking = {}
    for warning in caught:
        glyph = re.match(MISSING_GLYPH, str(warning.message))
        if glyph:
            lacking[chr(int(glyph[1]))] = True
        else:
            warnings.warn_explicit(warning.message, warning.category, warning.filename, warning.lineno)
    if lacking:
        log.warning(
            f"Warning: the figures' fonts lack {listing(lacking, 5)}, so boxes stand in their place. Set a title in "
            "other letters; for Chinese, Japanese or Korean, install Noto Sans CJK and clear Matplotlib's cache."
        )


def panels(
    count: int, columns: int, height: float, share: bool = False, is_wide: bool = False, least: float = 0.7
) -> tuple[Figure, list[Axes]]:
    """Make a figure of `count` panels, each `height` inches tall, or less where that keeps them to half a page."""
    columns = min(columns, count)
    rows = math.ceil(count / columns)
    total = min(rows * height + MARGINS, max(HALF_A_PAGE, rows * least + MARGINS))
    figure = Figure((WIDTH if columns > 1 or is_wide else COLUMN, total), layout="constrained")
    axes = list(figure.subplots(rows, columns, squeeze=False, sharex=share, sharey=share).flat)
    for unused in axes[count:]:
        unused.remove()
    return figure, axes[:count]


def panels_of_rows(count: int, rows: int, share: bool = False, is_wide: bool = False) -> tuple[Figure, list[Axes]]:
    """Panels side by side, each with a line of text for each of `rows`."""
    return panels(count, count, 0.4 + 0.17 * rows, share, is_wide, least=0.115 * rows)


def finish(figure: Figure, title: str, x: str, y: str, columns: int = 4) -> Figure:
    """Label the figure, with one legend for all panels."""
    entries: dict[str, Any] = {}
    for axes in figure.axes:
        handles, labels = axes.get_legend_handles_labels()
        entries.update(zip(labels, handles, strict=True))
        grid = axes.get_subplotspec()
        if grid and grid.num1 + grid.get_gridspec().ncols >= len(figure.axes):  # nothing lies below it
            axes.set_xlabel(x)
            axes.tick_params(labelbottom=True)
    _add_legend(figure, entries, columns)
    entitle(figure, title)
    if y:
        figure.supylabel(y)
    return figure


def entitle(figure: Figure, title: str) -> None:
    figure.suptitle(textwrap.fill(title, round(LETTERS_AN_INCH * figure.get_figwidth())))


def _add_legend(figure: Figure, entries: dict[str, Any], most_columns: int) -> None:
    """Add a legend in as many columns as fit."""
    for columns in range(most_columns, 0, -1):
        options: Any = {"loc": "outside lower center", "ncols": columns, "frameon": False}
        legend = figure.legend(list(entries.values()), list(entries), **options)
        if columns == 1 or legend.get_window_extent().width <= figure.bbox.width:
            return
        legend.remove()


def notice(text: str) -> Figure:
    figure = Figure((WIDTH, 1))
    # As outlines, since embedding a font takes longer than drawing most figures.
    figure.text(0.5, 0.5, text, ha="center", va="center", path_effects=[Normal()])
    return figure


def plain(text: str) -> str:
    """Keep Matplotlib from reading a user's text as a formula."""
    return text.replace("$", r"\$")


def method_label(results: Results, method_id: str) -> str:
    name, assumed = split_id(method_id)
    return plain(family_title(results, name)) + (rf"$_\mathrm{{{assumed}}}$" if assumed else "")


def save(figure: Figure, stem: Path) -> None:
    stem.parent.mkdir(parents=True, exist_ok=True)
    # `savefig` would lay the figure out and draw it twice for each file.
    figure.set_dpi(DOTS_AN_INCH)
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    figure.set_layout_engine(None)
    _with_palette(np.asarray(canvas.buffer_rgba())).save(stem.with_suffix(".png"), dpi=(DOTS_AN_INCH, DOTS_AN_INCH))
    figure.savefig(stem.with_suffix(".pdf"), metadata={"CreationDate": None})


def _with_palette(pixels: np.ndarray) -> Image.Image:
    """Reduce a picture to a palette. Its file is then a third as large, and the page embeds every picture."""
    picture = Image.fromarray(pixels).convert("RGB").quantize(method=Image.Quantize.FASTOCTREE)
    picture.putpalette([255 if level > 252 else level for level in picture.getpalette() or ()])  # white stays white
    return picture
