"""The rows of every run: split, PU sample and test sets, drawn once for all methods."""

from collections.abc import Iterable
from enum import IntEnum
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pulab._support.files import replacing
from pulab.core.scenarios import sample_pu
from pulab.datasets.splits import Labels
from pulab.errors import InputError
from pulab.study.grid import Sampling


class Stream(IntEnum):
    """Each kind of randomness has its own generator, so that no setting shifts another's draws."""

    SPLIT = 0
    SAMPLE = 1
    TEST = 2
    WEIGHTS = 3
    BATCHES = 4
    LABELLING = 5
    PRIOR = 6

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


def draw(labels: Labels, sampling: Sampling, seed: int) -> Draw:
    scenario = sampling.scenario
    c = sampling.c
    train, test = labels.split(Stream.SPLIT.generator(seed).permutation(len(labels.y)))
    for name, split in (("training", train), ("test", test)):
        if len(np.unique(labels.y[split])) < 2:
            raise InputError(f"with seed {seed} the {len(split)} {name} rows hold one class only; add rows")

    n = min(len(train), sampling.sample_size or len(train))
    chosen, s = sample_pu(labels.y[train], scenario=scenario, c=c, n=n, random_state=Stream.SAMPLE.generator(seed))
    if not s.any():
        raise InputError(
            f"the {scenario} sample of seed {seed} at c = {c:g} has no labeled row; raise c or add rows, "
            f"as only {labels.y[train[chosen]].sum()} of its {n} rows are positive"
        )
    resampled, _ = sample_pu(labels.y[test], scenario=scenario, c=c, random_state=Stream.TEST.generator(seed))
    return Draw(train=train, rows=train[chosen], labeled=s == 1, test=test, resampled=resampled)


def write_draws(labels: Labels, samplings: Iterable[Sampling], path: str | Path) -> None:
    arrays = {
        _name(part, sampling, seed): rows
        for sampling in samplings
        for seed in range(sampling.seeds)
        for part, rows in draw(labels, sampling, seed)._asdict().items()
    }
    with replacing(Path(path)) as temporary:
        np.savez_compressed(temporary, allow_pickle=False, **arrays)


def read_draw(path: str | Path, sampling: Sampling, seed: int) -> Draw:
    with np.load(path) as arrays:
        return Draw(**{part: arrays[_name(part, sampling, seed)] for part in Draw._fields})


def _name(part: str, sampling: Sampling, seed: int) -> str:
    return f"{part}_{sampling.scenario}_{sampling.c}_{sampling.sample_size}_{seed}"
