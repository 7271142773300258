"""Best bin estimation (Garg et al., 2021) of α, the share of positives among the unlabeled rows."""

import numpy as np

DELTA = 0.1
GAMMA = 0.01


def best_bin(above_labeled: np.ndarray, above_unlabeled: np.ndarray, sizes: tuple[float, float]) -> float:
    """q_U / q_L at the threshold that minimises its upper confidence bound.

    q_L and q_U are the shares of the labeled and the unlabeled rows above each threshold, and `sizes` their numbers.
    """
    slack = (1 + GAMMA) * sum(np.sqrt(np.log(4 / DELTA) / (2 * rows)) for rows in sizes)
    above_labeled = np.fmax(above_labeled, 1e-12)
    best = np.argmin((above_unlabeled + slack) / above_labeled)
    return float(above_unlabeled[best] / above_labeled[best])
