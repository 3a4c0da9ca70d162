# ---
# jupyter:
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# # Learning, or caring what others do?
#
# People give more when the others have given more, and more still when they gave last time
# themselves. This *moody conditional cooperation* looks like a social preference. Horita and
# colleagues argue that simple learning from one's own payoff produces it just as well.
#
# We have their abstract and their supplement, but neither their data nor their main text. So we fit
# their rules to other experiments. The supplement prints only directional learning; **the
# other rules, and the likelihood, are reconstructions**.

# %% tags=["parameters"]
data = None  # "published", "simulated" or a file; None takes the published data if present
parameters = {}  # such as {"n_clusters": 4}

# %% tags=["remove-cell"]
import pandas as pd

from pggirl.charts import heatmaps, plots
from pggirl.charts.responses import response_chart
from pggirl.methods.learning.patterns import response_curves
from pggirl.replication.claims.learning import CLEAR_SLOPE, GAME_NAMES, claims
from pggirl.replication.ledger import listed
from pggirl.replication.markup import RULE_COLUMNS, RULE_DIGITS, with_interval
from pggirl.replication.page import Page
from pggirl.replication.study.learning import MANY, SHORT_NAMES, THEIR_ENDOWMENTS
from pggirl.replication.study.whole import Study

study = Study(data, **parameters)
page = Page("learning", study.dataset)

# %% [markdown]
# ## Two games with the same payoffs
#
# Write $a$ for one's own share, $K$ for the others' mean and $y$ for the endowment. In the public
# goods game (PGG), $N$ players share a pot that is multiplied by $m$. In the prisoner's dilemma
# (PDG), $a$ is 0 or 1, and a cooperator pays $c$ for each partner, who gains $b$:
#
# $$
# \begin{aligned}
# r_{\text{PGG}} &= y(1 - a) + \tfrac{m y}{N} \big(a + (N-1) K\big), \\
# r_{\text{PDG}} &= y + (N-1)(b K - c a).
# \end{aligned}
# $$ (two-games)
#
# They are the same game when $b/c = (N-1) m / (N - m)$. With four players and $b/c = 2$:

# %%
import pggirl

pggirl.equivalent_games(group_size=4, benefit_to_cost=2)

# %% [markdown]
# ## Five rules
#
# Each rule predicts the next contribution $p$, or in the dilemma the chance of cooperating.
#
# **Conditional cooperation (CC)** looks at the others' last mean, and its **moody** form (MCC) at
# the own last action too. CC has $\alpha_3 = \alpha_4 = 0$ in
#
# $$
# p = \operatorname{logistic}(\alpha_1 K + \alpha_2 + \alpha_3 a + \alpha_4 a K).
# $$ (mcc)
#
# A **Bush–Mosteller (BM)** learner sees only the payoff, and compares it with an aspiration $A$.
# Let $d = 1$ if the last contribution was at least $X$, and $d = -1$ if not. A satisfied learner
# does more of the same, and a dissatisfied one less:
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
# **Directional learning** is the same, with $d = 1$ if the contribution did not fall.
#
# A **Roth–Erev (RE)** learner keeps a fading score $q_j$ of what each level $j$ has paid, and
# chooses it with a probability proportional to $e^{\lambda q_j}$:
#
# $$
# q_j \leftarrow (1 - \phi)\, q_j + \phi\, r \, [\,j \text{ was chosen}\,].
# $$ (roth-erev)
#
# ## The rules on data
#
# All rules are scored on the same decisions, from the third round on. We measure payoffs in
# endowments. Theirs is not stated, so we convert their $\beta$, $A$ and $\lambda$ at the two ends
# of the range that fits their other numbers.

# %% tags=["remove-input"]
learning = study.learning
if not learning.samples:
    page.say("These games are too short for the rules, so only the simulations below are shown.")
