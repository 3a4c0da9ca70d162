# ---
# jupyter:
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# # Learning, or caring what others do?
#
# People give more when the others have given more, and more still when they gave last time
# themselves. This *moody conditional cooperation* looks like a social preference. Could simple
# learning from one's own payoff be behind it? **Horita et al.** suggest so, because learning rules
# described their experiments about as well. The claims that we judge are theirs, and the finding on
# payoffs is ours. Hausladen et al., whom the other chapters replicate, supply only one of the
# samples, and the clusters.
#
# We have Horita et al.'s abstract and supplement, but neither their data nor their main text. So we
# fit their rules to other experiments, which can show whether a claim carries over, but cannot
# refute it. The supplement prints only directional learning; **the other rules, and the likelihood,
# are reconstructions**.

# %% tags=["parameters"]
data = None  # "published", "simulated" or a file; None takes the published data if present
horizon = None  # the length of game to study; None takes Hausladen et al.'s 10 rounds
n_clusters = 6  # clusters within which the rules are compared
n_folds = 5  # folds of whole groups
n_bootstrap = 199  # resamples of groups behind an estimate's interval
n_simulations = 19  # simulated panels per rule; a few at most, unless the effort is full
effort = "default"  # "full" simulates all those panels, and fits large samples whole
seed = 42  # of folds, resamples and simulations

# %%
from itertools import product

import numpy as np
import pandas as pd

import pggirl
from pggirl.charts import heatmaps, plots
from pggirl.charts.responses import response_chart
from pggirl.core.describe import Estimate, clustered_mean
from pggirl.core.folds import at_most
from pggirl.core.parallel import map_tasks, spawn_seeds
from pggirl.data.resources import printed_table
from pggirl.learning.contrasts import applicable_rules, compare_rules
from pggirl.learning.history import is_binary, is_scored
from pggirl.replication import pipeline
from pggirl.replication.chapter import Chapter
from pggirl.replication.datasets import Origin
from pggirl.replication.ledger import Verdict, by_agreement, by_sign
from pggirl.report.wording import RULE_COLUMNS, RULE_DIGITS, listed, with_interval

page = Chapter("learning", globals())
seeds = [seed, *spawn_seeds(seed, 2)]  # tables show the first; a verdict needs all three to agree


# %%
def scored_decisions(panel):
    """The scored decisions, with the round before, the earlier own mean and the independent unit."""
    so_far = pd.Series(panel.own).groupby(panel.owner)
    columns = {
        "own": panel.own,
        "own_lag": panel.lag(panel.own),
        "own_mean": panel.lag((so_far.cumsum() / (so_far.cumcount() + 1)).to_numpy()),
        "gave_much": panel.lag(panel.own) > 0.5,
        "others_lag": panel.lag(panel.others),
        "unit": panel.units[panel.owner],
    }
    return pd.DataFrame(columns)[is_scored(panel)]


def response_curves(panel, values=None, n_bins=6):
    """Mean contribution, or mean of `values`, by the others' last mean and the own last action."""
    frame = scored_decisions(panel)
    frame = frame.assign(own=frame["own"] if values is None else values)
    frame["others"] = np.rint(frame["others_lag"] * n_bins) / n_bins
    rows = [
        (*cell, *clustered_mean(part["own"].to_numpy(), part["unit"].to_numpy()))
        for cell, part in frame.groupby(["gave_much", "others"])
        if len(part) >= 10
    ]
    return pd.DataFrame(rows, columns=["gave_much", "others", "mean", "low", "high"])


def moodiness(panel):
    rows = scored_decisions(panel)
    x = pd.DataFrame(
        {"constant": 1.0, "slope": rows["others_lag"] - 0.5, "level": rows["gave_much"]}
    )
    x["steeper"] = x["slope"] * x["level"]
    plain, moody = (
        pggirl.jackknife_regression(rows["own"], x.iloc[:, :p], rows["unit"]) for p in (2, 4)
    )
    return {"slope": plain["slope"], "level": moody["level"], "steeper": moody["steeper"]}


def without_payoffs(panel):
    endowment = 20 if panel.endowment is None else panel.endowment
    return panel.assign(endowment=endowment, payoff_tokens=endowment)


# %% [markdown]
# ## Two games with the same payoffs
#
# Write $a$ for one's own share, $K$ for the others' mean share, $y$ for the endowment and $r$ for
# the payoff. In the public goods game (PGG), $N$ players share a pot that is multiplied by $m$. In
# the prisoner's dilemma (PDG), $a$ is 0 or 1, and a cooperator pays $c$ for each partner, who gains
# $b$:
#
# $$
# \begin{aligned}
# r_{\text{PGG}} &= y(1 - a) + \tfrac{m y}{N} \big(a + (N-1) K\big), \\
# r_{\text{PDG}} &= y + (N-1)(b K - c a).
# \end{aligned}
# $$ (two-games)
#
# They are the same game when $b/c = (N-1) m / (N - m)$. We try every case, with four players and
# $b/c = 2$.

# %%
same = pggirl.equivalent_games(group_size=4, benefit_to_cost=2)
own, others = np.meshgrid([0, 1], [0, 1 / 3, 2 / 3, 1])
in_pdg = pggirl.dilemma_payoff(own, others, same["benefit"], same["cost"], group_size=4)
in_pgg = pggirl.public_goods_payoff(own, others, same["mpcr"], group_size=4)

