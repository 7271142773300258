"""Write what follows from the docstrings of the config's fields: its JSON Schema, and the tables of its manual."""

import json

from pulab._support.resources import CONFIG, ROOT
from pulab.study.config.json_schema import config_schema
from pulab.study.config.manual import with_tables

schema = json.dumps(config_schema(), indent=1, sort_keys=True)
(ROOT / "workflow/schemas/config.schema.json").write_text(schema + "\n", encoding="utf-8")
manual = CONFIG / "README.md"
manual.write_text(with_tables(manual.read_text(encoding="utf-8")), encoding="utf-8")
