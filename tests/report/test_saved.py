"""Saved models, and the paper's types."""

import errno
import json
from pathlib import Path

import numpy as np
import pytest

import pggirl
from pggirl.data.hausladen import corrected
from pggirl.replication import paper_types

STORED = Path(__file__).parents[1] / "fixtures" / "models-v1"
PLAYERS = STORED.with_name("models-608cb71") / "players.csv"
RELEASED = sorted(f for f in STORED.parent.glob("models-*/*.json") if f.stem != "predictions")
EIGHT_DECIMALS = 1e-7
FITS = {
    "clustering": lambda p: pggirl.DTWClustering(3).fit(p),
    "hiql": lambda p: pggirl.HIQL(2).fit(p),
    "ward": lambda p: pggirl.ManhattanWard(2, n_resamples=2).fit(p),
    "classo": lambda p: pggirl.CLasso(2).fit(p, warn=False),
    "mixture": lambda p: pggirl.FiniteMixture(n_init=1).fit(p, warn=False),
    "bayesian": lambda p: pggirl.BayesianTypes(2, n_chains=2, n_draws=8, n_burn=0).fit(
        p, warn=False
    ),
    "habits": lambda p: pggirl.Habits(2, memory=True, switching=True, n_init=1).fit(p),
    "learning": lambda p: pggirl.fit_learning_model(p, "bm", n_bootstrap=3, warn=False),
}


@pytest.mark.parametrize("name", FITS)
def test_a_model_comes_back_whole(simulated, tmp_path, name):
    model = FITS[name](simulated)
    pggirl.save_model(model, tmp_path / "m.json")
    again = pggirl.load_model(tmp_path / "m.json")
    assert str(again) == str(model)
    assert again.to_frame().values.tolist() == model.to_frame().values.tolist()
    for method in ("predict", "predict_proba", "forecast"):
        if hasattr(model, method):
            assert np.array_equal(
                getattr(again, method)(simulated), getattr(model, method)(simulated)
            )


@pytest.mark.parametrize("file", RELEASED, ids=lambda file: f"{file.parent.name}/{file.stem}")
def test_models_of_earlier_releases_predict_as_they_did(file):
    """`predictions.json` is what the release that saved each model said of `players.csv`."""
    model, players = pggirl.load_model(file), pggirl.read_panel(PLAYERS)
    for method, expected in json.loads(file.with_stem("predictions").read_text("utf-8"))[
        file.stem
    ].items():
        if method == "to_frame":
            found = model.to_frame().select_dtypes("number")
        else:
            found = getattr(model, method)(players, *[0.5] * (method == "predict_response"))
        np.testing.assert_allclose(found, expected, atol=EIGHT_DECIMALS)


@pytest.mark.parametrize(
    "change", [{"version": 99}, {"model": "read_panel"}, {"fitted": {}}, {"format": "x"}]
)
def test_other_files_are_refused(tmp_path, change):
    (tmp_path / "m.json").write_text(
        json.dumps(json.loads((STORED / "hiql.json").read_text("utf-8")) | change)
    )
    with pytest.raises(pggirl.DataError, match="Cannot load"):
        pggirl.load_model(tmp_path / "m.json")


@pytest.mark.parametrize(
    ("name", "part", "change"),
    [
        ("hiql", "transition_", lambda x: x * 0.9),
        ("hiql", "transition_", lambda x: np.eye(3)),
        ("hiql", "initial_", lambda x: np.array([1.5, -0.5])),
        ("hiql", "policy_", lambda x: x * np.nan),
        ("hiql", "policy_", lambda x: x[:, :4]),
        ("hiql", "rewards_", lambda x: x.astype(str)),
        ("clustering", "labels_", lambda x: x + 1),
        ("clustering", "barycentres_", lambda x: x[:2]),
        ("clustering", "barycentres_", lambda x: [x[0][:, :1], *x[1:]]),
        ("ward", "centres_", lambda x: x * np.nan),
        ("classo", "coef_", lambda x: x[:, :1]),
        ("mixture", "shares_", lambda x: x * 2),
        ("mixture", "_theta", lambda x: x[:-1]),
        ("bayesian", "sigma_", lambda x: -x),
        ("bayesian", "posterior_", lambda x: x[1:]),
        ("experience", "coef_", lambda x: np.append(x, 0)),
        ("learning", "params", lambda x: x | {"p1": 2}),
        ("learning", "params", lambda x: x | {"sigma": -1}),
        ("learning", "params", lambda x: x | {"phi": 0.5}),
        ("learning", "game", str.upper),
    ],
)
def test_parameters_that_are_no_model_are_refused(simulated, tmp_path, name, part, change):
    if name == "experience":
        pggirl.save_model(pggirl.ExperienceHIQL(2, 1.0).fit(simulated), tmp_path / "m.json")
    model = pggirl.load_model(
        tmp_path / "m.json" if name == "experience" else STORED / f"{name}.json"
    )
    vars(model)[part] = change(getattr(model, part))
    pggirl.save_model(model, tmp_path / "m.json")
    named = "p1|sigma|phi" if part == "params" else part
    with pytest.raises(pggirl.DataError, match=rf"model \(.*({named})"):
        pggirl.load_model(tmp_path / "m.json")


