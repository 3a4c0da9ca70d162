"""Prose, figures and tables in order: the stuff of a chapter, and of a report."""

import base64
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple, Self

import jinja2
import pandas as pd

from pggirl.charts import embed, theme
from pggirl.report import wording


def pieces(beside: str, **names: Any) -> Any:
    """The macros of the template that lies beside this module. They can use `names`."""
    environment = jinja2.Environment(autoescape=True)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    text = Path(beside).with_suffix(".html.jinja").read_text("utf-8")
    return environment.from_string(text, names).module


PIECES = pieces(__file__)
# An estimate with its interval, a p-value, or nothing: these line up like numbers.
_NUMBER = re.compile(r"(< )?[−+]?[\d.,]*%?( \(.*\)| to −?[\d.,]+)?|–|not identified")


class TableView(NamedTuple):
    """A table as it is read, in HTML or in LaTeX."""

    caption: str
    headings: list[str]
    rows: list[list[str]]
    numeric: list[bool]

    @property
    def subheadings(self) -> list[bool]:
        """Which rows hold only a name for the rows below them."""
        return [len(row) > 1 and not any(row[1:]) for row in self.rows]

    @classmethod
    def of(
        cls,
        frame: pd.DataFrame,
        caption: str,
        columns: Mapping[str, str] | None = None,
        digits: int | Mapping[str, int] = 2,
    ) -> Self:
        """See `Page.table`."""
        frame = frame.filter(list(columns)) if columns else frame
        headings = [(columns or {}).get(column, column) for column in frame]
        places = [digits if isinstance(digits, int) else digits.get(each, 2) for each in headings]
        rows = [list(map(wording.cell, row, places)) for row in frame.itertuples(index=False)]
        numeric = [
            dtype.kind in "iuf"
            or (place > 0 and all(_NUMBER.fullmatch(row[place]) for row in rows))
            for place, dtype in enumerate(frame.dtypes)
        ]
        return cls(wording.minus_signs(caption), headings, rows, numeric)


class Page:
    """Collects HTML in `parts`, and what lies behind it in `tables`, `figures` and `images`."""

    live_charts = False

    def __init__(self, simulated: bool = False) -> None:
        self.simulated = simulated
        self.parts: list[str] = []
        self.tables: dict[str, pd.DataFrame] = {}
        self.views: dict[str, TableView] = {}
        self.figures: dict[str, theme.Chart] = {}
        self.images: dict[str, str] = {}

    def heading(self, text: str, level: int = 2) -> None:
        """A heading."""
        self.add(PIECES.heading(text, level))

    def say(self, *paragraphs: str) -> None:
        """Prose whose numbers come from the run."""
        for text in paragraphs:
            self.add(PIECES.paragraph(wording.minus_signs(text)))

    def bullets(self, lines: list[str], style: str = "plain") -> None:
        """A list, if there is anything in it."""
        if lines:
            self.add(PIECES.bullets(lines, style))

    def figure(self, name: str, chart: theme.Chart, caption: str, stamp: str | None = None) -> None:
        """Show a chart. `stamp` marks one that is not of the page's data."""
        spec = embed.specification(chart, stamp or wording.SIMULATED_STAMP * self.simulated)
        self.figures[name], caption = chart, wording.minus_signs(caption)
        link = self.keep_image(name, image := embed.svg(spec), spec, caption)
        self.add(PIECES.figure(name, inline(image), self.live_charts and spec, caption, link))

    def table(
        self,
        name: str,
        frame: pd.DataFrame,
        caption: str,
        columns: Mapping[str, str] | None = None,
        digits: int | Mapping[str, int] = 2,
        *,
        shown: pd.DataFrame | None = None,
    ) -> None:
        """Save a table, and show those of `columns` that it has, under their headings.

        `shown` is the same table laid out for reading. `digits` may be given by heading.
        """
        view = TableView.of(frame if shown is None else shown, caption, columns, digits)
        self.save(name, frame)
        self.add_table(name, view, self.link(name))

    def save(self, name: str, values: pd.DataFrame | Mapping[str, float]) -> None:
        """Keep a table, or named numbers, without showing them."""
        if not isinstance(values, pd.DataFrame):
            values = pd.DataFrame({"name": list(values), "value": list(values.values())})
        self.tables[name] = values

    def link(self, name: str) -> str | None:
        """Where a reader finds a table's file, if the page links to it."""
        return None

    def keep_image(self, name: str, image: str, spec: dict[str, Any], caption: str) -> str | None:
        """Keep a figure's SVG. Returns any link to the file."""
        self.images[name] = image
        return None

    def add_table(self, name: str, view: TableView, link: str | None) -> None:
        """Append a table whose cells are text already."""
        self.views[name] = view
        self.add(PIECES.table(name, *view, link))

    def add(self, html: str) -> None:
        """Append one of the `PIECES`."""
        self.parts.append(html)


def inline(svg: str) -> str:
    """An image as an address that holds it."""
    return "data:image/svg+xml;base64," + base64.b64encode(svg.encode()).decode()
