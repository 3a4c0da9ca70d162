# ---
# jupyter:
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# # Do people switch?
#
# Hausladen et al. present their results as the first empirical evidence that people switch between
# hidden types. But people also repeat what they did, differ from each other for good, and give less as
# the end draws near. All of that makes generous and selfish spells without any switch. This chapter is
# our own. It asks whether there is change beyond those things, and then how well the paper's model
# predicts.

# %% tags=["parameters"]
data = None  # "published", "simulated" or a file; None takes the published data if present
horizon = None  # the length of game to study; None takes the paper's 10 rounds
n_clusters = 6  # the number of clusters in the contest
n_intentions = 2  # the number of intentions in the contest
n_init = 10  # random starts of each HIQL
n_bins = 5  # bins for contributions
n_folds = 5  # folds of the contest
n_simulations = 19  # panels simulated per test, and for its power
effort = "default"  # "full" tests large simulated samples whole
seed = 42  # the random seed

# %%
from copy import copy

import numpy as np
import pandas as pd

import pggirl
from pggirl.charts import plots
from pggirl.replication import Chapter, Verdict, tabulate

page = Chapter("switching", globals())
sample = page.affordable(page.sample)


def is_testable(games):
    return len(set(games.panel.units[games.panel.n_decisions >= 2])) >= 4


page.stop_unless(is_testable(sample), "games of three rounds, in four independent groups")

# %% [markdown]
# ## Two models that differ in one thing
#
# Each person is of one of three hidden types. Type $k$ chooses a bin $a$ with probability
#
# $$
# \begin{aligned}
# P_k(a) \propto \exp\bigl(&\text{taste}_k(a) + \text{habit}_k(a, \text{own last bin}) \\
#   &+ \text{response}_k(a, \text{others' last bin}) \\ &+ \text{trend}_k(a, \text{round})\bigr).
# \end{aligned}
# $$ (habits)
#
# The response and the trend draw on tables of what everybody did after the same last round, and at the
# same stage of the game. Without these tables, simulated players who never switch seem to, and people do
# not stand out from them. The price is that the tables also hide frequent switches.
#
# With **fixed types**, a person keeps one for good. With **switching**, it may change in any round. The
# *ratio* is twice the gain in log-likelihood from letting it change.
#
# A richer model always gains something. To see how much, we let players who never switch replay the
# games, and compute the ratio again. They are of two kinds. The first have fixed types, and also remember
# the mean of all that they have given, and a second mean in which older rounds fade. The second,
# *look-alikes*, follow no formula: each choice copies that of a real person with a similar last round,
# stage and mean so far. We say that people *change* if the real ratio beats all but 5% of the replays of
# each kind.
#
# A test that finds nothing is worth only as much as its *power*. So we let the first kind of player
# switch type rarely, in 3% of rounds, and count how often the test sees it. We do the same for a quarter
# of rounds, just under the lowest rate in the paper's Table 2.

# %%
model = pggirl.Habits(n_types=3, tables=True, n_bins=n_bins, n_init=8, random_state=seed)
SWITCHING_RATE, THEIR_RATE = 0.03, 0.25
NEVER_SWITCH = ["steady", "look-alikes"]


def changes_per_round(fit, rounds):
    shares = [fit.initial_ @ np.linalg.matrix_power(fit.transition_, t) for t in range(rounds - 1)]
    return np.mean(shares, axis=0) @ (1 - np.diag(fit.transition_))


def measure(designs):
    """Designs would pass for types, so each is fitted by itself, and their ratios are summed."""
    ratio, rates = 0, []
    for people in designs:
        fixed, switching = model.fixed_and_switching(people)
        ratio += 2 * max(0, switching.objective_ - fixed.objective_)
        rates.append(changes_per_round(switching, int(people.horizons.mean())))
    return pd.Series({"ratio": ratio, "rate": np.average(rates, weights=list(map(len, designs)))})


def replayed(designs, kind="fading memory", rate=0):
    """The measures of players who are fitted to these people, and change type at this rate."""
    seats = [(copy(page.fit(model.null(kind), people)), people) for people in designs]
    if rate:
        for players, _ in seats:
            players.transition_ = np.where(np.eye(3), 1 - rate, rate / 2)
    draws = np.array(page.seeds(n_simulations)) + (rate > 0)
    replays = ([players.sample(people, each) for players, people in seats] for each in draws)
    return pd.DataFrame(pggirl.map_tasks(measure, replays))


