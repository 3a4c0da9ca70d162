"""Build the book: check the request, run the chapters, render, and publish."""

import glob
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import joblib

from pggirl.clustering.landmarks import EXACT_UP_TO
from pggirl.clustering.partitions import first_twins
from pggirl.core import DataError, ParameterError
from pggirl.data.writers import write_panel
from pggirl.replication import contents
from pggirl.replication.build import reuse
from pggirl.replication.build.execute import Progress, Runner, notebook_of
from pggirl.replication.build.kernels import Kernels
from pggirl.replication.build.render import render
from pggirl.replication.chapter import CACHE_FOLDER, DATASET_FILE, SCHEDULER
from pggirl.replication.datasets import default_source, open_dataset
from pggirl.replication.parameters import Parameters
from pggirl.report.output import OutputFolder
from pggirl.report.settings import unknown
from pggirl.warping.dtw import dtw_matrix

BUILT_IN = ("published", "simulated")
# Each kernel holds a few hundred megabytes; more cores go to threads instead.
MOST_KERNELS = 4
# Started first, in this order, so that no long chapter is left to run alone at the end.
SLOWEST = (
    "switching",
    "learning",
    "clustering",
    "k-selection",
    "intentions",
    "horizons",
    "field-methods",
)
CACHE, CACHE_LIMIT = ".pggirl-cache", "100M"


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
        self.names = contents.analysis_names()
        for name in set(only) - {*self.names, *contents.SUMMARIES}:
            raise ParameterError(unknown("chapter", name, contents.chapter_names()))
        self.only = list(only)
        self.wanted = [name for name in self.names if name in only or not only]
        self.source, self.parameters = data or default_source(), parameters
        self.dataset = open_dataset(self.source, **reader_options)
        self.sample = self.dataset.horizons[self.dataset.choose_horizon(parameters.horizon)]
        if len(self.sample.panel) > EXACT_UP_TO:
            raise DataError(
                f"The book compares full distance matrices, for up to {EXACT_UP_TO:,} people at "
                f"one length of game, and there are {len(self.sample.panel):,}. Select some with "
                "--where, or use pggirl analyze, which takes any number."
            )
        if parameters.n_clusters > len(self.sample.panel) // 2:
            raise ParameterError(
                f"n_clusters={parameters.n_clusters} is not possible: {self.sample.title} have "
                f"{len(self.sample.panel)} participants, and a cluster needs two. "
                f"Set -p n_clusters={len(self.sample.panel) // 2} or fewer."
            )
        # Cheap, and refuses a panel with too few distinct paths before any chapter starts.
        first_twins(dtw_matrix(self.sample.panel), parameters.n_clusters)

    @property
    def banner(self) -> str:
        """Which data and parameters the book is built with."""
        changed = self.parameters.model_dump(exclude_defaults=True)
        listed = ", ".join(f"{name}={value}" for name, value in changed.items())
        elsewhere = f"Published data: {self.sample.title}, not the paper's own"
        data = elsewhere if self.sample.stands_in else self.dataset.description
        return f"{data}." + (f" Built with {listed}." if changed else "")

    def run(
        self,
        out: Path,
        kernels: Kernels,
        progress: Progress,
        *,
        afresh: bool = False,
        scheduler: str | None = None,
    ) -> Outcome:
        """Build in a scratch folder, and replace the previous book only if all went well.

        Chapters that a change cannot affect are carried over, unless `afresh` or asked for by name.
        """
        inputs = [] if self.source in BUILT_IN else [Path(self.source)]
        patterns = [f"notebooks/data/{glob.escape(file.stem)}.csv" for file in inputs]
        patterns += ["results/claims.csv", *(f"results/{name}-*.csv" for name in self.names)]
        output = OutputFolder(out, "build", inputs, patterns)
        with output.opened():
            staging = output.staging
            for folder in ("notebooks", "figures", "results"):
                (staging / folder).mkdir()
            (staging / contents.BANNER).write_text(self.banner, "utf-8")
            values = self.parameters.model_dump(exclude_unset=True)
            values["data"] = self._stage_data(staging / "notebooks")
            notebooks = {name: notebook_of(name, values) for name in contents.chapter_names()}
            signatures = {name: reuse.signature(name, notebooks[name]) for name in self.names}
            fingerprint, kept = reuse.fingerprint(self.dataset), []
            if output.settings.get("fingerprint") == fingerprint:
                kept = [
                    name
                    for name in self.names
                    if not (name in self.wanted and (afresh or self.only))
                    and output.settings["chapters"].get(name) == signatures[name]
                    and reuse.carry_over(
                        output, f"notebooks/{name}.ipynb", f"figures/{name}-", f"results/{name}-"
                    )
                ]
                if not afresh:
                    reuse.carry_over(output, f"{CACHE}/")
            due = [name for name in self.wanted if name not in kept]
            skipped = [name for name in self.names if name not in due + kept]

            environment = self._environment(output, scheduler)
            runner = Runner(staging / "notebooks", kernels, environment, progress)
            at_once = min(kernels.n_jobs, MOST_KERNELS)
            for name in skipped:
                runner.skip(name)
            for names in (sorted(due, key=[*SLOWEST, *due].index), contents.SUMMARIES):
                runner.run({name: notebooks[name] for name in names}, at_once)
            memory = joblib.Memory(staging / CACHE, verbose=0)
            memory.reduce_size(CACHE_LIMIT)
            progress("html", 0, 1)
            render(staging, output.scratch / "source", self.banner, memory)
            progress("html", 1, 1)
            built = {name: signatures[name] for name in due + kept}
            settings = {"data": values["data"], "parameters": self.parameters.model_dump()}
            renamed = output.publish(settings | {"fingerprint": fingerprint, "chapters": built})
        return Outcome(output.path, due, kept, skipped, renamed, runner.warnings)

    def _environment(self, output: OutputFolder, scheduler: str | None) -> dict[str, str]:
        # The chapters then need not read the data again, and can show how they were read.
        joblib.dump(self.dataset, output.scratch / "dataset")
        return {
            contents.OUTPUT_FOLDER: str(output.staging),
            CACHE_FOLDER: str(output.staging / CACHE),
            DATASET_FILE: str(output.scratch / "dataset"),
            "IPYTHONDIR": str(output.scratch),  # not the user's, which may be missing or customised
        } | ({SCHEDULER: scheduler} if scheduler else {})

    def _stage_data(self, notebooks: Path) -> str:
        """Put a user's data beside the notebooks, which then run again without a path."""
        if self.source in BUILT_IN:
            return self.source
        copy = notebooks / "data" / f"{Path(self.source).stem}.csv"
        copy.parent.mkdir()
        if self.dataset.pooled.is_published_file:
            shutil.copyfile(self.source, copy)
        else:
            write_panel(self.dataset.pooled.panel, copy)
        return copy.relative_to(notebooks).as_posix()
