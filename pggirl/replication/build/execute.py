"""Run chapters as notebooks, several at a time."""

import logging
import re
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path
from threading import Event
from typing import Any

import jupytext
import nbformat
import papermill
from jupyter_client.manager import KernelManager

from pggirl.core import errors
from pggirl.replication import contents
from pggirl.replication.build.kernels import Kernels, kill

# Called with a task's name, the steps done and the steps in all.
Progress = Callable[[str, int, int], None]
_METADATA = {
    "kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"},
    "language_info": {"name": "python"},
}
_DECLARATION = re.compile(r"^(\w+) = (.+?)(  # .*)?$", re.MULTILINE)


class BuildError(RuntimeError):
    """A failure that is not the user's mistake."""


def notebook_of(chapter: str, values: Mapping[str, Any]) -> Any:
    """The chapter, with those of `values` that it declares written into its cell of parameters."""

    def declared(line: re.Match[str]) -> str:
        return f"{line[1]} = {values[line[1]]!r}{line[3] or ''}" if line[1] in values else line[0]

    notebook = jupytext.read(contents.source_of(chapter), fmt="py:percent")
    notebook.metadata = nbformat.from_dict(_METADATA)
    for cell in notebook.cells:
        if "parameters" in cell.metadata.get("tags", []):
            cell.source = _DECLARATION.sub(declared, cell.source)
    return notebook


class Runner:
    """Executes chapters into one folder."""

    def __init__(
        self, folder: Path, kernels: Kernels, environment: dict[str, str], progress: Progress
    ) -> None:
        self.folder, self.progress = folder, progress
        self.kernels, self.environment = kernels, environment
        self.warnings = kernels.wait()
        self._started: list[KernelManager] = []
        self._cancelled = False
        logging.getLogger("papermill").setLevel(logging.CRITICAL)

    def run(self, notebooks: Mapping[str, Any], n_jobs: int) -> None:
        """Execute the chapters. The first failure, or an interrupt, stops them all."""
        # The pool would not wait for a thread that an interrupt caught while it was being started.
        all_started = Event()

        def execute(name: str, notebook: Any) -> None:
            all_started.wait()
            if not self._cancelled:
                self._execute(name, notebook)

        with ThreadPoolExecutor(n_jobs) as pool:
            try:
                pending = {pool.submit(execute, *each) for each in notebooks.items()}
                all_started.set()
                while pending:  # a wait without end would miss a signal that another thread gets
                    done, pending = wait(pending, timeout=0.1)
                    for future in done:
                        future.result()
            except BaseException:
                self._cancelled = True
                all_started.set()
                pool.shutdown(wait=False, cancel_futures=True)
                for kernel in self._started:
                    kill(kernel)
                raise

    def skip(self, name: str) -> None:
        """Write a page that says that the chapter was not run."""
        text = f"# {contents.title_of(name)}\n\nThis chapter was not run. Add `--chapter {name}`."
        self._save(name, [nbformat.v4.new_markdown_cell(text)])

    def _execute(self, name: str, notebook: Any) -> None:
        n_cells, file = len(notebook.cells) + 1, self.folder / f"{name}.ipynb"

        def on_cell_start(cell: Any, cell_index: int) -> None:
            if self._cancelled:
                raise BuildError("cancelled")
            self.progress(name, cell_index, n_cells)

        kernel = self.kernels.new(self.environment)
        self._started.append(kernel)
        self.progress(name, 0, n_cells)
        try:
            done = papermill.execute_notebook(
                notebook,
                None,
                kernel_name="python3",
                progress_bar=False,
                start_timeout=300,
                km=kernel,
                resources={"metadata": {"path": str(file.parent)}},
                on_cell_start=on_cell_start,
            )
        except papermill.PapermillExecutionError as error:
            if issubclass(getattr(errors, error.ename, Exception), errors.PggirlError):
                raise errors.PggirlError(f"Chapter {name}: {error.evalue}") from None
            trace = re.sub(r"\x1b\[[\d;]*m", "", "\n".join(error.traceback))
            raise BuildError(f"Chapter {name} failed.\n{trace}") from None
        except (RuntimeError, EOFError, ConnectionError) as error:
            raise BuildError(
                f"Chapter {name} lost its kernel: {error!r}. If memory ran out, try --jobs 1."
            ) from None
        finally:
            kill(kernel)
        self._save(name, done.cells)
        self.progress(name, n_cells, n_cells)

    def _save(self, name: str, cells: list[Any]) -> None:
        """Save without timestamps or paths, since notebooks are published with the book."""
        stopped = False
        for number, cell in enumerate(cells):
            tags = [*cell.metadata.get("tags", []), *["remove-cell"] * stopped]
            cell.id, cell.metadata = f"cell-{number}", {"tags": tags} if tags else {}
            for output in list(cell.get("outputs", [])):
                if output.get("name") == "stderr":
                    self.warnings.append(f"Chapter {name}: {output.text.strip()}")
                # The only error that gets here is that of a chapter which does not apply.
                stopped |= output.output_type == "error"
                if output.get("name") == "stderr" or output.output_type == "error":
                    cell.outputs.remove(output)
        notebook = nbformat.v4.new_notebook(cells=nbformat.from_dict(cells), metadata=_METADATA)
        nbformat.write(notebook, self.folder / f"{name}.ipynb")
