"""What a co-author reads, from Python."""

import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest

import pggirl
from pggirl.charts import embed
from pggirl.data import registry

HOSTILE = ["[50%] a_b & {c} \\input{x} $^~#", "*Gächter <β> 中"]
PRINTED = 6e-4


@pytest.fixture(scope="module")
def recorded():
    """Beliefs, punishment and tables with known slopes."""
    frame, rng = pggirl.simulate(64, 6).to_frame(), np.random.default_rng(0)
    person, given = frame["participant"].astype(int), 20 * frame["own"]
    change = (given.shift(-1) - given).where(frame["round"] < 6, 0)
    table = {f"s{level}": level * 5 * (person % 2) for level in range(5)}
    return pd.DataFrame(
        {
            "id": person,
            "period": frame["round"],
            "group": frame["group"],
            "contribution": given.round(),
        }
        | {"arm": np.array(HOSTILE)[(person - 1) // 4 % 2], "guess": given / 2, **table}
        | {"points": 10 + change / 2, "mood": rng.integers(2, size=65)[person]}
    )


@pytest.fixture(scope="module")
def result(recorded):
    options = {"belief": "guess", "punishment": "points", "strategy": "s", "n_init": 1}
    return pggirl.analyze(recorded, by="arm", endowment=20, mpcr=0.4, n_permutations=99, **options)


def test_what_else_was_recorded_has_its_known_slopes(result):
    beliefs = result.tables["beliefs"].set_index(["model", "term"])["estimate"]
    assert beliefs["Contribution", "Belief"] == pytest.approx(2)
    slopes = result.tables["punishment"].query("term == 'Points received'")["estimate"]
    assert list(slopes) == pytest.approx([2, 2])
    kinds = result.participants["strategy_type"]
    assert list(kinds) == ["conditional cooperator", "free rider"] * 32


def test_the_answer_comes_first_and_the_reading_is_folded(result):
    html = result.to_html()
    assert html.index("95% interval") < html.index("<h2>") < html.index("<summary>How the data")
    assert not any(word in html for word in ("alpha1", "<β>", "nan"))
    assert "before any punishment" in html
    assert "srcdoc" in result._repr_html_()
    assert result.tables["contrasts"]["measure"][0] == "Mean contribution"
    assert result.participants["type_probability"].between(0, 1).all()


def test_every_table_compiles_as_latex(result, tmp_path, need):
    need(shutil.which("pdflatex"), "pdflatex is not on PATH", "PGGIRL_REQUIRE_TOOLS")
    result.save(tmp_path)
    names = [file.stem for file in (tmp_path / "tables").glob("*.csv")]
    body = "".join(rf"\input{{tables/{name}}}\clearpage" for name in names)
    (tmp_path / "all.tex").write_text(
        rf"\documentclass{{article}}\begin{{document}}{body}\end{{document}}"
    )
    done = subprocess.run(
        ["pdflatex", "-interaction=nonstopmode", "all"], cwd=tmp_path, capture_output=True
    )
    assert done.returncode == 0, done.stdout[-2000:]
    assert r"{[50\%] a\_b \& $\{$c$\}$" in (tmp_path / "tables/means.tex").read_text()


def test_a_factor_within_groups_is_compared_within_them_and_says_so(recorded):
    with pytest.warns(pggirl.PggirlWarning, match="compared within their groups"):
        result = pggirl.analyze(recorded, by="mood", endowment=20, n_init=1, n_permutations=99)
    assert "paired t tests" in result.to_html()
    assert not {"beliefs", "punishment", "strategy-types"} & set(result.tables)


def test_a_section_that_lacks_rounds_or_groups_says_so_and_the_rest_runs(recorded, tmp_path):
    result = pggirl.analyze(recorded.query("period == 1 and id <= 16"), by="arm", endowment=20)
    assert len(result.tables["contrasts"]) == 1
    assert "A path needs two rounds." in result.to_html()
    assert "A regression needs 5 independent groups" in result.to_html()
    result.save(tmp_path)
    assert len(pd.read_csv(tmp_path / "participants.csv")) == 16


def test_the_effect_in_gaechters_partners(load):
    load("gaechter2017")
    result = pggirl.analyze(
        registry.entries()["gaechter2017"].file,
        by="cpp",
        where="experiment=3",
        contribution="c",
        endowment=20,
        belief="b",
        strategy="cc",
        n_init=1,
    )
    first = result.tables["contrasts"].iloc[0]
    assert [20 * first["difference"], first["p_rank"]] == pytest.approx(
        [1.5773, 0.012], abs=PRINTED
    )
    assert result.tables["regression"]["standard_error"].iloc[0] == pytest.approx(
        0.756, abs=PRINTED
    )
    slopes = result.tables["beliefs"].query("term != 'Constant'")["estimate"]
    assert list(slopes) == pytest.approx([0.535, 0.443, 0.703, 0.153], abs=PRINTED)


def test_every_fitted_estimator_draws_itself():
    panel = pggirl.simulate(40, 6)
    models = [
        *(
            pggirl.DTWClustering(2),
            pggirl.HIQL(n_init=1),
            pggirl.HIQL(1, own_lag=True),
            pggirl.CLasso(2),
        ),
        *(pggirl.FiniteMixture(n_init=1), pggirl.ExperienceHIQL(2, 1.0), pggirl.ResponseTypes(2)),
        pggirl.BayesianTypes(2, n_chains=2, n_draws=8, n_burn=0),
    ]
    fits = [model.fit(panel, warn=False) for model in models]
    fits += [pggirl.ManhattanWard(2, n_resamples=1).fit(panel)]
    fits += [pggirl.fit_learning_model(panel, "mcc", n_bootstrap=0, warn=False)]
    for fit in fits:
        assert "role-mark" in embed.svg(embed.specification(fit.plot()))
