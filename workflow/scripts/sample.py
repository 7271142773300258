"""Draw the splits and PU samples of one training job."""

from typing import TYPE_CHECKING

from pulab._support.files import read_as
from pulab.datasets.prepared import Dataset
from pulab.datasets.splits import Labels
from pulab.pipeline.job import job
from pulab.study.config.grid import Sampling
from pulab.study.samples.draws import write_draws

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

samplings = [Sampling(**sampling) for sampling in snakemake.params.settings]
with job(snakemake.log[0], f"dataset {samplings[0].dataset}"):
    dataset = read_as(Dataset, snakemake.input.dataset)
    write_draws(Labels.load(dataset.labels), samplings, snakemake.output[0])
