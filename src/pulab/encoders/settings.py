"""Which models turn texts and images into features, and how."""

from pathlib import Path
from typing import Any, Literal, Self

from pydantic import model_validator

from pulab._support.schema import BadKey, Count, Documented, Section

PIXELS = "pixels"  # in place of a model


class Encoder(Documented):
    model: str

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, given: Any) -> Any:
        return {"model": given} if isinstance(given, str) else given

    @property
    def is_pixels(self) -> bool:
        return self.model == PIXELS

    @property
    def name(self) -> str:
        """The hub id, or a folder's own name: records hold no paths."""
        return Path(self.model).resolve().name if Path(self.model).is_dir() and not self.is_pixels else self.model


class TextEncoder(Encoder):
    model: str = "sentence-transformers/all-MiniLM-L6-v2"
    """A sentence-transformers model, or a transformers model, whose tokens are averaged."""
    long_texts: Literal["cut", "windows"] = "cut"
    """A text past the model's limit is `cut` there, or is the mean of its `windows`, as in the `safe` protocol."""


class ImageEncoder(Encoder):
    model: str = "MBZUAI/swiftformer-xs"
    """A transformers model. Its last hidden state is used. `pixels` keeps the images as they are, from 0 to 1, for a
    convolutional network."""
    size: Count | None = None
    """Resize every image to this many pixels a side. By default the model's own."""
    pooling: Literal["flatten", "mean"] = "flatten"
    """`flatten`, or `mean` over positions."""

    @model_validator(mode="after")
    def _check_pooling(self) -> Self:
        if self.is_pixels and self.pooling != "flatten":
            raise BadKey("pooling", "raw pixels are not pooled; remove this key")
        return self


class Encoders(Section):
    text: TextEncoder = TextEncoder()
    image: ImageEncoder = ImageEncoder()

    def of(self, kind: str) -> Encoder | None:
        return {"text": self.text, "image": self.image}.get(kind)

    def gives_pixels(self, kind: str) -> bool:
        """Say whether the features of this kind of data are raw pixels."""
        return kind == "image" and self.image.is_pixels
