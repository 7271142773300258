"""SAR-EM (Bekker, Robberechts & Davis, 2019): P(labeled | x) = f(x)·e(x), both logistic regressions, fitted by EM.

E-step: w = 1 on L, and f(1 − e)/(1 − f·e) on U. M-step: fit f to the soft targets w, and e to the labels with the
weights w. At the end f is fitted again, with each labeled row positive by 1/e and negative by 1 − 1/e. It needs no
prior. The cc variant, which scores by f(1 − e)/(1 − f·e), is our adaptation.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, Any, Self

import numpy as np
from pydantic import Field, model_validator

from pulab._support.schema import Count, Number, OneOrMore
from pulab.core.data import PUData
from pulab.core.learner import Context, Params, Range, Spec, Trained
from pulab.core.scenarios import population_logit
from pulab.errors import InputError
from pulab.training.networks.frozen import FrozenFactors, FrozenMLP

if TYPE_CHECKING:
    from pulab.core.settings import Training


WINDOW = 10  # rounds over which both the likelihood and e must have settled
SETTLED = 1e-4
TOLERANCE = 1e-4  # of an M-step's gradient
LOWEST_PROPENSITY = 1e-3


class EMParams(Params):
    rounds: Count = 500  # at most
    inverse_penalty: Number = Field(default=1, gt=0)  # scikit-learn's C, on standardised columns
    # Only f·e is observed. The authors tell the two apart by giving e only the columns that labelling depends on.
    propensity_columns: Annotated[tuple[Annotated[int, Field(ge=0)], ...], OneOrMore] = ()
    constant_propensity: bool = False  # under SCAR: e reads no column, and is c

    @model_validator(mode="after")
    def _check_propensity(self) -> Self:
        if self.constant_propensity and self.propensity_columns:
            raise ValueError("a constant propensity reads no column; leave out propensity_columns")
        return self


class Logistic:
    """Logistic regression with weights that may be negative.

    Each row counts as positive with one weight and as negative with another. scikit-learn allows none below 0.
    """

    def __init__(self, x: np.ndarray, columns: Any, inverse_penalty: float) -> None:
        self.columns = columns
        self.centre = x[:, columns].mean(axis=0)
        self.scale = np.where(np.ptp(x[:, columns], axis=0) > 0, x[:, columns].std(axis=0), 1)
        self.inputs = self._inputs(x)
        self.penalty = np.append(np.full(len(self.centre), 1 / inverse_penalty), 0)
        self.weights = np.zeros(len(self.penalty))
        # In these axes the loss is nearly round, so correlated columns take few steps. The optimum is the same.
        curvature = (self.inputs.T @ self.inputs / 4 + np.diag(self.penalty)) / len(x)
        sizes, directions = np.linalg.eigh(curvature)
        self.axes = directions / np.sqrt(sizes)

    def fit(self, positive: np.ndarray, negative: np.ndarray) -> np.ndarray:
        """Fit the weights, starting from the last ones, and return the training rows' logits."""
        from scipy.optimize import minimize

        def loss(move: np.ndarray) -> tuple[float, np.ndarray]:
            weights = self.weights + self.axes @ move
            logits = self.inputs @ weights
            if_negative = np.logaddexp(0, logits)
            value = (positive + negative) @ if_negative - positive @ logits + self.penalty @ weights**2 / 2
            slopes = (positive + negative) * np.exp(logits - if_negative) - positive
            return value / len(logits), (slopes @ self.inputs + self.penalty * weights) @ self.axes / len(logits)

        move = minimize(loss, np.zeros_like(self.weights), jac=True, method="L-BFGS-B", options={"gtol": TOLERANCE}).x
        self.weights = self.weights + self.axes @ move
        return self.inputs @ self.weights

    def logits(self, x: np.ndarray) -> np.ndarray:
        return self._inputs(x) @ self.weights

    def frozen(self, width: int) -> FrozenMLP:
        slopes = np.zeros(width)
        np.add.at(slopes, np.arange(width)[self.columns], self.weights[:-1] / self.scale)
        return FrozenMLP.linear(slopes, self.weights[-1] - self.weights[:-1] @ (self.centre / self.scale))

    def _inputs(self, x: np.ndarray) -> np.ndarray:
        return np.column_stack([(x[:, self.columns] - self.centre) / self.scale, np.ones(len(x))])


class SAREM:
    def __init__(self, params: EMParams, settings: Training) -> None:
        self.params = params

    def fit(self, data: PUData, context: Context) -> Trained:
        from threadpoolctl import threadpool_limits

        x = data.x[data.rows].astype(float)
        chosen = list(self.params.propensity_columns)
        if max(chosen, default=0) >= x.shape[1]:
            raise InputError(f"the data has the columns 0 to {x.shape[1] - 1}", key="params.sar_em.propensity_columns")
        f = Logistic(x, slice(None), self.params.inverse_penalty)
        e = Logistic(x, [] if self.params.constant_propensity else chosen or slice(None), self.params.inverse_penalty)
        with threadpool_limits(1):
            propensity = self.maximise(f, e, data.labeled.astype(float))
            positive = data.labeled / np.maximum(propensity, LOWEST_PROPENSITY)
            if positive.sum() < len(x):  # or the loss would fall without end
                f.fit(positive, 1 - positive)

        def score(rows: np.ndarray) -> np.ndarray:
            return population_logit(f.logits(rows), -np.logaddexp(0, e.logits(rows)), data.scenario)

        frozen = FrozenFactors(f.frozen(x.shape[1]), e.frozen(x.shape[1]), data.scenario)
        return Trained(score=score, export=lambda: frozen)

    def maximise(self, f: Logistic, e: Logistic, labeled: np.ndarray) -> np.ndarray:
        """EM. It returns each row's e."""
        from scipy.special import expit, log_expit

        unlabeled = 1 - labeled
        of_class = f.fit(labeled * unlabeled.mean(), unlabeled * labeled.mean())
        of_label = e.fit(labeled, unlabeled * expit(of_class))
        likelihoods = []
        propensities: list[np.ndarray] = []
        for _ in range(self.params.rounds):
            w = np.where(labeled, 1, expit(of_class + log_expit(-of_label)))
            of_class = f.fit(w, 1 - w)
            of_label = e.fit(labeled, unlabeled * w)
            if_positive = log_expit(of_class) + log_expit(np.where(labeled, of_label, -of_label))
            likelihoods.append((w * if_positive + (1 - w) * log_expit(-of_class)).mean())
            propensities = [*propensities[1 - WINDOW :], expit(of_label[labeled == 0])]
            if _has_settled(likelihoods[-WINDOW:], propensities):
                break
        return expit(of_label)


def _has_settled(likelihoods: list[float], propensities: list[np.ndarray]) -> bool:
    if len(likelihoods) < WINDOW or max(likelihoods) - likelihoods[0] >= SETTLED:
        return False
    slopes = np.polyfit(range(WINDOW), propensities, 1)[0]
    return bool(np.abs(slopes).mean() < SETTLED)


SPEC = Spec(
    name="sar_em",
    learner=SAREM,
    title="SAR-EM",
    citation="Bekker, Robberechts & Davis (2019)",
    native=("ss",),
    params=EMParams,
    search={"inverse_penalty": Range(0.01, 10)},
    needs=frozenset(),
    models_bias=True,
    cost=5,
)
