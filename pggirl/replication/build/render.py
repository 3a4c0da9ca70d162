"""From executed notebooks to HTML."""

import base64
import shutil
import subprocess
import sys
from html import escape
from pathlib import Path
from subprocess import PIPE, STDOUT

import joblib
import nbformat
import yaml

from pggirl import __version__
from pggirl.charts import images
from pggirl.data.resources import ROOT
from pggirl.replication.build.execute import BuildError

# The process is short-lived, and would spend a sixth of its time on garbage, much of it at exit.
_JUPYTER_BOOK = (
    "import atexit, gc; gc.disable(); atexit.register(gc.freeze); "
    "from jupyter_book.cli.main import main; main()"
)


def render(book: Path, source: Path, banner: str, memory: joblib.Memory) -> None:
    """Gather the pages in `source`, and render them to `book/html` with warnings as errors."""
    notebooks, html = book / "notebooks", book / "html"
    # copyfile leaves permissions behind: the installed files may be read-only.
    for folder, target in [(ROOT / "book", source), (ROOT / "docs", source / "docs")]:
        for file in folder.rglob("*"):
            if file.suffix in (".md", ".css", ".js", ".svg", ".png"):
                copy = target / file.relative_to(folder)
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(file, copy)
    for file in [*notebooks.glob("*.ipynb"), ROOT / "_toc.yml"]:
        shutil.copyfile(file, source / file.name)
    (source / "_static" / "vega.js").touch()  # so that every page links to it
    config = yaml.safe_load((ROOT / "_config.yml").read_text("utf-8"))
    theme = config["sphinx"]["config"]["html_theme_options"]
    theme |= {"announcement": f"<b>{escape(banner)}</b>", "extra_footer": f"pggirl {__version__}"}
    (source / "_config.yml").write_text(yaml.safe_dump(config), "utf-8")

    options = ["build", ".", "--warningiserror", "--keep-going", "--nitpick", "--quiet"]
    command = [sys.executable, "-P", "-c", _JUPYTER_BOOK, *options]
    with subprocess.Popen(
        command, cwd=source, stdout=PIPE, stderr=STDOUT, errors="replace"
    ) as sphinx:
        try:
            # This takes seconds, while Sphinx leaves a core idle.
            vega = memory.cache(images.javascript)()
            said = sphinx.communicate()[0]
        finally:
            sphinx.kill()
    if sphinx.returncode:
        raise BuildError(f"Jupyter Book failed.\n{said}")
    (source / "_build" / "html").rename(html)
    for name in ("figures", "results"):  # so that the site can be published alone
        shutil.copytree(book / name, html / name)
    (html / "_static" / "vega.js").write_text(vega, "utf-8")
    for notebook in notebooks.glob("*.ipynb"):
        _offer_download(html / f"{notebook.stem}.html", notebook)


def _offer_download(page: Path, file: Path) -> None:
    """Put the notebook, ready to run, into its link. From a file, a browser shows a linked one."""
    notebook = nbformat.read(file, 4)
    for cell in notebook.cells:
        cell.update({"outputs": [], "execution_count": None} if cell.cell_type == "code" else {})
    data = base64.b64encode(nbformat.writes(notebook).encode()).decode()
    link = f'download="{file.name}" href="data:application/x-ipynb+json;base64,{data}"'
    text = page.read_text("utf-8").replace(f'href="_sources/{file.name}" target="_blank"', link)
    page.write_text(text, "utf-8")
