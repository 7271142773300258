"""Small datasets that need no download."""

from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import csv


def wine() -> pa.Table:
    """The paper's Wine: all wines of quality 7 or more, and as many others.

    The others are drawn as in the benchmark of Grinsztajn, Oyallon & Varoquaux (2022).
    """
    files = [Path(__file__).parent / "wine" / f"winequality-{colour}.csv" for colour in ("red", "white")]
    tables = [csv.read_csv(file, parse_options=csv.ParseOptions(delimiter=";")) for file in files]
    wines = pa.concat_tables(tables, promote_options="permissive")
    is_good = wines["quality"].to_numpy() >= 7
    others = np.random.RandomState(0).choice(np.flatnonzero(~is_good), is_good.sum(), replace=False)
    labelled = wines.drop_columns("quality").append_column("label", pa.array(is_good.astype(int)))
    return labelled.take(np.concatenate([others, np.flatnonzero(is_good)]))


def digits() -> pa.Table:
    from sklearn.datasets import load_digits

    return _from_bunch(load_digits())


def breast_cancer() -> pa.Table:
    from sklearn.datasets import load_breast_cancer

    return _from_bunch(load_breast_cancer())


def _from_bunch(bunch: Any) -> pa.Table:
    columns = dict(zip(map(str, bunch.feature_names), bunch.data.T, strict=True))
    return pa.table({**columns, "label": bunch.target})


READERS = {"wine": wine, "digits": digits, "breast_cancer": breast_cancer}
TRAINING_ROWS = {"wine": 2043, "digits": 1437, "breast_cancer": 455}  # for a forecast before they are read
