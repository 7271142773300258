"""What the figures share."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import seaborn as sns
from matplotlib import rc_context, rcParams
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pulab.core.learner import split_id
from pulab.report.names import families, family_title
from pulab.study.results import Results

COLOURS = sns.color_palette("colorblind")
WIDTH = 7.0  # inches: the text width of a paper


@contextmanager
def paper_style() -> Iterator[None]:
    sizes: Any = {"axes.titlesize": 9, "figure.titlesize": 10, "figure.labelsize": 9}
    with sns.axes_style("whitegrid", {"grid.color": ".9"}), sns.plotting_context("paper", 0.9), rc_context(sizes):
        rcParams["pdf.fonttype"] = 42  # journals refuse Type 3 fonts
        yield


def panels(count: int, columns: int, height: float, share: bool = False) -> tuple[Figure, list[Axes]]:
    """`count` panels in rows, each `height` inches tall."""
    columns = min(columns, count)
    rows = math.ceil(count / columns)
    figure = Figure((WIDTH if columns > 1 else 0.65 * WIDTH, rows * height + 0.8), layout="constrained")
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
    figure.legend(list(entries.values()), list(entries), loc="outside lower center", ncols=columns, frameon=False)
    figure.suptitle(title)
    figure.supylabel(y)
    return figure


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


def method_colours(results: Results, method_ids: Sequence[str]) -> dict[str, tuple[float, float, float]]:
    """A colour for each form while they suffice, and else one for each method."""
    groups: list[Any] = [[method_id] for method_id in method_ids]
    if len(groups) > len(COLOURS):
        groups = [forms.values() for forms in families(results, method_ids).values()]
    return {method_id: COLOURS[i % len(COLOURS)] for i, group in enumerate(groups) for method_id in group}


def save(figure: Figure, stem: Path) -> None:
    stem.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(stem.with_suffix(".png"), dpi=200)
    figure.savefig(stem.with_suffix(".pdf"), metadata={"CreationDate": None})
