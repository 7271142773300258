"""The label column: which rows are positive."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pulab.errors import InputError, listing
from pulab.tables.readers import RawTable
from pulab.tables.readers.raw import fold, spelled

# YAML turns all of these into booleans, so a config cannot tell them apart.
TRUTHS = {"true": "1", "yes": "1", "on": "1", "false": "0", "no": "0", "off": "0"}
INTEGER = re.compile(r"([+-]?\d{1,30})([.,]0+)?")


def class_key(name: str) -> str:
    """Normalise a class's name, so that 1, 1.0, "1", Yes and TRUE are the same."""
    folded = fold(name)
    match = INTEGER.fullmatch(folded)
    return str(int(match[1])) if match else TRUTHS.get(folded, folded)


@dataclass(frozen=True)
class Classes:
    place: str  # the file and the column
    names: list[str]  # as they are first spelled; "" for an empty cell
    codes: np.ndarray  # each row's place in `names`
    numbered: Sequence[str] = ()  # the names that the numbers 0, 1, … stand for

    @classmethod
    def read(cls, table: RawTable, label: str, numbered: Sequence[str] = ()) -> Self:
        label = table.find(label)
        cells = table[label]
        place = f"{table}, column {label!r}"
        if pa.types.is_dictionary(cells.type):
            cells = cells.cast(cells.type.value_type)
        if pa.types.is_nested(cells.type):
            raise InputError(f"{place}: it holds {cells.type}; give each row one class")
        if pa.types.is_null(cells.type) or pa.types.is_float16(cells.type):
            cells = cells.cast(pa.float64())
        distinct = cells.unique()
        spellings = list(map(spelled, distinct.to_pylist()))
        rows = pc.index_in(cells, distinct).to_numpy()

        stated = table.class_names.get(label, ())
        numbered = numbered or stated
        if numbered:
            by_number = {str(number): name for number, name in enumerate(numbered)}
            are_numbers = bool(stated) and (pa.types.is_integer(cells.type) or set(spellings) <= {"", *by_number})
            if are_numbers or not set(spellings) <= {"", *numbered}:
                spellings = [by_number.get(class_key(s), s) if INTEGER.fullmatch(s) else s for s in spellings]
            known = {"", *map(class_key, numbered)}
            for i, spelling in enumerate(spellings):
                if class_key(spelling) not in known:
                    problem = f"{spelling!r} is none of the classes {listing(numbered)}; correct it or 'classes'"
                    raise table.fault(label, int(np.argmax(rows == i)), problem)

        keys = list(map(class_key, spellings))
        names = dict(zip(keys[::-1], spellings[::-1], strict=True))
        places = {key: i for i, key in enumerate(sorted(names))}
        return cls(place, [names[key] for key in places], np.array([places[key] for key in keys])[rows], numbered)

    def rows_of(self, wanted: Sequence[str], key: str) -> np.ndarray:
        """Mark the rows of the classes that the config's `key` lists, by name or by number."""
        places = {class_key(name): i for i, name in enumerate(self.names)}
        by_number = {str(number): class_key(name) for number, name in enumerate(self.numbered)}
        chosen = []
        for name in wanted:
            meanings = {class_key(name), by_number.get(name, class_key(name))} & places.keys()
            if len(meanings) > 1:
                raise InputError(
                    f"in {self.place}, {name} is the name of one class and the number of another; "
                    "name them in words under 'classes'",
                    key=key,
                    value=name,
                )
            if not meanings:
                raise InputError(
                    f"{self.place} has no class {name!r}; it holds {listing(self.names)}", key=key, value=name
                )
            chosen.append(places[meanings.pop()])
        return np.isin(self.codes, chosen)

    @property
    def is_empty(self) -> np.ndarray:
        return (self.codes == 0) & (self.names[0] == "")

    def counts(self, rows: np.ndarray) -> dict[str, int]:
        return {self.names[code]: int(count) for code, count in enumerate(np.bincount(self.codes[rows])) if count}
