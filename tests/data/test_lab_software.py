"""oTree and z-Tree."""

import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from pggirl import DataError
from pggirl.data.reading.reader import read

OTREE = Path(__file__).parents[1] / "fixtures" / "otree"
PER_APP, WIDE = OTREE / "public_goods.csv", OTREE / "all_apps_wide.csv"
ROUNDING = 1e-12


def test_both_otree_layouts_give_what_the_bots_played():
    panel, report, _ = read(PER_APP, endowment=20, keep="id_in_session")
    wide = read(
        WIDE, endowment=20, app="public_goods", contribution="contribution", keep="id_in_session"
    ).panel
    pd.testing.assert_frame_equal(wide.to_frame(), panel.to_frame())
    seat = panel.column("participant.id_in_session").astype(int)
    np.testing.assert_allclose(panel.own, (3 * seat + 5 * panel.rounds) % 21 / 20, atol=ROUNDING)
    assert (len(panel), set(panel.lengths), set(panel.group_size)) == (6, {11}, {3})
    assert panel.simulated
    assert "from bots, and are kept" in str(report)


def test_several_apps_are_not_guessed_between():
    with pytest.raises(DataError, match="public_goods, second_game all have"):
        read(WIDE, endowment=20)
    assert set(
        read(WIDE, endowment=20, app="second_game", where="treatment=baseline").panel.lengths
    ) == {2}


@pytest.fixture
def mixed():
    """Four sessions: people, people with one absent, a demo, and bots. Columns are reordered."""
    one = pd.read_csv(PER_APP, dtype=str).assign(
        **{"participant._is_bot": "0", "participant.label": "Ann Smith"}
    )
    changes = [{}, {}, {"session.is_demo": "1"}, {"participant._is_bot": "1"}]
    sessions = [
        one.assign(
            **{
                "session.code": f"s{n}",
                "participant.code": f"s{n}p" + one["participant.id_in_session"],
            }
            | change
        )
        for n, change in enumerate(changes)
    ]
    frame = pd.concat(sessions, ignore_index=True).iloc[:, ::-1]
    frame.loc[frame["participant.code"] == "s1p1", "participant.visited"] = "0"
    return frame.assign(**{"player.timed_out": (frame["participant.code"] == "s0p2").astype(int)})


def test_absentees_demos_and_bots_are_left_out_and_listed(mixed):
    panel, report, _ = read(mixed, endowment=20)
    assert (len(panel), panel.simulated) == (11, False)
    left_out = report.left_out.groupby("reason")["participant"].nunique().to_dict()
    assert left_out == {"they never started": 1, "demo sessions": 6, "bots": 6}
    assert len(read(mixed, endowment=20, where="_is_bot=0,1").panel) == 17
    assert "s0p2" not in read(mixed, endowment=20, exclude="timed_out=1").panel.participants


def test_labels_never_reach_an_output(mixed, invoke, tmp_path):
    mixed.to_csv(tmp_path / "a.csv", index=False)
    assert "Smith" not in "".join(invoke("tidy", tmp_path / "a.csv", "--endowment", 20)[1:])
    with pytest.raises(DataError, match="never read"):
        read(mixed, endowment=20, keep="participant.label")


def write_session(path, stamp, treatments=(1,)):
    """Two subjects for two periods, in z-Tree's layout, with a questionnaire after the end."""
    lines = []
    for treatment in treatments:
        for period in (1, 2):
            rows = [
                ["globals", "Period", "NumPeriods"],
                ["globals", period, 2],
                ["subjects", "Period", "Subject", "Group", "Beitrag", "Größe"],
                *(
                    ["subjects", period, subject, 1, subject + period + treatment, "-"]
                    for subject in (1, 2)
                ),
                ["contracts", "Period"],
            ]
            lines += [[stamp, treatment, *row] for row in rows]
    lines += [
        ["end"],
        [stamp, -1, "subjects", "Period", "Subject", "Beitrag"],
        [stamp, -1, "subjects", 1, 1, 99],
    ]
    path.write_bytes("".join("\t".join(map(str, line)) + "\r\n" for line in lines).encode("cp1252"))
    return path


def test_ztree_sessions_make_one_experiment(tmp_path):
    paths = [write_session(tmp_path / f"{stamp}.xls", stamp) for stamp in ("a", "b")]
    panel = read(paths, contribution="Beitrag", endowment=10).panel
    assert list(panel.participants) == ["a/1", "a/2", "b/1", "b/2"]
    np.testing.assert_allclose(
        [panel.own[:2], panel.others[:2]], [[0.3, 0.4], [0.4, 0.5]], atol=ROUNDING
    )


def test_ztree_treatments_are_chosen_or_taken_as_phases(tmp_path):
    path, options = (
        write_session(tmp_path / "a.xls", "a", (1, 2)),
        {"contribution": "Beitrag", "endowment": 10},
    )
    with pytest.raises(DataError, match=r"--ztree-treatment.*--phase treatment"):
        read(path, **options)
    assert read(path, ztree_treatment=2, **options).panel.own[0] == 0.4
    assert list(read(path, phase="treatment", **options).panel.phase) == ["1", "2"] * 2


def test_a_real_ztree_file(need):
    folder = os.environ.get("PGGIRL_SAMPLES")
    need(folder, "PGGIRL_SAMPLES does not name a folder with a real z-Tree file")
    panel = read(Path(folder) / "221215_1449.xls").panel
    np.testing.assert_allclose(20 * panel.own[:5], [7, 11, 18, 3, 10])
    assert np.array_equal(panel.others[:5], panel.own[5:10])
