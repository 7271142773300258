"""The scikit-learn estimator."""

import sys
import time
import warnings
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from numbers import Integral, Real
from os import PathLike
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_consistent_length, column_or_1d
from sklearn.utils.validation import check_is_fitted, validate_data

from pulab.classifier import cautions, explanation
from pulab.classifier.conclusion import conclude
from pulab.classifier.fitted import About, Fitted, Rows
from pulab.classifier.learning import learn
from pulab.classifier.options import Options
from pulab.classifier.ranking import Choice, Ranking
from pulab.classifier.texts import Texts, unused_texts
from pulab.core.scenarios import Scenario
from pulab.core.scoring import pu_score
from pulab.errors import InputError
from pulab.estimation.crossfit import as_seed
from pulab.estimation.hidden import Top
from pulab.estimation.known import Known
from pulab.estimation.observations import Grouping, Observations
from pulab.estimation.priors import EstimatedPrior
from pulab.methods import Method, Spec
from pulab.tables import frames
from pulab.tables.readers import Reading

ADOPTED = ("model_", "prior_", "prior_interval_", "hidden_positives_", "quality_", "by_group_")  # from the model
PAIRS = ("hidden", "prior", "label_frequency")  # JSON makes lists of tuples
LONG_FIT = 20  # seconds


