"""Arrays of two classes, as users write them."""

from numbers import Real
from typing import Any

import numpy as np

from pulab.errors import InputError, listing


def as_indicator(given: Any, name: str, meaning: str = "") -> np.ndarray:
    """1/0, 1/-1 or booleans, as booleans."""
    values = np.asarray(given)
    if values.ndim != 1:
        raise InputError(f"{name} must have one dimension, got shape {values.shape}")
    found = {str(value): value for value in (values if values.dtype == object else np.unique(values)).tolist()}
    numbers = {value if isinstance(value, Real | np.bool_) else None for value in found.values()}
    if numbers <= {0, 1} or numbers <= {-1, 1}:
        return values == 1
    # scikit-learn's own words for these faults, which its tools look for.
    kind = ""
    if len(found) > 2:
        is_continuous = any(isinstance(value, float) and value % 1 > 0 for value in found.values())
        kind = "Unknown label type: continuous. " if is_continuous else "Only binary classification is supported. "
    shown = listing((found[text] for text in sorted(found)), 10)
    raise InputError(f"{kind}{name} must hold 1/0, 1/-1 or booleans{meaning}; found {shown}")


def as_labeled(s: Any, name: str = "s") -> np.ndarray:
    """The label indicator. Both kinds of row must occur."""
    labeled = as_indicator(s, name, ", where 1 marks a labeled positive and the other an unlabeled row")
    if not labeled.any():
        raise InputError(f"{name} holds one class only: no row is labeled; mark the known positives with 1")
    if labeled.all():
        raise InputError(f"{name} holds one class only: no row is unlabeled; add the unlabeled rows, marked with 0")
    return labeled


def as_weights(sample_weight: Any, labeled: np.ndarray) -> np.ndarray | None:
    if sample_weight is None:
        return None
    weights = np.asarray(sample_weight, float)
    if weights.shape != labeled.shape:
        raise InputError(f"sample_weight must have one number for each of the {len(labeled)} rows, got {weights.shape}")
    if not (np.isfinite(weights).all() and (weights >= 0).all()):
        raise InputError("sample_weight must hold finite numbers of 0 or more")
    if not (weights[labeled].any() and weights[~labeled].any()):
        raise InputError("sample_weight is zero for all labeled or all unlabeled rows, which leaves one class only")
    return weights
