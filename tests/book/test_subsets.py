"""Someone who holds one of Table S.1's subsets has that length's rows judged."""

import numpy as np
import pandas as pd

import pggirl
from pggirl.data.writers import write_panel
from pggirl.replication.ledger import Verdict

TINY = {"n_repeats": 1, "n_init": 1}


def test_one_subset_is_judged_without_any_comparison(tmp_path, run_chapter):
    # A stand-in of the subset's size, in which everybody sees the others give 0.9.
    frame = pggirl.simulate(1110, 7).to_frame()[["participant", "round", "own"]].assign(others=0.9)
    write_panel(pggirl.Panel(frame), file := tmp_path / "seven.csv")
    run = run_chapter("horizons", data=str(file), **TINY)
    claims = run["claims"]
    judged = claims[claims["verdict"] != Verdict.NOT_CHECKABLE]
    rows = ["stay", "best-score", "switchers", "experience"]
    assert list(judged.index) == [f"horizon-7-{row}" for row in rows]
    assert set(judged["data"]) == {"own data"}
    assert judged.loc["horizon-7-experience", "ours"].startswith("0.9")
    assert judged.loc["horizon-7-experience", "verdict"] == Verdict.FAILS
    table = run["table"]
    assert table["size"].sum() == 1110
    assert list(table["printed_stay"]) == [0.718, 0.614, 0.623, 0.738, 0.696, 0.722]
    typical = run["typical"]
    worst = (typical["paper_stay"] - typical["printed_stay"]).abs().max()
    assert judged.loc["horizon-7-stay", "ours"].startswith(f"missed by up to {worst:.2f} under")


def test_the_public_files_people_are_known_among_other_games(tmp_path, run_chapter, published):
    columns = ["participant", "round", "own", "others"]
    seven = pggirl.simulate(1110, 7).to_frame()[columns]
    seven["participant"] += "b"
    both = pggirl.Panel(pd.concat([published.to_frame()[columns], seven]))
    write_panel(both, file := tmp_path / "both.csv")
    run = run_chapter("data", data=str(file))
    sample = run["sample"]
    assert np.array_equal(sample.panel.units, published.units)
    assert np.array_equal(sample.designs, published.first("design"))
    np.testing.assert_array_max_ulp(sample.true_scale.others, published.others * 4 / 3)
    assert run["claims"].loc["data-others-mean", "verdict"] == Verdict.FAILS
    assert "an eighth of" not in run["text"]


def test_small_steps_are_no_abrupt_shifts(tmp_path, run_chapter, rng):
    level = np.repeat([0.05, 0.2, 0.4, 0.6, 0.8, 0.95], 162)[:968, None]
    own = level + rng.normal(0, 0.003, (968, 30)) - 0.02 * np.digitize(range(30), [14, 28])
    write_panel(pggirl.Panel.from_arrays(own.clip(0, 1), 0 * own + 0.5), file := tmp_path / "a.csv")
    run = run_chapter("horizons", data=str(file), **TINY)
    assert run["read"].eval("10 <= first_shift <= 20 and second_shift > 25").all()
    assert run["claims"].loc["horizon-30-two-shifts", "verdict"] == Verdict.FAILS
