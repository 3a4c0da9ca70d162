"""From rows with known roles to shares of the endowment, the others' mean and the game's length."""

import re
from typing import Any

import numpy as np
import pandas as pd

from pggirl.core import DataError
from pggirl.core.games import WINDOW, game_windows, meetings, of_partners, series_keys, with_windows
from pggirl.core.panel_checks import LABELS, SHARE_TOLERANCE, people_who_met
from pggirl.data.reading import cells, columns, derived
from pggirl.data.reading.options import GAME, ReaderOptions, comparable
from pggirl.data.reading.report import ReadingReport
from pggirl.data.reading.roles import Roles

# Columns of pggirl's own layout that no option names.
DERIVED = (*derived.COLUMNS, "payoff_tokens")
_SHARE_COLUMNS = ("own", "contrnrmd")
_ROUNDED_TOKENS = 0.51
_COUNTER = re.compile(r"\D*\d{1,3}")
_MISSING_CODE = re.compile(r"-\d+|([789])\1+")


def identified(table: pd.DataFrame, roles: Roles, options: ReaderOptions) -> pd.DataFrame:
    """Each row's ids, as text, and its round."""
    rounds = table[roles["round"][0]]
    # Reshaping often leaves "round_1", "round_2", ...
    stems = {re.sub(r"\d+$", "", text) for text in cells.distinct(rounds)}
    if len(stems) == 1 and re.fullmatch(r"[^\W\d]+ ?", stem := stems.pop()):
        rounds = rounds.str.removeprefix(stem)
    frame = pd.DataFrame({"round": cells.as_numbers(rounds)})
    for role in LABELS:
        if names := roles[role] if role == "phase" else roles.identifying(role):
            frame[role] = joined_labels(table, names, may_be_missing=role != "participant")
    # A group may be numbered 9 or 99, but no group is numbered -99.
    negative = [code for code in options.missing_codes() if code.startswith("-")]
    for role in ("group", "matching_group") if negative else ():
        for name in roles[role]:
            frame[role] = frame[role].mask(cells.is_coded(table[name], negative))
    if not (roles["group"] or roles["others"] or roles["others_total"]):
        # Each session is one group; the group size must bear that out.
        frame["group"] = joined_labels(table, roles["session"]) if roles["session"] else "1"
    for name in roles["session"]:
        cells.require_no_errors(table[name])
    return frame


def joined_labels(table: pd.DataFrame, names: list[str], may_be_missing: bool = True) -> pd.Series:
    """One label from these columns, such as "2/14"."""
    first, *rest = (cells.as_label(table[name], may_be_missing=may_be_missing) for name in names)
    joined = first.str.cat([part.to_numpy() for part in rest], sep="/") if rest else first
    return joined.infer_objects()  # pandas' own type of text is grouped faster


