"""Train the runs of one cell that the store lacks."""

from typing import TYPE_CHECKING

from pulab.files import read_json, write_json
from pulab.study.cell import train_missing
from pulab.study.grid import Cell
from pulab.study.job import job
from pulab.study.store import RunStore
from pulab.training.settings import Runtime

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

settings, store = snakemake.params.settings, RunStore(snakemake.params.store)
with job(snakemake.log[0], snakemake.wildcards.item):
    data, runtime = read_json(snakemake.input.features), Runtime(**read_json(snakemake.input.runtime))
    runs = train_missing(Cell(**settings), data, snakemake.input.samples, runtime, store, snakemake.params.record)
    write_json(snakemake.output[0], {"cell": settings, "data": data, "runs": list(runs)})
