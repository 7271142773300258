"""Labels that depend on the features.

`easy`, `hard` and `posterior` are those of PU-Bench (ICLR 2026), after Gong et al. (2022) and
Kato, Teshima & Honda (2019). `attributes` is that of Bekker, Robberechts & Davis (2019).
"""

import numpy as np

from pulab.core.learner import Propensity
from pulab.core.scenarios import Scenario, is_one_sample, relabel
from pulab.errors import InputError
from pulab.study.samples.draws import Draw

SHARPNESS = 10
ATTRIBUTES = 4
LOWEST_CHANCE = 0.2
HIGHEST_CHANCE = 0.8


def weights(posterior: np.ndarray, labelling: str) -> np.ndarray:
    """Return each positive's chance of being drawn, given how positive it looks to a supervised model."""
    if labelling == "posterior":
        raw = posterior + 1e-12  # a single sample may need every positive
        return raw / raw.sum()
    raw = (posterior if labelling == "easy" else 2.5 - posterior) ** SHARPNESS
    return 0.9 * raw / raw.sum() + 0.1 / len(raw) if labelling == "easy" else raw / raw.sum()


def weights_by_attributes(x: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return each row's e = Π (0.2 + 0.6·u)^(1/k), over k random columns that vary, each scaled to u in [0, 1]."""
    varying = np.flatnonzero(np.ptp(x, axis=0))
    chosen = x[:, rng.choice(varying, min(ATTRIBUTES, len(varying)), replace=False)].astype(float)
    scaled = (chosen - chosen.min(axis=0)) / np.ptp(chosen, axis=0)
    return (LOWEST_CHANCE + (HIGHEST_CHANCE - LOWEST_CHANCE) * scaled).prod(axis=1) ** (1 / max(1, chosen.shape[1]))


def supervised_posterior(x: np.ndarray, y: np.ndarray, train: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """How positive `rows` look to a linear model of the training split's true classes."""
    from sklearn.linear_model import LogisticRegression
    from threadpoolctl import threadpool_limits

    with threadpool_limits(1):
        model = LogisticRegression(max_iter=1000).fit(x[train], y[train])
        return model.predict_proba(x[rows])[:, 1].astype(float)


def weights_by_plugin(propensity: Propensity, x: np.ndarray, posterior: np.ndarray, fewest: int) -> np.ndarray:
    """Return a plug-in's propensity for each positive. `fewest` of them must be above 0."""
    raw = np.asarray(propensity.chance(x, posterior), float)
    subject = f"the labelling {propensity.name!r}"
    if raw.shape != posterior.shape or not np.isfinite(raw).all() or (raw < 0).any():
        raise InputError(f"{subject} must return one finite number, 0 or more, for each of its {len(x)} rows")
    if np.count_nonzero(raw) < fewest:
        found = f"{np.count_nonzero(raw)} of {len(raw)} positives a chance"
        raise InputError(f"{subject} gives {found}, and the sample needs {fewest}; give more of them one, or lower c")
    return raw / raw.sum()


def with_biased_labels(
    draw: Draw, x: np.ndarray, y: np.ndarray, scenario: Scenario, labelling: str | Propensity, rng: np.random.Generator
) -> Draw:
    """The same sample with as many labeled rows, drawn by their weights."""

    def chances(positives: np.ndarray) -> np.ndarray:
        if labelling == "attributes":
            chance = weights_by_attributes(x[draw.train], rng)[draw.train.searchsorted(positives)]
            return chance / chance.sum()
        posterior = supervised_posterior(x, y, draw.train, positives)
        if isinstance(labelling, Propensity):
            fewest = int(draw.labeled.sum()) if is_one_sample(scenario) else 1
            return weights_by_plugin(labelling, np.array(x[positives]), posterior, fewest)
        return weights(posterior, labelling)

    rows, labeled = relabel(draw.rows, draw.labeled, draw.train, y == 1, chances, scenario, rng)
    return draw._replace(rows=rows, labeled=labeled)
