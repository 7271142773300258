"""A split of a dataset, whose matrices every sample, labelling and method on it shares."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from pulab.core.data import Shape
from pulab.tables.preprocessing import Preprocessor

if TYPE_CHECKING:
    from pulab.tables.columns.layout import Layout
    from pulab.tables.new_rows import FittedColumns


class Split:
    """A dataset's features, preprocessed for one split into training and test rows.

    `columns` are a table's, of which some are `categorical`, or embeddings if that is None.

    Embeddings may be a mapped file: on a CPU, batches are read from it and no copy is made.
    """

    def __init__(
        self,
        columns: np.ndarray,
        categorical: Sequence[int] | None,
        train: np.ndarray,
        test: np.ndarray,
        image_shape: Shape | None = None,
        read_layout: "Callable[[], Layout | None]" = lambda: None,
    ) -> None:
        self.columns = columns
        self.categorical = categorical
        self.train = train
        self.test = test
        self.image_shape = image_shape
        self.read_layout = read_layout  # of a table's columns
        self.preprocessors: dict[bool, Preprocessor] = {}  # of the `features` so far
        self._preprocessed: dict[bool, np.ndarray] = {}
        self._test_rows: dict[int, np.ndarray] = {}

    def features(self, compress_tails: bool = False) -> np.ndarray:
        """Return the features of all rows, with preprocessing fitted on the training split alone."""
        if self.categorical is None:
            return self.columns
        if compress_tails not in self._preprocessed:
            preprocessor = Preprocessor.fit(self.columns[self.train], self.categorical, compress_tails)
            self.preprocessors[compress_tails] = preprocessor
            preprocessor.check_size(len(self.columns))
            self._preprocessed[compress_tails] = preprocessor.transform(self.columns)
        return self._preprocessed[compress_tails]

    @cached_property
    def fitted_columns(self) -> "FittedColumns | None":
        """What a saved model must know of a table's columns."""
        from pulab.tables.new_rows import FittedColumns, ranges_of  # it needs scikit-learn, which is slow to import

        layout = self.read_layout()
        if not layout:
            return None
        ranges = ranges_of(self.columns[self.train], layout)
        return FittedColumns(width=len(layout.fields), names=layout.names, layout=layout, ranges=ranges)

    def test_rows(self, x: np.ndarray) -> np.ndarray:
        """Return the test rows of `x`.

        `x` is `columns` or `features`. Each time it is the same array, so that it goes to a GPU once.
        """
        if id(x) not in self._test_rows:
            test = self.test
            is_one_block = test[-1] - test[0] + 1 == len(test)  # as a dataset's own test split is; it needs no copy
            self._test_rows[id(x)] = x[test[0] : test[-1] + 1] if is_one_block else x[test]
        return self._test_rows[id(x)]
