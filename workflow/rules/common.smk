import sys
import time

from pulab.errors import InputError
from pulab.study.job import errors_since
from pulab.study.loading import load_study
from pulab.study.plan import STORE, Plan

try:
    STUDY = load_study(config, workflow.config_settings.configfiles)
except InputError as error:
    sys.exit(f"Error in the config: {error}")

PLAN = Plan(STUDY)
STARTED = time.time()
ENVIRONMENT = "../../envs/pulab.yaml"
RESULT_FILES = ["runs.csv", "curves.csv", "origins.csv", "study.json"]


wildcard_constraints:
    item=r"[^/]+",
    digest=r"[0-9a-f]+",


def inputs_of(stage):
    return unpack(lambda wildcards: PLAN.jobs[stage][wildcards.item]["inputs"])


def settings_of(stage):
    return lambda wildcards: PLAN.jobs[stage][wildcards.item]["settings"]


def log_of(name):
    return str(PLAN.logs / name / "{item}.{digest}.log")


def encoding_threads(wildcards):
    return 1 if STUDY.catalog[wildcards.item].kind == "tabular" else 8


def memory_for(wildcards):
    """Images are held once as files and mapped once as features; the rest is small."""
    dataset = PLAN.jobs["cell"].get(wildcards.item, {}).get("settings", {}).get("sampling", {}).get("dataset")
    return 6000 if STUDY.catalog[dataset or wildcards.item].kind == "image" else 2000


onerror:
    for message in errors_since(STARTED, PLAN.logs):
        print(message, file=sys.stderr)
