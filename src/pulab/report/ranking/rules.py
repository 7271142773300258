"""What each rule of `selection` loses to an oracle that chooses by the held-out rows' true classes."""

import pandas as pd

from pulab._support.text_tables import Table, number
from pulab.report.names import counted, frequency
from pulab.report.notes import data_note
from pulab.report.paired import spelled
from pulab.report.ranking.datasets import ENDS, by_dataset, intervals_note, over_datasets
from pulab.report.ranking.scores import UNRANKED, compared_runs
from pulab.report.remembering import remembered
from pulab.report.tables import with_setting
from pulab.study.config.selection import RULE_TITLES, RULES
from pulab.study.config.sweep import OBSERVED
from pulab.study.storage.results import Results
from pulab.study.storage.row import RUN

ALL = "All"


@remembered
def by_rule(results: Results) -> pd.DataFrame:
    """Return the right variants' runs, with the test accuracy in percent of the trial and epoch that each rule picks.

    With observed labels, the oracle knows the truth of some held-out rows at most, so those runs are left out.
    """
    runs = compared_runs(results)
    runs = runs[~runs["method"].isin(UNRANKED) & (runs["labelling"] != OBSERVED)][[*RUN, "family", "unit"]]
    trials = results.trials
    for rule in RULES:
        chosen = trials[[rule in rules.split() for rules in trials["chosen_by"]]]
        runs = runs.merge(chosen[RUN].assign(**{rule: 100 * chosen[f"{rule}_test"]}))
    return runs


def rules_table(results: Results) -> Table:
    runs = by_rule(results)
    losses = [rule for rule in RULES if rule != "oracle"]
    runs = runs.assign(**{f"{rule}_loss": runs["oracle"] - runs[rule] for rule in losses})
    rows = []
    for (setting, c), part in runs.groupby(["setting", "c"], sort=False):
        part = pd.concat([part.assign(family=ALL), part]) if part["family"].nunique() > 1 else part
        oracle = over_datasets(by_dataset(part, ["family"], "oracle"))["mean"]
        lost = [over_datasets(by_dataset(part, ["family"], f"{rule}_loss")) for rule in losses]
        for family, accuracy in oracle.items():
            cells = (spelled(*table.loc[family, ENDS]) for table in lost)
            rows.append([setting, frequency(c), family, number(accuracy, 1), *cells])
    caption = (
        "Test accuracy in percent if an oracle chooses the trial and the epoch by the held-out rows' true classes, "
        f"which no PU method has, and the points lost by choosing with {RULE_TITLES['pu_accuracy']} (pu_accuracy) or "
        f"{RULE_TITLES['pu_auc']} (pu_auc). Right variants, averaged over the scenarios, the seeds and "
        f"{counted(runs['dataset'].nunique(), 'dataset')}. {intervals_note(results)}{data_note(results)}"
    )
    header = ["c", "Method", "Oracle's choice", *(f"Lost by {rule}" for rule in losses)]
    return with_setting(caption, header, rows, stubs=2)
