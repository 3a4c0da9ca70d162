"""Signs that people, groups, rounds or payoffs are not what they seem."""

from itertools import combinations

import numpy as np
import pandas as pd

from pggirl.core import DataError
from pggirl.core.games import meetings, series_keys
from pggirl.data.reading import columns, otree, wide, zeros
from pggirl.data.reading.cells import FAILED, MISSING, distinct, place
from pggirl.data.reading.options import ReaderOptions, comparable
from pggirl.data.reading.play import who_is_linked
from pggirl.data.reading.report import ReadingReport, examples
from pggirl.data.reading.roles import Roles

MOST_ROUNDS = 1000
# How far the mean of the others' column may lie from the own mean, as a share of that.
SCALE_TOLERANCE = 0.05
# The share of rows from which a pattern is the design, and no slip.
MOST = 0.5
_SOURCES = ("file", "sheet")


def check_people(
    frame: pd.DataFrame,
    table: pd.DataFrame,
    roles: Roles,
    options: ReaderOptions,
    report: ReadingReport,
) -> None:
    """Stop if what was taken for the participant only counts the rows."""
    rows = frame.dropna(subset=["participant", "round"])
    if roles.tidy or rows["round"].nunique() < 2 or not rows["participant"].is_unique:
        return
    problem = f"{' + '.join(roles['participant'])} differs in every row, so nobody has two rounds."
    if not options.participant:
        raise DataError(
            f"{problem} Name the person with --participant, among: {examples(list(table), 40)}."
        )
    report.warnings.append(f"{problem} It may only count the rows.")


def without_shared_sources(frame: pd.DataFrame, table: pd.DataFrame) -> pd.DataFrame:
    """The table, with no file or sheet for a round that stands twice, as in a later download."""
    if not (sources := list(table.columns.intersection(_SOURCES))):
        return table
    twice = table.index.isin(frame.index[frame.duplicated([*series_keys(frame), "round"], False)])
    return table.assign(**{name: table[name].mask(twice) for name in sources})


def without_repeats(
    frame: pd.DataFrame, table: pd.DataFrame, kept: list[str], roles: Roles, report: ReadingReport
) -> pd.DataFrame:
    """Collapse rows that repeat a participant and round, if they agree on all that is used or kept."""
    keys = [*series_keys(frame), "round"]
    if not frame.duplicated(keys).any():
        return frame
    compared = pd.concat([frame, table.loc[frame.index, kept]], axis=1, ignore_index=True)
    frame = report.drop(
        frame, compared.duplicated(), "repeats of other rows, in all that is used or kept"
    )
    if not (clash := frame.duplicated(keys, keep=False)).any():
        return frame
    first = frame[clash].iloc[0]
    rows = frame.index[(frame[keys] == first[keys]).all(axis=1)]
    used = dict.fromkeys([*(name for names in roles.columns.values() for name in names), *kept])
    differing = [name for name in used if table.loc[rows, name].nunique(dropna=False) > 1]
    if not frame.drop_duplicates().duplicated(keys).any():
        remedy = f"Only one value per person and round can be kept, so sum it first. {wide.RECIPE}"
    else:
        candidates = [*_boundaries(table, roles), *roles["group"]]
        rest = table.loc[frame.index, list(dict.fromkeys(candidates))]
        separating = next(
            (
                list(names)
                for names in [*combinations(rest, 1), *combinations(rest, 2)]
                if not pd.concat([frame[keys], rest[list(names)]], axis=1).duplicated().any()
            ),
            [],
        )
        by_group = bool({*separating} & {*roles["group"]})
        sessions = roles["session"] if roles.by_session else []
        ids = (
            f"--participant {','.join([*separating, *roles['participant']])}"
            if by_group
            else f"--session {','.join([*sessions, *separating])}"
        ) + ", provided that groups are fixed" * by_group
        if not separating:
            ids = (
                f"all columns that tell people apart to --participant ({examples(list(table), 40)})"
            )
        games = "select one with --where" if roles["phase"] else "name their column with --phase"
        remedy = (
            f"If ids restart, give {ids}. If people played several games, {games}. If there is a "
            f"row per partner, make one per person and round. {wide.RECIPE}"
        )
    raise DataError(
        f"Participant {first['participant']} has different rows for round {first['round']:g} "
        f"({'; '.join(map(place, rows[:2]))}): they differ in {', '.join(differing)}. {remedy}"
    )