for number, fits in enumerate(learning.samples, start=1):
    sample, table, comparison = fits.sample, fits.estimates(), fits.comparison()
    name = fits.game if fits is learning.of_game(fits.game) else f"{fits.game}-{number}"
    about = {
        "jonsson2025": "These have the group size, length and multiplier of their fixed PGG.",
        "hausladen2025": "We multiply the others' column by 4/3, and take the MPCR as 0.4 for all.",
        "alsobay2025, binary": "Group sizes and returns vary widely here, unlike in their dilemma. "
        "Payoffs are computed as if absent members had played like those present.",
    }
    page.say(f"**{sample.title[0].upper()}{sample.title[1:]}.** {about.get(sample.name, '')}")
    if "bm" not in fits.fits():
        page.say("The learners need payoffs. Rebuild with `--mpcr` and `--group-size` to fit them.")
    page.save(f"estimates-{name}", table)
    page.table(
        None,
        table.assign(
            rule=table["model"].map(SHORT_NAMES),
            ours=with_interval(table, "estimate", "low", "high"),
            theirs=with_interval(
                table, "printed_estimate", "printed_low", "printed_high", "printed_other"
            ),
        ),
        f"Counterpart of {'Table S1' if fits.game == 'pdg' else 'Tables S2 and S3'}. Our 95% "
        f"intervals are from {study.parameters.n_bootstrap} resamples of groups. Theirs are for "
        f"fixed partners, converted at endowments of {listed(THEIR_ENDOWMENTS, 'd')}.",
        {"rule": "Rule", "parameter": "Parameter", "ours": "Here", "theirs": "Horita et al."},
    )
    best = comparison.loc[comparison["held_out_mse"].idxmin(), "model"]
    page.table(
        f"comparison-{name}",
        comparison.assign(rule=comparison["model"].map(SHORT_NAMES)),
        f"{SHORT_NAMES[best]} predicts held-out groups best. MSE is the mean squared error.",
        RULE_COLUMNS,
        RULE_DIGITS,
    )
    if flagged := [
        f"- {SHORT_NAMES[m]}: {' '.join(f.flags)}" for m, f in fits.fits().items() if f.flags
    ]:
        page.say("\n".join(flagged))

# %% [markdown]
# ## Do the learners trace the pattern?
#
# Each learner is fed a real player's payoffs, and predicts the next action. If learning explains
# moody conditional cooperation, its dashed lines should follow the solid ones of the data.

# %% tags=["remove-input"]
LEARNERS = {"pdg": ("bm", "re"), "pgg": ("bm", "re", "directional")}
for game, figure in [("pdg", "S3"), ("pgg", "S4")]:
    fits = learning.of_game(game)
    if fits and "bm" in fits.fits():
        curves = fits.curves(LEARNERS[game])
        page.save(f"curves-{game}", curves)
        page.figure(
            f"fig-{figure.lower()}",
            response_chart(curves.assign(panel=curves["model"].map(SHORT_NAMES))),
            f"Counterpart of Fig. {figure}, fixed partners, on {fits.sample.title}. Bars are 95% "
            "intervals of the data, by group.",
        )
    else:
        page.say(
            f"Fig. {figure} needs a {GAME_NAMES[game]} with known payoffs, and this build has none."
        )

# %% [markdown]
# ## Learners on their own
#
# That test still shows each learner what a real person did. A stricter one lets learners play only
# with each other, at Horita et al.'s printed estimates. It is also all that we can offer for their
# *mixed* treatment, in which groups are re-drawn every round. **Everything in this section is
# simulated.**

