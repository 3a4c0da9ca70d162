"""What a co-author reads, from Python."""

import base64
import re
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest

import pggirl
from pggirl.charts import images, theme
from pggirl.core.panel_checks import REQUIRED
from pggirl.data import registry
from pggirl.lab import analysis
from pggirl.replication import calibration

HOSTILE = ["[50%] a_b & {c} \\input{x} $^~#", "*Gächter <β> 中"]
LONG = ["Costly punishment with communication and A WELL-WORDED WARNING", "long_" * 12, "A", "B"]
PRINTED = 6e-4
STAY_OF_100_PEOPLE = 0.06  # two standard errors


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
    html = re.sub('"data:[^"]*"', "", result.to_html())
    assert html.index("95% interval") < html.index("<h2>") < html.index("<summary>How the data")
    assert not any(word in html for word in ("alpha1", "<β>", "nan"))
    assert "before any punishment" in html
    assert "srcdoc" in result._repr_html_()
    assert result.tables["contrasts"]["measure"][0] == "Mean contribution"
    assert result.participants["type_probability"].between(0, 1).all()


@pytest.fixture(scope="module")
def six_arms(recorded, tmp_path_factory):
    """A saved analysis with long and odd names, drop-outs, and more rows than a page holds."""
    frame = recorded.assign(arm=np.array([*HOSTILE, *LONG])[(recorded["id"] - 1) // 4 % 6])
    options = {"belief": "guess", "punishment": "points", "strategy": "s", "outcome": "mood"}
    result = pggirl.analyze(
        frame.query("id % 9 > 0 or period < 4"), by="arm", endowment=20, n_init=1, **options
    )
    with pytest.warns(pggirl.PggirlWarning, match="cannot show") as said:
        result.save(folder := tmp_path_factory.mktemp("six"))
    return folder, [str(each.message) for each in said]


def test_every_table_compiles_as_latex_and_fits_a4(six_arms, need):
    need(shutil.which("pdflatex"), "pdflatex is not on PATH", "PGGIRL_REQUIRE_TOOLS")
    folder, said = six_arms
    sources = {file.stem: file.read_text("utf-8") for file in (folder / "tables").glob("*.tex")}
    body = "".join(rf"\input{{tables/{name}}}\clearpage" for name in sources)
    (folder / "all.tex").write_text(
        r"\documentclass[11pt,a4paper]{article}\textwidth=6.27in\textheight=9.69in"
        rf"\begin{{document}}{body}\end{{document}}"
    )
    done = subprocess.run(
        ["pdflatex", "-interaction=nonstopmode", "all"], cwd=folder, capture_output=True
    )
    assert done.returncode == 0, done.stdout[-2000:]
    assert not re.findall(rb"Overfull.*|Float too large.*", done.stdout)
    assert all(rf"\label{{tab:{name}}}" in text for name, text in sources.items())
    assert r"[50\%] a\_b \& $\{$c$\}$" in sources["means"]
    assert re.search("tables/means.tex.* cannot show β 中", said[0])


def test_a_letter_that_no_font_has_is_noticed():
    assert images.lacking("<text>Gächter β я \U000f0123</text>") == ["\U000f0123"]


def test_on_a_phone_the_page_alone_shows_every_column_and_gives_its_files(
    six_arms, tmp_path, browser
):
    folder, alone = six_arms[0], shutil.copy(six_arms[0] / "report.html", tmp_path / "mail.html")
    with browser.new_page(viewport={"width": 360, "height": 740}) as page:
        page.goto(alone.as_uri())
        page.eval_on_selector_all("details", "all => all.forEach(each => each.open = true)")
        hidden = (
            "all => all.filter(each => each.scrollWidth > each.clientWidth).map(e => e.innerText)"
        )
        assert not page.eval_on_selector_all("html, .pggirl-scroll", hidden)
        assert page.locator("#table-contrasts tr:has(td)").count() == 15
        with page.expect_download() as download:
            page.click("a[download='effects.csv']")
        assert download.value.path().read_bytes() == (folder / "tables/effects.csv").read_bytes()
        links = dict(page.eval_on_selector_all("a", "all => all.map(a => [a.download, a.href])"))
    files = [*folder.glob("tables/*"), *folder.glob("figures/*.[sp][vd][gf]")]
    for file in [*files, folder / "participants.csv"]:
        assert base64.b64decode(links[file.name].partition(",")[2]) == file.read_bytes()


def test_the_methods_name_the_tests_that_were_run(recorded, result):
    paired = pggirl.analyze(recorded, by="mood", endowment=20, n_init=1, n_permutations=99)
    for each, ran, not_run in [(result, "Welch", "paired t"), (paired, "paired t", "Welch")]:
        methods = each.to_html().partition("<h2>Methods")[2].partition("<h2>")[0]
        assert (ran in methods, not_run in methods) == (True, False)
    assert not {"beliefs", "punishment", "strategy-types"} & set(paired.tables)


def test_strategy_tables_that_change_cost_only_the_types_that_they_leave_open(recorded):
    frame = recorded.copy()
    frame.loc[frame.eval("id <= 2 and period == 3"), "s4"] = 19
    with pytest.warns(pggirl.PggirlWarning, match="s4 of participant 1. 1 would change type"):
        result = pggirl.analyze(frame, endowment=20, strategy="s", belief="guess", n_init=1)
    assert list(result.participants["strategy_type"].isna()) == [False, True] + [False] * 62
    assert "beliefs" in result.tables


def test_a_section_that_lacks_rounds_or_groups_says_so_and_the_rest_runs(recorded, tmp_path):
    few = recorded.query("period == 1 and id <= 16").replace(HOSTILE, ["A", "B"])
    result = pggirl.analyze(few, by="arm", endowment=20, belief="guess")
    assert list(result.tables["contrasts"]["measure"]) == ["Mean contribution", "Belief"]
    assert "A regression needs 5 independent groups" in result.to_html()
    assert "A path needs two rounds." in result.to_html()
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
        [1.5773, 0.0105], abs=PRINTED
    )
    assert result.tables["regression"]["standard_error"].iloc[0] == pytest.approx(
        0.766, abs=PRINTED
    )
    slopes = result.tables["beliefs"].query("term != 'Constant'")["estimate"]
    # From statsmodels' formulas on the file, with C(period) * C(cpp).
    assert list(slopes) == pytest.approx([0.532, 0.442, 0.714, 0.150], abs=PRINTED)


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
        assert "role-mark" in images.svg(theme.specification(fit.plot()))


@pytest.mark.parametrize(
    ("stay", "people", "shown"), [(0.1, 100, 0.1), (0.5, 600, np.nan), (0.95, 100, 0.95)]
)
def test_moves_between_intentions_are_the_true_ones_or_none(monkeypatch, stay, people, shown):
    monkeypatch.setattr(analysis, "_SECTIONS", [])
    monkeypatch.setattr(analysis, "_SECTIONS_BY_LENGTH", analysis._SECTIONS_BY_LENGTH[:2])
    frame = calibration.players(stay, people, 10, 0).to_frame()
    tables = pggirl.analyze(frame[[*REQUIRED, "matching_group"]]).tables
    stays = np.diag(tables["intentions"].filter(like="to_"))
    assert stays == pytest.approx([shown] * 2, abs=STAY_OF_100_PEOPLE, nan_ok=True)
    assert stay != 0.5 or tables["intentions-by-cluster"]["stay"].isna().all()
