"""The power curve of `pulab power --plot`."""

import math
import warnings
from pathlib import Path
from typing import Any

import numpy as np

from pulab._support.files import replacing
from pulab.core.scenarios import SCENARIO_NAMES, most_labeled_share
from pulab.inference import ApproximationWarning, power
from pulab.inference.uncertainty import priors_of
from pulab.report.figures.style import COLOURS, finish, panels, paper_style

POINTS = 60


def draw_curve(terms: dict[str, Any], marked: float, file: Path) -> None:
    """Power against the labels if `terms` fixes n, and else against the rows."""
    n = terms.get("n")
    scenario = terms["scenario"]
    if n:
        most = math.ceil(n * most_labeled_share(priors_of(terms["prior"]).max(), scenario)) - 1
        xs = np.linspace(1, min(most, 2 * marked), POINTS)
    else:
        xs = np.linspace(2, 2 * marked, POINTS)

    def power_with(x: float) -> float:
        return power(**terms, labeled_share=x / n) if n else power(**terms, n=round(x))

    with warnings.catch_warnings(action="ignore", category=ApproximationWarning), paper_style():
        figure, (panel,) = panels(1, 1, height=2.3)
        panel.plot(xs, list(map(power_with, xs)), color=COLOURS[0], label="Power")
        if marked <= xs[-1]:
            reached = power_with(marked)
            panel.plot(marked, reached, "o", color="0.1", label=f"{reached:.3f} at {marked}")
        panel.set(ylim=(0, 1.02), xlim=0)
        title = f"Power of the G-test, {SCENARIO_NAMES.get(scenario, 'fully labelled')} data"
        with replacing(file) as temporary:
            finish(figure, title, f"Labeled rows among {n}" if n else "Rows", "Power").savefig(temporary, dpi=200)
