"""The luck of the draw, on players whose rule is known."""

import numpy as np
import pandas as pd
import pytest
from statsmodels.formula.api import ols

import pggirl
from pggirl.replication import Verdict

TOKENS, SLOPE = 20, 0.5
# Smaller panels of controls, only to save time.
FEWER = ("2000 // size", "200 // size")


def reciprocates(rng, gave, seen):
    return rng.normal(1 + SLOPE * seen, 3)


def seldom_gives(rng, gave, seen):
    return TOKENS * (rng.random(len(seen)) < 0.03 + 0.8 * seen / TOKENS)


def mostly_learns(rng, gave, seen):
    """Three in four give more after a good payoff. The rest answer generosity with two tokens."""
    earned = TOKENS - gave + 0.4 * (gave + 3 * seen)
    learnt = rng.normal(gave + (earned - 24) / 2, 1).clip(1)
    return np.where(np.arange(120) % 4 == 1, 2 * (seen > np.median(seen)), learnt)


def played(rematched, rule=reciprocates, rounds=10):
    """Ten sessions of twelve, who by default give half of what they last saw, with noise."""
    rng, rows, seen = np.random.default_rng(3), [], np.full(120, 10.0)
    session, group, gives = np.arange(120) // 12, np.arange(120) // 4, np.arange(120) % 2 * 8
    for round_ in range(1, rounds + 1):
        gives = np.rint(rule(rng, gives, seen)).clip(0, TOKENS)
        gives[0] = 0
        if rematched:
            group = rng.permuted(group.reshape(10, 12), axis=1).ravel()
        seen = (np.bincount(group, gives)[group] - gives) / 3
        columns = {"round": round_, "contribution": gives, "group": group, "pool": session}
        rows.append(pd.DataFrame(columns | {"seen": seen}).reset_index(names="participant"))
    return pd.concat(rows, ignore_index=True)


@pytest.fixture
def learning(run_chapter, tmp_path):
    def run(frame):
        frame = frame.assign(belief="low")  # a column that is only called so
        panel = pggirl.read_panel(frame, endowment=TOKENS, matching_group="pool", keep="belief")
        panel.to_frame().to_csv(file := tmp_path / "lab.csv", index=False)
        return run_chapter("learning", FEWER, data=str(file), n_bootstrap=3)

    return run


def test_effects_are_in_tokens_and_equal_least_squares(learning):
    run = learning(frame := played(rematched=True))
    pool = frame.groupby(["pool", "round"])["contribution"].transform("sum")
    frame["luck"] = frame["seen"] - (pool - frame["contribution"]) / 11
    frame["next"] = frame.groupby("participant")["contribution"].shift(-1)
    frame = frame.dropna().assign(zero=lambda rows: 1.0 * (rows["next"] == 0))
    expected = {
        "next_contribution": ols("next ~ luck + C(round)", frame),
        "repeating_a_zero": ols("zero ~ luck + C(round)", frame.query("contribution == 0")),
    }
    found = run["lucky"].query("players == 'People'").set_index("effect")
    for effect, model in expected.items():
        assert found.loc[effect, "value"] == pytest.approx(model.fit().params["luck"])
    assert found.loc["balance", "low"] < 0 < found.loc["balance", "high"]
    for name, gave in {"after_zero": "== 0", "after_little": "< 8"}.items():
        part = ols(f"I(next * (contribution {gave})) ~ luck + C(round)", frame).fit().params["luck"]
        assert run[name].value == pytest.approx(part)


@pytest.mark.parametrize(
    ("rule", "verdict"),
    [(seldom_gives, Verdict.DOES_NOT_CARRY_OVER), (mostly_learns, Verdict.INCONCLUSIVE)],
)
def test_reciprocators_refute_learning_only_if_they_give_most_of_the_response(
    learning, rule, verdict
):
    run = learning(played(rematched=True, rule=rule, rounds=20))
    assert run["balanced"]
    assert run["repeat"].high < 0 < run["following"].low
    assert run["claims"].loc["learning-mechanism", "verdict"] == verdict


def test_fixed_groups_bring_no_luck_even_within_larger_sessions_and_with_absences(learning):
    run = learning(played(rematched=False).sample(frac=0.85, random_state=0))
    assert "Fixed partners are not drawn" in run["text"]
    assert "luck" not in run["page"].tables
    assert run["claims"].loc["learning-mechanism", "verdict"] == Verdict.NOT_CHECKABLE
