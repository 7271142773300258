"""Choose the rows to check next, with quick models that learn from every answer. It needs no prior, and no torch."""

import warnings
from numbers import Integral
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_extraction.text import HashingVectorizer, TfidfTransformer
from sklearn.linear_model import LogisticRegression

from pulab._support.boosting import import_lightgbm
from pulab.audit.drawing import as_generator
from pulab.audit.history import History, known_from
from pulab.audit.known import Known
from pulab.classifier.inputs import embed, texts_in
from pulab.core.indicators import as_indicator
from pulab.errors import InputError
from pulab.estimation import linear, trees
from pulab.estimation.inputs import Featurizer
from pulab.estimation.threads import one_thread
from pulab.tables import frames
from pulab.tables.checks import RowLabels
from pulab.tables.checks.findings import warn_of
from pulab.tables.columns.tabular import MOST_TABLE_COLUMNS
from pulab.tables.features import read_features

# These were chosen on simulated labels.
INVERSE_PENALTY = 3  # for rows of length 1
MOST_TRAINED_ON = 2000  # of the unknown rows, and of the labeled ones. The others are scored, but not trained on.
TREES = trees.FIXED | {"num_leaves": 8, "min_data_in_leaf": 5, "max_bin": 63, "lambda_l2": 1}
ROUNDS = 60


def next_rows(
    X: Any,
    s: Any,
    n: int = 50,
    *,
    ids: Any = None,
    history: History | None = None,
    checked: Any = None,
    features: Any = None,
    texts: Any = None,
    encoder: str | None = None,
    random_state: Any = 0,
) -> np.ndarray:
    """Return the positions of the best rows to check now, the likeliest positive first.

    One known positive is enough to start, and every answer trains the ranking.

    Parameters
    ----------
    X : array, sparse matrix, or pandas or polars frame of shape (rows, columns)
        The features.
    s : array of shape (rows,)
        1 for a labeled row; 0, -1 or False for an unlabeled one.
    n : int
        The number of rows. With fewer left, all are returned.
    ids : array of shape (rows,), optional
        Each row's id in the `history`.
    history : History, optional
        The answers so far.
    checked : array of shape (rows,), optional
        In place of a history: 1, 0 or "unsure" for the rows that were looked up, and NaN for all others.
    features, texts : list of names, optional
        The columns to use, and those that hold texts, as in `PUClassifier`.
    encoder : str, optional
        The model that embeds the texts: a hub id or a folder.
    random_state : int, optional
        The seed of the random choices.

    Returns
    -------
    array of shape (n,)
        Positions among all rows.

    Examples
    --------
    >>> from pulab import next_rows
    >>> next_rows([[0.1], [0.9], [0.5], [1.1], [0.3]], [0, 0, 0, 1, 0], n=2).tolist()
    [1, 2]
    """
    if isinstance(n, bool) or not isinstance(n, Integral) or n < 1:
        raise InputError(f"n is a number of rows, so 1 or more; got {n!r}")
    with frames.in_python_terms():
        labeled = as_indicator(s, "s")
        known = known_from(labeled, None, ids, history, None, None, checked) or Known.of_labels(labeled)
        return Review.read(X, known, features, texts, encoder).best_rows(known, random_state)[:n]


