"""One plain name for each person, from what a fit says they would give to low and high others."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pggirl.beyond.types.backdrop import who_responds
from pggirl.beyond.types.estimator import ResponseTypes
from pggirl.beyond.types.names import LITTLE, NARROW, SLOPE
from pggirl.core import Flags, Floats, Ints, Panel, spawn_seeds

_MUCH = 0.75
KINDS = {
    "free rider": f"Never gave, or would give under {LITTLE:.0%} of the endowment "
    "whether the others give little or much.",
    "conditional cooperator": f"Would follow at least {SLOPE:.0%} of a rise in the others' mean, "
    "both as shares of the endowment, and is of a class whose response shows from round to round.",
    "full cooperator": f"Always gave all, or would give over {_MUCH:.0%} of the endowment "
    "whether the others give little or much.",
    "other": "Would give an amount in between, and is not shown to follow the others that much.",
}
_FREE_RIDER, _CONDITIONAL, _FULL, _OTHER = range(len(KINDS))
_SHUFFLES, _SHUFFLES_OF_MANY, _MANY = 1999, 199, 5000


class Likeness(NamedTuple):
    """The share of pairs of mates with one label, that share by chance, and a one-sided p."""

    mates: float
    chance: float
    p: float


def low_and_high(panel: Panel) -> Floats:
    """Low and high others: the 5th and 95th percentile of the means that people responded to."""
    return np.nanquantile(panel.lag(panel.others), [0.05, 0.95])


def name_people(model: ResponseTypes, panel: Panel) -> pd.DataFrame:
    """One row per series, with the most probable of `KINDS`.

    Each of the model's types would earn a person one name. A name's `type_probability` adds up the
    posterior of those types, and `type` is its place in `KINDS`, from 0. `response_low` and
    `response_high` are what the person would give at `low_and_high`.
    """
    posterior, ends = model.predict_proba(panel), low_and_high(panel)
    slopes = _slopes(model, panel, posterior, ends)
    gave, saw = _after_round_1(panel)
    slopes[_keep_to_a_limit(panel, gave)] = 0
    # By series, type and end: a line with the type's slope, through the person's own means.
    responses = (gave[:, None, None] + slopes[..., None] * (ends - saw[:, None, None])).clip(0, 1)
    low, high = np.moveaxis(responses, -1, 0)
    kinds = np.select(
        [np.maximum(low, high) < LITTLE, np.minimum(low, high) > _MUCH, slopes >= SLOPE],
        [_FREE_RIDER, _FULL, _CONDITIONAL],
        _OTHER,
    )
    chances = np.einsum("nk,nkj->nj", posterior, np.eye(len(KINDS))[kinds])
    best, expected = chances.argmax(axis=1), np.einsum("nk,nkx->xn", posterior, responses)
    return pd.DataFrame(
        {
            "type": best,
            "type_name": np.array(list(KINDS))[best],
            "type_probability": chances.max(axis=1).clip(max=1),
            "response_low": expected[0],
            "response_high": expected[1],
        }
    )


def _keep_to_a_limit(panel: Panel, gave: Floats) -> Flags:
    """Who gave nothing, or all: always, or after round 1 though the others were twice far from that."""
    far = abs(panel.lag(panel.others) - panel.own) > NARROW
    tempted = np.bincount(panel.owner, far) > 1
    return np.isin(panel.mean_own, [0, 1]) | (np.isin(gave, [0, 1]) & tempted)


def _slopes(model: ResponseTypes, panel: Panel, posterior: Floats, ends: Floats) -> Floats:
    """By series and type: the type's slope from low to high others, or 0 if no response shows.

    It is one for all arms, or a whole class could lie on both sides of a threshold.
    """
    rises = np.diff(model.responses_by_type(panel, ends))[..., 0]
    rise = np.average(rises, axis=0, weights=posterior + 1e-12)
    return who_responds(panel, model.arms(panel), posterior) * rise / max(np.ptp(ends), NARROW)


def _after_round_1(panel: Panel) -> list[Floats]:
    """The means of what each series gave and saw, without the first round.

    A type says little of a member's level: one of habit would keep them at their first contribution.
    """
    counted = (panel.streak > 0) | (panel.n_decisions == 0)[panel.owner]
    seen = np.where(panel.streak > 0, panel.lag(panel.others), panel.others)
    return [panel.totals(counted * x) / panel.totals(1.0 * counted) for x in (panel.own, seen)]


def mates_alike(
    labels: ArrayLike, panel: Panel, random_state: int | None, by: str | None = None
) -> Likeness | None:
    """Whether group mates share a label more often than when labels are shuffled.

    People change places with their labels of all phases, within each arm of the column `by`. Where
    groups change, mates are the members of a matching group. None means that no shuffle could tell,
    as with unknown groups, one group in each arm, or one label for all.
    """
    if panel.matching_group is None:
        return None
    codes, groups = pd.factorize(np.asarray(labels), use_na_sentinel=False)[0], panel.group
    stay = groups is not None and (groups == panel.first("group")[panel.owner]).all()
    person, phase = pd.factorize(panel.participants)[0], _codes(panel.per_series(panel.phase))
    team = _codes(phase, panel.first("group") if stay else phase, panel.units)
    held, arms = np.full((2, person.max() + 1, phase.max() + 1), -1)
    held[person, phase], arms[person, phase] = codes, _codes(panel.per_series(by))
    seated = np.argsort(route := _codes(*arms.T), kind="stable")
    seat, slots = np.argsort(seated)[person], team * (codes.max() + 1)
    within_arms = np.split(seated, np.flatnonzero(np.diff(route[seated])) + 1)  # views of `seated`
    rng, alike = np.random.default_rng(spawn_seeds(random_state, 1)), []
    for _ in range(1 + (_SHUFFLES if len(panel) <= _MANY else _SHUFFLES_OF_MANY)):
        alike.append(_pairs(slots + held[seated[seat], phase]))
        for part in within_arms:
            rng.shuffle(part)
    if not np.ptp(alike):
        return None
    shares = np.array(alike) / _pairs(team)
    return Likeness(float(shares[0]), float(shares[1:].mean()), float((shares >= shares[0]).mean()))


def _codes(*columns: np.ndarray) -> Ints:
    """One code for each combination of values."""
    table = pd.DataFrame(dict(enumerate(columns)))
    return table.groupby(list(table), dropna=False).ngroup().to_numpy()


def _pairs(codes: Ints) -> int:
    counts = np.bincount(codes)
    return int(counts @ (counts - 1)) // 2
