"""A dataset's entry in the catalog."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from pulab._support.schema import BadKey, Count, Number, OneOrMore, Section
from pulab.core.settings import Training
from pulab.tables.readers.options import ColumnName, Reading

SOURCES = ("path", "hub", "archive", "openml", "bundled")
# The keys of an entry that say nothing of how its data is read.
ANNOTATIONS = {"title", "training", "lossy_copy"}
HUB_FILE = re.compile(
    r"https://(?:huggingface|hf)\.co/datasets/(?P<repository>[^/]+/[^/]+)/resolve/(?P<revision>[^/]+)/(?P<file>[^?]+).*"
)
Split = Literal["train", "test"]


def _class_name(value: Any) -> Any:
    if value is None:
        raise ValueError("YAML reads this class as nothing; put it in quotes")
    return value if isinstance(value, list | dict) else str(value).lower() if isinstance(value, bool) else str(value)


def _by_split(value: Any) -> Any:
    if isinstance(value, dict) and "train" not in value:
        raise ValueError("needs a 'train' key")
    return {"train": value} if isinstance(value, str) else value


Classes = Annotated[tuple[Annotated[str, BeforeValidator(_class_name)], ...], OneOrMore]
BySplit = Annotated[dict[Split, str], BeforeValidator(_by_split)]


class Expected(Section):
    """A published description of the training split."""

    rows: Count
    prior: Number = Field(gt=0, lt=1)


class Entry(Reading):
    title: ColumnName | None = None
    kind: Literal["tabular", "text", "image"]

    path: BySplit | None = None
    hub: str | None = None
    archive: BySplit | None = None
    openml: Count | None = None
    bundled: Literal["wine", "digits", "breast_cancer"] | None = None
    subset: str | None = None
    file: str | None = None
    revision: ColumnName | None = None
    folder: str | None = None
    adapter: Literal["hate_speech18"] | None = None
    rename: dict[ColumnName, ColumnName] = Field(default_factory=dict)
    use_test_split: bool = True

    features: Annotated[tuple[ColumnName, ...], OneOrMore, Field(min_length=1)] | None = None
    ignore: Annotated[tuple[ColumnName, ...], OneOrMore] = ()
    label: ColumnName = "label"
    classes: Classes = ()
    positive: Classes = Field(min_length=1)
    drop: Classes = ()

    expect: Expected | None = None
    lossy_copy: ColumnName | None = None  # a checksum
    training: Training = Training()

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
    def label_names(self) -> list[str]:
        """What a file may call the label column."""
        return [*(old for old, new in self.rename.items() if new == self.label), self.label]

    def read_from(self, folder: Path) -> Self:
        """The same dataset, supplied on disk."""
        details = (*SOURCES, "subset", "file", "revision", "folder", "adapter")
        return self.model_copy(update={**dict.fromkeys(details), "path": {"train": str(folder)}})
