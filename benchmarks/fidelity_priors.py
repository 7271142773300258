"""The estimators of the prior and the methods without a network, beside the numbers of other people's code.

python benchmarks/fidelity_priors.py DATA_DIR [CHECK ...]

Each check has a file in tests/estimation/references/ or tests/methods/references/, whose first lines name its source.
All values are in percent, and an estimate is of α, the positives' share of the unlabeled rows.
"""

import argparse
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from reference_samples import biased_labels, kinds_of_positives, logistic_logits, of_sizes, random_labels, standardised
from scipy.special import expit, logit
from sklearn.metrics import roc_auc_score

from pulab.estimation import priors
from pulab.estimation.crossfit import Folds
from pulab.estimation.ensemble import labeled_logits
from pulab.estimation.likelihood import Histogram, Likelihood
from pulab.estimation.mixtures.dedpul import dedpul
from pulab.estimation.mixtures.km2 import km2
from pulab.estimation.mixtures.pulsnar import pulscar, pulsnar
from pulab.estimation.mixtures.tice import tice
from pulab.methods import Context, PUData, Seeds, Training
from pulab.methods.registry import SPECS

TESTS = Path(__file__).parents[1] / "tests"
PUBLISHED_SEEDS = 5  # of ours, for each published mean
LINEAR = Training(network="linear", epochs=100, batch_size=500, learning_rate=0.02, weight_decay=4e-4)


def as_data(x, labeled, **known):
    return PUData(x=x.astype(np.float32), rows=np.arange(len(x)), labeled=labeled, groups=np.arange(len(x)), **known)


def on_the_same_scores(estimator, case, folder):
    sample = random_labels(case, folder)
    logits = logistic_logits(sample, case.seed)
    histogram = Histogram.of(logits, as_data(sample.x, sample.labeled))
    if estimator == "dedpul":
        return dedpul(logits, sample.labeled)
    if estimator == "pulscar":
        return pulscar(expit(logits - logit(sample.labeled.mean())), sample.labeled)
    if estimator == "likelihood":
        return Likelihood(histogram).peak
    return priors.OF_HISTOGRAMS[estimator](histogram, np.random.default_rng(0)).value


def tice_on_the_same_folds(case, folder):
    sample = random_labels(case, folder)
    return tice(sample.x, sample.labeled, np.random.default_rng(case.seed))


def km2_on_the_same_rows(case, folder):
    sample = random_labels(case, folder)
    return km2(standardised(sample.x), sample.labeled, np.random.default_rng(case.seed))


def pulsnar_on_the_same_rows(case, folder):
    sample = kinds_of_positives(case, folder)
    return pulsnar(sample.x, sample.labeled, np.arange(len(sample.x)), np.random.default_rng(case.seed))


def on_a_published_task(estimator, draw, case, folder):
    """With pulab's own preprocessing and scores, as a study runs it."""
    shares = []
    for seed in range(PUBLISHED_SEEDS):
        sample = draw(pd.Series({**case, "seed": seed}), folder)
        folds = Folds.read(sample.x, sample.labeled, seed)
        shares.append(priors.share_by(estimator, folds, labeled_logits(folds)))
    return np.mean(shares)


def tested(method, params, data, sample, case, training=Training()):  # noqa: B008
    spec = SPECS[method]
    trained = spec.learner(spec.params(**params), training).fit(data, Context(seeds=Seeds(*[case.seed] * 3)))
    scores = trained.score(sample.test.astype(np.float32))
    return roc_auc_score(sample.test_y, scores) if case.metric == "auc" else np.mean((scores >= 0) == sample.test_y)


def sar_em(case, folder):
    sample = biased_labels(case, folder)
    attributes = range(sample.x.shape[1] - 4, sample.x.shape[1])
    told = {"all": {}, "attributes": {"propensity_columns": [*attributes]}, "constant": {"constant_propensity": True}}
    data = as_data(sample.x, sample.labeled, assumed="ss")
    return tested("sar_em", {"rounds": 100, **told[case.propensity]}, data, sample, case)


def forest(method, case, folder):
    sample = random_labels(case, folder)
    return tested(
        method, {}, as_data(sample.x, sample.labeled, assumed=case.scenario, prior=sample.prior), sample, case
    )


def linear_elkan_noto(case, folder):
    sample = biased_labels(case, folder)
    return tested("elkan_noto", {}, as_data(sample.x, sample.labeled, assumed="ss"), sample, case, LINEAR)


OF_SCORES = ["dedpul", "bbe", "elkan_noto", "likelihood", "pulscar"]
CHECKS = {
    **{f"estimation/{name}": partial(on_the_same_scores, name) for name in OF_SCORES},
    "estimation/tice": tice_on_the_same_folds,
    "estimation/km2": km2_on_the_same_rows,
    "estimation/pulsnar": pulsnar_on_the_same_rows,
    "estimation/pulsnar_published": partial(on_a_published_task, "pulsnar", kinds_of_positives),
    "estimation/dedpul_published": partial(on_a_published_task, "dedpul", of_sizes),
    "methods/sar_em": sar_em,
    "methods/pu_trees": partial(forest, "pu_trees"),
    "methods/bagging": partial(forest, "bagging"),
    "methods/elkan_noto": linear_elkan_noto,
}


def compare(check, folder=None, where="index >= 0"):
    """The check's cases that meet the condition `where`, with `ours` and the `gap` from `theirs`."""
    package, name = check.split("/")
    cases = pd.read_csv(TESTS / package / "references" / f"{name}.csv", comment="#").query(where)
    ours = np.array([100 * CHECKS[check](case, folder) for _, case in cases.iterrows()])
    return cases.assign(ours=ours, gap=ours - cases["theirs"])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data_dir", type=Path)
    parser.add_argument("checks", nargs="*", default=CHECKS, help=", ".join(CHECKS))
    arguments = parser.parse_args()
    for check in arguments.checks:
        found = compare(check, arguments.data_dir)
        print(f"\n{check}\n{found.round(2).to_string(index=False)}")
        for metric, gaps in found["gap"].groupby(found.get("metric", lambda _: "α")):
            sizes = gaps.abs()
            print(f"{metric}: {gaps.mean():+.2f} on average, {sizes.mean():.2f} apart, at most {sizes.max():.2f}")
