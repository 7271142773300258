"""Choose the study's device and precision."""

from typing import TYPE_CHECKING

from pulab._support import hardware
from pulab._support.files import write_json
from pulab.pipeline.gpus import taking_a_gpu
from pulab.pipeline.job import job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake.log[0]) as log, taking_a_gpu():
    runtime = hardware.resolve(snakemake.params.device, snakemake.params.precision)
    write_json(snakemake.output[0], runtime._asdict())
    log.warning(f"Training in {runtime.precision} on {hardware.describe(runtime.device)}")
