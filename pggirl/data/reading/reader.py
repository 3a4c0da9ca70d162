"""From files to a panel, step by step."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import pandas as pd

from pggirl.core import DataError, Panel
from pggirl.core.panel_checks import KNOWN, with_others_tokens
from pggirl.data.reading import (
    cells,
    checks,
    columns,
    labels,
    others,
    otree,
    play,
    selection,
    zeros,
)
from pggirl.data.reading.links import with_all_who_met
from pggirl.data.reading.loading import Loaded, Source, load
from pggirl.data.reading.options import ReaderOptions
from pggirl.data.reading.recorded import (
    TAKEN,
    recorded_columns,
    with_beliefs_as_given,
    with_recorded,
)
from pggirl.data.reading.report import ReadingReport
from pggirl.data.reading.roles import Roles
from pggirl.data.writers import unguarded


class Reading(NamedTuple):
    """A panel, and how it was arrived at."""

    panel: Panel
    report: ReadingReport
    kept_as: dict[str, str]  # for each name in `keep`, and each recorded column, the panel's
    table: pd.DataFrame  # the file's rows that were used, as text
    owners: pd.Series  # the participant of each
    tidy: bool  # the file was in pggirl's own layout
    group_numbers: list[str]  # columns that by themselves number a session's (matching) groups
    codes_of: dict[str, str]  # for each column of labels in the panel, that of their codes


def read(source: Source | Sequence[Source], **given: Any) -> Reading:
    """The files as they are written. The options are those of `read_panel`."""
    options, report = ReaderOptions.checked(given), ReadingReport()
    loaded = load(source, options, report)
    table, roles = loaded.table, loaded.roles
    frame = play.identified(table, roles, options)
    rows = selection.FileRows(frame, loaded, options)
    checks.check_people(frame, table, roles, options, report)
    unreached = otree.unreached(frame, table, roles["contribution"][0], rows.selected)

    frame = selection.chosen_games(frame, rows, report)
    frame = report.drop(
        frame, ~otree.flag(table, otree.VISITED, True)[frame.index], "they never started"
    )
    frame = report.drop(frame, unreached[frame.index], "zeros in rounds that they never reached")
    frame = play.with_shares(frame, table.loc[frame.index], roles, options, report)
    listed_rows = frame = frame.dropna(subset=["own", "round"], how="all")  # notes below the table
    if "endowment" in frame:
        frame = report.drop(frame, frame["endowment"] == 0, "no endowment")
    frame = report.drop(frame, frame["own"].isna(), "no contribution")
    _require_rows(frame, report)

    checks.check_spelling(table, roles, report)
    frame = with_recorded(frame, table.loc[frame.index], options)
    sourced = checks.without_shared_sources(frame, table)
    frame = checks.without_repeats(frame, table, kept := _kept(table, roles), roles, report)
    recorded = recorded_columns(table, options).values()
    checks.check_stages(listed_rows, table, [*recorded, *roles["payoff"], *kept], options)
    frame = play.with_files_apart(frame) if roles.tidy else frame
    everybody = with_beliefs_as_given(_with_others(frame, sourced, roles, options, report), options)
    checks.check_matching_groups(everybody, sourced, roles, options, report)
    everybody = with_all_who_met(everybody, rows, report)
    frame = selection.wanted_people(everybody, rows, report)
    _require_rows(frame, report)
    checks.check_rounds(frame, listed_rows, roles, report)
    if options.rounds is None and not roles.tidy:
        checks.check_practice(frame, roles, report)
    checks.check_payoffs(frame, roles, report)
    if not roles.tidy:
        used = everybody["participant"].isin(frame["participant"].unique())
        for doubt in (zeros.idle_groups, zeros.idle_rounds, zeros.ended_early):
            report.warnings += filter(None, [doubt(everybody, table, roles, used)])
    if not loaded.padded:
        frame = play.with_game_lengths(frame, listed_rows, options)
    return _assemble(frame, loaded, options, report)


def _with_others(
    frame: pd.DataFrame,
    table: pd.DataFrame,
    roles: Roles,
    options: ReaderOptions,
    report: ReadingReport,
) -> pd.DataFrame:
    if "group" in frame:
        checks.check_groups(frame, table, roles, report)
    if "others" in frame:
        if options.group and not (options.others or options.others_total):  # in a tidy file
            whole = play.members_present(frame) == frame["group_size"]
            frame["others"] = play.with_others(frame)["others"].where(whole, frame["others"])
        report.warnings += filter(None, [others.doubt(frame, roles)])
        reason = "no value for the others"
    else:
        frame, reason = play.with_others(frame), "alone in the group"
        if "group_size" not in frame:
            frame["group_size"] = play.members_present(frame)
    return report.drop(with_others_tokens(frame), frame["others"].isna(), reason)


def _require_rows(frame: pd.DataFrame, report: ReadingReport) -> None:
    if frame.empty:
        raise DataError(" ".join(["No rows are left. Check the options.", *report.losses()]))


def _kept(table: pd.DataFrame, roles: Roles) -> list[str]:
    """The columns to carry along: those asked for, and all the rest of pggirl's own layout."""
    used = {
        name for role in roles.columns if role not in ("keep", "session") for name in roles[role]
    }
    rest = [name for name in table if name not in {*used, *play.DERIVED, "simulated", TAKEN}]
    return list(dict.fromkeys(roles["keep"] + rest * roles.tidy))


