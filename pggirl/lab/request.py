"""What is to be analysed, checked before any fitting."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pggirl.core import DataError, Flags, Floats, Panel, ParameterError
from pggirl.data.exports import measured, read_files, without_codes
from pggirl.data.reading import cells, columns, labels
from pggirl.data.reading.loading import Source
from pggirl.data.reading.options import Names, ReaderOptions, listed
from pggirl.data.reading.reader import Reading
from pggirl.data.reading.selection import OUTSIDE_ROUNDS
from pggirl.data.writers import checksum
from pggirl.lab.design import Design
from pggirl.lab.settings import AnalysisSettings
from pggirl.lab.unasked import without_unasked

FEWEST_SERIES = 4
# Each with its first column in a panel.
_RECORDED = {"belief": "belief", "punishment": "punishment", "strategy": "strategy0"}


def read_with(
    sources: Sequence[Source], named: Mapping[str, Names], options: Mapping[str, Any]
) -> tuple[Reading, bool]:
    """Read, and keep the columns that these flags name. Also says if it is the paper's file.

    A missing code is no level of a factor.
    """
    keep = [text for names in (options.get("keep"), *named.values()) for text in listed(names)]
    try:
        reading, is_published = read_files(sources, **{**options, "keep": keep})
    except DataError as error:
        for flag, names in named.items():
            parts = tuple(f"--keep {part}" for text in listed(names) for part in text.split(","))
            if str(error).startswith(parts):
                raise DataError(str(error).replace("--keep", flag, 1)) from None
        raise
    factors = measured(reading, kept(reading, named["--by"]).values())
    panel = without_codes(reading.panel, factors, ReaderOptions.checked(options).missing_codes())
    return reading._replace(panel=panel), is_published


def kept(reading: Reading, names: Names) -> dict[str, str]:
    """The panel's column for each name, where a name may be `A,B`."""
    return {name: reading.kept_as[name] for name in columns.parts(reading.table, names)}


def traits(reading: Reading, names: Names) -> dict[str, str]:
    """`kept`, for columns that must have one value per series."""
    panel, found = reading.panel, kept(reading, names)
    for name, column in found.items():
        if len(changes := panel.changes(column)):
            row, values = changes[0], panel.column(column)
            raise DataError(
                f"{name} changes within a participant: {panel.column('participant')[row]} has "
                f"'{values[row - 1]}' in round {panel.rounds[row - 1]} and '{values[row]}' in "
                f"round {panel.rounds[row]}. Correct it, or fill it in. If people played several "
                "games, also give the column that numbers those as --phase; or this one, if all had "
                "the same order."
            )
    return found