page.judge(
    "learning-equivalence",
    np.isclose(same["multiplier"], 1.6) and np.allclose(in_pdg, in_pgg),
    ours=f"{same['multiplier']:.3g}",
    rule="Eq. S5 gives 1.6, and the payoffs then agree for every all-or-nothing choice.",
    on=Origin.NONE,
)

# %% [markdown]
# ## Five rules
#
# Each rule predicts the next contribution $p$, or in the dilemma the chance of cooperating. From
# here on, payoffs are in endowments.
#
# **Conditional cooperation (CC)** looks at the others' last mean, and its **moody** form (MCC) at
# the own last action too. That action shifts the level by $\alpha_3$, and the response to the
# others by $\alpha_4$. CC has $\alpha_3 = \alpha_4 = 0$ in
#
# $$
# p = \operatorname{logistic}(\alpha_1 K + \alpha_2 + \alpha_3 a + \alpha_4 a K).
# $$ (mcc)
#
# A **Bush–Mosteller (BM)** learner sees only the payoff, and compares it with an aspiration $A$.
# Let $d = 1$ if the last contribution was at least a threshold $X$, and $d = -1$ if not. The learner
# starts at $p = p_1$. A satisfied one does more of the same, and a dissatisfied one less, the more
# so the larger the sensitivity $\beta$:
#
# $$
# s = d \tanh\big(\beta (r - A)\big), \qquad
# p \leftarrow \begin{cases} p + (1 - p)\, s & \text{if } s \ge 0, \\
# p + p\, s & \text{if } s < 0. \end{cases}
# $$ (bush-mosteller)
#
# Suppose $p = 0.5$, I gave everything and the others gave nothing. I earn $0.4$ endowments. With
# $A = 0.9$ and $\beta = 0.4$, that makes $s = -0.197$, and $p$ falls to $0.40$. It looks as if I
# were answering the others, yet I never looked at them.
#
# A **directional** learner judges the last *change*, and needs no threshold. The update is again
# {eq}`bush-mosteller`, but $d = 1$ if the contribution rose or stayed, and $d = -1$ if it fell. A
# satisfied learner keeps going the same way, and a dissatisfied one turns round. Suppose I went
# down from 0.9 to 0.7 and was satisfied. With $X = 0.5$, BM takes that as praise for giving much,
# and gives more. Directional learning takes it as praise for cutting back, and gives less. The
# first round has no change, so we keep $p$ at $p_1$ in the second.
#
# A **Roth–Erev (RE)** learner keeps a score $q_j$ of what each level of contribution $j$ has paid.
# Scores start at 0 and fade at the rate $\phi$. A level is chosen with a probability proportional
# to $e^{\lambda q_j}$, so a larger $\lambda$ follows the scores more closely:
#
# $$
# q_j \leftarrow (1 - \phi)\, q_j + \phi\, r \, [\,j \text{ was chosen}\,].
# $$ (roth-erev)
#
# In the public goods game we take a contribution to be normal around $p$, with standard deviation
# $\sigma$. The best fit then has the least mean squared error (MSE). We read this from Horita et
# al.'s Table S3: for 100 people in rounds 3 to 20, its log-likelihoods imply its MSEs.

# %%
table_s3 = printed_table("horita_table_s3_fit")
table_s3["implied_mse"] = np.exp(-2 * table_s3["log_likelihood"] / (100 * 18) - 1) / (2 * np.pi)

# %% tags=["hide-input"]
NAMES = {"cc": "CC", "mcc": "MCC", "bm": "BM", "re": "RE", "directional": "Directional"}
GAMES = {"pdg": "prisoner's dilemma", "pgg": "public goods game"}
page.table(
    "table-s3",
    table_s3,
    "Horita et al.'s Table S3 as printed. We add the last column.",
    {"partners": "Partners", "log_likelihood": "log L", "mse": "MSE", "implied_mse": "Implied MSE"},
    {"Implied MSE": 3},
)

# %% [markdown]
# To convert the printed $\beta$, $A$ and $\lambda$ we need the endowment, which the supplement does
# not state. We assume 25. Its equations then give whole payoffs ($b = 10$, $c = 5$), and its
# directional learners aspire to amounts that the game can pay. Since that is a guess, the tables of
# estimates also show the conversion at 30.


# %%
def printed(endowment=25):
    table = printed_table("horita_estimates")
    factor = table["parameter"].map({"beta": endowment, "lambda": endowment, "A": 1 / endowment})
    table["estimate"] *= factor.fillna(1)
    return table.set_index(["game", "partners", "model", "parameter"]).sort_index()


theirs = printed()


def simulate(rule, game, partners="fixed", **options):
    fitted_to = "pgg" if rule == "directional" else game  # they fitted it to no other game
    params = theirs["estimate"][fitted_to, partners, rule].to_dict()
    return pggirl.simulate_learners(rule, params, game=game, partners=partners, **options)


# %% [markdown]
# ## Learners on their own
#
# Can learning alone produce the pattern? We let 1,000 learners play each other, at Horita et al.'s
# estimates. Partners are *fixed*, or *mixed*: drawn anew in every round. **Everything in this
# section and the next is simulated.**

