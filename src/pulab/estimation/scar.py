"""Do the labeled rows look like a random choice of the positives? That is SCAR: selected completely at random.

The test is that of Teisseyre, Furmańczyk & Mielniczuk (2024). It guesses all the positives from the prior, and asks
whether the labeled rows differ from them by more than a random part of them would. The authors take the unlabeled rows
that a forest scores highest. We draw each with its probability under SCAR, which also suits classes that overlap.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
from scipy.optimize import brentq

from pulab._support.text_tables import Table, number
from pulab.core.checks import check_labeled_share, labeled_share_noise
from pulab.core.scenarios import Scenario, check_scenario, share_from_prior
from pulab.errors import InputError
from pulab.estimation.crossfit import Folds
from pulab.estimation.ensemble import labeled_logits
from pulab.estimation.priors import as_outside_prior

LEVEL = 0.05
RESAMPLES = 300
MOST_ROWS = 700  # of each kind. With more, a model's small faults would count as evidence.
MOST_COLUMNS = 30
FEWEST_HIDDEN = 10
SHARPNESS = (1, 2)  # factors on the logits. A model blurs the classes, so they may be further apart than it says.
NEARBY = (0.8, 0.9, 1.1, 1.2)  # factors on the prior


@dataclass(frozen=True)
class ScarCheck:
    p_value: float  # the largest over the priors that were given
    p_values: dict[float, float]  # by prior, for those and some nearby

    def __str__(self) -> str:
        rows = [[f"{prior:.3g}", number(p_value, 3)] for prior, p_value in self.p_values.items()]
        return f"With this prior, {scar_verdict(self.p_value)}.\n\n{Table('', ['Prior', 'p'], rows).text()}"


def check_scar(
    X: Any,
    s: Any,
    *,
    scenario: Scenario,
    prior: float | tuple[float, float],
    random_state: Any = None,
    sample_weight: Any = None,
    groups: Any = None,
    times: Any = None,
    features: Any = None,
) -> ScarCheck:
    """Test whether the labeled rows look like a random choice of the positives. Print the result to read it.

    Parameters
    ----------
    X : array, sparse matrix or data frame of shape (rows, columns)
        The features.
    s : array of shape (rows,)
        1 for a labeled row; 0, -1 or False for an unlabeled one.
    scenario : "ss" or "cc"
        Whether the data is single-sample or case-control.
    prior : float, or a pair (lowest, highest)
        The population's share of positives, known from elsewhere. A prior that is too high looks like biased labels.
    random_state : int, optional
        The seed of the random choices.
    sample_weight, groups, times : array of shape (rows,), optional
        As in `PUClassifier.fit`.
    features : list of names or positions, optional
        The columns to use, as in `PUClassifier`.

    Returns
    -------
    ScarCheck
        `p_value` is small if no prior in the range is consistent with SCAR. A large one does not prove SCAR.
        `p_values` has one for each prior that was tried, also up to 20% below and above.

    Examples
    --------
    >>> from pulab import check_scar
    >>> X, s = [[row / 200] for row in range(200)], [0] * 100 + [0, 1] * 50  # half of the positives are labeled
    >>> bool(check_scar(X, s, scenario="ss", prior=0.5, random_state=0).p_value > 0.05)
    True
    """
    check_scenario(scenario)
    ends = [as_outside_prior(end) for end in (prior if isinstance(prior, tuple | list) else [prior] * 2)]
    if len(ends) != 2 or ends[0] > ends[1]:
        raise InputError(f"a range of priors is (lowest, highest), got {prior!r}")
    lowest, highest = ends
    folds = Folds.read(X, s, random_state, sample_weight=sample_weight, groups=groups, times=times, features=features)
    check_labeled_share(
        highest, folds.data.labeled_share, scenario, labeled_share_noise(highest, folds.data.size_for_shares)
    )
    test = ScarTest(folds, labeled_logits(folds), scenario)
    given = {float(value): test.p_value(value) for value in np.unique(np.linspace(lowest, highest, 7))}
    nearby = [factor * (lowest if factor < 1 else highest) for factor in NEARBY]
    others = {value: test.p_value(value) for value in nearby if value < 1}
    return ScarCheck(max(given.values()), dict(sorted((given | others).items())))


def scar_verdict(p_value: float) -> str:
    if p_value >= LEVEL:
        return f"nothing speaks against the labeled rows being a random choice of the positives (p = {p_value:.2g})"
    return (
        f"the labeled rows do not look like a random choice of the positives (p = {p_value:.2g}), or the prior or the "
        "scenario is wrong. A random audit gives counts and probabilities that hold either way"
    )


class ScarTest:
    """A test of whether the labels are selected completely at random.

    `logits` are those of P(labeled | x), for the held-out rows.
    """

    def __init__(self, folds: Folds, logits: np.ndarray, scenario: Scenario) -> None:
        self.data = folds.held.scored(logits)
        self.scenario = scenario
        self.logits = logits
        self.seed = folds.seed

    def p_value(self, prior: float) -> float:
        return max(self._p_values(prior))

    def rejects(self, prior: float) -> bool:
        return all(p_value < LEVEL for p_value in self._p_values(prior))

    def _p_values(self, prior: float) -> Iterator[float]:
        """Yield a p-value for each guess at the positives, whose share in a sample differs from the prior by chance."""
        error = np.sqrt(prior * (1 - prior) / self.data.size_for_shares)
        for value, sharpness in product((prior, prior - error, prior + error), SHARPNESS):
            yield self._p_value_at(value, sharpness * self.logits)

    def _p_value_at(self, prior: float, logits: np.ndarray) -> float:
        rng = np.random.default_rng(self.seed)
        known, hidden = (self._distinct(rows, rng) for rows in (self.data.labeled, self._hidden(prior, logits, rng)))
        if not len(hidden):
            return 1.0
        is_known = np.arange(len(known) + len(hidden)) < len(known)
        choices = np.vstack([is_known, rng.permuted(np.tile(is_known, (RESAMPLES, 1)), axis=1)])
        distances = sum(ks_distances(column, choices) for column in self._columns(np.concatenate([known, hidden])))
        return float(np.mean(distances >= distances[0] - 1e-9))  # type: ignore[index]

    def _hidden(self, prior: float, logits: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Draw the hidden positives. Under SCAR, a row's chance is proportional to its odds of having a label."""
        weights = self.data.weights * ~self.data.labeled
        share = share_from_prior(prior, self.data.labeled_share, self.scenario)
        share = min(0.999, max(share, FEWEST_HIDDEN / np.count_nonzero(weights)))

        def chances(shift: float) -> np.ndarray:
            return np.exp(np.minimum(0, logits + shift))

        def excess(shift: float) -> float:
            return np.average(chances(shift), weights=weights) - share

        shift = brentq(excess, -logits.max() - 30, -logits.min())
        return ~self.data.labeled & (rng.random(len(weights)) < chances(shift))

    def _distinct(self, chosen: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Draw a subset of the chosen rows, by their weights, that is nearly independent."""
        places = np.flatnonzero(chosen)
        if self.data.weight is not None and len(places):
            weights = self.data.weight[places]
            places = places[rng.random(len(places)) * np.quantile(weights, 0.99) < weights]
        places = places[np.unique(self.data.groups[places], return_index=True)[1]]
        worth = len(places) if self.data.clusters is None or not len(places) else self.data.take(places).effective_size
        return rng.permutation(places)[: min(MOST_ROWS, round(worth))]

    def _columns(self, places: np.ndarray) -> np.ndarray:
        """The score, and the features that go with it most. They are chosen without regard to the labels."""
        x = self.data.x[self.data.rows[places]].astype(float)
        logits = self.logits[places]
        relevance = np.abs((logits - logits.mean()) @ x) / np.fmax(x.std(axis=0), 1e-6)
        return np.vstack([logits, x[:, np.argsort(-relevance)[:MOST_COLUMNS]].T])


def ks_distances(values: np.ndarray, choices: np.ndarray) -> np.ndarray:
    """Return, for each mask in `choices`, the Kolmogorov–Smirnov distance of the chosen values from all values."""
    order = np.argsort(values)
    ends = np.flatnonzero(np.append(np.diff(values[order]) > 0, True))  # of equal values
    chosen = choices[:, order].cumsum(axis=1, dtype=np.int32)[:, ends] / choices[0].sum()
    return np.abs(chosen - (ends + 1) / len(values)).max(axis=1)
