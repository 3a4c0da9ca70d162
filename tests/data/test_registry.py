import hashlib
import os
import stat
import threading
from dataclasses import replace
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from types import SimpleNamespace

import numpy as np
import pytest

from pggirl import DataError
from pggirl.data import hausladen, registry
from pggirl.lab.outcomes import starters

CONTENT = b"uid,period,contr_nrmd,contr_oth_nrmd\n0,1,0.5,0.25\n"
PRINTED_DIGIT = 5e-4
ROUNDING = 1e-9


class Handler(SimpleHTTPRequestHandler):
    """Fails in each of the ways in `faults`, and then serves the file."""

    faults = ()

    def do_GET(self):
        if not self.faults:
            return super().do_GET()
        if (fault := self.faults.pop()) == "busy":
            self.send_error(503)
        elif fault == "cut short":
            self.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n" + CONTENT[:9])


@pytest.fixture
def served(tmp_path, monkeypatch):
    """A registry entry, and the file that a loopback server offers for it."""
    entry = replace(
        registry.entries()[registry.PAPER_DATA], sha256=hashlib.sha256(CONTENT).hexdigest()
    )
    file = tmp_path / "site" / "any" / "panel.csv"
    file.parent.mkdir(parents=True)
    file.write_bytes(CONTENT)
    handler = partial(Handler, directory=tmp_path / "site")
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        entry = replace(entry, url=f"http://127.0.0.1:{server.server_port}/any/panel.csv")
        monkeypatch.setattr(registry, "entries", lambda: {entry.name: entry})
        monkeypatch.setenv("PGGIRL_DATA", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr("pooch.core.time", SimpleNamespace(sleep=lambda _: None))
        yield entry, file
        server.shutdown()


def test_download_command_fetches_and_lists(served, invoke):
    entry, _ = served
    assert "missing" in invoke("data")[1]
    status, listing, _ = invoke("data", "--download")
    assert status == 0
    assert f"{entry.name}: present" in listing
    assert entry.file.read_bytes() == CONTENT


def test_a_download_is_tried_again(served, monkeypatch):
    entry, _ = served
    monkeypatch.setattr(Handler, "faults", ["busy", "cut short", "hung up"])
    entry.download()
    assert not Handler.faults
    assert [file.read_bytes() for file in entry.file.parent.iterdir()] == [CONTENT]


@pytest.mark.skipif(os.name == "nt", reason="needs a umask")
@pytest.mark.parametrize(("umask", "mode"), [(0o022, 0o644), (0o007, 0o660)])
def test_colleagues_can_read_a_download(served, umask, mode):
    entry, _ = served
    before = os.umask(umask)
    try:
        entry.download()
    finally:
        os.umask(before)
    assert stat.S_IMODE(entry.file.stat().st_mode) == mode


def test_a_file_that_may_not_be_read_is_explained(served, monkeypatch):
    def refuse(_):
        raise PermissionError

    entry, _ = served
    entry.download()
    monkeypatch.setattr("pggirl.data.registry.checksum", refuse)  # root could read any real file
    with pytest.raises(DataError, match=r"may not read.*chmod"):
        registry.load_published()


def test_a_data_folder_that_cannot_be_made_is_explained(served, monkeypatch):
    entry, file = served
    monkeypatch.setenv("PGGIRL_DATA", str(file / "data"))
    with pytest.raises(DataError, match="Set PGGIRL_DATA"):
        entry.download()


@pytest.mark.parametrize("damaged", [CONTENT[:-5], CONTENT.replace(b"5", b"6")])
def test_a_damaged_download_is_not_kept(served, damaged):
    entry, file = served
    file.write_bytes(damaged)
    with pytest.raises(DataError, match="checksum"):
        entry.download()
    assert not list(entry.file.parent.iterdir())


def test_a_failed_download_gives_the_address(served):
    entry, file = served
    file.unlink()
    with pytest.raises(DataError, match=r"Could not download.*yourself"):
        entry.download()


def test_a_corrupt_file_is_refused_and_left_alone(served):
    entry, _ = served
    entry.file.parent.mkdir(parents=True)
    entry.file.write_text("mine")
    for action in (entry.download, registry.load_published):
        with pytest.raises(DataError, match="corrupt"):
            action()
    assert entry.file.read_text("utf-8") == "mine"


def test_the_published_panel(published):
    assert (len(published), published.n_observations) == (362, 3620)
    assert list(starters(published)["count"]) == [57, 164, 141]
    means = published.grid(published.own).mean(axis=0)[[0, -1]]
    np.testing.assert_allclose(means, [0.616, 0.206], atol=PRINTED_DIGIT)
    assert published.others.mean() / published.own.mean() == pytest.approx(0.743, abs=PRINTED_DIGIT)


def test_corrected_others_are_the_mean_of_recovered_partners(published):
    complete = published.take(np.bincount(published.units)[published.units] == 4)
    frame = hausladen.corrected(complete).to_frame()
    partners = (frame.groupby(["group", "round"])["own"].transform("sum") - frame["own"]) / 3
    assert frame["group"].nunique() == 74
    np.testing.assert_allclose(frame["others"], partners, atol=ROUNDING)


def test_jonssons_control_arm(load):
    panel = load("jonsson2025")
    assert (len(panel), panel.units.max() + 1, set(panel.lengths)) == (160, 40, {20})
    assert panel.own.mean() == pytest.approx(0.604109375)


def test_alsobays_finishers(load):
    panel = load("alsobay2025")
    counts = [
        list(
            np.histogram(
                panel.lengths[panel.first("all_or_nothing") == binary], [5, 10, 15, 25, 31]
            )[0]
        )
        for binary in (False, True)
    ]
    assert counts == [[56, 115, 116, 141], [101, 31, 223, 67]]
    assert set(panel.own[panel.column("all_or_nothing")]) == {0, 1}
