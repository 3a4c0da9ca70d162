"""Jupyter kernels that chapters take turns in, since starting one costs seconds of imports."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from jupyter_client.kernelspec import KernelSpec
from jupyter_client.manager import KernelManager

from pggirl.core.garbage import COLLECT_RARELY

_COMMAND = [
    *(sys.executable, "-P", "-m", "ipykernel_launcher", "-f", "{connection_file}"),
    *("--log-level=CRITICAL", "--HistoryManager.enabled=False"),
    f"--IPKernelApp.exec_lines={COLLECT_RARELY}",
]


class KernelPool:
    """Kernels of this interpreter, whatever the user has registered as `python3`."""

    def __init__(self, environment: dict[str, str]) -> None:
        self.environment = environment
        self._all: list[KernelManager] = []
        self._idle: list[KernelManager] = []
        self._lock = threading.Lock()

    @contextmanager
    def borrowed(self) -> Iterator[KernelManager]:
        """An idle kernel, or a new one that starts when it is first used."""
        with self._lock:
            if not self._idle:
                manager = KernelManager(
                    client_class="jupyter_client.asynchronous.AsyncKernelClient"
                )
                manager._kernel_spec = KernelSpec(argv=_COMMAND, env=self.environment)
                self._all.append(manager)
                self._idle.append(manager)
            manager = self._idle.pop()
        yield manager
        self._idle.append(manager)

    def kill(self) -> None:
        """Stop every kernel at once, even in the middle of a computation."""
        for manager in self._all:
            if process := getattr(manager.provisioner, "process", None):
                process.kill()
                process.wait()
            manager.cleanup_connection_file()
