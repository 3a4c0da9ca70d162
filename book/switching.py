# ---
# jupyter:
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# # Do people switch?
#
# Hausladen et al. read a change in someone's contributions as a change of hidden intention. But
# people also repeat what they did, differ from each other for good, and give less as the end draws
# near. All of that makes generous and selfish spells without any switch. Is there switching beyond
# it?

# %% tags=["parameters"]
data = None  # "published", "simulated" or a file; None takes the published data if present
horizon = None  # the length of game to study; None takes the paper's 10 rounds
n_clusters = 6  # the number of clusters
n_bins = 5  # bins for contributions
n_folds = 5  # folds of cross-validation
n_simulations = 19  # panels simulated per test
seed = 42  # the random seed
effort = "default"  # "full" uses everyone, and measures the test's size and power

# %%
from dataclasses import replace

import numpy as np
import pandas as pd

from pggirl import Habits, switching_test
from pggirl.core.describe import clustered_mean
from pggirl.core.folds import held_out
from pggirl.core.parallel import spawn_seeds
from pggirl.replication import calibration, pipeline
from pggirl.replication.chapter import Chapter
from pggirl.replication.datasets import Sample
from pggirl.replication.ledger import Verdict
from pggirl.report.wording import listed

page = Chapter("switching", globals())

# %% [markdown]
# ## Two models that differ in one thing
#
# Both models are ours. Contributions are cut into bins, and each person is of one of $K$ hidden
# *types*. Type $k$ chooses bin $a$ with probability
#
# $$
# \begin{aligned}
# P_k(a) \propto \exp\bigl(&\text{taste}_k(a) + \text{habit}_k(a, \text{own last bin}) \\
#   &+ \text{response}_k(a, \text{others' last bin}) + \text{drift}_k(a, \text{round})\bigr).
# \end{aligned}
# $$
#
# The first contribution hints at the type. With **fixed types**, a person keeps it for good. With
# **switching**, it may change in any round, as the paper's intentions do. As a rival we add
# **longer memory**: a pull towards the mean of all one's earlier contributions.
#
# The paper's file [mixes two designs](data.ipynb), and these would pass for types. So we fit
# everything within each design. We use the others' true mean, and at default effort a random part
# of any large sample.

# %%
sample = pipeline.affordable(page.sample, effort, seed)
panel, designs = sample.true_scale, sample.designs
page.stop_unless(
    len(set(panel.units[panel.n_decisions >= 2])) >= 4,
    "It needs games of three rounds, and four independent groups.",
)
model = Habits(n_types=3, n_bins=n_bins, random_state=seed)

# %% [markdown]
# ## Does switching help to predict?
#
# We fit on some groups and score the others. The score is the log of the probability given to each
# contribution from round 2 on, so higher is better. Longer games leave more room to switch, so we
# try those too.


# %%
def score(games: Sample, n_types: int, memory: bool = False) -> dict:
    def both(train, test):
        fits = replace(model, n_types=n_types, memory=memory).fixed_and_switching(train)
        return {"fixed": fits[0].score_samples(test), "switching": fits[1].score_samples(test)}

    parts = [p.take(p.n_decisions > 0) for p in games.true_scale.by(games.designs).values()]
    found = pd.concat(held_out(both, part, n_folds, seed) for part in parts)
    unit = dict(zip(games.panel.participants, games.panel.units, strict=True))
    units = np.concatenate(
        [np.repeat([*map(unit.get, p.participants)], p.n_decisions) for p in parts]
    )
    fixed, switching = found["fixed"], found["switching"]
    gain, low, high = clustered_mean((switching - fixed).values, units)
    case = {"sample": games.title, "n_types": n_types, "memory": memory}
    means = {"fixed": fixed.mean(), "switching": switching.mean()}
    return case | means | {"gain": gain, "low": low, "high": high}


rows = [score(sample, 1), score(sample, 3), score(sample, 5), score(sample, 3, memory=True)]
long_games = [
    games
    for rounds, games in page.dataset.horizons.items()
    if rounds >= 20 and rounds > page.horizon and len(set(games.panel.units)) >= n_folds
]
rows += [score(pipeline.affordable(games, effort, seed), 3) for games in long_games]
scores = pd.DataFrame(rows)
here = scores[1:4]

