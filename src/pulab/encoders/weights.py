"""Refuse a model whose checkpoint does not fill it: transformers would draw the missing weights at random."""

from collections.abc import Iterable

from pulab.errors import listing

# No embedding reads these.
UNUSED = ("pooler.", "num_batches_tracked", "mask_token")


def check_loaded(model: object, missing_keys: Iterable[str]) -> None:
    missing = sorted(key for key in missing_keys if not any(part in key for part in UNUSED))
    if missing:
        raise ValueError(
            f"its files lack {len(missing)} weights of a {type(model).__name__}, which would be random; "
            f"save it with save_pretrained. They include {listing(missing[:1])}"
        )
