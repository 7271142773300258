"""A fit in words and tables, for the terminal and for its report. Each figure comes with what it rests on."""

from collections.abc import Iterator, Sequence

from pulab._support.text_tables import Table, number
from pulab.classifier.cautions import NAMES
from pulab.classifier.claims import counts_by_rate
from pulab.classifier.conclusion import Conclusion
from pulab.classifier.fitted import Fitted
from pulab.classifier.ranking import Choice
from pulab.core.scenarios import SCENARIO_NAMES
from pulab.estimation.hidden import Top
from pulab.estimation.quality import Estimate

RATES = [0.9, 0.7, 0.5, 0.3, 0.1, 0.03]
IF_RANDOM = "the labeled rows are a random choice of the positives"


def facts(fit: Conclusion) -> Iterator[str]:
    data, known = fit.of_labels.data, fit.known
    scenario = SCENARIO_NAMES[fit.model.scenario].capitalize()
    yield f"{scenario} data, {data.labeled.sum()} labeled and {(~data.labeled).sum()} unlabeled rows."
    if known and known.is_audited.any():
        answers = known.truth[known.is_audited]
        yield f"A random audit of {len(answers)} rows found {answers.sum():.0f} positives."
    if known and known.is_checked.any():
        yield (
            f"{known.is_checked.sum()} checked rows hold {known.truth[known.is_checked].sum():.0f} positives. They "
            "leave the list, and do not count as a sample."
        )
    if fit.model.correction and fit.model.correction.ensemble.members:
        yield "The rows whose truth is known have trained the ranking too."


def count(fit: Conclusion) -> Estimate | None:
    """An estimate from labels that show no signal says nothing."""
    about = fit.model.about
    is_blind = about["ground"] == "random" and about["prior_estimate"] and not about["has_signal"]
    return None if is_blind else fit.model.hidden_positives


def count_sentences(fit: Conclusion) -> Iterator[str]:
    hidden = count(fit)
    if not hidden:
        return
    about = fit.model.about
    lower, upper = fit.model.prior_interval
    prior = about.get("prior", fit.model.prior)
    estimate = fit.of_labels.estimate
    if about["ground"] == "audit":
        yield f"Prior: {prior:.3g}, from the audit (95% interval {lower:.3g} to {upper:.3g})."
    elif estimate:
        how = "the middle of what the data allows" if estimate.is_open else "estimated"
        yield f"Prior: {prior:.3g}, {how} (95% interval {lower:.3g} to {upper:.3g})."
    elif lower > 0:
        ends = f" (from {lower:.3g} to {upper:.3g})" if lower < upper else ""
        how = "by the labelling rate" if "label_frequency" in about["parameters"] else "as given"
        yield f"Prior: {prior:.3g}{ends}, {how}."
    weighted = "" if fit.of_labels.data.weight is None else ", counted by their weights"
    found = ", those that were found included" if fit.known else ""
    yield (
        f"Positives among the unlabeled rows{weighted}{found}: about {hidden.value:.0f} "
        f"(95% interval {hidden.lower:.0f} to {hidden.upper:.0f})."
    )


def ground_of_count(model: Fitted) -> str:
    about = model.about
    if about["ground"] == "audit":
        return "This rests on the audit's random draw and its answers. It holds however the labels came about."
    if about["ground"] == "labels":
        return (
            "The labels alone give a ranking, but no count: positives that never get a label look like negatives. "
            "The count depends on the share of the positives that are labeled."
        )
    if about["prior_estimate"] or about["parameters"].get("prior") == "auto":
        return (
            f"This rests on your statement that {IF_RANDOM}. It is too low, often many times, if labels favour some "
            "positives, and too high if the classes overlap."
        )
    return "This rests on the figure that you gave, and holds as far as that does."


def ground_of_quality(model: Fitted) -> str:
    if model.about["ground"] == "audit":
        return "This rests on the audit. No row was scored by a model that had seen its truth."
    condition = "the scenario is right" if model.about["prior_estimate"] else "the prior and the scenario are right"
    return f"This holds if {condition}, and {IF_RANDOM}, as you stated."


