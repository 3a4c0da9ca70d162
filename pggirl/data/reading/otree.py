"""oTree's exports: one app in long form, or all apps wide."""

import re
from collections.abc import Iterator
from dataclasses import astuple
from itertools import takewhile

import pandas as pd

from pggirl.core import DataError
from pggirl.core.panel_checks import natural_rank
from pggirl.data.reading import cells, columns, wide
from pggirl.data.reading.options import ReaderOptions, folded
from pggirl.data.reading.report import ReadingReport

ROLES = {
    "participant": ["participant.code"],
    "round": ["subsession.round_number"],
    "group": ["group.id_in_subsession"],
    "session": ["session.code"],
}
BOT, DEMO, VISITED = "participant._is_bot", "session.is_demo", "participant.visited"
SEAT, PAYOFF = "participant.id_in_session", "player.payoff"
PAGE, LAST_PAGE = "participant._index_in_pages", "participant._max_page_index"
MET = "\0met"  # marks the rows that `to_long` adds for earlier apps
_WIDE = re.compile(r"(\w+)\.(\d+)\.((?:player|group|subsession)\..+)")
_FIXED = {
    name.casefold(): name
    for name in (BOT, DEMO, VISITED, SEAT, PAYOFF, PAGE, LAST_PAGE, *(n[0] for n in ROLES.values()))
}


def is_export(table: pd.DataFrame) -> bool:
    """Whether this is one of oTree's two layouts, perhaps with some columns removed."""
    names = {name.casefold() for name in table}
    marked = names & {SEAT, *ROLES["participant"], *ROLES["round"]} or any(map(_WIDE.match, names))
    return bool(marked) and any("player." in n for n in names) and not {"own", "others"} <= names


def fixed_roles(table: pd.DataFrame) -> dict[str, list[str]]:
    """The roles of oTree's own columns. Without its code, a person is a seat in a session."""
    # Early versions export only the group's key in their database.
    early = [name for name in table if name.casefold() == "group.id"]
    roles = {"participant": [SEAT], "group": early}
    roles |= {role: names for role, names in ROLES.items() if names[0] in table}
    return {role: names for role, names in roles.items() if names and names[0] in table}


def to_long(table: pd.DataFrame, options: ReaderOptions, report: ReadingReport) -> pd.DataFrame:
    """One row per participant and round, with the per-app export's names."""
    table = table.rename(columns=lambda name: _FIXED.get(name.casefold(), name))
    parts = {name: match.groups() for name in table if (match := _WIDE.fullmatch(name.casefold()))}
    if not parts or ROLES["round"][0] in table:
        report.understood.append("oTree, one app.")
        return table
    app = _choose_app(list(parts.values()), options)
    report.understood.append(f"oTree, all apps wide; app {app}.")

    def bare(name: str) -> str:
        return folded(name.removesuffix(cells.LABELLED)).rpartition(".")[2]

    # Other apps' columns are repeated in every round, so only those that an option names are kept.
    asked, stems = folded(astuple(options)), tuple(wide.stems(parts, options.strategy))
    shared = [
        name
        for name in table
        if name not in parts
        or (parts[name][0] != app and (bare(name) in asked or name.startswith(stems)))
    ]
    rounds: dict[int, dict[str, str]] = {}
    for name, (owner, number, field) in parts.items():
        if owner == app:
            rounds.setdefault(int(number), {})[name] = field
    long = wide.stacked(table, dict(sorted(rounds.items())), shared, ROLES["round"][0])
    return pd.concat([long, *_earlier_meetings(table, parts, app, options)])


def _earlier_meetings(
    table: pd.DataFrame, parts: dict[str, tuple[str, ...]], app: str, options: ReaderOptions
) -> Iterator[pd.DataFrame]:
    """Who chose together, as `MET`, in the apps with such a choice whose columns precede `app`'s."""
    names = {each: name for name, each in parts.items()}
    earlier = takewhile(lambda each: each[0] != app, names)
    choices = {each[:2]: table[names[each]] for each in earlier if _is_choice(each[2], options)}
    # Whoever skips an app keeps its initial zeros, and its default groups.
    played: dict[str, pd.Series] = {}
    for (owner, _), choice in choices.items():
        gave = choice.notna() & (cells.numbers_among(choice) != 0)
        played[owner] = gave | played.get(owner, False)
    groups = {
        group: _sessions(table) + "/" + table[group].where(choice.notna() & played[owner])
        for (owner, number), choice in choices.items()
        if (group := names.get((owner, number, ROLES["group"][0])))
    }
    people = table.drop(columns=list(parts))
    for name, meetings in pd.DataFrame(groups).T.drop_duplicates().iterrows():
        yield people.assign(**{MET: meetings.dropna() + f"/{name}"}).dropna(subset=MET)


