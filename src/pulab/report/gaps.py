"""What a study's results lack: runs that failed, and cells whose jobs did not finish."""

from pulab.errors import listing
from pulab.report.names import method_title
from pulab.study.storage.results import Results

MARK = "†"
# By whether the method lacks a learning rate.
DIVERGED = {
    False: "training diverged; lower training.learning_rate",
    True: "the method gave scores that are NaN or infinite, or said that it diverged",
}


def sentences(results: Results) -> list[str]:
    runs = results.runs[(results.runs["status"] != "ok") & (results.runs["test_set"] == "population")]
    causes = runs["failure"].where(runs["status"] == "failed", runs["learning_rate"].isna().map(DIVERGED))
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
