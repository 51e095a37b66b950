"""Where the checkout and the binary under test are."""

import os
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
_SHIPPED = ROOT / f"target/{os.uname().machine}-unknown-linux-musl/release/lameduck"
LAMEDUCK = Path(os.environ.get("LAMEDUCK_BIN") or _SHIPPED).absolute()