# %%
LEARNERS = {"pdg": ["bm", "re"], "pgg": ["bm", "re", "directional"]}


def replay(rule, game, partners, seed):
    seed = spawn_seeds(seed, 2)[game == "pdg"]  # or shared luck would link a player's two games
    return simulate(rule, game, partners, participants=1000, seed=seed)


replays = {
    (rule, game, partners): replay(rule, game, partners, seed)
    for partners, game in product(["fixed", "mixed"], LEARNERS)
    for rule in LEARNERS[game]
}

# %% tags=["hide-input"]
BINS = {"pdg": 3, "pgg": 6}
curves = pd.concat(
    response_curves(players, n_bins=BINS[game]).assign(
        panel=f"{NAMES[rule]}, {game.upper()}\n{partners} partners", source="data"
    )
    for (rule, game, partners), players in replays.items()
)
page.figure(
    "simulated-curves",
    response_chart(curves, columns=5),
    "Horita et al.'s Figs. S3 and S4 by simulation. A rising line is conditional cooperation, and "
    "a gap between the two lines is moodiness.",
    stamp="Simulated data",
)

# %% [markdown]
# Three regression coefficients sum up each picture. For comparison we add the setting of Ezaki et
# al. (2016), the simulation study on which Horita et al. build. Its learners have a larger $\beta$
# and a higher aspiration.

# %%
settings = {
    (f"{game.upper()}, {partners}", rule): replays[rule, game, partners]
    for game, partners in product(GAMES, ["fixed", "mixed"])
    for rule in LEARNERS[game]
}


def ezaki(rule, threshold, seed):
    params = {"beta": 0.4, "A": 0.9, "X": threshold, "sigma": 0.2}
    game = {"participants": 1000, "rounds": 25, "noise": "truncated", "random_start": True}
    return pggirl.simulate_learners(rule, params, seed=seed, **game)


settings |= {(f"Ezaki et al., X = {x}", "bm"): ezaki("bm", x, seed) for x in (0.3, 0.4)}
settings["Ezaki et al.", "directional"] = ezaki("directional", 0.4, seed)
patterns = {key: moodiness(players) for key, players in settings.items()}
moods = pd.DataFrame(
    [(*key, name, *e) for key, pattern in patterns.items() for name, e in pattern.items()],
    columns=["setting", "model", "measure", "value", "low", "high"],
)

# %% tags=["hide-input"]
shown = moods.assign(Rule=moods["model"].map(NAMES), text=with_interval(moods, *Estimate._fields))
page.table(
    "moodiness",
    moods,
    "Simulated, with 95% intervals. The slope on the others' last mean, where matching them one for "
    "one would give 1; and how much higher and steeper the line is after giving more than half.",
    {
        "setting": "Setting",
        "Rule": "Rule",
        "slope": "Slope",
        "level": "Higher",
        "steeper": "Steeper",
    },
    shown=shown.pivot_table(
        "text", ["setting", "Rule"], "measure", "first", sort=False
    ).reset_index(),
)

# %%
runs = [patterns["Ezaki et al., X = 0.4", "bm"]]
runs += [moodiness(ezaki("bm", 0.4, each)) for each in seeds[1:]]
at_ezaki = runs[0]
at_theirs = [patterns[f"{game.upper()}, fixed", rule] for game in GAMES for rule in ("bm", "re")]
slope, shift = ([each[name].value for each in at_theirs] for name in ("slope", "level"))

page.judge(
    "learning-produces-mcc",
    by_agreement(by_sign(run[name]) for run in runs for name in ("slope", "level")),
    ours=f"a slope of {at_ezaki['slope'].value:.2f} and a shift of {at_ezaki['level'].value:.2f} at "
    "Ezaki et al.'s settings; for BM and RE at Horita et al.'s estimates for fixed partners, slopes "
    f"of {min(slope):.2f} to {max(slope):.2f} and shifts of {min(shift):.2f} to {max(shift):.2f}",
    rule="At the settings of the simulation study on which they build (X = 0.4), BM learners have a "
    "slope and a shift with 95% intervals above 0, at three seeds.",
    note="That learning can produce the pattern does not show that it does so in people. Horita et "
    "al. do not claim that learners at their own estimates produce it when left to play alone.",
    on=Origin.SIMULATED,
)

# %% [markdown]
# Horita et al.'s participants played both games, and Fig. S2 relates the two. We can only show what
# learners would do.

# %%
both = pd.concat(
    pd.DataFrame({g: replays["bm", g, partners].mean_own for g in GAMES}).assign(partners=partners)
    for partners in ("fixed", "mixed")
)
correlations = [rows["pdg"].corr(rows["pgg"]) for _, rows in both.groupby("partners")]

# %% tags=["hide-input"]
MATCHING = {"fixed": "Fixed partners", "mixed": "Mixed partners"}
axes = ["Cooperation in the PDG", "Contribution in the PGG", "Partners"]
page.figure(
    "fig-s2",
    plots.scatter(both.groupby("partners").head(100).set_axis(axes, axis=1).replace(MATCHING)),
    "Horita et al.'s Fig. S2 by simulation: 100 BM learners play both games. Among all 1,000, the "
    f"correlations are {listed(correlations)}. These learners carry nothing from one game to the "
    "other, so a relation in people would need differences between them that the rule lacks.",
    stamp="Simulated data",
)
page.unchecked("learning-across-games", "We have no data in which people play both games.")

