"""Which of z-Tree's treatments are the games, and what the others add to them."""

from dataclasses import replace

import pandas as pd

from pggirl.core import DataError
from pggirl.data.reading import cells, columns, wide
from pggirl.data.reading.options import ReaderOptions, listed
from pggirl.data.reading.report import ReadingReport, examples
from pggirl.data.reading.ztree import SESSION, TREATMENT, of_globals


def prepare(
    table: pd.DataFrame, options: ReaderOptions, report: ReadingReport
) -> tuple[pd.DataFrame, pd.DataFrame, dict[str, list[str]], ReaderOptions]:
    """The rows of the chosen treatments and of all, z-Tree's roles, and the options in its names."""
    taken = {columns.simplified(name).replace("globals.treatment", "treatment") for name in table}
    session, treatment = (
        f"ztree_{name}" if name in taken else name for name in ("session", "treatment")
    )
    whole = table = table.rename(columns={SESSION: session, TREATMENT: treatment})
    option = "withdrawal" if options.withdrawal else "contribution"
    variable = columns.find_all(table, options.choice, option)
    if not variable:
        # The chosen treatment settles it if others have a variable of a similar name.
        named = table[treatment] == str(options.ztree_treatment)
        part = table[named].dropna(axis=1, how="all") if named.any() else table
        variable = columns.recognise(part, "contribution", [], False)
    if variable:
        games = [table[session], table[treatment]]
        holds = table[variable[0]].notna().groupby(games).transform("any")
        if not (used := holds.groupby(level=0).any()).all():
            raise DataError(f"{used.idxmin()} has no values of {variable[0]}. Check the file.")
        table = table[holds]
        table = _chosen(table, session, treatment, variable[0], options, report)
        table = _with_personal(_with_globals(table), whole, session, options, report)
    report.understood.append(f"z-Tree, subjects table, treatment {examples(table[treatment], 20)}.")
    roles = {"session": [session], "participant": ["Subject"], "round": ["Period"]}
    if treatment != "treatment":
        report.understood.append(f"Treatment is your own variable. z-Tree's count is {treatment}.")
    if options.phase == "treatment" and table.groupby(session)[treatment].nunique().max() > 1:
        options = replace(options, phase=treatment)
    return table, whole.assign(**{TREATMENT: whole[treatment]}), roles, options


def _with_globals(table: pd.DataFrame) -> pd.DataFrame:
    """A variable may be in `subjects` in one game and in `globals` in another, if none has both."""
    spelled = {columns.simplified(name): name for name in table}
    for name in table.columns:
        shared = spelled.get(columns.simplified(of_globals(name)))
        if shared and not table[[name, shared]].notna().all(axis=1).any():
            table = table.assign(**{name: table[name].fillna(table[shared])})
    return table


def _with_personal(
    table: pd.DataFrame,
    whole: pd.DataFrame,
    session: str,
    options: ReaderOptions,
    report: ReadingReport,
) -> pd.DataFrame:
    """Add what the options name and only other treatments hold, if it is one value for each person."""
    asked = [each.column for option in ("where", "exclude") for each in options.conditions(option)]
    asked += columns.parts(whole, options.keep)
    filled = table.dropna(axis=1, how="all")
    lacking = [
        name
        for each in asked
        if not columns.matches(filled, each)
        for name in columns.matches(whole, each)
    ]
    for stem in [] if wide.stems(filled, options.strategy) else wide.stems(whole, options.strategy):
        lacking += wide.numbered_columns(whole, stem).values()
    if not lacking or "Subject" not in whole:
        return table
    by_person = whole.groupby([session, "Subject"])[list(dict.fromkeys(lacking))]
    if (varying := by_person.nunique().max() > 1).any():
        raise DataError(
            f"{varying.idxmax()} is only in other treatments, and changes there within a person. "
            f"Make one value for each person, and join it. {wide.RECIPE}"
        )
    report.understood.append(f"Each person's {examples(lacking)} is from another treatment.")
    return table.assign(**by_person.transform("first").loc[table.index])


def _chosen(
    table: pd.DataFrame,
    session: str,
    treatment: str,
    variable: str,
    options: ReaderOptions,
    report: ReadingReport,
) -> pd.DataFrame:
    """Treatments are numbered as they ran, so a restart shifts the numbers in one session."""
    sessions = dict(list(table.groupby(session, sort=False)))
    periods = [
        rows.groupby(treatment, sort=False)["Period"].nunique() for rows in sessions.values()
    ]
    overview = "; ".join(
        f"{rows.index[0][0]} has " + ", ".join(f"{k} ({n} periods)" for k, n in counts.items())
        for rows, counts in zip(sessions.values(), periods, strict=True)
    )
    overview = f"Treatments that hold {variable}: {overview}."
    longest = ",".join(counts[::-1].idxmax() for counts in periods)
    for_each = f"Give one number for each file, in their order, such as --ztree-treatment {longest}"
    shifted = len({tuple(counts.index) for counts in periods}) > 1
    wanted = [n.strip() for text in listed(options.ztree_treatment) for n in text.split(",")]
    if not wanted:
        if max(map(len, periods)) == 1:
            return table
        if not (options.phase or options.where):
            remedy = for_each if shifted else "Choose one with --ztree-treatment"
            raise DataError(f"{overview} {remedy}, or take them all with --phase treatment.")
        if shifted and len(set(map(tuple, periods))) == 1 and _is_phase(treatment, options):
            report.understood.append(
                f"The files number their games differently, so {treatment} now counts those in each."
            )
            places = table[treatment].astype(int).groupby(table[session]).rank(method="dense")
            return table.assign(**{treatment: cells.as_text(places)})
        if shifted:
            report.warnings.append(
                f"The files number their treatments differently. {overview} If a number is not one "
                "game in all, tidy each game with --ztree-treatment, and read those with --phase file."
            )
        return table
    numbers = wanted * len(sessions) if len(wanted) == 1 else wanted
    if len(numbers) != len(sessions):
        raise DataError(f"--ztree-treatment takes one number, or one for each file. {overview}")
    lengths = [counts.get(number) for counts, number in zip(periods, numbers, strict=True)]
    if None in lengths:
        lacking = list(sessions.values())[lengths.index(None)].index[0][0]
        raise DataError(
            f"{lacking} has no {variable} in treatment {numbers[lengths.index(None)]}. {overview}"
            + f" {for_each}." * (len(sessions) > 1)
        )
    if shifted and len(wanted) == 1:
        doubt = f"A restart may have shifted the numbers. {overview} {for_each}."
        if len(set(lengths)) > 1:
            raise DataError(doubt)
        report.warnings.append(doubt)
    chosen = table[treatment] == table[session].map(dict(zip(sessions, numbers, strict=True)))
    return table[chosen].dropna(axis=1, how="all")


def _is_phase(treatment: str, options: ReaderOptions) -> bool:
    """Whether z-Tree's count only numbers the phases, and selects none."""
    selected = any(
        columns.matches([treatment], each.column) for each in options.conditions("where")
    )
    named = options.phase == "treatment" or columns.matches([treatment], str(options.phase))
    return bool(named) and not selected
