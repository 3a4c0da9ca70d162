import ast
from pathlib import Path

import pytest

import pggirl

LAYERS = ["core", "data", "methods", "charts", "replication", "lab", "cli"]
PACKAGE = Path(pggirl.__file__).parent
# Methods know nothing of files, and charts nothing of files or fitting.
ALLOWED = {layer: set(LAYERS[: i + 1]) for i, layer in enumerate(LAYERS)} | {
    "methods": {"core", "methods"},
    "charts": {"core", "charts"},
}


@pytest.mark.parametrize("layer", LAYERS)
def test_imports_point_down(layer):
    imported = {
        node.module.split(".")[1]
        for file in (PACKAGE / layer).rglob("*.py")
        for node in ast.walk(ast.parse(file.read_text("utf-8")))
        if isinstance(node, ast.ImportFrom) and node.module.startswith("pggirl.")
    }
    assert imported
    assert imported <= ALLOWED[layer]


def test_every_public_name_exists_and_is_documented():
    manual = (Path(__file__).parents[1] / "docs" / "api.md").read_text("utf-8")
    for name in pggirl.__all__:
        assert getattr(pggirl, name).__doc__
        assert f"`{name}" in manual
