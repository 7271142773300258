"""Read what is known from the arrays `audit`, `audit_chance`, `checked` and `rounds` of `PUClassifier.fit`."""

from typing import Any

import numpy as np
import pandas as pd

from pulab.audit.drawing import guess_chances, in_drawn_order
from pulab.audit.known import Known
from pulab.audit.rounds import UNSURE, Round
from pulab.errors import InputError

BEFORE, DURING, AFTER = 0, 1, 2  # the rounds, if the user names none
MOST_UNREACHED = 0.1


def read_arrays(
    labeled: np.ndarray,
    weight: np.ndarray | None = None,
    audit: Any = None,
    audit_chance: Any = None,
    checked: Any = None,
    rounds: Any = None,
) -> Known | None:
    """Return None if no row is known."""
    if audit is None and audit_chance is not None:
        raise InputError("it needs the audited rows' answers too; give them as 'audit'", key="audit_chance")
    of_audit, of_checks = _answers(audit, "audit", labeled), _answers(checked, "checked", labeled)
    _refuse(np.abs(of_audit - of_checks) > 0, "checked", "has one answer here and another in 'audit'; correct one")
    weight = np.ones(len(labeled)) if weight is None else weight
    pool = ~labeled & (weight > 0)
    is_audited = ~np.isnan(of_audit) & pool
    answers = np.fmax(of_audit, of_checks)
    if audit is None:
        return None if np.isnan(answers).all() else Known(labeled, answers)
    if not is_audited.any():
        raise InputError("no unlabeled row has an answer yet; fill in 1 or 0 for some", key="audit")

    is_checked = ~np.isnan(answers) & ~is_audited & pool
    chance = np.where(is_audited, 1.0, np.nan) if audit_chance is None else _chances(audit_chance, is_audited, pool)
    reached = np.nan if audit_chance is None else np.nansum(1 / chance)
    if rounds is not None:
        times = [_numbers(rounds, "rounds", labeled)]
        _refuse(np.isnan(times[0]) & (is_audited | is_checked), "rounds", "is known, so it needs a round")
    else:
        are_both = (is_audited & ~np.isnan(of_checks)).any()
        options = [AFTER] if are_both else _times_of_checks(pool.sum(), is_checked.sum(), reached, 1 / chance)
        times = [np.where(is_audited, DURING, np.where(is_checked, time, np.nan)) for time in options]
    timings = [_rounds(time, chance, answers, is_audited, np.where(pool, weight, 0)) for time in times]

    known = Known(labeled, answers, list(filter(None, timings)))
    share_reached = 1 if rounds is not None else reached / (pool & ~is_checked).sum()
    return known._replace(warnings=_warnings(known, is_audited.sum(), share_reached))


def as_answers(given: Any, name: str) -> np.ndarray:
    """Return 1, 0, UNSURE or NaN for each entry."""
    entries = pd.Series(np.asarray(given, object))
    is_unsure = entries.isin(["unsure"]).to_numpy()
    answers = _numbers(entries.mask(is_unsure), name, is_unsure)
    problem = "holds neither 1, 0, 'unsure' nor NaN, which stands for unknown"
    _refuse(~np.isnan(answers) & ~np.isin(answers, [0, 1]), name, problem)
    return np.where(is_unsure, UNSURE, answers)


def _rounds(
    time: np.ndarray, chance: np.ndarray, answers: np.ndarray, is_audited: np.ndarray, weight: np.ndarray
) -> list[Round]:
    numbers = np.unique(time[is_audited])
    is_blank = ~np.isnan(chance) & ~is_audited
    of_draw = np.where(is_blank & ~np.isin(time, numbers), numbers[-1], time)
    rounds = []
    for number in numbers:
        drawn = in_drawn_order(np.flatnonzero(~np.isnan(chance) & (of_draw == number)))
        sample = drawn[np.logical_and.accumulate(is_audited[drawn])]
        frame = (weight > 0) & ~(~np.isnan(answers) & (time < number))
        # The chances may be those of a longer draw, or all 1 if they are equal.
        length = len(drawn) * frame.sum() / (1 / chance[drawn]).sum()
        own = chance * min(1, len(drawn) / length)
        of_all = guess_chances(frame, drawn, own[drawn], weight)
        if len(sample):
            rounds.append(Round(of_all, len(drawn), sample, answers[sample], own[sample], np.zeros(len(sample), bool)))
    return rounds


