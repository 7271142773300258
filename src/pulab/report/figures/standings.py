"""The methods over all datasets: their gains, their ranks and their cost. Each method has a row, so that many fit."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter

from pulab.core.scenarios import SCENARIO_NAMES
from pulab.report.figures.style import COLOURS, entitle, panels, panels_of_rows, plain
from pulab.report.names import METRIC_NAMES, in_a_sentence
from pulab.report.paired import LEVEL
from pulab.report.ranking.datasets import Standings, datasets_in
from pulab.report.ranking.trials import by_trials
from pulab.study.storage.results import Results


def gains(results: Results, found: Sequence[Standings]) -> Figure:
    figure, axes = panels_of_rows(len(found), max(len(contest.means) for contest in found))
    for panel, contest in zip(axes, found, strict=True):
        table = contest.gains.loc[contest.order].sort_values("mean", ascending=False)
        panel.axvline(0, color="0.3", linewidth=0.8)
        colours = [_colour(contest, method) for method in table.index]
        panel.hlines(range(len(table)), table["lower"], table["upper"], colours)
        panel.scatter(table["mean"], range(len(table)), s=12, color=colours, zorder=3)
        panel.set_yticks(range(len(table)), list(map(plain, table.index)))
        above = f"Points of {in_a_sentence(results.metric)} above {plain(contest.reference)}"
        panel.set(title=_title(contest), xlabel=above, ylim=(len(table) - 0.5, -0.5))
    has_intervals = any(contest.means.shape[1] > 1 for contest in found)
    entitle(figure, f"Mean of {datasets_in(found)}" + ", with 95% intervals over them" * has_intervals)
    return figure


def critical_differences(found: Sequence[Standings]) -> Figure:
    from scikit_posthocs import critical_difference_diagram  # slow to import

    rows = max(len(contest.ranks) for contest in found) / 2  # on each side
    figure, axes = panels(len(found), 1, height=0.7 + 0.3 * rows, is_wide=True, least=0.13 * rows)
    for panel, contest in zip(axes, found, strict=True):
        ranks = contest.ranks.rename(index=plain)
        is_near = np.abs(ranks.to_numpy()[:, None] - ranks.to_numpy()) <= contest.critical_difference
        critical_difference_diagram(
            ranks,
            pd.DataFrame(is_near.astype(float), ranks.index, ranks.index),  # as p-values
            ax=panel,
            label_fmt_left="{label} ({rank:.1f}) ",
            label_fmt_right=" ({rank:.1f}) {label}",
            color_palette={plain(method): _colour(contest, method) for method in contest.ranks.index},
            crossbar_props={"linewidth": 1.5},
            marker_props={"s": 10},
            elbow_props={"linewidth": 0.7},
        )
        panel.grid(False)
        panel.set_title(
            f"{_title(contest)}: Friedman's p = {contest.friedman[1]:.2g}, "
            f"critical difference {contest.critical_difference:.1f}",
            pad=12,
        )
    entitle(figure, f"Mean ranks. A bar joins methods that Nemenyi's test cannot tell apart at {LEVEL:.0%}")
    return figure


def cost(results: Results, found: Sequence[Standings]) -> Figure:
    figure, axes = panels_of_rows(len(found), max(10, *(len(contest.means) for contest in found)))
    for panel, contest in zip(axes, found, strict=True):
        means = contest.means.mean(axis=1, skipna=False).dropna().sort_values()
        seconds = contest.seconds[means.index].clip(lower=0.01)
        panel.scatter(seconds, means, s=12, color=[_colour(contest, method) for method in means.index], zorder=3)
        panel.set(
            title=_title(contest),
            xlabel="Seconds of the median run" + ", on mixed hardware" * bool(contest.timed_elsewhere),
        )
        if seconds.max() > 10 * seconds.min():
            panel.set_xscale("log")
            panel.xaxis.set(major_locator=LogLocator(subs=(1, 3)), major_formatter=StrMethodFormatter("{x:g}"))
            panel.xaxis.set_minor_formatter(NullFormatter())
        _label_in_the_margin(panel, contest, seconds, means)
    figure.supylabel(f"Mean {in_a_sentence(results.metric)}, %")
    entitle(figure, f"{METRIC_NAMES[results.metric]} against cost")
    return figure


def accuracy_by_trials(results: Results, found: Sequence[Standings]) -> Figure:
    figure, axes = panels_of_rows(len(found), max(10, *(len(contest.ranks) for contest in found)))
    for panel, contest in zip(axes, found, strict=True):
        means = by_trials(results)[contest.setting, contest.scenario].mean(axis=1, skipna=False).unstack()
        means = means.dropna().sort_values(means.columns[-1])
        for method, curve in means.iterrows():
            panel.plot(
                curve, color=_colour(contest, str(method)), linewidth=0.8, zorder=2 + (method == contest.reference)
            )
        panel.set(title=_title(contest), xlabel="Trials", xticks=means.columns[:: 1 + means.shape[1] // 12])
        panel.set_xlim(right=1.2 * means.columns[-1])  # room for the lines to the names
        _label_in_the_margin(panel, contest, pd.Series(means.columns[-1], means.index), means.iloc[:, -1])
    figure.supylabel("Mean accuracy, %")
    entitle(figure, "Accuracy against the number of trials")
    return figure


def _label_in_the_margin(panel: Axes, contest: Standings, x: pd.Series, y: pd.Series) -> None:
    """Write the names in the margin, in the points' order and evenly spaced, so that none covers another."""
    _, right = panel.set_xlim(panel.get_xlim())
    heights = np.linspace(*panel.set_ylim(panel.get_ylim()), 2 * len(y) + 1)[1::2]
    leaders = [[(x[method], y[method]), (right, height)] for method, height in zip(y.index, heights, strict=True)]
    panel.add_collection(LineCollection(leaders, colors="0.75", linewidths=0.4), autolim=False)
    for method, height in zip(y.index, heights, strict=True):
        panel.text(right, height, f" {plain(method)}", va="center", color=_colour(contest, method))


def _colour(contest: Standings, method: str) -> str:
    if method in contest.systems:
        return COLOURS[2]
    return COLOURS[7 if method in contest.unranked else 3 if method == contest.reference else 0]


def _title(contest: Standings) -> str:
    return f"{SCENARIO_NAMES[contest.scenario].capitalize()} data"
