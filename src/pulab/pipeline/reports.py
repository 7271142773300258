"""The reports that one invocation can write, each with the results that it is drawn from."""

from dataclasses import dataclass
from pathlib import Path

from pulab._support.resources import RECORDS
from pulab.pipeline.plan import Plan
from pulab.pipeline.time_model import expected_rows
from pulab.report.papers.two_scenarios import published
from pulab.study.config.grid import cells
from pulab.study.paper import departures, is_comparable
from pulab.study.storage.folders import RESULT_FILES, RESULTS, stored_files

PAPER = "paper"
REPLICATION = (PAPER, "n1000")  # the other committed records are those of the findings


@dataclass(frozen=True)
class Report:
    folder: str
    source: Path
    is_default: bool  # part of the target `all`
    has_comparison: bool
    has_leaderboard: bool
    record: str | None = None  # the committed record that it redraws

    @property
    def results(self) -> list[Path]:
        return stored_files(self.source) if self.record else [self.source / name for name in RESULT_FILES]

    @property
    def page(self) -> Path:
        return Path(self.folder, "report.html")

    @property
    def whereabouts(self) -> str:
        if self.record == PAPER:
            return (
                f"The paper's tables and figures, redrawn from the committed runs without training:\n"
                f"  {self.page}, with tables/ and figures/ beside it."
            )
        if self.record:
            return f"Redrew {self.folder}/ from the runs in results/reference/{self.record}/, without training."
        ranking = ", leaderboard/" if self.has_leaderboard else ""
        return f"The results are in {self.folder}/: report.html, runs.csv{ranking}, tables/ and figures/."


def reports(plan: Plan, with_records: bool) -> dict[str, Report]:
    """Return the reports to write, by folder."""
    study = plan.study
    # Only a study that shares a cell and its settings with the paper is compared with it.
    rows = {name: expected_rows(study.entry(name)) or 0 for name in study.datasets}
    comparable = [name for name in study.datasets if is_comparable(departures(study, name, rows[name]))]
    is_compared = published.has_any(
        (cell.sampling.dataset, cell.sampling.scenario, cell.sampling.c, method)
        for cell in cells(study, comparable)
        for method in cell.methods
        if not cell.setting
    )
    found = [
        Report(folder.as_posix(), folder, folder == plan.out, is_compared, study.has_leaderboard)
        for folder in (plan.partial, plan.out)
    ]
    for file in sorted(RECORDS.glob("*/study.json")) if with_records else []:
        name = file.parent.name
        replicates = name in REPLICATION
        report = Report(
            folder=(RESULTS / "_reference" / name).as_posix(),
            source=file.parent,
            is_default=replicates,
            has_comparison=replicates,
            has_leaderboard=not replicates,
            record=name,
        )
        found.append(report)
    return {report.folder: report for report in found}
