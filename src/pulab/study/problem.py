"""What the runs of one seed and one labelling share: the features, the PU sample, and the test rows."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from pulab.core.data import PUData
from pulab.core.scenarios import Scenario, population_rows, prior_from_share
from pulab.study.labelling import with_biased_labels
from pulab.study.samples import Draw, Stream
from pulab.study.sweep import HIGHEST_PRIOR, Labelling, scaled_prior
from pulab.tables.preprocessing import Preprocessor


class Problem:
    """`columns` are a table's, of which some are `categorical`, or embeddings if that is None.

    Embeddings may be a mapped file: on a CPU, batches are read from it and no copy is made.
    """

    def __init__(
        self,
        columns: np.ndarray,
        y: np.ndarray,
        categorical: Sequence[int] | None,
        draw: Draw,
        scenario: Scenario,
        labelling: Labelling,
        seed: int,
    ) -> None:
        self.columns = columns
        self.y = y
        self.categorical = categorical
        self.draw = draw
        self.scenario = scenario
        self.seed = seed
        self.prior = float(y[draw.train].mean())
        self._preprocessed: dict[bool, np.ndarray] = {}
        if labelling != "random":
            rng = Stream.LABELLING.generator(seed)
            self.draw = with_biased_labels(draw, self.features(), y, scenario, labelling, rng)

    def features(self, compress_tails: bool = False) -> np.ndarray:
        """Of all rows, by what the training split alone shows."""
        if self.categorical is None:
            return self.columns
        if compress_tails not in self._preprocessed:
            preprocessor = Preprocessor.fit(self.columns[self.draw.train], self.categorical, compress_tails)
            preprocessor.check_size(len(self.columns))
            self._preprocessed[compress_tails] = preprocessor.transform(self.columns)
        return self._preprocessed[compress_tails]

    def data(self, x: np.ndarray, assumed: Scenario, given_prior: str) -> PUData:
        """`x` is `columns` or `features`."""
        if given_prior == "estimated":
            estimate = prior_from_share(self._positive_share, self.draw.labeled.mean(), assumed)
            prior = min(HIGHEST_PRIOR, float(estimate))
        else:
            prior = scaled_prior(self.prior, given_prior)
        return PUData(
            x=x,
            rows=self.draw.rows,
            labeled=self.draw.labeled,
            groups=self.draw.rows,
            categorical=(self.categorical or ()) if x is self.columns else (),
            assumed=assumed,
            prior=prior,
        )

    def supervised_data(self, x: np.ndarray) -> PUData:
        """The sample of the population with its true classes, which is ss data at c = 1."""
        population = self.data(x, "ss", "true").take(population_rows(self.draw.labeled, self.scenario))
        return replace(population, labeled=self.y[population.rows] == 1)

    def test_rows(self, x: np.ndarray) -> np.ndarray:
        test = self.draw.test
        is_one_block = test[-1] - test[0] + 1 == len(test)  # as a dataset's own test split is; then nothing is copied
        return x[test[0] : test[-1] + 1] if is_one_block else x[test]

    @cached_property
    def _positive_share(self) -> float:
        from pulab.estimation.crossfit import Folds  # scikit-learn's models are slow to import
        from pulab.estimation.priors import estimate_from_folds

        seed = Stream.PRIOR.torch_seed(self.seed)
        folds = Folds.of(self.columns[self.draw.rows], self.draw.labeled, self.categorical or (), seed)
        return estimate_from_folds(folds, self.scenario).unlabeled_positive_share
