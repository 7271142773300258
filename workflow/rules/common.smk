import re
import sys
import time
from itertools import product
from pathlib import Path

from pulab.errors import InputError
from pulab.report import published
from pulab.resources import ROOT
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
# With no config at all, the committed records are redrawn beside the quick study.
RECORDS = [] if config else sorted(file.parent for file in ROOT.glob("results/reference/*/study.json"))
REDRAWN = {(RESULTS / "_reference" / record.name).as_posix(): record for record in RECORDS}
REPORTS = {PLAN.out.as_posix(): PLAN.out, **REDRAWN}
# Only a study that shares a cell with the paper is compared with it.
CELLS = product(STUDY.datasets, STUDY.scenarios, STUDY.label_frequencies, STUDY.methods)
COMPARED = list(REPORTS if published.has_any(CELLS) else REDRAWN)


wildcard_constraints:
    folder="|".join(map(re.escape, REPORTS)),
    item=r"[^/]+",
    digest=r"[0-9a-f]+",


def inputs_of(stage):
    return unpack(lambda wildcards: PLAN.jobs[stage][wildcards.item]["inputs"])


def settings_of(stage):
    return lambda wildcards: PLAN.jobs[stage][wildcards.item]["settings"]


# Snakemake would look for wildcards in a user's text, unless a function returns it.
def record_folder(wildcards):
    return str(STUDY.record or "")


def study_settings(wildcards):
    return STUDY.model_dump(mode="json", exclude_unset=True)


def log_of(name):
    return str(PLAN.logs / name / "{item}.{digest}.log")


def encoding_threads(wildcards):
    return 1 if STUDY.catalog[wildcards.item].kind == "tabular" else 8


def memory_for(wildcards):
    """Images are held once as files and mapped once as features; the rest is small."""
    dataset = PLAN.jobs["cell"].get(wildcards.item, {}).get("settings", {}).get("sampling", {}).get("dataset")
    return 6000 if STUDY.catalog[dataset or wildcards.item].kind == "image" else 2000


def results_of(wildcards):
    return [REPORTS[wildcards.folder] / name for name in RESULT_FILES]


def comparison_of(wildcards):
    return [f"{wildcards.folder}/figures/comparison.png"] if wildcards.folder in COMPARED else []


onsuccess:
    for folder in reversed(REPORTS):
        page = Path(folder) / "report.html"
        if not page.exists() or page.stat().st_mtime < STARTED:
            continue
        if folder in REDRAWN:
            print(f"\nRedrew {folder}/ from the committed runs of results/reference/{page.parent.name}/, without training.")
        else:
            print("\n" + (PLAN.out / "summary.txt").read_text(encoding="utf-8"))
            print(f"The results are in {folder}/: report.html, runs.csv, tables/ and figures/.\n")


onerror:
    for message in errors_since(STARTED, PLAN.logs):
        print(message, file=sys.stderr)
