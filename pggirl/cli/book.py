"""`pggirl build`."""

import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

from pggirl.cli.data import download_all
from pggirl.cli.shared_options import Scheduler, with_reader_options
from pggirl.cli.terminal import complain, progress_bars, tell, tell_reading
from pggirl.core import ParameterError

README_FIGURE = "figures/k-selection-gains.svg"


@with_reader_options
def build(
    context: typer.Context,
    sources: Annotated[
        list[str] | None,
        Option(
            "--data",
            metavar="published|simulated|FILE",
            help="By default the published data if they are present, else the simulated panel.",
        ),
    ] = None,
    download: Annotated[bool, Option("--download", help="Fetch the published data first.")] = False,
    chapter: Annotated[
        list[str] | None, Option(metavar="NAME", help="Run only this chapter. May be repeated.")
    ] = None,
    check: Annotated[
        bool, Option("--check", help="Fail if results differ from the stored ones.")
    ] = False,
    parameter: Annotated[
        list[str] | None,
        Option("--parameter", "-p", metavar="NAME=VALUE", help="Such as n_clusters=4 or seed=1."),
    ] = None,
    jobs: Annotated[int | None, Option(min=1, help="Cores to use; by default all.")] = None,
    out: Annotated[Path, Option(metavar="DIR", help="Where the book goes.")] = Path("_build"),
    force: Annotated[
        bool, Option("--force", help="Run even the chapters that nothing has changed.")
    ] = False,
    scheduler: Scheduler = None,
    store_expected: Annotated[
        bool, Option("--store-expected", help="For maintainers: store what --check expects.")
    ] = False,
    **reader_options: Any,
) -> None:
    """Execute the chapters and render the book."""
    from pggirl.replication.parameters import Parameters

    parameters = Parameters.from_pairs(parameter or [])
    data = sources[0] if sources else None
    if len(sources or []) > 1:
        raise ParameterError("--data takes one file. Join several with pggirl tidy, and give that.")
    if (check or store_expected) and data not in (None, "published", "simulated"):
        raise ParameterError(
            "Results are stored for published and simulated data only. Drop --check."
        )
    if store_expected and (check or parameter):
        raise ParameterError("--store-expected stores the default book. Drop -p and --check.")
    if download:
        download_all()

    from joblib import cpu_count

    from pggirl.replication.build.kernels import Kernels

    # First, so that the kernels' imports run beside ours.
    kernels = context.with_resource(Kernels(min(jobs or cpu_count(), cpu_count())))

    from pggirl.beyond.scheduler import cluster
    from pggirl.data.resources import ROOT
    from pggirl.replication.build import regression
    from pggirl.replication.build.book import Build
    from pggirl.replication.build.execute import BuildError

    request = Build(data, parameters, chapter or [], **reader_options)
    tell(request.banner)
    if request.dataset.reading:
        tell_reading(request.dataset.reading)
    if data is None and request.source == "simulated":
        tell(
            "The published data are not on this computer. Add --download for the real replication."
        )
    try:
        # Connecting here refuses a wrong address before any work.
        with cluster(scheduler), progress_bars() as progress:
            outcome = request.run(
                out,
                kernels,
                progress,
                afresh=force or check or store_expected,
                scheduler=scheduler,
            )
    except BuildError as error:
        complain(f"{error}\nAny previous book is unchanged.")
        raise typer.Exit(1) from None

    remarks: list[tuple[str, Sequence[object]]] = [
        ("Kept from the previous build", outcome.kept),
        ("Not run, so left as empty pages", outcome.skipped),
        ("Your own or edited files were in the way, and are now", outcome.renamed),
        ("Warnings", outcome.warnings),
    ]
    for label, items in remarks:
        if items:
            tell(f"{label}: {', '.join(map(str, items))}")
    tell(f"Open {outcome.folder / 'html' / 'index.html'}")

    results = (outcome.folder / "results", request.source, outcome.executed)
    if store_expected:
        regression.store(*results)
        if request.source == "published" and (outcome.folder / README_FIGURE).exists():
            shutil.copyfile(outcome.folder / README_FIGURE, ROOT / "docs" / "gains.svg")
    if check:
        _report_check(regression.differences(*results) + outcome.warnings, results[2])


def _report_check(problems: list[str], chapters: list[str]) -> None:
    if problems or not chapters:
        complain("\n  ".join(["The check failed.", *(problems or ["No chapter has results."])]))
        raise typer.Exit(1)
    tell(f"Check passed: {', '.join(chapters)} match the stored results.")
