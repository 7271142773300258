"""The conditions of a run that a study can vary, and the sweep that varies them."""

import re
from collections.abc import Mapping
from itertools import product
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field

from pulab._support.schema import Count, Section
from pulab.core.settings import Training

HIGHEST_PRIOR = 0.99
Labelling = Literal["random", "easy", "hard"]


def _as_given_prior(value: Any) -> str:
    text = str(value).lower()
    match = re.fullmatch(r"[x×*] ?(\d*\.?\d+)", text)
    if match and float(match[1]) > 0:
        return "true" if float(match[1]) == 1 else f"x{float(match[1]):g}"
    if text not in ("true", "estimated"):
        # A bare number could be meant as the prior itself.
        raise ValueError(f"cannot read {value!r}; write true, estimated, or a factor on the true prior such as x0.8")
    return text


GivenPrior = Annotated[str, BeforeValidator(_as_given_prior)]


def scaled_prior(prior: float, given: str) -> float:
    return prior if given == "true" else min(HIGHEST_PRIOR, prior * float(given.removeprefix("x")))


class Conditions(Section):
    sample_size: Count | None = Field(default=None, ge=2)
    given_prior: GivenPrior = "true"
    labelling: Labelling = "random"
    training: Training = Training()

    def at(self, point: "Point") -> "Conditions":
        changes = point.model_dump(exclude_unset=True)
        own = {name: changes.pop(name, getattr(self, name)) for name in ("sample_size", "given_prior", "labelling")}
        if changes.keys() & {"width", "depth"}:
            hidden = self.training.hidden
            changes["hidden"] = [changes.pop("width", hidden[0])] * changes.pop("depth", len(hidden))
        return Conditions(**own, training=Training(**{**self.training.model_dump(), **changes}))


class Point(Training):
    """One combination of a sweep. Only the keys that it sets count."""

    width: Count = 1
    depth: Count = Field(default=1, le=1000)
    sample_size: Count | None = Field(default=None, ge=2)
    given_prior: GivenPrior = "true"
    labelling: Labelling = "random"

    @classmethod
    def grid(cls, axes: Mapping[str, tuple[Any, ...]]) -> list[Self]:
        return [cls.model_validate(dict(zip(axes, values, strict=True))) for values in product(*axes.values())]

    @property
    def setting(self) -> str:
        """Its name in tables, such as "width=30, early_stopping=true"."""
        return ", ".join(f"{key}={spell(value)}" for key, value in self.model_dump(exclude_unset=True).items())


def spell(value: Any) -> str:
    if isinstance(value, list | tuple):
        return "x".join(map(str, value))
    return "null" if value is None else str(value).lower().removesuffix(".0")
