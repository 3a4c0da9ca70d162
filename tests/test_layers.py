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
    whole_package = {"pggirl", "__version__"} if folder in ("report", "lab", "cli") else set()
    assert imported
    assert imported <= {folder, *ALLOWED[folder], *whole_package}


def test_every_public_name_exists_and_is_documented():
    manual = (Path(__file__).parents[1] / "docs" / "api.md").read_text("utf-8")
    for name in pggirl.__all__:
        assert getattr(pggirl, name).__doc__
        assert f"`{name}" in manual
