"""What is to be analysed, checked before any fitting."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pggirl.core.errors import DataError, ParameterError
from pggirl.core.panel import Panel
from pggirl.data import paper_file
from pggirl.data.reading.options import listed
from pggirl.methods.treatments import design_of
from pggirl.replication.parameters import AnalysisSettings

FEWEST_SERIES = 4


class Request:
    """The files as read, and the samples that are analysed apart."""

    def __init__(
        self,
        files: Sequence[Path],
        settings: AnalysisSettings,
        by: str | None = None,
        compare_with: str | None = None,
        **options: Any,
    ) -> None:
        self.files, self.settings, self.options = list(files), settings, options
        keep = [*listed(options.get("keep")), *listed(by), *listed(compare_with)]
        try:
            self.reading, self.is_published_file = paper_file.read_files(
                self.files, **(options | {"keep": keep})
            )
        except DataError as error:
            for flag, name in [("--by", by), ("--compare-with", compare_with)]:
                if str(error).startswith(f"--keep {name}"):
                    raise DataError(str(error).replace("--keep", flag, 1)) from None
            raise
        self.by, self.compare_with = (
            name and self.reading.kept_as[name] for name in (by, compare_with)
        )
        panel = self.reading.panel
        for name in filter(None, (self.by, self.compare_with)):
            if len(changes := _changes(panel, name)):
                row, values = changes[0], panel.column(name)
                raise DataError(
                    f"{name} changes within a participant: {panel.column('participant')[row]} has "
                    f"'{values[row - 1]}' in round {panel.rounds[row - 1]} and '{values[row]}' in "
                    f"round {panel.rounds[row]}. Correct it, or if it marks separate games, give "
                    "it as --phase."
                )
        if self.by and pd.isna(panel.first(self.by)).any():
            raise DataError(
                f"{self.by} is empty for some participants. Fill it in, or select with --where."
            )
        if self.by:
            arm, names = pd.factorize(panel.first(self.by))
            design_of(panel, arm, len(names))  # refuses a design that cannot be tested
        self.samples = self._split(panel)

    def _split(self, panel: Panel) -> dict[int | str, Panel]:
        """By length of game, unless pooled. Phases are always pooled, so that they can be compared."""
        choice, horizons = self.settings.horizon, panel.horizons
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
