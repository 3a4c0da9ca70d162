"""What a chapter shows, and what it saves beside the book."""

import os
import textwrap
from collections.abc import Mapping
from pathlib import Path

import pandas as pd
from IPython.display import HTML, Markdown, display

from pggirl.charts import embed, theme
from pggirl.data.writers import write_csv
from pggirl.replication import ledger, markup, usage
from pggirl.replication.datasets import Dataset

# Set during a build. Without it nothing is saved, so trying things in Jupyter changes no result.
OUTPUT_FOLDER = "PGGIRL_OUTPUT"
# Beside that folder, each chapter lists the parameters that it has read.
USAGE_SUFFIX = ".reads"


class ChapterEnds(Exception):
    """Raised to leave a chapter early. It is no failure."""


class Page:
    """One chapter's output. Its files are named `<chapter>-<name>`."""

    def __init__(self, chapter: str, dataset: Dataset) -> None:
        self.chapter, self.dataset = chapter, dataset
        self.simulated = dataset.pooled.panel.simulated
        self.output = Path(os.environ[OUTPUT_FOLDER]) if OUTPUT_FOLDER in os.environ else None
        self.say(f"**{markup.plain(dataset.description)}.**")

    def say(self, *paragraphs: str) -> None:
        """Prose, in Markdown, whose numbers and verdicts come from the run."""
        text = "\n\n".join(textwrap.dedent(paragraph).strip() for paragraph in paragraphs)
        self._show(Markdown(markup.minus_signs(text)))

    def figure(self, name: str, chart: theme.Chart, caption: str, stamp: str | None = None) -> None:
        """Show a chart, and save it as SVG. `stamp` marks one that is not of the book's data."""
        spec = embed.specification(
            chart, stamp or (markup.SIMULATED_STAMP if self.simulated else None)
        )
        image = embed.svg(spec)
        if self.output:
            (self.output / "figures" / f"{self.chapter}-{name}.svg").write_text(image, "utf-8")
        self._show(HTML(embed.figure_html(spec, image, markup.minus_signs(caption))))

    def table(
        self,
        name: str | None,
        frame: pd.DataFrame,
        caption: str,
        columns: Mapping[str, str] | None = None,
        digits: int | Mapping[str, int] = 2,
    ) -> None:
        """Show those of `columns` that the frame has, under their headings. Save all, if named."""
        if name:
            self.save(name, frame)
        self._show(HTML(markup.table_html(frame, caption, digits, columns)))

    def save(self, name: str, values: pd.DataFrame | Mapping[str, float]) -> None:
        """Save a table, or named numbers, without showing them."""
        if not isinstance(values, pd.DataFrame):
            values = pd.DataFrame({"name": list(values), "value": list(values.values())})
        self.write(f"{self.chapter}-{name}", values)

    def write(self, stem: str, frame: pd.DataFrame) -> None:
        """Save `results/<stem>.csv`. Every row says which data set it comes from."""
        if self.output:
            mark = " (simulated)" if self.simulated and self.dataset.name != "simulated" else ""
            marked = frame.assign(dataset=self.dataset.name + mark)
            write_csv(marked, self.output / "results" / f"{stem}.csv")

    def stop_unless(self, applies: bool) -> None:
        """End the chapter here if it does not apply to the data. The build drops the rest."""
        if not applies:
            raise ChapterEnds

    def claims(self, claims: list[ledger.Claim]) -> None:
        """Show this chapter's verdicts, and hand them to the ledger."""
        rows = ledger.to_frame(claims).map(markup.minus_signs)
        self.save("claims", rows)
        self.verdicts(rows)

    def verdicts(self, rows: pd.DataFrame) -> None:
        """Show rows of the ledger."""
        self._show(HTML(markup.claims_html(rows)))

    def headlines(self, rows: pd.DataFrame) -> None:
        """Show the front page's table."""
        self._show(HTML(markup.headlines_html(rows)))

    def _show(self, content: HTML | Markdown) -> None:
        display(content)
        if self.output:
            (self.output.parent / f"{self.chapter}{USAGE_SUFFIX}").write_text(
                " ".join(usage.so_far()), "utf-8"
            )

    @property
    def book_folder(self) -> Path:
        """The output folder of the build that this notebook belongs to."""
        return self.output or Path("..")
