"""The import contract."""

import ast
from pathlib import Path

import pytest

import pggirl

PACKAGE = Path(pggirl.__file__).parent
METHODS = ["core", "compiled", "warping", "clustering", "hiql", "baselines", "learning"]
SHARED = [*METHODS, "data", "beyond", "charts", "report"]
# What each folder may import, besides itself.
ALLOWED = {folder: METHODS[:place] for place, folder in enumerate(METHODS)} | {
    "data": ["core"],
    "charts": ["core"],
    "beyond": [*METHODS, "data"],
    "report": SHARED,
    "replication": SHARED,
    "lab": SHARED,
    "cli": [*SHARED, "replication", "lab"],
}
MOST_IMPORTS_IN_A_CHAPTER = 3
FOR_CHAPTERS = {"", "pggirl.charts", "pggirl.replication"}


def our_imports(file):
    """One list of dotted names for each statement that imports from pggirl."""
    for node in ast.walk(ast.parse(file.read_text("utf-8"))):
        if isinstance(node, ast.Import | ast.ImportFrom):
            start = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            names = [start + each.name for each in node.names]
            if ours := [name for name in names if name.split(".")[0] == "pggirl"]:
                yield ours


def test_every_folder_is_in_the_contract():
    assert {file.parent.name for file in PACKAGE.glob("*/__init__.py")} == set(ALLOWED)


@pytest.mark.parametrize("folder", ALLOWED)
def test_a_folder_imports_only_what_it_may(folder):
    files = (PACKAGE / folder).rglob("*.py")
    names = {name for file in files for statement in our_imports(file) for name in statement}
    imported = {[*name.split("."), "pggirl"][1] for name in names}
    whole_package = (
        {"pggirl", "__version__"} if folder in ("report", "replication", "lab", "cli") else set()
    )
    assert imported
    assert imported <= {folder, *ALLOWED[folder], *whole_package}


@pytest.mark.parametrize(
    "file", sorted(PACKAGE.parent.glob("book/*.py")), ids=lambda file: file.stem
)
def test_a_chapter_has_few_imports_and_no_deep_one(file):
    statements = list(our_imports(file))
    assert 1 <= len(statements) <= MOST_IMPORTS_IN_A_CHAPTER
    assert {names[0].rpartition(".")[0] for names in statements} <= FOR_CHAPTERS


def test_every_public_name_exists_and_is_documented():
    manual = (Path(__file__).parents[1] / "docs" / "api.md").read_text("utf-8")
    for name in pggirl.__all__:
        assert getattr(pggirl, name).__doc__
        assert f"`{name}" in manual