def check_stages(
    listed: pd.DataFrame, table: pd.DataFrame, wanted: list[str], options: ReaderOptions
) -> None:
    """Stop if a row without a choice repeats a played round, with a value that would be lost."""
    if not wanted or listed["own"].notna().all():
        return
    rounds = [listed[name] for name in [*series_keys(listed), "round"]]
    chose = listed["own"].notna()
    is_stage = ~chose & chose.groupby(rounds).transform("any").eq(True)
    for name in wanted if is_stage.any() else []:
        values = table.loc[listed.index, name].map(comparable, "ignore")
        values = values.mask(values.isin([*MISSING, *options.missing_codes()]))
        beside_the_choice = values.where(chose).groupby(rounds).transform("first")
        if (lost := is_stage & values.notna() & (values != beside_the_choice)).any():
            row = listed[lost].iloc[0]
            raise DataError(
                f"Participant {row['participant']} has a second row for round {row['round']:g} "
                f"({place(listed.index[lost][0])}), with no contribution and another {name}. If it "
                "is of another game, select one with --where. If it is a later stage, make one row "
                f"per person and round. {wide.RECIPE}"
            )


def check_groups(
    frame: pd.DataFrame, table: pd.DataFrame, roles: Roles, report: ReadingReport
) -> None:
    """Report the group sizes. Stop if a group merges sessions or treatments, or belies its size."""
    # In a lab's file, a group that spans matching groups may be a mistake in either column.
    meeting = meetings(frame if roles.tidy else frame.filter(["phase", "round", "group"]))
    if not roles.tidy:
        for name in _boundaries(table, roles):
            _require_within(table.loc[frame.index, name], frame, meeting, roles, report)
    size = meeting.groupby(meeting).transform("size")
    counts = size[~meeting.duplicated()].value_counts().sort_index()
    report.understood.append(
        "Group sizes: "
        + ", ".join(f"{n} in {count:,} group-rounds" for n, count in counts.items())
        + "."
    )
    restart = "If group numbers restart, add the column that tells them apart to --group."
    if "group_size" not in frame:
        ids = table.loc[frame.index, roles["participant"]]
        several = ids.shape[1] > 1
        if several and ids.groupby(meeting).transform("nunique").max(axis=1).lt(size).any():
            report.warnings.append(f"Ids repeat within a group, as if it were several. {restart}")
        if counts.index.max() > 2 * counts.idxmax() or counts.idxmax() > 12:
            report.warnings.append(
                f"Some groups have {counts.index.max()} members. {restart} If that is their size, "
                "confirm it with --group-size."
            )
        return
    wrong = size > frame["group_size"]
    # Drop-outs make some groups smaller; if none is ever complete, the size is wrong.
    if "others" not in frame and not (size == frame["group_size"]).any():
        wrong = size != frame["group_size"]
    if wrong.any():
        first, found = frame[wrong].iloc[0], size[wrong].iloc[0]
        facts = f"in round {first['round']:g}, but the group size is {first['group_size']:g}."
        if not roles["group"]:
            raise DataError(
                f"There are {found} people {facts} The others' mean needs --group, --others or "
                f"--others-total. The columns are {examples(list(table), 40)}."
            )
        remedy = (
            zeros.idle_groups(frame, table, roles) or f"{restart} Otherwise correct the size."
            if found > first["group_size"]
            else "No group is complete. Correct the size, or check that all members are here."
        )
        raise DataError(f"Group {first['group']} has {found} members {facts} {remedy}")


