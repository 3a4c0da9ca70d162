# ---
# jupyter:
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# # Learning, or caring what others do?
#
# People give more when the others have given more, and more still when they gave last time themselves.
# This *moody conditional cooperation* looks like a social preference. **Horita et al.** argue that it
# need not be. Players who only learn from their own payoff can produce the same pattern, and such rules
# described their two experiments about as well. So learning may be a major mechanism behind it.
#
# We have their abstract and supplement, but neither their data nor their main text. We therefore ask
# whether the claims carry over to other experiments. The supplement prints only directional learning;
# **the other rules, and the likelihood, are reconstructions**.

# %% tags=["parameters"]
data = None  # "published", "simulated" or a file; None takes the published data if present
horizon = None  # the length of game to fit; by default 20 rounds, if the data have such games
n_folds = 5  # folds of whole groups
n_bootstrap = 199  # resamples of groups behind an estimate's interval
effort = "default"  # "full" fits large simulated samples whole
seed = 42  # of folds, resamples and simulations

# %%
from itertools import product

import altair as alt
import numpy as np
import pandas as pd

import pggirl
from pggirl.charts import plots
from pggirl.replication import (
    Chapter,
    Origin,
    Verdict,
    by_range,
    by_sign,
    everywhere,
    labelled,
    printed_table,
    tabulate,
)

page = Chapter("learning", globals())
seeds, elsewhere = page.seeds(3), page.dataset.others
origin = Origin.SIMULATED if page.simulated else Origin.OTHER  # none are Horita et al.'s data

# %% [markdown]
# ## Two games and five rules
#
# Horita et al.'s participants played a public goods game, and a prisoner's dilemma in which one gives
# all or nothing. A cooperator there pays $c$ for each partner, who gains $b$. The two were meant to pay
# alike.

# %%
same = pggirl.equivalent_games(group_size=4, benefit_to_cost=2)
own, others = np.meshgrid([0, 1], [0, 1 / 3, 2 / 3, 1])
in_dilemma = pggirl.dilemma_payoff(own, others, same["benefit"], same["cost"], group_size=4)
in_public_good = pggirl.public_goods_payoff(own, others, same["mpcr"], group_size=4)

page.save("equivalence", equivalent := pd.DataFrame([same]), "The equivalent games")
page.judge(
    "learning-equivalence",
    np.isclose(same["multiplier"], 1.6) and np.allclose(in_dilemma, in_public_good),
    see=equivalent,
    ours=f"{same['multiplier']:.1f}",
    rule="Eq. S5 gives 1.6, and all payoffs then agree.",
    on=Origin.NONE,
)

# %% [markdown]
# Each rule predicts the next contribution $p$. **Moody conditional cooperation** looks at the others'
# last mean $K$ and the own last action $a$. Plain **conditional cooperation** has
# $\alpha_3 = \alpha_4 = 0$ in
#
# $$
# p = \operatorname{logistic}(\alpha_1 K + \alpha_2 + \alpha_3 a + \alpha_4 a K).
# $$ (mcc)
#
# A **Bush–Mosteller** learner sees only the payoff $r$, and compares it with an aspiration $A$. A
# satisfied learner does more of the same, and a dissatisfied one less. With $d = 1$ if the last
# contribution reached a threshold $X$, and $d = -1$ if not,
#
# $$
# \begin{aligned}
# s &= d \tanh\big(\beta (r - A)\big), \\
# p &\leftarrow \begin{cases} p + (1 - p)\, s & \text{if } s \ge 0, \\
# p + p\, s & \text{if } s < 0. \end{cases}
# \end{aligned}
# $$ (bush-mosteller)
#
# Suppose that $p = 0.5$, I gave everything, and the others gave nothing. I earn $0.4$ endowments. With
# $A = 0.9$ and $\beta = 0.4$, $p$ falls to $0.40$. It looks as if I were answering the others, yet I
# never looked at them.
#
# A **directional** learner does the same, but $d$ is the direction of the last *change*. A
# **Roth–Erev** learner keeps a score of what each level has paid, which fades at the rate $\phi$, and
# follows the scores more closely the larger $\lambda$ is.
#
# A learner starts at $p_1$. We take a contribution to be normal around $p$, with a spread of $\sigma$,
# because the log-likelihoods in the supplement then imply its mean squared errors (MSE). Its
# estimates are in units of an endowment that it does not state. We assume 25, which puts them on the
# scale of our own estimates below.

# %%
table_s3 = printed_table("horita_table_s3_fit").drop(columns="aic")
table_s3["implied_mse"] = np.exp(-2 * table_s3["log_likelihood"] / (100 * 18) - 1) / (2 * np.pi)
note = "We add the last column, for 100 people in rounds 3 to 20."
page.table("table-s3", table_s3, "Horita et al.'s Table S3", note, digits={"implied_mse": 3})