def p_value(ratios, ratio):
    return (1 + (ratios[NEVER_SWITCH] >= ratio).sum().max()) / (1 + len(ratios))


def against_replays(designs):
    """The real ratio and rate, beside those of players who never switch."""
    real, steady = measure(designs), replayed(designs)
    return pd.DataFrame(
        {
            "real": real["ratio"],
            "steady": steady["ratio"],
            "look-alikes": replayed(designs, "look-alikes")["ratio"],
            "real rate": real["rate"],
            "steady rate": steady["rate"],
        }
    )


def study(games):
    playing = games.panel.n_decisions > 0
    designs = list(games.true_scale.take(playing).by(games.designs[playing]).values())
    ratios = against_replays(designs)
    slow, quick = (replayed(designs, rate=rate) for rate in (SWITCHING_RATE, THEIR_RATE))
    facts = {
        "sample": games.title,
        "rounds": games.heading.split()[0],
        "people": len(set(games.panel.participants[playing])),
        "rate": ratios["real rate"][0],
        "rate_of_steady_players": ratios["steady rate"].median(),
        "rate_of_quick_players": quick["rate"].median(),
    }
    return facts, ratios.assign(slow=slow["ratio"], quick=quick["ratio"])


def test(ratios):
    real, largest = ratios["real"][0], ratios[NEVER_SWITCH].max(axis=None)
    return {"ratio": real, "largest_replay": largest, "p": p_value(ratios, real)}


def test_and_power(ratios):
    passes = ratios[["slow", "quick"]].map(lambda each: p_value(ratios, each) <= 0.05).mean()
    power = {"power": passes["slow"], "power_at_rate": SWITCHING_RATE}
    return test(ratios) | power | {"power_at_a_quarter": passes["quick"]}


# %% [markdown]
# ## The test
#
# We run it on the book's main sample, and on all other samples of 20 rounds or more. Since a single
# sample may have little power, we also test the sum of the long games' ratios. We settled on that
# sum, the tables and the look-alikes knowing the data, after a simpler test had failed its placebo.
# The result depends on the number of bins, for the sum too. With few, people only just stand out from the
# replays, or just fail to. With many, look-alikes seem to change as much as anybody, and the test loses
# its power.


# %%
def is_long(games):
    return games.panel.horizons.min() >= 20


others = [each for each in page.dataset.samples if each.name != sample.name and is_long(each)]
studied = [sample, *map(page.affordable, filter(is_testable, others))]
facts, ratios = zip(*map(study, studied), strict=True)
tests = pd.DataFrame(facts).join(pd.DataFrame(map(test_and_power, ratios)))
rates = tests[["sample", "rate", "rate_of_steady_players", "rate_of_quick_players"]]

long_games = list(filter(is_long, studied))
main, long = tests.iloc[0], tests[list(map(is_long, studied))]
together = test_and_power(sum(ratios[row] for row in long.index)) if long_games else main
if len(long_games) > 1:
    whole = {"sample": "The long games together", "rounds": "", "people": long["people"].sum()}
    tests = pd.concat([tests, pd.DataFrame([whole | together])], ignore_index=True)

# %% tags=["hide-input"]
page.table(
    "tests",
    tests,
    "The test of change",
    f"With {n_simulations} replays, p cannot be below {1 / (n_simulations + 1):.2g}, and the power is "
    f"rough. It is against switches in {SWITCHING_RATE:.0%} of rounds, and in the last column in a quarter.",
    columns=["sample", "rounds", "ratio", "largest_replay", "p", "power", "power_at_a_quarter"],
    digits={"ratio": 1, "largest_replay": 1},
)

# %%
summed = {games.name: ratios[row] for row, games in enumerate(studied) if is_long(games)}
without_chat = together
for games in long_games:
    if games.stands_in and "chat" in games.panel.columns:
        silent = games.panel.take(~games.panel.first("chat").astype(bool))
        summed[games.name] = against_replays([silent])
        without_chat = test(sum(summed.values()))
        page.say(
            f"""In {games.title}, some groups could chat, and so agree to change. Without them, p is
            {test(summed[games.name])["p"]:.2f} there, and {without_chat["p"]:.2f} for the long games
            together."""
        )

