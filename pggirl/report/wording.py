"""Numbers as text, and the headings that the book and the report share."""

import re

import numpy as np
import pandas as pd

SIMULATED_STAMP = "Simulated data"
# Headings of the tables that both the book and the report show.
PROFILE_COLUMNS = {
    "cluster": "Cluster",
    "name": "Name",
    "size": "People",
    "mean_own": "Own mean",
    "mean_others": "Others' mean",
    "first_own": "First round",
    "last_own": "Last round",
    "back_and_forth": "Back-and-forth",
}
RULE_COLUMNS = {
    "rule": "Rule",
    "log_likelihood": "log L",
    "aic": "AIC",
    "mse": "MSE",
    "held_out_mse": "MSE, held out",
    "as_good": "Not significantly worse",
}
RULE_DIGITS = {"log L": 1, "AIC": 1, "MSE": 4, "MSE, held out": 4}


def minus_signs(text: str) -> str:
    """Typeset the hyphen of each negative number as a minus, and drop it from a rounded zero."""
    text = re.sub(r"(?<![\w)])-(?=0(\.0+)?(?!\d|\.\d))", "", text)
    return re.sub(r"(?<![\w)-])-(?=\d)", "−", text)


def plain(text: str) -> str:
    """Text that Markdown will show as it is."""
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", " ".join(text.split()))


def chain_columns(chain: pd.DataFrame) -> dict[str, str]:
    """Headings for `HIQL.intention_frame`."""
    headings = {
        "intention": "Intention",
        "share": "Share of decisions",
        "mean_own": "Mean contribution",
        "initial": "At the start",
    }
    moves = {f"to_{k}": f"Moves to {k}" for k in chain["intention"]}
    return headings | moves | ({"unused": "Unused"} if chain["unused"].any() else {})


def only_if(condition: object, text: str) -> str:
    """The text, or nothing."""
    return text if condition else ""


def listed(values: object, spec: str = ".2f") -> str:
    """Numbers with slashes between them."""
    return " / ".join(format(value, spec) for value in pd.Series(values))


def with_interval(
    frame: pd.DataFrame,
    value: str,
    low: str,
    high: str,
    other: str | None = None,
    spec: str = ".2f",
) -> list[str]:
    """Each value as text, with its interval if it has one, and with `other` if that differs."""

    def text(row: dict[str, float]) -> str:
        if pd.isna(row[value]):
            return "–"
        shown = dict.fromkeys(minus_signs(f"{row[name]:{spec}}") for name in (value, other) if name)
        known = np.isfinite(row.get(low, np.nan))
        return " / ".join(shown) + minus_signs(
            f" ({row[low]:{spec}} to {row[high]:{spec}})" if known else ""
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
