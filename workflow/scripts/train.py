"""Train the runs of some cells of one dataset, unless the store has them."""

from functools import partial
from typing import TYPE_CHECKING

from pulab._support.files import read_as, read_json, write_as
from pulab._support.runtime import Runtime
from pulab.datasets.prepared import Prepared
from pulab.methods.plugins import blaming_plugins
from pulab.pipeline.gpus import taking_a_gpu
from pulab.pipeline.job import job
from pulab.study.config.grid import Cell
from pulab.study.running.runner import run_cells
from pulab.study.samples.draws import read_draw
from pulab.study.storage.lookup import read_record

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake.log[0], snakemake.wildcards.item) as log, blaming_plugins(), taking_a_gpu():
    finished = run_cells(
        [Cell(**cell) for cell in snakemake.params.settings],
        read_as(Prepared, snakemake.input.features),
        partial(read_draw, snakemake.input.samples),
        Runtime(**read_json(snakemake.input.runtime)),
        accepted=[Runtime(**runtime) for runtime in snakemake.params.accepted],
        engine=snakemake.params.engine,
        record=read_record(snakemake.params.record),
        on_failure=lambda error: log.info("A method raised an error", exc_info=error),
    )
    write_as(finished, snakemake.output[0])
