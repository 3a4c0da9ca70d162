"""The process that kernels are forked from. It makes the chapters' imports, and runs no cell."""

import gc
import os
import signal
import warnings
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any

import numpy as np
import pandas as pd
from ipykernel.kernelapp import launch_new_instance
from numba.core.registry import cpu_target

import pggirl
import pggirl.replication


def serve(descriptor: int) -> None:
    """Import, and then start a kernel for each request that comes through this descriptor."""
    with Connection(descriptor) as build:
        options, environment, folder = _forked_on_request(build, _import_everything())
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    os.environ.update(environment)
    os.chdir(folder)
    np.random.seed()  # noqa: NPY002 - or all chapters would share the draws that they do not seed
    launch_new_instance(options)


def _import_everything() -> list[str]:
    """Returns the warnings, which no chapter will now see."""
    warned, show = [], warnings.showwarning
    warnings.showwarning = lambda message, *_: warned.append(f"On import: {message}")
    for package in (pggirl, pggirl.replication):
        for name in dir(package):
            with suppress(Exception):  # a chapter that needs it will report the fault
                getattr(package, name)
    warnings.showwarning = show
    cpu_target.target_context.refresh()  # what numba imports as it loads its first function
    pd.set_option("display.max_columns", 20)  # as in a notebook: pandas took us for a terminal
    gc.freeze()  # or each fork copies the memory that its search for garbage touches
    return warned


def _forked_on_request(build: Connection, warned: list[str]) -> Any:
    """Returns only in a fork, with its request. The build is told the number of that process."""
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # kernels that end leave no zombie
    with suppress(EOFError, ConnectionError):
        build.send(warned)
        while True:
            request = build.recv()
            if not (number := os.fork()):
                return request
            build.send(number)
    os.killpg(os.getpid(), signal.SIGKILL)  # the build was killed: its kernels must not outlive it
