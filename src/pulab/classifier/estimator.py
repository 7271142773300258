"""The scikit-learn estimator."""

import sys
import warnings
from collections.abc import Sequence
from dataclasses import replace
from numbers import Integral, Real
from os import PathLike
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, column_or_1d
from sklearn.utils.validation import check_is_fitted, validate_data

from pulab.classifier import cautions
from pulab.classifier.fitted import About, Fitted, Rows
from pulab.classifier.learning import check_prior, learn
from pulab.classifier.options import Options
from pulab.core.scenarios import Scenario
from pulab.core.scoring import pu_score
from pulab.errors import InputError
from pulab.estimation.crossfit import as_seed
from pulab.estimation.hidden import Top, expected_in_top
from pulab.estimation.observations import Observations
from pulab.estimation.priors import EstimatedPrior
from pulab.estimation.quality import Estimate
from pulab.methods import Method, Spec
from pulab.tables import frames
from pulab.tables.columns.layout import LayoutReader

ADOPTED = ("model_", "prior_", "prior_interval_", "hidden_positives_", "quality_")  # what follows from the model


class PUClassifier(ClassifierMixin, BaseEstimator):
    """A classifier with calibrated probabilities, from labeled positives and unlabeled rows.

    It takes unscaled numbers with gaps, and data frames with categories and dates. See docs/classifier.md.

    Parameters
    ----------
    scenario : "ss" or "cc"
        "ss" if the labeled rows were taken out of one sample, so that the unlabeled rows lack them.
        "cc" if the unlabeled rows are a sample of the whole population.
    prior : float or "auto"
        The population's share of positives. "auto" is `estimate_prior`.
    method : str, pulab.methods.Spec or pulab.methods.Method
        "auto" blends an nnPU network, logistic regression and, on up to 200 numeric columns, boosted trees.
        "linear" and "trees" are those alone. A method of docs/methods.md, such as "nnpu" or "pu_trees", is fitted
        alone, in its form for `scenario`. "lbe", "sar_em" and "nnpusb" allow for biased labels.
        Your own method can be of any kind in docs/own-methods.md.
    method_params : dict, optional
        The method's own parameters, such as `{"propensity_columns": [0]}` for "sar_em".
    estimator : scikit-learn classifier or pipeline, optional
        In place of `method`. It gets X as it is, and learns labeled against unlabeled rows in each fold.
    features : list of names or positions, optional
        The columns to use, whatever they hold. By default all but ids, free text and empty ones, and a column of a
        data frame that gives the label away is refused.
    hidden : sequence of int
        The widths of the network's hidden layers.
    epochs : int
        The most passes over the rows.
    batch_size : int or "auto"
        "auto" follows the number of rows.
    learning_rate : float or "auto"
        Adam's. "auto" is 0.001 with early stopping, and else follows the number of steps.
    weight_decay : float
        Added to the gradient.
    early_stopping : bool
        Keep the epoch with the lowest PU risk on a fifth of the network's rows.
    cv : int, "auto", a scikit-learn splitter, or a list of (train, test) rows
        The folds. Each has its models; their held-out scores are calibrated, and new rows get the mean
        probability. 1 fits once and calibrates on a fifth of the rows. "auto" is 5, or 1 without early stopping.
    precision : "auto", "fp32" or "bf16"
        Of the network's training. "auto" is bf16 on a CPU that has it.
    device : "auto", "cpu" or "cuda"
        Where the network trains.
    random_state : int, optional
        The seed of the folds and the training.
    verbose : bool
        Print the progress to standard error.

    Attributes
    ----------
    classes_ : array
        The two values of y. In predictions they mean negative and positive.
    prior_ : float
        The prior that was used.
    prior_interval_ : (lower, upper)
        Its 95% interval. Both ends are the prior if that was given.
    hidden_positives_ : (value, lower, upper)
        The number of positives among the unlabeled training rows, or with weights the sum of theirs.
    quality_ : dict
        Accuracy, precision, recall, F1 and AUC by name, as `(value, lower, upper)`, estimated on held-out rows.
        It is empty for a method for biased labels, for a model that is no better than chance, and where the estimates
        are impossible.
    training_proba_ : array
        Each training row's probability of being positive, given that it is labeled or not, from models that never saw
        it. NaN for an unlabeled row that no fold holds out. It is not saved.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from pulab import PUClassifier, sample_pu
    >>> X, y = load_breast_cancer(return_X_y=True)
    >>> rows, s = sample_pu(y, scenario="ss", c=0.5, random_state=0)
    >>> clf = PUClassifier(scenario="ss", prior=0.63, random_state=0).fit(X[rows], s)
    >>> bool((clf.predict(X) == y).mean() > 0.9)
    True
    """

    def __init__(
        self,
        *,
        scenario: Scenario,
        prior: float | Literal["auto"] = "auto",
        method: str | Spec | Method = "auto",
        method_params: dict[str, Any] | None = None,
        estimator: Any = None,
        features: Sequence[str | int] | None = None,
        hidden: Sequence[int] = (100, 100),
        epochs: int = 40,
        batch_size: int | Literal["auto"] = "auto",
        learning_rate: float | Literal["auto"] = "auto",
        weight_decay: float = 0.005,
        early_stopping: bool = True,
        cv: Any = "auto",
        precision: Literal["auto", "fp32", "bf16"] = "auto",
        device: Literal["auto", "cpu", "cuda"] = "auto",
        random_state: Any = None,
        verbose: bool = False,
    ) -> None:
        self.scenario = scenario
        self.prior = prior
        self.method = method
        self.method_params = method_params
        self.estimator = estimator
        self.features = features
        self.hidden = hidden
        self.epochs = epochs
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.weight_decay = weight_decay
        self.early_stopping = early_stopping
        self.cv = cv
        self.precision = precision
        self.device = device
        self.random_state = random_state
        self.verbose = verbose

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None, times: Any = None) -> Self:
        """Fit the models, the prior if it is "auto", and the calibration.

        Parameters
        ----------
        X : array, sparse matrix, or pandas or polars frame of shape (rows, columns)
        y : array of shape (rows,)
            1 or True for a labeled row, and 0, -1 or False for an unlabeled one.
        sample_weight : array of shape (rows,), optional
            How many rows of the population each stands for.
        groups : array of shape (rows,), optional
            Rows of one group, such as a customer or a site, are never parted by the folds.
        times : array of shape (rows,), optional
            Dates or numbers. The folds are then five periods, and the quality is that of the newest.
        """
        has_splitter = not isinstance(self.cv, str | Real)
        parameters = {name: getattr(self, name) for name in Options.model_fields}
        options = Options.checked(**parameters | ({"cv": "auto"} if has_splitter else {}))
        y = column_or_1d(y, warn=True)
        seed = None if self.random_state is None else as_seed(self.random_state)
        with frames.in_python_terms():
            is_own = options.estimator is not None
            of_rows = {"sample_weight": sample_weight, "groups": groups, "times": times}
            given = Observations.read(X, y, name="y", is_own=is_own, features=options.features, **of_rows)
            if has_splitter:
                given = given.split_by(self.cv, X, groups)
            check_prior(options, given)
            outcome = learn(given, options, seed, self._report)
        validate_data(self, X, skip_check_array=True)  # only now, so that a failed fit leaves the last one whole
        for warning in filter(None, [cautions.verdict(outcome, options), *cautions.warnings_of(outcome, options)]):
            warnings.warn(warning, stacklevel=2)
        self.training_proba_ = outcome.probabilities
        self._is_labeled = given.labeled
        return self._adopt(outcome.model, np.unique(y))

    def decision_function(self, X: Any, *, rows: Rows = "new", force: bool = False) -> np.ndarray:
        """The logit of the positive class's probability."""
        check_is_fitted(self)
        return self.model_.logits(self._read(X, force), rows)

    def predict_proba(self, X: Any, *, rows: Rows = "new", force: bool = False) -> np.ndarray:
        """The probabilities of the negative and the positive class, shape (rows, 2).

        With `rows="new"` they are p, for rows drawn from the population. With `rows="unlabeled"` they are for rows
        that could have been labeled and were not: (1 − c)p / (1 − cp) in ss, and p in cc.

        Rows that are far from the fitted ones as a whole, such as in other units, are refused unless `force` is set.
        """
        logits = self.decision_function(X, rows=rows, force=force)
        return expit(np.column_stack([-logits, logits]))

    def predict(self, X: Any, *, rows: Rows = "new", force: bool = False) -> np.ndarray:
        """Positive where that probability is above 0.5."""
        is_positive = self.decision_function(X, rows=rows, force=force) > 0
        return self.classes_[is_positive.astype(int)]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The PU estimate of accuracy against the true classes. `y` marks the labeled rows, as in `fit`."""
        predicted = self.predict(X, force=True)  # the score itself shows what a shift costs
        if self.prior == "auto" and (self.estimator is not None or not self.model_.about["prior_estimate"]):
            warnings.warn("this model's prior is its own estimate; give one to compare it with others", stacklevel=2)
        terms = {"scenario": self.model_.scenario, "prior": self.prior_, "sample_weight": sample_weight}
        return pu_score("accuracy", column_or_1d(y), predicted, **terms)

    def expected_in_top(self, k: int, X: Any = None, *, rows: Rows = "new") -> Top:
        """The expected `precision` and `recall` of the `k` rows with the highest scores, each (value, lower, upper).

        They are among the rows of X or, without it, among the unlabeled training rows. Rows count alike, whatever
        their weights. The ends are those of an estimated prior's interval.
        """
        check_is_fitted(self)
        if not isinstance(k, Integral) or k < 1:
            raise InputError(f"k is a number of rows, so 1 or more; got {k!r}")
        if X is not None:
            return expected_in_top(self.predict_proba(X, rows=rows)[:, 1], k, self.model_.prior_factors(rows))
        if not hasattr(self, "training_proba_"):
            raise InputError("a loaded model does not have its training rows; pass X")
        return expected_in_top(self.training_proba_[~self._is_labeled], k, self.model_.prior_factors("unlabeled"))

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model as one file, without pickle. `pulab predict` reads it too."""
        check_is_fitted(self)
        names = getattr(self, "feature_names_in_", None)
        about: About = {**self.model_.about, "classes": self.classes_.tolist(), "has_names": names is not None}
        about["width"] = getattr(self, "n_features_in_", 0)
        if names is not None and "kept" in about:
            about["names"] = names.tolist()
        replace(self.model_, about=about).save(Path(path))

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        """Read what `save` or `pulab fit` wrote. A model of texts or images scores a list of texts or paths."""
        model = Fitted.load(Path(path))
        parameters = model.about["parameters"]
        loaded = cls(**{**parameters, "hidden": tuple(parameters["hidden"])})
        preprocessor = model.featurizer.preprocessor
        width = len(preprocessor.numeric) if preprocessor else model.about["width"]
        loaded.n_features_in_ = len(model.layout.fields) if model.layout else width
        if "kept" in model.about:
            loaded.n_features_in_ = model.about["width"]
        if model.layout and model.about.get("has_names", True):
            loaded.feature_names_in_ = np.array(model.about.get("names", model.layout.names), object)
        return loaded._adopt(model, np.array(model.about.get("classes", [0, 1])))

    def __getstate__(self) -> dict[str, Any]:
        state = {name: value for name, value in vars(self).items() if name not in ADOPTED}
        return state | ({"pickled": self.model_.for_pickle()} if hasattr(self, "model_") else {})

    def __setstate__(self, state: dict[str, Any]) -> None:
        defaults = vars(PUClassifier(scenario=state["scenario"]))  # of the parameters that came later
        self.__dict__ = {name: value for name, value in (defaults | state).items() if name != "pickled"}
        if "pickled" in state:
            self._adopt(Fitted.from_pickle(state["pickled"]), self.classes_)

    def _adopt(self, model: Fitted, classes: np.ndarray) -> Self:
        self.model_ = model
        self.classes_ = classes
        estimate = model.about["prior_estimate"]
        self.prior_ = EstimatedPrior(model.prior) if estimate else model.prior
        if estimate:
            self.prior_interval_ = tuple(estimate["interval"])
        elif model.about["parameters"]["prior"] == "auto":  # a method for biased labels estimated it
            self.prior_interval_ = (0, 1)
        else:
            self.prior_interval_ = (model.prior, model.prior)
        self.hidden_positives_ = Estimate(*model.about["hidden_positives"])
        self.quality_ = model.quality
        return self

    def _read(self, X: Any, force: bool) -> Any:
        """X as the model's featurizer takes it."""
        if self.model_.featurizer.is_own:
            return X
        if "encoder" in self.model_.about:
            return self._embed(X)
        layout = self.model_.layout
        X = self._fitted_columns(X)
        reader = LayoutReader(layout) if layout and not (layout.is_numeric and frames.is_numeric(X)) else None
        columns = frames.read_as_fitted(X, reader) if reader else frames.as_numbers(X)
        if not force and isinstance(columns, np.ndarray):
            frames.check_usual(columns, self.model_.about.get("usual"), "X")
        if reader and not force:
            reader.check_no_total()
        for warning in reader.warnings() if reader else ():
            warnings.warn(warning, stacklevel=3)
        return columns

    def _fitted_columns(self, X: Any) -> Any:
        """X has the columns of the fit, or only those that were used."""
        layout = self.model_.layout
        kept = self.model_.about.get("kept")
        if not frames.is_frame(X):
            if layout and not layout.is_numeric:
                return X  # it is refused
            X = frames.as_numbers(X)
        elif kept and layout and frames.column_names(X) == layout.names:
            return X
        validate_data(self, X, reset=False, skip_check_array=True)
        return frames.take_columns(X, kept) if kept else X

    def _embed(self, X: Any) -> np.ndarray:
        from pulab.encoders.encoding import Encoding  # torch takes seconds to import

        about = self.model_.about["encoder"]
        return Encoding.as_fitted(about).read(frames.as_values(X, about["column"], about["kind"]))

    def _report(self, step: str) -> None:
        if self.verbose:
            print(step, file=sys.stderr)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags
