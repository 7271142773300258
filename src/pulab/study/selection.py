"""Model selection: the settings that a method tries, and the rules that choose among them on held-out rows."""

import math
import zlib
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal, get_args

import numpy as np
from pydantic import AfterValidator, Field, ValidationError

from pulab._support.schema import BadKey, Count, Number, Section, explain
from pulab.core.data import PUData
from pulab.core.learner import Range, Spec
from pulab.core.scenarios import Scenario, population_rows
from pulab.core.settings import Training
from pulab.errors import suggest

Rule = Literal["pu_accuracy", "pu_auc", "oracle"]
RULES: tuple[Rule, ...] = get_args(Rule)
RULE_TITLES = {
    "pu_accuracy": "the PU estimate of accuracy",
    "pu_auc": "the AUC of labeled against unlabeled rows",
    "oracle": "an oracle, which sees true classes",
}
# The training settings that can have a range. Any numeric parameter of a method can.
SEARCHABLE = ("learning_rate", "weight_decay", "batch_size", "epochs", "beta", "gamma", "momentum")
TIE_BREAK = 1e-9
DIGITS = 3  # of a drawn value


def _check_range(ends: tuple[float, float]) -> tuple[float, float]:
    if not 0 < ends[0] <= ends[1]:
        raise ValueError(f"write [lowest, highest], both above 0; got {list(ends)}")
    return ends


class Selection(Section):
    trials: Count = Field(default=5, le=1000)
    by: Rule = "pu_accuracy"
    shared: bool = False  # the wrong form takes the setting that the right form chose
    # In place of the methods' own. A parameter is named with a dot, as in vpu.mixup_alpha.
    ranges: dict[str, Annotated[tuple[Number, Number], AfterValidator(_check_range)]] = Field(default_factory=dict)

    @property
    def label(self) -> str:
        """Its value in runs.csv."""
        return f"{self.by} {self.trials}{' shared' if self.shared else ''}"

    def check(self, specs: Sequence[Spec]) -> None:
        """Every range must belong to a number that one of these methods has, and lie within what that allows."""
        known = {*SEARCHABLE, *(f"{spec.name}.{key}" for spec in specs for key in spec.params.model_fields)}
        for name in self.ranges.keys() - known:
            raise BadKey(f"selection.ranges.{name}", f"no method of the study has it; {suggest(name, known)}")
        for spec in specs:
            for key in spec.search.keys() - {*SEARCHABLE, *spec.params.model_fields}:
                raise BadKey("selection", f"{spec.name} has a range for {key!r}, which is none of its parameters")
            for key, ends in self.search(spec, fixed=set()).items():
                section = spec.params if key in spec.params.model_fields else Training
                try:
                    for end in _check_range(ends):
                        section.model_validate({key: end})
                except ValueError as error:
                    fault = explain(error)[1] if isinstance(error, ValidationError) else error
                    raise BadKey("selection.ranges", f"{key} of {spec.name}: {fault}") from None

    def search(self, spec: Spec, fixed: set[str]) -> dict[str, Range]:
        """What this method draws, by parameter or training setting. `fixed` names keys as `ranges` does."""
        names = {key: key for key in spec.reads} | {f"{spec.name}.{key}": key for key in spec.params.model_fields}
        full_names = {key: name for name, key in names.items()}
        own = {full_names[key]: ends for key, ends in spec.search.items() if key in full_names}
        ranges = sorted((own | self.ranges).items())
        return {names[name]: Range(*ends) for name, ends in ranges if name in names and name not in fixed}


def draw(spec: Spec, search: Mapping[str, Range], seed: int, trial: int) -> dict[str, Any]:
    """Trial 0 changes nothing. A value depends on neither the method nor the budget, so all share their luck."""
    fields = Training.model_fields | spec.params.model_fields
    values: dict[str, Any] = {}
    for key, (low, high) in search.items() if trial else ():
        rng = np.random.default_rng([seed, trial, zlib.crc32(key.encode())])
        value = math.exp(rng.uniform(math.log(low), math.log(high)))
        rounded = round(value) if fields[key].annotation is int else float(f"{value:.{DIGITS}g}")
        values[key] = min(max(rounded, low), high)
    return values


def merits(held: PUData, is_positive: np.ndarray, scenario: Scenario, scores: np.ndarray) -> dict[str, float]:
    """How good each rule finds the held-out rows' scores. Only the oracle reads the true classes and scenario.

    Many methods call all rows negative for a while, so the ranking decides between equal accuracies.
    """
    separation = held.separation(scores)
    is_right = ((scores >= 0) == is_positive)[population_rows(held.labeled, scenario)]
    return {
        "pu_accuracy": float(held.accuracy(scores) + TIE_BREAK * separation),
        "pu_auc": separation,
        "oracle": float(is_right.mean() + TIE_BREAK * separation),
    }
