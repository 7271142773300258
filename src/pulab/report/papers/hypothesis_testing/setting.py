"""The running example of the paper."""

from typing import Any

PRIOR = 0.2
LABELED_SHARE = 0.05
INFORMATION = 0.053
ROWS = 1000
TEST: dict[str, Any] = {"df": 9, "alpha": 0.01}
PU: dict[str, Any] = {"prior": PRIOR, "scenario": "ss"}
