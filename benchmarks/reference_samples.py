"""The samples on which other people's code gave the numbers in tests/*/references/. Any change here voids them.

"simulated" and "noise" are drawn from a seed. Any other dataset is NAME/train.parquet, with its classes in `label`.
"""

from functools import cache
from types import SimpleNamespace

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import PredefinedSplit, cross_val_predict

POSITIVE = {"spambase": ["1"], "mushroom": ["p"], "bank": ["yes"], "letter": [*"BCHIJKLORSVWZ"]}
# Of the hidden positives in PULSNAR's task. Its authors order the letters by their rows, the rarest first.
HIDDEN_PARTS = {"C": 1, "B": 2, "E": 4, "F": 8, "A": 16}


@cache
def table(dataset, folder):
    """The columns, with one for each level of a category, and whether each row is positive."""
    if dataset == "noise":
        rng = np.random.default_rng(0)
        return rng.normal(size=(20_000, 3)), rng.random(20_000) < 0.4
    if dataset == "simulated":
        rng = np.random.default_rng(0)
        y = rng.random(20_000) < 0.4
        x = rng.normal(np.outer(y, [2.5, 1, 1, 0, 0, 0]))
        return np.column_stack([x[:, :2], np.exp(x[:, 2:4] / 2), x[:, 4:] > 0]), y
    frame = pd.read_parquet(folder / dataset / "train.parquet")
    y = frame["label"].astype(str).isin(POSITIVE[dataset])
    return pd.get_dummies(frame.drop(columns="label")).to_numpy(float), y.to_numpy()


def standardised(x, by=slice(None)):
    x = x[:, x[by].std(axis=0) > 0]
    return (x - x[by].mean(axis=0)) / x[by].std(axis=0)


def random_labels(case, folder):
    """A sample of `case.rows` rows, and up to 1500 others for a test."""
    x, y = table(case.dataset, folder)
    rng = np.random.default_rng(case.seed)
    order = rng.permutation(len(y))
    if case.scenario == "ss":
        rows = order[: case.rows]
        labeled = y[rows] & (rng.random(case.rows) < case.c)
    else:
        count = min(round(case.rows * case.c * y.mean() / (1 - case.c + case.c * y.mean())), y.sum())
        rows = np.concatenate([order[y[order]][::-1][:count], order[: case.rows - count]])
        labeled = np.arange(case.rows) < count
    test = np.setdiff1d(order, rows, assume_unique=True)[:1500]
    return SimpleNamespace(x=x[rows], labeled=labeled, prior=y.mean(), test=x[test], test_y=y[test])


def of_sizes(case, folder):
    """A cc sample with `case.labeled` and `case.unlabeled` rows, none twice. `case.share` of U is positive."""
    x, y = table(case.dataset, folder)
    rng = np.random.default_rng(case.seed)
    hidden = round(case.share * case.unlabeled)
    positives = rng.choice(np.flatnonzero(y), case.labeled + hidden, replace=False)
    negatives = rng.choice(np.flatnonzero(~y), case.unlabeled - hidden, replace=False)
    rows = np.concatenate([positives, negatives])
    return SimpleNamespace(x=x[rows], labeled=np.arange(len(rows)) < case.labeled)


def logistic_logits(sample, seed):
    """Held-out logits of P(labeled | x): one input for both codes."""
    x = np.arcsinh(standardised(sample.x))
    folds = PredefinedSplit(np.random.default_rng(seed).permutation(len(x)) % 5)
    model = LogisticRegression(C=1 / 30, solver="newton-cholesky", tol=1e-10)
    return cross_val_predict(model, x, sample.labeled, cv=folds, method="decision_function")


def biased_labels(case, folder, rows=3000, tests=1500):
    """A standardised single sample. Its labels are "random" with c = 0.1, or depend on four added "attributes".

    These are ±1, with chances that differ between five clusters, as in Bekker, Robberechts & Davis (2019).
    """
    x, y = table(case.dataset, folder)
    rng = np.random.default_rng(case.seed)
    drawn = rng.permutation(len(y))[: rows + tests]
    x = standardised(x[drawn], by=slice(rows))
    y = y[drawn]
    propensity = 0.1
    if case.labelling == "attributes":
        centres = x[rng.choice(rows, 5, replace=False)]
        cluster = np.linalg.norm(x[:, None] - centres, axis=2).argmin(axis=1)
        is_high = rng.random((len(x), 4)) < rng.random((5, 4))[cluster]
        x = np.column_stack([x, 2 * is_high - 1])
        propensity = np.where(is_high[:rows], 0.8, 0.2).prod(axis=1) ** (1 / 4)
    labeled = y[:rows] & (rng.random(rows) < propensity)
    return SimpleNamespace(x=x[:rows], labeled=labeled, test=x[rows:], test_y=y[rows:])


def kinds_of_positives(case, folder):
    """PULSNAR's task: five kinds of positives, hidden in the ratio 1:2:4:8:16 until they are `case.share` of U."""
    if case.dataset == "simulated":
        rng = np.random.default_rng(0)
        kind = np.repeat([*"ABCDEF"], 500)
        x = rng.normal(4 * (kind[:, None] == np.array([*"ABCDEF"])))
        x = np.column_stack([x, rng.normal(size=x.shape)])
    else:
        frame = pd.read_parquet(folder / "letter" / "train.parquet").query("label <= 'F'")
        kind = frame.pop("label").to_numpy()
        x = frame.to_numpy(float)
    rng = np.random.default_rng(case.seed)
    labeled = kind != "D"
    hidden = int((kind == "D").sum() * case.share / (1 - case.share))
    for letter, parts in HIDDEN_PARTS.items():
        labeled[rng.choice(np.flatnonzero(kind == letter), round(hidden * parts / 31), replace=False)] = False
    order = rng.permutation(len(x))
    return SimpleNamespace(x=x[order], labeled=labeled[order])
