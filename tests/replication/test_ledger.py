import tomllib

import pandas as pd
import pytest

from pggirl import Panel, simulate
from pggirl.core.describe import Estimate
from pggirl.data.resources import ROOT
from pggirl.replication import contents, layout, ledger
from pggirl.replication.datasets import Origin, from_panel
from pggirl.replication.ledger import Claim, Verdict


@pytest.mark.parametrize(
    ("origin", "about_model", "passed", "verdict"),
    [
        (Origin.OWN, False, True, "holds"),
        (Origin.OWN, False, False, "does not hold"),
        (Origin.OTHER, False, True, "carries over"),
        (Origin.OTHER, False, False, "does not carry over"),
        (Origin.SIMULATED, False, True, "not checkable"),
        (Origin.SIMULATED, False, False, "not checkable"),
        (Origin.SIMULATED, True, True, "holds in simulation"),
        (Origin.SIMULATED, True, False, "does not hold"),
    ],
)
def test_what_each_kind_of_data_can_settle(origin, about_model, passed, verdict):
    claim = Claim("source", "claim", "published", about_model=about_model)
    assert claim.verdict(ledger.agreed(passed), origin)[0] == verdict


def test_rules():
    assert ledger.by_protocol(paper=True, exact=False) == Verdict.PAPER_ONLY
    assert ledger.by_protocol(paper=False, exact=False) == Verdict.FAILS
    assert ledger.by_protocol(Verdict.INCONCLUSIVE, exact=False) == Verdict.INCONCLUSIVE
    assert ledger.everywhere([Verdict.HOLDS, Verdict.FAILS]) == Verdict.FAILS
    assert ledger.everywhere([Verdict.HOLDS, Verdict.INCONCLUSIVE]) == Verdict.INCONCLUSIVE
    assert ledger.agreed([True, False]) == Verdict.INCONCLUSIVE
    verdicts = [ledger.by_sign(Estimate(x, x - 1, x + 1)) for x in (2, 0.5, -2)]
    assert verdicts == [Verdict.HOLDS, Verdict.INCONCLUSIVE, Verdict.FAILS]
    assert ledger.agreed(pd.Series([False, False])) == Verdict.FAILS
    assert ledger.agreed([Verdict.INCONCLUSIVE] * 2) == Verdict.INCONCLUSIVE


def test_a_tight_interval_decides():
    tight, wide = Estimate(0, -0.03, 0.03), Estimate(0, -0.3, 0.3)
    assert ledger.by_sign(tight, negligible=0.05) == Verdict.FAILS
    assert ledger.by_range(tight, -0.1, 0.1) == Verdict.HOLDS
    assert ledger.by_range(tight, 0.1, 0.2) == Verdict.FAILS
    assert ledger.by_sign(wide, 0.05) == ledger.by_range(wide, -0.1, 0.1) == Verdict.INCONCLUSIVE


def test_every_claim_belongs_to_one_chapter():
    listed = tomllib.loads((ROOT / "data/claims.toml").read_text("utf-8"))
    assert set(listed) <= set(contents.analysis_names())
    ids = [name for chapter in listed for name in ledger.claims_of(chapter)]
    assert len(ids) == len(set(ids))


def test_only_real_data_with_the_papers_design_count_as_its_own():
    panel = simulate()
    unmarked = Panel(panel.to_frame().drop(columns="simulated"))
    assert from_panel(panel, "x").pooled.origin == Origin.SIMULATED
    assert from_panel(unmarked, "x").pooled.origin == Origin.OWN
    assert from_panel(unmarked.take(range(2000)), "x").pooled.origin == Origin.OTHER


def test_tables_escape_text_and_typeset_numbers():
    frame = pd.DataFrame({"<b>": ["<i>-1"], "x": [-0.001], "y": [-1.5]})
    html = layout.PIECES.table({"title": "<u>"}, "<u>", layout.view_of(frame, (), None, 2))
    assert not any(tag in html for tag in ("<b>", "<i>", "<u>", "−0.00"))
    assert "&lt;i&gt;-1" in html
    assert "−1.50" in html


def test_a_long_table_is_spread_out_with_its_intervals_and_labels():
    estimates = {("re", "slope"): (1, 0, 2), ("re", "ari"): (3, 2, 4), ("cc", "ari"): (-1, -2, 0)}
    view = layout.view_of(layout.tabulate(estimates, "model", "measure"), (), "measure", 0)
    assert view.headings == ["Model", "Slope", "ARI"]
    assert view.rows == [
        ["Roth–Erev", "1 (0 to 2)", "3 (2 to 4)"],
        ["Conditional cooperation", "–", "−1 (−2 to 0)"],
    ]


@pytest.mark.parametrize(
    ("ours", "verdict"),
    [
        ([0.55, 0.45, 0.58], Verdict.HOLDS),
        ([0.5, 0.5, 0.75], Verdict.INCONCLUSIVE),  # near on average, but not each
        ([0.5, 0.1, 0.9], Verdict.FAILS),
        ([], Verdict.INCONCLUSIVE),
    ],
)
def test_every_printed_value_must_be_near(ours, verdict):
    ours = pd.Series(ours, dtype=float)
    assert ledger.by_misses(ours, pd.Series(0.5, ours.index), near=0.1, far=0.2) == verdict