# %% tags=["remove-input"]
curves = pd.concat(
    response_curves(
        learning.replay(model, game, partners), n_bins=3 if game == "pdg" else 6
    ).assign(panel=f"{SHORT_NAMES[model]}, {game.upper()}\n{partners} partners", source="data")
    for partners in ("fixed", "mixed")
    for game, models in LEARNERS.items()
    for model in models
)
page.figure(
    "simulated-curves",
    response_chart(curves, columns=5),
    f"Figs. S3 and S4 by simulation, with {MANY:,} players each. A rising line is conditional "
    "cooperation, and a gap between the two lines is moodiness.",
    stamp="Simulated data",
)
moods = learning.moodiness()
page.save("moodiness", moods)
moods = moods.assign(
    rule=moods["model"].map(SHORT_NAMES), shown=with_interval(moods, "value", "low", "high")
)
page.table(
    None,
    moods.pivot_table("shown", ["setting", "rule"], "measure", "first", sort=False).reset_index(),
    "Simulated. The slope on the others' last mean; and how much higher and steeper the line is "
    "after giving more than half. The last rows use the setting of Ezaki et al., with a larger β.",
    {
        "setting": "Setting",
        "rule": "Rule",
        "slope": "Slope",
        "level": "Higher",
        "steeper": "Steeper",
    },
)
printed = moods[moods["setting"].str.contains("fixed") & (moods["model"] != "directional")]
span = printed.groupby("measure")["value"].agg(["min", "max"])
page.say(
    f"""
    At the printed estimates for fixed partners, BM and RE learners give {span["min"]["level"]:.2f} to
    {span["max"]["level"]:.2f} more after giving much themselves. Their slope on the others is between
    {span["min"]["slope"]:.2f} and {span["max"]["slope"]:.2f}, where one-for-one matching would be 1.
    """
    + (
        "So on their own they are moody, but barely conditional."
        if span["max"]["slope"] < CLEAR_SLOPE and span["min"]["level"] > 0
        else ""
    )
)
both = learning.across_games()
correlations = [rows["pdg"].corr(rows["pgg"]) for _, rows in both.groupby("partners")]
page.figure(
    "fig-s2",
    plots.scatter(
        both.groupby("partners")
        .head(100)
        .set_axis(["Cooperation in the PDG", "Contribution in the PGG", "Partners"], axis=1)
    ),
    f"Fig. S2 by simulation: 100 BM learners play both games. Among all {MANY:,}, the correlations "
    f"are {listed(correlations)}. These learners carry nothing from one game to the other, so any "
    "relation in people would need differences between them that the rule lacks.",
    stamp="Simulated data",
)

# %% [markdown]
# ## Can the rules be told apart?
#
# We simulate 100 people for 20 rounds under each rule, at the printed estimates, fit all five, and
# let AIC choose.

# %% tags=["remove-input"]
recovery = learning.recovery()
page.save("recovery", recovery)
right = recovery.query("truth == chosen")
missed = [
    f"{SHORT_NAMES[r.truth]} in the {r.game.upper()}"
    for r in right.query("share <= 0.5").itertuples()
]
recovery = pd.DataFrame(
    {
        "Chosen rule": recovery["chosen"].map(SHORT_NAMES),
        "True rule": recovery["truth"].map(SHORT_NAMES),
        "Share of panels": recovery["share"],
        "Game": recovery["game"].str.upper(),
    }
)
page.figure(
    "recovery",
    heatmaps.matrices(recovery, *recovery.columns),
    f"The true rule is chosen in {right['share'].mean():.0%} of panels"
    + (f"; it is missed at least half of the time for {', '.join(missed)}. " if missed else ". ")
    + f"With {learning.n_panels} panels a row, a cell's Monte Carlo error is up to "
    f"{0.5 / learning.n_panels**0.5:.2f}. CC is a special case of MCC, so AIC sometimes prefers "
    "MCC.",
    stamp="Simulated data",
)

# %% [markdown]
# ## Which rule describes which cluster?
#
# Hausladen et al. read their clusters as different kinds of learning, without fitting a learning
# rule. Here we fit each rule within each cluster.

# %% tags=["remove-input"]
if study.panel.lengths.max() > 2:
    table, names = learning.by_cluster(), study.clusters.names
    page.save("by-cluster", table)
    table = table.assign(rule=table["model"].map(SHORT_NAMES)).sort_values(
        ["cluster", "held_out_mse"]
    )
    errors = table.pivot(index="cluster", columns="rule", values="held_out_mse")
    tied = table[table["as_good"]].groupby("cluster")["rule"].agg(", ".join)
    page.table(
        None,
        errors.filter(SHORT_NAMES.values())
        .assign(Best=tied)
        .set_axis([f"{number}: {name}" for number, name in enumerate(names, start=1)])
        .reset_index(names="Cluster"),
        f"Held-out MSE within the clusters of {study.sample.title}. The last column lists the best "
        "rule first, then those that are not significantly worse.",
        digits=3,
    )
    page.say(
        f"""
        One rule is clearly best in {(~tied.str.contains(",")).sum()} of the {len(tied)} clusters.
        Clusters were formed from these same paths, so a rule is scored on people who were selected
        for playing alike, and where play barely varies almost any rule will do.
        """
    )

# %% [markdown]
# ## Verdicts

# %% tags=["remove-input"]
page.claims(claims(study))
