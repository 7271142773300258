"""What a study's results lack: runs that failed, and cells whose jobs did not finish."""

from typing import Any

import numpy as np

from pulab.core.learner import split_id
from pulab.errors import listing
from pulab.report.names import method_title
from pulab.study.storage.results import Results

MARK = "†"


def sentences(results: Results) -> list[str]:
    runs = results.runs[(results.runs["status"] != "ok") & (results.runs["test_set"] == "population")]
    causes = np.array([_cause(run, results) for run in runs.itertuples()], object)
    found = []
    for cause, failed in runs.groupby(causes, sort=False):
        counts = failed.groupby(["dataset", "method"], sort=False).size()
        where = "; ".join(
            f"{n} of {method_title(results, method)} on {dataset}" for (dataset, method), n in counts.items()
        )
        found.append(f"Failed: {len(failed)} of {len(results.origins)} runs are in no mean ({where}): {cause}.")
    if results.missing:
        datasets = dict.fromkeys(cell["dataset"] for cell in results.missing)
        found.append(f"Missing: {len(results.missing)} cells of {listing(datasets)} failed or have not run yet.")
    return found


def _cause(run: Any, results: Results) -> str:
    if run.failure:
        return run.failure
    if np.isnan(run.learning_rate):
        return "the method gave scores that are NaN or infinite, or said that it diverged"
    if split_id(run.method).name in results.titles and run.kept_epoch == 1:
        return "the plug-in's loss was not finite in the first epoch; look for a logarithm of 0 or a division by 0"
    return "training diverged; lower training.learning_rate"
