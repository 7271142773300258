"""Labels that depend on the features. The weights are those of PU-Bench (ICLR 2026), after Gong et al. (2022)."""

import numpy as np

from pulab.core.scenarios import Scenario
from pulab.study.samples import Sample
from pulab.study.sweep import Labelling

SHARPNESS = 10


def weights(posterior: np.ndarray, labelling: Labelling) -> np.ndarray:
    """Each positive's chance to be drawn, given how positive it looks to a supervised model."""
    raw = (posterior if labelling == "easy" else 2.5 - posterior) ** SHARPNESS
    return 0.9 * raw / raw.sum() + 0.1 / len(raw) if labelling == "easy" else raw / raw.sum()


def relabel(
    sample: Sample, x: np.ndarray, y: np.ndarray, scenario: Scenario, labelling: Labelling, rng: np.random.Generator
) -> Sample:
    """The same sample with as many labeled rows, drawn by their weights."""
    from sklearn.linear_model import LogisticRegression
    from threadpoolctl import threadpool_limits

    pool = sample.rows if scenario == "ss" else sample.train
    positives = pool[y[pool] == 1]
    count = sample.labeled.sum()
    with threadpool_limits(1):
        model = LogisticRegression(max_iter=1000).fit(x[sample.train], y[sample.train])
        chances = weights(model.predict_proba(x[positives])[:, 1].astype(float), labelling)
    chosen = rng.choice(positives, count, replace=scenario == "cc", p=chances)
    if scenario == "ss":
        return sample._replace(labeled=np.isin(sample.rows, chosen))
    rows = sample.rows.copy()
    rows[sample.labeled] = chosen
    return sample._replace(rows=rows)
