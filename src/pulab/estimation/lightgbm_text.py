"""LightGBM's text form of a model, read as pulab's own trees. A saved model then needs no LightGBM."""

import numpy as np

from pulab.training.networks.trees import LEAF, Trees

IS_CATEGORICAL = 1  # a bit of a split's `decision_type`
Nodes = tuple[np.ndarray, np.ndarray, np.ndarray]


def trees_from_text(text: str, numbers: np.ndarray, categories: list[np.ndarray]) -> Trees:
    """The model's features are the columns `numbers`, and then a code from 1 for each set of one-hot `categories`."""
    blocks = text.partition("\nend of trees")[0].split("\nTree=")[1:]
    fields = (dict(line.split("=") for line in block.splitlines()[1:] if line) for block in blocks)
    trees = [_nodes(tree, numbers, categories) for tree in fields]
    return Trees.mean_of(trees, threshold=0).scaled(len(trees))


def _nodes(tree: dict[str, str], numbers: np.ndarray, categories: list[np.ndarray]) -> Nodes:
    """A split by a set of levels becomes a chain of tests of their one-hot columns, which share its children."""

    def values(name: str, kind: type = int) -> list:
        return list(map(kind, tree.get(name, "").split()))

    words, starts = values("cat_threshold"), values("cat_boundaries")
    tests = []  # for each split: its columns, the largest value that fails, and where a row goes if it fails or passes
    splits = map(values, ("split_feature", "decision_type", "left_child", "right_child"))
    for feature, kind, left, right, threshold in zip(*splits, values("threshold", float), strict=True):
        if kind & IS_CATEGORICAL:
            start, end = starts[int(threshold)], starts[int(threshold) + 1]
            goes_left = sum(word << 32 * place for place, word in enumerate(words[start:end]))
            levels = categories[feature - len(numbers)].tolist()
            # A row with none of the levels fails all tests, so those are tested that go the other way.
            others = [column for code, column in enumerate(levels, 1) if (goes_left >> code ^ goes_left) & 1]
            tests.append((others, 0.5, *((left, right) if goes_left & 1 else (right, left))))
        else:
            tests.append(([numbers[feature]], threshold, left, right))

    first = np.cumsum([0, *(len(columns) for columns, *_ in tests)]).tolist()

    def place(child: int) -> int:
        return first[child] if child >= 0 else first[-1] + ~child  # the leaves come last

    nodes: list[tuple[int, float, int, int]] = []
    for columns, threshold, failed, passed in tests:
        for column in columns:
            nodes.append((column, threshold, place(failed) if column == columns[-1] else len(nodes) + 1, place(passed)))
    nodes += [(LEAF, score, 0, 0) for score in values("leaf_value", float)]
    table = np.array(nodes)
    return table[:, 0].astype(int), table[:, 1], table[:, 2:].astype(int)
