"""A dataset's entry in the catalog."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from pulab._support.schema import BadKey, Count, Number, OneOrMore, Section
from pulab.core.settings import Training
from pulab.tables.readers.options import ColumnName, Reading, Scalar

SOURCES = ("path", "hub", "archive", "openml", "bundled")
# The keys of an entry that say nothing of how its data is read.
ANNOTATIONS = {"title", "training", "lossy_copy"}
HUB_FILE = re.compile(
    r"https://(?:huggingface|hf)\.co/datasets/(?P<repository>[^/]+/[^/]+)/resolve/(?P<revision>[^/]+)/(?P<file>[^?]+).*"
)
SplitName = Literal["train", "test"]


def _class_name(value: Any) -> Any:
    if value is None:
        raise ValueError("YAML reads this class as nothing; put it in quotes")
    return value if isinstance(value, list | dict) else str(value).lower() if isinstance(value, bool) else str(value)


def _by_split(value: Any) -> Any:
    places = {"train": value} if isinstance(value, str | Path) else value
    if not isinstance(places, dict):
        return value
    if "train" not in places:
        raise ValueError("needs a 'train' key")
    return {split: str(place) if isinstance(place, Path) else place for split, place in places.items()}


Classes = Annotated[tuple[Annotated[str, BeforeValidator(_class_name, json_schema_input_type=Scalar)], ...], OneOrMore]
BySplit = Annotated[dict[SplitName, str], BeforeValidator(_by_split, json_schema_input_type=str | dict[SplitName, str])]


class Expected(Section):
    """A published description of the training split."""

    rows: Count
    prior: Number = Field(gt=0, lt=1)


class Entry(Reading):
    title: ColumnName | None = None
    """The name in tables and figures."""
    kind: Literal["tabular", "text", "image"]
    """`tabular`, `text` or `image`."""

    path: BySplit | None = None
    """Source: a file or a folder, or `{train: …, test: …}`."""
    hub: str | None = None
    """Source: a hub dataset."""
    archive: BySplit | None = None
    """Source: the address of a zip or tar archive, or `{train: …, test: …}`."""
    openml: Count | None = None
    """Source: the id of a table on OpenML, such as `44`. Its target column is the label."""
    bundled: Literal["wine", "digits", "breast_cancer"] | None = None
    """Source: `wine`, `digits` or `breast_cancer`."""
    subset: str | None = None
    """The part of a `hub` dataset, where it has several."""
    file: str | None = None
    """One file of a `hub` dataset."""
    revision: ColumnName | None = None
    """A commit, tag or branch, for `hub` or for an `archive` on the hub. By default the newest. `study.json` and the
    report record the commit that was used."""
    folder: str | None = None
    """Where the data lies inside a path or an archive."""
    adapter: Literal["hate_speech18"] | None = None
    """The reader of one special layout: `hate_speech18`."""
    rename: dict[ColumnName, ColumnName] = Field(default_factory=dict)
    """`{name in the file: name to use}`."""
    use_test_split: bool = True
    """`false` ignores the source's test split. Without one, each seed cuts the rows 80/20."""

    features: Annotated[tuple[ColumnName, ...], OneOrMore, Field(min_length=1)] | None = None
    """The columns to use. By default all others for a table, but for ids and empty ones; else
    the only other one, or `text` or `image`."""
    ignore: Annotated[tuple[ColumnName, ...], OneOrMore] = ()
    """Columns to leave out."""
    label: ColumnName = "label"
    """The column of true classes."""
    group: ColumnName | None = None
    """A column such as a patient or a site, whose rows no split parts. It is no feature, unless `features` names it."""
    classes: Classes = ()
    """All classes' names, in the order of their numbers. Any other value is then an error."""
    positive: Classes = Field(min_length=1)
    """The positive classes. All others are negative."""
    drop: Classes = ()
    """Classes to leave out, after the split. `""` is an empty label."""

    expect: Expected | None = None
    """`{rows: …, prior: …}` of the training split, checked before any training. `null` turns a built-in check off."""
    lossy_copy: ColumnName | None = None
    """The checksum, as in `study.json`, of a recompressed copy of one of the paper's datasets. Results on it are
    marked."""
    training: Training = Training()
    """This dataset's training settings."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if sum(getattr(self, source) is not None for source in SOURCES) != 1:
            raise ValueError(f"give exactly one source: {', '.join(SOURCES)}")
        for key in ("subset", "file"):
            if getattr(self, key) and not self.hub:
                raise BadKey(key, "applies only to a 'hub' source")
        if self.revision and not (self.hub or any(map(HUB_FILE.fullmatch, (self.archive or {}).values()))):
            raise BadKey("revision", "applies only to a 'hub' source, or to an 'archive' on the hub")
        for key in ("folder", "adapter"):
            if getattr(self, key) and not (self.path or self.archive):
                raise BadKey(key, "applies only to a 'path' or an 'archive' source")
        if self.kind != "tabular" and len(self.features or ()) > 1:
            raise BadKey("features", f"{self.kind} data has one feature column")
        if self.label in (self.features or ()):
            raise BadKey("features", f"holds the label column {self.label!r}; remove it")
        return self

    @property
    def reading(self) -> dict[str, Any]:
        """The keys that decide what is read, where they are not at their default."""
        return self.model_dump(mode="json", exclude=ANNOTATIONS, exclude_defaults=True)

    @property
    def label_names(self) -> list[str]:
        """What a file may call the label column."""
        return [*(old for old, new in self.rename.items() if new == self.label), self.label]

    def read_from(self, folder: Path) -> Self:
        """The same dataset, supplied on disk."""
        details = (*SOURCES, "subset", "file", "revision", "folder", "adapter")
        return self.model_copy(update={**dict.fromkeys(details), "path": {"train": str(folder)}})
