"""G-test every column of a user's file."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pulab.core.scenarios import Scenario
from pulab.inference.information import Assumption, Prior
from pulab.inference.screening import Feature, Finding, examine, strongest_first
from pulab.tables.checks.ids import looks_like_id
from pulab.tables.columns import tabular
from pulab.tables.pu_file import PUFile


class Screened(NamedTuple):
    findings: list[Finding]  # the strongest first
    kinds: dict[str, str]  # how each column was read
    labeled: np.ndarray


def screen_file(
    file: PUFile, bins: int, fdr: float, prior: Prior | None = None, scenario: Scenario | None = None
) -> Screened:
    # Known negatives among the unlabeled rows leave the test valid.
    table = file.read(minds_negatives=False)
    if file.features:  # the table also has the ids, which a fit would group by
        table = replace(table, names=[table.pool.find(name) for name in file.features])
    features = []
    kinds = {}
    for column, i, values in tabular.flatten(table.columns()):
        name = f"{column.name}[{i}]" if column.kind == "vector" else column.name
        features.append(Feature(name, values, column.kind == "category"))
        kinds[name] = f"{column.kind} (an id?)" if looks_like_id(column) else column.kind
    assumption = Assumption.checked(prior, scenario, table.labeled)
    findings = examine(features, len(features), table.labeled, bins, fdr, random_state=0, assumption=assumption)
    return Screened(strongest_first(findings), kinds, table.labeled)
