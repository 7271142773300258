"""Simulated error rates: Figures 1–3, 6 and 7, and what the wrong scenario's κ predicts."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pulab.core.scenarios import SCENARIO_NAMES, SCENARIOS, kappa
from pulab.inference import labels_needed, power, sample_size
from pulab.inference.simulation import Population
from pulab.report.figures.style import COLOURS, finish, panels
from pulab.report.papers.hypothesis_testing.setting import INFORMATION, LABELED_SHARE, PRIOR, PU, ROWS, TEST

ALPHA = TEST["alpha"]
UNRELATED = Population(noise=1)
RELATED = Population.with_information(INFORMATION)
SHARE_AXIS = "Labeled share $p(s^+)$"


def type_one() -> Figure:
    figure, (left, right) = panels(2, 2, height=2.2)
    shares = np.linspace(0.02, 0.2, 10)
    sizes = range(500, 5001, 500)
    for panel, xs, designs in ((left, shares, [(ROWS, a) for a in shares]), (right, sizes, [(n, 0.1) for n in sizes])):
        for label, style, is_pu in (("$G(X;Y)$", "o-", False), ("$G(X;S)$", "s--", True)):
            rates = [UNRELATED.rejection_rate(n, ALPHA, a if is_pu else None, repeats=200_000) for n, a in designs]
            panel.plot(xs, rates, style, color=COLOURS[is_pu], label=label, ms=3)
        panel.axhline(ALPHA, color="0.3", linewidth=0.6, label=r"$\alpha$")
        panel.set_ylim(0, 0.02)
    left.set(title="(a) $N$ = 1000", xticks=np.linspace(0, 0.2, 5))
    right.set_title("(b) $p(s^+)$ = 0.1")
    finish(figure, "Type I error of the two tests", "Rows $N$", "Type I error")
    left.set_xlabel(SHARE_AXIS)
    return figure


def type_two(corrected: bool = False) -> Figure:
    figure, axes = panels(2, 2, height=2.2, share=True)
    sizes = np.array([50, 100, 150, 200, 300, 400, 600, 800, 1000, 1300, 1600, 2000])
    tests = [("$G(X;Y)$", "o-", None, 1), ("$G(X;S)$", "s--", LABELED_SHARE, 1)]
    if corrected:
        tests.append((r"$G(X;S)$ on $N/\kappa$ rows", "^:", LABELED_SHARE, kappa(PRIOR, LABELED_SHARE, "ss")))
    for panel, letter, alpha in zip(axes, "ab", (0.01, 0.1), strict=True):
        panel.set_title(rf"({letter}) $\alpha$ = {alpha}")
        for colour, (label, style, share, factor) in zip(COLOURS, tests, strict=False):
            misses = [1 - RELATED.rejection_rate(round(n / factor), alpha, share) for n in sizes]
            panel.plot(sizes, misses, style, color=colour, label=label, ms=3)
    title = f"Type II error at $I(X;Y)$ = {INFORMATION}, $p(s^+)$ = {LABELED_SHARE}"
    return finish(figure, title, "Rows $N$", "Type II error")


def type_two_corrected() -> Figure:
    return type_two(corrected=True)


def misses_by_rows() -> Figure:
    figure, axes = panels(2, 2, height=2.2)
    designs = {"(a) Full labels": {}, f"(b) $p(s^+)$ = {LABELED_SHARE}": {"labeled_share": LABELED_SHARE, **PU}}
    for panel, (title, pu) in zip(axes, designs.items(), strict=True):
        needed = sample_size(information=INFORMATION, power=0.99, **TEST, **pu)
        sizes = (np.linspace(0.3, 1.3, 11) * np.array(needed)).astype(int)
        simulated = [RELATED.rejection_rate(n, ALPHA, pu.get("labeled_share"), repeats=100_000) for n in sizes]
        _misses(panel, sizes, simulated, [power(information=INFORMATION, n=n, **TEST, **pu) for n in sizes], needed)
        panel.set_title(f"{title}: {needed} rows predicted")
    return finish(figure, f"False negative rate at $I(X;Y)$ = {INFORMATION}", "Rows $N$", "False negative rate")


def misses_by_labels() -> Figure:
    figure, (panel,) = panels(1, 1, height=2.2)
    needed = labels_needed(information=INFORMATION, power=0.99, n=ROWS, **TEST, **PU)
    labels = np.arange(20, 121, 10)
    simulated = [RELATED.rejection_rate(ROWS, ALPHA, a, repeats=100_000) for a in labels / ROWS]
    predicted = [power(information=INFORMATION, n=ROWS, labeled_share=a, **TEST, **PU) for a in labels / ROWS]
    _misses(panel, labels, simulated, predicted, needed)
    panel.set_title(f"{needed} labels predicted")
    title = f"False negative rate at $I(X;Y)$ = {INFORMATION}, $N$ = {ROWS}"
    return finish(figure, title, "Labeled rows", "False negative rate")


def _misses(panel: Axes, xs: np.ndarray, simulated: list[float], predicted: list[float], needed: Any) -> None:
    panel.plot(xs, 1 - np.array(predicted), color=COLOURS[0], label="Predicted")
    panel.plot(xs, 1 - np.array(simulated), "o", color=COLOURS[1], label="Simulated", ms=3)
    panel.plot([xs[0], needed, needed], [0.01, 0.01, 1e-4], ":", color="0.3", label="Power 0.99")
    panel.set(yscale="log", ylim=(1e-4, 1))


def wrong_scenario() -> Figure:
    prior = 0.5
    information = 0.004
    n = 3000
    shares = np.linspace(0.07, 0.49, 15)
    population = Population.with_information(information, prior)
    figure, axes = panels(2, 2, height=2.2, share=True)
    for panel, scenario in zip(axes, SCENARIOS, strict=True):
        for colour, style, assumed in zip(COLOURS, ("-", "--"), SCENARIOS, strict=False):
            terms = {"information": information, "n": n, "prior": prior, "scenario": assumed, **TEST}
            predicted = [power(labeled_share=a, **terms) for a in shares]
            panel.plot(shares, predicted, style, color=colour, label=rf"Predicted with $\kappa_\mathrm{{{assumed}}}$")
        simulated = [population.rejection_rate(n, ALPHA, a, scenario) for a in shares]
        panel.plot(shares, simulated, "o", color="0.1", ms=3, label="Simulated")
        panel.set_title(f"{SCENARIO_NAMES[scenario].capitalize()} data")
    title = rf"Power under the right and the wrong scenario: $\pi$ = {prior}, $I(X;Y)$ = {information}, $N$ = {n}"
    return finish(figure, title, SHARE_AXIS, "Power")
