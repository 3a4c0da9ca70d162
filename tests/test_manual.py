"""The manual's examples run, and its tables list what exists."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

from pggirl import read_panel
from pggirl.cli.shared_options import OPTIONS
from pggirl.data import registry
from pggirl.lab.settings import AnalysisSettings
from pggirl.replication.parameters import Parameters

ROOT = Path(__file__).parents[1]
EXAMPLE = re.compile(r"^```(python|sh)\n(.*?)^```", re.MULTILINE | re.DOTALL)
PAGES = [
    page for page in sorted((ROOT / "docs").glob("*.md")) if EXAMPLE.search(page.read_text("utf-8"))
]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch, load, invoke):
    if page.stem == "your-own-data":
        load("gaechter2017")
        shutil.copy(registry.entries()["gaechter2017"].file, tmp_path)
    for name in ("public_goods.csv", "page_times.csv"):
        shutil.copy(ROOT / "tests/fixtures/otree" / name, tmp_path)
    monkeypatch.chdir(tmp_path)
    names = {}
    for language, code in EXAMPLE.findall(page.read_text("utf-8")):
        if language == "sh":
            for command in code.replace("\\\n", "").splitlines():
                program, *arguments = shlex.split(command)
                status, _, messages = invoke(*arguments)
                assert (program, status) == ("pggirl", 0), messages
        else:
            exec(code, names)
    if "merged" in names:
        assert len(names["merged"]) == len(names["raw"])
        assert "1.58 tokens more than with cpp = 0 (95% interval 0.02 to 3.13" in repr(
            names["result"]
        )
    if page.stem == "recipes":
        # The bots have three zeros: timeouts in rounds 3 and 6, and a choice in round 9.
        chosen, whole = (read_panel(name).to_frame() for name in ("chosen.csv", "tidy.csv"))
        assert list(chosen.query("own == 0")["round"]) == [9]
        assert len(chosen.merge(whole)) == len(whole) - 2
        assert list(names["panel"].others[:2]) == [0.5, 0.5]
        assert float(names["panel"].column("points")[0]) == 5


def test_every_parameter_and_reader_option_is_listed():
    parameters, reading = (
        (ROOT / "docs" / name).read_text("utf-8") for name in ("parameters.md", "reading.md")
    )
    for name in {*Parameters.model_fields, *AnalysisSettings.model_fields}:
        assert f"`{name}`" in parameters
    for name in OPTIONS:
        assert f"`--{name.replace('_', '-')}" in reading
