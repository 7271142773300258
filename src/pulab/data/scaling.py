"""Standardise tabular columns by the training rows alone."""

from dataclasses import dataclass
from typing import Self

import numpy as np


@dataclass(frozen=True)
class Scaler:
    mean: np.ndarray
    deviation: np.ndarray

    @classmethod
    def fit(cls, columns: np.ndarray) -> Self:
        is_constant = np.ptp(columns, axis=0) == 0
        return cls(columns.mean(axis=0), np.where(is_constant, 1, columns.std(axis=0)))

    def transform(self, columns: np.ndarray) -> np.ndarray:
        return ((columns - self.mean) / self.deviation).astype(np.float32)
