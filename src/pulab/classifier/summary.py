"""A fit in words and a table, for the terminal and for its report."""

from collections.abc import Iterator

from pulab._support.text_tables import Table, number
from pulab.classifier.cautions import NAMES
from pulab.classifier.learning import Outcome
from pulab.core.scenarios import SCENARIO_NAMES
from pulab.estimation.hidden import Top
from pulab.estimation.quality import Estimate


def facts(outcome: Outcome) -> Iterator[str]:
    model = outcome.model
    data = outcome.folds.data
    scenario = SCENARIO_NAMES[model.scenario].capitalize()
    yield f"{scenario} data, {data.labeled.sum()} labeled and {(~data.labeled).sum()} unlabeled rows."
    is_given = model.about["parameters"]["prior"] != "auto"
    if is_given:
        yield f"Prior: {model.prior:.3g}, as given."
    elif outcome.estimate and model.about["has_signal"]:
        lower, upper = outcome.estimate.interval
        how = "the middle of what the data allows" if outcome.estimate.is_open else "estimated"
        interval = f"95% interval {lower:.3g} to {upper:.3g}"
        yield f"Prior: {model.prior:.3g}, {how} ({interval}; too high if the classes overlap)."
    else:
        return
    value, lower, upper = model.about["hidden_positives"]
    weighted = "" if data.weight is None else ", counted by their weights"
    yield f"Positives among the unlabeled rows{weighted}: about {value:.0f} (95% interval {lower:.0f} to {upper:.0f})."


def quality_table(outcome: Outcome) -> Table | None:
    """None where the estimates would mean nothing."""
    quality = outcome.model.quality
    if not quality:
        return None
    rows = [[NAMES[name], *(number(value, 3) for value in values)] for name, values in quality.items()]
    condition = "the scenario is right" if outcome.estimate else "the prior and the scenario are right"
    caption = f"These hold if {condition}, and the labeled rows are a random choice of the positives."
    if outcome.folds.is_by_time:
        caption += " They are those of the newest period, from models of the earlier ones."
    if outcome.estimate:
        caption += " The intervals include that of the prior."
    if any(lower <= 1 < value for value, lower, _ in quality.values()):
        caption += " Chance, or a prior that is a little too high, can put an estimate above 1."
    return Table(caption, ["", "Estimate", "From", "To"], rows)


def top_sentence(top: Top) -> str:
    precision, recall = percent(top.precision), percent(top.recall)
    return f"Expect {precision} of these {top.rows} rows to be positive, and to hold {recall} of all the positives."


def percent(share: Estimate) -> str:
    ends = f"{share.lower:.0%}", f"{share.upper:.0%}"
    return f"{share.value:.0%}" + (f" ({ends[0]} to {ends[1]})" if ends[0] != ends[1] else "")