def with_shares(
    frame: pd.DataFrame,
    table: pd.DataFrame,
    roles: Roles,
    options: ReaderOptions,
    report: ReadingReport,
) -> pd.DataFrame:
    """Add the game's parameters, and contributions as shares of the endowment."""
    sources = {name: [name] for name in DERIVED if roles.tidy and name in table}
    sources |= {role: roles[role] for role in GAME if roles[role]}
    frame = frame.assign(
        **roles.numbers, **{k: cells.as_numbers(table[names[0]]) for k, names in sources.items()}
    )
    if roles["payoff"]:
        codes = options.missing_codes() or None
        frame["payoff_tokens"] = cells.as_numbers(table[roles["payoff"][0]], codes)
    choices = {"own": roles["contribution"], "others": roles["others"] or roles["others_total"]}
    words = options.value_map()
    recodes = any(words.get(text, number) != number for text, number in [("0", 0), ("1", 1)])
    if roles.tidy and recodes and cells.numbers_among(table["own"].dropna()).between(0, 1).all():
        raise DataError(
            "In a tidy file, own and others are shares already. Leave out --values, or rename own."
        )
    frame["own"] = cells.as_numbers(table[choices["own"][0]], words)
    if choices["others"]:
        given = table[choices["others"][0]]
        # One partner's choice is coded like one's own. In a mean, numbers are numbers.
        if not set(map(comparable, cells.distinct(given))) <= {*words, *cells.MISSING}:
            words = {k: v for k, v in words.items() if np.isnan(v) or not k[-1:].isdigit()}
        frame["others"] = cells.as_numbers(given, words)
    if roles.tidy:
        frame = derived.in_every_file(derived.in_new_endowments(frame, table))
    _require_complete(frame)
    source = choices["own"][0]
    in_shares = (
        columns.simplified(source) in _SHARE_COLUMNS
        and not frame["own"].max() > 1 + SHARE_TOLERANCE
    )
    if in_shares:
        report.understood.append("Contributions are already shares of the endowment.")
    elif "endowment" not in frame:
        raise DataError(
            f"The endowment is not known, and is never guessed; {source} runs up to "
            f"{frame['own'].max():g}. Give --endowment NUMBER or --endowment COL, or --endowment 1 "
            "for shares."
        )
    if not in_shares and _others_are_of_unequal_groups(frame, bool(roles["others_total"])):
        del frame["others"]
        report.understood.append(
            f"{choices['others'][0]} agrees with the groups. As their members' endowments differ, "
            "the others' mean share is worked out from them."
        )
    whole = pd.Series(1.0, frame.index) if in_shares else frame["endowment"]
    for role in frame.columns.intersection(list(choices)):
        is_total = role == "others" and bool(roles["others_total"])
        amount, most = frame[role], whole * (frame["group_size"] - 1 if is_total else 1)
        share = (most - amount if options.withdrawal else amount) / most
        outside = (share - share.clip(0, 1)).abs() > SHARE_TOLERANCE
        if (outside := outside & ((whole > 0) | (role == "own"))).any():
            value = f"{amount[outside].iloc[0]:g}"
            if is_total:
                limit = "the others' endowments"
                remedy = "Check the group size, and that it leaves out the own amount."
            else:
                limit = "1" if in_shares else "the endowment"
                remedy = (
                    "Check the endowment."
                    if role == "own"
                    else "If it is their total, give it as --others-total."
                )
            if role == "others" and whole.nunique() > 1:
                remedy += " If partners' endowments differ, give --group in its place."
            if _MISSING_CODE.fullmatch(value):
                remedy += f" If it is a code for missing, give --values={value}=NA."
            raise DataError(
                f"{cells.place(frame.index[outside][0])}: {choices[role][0]} is {value}, which is "
                f"not between 0 and {limit}. {remedy}"
            )
        frame[role] = share
    if options.withdrawal:
        report.understood.append(f"Contributions are the endowment less {source}.")
    return frame


def _others_are_of_unequal_groups(frame: pd.DataFrame, is_total: bool) -> bool:
    """Whether the given tokens are those of known partners, whose endowment is not one's own."""
    if not {"others", "group"} <= set(frame) or frame["endowment"].nunique() < 2:
        return False
    played = frame[(frame["endowment"] > 0) & frame["own"].notna()]
    total, partners = of_partners(played["own"], played)
    gap = played["others"] - (total if is_total else total / partners)
    unequal = played["endowment"].groupby(meetings(played)).nunique().max() > 1
    return unequal and gap.abs().max() < _ROUNDED_TOKENS


def _require_complete(frame: pd.DataFrame) -> None:
    played = frame["own"].notna()
    if "endowment" in frame:
        played &= frame["endowment"] != 0
    for role in frame.columns.drop(["own", "others"], errors="ignore"):
        bad = played & (frame[role].isna() | (role in GAME and frame[role] <= 0))
        if bad.any():
            name = role.removesuffix("_tokens").replace("_", " ")
            raise DataError(
                f"{cells.place(frame.index[bad][0])}: there is a contribution, but the {name} is "
                f"missing{' or not positive' * (role in GAME)} ({bad.sum():,} such rows). Fill it "
                f"in{', or leave out the payoffs' * (name == 'payoff')}."
            )


