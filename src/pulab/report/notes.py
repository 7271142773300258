"""What a table's caption must say about how its runs were made."""

from pulab.report.names import counted, dataset_title, marked_departures
from pulab.report.remembering import remembered
from pulab.study.config.selection import GRID, RULE_TITLES
from pulab.study.paper import LOSSY, SUBSTITUTE
from pulab.study.storage.results import Results


def notes(results: Results) -> str:
    return rule_note(results) + data_note(results)


@remembered
def rule_note(results: Results) -> str:
    """Say by which rule each run's setting and epoch were chosen."""
    runs = results.runs
    note = ""
    for label in filter(None, runs["selection"].unique()):
        rule, trials, *shared = label.split()
        among = "on the grid of 'tuning'" if trials == GRID else f"among up to {counted(int(trials), 'trial')}"
        note += f" In each seed, the setting {among} and the epoch were chosen"
        note += f" on held-out rows by {RULE_TITLES[rule]}."
        if shared:
            note += " A wrong variant has its right variant's setting."
    if note and (runs["selection"] == "").any():
        note += " A method that the grid does not name was not tuned."
    if ((runs["tuning"] != "") & (runs["selection"] == "")).any():  # stored results can hold such runs
        note += " Tuned settings were chosen in seed 0, by the PU estimate of accuracy on held-out rows."
    if runs["early_stopping"].any():
        note += " Early stopping chose the epoch by the PU estimate of accuracy on held-out rows."
    return note or " No setting was tuned."


def baseline_note(results: Results) -> str:
    baselines = list(dict.fromkeys(results.baselines.values()))
    if len(baselines) == 1:
        return f" The baseline is {baselines[0]}."
    return " No setting is the study's own, so the baseline is the first one that varies the same keys."


def protocol_note(results: Results) -> str:
    protocols = results.runs.groupby("protocol", sort=False)["dataset"].unique()
    if len(protocols) < 2:
        return "".join(f" Protocol: {protocol}." for protocol in protocols.index)
    fewer, more = sorted(protocols.index, key=lambda protocol: len(protocols[protocol]))
    titles = ", ".join(dataset_title(results, name) for name in protocols[fewer])
    return f" Protocol: {fewer} for {titles}, and {more} for the others."


@remembered
def data_note(results: Results) -> str:
    marks = {name: marked_departures(results, name) for name in results.datasets}
    note = protocol_note(results)
    models = {results.datasets[name]["encoder"]["model"] for name in marks if SUBSTITUTE in marks[name]}
    if models:
        note += f" A stand-in is a substitute for the paper's encoder: {' or '.join(sorted(models))}."
    if any(LOSSY in departures for departures in marks.values()):
        note += " A lossy dataset is a recompressed copy of the paper's."
    return note
