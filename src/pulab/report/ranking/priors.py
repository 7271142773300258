"""How far the estimated priors of a study lie from the true ones."""

import pandas as pd

from pulab._support.text_tables import Table, number
from pulab.report.names import counted, frequency
from pulab.report.paired import spelled
from pulab.report.ranking.datasets import ENDS, by_dataset, intervals_note, over_datasets
from pulab.report.ranking.scores import UNRANKED, mean_ranks, right_variants
from pulab.report.remembering import remembered
from pulab.study.config.selection import SHARE
from pulab.study.config.sweep import is_estimated
from pulab.study.storage.results import Results


@remembered
def errors(results: Results) -> pd.DataFrame:
    """Return the prior's error in points, for each estimator and each sample whose true classes are all known."""
    runs = right_variants(results)
    has_estimate = runs["given_prior"].map(is_estimated).astype(bool) & (not _chooses_the_prior(results))
    runs = runs[has_estimate & ~runs["method"].isin(UNRANKED)]
    runs = runs[runs["dataset"].isin([name for name, data in results.datasets.items() if data["complete_truth"]])]
    runs = runs.drop_duplicates(["setting", "scenario", "dataset", "c", "seed"])
    error = 100 * (runs["used_prior"] - runs["prior"])
    return runs.assign(
        estimator=runs["setting"].where(runs["setting"] != "", runs["given_prior"]), bias=error, error=error.abs()
    )


def _chooses_the_prior(results: Results) -> bool:
    """Check whether the prior is a hyperparameter. `used_prior` is then the one that ranked best, and no estimate."""
    selections = (config.get("selection") or {} for config in results.configs.values())
    return any(SHARE in selection.get("ranges", {}) for selection in selections)


def priors_table(results: Results) -> Table:
    runs = errors(results)
    rows = []
    for c, at_c in runs.groupby("c"):
        error = by_dataset(at_c, ["estimator"], "error")
        sizes = over_datasets(error)
        biases = over_datasets(by_dataset(at_c, ["estimator"], "bias"))
        ranks = mean_ranks(-error)
        for name in sizes["mean"].sort_values(kind="stable").index:
            cells = spelled(*sizes.loc[name, ENDS]), spelled(*biases.loc[name, ENDS]), number(ranks[name], 1)
            rows.append([frequency(c), name.removeprefix("given_prior="), *cells])
    caption = (
        "The estimated prior minus the true one, in points, under the right scenario. Averaged over the scenarios, the "
        f"seeds and {counted(runs['dataset'].nunique(), 'dataset')}. {intervals_note(results)}"
    )
    return Table(caption, ["c", "Estimator", "Absolute error", "Bias", "Mean rank"], rows, stubs=2, grouped=True)
