"""oTree and z-Tree."""

import os
import re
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
    panel, report, *_ = read(PER_APP, endowment=20, keep="id_in_session")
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
    panel, report, *_ = read(mixed, endowment=20)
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


def test_a_wide_export_of_4000_columns_and_without_codes(tmp_path):
    wide = pd.read_csv(WIDE, dtype=str).drop(columns="participant.code")
    names = [f"questionnaire.{n}.player.a_rather_long_name_for_an_answer" for n in range(4000)]
    pd.concat([wide, pd.DataFrame(1, wide.index, names)], axis=1).to_csv(tmp_path / "a.csv")
    panel = read(tmp_path / "a.csv", endowment=20, app="public_goods").panel
    seat = np.repeat(np.arange(1, 7), 11)
    np.testing.assert_allclose(panel.own, (3 * seat + 5 * panel.rounds) % 21 / 20, atol=ROUNDING)


def export(people):
    """A per-app export from {code: (group, page, contributions)}. The last page is the 12th."""
    names = ["participant.code", "group.id_in_subsession", "participant._index_in_pages"]
    rows = [
        (code, group, page, number, amount)
        for code, (group, page, amounts) in people.items()
        for number, amount in enumerate(amounts, 1)
    ]
    table = pd.DataFrame(rows, columns=[*names, "subsession.round_number", "player.contribution"])
    return table.assign(**{"participant._max_page_index": 12, "session.code": "s"})


def test_zeros_of_unplayed_rounds_go_and_chosen_zeros_stay():
    people = {
        "left": (1, 5, [5, 0, 0, 0]),  # two pages a round: this is round 3's first
        "waits": (1, 6, [5, 5, 7, 0]),
        "waits too": (1, 6, [5, 5, 0, 0]),
        "skips the survey": (2, 9, [0, 0, 0, 0]),
        "finishes": (2, 12, [5, 5, 5, 5]),
        "free rides": (2, 12, [0, 0, 0, 0]),
    }
    panel = read(export(people), endowment=20).panel
    lengths = dict(zip(panel.participants, panel.lengths, strict=True))
    assert lengths == dict(zip(people, [2, 3, 3, 4, 4, 4], strict=True))
    assert panel.take(panel.participants == "waits too").others[-1] == 7 / 20


def test_every_zero_is_a_choice_where_the_field_starts_empty():
    people = {"a": (1, 5, [5, 0, None]), "b": (1, 6, [5, 0, 0]), "c": (1, 6, [5, 0, 0])}
    assert list(read(export(people), endowment=20).panel.lengths) == [2, 3, 3]


@pytest.mark.parametrize("in_one_table", [False, True])
def test_the_rounds_of_one_app_do_not_show_that_those_of_another_were_reached(in_one_table):
    first = export(dict.fromkeys("abc", (1, 9, [5, 5, 5, 5]))).assign(part=1)
    second = export(dict.fromkeys("abc", (1, 9, [5, 5, 0, 0]))).assign(part=2)
    source = pd.concat([second, first]) if in_one_table else [second, first]
    assert list(read(source, endowment=20, phase="part").panel.lengths) == [4, 2] * 3
    assert list(read(source, endowment=20, where="part=2").panel.lengths) == [2] * 3


def test_payoffs_show_unreached_rounds_in_whichever_order_the_apps_came():
    whole = export(dict.fromkeys("abc", (1, 9, [5, 5, 5, 5]))).assign(part=2)
    left = export(dict.fromkeys("abc", (1, 9, [5, 5, 0, 0]))).assign(part=1)
    table = pd.concat([left, whole])
    table["player.payoff"] = 4 * table["player.contribution"]
    assert list(read(table, endowment=20, phase="part").panel.lengths) == [2, 4] * 3


def test_play_in_a_later_app_shows_that_the_last_zeros_of_an_earlier_one_were_chosen():
    first = export(dict.fromkeys("abc", (1, 11, [5, 5, 0, 0])))
    second = export({"a": (1, 11, [5, 5, 5, 5])} | dict.fromkeys("bc", (1, 11, [0, 0, 0, 0])))
    assert set(read([first, second], endowment=20, phase="file").panel.lengths) == {4}