def _warnings(known: Known, audited: int, share_reached: float) -> list[str]:
    warnings = []
    if (sampled := known.is_audited.sum()) < audited:
        warnings.append(
            f"only the first {sampled} drawn rows count as an audit, and the other {audited - sampled} answers as "
            "checked rows, since a row that draw_audit returned before them has no answer. Answer it, or mark it "
            "'unsure'. If the answered rows are a random sample anyway, give 'audit_chance' for them alone"
        )
    if len(known.timings) > 1:
        warnings.append(
            "the intervals allow for rows that were checked before the audit was drawn, and for ones checked after. "
            "They are narrower if you say which, with 'rounds'"
        )
    if share_reached < 1 - MOST_UNREACHED:
        warnings.append(
            f"the audit's chances account for only {share_reached:.0%} of the unlabeled rows. That is right for the "
            "first part of a draw. If some rows had no chance of being drawn, the intervals are not valid"
        )
    return warnings


def _times_of_checks(pool: int, checked: int, reached: float, stands_for: np.ndarray) -> list[int]:
    """The chances of a stratified sample add up to the number of rows that it was drawn from."""
    if not checked or abs(reached - pool) < 0.5:
        return [AFTER]
    if abs(reached - (pool - checked)) < 0.5:
        return [BEFORE]
    if pool - checked < reached < pool and np.nanmax(np.abs(stands_for - stands_for.round())) < 1e-6:
        problem = f"the audit was drawn when {pool - reached:.0f} of the {checked} checked rows were known"
        raise InputError(f"{problem}; number the known rows by when they were looked up", key="rounds")
    return [BEFORE, AFTER]


def _chances(audit_chance: Any, is_audited: np.ndarray, pool: np.ndarray) -> np.ndarray:
    """Return NaN for a row that was not drawn."""
    chance = _numbers(audit_chance, "audit_chance", pool)
    is_drawn = (chance > 0) & (chance <= 1) & pool
    _refuse(is_audited & ~is_drawn, "audit_chance", "is audited, so its chance must be above 0 and at most 1")
    if is_drawn[pool].all() and (1 / chance[pool]).sum() > 2 * pool.sum():  # it has those of the undrawn rows too
        is_drawn = is_audited
    return np.where(is_drawn, chance, np.nan)


def _answers(given: Any, name: str, labeled: np.ndarray) -> np.ndarray:
    if given is None:
        return np.full(len(labeled), np.nan)
    _check_shape(given, name, labeled)
    answers = as_answers(given, name)
    _refuse(labeled & (answers == 0), name, "is labeled and so positive, but has 0 here. NaN stands for unknown")
    if name == "audit" and not (answers[labeled] == 1).all():
        remedy = "keep its label as it was, or keep the audit in a History"
        _refuse(labeled & (answers == 1), name, f"is labeled, and an audit is of unlabeled rows; {remedy}")
    return np.where(labeled, np.nan, answers)


def _numbers(given: Any, name: str, like: np.ndarray) -> np.ndarray:
    _check_shape(given, name, like)
    try:
        return pd.Series(np.asarray(given)).astype("Float64").to_numpy(float, na_value=np.nan)
    except (TypeError, ValueError):
        raise InputError("give numbers, and NaN for a row that has none", key=name) from None


def _check_shape(given: Any, name: str, like: np.ndarray) -> None:
    if np.shape(given) != like.shape:
        raise InputError(f"give an entry for each of the {len(like)} rows; got the shape {np.shape(given)}", key=name)


def _refuse(is_faulty: np.ndarray, name: str, problem: str) -> None:
    if is_faulty.any():
        raise InputError(f"row {is_faulty.argmax()} {problem}", key=name)
