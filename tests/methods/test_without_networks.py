"""Methods without a network beside other people's code. references/ has its numbers, in percent, and their sources."""

from types import SimpleNamespace

import numpy as np
import pytest
import torch
from fidelity_priors import as_data, compare
from pydantic import ValidationError
from reference_samples import random_labels
from scipy.special import expit
from sklearn.base import BaseEstimator
from support import pu_gaussians

from pulab.methods import Context
from pulab.methods.baselines.elkan_noto import threshold
from pulab.methods.registry import SPECS


@pytest.mark.parametrize("method, tolerance", [("sar_em", 0.5), ("pu_trees", 1.5), ("bagging", 1.5)])
def test_it_scores_as_its_reference_does_on_a_simulation(method, tolerance):
    """The forests draw other random numbers."""
    gaps = compare(f"methods/{method}", where="dataset == 'simulated' and seed == 0")["gap"]
    assert gaps.abs().max() < tolerance


@pytest.mark.parametrize(
    "scenario, params, theirs",
    [
        ("cc", {}, [448, 750, 12, 898, 60, 222, 278, 435, 551, 107, 116, 726, 86, 22]),
        (
            "ss",
            {"impurity": "logistic", "smallest_node": 8, "cuts": 3},
            [736, 110, 920, 314, 610, 8, 3, 96, 952, 296, 192, 868, 524, 43],
        ),
    ],
)
def test_pu_trees_vote_as_their_authors_do(scenario, params, theirs):
    """github.com/jonathanwilton/PUExtraTrees at 5cb15d7: votes in 1000, of 2000 trees. A gap's s.e. is below 16."""
    sample = random_labels(SimpleNamespace(dataset="simulated", scenario=scenario, c=0.3, rows=150, seed=0), None)
    spec = SPECS["pu_trees"]
    data = as_data(sample.x, sample.labeled, assumed=scenario, prior=sample.prior)
    forest = spec.learner(spec.params(trees=2000, **params), None).fit(data, Context())
    assert 1000 * (0.5 + forest.score(sample.test[:14].astype(np.float32))) == pytest.approx(theirs, abs=50)


class GivenLogits(BaseEstimator):
    def fit(self, x, s):
        return self

    def predict_proba(self, x):
        self.scored_ = x[:, 0]
        return expit(x * [-1, 1])


def test_elkan_noto_calls_the_rows_positive_that_pulearn_does():
    from pulearn import ElkanotoPuClassifier

    data = pu_gaussians("ss", scales=(1,))
    theirs = ElkanotoPuClassifier(GivenLogits(), random_state=0).fit(data.x - 3, data.s)
    held_out = torch.tensor(theirs.estimator.scored_)
    ours = threshold(held_out, torch.ones(len(held_out), dtype=bool), "ss").item()
    assert np.array_equal(data.test[:, 0] - 3 >= ours, theirs.predict(data.test - 3) > 0)


@pytest.mark.parametrize("scenario", ["ss", "cc"])
def test_sar_em_with_a_constant_propensity_recovers_the_posterior_under_random_labels(scenario):
    data = pu_gaussians(scenario, rows=4000, c=0.3)
    spec = SPECS["sar_em"]
    learner = spec.learner(spec.params(constant_propensity=True), None)
    trained = learner.fit(as_data(data.x, data.s == 1, assumed=scenario), Context())
    scores = trained.score(data.test)
    assert np.abs(expit(scores) - data.posterior).mean() < 0.03
    assert trained.export().score(data.test.astype(np.float32)) == pytest.approx(scores, abs=1e-3)


def test_a_constant_propensity_takes_no_columns():
    with pytest.raises(ValidationError, match="leave out propensity_columns"):
        SPECS["sar_em"].params(constant_propensity=True, propensity_columns=[0])
