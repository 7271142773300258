"""The conditions of a run that a study can vary, and the sweep that varies them."""

import re
from collections.abc import Mapping
from itertools import product
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field

from pulab._support.schema import Count, Number, Section, TwoOrMore
from pulab.core.settings import PRIOR_ESTIMATORS, Training

HIGHEST_PRIOR = 0.99
Labelling = Literal["random", "easy", "hard", "posterior", "attributes"]
Params = dict[str, dict[str, Any]]  # by method's name


def is_estimated(given_prior: str) -> bool:
    return given_prior in ("estimated", *PRIOR_ESTIMATORS)


def _as_given_prior(value: Any) -> str:
    text = str(value).lower()
    match = re.fullmatch(r"[x×*] ?(\d*\.?\d+)", text)
    if match and float(match[1]) > 0:
        return "true" if float(match[1]) == 1 else f"x{float(match[1]):g}"
    if text != "true" and not is_estimated(text):
        # A bare number could be meant as the prior itself.
        raise ValueError(
            f"cannot read {value!r}; write true, estimated, or a factor on the true prior such as x0.8; "
            f"or name an estimator: {', '.join(PRIOR_ESTIMATORS)}"
        )
    return text


def _as_rows(value: Any) -> int | str:
    text = str(value).replace(" ", "")
    if text.isdecimal() and int(text) > 0:
        return int(text)
    if re.fullmatch(r"\d*\.?\d+%", text) and 0 < float(text[:-1]) <= 100:
        return f"{float(text[:-1]):g}%"
    raise ValueError(f"cannot read {value!r}; write a number of rows such as 1000, or a share such as 10%")


GivenPrior = Annotated[str, BeforeValidator(_as_given_prior)]
Rows = Annotated[int | str, BeforeValidator(_as_rows)]
Prior = Annotated[Number, Field(gt=0, lt=1)]


def scaled_prior(prior: float, given: str) -> float:
    return prior if given == "true" else min(HIGHEST_PRIOR, prior * float(given.removeprefix("x")))


class Protocol(Section):
    """How a sample is drawn, where that is not as in the paper. A run's key leaves defaults out."""

    n_labeled: Rows | None = None  # a share is of the training split's positives
    n_unlabeled: Rows | None = None  # a share is of the rows that can be; by default all
    train_prior: Prior | None = None
    test_prior: Prior | None = None
    split: Literal["rows", "copies"] = "rows"  # what is dealt to one side as a whole

    @classmethod
    def of(cls, section: "Protocol") -> "Protocol":
        return Protocol(**{name: getattr(section, name) for name in cls.model_fields})

    @property
    def changes(self) -> dict[str, Any]:
        return Protocol.of(self).model_dump(exclude_defaults=True)


class Choices(Protocol):
    """The keys that both a study and a sweep can set, beside those of training."""

    sample_size: TwoOrMore | None = None
    given_prior: GivenPrior = "true"
    labelling: Labelling = "random"


class Conditions(Choices):
    training: Training = Training()
    params: Params = Field(default_factory=dict)

    def at(self, point: "Point") -> "Conditions":
        changes = point.model_dump(exclude_unset=True, exclude={"params"})
        own = {name: changes.pop(name, getattr(self, name)) for name in Choices.model_fields}
        if changes.keys() & {"width", "depth"}:
            hidden = self.training.hidden
            changes["hidden"] = [changes.pop("width", hidden[0])] * changes.pop("depth", len(hidden))
        params = {name: self.params.get(name, {}) | point.params.get(name, {}) for name in self.params | point.params}
        return Conditions(**own, training=Training(**{**self.training.model_dump(), **changes}), params=params)


class _Shape(Training):
    width: Count = 1
    depth: Count = Field(default=1, le=1000)


class Point(Choices, _Shape):
    """One combination of a sweep. Only the keys that it sets count."""

    params: Params = Field(default_factory=dict)

    @classmethod
    def grid(cls, axes: Mapping[str, tuple[Any, ...]]) -> list[Self]:
        if "params" in axes:
            raise ValueError("name a method's parameter with a dot, as in vpu.mixup_alpha: [0.3, 1]")
        points = (dict(zip(axes, values, strict=True)) for values in product(*axes.values()))
        return [cls.model_validate({**plain(point), "params": by_method(point)}) for point in points]

    @property
    def setting(self) -> str:
        """Its name in tables, such as "width=30, early_stopping=true"."""
        own = {f"{name}.{key}": value for name, values in self.params.items() for key, value in values.items()}
        return spell_all(self.model_dump(exclude_unset=True, exclude={"params"}) | own)


def plain(values: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in values.items() if "." not in key}


def by_method(values: Mapping[str, Any]) -> Params:
    """Those whose keys are such as vpu.mixup_alpha."""
    params: Params = {}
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
