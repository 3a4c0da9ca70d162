"""A chapter's page: it shows results as they come, records verdicts, and saves both in a build."""

import os
import textwrap
import warnings
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

import joblib
import pandas as pd
from IPython.display import Markdown, display

from pggirl.beyond import forecasts
from pggirl.beyond.scheduler import cluster
from pggirl.beyond.subsample import at_most
from pggirl.charts import images, theme
from pggirl.core import Panel, ParameterError, PggirlWarning, spawn_seeds
from pggirl.core.inference import FEWEST_RESAMPLES
from pggirl.data.writers import write_csv
from pggirl.hiql.estimator import SCREEN_ITER
from pggirl.replication import layout, ledger, published
from pggirl.replication.contents import OUTPUT_FOLDER, show
from pggirl.replication.datasets import Sample, open_dataset
from pggirl.replication.layout import PIECES
from pggirl.replication.ledger import Origin, Verdict
from pggirl.replication.parameters import Parameters
from pggirl.report import wording

# A build sets these: a folder for fits, the data as it has read them, and any Dask scheduler.
CACHE_FOLDER, DATASET_FILE, SCHEDULER = "PGGIRL_CACHE", "PGGIRL_DATASET", "PGGIRL_SCHEDULER"
STATED_IN_THE_PAPER = ("n_clusters", "n_intentions", "max_intentions", "n_bins", "n_folds")
# For a test at 5%, an interval at 95%, a mean that one odd run does not decide, and a best start.
FEWEST_DRAWS = {"n_simulations": 19, "n_bootstrap": FEWEST_RESAMPLES, "n_repeats": 3, "n_init": 2}
AFFORDABLE_ROWS = 4000
_CONNECTIONS = ExitStack()  # open for as long as the chapter's kernel lives


