"""How a study leaves the paper's protocol on one of the paper's datasets."""

from collections.abc import Iterable
from pathlib import Path

from pulab.datasets.entry import ANNOTATIONS, Entry
from pulab.encoders.settings import Encoders
from pulab.study.config import Study, built_in
from pulab.study.sweep import spell_all

STAND_IN = "stand-in encoder"
LOSSY = "lossy copy"
# These mark inputs that are not the paper's, with their names in a table. Such cells count in no agreement figure.
MARKS = {STAND_IN: "stand-in", LOSSY: "lossy"}


def marks(departures: Iterable[str]) -> set[str]:
    return MARKS.keys() & departures


def is_comparable(departures: Iterable[str]) -> bool:
    """Whether runs with these departures say anything about the paper's numbers. Its text says n = 1000."""
    return {*departures} <= {*MARKS, "n = 1000"}


def has_stand_in(study: Study, name: str) -> bool:
    if name not in built_in("paper")["datasets"]:
        return False
    ours = study.encoders.of(study.catalog[name].kind)
    papers = Encoders().of(built_in("catalog")[name]["kind"])
    if not (ours and papers):
        return False
    # A copy in a folder of the same name counts as the paper's model.
    is_same_model = Path(ours.name).name == Path(papers.name).name
    return not is_same_model or ours.model_dump(exclude={"model"}) != papers.model_dump(exclude={"model"})


def departures(study: Study, name: str, rows: int, checksum: str) -> list[str]:
    if name not in built_in("paper")["datasets"]:
        return []
    ours = study.catalog[name]
    papers = Entry(**built_in("catalog")[name])
    found = []
    if ours.model_dump(exclude={*ANNOTATIONS, "revision"}) != papers.model_dump(exclude={*ANNOTATIONS, "revision"}):
        found.append("another catalog entry")
    if has_stand_in(study, name):
        found.append(STAND_IN)
    if checksum in (ours.lossy_copy, papers.lossy_copy):
        found.append(LOSSY)
    if study.training_for(name) != papers.training or study.tuning or study.selection or study.training_by_method:
        found.append("other training settings")
    if study.sample_size and study.sample_size < rows:
        found.append(f"n = {study.sample_size}")
    if study.changes:
        found.append(spell_all(study.changes))
    if study.given_prior != "true":
        found.append(f"prior {study.given_prior}")
    if study.labelling != "random":
        found.append(f"{study.labelling} positives labeled")
    return found
