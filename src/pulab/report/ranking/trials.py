"""What each method would have reached with fewer trials. One that still gains at the last trial needs more of them."""

import pandas as pd

from pulab._support.text_tables import Table, number
from pulab.report.notes import notes
from pulab.report.paired import spelled
from pulab.report.ranking.datasets import ENDS, by_dataset, intervals_note, over_datasets
from pulab.report.ranking.scores import LINE, compared_runs
from pulab.report.remembering import remembered
from pulab.report.tables import with_setting
from pulab.study.config.selection import GRID
from pulab.study.storage.results import Results
from pulab.study.storage.row import RUN


@remembered
def by_trials(results: Results) -> dict[tuple[str, str], pd.DataFrame]:
    """Return the test accuracy in percent, by setting and scenario, as methods and their `trial` by datasets.

    It is that of the best trial so far, by the study's rule. Trials store no other metric, and a grid has no order.
    """
    labels = [label.split() for label in results.runs["selection"].unique() if label]
    if results.metric != "accuracy" or len(labels) != 1 or labels[0][1] == GRID:
        return {}
    runs = compared_runs(results)
    runs = runs[~runs["is_apart"] & (runs["threshold"] == "own")]
    trials = _best_so_far(results.trials, rule=labels[0][0]).merge(runs[[*RUN, "family", "unit"]])
    trials = trials[trials.groupby(LINE)["trial"].transform("max") > 1]
    places = trials.groupby(["setting", "scenario"], sort=False)
    return {place: by_dataset(part, ["family", "trial"]) for place, part in places}


def _best_so_far(trials: pd.DataFrame, rule: str) -> pd.DataFrame:
    # The stored merits are rounded, so the trial that the run chose comes first among equals.
    is_chosen = [rule in rules.split() for rules in trials["chosen_by"]]
    ordered = trials.assign(is_chosen=is_chosen).sort_values(
        [f"{rule}_merit", "is_chosen", "trial"], ascending=[False, False, True]
    )
    ordered["place"] = range(len(ordered))
    best = ordered.sort_values("trial").groupby(RUN)["place"].cummin()
    scores = pd.Series(100 * ordered[f"{rule}_test"].to_numpy()[best], best.index)
    return trials[[*RUN, "trial"]].assign(score=scores)


def trials_table(results: Results) -> Table:
    found = by_trials(results)
    counts = sorted({count for means in found.values() for _, count in means.index})
    rows = []
    for place, means in found.items():
        curves = means.mean(axis=1, skipna=False).unstack().reindex(columns=counts)
        by_method = means.groupby("family")
        gains = over_datasets(by_method.last(skipna=False) - by_method.first(skipna=False))
        for method, curve in curves.sort_values(counts[-1], ascending=False, kind="stable").iterrows():
            rows.append([*place, method, *(number(mean, 1) for mean in curve), spelled(*gains.loc[method, ENDS])])
    caption = (
        "Mean test accuracy in percent, had each method stopped after this many trials. The first trial has the "
        f"method's defaults. {intervals_note(results)}{notes(results)}"
    )
    return with_setting(caption, ["Data", "Method", *map(str, counts), "Gain from all trials"], rows, stubs=2)
