"""The four datasets with natural labels, as a practitioner would have them, with the truth beside them."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer

ROWS = 12_000  # of the larger ones


@dataclass
class Case:
    x: Any
    s: np.ndarray
    y: np.ndarray  # NaN where it is not known
    by: np.ndarray  # groups whose label frequencies may differ
    scenario: str = "ss"

    def take(self, rows: np.ndarray, scenario: str = "ss") -> "Case":
        return Case(self.x[rows], self.s[rows], self.y[rows], self.by[rows], scenario)


def features(table: pd.DataFrame) -> pd.DataFrame:
    x = table[[name for name in table if name not in ("s", "y") and not name.startswith("meta_")]]
    return x.astype(dict.fromkeys(x.select_dtypes(exclude="number"), "category"))


def case_of(table: pd.DataFrame, by: pd.Series, x: Any = None) -> Case:
    y = table["y"].to_numpy(float, na_value=np.nan)
    return Case(features(table) if x is None else x, table["s"].to_numpy(bool), y, by.astype(str).to_numpy())


def hypertension(folder: Path) -> Case:
    table = pd.read_parquet(folder / "nhanes_hypertension/train.parquet").sample(ROWS, random_state=0)
    return case_of(table, table["cc_diabetes"] == "Yes")


def kepler(folder: Path) -> Case:
    table = pd.read_parquet(folder / "kepler/train.parquet")
    return case_of(table, table["koi_prad"] > 2)


def coats(folder: Path) -> Case:
    """The truth is known for the pairs that were rated at random."""
    train, test = (pd.read_parquet(folder / f"coat/{split}.parquet") for split in ("train", "test"))
    table = train.merge(test[["user", "item", "y"]], how="left").astype({"user": str, "item": str})
    return case_of(table, table["user_gender"])


def tokens(folder: Path) -> Case:
    """The first rows, as TF-IDF of the word's letters and of the words around it."""
    table = pd.read_parquet(folder / "bc5cdr/train.parquet")[:ROWS].fillna("")
    letters = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 4), min_df=3).fit_transform(table["word"])
    around = TfidfVectorizer(min_df=3).fit_transform(table["left"] + " " + table["right"])
    return case_of(table, table["word"].str.len() > 7, sparse.hstack([letters, around], "csr"))


def with_a_known_pool(case: Case) -> Case:
    """Without the unlabeled rows that nobody can look up. If those are most, the rest is a case-control pool."""
    is_known = ~np.isnan(case.y)
    return case.take(case.s | is_known, "ss" if is_known.mean() > 0.5 else "cc")


CASES = {"Hypertension": hypertension, "Kepler": kepler, "Coats": coats, "Tokens": tokens}
