"""PUClassifier as a learner."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from pulab.core.data import PUData
from pulab.core.learner import Context, Trained


@dataclass(frozen=True)
class ClassifierLearner:
    method: str
    parameters: dict[str, Any] = field(default_factory=dict)

    def fit(self, data: PUData, context: Context) -> Trained:
        """As `PUClassifier(random_state=seed).fit` on the sample, with one thread as every run has.

        A prior below the labeled share is not refused: a study assumes the wrong scenario or prior on purpose.
        """
        from pulab.classifier.learning import learn  # scikit-learn takes a second to import
        from pulab.classifier.members import Diverged
        from pulab.classifier.options import Options
        from pulab.estimation.crossfit import as_seed
        from pulab.estimation.observations import Observations
        from pulab.estimation.threads import one_thread

        terms = {"scenario": data.scenario, "prior": data.prior, "method": self.method}
        options = Options.checked(**terms, **self.parameters, **context.runtime._asdict())
        seed = as_seed(context.seeds.run)
        given = Observations.of_sample(data)
        try:
            with one_thread():
                outcome = learn(given, options, seed)
        except Diverged:
            return Trained(score=lambda x: np.full(len(x), np.nan), diverged=True)
        return Trained(score=outcome.model.score, export=lambda: outcome.model)
