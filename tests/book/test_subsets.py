"""Someone who holds one of Table S.1's subsets has that length's rows judged."""

import pggirl
from pggirl.data.writers import write_panel
from pggirl.replication.build.execute import notebook_of
from pggirl.replication.ledger import Verdict

TINY = {"n_folds": 2, "n_repeats": 1, "n_init": 1}


def test_one_subset_is_judged_without_any_comparison(tmp_path):
    # A stand-in of the subset's size, in which everybody sees the others give 0.9.
    frame = pggirl.simulate(1110, 7).to_frame()[["participant", "round", "own"]].assign(others=0.9)
    write_panel(pggirl.Panel(frame), file := tmp_path / "seven.csv")
    variables = {}
    for cell in notebook_of("horizons", {"data": str(file), **TINY}).cells:
        if cell.cell_type == "code":
            exec(cell.source, variables)

    tables = variables["page"].tables
    claims = tables["claims"].set_index("id")
    judged = claims[claims["verdict"] != Verdict.NOT_CHECKABLE]
    rows = ["stay", "best-score", "switchers", "experience"]
    assert list(judged.index) == [f"horizon-7-{row}" for row in rows]
    assert set(judged["data"]) == {"own data"}
    assert judged.loc["horizon-7-experience", "ours"].startswith("0.90")
    assert judged.loc["horizon-7-experience", "verdict"] == Verdict.FAILS
    table = tables["tables-s2-s3"]
    assert table["size"].sum() == 1110
    assert list(table["printed_stay"]) == [0.718, 0.614, 0.623, 0.738, 0.696, 0.722]
