"""What a study's results lack: runs that diverged, and cells whose jobs did not finish."""

import pandas as pd

from pulab.errors import listing
from pulab.report.names import method_title
from pulab.study.storage.results import Results

MARK = "†"


def diverged(runs: pd.DataFrame) -> pd.DataFrame:
    return runs[(runs["status"] == "diverged") & (runs["test_set"] == "population")]


def sentences(results: Results) -> list[str]:
    found = []
    failed = diverged(results.runs)
    if len(failed):
        counts = failed.groupby(["dataset", "method"], sort=False).size()
        where = "; ".join(
            f"{n} of {method_title(results, method)} on {dataset}" for (dataset, method), n in counts.items()
        )
        found.append(
            f"Failed: {len(failed)} of {len(results.origins)} runs diverged and are in no mean ({where}). "
            "Lower training.learning_rate."
        )
    if results.missing:
        datasets = dict.fromkeys(cell["dataset"] for cell in results.missing)
        found.append(f"Missing: {len(results.missing)} cells of {listing(datasets)} failed or have not run yet.")
    return found
