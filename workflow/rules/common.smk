import functools
import re
import sys
from pathlib import Path

from pulab._support.files import read_as
from pulab.datasets.prepared import Dataset, Prepared
from pulab.errors import InputError
from pulab.methods.plugins import blaming_plugins
from pulab.pipeline import demands, environment
from pulab.pipeline.invocation import Invocation
from pulab.pipeline.plan import Plan
from pulab.pipeline.reports import PAPER, reports
from pulab.study.config.loading import load_study
from pulab.study.storage.folders import RESULT_FILES, RESULTS, stored_files
from pulab.study.storage.outputs import check_study_outputs

CONFIG_FILES = workflow.config_settings.configfiles
# Beside this workflow, which need not be in the checkout that pulab was installed from.
DEFAULT_CONFIG = Path(workflow.snakefile).resolve().parents[2] / "config" / "config.yaml"
if workflow.is_main_process and not CONFIG_FILES and "--unlock" not in sys.argv:
    logger.info(f"The study is that of {DEFAULT_CONFIG}.")

try:
    with blaming_plugins():
        STUDY = load_study(workflow.config_settings.config, CONFIG_FILES, DEFAULT_CONFIG)
    if workflow.is_main_process:
        check_study_outputs(STUDY, CONFIG_FILES)
    if workflow.is_main_process and STUDY.recorded_datasets:
        from pulab.study.storage.excerpt import excerpt  # pandas is slow to import

        excerpt(STUDY)  # a record of another experiment is refused now, and not after the training
except InputError as error:
    sys.exit(f"Error in the config: {error}")

DEVICES = environment.share_gpus(workflow, STUDY)
PLAN = Plan(STUDY, DEVICES.has_gpu)
# With no config at all, the committed records are redrawn beside the quick study, unless that shows one itself.
REPORTS = reports(PLAN, with_records=not (config or STUDY.from_record))
INVOCATION = Invocation(workflow, PLAN, REPORTS.values(), DEVICES)
WORK = PLAN.work
LOGS = PLAN.logs
ENVIRONMENT = "../../envs/pulab.yaml"
FIGURES = ["figure1", "figure2", "figure3", "figure4", "own_curves"]
PARTS = {
    "comparison": {"table": "comparison/agreement_accuracy.csv", "figure": "comparison"},
    "leaderboard": {"table": "leaderboard/overview.csv", "figure": "overview"},
}

environment.prepare()
if workflow.is_main_process:
    INVOCATION.prepare()


wildcard_constraints:
    folder="|".join(map(re.escape, REPORTS)),
    item=r"[^/]+",
    digest=r"[0-9a-f]+",


onstart:
    INVOCATION.start()


onsuccess:
    INVOCATION.succeed()


onerror:
    INVOCATION.fail()


def job_of(stage, wildcards):
    # On a cluster each job reads this file again, perhaps days later.
    job = PLAN.jobs[stage].get(wildcards.item)
    if not job or f".{wildcards.digest}." not in job.output:
        sys.exit("Error: the config or the data changed while the study was running; start it again")
    return job


def input_of(stage, name):
    """The file under work/<name>/ that the plan gives this job. Its digest differs from the job's own."""
    return lambda wildcards: job_of(stage, wildcards).inputs[name]


def settings_of(stage):
    return lambda wildcards: job_of(stage, wildcards).settings


def prior_of(wildcards):
    return STUDY.catalog[wildcards.item].prior


# Snakemake would look for wildcards in a user's text, unless a function returns it.
def record_folder(wildcards):
    return str(STUDY.record or "")


def recorded_results(wildcards):
    return list(map(str, stored_files(STUDY.from_record))) if STUDY.recorded_datasets else []


def study_settings(wildcards):
    return STUDY.model_dump(mode="json", exclude_unset=True)


def datasets_of(*kinds):
    return "|".join(re.escape(name) for name in STUDY.trained_datasets if STUDY.catalog[name].kind in kinds) or "(?!)"


def demand(resource, estimate):
    """A job's memory or time, which each retry doubles. Snakemake asks again once the inputs exist."""
    return lambda wildcards, input, attempt: getattr(estimate(wildcards, input), resource) * 2 ** (attempt - 1)


def start_demand(wildcards, input):
    return demands.Demand(demands.START_MB, demands.START_MINUTES)


def features_demand(wildcards, input):
    dataset = read_as(Dataset, input.dataset)
    rows = dataset.rows + dataset.test_rows
    stored = Path(dataset.inputs).stat().st_size
    return demands.for_features(rows, stored, STUDY.catalog[wildcards.item].kind, PLAN.has_gpu)


def training_demand(wildcards, input):
    return demand_of_cells(str(input.features), job_of("runs", wildcards).output)


@functools.cache  # the scheduler asks for every waiting job, many times a second
def demand_of_cells(features, output):
    load = demands.Load.of(read_as(Prepared, features))
    return demands.for_training(load, PLAN.cells[output], PLAN.on_gpu, STUDY.engine)


def finished_runs(wildcards):
    return [output for output in PLAN.outputs("runs") if Path(output).exists()]


def gpu_for(rule):
    uses_one = PLAN.on_gpu if rule == "train" else PLAN.has_gpu
    return environment.gpu_request(workflow.resource_settings, rule) if uses_one else {}


def results_of(wildcards):
    return REPORTS[wildcards.folder].results


def parts_of(chosen):
    return ("comparison",) * chosen.has_comparison + ("leaderboard",) * chosen.has_leaderboard


def outputs_with(parts):
    """Snakemake empties a folder that is an output, and users keep files among the tables. So one table stands for each."""
    figures = ["{folder}/figures/%s" % name for name in [*FIGURES, *(PARTS[part]["figure"] for part in parts)]]
    tables = ["{folder}/%s" % name for name in ["tables/table1.csv", *(PARTS[part]["table"] for part in parts)]]
    page = report("{folder}/report.html", category="Report", subcategory="{folder}")
    pictures = [report("%s.png" % name, category="Figures", subcategory="{folder}") for name in figures]
    return [page, "{folder}/summary.txt", *tables, *pictures, *("%s.pdf" % name for name in figures)]


def report_files(condition):
    """Return plain names. With an output's marks, `--report` would look for the wildcard in the rule that needs it."""
    chosen = filter(condition, REPORTS.values())
    return [str.format(file, folder=r.folder) for r in chosen for file in outputs_with(parts_of(r))]


def announcement(wildcards):
    """The paper's page is ready long before the study beside it."""
    chosen = REPORTS[wildcards.folder]
    return chosen.whereabouts if chosen.record == PAPER else ""


def urgency(wildcards):
    """The paper's tables and figures come before all else. The other records wait for an idle core."""
    record = REPORTS[wildcards.folder].record
    return 100 if record == PAPER else -1 if record else 0


def findings_are_absent(wildcards):
    sys.exit("Error: the target 'findings' takes no config, and no from_record in config/config.yaml")
