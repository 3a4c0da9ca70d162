"""From a lab export to a report."""

import json
import warnings
from collections.abc import Callable, Sequence
from html import escape
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd
from threadpoolctl import threadpool_limits

import pggirl
from pggirl.charts import embed
from pggirl.core.errors import DataError, PggirlWarning
from pggirl.core.resources import ROOT
from pggirl.data.reading.loading import Source
from pggirl.data.writers import write_csv
from pggirl.lab import latex
from pggirl.lab.findings import Findings
from pggirl.lab.request import Request
from pggirl.lab.sections import learning, methods, paths, play, recorded, treatments, types
from pggirl.replication.output import OutputFolder, checksum
from pggirl.replication.page import PIECES, Page, TableView
from pggirl.replication.parameters import AnalysisSettings
from pggirl.replication.storage import save_model
from pggirl.replication.wording import SIMULATED_STAMP, minus_signs, only_if

FORMAT_VERSION = 1
LIBRARIES = ("numpy", "scipy", "pandas", "scikit-learn", "numba")
_FILES = ("report.html", "participants.csv", "rounds.csv", "left_out.csv", "summary.json")
# Heading, what writes it, and the option that asks for it, if it needs one.
_SECTIONS: list[tuple[str, Callable[[Page, Findings], None], str | None]] = [
    ("Contributions", play.play, None),
    ("Treatment effects", treatments.treatments, "factors"),
    ("Types", types.types, None),
    ("Strategy method", recorded.strategies, "strategy"),
    ("Beliefs", recorded.beliefs, "belief"),
    ("Punishment", recorded.punishment, "punishment"),
    ("Clusters of paths", paths.clusters, None),
    ("Intentions", paths.intentions, None),
    ("Clusters and intentions by treatment", paths.by_treatment, "factors"),
    ("How firm they are", paths.uncertainty, "uncertainty"),
    ("Learning rules", learning.learning, None),
    ("Methods", methods.methods, None),
]


def analyze(
    source: Source | Sequence[Source],
    by: str | None = None,
    compare_with: str | None = None,
    **options: Any,
) -> "Analysis":
    """Read a lab export and analyse it, as `pggirl analyze` does.

    Parameters
    ----------
    source : a file, several files, a DataFrame or a Panel
    by, compare_with : column name
        The treatment; and types that you already have.
    **options
        Those of `read_panel`, and the parameters of `analyze`, such as `n_clusters`.
    """
    given = {name: options.pop(name) for name in AnalysisSettings.model_fields if name in options}
    analysis = Analysis(
        Request(source, AnalysisSettings.checked(given), by, compare_with, **options)
    )
    for doubt in analysis.warnings:
        warnings.warn(doubt, PggirlWarning, stacklevel=2)
    return analysis


