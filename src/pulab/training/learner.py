"""A loss as a learner. Nothing here imports torch before it trains."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from pulab.core.data import PUData
from pulab.core.learner import Context, Need, Params, Range, Spec, Trained
from pulab.core.settings import Training
from pulab.training.method import Method

if TYPE_CHECKING:
    from pulab.training.monitor import Criterion

Adapt = Callable[[Method, PUData, Training], Method]
OPTIMIZER_SEARCH = {"learning_rate": Range(1e-5, 1e-2), "weight_decay": Range(1e-4, 1e-1)}


@dataclass(frozen=True)
class LossLearner:
    method: Method
    settings: Training
    adapt: Adapt | None = None
    criterion: Criterion | None = None

    def method_for(self, data: PUData) -> Method:
        return self.adapt(self.method, data.alone(), self.settings) if self.adapt else self.method

    def fit(self, data: PUData, context: Context) -> Trained:
        from pulab.training.fitting import fit  # torch takes seconds to import

        return fit(data, self.method_for(data), self.settings, context, self.criterion)


class LossMaker:
    """Makes one `Method` for each set of parameters. The runs of a stack that share one compute its loss at once."""

    def __init__(self, make: Callable[[Any], Method]) -> None:
        self.make = make
        self.made: dict[str, Method] = {}

    def __call__(self, params: Params) -> Method:
        return self.made.setdefault(params.model_dump_json(), self.make(params))

    def __reduce__(self) -> tuple[Any, ...]:
        return LossMaker, (self.make,)  # what it has made so far is no part of a method's fingerprint


def loss_spec(
    method: Method | Callable[[Any], Method],
    *,
    params: type[Params] = Params,
    search: Mapping[str, Range] | None = None,
    needs: tuple[Need, ...] = ("prior",),
    adapt: Adapt | None = None,
    criterion: Criterion | None = None,
    **declared: Any,
) -> Spec:
    """Declare a loss as a method with parameters, a title or a search.

    Parameters
    ----------
    method : Method or function
        The loss. One with parameters is given as a function from them to a `Method`.
    params : subclass of Params
        Its own hyperparameters.
    search : dict, optional
        The `Range` of each hyperparameter that `selection` draws, beside the optimiser's.
    needs : tuple of str
        As in `Spec`.
    adapt : function, optional
        Completes a method that needs to know more of the sample than a batch tells.
    criterion : function, optional
        With it, a fifth of the rows is held out, and the epoch is kept in which it rates their scores best.
    **declared : dict
        Other attributes of the `Spec`, such as `title`.

    Returns
    -------
    Spec
        The method.

    Examples
    --------
    >>> from pulab.methods import Method, class_risks, loss_spec
    >>> unbiased = Method("unbiased", lambda scores, batch, settings: sum(class_risks(scores, batch, settings)))
    >>> list(loss_spec(unbiased, title="Unbiased PU").variants)
    ['unbiased_ss', 'unbiased_cc']
    """
    make = LossMaker((lambda _: method) if isinstance(method, Method) else method)
    default = make(params())
    return Spec(
        name=default.name,
        learner=lambda chosen, settings: LossLearner(make(chosen), settings, adapt, criterion),
        params=params,
        search={**OPTIMIZER_SEARCH, **(search or {})},
        reads=default.read_settings,
        needs=frozenset({"runtime", "judge", "callback", *needs}),
        **declared,
    )
