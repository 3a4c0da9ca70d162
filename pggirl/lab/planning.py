"""The power of the next experiment, by the estimator that will analyse it."""

import warnings
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from pggirl.beyond.treatments import MOST_ARMS
from pggirl.core import DataError, Floats, Panel, PggirlWarning, require
from pggirl.core.inference import FEWEST_UNITS
from pggirl.core.rounds import game_means
from pggirl.data.reading.options import listed
from pggirl.lab.design import Design, Term
from pggirl.lab.effects import in_use, strata, t_test

# A column whose groups differ by a test at this level may be a treatment.
_SUSPECT = 0.05
# Sessions' means are taken to be normal, since a pilot has too few to draw from.
_NORMAL_SCORES = stats.zscore(stats.norm.ppf(np.linspace(0.0025, 0.9975, 200)))


def power(
    panel: Panel,
    effect: float,
    groups: Sequence[int] = (10, 20, 40),
    *,
    by: str | Sequence[str] | None = None,
    level: float = 0.05,
    n_resamples: int = 10_000,
    random_state: int | None = 0,
) -> pd.DataFrame:
    """How often an experiment like this pilot would detect `effect`, a share of the endowment.

    Matching groups are drawn from the pilot's, one arm is shifted, and the two-sided test of
    `analyze` compares it with the control, adjusted as it would be for the pilot. So the
    treatment is taken to leave the spread as it is.

    Parameters
    ----------
    groups : list of int
        Matching groups per arm, or in all if each has both arms. They are split equally over any
        other treatments, or over the orders of a Latin square. Without two in each, power is NaN.
    by : column name, or a list of them
        The pilot's treatments, whose differences are then no noise. The first is the one to plan
        for: if it varies within groups, the test is the paired one. Without `by`, a column of the
        panel that looks like a treatment is an error; `by=[]` says that there is none.

    Returns
    -------
    DataFrame with `groups` and `power`. If the pilot's treatment, or its order, went to whole
    sessions, `analyze` tests those too. Then `sessions` of the pilot's size hold the `groups`, and
    `power_sessions` is that test's power. It is NaN without two sessions a cell, in the pilot too.

    Examples
    --------
    >>> import pggirl
    >>> power(pggirl.simulate(80, 10), effect=0.5, groups=[20])
       groups  power
    0      20    1.0
    """
    require.panel(panel)
    pilot = Pilot(panel, {name: name for name in listed(by)})
    game = panel.to_frame().filter(["mpcr", "endowment", "group_size"])
    columns = panel.kept.join(game).set_axis(panel.column("participant"))
    if doubt := pilot.doubt(columns, insist=by is None):
        warnings.warn(doubt, PggirlWarning, stacklevel=2)
    return pilot.power(effect, groups, level, n_resamples, random_state)


class Plan(NamedTuple):
    """What the next experiment will compare, and each of the pilot's groups' part in that."""

    means: pd.DataFrame  # by matching group, in the cells that count
    scores: pd.Series
    averaged_over: list[str]
    paired: bool = False
    whole_sessions: bool = False
    n_arms: int = 2
    n_pairs: int = 0  # of cells, which stand in for a main effect and are adjusted together