@pytest.mark.parametrize(
    "settings",
    [
        {"own_lag": True, "first_round": "include"},
        {"first_round": "tied"},
        {"edges": (0, 0.3, 1)},
        {"protocol": "paper"},
        {"n_intentions": 1},
    ],
)
def test_unusual_models_are_not_refused(simulated, tmp_path, settings):
    model = pggirl.HIQL(n_init=1, max_iter=5, **settings).fit(simulated, warn=False)
    pggirl.save_model(model, tmp_path / "m.json")
    assert pggirl.load_model(tmp_path / "m.json").score(simulated) == model.score(simulated)


def test_a_failed_save_leaves_the_earlier_model(tmp_path, monkeypatch):
    def fill(path, *_):
        path.write_bytes(b"{")
        raise OSError(errno.ENOSPC, "No space left on device")

    (tmp_path / "m.json").write_text("earlier")
    monkeypatch.setattr(Path, "write_text", fill)
    with pytest.raises(OSError, match=r"Cannot write .*No space"):
        pggirl.save_model(pggirl.load_model(STORED / "hiql.json"), tmp_path / "m.json")
    assert [file.read_text("utf-8") for file in tmp_path.iterdir()] == ["earlier"]


def test_the_stored_types_are_those_of_the_published_panel(published):
    stored, computed = (
        json.loads(paper_types.REFERENCE.read_text("utf-8")),
        paper_types.make_reference(),
    )
    for key in ("barycentres", "poor_beyond"):
        np.testing.assert_allclose(stored[key], computed[key], atol=EIGHT_DECIMALS)
    as_published = pggirl.assign_paper_types(published)
    told = pggirl.assign_paper_types(published.assign(design=1), published_scale=True)
    assert told.equals(as_published)
    on_true_scale = pggirl.assign_paper_types(corrected(published))
    assert on_true_scale["paper_type"].equals(as_published["paper_type"])
    labels = pggirl.DTWClustering(random_state=42).fit_predict(published)
    one_point = 0.01
    assert np.mean(as_published["paper_type"] == labels + 1) == pytest.approx(0.89, abs=one_point)


def test_types_at_another_horizon():
    own = np.array([np.zeros(30), np.ones(30), np.arange(30) % 2])
    with pytest.warns(pggirl.PggirlWarning, match="10-round"):
        types = pggirl.assign_paper_types(
            pggirl.Panel.from_arrays(own, [own[0] + 0.1, own[1], 1 - own[2]])
        )
    assert list(types["paper_type_name"][:2]) == ["free riders", "consistent cooperators"]
    assert list(types["poor_match"]) == [False, False, True]


def test_whoever_plays_evenly_is_a_poor_match_for_the_volatile_cluster():
    own = np.array([[0.4] * 10, [0.3, 0.5] * 5])
    types = pggirl.assign_paper_types(pggirl.Panel.from_arrays(own, np.full((2, 10), 0.4)))
    assert set(types["paper_type_name"]) == {"volatile explorers"}
    assert list(types["poor_match"]) == [True, False]


def test_settings_may_be_a_range_or_numpys_truth(simulated, tmp_path):
    few = simulated[:16]
    for model in [pggirl.ExperienceHIQL(range(2, 4), 1), pggirl.Habits(1, memory=np.True_)]:
        pggirl.save_model(model.fit(few), tmp_path / "model.json")
        found = pggirl.load_model(tmp_path / "model.json").forecast(few)
        np.testing.assert_array_equal(found, model.forecast(few))
