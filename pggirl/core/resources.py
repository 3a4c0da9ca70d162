"""Where the chapters, the manual and the `data` folder are."""

from pathlib import Path

import pandas as pd

_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries them inside the package; a checkout has them beside it.
ROOT = _PACKAGE / "_bundled" if (_PACKAGE / "_bundled").is_dir() else _PACKAGE.parent


def printed_table(name: str) -> pd.DataFrame:
    """Figures as a paper prints them, from `data/printed`."""
    return pd.read_csv(ROOT / "data" / "printed" / f"{name}.csv")
