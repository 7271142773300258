"""A learner turns PU data into a scoring function. It is all that a study knows of a method."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple, Protocol

import numpy as np

from pulab._support.archive import Archive
from pulab._support.runtime import Runtime
from pulab._support.schema import Section
from pulab.core.data import PUData, Shape
from pulab.core.scenarios import SCENARIOS, Scenario
from pulab.core.settings import Training
from pulab.errors import InputError

VALIDATION_FOLDS = 5  # one of them is held out
# The scores of a matrix's rows. A row is called positive from 0.
Scorer = Callable[[np.ndarray], np.ndarray]
# By rule of selection, the merit of the validation rows' scores. The first rule's merit decides when to stop early.
Judge = Callable[[np.ndarray], dict[str, float]]
Need = Literal[
    "prior",
    "true_classes",  # a supervised reference: it gets the sample of the population, with every positive labeled
    "negatives",  # it is told which unlabeled rows are known to be negative
    "raw_columns",  # it preprocesses a table by itself
    "runtime",  # its numbers depend on the device and the precision
    "callback",  # pulab's own loop trains and scores it, so it can be scored on the test rows after each epoch
    "judge",  # it keeps the best epoch by each rule of selection. One rule is an oracle, so other methods get none.
]


class Seeds(NamedTuple):
    """The random seeds of one run. All methods get the same ones.

    Attributes
    ----------
    run : int
        The run's own seed, from which the other two are derived.
    weights, batches : int
        The seeds of the initial weights and of the order of the batches.

    Examples
    --------
    >>> import numpy as np
    >>> from pulab.methods import Context
    >>> rng = np.random.default_rng(Context().seeds.batches)
    """

    run: int = 0
    weights: int = 0
    batches: int = 0


class Backbone(NamedTuple):
    """A network of your own. pulab adds the last layer, which turns its hidden features into a score.

    Attributes
    ----------
    name : str
        The value of the training key `network` that chooses it.
    build : function
        Makes a torch module for rows of a given shape: (columns,) or (channels, height, width).

    Examples
    --------
    >>> from torch import nn
    >>> from pulab.methods import Backbone
    >>> NARROW = Backbone("narrow", lambda shape: nn.Sequential(nn.Linear(shape[0], 8), nn.ReLU()))
    """

    name: str
    build: Callable[[Shape], Any]  # a torch module for batches of this shape: (columns,) or (channels, height, width)


class Augmentation(NamedTuple):
    """A data augmentation of your own. Every neural method can train on its random views of a batch.

    Attributes
    ----------
    name : str
        The value of the training key `augmentation` that chooses it.
    view : function
        Takes a batch as a tensor on the training device, and returns a random view of it in the same shape. That is
        (rows, channels, height, width) for raw pixels, and otherwise (rows, columns).

    Examples
    --------
    >>> import torch
    >>> from pulab.methods import Augmentation
    >>> NOISE = Augmentation("noise", lambda x: x + 0.1 * torch.randn_like(x))
    """

    name: str
    view: Callable[[Any], Any]


class Propensity(NamedTuple):
    """A labelling mechanism of your own: how likely each positive is to get a label, relative to the others.

    Attributes
    ----------
    name : str
        Its name in a study's config.
    chance : function
        Takes the positives' features, as a network would, and how positive each looks to a supervised model. It returns
        a relative chance for each.

    Examples
    --------
    >>> from pulab.methods import Propensity
    >>> FIRST_COLUMN = Propensity("first_column", lambda x, looks_positive: 1.0 + (x[:, 0] > 0))
    """

    name: str
    chance: Callable[[np.ndarray, np.ndarray], np.ndarray]


@dataclass(frozen=True, kw_only=True)
class Context:
    """What a learner gets beside its data. A plug-in finds no test row and no test score in it.

    Attributes
    ----------
    seeds : Seeds
        All that a learner draws must follow from them.
    runtime : (device, precision)
        Where to compute, for a method whose `Spec` needs "runtime". Any other gets the CPU and fp32.
    validation : PUData or None
        Rows that are held out already, as `validation.x[validation.rows]`. A learner that stops early uses them.

    Examples
    --------
    >>> from pulab.methods import Context, Seeds
    >>> Context(seeds=Seeds(run=3)).seeds.run
    3
    """

    seeds: Seeds = field(default_factory=Seeds)
    runtime: Runtime = field(default_factory=Runtime)
    validation: PUData | None = None
    callback: Callable[[Scorer], dict[str, float]] | None = None  # for pulab's own loops. It scores the test rows.
    backbone: Backbone | None = None  # if the training settings name a plug-in's network
    augmentation: Augmentation | None = None  # likewise
    checkpoint: Path | None = None  # for pulab's own loops: the file from which a long run resumes
    judge: Judge | None = None  # under selection, for a method that needs it


class Frozen(Protocol):
    """A trained model as arrays, which a file can hold without pickle."""

    def score(self, x: np.ndarray) -> np.ndarray: ...

    def archive(self) -> Archive:
        """Return the content of the model's file. The header's `kind` names the class that reads it."""

    def members(self, scale: float) -> dict[str, Any]:
        """Return the model's parts for `PUClassifier`'s ensemble, if any, by kind, with the scores times `scale`."""


@dataclass(frozen=True, kw_only=True)
class Trained:
    """What a learner's `fit` returns. Only `score` is required.

    Attributes
    ----------
    score : function
        From a matrix with the columns of `PUData.x` to one float for each row. A row is called positive from 0.
    curves : dict
        By name, a value for each epoch. They become columns of curves.csv.
    facts : dict
        The `kept_epoch` and the `validation_accuracy`, if the method has them.
    diverged : bool
        Whether the training failed. Such a run has no metrics.

    Examples
    --------
    >>> import numpy as np
    >>> from pulab.methods import Trained
    >>> Trained(score=lambda x: x[:, 0] - 1).score(np.array([[3.0], [0.0]]))
    array([ 2., -1.])
    """

    score: Scorer
    curves: dict[str, list[float]] = field(default_factory=dict)
    facts: dict[str, float | None] = field(default_factory=dict)
    diverged: bool = False
    earlier_seconds: float = 0  # of training, before the checkpoint that it resumed from
    export: Callable[[], Frozen] | None = None  # without it, the model cannot be saved
    by_rule: Callable[[str], "Trained"] | None = None  # the model of the epoch that a rule of the judge found best


class Learner(Protocol):
    """The interface of any method. Its `Spec` makes a new learner for each run.

    Examples
    --------
    >>> from pulab.methods import Spec, Trained
    >>> class Centroid:
    ...     def fit(self, data, context):
    ...         x = data.x[data.rows]
    ...         direction = x[data.labeled].mean(axis=0) - x.mean(axis=0)
    ...         return Trained(score=lambda rows: (rows - x.mean(axis=0)) @ direction)
    >>> SPEC = Spec(name="centroid", learner=lambda params, settings: Centroid())
    """

    def fit(self, data: PUData, context: Context) -> Trained:
        """Learn from the sample `data.x[data.rows]` and `data.labeled`, and return a scoring function."""


class Params(Section):
    """A method's own hyperparameters: subclass it, and give each a type and a default.

    A run's key leaves defaults out, so a built-in method's default must never change.

    Examples
    --------
    >>> from pulab.methods import Params
    >>> class Margin(Params):
    ...     width: float = 1.0
    >>> Margin(width=2).width
    2.0
    """


class Range(NamedTuple):
    """The range from which `selection` draws a hyperparameter, uniformly on a logarithmic scale.

    Attributes
    ----------
    low, high : float
        Its ends. A plain pair can be given in place of a `Range`.

    Examples
    --------
    >>> from pulab.methods import Range
    >>> search = {"learning_rate": Range(1e-4, 1e-2)}
    """

    low: float
    high: float


@dataclass(frozen=True, kw_only=True)
class Spec:
    """A method, as a study and `PUClassifier` take it. `loss_spec` and `algorithm_spec` make one for a neural method.

    Attributes
    ----------
    name : str
        Small letters, digits and "_". A study calls its variants `<name>_ss` and `<name>_cc`.
    learner : function or class
        From its `params` and the `Training` settings to a `Learner`.
    title, citation : str
        How tables name and cite it.
    native : tuple of "ss" and "cc"
        The scenarios that it was published for. Any other variant is an adaptation.
    params : subclass of Params
        Its own hyperparameters.
    search : dict
        By parameter or training setting, the `Range` that `selection` draws from.
    version : int
        Raise it when the method's numbers change, so that its stored runs are not reused.
    reads : frozenset of str
        The training settings that its numbers depend on. It gets the default of every other.
    needs : frozenset of str
        Any of "prior", "runtime" (its numbers depend on the device and the precision), "raw_columns" (it
        preprocesses a table by itself), and "negatives" (it is told the known ones).
    cost : float
        About how many runs of nnPU one of its runs takes.
    has_forms : bool
        Whether it has a variant for each scenario. One without is told the true scenario.
    models_bias : bool
        Whether it allows for labels that depend on the features. `PUClassifier` then leaves its scores as they are.

    Examples
    --------
    >>> from pulab.methods import Spec, Trained
    >>> class FirstColumn:
    ...     def fit(self, data, context):
    ...         return Trained(score=lambda x: x[:, 0])
    >>> list(Spec(name="first", learner=lambda params, settings: FirstColumn()).variants)
    ['first_ss', 'first_cc']
    """

    name: str
    learner: Callable[[Any, Training], Learner]
    title: str = ""
    citation: str = ""
    native: tuple[Scenario, ...] = ()
    params: type[Params] = Params
    search: Mapping[str, Range] = field(default_factory=dict)
    version: int = 1
    reads: frozenset[str] = frozenset()
    needs: frozenset[Need] = frozenset({"prior"})
    cost: float = 1
    has_forms: bool = True
    models_bias: bool = False

    @property
    def pairs_batches(self) -> bool:
        """Whether half of each batch is labeled rows. Of pulab's networks, only these ignore `labeled_per_batch`."""
        return "judge" in self.needs and "labeled_per_batch" not in self.reads

    @property
    def variants(self) -> dict[str, Scenario | None]:
        """The scenario that it assumes under each of its ids."""
        if not self.has_forms:
            return {self.name: None}
        return {f"{self.name}_{scenario}": scenario for scenario in SCENARIOS}

    def settings(self, given: Training) -> Training:
        """Return `given`, with the default for each setting that cannot change this method's numbers."""
        preprocessing = set() if "raw_columns" in self.needs else {"compress_tails"}
        return given.keeping(self.reads | preprocessing)


def check_trained(trained: Trained, method: str) -> None:
    if not isinstance(trained, Trained):
        raise InputError(f"the learner of {method} must return a Trained from fit, such as Trained(score=function)")


def checked_scores(trained: Trained, x: np.ndarray, method: str) -> np.ndarray:
    scores = np.asarray(trained.score(x))
    if scores.shape != (len(x),) or scores.dtype.kind != "f":
        raise InputError(
            f"the score of {method} must be one float for each row, positive from 0; "
            f"got {scores.dtype} of shape {scores.shape} for {len(x)} rows"
        )
    return scores


class MethodId(NamedTuple):
    name: str
    assumed: str | None


def split_id(method_id: str) -> MethodId:
    """The method's name and the scenario that it assumes. A report needs no plug-in's file to tell."""
    name, _, assumed = method_id.rpartition("_")
    return MethodId(name, assumed) if assumed in SCENARIOS else MethodId(method_id, None)
