"""Tables 1 and 2, and the formulas against simulation."""

from collections.abc import Callable
from functools import partial
from itertools import product

from pulab._support.text_tables import Table
from pulab.core.scenarios import SCENARIOS, Scenario, kappa
from pulab.inference import labels_needed, power, sample_size
from pulab.inference.simulation import Population
from pulab.report.papers.hypothesis_testing.setting import LABELED_SHARE, PRIOR, PU, TEST

EFFECTS = {"Small": 0.1, "Medium": 0.3, "Large": 0.5}
POWERS = (0.7, 0.8, 0.9, 0.95, 0.99)
REPEATS = 100_000
# Prior, rows, labeled share. In the last, κ is so small that only a strong effect can be found.
DESIGNS = [
    (0.2, 400, 0.05),
    (0.2, 1000, 0.05),
    (0.2, 2000, 0.05),
    (0.2, 6000, 0.05),
    (0.5, 1000, 0.4),
    (0.8, 6000, 0.08),
]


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
    rows = [_simulated(scenario, *design) for scenario, design in product(SCENARIOS, DESIGNS)]
    header = ["Scenario", "π", "Rows", "Labeled share", "Smallest expected count", "Type I error", "Error of power"]
    caption = (
        f"The formulas against {REPEATS} simulated tables each, for α = 0.01 and df = 9. The error of power is "
        "the predicted minus the simulated power, at the worst of six effects."
    )
    return Table(caption, header, rows, stubs=4, grouped=True)


def _simulated(scenario: Scenario, prior: float, n: int, share: float) -> list[str]:
    # From an effect far too small for these rows to one that they nearly always find.
    effects = [noncentrality / (2 * n * kappa(prior, share, scenario)) for noncentrality in (3, 8, 12, 16, 24, 40)]
    populations = [Population(1, prior), *(Population.with_information(effect, prior) for effect in effects)]
    type_one, *found = (p.rejection_rate(n, TEST["alpha"], share, scenario, repeats=REPEATS) for p in populations)
    terms = {"n": n, "labeled_share": share, "scenario": scenario, "prior": prior, **TEST}
    error = max((power(information=i, **terms) - rate for i, rate in zip(effects, found, strict=True)), key=abs)
    count = min(population.smallest_expected(n, share, scenario) for population in populations)
    return [scenario, f"{prior:g}", str(n), f"{share:g}", f"{count:.1f}", f"{type_one:.4f}", f"{error:+.3f}"]
