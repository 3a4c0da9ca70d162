"""Zeros that look like free riding, but that probably nobody chose.

Warnings are about the rows that are `used`. People who were excluded still show what was played.
"""

import pandas as pd

from pggirl.core.games import meetings, series_keys
from pggirl.data.reading import cells, otree
from pggirl.data.reading.report import examples
from pggirl.data.reading.roles import Roles

# A round of zeros is suspect if it is less likely than this, going by the round next to it.
UNLIKELY = 0.01


def idle_groups(
    frame: pd.DataFrame, table: pd.DataFrame, roles: Roles, used: pd.Series | bool = True
) -> str | None:
    """A warning about people who only ever have 0, in a group of their own that is no usual one."""
    if "group" not in frame:
        return None
    members = frame["own"].groupby(meetings(frame))
    size, idle = members.transform("size"), members.transform("max") == 0
    if idle.all() or not idle.any():
        return None
    odd = ~size.isin(size[~idle].unique())
    if otree.is_export(table) and roles["group"]:  # where oTree parks those who wait for a group
        odd |= table.loc[frame.index, roles["group"][0]] == "1"
    suspect = (idle & odd).groupby(frame["participant"]).transform("all") & used
    if not suspect.any():
        return None
    name = roles["participant"][-1]
    ids = table.loc[frame.index, name]
    remedy = (
        "empty their contributions"
        if ids[~suspect].isin(ids[suspect]).any()
        else f'give --where "{name}!={",".join(ids[suspect].unique())}"'
    )
    return (
        f"{examples(frame.loc[suspect, 'participant'])} have 0 in every round, as do all their "
        f"partners, in a group of {size[suspect].iloc[0]}. If they were never matched, {remedy}."
    )


def idle_rounds(
    frame: pd.DataFrame, table: pd.DataFrame, roles: Roles, used: pd.Series
) -> str | None:
    """A warning about rounds in which a whole session suddenly has 0."""
    games = table.loc[frame.index, roles["session"]].assign(phase=frame.get("phase", ""))
    keys = [*(games[name] for name in games), frame["round"]]
    zero = (frame["own"] == 0).groupby(keys)
    share = zero.mean()
    levels = list(range(games.shape[1]))
    nearby = share.where(share < 1).groupby(level=levels).ffill().groupby(level=levels).bfill()
    suspect = (share == 1) & (nearby ** zero.size() < UNLIKELY)
    if not suspect.any():
        return None
    wanted = used.groupby(keys).any()
    if not (suspect := suspect & wanted).any():
        return None
    rounds = share.index.get_level_values("round")
    idle, played = rounds[suspect], rounds[wanted & ~suspect]
    session = f" of session {suspect.idxmax()[0]}" if roles["session"] else ""
    # --rounds acts on all sessions, so it is offered only if it spares every other round.
    remedy = (
        "empty those contributions"
        if ((idle >= played.min()) & (idle <= played.max())).any()
        else f"give --rounds {played.min():g}:{played.max():g}"
    )
    return (
        f"Everybody has 0 in round {idle[0]:g}{session}"
        f"{f', and in {len(idle) - 1} more' * (len(idle) > 1)}. If that was never played, {remedy}."
    )


def ended_early(
    frame: pd.DataFrame, table: pd.DataFrame, roles: Roles, used: pd.Series
) -> str | None:
    """A warning about oTree's groups that end on rounds with neither contributions nor payoffs."""
    if otree.PAYOFF not in table or "group" not in frame:
        return None
    table, phase = table.loc[frame.index], frame.get("phase", pd.Series("", frame.index))
    unpaid = otree.unpaid(table, roles["contribution"][0], phase)
    idle = (unpaid & (frame["own"] == 0)).groupby(meetings(frame)).transform("all")
    series = [frame[name] for name in series_keys(frame)]
    last_played = frame["round"].mask(idle).groupby(series).transform("max")
    if not (suspect := (frame["round"] > last_played) & used).any():
        return None
    selects_them = (cells.numbers_among(table[otree.PAYOFF]) == 0).equals(idle)
    remedy = f'give --where "{otree.PAYOFF}!=0"' if selects_them else "empty those contributions"
    return (
        f"{examples(frame.loc[suspect, 'participant'])} end on rounds in which their whole group "
        f"has 0 and no payoff. If their game was ended early, {remedy}."
    )
