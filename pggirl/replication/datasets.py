"""The data behind a book, and how they relate to the papers' own."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pggirl.core import DataError, Panel, ParameterError
from pggirl.core.inference import FEWEST_UNITS
from pggirl.data import exports, hausladen, registry
from pggirl.data.reading.report import ReadingReport
from pggirl.data.resources import printed_table
from pggirl.data.simulator import simulate
from pggirl.replication.ledger import Origin

PAPER_HORIZON, PAPER_CLUSTERS = 10, 6
# Games with fewer people than this are no sample of their own.
SMALLEST_SAMPLE = 4


@dataclass(frozen=True)
class Sample:
    """People who are analysed together."""

    name: str
    title: str
    panel: Panel
    origin: Origin
    stands_in: bool = False  # another experiment, in place of data that are not public

    @property
    def is_published_file(self) -> bool:
        """Whether this is the first author's 10-round file, whose others' column is too low."""
        return self.name == registry.PAPER_DATA

    def has_the_papers_clusters(self, n_clusters: int) -> bool:
        """Whether cluster c of so many is the paper's cluster c at this length of game."""
        return self.origin == Origin.OWN and n_clusters == PAPER_CLUSTERS

    def has_the_named_six(self, n_clusters: int) -> bool:
        """Whether they are the clusters that the paper names and interprets."""
        return self.has_the_papers_clusters(n_clusters) and self.panel.horizons[0] == PAPER_HORIZON

    @property
    def heading(self) -> str:
        """A short title for a panel of a figure."""
        shortest, longest = self.panel.horizons.min(), self.panel.horizons.max()
        rounds = f"{shortest}" if shortest == longest else f"{shortest}–{longest}"
        mark = "\nanother experiment" if self.stands_in else ""
        return f"{rounds} rounds{mark}\nn = {len(self.panel):,}"

    @property
    def designs(self) -> NDArray[Any]:
        """Each series' design. The published file mixes two, and any other sample has one."""
        return self.panel.per_series("design" if hausladen.has_its_designs(self.panel) else None)

    @property
    def scale_note(self) -> str:
        """For the caption of whatever shows the others' column as published."""
        note = "In the teaching file, the others' mean is three quarters of its true value."
        return note if self.is_published_file else ""

    @property
    def true_scale(self) -> Panel:
        """The panel with the others' column as their mean, for payoffs and comparisons."""
        return hausladen.corrected(self.panel) if self.is_published_file else self.panel


@dataclass(frozen=True)
class Dataset:
    """All the data of one book."""

    name: str
    description: str
    pooled: Sample  # stands in for the paper's whole data set
    horizons: dict[int, Sample]
    others: dict[str, Sample] = field(default_factory=dict)  # all other experiments, by name
    reading: ReadingReport | None = None  # for a user's file

    @property
    def samples(self) -> list[Sample]:
        """Every sample that a chapter may use, once."""
        return list(({each.name: each for each in self.horizons.values()} | self.others).values())

    def pool_of(self, sample: Sample) -> Sample:
        """Whom the first stage fits. Another experiment is never pooled with the paper's."""
        return sample if sample.stands_in else self.pooled

    def choose_horizon(self, horizon: int | None) -> int:
        """The horizon asked for; by default the paper's if it has enough groups, or the commonest."""
        if horizon is None:
            usual = self.horizons.get(PAPER_HORIZON)
            if usual and len(set(usual.panel.units)) >= FEWEST_UNITS:
                return PAPER_HORIZON
            return max(self.horizons, key=lambda rounds: len(self.horizons[rounds].panel))
        if horizon not in self.horizons:
            raise ParameterError(
                f"horizon={horizon} is not possible: these data have no such games. "
                f"Choose from {', '.join(map(str, self.horizons))}."
            )
        return horizon


def default_source() -> str:
    """`published` if the paper's file is on this computer, else `simulated`."""
    return "published" if registry.entries()[registry.PAPER_DATA].file.exists() else "simulated"


