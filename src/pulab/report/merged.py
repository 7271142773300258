"""Merge several folders of results into a new one, with its tables, figures and page."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from pulab.errors import InputError
from pulab.report.figures import write_figures
from pulab.report.findings import write_summary
from pulab.report.leaderboard import write_leaderboard
from pulab.report.names import families
from pulab.report.page import render
from pulab.report.papers.two_scenarios.agreement import write_against_paper
from pulab.report.papers.two_scenarios.comparison import compare
from pulab.report.tables import write_tables
from pulab.study.loading import read_merged
from pulab.study.results import Results


def merge(folders: Sequence[Path], out: Path) -> Results:
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise InputError(f"{out} exists already; name a new folder", key="out")
    results = read_merged(folders)
    results.write(out)
    for folder in folders:
        if (folder / "saved").is_dir():
            shutil.copytree(folder / "saved", out / "saved", dirs_exist_ok=True)
    write_tables(results, out / "tables")
    write_summary(results, out / "summary.txt")
    write_figures(results, out / "figures")
    if len(compare(results)):
        write_against_paper(results, out / "comparison", figure=out / "figures" / "comparison")
    if len(results.settings) > 1 or len(families(results, results.runs["method"].unique())) > 1:
        write_leaderboard(results, out / "leaderboard", overview=out / "figures" / "overview")
    pictures = {file.stem: file for file in out.glob("*/*.png")}
    (out / "report.html").write_text(render(results, out.resolve().name, pictures), encoding="utf-8")
    return results
