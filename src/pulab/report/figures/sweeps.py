"""A metric along a swept number, such as the prior, with one line for each method."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import cycle, product
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure

from pulab.core.scenarios import SCENARIO_NAMES
from pulab.report.figures.style import COLOURS, finish, panels, plain
from pulab.report.names import family_title, in_a_sentence
from pulab.report.ranking.scores import compared_datasets, compared_runs, right_variants, strict_mean
from pulab.study.storage.results import Results

VALUE = re.compile(r"(x?)(-?\d*\.?\d+(?:e[+-]?\d+)?)(%?)")
UNITS = {"": "", "x": ", times the true one", "%": ", %"}
KEY_NAMES = {  # the others are read as their words
    "given_prior": "Class prior given to the method",
    "train_prior": "Share of positives in training",
    "test_prior": "Share of positives in the test set",
    "n_labeled": "Labeled rows",
    "n_unlabeled": "Unlabeled rows",
    "n_negative": "Known negatives",
    "sample_size": "Rows in the sample",
    "width": "Units in a hidden layer",
    "depth": "Hidden layers",
    "hidden": "Units in the hidden layer",
}
MOST_PANELS = 12
LOGARITHMIC = 30  # from this ratio of the largest value to the smallest


class Point(NamedTuple):
    value: float
    unit: str
    rest: str  # what else its setting changes


class Axis(NamedTuple):
    key: str
    unit: str
    points: dict[str, Point]  # by setting


def numeric_axes(results: Results) -> Iterator[Axis]:
    """The keys that take several numbers while all else stays."""
    found: dict[str, dict[str, Point]] = defaultdict(dict)
    for setting in right_variants(results)["setting"].unique():
        parts = setting.split(", ")
        for part in parts:
            key, _, text = part.replace("given_prior=true", "given_prior=x1").partition("=")
            if value := VALUE.fullmatch(text):
                rest = ", ".join(other for other in parts if other != part)
                found[key][setting] = Point(float(value[2]), value[1] + value[3], rest)
    for key, points in found.items():
        lines = Counter((point.unit, point.rest) for point in points.values())
        ((unit, _), _), *_ = lines.most_common()
        kept = {name: point for name, point in points.items() if point.unit == unit and lines[unit, point.rest] > 1}
        if kept:
            yield Axis(key, unit, kept)


def lines(results: Results, axis: Axis) -> Figure:
    runs = compared_runs(results)
    runs = runs[runs["setting"].isin(axis.points)]
    points = [axis.points[setting] for setting in runs["setting"]]
    runs = runs.assign(value=[point.value for point in points], rest=[point.rest for point in points])
    styles = dict(zip(runs["family"].unique(), cycle(product(["o-", "s--", "^:"], COLOURS)), strict=False))
    parts = list(runs.groupby(["rest", "scenario"], sort=False))
    figure, axes = panels(
        min(len(parts), MOST_PANELS), 2 if len(parts) <= 6 else 3, height=2.2 + 0.03 * len(styles), share=True
    )
    for panel, ((rest, scenario), part) in zip(axes, parts, strict=False):
        panel.set_title(plain(", ".join(filter(None, [f"{SCENARIO_NAMES[scenario].capitalize()} data", rest]))))
        for method, own in part.groupby("family", sort=False):
            seeds = strict_mean(own, ["value", "seed"]).groupby("value")
            mean, error = seeds.mean().where(seeds.count() == seeds.size()), seeds.sem()
            style, colour = styles[method]
            panel.plot(mean, style, color=colour, label=plain(method), ms=3.5)
            panel.fill_between(mean.index, mean - error, mean + error, color=colour, alpha=0.15, linewidth=0)
    values = np.unique(runs["value"])
    if 0 < LOGARITHMIC * values[0] <= values[-1]:
        axes[0].set_xscale("log")
    title = f"Mean of {compared_datasets(results)}, over c"
    if len(parts) > MOST_PANELS:
        title += f" (the first {MOST_PANELS} of {len(parts)} panels)"
    metric = f"Population {in_a_sentence(results.metric)}, % (mean ± SE)"
    return finish(figure, title, plain(axis_name(results, axis)), metric)


def axis_name(results: Results, axis: Axis) -> str:
    method, _, key = axis.key.rpartition(".")
    words = key.replace("_", " ").capitalize()
    name = f"{words} of {family_title(results, method)}" if method else KEY_NAMES.get(key, words)
    return name + UNITS[axis.unit]
