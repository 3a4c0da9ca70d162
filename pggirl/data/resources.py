"""Where the chapters, the manual and the `data` folder are."""

from pathlib import Path

import pandas as pd

PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries them inside the package; a checkout has them beside it.
ROOT = PACKAGE / "_bundled" if (PACKAGE / "_bundled").is_dir() else PACKAGE.parent


def printed_table(name: str) -> pd.DataFrame:
    """Figures as a paper prints them, from `data/printed`."""
    return pd.read_csv(ROOT / "data" / "printed" / f"{name}.csv")
