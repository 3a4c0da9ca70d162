"""Every place that names the version, or the supported Pythons, agrees with the package."""

import re
import tomllib
from pathlib import Path

import yaml

import pggirl


def text(name):
    return (Path(__file__).parents[1] / name).read_text("utf-8")


def test_the_citation_and_the_changelog_have_the_version_of_the_package():
    assert yaml.safe_load(text("CITATION.cff"))["version"] == pggirl.__version__
    assert re.search(r"^## (.*)", text("CHANGELOG.md"), re.MULTILINE)[1] == pggirl.__version__


def test_the_supported_pythons_are_those_of_the_metadata():
    required = tomllib.loads(text("pyproject.toml"))["project"]["requires-python"]
    first, beyond = map(int, re.fullmatch(r">=3\.(\d+),<3\.(\d+)", required).groups())
    ends = [f"3.{first}", f"3.{beyond - 1}"]
    for name in ("README.md", "CHANGELOG.md", "reproduce.sh"):
        assert set(re.findall(r"Python (3\.\d+) to (3\.\d+)", text(name))) == {tuple(ends)}
    workflow = yaml.safe_load(text(".github/workflows/book.yml"))
    assert workflow["jobs"]["install"]["strategy"]["matrix"]["python"] == ends