# %% [markdown]
# ## Can the rules be told apart?
#
# We simulate 100 people for 20 rounds under each rule, and fit all five. Akaike's criterion (AIC),
# the likelihood with a penalty for each parameter, then chooses one.

# %%
n_panels = n_simulations if effort == "full" else min(n_simulations, 5)


def fit(panel, rule, **options):
    usual = {"n_bootstrap": 0, "n_folds": n_folds, "random_state": seed, "warn": False}
    return pggirl.fit_learning_model(panel, rule, **usual | options)


def chosen_rule(case):
    game, truth, seed = case
    players = simulate(truth, game, seed=seed)
    return min(NAMES, key=lambda rule: fit(players, rule, game=game, n_init=1, n_folds=0).aic)


cases = list(product(GAMES, NAMES, spawn_seeds(seed, n_panels)))
picks = pd.DataFrame(cases, columns=["game", "truth", "seed"])
picks["chosen"] = pd.Categorical(map_tasks(chosen_rule, cases), list(NAMES))
shares = picks.groupby(["game", "truth"])["chosen"].value_counts(normalize=True)

# %% tags=["hide-input"]
recovery = shares.loc[list(product(GAMES, NAMES, NAMES))].reset_index(name="share")
page.save("recovery", recovery)
drawn = pd.DataFrame(
    {
        "Chosen rule": recovery["chosen"].astype(str).map(NAMES),
        "True rule": recovery["truth"].map(NAMES),
        "Share of panels": recovery["share"],
        "Game": recovery["game"].str.upper(),
    }
)
page.figure(
    "recovery",
    heatmaps.matrices(drawn, *drawn.columns),
    f"The true rule is chosen in {(picks['chosen'] == picks['truth']).mean():.0%} of panels. With "
    f"{n_panels} panels a row, a cell's Monte Carlo error is up to {0.5 / n_panels**0.5:.2f}. CC "
    "is a special case of MCC, so AIC sometimes prefers MCC.",
    stamp="Simulated data",
)

# %% [markdown]
# ## The rules on data
#
# We take games of 20 rounds, as Horita et al.'s were; the book's main sample; and all-or-nothing
# games, which are dilemmas. The first sample of each game stands for it in the verdicts. All rules
# are scored on the same decisions: those that follow two observed rounds. The *held-out* error is
# on groups that the fit did not see.


# %%
def usable(panel):
    return scored_decisions(panel)["unit"].nunique() > 1


def panel_of(sample):
    return sample.true_scale if effort == "full" else at_most(sample.true_scale, 500, seed)


elsewhere = page.dataset.others
wanted = [page.dataset.horizons.get(20), page.sample, elsewhere.get("alsobay2025, binary")]
samples = {}
for sample in {each.name: each for each in wanted if each and usable(panel_of(each))}.values():
    game = "pdg" if is_binary(panel_of(sample)) else "pgg"
    samples[f"{game}-{len(samples) + 1}" if game in samples else game] = sample
page.stop_unless(samples, "The rules need three rounds in a row, from two independent groups.")

panels = {key: panel_of(sample) for key, sample in samples.items()}
fits = {
    key: {rule: fit(panel, rule, n_bootstrap=n_bootstrap) for rule in applicable_rules(panel)}
    for key, panel in panels.items()
}
comparisons = {key: compare_rules(panels[key], fits[key]) for key in samples}

# %% tags=["hide-input"]
ABOUT = {
    "jonsson2025": "These have the group size, length and multiplier of Horita et al.'s fixed PGG.",
    "hausladen2025": "We multiply the others' column by 4/3, and take the return on a token as 0.4 "
    "for all. The file's two designs are pooled here, and apart in the placebo below.",
    "alsobay2025, binary": "Group sizes and returns vary widely, unlike in Horita et al.'s dilemma. "
    "Payoffs are computed as if absent members had played like those present.",
}


def title(sample):
    text = sample.title.replace("the paper's", "Hausladen et al.'s")
    return text[0].upper() + text[1:]


beside = theirs[["estimate", "low", "high"]].assign(other=printed(30)["estimate"])
for key, sample in samples.items():
    game, comparison = key[:3], comparisons[key]
    drawn = f"We draw {len(panels[key])} people at random." * (len(panels[key]) < len(sample.panel))
    page.say(f"**{title(sample)}.** {ABOUT.get(sample.name, '')} {drawn}")
    table = pd.concat(each.identified().assign(model=rule) for rule, each in fits[key].items())
    table = table.join(beside.loc[game, "fixed"].add_prefix("printed_"), on=["model", "parameter"])
    page.table(
        f"estimates-{key}",
        table,
        f"Counterpart of Horita et al.'s {'Table S1' if game == 'pdg' else 'Tables S2 and S3'}. Our "
        f"95% intervals are from {n_bootstrap} resamples of groups, and need five groups. A dash "
        "marks what is not identified. Theirs are for fixed partners, at endowments of 25 / 30.",
        {"rule": "Rule", "parameter": "Parameter", "ours": "Here", "theirs": "Horita et al."},
        shown=table.assign(
            rule=table["model"].map(NAMES),
            ours=with_interval(table, "estimate", "low", "high"),
            theirs=with_interval(table, *("printed_" + column for column in beside)),
        ),
    )
    page.table(
        f"comparison-{key}",
        comparison.assign(rule=comparison["model"].map(NAMES)),
        f"{NAMES[comparison.set_index('model')['held_out_mse'].idxmin()]} predicts held-out groups "
        "best. A rule is not significantly worse if the 95% interval of its excess error reaches 0.",
        RULE_COLUMNS,
        RULE_DIGITS,
    )
    if flags := [f"- {NAMES[r]}: {' '.join(f.flags)}" for r, f in fits[key].items() if f.flags]:
        page.say("\n".join(flags))

