"""From a lab export to a report."""

import json
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from html import escape
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd
from threadpoolctl import threadpool_limits

import pggirl
from pggirl.core import DataError, PggirlWarning
from pggirl.data.reading.loading import Source
from pggirl.data.reading.options import listed
from pggirl.data.writers import write_csv
from pggirl.lab.findings import Findings
from pggirl.lab.fits import Fits
from pggirl.lab.request import Names, Request
from pggirl.lab.sections import (
    attrition,
    learning,
    methods,
    paths,
    play,
    recorded,
    treatments,
    types,
)
from pggirl.lab.settings import AnalysisSettings
from pggirl.report.output import OutputFolder
from pggirl.report.page import Draw, Page, as_csv
from pggirl.report.storage import save_model
from pggirl.report.wording import SIMULATED_STAMP, minus_signs, only_if

FORMAT_VERSION = 1
LIBRARIES = ("numpy", "scipy", "pandas", "scikit-learn", "numba")
_FILES = ("report.html", "participants.csv", "rounds.csv", "left_out.csv", "summary.json")
# Heading, what writes it, and the option that asks for it, if it needs one.
_Section = tuple[str, Callable[[Page, Any], None], str | None]
_SECTIONS: list[_Section] = [
    ("Contributions", play.play, None),
    ("Treatment effects", treatments.treatments, "factors"),
    ("Drop-outs", attrition.attrition, "missing"),
    ("Types", types.types, None),
    ("Strategy method", recorded.strategies, "strategy"),
    ("Beliefs", recorded.beliefs, "belief"),
    ("Punishment", recorded.punishment, "punishment"),
]
_SECTIONS_BY_LENGTH: list[_Section] = [
    ("Clusters of paths", paths.clusters, None),
    ("Intentions", paths.intentions, None),
    ("Clusters and intentions by treatment", paths.by_treatment, "factors"),
    ("How firm they are", paths.uncertainty, "uncertainty"),
    ("Learning rules", learning.learning, None),
]


def analyze(
    source: Source | Sequence[Source],
    by: Names = None,
    compare_with: str | None = None,
    *,
    reference: Names = None,
    outcome: Names = None,
    **options: Any,
) -> "Analysis":
    """Read a lab export and analyse it, as `pggirl analyze` does.

    Parameters
    ----------
    source : a file, several files, a DataFrame or a Panel
    by, outcome : column name, or a list of them
        The factors; and further numbers to compare between their levels.
    compare_with : column name
        Types that you already have.
    reference : level, or a list of them
        The control of each factor. By default it is the first in natural order.
    **options
        Those of `read_panel`, and the parameters of `analyze`, such as `n_clusters`.
    """
    given = {name: options.pop(name) for name in AnalysisSettings.model_fields if name in options}
    settings = AnalysisSettings.checked(given)
    analysis = Analysis(Request(source, settings, by, compare_with, reference, outcome, **options))
    _warn(analysis.warnings)
    return analysis


