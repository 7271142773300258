"""`pulab diagnose`: does the data look single-sample or case-control?"""

import json
from argparse import Namespace
from typing import Any

from pulab.cli import flags as pu_file
from pulab.cli.terminal import note
from pulab.core.scenarios import SCENARIO_QUESTION


def add_parser(commands: Any) -> None:
    parser = commands.add_parser(
        "diagnose",
        help="check whether data looks single-sample or case-control",
        description="Given the prior, check whether PU data looks single-sample (ss) or case-control (cc). The answer "
        f"is often 'undecided', and how the data came about is the better guide. {SCENARIO_QUESTION}",
    )
    pu_file.add_data_arguments(parser)
    parser.add_argument("--prior", help="the population's share of positives, known from outside this data")
    parser.add_argument("--json", action="store_true", help="print JSON instead of text")
    parser.set_defaults(run=run)


def run(options: Namespace) -> None:
    from pulab.estimation import diagnosis
    from pulab.estimation.crossfit import Inputs
    from pulab.tables import pu_file as pu_data
    from pulab.tables.frames import as_seed

    prior = None if options.prior is None else diagnosis.as_outside_prior(pu_file.read_prior(options.prior))
    with pu_file.naming_flags():
        source = pu_data.read_source(options)
        features = pu_data.read_features(source, options) if prior else None
    if prior and features:
        note("Scoring held-out rows")
        inputs = Inputs.fit(features.columns, features.layout.categorical if features.layout else ())
        found = diagnosis.diagnose(inputs.sample(features.columns, source.labeled, as_seed(options.seed)), prior)
    else:
        found = diagnosis.without_prior(source.labeled)
    print(json.dumps({**vars(found), "evidence": [e._asdict() for e in found.evidence]}) if options.json else found)
