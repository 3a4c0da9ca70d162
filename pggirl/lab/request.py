"""What is to be analysed, checked before any fitting."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pggirl.core.errors import DataError, ParameterError
from pggirl.core.panel import Panel
from pggirl.data import paper_file
from pggirl.data.reading.loading import Source
from pggirl.data.reading.options import listed
from pggirl.data.reading.reader import Reading
from pggirl.methods.treatments import require_arms
from pggirl.replication.parameters import AnalysisSettings

FEWEST_SERIES = 4


def read_with(
    sources: Sequence[Source], traits: Mapping[str, str | None], options: Mapping[str, Any]
) -> tuple[Reading, bool]:
    """Read, and keep the columns that these flags name. Also says if it is the paper's file."""
    named = {flag: name for flag, name in traits.items() if name}
    try:
        keep = [*listed(options.get("keep")), *named.values()]
        reading, is_paper_file = paper_file.read_files(sources, **{**options, "keep": keep})
    except DataError as error:
        for flag, name in named.items():
            if str(error).startswith(f"--keep {name}"):
                raise DataError(str(error).replace("--keep", flag, 1)) from None
        raise
    panel = reading.panel
    for name in named.values():
        if len(changes := _changes(panel, reading.kept_as[name])):
            row, values = changes[0], panel.column(reading.kept_as[name])
            raise DataError(
                f"{name} changes within a participant: {panel.column('participant')[row]} has "
                f"'{values[row - 1]}' in round {panel.rounds[row - 1]} and '{values[row]}' in "
                f"round {panel.rounds[row]}. Correct it, or if it marks separate games, give it as "
                "--phase."
            )
    if (by := named.get("--by")) and pd.isna(panel.first(reading.kept_as[by])).any():
        raise DataError(f"{by} is empty for some participants. Fill it in, or select with --where.")
    return reading, is_paper_file


class Request:
    """The files as read, and the samples that are analysed apart."""

    def __init__(
        self,
        source: Source | Panel | Sequence[Source],
        settings: AnalysisSettings,
        by: str | None = None,
        compare_with: str | None = None,
        **options: Any,
    ) -> None:
        source = source.to_frame() if isinstance(source, Panel) else source
        sources = list(source) if isinstance(source, list | tuple) else [source]
        self.files = [Path(each) for each in sources if isinstance(each, str | Path)]
        self.settings, self.options = settings, options
        traits = {"--by": by, "--compare-with": compare_with}
        self.reading, self.is_published_file = read_with(sources, traits, options)
        self.by, self.compare_with = (
            name and self.reading.kept_as[name] for name in traits.values()
        )
        panel, self.warnings = self.reading.panel, []
        if panel.matching_group is None:
            self.warnings.append(
                "Groups are not known, so people count as independent, which overstates the "
                "evidence. Give --group or --matching-group."
            )
        if self.by:
            arm, names = pd.factorize(panel.first(self.by))
            require_arms(len(names))
            games = [panel.units, *([] if panel.phase is None else [panel.phase])]
            if pd.Series(arm).groupby(games).nunique().max() > 1:
                self.warnings.append(
                    f"{by} differs between people who meet, so they are compared within their "
                    f"groups. If instead group numbers restart with {by}, add it to --group."
                )
        self.samples = self._split(panel)

    def title_of(self, column: str) -> str:
        """What the user calls a column of the panel."""
        return next((text for text, name in self.reading.kept_as.items() if name == column), column)

    def _split(self, panel: Panel) -> dict[int | str, Panel]:
        """By length of game, unless pooled. Phases are always pooled, so that they can be compared."""
        choice, horizons = self.settings.horizon, panel.horizons
        if horizons.max() == 1 and (self.by or "strategy" in self.options):
            return {1: panel}
        usable = horizons > 1
        self._leave_out(panel, ~usable, "a game of one round, which is no trajectory")
        if isinstance(choice, int):
            if choice not in horizons:
                raise ParameterError(
                    f"horizon={choice} is not possible: the games have "
                    f"{', '.join(map(str, np.unique(horizons)))} rounds."
                )
            self._leave_out(panel, usable & (horizons != choice), f"not of horizon {choice}")
            usable &= horizons == choice
        if (playing := (usable & (panel.n_decisions > 0)).sum()) < FEWEST_SERIES:
            raise DataError(
                f"The analysis needs at least {FEWEST_SERIES} participants with two rounds or "
                f"more in a row, and has {playing}."
            )
        present = np.unique(horizons[usable])
        if len(present) > 1 and (choice == "pooled" or panel.phase is not None):
            return {"pooled": panel.take(usable)}
        return {int(horizon): panel.take(usable & (horizons == horizon)) for horizon in present}

    def _leave_out(self, panel: Panel, unwanted: np.ndarray, reason: str) -> None:
        self.reading.report.drop(
            panel.to_frame(), pd.Series(np.repeat(unwanted, panel.lengths)), reason
        )


def constant_within_series(panel: Panel, name: str) -> bool:
    """Whether a column has one value per series."""
    return not len(_changes(panel, name))


def _changes(panel: Panel, name: str) -> np.ndarray:
    codes = pd.factorize(panel.column(name))[0]
    return np.flatnonzero((np.diff(codes) != 0) & (np.diff(panel.owner) == 0)) + 1
