"""`pggirl analyze`, `pggirl power` and `pggirl tidy`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from pggirl.cli.garbage import importing
from pggirl.cli.shared_options import Scheduler, Texts, with_reader_options
from pggirl.cli.terminal import progress_bars, tell, tell_reading
from pggirl.core import ParameterError

_FORMATS = "CSV, Excel, Stata, SPSS, R, Parquet, oTree or z-Tree."
Files = Annotated[list[Path], Argument(metavar="FILE", help=_FORMATS)]


@with_reader_options
def analyze(
    files: Files,
    out: Annotated[Path, Option(metavar="DIR", help="Where the report and tables go.")],
    by: Annotated[
        Texts, Option(metavar="COL[,COL]", help="Compare the treatments in these columns.")
    ] = None,
    reference: Annotated[
        Texts, Option(metavar="LEVEL[,LEVEL]", help="The control of each factor.")
    ] = None,
    outcome: Annotated[
        Texts, Option(metavar="COL[,COL]", help="Further numbers to compare.")
    ] = None,
    compare_with: Annotated[
        Texts, Option(metavar="COL", help="Cross our types with those that you have.")
    ] = None,
    parameter: Annotated[
        Texts,
        Option(
            "--parameter", "-p", metavar="NAME=VALUE", help="Such as n_clusters=4 or channels=own."
        ),
    ] = None,
    scheduler: Scheduler = None,
    **reader_options: Any,
) -> None:
    """From a lab export to treatment effects, types and a report."""
    from pggirl.charts.artist import Artist
    from pggirl.lab.settings import AnalysisSettings

    settings = AnalysisSettings.from_pairs(parameter or [])
    tell("Reading the data")
    artist = Artist()

    with importing():
        from pggirl.lab.request import Request

    request = Request(files, settings, by, compare_with, reference, outcome, **reader_options)
    tell_reading(request.report)

    with importing():
        from pggirl.beyond.scheduler import cluster
        from pggirl.lab.analysis import Analysis, output_folder

    output = output_folder(out, request)
    with cluster(scheduler), output.opened(), progress_bars() as progress:
        analysis = Analysis(request, progress, artist.files)
        renamed = analysis.publish(output)
    # Those of the reader have been told already.
    doubts = analysis.warnings[len(request.report.warnings) :] + analysis.unprintable
    tell("\n".join([*analysis.notes, *(f"Warning: {each}" for each in doubts), "", repr(analysis)]))
    if names := ", ".join(map(str, renamed)):
        tell(f"Your own or edited files were in the way, and are now: {names}")
    tell(f"Open {output.path / 'report.html'}")


@with_reader_options
def power(
    files: Files,
    effect: Annotated[
        float,
        Option(metavar="SHARE", help="The difference to detect, as a share of the endowment."),
    ],
    groups: Annotated[
        Texts, Option(metavar="N,N,...", help="Matching groups per arm; by default 10,20,40.")
    ] = None,
    by: Annotated[
        Texts,
        Option(metavar="COL[,COL]", help="The pilot's treatments, or none. The first is planned."),
    ] = None,
    seed: Annotated[int, Option(min=0)] = 0,
    **reader_options: Any,
) -> None:
    """Print the power of an experiment like this pilot, as CSV."""
    typed = ",".join(groups or ["10,20,40"])
    counts = [text.strip() for text in typed.split(",")]
    if not all(text.isdecimal() for text in counts):
        raise ParameterError(f"Write --groups as whole numbers, such as 10,20,40, not {typed!r}.")

    from pggirl.lab.planning import Pilot
    from pggirl.lab.request import read_with, traits

    names = [] if by == ["none"] else by
    reading, _ = read_with(files, {"--by": names}, reader_options)
    tell_reading(reading.report)
    pilot = Pilot(reading.panel, traits(reading, names))
    # Until the treatment is named, it might be what numbers a session's groups.
    columns = reading.table.drop(columns=reading.group_numbers if by else [])
    if doubt := pilot.doubt(columns.set_axis(reading.owners), insist=by is None):
        tell(f"Warning: {doubt}")
    plan, table = pilot.plan, pilot.power(effect, [*map(int, counts)], random_state=seed)
    tell("Each group has both arms." if plan.paired else "Each arm has this many groups.")
    if pilot.n_sets > 1:
        tell(f"They are split {pilot.n_sets} ways, equally over any orders and other treatments.")
    if plan.n_pairs > 1 or plan.n_arms > 2:
        many = f"{plan.n_pairs} pairs of cells" if plan.n_pairs else f"{plan.n_arms} arms"
        tell(f"The test is adjusted for {many}. To plan two, select them with --where.")
    if over := " and ".join(plan.averaged_over):
        tell(
            f"The effect is the mean over all levels of {over}. Leave out any baseline with --where."
        )
    if table.isna().any(axis=None):
        tell("A power needs two groups or sessions in each cell, here and in the pilot.")
    print(table.to_csv(index=False, lineterminator="\n"), end="")


@with_reader_options
def tidy(
    files: Files,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="The CSV file to write; by default it is printed.")
    ] = None,
    **reader_options: Any,
) -> None:
    """Turn a lab export into a tidy panel, and say how it was read."""
    from pggirl.cli import panel_file
    from pggirl.data.exports import tidied

    if out:
        panel_file.require_free(out := out.expanduser(), files)
    panel, report = tidied(files, **reader_options)
    tell_reading(report)
    if out:
        panel_file.save(panel, out)
        tell(f"Written to {out}.")
    else:
        panel_file.show(panel)
