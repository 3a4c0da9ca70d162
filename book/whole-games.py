# ---
# jupyter:
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% [markdown]
# # Can a model play the game?
#
# The [contest](robustness.ipynb) asks each model for one round at a time, and then tells it what
# really happened. Its errors never add up. Here we take that help away: fitted players meet each
# other, and respond to their own play until the game ends. Does that look like the data?
#
# The question is ours. Hausladen et al. use their model to describe people and not to simulate
# them, so a miss here refutes no claim of theirs.

# %% tags=["parameters"]
data = None  # "published", "simulated" or a file; None takes the published data if present
horizon = None  # the length of game to study; None takes the paper's 10 rounds
n_bins = 5  # equal bins for contributions
n_clusters = 6  # clusters of "HIQL per cluster"
seed = 42  # the random seed

# %%
from dataclasses import replace

import numpy as np
import pandas as pd

from pggirl.beyond.contest.entrants import entrants_for
from pggirl.beyond.contest.games import binned, outcomes, play_games
from pggirl.beyond.contest.scoring import CEILING, DESIGN_TABLE, FREQUENCIES, LOGIT
from pggirl.charts import plots
from pggirl.core import folds
from pggirl.core.panel import Panel
from pggirl.core.parallel import spawn_seeds
from pggirl.replication import pipeline
from pggirl.replication.chapter import Chapter
from pggirl.report.wording import minus_signs

page = Chapter("whole-games", globals())
sample = replace(page.sample, panel=folds.at_most(page.sample.panel, 400, seed))
panel, designs = sample.true_scale, sample.designs

# %% [markdown]
# ## Three traits of a game
#
# The models choose a bin, and not an amount. To compare like with like, we bin the data too, and
# number the bins evenly from 0 to 1. On that scale we measure:
#
# - the **decline**: how far the mean falls from the first round to the last;
# - the **limits**: the share of choices, from round 2 on, in the lowest or the highest bin;
# - the **spread** between groups: the covariance of two group mates' means over those rounds. It
#   is zero if partners do not affect each other, and needs groups that stay together.
#
# Each is measured within designs. A trait that does not vary in the data is left out.

# %%
real = {name: e for name, e in outcomes(panel, designs, n_bins).items() if e.high > e.low}
page.stop_unless(
    real and (panel.steps == 0).any() and np.diff(panel.own)[panel.streak[1:] >= 2].any(),
    "It needs first rounds, three rounds in a row, and five independent units whose play varies.",
)

# %% [markdown]
# ## Let them play
#
# Each model is fitted to each design, and plays in groups of that design's size. First rounds are
# drawn from the data, by whole groups where we have them. After that, a player draws a bin from the
# model's forecast, and gives an amount that a real person gave in that bin, if possible after the
# same last amount. Nothing else comes from the data.
#
# The models are those of the contest, without its slow flexible predictor. HIQL is Hausladen et
# al.'s model of hidden intentions, here fitted by exact EM; they fit it per cluster. The *history
# logit* is a regression on everything that a player has done and seen so far.
# It also knows the round, as do the finite mixture and the intentions with experience. So those
# three can fit the decline directly, while the others must produce it from play. Part of it comes
# free: a model that only gives the later rounds' mean still falls from the real first round.

