"""`pulab schema`: the JSON Schema of a study's config."""

import json
from argparse import Namespace
from typing import Any


def add_parser(commands: Any) -> None:
    parser = commands.add_parser(
        "schema",
        help="print the JSON Schema of a study's config, for an editor",
        description="Save it with 'pulab schema > study.schema.json', and start your YAML file with the line "
        "'# yaml-language-server: $schema=study.schema.json'.",
    )
    parser.set_defaults(run=run)


def run(options: Namespace) -> None:
    from pulab.study.config.json_schema import config_schema
    from pulab.study.config.known import variants_by_id

    print(json.dumps(config_schema(variants_by_id()), indent=1, sort_keys=True))