ENDOWMENT = 25
theirs = printed_table("horita_estimates").set_index(["game", "partners", "model", "parameter"])
factors = {"beta": ENDOWMENT, "lambda": ENDOWMENT, "A": 1 / ENDOWMENT}
theirs["estimate"] *= [factors.get(name, 1) for name in theirs.index.get_level_values("parameter")]
theirs = theirs.sort_index()

# %% [markdown]
# ## Can learning produce the pattern?
#
# We let **simulated** learners play each other: at Horita et al.'s estimates, and at the settings of
# Ezaki et al., the simulation study on which they build. Two numbers sum up each run. The *slope* is
# the response to the others' last mean, and the *shift* is how much more is given after giving much.
# As a placebo, we also tell Ezaki et al.'s learners that every round paid the same.

# %%
LEARNERS = {"pdg": ["bm", "re"], "pgg": ["bm", "re", "directional"]}
EZAKI = {"beta": 0.4, "A": 0.9, "X": 0.4, "sigma": 0.2}


def decisions(panel):
    """Those that follow two observed rounds, on which all rules are scored."""
    columns = {"own": panel.own, "gave_much": panel.lag(panel.own) > 0.5}
    columns |= {"others": panel.lag(panel.others), "unit": panel.units[panel.owner]}
    return pd.DataFrame(columns)[panel.streak >= 2]


def moodiness(panel):
    rows = decisions(panel)
    x = pd.DataFrame({"constant": 1.0, "slope": rows["others"] - 0.5, "shift": rows["gave_much"]})
    x["steeper"] = x["slope"] * x["shift"]
    plain, moody = (
        pggirl.jackknife_regression(rows["own"], x.iloc[:, :n], rows["unit"]) for n in (2, 4)
    )
    return {"slope": plain["slope"], "shift": moody["shift"]}


def at_their_estimates(game, rule, partners):
    params = theirs["estimate"][game, partners, rule].to_dict()
    options = {"game": game, "partners": partners, "seed": seeds[game == "pdg"]}
    return pggirl.simulate_learners(rule, params, participants=1000, **options)


def at_ezakis(seed, **options):
    game = {"participants": 1000, "rounds": 25, "random_start": True, "seed": seed}
    return pggirl.simulate_learners("bm", EZAKI, **game | options)


learners = {
    (game, rule, partners): at_their_estimates(game, rule, partners)
    for partners, game in product(["fixed", "mixed"], LEARNERS)
    for rule in LEARNERS[game]
}
ezaki = [moodiness(at_ezakis(each, noise="truncated")) for each in seeds]
blind = moodiness(at_ezakis(seed, noise="truncated", sees_payoffs=False))
patterns = {("Ezaki et al.'s", "bm"): ezaki[0], ("The placebo", "bm"): blind}
patterns |= {
    ("Horita et al.'s", r): moodiness(learners["pgg", r, "fixed"]) for r in LEARNERS["pgg"]
}
moods = tabulate(
    {(*key, name): each for key, found in patterns.items() for name, each in found.items()},
    *("settings", "model", "measure"),
)

note = "In the public goods game with fixed partners. Matching the others would be a slope of 1."
page.table("moodiness", moods, "Simulated learners", note, across="measure")

# %%
steepest = max(patterns["Horita et al.'s", rule]["slope"] for rule in LEARNERS["pgg"])
page.judge(
    "learning-produces-mcc",
    [everywhere(map(by_sign, run.values())) for run in ezaki],
    control=all(run["slope"].minus(blind["slope"]).low > 0 for run in ezaki),
    see=moods,
    ours=f"""a slope of {ezaki[0]["slope"].value:.2f} and a shift of {ezaki[0]["shift"].value:.2f}
    at Ezaki et al.'s settings, against {blind["slope"].value:.2f} and {blind["shift"].value:.2f}
    without payoffs; at Horita et al.'s estimates, if their endowment was {ENDOWMENT}, the steepest
    slope is {steepest:.2f}""",
    rule="""At Ezaki et al.'s settings, with three seeds, both intervals are above 0, and the slope
    is clearly steeper than the placebo's.""",
    on=Origin.SIMULATED,
)

# %% tags=["hide-input"]
SHORT = {"pdg": "dilemma", "pgg": "public good", "bm": "Bush–Mosteller", "re": "Roth–Erev"}
SHORT |= {"directional": "Directional", "habit": "Habit alone"}