class Analysis:
    """All results of `analyze`. It shows its report in Jupyter, and prints the first screen.

    Attributes
    ----------
    participants, rounds : DataFrame
    tables, figures, models : dict
        By name, which ends in the horizon if games of several lengths are analysed apart.
    answers, warnings, notes : list of str
    """

    def __init__(
        self, request: Request, progress: Callable[[str, int, int], None] = lambda *_: None
    ) -> None:
        self._request, reading = request, request.reading.report
        self._page = Page(request.reading.panel.simulated)
        self._findings = {
            horizon: Findings(request, panel) for horizon, panel in request.samples.items()
        }
        self.tables, self.figures = self._page.tables, self._page.figures
        self.models: dict[str, Any] = {}
        self.warnings = [*reading.warnings, *request.warnings]
        self.notes: list[str] = []
        self._answers: list[tuple[str, str]] = []
        self._folded = Page()
        # With one BLAS thread, results do not depend on the number of cores.
        with threadpool_limits(1):
            for horizon, found in self._findings.items():
                self._write(found, horizon if len(self._findings) > 1 else None, progress)
            self.participants, self.rounds = (
                pd.concat(
                    (table(f).assign(horizon=h) for h, f in self._findings.items()),
                    ignore_index=True,
                )
                for table in (Findings.participants, Findings.rounds)
            )
        self.answers = [f"{topic}: {text}" for topic, text in self._answers]

    def _write(
        self, found: Findings, horizon: int | str | None, progress: Callable[[str, int, int], None]
    ) -> None:
        suffix, label = (f"-{horizon}", f", {horizon} rounds") if horizon else ("", "")
        page = Page(self._page.simulated)
        asked = self._request.options | {
            "factors": found.factors,
            "uncertainty": found.settings.uncertainty,
        }
        for heading, write, option in _SECTIONS:
            if option is None or asked.get(option):
                progress(heading + label, 0, 1)
                page.heading(heading + label)
                try:
                    write(page, found)
                except DataError as error:
                    page.say(reason := str(error).partition(". ")[0].rstrip(".") + ".")
                    found.notes.append(f"{heading}: {reason}")
                progress(heading + label, 1, 1)
        self._page.parts += page.parts
        if horizon:
            self._folded.heading(f"{horizon} rounds", 3)
        self._folded.bullets(found.notes)
        self._folded.parts += found.diagnostics.parts
        for kind in ("tables", "views", "figures", "images"):
            named = getattr(page, kind) | getattr(found.diagnostics, kind)
            getattr(self._page, kind).update({name + suffix: each for name, each in named.items()})
        self.models |= {name + suffix: model for name, model in found.models.items()}
        self._answers += [(topic + label, minus_signs(text)) for topic, text in found.answers]
        self.notes += [only_if(horizon, f"{horizon} rounds: ") + note for note in found.notes]

    def to_html(self) -> str:
        """The report, as one page that needs no other file."""
        names = [file.name for file in self._request.files]
        title = f"Results of {', '.join(names[:3]) or 'the experiment'}" + only_if(
            len(names) > 3, ", ..."
        )
        style = "".join(
            (ROOT / "book/_static" / name).read_text("utf-8") for name in ("book.css", "report.css")
        )
        read = PIECES.bullets(str(self._request.reading.report).splitlines(), "plain")
        parts = [
            *([PIECES.bullets(self.warnings, "warning")] if self.warnings else []),
            PIECES.answers(self._answers),
            *self._page.parts,
            PIECES.folded("How the data were read", [read]),
            PIECES.folded("Diagnostics", self._folded.parts),
        ]
        banner = only_if(
            self._page.simulated, f"{SIMULATED_STAMP}: no result here is about people."
        )
        return str(PIECES.document(title, parts, style, banner))

    def save(self, out: str | Path) -> list[Path]:
        """Write the folder, whole or not at all. Returns your files that had to be renamed."""
        with (output := output_folder(out, self._request)).opened():
            return self.publish(output)

    def publish(self, output: OutputFolder) -> list[Path]:
        """`save`, into a folder that is open already."""
        folder, summary = output.staging, self._summary()
        for name in ("figures", "tables", "models"):
            (folder / name).mkdir()
        for name, image in self._page.images.items():
            for kind, content in embed.images(image).items():
                (folder / f"figures/{name}.{kind}").write_bytes(content)
        for name, table in self.tables.items():
            marked = table.assign(simulated=True) if self._page.simulated else table
            write_csv(marked, folder / f"tables/{name}.csv")
            view = self._page.views.get(name) or TableView.of(
                table, name.replace("-", " ").capitalize(), digits=3
            )
            caption = only_if(self._page.simulated, f"{SIMULATED_STAMP}. ") + view.caption
            (folder / f"tables/{name}.tex").write_text(latex.table(caption, *view[1:]), "utf-8")
        for name, model in self.models.items():
            save_model(model, folder / f"models/{name}.json")
        write_csv(self.participants, folder / "participants.csv")
        write_csv(self.rounds, folder / "rounds.csv")
        write_csv(self._request.reading.report.left_out, folder / "left_out.csv")
        (folder / "summary.json").write_text(
            json.dumps(summary, indent=1, default=str) + "\n", "utf-8"
        )
        (folder / "report.html").write_text(self.to_html(), "utf-8")
        return output.publish(summary["settings"])

    def __repr__(self) -> str:
        return "\n".join([f"{SIMULATED_STAMP}."] * self._page.simulated + self.answers)

    def _repr_html_(self) -> str:
        # In a frame, so that the report's style stays out of the notebook.
        style = "width:100%;height:80vh;border:0;background:white"
        return f'<iframe style="{style}" srcdoc="{escape(self.to_html())}"></iframe>'

    def _summary(self) -> dict[str, Any]:
        request, reading = self._request, self._request.reading.report
        return {
            "format": FORMAT_VERSION,
            "simulated": self._page.simulated,
            "versions": {"pggirl": pggirl.__version__}
            | {name: version(name) for name in LIBRARIES},
            "inputs": [{"file": file.name, "sha256": checksum(file)} for file in request.files],
            "settings": request.settings.model_dump()
            | {
                "by": request.by and request.title_of(request.by),
                "compare_with": request.compare_with and request.title_of(request.compare_with),
            },
            "reader_options": request.options,
            "reading": {
                "understood": reading.understood,
                "left_out": reading.left_out_lines(),
                "warnings": reading.warnings,
            },
            "answers": self.answers,
            "fit": [
                {"horizon": horizon} | found.summary() for horizon, found in self._findings.items()
            ],
        }


def output_folder(out: str | Path, request: Request) -> OutputFolder:
    """Where an analysis goes. Opening it refuses a clash with an input before any work."""
    return OutputFolder(Path(out), "analyze", request.files, _FILES)
