"""A page that carries its own files, so that it can be sent alone."""

import base64
import gzip
import io
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Any

import jinja2
import pandas as pd

from pggirl.charts import images, theme
from pggirl.data.resources import ROOT
from pggirl.data.writers import write_csv
from pggirl.report import latex
from pggirl.report.tables import TableView
from pggirl.report.wording import SIMULATED_STAMP, inline, minus_signs, only_if

Draw = Callable[[dict[str, Any]], dict[str, bytes]]  # like `images.files`
# A larger file is packed, or the page could not be mailed.
_MOST_BYTES = 1_000_000
# A table of more letters across than this is laid out as a list on a phone.
_PHONE_LETTERS = 42
_LABELS = {"csv": "CSV", "tex": "LaTeX", "pdf": "PDF", "svg": "SVG"}


class Page:
    """Collects `blocks`, each a kind and its content: some text, or a table's or figure's name.

    Figures go to `draw` as they come. Without it, they are drawn only once a file needs them.
    """

    def __init__(self, simulated: bool, draw: Draw | None) -> None:
        self.simulated = simulated
        # A thread draws while the fits go on. Without one, the page can be pickled.
        self._draw, self._thread = draw, ThreadPoolExecutor(1) if draw else None
        self.suffix = ""  # for the names of what is added from now on
        self.blocks: list[tuple[str, Any]] = []
        self.diagnostics: list[tuple[str, Any]] = []
        self.tables: dict[str, pd.DataFrame] = {}
        self.views: dict[str, TableView] = {}
        self.figures: dict[str, theme.Chart] = {}
        self.captions: dict[str, str] = {}
        self._drawings: dict[str, Future[dict[str, bytes]]] = {}

    @contextmanager
    def folded(self) -> Iterator[None]:
        """Put what is added meanwhile among the diagnostics at the end."""
        blocks, self.blocks = self.blocks, self.diagnostics
        try:
            yield
        finally:
            self.blocks = blocks

    def heading(self, text: str) -> None:
        """A heading."""
        self.blocks.append(("h2", text))

    def say(self, *paragraphs: str) -> None:
        """Prose whose numbers come from the run."""
        self.blocks += [("p", minus_signs(text)) for text in paragraphs]

    def bullets(self, lines: list[str]) -> None:
        """A list, if there is anything in it."""
        self.blocks.append(("bullets", lines))

    def save(self, name: str, frame: pd.DataFrame) -> None:
        """Keep a table without showing it."""
        self.tables[name + self.suffix] = frame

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
        """Keep a table, and show it as `TableView.of` does. `shown` is it laid out for reading."""
        self.save(name, frame)
        view = TableView.of(frame if shown is None else shown, caption, columns, digits)
        self.views[name + self.suffix] = view
        self.blocks.append(("table", name + self.suffix))

    def figure(self, name: str, chart: theme.Chart, caption: str) -> None:
        """Show a chart."""
        name += self.suffix
        if self._draw and self._thread:
            self._drawings[name] = self._thread.submit(self._draw, self._specification(chart))
        self.figures[name], self.captions[name] = chart, caption
        self.blocks.append(("figure", name))

    def _specification(self, chart: theme.Chart) -> dict[str, Any]:
        return theme.specification(chart, SIMULATED_STAMP * self.simulated)

    @cached_property
    def _drawn(self) -> dict[str, dict[str, bytes]]:
        if self._draw:
            return {name: drawing.result() for name, drawing in self._drawings.items()}
        return {name: images.files(self._specification(c)) for name, c in self.figures.items()}

    @cached_property
    def images(self) -> dict[str, str]:
        """Each figure as SVG."""
        return {name: drawn["svg"].decode() for name, drawn in self._drawn.items()}

    @cached_property
    def sources(self) -> dict[str, str]:
        """Each table as LaTeX."""
        found = {}
        for name, table in self.tables.items():
            title = name.replace("-", " ").capitalize()
            view = self.views.get(name) or TableView.of(table, title, digits=3)
            caption = only_if(self.simulated, f"{SIMULATED_STAMP}. ") + view.caption
            found[name] = latex.table(name, view._replace(caption=caption))
        return found

    @cached_property
    def files(self) -> dict[str, bytes]:
        """Every table and figure in every format, by its path in the output folder."""
        files = {}
        for name, table in self.tables.items():
            files[f"tables/{name}.csv"] = as_csv(
                table.assign(simulated=True) if self.simulated else table
            )
            files[f"tables/{name}.tex"] = self.sources[name].encode()
        for name, drawn in self._drawn.items():
            files |= {f"figures/{name}.{kind}": each for kind, each in drawn.items()}
        return files

    def unprintable(self) -> list[str]:
        """Say which files cannot show some of the user's letters."""
        tables = {f"tables/{name}.tex": latex.lacking(each) for name, each in self.sources.items()}
        figures = {
            f"figures/{name}.{kind}": images.lacking(image)
            for name, image in self.images.items()
            for kind in ("png", "pdf")
        }
        remedies = [
            (tables, "With pdfLaTeX, {} cannot show {}. Use XeLaTeX, with a font that has them."),
            (figures, "{} cannot show {}. Use the SVG, or install a font that has them."),
        ]
        return [
            text.format(
                ", ".join(path for path in letters if letters[path]),
                " ".join(list(dict.fromkeys(c for each in letters.values() for c in each))[:12]),
            )
            for letters, text in remedies
            if any(letters.values())
        ]

    def to_html(self, others: Mapping[str, bytes], **context: Any) -> str:
        """The page, from which its own files and these `others` can be downloaded."""
        links: dict[str, list[tuple[str, str, str]]] = {}
        for text, content in {**others, **self.files}.items():
            if (path := PurePosixPath(text)).suffix == ".png":
                continue  # several times the size of all the rest
            packed = len(content) > _MOST_BYTES and path.suffix == ".csv"
            data = base64.b64encode(gzip.compress(content, 6, mtime=0) if packed else content)
            link = _LABELS[path.suffix[1:]], path.name + ".gz" * packed, data.decode()
            links.setdefault(str(path.with_suffix("")), []).append(link)
        shown = {f"{kind}s/{name}" for kind, name in self.blocks + self.diagnostics}
        style = (ROOT / "book/_static" / name for name in ("book.css", "report.css"))
        template = Path(__file__).with_suffix(".html.jinja").read_text("utf-8")
        return jinja2.Template(template, autoescape=True).render(
            context,
            page=self,
            links=links,
            unshown=[stem for stem in links if stem not in shown],
            style="".join(file.read_text("utf-8") for file in style),
            inline=inline,
            too_wide=_too_wide,
        )


def as_csv(table: pd.DataFrame) -> bytes:
    """The content of a table's file."""
    write_csv(table, text := io.StringIO())
    return text.getvalue().encode()


def _too_wide(view: TableView) -> bool:
    """Whether the columns need more than a phone's width, even with their text wrapped."""
    letters = 0
    for heading, numeric, *texts in zip(view.headings, view.numeric, *view.rows, strict=True):
        unbroken = texts if numeric else " ".join(texts).split()
        letters += 2 + max(map(len, [*unbroken, *str(heading).split()]), default=0)
    return letters > _PHONE_LETTERS