def open_dataset(source: str | None = None, **reader_options: Any) -> Dataset:
    """The data that `published`, `simulated` or a file's path stands for."""
    source = source or default_source()
    paper = registry.entries()[registry.PAPER_DATA]
    if reader_options and source in ("published", "simulated"):
        raise ParameterError(
            f"--{min(reader_options).replace('_', '-')} is an option for reading a file. Add "
            "--data FILE."
        )
    if source == "simulated":
        return from_panel(simulate(), "simulated")
    if source == "published":
        # A corrupt file is an error; one that is missing only leaves its horizon out.
        present = [name for name, entry in registry.entries().items() if entry.file.exists()]
        panel = registry.load_published()
        return _published(
            panel, {n: registry.load_published(n) for n in present if n != paper.name}
        )
    if not Path(source).exists():
        raise DataError(f"There is no file {source}. Give published, simulated or a file's path.")
    path = Path(source)
    reading, is_paper_file = exports.read_files(path, **reader_options)
    if is_paper_file and hausladen.has_its_numbers(reading.panel):
        published = hausladen.with_groups(reading.panel)
        if hausladen.agrees_with(reading.panel, published):
            return _published(published, {}, path.name)
    panel = hausladen.corrected(reading.panel) if is_paper_file else reading.panel
    return replace(from_panel(panel, path.name), reading=reading.report)


def from_panel(panel: Panel, name: str) -> Dataset:
    """One sample per length of game."""
    lengths, counts = np.unique(panel.horizons, return_counts=True)
    design = printed_table("hausladen_table_s1").groupby("rounds")["participants"].sum()
    if panel.simulated:
        origin, description = Origin.SIMULATED, "Simulated data: no result here is about people"
    elif dict(zip(lengths, counts, strict=True)).items() <= design.to_dict().items():
        origin, description = Origin.OWN, f"{name}, taken for the paper's data: it fits Table S.1"
    else:
        origin, description = Origin.OTHER, f"Your file {name}, not the paper's data"
    kind = "simulated " if panel.simulated else ""
    horizons = {
        int(n): Sample(
            f"{name}, {n} rounds",
            f"the {kind}{n}-round games",
            panel.take(panel.horizons == n),
            origin,
        )
        for n in lengths[(lengths > 1) & (counts >= SMALLEST_SAMPLE)]
    }
    if not horizons:
        raise DataError(
            f"{name} is too small for the book, which needs at least {SMALLEST_SAMPLE} people who "
            "played the same number of rounds, and at least two rounds."
        )
    if (ten := horizons.get(PAPER_HORIZON)) and hausladen.has_its_numbers(ten.panel):
        # Among other games too, the public file's people get their groups, designs and true scale.
        recognised = exports.read_files(ten.panel.to_frame())[0].panel
        horizons[PAPER_HORIZON] = replace(ten, name=registry.PAPER_DATA, panel=recognised)
    in_part = origin == Origin.OWN and len(lengths) < len(design)
    pooled = Sample(name, f"all {kind}games together", panel, Origin.SUBSET if in_part else origin)
    return Dataset(name, description, pooled, horizons)


def _published(panel: Panel, others: dict[str, Panel], file_name: str | None = None) -> Dataset:
    """The paper's file, with other experiments standing in for the lengths that are not public."""
    entry = registry.entries()[registry.PAPER_DATA]
    title = "the paper's 10-round games"
    horizons = {PAPER_HORIZON: Sample(entry.name, title, panel, Origin.OWN)}
    samples = {}
    for name, whole in others.items():
        people = whole.to_frame().groupby(whole.owner).first().assign(horizon=whole.horizons)
        for each in registry.entries()[name].samples:
            chosen = whole.take(people.eval(each["select"])) if "select" in each else whole
            samples[each["name"]] = Sample(each["name"], each["title"], chosen, Origin.OTHER, True)
            if "horizon" in each:
                horizons.setdefault(each["horizon"], samples[each["name"]])
    description = f"Published data: {entry.title}" + (", and other experiments" if others else "")
    pooled = Sample(entry.name, title, panel, Origin.SUBSET)
    return Dataset(
        file_name or "published", description, pooled, dict(sorted(horizons.items())), samples
    )
