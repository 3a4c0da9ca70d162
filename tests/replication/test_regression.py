import shutil

import pandas as pd
import pytest

from pggirl.replication import chapters
from pggirl.replication.build import regression


@pytest.fixture
def results(tmp_path):
    return shutil.copytree(regression.EXPECTED / "published", tmp_path / "results")


def edit(file, change):
    change(pd.read_csv(file)).to_csv(file, index=False)


def test_a_change_within_tolerance_passes(results):
    edit(results / "clustering-profiles.csv", lambda t: t.assign(mean_own=t["mean_own"] + 0.001))
    assert regression.differences(results, "published", ["data", "clustering"]) == []


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("clustering-profiles", lambda t: t.assign(mean_own=t["mean_own"] + 0.1), "mean_own of 1"),
        ("clustering-profiles", lambda t: t.assign(mean_own=float("nan")), "is nan"),
        ("clustering-profiles", lambda t: t.iloc[1:], "row 1 is missing"),
        ("clustering-measures", lambda t: t.assign(value=t["value"] + 1e-6), "distance"),
        ("clustering-claims", lambda t: t.assign(verdict="holds"), "expected does not hold"),
    ],
)
def test_any_other_change_fails(results, name, change, message):
    edit(results / f"{name}.csv", change)
    assert message in " ".join(regression.differences(results, "published", ["clustering"]))


@pytest.mark.parametrize("chapter", chapters.analysis_names())
def test_every_chapter_is_checked(tmp_path, chapter):
    assert regression.differences(tmp_path, "simulated", [chapter])
