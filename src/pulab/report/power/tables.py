"""Tables 1 and 2, and the formulas against simulation."""

from collections.abc import Callable
from functools import partial
from itertools import product

from pulab.inference import labels_needed, power, sample_size
from pulab.inference.simulation import Population
from pulab.report.formats import Table
from pulab.report.power.setting import LABELED_SHARE, PRIOR, PU, TEST
from pulab.scenarios import SCENARIOS

EFFECTS = {"Small": 0.1, "Medium": 0.3, "Large": 0.5}
POWERS = (0.7, 0.8, 0.9, 0.95, 0.99)
REPEATS = 100_000


def supervised_rows() -> Table:
    return _by_power("Rows needed with full labels", sample_size)


def pu_rows() -> Table:
    caption = f"Rows needed in single-sample data with π = {PRIOR} and a labeled share of {LABELED_SHARE}"
    return _by_power(caption, partial(sample_size, labeled_share=LABELED_SHARE, **PU))


def labels() -> Table:
    caption = f"Labels needed among 5000 rows of single-sample data with π = {PRIOR}"
    return _by_power(caption, partial(labels_needed, n=5000, **PU))


def _by_power(caption: str, size: Callable[..., object]) -> Table:
    rows = [[f"{p:.2f}", *(str(size(w=w, power=p, **TEST)) for w in EFFECTS.values())] for p in POWERS]
    return Table(f"{caption}, for df = 9, α = 0.01 and w = 0.1, 0.3 and 0.5.", ["Power", *EFFECTS], rows)


def simulation() -> Table:
    rows = []
    designs = [(400, 0.05), (1000, 0.05), (2000, 0.05), (2000, 0.15), (6000, 0.05), (20_000, 0.05)]
    for scenario, (n, share) in product(SCENARIOS, designs):
        pu = {"n": n, "labeled_share": share, "scenario": scenario, "prior": PRIOR, **TEST}
        # Effects from far too small for these rows to more than enough.
        effects = [effect for k in (0.1, 0.25, 0.5, 0.75, 1, 1.5) if (effect := k * 4 / (n * share)) < 0.3]
        populations = [Population(noise=1), *map(Population.with_information, effects)]
        type_one, *found = (p.rejection_rate(n, TEST["alpha"], share, scenario, repeats=REPEATS) for p in populations)
        error = max((power(information=i, **pu) - rate for i, rate in zip(effects, found, strict=True)), key=abs)
        count = min(population.smallest_expected(n, share, scenario) for population in populations)
        rows.append([scenario, str(n), f"{share:g}", f"{count:.1f}", f"{type_one:.4f}", f"{error:+.3f}"])
    header = [
        "Scenario",
        "Rows",
        "Labeled share",
        "Smallest expected count",
        "Type I error",
        "Predicted less simulated power",
    ]
    caption = (
        f"The formulas against {REPEATS} simulated tables each, for α = 0.01, df = 9 and π = {PRIOR}. "
        "The last column is the largest difference over six effects."
    )
    return Table(caption, header, rows, stubs=3, grouped=True)
