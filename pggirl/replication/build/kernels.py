"""A kernel for each chapter: in a shared one, an edit could change another chapter's results.

On Linux, kernels are forked from a process that has made the imports, which saves each of them
two seconds. Windows cannot fork, and on macOS it is not safe, so there each starts afresh.
"""

import gc
import os
import signal
import subprocess
import sys
from contextlib import suppress
from functools import cached_property
from multiprocessing.connection import Pipe
from threading import Lock
from typing import Any

import psutil
from jupyter_client.kernelspec import KernelSpec
from jupyter_client.manager import KernelManager
from jupyter_client.provisioning import LocalProvisioner

FORKS = sys.platform == "linux"
# A kernel looks for garbage as rarely as we do, and does without its debugger, which is slow to load.
_PRELUDE = "import gc, sys; gc.set_threshold{}; sys.modules['debugpy'] = None; "
_AFRESH = "from ipykernel.kernelapp import launch_new_instance; launch_new_instance()"
_TEMPLATE = "from pggirl.replication.build.template import serve; serve({})"
_OPTIONS = ["-f", "{connection_file}", "--log-level=CRITICAL", "--HistoryManager.enabled=False"]


class Kernels:
    """Makes kernels of `n_jobs` threads. Open it early: the imports then run beside other work."""

    def __init__(self, n_jobs: int) -> None:
        self.n_jobs = n_jobs
        self._limits = {
            "NUMBA_NUM_THREADS": str(n_jobs),
            # One thread each, so that sums come out the same for any number of jobs.
            "OMP_NUM_THREADS": "1",
            "OPENBLAS_NUM_THREADS": "1",
            "MALLOC_ARENA_MAX": "2",  # or glibc keeps freed memory for every thread
        }
        self._template = _Template(self._limits) if FORKS else None

    def __enter__(self) -> "Kernels":
        return self

    def __exit__(self, *_: object) -> None:
        if self._template:
            self._template.close()

    def wait(self) -> list[str]:
        """Wait until kernels can be made. Returns any warnings of the imports."""
        return [*self._template.warned] if self._template else []

    def new(self, environment: dict[str, str]) -> KernelManager:
        """A kernel that has yet to be started, with these variables added to ours."""
        kernel = KernelManager(client_class="jupyter_client.asynchronous.AsyncKernelClient")
        # Jupyter would take a dollar sign in a folder's name for a variable.
        literal = {name: value.replace("$", "$$") for name, value in environment.items()}
        spec = KernelSpec(argv=[*_python(_AFRESH), *_OPTIONS], env=self._limits | literal)
        kernel._kernel_spec = spec
        if self._template:
            kernel.provisioner = _Forking(template=self._template, kernel_spec=spec, parent=kernel)
        return kernel


def kill(kernel: KernelManager) -> None:
    """End the kernel at once, if it has started."""
    if process := getattr(kernel.provisioner, "process", None):
        with suppress(psutil.NoSuchProcess):
            process.kill()
            process.wait()
        kernel.cleanup_connection_file()


def _python(code: str) -> list[str]:
    """This interpreter, whatever the user has registered as python3."""
    return [sys.executable, "-P", "-c", _PRELUDE.format(gc.get_threshold()) + code]


class _Template:
    """Our end of the process in `template.py`."""

    def __init__(self, limits: dict[str, str]) -> None:
        self._pipe, theirs = Pipe()
        self._turn = Lock()
        with theirs:
            self._process = subprocess.Popen(
                _python(_TEMPLATE.format(theirs.fileno())),
                env=os.environ | limits,
                stdin=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                start_new_session=True,  # Ctrl-C is for us to handle
            )

    @cached_property
    def warned(self) -> list[str]:
        while not self._pipe.poll(0.1):
            pass  # a wait without end would miss a signal that another thread gets
        with suppress(EOFError):  # the first chapter will report that
            return self._pipe.recv()
        return []

    def fork(self, options: list[str], environment: dict[str, str], folder: str) -> "_Fork":
        with self._turn:
            self._pipe.send((options, environment, folder))
            return _Fork(self._pipe.recv())

    def close(self) -> None:
        os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()
        self._pipe.close()


class _Fork(psutil.Process):
    """The part of `subprocess.Popen` that Jupyter uses, for a process that is not our child."""

    stdin = stdout = stderr = None

    def poll(self) -> int | None:
        with suppress(psutil.NoSuchProcess):
            if self.status() != psutil.STATUS_ZOMBIE:
                return None
        return 1


class _Forking(LocalProvisioner):
    """Jupyter's way to launch a kernel, with a fork in place of a new interpreter."""

    def __init__(self, template: _Template, **traits: Any) -> None:
        super().__init__(**traits)
        self.template = template

    async def launch_kernel(self, cmd: list[str], **how: Any) -> Any:
        self.process = self.template.fork(cmd[cmd.index("-f") :], how["env"], how["cwd"])
        return self.connection_info
