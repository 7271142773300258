"""DEDPUL (Ivanov, 2020).

With r the ratio of the densities of L's and U's scores, a row of U is positive with the chance min(1, α·r), and α must
be the mean of these chances. EM finds the largest such α. If that is 0, the sharpest bend of the residual is taken.
"""

import numpy as np
from scipy.ndimage import median_filter
from scipy.special import expit
from scipy.stats import gaussian_kde

LABELED_BANDWIDTH = 0.1  # in standard deviations
UNLABELED_BANDWIDTH = 0.05
MOST_ROWS = 2000  # of U, at which r is computed
HIGHEST_RATIO = 50
LARGEST_RESIDUAL = 0.05  # at the bend
SHARES = np.linspace(0, 1, 1001)
COLLAPSED = 0.01


def dedpul(logits: np.ndarray, labeled: np.ndarray, rng: np.random.Generator) -> float:
    """`logits` are held-out ones of P(labeled | x)."""
    if not (np.ptp(logits[labeled]) and np.ptp(logits[~labeled])):
        return float(np.mean(logits[~labeled] >= logits[labeled].min()))  # no density; the limit of a narrow one
    ratio = _density_ratio(logits, labeled, rng)
    residual = SHARES - np.minimum(1, SHARES[:, None] * ratio).mean(axis=1)
    fixed_point = SHARES[residual <= 0].max()  # where EM ends if it starts from 1
    if fixed_point > COLLAPSED:
        return float(fixed_point)
    bend = np.where(residual[1:-1] < LARGEST_RESIDUAL, np.diff(residual, 2), -np.inf)
    return float(SHARES[1 + bend.argmax()])


def _density_ratio(logits: np.ndarray, labeled: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """At U's scores, in rising order. It is smoothed, and never falls among the scores that look negative."""
    at = np.sort(rng.permutation(logits[~labeled])[:MOST_ROWS])
    of_labeled = gaussian_kde(logits[labeled], LABELED_BANDWIDTH)(at)
    of_unlabeled = gaussian_kde(logits[~labeled], UNLABELED_BANDWIDTH)(at)
    ratio = median_filter(np.minimum(of_labeled / (of_unlabeled + 1e-5), HIGHEST_RATIO), 5, mode="nearest")
    is_low = expit(at) < (expit(logits[labeled]).mean() + expit(logits[~labeled]).mean()) / 2
    ratio[is_low] = np.minimum.accumulate(ratio[is_low][::-1])[::-1]
    return median_filter(ratio, max(1, len(at) // 20), mode="nearest")
