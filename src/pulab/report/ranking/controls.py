"""Two checks of a leaderboard's own test: it must find that true classes help, and that other seeds do not."""

from typing import NamedTuple

import pandas as pd

from pulab._support.text_tables import Table
from pulab.report.names import family_title, in_a_sentence
from pulab.report.notes import notes
from pulab.report.paired import holm, p_value, spelled
from pulab.report.ranking.datasets import ENDS, Standings, by_dataset, intervals_note, sides, standings, with_rank_test
from pulab.report.ranking.scores import RESEEDED, SAMPLE, SUPERVISED, right_variants
from pulab.report.remembering import remembered
from pulab.report.tables import with_setting
from pulab.study.storage.results import Results

OUTCOMES = {1: "better", 0: "not significantly different", -1: "worse"}


class Control(NamedTuple):
    setting: str
    scenario: str
    title: str
    datasets: int
    gain: str
    p_holm: float
    expected: int  # a key of `OUTCOMES`,
    found: int  # and so is this
    is_testable: bool  # on too few datasets, it would come out the same whatever its scores

    @property
    def passes(self) -> bool:
        return self.found == self.expected

    @property
    def check(self) -> str:
        if not self.is_testable:
            return "too few datasets"
        return "passed" if self.passes else "failed"


@remembered
def controls(results: Results) -> list[Control]:
    """Return those that the study has runs of, at each setting and scenario."""
    expected = dict.fromkeys(SUPERVISED, 1) | ({RESEEDED: 0} if results.reference == "nnpu" else {})
    runs = right_variants(results)
    found = []
    for contest in standings(results):
        part = runs[(runs["setting"] == contest.setting) & (runs["scenario"] == contest.scenario)]
        titles = set(part["family"])
        for name, side in expected.items():
            title = family_title(results, name)
            if {title, contest.reference} <= titles and results.reference not in SUPERVISED:
                found.append(_control(contest, part, title, side))
    return found


def _control(contest: Standings, runs: pd.DataFrame, title: str, expected: int) -> Control:
    """Test it as one more method, on the samples that it has: some datasets have no true classes to train on."""
    samples = runs.loc[runs["family"] == title, SAMPLE]
    means = by_dataset(runs[runs["family"].isin([title, contest.reference])].merge(samples), ["family"])
    test = with_rank_test(means.loc[[title]] - means.reindex([contest.reference]).iloc[0])
    p_holm = holm(pd.concat([contest.gains.loc[contest.rivals, "p"], test["p"]]))[title]
    found = int(sides(test.assign(p_holm=p_holm))[title])
    gain = spelled(*test.loc[title, ENDS])
    count = means.shape[1]
    return Control(
        contest.setting, contest.scenario, title, count, gain, p_holm, expected, found, contest.has_enough_datasets
    )


def controls_table(results: Results) -> Table:
    rows = [
        [
            *(control.setting, control.scenario, control.title, str(control.datasets), control.gain),
            *(p_value(control.p_holm), OUTCOMES[control.expected], control.check),
        ]
        for control in controls(results)
    ]
    reference = family_title(results, results.reference)
    caption = (
        f"Each control is tested against {reference} as if it were one more method, in points of "
        f"{in_a_sentence(results.metric)}. An oracle trains on the true classes, so a test that does not find it "
        f"better has too little power. Reseeded nnPU differs from nnPU by chance alone. {intervals_note(results)}"
        f"{notes(results)}"
    )
    header = ["Data", "Control", "Datasets", f"Above {reference}", "p (Holm)", "Must be", "Check"]
    return with_setting(caption, header, rows, stubs=2)
