"""Train the runs of some cells of one dataset, unless the store has them."""

from typing import TYPE_CHECKING

from pulab._support.files import read_as, read_json, write_as
from pulab._support.runtime import Runtime
from pulab.datasets.prepared import Prepared
from pulab.pipeline.cards import taking_a_card
from pulab.pipeline.job import job
from pulab.study.grid import Cell
from pulab.study.runner import FinishedJob, Trainer
from pulab.study.store import RunStore

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

settings = snakemake.params.settings
store = RunStore(snakemake.params.store)
with job(snakemake.log[0], snakemake.wildcards.item), taking_a_card():
    data = read_as(Prepared, snakemake.input.features)
    runtime = Runtime(**read_json(snakemake.input.runtime))
    cells = [Cell(**cell) for cell in settings]
    accepted = [Runtime(**other) for other in snakemake.params.accepted]
    record = snakemake.params.record
    trainer = Trainer(data, snakemake.input.samples, runtime, store, record, accepted, snakemake.params.engine)
    write_as(FinishedJob(cells, data, trainer.runs(cells)), snakemake.output[0])
