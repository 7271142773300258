"""Accuracy with the right and the wrong scenario, for each method and setting."""

from itertools import product

from matplotlib.figure import Figure

from pulab.core.scenarios import SCENARIO_NAMES
from pulab.report.figures.style import COLOURS, finish, panels, plain
from pulab.report.names import at_frequency, in_a_sentence
from pulab.report.ranking.forms import overview
from pulab.report.ranking.scores import compared_datasets
from pulab.study.storage.results import Results

MOST_LINES = 60
FORMS = {"right": ("Right scenario assumed", "o", 0, -0.13), "wrong": ("Wrong scenario assumed", "s", 3, 0.13)}


def right_beside_wrong(results: Results) -> Figure:
    lines = overview(results)
    varied = [column for column in ("family", "setting") if lines[column].nunique() > 1] or ["family"]
    lines["name"] = lines[varied].agg(", ".join, axis=1)
    names = list(lines["name"].unique())
    title = f"Mean of {compared_datasets(results)}, with 95% intervals over seeds"
    if len(names) > MOST_LINES:
        title += f" (the first {MOST_LINES} of {len(names)} lines)"
    places = {name: place for place, name in enumerate(names[:MOST_LINES])}
    frequencies = sorted(lines["c"].unique())
    scenarios = lines["scenario"].unique()
    frequencies = sorted({frequencies[i] for i in (0, len(frequencies) // 2, -1)})
    # Scenarios lie side by side where c does not.
    columns = len(frequencies) if len(frequencies) > 1 else len(scenarios)
    figure, axes = panels(len(scenarios) * len(frequencies), columns, height=0.5 + 0.19 * len(places), share=True)
    for panel, (scenario, c) in zip(axes, product(scenarios, frequencies), strict=True):
        part = lines[(lines["scenario"] == scenario) & (lines["c"] == c) & lines["name"].isin(places)]
        for form, (label, marker, colour, offset) in FORMS.items():
            if lines[form].isna().all() and form == "wrong":
                continue
            heights = part["name"].map(places) + offset
            margins = part[f"{form}_upper"] - part[form]
            panel.errorbar(part[form], heights, xerr=margins, fmt=marker, ms=3, color=COLOURS[colour], label=label)
        panel.set(title=f"{SCENARIO_NAMES[scenario].capitalize()}, {at_frequency(c)}", ylim=(len(places) - 0.5, -0.5))
        panel.set_yticks(range(len(places)), list(map(plain, places)))
    return finish(figure, title, f"Population {in_a_sentence(results.metric)}, %", "")