class Analysis:
    """All results of `analyze`. It shows its report in Jupyter, and prints the first screen.

    Attributes
    ----------
    participants, rounds : DataFrame
    tables, figures, models : dict
        By name. Those of clusters, intentions and learning rules end in the horizon, if games of
        several lengths are fitted apart.
    answers, warnings, notes : list of str
    """

    def __init__(
        self,
        request: Request,
        progress: Callable[[str, int, int], None] | None = None,
        draw: Draw | None = None,
    ) -> None:
        self._request, self._progress = request, progress
        self._found = found = Findings(request)
        self._page = page = Page(found.panel.simulated, draw)
        self._fits = {horizon: Fits(found, rows) for horizon, rows in request.samples.items()}
        self.tables, self.figures = page.tables, page.figures
        self.warnings = [*request.report.warnings, *request.warnings]
        # With one BLAS thread, results do not depend on the number of cores.
        with threadpool_limits(1):
            self.models: dict[str, Any] = {}
            noted: dict[str, list[str]] = {}
            for horizon, fits in self._fits.items():
                page.suffix = only_if(len(self._fits) > 1, f"-{horizon}")
                length = only_if(page.suffix, f"{horizon} rounds")
                self._write(_SECTIONS_BY_LENGTH, fits, length)
                self.models |= {name + page.suffix: model for name, model in fits.models.items()}
                for note in fits.notes:
                    noted.setdefault(note, []).append(str(horizon))
            # Those sections are written first, so that their figures are drawn during the types' fit.
            page.suffix = ""
            with _before(page.blocks, page.diagnostics, found.methods):
                self._write(_SECTIONS, found)
            self.models = found.models | self.models
            self._write([("Methods", methods.methods, None)], found)
            fitted = pd.concat(f.participants().assign(horizon=h) for h, f in self._fits.items())
            self.participants = found.participants(fitted)
            by_round = pd.concat(fits.rounds() for fits in self._fits.values())
            self.rounds = found.rounds(by_round, self.participants)
        self.notes = found.notes + [
            only_if(len(self._fits) > 1, f"{', '.join(lengths)} rounds: ") + note
            for note, lengths in noted.items()
        ]
        self.warnings += filter(None, [found.stated.doubt])
        self._answers = [(topic, minus_signs(text)) for topic, text in found.answers]
        self.answers = [f"{topic}: {text}" for topic, text in self._answers]

    def _write(self, sections: list[_Section], subject: Findings | Fits, length: str = "") -> None:
        found, page, progress = self._found, self._page, self._progress or (lambda *_: None)
        asked = dict.fromkeys(self._request.recorded, True) | {
            "factors": bool(found.design.factors),
            "missing": found.outcomes[0].gaps is not None,
            "uncertainty": found.settings.uncertainty,
        }
        for heading, write, option in sections:
            if option is None or asked.get(option):
                progress(title := heading + only_if(length, f", {length}"), 0, 1)
                page.heading(title)
                try:
                    write(page, subject)
                except DataError as error:
                    page.say(reason := str(error).partition(". ")[0].rstrip(".") + ".")
                    subject.notes.append(f"{heading}: {reason}")
                progress(title, 1, 1)

    @cached_property
    def unprintable(self) -> list[str]:
        """Which files cannot show some of your letters, and what to do about it."""
        return self._page.unprintable()

    def to_html(self) -> str:
        """The report, as one page that holds its tables, figures and `participants.csv`."""
        names = [file.name for file in self._request.files]
        more = only_if(len(names) > 3, ", ...")
        return self._page.to_html(
            {"participants.csv": as_csv(self.participants)},
            title=f"Results of {', '.join(names[:3]) or 'the experiment'}{more}",
            warnings=self.warnings,
            answers=self._answers,
            unprintable=self.unprintable,
            read=str(self._request.report).splitlines(),
            notes=self.notes,
        )

    def save(self, out: str | Path) -> list[Path]:
        """Write the folder, whole or not at all. Returns your files that had to be renamed."""
        with (output := output_folder(out, self._request)).opened():
            renamed = self.publish(output)
        _warn(self.unprintable)
        return renamed

    def publish(self, output: OutputFolder) -> list[Path]:
        """`save`, into a folder that is open already."""
        folder, summary = output.staging, self._summary()
        for name in ("figures", "tables", "models"):
            (folder / name).mkdir()
        for name, model in self.models.items():
            save_model(model, folder / f"models/{name}.json")
        write_csv(self.participants, folder / "participants.csv")
        write_csv(self.rounds, folder / "rounds.csv")
        write_csv(self._request.report.left_out, folder / "left_out.csv")
        (folder / "summary.json").write_text(
            json.dumps(summary, indent=1, default=str) + "\n", "utf-8"
        )
        for path, content in self._page.files.items():  # last, as a figure may still be being drawn
            (folder / path).write_bytes(content)
        (folder / "report.html").write_text(self.to_html(), "utf-8")
        return output.publish(summary["settings"])

    def __repr__(self) -> str:
        return "\n".join([f"{SIMULATED_STAMP}."] * self._page.simulated + self.answers)

    def _repr_html_(self) -> str:
        # In a frame, so that the report's style stays out of the notebook.
        style = "width:100%;height:80vh;border:0;background:white"
        return f'<iframe style="{style}" srcdoc="{escape(self.to_html())}"></iframe>'

    def _summary(self) -> dict[str, Any]:
        request, reading = self._request, self._request.report
        return {
            "format": FORMAT_VERSION,
            "simulated": self._page.simulated,
            "versions": {"pggirl": pggirl.__version__}
            | {name: version(name) for name in LIBRARIES},
            "inputs": [{"file": file.name, "sha256": sha} for file, sha in request.files.items()],
            "settings": request.settings.model_dump()
            | {name: ",".join(listed(each)) or None for name, each in request.asked.items()},
            "reader_options": request.options,
            "reading": {
                "understood": reading.understood,
                "left_out": reading.left_out_lines(),
                "warnings": reading.warnings,
            },
            "answers": self.answers,
            "fit": [{"horizon": horizon} | fits.summary() for horizon, fits in self._fits.items()],
        }


def output_folder(out: str | Path, request: Request) -> OutputFolder:
    """Where an analysis goes. Opening it refuses a clash with an input before any work."""
    return OutputFolder(Path(out), "analyze", list(request.files), _FILES)


@contextmanager
def _before(*lists: list[Any]) -> Iterator[None]:
    """Put what is appended to these lists meanwhile at their start."""
    lengths = list(map(len, lists))
    yield
    for items, length in zip(lists, lengths, strict=True):
        items[:] = items[length:] + items[:length]


def _warn(doubts: list[str]) -> None:
    for doubt in doubts:
        warnings.warn(doubt, PggirlWarning, stacklevel=3)