# %%
models = entrants_for(panel, None, without=[DESIGN_TABLE, CEILING])
play = pipeline.cached(play_games)
settings = {"n_bins": n_bins, "n_clusters": n_clusters}
crowd = max(400, 15_000 // max(page.horizon, 10))
games = play(panel, models, designs=designs, n_players=crowd, random_state=seed, **settings)


# %% tags=["hide-input"]
def mean_path(each: Panel) -> pd.DataFrame:
    path = pd.Series(binned(each, n_bins)).groupby(each.steps + 1).mean()
    return path.rename_axis("Round").reset_index(name="Mean bin")


paths = pd.concat(
    mean_path(each).assign(Players=players, model=name)
    for name, game in games.items()
    for players, each in [("The data", panel), ("Simulated from the model", game)]
)
page.save("mean-paths", paths)
page.figure(
    "mean-paths",
    plots.lines(paths, "Round", "Mean bin", "Players", facet="model", columns=4, domain=(0, 1)),
    f"The mean contribution of {len(panel):,} people in {sample.title}, and of about {crowd:,} "
    "simulated players per model."
    + " The models see the others' true mean, not the published column." * sample.is_published_file
    + " The size of groups is unknown, so we take four." * (panel.group_size is None),
)

# %% [markdown]
# A model **misses** a trait if the 95% interval of its difference from the data excludes zero. The
# interval holds the sampling error of the real groups and of the simulated ones. The rule is
# lenient, since each model was fitted to these very people: a miss says more than a pass.


# %%
def compare(games: dict, target: dict) -> pd.DataFrame:
    rows = []
    for model, game in games.items():
        played = outcomes(game, game.first("design"), n_bins)
        for trait in filter(played.get, target):
            gap = played[trait].minus(target[trait])
            rows.append((model, trait, played[trait].value, *gap, not gap.low <= 0 <= gap.high))
    return pd.DataFrame(rows, columns=["model", "trait", "value", "gap", "low", "high", "missed"])


results = compare(games, real)

# %% tags=["hide-input"]
HEADINGS = {"decline": "Decline", "limits": "Limits", "spread": "Spread"}


def show(name: str, results: pd.DataFrame, target: dict, first_row: str, caption: str) -> None:
    rows = {first_row: {HEADINGS[trait]: f"{e:.3f}" for trait, e in target.items()}}
    for row in results.itertuples():
        cell = f"{row.value:.3f}" + (" too high" if row.gap > 0 else " too low") * row.missed
        rows.setdefault(row.model, {})[HEADINGS[row.trait]] = minus_signs(cell)
    shown = pd.DataFrame(rows).T.reset_index(names="Players")
    page.table(name, results, caption, shown=shown)


show("traits", results, real, "The data", "The data with 95% intervals, and each model's games.")
page.figure(
    "gaps",
    plots.intervals(
        results.assign(
            Trait=results["trait"].map(HEADINGS),
            Result=np.where(results["missed"], "Missed", "Not told apart"),
        ).rename(columns={"gap": "Model minus data"}),
        "model",
        "Model minus data",
        "Result",
        facet="Trait",
        columns=3,
        reference=0,
    ),
    "Each model's simulated games minus the data, with 95% intervals.",
)

# %% [markdown]
# ## A placebo
#
# The rule might reject even a true model, or pass any. So we let the history logit make a panel as
# large as ours, treat it as data, and go through every step again. The history logit should pass,
# and a model without its memory should not.

# %%
making, replaying = spawn_seeds(seed, 2)
made = play(panel, [LOGIT], designs=designs, n_players=len(panel), random_state=making, **settings)
known, known_designs = made[LOGIT], made[LOGIT].first("design")
truth = {trait: e for trait, e in outcomes(known, known_designs, n_bins).items() if trait in real}

wrong = [FREQUENCIES, "HIQL pooled"]
replays = play(
    known,
    [LOGIT, *wrong],
    designs=known_designs,
    n_players=crowd,
    random_state=replaying,
    **settings,
)
placebo = compare(replays, truth)
rejected = placebo.query("missed")["model"].unique().tolist()
rule_works = bool(rejected) and LOGIT not in rejected

# %% tags=["hide-input"]
show("placebo", placebo, truth, "The panel made by the logit", "The same rule on simulated data.")

# %%
missed = results.pivot(index="model", columns="trait", values="missed").loc[models]
passed = missed.index[~missed.any(axis=1)]

TRAITS = {"decline": "decline", "limits": "mass at the limits", "spread": "spread between groups"}
if not rule_works:
    headline = "We cannot say which models produce the whole game, since the placebo fails."
elif not missed.any(axis=None):
    headline = "No model's games can be told from the data."
elif len(passed) < len(models) / 2:
    headline = "Left to play whole games, most models miss a trait of the data."
else:
    headline = "Left to play whole games, some models miss a trait of the data."

tally = ", ".join(
    f"{n} {'misses' if n == 1 else 'miss'} the {TRAITS[trait]}" for trait, n in missed.sum().items()
)
paper = " and the ".join(TRAITS[trait] for trait in missed if missed[trait]["HIQL per cluster"])
free = ""
if "decline" in real and real["decline"].low > 0:
    blind = results.set_index(["model", "trait"])["value"][FREQUENCIES, "decline"]
    free = f""" Starting from the real first round gives {blind / real["decline"].value:.0%} of the
    decline for free: action frequencies show that much."""
page.finding(
    "whole-games",
    headline,
    f"Of {len(models)} models, {tally}. "
    f"HIQL per cluster misses {f'the {paper}' if paper else 'none'}.{free}",
    check=f"On a panel made by the history logit, the same rule "
    f"{'wrongly rejects' if LOGIT in rejected else 'passes'} the history logit, and rejects "
    f"{sum(model in rejected for model in wrong)} of {len(wrong)} wrong models.",
    see=["traits", "placebo"],
)

# %% [markdown]
# ## The answer

# %% tags=["hide-input"]
page.answer(
    f"""
    {headline} The models that miss no trait are: {", ".join(passed) or "none"}. One near the edge
    of its interval can change sides with the seed. A pass means that these traits cannot tell a
    model's games from the data, and not that people decide as it does.
    """
)
