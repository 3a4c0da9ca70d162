"""A report that is one self-contained HTML file, with its figures and tables saved beside it."""

from collections.abc import Mapping
from html import escape
from pathlib import Path

import pandas as pd

from pggirl.charts import embed, theme
from pggirl.core.resources import ROOT
from pggirl.data.writers import write_csv
from pggirl.replication import markup
from pggirl.replication.markup import SIMULATED_STAMP


class Report:
    """Collects HTML. Every text is escaped."""

    def __init__(self, folder: Path, simulated: bool) -> None:
        self.folder, self.simulated = folder, simulated
        self.suffix = ""  # tells apart the files of several horizons
        self._parts: list[str] = []

    def heading(self, text: str, level: int = 2) -> None:
        """A heading."""
        self._parts.append(f"<h{level}>{escape(text)}</h{level}>")

    def say(self, text: str) -> None:
        """A paragraph."""
        self._parts.append(f"<p>{escape(text)}</p>")

    def bullets(self, lines: list[str], warning: bool = False) -> None:
        """A list, if there is anything in it."""
        if lines:
            items = "".join(f"<li>{escape(line)}</li>" for line in lines)
            self._parts.append(f'<ul class="{"warning" if warning else "plain"}">{items}</ul>')

    def figure(self, name: str, chart: theme.Chart, caption: str) -> None:
        """Show a chart, and save it as SVG, PNG and PDF."""
        images = embed.images(
            embed.specification(chart, SIMULATED_STAMP if self.simulated else None)
        )
        for kind, content in images.items():
            self.path("figures", name, kind).write_bytes(content)
        self._parts.append(
            embed.figure_html(None, images["svg"].decode(), markup.minus_signs(caption))
        )

    def table(
        self,
        name: str | None,
        frame: pd.DataFrame,
        caption: str,
        columns: Mapping[str, str] | None = None,
        digits: int | Mapping[str, int] = 2,
    ) -> None:
        """Show some columns under their headings, and save them all if named."""
        if name:
            self.save_table(name, frame)
        self._parts.append(markup.table_html(frame, caption, digits, columns))

    def save_table(self, name: str, frame: pd.DataFrame) -> None:
        """Save a table without showing it."""
        marked = frame.assign(simulated=True) if self.simulated else frame
        write_csv(marked, self.path("tables", name, "csv"))

    def path(self, subfolder: str, name: str, kind: str) -> Path:
        """Where a file of this section goes."""
        (self.folder / subfolder).mkdir(exist_ok=True)
        return self.folder / subfolder / f"{name}{self.suffix}.{kind}"

    def save(self, title: str) -> None:
        """Write `report.html`."""
        style = "".join(
            (ROOT / "book" / "_static" / name).read_text("utf-8")
            for name in ("book.css", "report.css")
        )
        banner = (
            f'<p class="banner">{SIMULATED_STAMP}: no result here is about people.</p>'
            * self.simulated
        )
        (self.folder / "report.html").write_text(
            '<!DOCTYPE html><html lang="en"><head><meta charset="utf-8">'
            '<meta name="viewport" content="width=device-width, initial-scale=1">'
            f"<title>{escape(title)}</title><style>{style}</style></head>"
            '<body class="bd-content '
            f'pggirl-report">{banner}<h1>{escape(title)}</h1>{"".join(self._parts)}</body></html>',
            "utf-8",
        )
