"""What is to be analysed, checked before any fitting."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pggirl.core.errors import DataError, ParameterError
from pggirl.core.panel import Panel
from pggirl.data import registry
from pggirl.data.reading import reader
from pggirl.data.reading.options import listed
from pggirl.methods.treatments import design_of
from pggirl.replication.parameters import AnalysisSettings

# Fewer people than this with one length are taken for drop-outs of the next longer game.
SMALLEST_HORIZON = 10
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
            self.reading = reader.read(self.files, **(options | {"keep": keep}))
        except DataError as error:
            for flag, name in [("--by", by), ("--compare-with", compare_with)]:
                if str(error).startswith(f"--keep {name}"):
                    raise DataError(str(error).replace("--keep", flag, 1)) from None
            raise
        self.by, self.compare_with = (
            name and self.reading.kept_as[name] for name in (by, compare_with)
        )
        paper = registry.entries()[registry.PAPER_DATA]
        self.is_published_file = len(self.files) == 1 and paper.matches(self.files[0])
        panel = self.reading.panel
        for name in filter(None, (self.by, self.compare_with)):
            if not constant_within_series(panel, name):
                raise DataError(
                    f"{name} changes within a participant. If it marks separate games, give it as "
                    "--phase."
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
        choice, horizons = self.settings.horizon, horizons_of(panel)
        usable = panel.lengths > 1
        self._leave_out(panel, ~usable, "only one round, which is no trajectory")
        if isinstance(choice, int):
            if choice not in horizons:
                raise ParameterError(
                    f"horizon={choice} is not possible: the games have "
                    f"{', '.join(map(str, np.unique(horizons)))} rounds."
                )
            self._leave_out(panel, usable & (horizons != choice), f"not of horizon {choice}")
            usable &= horizons == choice
        if usable.sum() < FEWEST_SERIES:
            raise DataError(
                f"The analysis needs at least {FEWEST_SERIES} participants with two rounds or "
                f"more, and has {usable.sum()}."
            )
        present = np.unique(horizons[usable])
        if len(present) > 1 and (choice == "pooled" or panel.phase is not None):
            return {"pooled": panel.take(usable)}
        return {int(horizon): panel.take(usable & (horizons == horizon)) for horizon in present}

    def _leave_out(self, panel: Panel, unwanted: np.ndarray, reason: str) -> None:
        self.reading.report.drop(
            panel.to_frame(), pd.Series(np.repeat(unwanted, panel.lengths)), reason
        )


def horizons_of(panel: Panel) -> np.ndarray:
    """The length of each series' game: the longest series in its matching group and phase."""
    games = [panel.units, *([] if panel.phase is None else [panel.phase])]
    horizons = pd.Series(panel.lengths).groupby(games).transform("max").to_numpy()
    lengths, counts = np.unique(horizons[panel.lengths > 1], return_counts=True)
    common = lengths[counts >= SMALLEST_HORIZON]
    if not len(common):
        return np.full(len(panel), horizons.max())
    return common[np.minimum(np.searchsorted(common, horizons), len(common) - 1)]


def constant_within_series(panel: Panel, name: str) -> bool:
    """Whether a column has one value per series."""
    codes = pd.factorize(panel.column(name))[0]
    return bool((codes == np.roll(codes, 1))[panel.steps > 0].all())
