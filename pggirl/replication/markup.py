"""Tables and claims as HTML. Every cell is escaped, so users' text stays text."""

import re
from collections.abc import Mapping
from html import escape

import numpy as np
import pandas as pd

from pggirl.replication.datasets import Origin
from pggirl.replication.ledger import Verdict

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
    "as_good": "As good as the best",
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


def table_html(
    frame: pd.DataFrame,
    caption: str,
    digits: int | Mapping[str, int] = 2,
    columns: Mapping[str, str] | None = None,
) -> str:
    """A captioned table of those `columns` that the frame has. `digits` may be given by heading."""
    frame = frame.filter(list(columns)) if columns else frame
    heading = {name: (columns or {}).get(name, name) for name in frame}
    numeric = set(frame.select_dtypes("number").columns)
    style = {name: ' class="number"' if name in numeric else "" for name in frame}
    places = {
        name: digits if isinstance(digits, int) else digits.get(heading[name], 2) for name in frame
    }
    head = "".join(f"<th{style[name]}>{escape(str(heading[name]))}</th>" for name in frame)
    body = "".join(
        "<tr>"
        + "".join(
            f"<td{style[c]}>{escape(_cell(value, places[c]))}</td>" for c, value in row.items()
        )
        + "</tr>"
        for row in frame.to_dict("records")
    )
    return (
        f'<div class="pggirl-table"><p class="pggirl-caption">{escape(minus_signs(caption))}</p>'
        f'<div class="pggirl-scroll" tabindex="0"><table><thead><tr>{head}</tr></thead>'
        f"<tbody>{body}</tbody></table></div></div>"
    )


def with_interval(
    frame: pd.DataFrame, value: str, low: str, high: str, other: str | None = None
) -> list[str]:
    """Each value as text, with its interval if it has one, and with `other` if that differs."""

    def text(row: dict[str, float]) -> str:
        if pd.isna(row[value]):
            return "–"
        shown = dict.fromkeys(minus_signs(f"{row[name]:.2f}") for name in (value, other) if name)
        known = np.isfinite(row.get(low, np.nan))
        return " / ".join(shown) + minus_signs(
            f" ({row[low]:.2f} to {row[high]:.2f})" if known else ""
        )

    return [text(row) for row in frame.to_dict("records")]


def claims_html(ledger: pd.DataFrame) -> str:
    """One card per row of the ledger."""
    cards = []
    for row in ledger.to_dict("records"):
        text = {name: escape(minus_signs(str(value))) for name, value in row.items()}
        ours = f" <em>Here:</em> {text['ours']}." if row["ours"] else ""
        if row.get("robustness"):
            ours += f" <em>Holds in</em> {text['robustness']}."
        note = f"<p>{text['note']}</p>" if row["note"] else ""
        cards.append(
            '<div class="pggirl-claim '
            f'{_style(row["verdict"])}"><p><strong>{text["claim"]}</strong> '
            f"{_badge(row['verdict'])}</p>"
            f"<p><em>Paper:</em> {text['published']}.{ours}</p>"
            f"<details><summary>Rule and notes</summary><p>{text['rule']}</p>{note}"
            f"<p>{text['source']}. Data: {text['data']}. Row: <code>{text['id']}</code>.</p>"
            "</details></div>"
        )
    return "".join(cards)


def headlines_html(headlines: pd.DataFrame) -> str:
    """The front page's table of `findings.headlines`."""
    rows = "".join(
        f'<tr><td><a href="{row.chapter}.html">{escape(row.claim)}</a>'
        f"{' (other experiments)' * (row.data == Origin.OTHER)}</td>"
        f"<td>{' '.join(map(_badge, row.verdicts))}</td>"
        + (f"<td>{escape(row.robustness)}" if row.robustness else '<td class="blank">–')
        + "</td></tr>"
        for row in headlines.itertuples()
    )
    head = "<tr><th>The claim</th><th>Verdict</th><th>Holds, under other choices, in</th></tr>"
    return (
        '<div class="pggirl-table '
        f'pggirl-headlines"><table><thead>{head}</thead><tbody>{rows}</tbody></table></div>'
    )


def _style(verdict: str) -> str:
    return "verdict-" + Verdict(verdict).name.lower().replace("_", "-")


def _badge(verdict: str) -> str:
    return f'<span class="pggirl-verdict {_style(verdict)}">{escape(verdict)}</span>'


def _cell(value: object, digits: int) -> str:
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, int | np.integer):
        return minus_signs(f"{value:,}")
    if isinstance(value, float):
        return minus_signs(f"{value:,.{digits}f}") if np.isfinite(value) else "–"
    return "–" if pd.isna(value) else str(value)
