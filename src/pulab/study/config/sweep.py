"""The conditions of a run that a study can vary, and the sweep that varies them."""

import re
from collections.abc import Mapping
from itertools import product
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, PrivateAttr

from pulab._support.schema import Count, Documented, Number, OneOrMore, TwoOrMore
from pulab.core.settings import PRIOR_ESTIMATORS, Training

HIGHEST_PRIOR = 0.99
Protocol = Literal["safe", "paper"]
LABELLINGS = ("random", "easy", "hard", "posterior", "attributes")
OBSERVED = "observed"  # in place of a labelling, for a dataset that brings its labels
Threshold = Literal["own", "prior"]
Negatives = Literal["random", "easy", "hard"]
ByMethod = dict[str, dict[str, Any]]  # keys with their values, by method's name
Axes = dict[str, Annotated[tuple[Any, ...], OneOrMore, Field(min_length=1)]]


def is_estimated(given_prior: str) -> bool:
    return given_prior in ("estimated", *PRIOR_ESTIMATORS)


def _as_given_prior(value: Any) -> str:
    text = str(value).lower()
    match = re.fullmatch(r"[x×*] ?(\d*\.?\d+)", text)
    if match and float(match[1]) > 0:
        return "true" if float(match[1]) == 1 else f"x{float(match[1]):g}"
    if re.fullmatch(r"\d*\.\d+(e-\d+)?|\d+e-\d+", text) and 0 < float(text) < 1:
        return str(float(text))
    if text != "true" and not is_estimated(text):
        raise ValueError(
            f"cannot read {value!r}; write true, estimated, or a factor on the true prior such as x0.8; "
            f"or the prior itself, between 0 and 1; or name an estimator: {', '.join(PRIOR_ESTIMATORS)}"
        )
    return text


def _as_rows(value: Any) -> int | str:
    text = str(value).replace(" ", "")
    if text.isdecimal() and int(text) > 0:
        return int(text)
    if re.fullmatch(r"\d*\.?\d+%", text) and 0 < float(text[:-1]) <= 100:
        return f"{float(text[:-1]):g}%"
    raise ValueError(f"cannot read {value!r}; write a number of rows such as 1000, or a share such as 10%")


GivenPrior = Annotated[str, BeforeValidator(_as_given_prior, json_schema_input_type=str | bool | float)]
Rows = Annotated[int | str, BeforeValidator(_as_rows)]
Prior = Annotated[Number, Field(gt=0, lt=1)]


def count_of(rows: int | str, available: int) -> int:
    return rows if isinstance(rows, int) else max(1, round(available * float(rows[:-1]) / 100))


def scaled_prior(prior: float, given: str) -> float:
    """Return the prior that a method is given. `given` is true, a factor on `prior`, or a prior of its own."""
    if given.startswith("x"):
        return min(HIGHEST_PRIOR, prior * float(given.removeprefix("x")))
    return prior if given == "true" else float(given)


class SampleDesign(Documented):
    """How a sample is drawn, where that is not as in the paper. A run's key leaves defaults out."""

    n_labeled: Rows | None = None
    """In place of `label_frequencies`: a number of labeled rows, or a share of the training split's positives such as
    `10%`. See [sample sizes](#sample-sizes)."""
    n_unlabeled: Rows | None = None
    """With `n_labeled`: a number of unlabeled rows, or a share. By default all that can be."""
    train_prior: Prior | None = None
    """Drop random rows of one class from the training split, until it has this share of positives. Methods are given
    this prior."""
    test_prior: Prior | None = None
    """The same for the test split."""
    split: Literal["rows", "copies"] = "rows"
    """`copies` keeps rows with equal inputs on one side, and `rows` may part them. A source's own test split loses the
    rows that its training split has too. The `safe` protocol has `copies`."""

    @property
    def changes(self) -> dict[str, Any]:
        return self.model_dump(include=set(SampleDesign.model_fields), exclude_defaults=True)


