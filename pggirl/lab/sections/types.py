"""The leading typology: how people respond to what they saw."""

import pandas as pd
from sklearn.metrics import adjusted_rand_score

from pggirl.lab.findings import Findings
from pggirl.replication.page import Page
from pggirl.replication.wording import with_interval


def types(page: Page, found: Findings) -> None:
    """`ResponseTypes`, with shares, a picture, and each person's probability."""
    model, panel = found.types, found.true_scale
    found.models["types"] = model
    found.people |= {
        "type": model.labels_ + 1,
        "type_name": pd.Series(model.names_)[model.labels_].to_numpy(),
        "type_probability": model.posterior_.max(axis=1),
    }
    table = model.share_intervals(panel)
    table = table.assign(
        people=[(model.labels_ == k).sum() for k in range(model.n_types_)],
        mean_own=pd.Series(panel.mean_own).groupby(model.labels_).mean(),
        probability=pd.Series(found.people["type_probability"]).groupby(model.labels_).mean(),
    )
    shares = with_interval(table, "share", "low", "high", spec=".0%")
    listed = "".join(
        f"\n• {name}: {share}" for name, share in zip(model.names_, shares, strict=True)
    )
    if model.n_types_ == 1:
        answer = f"One way of responding describes everyone best: {model.names_[0]}."
    elif model.continuum_:
        answer = (
            f"People differ along a continuum more than in kind: {model.n_types_} types, the most "
            f"that were tried, fit best. As regions of it, they are:{listed}"
        )
    else:
        answer = f"People respond in {model.n_types_} ways:{listed}"
    found.answers.append(("Types", answer))
    page.say(
        "A type is a way of responding to what the others gave, to one's own last choice and to "
        "time. It allows for what each person saw, so partners do not decide it. Report these "
        "types; the clusters further down describe paths."
    )
    page.figure(
        "types",
        model.plot(),
        "What each type would give over a game if the others always gave this much, in "
        "shares of the endowment. Lines span what the type mostly saw.",
    )
    page.table(
        "types",
        table,
        "Each type's share, with its 95% interval. People are counted by their most probable type, "
        "and certainty is that type's mean probability.",
        {
            "type": "Type",
            "name": "Name",
            "text": "Share",
            "people": "People",
            "mean_own": "Mean share given",
            "probability": "Certainty",
        },
        shown=table.assign(text=shares),
    )
    page.save("type-estimates", model.estimates())
    page.save("type-criteria", model.criteria_)
    found.notes += model.flags_
    for name, arms in found.factors.items():
        if model.n_types_ > 1 and name == next(iter(found.factors)):
            by_arm = pd.DataFrame(model.posterior_, columns=model.names_).groupby(
                arms, observed=True
            )
            title = found.request.title_of(name)
            shown = by_arm.mean().rename_axis(index="treatment")
            page.table(
                "types-by-treatment",
                shown.reset_index(),
                f"Shares of the types by {title}. Their differences, with intervals, are in the file "
                "of contrasts.",
                {"treatment": title} | {name: name for name in model.names_},
            )
    if theirs := found.request.compare_with:
        cross_table(
            page,
            found,
            "types-compare-with",
            pd.Series(panel.first(theirs)),
            found.request.title_of(theirs),
        )


def cross_table(page: Page, found: Findings, name: str, theirs: pd.Series, title: str) -> None:
    """Our types against others of the same people."""
    if model := found.types_if_any:
        ours = pd.Series(
            pd.Categorical.from_codes(model.labels_, model.names_), name="Type from play"
        )
        table = pd.crosstab(ours, theirs.fillna("(missing)").astype(str)).rename_axis(columns=None)
        caption = f"People by their type from play (rows) and by {title}. {agreement(ours, theirs)}"
        page.table(name, table.reset_index(allow_duplicates=True), caption)


def agreement(ours: pd.Series, theirs: pd.Series) -> str:
    """How far two typologies agree, where both are known."""
    known = theirs.notna()
    ari = adjusted_rand_score(ours[known].astype(str), theirs[known].astype(str))
    return f"The adjusted Rand index is {ari:.2f}: 1 is full agreement, and 0 is chance."
