"""`pggirl data` and `pggirl simulate`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from pggirl.cli.terminal import tell
from pggirl.core.errors import PggirlError

_OTHER_FORMATS = {".xlsx", ".xls", ".dta", ".parquet"}
_SIMULATED_HEADER = b",simulated,true_type,"


def download_all() -> None:
    """Fetch every published file that is not here yet."""
    from pggirl.data.registry import entries

    for entry in entries().values():
        if entry.status == "missing":
            tell(f"Downloading {entry.name}")
        entry.download()


def data(
    download: Annotated[bool, Option("--download", help="Fetch what is missing.")] = False,
) -> None:
    """List the published data sets, and whether each is on this computer."""
    from pggirl.data.registry import data_folder, entries

    if download:
        download_all()
    print(f"Data folder: {data_folder()} (set PGGIRL_DATA to change it)")
    for entry in entries().values():
        print(f"\n{entry.name}: {entry.status}\n  {entry.title}")
        print(f"  {entry.credit}; {entry.licence}\n  {entry.url}")
    for entry in entries().values():
        if entry.status == "corrupt":
            entry.verified_file()
    if any(entry.status == "missing" for entry in entries().values()):
        print("\nRun `pggirl data --download` to fetch what is missing.")


def simulate(
    out: Annotated[Path, Option(metavar="FILE", help="The CSV file to write.")],
    participants: Annotated[
        int | None, Option(min=1, help="400 if only --rounds is given.")
    ] = None,
    rounds: Annotated[int | None, Option(min=1, help="10 if only --participants is given.")] = None,
    seed: Annotated[int, Option(min=0)] = 0,
) -> None:
    """Write a simulated panel; by default with the design of the paper's Table S.1."""
    from pggirl.data import simulator
    from pggirl.data.writers import write_panel

    if out.suffix.lower() in _OTHER_FORMATS:
        raise PggirlError(f"simulate writes CSV. Name the file {out.stem}.csv.")
    panel = simulator.simulate(participants, rounds, seed=seed)
    try:
        if _holds_other_data(out):
            raise PggirlError(f"{out} exists and is no simulated panel. Choose another --out.")
        out.parent.mkdir(parents=True, exist_ok=True)
        write_panel(panel, out)
    except OSError as error:
        raise PggirlError(f"Cannot write {out} ({error.strerror}). Choose another --out.") from None
    tell(f"{panel!r}. Written to {out}.")


def _holds_other_data(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        header = file.readline()
    return bool(header) and _SIMULATED_HEADER not in header
