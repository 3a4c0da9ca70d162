"""Build the book: check the request, run the chapters, render, and publish."""

import difflib
import hashlib
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import joblib

from pggirl.core.errors import ParameterError
from pggirl.core.resources import PACKAGE, ROOT
from pggirl.data.writers import write_panel
from pggirl.replication import chapters
from pggirl.replication.build.execute import Progress, Runner
from pggirl.replication.build.render import render
from pggirl.replication.datasets import default_source, open_dataset
from pggirl.replication.output import OutputFolder
from pggirl.replication.page import OUTPUT_FOLDER
from pggirl.replication.parameters import Parameters
from pggirl.replication.study.sharing import SHARED_FOLDER, remember

BUILT_IN = ("published", "simulated")
# Each kernel holds a few hundred megabytes; more cores go to threads instead.
MOST_KERNELS = 4


@dataclass(frozen=True)
class Outcome:
    """What a finished build has to report."""

    folder: Path
    executed: list[str]
    kept: list[str]
    skipped: list[str]
    renamed: list[Path]
    warnings: list[str]


class Build:
    """A request for a book. Making one checks it, and nothing is written until `run`."""

    def __init__(
        self,
        data: str | None,
        parameters: Parameters,
        only: Sequence[str] = (),
        **reader_options: Any,
    ) -> None:
        self.names = chapters.analysis_names()
        for name in set(only) - {*self.names, *chapters.SUMMARIES}:
            close = difflib.get_close_matches(name, self.names, n=1)
            raise ParameterError(
                f"There is no chapter {name}. {f'Did you mean {close[0]}? ' if close else ''}"
                f"Choose from {', '.join(chapters.chapter_names())}."
            )
        self.wanted = [name for name in self.names if name in only or not only]
        self.source, self.parameters = data or default_source(), parameters
        self.dataset = open_dataset(self.source, **reader_options)
        self.sample = self.dataset.horizons[self.dataset.choose_horizon(parameters.horizon)]
        if parameters.n_clusters > len(self.sample.panel) // 2:
            raise ParameterError(
                f"n_clusters={parameters.n_clusters} is not possible: {self.sample.title} have "
                f"{len(self.sample.panel)} participants, and a cluster needs two. "
                f"Set -p n_clusters={len(self.sample.panel) // 2} or fewer."
            )

    @property
    def banner(self) -> str:
        """Which data and parameters the book is built with."""
        changed = self.parameters.model_dump(exclude_defaults=True)
        listed = ", ".join(f"{name}={value}" for name, value in changed.items())
        focus = f" The chapters study {self.sample.title}." if self.sample.stands_in else ""
        return f"{self.dataset.description}.{focus}" + (f" Built with {listed}." if changed else "")

    def run(self, out: Path, n_jobs: int, progress: Progress) -> Outcome:
        """Build in a scratch folder, and replace the previous book only if all went well."""
        output = OutputFolder(out, "build")
        with output.opened():
            staging, shared = output.staging, output.scratch / "shared"
            for folder in (staging / "notebooks", staging / "figures", staging / "results", shared):
                folder.mkdir()
            values = {
                "data": self._stage_data(staging / "notebooks"),
                "parameters": self.parameters.model_dump(),
            }
            environment = {
                OUTPUT_FOLDER: str(staging),
                SHARED_FOLDER: str(shared),
                "NUMBA_NUM_THREADS": str(n_jobs),
                # One thread each, so that sums come out the same for any number of jobs.
                "OMP_NUM_THREADS": "1",
                "OPENBLAS_NUM_THREADS": "1",
            }
            # The chapters then need not read the data again, and can show how they were read.
            remember(shared, f"dataset {values['data']}", self.dataset)
            runner = Runner(staging / "notebooks", values, environment, progress)
            settings = {"fingerprint": self._fingerprint(), **values}
            others = [name for name in self.names if name not in self.wanted]
            kept = [name for name in others if _keep(name, output, settings)]
            skipped = [name for name in others if name not in kept]
            for name in skipped:
                runner.skip(name)
            runner.run(self.wanted, min(n_jobs, MOST_KERNELS))
            runner.run(chapters.SUMMARIES, n_jobs)
            progress("html", 0, 1)
            render(staging / "notebooks", output.scratch / "source", staging / "html", self.banner)
            progress("html", 1, 1)
            renamed = output.publish(settings | {"chapters": self.wanted + kept})
        return Outcome(output.path, self.wanted, kept, skipped, renamed, runner.warnings)

    def _stage_data(self, notebooks: Path) -> str:
        """Put a user's data beside the notebooks, which then run again without a path."""
        if self.source in BUILT_IN:
            return self.source
        copy = notebooks / "data" / f"{Path(self.source).stem}.csv"
        copy.parent.mkdir()
        if self.sample.is_published_file:
            shutil.copyfile(self.source, copy)
        else:
            write_panel(self.dataset.pooled.panel, copy)
        return copy.relative_to(notebooks).as_posix()

    def _fingerprint(self) -> str:
        """Changes with the data, the library, the chapters or the printed tables."""
        samples = [self.dataset.pooled, *self.dataset.horizons.values()]
        digest = hashlib.sha256(
            joblib.hash([s.panel.to_frame().to_csv() for s in samples]).encode()
        )
        for files in (PACKAGE.rglob("*.py"), ROOT.glob("book/*.py"), ROOT.glob("data/printed/*")):
            for file in sorted(files):
                digest.update(file.read_bytes())
        return digest.hexdigest()


def _keep(chapter: str, output: OutputFolder, settings: dict[str, Any]) -> bool:
    """Carry a chapter over from the previous book, if that was built in just the same way."""
    previous = output.settings
    if any(previous.get(name) != value for name, value in settings.items()):
        return False
    prefixes = (f"notebooks/{chapter}.ipynb", f"figures/{chapter}-", f"results/{chapter}-")
    files = [name for name in output.written() if name.startswith(prefixes)]
    if chapter not in previous["chapters"] or not all(map(output.is_untouched, files)):
        return False
    for name in files:
        shutil.copyfile(output.path / name, output.staging / name)
    return True