class Request:
    """The files as read, their design, and the samples whose paths are fitted apart."""

    def __init__(
        self,
        source: Source | Panel | Sequence[Source],
        settings: AnalysisSettings,
        by: Names = None,
        compare_with: Names = None,
        reference: Names = None,
        outcome: Names = None,
        **options: Any,
    ) -> None:
        given = source if isinstance(source, list | tuple) else [source]
        sources = [each.to_frame() if isinstance(each, Panel) else each for each in given]
        self.settings, self.options = settings, options
        self.asked = {"by": by, "compare_with": compare_with, "outcome": outcome}
        flags = {f"--{name.replace('_', '-')}": each for name, each in self.asked.items()}
        reading, self.is_published_file = read_with(sources, flags, options)
        self.asked["reference"] = reference
        # Noted now: by the time of saving, the files or the working folder may have changed.
        paths = (Path(each).absolute() for each in sources if isinstance(each, str | Path))
        self.files = {path: checksum(path) for path in paths}
        self.report, self.kept_as = reading.report, reading.kept_as
        self.by, theirs = traits(reading, by), traits(reading, compare_with)
        if len(theirs) > 1:
            raise ParameterError(f"--compare-with takes one column. Choose {' or '.join(theirs)}.")
        self.recorded = _recorded(reading, options, self.by)
        panel, lost = self._chosen(reading.panel), self.report.left_out
        self._codes = ReaderOptions.checked(options).missing_codes()
        panel = without_codes(panel, theirs.values(), self._codes)
        # Whoever played only outside the chosen rounds has missed those.
        deselected = lost[lost["reason"].isin(self.report.selections - {OUTSIDE_ROUNDS})]
        self.design = Design(panel, self.by, listed(reference), deselected)
        self.design.panel, self.warnings = without_unasked(self.design, self.recorded)
        self.samples = self._split(self.design.panel)
        self.their_types: pd.Series | None = None
        for column in theirs.values():
            types = pd.Series(self.design.panel.first(column), name=self.title_of(column))
            self.their_types = cells.as_levels(types)
        self.outcomes = {
            name: self._numbers(reading, name, column)
            for name, column in kept(reading, outcome).items()
        }
        if reading.panel.matching_group is None:
            self.warnings.append(
                "Groups are not known, so people count as independent, which overstates the "
                "evidence. Give --group or --matching-group."
            )

    def title_of(self, column: str) -> str:
        """What the user calls a column of the panel."""
        return next((text for text, name in self.kept_as.items() if name == column), column)

    def _chosen(self, panel: Panel) -> Panel:
        """Everybody, or those whose game has the length that was asked for."""
        if not isinstance(choice := self.settings.horizon, int):
            return panel
        if choice not in panel.horizons:
            raise ParameterError(
                f"horizon={choice} is not possible: the games have "
                f"{', '.join(map(str, np.unique(panel.horizons)))} rounds."
            )
        if self.by and (shorter := (panel.horizons < choice).sum()):
            self.report.warnings.append(
                f"horizon={choice} leaves out {shorter:,} people with fewer rounds. If they quit "
                "longer games, that can make a false effect: run without horizon."
            )
        unwanted = pd.Series((panel.horizons != choice)[panel.owner])
        self.report.deselect(panel.to_frame(), unwanted, f"not of horizon {choice}")
        return panel.take(panel.horizons == choice)

    def _split(self, panel: Panel) -> dict[int | str, Flags]:
        """By length of game, unless pooled. Phases are always pooled, so that they can be compared."""
        horizons = panel.horizons
        if horizons.max() == 1 and (self.design.factors or "strategy" in self.recorded):
            return {1: horizons == 1}
        if (playing := (panel.n_decisions > 0).sum()) < FEWEST_SERIES:
            raise DataError(
                f"The analysis needs at least {FEWEST_SERIES} participants with two rounds or "
                f"more in a row, and has {playing}."
            )
        present = np.unique(horizons[horizons > 1])
        if len(present) > 1 and (self.settings.horizon == "pooled" or panel.phase is not None):
            return {"pooled": horizons > 1}
        return {int(horizon): horizons == horizon for horizon in present}

    def _numbers(self, reading: Reading, name: str, column: str) -> Floats:
        """A kept column, read by the same rules as a contribution."""
        texts = reading.table[columns.find(reading.table, name, "outcome")]
        labelled = column in reading.codes_of
        shown = reading.table[column] if labelled else texts
        given = self._meant(texts, shown) if labelled else texts
        given = given.mask(cells.is_coded(given, self._codes))
        numbers = cells.as_numbers(
            given.replace({"(?i)^true$": "1", "(?i)^false$": "0"}, regex=True)
        )
        # Files may give one code two labels, or one label two codes, so rows are found by both.
        codes, words = (
            cells.as_text(pd.Series(self.design.panel.column(each)))
            for each in (reading.codes_of.get(column, column), column)
        )
        found = (codes + "=" + words).map(dict(zip(texts + "=" + shown, numbers, strict=True)))
        belief = self.options.get("belief")
        if belief and columns.find(reading.table, belief, "belief") == texts.name:
            found = found.where(pd.notna(self.design.panel.column("belief")))  # where it was asked
        if found.isna().all():
            raise DataError(f"--outcome {name} is empty in the rows that are used. Name another.")
        return found.to_numpy(float)

    def _meant(self, codes: pd.Series, words: pd.Series) -> pd.Series:
        """An outcome's labels if they are numbers. With words among them, it is a scale."""
        if labels.are_numbers(codes, words):
            given = labels.amounts(codes, words, self._codes)
            is_missing = cells.is_coded(given, [*cells.MISSING, *self._codes])
            if (named := given[cells.numbers_among(given).isna() & ~is_missing].dropna()).empty:
                return given
            self.warnings.append(
                f"{codes.name} is read by its codes, as some labels are no numbers. If one marks a "
                f'missing value, give it as --values "{named.iloc[0]}=NA".'
            )
        return labels.with_named(codes, words, self._codes)


def _recorded(reading: Reading, options: Mapping[str, Any], by: Mapping[str, str]) -> list[str]:
    """Which of beliefs, punishment and strategy tables were named, or came with a tidy panel.

    A column that is only called so, such as a treatment `punishment`, is none of them.
    """
    panel = reading.panel

    def is_carried(column: str) -> bool:
        if not reading.tidy or column not in panel.columns or column in by.values():
            return False
        values = pd.Series(panel.column(column)).dropna()
        is_trait = panel.horizons.max() > 1 and not len(panel.changes(column))
        numbers = len(values) > 0 and pd.to_numeric(values, errors="coerce").notna().all()
        if numbers and is_trait and column != _RECORDED["strategy"]:
            reading.report.understood.append(
                f"{column} is the same in all of a person's rounds, so it is analysed only if you "
                f"give --{column} {column}."
            )
            return False
        return numbers

    return [role for role, column in _RECORDED.items() if options.get(role) or is_carried(column)]