def test_zeros_stand_where_a_partner_who_gave_nothing_too_has_finished():
    people = {"leaves in the survey": (1, 11, [5, 5, 0, 0]), "finishes": (1, 12, [5, 5, 0, 0])}
    assert list(read(export(people), endowment=20).panel.lengths) == [4, 4]
    paying = export(dict.fromkeys("abc", (1, 12, [5] * 4))).assign(
        **{"session.code": "t", "player.payoff": 20}
    )
    panel, report, *_ = read([export(people), paying], endowment=20)
    assert set(panel.lengths) == {4}
    assert "ended early" not in str(report.warnings)


def test_a_group_that_was_sent_on_early_is_named_with_a_remedy():
    table = export(
        dict.fromkeys("ab", (1, 12, [5, 5, 0, 0])) | dict.fromkeys("cd", (2, 12, [5, 5, 5, 0]))
    )
    table["player.payoff"] = [22, 22, 0, 0] * 2 + [22, 22, 22, 20] * 2
    (warning,) = read(table, endowment=20, rounds="1:3").report.warnings
    remedy = re.search('^a, b end on .* give --where "(.*)"', warning)[1]
    assert list(read(table, endowment=20, where=remedy).panel.lengths) == [2, 2, 4, 4]


@pytest.mark.parametrize("waiting", ["w", "wxyz"])
def test_people_who_were_never_matched_are_named_with_a_remedy(waiting):
    people = dict.fromkeys("abc", (2, 12, [5, 9])) | dict.fromkeys(waiting + "v", (1, 12, [0, 0]))
    try:
        said = read(export(people), endowment=20, group_size=3).report.warnings[0]
    except DataError as error:  # more of them than a group holds
        said = str(error)
    remedy = re.search('never matched, give --where "(.*)"', said)[1]
    panel, report, *_ = read(export(people), endowment=20, group_size=3, where=remedy)
    assert (list(panel.participants), report.warnings) == (["a", "b", "c"], [])


@pytest.mark.parametrize("order", [1, -1])
def test_a_download_in_mid_round_adds_nothing_to_the_final_one(order):
    early = export({"a": (1, 4, [5, 6, None]), "b": (1, 3, [7, None, None])})
    final = export({"a": (1, 12, [5, 6, 1]), "b": (1, 12, [7, 8, 2])})
    both, alone = (read(each, endowment=20).panel for each in ([early, final][::order], final))
    pd.testing.assert_frame_equal(both.to_frame(), alone.to_frame())


def test_a_round_of_zeros_is_never_mended_at_another_sessions_cost():
    stopped = export(dict.fromkeys("abc", (2, 12, [5, 9, 0])))
    played = export(dict.fromkeys("def", (2, 12, [5, 9, 3]))).assign(**{"session.code": "t"})
    assert "give --rounds 1:2" in read(stopped, endowment=20).report.warnings[0]
    (warning,) = read([stopped, played], endowment=20).report.warnings
    assert "round 3 of session s" in warning
    assert "--rounds" not in warning


def test_whoever_is_left_after_an_exclusion_is_not_everybody():
    people = dict.fromkeys("abc", (2, 12, [5, 9, 3])) | {"d": (2, 12, [5, 0, 3])}
    assert not read(export(people), endowment=20, exclude="participant.code=a,b,c").report.warnings
    people = dict.fromkeys("abc", (2, 12, [5, 9])) | dict.fromkeys("vw", (1, 12, [0, 0]))
    assert not read(export(people), endowment=20, exclude="participant.code=v,w").report.warnings


