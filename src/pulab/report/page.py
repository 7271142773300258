"""report.html: one page that needs no other file and no network.

Its tables travel as compressed data, and the browser builds only those that the reader opens.
"""

import base64
import gzip
import json
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from importlib.metadata import distribution
from itertools import product
from pathlib import Path
from typing import Any

import yaml

from pulab._support import latex
from pulab._support.text_tables import Table, label_of
from pulab.report import findings, incomplete, leaderboard, paired, tables
from pulab.report.advice import advice
from pulab.report.contents import FigureItem, TableItem, sections
from pulab.report.explorer import explorer, explorer_tables
from pulab.report.headlines import headlines
from pulab.report.names import METRIC_NAMES, TEST_SET_NAMES, dataset_title, has_leaderboard, metrics_of
from pulab.report.notes import rule_note
from pulab.report.papers.two_scenarios import comparison
from pulab.report.printing import for_print
from pulab.report.ranking import ablation
from pulab.report.ranking.datasets import intervals_note
from pulab.report.templates import fill
from pulab.study.paper import in_papers_order
from pulab.study.storage.results import Results


def render(whole: Results, name: str, pictures: dict[str, Path]) -> str:
    """Return a study's report as HTML.

    `pictures` are PNG files by the keys of `contents.FIGURES`, perhaps with a hyphen and more.
    """
    results = ablation.without_variants(whole)
    shown = sections(whole, pictures)
    items = [item for section in shown.values() for item in section]
    made = _tables(whole)
    metrics = metrics_of(results)
    choices = {
        "main": metrics,
        "metric": metrics,
        "test_set": TEST_SET_NAMES,
        "compared": {metric: METRIC_NAMES[metric] for metric in comparison.METRICS},
        "spread": ["", "spread/"],
    }
    names = (name for item in items if isinstance(item, TableItem) for name in _expanded(item.name, choices))
    data = _as_data({name: for_print(results, made[name]()) for name in names if name in made})
    data["explorer"] = explorer(whole)
    has_deltas = len(paired.differences(results)) > 0
    is_compared = len(comparison.compare(results)) > 0
    return fill(
        "study.html",
        name=name,
        version=results.config.get("version"),
        run_count=len(whole.origins),
        dataset_count=len(results.datasets),
        has_deltas=has_deltas,
        advice=advice(results),
        headlines=headlines(whole),
        warnings=findings.warnings(results),
        sections=shown,
        pictures={i.picture: _encoded(pictures[i.picture].read_bytes()) for i in items if isinstance(i, FigureItem)},
        choices=choices,
        leading_metric=results.metric,
        has_spread=results.runs["seed"].nunique() > 1,
        explorer=explorer(whole),
        notes=[*incomplete.sentences(whole), *_findings(results), *findings.origin(results)],
        caveat=intervals_note(results) + rule_note(results) if has_leaderboard(results) else paired.CAVEAT * has_deltas,
        not_run=comparison.not_run(results) if is_compared else [],
        config=yaml.safe_dump_all(results.configs.values(), sort_keys=False, default_flow_style=None),
        data=_packed(json.dumps(data, ensure_ascii=False, separators=(",", ":"))),
        library=_packed(_datatables()),
    )


def _findings(results: Results) -> list[str]:
    agreement = comparison.agreement_findings(comparison.compare(results))
    if has_leaderboard(results):
        return [*leaderboard.findings(results), *agreement]
    return [*agreement, *findings.scenario_findings(results, paired.differences(results))]


def _tables(whole: Results) -> dict[str, Callable[[], Table]]:
    """How to make each. One that is a file too goes by that file's name."""
    results = ablation.without_variants(whole)
    found = {f"tables/{name}": make for name, make in tables.tables(results).items()}
    found |= {f"comparison/{name}": make for name, make in comparison.tables(results).items()}
    boards = leaderboard.all_tables(results) if has_leaderboard(results) else ()
    found |= {f"leaderboard/{name}": partial(_itself, table) for name, table in boards}
    found |= {name: partial(_itself, table) for name, table in explorer_tables(whole).items()}
    found[ablation.FILE] = partial(ablation.ablation_table, whole)
    return found | {"data": partial(_data_table, whole), "training": partial(_training_table, whole)}


def _itself(table: Table) -> Table:
    return table


def _expanded(name: str, choices: dict[str, Any]) -> Iterator[str]:
    fields = [field for field in choices if f"{{{field}}}" in name]
    for values in product(*(choices[field] for field in fields)):
        yield name.format_map(dict(zip(fields, values, strict=True)))


def _as_data(shown: dict[str, Table]) -> dict[str, Any]:
    """Encode the tables for pages/tables.js. A column that several tables have is stored once."""
    columns: dict[str, int] = {}

    def stored(column: Iterable[str]) -> int:
        return columns.setdefault("\n".join(column), len(columns))

    def described(name: str, grid: latex.Grid) -> dict[str, Any]:
        return {
            "caption": grid.caption,
            "header": grid.header,
            "spans": grid.spans,
            "columns": list(map(stored, grid.columns)),
            "length": len(grid.columns[0]),
            "stubs": grid.stubs,
            "bold": list(grid.bold),
            "rules": sorted(grid.rules),
            "footnotes": grid.footnotes,
            "latex": grid.layout._asdict() | {"caption": latex.captioned(grid.caption, label_of(Path(name)))},
        }

    found = {name: described(name, table.grid) for name, table in shown.items()}
    return {"tables": found, "columns": list(columns), "symbols": latex.SYMBOLS, "continued": latex.CONTINUED}


def _datatables() -> str:
    """The script that itables brings. The package itself is never imported."""
    return Path(str(distribution("itables").locate_file("itables/html/dt_bundle.js"))).read_text(encoding="utf-8")


def _packed(text: str) -> str:
    return _encoded(gzip.compress(text.encode(), compresslevel=6, mtime=0))


def _encoded(content: bytes) -> str:
    return base64.b64encode(content).decode()


def _data_table(results: Results) -> Table:
    rows = []
    for name in in_papers_order(results.datasets):
        dataset = results.datasets[name]
        encoder = dataset["encoder"] or {}
        details = (encoder.get(key) or "" for key in ("model", "revision", "checksum", "precision", "software"))
        rows.append([dataset_title(results, name), dataset["checksum"], dataset.get("revision") or "", *details])
    header = ["Dataset", "Data checksum", "Data revision", "Encoder", "Revision", "Model checksum", "Precision"]
    return Table("Each dataset, and the encoder that made its features.", [*header, "Software"], rows)


def _training_table(results: Results) -> Table:
    precisions = results.runs[["dataset", "key", "training_precision"]].drop_duplicates()
    groups = results.origins.merge(precisions).groupby(["hardware", "training_precision", "software", "commit"])
    rows = [
        [*setting, part["finished"].min(), part["finished"].max(), str(len(part)), f"{part['seconds'].sum() / 60:.1f}"]
        for setting, part in groups
    ]
    header = ["Hardware", "Precision", "Software", "Commit", "First run", "Last run", "Runs", "Minutes"]
    return Table("Each run uses one core or one GPU.", header, rows)
