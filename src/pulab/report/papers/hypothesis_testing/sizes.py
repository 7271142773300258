"""Figures 4 and 5: the rows and the labels that an effect needs."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pulab.errors import InputError
from pulab.inference import labels_needed, sample_size
from pulab.report.figures.style import COLOURS, finish, panels
from pulab.report.papers.hypothesis_testing.setting import INFORMATION, LABELED_SHARE, PRIOR, PU, ROWS, TEST

EFFECTS = np.linspace(0.01, 0.1, 181)
POWERS = (0.99, 0.95, 0.9, 0.8)
AXIS = "Effect $I(X;Y)$, nats"


def rows() -> Figure:
    figure, (left, right) = panels(2, 2, height=2.3, share=True)
    supervised = partial(sample_size, **TEST)
    pu = partial(sample_size, labeled_share=LABELED_SHARE, **TEST, **PU)
    _curve(left, supervised, 0.99, "Full labels, power 0.99", "0.2", marked=INFORMATION)
    _curve(left, pu, 0.99, "PU, power 0.99", COLOURS[0], marked=INFORMATION)
    for colour, power in zip(COLOURS, POWERS, strict=False):
        _curve(right, pu, power, f"PU, power {power}", colour, marked=0.04 if power == 0.99 else None)
    left.set(title="(a) Full labels against PU", ylim=(0, 5000))
    right.set_title("(b) PU, by power")
    return finish(figure, rf"Rows needed: $\pi$ = {PRIOR}, $p(s^+)$ = {LABELED_SHARE}", AXIS, "Rows $N$", columns=5)


def labels() -> Figure:
    figure, (panel,) = panels(1, 1, height=2.3)
    size = partial(labels_needed, n=ROWS, **TEST, **PU)
    for colour, power in zip(COLOURS, POWERS, strict=False):
        _curve(panel, size, power, f"Power {power}", colour, marked={0.99: INFORMATION, 0.95: 0.02}.get(power))
    panel.set_ylim(0, PRIOR * ROWS)
    return finish(figure, rf"Labels needed: $\pi$ = {PRIOR}, $N$ = {ROWS}", AXIS, "Labeled rows")


def _curve(panel: Axes, size: Callable[..., Any], power: float, label: str, colour: Any, marked: float | None) -> None:
    sizes = np.full(len(EFFECTS), np.nan)
    for i, effect in enumerate(EFFECTS):
        with suppress(InputError):  # more labels than there are positives
            sizes[i] = size(information=effect, power=power)
    panel.plot(EFFECTS, sizes, color=colour, label=label)
    if marked:
        point = marked, size(information=marked, power=power)
        panel.plot(*point, "o", color=colour, ms=4)
        box = {"facecolor": "white", "edgecolor": "none", "pad": 0.5}
        panel.annotate(str(point[1]), point, (5, 5), textcoords="offset points", bbox=box)