# %% [markdown]
# Three claims are about the coefficients of CC and MCC. That the own action leaves the response to
# the others alone cannot be shown by a wide interval around zero. So we ask whether our $\alpha_4$
# is as small as theirs.

# %%
origin = Origin.SIMULATED if page.simulated else Origin.OTHER  # none are Horita et al.'s data


def again(panel, rule, **options):
    return [fit(panel, rule, random_state=each, **options) for each in seeds[1:]]


def coefficient(fitted, name):
    return Estimate(fitted.params[name], *fitted.intervals[name])


def within(estimate, low, high):
    if estimate.low > high or estimate.high < low:
        return Verdict.FAILS
    return (low <= estimate.low and estimate.high <= high) or Verdict.INCONCLUSIVE


for game in GAMES:
    ids = [f"learning-{game}-{name}" for name in ("conditional", "level", "slope")]
    if game not in samples:
        page.unchecked(ids, f"These data have no {GAMES[game]}.")
        continue
    cc, mcc = (
        [fits[game][rule], *again(panels[game], rule, n_bootstrap=n_bootstrap)]
        for rule in ("cc", "mcc")
    )
    alpha4 = theirs.xs((game, "alpha4"), level=["game", "parameter"])
    low, high = alpha4["low"].min(), alpha4["high"].max()
    tests = [
        (cc, "alpha1", by_sign, "CC's α₁ has a 95% interval above 0"),
        (mcc, "alpha3", by_sign, "MCC's α₃ has a 95% interval above 0"),
        (
            mcc,
            "alpha4",
            lambda estimate, low=low, high=high: within(estimate, low, high),
            f"MCC's α₄ has a 95% interval within {low} to {high}, the span of their own intervals",
        ),
    ]
    for claim, (runs, name, test, rule) in zip(ids, tests, strict=True):
        found = [coefficient(run, name) for run in runs]
        page.judge(
            claim,
            by_agreement(map(test, found)),
            ours=f"{found[0]:.2f}",
            rule=f"{rule}, at three seeds.",
            note=f"Sample: {title(samples[game])}.",
            on=origin,
            see=[f"estimates-{game}"],
        )

# %% [markdown]
# The central claim is that the learning rules are about as accurate as MCC. The abstract gives no
# margin. We take half of the gap between MCC and CC, which ignores the own past. That asks for
# more than the tables above: a rule can be *not significantly worse* merely because the interval is
# wide, and then the verdict here is inconclusive. Where the accuracy comes from is a question of
# ours, further down.


# %%
def by_group(values, panel):
    return clustered_mean(values, scored_decisions(panel)["unit"].to_numpy())


for game in GAMES:
    claim = f"learning-{game}-as-accurate"
    if "re" not in fits.get(game, {}):
        page.unchecked(claim, f"This needs a {GAMES[game]} with known payoffs.")
        continue
    panel, rules, leads = panels[game], ["bm", "re", "mcc", "cc"], []
    runs = {rule: [fits[game][rule], *again(panel, rule)] for rule in rules}
    for run in range(len(seeds)):
        error = {rule: runs[rule][run].held_out_errors for rule in rules}
        halfway = (error["mcc"] + error["cc"]) / 2
        leads += [by_group(halfway - error[learner], panel) for learner in ("bm", "re")]
    page.judge(
        claim,
        by_agreement(map(by_sign, leads)),
        ours=f"held-out MSEs of {listed((fits[game][r].held_out_mse for r in rules), '.3f')} for "
        "BM / RE / MCC / CC",
        rule="BM's and RE's held-out errors are both nearer to MCC's than to CC's, or lower still, "
        "with 95% intervals by group, at three seeds.",
        note=f"Sample: {title(samples[game])}.",
        on=origin,
        see=[f"comparison-{game}"],
    )

# %% [markdown]
# ## Fixed against mixed groups
#
# Horita et al. estimate a weaker response to the others when groups are drawn anew. Gächter, Kölle
# and Quercia ran a public goods game both ways, with *partners* and with *strangers*. We compare
# CC's $\alpha_1$, as Horita et al. print it, and the plain slope on the others' last mean. The two
# can differ, because the logistic curve is flat where people give little.

# %%
arms = [elsewhere.get(f"gaechter2017, {arm}") for arm in ("partners", "strangers")]


