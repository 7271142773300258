"""Accuracy with the right and the wrong scenario, for each method and setting."""

from itertools import product

from matplotlib.figure import Figure

from pulab.core.scenarios import SCENARIO_NAMES
from pulab.report.figures.style import COLOURS, finish, panels_of_rows, plain
from pulab.report.names import METRIC_NAMES, at_frequency
from pulab.report.ranking.overview import overview
from pulab.report.ranking.scores import compared_datasets
from pulab.study.storage.results import Results

MOST_LINES = 60
VARIANTS = {"right": ("Right scenario assumed", "o", 0, -0.13), "wrong": ("Wrong scenario assumed", "s", 3, 0.13)}


def right_beside_wrong(results: Results) -> Figure:
    lines = overview(results)
    varied = [column for column in ("family", "setting") if lines[column].nunique() > 1] or ["family"]
    lines["name"] = lines[varied].agg(", ".join, axis=1)
    names = list(lines["name"].unique())
    title = f"Mean of {compared_datasets(results)}, on the population test set, with 95% intervals over seeds"
    if len(names) > MOST_LINES:
        title += f" (the first {MOST_LINES} of {len(names)} lines)"
    places = {name: place for place, name in enumerate(names[:MOST_LINES])}
    frequencies = sorted(lines["c"].unique())
    scenarios = lines["scenario"].unique()
    frequencies = sorted({frequencies[i] for i in (0, len(frequencies) // 2, -1)})
    figure, axes = panels_of_rows(len(scenarios) * len(frequencies), len(places), is_wide=True)
    for panel, (scenario, c) in zip(axes, product(scenarios, frequencies), strict=True):
        part = lines[(lines["scenario"] == scenario) & (lines["c"] == c) & lines["name"].isin(places)]
        for variant, (label, marker, colour, offset) in VARIANTS.items():
            if lines[variant].isna().all() and variant == "wrong":
                continue
            heights = part["name"].map(places) + offset
            margins = part[f"{variant}_upper"] - part[variant]
            panel.errorbar(part[variant], heights, xerr=margins, fmt=marker, ms=3, color=COLOURS[colour], label=label)
        panel.set(title=f"{SCENARIO_NAMES[scenario].capitalize()},\n{at_frequency(c)}", ylim=(len(places) - 0.5, -0.5))
        # One collection is drawn much sooner than a tick for each line.
        panel.hlines(range(len(places)), 0, 1, "0.9", linewidth=0.8, transform=panel.get_yaxis_transform(), zorder=0)
        panel.set_yticks([])
        panel.sharex(axes[0])
    axes[0].set_yticks(range(len(places)), list(map(plain, places)))
    return finish(figure, title, f"{METRIC_NAMES[results.metric]}, %", "")
