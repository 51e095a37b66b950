"""Where the checkout and the binary under test are."""

import os
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
LAMEDUCK = Path(os.environ.get("LAMEDUCK_BIN") or ROOT / "target/release/lameduck").absolute()
