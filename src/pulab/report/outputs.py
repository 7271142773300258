"""All tables and figures of some results, and their page."""

import gc
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from pulab._support.files import publish
from pulab._support.outputs import Output, check_outputs
from pulab.report import leaderboard
from pulab.report.figures import figures, write_figures
from pulab.report.findings import write_summary
from pulab.report.names import has_leaderboard
from pulab.report.page import render
from pulab.report.papers.two_scenarios.agreement import write_against_paper
from pulab.report.papers.two_scenarios.comparison import compare
from pulab.report.printing import write_table
from pulab.report.ranking import ablation
from pulab.report.tables import write_tables
from pulab.study.storage.results import Results


@contextmanager
def _without_garbage_collection() -> Iterator[None]:
    """Pause the garbage collector.

    Figures and fonts are millions of small objects, and searching them for cycles takes a seventh of the time.
    """
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@_without_garbage_collection()
def write_outputs(whole: Results, folder: Path, promised: Collection[str] = ()) -> Path:
    """Return the path of the page.

    `promised` names the parts, "comparison" or "leaderboard", to write even if the runs so far give little to compare.
    """
    check_outputs([Output(None, folder, "folder")], [])
    results = ablation.without_variants(whole)
    with _publishing(folder / "tables") as made:
        write_tables(results, made)
        if ablation.has_ablation(whole):
            write_table(results, ablation.ablation_table(whole), made.parent / ablation.FILE)
    write_summary(whole, folder / "summary.txt")
    write_figures(results, folder / "figures")
    pictures = {name: folder / "figures" / f"{name}.png" for name in figures(results)}
    if "comparison" in promised or len(compare(results)):
        pictures["comparison"] = folder / "figures" / "comparison.png"
        with _publishing(folder / "comparison") as made:
            write_against_paper(results, made, figure=pictures["comparison"])
    if "leaderboard" in promised or has_leaderboard(results):
        pictures |= {name: folder / "leaderboard" / f"{name}.png" for name in leaderboard.figures(results)}
        pictures["overview"] = folder / "figures" / "overview.png"
        with _publishing(folder / "leaderboard") as made:
            leaderboard.write_leaderboard(results, made, overview=pictures["overview"])
    page = folder / "report.html"
    page.write_text(render(whole, folder.resolve().name, pictures), encoding="utf-8")
    return page


@contextmanager
def _publishing(folder: Path) -> Iterator[Path]:
    with TemporaryDirectory() as temporary:
        made = Path(temporary, folder.name)  # the name enters LaTeX's labels
        yield made
        publish(made, folder)
