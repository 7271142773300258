"""Which runs and curves a figure shows."""

from collections.abc import Sequence

import pandas as pd

from pulab.core.scenarios import SCENARIO_NAMES
from pulab.study.storage.results import Results

NO_CURVES = "This study has no curves. See the config keys 'curves' and 'figures'."


def plotted_curves(results: Results) -> tuple[pd.DataFrame, float]:
    """The curves at the recorded c nearest to the paper's 0.9."""
    c = min(results.curves["c"].unique(), key=lambda c: abs(c - 0.9))
    return results.curves[results.curves["c"] == c], c


def with_fallback(wanted: Sequence[str], curves: pd.DataFrame) -> list[str]:
    """The wanted datasets, with others in place of those that the study lacks."""
    present = list(curves["dataset"].unique())
    chosen = [name for name in wanted if name in present]
    return (chosen + [name for name in present if name not in chosen])[: max(1, len(wanted))]


def single_sample(rows: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    """The paper plots ss data. A study without any shows its cc data."""
    scenario = "ss" if (rows["scenario"] == "ss").any() else "cc"
    return rows[rows["scenario"] == scenario], SCENARIO_NAMES[scenario]