def _assemble(
    frame: pd.DataFrame, loaded: Loaded, options: ReaderOptions, report: ReadingReport
) -> Reading:
    """The panel, with the user's key columns and kept columns beside ours."""
    table, roles = loaded.table.loc[frame.index], loaded.roles
    key_names = list(
        dict.fromkeys(roles["session"] + roles["participant"] + roles["phase"] + roles["round"])
    )
    kept = _kept(table, roles)
    shown = {name: name for name in roles["keep"]}
    for name in roles["keep"]:
        cells.require_no_errors(table[name])
        cells.require_no_errors(words := loaded.labelled(name)[frame.index])
        if words.equals(table[name]):
            continue
        # The numbers stay, for merging, and their labels stand beside them.
        if not (words := labels.distinct(table[name], words, loaded.missing)).equals(table[name]):
            shown[name] = f"{name}_label"
            table[shown[name]], kept = words, [*kept, shown[name]]
    if roles.tidy:
        table = unguarded(table)
        frame = unguarded(frame)
    if roles["session"]:  # under our name, so that a saved panel still has its sessions
        frame = frame.assign(lab_session=play.sessions(table, frame, roles, report).infer_objects())
    names = {name: _free_name(name, table[name], frame, options) for name in [*kept, *key_names]}
    extras = {names[name]: table[name].infer_objects() for name in kept if names[name] not in frame}
    panel = Panel(frame.assign(**extras), keys=table[key_names].rename(columns=names))
    units = f"; {panel.units.max() + 1:,} matching groups" * ("matching_group" in panel.columns)
    report.understood.append(f"{panel!r}{units}.")
    asked = {name: role for role, name in recorded_columns(table, options).items()} | {
        text: names[shown[columns.find(loaded.table, text, "keep")]]
        for text in columns.parts(loaded.table, options.keep)
    }
    ids = ({*roles[role]} - {*roles["session"]} for role in ("group", "matching_group"))
    numbers = [each.pop() for each in ids if len(each) == 1]
    codes = {names[label]: names[name] for name, label in shown.items() if label != name}
    return Reading(panel, report, asked, table, frame["participant"], roles.tidy, numbers, codes)


def _free_name(name: str, column: pd.Series, frame: pd.DataFrame, options: ReaderOptions) -> str:
    """The user's name for a column, unless the panel uses that for something else."""
    # Read back, such amounts taken would pass for amounts given.
    is_taken = options.withdrawal and re.fullmatch(r"belief|strategy\d+", name)
    reserved = name in KNOWN or name in frame or is_taken
    same = name in frame and cells.as_text(frame[name]).equals(cells.without_points(column))
    return name if same or not reserved else f"{name}_original"
