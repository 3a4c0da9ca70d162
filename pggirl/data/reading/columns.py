"""Which column plays which role."""

import re
from collections.abc import Collection, Iterable

import pandas as pd

from pggirl.core import DataError
from pggirl.data.reading.options import Names, ReaderOptions, folded, listed, separated
from pggirl.data.reading.report import examples

# Compared after `simplified`.
USUAL_NAMES = {
    "participant": (
        "participant",
        "participantid",
        "subject",
        "subjectid",
        "uid",
        "id",
        "player",
        "playerid",
    ),
    "round": ("round", "period", "roundnumber"),
    "contribution": ("contribution", "contributions", "contrib", "contr", "own", "contrnrmd"),
    "group": ("group", "groupid"),
    "others": ("others", "othersmean", "meanothers", "controthnrmd"),
    "session": ("session", "sessionid"),
    "matching_group": ("matchinggroup", "matchgroup"),
    "phase": ("phase",),
    "endowment": ("endowment",),
    "mpcr": ("mpcr",),
    "group_size": ("groupsize",),
}
# No group can span two values of these.
SESSION_NAMES = tuple(f"session{end}" for end in ("", "id", "code", "nr", "no", "num", "number"))
# Nor of these, unless they name the members' roles.
ARM_NAMES = ("treatment", "condition", "arm")
# oTree's columns that can identify a person.
_PRIVATE = re.compile(r"participant[._]label|mturk|worker_?id|ip_?address", re.IGNORECASE)


def simplified(name: object) -> str:
    """A name without case, spaces, underscores or hyphens."""
    return re.sub(r"[\s_\-\ufeff]+", "", folded(name))


def is_private(name: object) -> bool:
    """Whether a column holds labels, worker ids or IP addresses."""
    return bool(_PRIVATE.search(str(name)))


def names_sessions(name: object) -> bool:
    """Whether it is a usual name for the session, such as `Session` or `session.code`."""
    return simplified(name).replace(".", "") in SESSION_NAMES or field_of(name) in SESSION_NAMES


def names_arms(name: object) -> bool:
    """Whether it is a usual name for the treatment."""
    return field_of(name) in ARM_NAMES


def field_of(name: object) -> str:
    """The simplified name, less oTree's prefixes such as `player.`."""
    return simplified(name).rpartition(".")[2]


def find(table: pd.DataFrame, name: str, option: str) -> str:
    """The column that the user means by `name`."""
    found = matches(table, name)
    if len(found) == 1:
        return found[0]
    if found:
        raise DataError(
            f"--{option} {name} could be {' or '.join(found)}. Give one full name, or rename one."
        )
    if is_private(name):
        raise DataError(
            f"--{option} {name}: columns that are named like oTree's labels, worker ids or IP "
            "addresses are never read. Use participant.code, or add a column of anonymous codes."
        )
    raise DataError(
        f"--{option} {name}: there is no such column. The columns are {examples(list(table), 40)}."
    )


def parts(table: pd.DataFrame, names: Names) -> list[str]:
    """The names in a list whose items may each be `A,B`."""
    return separated(names, lambda text: matches(table, text))


def find_all(table: pd.DataFrame, names: Names, option: str) -> list[str]:
    """The columns of those names."""
    return list(dict.fromkeys(find(table, part, option) for part in parts(table, names)))


def recognise(table: pd.DataFrame, role: str, taken: Iterable[str], prefixes: bool) -> list[str]:
    """The one column with a usual name for this role, if there is any."""
    key = field_of if prefixes else simplified
    # Columns of another oTree app, such as quiz.1.player.id, are used only when asked for.
    taken = [*taken, *(name for name in table if re.search(r"\.\d+\.", name))]
    found = [name for name in table if key(name) in USUAL_NAMES[role] and name not in taken]
    if role == "session" and len(found) > 1:
        distinct = len(table[found].drop_duplicates())
        if (table[found].nunique(dropna=False) == distinct).all():  # two names for each session
            return found[:1]
    if len(found) > 1:
        raise DataError(
            f"Several columns could be the {role.replace('_', ' ')}: {', '.join(found)}. "
            f"Choose with --{role.replace('_', '-')}."
        )
    return found


def show_play(names: Iterable[str], options: ReaderOptions) -> bool:
    """Whether these columns include a participant, a round and a contribution."""
    fields = set(map(field_of, names))
    given = {"participant": options.participant, "round": options.round}
    return all(
        fields.intersection(map(field_of, ",".join(listed(text) or USUAL_NAMES[role]).split(",")))
        for role, text in (given | {"contribution": options.choice}).items()
    )


def matches(table: Collection[str] | pd.DataFrame, name: str) -> list[str]:
    """The columns that `name` fits best: as written, simplified, or after a prefix."""
    wanted = simplified(name)
    candidates = (
        [each for each in table if each == name.strip()],
        [each for each in table if simplified(each) == wanted],
        [each for each in table if simplified(each) == f"player.{wanted}"],
        [each for each in table if simplified(each).endswith(f".{wanted}")],
    )
    return next((found for found in candidates if found), [])
