"""The rows of every run: split, PU sample and test sets, drawn once for all methods."""

from collections.abc import Callable, Iterable
from enum import IntEnum
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pulab._support.files import replacing
from pulab.core.folds import groups_with_duplicates, without_common
from pulab.core.scenarios import is_one_sample, sample_by_counts, sample_pu
from pulab.datasets.splits import Labels, has_both_classes
from pulab.errors import InputError
from pulab.study.config.grid import Sampling
from pulab.study.config.sweep import count_of


class Stream(IntEnum):
    """A kind of randomness.

    Each kind of randomness has its own generator, so that no setting shifts another's draws.
    """

    SPLIT = 0
    SAMPLE = 1
    TEST = 2
    WEIGHTS = 3
    BATCHES = 4
    LABELLING = 5
    PRIOR = 6
    TRAIN_PRIOR = 7
    TEST_PRIOR = 8
    NEGATIVES = 9

    def generator(self, seed: int) -> np.random.Generator:
        return np.random.default_rng([seed, self.value])

    def torch_seed(self, seed: int) -> int:
        return int(self.generator(seed).integers(2**32))


class Draw(NamedTuple):
    """One seed's rows of a dataset."""

    train: np.ndarray  # the training split
    rows: np.ndarray  # the PU sample drawn from it
    labeled: np.ndarray  # for each of `rows`
    test: np.ndarray  # the test split: the `population` test set
    resampled: np.ndarray  # the paper's test set, as positions in `test`


Drawer = Callable[[Sampling, int], Draw]  # by seed: `draw` on a dataset's labels, or `read_draw` on a file


def draw(labels: Labels, sampling: Sampling, seed: int) -> Draw:
    scenario = sampling.scenario
    train, test = _split(labels, sampling, seed)
    y = labels.y[train]
    rng = Stream.SAMPLE.generator(seed)
    if labels.labeled is not None:
        rows = train[_of_observed(labels.labeled[train], sampling, rng)]
        return Draw(train=train, rows=rows, labeled=labels.labeled[rows], test=test, resampled=np.arange(len(test)))
    if sampling.n_labeled:
        chosen, labeled = _by_counts(y == 1, sampling, rng)
        return Draw(train=train, rows=train[chosen], labeled=labeled, test=test, resampled=np.arange(len(test)))

    c = sampling.c
    n = min(len(train), sampling.sample_size or len(train))
    chosen, s = sample_pu(y, scenario=scenario, c=c, n=n, random_state=rng)
    if not s.any():
        raise InputError(
            f"the {scenario} sample of seed {seed} at c = {c:g} has no labeled row; raise c or add rows, "
            f"as only {y[chosen].sum()} of its {n} rows are positive"
        )
    resampled, _ = sample_pu(labels.y[test], scenario=scenario, c=c, random_state=Stream.TEST.generator(seed))
    return Draw(train=train, rows=train[chosen], labeled=s == 1, test=test, resampled=resampled)


def blocks_of(labels: Labels, sampling: Sampling) -> np.ndarray | None:
    """A number for each row, shared by those that stay on one side: its duplicates and its group."""
    if sampling.split == "rows" or labels.equal is None:
        return labels.groups
    duplicates = without_common(labels.equal) if sampling.keeps_duplicates_together else labels.equal
    return duplicates if labels.groups is None else groups_with_duplicates(duplicates, labels.groups)


def _split(labels: Labels, sampling: Sampling, seed: int) -> tuple[np.ndarray, np.ndarray]:
    shuffled = Stream.SPLIT.generator(seed).permutation(len(labels.y))
    train, test = labels.split(shuffled, blocks_of(labels, sampling))
    observed = labels.y if labels.labeled is None else labels.labeled
    for name, classes in (("training", observed[train]), ("test", labels.y[test])):
        if not has_both_classes(classes):
            raise InputError(f"with seed {seed} the {len(classes)} {name} rows hold one class only; add distinct rows")
    if sampling.train_prior:
        train = _thinned(train, labels.y, sampling.train_prior, Stream.TRAIN_PRIOR.generator(seed))
    if sampling.test_prior:
        test = _thinned(test, labels.y, sampling.test_prior, Stream.TEST_PRIOR.generator(seed))
    return train, test


def _thinned(rows: np.ndarray, y: np.ndarray, prior: float, rng: np.random.Generator) -> np.ndarray:
    """Keep as many of the rows as can have this share of positives. Each class keeps at least one."""
    positives = rows[y[rows] == 1]
    negatives = rows[y[rows] == 0]
    size = min(len(positives) / prior, len(negatives) / (1 - prior))
    shares = (positives, prior), (negatives, 1 - prior)
    kept = [rng.choice(members, max(1, round(size * share)), replace=False) for members, share in shares]
    return np.sort(np.concatenate(kept))


def _of_observed(labeled: np.ndarray, sampling: Sampling, rng: np.random.Generator) -> np.ndarray:
    """Draw at most `sample_size` rows with observed labels. cc keeps its labeled rows, up to half of the sample."""
    size = sampling.sample_size or len(labeled)
    order = rng.permutation(len(labeled))
    if not is_one_sample(sampling.scenario):
        first = order[labeled[order]][: max(size // 2, size - (~labeled).sum())]
        order = np.concatenate([first, order[~labeled[order]]])
    chosen = np.sort(order[:size])
    if not has_both_classes(labeled[chosen]):
        raise InputError(f"a sample of {size} rows lacks labeled or unlabeled ones; raise it", key="sample_size")
    return chosen


def _by_counts(is_positive: np.ndarray, sampling: Sampling, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    def count(key: str, available: int, what: str) -> int:
        given = getattr(sampling, key) or "100%"
        rows = count_of(given, available)
        if rows > available:
            raise InputError(f"the training split has only {available} {what}; lower it", key=key, value=given)
        return rows

    n_labeled = count("n_labeled", int(is_positive.sum()), "positives")
    is_shared = is_one_sample(sampling.scenario)
    n_unlabeled = count("n_unlabeled", len(is_positive) - (n_labeled if is_shared else 0), "rows to leave unlabeled")
    return sample_by_counts(is_positive, sampling.scenario, n_labeled, n_unlabeled, rng)


def write_draws(labels: Labels, samplings: Iterable[Sampling], path: str | Path) -> None:
    arrays = {
        _name(part, sampling, seed): rows
        for sampling in samplings
        for seed in sampling.seeds
        for part, rows in draw(labels, sampling, seed)._asdict().items()
    }
    with replacing(Path(path)) as temporary:
        np.savez_compressed(temporary, **arrays)


def read_draw(path: str | Path, sampling: Sampling, seed: int) -> Draw:
    with np.load(path) as arrays:
        return Draw(**{part: arrays[_name(part, sampling, seed)] for part in Draw._fields})


def _name(part: str, sampling: Sampling, seed: int) -> str:
    return f"{part}_{sampling.label}_{seed}"