def responses(seed):
    table = {}
    for arm, name in zip(arms, ["partners", "strangers"], strict=True):
        cc = fit(arm.panel, "cc", n_bootstrap=n_bootstrap, random_state=seed)
        slope = moodiness(arm.panel)["slope"]
        table[name] = {"CC's α₁": coefficient(cc, "alpha1"), "The plain slope": slope}
    table["difference"] = {m: e.minus(table["strangers"][m]) for m, e in table["partners"].items()}
    return table


matchings = [responses(each) for each in seeds] if all(arms) else []

# %% tags=["hide-input"]
if matchings:
    table = pd.DataFrame(
        [(who, measure, *e) for who, row in matchings[0].items() for measure, e in row.items()],
        columns=["who", "Measure", *Estimate._fields],
    )
    shown = table.assign(text=with_interval(table, *Estimate._fields))
    page.table(
        "fixed-and-mixed",
        table.rename(columns=str.lower),
        "The response to the others in Gächter et al.'s games, with 95% intervals by matching group.",
        shown=shown.pivot_table("text", "Measure", "who", "first", sort=False)
        .rename(columns=str.capitalize)
        .reset_index(),
    )

# %%
if matchings:
    gaps = matchings[0]["difference"]
    page.judge(
        "learning-mixed",
        by_agreement(by_sign(gap) for each in matchings for gap in each["difference"].values()),
        ours="partners lead by {:.2f} in α₁, and by {:.2f} in the plain slope".format(
            *gaps.values()
        ),
        rule="Partners exceed strangers on both measures, with 95% intervals, at three seeds.",
        note="Gächter et al.'s partners and strangers are two experiments, not arms of one.",
        on=Origin.OTHER,
    )
else:
    page.unchecked("learning-mixed", "This needs Gächter et al.'s partners and strangers.")

# %% [markdown]
# ## Do the learners trace the pattern?
#
# As in Horita et al.'s figures, each learner is now fed a real player's choices and payoffs, and
# predicts the next action. We add a placebo: an RE learner who is told that every round paid the
# same. Its scores only count what it did before, so it is pure **habit**.

# %%
traces = {}
for game in [game for game in GAMES if "re" in fits.get(game, {})]:
    panel, unpaid = panels[game], without_payoffs(panels[game])
    predicted = {rule: fits[game][rule].predict(panel) for rule in LEARNERS[game]}
    predicted["habit"] = fit(unpaid, "re").predict(unpaid)
    traces[game] = pd.concat(
        response_curves(panel, values, BINS[game]).assign(source=source, model=rule)
        for rule in predicted
        for source, values in [("data", None), ("model", predicted[rule])]
    )

# %% tags=["hide-input"]
LABELS = NAMES | {"habit": "Habit", "blind": "RE, cost alone"}
LABELS |= {"lags": "Two lags", "lags and mean": "Two lags and own mean"}
for game, figure in [("pdg", "S3"), ("pgg", "S4")]:
    if game not in traces:
        page.say(
            f"Fig. {figure} needs a {GAMES[game]} with known payoffs, and these data have none."
        )
        continue
    page.save(f"curves-{game}", traces[game])
    page.figure(
        f"fig-{figure.lower()}",
        response_chart(traces[game].assign(panel=traces[game]["model"].map(LABELS)), columns=4),
        f"Counterpart of Horita et al.'s Fig. {figure}. {title(samples[game])}. Solid lines are the "
        "data, with 95% intervals by group, and dashed lines the predictions. Whatever habit traces "
        "too is no sign of learning from payoffs.",
    )

# %% [markdown]
# ## Does the fit come from payoffs?
#
# A learner that is fed a person's past can fit well just by expecting more of the same. So we fit
# each learner again with a constant payoff. CC and MCC use no payoffs, and are their own placebos.
# BM and RE also get a half placebo, the *cost alone*: the payoff if the others always gave their
# overall mean. That is just a fixed liking for keeping money, with no news in it.
#
# Two rivals use no payoffs either: least squares on the own and the others' last contribution (*two
# lags*), and the same with the mean of all one's earlier contributions. All share the same folds.


# %%
def errors(panel, rule):
    return fit(panel, rule).held_out_errors


def cost_alone(panel):
    return panel.assign(others=panel.others.mean())  # the payoff then varies with own choice only


def regression_errors(panel, columns):
    rows, aside = scored_decisions(panel), pggirl.splits(panel, n_folds, spawn_seeds(seed, 3)[2])
    folds = np.argmax(aside, axis=0)[panel.owner[is_scored(panel)]]
    x, y = rows[columns].assign(constant=1.0).to_numpy(), rows["own"].to_numpy()
    coefficients = {k: np.linalg.lstsq(x[folds != k], y[folds != k])[0] for k in np.unique(folds)}
    predicted = (x * [coefficients[k] for k in folds]).sum(axis=1)
    return (y - predicted.clip(0, 1)) ** 2


def contest(panel):
    lags = regression_errors(panel, ["own_lag", "others_lag"])
    longer = regression_errors(panel, ["own_lag", "others_lag", "own_mean"])
    unpaid = without_payoffs(panel)
    pairs = {r: [errors(panel, r), errors(unpaid, r)] for r in ("bm", "re", "directional")}
    costs = {rule: errors(cost_alone(panel), rule) for rule in ("bm", "re")}
    pairs["blind"] = [costs["re"], pairs["re"][1]]
    pairs |= {rule: [errors(panel, rule)] * 2 for rule in ("cc", "mcc")}
    pairs |= {"lags": [lags] * 2, "lags and mean": [longer] * 2}
    for rule, (real, placebo) in pairs.items():
        rivals = (placebo, lags, longer, costs.get(rule, real))
        gains = [by_group(rival - real, panel) for rival in rivals]
        yield rule, real.mean(), placebo.mean(), *np.ravel(gains)


