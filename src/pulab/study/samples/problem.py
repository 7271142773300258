"""What the runs of one PU sample share: its labels, and the prior that each is given."""

from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from pulab.core.data import PUData
from pulab.core.learner import Propensity
from pulab.core.scenarios import Scenario, population_rows, prior_from_share
from pulab.datasets.prepared import Prepared
from pulab.datasets.splits import Labels, has_both_classes, true_prior
from pulab.study.config.grid import Cell, Sampling
from pulab.study.config.selection import SHARE
from pulab.study.config.sweep import HIGHEST_PRIOR, OBSERVED, Negatives, is_estimated, scaled_prior
from pulab.study.samples.draws import Draw, Drawer, Stream, blocks_of
from pulab.study.samples.labelling import with_biased_labels
from pulab.study.samples.negatives import known_negatives
from pulab.study.samples.split import Split

if TYPE_CHECKING:
    from pulab.estimation.crossfit import Folds


class Problem:
    def __init__(
        self,
        split: Split,
        y: np.ndarray,
        draw: Draw,
        scenario: Scenario,
        labelling: str | Propensity,
        seed: int,
        blocks: np.ndarray | None = None,
    ) -> None:
        """Set up one sample. Rows that share a number in `blocks` are always held out together."""
        self.blocks = np.arange(len(y)) if blocks is None else blocks
        self.split = split
        self.y = y
        self.draw = draw
        self.scenario = scenario
        self.seed = seed
        self.prior = true_prior(y, draw.train, draw.test)
        self.has_training_truth = has_both_classes(y[draw.train])
        self._shares: dict[str, float] = {}  # by estimator
        if labelling not in ("random", OBSERVED):
            rng = Stream.LABELLING.generator(seed)
            self.draw = with_biased_labels(draw, split.features(), y, scenario, labelling, rng)

    def data(self, x: np.ndarray, assumed: Scenario, given_prior: str) -> PUData:
        """Return the PU data that a method gets. `x` is the split's `columns` or `features`."""
        return PUData(
            x=x,
            rows=self.draw.rows.copy(),  # so that no method can change another's
            labeled=self.draw.labeled.copy(),
            groups=self.blocks[self.draw.rows],
            categorical=(self.split.categorical or ()) if x is self.split.columns else (),
            image_shape=self.split.image_shape,
            assumed=assumed,
            prior=self._prior(given_prior, assumed),
        )

    def with_negatives(self, data: PUData, wanted: int | str, kind: Negatives) -> PUData:
        rng = Stream.NEGATIVES.generator(self.seed)
        negative, reach = known_negatives(self.draw, self.split.features(), self.y, wanted, kind, rng)
        return replace(data, negative=negative, negative_reach=reach)

    def supervised_data(self, x: np.ndarray) -> PUData:
        """The sample of the population with its true classes where they are known, which is ss data at c = 1."""
        population = self.data(x, "ss", "true").take(self.is_supervised)
        return replace(population, labeled=self.y[population.rows] == 1)

    @property
    def is_supervised(self) -> np.ndarray:
        """Mark the sample's rows that `supervised_data` has."""
        return population_rows(self.draw.labeled, self.scenario) & (self.y[self.draw.rows] >= 0)

    def _prior(self, given_prior: str, assumed: Scenario) -> float:
        if is_estimated(given_prior):
            share = self._positive_share(given_prior)
        elif given_prior.startswith(SHARE):  # a trial drew it
            share = float(given_prior.removeprefix(f"{SHARE}="))
        else:
            return scaled_prior(self.prior, given_prior)
        return min(HIGHEST_PRIOR, float(prior_from_share(share, self.draw.labeled.mean(), assumed)))

    def _positive_share(self, estimator: str) -> float:
        from pulab.estimation.priors import share_by

        if estimator not in self._shares:
            self._shares[estimator] = share_by(estimator, *self._cross_fitted)
        return self._shares[estimator]

    @cached_property
    def _cross_fitted(self) -> "tuple[Folds, np.ndarray]":
        from pulab.estimation.crossfit import FoldPlan, Folds  # scikit-learn's models are slow to import
        from pulab.estimation.ensemble import labeled_logits
        from pulab.estimation.inputs import Featurizer
        from pulab.estimation.observations import Observations

        given = Observations.of_sample(self.data(self.split.columns, self.scenario, "true"))
        featurizer = Featurizer.fit(given.x, given.categorical, tells_all_levels=False)
        folds = Folds.of(given, FoldPlan(Stream.PRIOR.torch_seed(self.seed)), featurizer)
        return folds, labeled_logits(folds)


class Problems:
    """The training problems of one job.

    Each seed holds a copy of a table, so only the last is kept unless a stack needs them all.
    """

    def __init__(self, data: Prepared, draw: Drawer, keeps_all_seeds: bool) -> None:
        # Copy-on-write: jobs share the file's pages, and torch accepts the array.
        self.columns = np.load(data.features.path, mmap_mode="c")
        self.categorical = data.dataset.categorical if data.is_table else None
        self.labels = Labels.load(data.dataset.labels)
        self.image_shape = data.features.image_shape
        self.layout = data.dataset.read_layout
        self.draw = draw
        self.keeps_all_seeds = keeps_all_seeds
        self._seed: int | None = None
        self._splits: list[Split] = []
        self._problems: dict[tuple[Sampling, str, int], Problem] = {}

    def get(self, cell: Cell, seed: int) -> Problem:
        if seed != self._seed and not self.keeps_all_seeds:
            self._splits.clear()
            self._problems.clear()
        self._seed = seed
        key = cell.sampling, cell.labelling, seed
        if key not in self._problems:
            draw = self.draw(cell.sampling, seed)
            split = self._split(draw)
            sampling = cell.sampling
            blocks = blocks_of(self.labels, sampling) if sampling.keeps_duplicates_together else self.labels.groups
            plugin = cell.labelling_plugin
            labelling = plugin.afresh(seed).propensities[cell.labelling] if plugin else cell.labelling
            self._problems[key] = Problem(split, self.labels.y, draw, sampling.scenario, labelling, seed, blocks)
        return self._problems[key]

    def _split(self, draw: Draw) -> Split:
        """Return a draw's preprocessed split.

        A seed's samples mostly share one, and so do all seeds of a dataset with a test split of its own.
        """
        for split in self._splits:
            if np.array_equal(split.train, draw.train) and np.array_equal(split.test, draw.test):
                return split
        self._splits.append(Split(self.columns, self.categorical, draw.train, draw.test, self.image_shape, self.layout))
        return self._splits[-1]
