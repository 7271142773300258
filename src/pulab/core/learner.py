"""A learner turns PU data into a scoring function. It is all that a study knows of a method."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, Protocol

import numpy as np

from pulab._support.runtime import Runtime
from pulab._support.schema import Section
from pulab.core.data import PUData, Shape
from pulab.core.scenarios import SCENARIOS, Scenario
from pulab.core.settings import Training

VALIDATION_FOLDS = 5  # one of them is held out
# The scores of a matrix's rows. A row is called positive from 0.
Scorer = Callable[[np.ndarray], np.ndarray]
Need = Literal[
    "prior",
    "true_classes",  # a supervised reference: it gets the sample of the population, with every positive labeled
    "raw_columns",  # it preprocesses a table by itself
    "runtime",  # its numbers depend on the device and the precision
]


class Seeds(NamedTuple):
    """For one seed of a study, every method gets the same."""

    run: int = 0  # that seed itself
    weights: int = 0
    batches: int = 0


class Backbone(NamedTuple):
    """A plug-in's network. pulab adds the last layer, which turns its hidden features into a score."""

    name: str
    build: Callable[[Shape], Any]  # a torch module for batches of this shape: (columns,) or (channels, height, width)


@dataclass(frozen=True, kw_only=True)
class Context:
    """What a learner gets beside its data. It never holds a test label."""

    seeds: Seeds = field(default_factory=Seeds)
    runtime: Runtime = field(default_factory=Runtime)
    validation: PUData | None = None  # rows that are held out already; a learner that stops early uses them
    callback: Callable[[Scorer], dict[str, float]] | None = None  # after each epoch; its values join the curves
    backbone: Backbone | None = None  # if the training settings name a plug-in's network
    # Model selection's, for pulab's own training loops: each rule's merit of the validation rows' scores.
    judge: Callable[[np.ndarray], dict[str, float]] | None = None


@dataclass(frozen=True, kw_only=True)
class Trained:
    score: Scorer
    curves: dict[str, list[float]] = field(default_factory=dict)  # a value an epoch
    facts: dict[str, float | None] = field(default_factory=dict)
    diverged: bool = False


class Learner(Protocol):
    def fit(self, data: PUData, context: Context) -> Trained: ...


class Params(Section):
    """A method's own hyperparameters. A run's key leaves defaults out, so a default must never change."""


class Range(NamedTuple):
    """Where a search should look for a value, evenly on a logarithmic scale."""

    low: float
    high: float


@dataclass(frozen=True, kw_only=True)
class Spec:
    """What a method declares, at the foot of its file."""

    name: str
    learner: Callable[[Any, Training], Learner]  # from its `params` and the study's training settings
    title: str = ""
    citation: str = ""
    native: tuple[Scenario, ...] = ()  # the scenarios that it was published for; any other form is an adaptation
    params: type[Params] = Params
    search: Mapping[str, Range] = field(default_factory=dict)  # by parameter or training setting
    version: int = 1  # raised when this method's numbers change, and no other's
    reads: frozenset[str] = frozenset()  # the training settings that its numbers depend on
    needs: frozenset[Need] = frozenset({"prior"})
    cost: float = 1  # about how many runs of nnPU one of its runs takes
    has_forms: bool = True  # one for each scenario. A reference has none, and is told the true one.
    models_bias: bool = False  # it allows for labels that depend on the features, so its scores must stay as they are

    @property
    def forms(self) -> dict[str, Scenario | None]:
        """The scenario that it assumes under each of its ids."""
        if not self.has_forms:
            return {self.name: None}
        return {f"{self.name}_{scenario}": scenario for scenario in SCENARIOS}

    def settings(self, given: Training) -> Training:
        """`given`, with the default for each setting that cannot change this method's numbers."""
        preprocessing = set() if "raw_columns" in self.needs else {"compress_tails"}
        return given.keeping(self.reads | preprocessing)


class MethodId(NamedTuple):
    name: str
    assumed: str | None


def split_id(method_id: str) -> MethodId:
    """The method's name and the scenario that it assumes. A report needs no plug-in's file to tell."""
    name, _, assumed = method_id.rpartition("_")
    return MethodId(name, assumed) if assumed in SCENARIOS else MethodId(method_id, None)
