import atexit
import os
import re
import sys
import time
from itertools import product
from pathlib import Path

from pulab.errors import InputError
from pulab.files import read_json
from pulab.report import published
from pulab.resources import PACKAGE, ROOT
from pulab.study import demands, recovery
from pulab.study.job import errors_since
from pulab.study.loading import load_study
from pulab.study.plan import RESULTS, STORE, Plan

try:
    STUDY = load_study(config, workflow.config_settings.configfiles)
except InputError as error:
    sys.exit(f"Error in the config: {error}")

PLAN = Plan(STUDY)
STARTED = time.time()
ENVIRONMENT = "../../envs/pulab.yaml"
RESULT_FILES = ["runs.csv", "curves.csv", "origins.csv", "study.json"]

# Where each report is written, and the results that it is drawn from.
# With no config at all, the replication's records are redrawn beside the quick study; the others on request.
RECORDS = [] if config else sorted(file.parent for file in ROOT.glob("results/reference/*/study.json"))
REDRAWN = {(RESULTS / "_reference" / record.name).as_posix(): record for record in RECORDS}
REPLICATION = [folder for folder, record in REDRAWN.items() if record.name in ("paper", "n1000")]
FINDINGS = [folder for folder in REDRAWN if folder not in REPLICATION]
REPORTS = [PLAN.out.as_posix(), *REPLICATION]
PARTIAL = PLAN.out / "partial"
OWN = {folder.as_posix(): folder for folder in (PARTIAL, PLAN.out)}
SOURCES = {**OWN, **REDRAWN}
# Only a study that shares a cell with the paper is compared with it.
CELLS = product(STUDY.datasets, STUDY.scenarios, STUDY.label_frequencies, STUDY.methods)
COMPARED = [*(OWN if published.has_any(CELLS) else []), *REPLICATION]
RANKED = [*(OWN if STUDY.has_leaderboard else []), *FINDINGS]

os.environ.update(PULAB_PACKAGE=str(PACKAGE))  # for envs/pulab.post-deploy.sh
if workflow.is_main_process:
    for file in recovery.discard_damaged(PLAN):
        print(f"{file} is damaged or gone, and will be made again if it is needed.", file=sys.stderr)
    if "--unlock" not in sys.argv and (advice := recovery.lock_advice(PLAN)):
        atexit.register(print, advice, file=sys.stderr)  # below Snakemake's own message


wildcard_constraints:
    folder="|".join(map(re.escape, SOURCES)),
    item=r"[^/]+",
    digest=r"[0-9a-f]+",


def job_of(stage, wildcards):
    # On a cluster each job reads this file again, perhaps days later.
    job = PLAN.jobs[stage].get(wildcards.item)
    if not job or f".{wildcards.digest}." not in job["output"]:
        sys.exit("Error: the config or the data changed while the study was running; start it again")
    return job


def inputs_of(stage):
    return unpack(lambda wildcards: job_of(stage, wildcards)["inputs"])


def settings_of(stage):
    return lambda wildcards: job_of(stage, wildcards)["settings"]


# Snakemake would look for wildcards in a user's text, unless a function returns it.
def record_folder(wildcards):
    return str(STUDY.record or "")


def study_settings(wildcards):
    return STUDY.model_dump(mode="json", exclude_unset=True)


def log_of(name):
    return str(PLAN.logs / name / "{item}.{digest}.log")


def datasets_of(*kinds):
    return "|".join(re.escape(name) for name in STUDY.datasets if STUDY.catalog[name].kind in kinds) or "(?!)"


def demand(resource, estimate):
    """A job's memory or time, which each retry doubles. Snakemake asks again once the inputs exist."""
    return lambda wildcards, input, attempt: getattr(estimate(wildcards, input), resource) * 2 ** (attempt - 1)


def start_demand(wildcards, input):
    return demands.Demand(demands.START_MB, demands.START_MINUTES)


def features_demand(wildcards, input):
    return demands.for_features(read_json(input.dataset), STUDY.catalog[wildcards.item].kind)


def training_demand(wildcards, input):
    return demands.for_training(read_json(input.features), job_of("cell", wildcards)["settings"])


def finished_cells(wildcards):
    return [output for output in PLAN.outputs("cell") if Path(output).exists()]


def results_of(wildcards):
    return [SOURCES[wildcards.folder] / name for name in RESULT_FILES]


def comparison_of(wildcards):
    return [f"{wildcards.folder}/figures/comparison.png"] if wildcards.folder in COMPARED else []


def findings_are_absent(wildcards):
    sys.exit("Error: the target 'findings' needs a checkout of pulab, and takes no config")


def overview_of(wildcards):
    return [f"{wildcards.folder}/figures/overview.png"] if wildcards.folder in RANKED else []


onsuccess:
    for folder in reversed(SOURCES):
        page = Path(folder) / "report.html"
        if not page.exists() or page.stat().st_mtime < STARTED:
            continue
        if folder in REDRAWN:
            print(f"\nRedrew {folder}/ from the committed runs of results/reference/{page.parent.name}/, without training.")
        else:
            print("", page.with_name("summary.txt").read_text(encoding="utf-8"), sep="\n")
            print(f"The results are in {folder}/: report.html, runs.csv, tables/ and figures/.\n")


onerror:
    for message in errors_since(STARTED, PLAN.logs):
        print(message, file=sys.stderr)
    if len(STUDY.datasets) > 1:
        print("To finish the rest, add --keep-going. Then the target 'partial' reports what has finished.", file=sys.stderr)
