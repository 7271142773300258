"""The 1440 means that Mielniczuk & Wawrzeńczyk published, in percent.

Accuracy is from Tables 2 and 3 of arXiv:2312.02095; F1, precision and recall are from the authors'
repository, wawrzenczyka/nnPUss.
"""

import csv
from collections.abc import Iterable
from pathlib import Path

FILE = Path(__file__).with_name("published.csv")
CELL = ["dataset", "scenario", "c", "method"]


def has_any(cells: Iterable[tuple[str, str, float, str]]) -> bool:
    """Whether the paper has one of these cells. Without pandas, since the Snakefile asks."""
    with FILE.open(encoding="utf-8") as file:
        known = {(row["dataset"], row["scenario"], float(row["c"]), row["method"]) for row in csv.DictReader(file)}
    return not known.isdisjoint(cells)
