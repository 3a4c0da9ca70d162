"""Numbers, images and users' words as text for a page."""

import base64
import re

import numpy as np
import pandas as pd

SIMULATED_STAMP = "Simulated data"
HALF_UP = 1 + 1e-12  # a factor that makes a half round up, whatever its last binary digit


def minus_signs(text: str) -> str:
    """Typeset the hyphen of each negative number as a minus, and drop it from a rounded zero."""
    text = re.sub(r"(?<![\w)])-(?=0(\.0+)?(?!\d|\.\d))", "", text)
    return re.sub(r"(?<![\w)-])-(?=\d)", "−", text)


def plain(text: str) -> str:
    """Text that Markdown will show as it is."""
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", " ".join(text.split()))


def inline(svg: str) -> str:
    """An image as an address that holds it."""
    return "data:image/svg+xml;base64," + base64.b64encode(svg.encode()).decode()


def only_if(condition: object, text: str) -> str:
    """The text, or nothing."""
    return text if condition else ""


def with_interval(
    frame: pd.DataFrame, value: str, low: str, high: str, spec: str = ".2f"
) -> list[str]:
    """Each value as text, with its interval if it has one."""

    def text(row: dict[str, float]) -> str:
        known = np.isfinite(row.get(low, np.nan))
        interval = f" ({row[low]:{spec}} to {row[high]:{spec}})" if known else ""
        return (
            "–" if pd.isna(row[value]) else minus_signs(f"{row[value] * HALF_UP:{spec}}{interval}")
        )

    return [text(row) for row in frame.to_dict("records")]


def p_value(p: float, name: str = "") -> str:
    """As journals print it. A test that was not run has a dash.

    >>> p_value(0.0123, "p"), p_value(1e-5)
    ('p = 0.012', '< 0.001')
    """
    text = "–" if np.isnan(p) else "< 0.001" if p < 0.001 else f"{'= ' * bool(name)}{p:.3f}"
    return f"{name} {text}".strip()


def cell(value: object, digits: int) -> str:
    """One value of a table, with a dash for one that is missing or infinite."""
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, int | np.integer):
        return minus_signs(f"{value:,}")
    if isinstance(value, float):
        return minus_signs(f"{value:,.{digits}f}") if np.isfinite(value) else "–"
    return "–" if pd.isna(value) else str(value)