# %%
games, changing = (long_games or [sample])[0], long[long["p"] <= 0.05]
in_long_games = f"""{len(changing)} of {len(long)} samples of 20 rounds or more show change; for
all of them summed, the ratio is {together["ratio"]:.1f}, and in the replays at most
{together["largest_replay"]:.1f}; the test does not set jumps against drift; """
would_be_seen = min(together["power"], together["power_at_a_quarter"]) >= 0.8
missed = Verdict.FAILS if would_be_seen else Verdict.INCONCLUSIVE
page.judge(
    "intentions-type-switching",
    Verdict.HOLDS if together["p"] <= 0.05 else missed,
    see=tests,
    ours=f"""{in_long_games * bool(long_games)}in {sample.title}, p is {main["p"]:.2f}, at a
    power of {main["power"]:.0%} against switches in {SWITCHING_RATE:.0%} of rounds""",
    rule="""The test finds change in the long games together (in the main sample, if the build has
    no long games), also without any of Alsobay et al.'s groups that could chat. The claim fails only if
    it finds none, at a power of 80% for both rates.""",
    draws="n_simulations",
    control=without_chat["p"] <= 0.05,
    on=games.origin,
)

# %% [markdown]
# ## How often?
#
# In the paper's Table 2, players leave the first intention with a chance of a quarter to a half in each
# round. Switching every other round can leave [no trace at all](intentions.ipynb). Our fitted types have
# a rate of change too, but what would it be if the truth were a quarter, or nothing? We fit the same
# model to **simulated** players at each of those rates.

# %% tags=["hide-input"]
note = f"""The share of rounds in which the fitted types change. The last two columns are
medians of {n_simulations} simulated panels. Single panels vary widely."""
page.table("rates", rates, "The rate that we would report", note, digits=3)

# %% [markdown]
# ## Jumps, or drift?
#
# The paper's intentions jump. Would the test also fire if people only drifted? We seat two kinds of
# **simulated** player in one of the samples. Each aims at a level of their own, with some noise. For the
# first kind, a placebo, that level stays put. For the second it takes a small random step in each round.


# %%
def aiming(panel, step):
    rng, shape = np.random.default_rng(seed), panel.grid(panel.own).shape
    level = rng.uniform(0, 1, (len(panel), 1)) + rng.normal(0, step, shape).cumsum(axis=1)
    return panel.assign(
        own=rng.normal(level, 0.15).clip(0, 1)[panel.owner, panel.steps], simulated=True
    )


rows, seats = [], games.true_scale.take(games.panel.n_decisions > 0)
for players, step in {"The level stays put": 0, "The level drifts": 0.08}.items():
    rows.append({"players": players, **test(against_replays([aiming(seats, step)]))})
controls = pd.DataFrame(rows)
steady, drifting = controls.itertuples()

note = f"Simulated, in the seats of {games.title}."
page.table(
    "controls", controls, "Players who never jump", note, digits={"ratio": 1, "largest_replay": 1}
)
drift_passes_too = steady.p > 0.05 >= drifting.p
page.conclude(drift_passes_too, "Drift passes too, so the test cannot tell it from jumps.")

# %% [markdown]
# ## How well does the paper's model predict?
#
# HIQL was built to interpret play, but a model that explains should also predict. Here every model
# forecasts the next contribution of people whom it has not seen, from their earlier rounds alone. The
# yardstick is a plain **table** of what people did after the same last round. A **flexible predictor**,
# which sees the whole history and explains nothing, shows what is attainable. HIQL is fitted by the
# exact protocol, both per cluster, as in the paper, and *pooled* over everybody.
#
# Knowing the design would help, so each has a contest of its own. As a positive control we repeat the
# largest on simulated players who really follow the paper's model, as fitted to each cluster.

# %%
THEIRS, CEILING = "HIQL per cluster", "Flexible predictor"
by_size = sorted(sample.true_scale.by(sample.designs).items(), key=lambda each: -len(each[1]))
designs = {
    f"{people.n_participants:,} players" + f" ({name})" * (len(by_size) > 1): people
    for name, people in by_size
    if len(set(people.units)) > 1
}
panel, *smaller = designs.values()
starts = {"n_init": n_init, "screen_iter": page.screening("exact"), "random_state": seed}
hiql = pggirl.HIQL(n_intentions, n_bins=n_bins, **starts)
page.compare_settings(hiql)


