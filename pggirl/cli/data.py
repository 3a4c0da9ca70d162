"""`pggirl data` and `pggirl simulate`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from pggirl.cli.terminal import tell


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
    """List the published data sets, and which are here."""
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
    """Write a simulated panel. By default it has the design of the paper's Table S.1."""
    from pggirl.cli import panel_file
    from pggirl.data import simulator

    panel_file.require_free(out := out.expanduser(), simulated=True)
    panel = simulator.simulate(participants, rounds, seed=seed)
    panel_file.save(panel, out)
    tell(f"{panel!r}. Written to {out}.")
