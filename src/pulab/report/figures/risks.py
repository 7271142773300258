"""Figure 4: the risk's terms by epoch, as a method computes them and as the true scenario would."""

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from pulab.core.scenarios import SCENARIO_NAMES
from pulab.report.figures.selection import NO_CURVES, plotted_curves, with_fallback
from pulab.report.figures.style import COLOURS, finish, method_label, notice, panels, plain
from pulab.report.names import at_frequency, dataset_title, families
from pulab.study.storage.results import Results


def risks_by_epoch(results: Results) -> Figure:
    if results.curves.empty:
        return notice(NO_CURVES)
    curves, c = plotted_curves(results)
    curves = curves.dropna(subset="risk_labeled")
    if curves.empty:
        return notice("Only a loss on a network's scores has these curves. Those of other methods are in curves.csv.")
    (dataset,) = with_fallback([results.figures["figure4"]], curves)
    curves = curves[curves["dataset"] == dataset]
    methods = families(results, curves["method"].unique())
    variants = methods.get("nnPU") or next(iter(methods.values()))
    scenarios = curves["scenario"].unique()

    figure, axes = panels(len(scenarios) * len(variants), columns=len(scenarios), height=2.1, share=True)
    grid = ((assumed, method, scenario) for assumed, method in variants.items() for scenario in scenarios)
    for panel, (assumed, method, scenario) in zip(axes, grid, strict=True):
        part = curves[(curves["scenario"] == scenario) & (curves["method"] == method)]
        means = part.groupby("epoch").mean(numeric_only=True)
        computed = terms(means, assumed or scenario)
        correct = terms(means, scenario)
        verdict = "" if not assumed else " (right)" if assumed == scenario else " (wrong)"
        panel.set_title(f"{method_label(results, method)} on {SCENARIO_NAMES[scenario]} data{verdict}")
        panel.axhline(0, color="0.3", linewidth=0.6)
        panel.xaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
        for name, colour in zip(computed, [*COLOURS[:3], COLOURS[4], "0.1"], strict=True):
            panel.plot(computed[name], color=colour, label=name)
            if not correct[name].equals(computed[name]):
                panel.plot(correct[name], "--", color=colour)
    axes[0].plot([], "-", color="0.5", label="Method")
    axes[0].plot([], "--", color="0.5", label="Correct")
    title = f"Risk components by epoch, {plain(dataset_title(results, dataset))}, {at_frequency(c)}"
    return finish(figure, title, "Epoch", "Mean over minibatches and seeds", columns=7)


def terms(means: pd.DataFrame, scenario: str) -> dict[str, pd.Series]:
    labeled, population, correction = (means[f"risk_{t}"] for t in ("labeled", f"population_{scenario}", "correction"))
    return {
        "$R^L$": labeled,
        "$R^D$": population,
        "$R^{corr}$": correction,
        "$R^D - R^{corr}$": population - correction,
        "$R$": labeled + population - correction,
    }