def compete(people, entrants):
    rules = {"hiql": hiql, "n_clusters": n_clusters, "n_folds": n_folds, "random_state": seed}
    return page.cached(pggirl.held_out_contest)(people, entrants, **rules)


entrants = [CEILING, THEIRS, "HIQL pooled", "Moody conditional cooperation"]
contests = {who: compete(people, entrants) for who, people in designs.items()}
leads = {
    (name, f"The data: {who}"): contest.lead(name)
    for name in entrants
    for who, contest in contests.items()
}

clustering = pggirl.DTWClustering(min(n_clusters, len(panel) // 2), random_state=seed)
labels, own = page.fit(clustering, panel).labels_, panel.own.copy()
for label, fit in enumerate(pggirl.fit_by_cluster(page.fit(hiql, panel), panel, labels).models):
    members = labels[panel.owner] == label
    own[members] = fit.sample(panel, seed + label).own[members]
control = compete(panel.assign(own=own, simulated=True), [THEIRS]).lead(THEIRS)
leads[THEIRS, "Simulated players who follow HIQL"] = control

# %% tags=["hide-input"]
ranking = tabulate(leads, "model", "players").rename(columns={"value": "lead_over_the_table"})
page.figure(
    "contest",
    plots.intervals(ranking, "model", "lead_over_the_table", "players", reference=0),
    "Predicting the next contribution",
    "Log-likelihood per decision from round 3 on, with 95% intervals by group.",
    data=ranking,
)
for who, contest in contests.items():
    page.say(
        f"""
        Among the {who}, the lead over the table is {contest.lead(THEIRS):.3f} for
        the paper's model, and {contest.lead(CEILING):.3f} for the flexible predictor.
        """
    )
page.say(f"Among players who follow the paper's model, its lead is {control:.3f}.")

# %% [markdown]
# ## What we found

# %%
quick = changing["rate_of_quick_players"]
change_at_an_unknown_rate = (
    max(together["p"], without_chat["p"]) <= 0.05
    and 0 < len(changing) < len(long)
    and main["p"] > 0.05
    and max(main["power"], main["power_at_a_quarter"]) < 0.5
    and quick.mean() < THEIR_RATE / 2
)
theirs = [contest.lead(THEIRS) for contest in contests.values()]
ties_with_the_table = (
    theirs[0].low < 0 < theirs[-1].low
    and control.low > max(0, theirs[0].high)
    and next(iter(contests.values())).lead(CEILING, over=THEIRS).low > 0.05
)

# %% tags=["hide-input"]
if long_games:
    page.finding(
        "switching",
        change_at_an_unknown_rate,
        "In some long games people do change how they play, but it is hard to tell how often.",
        f"""In {len(long)} sets of games with 20 rounds or more, taken together, play changes more than
        among simulated players with habits, memory and lasting differences. That supports Hausladen et
        al.'s broad idea, but not yet their sudden switches: the test does not rule out a gradual drift.
        Not every set shows change by itself, and the evidence is weaker if we sort contributions into
        three or seven levels instead of the paper's five. The paper's main table suggests a switch in a
        quarter of rounds or more. In the sets that show change, ours average
        {changing["rate"].mean():.0%}. That says little:
        we would typically report {changing["rate_of_steady_players"].mean():.0%} if nobody
        switched, and {quick.min():.0%} to {quick.max():.0%} at a true quarter. In the
        paper's ten-round games the test finds no change, but would probably have missed a rate of
        {SWITCHING_RATE:.0%}, or of a quarter.""",
        see=rates,
    )
page.finding(
    "prediction",
    ties_with_the_table,
    "For most people in our sample, Hausladen et al.'s model predicts no better than a simple table.",
    f"""The table looks up what people did after they and their partners had last given the same amounts.
    The model does no better for the {len(panel)} who could give any amount, though it would if they really
    followed it. It does lead for the {sum(map(len, smaller))} who had three options. Among the {len(panel)},
    a flexible predictor is far ahead of it, so people do something that the model misses. Its authors
    built it to interpret play, though, and not to predict it.""",
    see=ranking,
)
page.close()
