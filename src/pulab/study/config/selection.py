"""Model selection: the settings that a method tries, and the rules that choose among them on held-out rows."""

import math
import zlib
from collections.abc import Collection, Mapping
from itertools import islice, product
from typing import Annotated, Any, Literal, NamedTuple, Self, get_args

import numpy as np
from pydantic import AfterValidator, Field, model_validator

from pulab._support.schema import BadKey, Count, Distinct, Documented, Number, OneOrMore, Section
from pulab.core.data import PUData
from pulab.core.learner import Range, Spec
from pulab.core.scenarios import Scenario, population_rows
from pulab.core.settings import Training
from pulab.study.config.sweep import Axes, by_method, plain, spell

Rule = Literal["pu_accuracy", "pu_auc", "oracle"]
RULES: tuple[Rule, ...] = get_args(Rule)
RULE_TITLES = {
    "pu_accuracy": "the PU estimate of accuracy",
    "pu_auc": "the AUC of labeled against unlabeled rows",
    "oracle": "an oracle, which sees true classes",
}
# The training settings that can have a range. Any numeric parameter of a method can.
SEARCHABLE = ("learning_rate", "weight_decay", "batch_size", "epochs", "beta", "gamma", "momentum")
# The positives' share of the unlabeled rows. Drawn in place of the prior, it is never below what the labels show.
SHARE = "positive_share"
GRID = "grid"  # in a label, in place of the number of trials
TIE_BREAK = 1e-9
DIGITS = 3  # of a drawn value


def check_range(ends: tuple[float, float]) -> tuple[float, float]:
    if not 0 < ends[0] <= ends[1]:
        raise ValueError(f"write [lowest, highest], both above 0; got {list(ends)}")
    return ends


class Selection(Documented):
    trials: Count = Field(default=5, le=1000)
    """The number of settings that each method tries in each seed. Raising it trains only the new trials."""
    by: Rule = "pu_accuracy"
    """The rule that chooses the trial and its epoch: `pu_accuracy`, `pu_auc`, which needs no prior, or `oracle`, which
    sees the held-out rows' true classes. Changing it trains nothing again."""
    shared: bool = False
    """The variant that assumes the wrong scenario takes the setting that the right variant chose, and trains once."""
    ranges: dict[str, Annotated[tuple[Number, Number], AfterValidator(check_range)]] = Field(default_factory=dict)
    """`{learning_rate: [1e-3, 3e-2], vpu.mixup_alpha: [0.1, 1]}`. A key that `params` or the sweep sets is not
    drawn. `positive_share: [0.01, 0.5]` [draws the prior](../docs/methods.md#the-prior-as-a-hyperparameter) too."""

    @model_validator(mode="after")
    def _check_share(self) -> Self:
        if SHARE in self.ranges and self.ranges[SHARE][1] >= 1:
            raise BadKey(f"ranges.{SHARE}", "it is a share of the unlabeled rows; write both ends below 1")
        if SHARE in self.ranges and self.by == "pu_accuracy":
            raise BadKey("by", f"pu_accuracy depends on the prior, so it cannot choose {SHARE}; use pu_auc")
        return self

    def ranges_of(self, spec: Spec, fixed: Collection[str] = ()) -> dict[str, Range]:
        """What this method draws, by parameter or training setting. `fixed` names keys as `ranges` does."""
        names = {key: key for key in spec.reads} | {f"{spec.name}.{key}": key for key in spec.params.model_fields}
        full_names = {key: name for name, key in names.items()}
        declared = {full_names[key]: ends for key, ends in spec.search.items() if key in full_names}
        ranges = sorted((declared | self.ranges).items())
        own = {names[name]: Range(*ends) for name, ends in ranges if name in names and name not in fixed}
        # A method with nothing else to draw is a system that runs as it is shipped.
        is_prior_free = own and "prior" in spec.needs and not {SHARE, "given_prior"} & {*fixed}
        return own | {SHARE: Range(*self.ranges[SHARE])} if is_prior_free and SHARE in self.ranges else own


