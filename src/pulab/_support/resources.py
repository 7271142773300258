"""The files that lie beside the code: at the top of a checkout, or inside the installed package."""

from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[1]
ROOT = PACKAGE if (PACKAGE / "workflow").is_dir() else PACKAGE.parents[1]
CONFIG = ROOT / "config"
RECORDS = ROOT / "results" / "reference"
