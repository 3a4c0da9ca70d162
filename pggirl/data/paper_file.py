"""Reading a user's files when one of them may be the paper's own, known by its checksum or numbers."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from pggirl.core import Panel
from pggirl.data import hausladen, registry
from pggirl.data.reading import reader
from pggirl.data.reading.loading import Source

_PLAY = ["participant", "round", "own", "others"]


def read_files(sources: Sequence[Source], **options: Any) -> tuple[reader.Reading, bool]:
    """The reading, and whether it is of the paper's file, or of the panel that was loaded from it.

    That file gets its groups, and the game's parameters unless they are given. `others` stays as
    published; `others_tokens`, which payoffs use, is the true mean.
    """
    reading, path = reader.read(sources, **options), sources[0]
    panel, paper = reading.panel, registry.entries()[registry.PAPER_DATA]
    is_file = len(sources) == 1 and isinstance(path, str | Path) and paper.matches(Path(path))
    if is_file or hausladen.has_its_numbers(panel):
        whole = hausladen.read(Path(str(path))) if is_file else hausladen.with_groups(panel)
        frame = panel.to_frame()
        known = frame[_PLAY].merge(whole.to_frame(), how="left", on=_PLAY)
        if known["group"].notna().all():  # or else the options gave the columns other roles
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


def is_whole(panel: Panel, published: Panel) -> bool:
    """Whether the options left all of the published panel, and agree with its game."""
    return bool(
        panel.n_observations == published.n_observations
        and np.array_equal(panel.units, published.units)
        and (panel.column("mpcr") == hausladen.MPCR).all()
        and (panel.column("group_size") == hausladen.GROUP_SIZE).all()
        # An endowment of 1 only says that the file holds shares.
        and np.isin(panel.column("endowment"), [1, hausladen.ENDOWMENT]).all()
    )
