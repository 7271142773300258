"""report.html: one page that needs no other file and no network."""

import base64
from collections.abc import Iterator
from pathlib import Path

import yaml

from pulab._support.text_tables import Table
from pulab.core.scenarios import SCENARIO_NAMES
from pulab.report import findings, leaderboard, paired, tables
from pulab.report.names import METRIC_NAMES, TEST_SET_NAMES, dataset_title
from pulab.report.papers.two_scenarios import comparison
from pulab.report.templates import fill
from pulab.study.results import Results

CAPTIONS = {
    "overview": "What the wrong scenario costs each method and setting. The leaderboard's last table has the numbers.",
    "figure2": "Figure 2. Test accuracy as more positives are labeled.",
    "comparison": "Each point is one cell of the paper's tables. On the line, our mean equals theirs.",
    "figure3": "Figure 3. Test accuracy during training.",
    "figure4": "Figure 4. The risk's terms as the method computes them, and as the data's true scenario would.",
    "figure1": "Figure 1. As c grows, the unlabeled rows of single-sample data lose their positives.",
}


def render(results: Results, name: str, pictures: dict[str, Path]) -> str:
    """`pictures` are PNG files by the keys of `CAPTIONS`."""
    deltas = paired.differences(results)
    cells = comparison.compare(results)
    compared = comparison.METRICS if len(cells) else []
    has_leaderboard = "overview" in pictures
    return fill(
        "study.html",
        name=name,
        run_count=len(results.origins),
        dataset_count=len(results.datasets),
        findings=[
            *findings.cautions(results),
            *(leaderboard.findings(results) if has_leaderboard else []),
            *findings.scenario_findings(results, deltas),
            *comparison.agreement_findings(cells[cells["setting"] == results.settings[0]]),
        ],
        caveat=paired.CAVEAT,
        not_run=comparison.not_run(results) if compared else [],
        figures=[
            (caption, base64.b64encode(pictures[key].read_bytes()).decode())
            for key, caption in CAPTIONS.items()
            if key in pictures
        ],
        leaderboard=dict(leaderboard.tables(results)) if has_leaderboard else {},
        metrics=METRIC_NAMES,
        test_sets=TEST_SET_NAMES,
        views=[
            {
                "metric": metric,
                "test_set": test_set,
                "title": f"{SCENARIO_NAMES[scenario].capitalize()} data",
                "means": tables.metric_table(results, metric, scenario, test_set),
                "deltas": tables.delta_table(results, deltas, metric, scenario, test_set),
            }
            for metric, scenario, test_set in tables.views(results)
        ],
        comparisons={
            metric: (comparison.agreement_table(results, cells, metric), comparison.cell_table(results, cells, metric))
            for metric in compared
        },
        datasets=tables.dataset_table(results),
        provenance=list(_provenance(results)),
        config=yaml.safe_dump_all(results.configs.values(), sort_keys=False, default_flow_style=None),
    )


def _provenance(results: Results) -> Iterator[Table]:
    rows = []
    for name, dataset in results.datasets.items():
        encoder = dataset["encoder"] or {}
        details = (encoder.get(key) or "" for key in ("model", "revision", "checksum", "precision", "software"))
        rows.append([dataset_title(results, name), dataset["checksum"], dataset.get("revision") or "", *details])
    header = [
        "Dataset",
        "Data checksum",
        "Data revision",
        "Encoder",
        "Revision",
        "Model checksum",
        "Precision",
        "Software",
    ]
    yield Table("Data and encoders.", header, rows, stubs=len(header))

    precisions = results.runs[["dataset", "key", "training_precision"]].drop_duplicates()
    groups = results.origins.merge(precisions).groupby(["hardware", "training_precision", "software", "commit"])
    rows = [
        [*setting, part["finished"].min(), part["finished"].max(), str(len(part)), f"{part['seconds'].sum() / 60:.1f}"]
        for setting, part in groups
    ]
    header = ["Hardware", "Precision", "Software", "Commit", "First run", "Last run", "Runs", "Minutes"]
    yield Table("Training. Each run uses one core or one GPU.", header, rows, stubs=6)