class Pilot:
    """The noise in a pilot: how far each matching group's result lies from that of its like."""

    def __init__(self, panel: Panel, by: Mapping[str, str]) -> None:
        self.design = design = Design(panel, by)
        if design.panel.matching_group is None:
            raise DataError(
                "Power depends on the matching groups. Give --group or --matching-group."
            )
        self.plan = plan = _plan(design, next(iter(by), None))
        self.scores = scores = plan.scores.dropna()
        self.played = played = plan.means.loc[scores.index].dropna(axis=1, how="all").notna()
        alike = strata(played.to_numpy())
        freedom = len(scores) - len(set(alike))
        self.noise = scores - scores.groupby(alike).transform("mean")
        if freedom < FEWEST_UNITS - 1 or not self.noise.round(10).any():
            raise DataError(
                f"A pilot needs at least {FEWEST_UNITS} matching groups that differ, and one more "
                f"for each further treatment. This one has {len(scores)}."
            )
        self.noise *= np.sqrt(len(scores) / freedom)  # so that draws have the unbiased variance
        # How many sets of groups an arm's cells take: orders of play, or other treatments.
        n_cells = played.shape[1] / (1 if plan.paired else plan.n_arms)
        self.n_sets = max(1, int(n_cells / played.sum(axis=1).max()))
        if plan.paired:  # each set holds only its share of the weights
            self.scores, self.noise = self.n_sets * self.scores, self.n_sets * self.noise

    def doubt(self, columns: pd.DataFrame, insist: bool) -> str | None:
        """Name the `columns`, whose rows are by participant, that part the groups and count as noise.

        With `insist`, it is an error if one of them goes with what the groups gave.
        """
        design, tests = self.design, {}
        people = pd.DataFrame(
            {"unit": design.units, "cell": design.cell}, design.panel.participants
        )
        people = people.groupby(level=0).agg({"unit": "first", "cell": tuple}).loc[columns.index]
        sessions = pd.factorize(design.sessions[people["unit"]])[0]
        for name, column in columns.items():
            if self.plan.whole_sessions and np.array_equal(pd.factorize(column)[0], sessions):
                continue
            by_unit, by_cell = (column.groupby(people[key].to_numpy()) for key in people)
            if by_cell.nunique().max() > 1 and by_unit.nunique().max() == 1:
                arms = [each for _, each in self.noise.groupby(by_unit.first())]
                if 1 < len(arms) <= min(MOST_ARMS, len(self.noise) // 2):
                    tests[str(name)] = stats.f_oneway(*arms).pvalue
        if not tests:
            return None
        likeliest = min(tests, key=tests.__getitem__)
        if insist and tests[likeliest] < _SUSPECT:
            raise DataError(
                f"Groups give differently by {likeliest}, which would count as noise. If it is a "
                f"treatment, give --by {likeliest}. If the pilot has none, give --by none (in "
                "Python, by=[])."
            )
        return f"Differences by {', '.join(tests)} count as noise. Add any treatment to --by."

    def power(
        self,
        effect: float,
        groups: Sequence[int],
        level: float = 0.05,
        n_resamples: int = 10_000,
        random_state: int | None = 0,
    ) -> pd.DataFrame:
        """See `power`."""
        require.number("effect", effect, -1, below=1 + 1e-9)
        require.number("level", level, 1e-9, below=1)
        require.integer("n_resamples", n_resamples, 1)
        sets, signs = self.n_sets, [1] if self.plan.paired else [-1, 1]
        weights = np.repeat(signs, sets) / sets

        def rate(count: int, noise: Floats, level: float) -> float:
            sizes = np.tile((count + np.arange(sets)) // sets, len(signs))
            if sizes.min() < 2 or not noise.std() > 0:
                return np.nan
            chances, shape = np.full(len(noise), 1 / len(noise)), (n_resamples, len(sizes))
            draws = np.random.default_rng(random_state).multinomial(sizes, chances, shape)
            means = draws @ noise / sizes
            variances = np.maximum(draws @ noise**2 / sizes - means**2, 0) / (sizes - 1)
            p = t_test(means @ weights + effect, weights**2 * variances, sizes, sizes.min())[2]
            return np.mean(p < level)

        counts = np.atleast_1d(groups).tolist()
        for count in counts:
            require.integer("groups", count, 2)
        table = pd.DataFrame({"groups": counts})
        # Holm's first step, which sessions are not held to.
        adjusted = level / (self.plan.n_pairs or self.plan.n_arms - 1)
        table["power"] = [rate(count, self.noise.to_numpy(), adjusted) for count in counts]
        if self.plan.whole_sessions:
            size, spread = self._sessions()
            table["sessions"] = np.ceil(table["groups"] / size).astype(int)
            noise = spread * _NORMAL_SCORES
            table["power_sessions"] = [rate(count, noise, level) for count in table["sessions"]]
        return table

    def _sessions(self) -> tuple[int, float]:
        """The groups in a session of the arm that has fewest, and the spread of a session's mean.

        That is at least what chance gives, and NaN if a cell has one session.
        """
        sessions = self.design.sessions[self.scores.index]
        by_session, played = self.scores.groupby(sessions), self.played.groupby(sessions).any()
        alike = strata(played.to_numpy())
        size = round(by_session.size().groupby(alike).mean().min())
        between = by_session.mean().groupby(alike).var().mean() if min(played.sum()) > 1 else np.nan
        return size, np.sqrt(np.maximum(between, self.noise.var(ddof=0) / size))


def _plan(design: Design, planned: str | None) -> Plan:
    """Arms are compared between groups, unless some group has several."""
    if twin := design.twins.get(planned or ""):
        raise DataError(
            f"{planned} says the same as {twin}. Leave it out of --by, or give it alone."
        )
    cells = design.means(game_means(design.panel, design.panel.own, design.cell))
    # A common baseline is no arm: it differs from them in more than this factor.
    alone = [at for at, pair in design.pairs.items() if [*pair.levels] == [planned]]
    means = pd.DataFrame(cells)[np.unique(alone)] if alone else pd.DataFrame(cells)
    levels = design.cells.loc[means.columns].nunique()
    others = [str(name) for name in levels.index[levels > 1] if name != planned]
    if not planned:
        return Plan(means, means.mean(axis=1), others)

    arms = means.T.groupby(design.cells[planned], observed=True).mean()
    paired, scores = bool(arms.count().max() > 1), means.mean(axis=1)
    if paired:  # the levels that share groups need not include the reference
        pairs = [t for at, t in design.pairs.items() if planned in t.levels and {*at} <= {*means}]
        term = max(design.effects_of(planned) + pairs, key=lambda t: len(_paired(cells, t)))
        means, others = _paired(cells, term), term.averaged_over
        scores = (means * term.weights[means.columns]).sum(axis=1)
    whole_sessions = design.has_sessions and not design.compared_within(planned, sessions=True)
    n_pairs = 0 if design.main_effects(planned) else len(design.pairs)
    return Plan(means, scores, others, paired, whole_sessions, max(2, len(arms)), n_pairs)


def _paired(means: Floats, term: Term) -> pd.DataFrame:
    """The means that count in a term: those in its cells, of the groups that have both sides."""
    used = pd.DataFrame(in_use(means, term.weights, term.sides))
    both = used.loc[:, term.weights > 0].count(axis=1) * used.loc[:, term.weights < 0].count(axis=1)
    return used.loc[both > 0, term.weights != 0]
