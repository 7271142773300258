"""Power and non-centrality λ of a test whose statistic is χ² distributed. Both take arrays."""

from typing import Any

import numpy as np
from scipy import special


def power_at(noncentrality: Any, df: int, alpha: float) -> Any:
    return 1 - special.chndtr(special.chdtri(df, alpha), df, np.minimum(noncentrality, 1e8))


def noncentrality_for(power: Any, df: int, alpha: float) -> Any:
    return special.chndtrinc(special.chdtri(df, alpha), df, 1 - power)