# %% tags=["hide-input"]
page.table(
    "scores",
    scores,
    f"Held-out score per decision, for {len(panel):,} people in {sample.title} and for any longer "
    "games. The gain from switching has a 95% interval, paired by group. One type is habit alone.",
    {
        "sample": "Sample",
        "n_types": "Types",
        "memory": "Longer memory",
        "fixed": "Fixed",
        "switching": "Switching",
        "gain": "Gain",
        "low": "From",
        "high": "To",
    },
    digits=3,
)

# %% [markdown]
# ## A test that allows for habit
#
# A score can hide rare switches, so we also test for them directly. The *ratio* is twice the gain
# in log-likelihood, less a small penalty on the weights, from letting three types switch. A richer
# model always gains something. To see how much, we fit players who never switch, let them replay
# the games, and compute the ratio again. These players are the *null*, and there are three: habit
# alone, habit with fixed types, and fixed types with longer memory. $p$ is the share of all ratios,
# the real one included, that are at least as large as the real one.
#
# We run the test on everyone, and with two types on the *volatile cluster*: the one whose
# contributions go back and forth most, and where the paper sees frequent switching.

# %%
labels = pipeline.clusters(page.sample.panel, n_clusters, seed).labels_
most_volatile = pipeline.profiles(page.sample, labels)["back_and_forth"].argmax()
volatile = replace(page.sample, panel=page.sample.panel.take(labels == most_volatile))
tested = {
    "everyone": (sample, 3),
    "volatile cluster": (pipeline.affordable(volatile, effort, seed), 2),
}


def test(who: str, seed: int) -> pd.DataFrame:
    people, n_types = tested[who]
    return pipeline.cached(switching_test)(
        people.true_scale,
        n_types,
        designs=people.panel.first("design") if people.is_published_file else None,
        n_bins=n_bins,
        n_simulations=n_simulations,
        random_state=seed,
    ).assign(who=who)


tests = pd.concat(test(who, seed) for who in tested if tested[who][0].panel.n_decisions.max() >= 2)

# %% tags=["hide-input"]
page.table(
    "tests",
    tests,
    f"The ratio, and its range over {n_simulations} replays from each null. With that many, p "
    f"cannot be below {1 / (n_simulations + 1):.2g}. The rows for all designs sum their ratios.",
    {
        "who": "Who",
        "design": "Design",
        "null": "Null",
        "ratio": "Ratio",
        "low": "Replays, from",
        "high": "Replays, to",
        "p": "p",
    },
    digits={"Ratio": 1, "Replays, from": 1, "Replays, to": 1},
)

# %%
claims = {"everyone": "intentions-type-switching", "volatile cluster": "robust-volatile-switching"}
shown = {}
for who, claim in claims.items():
    p = tests.query("who == @who and design == 'all'").set_index("null")["p"]
    if p.empty:
        page.unchecked(claim, "Nobody there played three rounds.")
        continue
    shown[who] = p.max() <= 0.05 and all(
        test(who, other).query("design == 'all'")["p"].max() <= 0.05
        for other in spawn_seeds(seed, 2)
    )
    page.judge(
        claim,
        Verdict.HOLDS if shown[who] else Verdict.INCONCLUSIVE,
        ours=f"p = {listed(p)} against {' / '.join(p.index)}",
        rule="The test rejects all three nulls at 5%, and again at two more seeds. Otherwise "
        "inconclusive.",
        note="No test can show that nobody switches.",
    )

# %% [markdown]
# ## Longer games
#
# Ten rounds leave little room for a change to show. So we run the test on the longer games too,
# against the hardest null. Real experiments are tested on everybody.

# %%
long_tests = []
for games in long_games:
    people = pipeline.affordable(games, effort, seed) if page.simulated else games
    result = pipeline.cached(switching_test)(
        people.true_scale,
        nulls=["longer memory"],
        n_bins=n_bins,
        n_simulations=n_simulations,
        random_state=seed,
    )
    long_tests.append({"sample": games.title, **result.iloc[-1]})
changing = sum(result["p"] <= 0.05 for result in long_tests)

# %% tags=["hide-input"]
longer_games = ""
if long_games:
    page.table(
        "long-tests",
        pd.DataFrame(long_tests),
        "The ratio in longer games, and the largest among replays by players with longer memory.",
        {"sample": "Sample", "ratio": "Ratio", "high": "Largest replay", "p": "p"},
        digits={"Ratio": 1, "Largest replay": 1},
    )
    longer_games = f"""In {changing} of {len(long_games)} samples of longer games, the test finds
    more change than habit, lasting differences and longer memory explain. It does not tell jumps from
    drift."""

