"""`pggirl analyze` and `pggirl tidy`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from pggirl.cli.shared_options import Scheduler, with_reader_options
from pggirl.cli.terminal import progress_bars, tell, tell_reading

Files = Annotated[
    list[Path],
    Argument(metavar="FILE...", help="CSV, Excel, Stata, SPSS, R, Parquet, oTree or z-Tree."),
]


@with_reader_options
def analyze(
    files: Files,
    out: Annotated[Path, Option(metavar="DIR", help="Where the report and tables go.")],
    by: Annotated[
        str | None, Option(metavar="COL", help="Compare the treatments in this column.")
    ] = None,
    compare_with: Annotated[
        str | None, Option(metavar="COL", help="Cross the clusters with types that you have.")
    ] = None,
    parameter: Annotated[
        list[str] | None,
        Option(
            "--parameter", "-p", metavar="NAME=VALUE", help="Such as n_clusters=4 or channels=own."
        ),
    ] = None,
    scheduler: Scheduler = None,
    **reader_options: Any,
) -> None:
    """From a lab export to clusters, intentions and a report."""
    from pggirl.replication.parameters import AnalysisSettings

    settings = AnalysisSettings.from_pairs(parameter or [])
    tell("Reading the data")

    from pggirl.lab.request import Request

    request = Request(files, settings, by, compare_with, **reader_options)
    tell_reading(request.reading.report)

    from pggirl.core.parallel import cluster
    from pggirl.lab.run import run

    with cluster(scheduler), progress_bars() as progress:
        notes, renamed = run(request, out, progress)
    for note in notes:
        tell(note)
    if renamed:
        tell(
            f"Your own or edited files were in the way, and are now: {', '.join(map(str, renamed))}"
        )
    tell(f"Open {out.absolute() / 'report.html'}")


@with_reader_options
def tidy(
    files: Files,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="The CSV file to write; by default it is printed.")
    ] = None,
    **reader_options: Any,
) -> None:
    """Turn a lab export into participant,round,own,others, and say how it was read."""
    from pggirl.cli import panel_file
    from pggirl.data.reading.reader import read

    if out:
        panel_file.require_free(out, files)
    reading = read(files, **reader_options)
    tell_reading(reading.report)
    if out:
        panel_file.save(reading.panel, out)
        tell(f"Written to {out}.")
    else:
        panel_file.show(reading.panel)
