"""Run chapters as notebooks, several at a time."""

import logging
import re
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from itertools import count
from pathlib import Path
from typing import Any

import jupytext
import nbformat
import papermill

from pggirl.core import errors
from pggirl.replication import chapters
from pggirl.replication.build.kernels import KernelPool
from pggirl.replication.page import ChapterEnds

# Called with a task's name, the steps done and the steps in all.
Progress = Callable[[str, int, int], None]
_KERNELSPEC = {"name": "python3", "display_name": "Python 3", "language": "python"}
_FRESH_START = "%reset -f"


class BuildError(RuntimeError):
    """A failure that is not the user's mistake."""


class Runner:
    """Executes chapters into one folder, all with the same parameters."""

    def __init__(
        self, folder: Path, values: dict[str, Any], environment: dict[str, str], progress: Progress
    ) -> None:
        self.folder, self.values, self.progress = folder, values, progress
        self.warnings: list[str] = []
        self._cancelled = False
        self.kernels = KernelPool(environment)
        logging.getLogger("papermill").setLevel(logging.CRITICAL)

    def run(self, names: Sequence[str], n_jobs: int) -> None:
        """Execute the chapters. The first failure, or an interrupt, stops them all."""
        with ThreadPoolExecutor(n_jobs) as pool:
            try:
                for future in as_completed([pool.submit(self._execute, name) for name in names]):
                    future.result()
            except BaseException:
                self._cancelled = True
                pool.shutdown(wait=False, cancel_futures=True)
                self.kernels.kill()
                raise

    def skip(self, name: str) -> None:
        """Write a page that says that the chapter was not run."""
        text = f"# {chapters.title_of(name)}\n\nThis chapter was not run. Add `--chapter {name}`."
        self._save(name, nbformat.v4.new_notebook(cells=[nbformat.v4.new_markdown_cell(text)]))

    def _execute(self, name: str) -> None:
        notebook = jupytext.read(chapters.source_of(name), fmt="py:percent")
        notebook.metadata = {"kernelspec": _KERNELSPEC}
        notebook.cells.insert(0, nbformat.v4.new_code_cell(_FRESH_START))
        n_cells = len(notebook.cells) + 1

        def on_cell_start(cell: Any, cell_index: int) -> None:
            if self._cancelled:
                raise BuildError("cancelled")
            self.progress(name, cell_index, n_cells)

        self.progress(name, 0, n_cells)
        file = self.folder / f"{name}.ipynb"
        try:
            with self.kernels.borrowed() as kernel:
                papermill.execute_notebook(
                    notebook,
                    file,
                    request_save_on_cell_execute=False,
                    parameters=self.values,
                    kernel_name="python3",
                    progress_bar=False,
                    start_timeout=300,
                    km=kernel,
                    resources={"metadata": {"path": str(self.folder)}},
                    on_cell_start=on_cell_start,
                )
        except papermill.PapermillExecutionError as error:
            if issubclass(getattr(errors, error.ename, Exception), errors.PggirlError):
                raise errors.PggirlError(f"Chapter {name}: {error.evalue}") from None
            trace = re.sub(r"\x1b\[[\d;]*m", "", "\n".join(error.traceback))
            if error.ename != ChapterEnds.__name__:
                raise BuildError(f"Chapter {name} failed.\n{trace}") from None
        self._save(name, _until_it_ends(nbformat.read(file, 4)))
        self.progress(name, n_cells, n_cells)

    def _save(self, name: str, notebook: Any) -> None:
        """Save without timestamps or paths, since notebooks are published with the book."""
        notebook.metadata = {"kernelspec": _KERNELSPEC, "language_info": {"name": "python"}}
        cells = [
            c
            for c in notebook.cells
            if c.source != _FRESH_START and "parameters" not in c.metadata.get("tags", [])
        ]
        counts = count(1)
        for number, cell in enumerate(cells):
            tags = cell.metadata.get("tags", [])
            if "injected-parameters" in tags:
                tags = ["parameters", "remove-cell"]
            cell.id, cell.metadata = f"cell-{number}", {"tags": tags} if tags else {}
            if cell.cell_type == "code":
                cell.execution_count = next(counts)
            for output in list(cell.get("outputs", [])):
                if "execution_count" in output:
                    output.execution_count = cell.execution_count
                if output.get("name") == "stderr":
                    self.warnings.append(f"Chapter {name}: {output.text.strip()}")
                    cell.outputs.remove(output)
        notebook.cells = cells
        nbformat.write(nbformat.from_dict(notebook), self.folder / f"{name}.ipynb")


def _until_it_ends(notebook: Any) -> Any:
    """Drop what follows `ChapterEnds`, with the error itself and papermill's markers of it."""
    cells = []
    for cell in notebook.cells:
        if "papermill-error-cell-tag" not in cell.metadata.get("tags", []):
            cells.append(cell)
        if any(output.output_type == "error" for output in cell.get("outputs", [])):
            cell.outputs = [output for output in cell.outputs if output.output_type != "error"]
            break
    notebook.cells = cells
    return notebook
