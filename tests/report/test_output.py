import errno
import json
import os
from itertools import count
from pathlib import Path

import pytest

from pggirl import PggirlError
from pggirl.replication.build.execute import BuildError
from pggirl.report.output import OutputFolder


def publish(folder, files, fail=None, inputs=()):
    output = OutputFolder(folder, "build", inputs)
    with output.opened():
        for name, text in files.items():
            (output.staging / name).parent.mkdir(exist_ok=True)
            (output.staging / name).write_text(text)
        if fail:
            raise fail
        return output.publish({})


def contents(folder):
    visible = (f for f in folder.rglob("*") if f.is_file() and not f.name.startswith("."))
    return {file.relative_to(folder).as_posix(): file.read_text("utf-8") for file in visible}


def test_stale_files_go_and_the_users_stay(tmp_path):
    publish(tmp_path, {"html/a": "1", "html/stale": "1", "html/edited": "1"})
    (tmp_path / "html/mine").write_text("mine")
    (tmp_path / "html/edited").write_text("edit")
    (tmp_path / "html/clash").write_text("mine too")
    assert len(publish(tmp_path, {"html/a": "2", "html/edited": "2", "html/clash": "2"})) == 2
    assert contents(tmp_path / "html") == {
        "a": "2",
        "edited": "2",
        "clash": "2",
        "mine": "mine",
        "edited.yours-1": "edit",
        "clash.yours-1": "mine too",
    }


@pytest.mark.parametrize("failure", [RuntimeError, KeyboardInterrupt])
def test_a_failure_changes_nothing(tmp_path, failure):
    publish(tmp_path, {"a": "1"})
    with pytest.raises(failure):
        publish(tmp_path, {"a": "2", "b": "2"}, failure)
    assert contents(tmp_path) == {"a": "1"}


def test_two_runs_cannot_share_a_folder(tmp_path):
    with OutputFolder(tmp_path, "build").opened(), pytest.raises(PggirlError, match="Another"):
        publish(tmp_path, {})


def test_a_newer_manifest_is_refused(tmp_path):
    (tmp_path / ".pggirl-build.json").write_text(json.dumps({"format": 99}))
    with pytest.raises(PggirlError, match="newer"):
        publish(tmp_path, {})


def everything(folder):
    return {f: f.is_file() and f.read_bytes() for f in folder.rglob("*") if f.suffix != ".lock"}


def test_a_failure_at_any_move_is_rolled_back(tmp_path, monkeypatch):
    publish(tmp_path, {"a": "1", "edited": "1", "old/stale": "1", "z": "1"})
    (tmp_path / "edited").write_text("mine")
    before, replace = everything(tmp_path), Path.replace
    new = {"a": "2", "edited": "2", "new/b": "2", "z": "2"}
    for failing in range(9):  # four files out, four in, and the manifest

        def locked(file, target, calls=count(), failing=failing):  # noqa: B008
            if next(calls) == failing:
                raise PermissionError(errno.EACCES, "In use by another process")
            return replace(file, target)

        monkeypatch.setattr(Path, "replace", locked)
        with pytest.raises(PggirlError, match=r"Cannot write .*In use.*close any program"):
            publish(tmp_path, new)
        assert everything(tmp_path) == before
    monkeypatch.undo()
    publish(tmp_path, new)
    assert contents(tmp_path) == new | {"edited.yours-1": "mine"}


FULL = OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


@pytest.mark.parametrize("failure", [FULL, BuildError(f"Chapter data failed.\nOSError: {FULL}")])
def test_a_full_disk_is_one_line(tmp_path, failure):
    publish(tmp_path, {"a": "1"})
    with pytest.raises(PggirlError, match=r"\ACannot write to .*Free some disk space.*\Z"):
        publish(tmp_path, {"a": "2"}, failure)
    assert contents(tmp_path) == {"a": "1"}


@pytest.mark.parametrize("name", ["replaced", "stale", "mine", ".pggirl-work/left"])
def test_an_input_stays_where_it_is(tmp_path, name):
    publish(tmp_path, {"replaced": "1", "stale": "1"})
    (tmp_path / ".pggirl-work").mkdir()
    for own in ("mine", ".pggirl-work/left"):
        (tmp_path / own).write_text("1")
    with pytest.raises(PggirlError, match="is an input"):
        publish(tmp_path, {"replaced": "2", "mine": "2"}, inputs=[tmp_path / name])
    assert (tmp_path / name).read_text("utf-8") == "1"


def test_an_edited_file_of_an_earlier_run_does_not_pass_for_a_new_one(tmp_path):
    publish(tmp_path, {"effects": "1"})
    (tmp_path / "effects").write_text("edit")
    assert publish(tmp_path, {"a": "2"}) == [tmp_path / "effects.yours-1"]
    assert contents(tmp_path) == {"a": "2", "effects.yours-1": "edit"}


@pytest.mark.skipif(os.name == "nt", reason="Symbolic links need privileges on Windows.")
def test_a_linked_folder_is_kept_up_like_any_other(tmp_path):
    (out := tmp_path / "out").mkdir(), (paper := tmp_path / "paper").mkdir()
    (out / "tables").symlink_to(paper)
    publish(out, {"tables/a": "1", "tables/stale": "1"})
    assert (publish(out, {"tables/a": "2"}), contents(paper)) == ([], {"a": "2"})


def test_a_manifest_cannot_name_files_elsewhere(tmp_path):
    (mine := tmp_path / "mine").write_text("mine")
    record = {"format": 1, "settings": {}, "files": {"../mine": "", str(mine): ""}}
    (tmp_path / "out").mkdir()
    (tmp_path / "out/.pggirl-build.json").write_text(json.dumps(record))
    assert (publish(tmp_path / "out", {}), contents(tmp_path)) == ([], {"mine": "mine"})