class PUClassifier(ClassifierMixin, BaseEstimator):
    """A classifier with calibrated probabilities, from labeled positives and unlabeled rows.

    It takes unscaled numbers with gaps, and data frames with categories and dates. See docs/classifier.md.

    Parameters
    ----------
    scenario : "ss" or "cc"
        "ss" if the labeled rows were taken out of one sample, so that the unlabeled rows lack them.
        "cc" if the unlabeled rows are a sample of the whole population.
    prior : float, a pair (lowest, highest), or "auto", optional
        The population's share of positives, known from elsewhere. It gives a count of the hidden positives.
        Without it the probabilities use an estimate, and nothing is counted. "auto" means `random_labels=True`.
    label_frequency : float or a pair, optional
        In place of `prior`: the labeled share of all the sample's positives.
    random_labels : bool
        Your statement that the labeled rows are a random choice of the positives. It gives a count and a quality
        without an audit. Real labels seldom are.
    method : str, pulab.methods.Spec or pulab.methods.Method
        "auto" blends a network, logistic regression and, on up to 200 numeric columns, boosted trees.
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
    texts : list of names, optional
        The columns of a data frame that hold texts. They are embedded, and used beside the others.
    encoder : str, optional
        The model that embeds them: a hub id or a folder. By default MiniLM.
    hidden : sequence of int
        The widths of the network's hidden layers.
    epochs : int
        The most passes over the rows.
    batch_size : int or "auto"
        "auto" follows the number of rows.
    learning_rate : float or "auto"
        Adam's. "auto" is 0.001, or 0.003 beside trees. Without early stopping it follows the number of steps.
    weight_decay : float
        Added to the gradient.
    early_stopping : bool
        Keep the epoch that does best on a fifth of the network's rows.
    cv : int, "auto", a scikit-learn splitter, or a list of (train, test) rows
        The folds. Each has its models; their held-out scores are calibrated, and new rows get the mean
        probability. 1 fits once and calibrates on a fifth of the rows. "auto" is 5, or 1 without early stopping.
    precision : "auto", "fp32" or "bf16"
        Of the network's training. "auto" is bf16 on a CPU that has it.
    device : "auto", "cpu" or "cuda"
        Where the network trains.
    random_state : int, optional
        The seed of the folds and the training.
    verbose : bool or "auto"
        Print the progress to standard error. "auto" begins once a fit has taken 20 seconds.

    Attributes
    ----------
    classes_ : array
        The two values of y. In predictions they mean negative and positive.
    prior_ : float
        The prior of the probabilities: the audit's, or else the given one, or else an estimate.
    prior_interval_ : (lower, upper)
        Its 95% interval, or the given range. Without a ground it is all that the labels allow, up to 1.
    hidden_positives_ : (value, lower, upper) or None
        The number of positives among the unlabeled training rows, those that were found included, or with weights the
        sum of theirs. None without an audit, an outside figure or `random_labels`.
    quality_ : dict
        Accuracy, precision, recall, F1 and AUC by name, as `(value, lower, upper)`, estimated on held-out rows.
        It needs an audit or `random_labels`. With the latter it is still empty for a method for biased labels, for a
        model that is no better than chance, and where the estimates are impossible.
    by_group_ : dict
        For each value of `by`, as text: its `rows`, how many are `labeled` and `audited`, its `hidden_positives`,
        `label_frequency` and `quality`.
    training_proba_ : array
        Each training row's probability of being positive, given that it is labeled or not, from models that never saw
        it. It is 0 or 1 exactly where the truth is known. NaN for a row that no fold holds out. It is not saved.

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
        prior: float | tuple[float, float] | Literal["auto"] | None = None,
        label_frequency: float | tuple[float, float] | None = None,
        random_labels: bool = False,
        method: str | Spec | Method = "auto",
        method_params: dict[str, Any] | None = None,
        estimator: Any = None,
        features: Sequence[str | int] | None = None,
        texts: Sequence[str] | None = None,
        encoder: str | None = None,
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
        verbose: bool | Literal["auto"] = "auto",
    ) -> None:
        self.scenario = scenario
        self.prior = prior
        self.label_frequency = label_frequency
        self.random_labels = random_labels
        self.method = method
        self.method_params = method_params
        self.estimator = estimator
        self.features = features
        self.texts = texts
        self.encoder = encoder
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

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        groups: Any = None,
        times: Any = None,
        *,
        audit: Any = None,
        audit_chance: Any = None,
        checked: Any = None,
        rounds: Any = None,
        by: Any = None,
    ) -> Self:
        """Fit the models, the prior unless it is given, and the calibration.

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
        audit : array of shape (rows,), optional
            1 or 0 for the unlabeled rows of a random audit, and NaN for all others. See `draw_audit`.
        audit_chance : array of shape (rows,), optional
            The chance that each drawn row had, answered or not. Equal if left out.
        checked : array of shape (rows,), optional
            1 or 0 for unlabeled rows that are known in any other way, and NaN for all others. They train the model and
            leave the list, and never count as a sample.
        rounds : array of shape (rows,), optional
            For several audits, or checks both before and after one: a number for each known row, in the order of time.
            An audit is taken to be drawn from the rows that have no lower number.
        by : array of shape (rows,), optional
            Each row's group, for `by_group_`. It needs an audit.
        """
        has_splitter = not isinstance(self.cv, str | Real)
        parameters = {name: getattr(self, name) for name in Options.model_fields}
        options = Options.checked(**parameters | ({"cv": "auto"} if has_splitter else {}))
        y = column_or_1d(y, warn=True)
        seed = None if self.random_state is None else as_seed(self.random_state)
        with frames.in_python_terms():
            given, texts = _observed(X, y, options, sample_weight=sample_weight, groups=groups, times=times)
            if has_splitter:
                given = given.split_by(self.cv, X, groups)
            check_consistent_length(y, by)
            known = Known.read(given.labeled, given.weight, audit, audit_chance, checked, rounds)
            given = replace(given, known=known, by=None if by is None else Grouping.of(by))
            options.check_against(given)
            progress = partial(self._report, time.monotonic())
            fit = conclude(learn(given, options, seed, progress), given, options, progress)
        validate_data(self, X, skip_check_array=True)  # only now, so that a failed fit leaves the last one whole
        for warning in filter(None, [cautions.verdict(fit, options), *cautions.warnings_of(fit, options)]):
            warnings.warn(warning, stacklevel=2)
        self.training_proba_ = fit.ranking.probabilities.copy()
        self._ranking = fit.ranking.as_arrays()
        return self._adopt(replace(fit.model, texts=texts), np.unique(y))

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

    def explain(self, X: Any, *, rows: Rows = "new", force: bool = False) -> pd.DataFrame:
        """How far each column moved each row's score, as a frame with X's rows and the model's columns.

        A value is the row's logit, less its mean logit with typical values in that column alone. It describes the
        model and not a cause, and a row's values need not add up to its logit.
        """
        check_is_fitted(self)
        explanation.check_explicable(self.model_)
        x = self._read(X, force)
        names = self.model_.layout.names if self.model_.layout else self.model_.about.get("kept")
        index = X.index if isinstance(X, pd.DataFrame) else None
        return pd.DataFrame(explanation.effects(self.model_, x, rows), index, names)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The PU estimate of accuracy against the true classes. `y` marks the labeled rows, as in `fit`."""
        predicted = self.predict(X, force=True)  # the score itself shows what a shift costs
        options = Options.model_construct(**self.get_params(deep=False))
        is_shared = self.model_.about["prior_estimate"] and not options.estimates_by_itself
        if not (is_shared or options.has_outside_figure or self.model_.about["ground"] == "audit"):
            warnings.warn("this model's prior is its own estimate; give one to compare it with others", stacklevel=2)
        terms = {"scenario": self.model_.scenario, "prior": self.prior_, "sample_weight": sample_weight}
        return pu_score("accuracy", column_or_1d(y), predicted, **terms)

    def expected_in_top(self, k: int, X: Any = None, *, rows: Rows = "new") -> Top:
        """The expected `precision` and `recall` of the `k` rows with the highest scores, each (value, lower, upper).

        They are among the rows of X or, without it, among the unlabeled training rows whose truth is unknown. Rows
        count alike, whatever their weights. It needs an audit or `random_labels`, and X must be like the fitted rows.
        """
        check_is_fitted(self)
        if not isinstance(k, Integral) or k < 1:
            raise InputError(f"k is a number of rows, so 1 or more; got {k!r}")
        with frames.in_python_terms():
            if X is None:
                return self._training_ranking().tops(np.array([k]), self.model_)[0]
            return self.model_.tops(self.predict_proba(X, rows=rows)[:, 1], np.array([k]), rows)[0]

    def select(self, *, fdr: float | None = None, costs: tuple[float, float] | None = None) -> np.ndarray:
        """The positions of the unlabeled training rows to act on, the likeliest first. It needs an audit.

        With `fdr` it is the longest list whose share of false rows is at most that, on average over audits. With
        `costs`, those of a miss and of a false alarm, it is the rows that are cheaper to list. Either can be empty.
        """
        with frames.in_python_terms():
            return self._training_ranking().cut(Choice(fdr, costs))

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
        parameters = dict(model.about["parameters"])
        parameters |= {name: tuple(parameters[name]) for name in PAIRS if isinstance(parameters.get(name), list)}
        loaded = cls(**parameters)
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
        prior = model.about.get("prior", model.prior)
        is_estimated = model.about["prior_estimate"] and model.about["ground"] != "audit"
        self.prior_ = EstimatedPrior(prior) if is_estimated else prior
        self.prior_interval_ = model.prior_interval
        self.hidden_positives_ = model.hidden_positives
        self.by_group_ = model.groups
        self.quality_ = model.quality
        return self

    def _read(self, X: Any, force: bool) -> Any:
        """X as the model's featurizer takes it."""
        if self.model_.featurizer.is_own:
            return X
        if "encoder" in self.model_.about:
            about = self.model_.about["encoder"]
            return self.model_.reader(Reading()).read(frames.as_values(X, about["column"], about["kind"]))
        layout = self.model_.layout
        X = self._fitted_columns(X)
        has_cells = layout and not (layout.is_numeric and frames.is_numeric(X))
        reader = self.model_.reader(Reading()) if has_cells else None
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

    def _training_ranking(self) -> Ranking:
        check_is_fitted(self)
        if not hasattr(self, "_ranking"):
            raise InputError("a loaded model does not have its training rows; pass X to expected_in_top, or fit again")
        return Ranking.from_arrays(self._ranking)

    def _report(self, start: float, step: str) -> None:
        if time.monotonic() - start > LONG_FIT if self.verbose == "auto" else self.verbose:
            print(step, file=sys.stderr)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags


def _observed(X: Any, y: Any, options: Options, **of_rows: Any) -> tuple[Observations, Texts | None]:
    texts, features = None, options.features
    if options.texts:
        if not frames.is_frame(X):
            raise InputError("it names columns, so X must be a data frame", key="texts")
        texts, (table,) = Texts.fit([frames.as_table(X)], options.texts, options.encoder)
        X = table.cells
        features = features and (*features, *texts.projections)
    given = Observations.read(X, y, name="y", is_own=options.estimator is not None, features=features, **of_rows)
    if given.layout and given.kept and not features:
        left_out = [name for name in frames.column_names(X) if name not in given.layout.names]
        for hint in unused_texts(frames.as_table(X), left_out):
            warnings.warn(hint.spell(frames.InPython()), stacklevel=3)
    return given, texts