# %% [markdown]
# Hausladen et al.'s file mixes two designs. A rule could gain just by telling them apart, so each
# is fitted alone, and RE chooses among the levels that it offers. Gächter et al.'s games join in.


# %%
def by_design(sample, members):
    if not sample.is_published_file:
        return {"": sample.panel.take(members)}
    panel, design = sample.true_scale, sample.panel.first("design")
    panel = panel.assign(endowment=np.where(design[panel.owner] == "three options", 2, 20))
    return {name: panel.take(members & (design == name)) for name in np.unique(design[members])}


parts = {}
for sample in [*samples.values(), *filter(None, arms)]:
    everyone = np.ones(len(sample.panel), dtype=bool)
    split = by_design(sample, everyone) if sample.is_published_file else {"": panel_of(sample)}
    parts |= {f"{title(sample)}, {name}".strip(", "): part for name, part in split.items()}

gains = list(map("".join, product(["payoffs", "lags", "longer", "cost"], ["", "_low", "_high"])))
placebos = pd.DataFrame(
    [
        (name, *row)
        for name, p in parts.items()
        if "re" in applicable_rules(p)
        for row in contest(p)
    ],
    columns=["sample", "model", "held_out_mse", "placebo_mse", *gains],
)

# %% tags=["hide-input"]
if placebos.empty:
    page.say("The learners need payoffs. Rebuild with `--mpcr` and `--group-size` to fit them.")
else:
    learns = placebos["model"].isin(["bm", "re", "directional", "blind"])
    scaled = placebos[gains] * 1000
    page.table(
        "placebo",
        placebos,
        "Held-out MSE × 1,000. A gain is the error that the rule saves, so a negative one is a loss. "
        "Its 95% interval is from paired differences, by group.",
        shown=pd.DataFrame(
            {
                "Sample": placebos["sample"].mask(placebos["sample"].duplicated(), ""),
                "Rule": placebos["model"].map(LABELS),
                "MSE": 1000 * placebos["held_out_mse"],
                "Gain from payoffs": with_interval(scaled.where(learns, axis=0), *gains[:3]),
                "Gain over the cost alone": with_interval(
                    scaled.where(placebos["model"].isin(["bm", "re"]), axis=0), *gains[9:]
                ),
                "Gain over two lags": with_interval(
                    scaled.where(placebos["model"] != "lags", axis=0), *gains[3:6]
                ),
            }
        ),
        digits=1,
    )

# %% [markdown]
# We say that *payoffs help* in a sample if BM or RE beats its placebo, with an interval above zero.
# They bring *news* if that learner also beats the cost alone. Do these tests work? We put them to
# simulated players at Horita et al.'s estimates: BM and RE learners, who use payoffs, and players of
# habit and of MCC, who do not. The last are a hard case, since a payoff also tells what the others
# gave.


# %%
TINY = 1e-5  # the optimiser's tolerance leaves differences of this size between equal fits
n_controls = n_panels if effort == "full" else min(n_panels, 3)


def payoffs_help(case):
    game, players, seed = case
    rule = "re" if players == "habit" else players
    panel = simulate(rule, game, participants=160, sees_payoffs=players != "habit", seed=seed)
    helps, news, saved = False, False, []
    for learner in ("bm", "re"):
        real, placebo = errors(panel, learner), errors(without_payoffs(panel), learner)
        saved.append(1 - real.mean() / placebo.mean())
        if not news and by_group(placebo - real, panel).low > TINY:
            helps, news = (
                True,
                by_group(errors(cost_alone(panel), learner) - real, panel).low > TINY,
            )
    return helps, news, max(saved)


cases = list(product(GAMES, ["bm", "re", "habit", "mcc"], spawn_seeds(seed, n_controls)))
controls = pd.DataFrame(cases, columns=["game", "players", "seed"])
controls[["helps", "news", "saved"]] = pd.DataFrame(map_tasks(payoffs_help, cases))

# %% tags=["hide-input"]
table = controls.groupby(["game", "players"], sort=False, as_index=False).agg(
    panels=("helps", "size"), helps=("helps", "sum"), news=("news", "sum"), saved=("saved", "mean")
)
page.table(
    "placebo-controls",
    table,
    "Simulated panels of 160 people in 20 rounds. The last column is the share of the placebo's "
    "error that payoffs save, for whichever of BM and RE they save more.",
    {
        "game": "Game",
        "players": "Players",
        "panels": "Panels",
        "helps": "Payoffs help in",
        "news": "Bring news in",
        "saved": "Error saved",
    },
    digits=3,
    shown=table.assign(game=table["game"].str.upper(), players=table["players"].map(LABELS)),
)

# %% [markdown]
# The finding follows from these two tables. It favours learning if payoffs bring news in most
# samples.

