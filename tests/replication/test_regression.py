"""Tampering with a result or an outcome fails the check, and mending a sentence does not."""

import shutil

import numpy as np
import pandas as pd
import pytest

from pggirl import PggirlError
from pggirl.replication import contents
from pggirl.replication.build import regression

TABLES = {
    "a-tests": pd.DataFrame({"null": ["trend", "habit"], "p": [0.05, 0.5], "n": [19, 19]}),
    "a-people": pd.DataFrame({"participant": list("xyz"), "cluster": [1, 2, 2]}),
    "a-claims": pd.DataFrame({"id": ["a"], "rule": ["It is above 0."], "verdict": ["holds"]}),
}


@pytest.fixture
def check(tmp_path):
    results, stored = tmp_path / "results", tmp_path / "stored"
    results.mkdir()
    for name, table in TABLES.items():
        table.to_csv(results / f"{name}.csv", index=False)
    regression.store(results, "d", ["a"], stored)

    def changed(name, table, tolerances=""):
        (stored / "tolerances.toml").write_text(tolerances)
        table.to_csv(results / f"{name}.csv", index=False)
        return " ".join(regression.differences(results, "d", ["a"], stored))

    return changed


@pytest.mark.parametrize(
    ("name", "table", "message"),
    [
        ("a-tests", TABLES["a-tests"].assign(p=[0.2, 0.5]), "p of row 1 (trend) is 0.2"),
        ("a-tests", TABLES["a-tests"].assign(p=[0.05, np.nan]), "is nan"),
        ("a-tests", TABLES["a-tests"].drop(columns="n"), "expected 2 of null, p, n"),
        ("a-tests", TABLES["a-tests"][1:], "has 1 rows"),
        ("a-people", TABLES["a-people"].assign(cluster=[2, 1, 2]), "sum_by_place"),
        ("a-claims", TABLES["a-claims"].assign(verdict="inconclusive"), "expected holds"),
        ("a-new", TABLES["a-tests"], "not stored"),
    ],
)
def test_a_change_fails(check, name, table, message):
    assert message in check(name, table)


def test_other_words_and_named_tolerances_pass(check):
    assert check("a-claims", TABLES["a-claims"].assign(rule="It is positive.")) == ""
    assert check("a-tests", TABLES["a-tests"].assign(p=[0.06, 0.5]), "[a-tests]\np = 0.02") == ""
    assert check("a-tests", TABLES["a-tests"].assign(n=[19.3, 19]), "[a-tests]\nall = 0.02") == ""
    assert check("a-tests", TABLES["a-tests"].assign(n=[20, 19]), "[a-tests]\nall = 0.02") != ""


@pytest.mark.parametrize("tolerances", ["[a-tests]\nP = 1", "[a-test]\np = 1"])
def test_a_misspelt_tolerance_is_refused(check, tolerances):
    with pytest.raises(PggirlError, match="no stored"):
        check("a-tests", TABLES["a-tests"], tolerances)


@pytest.mark.parametrize("dataset", ["published", "simulated"])
def test_every_stored_column_bites(tmp_path, dataset):
    results = shutil.copytree(regression.EXPECTED / dataset, tmp_path / "results")
    chapters, expected = contents.analysis_names(), []
    assert regression.differences(results, dataset, chapters) == []
    assert all((results / f"{chapter}-claims.csv").exists() for chapter in chapters)
    for file in results.glob("*.csv"):
        table = pd.read_csv(file)
        numbers = table.select_dtypes("number").replace([np.inf, -np.inf], np.nan).dropna(axis=1)
        table.assign(**(1.1 * numbers + 0.1 * np.copysign(1, numbers))).to_csv(file, index=False)
        expected += [f"{file.name}: {column} of row" for column in numbers]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(regression, "_MOST_SHOWN", 10**6)
        found = "\n".join(regression.differences(results, dataset, chapters))
    assert [each for each in expected if each not in found] == []