def curves(panel, game, predicted=None):
    """The mean choice, or prediction, by the others' last mean and the own last action."""
    rows, steps = decisions(panel), {"pdg": 3, "pgg": 6}[game]
    rows = rows.assign(own=rows["own"] if predicted is None else predicted)
    cells = rows.groupby(["gave_much", np.rint(rows["others"] * steps) / steps])
    means = {
        cell: pggirl.clustered_mean(each["own"].to_numpy(), each["unit"].to_numpy())
        for cell, each in cells
        if len(each) >= 10
    }
    return tabulate(means, "gave_much", "others").assign(predicted=predicted is not None)


def response_chart(table, columns):
    after = {True: "After giving more than half", False: "After giving half or less"}
    drawn = table.assign(after=table["gave_much"].map(after), **table[["low", "high"]].clip(0, 1))
    y = alt.Y("value:Q", title="Own contribution").scale(domain=[0, 1]).axis(tickCount=3)
    base = alt.Chart(width=540 // columns, height=120).encode(
        alt.X("others:Q", title="Others' last mean")
        .scale(domain=[0, 1])
        .axis(tickCount=2, grid=False),
        color=alt.Color("after:N", title=None, sort="descending"),
    )
    seen, fitted = (base.transform_filter(alt.datum.predicted == each) for each in (False, True))
    layers = [
        seen.mark_line(point=True).encode(y, tooltip=alt.Tooltip("value:Q", format=".2f")),
        seen.mark_rule().encode(alt.Y("low:Q", title="Own contribution"), y2="high:Q"),
        fitted.mark_line(strokeDash=[5, 3]).encode(y),
    ]
    header = alt.Header(labelExpr="split(datum.label, ', ')", title=None, labelBaseline="bottom")
    panels = alt.Facet("panel:N", sort=list(table["panel"].unique()), header=header)
    return alt.layer(*layers, data=drawn).facet(panels, columns=columns, spacing=14)


alone = pd.concat(
    curves(players, game).assign(panel=f"{SHORT[rule]}, {SHORT[game]}, {partners} partners")
    for (game, rule, partners), players in learners.items()
)
page.figure(
    "simulated-curves",
    response_chart(alone, 5),
    "Horita et al.'s Figs. S3 and S4, by simulation",
    "Learners at their estimates, with 95% intervals. A rising line is conditional cooperation, and a "
    "gap between the two lines is moodiness.",
    data=alone,
    stamp="Simulated data",
)
both = pd.concat(
    pd.DataFrame({game: learners[game, "bm", partners].mean_own[:100] for game in LEARNERS}).assign(
        partners=f"{partners.capitalize()} partners"
    )
    for partners in ("fixed", "mixed")
)
base = alt.Chart(width=260, height=150).encode(
    alt.X("pdg:Q", title="pdg"), alt.Y("pgg:Q", title="Contribution")
)
line = base.transform_regression("pdg", "pgg").mark_line(color="#222")
page.figure(
    "fig-s2",
    alt.layer(base.mark_circle(), line, data=both).facet(
        column=alt.Column("partners:N", title=None)
    ),
    "Horita et al.'s Fig. S2, by simulation",
    "Bush–Mosteller learners play both games. They carry nothing from one to the other, so any link "
    "between the two is chance.",
    data=both,
    stamp="Simulated data",
)

# %% [markdown]
# ## The rules on data
#
# For the public goods game we default to games of 20 rounds, as Horita et al.'s were. For the dilemma we
# take all-or-nothing games. To the five rules we add a placebo: a Roth–Erev learner who is told that every
# round paid the same. Its scores only count what it did before, so it is pure **habit**. Where the data
# record no payoffs, we take the linear game's, before any punishment.


# %%
def fit(panel, rule, **options):
    usual = {"n_bootstrap": 0, "n_folds": n_folds, "random_state": seed, "warn": False}
    return page.cached(pggirl.fit_learning_model)(panel, rule, **usual | options)


def unpaid(panel):
    endowment = 20 if panel.endowment is None else panel.endowment
    return panel.assign(endowment=endowment, payoff_tokens=endowment)


samples = {}
for each in [
    page.dataset.horizons.get(horizon or 20),
    page.sample,
    elsewhere.get("alsobay2025, binary"),
]:
    if each and decisions(each.panel)["unit"].nunique() > 1:
        samples.setdefault("pdg" if np.isin(each.panel.own, [0, 1]).all() else "pgg", each)
page.applies(samples, "three rounds, and several independent groups to hold some out")
panels = {game: page.affordable(each).true_scale for game, each in samples.items()}
fits = {
    game: {
        rule: fit(panel, rule, n_bootstrap=n_bootstrap) for rule in pggirl.applicable_rules(panel)
    }
    for game, panel in panels.items()
}
habits = {game: fit(unpaid(panel), "re") for game, panel in panels.items()}

