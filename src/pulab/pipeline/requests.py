"""What each kind of job will ask a cluster for, as a dry run shows it."""

import re
from collections.abc import Iterable
from typing import Any

from pulab._support.text_tables import Table
from pulab.errors import listing
from pulab.pipeline import demands
from pulab.pipeline.demands import Demand, Load
from pulab.pipeline.environment import GPU_FLAG
from pulab.pipeline.forecast import Forecast

CLUSTER_RULES = ["runtime", "tabulate", "embed", "train"]  # in a dry run, Snakemake calls every job local
HEADER = ["Rule", "Jobs", "Memory, MB", "Time, min", "Cores", "GPUs"]


def requests_text(jobs: Iterable[Any], forecast: Forecast) -> str:
    """Describe what Snakemake's jobs ask a cluster for."""
    by_rule: dict[str, list[list[int | None]]] = {rule: [] for rule in CLUSTER_RULES}
    for job in jobs:
        if job.rule.name in CLUSTER_RULES:
            by_rule[job.rule.name].append(_request(job, forecast))
    rows = [[rule, str(len(asks)), *map(_span, zip(*asks, strict=True))] for rule, asks in by_rule.items() if asks]
    lines = ["Each job asks the cluster for this, and for twice the memory and time on each retry:"]
    lines.append(Table("", HEADER, rows).text())
    if forecast.unsized:
        when = "after the target 'download', or with another image model than the paper's once its features exist"
        lines.append(f"? stands for {listing(sorted(forecast.unsized), 3)}, whose size is known {when}.")
    return "\n".join(lines)


def _request(job: Any, forecast: Forecast) -> list[int | None]:
    """Return the memory, the time, the cores and the GPUs that a job asks for.

    Snakemake has a number where the user set one or the job's inputs exist. Otherwise it is forecast.
    """
    known = {name: job.resources.get(name) for name in Demand._fields}
    expected = _expected(job, forecast)
    needs = [value if isinstance(value, int) else getattr(expected, name, None) for name, value in known.items()]
    return [*needs, job.threads, job.resources.get("gpu") or _gpus_by_flag(job)]


def _gpus_by_flag(job: Any) -> int:
    """Count the GPUs that the user requests in one of SLURM's own spellings, such as `gpu:a100:2`."""
    flags = f"--gres={job.resources.get('gres', '')} {job.resources.get('slurm_extra', '')}"
    request = re.search(rf"(?:{GPU_FLAG.pattern})(?:\S*[=: ](\d+)\b)?", flags)
    return int(request[1] or 1) if request else 0


def _expected(job: Any, forecast: Forecast) -> Demand | None:
    plan = forecast.plan
    cells = plan.cells.get(str(job.output[0]))
    name = cells[0].sampling.dataset if cells else job.wildcards.get("item")
    size = forecast.sizes.get(name)
    if not size:
        return None
    kind = plan.study.catalog[name].kind
    if cells:
        return demands.for_training(Load(size, is_table=kind == "tabular"), cells, plan.on_gpu, plan.study.engine)
    rows = size.rows + size.test_rows
    return demands.for_features(rows, rows * demands.USUAL_BYTES_A_ROW[kind], kind, plan.has_gpu)


def _span(values: tuple[int | None, ...]) -> str:
    known = sorted(value for value in values if value is not None)
    ends = " to ".join(map(str, dict.fromkeys(known[:1] + known[-1:])))
    return ", ".join(filter(None, [ends, "?" if None in values else ""]))
