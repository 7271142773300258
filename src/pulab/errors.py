"""The error for faults that the user can mend."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """Bad config or data. The message names the cause and the fix, and is shown without a traceback."""


def suggest(word: object, choices: Iterable[str]) -> str:
    """Name the nearest valid value, or all of them if none is near."""
    by_lowercase = {choice.lower(): choice for choice in choices}
    nearest = get_close_matches(str(word).lower(), by_lowercase, n=1, cutoff=0.5)
    if nearest:
        return f"did you mean {by_lowercase[nearest[0]]!r}?"
    return f"choose from {listing(by_lowercase.values())}"


def listing(values: Iterable[object], most: int = 25) -> str:
    shown = [repr(value) for value in values]
    return ", ".join(shown[:most]) + (f" and {len(shown) - most} more" if len(shown) > most else "")


def first_line(error: BaseException) -> str:
    """Shorten another library's error to fit inside one of ours."""
    return (str(error).strip().splitlines() or [type(error).__name__])[0][:200]