# %% tags=["hide-input"]
EXHIBITS = {"pgg": ("Tables S2 and S3", "S4"), "pdg": ("Table S1", "S3")}
estimates = {}
for game, panel in panels.items():
    tables, figure = EXHIBITS[game]
    ours = pd.concat(
        {rule: each.identified() for rule, each in fits[game].items()}, names=["model"]
    )
    printed = theirs.loc[game, "fixed"][["estimate", "low", "high"]]
    printed = printed.set_axis(["printed", "printed_low", "printed_high"], axis=1)
    estimates[game] = ours.reset_index("model").join(printed, on=["model", "parameter"])
    page.table(
        f"estimates-{game}",
        estimates[game],
        f"Counterpart of Horita et al.'s {tables}",
        f"Ours are for {samples[game].title}, and theirs for fixed partners, with β, λ and A converted "
        "to shares of the endowment. A dash marks what is not identified, or not printed.",
    )
    predicted = {
        rule: fits[game][rule].predict(panel) for rule in LEARNERS[game] if rule in fits[game]
    }
    predicted["habit"] = habits[game].predict(unpaid(panel))
    traces = pd.concat(
        curves(panel, game, values).assign(panel=SHORT[rule])
        for rule in predicted
        for values in (None, predicted[rule])
    )
    page.figure(
        f"fig-{figure.lower()}",
        response_chart(traces, 4),
        f"Counterpart of Horita et al.'s Fig. {figure}",
        "Solid lines are the data, with 95% intervals. Dashed lines are a rule's predictions from "
        "each person's real past.",
        data=traces,
    )

# %% [markdown]
# Three claims are about coefficients: the plain rule's $\alpha_1$, and the moody rule's $\alpha_3$ and
# $\alpha_4$. The last is said to be about zero, though one of the authors' own intervals excludes that.
# So we ask whether ours includes zero and lies within theirs. Some of our all-or-nothing games had
# chat, which is another way to respond, so a verdict must also stand without those.
#
# Generous people in generous groups would make $\alpha_1$ and $\alpha_3$ positive even if nobody
# responded to anything. So each must also show *within persons*, in a linear regression that gives every
# round a level, and every person a level and a trend. Fitting those biases the slopes. We subtract what
# the regression finds in noise: people's departures from each round's mean, with random signs.


# %%
def coefficients(panel, rule, name):
    runs = [fit(panel, rule, n_bootstrap=n_bootstrap, random_state=each) for each in seeds]
    rows = (run.identified().set_index("parameter").loc[name] for run in runs)
    return [pggirl.Estimate(*row[["estimate", "low", "high"]]) for row in rows]


def detrended(panel, own, others, **controls):
    """The choice, its two lags and any controls, each less the person's own straight line."""
    columns = {"own": own, "alpha1": panel.lag(others), "alpha3": panel.lag(own), **controls}
    later = panel.streak > 0
    rows, person = pd.DataFrame(columns).assign(time=panel.steps)[later], panel.owner[later]
    rows -= rows.groupby(person).transform("mean")
    time = rows.pop("time")
    weight = (time / (time**2).groupby(person).transform("sum")).fillna(0)
    trend = rows.mul(time, axis=0).groupby(person).transform("sum").mul(weight, axis=0)
    return (rows - trend).round(12)  # a line through two rounds leaves nothing, not rounding error


