"""How a study leaves the paper's protocol on one of the paper's datasets."""

from collections.abc import Iterable

from pulab.datasets.paper import DATASETS, fingerprint
from pulab.encoders.settings import Encoders
from pulab.encoders.signature import known_model
from pulab.study.config.study import Study
from pulab.study.config.sweep import spell_all

SUBSTITUTE = "stand-in encoder"
LOSSY = "lossy copy"
# These mark inputs that are not the paper's, with their names in a table. Such cells count in no agreement figure.
MARKS = {SUBSTITUTE: "stand-in", LOSSY: "lossy"}


def marks(departures: Iterable[str]) -> set[str]:
    return MARKS.keys() & departures


def is_comparable(departures: Iterable[str]) -> bool:
    """Whether runs with these departures say anything about the paper's numbers. Its text says n = 1000."""
    return {*departures} <= {*MARKS, "n = 1000"}


def in_papers_order(names: Iterable[str]) -> list[str]:
    """The paper's datasets as its tables list them, and then the others as they are given."""
    given = dict.fromkeys(names)
    return list(dict.fromkeys([*(name for name in DATASETS if name in given), *given]))


def has_substitute(study: Study, name: str, model_checksum: str = "") -> bool:
    """Check whether a dataset's encoder differs from the paper's.

    The paper's model is known by its id on the hub or, in a folder, by its checksum.
    """
    if name not in DATASETS:
        return False
    ours = study.encoders.of(study.catalog[name].kind)
    papers = Encoders().of(DATASETS[name].kind)
    if not (ours and papers):
        return False
    is_same_model = papers.model in (ours.name, known_model(model_checksum))
    others = {"model", "long_texts"}
    return not is_same_model or ours.model_dump(exclude=others) != papers.model_dump(exclude=others)


def departures(study: Study, name: str, rows: int, checksum: str = "", model_checksum: str = "") -> list[str]:
    """List how a dataset's runs depart from the paper's.

    The checksums are those of the data and of the encoder, once they are read.
    """
    if name not in DATASETS:
        return []
    ours = study.catalog[name]
    papers = DATASETS[name]
    found = []
    if fingerprint(ours) != papers.reading:
        found.append("another catalog entry")
    if has_substitute(study, name, model_checksum):
        found.append(SUBSTITUTE)
    if checksum in (ours.lossy_copy, papers.lossy_copy):
        found.append(LOSSY)
    is_safe = study.protocol_for(name) == "safe"
    if is_safe:
        found.append("the safe protocol")
    elif ours.kind == "text" and study.encoders.text.long_texts != "cut" and name not in study.recorded_datasets:
        found.append("long texts read whole")
    of_protocol = {"compress_tails"} if is_safe else set()
    has_own_training = study.training_for(name).model_dump(exclude=of_protocol) != papers.training.model_dump(
        exclude=of_protocol
    )
    if has_own_training or study.tuning or study.selection or study.training_by_method:
        found.append("other training settings")
    if study.sample_size and study.sample_size < rows:
        found.append(f"n = {study.sample_size}")
    if study.changes:
        found.append(spell_all(study.changes))
    if study.given_prior != "true":
        found.append(f"prior {study.given_prior}")
    if ours.prior:
        found.append(f"prior {ours.prior}")
    if study.threshold != "own":
        found.append("the prior's threshold")
    if study.labelling != "random":
        found.append(f"{study.labelling} positives labeled")
    return found
