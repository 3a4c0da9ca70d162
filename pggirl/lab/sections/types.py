"""The leading typology: how people respond to what they saw."""

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score

from pggirl.beyond.types import people
from pggirl.beyond.types.estimator import ResponseTypes
from pggirl.charts import plots
from pggirl.data import hausladen
from pggirl.lab.comparisons import LEVEL
from pggirl.lab.design import ORDER
from pggirl.lab.findings import Findings
from pggirl.lab.sections.shares import permuted_shares
from pggirl.report.page import Page
from pggirl.report.wording import only_if, p_value


def types(page: Page, found: Findings) -> None:
    """A plain name for each person, with shares, a picture, and whether groups shape them."""
    s, design = found.settings, found.design
    rows = found.panel.horizons > min(1, found.panel.horizons.max() - 1)
    # With the user's own columns as its arms, the saved model also applies to the user's panel.
    panel, phase = found.panel, ["phase"] * (found.panel.phase is not None)
    arms = list(dict.fromkeys([*found.request.by.values(), *phase]))
    if ORDER in design.factors:  # which no column need hold
        arms.append(ORDER)
        panel = panel.assign(**{ORDER: design.factors[ORDER][panel.owner]})
    panel = (hausladen.corrected(panel) if found.request.is_published_file else panel).take(rows)
    model = ResponseTypes(s.n_types, by=arms, random_state=s.seed).fit(panel, warn=False)
    named = people.name_people(model, panel).set_axis(np.flatnonzero(rows))
    named["type"] += 1
    found.models["types"] = model
    found.people |= dict(named.astype({"type": "Int64"}).items())

    table = named.assign(mean_own=panel.mean_own).groupby(["type", "type_name"], as_index=False)
    table = table.agg(
        people=("type", "size"),
        mean_own=("mean_own", "mean"),
        probability=("type_probability", "mean"),
    ).rename(columns={"type_name": "name"})
    table["share"] = table["people"] / len(named)
    shares = table["share"].map("{:.0%}".format)
    # Where most can, people change places within a session, or its level would pass for the group's.
    units, cell = design.units[rows], design.cell[rows]
    room = design.sessions[units] * len(design.cells) + cell
    in_sessions = (pd.Series(units).groupby(room).transform("nunique") > 1).mean() > 0.5
    seated = panel.assign(room=(room if in_sessions else cell)[panel.owner])
    likeness = {
        what: people.mates_alike(labels, seated, s.seed, "room")
        for what, labels in [
            ("a type", named["type"]),
            ("a class of the fitted model", model.labels_),
        ]
    }
    mates = _mates(likeness, "by chance" + only_if(in_sessions, " within sessions"))
    found.answers.append(
        ("Types", f"By their play: {', '.join(table['name'] + ' ' + shares)}.{mates}")
    )
    low, high = people.low_and_high(panel)
    page.say(
        f"Each person is named by what a fitted model says that they would give to low others, who "
        f"give {low:.0%} of the endowment, and to high others, who give {high:.0%}. The model gives "
        "the slope, and the level is the person's own after the first round. The names "
        "describe play in these games, and need not be lasting kinds of people."
    )
    page.bullets([f"{name.capitalize()}: {text}" for name, text in people.KINDS.items()])
    page.table(
        "types",
        table,
        "Types from play. Certainty is the mean probability that the name is right, if the model is."
        + found.counting,
        {
            "name": "Type",
            "people": "People",
            "text": "Share",
            "mean_own": "Mean share given",
            "probability": "Certainty",
        },
        shown=table.assign(text=shares),
    )
    x, y = "The others' mean, share", "Own contribution, share"
    ends = named.groupby(["type", "type_name"])[["response_low", "response_high"]].mean()
    ends.columns = pd.Index([low, high], name=x)
    points = ends.melt(value_name=y, ignore_index=False).reset_index()
    page.figure(
        "types",
        plots.lines(points, x, y, "type_name", domain=(0, 1), for_print=True),
        f"What {'the people of each type' if len(ends) > 1 else 'people'} would give on average, "
        "to low and to high others.",
    )
    found.methods.append(
        "Types rest on a mixture over people of two-limit interval Tobit regressions of the "
        "contribution on the others' last mean, their usual mean in that "
        f"{only_if(design.factors, 'arm and ')}round"
        f"{only_if(model.by_endowment_, ' at that endowment')}, the own last contribution and time, "
        f"with a 1% tremble. The number of these classes, {model.n_types_}, "
        + only_if(s.n_types != "auto", "was set in advance.")
        + only_if(s.n_types == "auto", f"has the lowest BIC of up to {model.max_types}.")
        + " Each person was named by their predicted response to low and to high others."
        + only_if(any(likeness.values()), " Shuffles tested whether mates share a name or a class.")
    )
    if design.factors:
        caption = "Types from play. A fit blurs differences between arms, so there is no interval."
        labels, names = named["type"].to_numpy() - 1, list(people.KINDS)
        permuted_shares(page, found, "types-by-treatment", caption, rows, labels, names)
    if (theirs := found.request.their_types) is not None:
        cross_table(page, found, "types-compare-with", theirs, str(theirs.name))
    page.save("type-estimates", model.estimates().rename(columns={"type": "class"}))
    page.save("type-criteria", model.criteria_)
    found.notes += model.flags_


def _mates(likeness: dict[str, people.Likeness | None], how: str) -> str:
    """Whether mates are alike. Where most have one name, only the finer classes can show it."""
    tests = {what: each for what, each in likeness.items() if each}
    alike = [what for what, each in tests.items() if each.p < LEVEL / len(tests)]
    for what in alike or tests:
        mates, chance, p = tests[what]
        return (
            f" Group mates share {what} in {mates:.0%} of pairs, against {chance:.0%} {how} "
            f"({p_value(p, 'p')})."
            + only_if(alike, " So the types go with the groups, and partners may shape them.")
        )
    return ""


def cross_table(page: Page, found: Findings, name: str, theirs: pd.Series, title: str) -> None:
    """Our types against others of the same people."""
    if (ours := found.people.get("type_name")) is not None:
        ours, theirs = ours.rename("Type from play"), theirs[ours.index]
        table = pd.crosstab(ours, theirs.fillna("(missing)").astype(str)).rename_axis(columns=None)
        table = table.loc[[kind for kind in people.KINDS if kind in table.index]]
        caption = f"People by their type from play (rows) and by {title}. {agreement(ours, theirs)}"
        page.table(name, table.reset_index(allow_duplicates=True), caption + found.counting)


def agreement(ours: pd.Series, theirs: pd.Series) -> str:
    """How far two typologies agree, where both are known."""
    known = theirs.notna()
    ari = adjusted_rand_score(ours[known].astype(str), theirs[known].astype(str))
    return f"The adjusted Rand index is {ari:.2f}: 1 is full agreement, and 0 is chance."
