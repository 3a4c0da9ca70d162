"""Beliefs and strategy tables that nobody was asked for, which z-Tree stores as zeros."""

import numpy as np
import pandas as pd

from pggirl.core import Flags, Ints, Panel


def without_unasked(
    panel: Panel, cell: Ints, roles: list[str], withdrawal: bool
) -> tuple[Panel, list[str]]:
    """The panel with such zeros emptied, and a warning for each of the `roles` that had any.

    They show as a round in which a whole cell has nothing else. A withdrawal of 0 leaves everything.
    """

    def is_true_of_all(flags: Flags) -> Flags:
        return (
            pd.Series(flags).groupby([cell[panel.owner], panel.steps]).transform("all").to_numpy()
        )

    zero = withdrawal * (
        np.ones(panel.n_observations) if panel.endowment is None else panel.endowment
    )
    doubts = []
    for role in (each for each in roles if each != "punishment"):
        answers = panel.kept.filter(regex=rf"^{role}\d*$").astype(float)
        is_zero = answers.eq(zero, axis=0)
        unasked = is_true_of_all((is_zero | answers.isna()).all(axis=1)) & is_zero.any(axis=1)
        if role == "belief":  # which may be right
            unasked &= ~is_true_of_all(panel.own == withdrawal)
        if unasked.any():
            panel = panel.assign(**answers.mask(unasked, axis=0).to_dict("series"))
            doubts.append(
                f"--{role} is 0 for everybody in some rounds or arms. We take it that they were not "
                f"asked, and leave it empty in those {unasked.sum():,} rows."
            )
    return panel, doubts