def check_matching_groups(
    frame: pd.DataFrame,
    table: pd.DataFrame,
    roles: Roles,
    options: ReaderOptions,
    report: ReadingReport,
) -> None:
    """Stop if one number stands for matching groups of several sessions or arms, who never met."""
    if not roles["matching_group"]:
        return
    units = frame["matching_group"]
    if roles.tidy:  # which may hold a unit that its maker chose, and must open
        names, people = roles["session"], frame["participant"].to_numpy()
        if not (names or options.matching_group) and "group" in frame:
            names = [name for name in table if columns.names_arms(name)]
            people = who_is_linked(frame) if names else people  # as arms may be roles in a group
        labels = table.loc[frame.index, names]
        by_unit, by_person = (labels.groupby(each).nunique() for each in (units, people))
        if (by_unit > 1).any(axis=None) and not (by_person > 1).any(axis=None):
            report.warnings.append(
                "Some matching groups span sessions or arms. If you appended tidy tables, which each "
                "number their own, give them as separate files instead."
            )
        return
    for name in _boundaries(table, roles):
        labels = table.loc[frame.index, name]
        if not (spans := labels.groupby(units).nunique() > 1).any():
            continue
        is_arm = columns.names_arms(name)
        # A unit that the user chose may hold whole sessions, as a day does, or several arms.
        chosen = options.matching_group and (is_arm or units.groupby(labels).nunique().max() == 1)
        may_be_role = is_arm and "group" not in frame
        if not (chosen or may_be_role or labels.groupby(who_is_linked(frame)).nunique().max() > 1):
            given = ",".join(roles["matching_group"])
            raise DataError(
                f"Matching group {spans.idxmax()} spans several values of {name}, whose people never "
                f"met. If its number restarts, give --matching-group {name},{given}."
                + f" If not, confirm it with --matching-group {given}."
                * is_arm
            )


def check_rounds(
    frame: pd.DataFrame, listed: pd.DataFrame, roles: Roles, report: ReadingReport
) -> None:
    """Stop if the round numbers do not count rounds. `listed` includes rows without a choice."""
    phases = frame.get("phase", pd.Series("", frame.index))
    for _, rounds in frame["round"].groupby(phases):
        played = np.unique(rounds)
        if (played % 1).any():
            odd = rounds[rounds % 1 != 0]
            raise DataError(f"{place(odd.index[0])}: round {odd.iloc[0]:g} is not a whole number.")
        if (span := played[-1] - played[0] + 1) > MOST_ROUNDS:
            raise DataError(
                f"{roles['round'][0]} spans {span:,.0f} rounds, and the limit is {MOST_ROUNDS:,}. "
                "Check that it counts rounds."
            )
        absent = np.setdiff1d(np.arange(played[0], played[-1]), listed["round"])
        if len(absent) and not roles.tidy:
            problem = f"Nobody has a round {absent[0]:g}, though there are later ones."
            if len(absent) >= len(played) - 1 > 1 or len(absent) > len(played):
                raise DataError(f"{problem} Number the rounds of each game 1, 2, 3, ...")
            report.warnings.append(f"{problem} It counts as a round that everybody missed.")


def check_practice(frame: pd.DataFrame, roles: Roles, report: ReadingReport) -> None:
    """Warn of z-Tree's practice periods, however its table was saved. Others may count from 0."""
    if (frame["round"] < (1 if roles["round"] == ["Period"] else 0)).any():
        report.warnings.append(
            "If rounds below 1 are practice periods, as in z-Tree, leave them out with --rounds 1:."
        )


def check_payoffs(frame: pd.DataFrame, roles: Roles, report: ReadingReport) -> None:
    """Warn of a payoff column that was never filled in, or that adds up the rounds."""
    if not roles["payoff"]:
        return
    steps = frame.sort_values("round").groupby(series_keys(frame))["payoff_tokens"].diff().dropna()
    if len(steps) > 10 and ((steps > 0).all() or not steps.any()):
        problem = "rises in every round, like a running total" if steps.any() else "never changes"
        report.warnings.append(
            f"{roles['payoff'][0]} {problem}. It must be the payoff of one round, in tokens."
        )


def check_spelling(table: pd.DataFrame, roles: Roles, report: ReadingReport) -> None:
    """Warn of labels that differ only in letter case or leading zeros, and so count as two."""
    labelling = ("participant", "phase", "group", "session", "keep")
    for name in dict.fromkeys(name for role in labelling for name in roles[role]):
        labels = pd.Index(distinct(table[name]), dtype=object)
        twins = labels[labels.str.casefold().str.lstrip("0").duplicated(keep=False)]
        if len(twins):
            twins = table[name][table[name].isin(twins)].value_counts().index
            rarest = table.index[table[name] == twins[-1]][0]
            report.warnings.append(
                f"{name} has labels that differ only in case or leading zeros, and count as "
                f"different: {examples(list(twins))} (see {place(rarest)})."
            )


