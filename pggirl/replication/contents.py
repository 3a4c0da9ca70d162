"""The book's chapters, and what its two summary pages gather from them."""

import os
from pathlib import Path

import pandas as pd
import yaml
from IPython.display import HTML, Markdown, display

from pggirl.data.resources import ROOT
from pggirl.data.writers import write_csv
from pggirl.replication import layout, ledger
from pggirl.replication.layout import PIECES
from pggirl.report import wording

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
    return ROOT / "book" / f"{chapter}.py"


def title_of(chapter: str) -> str:
    """The chapter's first heading."""
    lines = source_of(chapter).read_text(encoding="utf-8").splitlines()
    return next(line.removeprefix("# # ") for line in lines if line.startswith("# # "))


def show(html: str) -> None:
    """Display one of the `PIECES`."""
    display(HTML(str(html)))


class Summary:
    """A page that computes nothing, and shows one build's verdicts and figures together."""

    def __init__(self) -> None:
        self.building = OUTPUT_FOLDER in os.environ
        self.folder = Path(os.environ.get(OUTPUT_FOLDER, ".."))
        if not (self.folder / BANNER).exists():
            self.say("**This page gathers a build's results.** Run `pggirl build` first.")
        elif not self.building:
            banner = wording.plain((self.folder / BANNER).read_text("utf-8"))
            self.say(f"**All on this page is from the last `pggirl build`.** {banner}")

    def say(self, text: str) -> None:
        """Prose, in Markdown."""
        display(Markdown(text))

    def show(self, piece: str, rows: pd.DataFrame) -> None:
        """Each row as a "finding" or a "claim"; or all as "details", "unchecked" or "exhibits"."""
        records = rows.to_dict("records")
        one_each = piece in ("finding", "claim") or not records
        show("".join(map(getattr(PIECES, piece), records if one_each else [records])))

    def findings(self) -> pd.DataFrame:
        """Our own conclusions, in the book's order."""
        return self._gather("findings", ["id", "headline", "text"])

    def ledger(self) -> pd.DataFrame:
        """Every claim with its verdict. A build saves it."""
        rows = self._gather("claims", ledger.COLUMNS)
        claims = {name: ledger.claims_of(name) for name in analysis_names()}
        central = [claims[row.chapter][row.id].central for row in rows.itertuples()]
        rows = self._saved("claims", rows.assign(central=pd.Series(central, dtype=bool)))
        if missing := [name for name in claims if name not in set(rows["chapter"])]:
            self.say(f"**The ledger is incomplete.** Not run: {', '.join(missing)}.")
        return rows

    def count(self, rows: pd.DataFrame, title: str, note: str) -> None:
        """Show how many claims have each verdict, with a link to the whole ledger."""
        counts = rows["verdict"].value_counts().reindex(list(ledger.Verdict)).dropna()
        view = layout.view_of(counts.astype(int).reset_index(name="claims"), (), None, 0)
        file = "results/claims.csv" if self.building else None
        show(PIECES.table({"anchor": "table-claims", "title": title, "file": file}, note, view))

    def exhibits(self) -> pd.DataFrame:
        """Each figure and table of the papers, its counterpart, and whether this build has it."""
        table = pd.read_csv(ROOT / "data" / "exhibits.csv", keep_default_na=False)
        kind = table["output"].str.endswith(".svg").map({True: "figure", False: "table"})
        names = [Path(row.output).stem.removeprefix(row.chapter) for row in table.itertuples()]
        built = [(self.folder / name).is_file() for name in table["output"]]
        return self._saved("exhibits", table.assign(built=built, anchor=kind + names))

    def figure(self, chapter: str, name: str, title: str, note: str) -> None:
        """Show a figure as that chapter drew it, if it has."""
        if (file := self.folder / (link := f"figures/{chapter}-{name}.svg")).exists():
            exhibit = {"anchor": f"figure-{name}", "title": title}
            show(PIECES.figure(exhibit, note, wording.inline(file.read_text("utf-8")), link))

    def _gather(self, name: str, columns: list[str]) -> pd.DataFrame:
        files = {each: self.folder / f"results/{each}-{name}.csv" for each in analysis_names()}
        parts = [
            pd.read_csv(file, dtype=str).assign(chapter=chapter)
            for chapter, file in files.items()
            if file.exists()
        ]
        columns = [*columns, "chapter", "title", "anchor", "file", "dataset"]
        rows = pd.concat(parts or [pd.DataFrame()], ignore_index=True)
        return rows.reindex(columns=columns).fillna("")

    def _saved(self, name: str, rows: pd.DataFrame) -> pd.DataFrame:
        if self.building:
            write_csv(rows, self.folder / f"results/{name}.csv")
        return rows