# %%
learners = placebos[placebos["model"].isin(["bm", "re"])]
n_samples = learners["sample"].nunique()
helps = placebos[placebos["payoffs_low"] > TINY]
helped = set(helps.query("model in ['bm', 're']")["sample"])
n_helped, n_by_cost = len(helped), len(helped & set(helps.query("model == 'blind'")["sample"]))
n_news = helps.query("cost_low > @TINY")["sample"].nunique()
n_hurt = learners[learners["payoffs_high"] < -TINY]["sample"].nunique()
n_beaten = (learners.groupby("sample")["longer_high"].max() < 0).sum()
uses_payoffs = controls["players"].isin(["bm", "re"])
users, non_users = controls[uses_payoffs], controls[~uses_payoffs]

tried = f"{n_samples} sample" + "s" * (n_samples > 1)
if not np.isfinite(learners["payoffs_low"].astype(float)).any():
    headline = ""
elif n_news > n_samples / 2:
    headline = "What people earned helps to predict what they give next."
else:
    headline = "A good fit does not show that people learn from earnings."

# %% tags=["hide-input"]
rival = f""" In {n_by_cost or "none"} of those, a fixed liking for keeping money improves them
too, and earnings clearly do better than that liking in {n_news or "none"}."""
summary = f"""Knowing the earnings improves the predictions of Horita et al.'s learning rules in
{n_helped} of {tried}.{rival * bool(n_helped)}"""
if headline:
    page.finding(
        "learning",
        headline,
        summary,
        check=f"""Payoffs help in {users["helps"].sum()} of {len(users)} simulated panels of learners
        who use them, remove {users["saved"].mean():.0%} of the error on average, and beat the cost
        alone too in {users["news"].sum()}. Among {len(non_users)} panels of players who do not,
        the counts are {non_users["helps"].sum()} and
        {non_users["news"].sum()}. In the data, payoffs clearly hurt a learner in {n_hurt} of {tried},
        and the regression on two lags and the own mean clearly beats both learners in {n_beaten}.""",
        front=True,
        see=["placebo", "placebo-controls"],
    )

# %% [markdown]
# ## Which rule describes which cluster?
#
# Hausladen et al. read their clusters as different kinds of learning, without fitting a learning
# rule. Here we fit Horita et al.'s rules, and habit, within each cluster and design. We leave out
# those with fewer than five independent groups.

# %%
sample, tables = page.sample, []
if len(sample.panel) > n_clusters and is_scored(sample.panel).any():
    labels = pipeline.clusters(sample.panel, n_clusters, seed).labels_
    game = "pdg" if is_binary(sample.panel) else "pgg"
    for cluster in np.unique(labels):
        for design, members in by_design(sample, labels == cluster).items():
            if scored_decisions(members)["unit"].nunique() < 5:
                continue
            rivals = {rule: fit(members, rule, game=game) for rule in applicable_rules(members)}
            rivals["habit"] = fit(without_payoffs(members), "re", game=game)
            about = {"cluster": cluster + 1, "design": design, "people": len(members)}
            tables.append(compare_rules(members, rivals).assign(**about))

# %% tags=["hide-input"]
if tables:
    table, names = pd.concat(tables), pipeline.profiles(sample, labels).set_index("cluster")["name"]
    rows = table.rename(columns=str.capitalize)
    rows["Model"], keys = rows["Model"].map(LABELS), ["Cluster", "Design", "People"]
    errors = rows.pivot(index=keys, columns="Model", values="Held_out_mse").filter(LABELS.values())
    tied = rows[rows["As_good"]].groupby(keys)["Model"].agg(", ".join)
    shown = errors.assign(Best=tied).reset_index()
    shown["Cluster"] = [f"{number}: {names[number]}" for number in shown["Cluster"]]
    page.table(
        "by-cluster",
        table,
        f"Held-out MSE by cluster. {title(sample)}. The last column lists the rules that are not "
        "significantly worse than the best.",
        digits=3,
        shown=shown if sample.is_published_file else shown.drop(columns="Design"),
    )
    page.say(
        f"""
        One rule is clearly best in {(~tied.str.contains(",")).sum()} of the {len(tied)} rows.
        Clusters were formed from these same paths, so a rule is scored on people who were selected
        for playing alike, and where play barely varies almost any rule will do.
        """
    )
else:
    page.say("These data are too few for that.")

# %% [markdown]
# ## The answer

# %% tags=["hide-input"]
mse = {key: table.set_index("model")["held_out_mse"] for key, table in comparisons.items()}
ratios = [each[["bm", "re"]].min() / each["mcc"] for each in mse.values() if "re" in each]
page.answer(
    f"""
    Simulated BM and RE learners at Horita et al.'s estimates for fixed partners give
    {min(shift):.2f} to {max(shift):.2f} of the endowment more after giving much themselves.
    Their slope on the others is
    {min(slope):.2f} to {max(slope):.2f}, where matching them would be 1. At Ezaki et al.'s settings
    it is {at_ezaki["slope"].value:.2f}.
    """,
    f"""
    On the data here, the better of BM and RE has {listed(ratios)} times the held-out error of moody
    conditional cooperation, in the order of the tables above. **{headline}** {summary}
    None of this refutes Horita et al., whose data we lack.
    """
    if headline
    else "Without payoffs, we cannot ask whether the players in these data learn from them.",
)