def _boundaries(table: pd.DataFrame, roles: Roles) -> list[str]:
    """Columns in which the members of a group are expected to agree."""
    named = [*roles["session"], *roles["matching_group"], *_SOURCES]
    named += filter(columns.names_sessions, table)
    return [name for name in table if name in named or columns.names_arms(name)]


def _require_within(
    labels: pd.Series, frame: pd.DataFrame, meeting: pd.Series, roles: Roles, report: ReadingReport
) -> None:
    """Stop if members differ in this column, unless something shows that it names their roles."""
    labels = labels.mask(labels.isin(list(filter(FAILED.match, distinct(labels)))))
    if not (spans := labels.groupby(meeting).transform("nunique") > 1).any():
        return
    members = labels[meeting == meeting[spans].iloc[0]]
    usual, *_, rare = members.value_counts().index
    row, name = members.index[members == rare][0], labels.name
    keys = series_keys(frame)
    own_labels = labels[(frame[keys] == frame.loc[row, keys]).all(axis=1)]
    is_slip = (own_labels == usual).mean() >= 0.5 and spans.mean() < MOST
    if is_slip or columns.simplified(usual) == columns.simplified(rare):
        raise DataError(
            f"{place(row)}: {name} is {rare!r}, but {usual!r} for others in the same group. "
            "Correct the cell."
        )
    if not roles["group"]:
        remedy = f"If each {name} is one group, give --group {name}."
    else:
        # Where sessions already part the ids, one more column would split people.
        session = f"--session {name}, or " * (not roles.by_session)
        remedy = (
            f"If its number restarts, give {session}--group {','.join([name, *roles['group']])}."
        )
    otherwise, size = "rename the column", meeting.groupby(meeting).transform("size")
    identifies = name in (*roles["participant"], *roles["session"], *roles["matching_group"])
    may_be_role = columns.names_arms(name) and not identifies
    if may_be_role and "group_size" not in frame:
        otherwise = f"confirm the groups with --group-size {size[spans].max()}"
    if may_be_role and _are_whole(size[spans], frame, roles):
        report.understood.append(f"The members of a group may differ in {name}.")
    elif may_be_role and (sign := _sign_of_roles(labels, frame, meeting, spans)):
        report.warnings.append(
            f"{name} is taken for a role within the group, as {sign}. {remedy} If not, {otherwise}."
        )
    else:
        raise DataError(
            f"Group {frame.loc[row, 'group']} spans several values of {name} ({usual}, {rare}). "
            f"{remedy} If members really differ in it, {otherwise}."
        )


def _are_whole(size: pd.Series, frame: pd.DataFrame, roles: Roles) -> bool:
    """Whether the given size, or oTree's own numbering, shows that no groups were merged."""
    if "group_size" in frame:
        return bool((size - frame["group_size"]).max() == 0)
    return all(roles[role] == otree.ROLES[role] for role in ("group", "session"))


def _sign_of_roles(
    labels: pd.Series, frame: pd.DataFrame, meeting: pd.Series, spans: pd.Series
) -> str | None:
    """Why groups of unknown size that span these labels look whole, and not merged."""
    if "group_size" in frame or spans.mean() < MOST:
        return None
    part = meeting.groupby([meeting, labels]).transform("size")
    smallest = part.groupby(meeting).transform("min")
    if (smallest[spans] == 1).mean() > MOST:
        return "people would otherwise be alone"
    # Ids also run on through two whole groups of three or more, if people were dealt out in turn.
    if (smallest[spans] <= 2).mean() < MOST or frame["group"].nunique() < 2:
        return None
    ids = frame["participant"].str.replace(r"\d+", lambda digits: digits[0].zfill(20), regex=True)
    rows = frame.filter(["phase", "round"]).assign(id=ids)
    in_order = meeting[rows.sort_values(list(rows)).index]
    if (in_order != in_order.shift()).sum() == meeting.nunique():
        return "the participants' ids run group by group"
    return None
