"""Datasets whose labels nobody simulated. `s` is the label as it was observed, and `y` the truth.

docs/datasets.md has their sources and definitions.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from pulab.datasets.sources.adapters._frames import read_r, tables

TEST_SHARE = 0.3
TRANSITS = """koi_period koi_depth koi_duration koi_impact koi_incl koi_sma koi_dor koi_ror koi_prad koi_teq koi_steff
koi_slogg koi_srad""".split()  # noqa: SIM905
# No blood pressure and no medication, which define the truth.
HEALTH = """svy_year demo_age_years demo_gender demo_race demo_pregnant cc_smoke cc_bmi cc_diabetes cc_ckd cc_acr
cc_egfr cc_hba1c cc_cvd_mi cc_cvd_chd cc_cvd_stroke cc_cvd_hf""".split()  # noqa: SIM905
LIKED = 4  # stars of 5
OF_A_SITE = ["siteid", "spid", "x", "y", "occ", "group"]  # the other columns describe its environment


def kepler(folder: Path) -> dict[str, pa.Table]:
    """The objects of 2013 with their status in 2025. A star's objects stay on one side."""
    then, later = (pd.read_csv(folder / f"{year}.csv", comment="#") for year in (2013, 2025))
    status = then["kepoi_name"].map(later.set_index("kepoi_name")["koi_disposition"])
    objects = then[TRANSITS].assign(
        n_koi=then.groupby("kepid")["kepid"].transform("size"),
        s=then["koi_disposition"] == "CONFIRMED",
        y=status.map({"CONFIRMED": 1, "FALSE POSITIVE": 0}),
        meta_star=then["kepid"],
    )
    stars = np.random.RandomState(0).permutation(np.unique(then["kepid"]))
    is_test = then["kepid"].isin(stars[: int(TEST_SHARE * len(stars))])
    return tables(train=objects[~is_test], test=objects[is_test])


def nhanes_hypertension(folder: Path) -> dict[str, pa.Table]:
    """Read the NHANES survey as PU data on hypertension.

    A person is labeled who reports a diagnosis, and positive also if the exam finds one.
    """
    survey = read_r(folder / "nhanes_data.rda")["nhanes_data"]
    survey = survey[survey["svy_subpop_htn"] == 1]
    is_aware = survey["htn_aware"] == "Yes"
    people = survey[HEALTH].assign(s=is_aware, y=is_aware | (survey["htn_jnc7"] == "Yes"))
    people = people.astype(dict.fromkeys(people.select_dtypes("category"), "string"))
    order = np.random.RandomState(0).permutation(len(people))
    test, train = map(np.sort, np.split(order, [int(TEST_SHARE * len(people))]))
    return tables(train=people.iloc[train], test=people.iloc[test])


def coat(folder: Path) -> dict[str, pa.Table]:
    """Every pair of a user and a coat. Users chose what to rate in the first matrix, and not in the second."""
    chosen, assigned = (np.loadtxt(folder / f"{split}.ascii").ravel() for split in ("train", "test"))
    users, items = (_described(folder, side) for side in ("user", "item"))
    pairs = users.merge(items, how="cross")
    pairs = pairs[[*pairs.columns.drop(["user", "item"]), "user", "item"]].assign(s=chosen >= LIKED)
    return tables(train=pairs, test=pairs.assign(y=assigned >= LIKED)[assigned > 0])


def _described(folder: Path, side: str) -> pd.DataFrame:
    """Read categories from one-hot columns with names such as "color:blue"."""
    names = (folder / f"{side}_features_map.txt").read_text("utf-8").splitlines()
    flags = pd.DataFrame(np.loadtxt(folder / f"{side}_features.ascii", int), columns=names)
    described = pd.from_dummies(flags, sep=":").add_prefix(f"{side}_")
    return described.assign(**{side: [f"{side[0]}{number}" for number in range(len(flags))]})


def bc5cdr(folder: Path) -> dict[str, pa.Table]:
    """A token on each line, with the annotators' tag and the dictionary's match."""

    def tokens(split: str) -> Iterator[tuple[str, bool, bool]]:
        for line in (folder / f"{split}.txt").read_text("utf-8").splitlines():
            if line.strip():
                word, tag, match = line.split()
                yield word, match != "0", tag != "O"

    return tables(**{split: pd.DataFrame(tokens(split), columns=["word", "s", "y"]) for split in ("train", "test")})


def species(folder: Path, name: str) -> dict[str, pa.Table]:
    """Read one species' sightings with random background sites, and an independent survey."""
    sightings = read_r(folder / "presence.rds")
    return _against_survey(folder, name, sightings, read_r(folder / "background.rds"))


def species_target_group(folder: Path, name: str) -> dict[str, pa.Table]:
    """The same beside the sites where any species of its group was seen, which share the bias of its sightings."""
    sightings = read_r(folder / "presence.rds")
    of_group = sightings[sightings["group"].isin(sightings["group"][sightings["spid"] == name])]
    return _against_survey(folder, name, sightings, of_group.drop_duplicates(["x", "y"]))


def _against_survey(folder: Path, name: str, sightings: pd.DataFrame, background: pd.DataFrame) -> dict[str, pa.Table]:
    sites, survey = (read_r(folder / f"{part}.rds") for part in ("sites", "survey"))
    environment = background.columns.drop(OF_A_SITE)
    seen = sightings[sightings["spid"] == name]
    train = pd.concat([seen[environment].assign(s=True), background[environment].assign(s=False)])
    truth = sites["siteid"].map(survey.set_index("siteid")[name])
    return tables(train=train, test=sites[environment].assign(y=truth))
