"""The estimators of the prior beside other people's code. references/ has its numbers, in percent, with sources."""

import numpy as np
import pytest
from fidelity_priors import compare
from reference_samples import kinds_of_positives
from support import pu_gaussians

from pulab import estimate_prior
from pulab.errors import InputError
from pulab.estimation.mixtures.pulsnar import cluster_count, pulsnar

SIMULATED = "dataset in ('simulated', 'noise')"
# The largest gap, in points. DEDPUL's grid has steps of 0.1, and the next three read a histogram of the scores.
TOLERANCES = {"dedpul": 0.15, "bbe": 0.2, "elkan_noto": 0.3, "likelihood": 0.4, "pulscar": 0.01, "tice": 0.1}


@pytest.mark.parametrize("estimator", TOLERANCES)
def test_it_gives_the_references_estimate_of_a_simulation(estimator):
    gaps = compare(f"estimation/{estimator}", where=f"{SIMULATED} and seed == 0")["gap"]
    assert gaps.abs().max() < TOLERANCES[estimator]


@pytest.mark.parametrize("estimator", ["dedpul", "tice"])
def test_it_gives_the_references_estimate_of_real_data(estimator, shared_data):
    gaps = compare(f"estimation/{estimator}", shared_data, "dataset == 'spambase' and c == 0.1 and seed == 0")["gap"]
    assert gaps.abs().max() < TOLERANCES[estimator]


def test_km2_is_near_its_authors_and_nearer_once_their_solver_is_exact():
    found = compare("estimation/km2", where=SIMULATED)
    assert found["gap"].abs().mean() < 2
    assert (found["ours"] - found["theirs_exact"]).abs().mean() < min(1, found["gap"].abs().mean())


def test_pulsnar_finds_the_positives_that_labels_neglect():
    """The kind that is hidden most has few labels, so an estimator that takes them to be random finds too little."""
    (case,) = compare("estimation/pulsnar", where="share == 0.4 and seed == 0").itertuples()
    assert case.ours == pytest.approx(case.theirs, abs=5)
    sample = kinds_of_positives(case, None)
    assert 100 * estimate_prior(sample.x, sample.labeled, scenario="cc", random_state=0).prior < 30 < case.ours < 45


@pytest.mark.parametrize(
    "bics, count",
    [
        ([10, 20, 30, 40], 1),
        ([50, 55, 30, 10, 20, 0, 5], 4),  # a rise at the start is no dip
        ([90, 80, 70, 20, 18, 16, 14, 12, 13], 6),  # it bends at 4
        ([7], 1),
    ],
)
def test_pulsnar_counts_clusters_by_the_bic(bics, count):
    assert cluster_count(np.array(bics)) == count


def test_pulsnar_keeps_copies_in_one_fold():
    """Trees that knew a row from its copies would tell L from U, though both are the same noise."""
    rng = np.random.default_rng(0)
    blocks = np.arange(1000) // 5
    x = rng.normal(size=(200, 4))[blocks]
    labeled = blocks < 80
    assert pulsnar(x, labeled, np.arange(1000), rng) < pulsnar(x, labeled, blocks, rng) / 2


def test_pulsnar_refuses_too_few_labels():
    data = pu_gaussians("ss", rows=300, distance=7)
    s = data.s * (data.s.cumsum() <= 15)  # enough for the estimate, but not for its interval
    with pytest.raises(InputError, match="a cluster of 10 labeled rows"):
        estimate_prior(data.x, s, scenario="ss", method="pulsnar", random_state=0)
