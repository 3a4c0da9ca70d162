"""Run an analysis and write its folder."""

import json
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
from threadpoolctl import threadpool_limits

import pggirl
from pggirl.charts import embed
from pggirl.core.resources import ROOT
from pggirl.data.writers import write_csv
from pggirl.lab import sections
from pggirl.lab.findings import Findings
from pggirl.lab.request import Request
from pggirl.replication.output import OutputFolder, checksum
from pggirl.replication.page import PIECES, Page
from pggirl.replication.storage import save_model
from pggirl.replication.wording import SIMULATED_STAMP

FORMAT_VERSION = 1
LIBRARIES = ("numpy", "scipy", "pandas", "scikit-learn", "numba")
_FILES = ("report.html", "participants.csv", "rounds.csv", "left_out.csv", "summary.json")


class _Section(NamedTuple):
    heading: str
    write: Callable[[Page, Findings], None]
    asked_for: Callable[[Findings], object] = lambda _: True  # known without computing
    has_results: Callable[[Findings], object] = lambda _: True


_SECTIONS = [
    _Section("Contributions", sections.play),
    _Section("Clusters", sections.clusters),
    _Section("Intentions", sections.intentions),
    _Section(
        "Uncertainty",
        sections.uncertainty,
        asked_for=lambda found: found.settings.uncertainty,
        has_results=lambda found: found.stability,
    ),
    _Section(
        "Treatments",
        sections.treatments,
        asked_for=lambda found: found.request.by or found.panel.phase is not None,
        has_results=lambda found: found.comparisons or found.panel.phase is not None,
    ),
    _Section("Learning rules", sections.learning, has_results=lambda found: found.learning),
]


def run(
    request: Request, out: Path, progress: Callable[[str, int, int], None]
) -> tuple[list[str], list[Path]]:
    """Returns notes for the user, and their files that were renamed. A failure changes nothing."""
    output = OutputFolder(out, "analyze", request.files, _FILES)
    several = len(request.samples) > 1
    # With one BLAS thread, results do not depend on the number of cores.
    with output.opened(), threadpool_limits(1):
        report, reading = Page(request.reading.panel.simulated), request.reading.report
        report.heading("How the data were read")
        report.bullets(str(reading).splitlines())
        report.bullets(reading.warnings, "warning")
        findings = {horizon: Findings(request, panel) for horizon, panel in request.samples.items()}
        for horizon, found in findings.items():
            suffix, label = (f"-{horizon}", f", {horizon} rounds") if several else ("", "")
            for section in (each for each in _SECTIONS if each.asked_for(found)):
                heading = section.heading + label
                progress(heading, 0, 1)
                if section.has_results(found):
                    report.heading(heading)
                    section.write(report, found)
                progress(heading, 1, 1)
            if found.notes:
                report.heading(f"Notes{label}")
                report.bullets(found.notes)
            _save_exhibits(report, found, output.staging, suffix)
        for name, table in [("participants", Findings.participants), ("rounds", Findings.rounds)]:
            frames = [table(found).assign(horizon=horizon) for horizon, found in findings.items()]
            write_csv(pd.concat(frames), output.staging / f"{name}.csv")
        write_csv(reading.left_out, output.staging / "left_out.csv")
        summary = _summary(request, findings)
        (output.staging / "summary.json").write_text(json.dumps(summary, indent=1) + "\n", "utf-8")
        _save_report(
            report,
            output.staging,
            f"Types and intentions in {', '.join(file.name for file in request.files[:3])}"
            + ", ..." * (len(request.files) > 3),
        )
        renamed = output.publish(summary["settings"])
    notes = [
        f"{f'{h} rounds: ' * several}{note}"
        for h, found in findings.items()
        for note in found.notes
    ]
    return notes, renamed


def _save_exhibits(report: Page, found: Findings, folder: Path, suffix: str) -> None:
    for name in ("figures", "tables", "models"):
        (folder / name).mkdir(exist_ok=True)
    for name, image in report.images.items():
        for kind, content in embed.images(image).items():
            (folder / f"figures/{name}{suffix}.{kind}").write_bytes(content)
    for name, table in report.tables.items():
        marked = table.assign(simulated=True) if report.simulated else table
        write_csv(marked, folder / f"tables/{name}{suffix}.csv")
    for name, model in found.models.items():
        save_model(model, folder / f"models/{name}{suffix}.json")
    report.images.clear()
    report.tables.clear()


def _save_report(report: Page, folder: Path, title: str) -> None:
    style = "".join(
        (ROOT / "book/_static" / name).read_text("utf-8") for name in ("book.css", "report.css")
    )
    banner = f"{SIMULATED_STAMP}: no result here is about people." * report.simulated
    (folder / "report.html").write_text(
        PIECES.document(title, report.parts, style, banner), "utf-8"
    )


def _summary(request: Request, findings: dict[int | str, Findings]) -> dict[str, Any]:
    reading = request.reading.report
    return {
        "format": FORMAT_VERSION,
        "simulated": request.reading.panel.simulated,
        "versions": {"pggirl": pggirl.__version__} | {name: version(name) for name in LIBRARIES},
        "inputs": [{"file": file.name, "sha256": checksum(file)} for file in request.files],
        "settings": request.settings.model_dump()
        | {"by": request.by, "compare_with": request.compare_with},
        "reader_options": request.options,
        "reading": {
            "understood": reading.understood,
            "left_out": reading.left_out_lines(),
            "warnings": reading.warnings,
        },
        "fit": [_fit(horizon, found) for horizon, found in findings.items()],
    }


def _fit(horizon: int | str, found: Findings) -> dict[str, Any]:
    hiql = found.intentions
    return {
        "horizon": horizon,
        "series": len(found.panel),
        "n_clusters": found.clustering.n_clusters,
        "cluster_sizes": found.profiles["size"].tolist(),
        "silhouette": found.clustering.silhouette_,
        "n_intentions": hiql.n_intentions,
        "log_likelihood": hiql.log_likelihood_,
        "converged": hiql.converged_,
        "transition": hiql.transition_.tolist(),
        "learning": {
            name: {"params": fit.params, "aic": fit.aic, "mse": fit.mse}
            for name, fit in found.learning.items()
        },
        "tests": {
            name: {
                "paired": test.paired,
                "units_per_arm": test.units_per_arm,
                "smallest_p": test.smallest_p if test.smallest_p > 0 else None,
                "p": test.p_values["p"].dropna().to_dict(),
            }
            for name, test in found.comparisons.items()
        },
        "notes": found.notes,
    }
