"""The one file that `tidy` or `simulate` writes."""

import shutil
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from pggirl.cli.terminal import tell
from pggirl.core import Panel, PggirlError
from pggirl.data.writers import WriteError, checksum, replacing, write_panel
from pggirl.report.output import free_name, protect_inputs

_OTHER_FORMATS = {".xlsx", ".xls", ".ods", ".dta", ".sav", ".rds", ".rda", ".rdata", ".parquet"}
_COMPRESSED = {".gz", ".bz2", ".xz", ".zst", ".zip"}
_TIDY = b"participant,round,own,others"


def require_free(out: Path, inputs: Sequence[Path] = (), simulated: bool = False) -> None:
    """Refuse to replace an input, or anything but an earlier panel of the same kind."""
    protect_inputs(inputs, [out])
    if out.suffix.lower() in _OTHER_FORMATS | _COMPRESSED:
        plain = out.stem.removesuffix(".csv")
        raise PggirlError(f"The panel is written as CSV. Name the file {plain}.csv.")
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        lines = out.read_bytes().splitlines() if out.is_file() else []
    except OSError as error:
        raise WriteError.of(out, error.strerror) from None
    if lines and not (_is_simulated(lines) if simulated else lines[0].startswith(_TIDY)):
        kind = "simulated" if simulated else "tidy"
        raise PggirlError(f"{out} exists and is no {kind} panel. Choose another --out.")


def save(panel: Panel, out: Path) -> None:
    """Write the whole panel, or leave the file as it was. One that differs is kept."""
    copy = None
    try:
        with replacing(out) as draft:
            write_panel(panel, draft)
            if out.is_file() and out.stat().st_size and checksum(out) != checksum(draft):
                out.open("ab").close()  # no copy of a read-only file, which will stay
                shutil.copy2(out, copy := free_name(out))
    except WriteError:
        if copy:
            copy.unlink(missing_ok=True)
        raise
    if copy:
        tell(f"{out} had other contents, and is now {copy}.")


def show(panel: Panel) -> None:
    """Print the panel."""
    try:
        write_panel(panel, sys.stdout)
        sys.stdout.flush()
    except BrokenPipeError:
        raise  # as after `| head`, which typer ends quietly
    except OSError as error:
        with suppress(OSError):
            sys.stdout.close()  # or Python tries again as it exits
        raise WriteError.of("the output", error.strerror) from None


def _is_simulated(lines: list[bytes]) -> bool:
    """With a row or a column added by hand, it is the user's."""
    marked = all(b",true," in line.lower() for line in lines[1:])
    return marked and lines[0].endswith(b",simulated,true_type,true_intention")
