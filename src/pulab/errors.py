"""The error for faults that the user can correct, and how its message names a setting."""

from collections.abc import Iterable
from difflib import get_close_matches
from typing import Any, NamedTuple

LONGEST_VALUE = 120  # characters, of one value in a message


class Key(NamedTuple):
    """A setting within a message: alone it is a mention, and with a value it is the advice to set that."""

    name: str
    value: Any = None


class Spelling:
    """How a front end writes a setting. This is a config file's way; the command line and Python have their own."""

    def name(self, name: str) -> str:
        return name

    def mention(self, name: str) -> str:
        return repr(name)

    def advice(self, key: Key) -> str:
        match key:
            case Key("ignore"):
                return f"list it under {self.mention('ignore')}"
            case Key("types", column):
                return f"set types: {{{column!r}: category}}"
            case Key("encoders", kind):
                return f"set encoders: {{{kind}: FOLDER}}"
        choices = key.value if isinstance(key.value, list) else [key.value]
        return "set " + " or ".join(self.assignment(key.name, choice) for choice in choices)

    def assignment(self, name: str, value: object) -> str:
        return f"{name}: {value}"


class Message:
    """Text with settings in it. `key` is the setting that it is about, and is put in front."""

    def __init__(self, *parts: str | Key, key: str | None = None) -> None:
        self.parts = parts
        self.key = key

    def __str__(self) -> str:
        return self.spell(Spelling())

    def spell(self, spelling: Spelling) -> str:
        def spelled(part: str | Key) -> str:
            if isinstance(part, str):
                return part
            return spelling.mention(part.name) if part.value is None else spelling.advice(part)

        text = "".join(map(spelled, self.parts))
        return f"{spelling.name(self.key)}: {text}" if self.key else text


class InputError(ValueError):
    """A fault in the config or the data. The message names the cause and the remedy.

    The commands show it without a traceback.

    Parameters
    ----------
    *parts : str
        The pieces of the message.
    key : str, optional
        The setting at fault. By default it is the first that the message names.
    value : object, optional
        That setting's value.

    Examples
    --------
    >>> from pulab import InputError, sample_pu
    >>> try:
    ...     sample_pu([1, 0], scenario="ss", c=2)
    ... except InputError as error:
    ...     print(error)
    c must be in (0, 1], got 2
    """

    def __init__(self, *parts: str | Key, key: str | None = None, value: Any = None) -> None:
        self.message = Message(*parts, key=key)
        named = next((part for part in parts if isinstance(part, Key)), None)
        self.key, self.value = named if named and not key else (key, value)
        super().__init__(str(self.message))

    def spelled(self, spelling: Spelling) -> "InputError":
        """The same error in another front end's words."""
        self.args = (self.message.spell(spelling),)
        return self


class DataWarning(UserWarning):
    """What a data check found. A command writes the settings in its `finding` as flags."""

    def __init__(self, text: str, finding: Message | None = None) -> None:
        super().__init__(text)
        self.finding = finding


class FitWarning(UserWarning):
    """What a fit cannot know, or what in its data does not fit its assumptions."""


def suggest(word: object, choices: Iterable[str]) -> str:
    """Name the nearest valid value, or all of them if none is near."""
    by_lowercase = {choice.lower(): choice for choice in choices}
    nearest = get_close_matches(str(word).lower(), by_lowercase, n=1, cutoff=0.5)
    if nearest:
        return f"did you mean {by_lowercase[nearest[0]]!r}?"
    return f"choose from {listing(by_lowercase.values())}"


def listing(values: Iterable[object], most: int = 25) -> str:
    shown = [text if len(text) <= LONGEST_VALUE else f"{text[:LONGEST_VALUE]}…" for text in map(repr, values)]
    return ", ".join(shown[:most]) + (f" and {len(shown) - most} more" if len(shown) > most else "")


def first_line(error: BaseException) -> str:
    """Shorten another library's error to fit inside one of ours."""
    return (str(error).strip().splitlines() or [type(error).__name__])[0][:200]