def with_files_apart(frame: pd.DataFrame) -> pd.DataFrame:
    """Each tidy file numbers its matching groups from 1. Only people and groups join those of two."""
    if len(frame.index.levels[0]) == 1 or not {"group", "matching_group"} <= set(frame):
        return frame
    files = _files(frame)
    if files.groupby(frame["matching_group"]).nunique().max() == 1:
        return frame
    rows = frame.filter(["participant", "phase", "round", "group"])
    named = rows.assign(round=-np.inf, group=files + "/" + frame["matching_group"])
    return frame.assign(matching_group=people_who_met(pd.concat([rows, named]))[: len(frame)].array)


def sessions(
    table: pd.DataFrame, frame: pd.DataFrame, roles: Roles, report: ReadingReport
) -> pd.Series:
    """Each row's session. The usual column for it counts too where ids restart with another.

    Where files repeat small numbers, only people join their sessions, unless each is one group.
    """
    unnamed = [
        name
        for name in table.columns.drop(roles["session"])
        if roles.by_session
        and columns.names_sessions(name)
        and (table[name].groupby(frame["participant"]).nunique() == 1).all()
    ]
    labels = joined_labels(table, [*roles["session"], *unnamed])
    if len(frame.index.levels[0]) == 1 or not may_restart(labels):
        return labels
    linked = who_is_linked(frame)
    files = _files(frame).groupby(linked).transform("first")
    are_groups = len(set(linked)) == files.nunique()
    if are_groups or files.groupby(labels).nunique().max() == 1:
        return labels
    report.understood.append(
        f"Each file numbers its own sessions in {labels.name}. If they are shared, join the files."
    )
    return files + "/" + labels


def who_is_linked(frame: pd.DataFrame) -> np.ndarray:
    """One label for the rows of all who are linked by meeting. Without groups, one for each person."""
    return (people_who_met(frame) if "group" in frame else frame["participant"]).to_numpy()


def may_restart(labels: pd.Series) -> bool:
    """Whether labels count, as S1 and S2 do. Dates and oTree's codes do not."""
    return all(map(_COUNTER.fullmatch, cells.distinct(labels)))


def _files(frame: pd.DataFrame) -> pd.Series:
    return pd.Series(frame.index.get_level_values(0), frame.index)


def members_present(frame: pd.DataFrame) -> pd.Series:
    """How many of each row's group have a row in that round."""
    return frame["own"].groupby(meetings(frame)).transform("size")


def with_others(frame: pd.DataFrame) -> pd.DataFrame:
    """Add the mean share of the other members who are present; NaN for someone alone."""
    total, partners = of_partners(frame["own"], frame)
    return frame.assign(others=(total / partners).round(14).clip(0, 1))


def with_game_lengths(
    frame: pd.DataFrame, listed: pd.DataFrame, options: ReaderOptions
) -> pd.DataFrame:
    """Let the `listed` rows without a choice show that a game went on after people left it."""
    if set(WINDOW) <= set(frame):
        bounds: tuple[Any, ...] = options.round_range()
        if options.where or options.phase not in (None, "phase"):  # which may cut a game in parts
            rounds = frame["round"].groupby(frame.get("phase", np.zeros(len(frame))))
            bounds = rounds.transform("min"), rounds.transform("max")
        return frame.assign(**frame[WINDOW].clip(*bounds, axis=0))
    keys = series_keys(frame)
    if len(listed) == len(frame):
        return frame
    rows = frame[[*keys, "round"]]
    # A round in which nobody at all chose, such as a questionnaire's, does not lengthen the game.
    span = rows.groupby(keys[1:] or np.zeros(len(rows)))["round"]
    people = rows[keys].assign(first=span.transform("min"), last=span.transform("max"))
    if "matching_group" in frame:
        people["matching_group"] = frame["matching_group"]
    elif "group" in frame:
        people["matching_group"] = people_who_met(frame).to_numpy()
    rows = listed[[*keys, "round"]].join(people.drop_duplicates(keys).set_index(keys), on=keys)
    rows = rows[rows["round"].between(rows["first"], rows["last"])]
    return with_windows(frame, game_windows(rows))