def unreached(
    frame: pd.DataFrame, table: pd.DataFrame, choice: str, selected: pd.Series
) -> pd.Series:
    """Zeros that are only a field's initial value, in rounds that a person never got to.

    Somebody who did not finish may also have chosen 0. That zero stands if anything shows that
    they were past its round.
    """
    if not {PAGE, LAST_PAGE} <= set(table):
        return pd.Series(False, table.index)
    if not frame.duplicated(["participant", "round"]).any():
        return _unreached_in_turn(frame.assign(app=0), table, choice)
    # Each app counts its own rounds, and each download has its own page index.
    # Without phases, it may be `--where` that tells the apps apart.
    app = natural_rank(frame["phase"].fillna("")) if "phase" in frame else selected.astype(int)
    frame = frame.assign(app=app)
    parts = (part for _, part in frame.groupby([frame.index.get_level_values(0), "app"]))
    alone = pd.concat(_unreached_in_turn(part, table.loc[part.index], choice) for part in parts)
    # Without payoffs to go by, play in a later phase shows that the earlier ones were finished.
    doubted = unpaid(table, choice, frame["app"]) | _unreached_in_turn(frame, table, choice)
    return alone.reindex(table.index) & doubted


def _unreached_in_turn(frame: pd.DataFrame, table: pd.DataFrame, choice: str) -> pd.Series:
    """`unreached`, if the apps were played in the order of their numbers in `app`."""
    numbers = table.reindex(columns=[PAGE, LAST_PAGE, choice, PAYOFF]).apply(cells.numbers_among)
    page, person, app = numbers[PAGE], frame["participant"], frame["app"]
    rounds, session = frame["round"] + app * (frame["round"].max() + 1), _sessions(table)
    unfinished, zero, blank = page < numbers[LAST_PAGE], numbers[choice] == 0, table[choice].isna()
    chose = ~zero & ~blank
    ends_blank = unfinished & blank & (rounds == rounds.groupby([person, app]).transform("max"))
    starts_blank = ends_blank.groupby([session, app]).transform("any").eq(True)

    # Whoever is at least as many pages in as someone who chose in a round has been there too.
    last_choice = rounds.where(chose).groupby(person).transform("max").fillna(-1)
    by_page = last_choice.groupby([session, page]).transform("max").iloc[page.to_numpy().argsort()]
    reached = by_page.groupby(session).cummax().reindex(table.index)
    settled = numbers[PAYOFF].abs() > 0
    if "group" in frame:  # partners wait for each other before they go on
        gave_nothing = zero & (last_choice > 0) & ~unpaid(table, choice, app)
        went_on = (last_choice > rounds) | (~unfinished & (chose | gave_nothing))
        settled |= went_on.groupby([frame["group"], rounds]).transform("any").eq(True)
    past = rounds.where(settled).groupby(person).transform("max").fillna(-1)
    return unfinished & zero & ~starts_blank & (rounds > reached) & (rounds > past)


def unpaid(table: pd.DataFrame, choice: str, app: pd.Series) -> pd.Series:
    """The rows without a payoff, in a session and app where most contributions have one."""
    numbers = table.reindex(columns=[choice, PAYOFF]).apply(cells.numbers_among)
    lacks = numbers[PAYOFF].fillna(0) == 0
    usually = (1.0 * lacks).where(numbers[choice] > 0).groupby([_sessions(table), app])
    return lacks & (usually.transform("mean") < 0.5)


def _sessions(table: pd.DataFrame) -> pd.Series:
    return table.get(ROLES["session"][0], pd.Series("", table.index))


def flag(table: pd.DataFrame, name: str, default: bool = False) -> pd.Series:
    """One of oTree's yes-or-no columns."""
    if name not in table:
        return pd.Series(default, table.index)
    cells.require_no_errors(table[name], texts := cells.distinct(table[name]))
    is_set = table[name].isin([text for text in texts if text.casefold() in ("1", "1.0", "true")])
    return is_set | (default and table[name].isna())


def _is_choice(field: str, options: ReaderOptions) -> bool:
    wanted = (
        [columns.field_of(options.choice)]
        if options.choice
        else columns.USUAL_NAMES["contribution"]
    )
    return field.startswith("player.") and columns.field_of(field) in wanted


def _choose_app(parts: list[tuple[str, ...]], options: ReaderOptions) -> str:
    apps = list(dict.fromkeys(app for app, _, _ in parts))
    if options.app:
        if options.app.casefold() not in apps:
            raise DataError(f"--app {options.app}: the apps are {', '.join(apps)}.")
        return options.app.casefold()
    holders = list(dict.fromkeys(app for app, _, name in parts if _is_choice(name, options)))
    if len(holders) == 1 or len(apps) == 1:
        return (holders or apps)[0]
    problem = (
        f"The apps {', '.join(holders)} all have"
        if holders
        else f"None of the apps {', '.join(apps)} has"
    )
    field = f"a field {options.choice}" if options.choice else "a contribution field"
    remedy = "Choose with --app" + " and --contribution" * (not holders and not options.choice)
    raise DataError(f"{problem} {field}. {remedy}.")
