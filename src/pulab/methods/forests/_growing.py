"""Grow one tree of PU Extra Trees. Each row has a weight among the positives, π/n_L or 0, and one in M, 1/n_M or 0."""

import math

import numpy as np

from pulab._support.compiling import compiled
from pulab.training.networks.trees import LEAF

PULLED_IN = 0.4  # of the gap between a feature's outermost values and the next


@compiled()
def impurity(positive: float, population: float, is_logistic: bool) -> float:
    if positive <= 0 or positive >= population * (1 - 1e-12):
        return 0.0
    v = positive / population
    return -population * (v * math.log(v) + (1 - v) * math.log(1 - v)) if is_logistic else 4 * population * v * (1 - v)


@compiled()
def grow(
    columns: np.ndarray,
    positive: np.ndarray,
    population: np.ndarray,
    is_logistic: bool,
    smallest_node: int,
    cuts: int,
    rng: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The nodes' features, values and children, as `Trees` has them. `columns` has a row for each feature."""
    most_nodes = 2 * len(positive)
    feature = np.full(most_nodes, LEAF)
    value = np.zeros(most_nodes)
    children = np.zeros((most_nodes, 2), np.int64)
    features = np.arange(len(columns))
    waiting = [(0, np.arange(len(positive)), np.zeros(len(columns), np.bool_))]
    nodes = 1
    while waiting:
        node, rows, is_constant = waiting.pop()
        own_positive = positive[rows]
        own_population = population[rows]
        if len(rows) > smallest_node and impurity(own_positive.sum(), own_population.sum(), is_logistic) > 0:
            feature[node], value[node] = _best_split(
                columns, features, is_constant, rows, own_positive, own_population, is_logistic, cuts, rng
            )
        if feature[node] == LEAF:
            excess = 2 * own_positive.sum() - own_population.sum()  # above 0 where v > ½
            value[node] = rng.integers(0, 2) if abs(excess) < 1e-12 else (1 if excess > 0 else 0)
            continue
        goes_left = columns[feature[node]][rows] <= value[node]
        children[node] = nodes, nodes + 1
        waiting.append((nodes, rows[goes_left], is_constant.copy()))
        waiting.append((nodes + 1, rows[~goes_left], is_constant))
        nodes += 2
    return feature[:nodes].copy(), value[:nodes].copy(), children[:nodes].copy()


@compiled()
def _best_split(
    columns: np.ndarray,
    features: np.ndarray,
    is_constant: np.ndarray,
    rows: np.ndarray,
    positive: np.ndarray,
    population: np.ndarray,
    is_logistic: bool,
    cuts: int,
    rng: np.random.Generator,
) -> tuple[int, float]:
    """Find the best of a node's random splits.

    `features` is shuffled as far as it is read. The feature is `LEAF` if none varies. `is_constant` marks the
    features that were found not to vary, so that the node's descendants need not read them again.
    """
    best = LEAF, 0.0
    lowest = np.inf
    wanted = math.ceil(math.sqrt(len(features)))
    values = np.empty(len(rows), columns.dtype)
    for i in range(len(features)):
        j = i + int(rng.random() * (len(features) - i))
        features[i], features[j] = features[j], features[i]
        if is_constant[features[i]]:
            continue
        low, high = _range_of_cuts(columns[features[i]], rows, values)
        is_constant[features[i]] = low == high == values[0]
        if not low < high:
            continue
        for _ in range(cuts):
            cut = low + (high - low) * rng.random()
            after = _impurity_after(values, cut, positive, population, is_logistic)
            if after < lowest:
                lowest = after
                best = features[i], cut
        wanted -= 1
        if not wanted:
            break
    return best


@compiled()
def _range_of_cuts(column: np.ndarray, rows: np.ndarray, values: np.ndarray) -> tuple[float, float]:
    """Gather the rows' `values`, and return the lowest and the highest cut between them."""
    lowest = highest = float(column[rows[0]])
    for i in range(len(rows)):
        values[i] = column[rows[i]]
        lowest = min(lowest, values[i])
        highest = max(highest, values[i])
    second_lowest = highest
    second_highest = lowest
    for value in values:
        second_lowest = min(second_lowest, value if value > lowest else highest)
        second_highest = max(second_highest, value if value < highest else lowest)
    return lowest + PULLED_IN * (second_lowest - lowest), highest - PULLED_IN * (highest - second_highest)


@compiled()
def _impurity_after(
    values: np.ndarray, cut: float, positive: np.ndarray, population: np.ndarray, is_logistic: bool
) -> float:
    left_positive = left_population = right_positive = right_population = 0.0
    for i in range(len(values)):
        right = int(values[i] > cut)  # a factor, since a branch would be mispredicted half of the time
        left_positive += (1 - right) * positive[i]
        left_population += (1 - right) * population[i]
        right_positive += right * positive[i]
        right_population += right * population[i]
    if left_positive + left_population == 0 or right_positive + right_population == 0:  # no cut fits between them
        return np.inf
    left = impurity(left_positive, left_population, is_logistic)
    return left + impurity(right_positive, right_population, is_logistic)
