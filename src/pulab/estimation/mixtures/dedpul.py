"""DEDPUL (Ivanov, 2020).

With r the ratio of the densities of L's and U's scores, a row of U is positive with the chance min(1, α·r), and α must
be the mean of these chances. EM finds the largest such α. If that is 0, the sharpest bend of the residual is taken.
"""

import numpy as np
import pandas as pd
from scipy.ndimage import median_filter
from scipy.special import expit, logit
from scipy.stats import gaussian_kde

LABELED_BANDWIDTH = 0.1  # in standard deviations
UNLABELED_BANDWIDTH = 0.05
MOST_KNOTS = 2000  # scores at which the densities are computed. Each costs a pass over all rows.
HIGHEST_RATIO = 50
LARGEST_RESIDUAL = 0.05  # at the bend
SHARES = np.linspace(0, 1, 1001)


def dedpul(logits: np.ndarray, labeled: np.ndarray) -> float:
    """Estimate the share of positives among the unlabeled rows. `logits` are held-out ones of P(labeled | x)."""
    if not (np.ptp(logits[labeled]) and np.ptp(logits[~labeled])):
        return float(np.mean(logits[~labeled] >= logits[labeled].min()))  # no density; the limit of a narrow one
    ratio = _density_ratio(logits - logit(labeled.mean()), labeled)
    residual = SHARES - [np.minimum(1, share * ratio).mean() for share in SHARES]
    fixed_point = SHARES[residual <= 0].max()  # where EM ends if it starts from 1
    if (residual < 0).sum() > 1:
        return float(fixed_point)
    bend = np.where(residual[1:-1] < LARGEST_RESIDUAL, np.diff(residual, 2), -np.inf)
    return float(SHARES[1 + bend.argmax()])


def _density_ratio(balanced: np.ndarray, labeled: np.ndarray) -> np.ndarray:
    """Return the smoothed density ratio at U's sorted scores. It never falls among scores that look positive.

    `balanced` are the logits that L and U would have if they were of one size.
    """
    scores = np.sort(balanced[~labeled])
    knots = np.unique(np.quantile(scores, np.linspace(0, 1, MOST_KNOTS), method="nearest"))
    of_labeled = gaussian_kde(balanced[labeled], LABELED_BANDWIDTH)(knots)
    of_unlabeled = gaussian_kde(scores, UNLABELED_BANDWIDTH)(knots)
    ratio = np.interp(scores, knots, np.minimum(of_labeled / of_unlabeled, HIGHEST_RATIO))
    ratio = _rolling_median(ratio, reach=5)
    looks_positive = expit(scores) >= (expit(balanced[labeled]).mean() + expit(scores).mean()) / 2
    ratio[looks_positive] = np.maximum.accumulate(ratio[looks_positive])
    return _rolling_median(ratio, reach=len(scores) // 20)


def _rolling_median(values: np.ndarray, reach: int) -> np.ndarray:
    """The window narrows towards the ends, so that it stays centred."""
    reach = min(reach, len(values) // 2)
    medians = median_filter(values, 2 * reach + 1)
    for step in (1, -1):
        medians[::step][:reach] = pd.Series(values[::step][: 2 * reach]).expanding().median().to_numpy()[::2]
    return medians