class SampleConditions(SampleDesign):
    """The keys that both a study and a sweep can set, beside those of training."""

    sample_size: TwoOrMore | None = None
    """The number of rows in a PU sample. By default the training split, which is also used whole if it is smaller."""
    given_prior: GivenPrior = "true"
    """The prior that a method is given: `true`, a factor on it such as `x0.8` (capped at 0.99), a number such as
    `0.3`, or an estimate from the sample under the scenario that the method assumes. `estimated` is the peak of its
    likelihood; `likelihood`, `bbe`, `elkan_noto`, `dedpul`, `km2`, `tice` and `pulsnar` are those of
    `estimate_prior`."""
    threshold: Threshold = "own"
    """`prior` scores every method as if it called the top share π positive, and `own` from its own threshold. A run
    [has both](../docs/protocol.md#the-threshold), so changing it trains nothing again."""
    labelling: str = "random"
    """Which positives get the labels: `easy`, `hard`, `posterior` and `attributes` [depend on the
    features](../docs/methods.md#labels-that-depend-on-the-features), and so can [a
    plug-in's](../docs/own-methods.md#a-labelling-of-your-own)."""
    n_negative: Literal[0] | Rows | None = None
    """How many of the sample's unlabeled rows are [known to be negative](../docs/methods.md#known-negatives): a number,
    or a share of its negatives such as `10%`. Only `pnu` and `pubn` are told."""
    negatives: Negatives = "random"
    """Where the known negatives come from: all negatives (`random`), or the half that looks least (`easy`) or most
    (`hard`) like the positives."""


class Conditions(SampleConditions):
    training: Training = Training()
    params: ByMethod = Field(default_factory=dict)

    def at(self, setting: "Setting") -> "Conditions":
        changes = setting.model_dump(exclude_unset=True, exclude={"params"})
        of_sample = {name: changes.pop(name, getattr(self, name)) for name in SampleConditions.model_fields}
        if changes.keys() & {"width", "depth"}:
            hidden = self.training.hidden
            changes["hidden"] = [changes.pop("width", hidden[0])] * changes.pop("depth", len(hidden))
        params = {
            name: self.params.get(name, {}) | setting.params.get(name, {}) for name in self.params | setting.params
        }
        return Conditions(**of_sample, training=Training(**{**self.training.model_dump(), **changes}), params=params)


class _Shape(Training):
    width: Count = 1
    depth: Count = Field(default=1, le=1000)


class Setting(SampleConditions, _Shape):
    """One combination of a sweep, or one of the `variants`. Only the keys that it sets count."""

    params: ByMethod = Field(default_factory=dict)
    _variant: str = PrivateAttr("")

    @classmethod
    def grid(cls, axes: Mapping[str, tuple[Any, ...]]) -> list[Self]:
        if "params" in axes:
            raise ValueError("name a method's parameter with a dot, as in vpu.mixup_alpha: [0.3, 1]")
        combinations = (dict(zip(axes, values, strict=True)) for values in product(*axes.values()))
        return [cls.model_validate({**plain(setting), "params": by_method(setting)}) for setting in combinations]

    @classmethod
    def variant(cls, name: str, changes: Mapping[str, Any]) -> Self:
        (setting,) = cls.grid({key: (value,) for key, value in changes.items()})
        setting._variant = name
        return setting

    @property
    def is_variant(self) -> bool:
        return bool(self._variant)

    @property
    def section(self) -> str:
        """The key of the config that describes it."""
        return f"variants.{self._variant}" if self._variant else "sweep"

    @property
    def name(self) -> str:
        """The setting's name in tables, such as "width=30, early_stopping=true"."""
        if self._variant:
            return self._variant
        dotted = {f"{name}.{key}": value for name, values in self.params.items() for key, value in values.items()}
        return spell_all(self.model_dump(exclude_unset=True, exclude={"params"}) | dotted)


def plain(values: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in values.items() if "." not in key}


def by_method(values: Mapping[str, Any]) -> ByMethod:
    """Group the values with keys such as vpu.mixup_alpha by their method."""
    params: ByMethod = {}
    for key in values:
        name, dot, parameter = key.partition(".")
        if dot:
            params.setdefault(name, {})[parameter] = values[key]
    return params


def spell(value: Any) -> str:
    if isinstance(value, list | tuple):
        return "x".join(map(spell, value))
    return "null" if value is None else str(value).lower().removesuffix(".0")


def spell_all(values: Mapping[str, Any]) -> str:
    return ", ".join(f"{key}={spell(value)}" for key, value in values.items())