class Review(NamedTuple):
    """The rows as each model reads them. Their scores are averaged."""

    for_linear: list[Any]  # the features and, for texts, the words too
    for_trees: np.ndarray | None  # of a table
    encoder: dict[str, Any] | None = None  # what a model says of it

    @classmethod
    def read(
        cls, X: Any, known: Known, features: Any, texts: Any, encoder: str | None, last: dict[str, Any] | None = None
    ) -> Self:
        """Turn X into the features that a review ranks by.

        `last` is the `encoder` of an earlier review, which saves loading it where the cache has all embeddings.
        """
        texts = [texts] if isinstance(texts, str) else texts
        embedded, inputs = embed(X, texts, encoder, last)
        features = features and [*features, *(texts or ())]
        read = read_features(embedded, RowLabels(known.labeled * 1.0, known.truth), features, can_group=False)
        warn_of(read.warnings, frames.InPython(), stacklevel=3)
        if read.x.shape[0] != len(known.labeled):
            raise InputError(f"X has {read.x.shape[0]} rows, and s has {len(known.labeled)}; give one entry for each")
        if inputs.encoder or (read.layout and all(field.kind == "vector" for field in read.layout.fields)):
            columns, table = (
                np.nan_to_num(read.x - np.nanmean(read.x, axis=0)),
                None,
            )  # the parts' scales mean something
        else:
            dense, wide, _ = Featurizer.fit(read.x, read.layout.categorical if read.layout else ()).transform(read.x)
            columns = sparse.hstack([sparse.csr_array(dense), wide], "csr") if wide.shape[1] else dense
            table = dense if dense.shape[1] and read.x.shape[1] <= MOST_TABLE_COLUMNS else None
        written = texts_in(X, texts)
        for_linear = [columns, *([_words(written)] if written else [])]
        return cls(
            list(map(_of_length_one, for_linear)), table, inputs.texts.encoder if inputs.texts else inputs.encoder
        )

    def best_rows(self, known: Known, random_state: Any = 0) -> np.ndarray:
        """Return all rows that have neither a label nor an answer, the likeliest positive first."""
        unread = np.flatnonzero(known.is_unread)
        if not len(unread):
            raise InputError("no row is left to check: each has a label or an answer")
        if not known.is_positive.any():
            raise InputError("no positive is known yet, so nothing can be ranked; label one, or draw a random audit")
        rng = as_generator(random_state)
        rows, weight = _training_rows(known, rng)
        target = known.is_positive[rows]
        with one_thread():
            scores = [_linear_scores(x, rows, target, weight) for x in self.for_linear]
            scores += [] if self.for_trees is None else [_tree_scores(self.for_trees, rows, target, weight)]
        mean = np.mean([score[unread] / max(score[unread].std(), 1e-9) for score in scores], axis=0)
        return unread[np.lexsort([rng.random(len(unread)), -mean])]


def _training_rows(known: Known, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Choose the rows to train on, with weights that balance the two classes. Unknown rows stand in for negatives."""
    weight = known.training_weights() * (known.is_known | known.labeled | known.is_unread)
    for many in (known.is_unread, known.labeled & ~known.is_known):
        spared = rng.permutation(np.flatnonzero(many))[MOST_TRAINED_ON:]
        weight[many] *= max(1, many.sum() / MOST_TRAINED_ON)
        weight[spared] = 0
    rows = np.flatnonzero(weight)
    sums = np.bincount(known.is_positive, weight)
    return rows, (weight * sums.mean() / sums[1 * known.is_positive])[rows]


def _linear_scores(x: Any, rows: np.ndarray, target: np.ndarray, weight: np.ndarray) -> np.ndarray:
    regression = LogisticRegression(tol=1e-4)
    linear.penalise(regression, INVERSE_PENALTY)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return regression.fit(x[rows], target, weight).decision_function(x)


def _tree_scores(x: np.ndarray, rows: np.ndarray, target: np.ndarray, weight: np.ndarray) -> np.ndarray:
    lightgbm = import_lightgbm()
    booster = lightgbm.train(TREES, lightgbm.Dataset(x[rows], target, weight=weight, params=TREES), ROUNDS)
    return np.asarray(booster.predict(x, raw_score=True, num_threads=1))


def _words(texts: list[str]) -> sparse.csr_array:
    """Return the TF-IDF of the words that at least two texts have."""
    counts = HashingVectorizer(alternate_sign=False, norm=None).transform(texts)
    shared = np.flatnonzero(np.bincount(counts.indices, minlength=1) > 1)
    return TfidfTransformer(sublinear_tf=True).fit_transform(counts[:, shared if len(shared) else [0]])


def _of_length_one(x: Any) -> Any:
    """Scale all rows by one factor, so that one penalty suits every kind of input."""
    squares = x.multiply(x).sum() if sparse.issparse(x) else np.square(x).sum()
    return x / np.sqrt(max(squares, 1e-30) / x.shape[0])
