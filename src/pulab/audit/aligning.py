"""Find out what a history's draws and answers say of today's rows, which may be others than those of their time."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from pulab.audit.ids import ABSENT
from pulab.audit.known import Changes, Known
from pulab.audit.rounds import Round
from pulab.errors import InputError

FEWEST_TO_JUDGE = 10


class Records(NamedTuple):
    """The tables of a history's file."""

    sheets: pd.DataFrame
    listed: pd.DataFrame
    frames: dict[int, pd.DataFrame]  # by sheet, and indexed by row
    answers: pd.DataFrame


def align(records: Records, rows: np.ndarray, labeled: np.ndarray, name: str) -> Known:
    """Match a history's draws and answers to today's rows.

    `rows` has each of today's rows' number in the history, which has this `name`.
    """
    last = records.answers.groupby("row")["answer"].last().astype(float)
    answers = last.reindex(rows).to_numpy()
    warnings = []
    if (contradicted := labeled & (answers == 0)).any():
        warnings.append(f"{contradicted.sum()} rows with the answer 0 have a label now, so they count as positive")
    if len(last) and np.isnan(answers).all():
        warnings.append(f"none of the {len(last)} rows with an answer in {name} is in the data; check the ids")
    known = Known(labeled, np.where(labeled & ~np.isnan(answers), 1, answers))
    truth = pd.Series(1.0, rows[labeled & (rows != ABSENT)]).combine_first(last)

    rounds, changes = [], Changes()
    may_replace = known.is_unread
    for sheet in records.sheets.dropna(subset="drawn").itertuples():
        frame = records.frames[sheet.sheet]
        today = frame.reindex(rows)
        _check_same_rows(today, known, name)
        listed = records.listed[records.listed["sheet"] == sheet.sheet].set_index("position")["row"]
        answered = listed[listed.isin(records.answers["row"][records.answers["sheet"] == sheet.sheet])]
        sample = _unbroken_start(listed, answered, truth)
        if later := (answered.index > len(sample)).sum():
            warnings.append(
                f"row {len(sample) + 1} of the audit of {sheet.time[:10]}, in its drawn order, has no answer. So the "
                f"{later} answers below it are no random sample, and count as checked rows. Answer it, or mark it "
                "'unsure'"
            )
        if len(sample):
            rounds.append(_round(frame, today, rows, sample, truth, sheet.drawn, may_replace))
            is_present = today["chance"].notna().to_numpy()
            added, newly_labeled = ~is_present & (rows != ABSENT), labeled & (today["is_labeled"] == 0)
            changes = Changes(int(added.sum()), len(frame) - int(is_present.sum()), int(newly_labeled.sum()))
    rounds = [round for round in rounds if len(round.sample)]
    return known._replace(timings=[rounds] if rounds else [], changes=changes, warnings=warnings)


def _unbroken_start(listed: pd.Series, answered: pd.Series, truth: pd.Series) -> np.ndarray:
    """Return the sheet's first rows that are known, down to the last that was answered on it.

    A row that became known in another way breaks no start. Nor does it lengthen one, since it was not read by chance.
    """
    is_unbroken = np.logical_and.accumulate(listed.isin(truth.index) & (listed.index == np.arange(1, len(listed) + 1)))
    length = max(answered.index[answered.index <= is_unbroken.sum()], default=0)
    return listed.to_numpy(int)[:length]


def _round(
    frame: pd.DataFrame,
    today: pd.DataFrame,
    rows: np.ndarray,
    sample: np.ndarray,
    truth: pd.Series,
    drawn: float,
    may_replace: np.ndarray,
) -> Round:
    """The rows that stand in for removed ones are taken out of `may_replace`."""
    # The rows of a second file, of positives, have no ids, and are taken to have been labeled all along.
    chance = np.where(rows == ABSENT, 0, today["chance"])
    scores = today["score"].fillna(0).to_numpy()
    places = (
        pd.Series(np.arange(len(rows)), rows)[rows != ABSENT].reindex(sample, fill_value=ABSENT).to_numpy(copy=True)
    )
    is_removed = places == ABSENT
    for read in np.flatnonzero(is_removed):
        candidates = np.flatnonzero(may_replace & (chance > 0))
        if len(candidates):
            places[read] = candidates[np.abs(scores[candidates] - np.nan_to_num(frame["score"][sample[read]])).argmin()]
            may_replace[places[read]] = False
    unread = frame.index[(frame["chance"] > 0) & ~frame.index.isin(sample)]
    departed = unread[unread.isin(truth.index) & ~unread.isin(rows)] if (chance > 0).any() else unread[:0]
    by_score = np.flatnonzero(chance > 0)[scores[chance > 0].argsort()]
    nearest = by_score[scores[by_score].searchsorted(frame["score"][departed].fillna(0)).clip(max=len(by_score) - 1)]
    return Round(
        chance=chance,
        drawn=drawn,
        sample=places,
        answers=truth[sample].to_numpy(),
        sample_chance=frame["chance"][sample].to_numpy(),
        is_removed=is_removed,
        removed_share=(~unread.isin(rows)).sum() / max(1, len(unread)),
        scores=None if frame["score"].isna().all() else scores,
        departed=(nearest, truth[departed].to_numpy()),
    ).keeping(places != ABSENT)


def _check_same_rows(today: pd.DataFrame, known: Known, name: str) -> None:
    """Ids that merely count the rows name other rows once the file is sorted. Then the labels seem to have moved."""
    was_labeled = (today["is_labeled"] == 1).to_numpy()
    lost = (was_labeled & ~known.labeled).sum()
    gained = (known.labeled & (today["is_labeled"] == 0)).sum()
    if min(lost, gained) >= max(FEWEST_TO_JUDGE, was_labeled.sum() / 4):
        raise InputError(
            f"{lost} of the {was_labeled.sum()} rows that were labeled at an audit in {name} are unlabeled now, and "
            f"{gained} others are labeled. So the ids name other rows than they did, or the label is another. Use ids "
            "that stay with their rows, and a history for each label"
        )
