"""Labels that depend on the features. The weights are those of PU-Bench (ICLR 2026), after Gong et al. (2022)."""

import numpy as np

from pulab.core.scenarios import Scenario, relabel
from pulab.study.samples import Draw
from pulab.study.sweep import Labelling

SHARPNESS = 10


def weights(posterior: np.ndarray, labelling: Labelling) -> np.ndarray:
    """Each positive's chance to be drawn, given how positive it looks to a supervised model."""
    raw = (posterior if labelling == "easy" else 2.5 - posterior) ** SHARPNESS
    return 0.9 * raw / raw.sum() + 0.1 / len(raw) if labelling == "easy" else raw / raw.sum()


def with_biased_labels(
    draw: Draw, x: np.ndarray, y: np.ndarray, scenario: Scenario, labelling: Labelling, rng: np.random.Generator
) -> Draw:
    """The same sample with as many labeled rows, drawn by their weights."""
    from sklearn.linear_model import LogisticRegression
    from threadpoolctl import threadpool_limits

    def chances(positives: np.ndarray) -> np.ndarray:
        with threadpool_limits(1):
            model = LogisticRegression(max_iter=1000).fit(x[draw.train], y[draw.train])
            return weights(model.predict_proba(x[positives])[:, 1].astype(float), labelling)

    rows, labeled = relabel(draw.rows, draw.labeled, draw.train, y == 1, chances, scenario, rng)
    return draw._replace(rows=rows, labeled=labeled)
