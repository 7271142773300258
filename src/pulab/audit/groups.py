"""An audit's estimates for each value of a column."""

from collections.abc import Callable
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from pulab.audit.counting import Survey
from pulab.audit.known import Known
from pulab.core.data import PUData
from pulab.errors import InputError, Key
from pulab.estimation.quality import Estimate
from pulab.tables.readers.raw import spelled

MOST_GROUPS = 100


class Grouping(NamedTuple):
    names: list[str]
    codes: np.ndarray  # each row's position in them

    @classmethod
    def of(cls, values: Any, known: Known | None) -> Self:
        if not (known and known.rounds):
            raise InputError(
                "each group has its own label frequency, which only an audit shows. Draw one with 'pulab audit --by' "
                "or draw_audit, and fit with ",
                Key("audit"),
                key="by",
            )
        return cls.read(values)

    @classmethod
    def read(cls, values: Any) -> Self:
        names, codes = np.unique(pd.Series(np.asarray(values, object)).fillna("").map(spelled), return_inverse=True)
        if len(names) > MOST_GROUPS:
            raise InputError(f"it has {len(names)} values; join them into at most {MOST_GROUPS} groups", key="by")
        return cls(names.tolist(), codes)


class GroupEstimates(NamedTuple):
    rows: int
    labeled: int
    audited: int
    hidden_positives: Estimate
    label_frequency: Estimate
    quality: dict[str, Estimate]
    remaining: Estimate | None = None  # the hidden positives that are not found yet. An earlier model lacks it.
    unknown: float | None = None  # the rows that those are among


def group_estimates(
    survey: Survey, known: Known, data: PUData, by: Grouping, quality_of: Callable[[np.ndarray], dict[str, Estimate]]
) -> dict[str, GroupEstimates]:
    labeled = np.bincount(by.codes, data.weights * data.labeled)
    remaining = survey.by_set(by.codes, data.weights)
    counts = remaining + np.bincount(by.codes, data.weights * known.is_found)
    is_audited, is_unknown = known.is_audited, np.isnan(survey.truth) & survey.is_covered
    rates = labeled / np.fmax(labeled + counts[[0, 2, 1]], 1e-300)
    rates[2, labeled + counts[1] == 0] = 0  # with no label, it is 0 or has no meaning

    def of(code: int) -> GroupEstimates:
        rows = by.codes == code
        return GroupEstimates(
            rows=int(rows.sum()),
            labeled=int(data.labeled[rows].sum()),
            audited=int(is_audited[rows].sum()),
            hidden_positives=Estimate(*counts[:, code].tolist()),
            label_frequency=Estimate(*rates[:, code].tolist()),
            quality=quality_of(rows),
            remaining=Estimate(*remaining[:, code].tolist()),
            unknown=float(data.weights[rows] @ is_unknown[rows]),
        )

    return {name: of(code) for code, name in enumerate(by.names)}
