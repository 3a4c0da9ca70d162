"""The process that kernels are forked from. It makes the chapters' imports, and runs no cell."""

import gc
import os
import signal
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any

from ipykernel.kernelapp import launch_new_instance
from numba.core.registry import cpu_target

import pggirl
import pggirl.replication.chapter


def serve(descriptor: int) -> None:
    """Import, and then start a kernel for each request that comes through this descriptor."""
    for name in dir(pggirl):
        getattr(pggirl, name)
    cpu_target.target_context.refresh()  # what numba imports as it loads its first function
    gc.freeze()  # or each fork copies the memory that its search for garbage touches
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # kernels that end leave no zombie
    with Connection(descriptor) as build:
        options, environment, folder = _forked_on_request(build)
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    os.environ.update(environment)
    os.chdir(folder)
    launch_new_instance(options)


def _forked_on_request(build: Connection) -> Any:
    """Returns only in a fork, with its request. The build is told the number of that process."""
    with suppress(EOFError, ConnectionError):
        while True:
            request = build.recv()
            if not (number := os.fork()):
                return request
            build.send(number)
    os.killpg(os.getpid(), signal.SIGKILL)  # the build was killed: its kernels must not outlive it