class Chapter:
    """Opens the data that the chapter's parameters name. Its files are `<chapter>-<name>`.

    Attributes
    ----------
    dataset : all the data of the book
    sample : the games that the chapter studies, at the chosen `horizon`
    """

    def __init__(self, name: str, variables: Mapping[str, Any]) -> None:
        self.name, self.claims = name, ledger.claims_of(name)
        declared = {key: each for key, each in variables.items() if key in Parameters.model_fields}
        self.parameters = Parameters.checked(declared)
        staged = os.environ.get(DATASET_FILE)
        self.dataset = joblib.load(staged) if staged else open_dataset(variables.get("data"))
        self.horizon = self.dataset.choose_horizon(self.parameters.horizon)
        self.sample: Sample = self.dataset.horizons[self.horizon]
        self.simulated = self.sample.panel.simulated
        self.output = Path(os.environ[OUTPUT_FOLDER]) if OUTPUT_FOLDER in os.environ else None
        self.tables: dict[str, pd.DataFrame] = {}
        self._exhibits: dict[str, dict[str, str | None]] = {}
        self._rows: dict[str, dict[str, Any]] = {"claims": {}, "findings": {}}
        self._edits = self.parameters.model_dump(exclude_defaults=True)
        self._departures = {
            key: self._edits[key] for key in STATED_IN_THE_PAPER if key in self._edits
        }
        _CONNECTIONS.enter_context(cluster(os.environ.get(SCHEDULER)))
        if not self.sample.is_published_file:
            self.say(f"**The main sample of this run is {wording.plain(self.sample.title)}.**")
        if self.sample.panel.phase is not None:
            self.say("Designs, clusters and types count a person once in each phase.")

    # Computing

    def seeds(self, count: int) -> list[int]:
        """The chapter's seed, and then others that follow from it."""
        return [self.parameters.seed, *spawn_seeds(self.parameters.seed, count - 1)]

    def cached(self, function: Callable[..., Any]) -> Callable[..., Any]:
        """A function of the library that, in a build, is not run twice with the same arguments."""
        # A function from a cell may read any variable of its chapter, which no key would show.
        if CACHE_FOLDER not in os.environ or not function.__module__.startswith("pggirl."):
            return function
        return joblib.Memory(os.environ[CACHE_FOLDER], verbose=0).cache(function)

    def fit(self, model: Any, panel: Panel) -> Any:
        """A fitted copy of the model, which chapters share. It gives no warning."""
        return self.cached(forecasts.fitted)(model, panel)

    def screening(self, protocol: str) -> int | None:
        """HIQL's `screen_iter`. The paper's protocol always runs every start to its end."""
        return SCREEN_ITER if protocol == "exact" and self.parameters.effort != "full" else None

    def affordable(self, sample: Sample) -> Sample:
        """For slow studies: random groups of simulated players, or everyone if they are people."""
        if self.parameters.effort == "full" or not sample.panel.simulated:
            return sample
        people = AFFORDABLE_ROWS // int(sample.panel.horizons.mean())
        return replace(sample, panel=at_most(sample.panel, people, self.parameters.seed))

    def compare_settings(self, *models: Any) -> None:
        """Read these models' settings. At others than the paper's, none of its claims is judged."""
        for model in models:
            self._departures |= published.departures(model)
        if self._departures:
            changed = wording.plain(self._changed)
            self.say(f"**The paper did not use {changed},** so we judge none of its claims here.")

    def applies(self, condition: object, needs: str) -> bool:
        """Whether a step can be taken on these data. If not, the page says what it `needs`."""
        if not condition:
            self.say(f"*This step needs {needs}.*")
        return bool(condition)

    def stop_unless(self, condition: object, needs: str) -> None:
        """End the chapter here, which is no failure, if the rest does not apply to the data."""
        if not condition:
            self.say(f"**The rest of this chapter does not apply.** It needs {needs}.")
            self.close(needs[0].upper() + needs[1:])
            warnings.filterwarnings("ignore", "To exit: use")
            raise SystemExit(0)

    # Showing

    def say(self, text: str) -> None:
        """Facts, in Markdown, in a sentence that is true whatever the numbers are."""
        display(Markdown(wording.minus_signs(textwrap.dedent(text).strip())))

    def bullets(self, lines: Sequence[str]) -> None:
        """A list of texts that may be the user's."""
        self.say("\n".join(f"- {wording.plain(line)}" for line in lines))

    def table(
        self,
        name: str,
        frame: pd.DataFrame,
        title: str,
        note: str = "",
        *,
        columns: Sequence[str] = (),
        across: str | None = None,
        digits: int | Mapping[str, int] = 2,
    ) -> None:
        """Save a table, and show those of `columns` that it has, by default all.

        A `low` and a `high` column are shown as the interval of the column before them. With
        `across`, the last column is spread out under the values of that one.
        """
        view = layout.view_of(frame, columns, across, digits)
        show(PIECES.table(self._exhibit("table", name, frame, title), _flowing(note), view))

    def figure(
        self,
        name: str,
        chart: theme.Chart,
        title: str,
        note: str = "",
        *,
        data: pd.DataFrame | None = None,
        stamp: str = "",
    ) -> None:
        """Show a chart, and save its `data`. `stamp` marks one that is not of the page's data."""
        stamp = stamp or wording.SIMULATED_STAMP * self.simulated
        spec = layout.titled(theme.specification(chart, stamp))
        image, link = images.svg(spec), self.output and f"figures/{self.name}-{name}.svg"
        if self.output:
            (self.output / str(link)).write_text(image, "utf-8")
        exhibit = self._exhibit("figure", name, data, title)
        show(PIECES.figure(exhibit, _flowing(note), wording.inline(image), link, spec))

    def save(self, name: str, frame: pd.DataFrame, title: str = "") -> None:
        """Save a table without showing it. With a `title`, the page offers its file."""
        exhibit = self._exhibit("table", name, frame, title)
        if title:
            show(PIECES.file(exhibit))

    # Concluding

    def judge(
        self,
        claim: str,
        outcome: Any,
        *,
        see: pd.DataFrame,
        ours: str,
        rule: str,
        on: Origin | None = None,
        draws: str | None = None,
        control: object = True,
    ) -> None:
        """Give a claim of `data/claims.toml` its verdict, and show it.

        Parameters
        ----------
        outcome : a yes, a no or a `Verdict`; or several, which must agree to decide
        see : the table, shown or saved above, that holds the numbers of `ours`
        ours, rule : what we found, and the rule in words
        on : whose data the result rests on; by default those of `sample`
        draws : the parameter that counts the draws behind the rule. Too few decide nothing.
        control : whether a control bears the claim out. If not, what would hold is inconclusive.
        """
        if claim not in self.claims:
            raise ParameterError(f"There is no claim [{self.name}.{claim}] in data/claims.toml.")
        outcome, origin = ledger.agreed(outcome), on or self.sample.origin
        if outcome == Verdict.HOLDS and not control:
            outcome = Verdict.INCONCLUSIVE
        if draws and self._too_few(draws):
            outcome = Verdict.INCONCLUSIVE
            ours = f"nothing, since {draws} is below {FEWEST_DRAWS[draws]}"
        verdict, note = self.claims[claim].verdict(outcome, origin, self._changed)
        row = self._claim(claim, _flowing(ours), origin, _flowing(rule), verdict, note)
        show(PIECES.claim(self._record("claims", row | {"outcome": outcome} | self._place(see))))

    def conclude(self, condition: object, text: str, *, general: bool = False) -> None:
        """A paragraph that was written for the published run, and what must be true for it.

        A `general` one is shown on any real data that meet the condition.
        """
        if self._supports(condition, general):
            self.say(text)

    def finding(
        self, name: str, condition: object, headline: str, text: str, *, see: pd.DataFrame
    ) -> None:
        """A conclusion of our own, in plain text, that also stands on the front page."""
        if self._supports(condition, general=False):
            row = {"id": f"finding-{name}", "headline": headline, "text": _flowing(text)}
            show(PIECES.finding(self._record("findings", row | self._place(see))))

    def close(self, needs: str = "More or longer games") -> None:
        """End the chapter with the claims that it could not judge, and what each of them needs."""
        rest = [
            self._claim(name, "", Origin.NONE, "", Verdict.NOT_CHECKABLE, said.needs or needs)
            for name, said in self.claims.items()
            if name not in self._rows["claims"]
        ]
        if rest:
            show(PIECES.unchecked([self._record("claims", row) for row in rest]))

    @property
    def _changed(self) -> str:
        return ", ".join(f"{name}={value!r}" for name, value in self._departures.items())

    def _too_few(self, draws: str) -> bool:
        return getattr(self.parameters, draws) < FEWEST_DRAWS[draws]

    def _supports(self, condition: object, general: bool) -> bool:
        samples = self.sample, self.dataset.pooled
        as_published = all(each.is_published_file for each in samples) and not self._departures
        applies = as_published or (general and not self.simulated)
        if condition and applies and not any(map(self._too_few, FEWEST_DRAWS)):
            return True
        if as_published and not self._edits:
            message = f"The results no longer support a conclusion of {self.name}. Rewrite it."
            warnings.warn(message, PggirlWarning, stacklevel=3)
        self.say(
            "*A conclusion is left out here: it was written for other data, settings or results.*"
        )
        return False

    def _claim(self, name: str, *judged: str) -> dict[str, Any]:
        said = self.claims[name]
        texts = [name, said.source, said.claim, said.published, *judged]
        return dict(zip(ledger.COLUMNS, texts, strict=True))

    def _record(self, kind: str, row: dict[str, Any]) -> dict[str, Any]:
        self._rows[kind][row["id"]] = row
        self.save(kind, pd.DataFrame(self._rows[kind].values()))
        return row

    def _exhibit(
        self, kind: str, name: str, frame: pd.DataFrame | None, title: str
    ) -> dict[str, str | None]:
        """Save the frame, if there is one. Every row says which data set it comes from."""
        file = f"results/{self.name}-{name}.csv" if self.output and frame is not None else None
        if frame is not None:
            self.tables[name] = frame
            mark = " (simulated)" * (self.simulated and self.dataset.name != "simulated")
            if self.output:
                write_csv(frame.assign(dataset=self.dataset.name + mark), self.output / str(file))
        self._exhibits[name] = {"anchor": f"{kind}-{name}", "title": title, "file": file}
        return self._exhibits[name]

    def _place(self, frame: pd.DataFrame) -> dict[str, str | None]:
        """Found by the table itself, so that a verdict cannot link to another than it used."""
        for name, table in self.tables.items():
            if table is frame and self._exhibits[name]["title"]:
                return self._exhibits[name]
        raise ParameterError("Give see= a table that page.table, figure or save has shown above.")


def _flowing(text: str) -> str:
    return wording.minus_signs(" ".join(text.split()))
