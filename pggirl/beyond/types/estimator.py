"""Types by how people respond to what they saw."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import special, stats

from pggirl.baselines.typology import PosteriorTypes
from pggirl.beyond.types import backdrop, em
from pggirl.beyond.types.likelihood import BACKDROP, REGRESSORS, Likelihood, pack
from pggirl.beyond.types.names import type_names
from pggirl.beyond.types.play import Rules
from pggirl.core import DataError, Floats, Ints, Panel, ParameterError, inference, require
from pggirl.core.describe import contribution_levels
from pggirl.core.errors import PggirlWarning
from pggirl.core.estimator import Estimator, report, warn_about
from pggirl.core.parallel import spawn_seeds
from pggirl.data.reading.play import members_present

_PATIENCE = 2  # further types that are tried after the best so far
_SEARCHED = 2000  # of more series, so many or a tenth serve to find starting values
_FEWEST_STEPS_TO_ROUND = 4  # a coarser grid of amounts is another game
_ON_GRID, _STRAYS = 0.025, 0.02  # of the endowment, and of the choices


@dataclass(eq=False, repr=False)
class ResponseTypes(PosteriorTypes, Estimator):
    """Kinds of people, by their response to what they saw.

    Each person is of one type. A type aims at a linear function of the others' last mean, the own
    last contribution and the share of the game that has passed, plus normal noise. The aim is cut
    to [0, 1] and rounded to a level, and one choice in a hundred is random. Every round that
    directly follows an observed one is a decision. The first contribution, as low, middling or
    high, sets the prior over types. Types are in order of what they give to others who give half.

    Parameters
    ----------
    n_types : int or "auto"
        "auto" takes the lowest BIC, and stops when two more types have not lowered it.
    max_types : int
        The most that "auto" tries.
    by : column name or a list of them, optional
        What names each series' arm; `[]` puts all in one. Each rule then has a fifth
        regressor, the backdrop: the others' usual mean in that arm and round. Levels and trends
        that people share no longer pass for a response. The prior over types stays the same in
        all arms. `names_`, `response_frame` and `simulate` describe the average arm. For an arm that
        the fit did not see, the backdrop comes from the panel to be predicted, so give that whole.
    random_state : int or None

    Attributes
    ----------
    n_types_, names_ : int, and a distinct name for each type
    labels_, posterior_ : arrays of shape (n,) and (n, n_types_)
    shares_, coef_, sigma_ : arrays of shape (n_types_,), (n_types_, 4) and (n_types_,)
        With `by`, `coef_` and `standard_errors_` have one more column, for the backdrop.
    standard_errors_ : array of shape (n_types_, 6), of the coefficients, σ and the share
        Clustered by `clustered_by_`, and infinite for what is not identified.
    first_round_ : array of shape (n_types_, n_levels_), each type's first contributions
    seen_ : array of shape (n_types_, 2), the middle 90% of the others' means that each type saw
    criteria_ : DataFrame with `n_types`, `log_likelihood` and `bic`
    continuum_ : bool
        The best number of types is the most that was tried, so people probably differ by degree.
    groups_differ_ : bool, only with `by`
        Mates were alike from their first round, so the backdrop also has each person's own others.
    by_endowment_ : bool, only with `by`
        An arm has two to five endowments, so each counts as an arm of its own.
    n_levels_, rounds_, game_ : the contribution levels in use, and the usual game
    log_likelihood_, converged_, flags_
    """

    n_types: int | str = "auto"
    _: KW_ONLY
    max_types: int = 6
    by: str | list[str] | None = None
    random_state: int | None = 0

    def fit(self, panel: Panel, y: None = None, *, warn: bool = True) -> Self:
        """Fit by EM. With `warn=False`, read `converged_` and `flags_` yourself."""
        require.panel(panel)
        if isinstance(self.by, np.ndarray | pd.Series):
            raise ParameterError("by takes names of columns. Add the arms with panel.assign.")
        self.n_levels_ = n_levels = _levels_in_use(panel)
        if self.by is not None:
            self.by_endowment_ = backdrop.has_rich_and_poor(panel, self._by)
            arms = self.arms(panel)
            self._usual, self._line = backdrop.usual_others(panel, arms)
            self.groups_differ_ = backdrop.start_alike(panel, arms)
        likelihood = self._likelihood(panel)
        fit = em.improve(likelihood, self._choose(panel, likelihood), em.FINE)
        self.n_types_, self._ids = len(fit.rules), panel.ids
        self.log_likelihood_, self.converged_ = fit.log_likelihood, fit.converged
        self.rounds_ = int(np.median(panel.horizons[panel.n_decisions > 0]))
        self.game_ = _usual_game(panel)

        sigma = 1 / fit.rules[:, -1]
        first_round = _first_rounds(panel, fit.posterior, n_levels)
        rules = Rules(fit.rules[:, :-1] * sigma[:, None], sigma, first_round)
        to_half = rules.typical(rules.against(np.full((1, 1), 0.5), self.rounds_)[0])
        order = np.argsort(to_half.mean(axis=(1, 2)), kind="stable")
        self.coef_, self.sigma_, self.first_round_ = (part[order] for part in rules)
        self._cells, self.posterior_ = fit.cells[order], fit.posterior[:, order]
        self.labels_, self.shares_ = self.posterior_.argmax(axis=1), self.posterior_.mean(axis=0)
        self.seen_ = np.array(
            [
                np.quantile(likelihood.x[:, 1], [0.05, 0.95], method="inverted_cdf", weights=met)
                for met in likelihood.weights(self.posterior_)
            ]
        )
        self.names_ = type_names(self._rules, self.seen_, self.rounds_)
        units, self.clustered_by_ = inference.independent_units(panel)
        self.standard_errors_ = self._errors(likelihood, units)
        self.flags_ = [
            f"Nobody is most likely of type {k + 1}; fit fewer types."
            for k in np.setdiff1d(range(self.n_types_), self.labels_)
        ]
        if idle := (panel.n_decisions == 0).sum():
            self.flags_.append(
                f"{idle} series have no two rounds in a row; only their first round types them."
            )
        if warn:
            warn_about(self.converged_, "EM did not converge. Fit fewer types.", self.flags_)
        return self

    def arms(self, panel: Panel) -> np.ndarray:
        """The arm in which the model takes each series to be."""
        return backdrop.arms_of(panel, self._by, self.by is not None and self.by_endowment_)

    def predict_proba(self, panel: Panel) -> Floats:
        """Posterior types of any people, shape (n, n_types_)."""
        return self._classify(panel)[1]

    def predict(self, panel: Panel) -> Ints:
        """The most probable type of any people, counted from 0."""
        return self.predict_proba(panel).argmax(axis=1)

    def score(self, panel: Panel, y: None = None) -> float:
        """Log-likelihood per decision of any people. It compares fits with the same levels."""
        return self._classify(panel)[0] / max(1, int(panel.n_decisions.sum()))

    def predict_response(self, panel: Panel, others: float = 0.5) -> Floats:
        """What each person would give, on average after round 1, if the others always gave `others`.

        The person starts as they really did, and their types are weighted by the posterior.
        """
        require.number("others", others, 0)
        if others > 1:
            raise ParameterError(f"others is a share of the endowment, from 0 to 1, not {others}.")
        by_type = self.responses_by_type(panel, np.array([others]))[..., 0]
        return (self.predict_proba(panel) * by_type).sum(axis=1)

    def responses_by_type(self, panel: Panel, others: Floats) -> Floats:
        """`predict_response` if the person's type were known, shape (n, n_types_, len(others))."""
        require.panel(panel)
        shifts = np.zeros(len(panel))
        if (behind := self._backdrop(panel)) is not None:
            totals = np.bincount(panel.owner[panel.streak > 0], behind, len(panel))
            shifts = (totals / np.maximum(panel.n_decisions, 1)).round(2)
        distinct, which = np.unique(shifts, return_inverse=True)
        paths = [self._rules.against(others[None], self.rounds_, shift)[0] for shift in distinct]
        return np.mean(paths, axis=-1)[which, :, :, _first_levels(panel, self.n_levels_)]

    def response_frame(self) -> pd.DataFrame:
        """Each type's expected `contribution` after round 1, if the others always give `others`.

        `seen` is false where the type seldom met such others, so that the line is extrapolated.
        """
        others, rules = np.arange(11) / 10, self._rules
        given = rules.typical(rules.against(others[None], self.rounds_)[0]).mean(axis=2)
        low, high = self.seen_.T[..., None]
        return self._types.merge(pd.DataFrame({"others": others}), how="cross").assign(
            contribution=given.ravel(),
            seen=((others > low - 0.05) & (others < high + 0.05)).ravel(),
        )

    def share_intervals(self, panel: Panel) -> pd.DataFrame:
        """Each type's `share` in the fitted panel, with a 95% interval from `low` to `high`.

        It is a t interval for the log odds, clustered on matching groups. It allows for uncertain
        rules and memberships, but takes the number of types as given. The ends are NaN with fewer
        than five groups, or if the share is not identified.
        """
        posterior = self.predict_proba(panel)
        if len(panel) != len(self.labels_) or np.abs(posterior - self.posterior_).max() > 1e-6:
            raise DataError("These are not the data that were fitted. Pass those, or fit these.")
        shares, n_units = self.shares_, panel.units.max() + 1
        if self.n_types_ == 1:
            return self._types.assign(share=1.0, low=1.0, high=1.0)
        errors = self._errors(self._likelihood(panel), panel.units)[:, -1]
        errors[np.isinf(errors) | (n_units < inference.FEWEST_UNITS)] = np.nan
        half = stats.t.ppf(0.975, n_units - 1) * errors / (shares * (1 - shares))
        low, high = special.expit(special.logit(shares) + np.outer([-1, 1], half))
        return self._types.assign(share=shares, low=low, high=high)

    def simulate(
        self,
        n_groups: int = 50,
        rounds: int = 10,
        shares: Sequence[float] | Mapping[str, float] | None = None,
        random_state: int | None = 0,
        *,
        group_size: int | None = None,
    ) -> Panel:
        """Let fixed groups of these types play. The panel is marked, and keeps `true_type`.

        Each member's type is drawn with `shares`: one per type, or a dictionary by name. By default
        the shares and the size of a group are those of the fitted data.
        """
        size: Any = self.game_.get("group_size") if group_size is None else group_size
        if size is None:
            raise ParameterError("The fitted data do not give a group's size. Set group_size.")
        require.integer("group_size", size, 2)
        require.integer("n_groups", n_groups, 1)
        require.integer("rounds", rounds, 1)
        rng = np.random.default_rng(spawn_seeds(random_state, 1))
        types = rng.choice(self.n_types_, (n_groups, size), p=self._mix(shares))
        own, others = self._rules.play(types, rounds, rng)
        person, step = np.divmod(np.arange(own.size), rounds)
        columns = {
            "participant": person + 1,
            "round": step + 1,
            "own": own.ravel(),
            "others": others.ravel(),
            "group": person // size + 1,
            "true_type": np.array(self.names_)[types.ravel()[person]],
        }
        return Panel(pd.DataFrame(columns | self.game_ | {"group_size": size, "simulated": True}))

    def to_frame(self) -> pd.DataFrame:
        """One row per series: the most probable type, counted from 1, its name, and each chance."""
        table = super().to_frame()
        table.insert(len(self._ids.columns) + 1, "name", np.array(self.names_)[self.labels_])
        return table

    def estimates(self) -> pd.DataFrame:
        """One row per type and parameter. What is not identified is NaN."""
        regressors = [*REGRESSORS, BACKDROP][: self.coef_.shape[1]]
        parameters = pd.DataFrame({"parameter": [*regressors, "sigma", "share"]})
        values = np.column_stack([self.coef_, self.sigma_, self.shares_])
        both = np.where(np.isinf(self.standard_errors_), np.nan, [values, self.standard_errors_])
        both[0, :, -1] = self.shares_
        table = self._types.merge(parameters, how="cross")
        return table.assign(estimate=both[0].ravel(), standard_error=both[1].ravel())

    def summary(self) -> str:
        """Diagnostics and estimates, as text."""
        lines = [
            f"Response types of {len(self.labels_):,} series: {self.n_types_}"
            f"{', chosen by BIC' if self.n_types == 'auto' else ''}; "
            f"{'converged' if self.converged_ else 'not converged'}",
            f"Log-likelihood {self.log_likelihood_:.2f}; errors clustered by {self.clustered_by_}; "
            "NaN is not identified",
        ]
        if self.continuum_:
            lines.append("The most types tried fit best, so people probably differ by degree.")
        return report(lines + self.flags_, self.criteria_, self.estimates())

    @property
    def _by(self) -> list[str]:
        return [self.by] if isinstance(self.by, str) else list(self.by or [])

    @property
    def _rules(self) -> Rules:
        return Rules(self.coef_, self.sigma_, self.first_round_)

    @property
    def _scaled(self) -> Floats:
        return np.column_stack([self.coef_, np.ones(self.n_types_)]) / self.sigma_[:, None]

    @property
    def _types(self) -> pd.DataFrame:
        return pd.DataFrame({"type": range(1, self.n_types_ + 1), "name": self.names_})

    def _backdrop(self, panel: Panel) -> Floats | None:
        if self.by is None:
            return None
        arms = self.arms(panel)
        return backdrop.backdrop(panel, arms, self._usual, self._line, self.groups_differ_)

    def _likelihood(self, panel: Panel) -> Likelihood:
        return Likelihood(panel, self.n_levels_, self._backdrop(panel))

    def _choose(self, panel: Panel, likelihood: Likelihood) -> em.Fit:
        """Set `criteria_` and `continuum_`, and return the fit to keep."""
        auto, people = self.n_types == "auto", int(np.count_nonzero(likelihood.data.counts))
        most: Any = self.max_types if auto else self.n_types
        require.integer("max_types" if auto else 'n_types, unless "auto",', most, 1)
        if people < (needed := 1 if auto else most):
            raise DataError(
                f"{people} series have two rounds in a row, and the fit needs {needed}. "
                + ("Fit fewer types." if people else "A response needs a round to respond to.")
            )
        rng = np.random.default_rng(spawn_seeds(self.random_state, 1))
        openings = len(set(likelihood.opening))
        # With two levels, σ is not a parameter of its own.
        per_type = likelihood.x.shape[1] + (likelihood.n_levels > 2) + openings
        penalties = (per_type * np.arange(1, min(most, people) + 1) - openings) * np.log(people)
        searched = likelihood
        if people > _SEARCHED:
            shuffled = rng.permutation(np.flatnonzero(panel.n_decisions))
            searched = self._likelihood(panel.take(shuffled[: max(_SEARCHED, people // 10)]))

        def on_all(fit: em.Fit) -> em.Fit:
            return fit if searched is likelihood else em.carried_over(likelihood, fit)

        found, fits, bic = [], [], []
        for penalty, fit in zip(penalties, em.growing_fits(searched, rng), strict=False):
            found.append(fit)
            fits.append(on_all(fit))
            bic.append(penalty - 2 * fits[-1].log_likelihood)
            if auto and len(bic) - np.argmin(bic) > _PATIENCE:
                break
        best = int(np.argmin(bic)) if auto else most - 1
        fits[best] = em.better(fits[best], on_all(em.exchanged(searched, found[best])))
        bic[best] = penalties[best] - 2 * fits[best].log_likelihood
        self.criteria_ = pd.DataFrame(
            {
                "n_types": range(1, len(fits) + 1),
                "log_likelihood": [fit.log_likelihood for fit in fits],
                "bic": bic,
            }
        )
        self.continuum_ = bool(auto and 1 < best + 1 == len(fits))
        return fits[best]

    def _classify(self, panel: Panel) -> tuple[float, Floats]:
        require.panel(panel)
        steps = self.n_levels_ - 1
        off_grid = abs(panel.own - np.rint(panel.own * steps) / steps) > _ON_GRID
        if steps < _FEWEST_STEPS_TO_ROUND and off_grid.mean() > _STRAYS * (steps > 1):
            options = "all or nothing" if steps == 1 else f"one of {steps + 1} amounts"
            raise DataError(f"These types give {options}, and these people do not. Fit anew.")
        lacking = [name for name in self._by if name not in panel.columns]
        if lacking and self._usual["arm"].nunique() > 1:
            doubt = f"The panel has no column {lacking[0]!r}. Add it, unless all are alike in that."
            warnings.warn(doubt, PggirlWarning, stacklevel=3)
        likelihood = self._likelihood(panel)
        return likelihood.classify(likelihood.terms(self._scaled), self._cells)

    def _errors(self, likelihood: Likelihood, units: Ints) -> Floats:
        def natural(vector: Floats) -> Floats:
            rules, cells = likelihood.unpack(vector)
            scale = rules[:, -1:]
            return np.column_stack([rules[:, :-1] / scale, 1 / scale, cells.sum(axis=1)]).ravel()

        point = pack(self._scaled, self._cells)
        information = -inference.jacobian(likelihood.gradient, point)
        transform = inference.jacobian(natural, point)
        errors = inference.sandwich_errors(information, likelihood.scores(point), units, transform)
        return errors.reshape(self.n_types_, -1)

    def _mix(self, shares: Sequence[float] | Mapping[str, float] | None) -> Floats:
        if shares is None:
            shares = list(self.shares_)
        if isinstance(shares, Mapping | pd.Series):
            if unknown := set(shares.keys()) - set(self.names_):
                raise ParameterError(f"No type is named {unknown.pop()!r}. Use {self.names_}.")
            shares = [shares.get(name, 0) for name in self.names_]
        if np.shape(shares) != (self.n_types_,):
            raise ParameterError(f"Give one share for each of {self.names_}.")
        for share in shares:
            require.number("A share", share, 0)
        if abs(sum(shares) - 1) > 0.005 * len(shares):  # rounded shares will do
            raise ParameterError(f"The shares sum to {sum(shares):g}. Make them sum to 1.")
        return np.array(shares) / sum(shares)


def _levels_in_use(panel: Panel) -> int:
    """The coarsest even grid that holds every contribution: 2 for all or nothing."""
    top = contribution_levels(panel) - 1
    return int(top // np.gcd.reduce(np.rint(panel.own * top).astype(int), initial=top)) + 1


def _first_levels(panel: Panel, n_levels: int) -> Ints:
    return np.rint(panel.first("own") * (n_levels - 1)).astype(int)


def _first_rounds(panel: Panel, posterior: Floats, n_levels: int) -> Floats:
    """Each type's first contributions. Late starters count only if nobody else does."""
    on_time = panel.totals(1.0 * (panel.steps == 0)) + 1e-9
    counts = (on_time * posterior.T) @ np.eye(n_levels)[_first_levels(panel, n_levels)]
    return counts / counts.sum(axis=1, keepdims=True)


def _usual_game(panel: Panel) -> dict[str, Any]:
    """The most common combination of group size, endowment and return, as far as they are known."""
    frame = panel.to_frame()
    if "group_size" not in frame and "group" in frame:
        frame["group_size"] = members_present(frame)
    known = frame.filter(["group_size", "endowment", "mpcr"]).dropna(axis=1)
    game = dict(zip(known, known.value_counts().index[0], strict=True)) if known.size else {}
    return {name: int(x) if name == "group_size" else float(x) for name, x in game.items()}
