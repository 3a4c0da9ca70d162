"""Someone who holds one of Table S.1's subsets has that length's rows judged."""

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