def within_persons(panel):
    rounds = pd.get_dummies(panel.steps, dtype=float, prefix="round").iloc[:, 3:]
    rows = detrended(panel, panel.own, panel.others, **rounds)
    found = pggirl.jackknife_regression(rows.pop("own"), rows, panel.units[panel.owner][rows.index])
    play = pd.DataFrame({"own": panel.own, "others": panel.others})
    departures = (play - play.groupby(panel.steps).transform("mean")).to_numpy().T
    copies = min(100, 1 + 500_000 // panel.n_observations)  # a large panel needs few
    signs = np.random.default_rng(seed).choice([-1, 1], (copies, panel.n_observations))
    noise = pd.concat(detrended(panel, *(departures * each)) for each in signs)
    biases = np.linalg.lstsq(noise[["alpha1", "alpha3"]], noise["own"], rcond=None)[0]
    return {
        name: pggirl.Estimate(*np.subtract(found[name], bias))
        for name, bias in zip(["alpha1", "alpha3"], biases, strict=True)
    }


for game, panel in panels.items():
    alpha4 = theirs.xs((game, "alpha4"), level=["game", "parameter"])
    span = alpha4["low"].min(), alpha4["high"].max()
    tests = [
        ("conditional", "cc", "alpha1", (0, np.inf), "above 0, also within persons"),
        ("level", "mcc", "alpha3", (0, np.inf), "above 0, also within persons"),
        ("slope", "mcc", "alpha4", span, f"around 0, within theirs of {span[0]} to {span[1]}"),
    ]
    subsets = {"in all games": panel}
    if samples[game] is elsewhere.get("alsobay2025, binary"):
        subsets["without chat"] = panel.take(~panel.first("chat").astype(bool))
    found = {
        (name, which): coefficients(games, rule, name)
        for (_, rule, name, *_), (which, games) in product(tests, subsets.items())
    }
    within = {which: within_persons(games) for which, games in subsets.items()}
    shown = {key: runs[0] for key, runs in found.items()}
    for name, which in product(["alpha1", "alpha3"], subsets):
        shown[name, f"as a linear slope within persons, {which}"] = within[which][name]
    judged = tabulate(shown, "parameter", "games")
    page.table(
        f"judged-{game}", judged, f"The three coefficients, {SHORT[game]}", across="parameter"
    )
    for claim, _, name, (low, high), where in tests:
        runs = [each for which in subsets for each in found[name, which]]
        if name == "alpha4":
            borne_out = all(each.low < 0 < each.high for each in runs)
        else:
            borne_out = all(each[name].low > 0 for each in within.values())
        page.judge(
            f"learning-{game}-{claim}",
            [by_range(each, low, high) for each in runs],
            control=borne_out,
            see=judged,
            ours=", and ".join(f"{found[name, which][0]:.2f} {which}" for which in subsets),
            rule=f"With three seeds, the interval lies {where}.",
            draws="n_bootstrap",
            on=origin,
        )

# %% [markdown]
# Are Bush–Mosteller and Roth–Erev *about as accurate* as moody conditional cooperation? The abstract gives
# no margin. We pass a rule if its error is below the midpoint of the moody and the plain rule's errors.
# Its *lead* is how far below.


# %%
def leads(panel, rules):
    """By how much each rule's held-out error is below the halfway mark."""
    halfway = (rules["mcc"].held_out_errors + rules["cc"].held_out_errors) / 2
    units = decisions(panel)["unit"].to_numpy()
    return {
        name: pggirl.clustered_mean(halfway - each.held_out_errors, units)
        for name, each in rules.items()
    }


errors = {}
for game, panel in panels.items():
    rules = fits[game] | {"habit": habits[game]}
    lead = leads(panel, rules)
    errors[game] = pggirl.compare_rules(panel, rules).merge(
        tabulate(lead, "model").rename(columns={"value": "lead"})
    )
    page.table(
        f"comparison-{game}",
        errors[game],
        f"How well the rules predict the {SHORT[game]}",
        columns=["model", "log_likelihood", "held_out_mse", "lead"],
        digits={"log_likelihood": 0, "held_out_mse": 3, "lead": 3},
    )
    if "re" in rules:
        runs = [
            leads(panel, {r: fit(panel, r, random_state=each) for r in ("cc", "mcc", "bm", "re")})
            for each in seeds
        ]
        error = errors[game].set_index("model")["held_out_mse"]
        page.judge(
            f"learning-{game}-as-accurate",
            [everywhere(by_sign(run[rule]) for rule in ("bm", "re")) for run in runs],
            see=errors[game],
            ours=f"""errors of {error["bm"]:.3f} for Bush–Mosteller, {error["re"]:.3f} for Roth–Erev
            and {error["habit"]:.3f} for habit alone, against the moody rule's {error["mcc"]:.3f};
            the weaker of the two learners leads our cut-off by {min(lead["bm"], lead["re"]):.3f}""",
            rule="""With three seeds, both learners' errors are clearly below the cut-off, which is
            halfway from moody conditional cooperation to the plain kind.""",
            on=origin,
        )

# %% [markdown]
# Horita et al. also estimate a weaker response to the others when groups are drawn anew in each round.
# Gächter, Kölle and Quercia ran one game with fixed *partners*, and one with such *strangers*. Half of
# their people gave to the pot and half took from it, so we compare like with like.

# %%
arms = {arm: elsewhere.get(f"gaechter2017, {arm}") for arm in ("partners", "strangers")}
if page.applies(all(arms.values()), "Gächter et al.'s partners and strangers"):
    responses, gaps = {}, {}
    for task, framing in {"Giving": "provision", "Taking": "maintenance"}.items():
        fixed, mixed = (
            coefficients(each.panel.by("frame")[framing], "cc", "alpha1") for each in arms.values()
        )
        gaps[task] = [first.minus(second) for first, second in zip(fixed, mixed, strict=True)]
        row = {"Partners": fixed, "Strangers": mixed, "Difference": gaps[task]}
        responses |= {(task, who): runs[0] for who, runs in row.items()}
    matching = tabulate(responses, "task", "who")
    page.table("fixed-and-mixed", matching, "The response to the others, α₁", across="who")
    page.judge(
        "learning-mixed",
        [everywhere(map(by_sign, run)) for run in zip(*gaps.values(), strict=True)],
        see=matching,
        ours=f"""partners lead by {gaps["Giving"][0]:.2f} in giving, and by {gaps["Taking"][0]:.2f}
        in taking""",
        rule="With three seeds, both intervals are above 0.",
        draws="n_bootstrap",
        on=Origin.OTHER,
    )

# %% [markdown]
# ## Luck of the draw
#
# No comparison of fits can say *why* people follow each other: a rule that is fed a person's past does
# well just by expecting more of the same. But random re-matching is a natural experiment. Call my *luck*
# the mean contribution of the partners whom I drew, less that of everybody whom I could have drawn.
#
# Good luck raises my payoff and my view of the others at once. If I gave nothing, the two theories part.
# A learner who repeats what paid, as Bush–Mosteller and Roth–Erev do, should give nothing **again**. A
# reciprocator saw generosity, and should **stop**. We fix that as our test, and regress on luck with an
# effect for each round. Luck cannot affect what I gave before I knew of it, which is our check of
# *balance*.


# %%
def luck_of(panel):
    """In shares of the endowment. Those who could have met are a matching group in one round."""
    frame = panel.to_frame().assign(unit=panel.units[panel.owner])
    pool = frame.groupby(list(frame.columns.intersection(["unit", "phase", "round"])))["own"]
    expected = (pool.transform("sum") - panel.own) / (pool.transform("size") - 1)
    return panel.others - expected.to_numpy()


def is_rematched(panel):
    """Do most groups bring together people who were in different ones the round before?"""
    if panel.group is None or not panel.n_decisions.any():
        return False
    frame = panel.to_frame().assign(unit=panel.units[panel.owner])
    groups = frame.groupby(list(frame.columns.intersection(["unit", "phase", "round", "group"])))
    now = groups.ngroup().to_numpy()
    origins = pd.Series(panel.lag(now)).groupby(now).transform("nunique")
    return (origins > 1)[panel.streak > 0].mean() > 0.5


def regress(panel, y, x, rows=True):
    """The first column's slope. With one matching group, rounds are left out in turn instead."""
    x = pd.DataFrame(x).join(pd.get_dummies(panel.rounds, prefix="round"))
    rows = x.notna().all(axis=1).to_numpy() & np.isfinite(y) & rows
    if rows.sum() < 30:
        return pggirl.Estimate(np.nan, np.nan, np.nan)
    units = panel.units[panel.owner] if panel.units.any() else panel.rounds
    return pggirl.jackknife_regression(y[rows], x[rows], units[rows])[x.columns[0]]


def effects_of(luck, panel, tokens):
    """Each is the effect of one token of luck."""
    lags, nothing = [luck], panel.own < 0.001
    for _ in range(4):
        lags.append(panel.lag(lags[-1]))
    # In this form, the first slope is the sum of those on lags 2 to 4.
    earlier = [sum(lags[2:]) / 3, lags[1], lags[3] - lags[2], lags[4] - lags[2]]
    after_nothing = panel.lag(1.0 * nothing) == 1
    return {
        "repeating_a_zero": regress(panel, 1.0 * nothing, {"x": lags[1] * tokens}, after_nothing),
        "next_contribution": regress(panel, panel.own, {"x": lags[1]}),
        "lags_2_to_4": regress(panel, panel.own, dict(enumerate(earlier))),
        "balance": regress(panel, panel.own, {"x": luck}),
    }


rematched = [each for each in [page.sample, *page.dataset.samples] if is_rematched(each.panel)]
page.stop_unless(
    rematched,
    "groups that are re-matched at random. Fixed partners are not drawn, and so bring no luck",
)
drawn, panel = rematched[0], rematched[0].panel
tokens = 20 if panel.endowment is None else float(np.median(panel.endowment))
luck = luck_of(panel)
effects = {"People": effects_of(luck, panel, tokens)}

# %% [markdown]
# What would each theory produce? We fit to these same people every rule that the data allow, and let
# 2,000 **simulated** players follow it in re-matched groups. Fitted learners may barely use their
# payoffs, so we add Ezaki et al.'s, who do. Players with two hidden intentions take the real people's
# seats, ten times over.


# %%
size = 4 if panel.group_size is None else int(np.median(panel.group_size))
game = {"participants": 2000 // size * size, "rounds": panel.horizons.max(), "group_size": size}
game |= {"partners": "mixed", "mpcr": 0.4 if panel.mpcr is None else np.median(panel.mpcr)}
controls = {"Bush–Mosteller, Ezaki et al.'s": at_ezakis(seed, **game)}
for rule in pggirl.applicable_rules(panel) if panel.streak.max() >= 2 else []:
    fitted = fit(panel, rule, n_folds=0)
    controls[rule] = pggirl.simulate_learners(
        rule, fitted.params, game=fitted.game, seed=seed, **game
    )
effects |= {name: effects_of(luck_of(each), each, tokens) for name, each in controls.items()}

zero_apart = 0, 0.001, 0.25, 0.5, 0.75, 1
intentions = page.fit(pggirl.HIQL(2, edges=zero_apart, random_state=seed), panel)
replays = [effects_of(luck, intentions.sample(panel, each), tokens) for each in page.seeds(10)]
effects["Two hidden intentions"] = {
    name: pggirl.clustered_mean(np.array([each[name].value for each in replays]), np.arange(10))
    for name in replays[0]
}
lucky = tabulate(
    {(who, name): each for who, found in effects.items() for name, each in found.items()},
    *("players", "effect"),
)

# %% tags=["hide-input"]
TITLES = {
    "repeating_a_zero": "Chance of repeating a zero",
    "next_contribution": "Next contribution, tokens",
    "lags_2_to_4": "The three after it, tokens",
    "balance": "Balance: same round, tokens",
}
chart = plots.intervals(
    labelled(lucky).assign(
        effect=lucky["effect"].map(TITLES),
        kind=np.where(lucky["players"] == "People", "The data", "Simulated players"),
    ),
    *("players", "value", "kind"),
    facet="effect",
    reference=0,
)
page.figure(
    "luck",
    chart.resolve_scale(x="independent"),
    "What one token of luck does",
    f"In {drawn.title}, at an endowment of {tokens:g} tokens. The 95% intervals are by matching group "
    f"(with just one, by round), and for hidden intentions by replay. For the learners, a token "
    f"returns {game['mpcr']:g}.",
    data=lucky,
)

# %% [markdown]
# A few reciprocators among many learners are enough to turn the sign of our test, and Horita et al.
# claim only that learning is a *major* reason. So we also ask how much of the response it cannot supply.
# A Bush–Mosteller learner who gave less than the threshold $X$ answers a good payoff by giving less still.
# So whatever luck adds after such rounds is not its doing. But $X$ could be very low, and our verdict
# therefore counts only the rounds after a zero.

# %%
repeat, following, lasting, balance = effects["People"].values()
balanced = balance.low < 0 < balance.high
after_zero, after_little = (
    regress(panel, panel.own * (panel.lag(panel.own) < threshold), {"x": panel.lag(luck)})
    for threshold in (0.001, EZAKI["X"])
)
found = {TITLES[name]: each for name, each in effects["People"].items()}
found["Next contribution: the part after a zero"] = after_zero
found[f"The part after less than Ezaki et al.'s X of {EZAKI['X']:.0%}"] = after_little
people = tabulate(found, "effect")
page.table("luck-people", people, "The effects in the data, as numbers", digits=3)

# %%
page.stop_unless(np.isfinite(repeat.value), "more rounds in which somebody gave nothing")
mostly_reciprocity = after_zero.low > following.value / 2
decides = balanced and (repeat.low > 0 or mostly_reciprocity)
page.judge(
    "learning-mechanism",
    by_sign(repeat) if decides else Verdict.INCONCLUSIVE,
    see=people,
    ours=f"""after giving nothing, a token more from randomly drawn partners changes the chance of
    giving nothing again by {repeat:.3f}; such rounds supply {after_zero:.2f} of the
    {following.value:.2f} tokens that it adds to the next contribution""",
    rule="""The first interval is above 0, as for those who repeat what paid. It fails if that is
    below 0, and such rounds clearly supply most of the response. Luck must show no effect on what was
    given before it. This does not test directional learning.""",
    on=origin,
)
by_payoffs = [effects[name]["repeating_a_zero"] for name in controls if name not in ("cc", "mcc")]
reciprocal = balanced and repeat.high < 0 < following.low
reciprocal = reciprocal and all(each.high > 0 and each.low > repeat.high for each in by_payoffs)

# %% tags=["hide-input"]
page.conclude(
    reciprocal,
    """
    These people do what a reciprocator would. Having given nothing, and been lucky, they become *less*
    likely to give nothing again. None of the figure's players who learn from payoffs does that.
    """,
    general=True,
)

# %% [markdown]
# One kind of learner can pass this test. Directional learning counts *no change* as a step up, so after
# two zeros a good payoff makes it give more. We tuned such **simulated** players to imitate people,
# knowing the results above. They should give themselves away just after *falling* to zero, when a good
# payoff tells them to stay down.


# %%
def signatures(luck, players, found):
    nothing = 1.0 * (players.own < 0.001)
    has_just_fallen = players.lag(nothing - players.lag(nothing)) == 1
    lagged = {"x": players.lag(luck) * tokens}
    return {
        "After any zero": found["repeating_a_zero"],
        "After falling to zero": regress(players, nothing, lagged, has_just_fallen),
        "Next contribution": found["next_contribution"],
    }


TUNED = {"beta": 1.0, "A": 1.1, "p1": 0.06, "sigma": 0.2}
imitators = pggirl.simulate_learners("directional", TUNED, seed=seed, **game)
their_luck = luck_of(imitators)
real = signatures(luck, panel, effects["People"])
imitated = signatures(their_luck, imitators, effects_of(their_luck, imitators, tokens))

# %% tags=["hide-input"]
compared = {"People": real, "Tuned learners": imitated}
rivals = tabulate(
    {(name, who): each for who, found in compared.items() for name, each in found.items()},
    *("effect", "players"),
)
note = "Effects of a token of luck. The first two are on the chance of repeating a zero."
page.table("imitators", rivals, "A learner who imitates people", note, across="players", digits=3)

# %%
fallen = "After falling to zero"
imitators_differ = real[fallen].high < imitated[fallen].low

# %% tags=["hide-input"]
page.conclude(
    imitators_differ and real[fallen].high > 0,
    """
    Just after falling to zero, people do not respond as the tuned learners do. But such rounds are too
    few to show that people then reciprocate.
    """,
)

# %% [markdown]
# Luck also tests a remark of Hausladen et al.: that free riders take the group into account, though it
# does not change their choices. If so, it should move what they *expect* of the others.

# %%
never_gave = (panel.mean_own == 0)[panel.owner]
belief = pd.to_numeric(panel.to_frame().get("belief", np.nan), errors="coerce")
if page.applies((np.isfinite(belief) & never_gave).any(), "the beliefs of people who never gave"):
    moved = regress(panel, belief.to_numpy(), {"x": panel.lag(luck) * tokens}, never_gave)
    beliefs = tabulate({"Never gave": moved}, "who").assign(size=(panel.mean_own == 0).sum())
    page.save("beliefs", beliefs, "The effect of luck on beliefs")
    page.judge(
        "intentions-extremes-respond",
        by_sign(moved),
        see=beliefs,
        ours=f"""a token of luck moves the beliefs of the {beliefs["size"][0]} people who never gave
        by {moved:.2f} tokens; this tests only whether they notice the group""",
        rule="The interval is above 0.",
        on=origin,
    )

# %% [markdown]
# ## What we found

# %%
habit_does_as_well = all(
    error["habit"] < 1.1 * error.filter(["bm", "re"]).min()
    for error in (table.set_index("model")["held_out_mse"] for table in errors.values())
)
zeros_show_reciprocity = (
    reciprocal
    and imitated["After any zero"].high < 0 < imitated["Next contribution"].low
    and imitators_differ
    and after_zero.high < following.value / 2
)
fits_say_little = (
    zeros_show_reciprocity
    and habit_does_as_well
    and lasting.low > effects["Two hidden intentions"]["lags_2_to_4"].high
)

# %% tags=["hide-input"]
page.finding(
    "luck",
    zeros_show_reciprocity,
    "People answer generosity with generosity, even when selfishness has just paid off.",
    f"""In one experiment, partners were drawn at random in every round. Each extra token that they gave
    on average raised a person's next contribution by {following.value:.2f} tokens. Someone who had
    given nothing, and so profited from generous partners, became less likely to give nothing again. A
    player who learns to repeat what paid, as in Horita et al.'s two main models, would not. Their third
    model can be tuned to imitate both effects, though it then departs from people on a further test.
    Still, learning may explain part of the response. Rounds after giving nothing supply about
    {after_zero.value / following.value:.0%} of it, and only these count against both main models
    whatever their parameters.""",
    see=lucky,
)
page.conclude(
    fits_say_little,
    """
    Horita et al. are right that learning can produce moody conditional cooperation. Bush–Mosteller and
    Roth–Erev also predict play tolerably. But habit alone predicts about as well, so the fit says little
    about payoffs. The effect of luck outlasts the next round, which HIQL cannot give, since its
    intentions ignore experience.

    Repeating what paid cannot be why a lucky free rider starts to give, so some of these people seem to
    reciprocate. They may be a minority, and learning may still be a major reason among the rest. This is
    one experiment, and Horita et al.'s people may differ. We have not checked whether this test has been
    published before.
    """,
)
page.close()
