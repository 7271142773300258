"""Figures 8–10: a belief about the prior, and the sizes that follow from it."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure
from scipy import stats

from pulab.inference import Beta, labels_needed, sample_size
from pulab.report.figures.style import COLOURS, finish, panels
from pulab.report.papers.hypothesis_testing.setting import INFORMATION, LABELED_SHARE, PRIOR, ROWS, TEST

# The paper does not give its Beta distributions. Each of ours is as sure as a sample of 100 rows.
RIGHT = Beta(20, 80)
LOW = Beta(15, 85)
HIGH = Beta(25, 75)
GOAL: dict[str, Any] = {"information": INFORMATION, "power": 0.99, "scenario": "ss", **TEST}
QUESTIONS: dict[str, Any] = {
    "Rows needed": lambda prior: sample_size(prior=prior, labeled_share=LABELED_SHARE, **GOAL),
    "Labels needed": lambda prior: labels_needed(prior=prior, n=ROWS, **GOAL),
}


def rows() -> Figure:
    return _draw(f"Rows needed under an uncertain prior, $p(s^+)$ = {LABELED_SHARE}", [RIGHT], ["Rows needed"])


def labels() -> Figure:
    return _draw(f"Labels needed under an uncertain prior, $N$ = {ROWS}", [RIGHT], ["Labels needed"])


def wrong_beliefs() -> Figure:
    return _draw("A prior believed too low (above) and too high (below)", [LOW, HIGH], list(QUESTIONS))


def _draw(title: str, beliefs: list[Beta], questions: list[str]) -> Figure:
    width = 1 + len(questions)
    figure, axes = panels(len(beliefs) * width, width, height=1.8)
    priors = np.linspace(0, 0.5, 200)
    for row, belief in enumerate(beliefs):
        first, *others = axes[row * width : (row + 1) * width]
        first.fill_between(priors, stats.beta.pdf(priors, belief.a, belief.b), color=COLOURS[0], alpha=0.6, lw=0)
        first.axvline(PRIOR, color="0.1", linestyle="--", label=f"At the true prior, {PRIOR}")
        first.set(title=f"Belief: Beta({belief.a}, {belief.b})", ylim=0)
        for panel, question in zip(others, questions, strict=True):
            sizes = QUESTIONS[question](belief).sizes
            truth = QUESTIONS[question](PRIOR)
            edges = range(0, int(2.5 * truth), truth // 16)
            panel.hist(sizes, edges, density=True, color=COLOURS[1], alpha=0.8, linewidth=0)
            panel.axvline(truth, color="0.1", linestyle="--")
            panel.set(title=f"Median {np.median(sizes):.0f}; truly {truth}", yticks=[])
    finish(figure, title, "", "Density")
    for panel, name in zip(axes[-width:], [r"Prior $\pi$", *questions], strict=True):
        panel.set_xlabel(name)
    return figure