def write_session(path, stamp, treatments=(1,), **shared):
    """Two subjects for two periods, in z-Tree's layout, with a questionnaire after the end."""
    lines = []
    for treatment in treatments:
        for period in (1, 2):
            rows = [
                ["globals", "Period", "NumPeriods", *shared],
                ["globals", period, 2, *(each[treatment] for each in shared.values())],
                ["subjects", "Period", "Subject", "Group", "Beitrag", "Größe"],
                *(
                    ["subjects", period, subject, 1, subject + period + treatment, "-"]
                    for subject in (1, 2)
                ),
                ["contracts", "Period", "Words"],
                ["contracts", period, '"give all'],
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


def test_a_ztree_global_is_read_on_request_and_is_not_the_count_of_treatments(tmp_path):
    shared = {"Treatment": {1: "punish", 2: "plain"}, "Endowment": {1: 10, 2: 20}}
    path = write_session(tmp_path / "a.xls", "a", (1, 2), **shared)
    options = {"contribution": "Beitrag", "phase": "treatment", "keep": "treatment"}
    panel, _, kept_as, *_ = read(path, endowment="Endowment", **options)
    assert list(panel.phase) == ["1", "2"] * 2
    assert list(panel.first(kept_as["treatment"])) == ["punish", "plain"] * 2
    assert list(panel.first("own")[:2]) == [3 / 10, 4 / 20]
    with pytest.raises(DataError, match="endowment is not known"):
        read(path, **options)


@pytest.mark.parametrize(("cell", "edited"), [(b"Beitrag", b"Beitrag."), (b"\t-", b"\t-\t5")])
def test_an_edited_ztree_file_loses_no_round_in_silence(tmp_path, cell, edited):
    path = write_session(tmp_path / "a.xls", "a")
    path.write_bytes(path.read_bytes().replace(cell, edited, 1))
    with pytest.raises(DataError, match="as z-Tree wrote it"):
        read(path, contribution="Beitrag", endowment=10)


def test_a_ztree_restart_is_settled_for_each_file(tmp_path):
    paths = [write_session(tmp_path / f"{n}.xls", f"s{n}", (1, n)) for n in (2, 3)]
    options = {"contribution": "Beitrag", "endowment": 10}
    with pytest.raises(DataError, match=r"3\.xls has no Beitrag in treatment 2.*-treatment 2,3"):
        read(paths, ztree_treatment=2, **options)
    assert list(read(paths, ztree_treatment="2,3", **options).panel.own[::4]) == [0.4, 0.5]


PAIRS, CROSSED, PLACEHOLDER = [1, 1, 2, 2, 3, 3], [1, 2, 1, 2, 3, 3], [1] * 6


@pytest.mark.parametrize(
    ("matchings", "chosen", "units"),
    [
        ([CROSSED, PAIRS], 2, [0, 0, 0, 0, 1, 1]),
        ([PAIRS, CROSSED], 1, [0, 0, 1, 1, 2, 2]),
        ([PAIRS, PAIRS[::-1], PAIRS], 3, [0, 0, 1, 1, 2, 2]),
        ([PLACEHOLDER, PAIRS], 2, [0, 0, 1, 1, 2, 2]),
    ],
)
@pytest.mark.parametrize("quizzes", [0, 1])
def test_who_met_in_an_earlier_ztree_treatment_is_not_independent(
    tmp_path, matchings, chosen, units, quizzes
):
    lines, chosen = [], chosen + quizzes
    for treatment, groups in enumerate(matchings, start=1 + quizzes):
        lines.append(f"a\t{treatment}\tsubjects\tPeriod\tSubject\tGroup\tContribution\tPart")
        lines += [
            f"a\t{treatment}\tsubjects\t1\t{i}\t{g}\t5\t{treatment}"
            for i, g in enumerate(groups, 1)
        ]
    (path := tmp_path / "a.xls").write_text("\n".join(lines))
    for options in (
        {"ztree_treatment": chosen},
        {"where": f"treatment={chosen}"},
        {"where": f"Part={chosen}"},
        {"phase": "treatment", "where": f"treatment={chosen}"},
    ):
        assert list(read(path, endowment=10, **options).panel.units) == units


def session_of(path, *treatments):
    """Six subjects. Each treatment gives its variables, by subject or for all, and its `globals`."""
    lines = []
    for number, variables in enumerate(treatments, start=1):
        own = {"Subject": range(1, 7), "Group": PAIRS} | variables
        shared, periods = own.pop("globals", {}), own.pop("periods", 2)
        for period in range(1, periods + 1):
            for name, table in [
                ("globals", pd.DataFrame([shared])),
                ("subjects", pd.DataFrame(own)),
            ]:
                rows = [["Period", *table], *([period, *row] for row in table.to_numpy())]
                lines += ["\t".join(map(str, [path.stem, number, name, *row])) for row in rows]
    path.write_text("\n".join(lines))
    return path


GAME = {"Contribution": 5}


@pytest.mark.parametrize("chosen", [None, 2])
def test_a_ztree_quiz_and_strategy_table_go_with_the_person(tmp_path, chosen):
    quiz = {"Failed": [0, 1, 0, 0, 0, 0], "cc[0]": 0, "cc[1]": range(6), "cc[2]": 9, "periods": 1}
    path, options = session_of(tmp_path / "a.xls", quiz, GAME), {"ztree_treatment": chosen}
    panel = read(path, endowment=10, exclude="failed=1", strategy="cc", **options).panel
    assert list(panel.first("strategy1")) == [0, 2, 3, 4, 5]
    path = session_of(tmp_path / "b.xls", quiz, GAME, {"Failed": 1})
    with pytest.raises(DataError, match="Failed is only in other treatments"):
        read(path, endowment=10, exclude="failed=1", **options)


def test_a_strategy_table_is_found_in_another_otree_app():
    table = pd.read_csv(WIDE).assign(**{f"before.1.player.cc_{i}": 2 * i for i in range(3)})
    options = {"endowment": 20, "app": "public_goods"}
    assert set(read(table, strategy="cc", **options).panel.column("strategy2")) == {4}
    table = table.assign(**{f"after.1.player.cc_{i}": i for i in range(3)})
    with pytest.raises(DataError, match=r"could be before\.1\.player\.cc or after"):
        read(table, strategy="cc", **options)
    assert set(read(table, strategy="after.1.player.cc", **options).panel.column("strategy2")) == {
        2
    }


def test_a_variable_may_be_a_global_in_one_file_only(tmp_path):
    paths = [
        session_of(tmp_path / "a.xls", GAME | {"Treatment": 1}),
        session_of(tmp_path / "b.xls", GAME | {"globals": {"Treatment": 2}}),
    ]
    assert list(read(paths, endowment=10, keep="Treatment").panel.first("Treatment")) == [
        *"1" * 6,
        *"2" * 6,
    ]


def test_a_global_beside_a_variable_of_its_name_never_stands_in_for_it(tmp_path):
    shared = GAME | {"globals": {"Points": 7}}
    path = session_of(tmp_path / "a.xls", shared, shared | {"Points": 1})
    points = read(path, endowment=10, phase="treatment", punishment="Points").panel.first(
        "punishment"
    )
    np.testing.assert_array_equal(points, [np.nan, 1] * 6)


def test_ztree_phases_are_the_games_in_their_order_whatever_ran_between(tmp_path):
    later = {"Contribution": 8}
    paths = [
        session_of(tmp_path / "a.xls", GAME, later),
        session_of(tmp_path / "b.xls", {"periods": 1}, GAME, later),
    ]
    panel, report, *_ = read(paths, endowment=10, phase="treatment", keep="treatment")
    assert list(panel.first("treatment")) == list(panel.phase)
    assert {*zip(panel.phase, panel.first("own"), strict=True)} == {("1", 0.5), ("2", 0.8)}
    assert not report.warnings


def test_as_many_ztree_games_of_other_lengths_are_not_aligned_in_silence(tmp_path):
    paths = [
        session_of(tmp_path / "a.xls", GAME, GAME),
        session_of(tmp_path / "b.xls", {}, GAME | {"periods": 1}, GAME),
    ]
    assert "2 (1 periods)" in read(paths, endowment=10, phase="treatment").report.warnings[0]


def test_what_the_chosen_ztree_treatment_holds_is_not_taken_from_another(tmp_path):
    table = {f"cc[{i}]": 1 for i in range(3)}
    other = GAME | table | {"cc[3]": 1, "Punish": 0}
    path = session_of(tmp_path / "a.xls", other, GAME | table | {"globals": {"Punish": 1}})
    panel, _, kept_as, *_ = read(
        path, endowment=10, ztree_treatment=2, keep="Punish", strategy="cc"
    )
    assert set(panel.column(kept_as["Punish"])) == {"1"}
    assert "strategy3" not in panel.columns


def test_the_remedy_for_a_restart_among_ztree_phases_works(tmp_path):
    later = {"Contribution": 8}
    paths = [
        session_of(tmp_path / "a.xls", GAME, later),
        session_of(tmp_path / "b.xls", GAME | {"periods": 1}, GAME, later),
    ]
    assert "--phase file" in read(paths, endowment=10, phase="treatment").report.warnings[0]
    games = [read(paths, endowment=10, ztree_treatment=n).panel.to_frame() for n in ("1,2", "2,3")]
    panel = read(games, phase="file").panel
    assert (list(panel.first("own")), panel.units.max() + 1) == ([0.5, 0.8] * 12, 6)


def wide_export(**apps):
    """Six people. Each app has the name of its field, and its groups in each round."""
    table = {"participant.code": list("abcdef"), "session.code": "s"}
    for app, (field, rounds) in apps.items():
        for number, groups in enumerate(rounds, start=1):
            fields = {"group.id_in_subsession": groups, f"player.{field}": 5, "player.part": number}
            table |= {f"{app}.{number}.{name}": values for name, values in fields.items()}
    return pd.DataFrame(table)


@pytest.mark.parametrize(
    ("field", "groups", "units"),
    [("contribution", CROSSED, 2), ("answer", CROSSED, 3), ("contribution", PLACEHOLDER, 3)],
)
def test_who_played_in_an_earlier_otree_app_is_not_independent(field, groups, units):
    game, other = ("contribution", [PAIRS] * 2), (field, [groups] * 2)
    for table, expected in [
        (wide_export(a=other, b=game), units),
        (wide_export(b=game, a=other), 3),
    ]:
        panel = read(table, endowment=10, app="b").panel
        assert (panel.n_observations, panel.units.max() + 1) == (12, expected)


def test_an_earlier_otree_app_links_nobody_who_skipped_it_or_sat_in_another_session():
    game = ("contribution", [PAIRS] * 2)
    skipped = wide_export(a=("contribution", [CROSSED]), b=game).assign(
        **{"a.1.player.contribution": [5, 0, 0, 0, 0, 0]}
    )
    assert read(skipped, endowment=10, app="b").panel.units.max() + 1 == 3
    bare = wide_export(a=("contribution", [CROSSED]), b=game).rename(
        columns={"participant.code": "pid"}
    )
    files = [
        bare.drop(columns="session.code").assign(**{"participant.id_in_session": range(6)})
    ] * 2
    assert (
        read(files, endowment=10, app="b", participant="pid", session="file").panel.units.max() + 1
        == 4
    )


@pytest.mark.parametrize(("part", "units"), [(1, 3), (2, 2)])
def test_an_earlier_otree_app_leaves_the_order_of_the_parts(part, units):
    table = wide_export(a=("contribution", [PAIRS]), b=("contribution", [PAIRS, CROSSED]))
    assert read(table, endowment=10, app="b", where=f"part={part}").panel.units.max() + 1 == units


def test_a_real_ztree_file(need):
    folder = os.environ.get("PGGIRL_SAMPLES")
    need(folder, "PGGIRL_SAMPLES does not name a folder with a real z-Tree file")
    panel = read(Path(folder) / "221215_1449.xls").panel
    np.testing.assert_allclose(20 * panel.own[:5], [7, 11, 18, 3, 10])
    assert np.array_equal(panel.others[:5], panel.own[5:10])


def test_another_session_column_does_not_merge_the_groups_of_otree_sessions():
    first, second = (export(dict.fromkeys(each, (2, 12, [5, 9]))) for each in ("abc", "def"))
    both = pd.concat([first, second.assign(**{"session.code": "t"})]).assign(day=1)
    with pytest.raises(DataError, match=r"spans several values of session\.code"):
        read(both, endowment=20, session="day")
