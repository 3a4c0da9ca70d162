"""oTree's exports: one app in long form, or all apps wide."""

import re
from dataclasses import astuple

import pandas as pd

from pggirl.core.errors import DataError
from pggirl.data.reading import columns
from pggirl.data.reading.options import ReaderOptions
from pggirl.data.reading.report import ReadingReport

ROLES = {
    "participant": ["participant.code"],
    "round": ["subsession.round_number"],
    "group": ["group.id_in_subsession"],
    "session": ["session.code"],
}
BOT, DEMO, VISITED = "participant._is_bot", "session.is_demo", "participant.visited"
_WIDE = re.compile(r"(\w+)\.(\d+)\.((?:player|group|subsession)\..+)")
_FIXED = {
    name.casefold(): name for name in (BOT, DEMO, VISITED, *(names[0] for names in ROLES.values()))
}


def is_export(table: pd.DataFrame) -> bool:
    """Whether this is one of oTree's two layouts."""
    names = [name.casefold() for name in table]
    return "participant.code" in names and any("player." in name for name in names)


def to_long(table: pd.DataFrame, options: ReaderOptions, report: ReadingReport) -> pd.DataFrame:
    """One row per participant and round, with the per-app export's names."""
    table = table.rename(columns=lambda name: _FIXED.get(name.casefold(), name))
    parts = {name: match.groups() for name in table if (match := _WIDE.fullmatch(name.casefold()))}
    if not parts or ROLES["round"][0] in table:
        report.understood.append("oTree, one app.")
        return table
    app = _choose_app(list(parts.values()), options)
    report.understood.append(f"oTree, all apps wide; app {app}.")
    shared = table[[name for name in table if name not in parts or parts[name][0] != app]]
    # Other apps' columns are repeated in every round, so only those that an option names are kept.
    asked = repr(astuple(options)).casefold()
    shared = shared[
        [
            name
            for name in shared
            if name not in parts or name.casefold().rpartition(".")[2] in asked
        ]
    ]
    rounds = []
    for number in sorted({int(each[1]) for each in parts.values() if each[0] == app}):
        fields = {
            name: each[2]
            for name, each in parts.items()
            if each[0] == app and int(each[1]) == number
        }
        # A session with fewer rounds, or without this app, has only empty cells here.
        played = table[list(fields)].rename(columns=fields).dropna(how="all")
        rounds.append(played.join(shared).assign(**{ROLES["round"][0]: str(number)}))
    return pd.concat(rounds)


def flag(table: pd.DataFrame, name: str, default: bool = False) -> pd.Series:
    """One of oTree's yes-or-no columns."""
    if name not in table:
        return pd.Series(default, table.index)
    return table[name].fillna(str(default)).str.casefold().isin(["1", "1.0", "true"])


def _choose_app(parts: list[tuple[str, ...]], options: ReaderOptions) -> str:
    apps = list(dict.fromkeys(app for app, _, _ in parts))
    if options.app:
        if options.app.casefold() not in apps:
            raise DataError(f"--app {options.app}: the apps are {', '.join(apps)}.")
        return options.app.casefold()
    wanted = (
        [columns.field_of(options.contribution)]
        if options.contribution
        else columns.USUAL_NAMES["contribution"]
    )
    holders = list(
        dict.fromkeys(
            app
            for app, _, name in parts
            if name.startswith("player.") and columns.field_of(name) in wanted
        )
    )
    if len(holders) == 1 or len(apps) == 1:
        return (holders or apps)[0]
    problem = (
        f"The apps {', '.join(holders)} all have"
        if holders
        else f"None of the apps {', '.join(apps)} has"
    )
    raise DataError(f"{problem} a contribution field. Choose with --app and --contribution.")
