import json

import pytest

from pggirl import PggirlError
from pggirl.replication.output import OutputFolder


def publish(folder, files, fail=None):
    output = OutputFolder(folder, "build")
    with output.opened():
        for name, text in files.items():
            (output.staging / name).parent.mkdir(exist_ok=True)
            (output.staging / name).write_text(text)
        if fail:
            raise fail
        return output.publish({})


def contents(folder):
    visible = (f for f in folder.rglob("*") if f.is_file() and not f.name.startswith("."))
    return {file.relative_to(folder).as_posix(): file.read_text() for file in visible}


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