def next_step(model: Fitted) -> str | None:
    audit = "draw a random audit with 'pulab audit', look its rows up, and fit again with --audit."
    return {
        "labels": f"For a count, the quality and what the top rows hold, {audit} For a count alone, give --prior or "
        "--label-frequency, also as a range.",
        "outside": f"For the quality and what the top rows hold, {audit}",
    }.get(model.about["ground"])


def rate_table(fit: Conclusion) -> Table | None:
    """In place of a count."""
    if fit.model.about["ground"] != "labels":
        return None
    counts = counts_by_rate(fit.of_labels.data, RATES)
    rows = [[f"{c:.0%}", f"{hidden:.0f}", f"{prior:.3g}"] for c, (hidden, prior) in counts.items()]
    return Table("", ["If labeled", "Hidden positives", "Prior"], rows, stubs=0) if rows else None


def quality_table(fit: Conclusion) -> Table | None:
    quality = fit.model.quality
    if not quality:
        return None
    rows = [[NAMES[name], *(number(value, 3) for value in values)] for name, values in quality.items()]
    caption = ground_of_quality(fit.model)
    if fit.model.about["ground"] == "random":
        if fit.of_labels.folds.is_by_time:
            caption += " The figures are those of the newest period, from models of the earlier ones."
        if len(set(fit.model.prior_interval)) > 1:
            caption += " The intervals include that of the prior."
        if any(lower <= 1 < value for value, lower, _ in quality.values()):
            caption += " Chance, or a prior that is a little too high, can put an estimate above 1."
    return Table(caption, ["", "Estimate", "From", "To"], rows)


def group_tables(model: Fitted, column: str) -> Iterator[Table]:
    groups = {name or "(blank)": group for name, group in model.groups.items()}
    if not groups:
        return
    rows = [
        [name, whole(group.hidden_positives), percent(group.label_frequency), *map(str, group[:3])]
        for name, group in groups.items()
    ]
    caption = (
        "By group, each from its own audited rows, with 95% intervals. The rate is the labeled share of its positives."
    )
    yield Table(caption, [column, "Hidden positives", "Labelling rate", "Rows", "Labeled", "Audited"], rows)
    shown = ("precision", "recall", "auc")
    rows = [
        [name, *(percent(group.quality[score]) if group.quality else "" for score in shown)]
        for name, group in groups.items()
    ]
    yield Table(
        "The quality by group. It is blank where no row was audited.", [column, *map(NAMES.__getitem__, shown)], rows
    )


def top_sentence(top: Top) -> str:
    precision, recall = percent(top.precision), percent(top.recall)
    return f"Expect {precision} of these {top.rows} rows to be positive, and to hold {recall} of all the positives."


def choice_sentences(choice: Choice, top: Top | None) -> Iterator[str]:
    """`top` is the list that it gave, unless that is empty."""
    if choice.fdr:
        share = f"{100 * choice.fdr:.3g}%"
        if top:
            yield f"The audit backs a list of {top.rows} rows. On average over audits, at most {share} of it is false."
        else:
            yield f"The audit backs no list of which at most {share} is false. A larger audit or a higher level may."
    if choice.costs:
        miss, alarm = choice.costs
        if not top:
            yield "At these costs no row is worth listing."
            return
        saved = [top.rows * (share * miss - (1 - share) * alarm) for share in top.precision]
        yield (
            f"At these costs {top.rows} rows are worth listing: those above {alarm / (miss + alarm):.3g}. Against "
            f"listing none, that saves about {whole(saved)}."
        )


def whole(estimate: Sequence[float]) -> str:
    value, lower, upper = (number(end, 0) for end in estimate)
    return f"{value} ({lower} to {upper})"


def percent(share: Estimate) -> str:
    return f"{share.value:.0%} ({share.lower:.0%} to {share.upper:.0%})"
