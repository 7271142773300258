"""A PU sample, preprocessed and split into folds, so that every row can get a score from a model that never saw it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.utils import check_random_state

from pulab.core.data import PUData
from pulab.core.folds import FOLDS, assign_folds, duplicate_groups, groups_with_duplicates, most_folds
from pulab.errors import InputError
from pulab.estimation.inputs import Featurizer, Inputs
from pulab.estimation.observations import Fold, Observations
from pulab.tables.columns.tabular import MOST_TABLE_COLUMNS
from pulab.tables.frames import duplicates_in


class FoldPlan(NamedTuple):
    """What decides the folds, if the user gives none."""

    seed: int
    folds: int = FOLDS  # with 1, one fold of the usual number is held out


@dataclass(frozen=True)
class Folds:
    data: PUData  # of all the rows, in their order. Its `x` is the dense inputs.
    inputs: Inputs
    featurizer: Featurizer
    blocks: np.ndarray  # rows with one number stay in one fold: duplicates, and the user's groups
    splits: Sequence[Fold]
    seed: int
    is_uneven: bool = False  # whether the user's groups, times or folds decide them, and so their shares of labels
    is_by_time: bool = False  # then they are periods, the earliest first

    @classmethod
    def of(cls, given: Observations, plan: FoldPlan, featurizer: Featurizer | None = None) -> Self:
        featurizer = featurizer or Featurizer.fit(given.x, given.categorical)
        inputs = featurizer.transform(given.x)
        is_dense = featurizer.preprocessor and not inputs.wide.shape[1]
        duplicates = (
            duplicates_in(given.x) if featurizer.is_own else duplicate_groups(inputs.dense if is_dense else given.x)
        )
        blocks = duplicates if given.groups is None else groups_with_duplicates(duplicates, given.groups)
        data = PUData(
            x=inputs.dense,
            rows=np.arange(len(duplicates)),
            labeled=given.labeled,
            groups=duplicates,
            weight=given.weight,
            clusters=None if given.groups is None else blocks,
        )
        if given.times is not None:
            splits = _by_period(given.times, blocks)
        else:
            splits = [_without_duplicates(split, duplicates) for split in given.splits] or _split(data, blocks, plan)
        is_by_time = given.times is not None
        is_uneven = is_by_time or given.groups is not None or bool(given.splits)
        return cls(
            data, inputs, featurizer, blocks, [_weighty(s, data) for s in splits], plan.seed, is_uneven, is_by_time
        )

    @classmethod
    def read(cls, X: Any, s: Any, random_state: Any, **about_rows: Any) -> Self:
        """Make the folds from the arguments of a public function."""
        return cls.of(Observations.read(X, s, **about_rows), FoldPlan(as_seed(random_state)))

    def part(self, rows: np.ndarray) -> PUData:
        """Return one side of a fold, reweighted to the full data's labeled share so that all folds share a scale."""
        part = self.data.take(rows)
        return part.with_labeled_share(self.data.labeled_share) if self.is_uneven else part

    @cached_property
    def times_held(self) -> np.ndarray:
        return np.bincount(np.concatenate([held for _, held in self.splits]), minlength=len(self.blocks))

    @cached_property
    def held(self) -> PUData:
        """The rows that get a held-out score."""
        return self.data.take(self.times_held > 0)

    @property
    def is_table(self) -> bool:
        """Whether the features are a table, and not embeddings or a sparse matrix."""
        preprocessor = self.featurizer.preprocessor
        return preprocessor is not None and len(preprocessor.numeric) <= MOST_TABLE_COLUMNS

    @property
    def is_sparse(self) -> bool:
        return len(self.featurizer.wide.scale) > 0

    def split_again(self, plan: FoldPlan) -> Self:
        splits = [_weighty(split, self.data) for split in _split(self.data, self.blocks, plan)]
        return replace(self, splits=splits, seed=plan.seed)


def as_seed(random_state: Any) -> int:
    if isinstance(random_state, np.random.Generator):
        return int(random_state.integers(2**31))
    return int(check_random_state(random_state).randint(2**31))


def _split(data: PUData, blocks: np.ndarray, plan: FoldPlan) -> list[Fold]:
    rows = np.flatnonzero(data.weights > 0)
    labeled = data.labeled[rows]
    most = most_folds(blocks[rows], labeled)
    if most < 3:
        kind = "labeled" if len(np.unique(blocks[rows][labeled])) == most else "unlabeled"
        count = f"the data has {labeled.sum()} labeled and {(~labeled).sum()} unlabeled rows"
        if blocks is not data.groups:
            raise InputError(f"{count}, and the {kind} ones lie in only {most} of the groups; at least 3 are needed")
        raise InputError(
            f"{count}, {most} distinct of one kind; at least 3 of each are needed, and 50 or more for a useful model"
        )
    folds = min(FOLDS if plan.folds == 1 else plan.folds, most)
    fold = assign_folds(blocks[rows], labeled, folds, np.random.default_rng(plan.seed))
    return [Fold(rows[fold != k], rows[fold == k]) for k in range(1 if plan.folds == 1 else folds)]


def _by_period(times: np.ndarray, blocks: np.ndarray) -> list[Fold]:
    """Split the rows into folds by time. Equal times stay together, and a block goes with its earliest row."""
    earliest = np.full(blocks.max() + 1, np.inf)
    np.minimum.at(earliest, blocks, times)
    starts = np.unique(np.quantile(earliest[blocks], np.arange(1, FOLDS) / FOLDS, method="higher"))
    period = starts.searchsorted(earliest[blocks], "right")
    if len(np.unique(period)) < 2:
        raise InputError("nearly all rows have the same time, so no period can be held out; leave the times out")
    return [Fold(np.flatnonzero(period != k), np.flatnonzero(period == k)) for k in np.unique(period)]


def _without_duplicates(split: Fold, duplicates: np.ndarray) -> Fold:
    return split._replace(train=split.train[~np.isin(duplicates[split.train], duplicates[split.held])])


def _weighty(split: Fold, data: PUData) -> Fold:
    """Drop a fold's rows of weight 0, and check that both kinds of row are left to train on."""
    train, held = (rows[data.weights[rows] > 0] for rows in split)
    for kind, side in (("labeled", data.labeled), ("unlabeled", ~data.labeled)):
        if not side[train].any():
            raise InputError(f"a fold has no {kind} row to train on; use fewer folds, or ones that spread those rows")
    return Fold(train, held)
