"""The `pggirl` command. Commands import what they need when they run, so that help is instant."""

import gc
import io
import os
import signal
import sys

import typer

from pggirl import __version__
from pggirl.cli import book, data, lab
from pggirl.cli.garbage import RARE_COLLECTIONS
from pggirl.cli.terminal import complain
from pggirl.core import PggirlError

USER_MISTAKE = 2

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (book.build, lab.analyze, lab.power, lab.tidy, data.data, data.simulate):
    app.command()(command)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"pggirl {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: bool = typer.Option(
        False, "--version", callback=_show_version, is_eager=True, help="Show the version."
    ),
) -> None:
    """Behavioural types and latent intentions in repeated public goods games."""


def main() -> None:
    """Run the command. A user's mistake ends in a message and status 2, without a traceback."""
    # Being told to stop then cleans up just as Ctrl-C does.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    gc.set_threshold(RARE_COLLECTIONS)
    # Arrow's own allocator reserves a gigabyte at once, which counts against a cap on memory.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    # No command uses the threads of BLAS, which spin for a while after they start.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if isinstance(sys.stdout, io.TextIOWrapper):  # a code page may lack a letter of a name
        sys.stdout.reconfigure(encoding="utf-8")
    try:
        app(prog_name="pggirl")
    except PggirlError as error:
        complain(str(error))
        sys.exit(USER_MISTAKE)
    finally:
        gc.freeze()  # or the interpreter searches every module for garbage as it exits
