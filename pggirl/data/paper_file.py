"""Reading a user's files when one of them may be the paper's own, known by its numbers."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from pggirl.core import DataError, Panel
from pggirl.data import hausladen
from pggirl.data.reading import reader
from pggirl.data.reading.loading import Source

_SELECTIONS = ("where", "exclude", "rounds")


def read_files(sources: Sequence[Source], **options: Any) -> tuple[reader.Reading, bool]:
    """The reading, and whether it is of the paper's file, or of the panel that was loaded from it.

    That file gets its groups, and the game's parameters unless they are given. `others` stays as
    published; `others_tokens`, which payoffs use, is the true mean.
    """
    reading = reader.read(sources, **options)
    panel = whole = reading.panel
    if 0 < hausladen.N_ROWS - panel.n_observations == len(reading.report.left_out):
        with suppress(DataError):  # then it is no copy of a file that reads whole
            whole = reader.read(sources, **options | dict.fromkeys(_SELECTIONS)).panel
    if hausladen.has_its_numbers(whole):
        frame = panel.to_frame()
        known = frame[["participant", "round"]].merge(
            hausladen.with_groups(whole).to_frame(), how="left"
        )
        panel = panel.assign(**{name: known[name] for name in known if name not in frame})
    if not hausladen.is_as_published(panel):
        return reading, False
    true = hausladen.corrected(panel)
    panel = panel.assign(mpcr=true.mpcr, others_tokens=true.others * panel.column("endowment"))
    report = reading.report
    report.warnings = [text for text in report.warnings if not text.startswith("The column ")]
    report.understood.append(
        "This is the file of Hausladen et al. Its groups are recovered. Its others' column is "
        "three quarters of their mean, and is corrected for payoffs."
    )
    return reading._replace(panel=panel), True


def agrees_with(panel: Panel, published: Panel) -> bool:
    """Whether the options agree with the groups and the game of the published panel."""
    return bool(
        np.array_equal(panel.units, published.units)
        and (panel.column("mpcr") == hausladen.MPCR).all()
        and (panel.column("group_size") == hausladen.GROUP_SIZE).all()
        # An endowment of 1 only says that the file holds shares.
        and np.isin(panel.column("endowment"), [1, hausladen.ENDOWMENT]).all()
    )
