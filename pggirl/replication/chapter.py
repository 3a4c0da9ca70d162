"""A chapter's page: it shows results as they come, records verdicts, and saves both in a build."""

import os
import textwrap
import warnings
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from IPython.display import HTML, Markdown, display

from pggirl.core import ParameterError
from pggirl.core.parallel import cluster
from pggirl.data.writers import write_csv
from pggirl.replication import ledger, pipeline
from pggirl.replication.contents import OUTPUT_FOLDER
from pggirl.replication.datasets import Origin
from pggirl.replication.ledger import Verdict
from pggirl.replication.parameters import Parameters
from pggirl.report import wording
from pggirl.report.page import Page, TableView

SCHEDULER = "PGGIRL_SCHEDULER"
_CONNECTIONS = ExitStack()  # open for as long as the chapter's kernel lives


class Chapter(Page):
    """Opens the data that the chapter's parameters name. Its files are `<chapter>-<name>`.

    Attributes
    ----------
    dataset : all the data of the book
    sample : the games that the chapter studies, at the chosen `horizon`
    """

    live_charts = True

    def __init__(self, name: str, variables: Mapping[str, Any]) -> None:
        given = Parameters.checked(
            {k: v for k, v in variables.items() if k in Parameters.model_fields}
        )
        self.dataset = pipeline.dataset(variables.get("data"))
        self.horizon = self.dataset.choose_horizon(given.horizon)
        self.sample = self.dataset.horizons[self.horizon]
        super().__init__(self.dataset.pooled.panel.simulated)
        self.name, self.claims = name, ledger.claims_of(name)
        self.output = Path(os.environ[OUTPUT_FOLDER]) if OUTPUT_FOLDER in os.environ else None
        self._verdicts: dict[str, dict[str, str]] = {}
        self._exhibits: dict[str, tuple[str, str, str | None]] = {}
        self._findings: list[dict[str, Any]] = []
        self._latest: list[str] = []
        self._shown: list[tuple[str, str]] = []
        _CONNECTIONS.enter_context(cluster(os.environ.get(SCHEDULER)))
        self.say(f"**{wording.plain(self.dataset.description)}.**")

    def say(self, *paragraphs: str) -> None:
        """Prose, in Markdown, whose numbers and verdicts come from the run."""
        text = wording.minus_signs("\n\n".join(textwrap.dedent(p).strip() for p in paragraphs))
        self._record("prose", text)
        display(Markdown(text))

    def judge(
        self,
        claim: str,
        outcome: object,
        *,
        ours: str,
        rule: str,
        note: str = "",
        on: Origin | None = None,
        see: Sequence[str] | None = None,
    ) -> None:
        """Give a claim of `data/claims.toml` its verdict, and show it.

        Parameters
        ----------
        outcome : a yes, a no or a `Verdict`
        ours, rule, note : what we found, the rule in words, and anything else to know
        on : whose data the result rests on; by default those of `sample`
        see : names of the exhibits that show it; by default the last one
        """
        if claim not in self.claims:
            raise ParameterError(f"There is no claim [{self.name}.{claim}] in data/claims.toml.")
        said, origin, outcome = (
            self.claims[claim],
            on or self.sample.origin,
            ledger.by_test(outcome),
        )
        verdict, reason = said.verdict(outcome, origin)
        texts = [claim, said.source, said.claim, said.published, ours, origin, rule, verdict]
        texts.append(f"{reason} {note}".strip())
        row = dict(zip(ledger.COLUMNS, map(wording.minus_signs, texts), strict=True))
        self._verdicts[claim] = row
        self.save("claims", pd.DataFrame(self._verdicts.values()))
        self._record(f"outcome of {claim}", outcome)
        self.add(ledger.CARDS.claim(row, self._evidence(see)))

    def finding(
        self,
        name: str,
        headline: str,
        text: str,
        *,
        check: str,
        front: bool = False,
        see: Sequence[str] | None = None,
    ) -> None:
        """Show a finding of our own, in plain text that follows from the results.

        `check` gives the placebo or rival that could have overturned it, and how that came out.
        With `front`, the headline and text also stand on the front page.
        """
        parts = (headline.removesuffix("."), text, check)
        texts = map(wording.minus_signs, (" ".join(part.split()) for part in parts))
        row = dict(zip(["headline", "text", "check"], texts, strict=True))
        self._findings.append({"id": f"finding-{name}", **row, "front": front})
        self.save("findings", pd.DataFrame(self._findings))
        self.add(ledger.CARDS.finding(self._findings[-1], self._evidence(see), self.simulated))

    def unchecked(self, claims: str | Sequence[str], reason: str) -> None:
        """Say why these claims cannot be judged on the data at hand."""
        for claim in [claims] if isinstance(claims, str) else claims:
            self.judge(
                claim, Verdict.NOT_CHECKABLE, ours="", rule="", note=reason, on=Origin.NONE, see=()
            )

    def stop_unless(self, applies: object, reason: str) -> None:
        """End the chapter here, which is no failure, if the rest does not apply to the data."""
        if not applies:
            self.say(f"**The rest of this chapter does not apply.** {reason}")
            self.unchecked([each for each in self.claims if each not in self._verdicts], reason)
            warnings.filterwarnings("ignore", "To exit: use")
            raise SystemExit(0)

    def answer(self, *paragraphs: str) -> None:
        """Close the chapter with its answer, and a link to each verdict."""
        if missing := [each for each in self.claims if each not in self._verdicts]:
            raise ParameterError(f"{', '.join(missing)} got no verdict. Call judge or unchecked.")
        self.say(
            *["*The players here are simulated, so none of this is about people.*"]
            * self.simulated,
            *paragraphs,
        )
        self.add(ledger.CARDS.verdicts(self._verdicts.values()))

    def save(self, name: str, values: pd.DataFrame | Mapping[str, float]) -> None:
        """Save a table, or named numbers. Every row says which data set it comes from."""
        super().save(name, values)
        if self.output:
            mark = " (simulated)" * (self.simulated and self.dataset.name != "simulated")
            table = self.tables[name].assign(dataset=self.dataset.name + mark)
            write_csv(table, self.output / str(self.link(name)))

    def link(self, name: str) -> str | None:
        """Where a table is saved."""
        return f"results/{self.name}-{name}.csv" if self.output else None

    def keep_image(self, name: str, image: str, spec: dict[str, Any], caption: str) -> str | None:
        """Save a figure, and note sums that change whenever a value in it does."""
        link = f"figures/{self.name}-{name}.svg" if self.output else None
        if self.output:
            (self.output / str(link)).write_text(image, "utf-8")
        drawn = pd.concat(map(pd.DataFrame, spec["datasets"].values())).select_dtypes("number")
        by_place = drawn.mul(np.linspace(0, 2, len(drawn)), axis=0)
        sums = wording.listed([*drawn.mean(), *by_place.mean()], ".4f")
        self._exhibit("figure", name, link, f"{caption} Sums: {sums}")
        return link

    def add_table(self, name: str, view: TableView, link: str | None) -> None:
        """Show a table, and note what it shows."""
        self._exhibit("table", name, link, "\n".join([view.caption, *map(" | ".join, view.rows)]))
        super().add_table(name, view, link)

    def add(self, html: str) -> None:
        """Show a piece at once."""
        display(HTML(str(html)))

    def _evidence(self, names: Sequence[str] | None) -> list[tuple[str, str, str | None]]:
        return [self._exhibits[name] for name in (self._latest if names is None else names)]

    def _exhibit(self, kind: str, name: str, link: str | None, text: str) -> None:
        self._exhibits[name], self._latest = (kind, name, link), [name]
        self._record(f"{kind} {name}", text)

    def _record(self, place: str, text: str) -> None:
        """Save all that the page says, so that `--check` sees every number in it."""
        self._shown.append((place, text))
        self.save("page", pd.DataFrame(self._shown, columns=["place", "text"]))
