"""Figures 2 and 3: test accuracy against the label frequency and against the epoch."""

import textwrap
from collections.abc import Sequence
from itertools import cycle
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from pandas.api.typing import SeriesGroupBy

from pulab.core.learner import split_id
from pulab.report.figures.selection import NO_CURVES, plotted_curves, single_sample, with_fallback
from pulab.report.figures.style import COLOURS, finish, method_label, notice, panels, panels_of_rows, plain
from pulab.report.names import (
    FOOTNOTES,
    at_frequency,
    counted,
    families,
    footnote_marks,
    frequency,
    marked_title,
    own_datasets,
)
from pulab.study.paper import in_papers_order
from pulab.study.storage.results import Results

AXIS = "Test accuracy, % (mean ± SE)"


def accuracy_by_frequency(results: Results) -> Figure:
    runs, scenario = single_sample(results.runs[results.runs["test_set"] == "population"])
    title = f"Accuracy by label frequency, {scenario} data"
    if results.runs["method"].nunique() > len(COLOURS):
        over = counted(runs["dataset"].nunique(), "dataset")
        return finish(_row_for_each_method(results, runs), f"{title}, mean of {over}", AXIS, "", columns=2)
    figure = _draw(results, runs, in_papers_order(runs["dataset"]), "c", "accuracy")
    frequencies = sorted(runs["c"].unique())
    if len(frequencies) <= 6:
        ticks = frequencies[::2] if len(figure.axes) > 9 and len(frequencies) > 3 else frequencies
        for panel in figure.axes:
            panel.set_xticks(ticks, list(map(frequency, ticks)))
    return finish(figure, title, "Label frequency c" if len(figure.axes) <= 20 else "c", AXIS, columns=5)


def accuracy_by_epoch(results: Results) -> Figure:
    if results.curves.empty:
        return notice(NO_CURVES)
    curves, c = plotted_curves(results)
    curves, scenario = single_sample(curves)
    datasets = with_fallback(results.figures["figure3"], curves)
    figure = _draw(results, curves, datasets, "epoch", "test_accuracy")
    for panel in figure.axes:
        panel.xaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]))
    return finish(figure, f"Accuracy by epoch, {scenario} data, {at_frequency(c)}", "Epoch", AXIS)


def _draw(results: Results, rows: pd.DataFrame, datasets: Sequence[str], x: str, y: str) -> Figure:
    methods = list(results.runs["method"].unique())
    if len(methods) > len(COLOURS):
        return _panel_for_each_method(results, rows[rows["dataset"].isin(datasets)], x, y)
    columns = 2 if len(datasets) == 4 else 3 if len(datasets) <= 9 else 5 if len(datasets) <= 20 else 7
    figure, axes = panels(len(datasets), columns, height=(1.5 if len(datasets) > 3 else 2.1) + 0.06 * len(methods))
    for panel, dataset in zip(axes, datasets, strict=True):
        title = textwrap.fill(marked_title(results, dataset), 90 // min(columns, len(datasets) + 1))
        panel.set_title(plain(title), fontweight="bold" if dataset in own_datasets(results) else "normal")
        panel.yaxis.set_major_locator(MaxNLocator(3 if columns > 3 else 5, steps=[1, 2, 5, 10]))
        panel.tick_params(labelbottom=x == "epoch")  # which ends with each dataset's training
        for method, part in rows[rows["dataset"] == dataset].groupby("method", sort=False):
            _line(panel, part.groupby(x)[y], method, COLOURS[methods.index(method)], method_label(results, method))
    marks = {mark for dataset in datasets for mark in footnote_marks(results, dataset)}
    for mark in filter(marks.__contains__, FOOTNOTES):
        axes[-1].plot([], " ", label=f"{mark} {FOOTNOTES[mark]}")
    return figure


def _row_for_each_method(results: Results, runs: pd.DataFrame) -> Figure:
    """Plot a row for each method, where there are too many for colours. The colours then show c."""
    methods = families(results, runs["method"].unique())
    places = {method: place for place, variants in enumerate(methods.values()) for method in variants.values()}
    figure, (panel,) = panels_of_rows(1, len(methods))
    seeds = 100 * runs.groupby(["c", "method", "seed"])["accuracy"].mean()
    points = seeds.groupby(["c", "method"]).agg(["mean", "sem"]).reset_index()
    is_wrong = [split_id(method).assumed not in (runs["scenario"].iloc[0], None) for method in points["method"]]
    colours = dict(zip(points["c"].unique(), cycle(COLOURS), strict=False))
    for (wrong, c), part in points.assign(is_wrong=is_wrong).groupby(["is_wrong", "c"]):
        label = at_frequency(c) + ", wrong scenario" * wrong
        marks: Any = {"fmt": "s", "mfc": "none"} if wrong else {"fmt": "o"}
        heights = part["method"].map(places)
        panel.errorbar(part["mean"], heights, xerr=part["sem"], ms=3, color=colours[c], label=label, **marks)
    panel.set_yticks(range(len(methods)), list(map(plain, methods)))
    panel.set_ylim(len(methods) - 0.5, -0.5)
    return figure


def _panel_for_each_method(results: Results, rows: pd.DataFrame, x: str, y: str) -> Figure:
    """Plot a panel for each method, where there are too many for colours. The lines are means over datasets."""
    methods = families(results, rows["method"].unique())
    figure, axes = panels(len(methods), 5 if len(methods) <= 20 else 6, height=1.15, share=True)
    seeds = rows.groupby(["method", x, "seed"])[y].mean().reset_index()
    over = f"mean of {counted(rows['dataset'].nunique(), 'dataset')}"
    for panel, (title, variants) in zip(axes, methods.items(), strict=True):
        panel.set_title(plain(title))
        for assumed, method in variants.items():
            label = f"Assumes {assumed or 'no scenario'}, {over}"
            colour = COLOURS[{"ss": 0, "cc": 1, "": 7}[assumed]]
            _line(panel, seeds[seeds["method"] == method].groupby(x)[y], method, colour, label)
    return figure


def _line(panel: Axes, groups: SeriesGroupBy, method: str, colour: Any, label: str) -> None:
    mean, error = (100 * groups.agg(statistic) for statistic in ("mean", "sem"))
    assumes_ss = split_id(method).assumed != "cc"
    marker = ("o" if assumes_ss else "s") if len(mean) < 10 else ""
    panel.plot(mean, marker + ("-" if assumes_ss else "--"), color=colour, label=label, ms=2.5)
    panel.fill_between(mean.index, mean - error, mean + error, color=colour, alpha=0.2, linewidth=0)
