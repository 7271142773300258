"""What the figures share."""

import logging
import math
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import seaborn as sns
from matplotlib import font_manager, rc_context, rcParams
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pulab.core.learner import split_id
from pulab.errors import listing
from pulab.report.names import family_title
from pulab.study.storage.results import Results

COLOURS = sns.color_palette("colorblind")
WIDTH = 7.0  # inches: the text width of a paper
CJK_FONTS = {"Noto Sans CJK JP", "Noto Sans CJK SC", "Microsoft YaHei", "Malgun Gothic", "PingFang SC", "Hiragino Sans"}
MISSING_GLYPH = r"Glyph (\d+) "

log = logging.getLogger(__name__)


@contextmanager
def paper_style() -> Iterator[None]:
    sizes: Any = {"axes.titlesize": 9, "figure.titlesize": 10, "figure.labelsize": 9}
    with sns.axes_style("whitegrid", {"grid.color": ".9"}), sns.plotting_context("paper", 0.9), rc_context(sizes):
        rcParams["pdf.fonttype"] = 42  # journals refuse Type 3 fonts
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
    count: int, columns: int, height: float, share: bool = False, is_wide: bool = False
) -> tuple[Figure, list[Axes]]:
    """`count` panels in rows, each `height` inches tall."""
    columns = min(columns, count)
    rows = math.ceil(count / columns)
    figure = Figure((WIDTH if columns > 1 or is_wide else 0.65 * WIDTH, rows * height + 0.8), layout="constrained")
    axes = list(figure.subplots(rows, columns, squeeze=False, sharex=share, sharey=share).flat)
    for unused in axes[count:]:
        unused.remove()
    return figure, axes[:count]


def finish(figure: Figure, title: str, x: str, y: str, columns: int = 4) -> Figure:
    """Label the figure, with one legend for all panels."""
    entries: dict[str, Any] = {}
    for axes in figure.axes:
        handles, labels = axes.get_legend_handles_labels()
        entries.update(zip(labels, handles, strict=True))
        grid = axes.get_subplotspec()
        if grid and grid.num1 + grid.get_gridspec().ncols >= len(figure.axes):  # nothing lies below it
            axes.set_xlabel(x)
    _add_legend(figure, entries, columns)
    figure.suptitle(title)
    figure.supylabel(y)
    return figure


def _add_legend(figure: Figure, entries: dict[str, Any], most_columns: int) -> None:
    """In as many columns as fit."""
    for columns in range(most_columns, 0, -1):
        options: Any = {"loc": "outside lower center", "ncols": columns, "frameon": False}
        legend = figure.legend(list(entries.values()), list(entries), **options)
        if columns == 1 or legend.get_window_extent().width <= figure.bbox.width:
            return
        legend.remove()


def notice(text: str) -> Figure:
    figure = Figure((WIDTH, 1))
    figure.text(0.5, 0.5, text, ha="center", va="center")
    return figure


def plain(text: str) -> str:
    """Keep Matplotlib from reading a user's text as a formula."""
    return text.replace("$", r"\$")


def method_label(results: Results, method_id: str) -> str:
    name, assumed = split_id(method_id)
    return plain(family_title(results, name)) + (rf"$_\mathrm{{{assumed}}}$" if assumed else "")


def save(figure: Figure, stem: Path) -> None:
    stem.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(stem.with_suffix(".png"), dpi=200)
    figure.savefig(stem.with_suffix(".pdf"), metadata={"CreationDate": None})