class Tuning(Section):
    """A grid, whose combinations are the trials of `selection`."""

    learning_rate: Annotated[tuple[Annotated[Number, Field(gt=0)], ...], OneOrMore, Distinct] = ()
    params: dict[str, Axes] = Field(default_factory=dict)  # written with a dot, as in vpu.mixup_alpha

    @model_validator(mode="before")
    @classmethod
    def _gather_params(cls, given: Any) -> Any:
        is_dotted = isinstance(given, dict) and all(isinstance(key, str) for key in given) and by_method(given)
        return {**plain(given), "params": by_method(given)} if is_dotted else given

    @model_validator(mode="after")
    def _check_choices(self) -> Self:
        choices = {f"{name}.{key}": values for name, axes in self.params.items() for key, values in axes.items()}
        if self.learning_rate or not choices:
            choices["learning_rate"] = self.learning_rate
        for key, values in choices.items():
            if len(values) < 2:
                raise BadKey(key, "needs at least two values")
        return self


class Candidate(NamedTuple):
    """What one trial changes."""

    training: dict[str, Any]
    params: dict[str, Any]
    share: float | None = None  # of `SHARE`

    @property
    def values(self) -> dict[str, Any]:
        return self.training | self.params | ({SHARE: self.share} if self.share else {})


class Search(Section):
    """How one method's setting and epoch are chosen in each seed: among candidates, by a rule, on held-out rows.

    The candidates are those of a grid, or are drawn from ranges.
    """

    by: Rule
    shared: bool
    draws: int | None = None  # None for a grid
    ranges: dict[str, Range] = Field(default_factory=dict)
    rates: tuple[float, ...] = ()  # the grid's learning rates
    values: dict[str, list[Any]] = Field(default_factory=dict)  # the grid's values of the method's parameters

    @property
    def trials(self) -> int:
        """Return the number of trials. A method with nothing to choose has one."""
        if self.draws:
            return self.draws if self.ranges else 1
        return math.prod(map(len, [self.rates or [None], *self.values.values()]))

    @property
    def label(self) -> str:
        """The search's value of `selection` in runs.csv."""
        return f"{self.by} {self.draws or GRID}{' shared' if self.shared else ''}"

    @property
    def grid_label(self) -> str:
        """The search's value of `tuning` in runs.csv."""
        values = (f"{key}={' '.join(map(spell, values))}" for key, values in self.values.items())
        return ", ".join(filter(None, [" ".join(map(spell, self.rates)), *values]))

    def candidate(self, spec: Spec, seed: int, trial: int) -> Candidate:
        if self.draws:
            drawn = draw(spec, self.ranges, seed, trial)
            params = {key: drawn.pop(key) for key in list(drawn) if key in spec.params.model_fields}
            share = drawn.pop(SHARE, None)
            return Candidate(drawn, params, share)
        rate, *values = next(islice(product(self.rates or [None], *self.values.values()), trial, None))
        return Candidate({"learning_rate": rate} if rate else {}, dict(zip(self.values, values, strict=True)))


def draw(spec: Spec, ranges: Mapping[str, Range], seed: int, trial: int) -> dict[str, Any]:
    """Trial 0 changes nothing. A value depends on neither the method nor the budget, so all share their luck."""
    fields = Training.model_fields | spec.params.model_fields
    values: dict[str, Any] = {}
    for key, (low, high) in ranges.items() if trial else ():
        rng = np.random.default_rng([seed, trial, zlib.crc32(key.encode())])
        value = math.exp(rng.uniform(math.log(low), math.log(high)))
        rounded = round(value) if key in fields and fields[key].annotation is int else float(f"{value:.{DIGITS}g}")
        values[key] = min(max(rounded, low), high)
    return values


def merits(held: PUData, y: np.ndarray, scenario: Scenario, scores: np.ndarray) -> dict[str, float]:
    """How good each rule finds the held-out rows' scores. Only the oracle reads the true classes `y` and scenario.

    Many methods call all rows negative for a while, so the ranking decides between equal accuracies.
    """
    separation = held.separation(scores)
    is_right = ((scores >= 0) == y)[population_rows(held.labeled, scenario) & (y >= 0)]  # where the class is known
    return {
        "pu_accuracy": float(held.accuracy(scores) + TIE_BREAK * separation),
        "pu_auc": separation,
        "oracle": float(is_right.sum() / max(1, len(is_right)) + TIE_BREAK * separation),
    }
