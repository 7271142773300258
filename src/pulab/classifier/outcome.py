"""A fitted model, with what it found of its own training rows."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pulab.classifier.fitted import Fitted
from pulab.core.data import PUData
from pulab.estimation.crossfit import Folds
from pulab.estimation.priors import PriorEstimate


class Outcome(NamedTuple):
    model: Fitted
    folds: Folds
    held: PUData  # the rows that were held out, with the scenario and their prior
    scores: np.ndarray  # theirs, from each kind of model that never saw them
    logits: np.ndarray  # theirs as rows of the population, by the labels alone
    if_unlabeled: np.ndarray  # and as rows that stayed unlabeled
    estimate: PriorEstimate | None

    @property
    def data(self) -> PUData:
        """All training rows, with the scenario and the prior."""
        return replace(
            self.folds.data, assumed=self.model.scenario, prior=self.model.prior, likeness=self.held.likeness
        )

    def for_all_rows(self, of_held: np.ndarray) -> np.ndarray:
        """NaN for a row that no fold held out."""
        values = np.full(len(self.folds.blocks), np.nan)
        values[self.held.rows] = of_held
        return values
