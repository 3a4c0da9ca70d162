"""From executed notebooks to HTML."""

import shutil
import subprocess
import sys
from html import escape
from pathlib import Path

import yaml

from pggirl.charts import embed
from pggirl.core.resources import ROOT
from pggirl.replication.build.execute import BuildError

_JUPYTER_BOOK = "from jupyter_book.cli.main import main; main()"


def render(notebooks: Path, source: Path, html: Path, banner: str) -> None:
    """Gather the pages in `source`, and render them to `html` with warnings as errors."""
    # copyfile leaves permissions behind: the installed files may be read-only.
    for folder, target in [(ROOT / "book", source), (ROOT / "docs", source / "docs")]:
        for file in folder.rglob("*"):
            if file.suffix in (".md", ".css", ".js", ".svg", ".png"):
                copy = target / file.relative_to(folder)
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(file, copy)
    for file in [*notebooks.glob("*.ipynb"), ROOT / "_toc.yml"]:
        shutil.copyfile(file, source / file.name)
    (source / "_static" / "vega.js").write_text(embed.javascript(), "utf-8")
    config = yaml.safe_load((ROOT / "_config.yml").read_text("utf-8"))
    config["sphinx"]["config"]["html_theme_options"]["announcement"] = f"<b>{escape(banner)}</b>"
    (source / "_config.yml").write_text(yaml.safe_dump(config), "utf-8")

    options = ["build", ".", "--warningiserror", "--keep-going", "--nitpick", "--quiet"]
    done = subprocess.run(
        [sys.executable, "-P", "-c", _JUPYTER_BOOK, *options],
        cwd=source,
        capture_output=True,
        text=True,
    )
    if done.returncode:
        raise BuildError(f"Jupyter Book failed.\n{done.stdout}{done.stderr}")
    (source / "_build" / "html").rename(html)
