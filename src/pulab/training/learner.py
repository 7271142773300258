"""A loss as a learner. Nothing here imports torch before it trains."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any

from pulab.core.data import PUData
from pulab.core.learner import Context, Need, Params, Range, Spec
from pulab.core.settings import Training
from pulab.training.method import Method

if TYPE_CHECKING:
    from pulab.training.fitting import TrainedNetwork

ADAM_SEARCH = {"learning_rate": Range(1e-5, 1e-2), "weight_decay": Range(1e-4, 1e-1)}


@dataclass(frozen=True)
class LossLearner:
    method: Method
    settings: Training

    def fit(self, data: PUData, context: Context) -> TrainedNetwork:
        from pulab.training.fitting import fit  # torch takes seconds to import

        return fit(data, self.method, self.settings, context)


def loss_spec(
    method: Method | Callable[[Any], Method],
    *,
    params: type[Params] = Params,
    search: Mapping[str, Range] | None = None,
    needs: tuple[Need, ...] = ("prior",),
    **declared: Any,
) -> Spec:
    """The `Spec` of a loss. One with parameters is given as a function that makes it from them."""

    @cache  # the runs of a stack whose method is one object have their losses computed at once
    def make(chosen: Params) -> Method:
        return method if isinstance(method, Method) else method(chosen)

    default = make(params())
    return Spec(
        name=default.name,
        learner=lambda chosen, settings: LossLearner(make(chosen), settings),
        params=params,
        search={**ADAM_SEARCH, **(search or {})},
        reads=default.read_settings,
        needs=frozenset({"runtime", *needs}),
        **declared,
    )
