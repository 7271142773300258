"""The sections of the page, and what each shows."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from pulab.core.scenarios import SCENARIO_NAMES
from pulab.report import leaderboard, paired
from pulab.report.explorer import explorer
from pulab.report.figures.curves import own_curves
from pulab.report.names import at_frequency, families, has_leaderboard
from pulab.report.papers.two_scenarios.comparison import compare
from pulab.report.ranking import ablation
from pulab.report.ranking.scores import right_variants
from pulab.study.storage.results import Results

FIGURES = {  # by file, or by what its name has before a hyphen: a heading and a caption
    "gains": (
        "Gains",
        "Each method's right variant against the reference. Grey marks an unranked baseline, and green a system.",
    ),
    "ranks": ("Critical differences", "The diagram of Demšar (2006). The best method is on the left."),
    "cost": ("Cost", "What each method reaches, and what it takes."),
    "trials": ("Trials", "Each method's accuracy, had it stopped after fewer trials. A rising line needs more."),
    "sweep": ("Sweep", "Each method along a swept number, in the variant for the data's scenario."),
    "overview": ("Right and wrong scenario", "Each method and setting by c. The table 'By c' has the numbers."),
    "own_curves": ("The methods' own curves", "The curves that the methods noted themselves."),
    "figure1": ("Figure 1. Densities", "As c grows, the unlabeled rows of single-sample data lose their positives."),
    "figure2": ("Figure 2. Accuracy by c", "Test accuracy as more positives are labeled."),
    "figure3": ("Figure 3. Accuracy by epoch", "Test accuracy during training."),
    "figure4": ("Figure 4. The risk's terms", "As the method computes them, and as the data's true scenario would."),
    "comparison": (
        "Ours against theirs",
        "Each point is a cell of the paper's tables. On the line, the two are equal.",
    ),
}
HEADINGS = {
    "standings": "Over all datasets",
    "controls": "Controls",
    "metrics": "Under each metric",
    "transfer": "Natural labels: does the order under simulated ones hold?",
    "repair": "Natural labels: do the methods for biased ones help?",
    "estimates": "Natural labels: how far off are the estimated priors?",
    "systems": "Systems",
    "ratings": "Win rates and Elo",
    "settings": "What each setting changes",
    "priors": "Errors of the estimated priors",
    "scenario": "What the right scenario is worth",
    "rules": "What each selection rule loses",
    "trials": "Accuracy by the number of trials",
    "wins": "Wins",
    "leaderboard": "Ranks with the right and the wrong scenario",
    "overview": "By c",
}
PAPERS_TABLES = {"ss": 2, "cc": 3}


class TableItem(NamedTuple):
    anchor: str
    heading: str
    name: str  # of its files. A control of the page fills in each {field}.
    is_open: bool = False


class FigureItem(NamedTuple):
    anchor: str
    heading: str
    picture: str
    caption: str


Item = TableItem | FigureItem


def sections(whole: Results, pictures: Collection[str]) -> dict[str, list[Item]]:
    """Return the sections that have something to show, by anchor. pages/study.html has their headings and controls."""
    results = ablation.without_variants(whole)
    is_board = has_leaderboard(results)
    has_explorer = explorer(whole) is not None
    found: dict[str, list[Item]] = {
        "ablation": [TableItem("variants", "Variants", ablation.FILE, True)] * ablation.has_ablation(whole),
        "leaderboard": [
            *[TableItem("ranking", "Ranking", "ranking", True)] * has_explorer,
            *[TableItem("compare", "Compare two methods", "pair", True)] * has_explorer,
            *_figures(pictures, "gains", "ranks", "cost", "trials", "sweep", "overview"),
        ],
        "tests": list(_leaderboard_tables(results, opens_first=not has_explorer)) if is_board else [],
        "by-dataset": list(_main_tables(results)),
        "paper": list(_papers_items(results, pictures)),
        "against": [
            TableItem("agreement", "Agreement", "comparison/agreement_{compared}", True),
            TableItem("cells", "Cell by cell", "comparison/cells_{compared}"),
            *_figures(pictures, "comparison"),
        ]
        * bool(len(compare(results))),
        "curves": list(_figures(pictures, "own_curves")) if own_curves(results) else [],
        "every-metric": list(_metric_tables(results, is_open=not is_board)),
        "provenance": [TableItem("data", "Data and encoders", "data"), TableItem("training", "Training", "training")],
    }
    return {anchor: items for anchor, items in found.items() if items}


def _figures(pictures: Collection[str], *keys: str) -> Iterator[FigureItem]:
    for key in keys:
        heading, caption = FIGURES[key]
        for picture in sorted(pictures):
            kind, _, swept = picture.partition("-")
            if kind == key:
                anchor = picture if kind.startswith("figure") else f"figure-{picture}"
                yield FigureItem(anchor, heading + (swept and f" of {swept.replace('-', '.')}"), picture, caption)


def _leaderboard_tables(results: Results, opens_first: bool) -> Iterator[TableItem]:
    for place, (name, _) in enumerate(leaderboard.tables(results)):
        is_against = name == f"against_{results.reference}"
        heading = "Against the reference, by dataset" if is_against else HEADINGS.get(name, name.capitalize())
        yield TableItem(f"table-{name}", heading, f"leaderboard/{name}", opens_first and not place)


def _main_tables(results: Results) -> Iterator[TableItem]:
    if len(families(results, results.runs["method"].unique())) < 2:
        return
    places = right_variants(results)[["scenario", "c"]].drop_duplicates().itertuples(index=False)
    for place, (scenario, c) in enumerate(places):
        heading = f"{SCENARIO_NAMES[scenario].capitalize()} data at {at_frequency(c)}"
        yield TableItem(f"main-{scenario}-{c:g}", heading, f"leaderboard/main/{{main}}_{scenario}_{c:g}", not place)


def _papers_items(results: Results, pictures: Collection[str]) -> Iterator[Item]:
    """Yield the paper's items in its order. Its Tables 2 and 3 say little about a study of other methods."""
    follows_paper = not has_leaderboard(results) or bool(len(compare(results)))
    if follows_paper and len(paired.differences(results)):
        yield from _figures(pictures, "figure1")
    yield TableItem("table1", "Table 1. The datasets", "tables/table1", follows_paper)
    for scenario, number in PAPERS_TABLES.items():
        if follows_paper and (results.runs["scenario"] == scenario).any():
            heading = f"Table {number}. Accuracy on {SCENARIO_NAMES[scenario]} data"
            yield TableItem(f"table{number}", heading, f"tables/{{spread}}accuracy_{scenario}_resampled", True)
    applies = {
        "figure2": results.runs["c"].nunique() > 1,
        "figure3": len(results.curves),
        "figure4": results.curves["risk_labeled"].notna().any(),
    }
    yield from _figures(pictures, *filter(applies.get, applies))


def _metric_tables(results: Results, is_open: bool) -> Iterator[TableItem]:
    deltas = paired.differences(results)
    for scenario in results.runs["scenario"].unique():
        data = f"{SCENARIO_NAMES[scenario]} data"
        name = f"{{metric}}_{scenario}_{{test_set}}"
        yield TableItem(f"means-{scenario}", f"Means on {data}", f"tables/{name}", is_open)
        if (deltas["scenario"] == scenario).any():
            yield TableItem(f"deltas-{scenario}", f"Tests of Δ on {data}", f"tables/paired/{name}")