# %% [markdown]
# ## How often would they switch?
#
# Suppose that the types do switch. The fitted model then says how often a person changes type from
# one round to the next, averaged over the game.

# %%
changes = []
for design in np.unique(designs):
    fit = model.fixed_and_switching(panel.take(designs == design))[1]
    start, moves = fit.initial_, fit.transition_
    shares = [start @ np.linalg.matrix_power(moves, t) for t in range(page.horizon - 1)]
    changes.append(np.mean(shares, axis=0) @ (1 - np.diag(moves)))
change = np.average(changes, weights=np.bincount(designs))

# %% tags=["hide-input"]
page.save("changes", {"per_round": change})
page.say(
    f"""
    The fitted types change in {change:.1%} of rounds. That counts only changes that last. If the
    next intention does not depend on the last, as when two are each kept half of the time, they act
    exactly like one that blends them. No amount of data can tell those apart, and the paper's
    estimate for its volatile cluster is close to that case. Such switching is **not identified**, which is
    not the same as refuted.
    """
)

# %% [markdown]
# ## Can the test be trusted?
#
# We run it on simulated players. Among those who never switch it should reject at most 5% of the
# time, which is its *size*. Among those who do, it should reject often, which is its *power*.

# %%
if effort == "full":
    rates = pipeline.cached(calibration.switching_rates)
    n_panels = 5 * n_simulations
    trials = pd.concat(
        rates(n_panels, people, random_state=seed).assign(people=people) for people in (100, 360)
    )

# %% tags=["hide-input"]
if effort == "full":
    page.table(
        "size-and-power",
        trials,
        f"Simulated: the share of {n_panels} panels of 10 rounds in which each null is rejected at "
        f"5%. Only the last players switch; they keep an intention with probability "
        f"{calibration.ALTERNATIVE_STAY}.",
        {
            "players": "Players",
            "people": "People",
            "habit": "Habit",
            "fixed types": "Fixed types",
            "longer memory": "Longer memory",
            "both": "First two",
            "all": "All three",
        },
    )
else:
    page.say(
        "That takes too long for every build. `-p effort=full` runs it here, and the manual has "
        "[its results](docs/methods.md#how-well-they-are-calibrated). In small samples the test "
        "usually misses real switching, so a null that stands is weak evidence."
    )

# %% [markdown]
# ## The answer

# %%
everyone = tests.query("who == 'everyone' and design == 'all'").set_index("null")
standing = everyone.index[everyone["p"] > 0.05]
rejected = everyone.index.drop(standing)
PLAYERS = {"habit": "habit", "fixed types": "lasting differences", "longer memory": "longer memory"}
if shown["everyone"]:
    headline = "People switch between ways of playing."
    reading = "Habit, lasting differences and longer memory do not explain how their play changes."
else:
    headline = f"Whether people switch intentions within {page.horizon} rounds remains open."
    if everyone.eval("ratio > high").all():
        reading = "A finer test points to switching, but not firmly enough."
    elif rejected.empty:
        reading = "A finer test, which often misses real switching, finds no clear sign of it."
    else:
        reading = f"""A finer test gives a weak sign of more change than usually comes from
        {" or ".join(rejected.map(PLAYERS))}, but finds no more than in simulated players who never switch
        and have {" or ".join(standing.map(PLAYERS))}."""
if changing > len(long_games) / 2:
    headline += " In long games, their play does change."
prediction = "better than" if (here["low"] > 0).any() else "no better than"

# %% tags=["hide-input"]
page.finding(
    "switching",
    headline,
    f"""
    In {page.horizon}-round games, a model in which people switch predicts play {prediction} one with
    habits and lasting differences between them. {reading} {longer_games}
    """,
    check=f"""
    Players who never switch replayed the games{", within each design" * int(designs.max() > 0)}. Against
    {" / ".join(everyone.index)}, p is {listed(everyone["p"])}.
    """,
    front=True,
    see=["scores", "tests", "long-tests"] if long_games else ["scores", "tests"],
)
page.answer(
    f"""
    In {sample.title}, letting types switch changes the held-out score by {here["gain"].min():+.3f}
    to {here["gain"].max():+.3f} per decision, and the fitted types change in {change:.1%} of rounds.
    Nulls that the test leaves standing: {", ".join(standing) or "none"}.
    {longer_games} Switching that is as random as the toss of a coin is beyond any such test.
    """
)
