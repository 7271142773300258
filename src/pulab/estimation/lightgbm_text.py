"""LightGBM's text format of a model, read as pulab's own trees. A saved model then needs no LightGBM."""

import numpy as np

from pulab.training.networks.trees import LEAF, NO_SPANS, CategoryTrees, Trees

IS_CATEGORICAL = 1  # a bit of a split's `decision_type`


def trees_from_text(text: str, levels: np.ndarray, spans: np.ndarray = NO_SPANS) -> CategoryTrees:
    """Parse a LightGBM model.

    The model's last features are those codes that `with_codes` gives for `levels` and `spans`.
    """
    codes = np.append(levels, np.diff(spans)).max(initial=0) + 1
    trees = []
    sets: list[np.ndarray] = []
    for block in text.partition("\nend of trees")[0].split("\nTree=")[1:]:
        fields = dict(line.split("=") for line in block.splitlines()[1:] if line)
        trees.append(_nodes(fields, first_set=len(sets)))
        words, starts = _read(fields, "cat_threshold", "<u4"), _read(fields, "cat_boundaries")
        for bits in np.split(words, starts[1:])[:-1]:
            sets.append(np.unpackbits(bits.view(np.uint8), count=codes, bitorder="little"))
    summed = Trees.mean_of(trees, threshold=0).scaled(len(trees))
    return CategoryTrees(*summed, levels, np.array(sets, bool).reshape(-1, codes), spans)


def _nodes(fields: dict[str, str], first_set: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The splits, and then the leaves. LightGBM numbers a leaf from −1 down."""
    leaves = _read(fields, "leaf_value", float)
    children = np.column_stack([_read(fields, "left_child"), _read(fields, "right_child")])
    threshold = _read(fields, "threshold", float) + first_set * (_read(fields, "decision_type") & IS_CATEGORICAL)
    return (
        np.append(_read(fields, "split_feature"), np.full(len(leaves), LEAF)),
        np.append(threshold, leaves),
        np.vstack([np.where(children < 0, len(children) + ~children, children), np.zeros((len(leaves), 2), int)]),
    )


def _read(fields: dict[str, str], name: str, kind: type | str = int) -> np.ndarray:
    return np.array(fields.get(name, "").split(), kind)
