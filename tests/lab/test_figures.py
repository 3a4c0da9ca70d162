"""The report's figures show what was played, and nothing else."""

import json

import numpy as np
import pandas as pd
import pytest

import pggirl
from pggirl.charts import theme
from pggirl.lab import analysis

ROUNDING = 1e-5  # charts keep five places


@pytest.fixture(autouse=True)
def paths_only(monkeypatch):
    monkeypatch.setattr(analysis, "_SECTIONS", analysis._SECTIONS[:1])
    monkeypatch.setattr(analysis, "_SECTIONS_BY_LENGTH", analysis._SECTIONS_BY_LENGTH[:2])


def drawn(result, name):
    return pd.concat(
        map(pd.DataFrame, theme.specification(result.figures[name])["datasets"].values())
    )


@pytest.mark.filterwarnings("ignore:Nobody has a round")
def test_a_round_that_nobody_played_has_no_point_and_no_row(games):
    result = pggirl.analyze(games().query("round != 3"), n_clusters=2)
    assert list(result.tables["contributions"]["round"]) == [1, 2, 4, 5, 6]
    for name in ("contributions", "barycentres"):
        points = drawn(result, name)
        assert list(points["y"].isna()) == list(points["x"] == 3)


def test_a_clusters_line_breaks_where_many_of_its_games_end_and_loses_no_round(games):
    frame = pd.concat([games(rounds=4, phase=1), games(rounds=8, phase=2)])
    result = pggirl.analyze(frame, n_clusters=1)
    points = drawn(result, "intentions")
    assert set(points["colour"]) == {"Own contribution", "Others' mean", "Intention 1"}
    means = frame.groupby("round")["contribution"].mean() / 20
    own = points.query("colour == 'Own contribution'")["y"]
    np.testing.assert_allclose(own, np.insert(means.to_numpy(), 4, np.nan), atol=ROUNDING)


def test_clusters_share_their_rounds_where_the_numbering_runs_on(games):
    later = games(phase=2, shift=7, round=lambda f: f["round"] + 6)
    tiles = drawn(pggirl.analyze(pd.concat([games(phase=1), later]), n_clusters=2), "clusters")
    assert {tuple(json.loads(each)["columns"]) for each in tiles["cells"]} == {(1, 2, 3, 4, 5, 6)}


def test_shares_get_a_figure_of_their_own_only_if_endowments_differ(games):
    frame = games(arm=lambda f: f["group"] // 6)
    assert "contribution-shares" not in pggirl.analyze(frame, by="arm").figures
    frame["endowment"] += 20 * frame["arm"]
    shares = (frame["contribution"] / frame["endowment"]).groupby([frame["round"], frame["arm"]])
    points = drawn(pggirl.analyze(frame, by="arm"), "contribution-shares")
    np.testing.assert_allclose(points["y"], shares.mean(), atol=ROUNDING)


def test_arms_of_several_lengths_are_drawn_on_one_scale_of_rounds(games):
    frame = games(groups=15, arm=lambda f: f["group"] // 3).query("arm > 0 or round < 4")
    spec = theme.specification(pggirl.analyze(frame, by="arm").figures["contributions"])
    assert "facet" in spec
    assert "scale" not in spec["resolve"]


def test_many_phases_whose_rounds_run_on_each_fill_their_panel(games):
    frame = games(rounds=15, shift=2, phase=lambda f: (f["round"] + 2) // 3)
    spec = theme.specification(pggirl.analyze(frame).figures["contributions"])
    assert spec["resolve"]["scale"] == {"x": "independent"}
