"""The book's chapters, and what its two summary pages gather from them."""

import os
import sys
from pathlib import Path
from typing import Any

import pandas as pd
import yaml
from IPython.display import HTML, Markdown, display

from pggirl.data.resources import ROOT
from pggirl.data.writers import write_csv
from pggirl.replication import ledger
from pggirl.report import wording
from pggirl.report.page import PIECES, Page, inline

# These only gather what the other chapters found, so they always run, and run last.
SUMMARIES = ("claims", "index")
# Set during a build. Without it nothing is saved, so trying things in Jupyter changes no result.
OUTPUT_FOLDER = "PGGIRL_OUTPUT"
BANNER = "results/build.txt"


def chapter_names() -> list[str]:
    """Every executable page, in the order of `_toc.yml`."""
    toc = yaml.safe_load((ROOT / "_toc.yml").read_text(encoding="utf-8"))
    pages = [toc["root"], *(page["file"] for part in toc["parts"] for page in part["chapters"])]
    return [name for name in pages if source_of(name).exists()]


def analysis_names() -> list[str]:
    """The chapters that compute results."""
    return [name for name in chapter_names() if name not in SUMMARIES]


def source_of(chapter: str) -> Path:
    """The chapter's jupytext file."""
    # A types.py would keep Python, and so Jupyter, from starting in that folder.
    return ROOT / "book" / f"{chapter}{'_' * (chapter in sys.stdlib_module_names)}.py"


def title_of(chapter: str) -> str:
    """The chapter's first heading."""
    lines = source_of(chapter).read_text(encoding="utf-8").splitlines()
    return next(line.removeprefix("# # ") for line in lines if line.startswith("# # "))


class Summary(Page):
    """A page that computes nothing, and shows one build's verdicts and figures together."""

    def __init__(self) -> None:
        super().__init__()
        self.building = OUTPUT_FOLDER in os.environ
        self.folder = Path(os.environ.get(OUTPUT_FOLDER, ".."))
        if not (self.folder / BANNER).exists():
            self.say(
                "**This page gathers a build's results**, and there is none. Run `pggirl build`."
            )
        elif not self.building:
            banner = wording.plain((self.folder / BANNER).read_text("utf-8"))
            self.say(f"**All on this page is from the last `pggirl build`.** {banner}")

    def say(self, *paragraphs: str) -> None:
        """Prose, in Markdown."""
        display(Markdown("\n\n".join(paragraphs)))

    def add(self, html: str) -> None:
        """Show a piece at once."""
        display(HTML(str(html)))

    def save(self, name: str, values: Any) -> None:
        """During a build, save the table."""
        if self.building:
            write_csv(values, self.folder / str(self.link(name)))

    def link(self, name: str) -> str | None:
        """Where a table is saved."""
        return f"results/{name}.csv" if self.building else None

    def gather(self, name: str, columns: list[str]) -> pd.DataFrame:
        """The table of this name from every chapter that has one, with the chapter's name."""
        files = {each: self.folder / f"results/{each}-{name}.csv" for each in analysis_names()}
        parts = [
            pd.read_csv(file, dtype=str, keep_default_na=False).assign(chapter=chapter)
            for chapter, file in files.items()
            if file.exists()
        ]
        return pd.concat(parts or [pd.DataFrame()]).reindex(
            columns=[*columns, "chapter", "dataset"]
        )

    def verdicts(self) -> pd.DataFrame:
        """The ledger, with how often each verdict holds along the specification curve."""
        rows, shares = (
            self.gather("claims", ledger.COLUMNS),
            self.gather("shares", ["id", "summary"]),
        )
        firmness = dict(zip(shares["id"], shares["summary"], strict=True))
        rows.insert(
            rows.shape[1] - 1, "robustness", [firmness.get(name, "") for name in rows["id"]]
        )
        return rows

    def not_run(self) -> list[str]:
        """The chapters that this build lacks."""
        done = set(self.gather("page", [])["chapter"])
        return [name for name in analysis_names() if name not in done]

    def exhibits(self) -> pd.DataFrame:
        """Each figure and table of the papers, its counterpart, and whether this build has it."""
        table = pd.read_csv(ROOT / "data" / "exhibits.csv", keep_default_na=False)
        kind = table["output"].str.endswith(".svg").map({True: "figure", False: "table"})
        names = [Path(row.output).stem.removeprefix(row.chapter) for row in table.itertuples()]
        built = [(self.folder / name).is_file() for name in table["output"]]
        return table.assign(built=built, anchor=kind + names)

    def chapter_figure(self, chapter: str, name: str, caption: str) -> None:
        """Show a figure as that chapter drew it, if it has."""
        if (file := self.folder / (link := f"figures/{chapter}-{name}.svg")).exists():
            self.add(PIECES.figure(name, inline(file.read_text("utf-8")), None, caption, link))
