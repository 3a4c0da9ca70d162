"""The HIQL estimator."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Self

import numpy as np

from pggirl.core import Floats, Ints, Panel, ParameterError, require
from pggirl.core.bins import bin_edges
from pggirl.core.estimator import Estimator, warn_about
from pggirl.core.parallel import map_threads, spawn_seeds
from pggirl.hiql import em, labels, sampling
from pggirl.hiql.decisions import Decisions
from pggirl.hiql.hmm import viterbi
from pggirl.hiql.rewards import solve_rewards
from pggirl.hiql.tables import IntentionTables

# The paper's coin flips keep labels changing on all but small panels, so its cap is its real stop.
DEFAULT_MAX_ITER = {"exact": 2000, "paper": 100}
# Where starts are screened: after how many iterations, and how many go on.
SCREEN_ITER, FINALISTS = 20, 2
# With fewer actions than this outside the commonest bin, the data say little about switching.
FEWEST_DEVIATIONS = 50


@dataclass(eq=False, repr=False)
class HIQL(IntentionTables, Estimator):
    """Hierarchical inverse Q-learning: each decision follows one of K hidden intentions.

    The state is the others' mean in the round before and the action is the own contribution, both
    binned. Intentions follow a Markov chain, and each has a reward for every state and action.
    A round after a gap has no state and is no decision; the chain moves through the gap unseen.
    Free rewards can match any policy, so EM fits policies and the rewards are solved for once.

    Parameters
    ----------
    n_intentions : int
    protocol : "exact" or "paper"
        Textbook EM, or the procedure in the public code of Zhu et al., which the paper follows.
        `docs/methods.md` sets out the differences.
    n_bins : int
        Equal bins for states and actions, closed on the left.
    discount : float in [0, 1)
        Affects the rewards only.
    pseudocount : float
        Added to every expected count under "exact"; 0 gives maximum likelihood.
    n_init : int
        Random starts. The best by training likelihood is kept.
    max_iter : int, optional
        By default 2000 under "exact" and 100 under "paper".
    tol : float
        "exact" stops when the objective gains less than this per decision, "paper" when no most
        likely label changes. With 0, both run exactly `max_iter` iterations.
    random_state : int or None
    screen_iter : int, optional
        Run every start this long and only the best two to the end.
    switching : bool
        False fixes Λ = I: types that act noisily but never change.
    own_lag : bool
        Add the player's own last action to the state.
    edges : sequence of float, optional
        Bin edges from 0 to 1, in place of `n_bins`.
    first_round : "skip", "include" or "tied"
        "include" makes the first contribution a decision, in a state of its own. "tied" also lets
        it fix the first intention: one of K equal bands of contribution each.
    init : "sticky", "random", "either" or "levels"
        Starting values: the paper's, any transition matrix, one of those two, or ordered policies.
    n_jobs : int, optional
        Threads for the starts; None is one per core. The result does not depend on it.

    Attributes
    ----------
    policy_, rewards_, q_ : arrays of shape (K, S, A)
        Under "exact", intentions are in order of falling mean action. Under "paper", the first is
        the one whose peaks most often meet those of the action.
    initial_ : array of shape (K,)
    transition_ : array of shape (K, K)
    dynamics_ : array of shape (S, A, S)
    log_likelihood_ : float
        The true log-likelihood under either protocol, summed over the training decisions.
    objective_ : array of shape (n_iter_,)
    n_iter_ : int
    converged_ : bool
    occupancy_, mean_action_ : arrays of shape (K,)
        Each intention's share of the decisions, and its mean contribution.
    unused_ : bool array of shape (K,)
        Never the most likely intention, or a copy of a busier one.
    identified_ : bool
        False if play varies too little for the transitions to mean much.

    Examples
    --------
    >>> own = [[1, 1, 1, 0, 0, 0], [1, 1, 1, 1, 0, 0], [1, 1, 0, 0, 0, 0]]
    >>> panel = Panel.from_arrays(own, np.full((3, 6), 0.5))
    >>> HIQL(n_intentions=2).fit(panel).predict(panel).reshape(3, 5)
    array([[0, 0, 1, 1, 1],
           [0, 0, 0, 1, 1],
           [0, 1, 1, 1, 1]])
    """

    n_intentions: int = 2
    protocol: str = "exact"
    _: KW_ONLY
    n_bins: int = 5
    discount: float = 0.99
    pseudocount: float = 0.1
    n_init: int = 40
    max_iter: int | None = None
    tol: float = 1e-6
    random_state: int | None = 0
    screen_iter: int | None = None
    switching: bool = True
    own_lag: bool = False
    edges: Sequence[float] | None = None
    first_round: str = "skip"
    init: str = "sticky"
    n_jobs: int | None = 1

    def fit(
        self, panel: Panel, y: None = None, *, start: "HIQL | None" = None, warn: bool = True
    ) -> Self:
        """Fit from `n_init` random starts, or once from the fitted model `start`.

        With `warn=False`, read `converged_` and `unused_` yourself.
        """
        self.check_settings()
        decisions = self.decisions(panel)
        run = max(self._runs(decisions, start), key=lambda each: each.log_likelihood)
        posterior = run.model.smooth(decisions, self._paper).posterior
        rank = labels.order_by_peaks if self._paper else labels.order_by_action
        order = rank(posterior, decisions)
        posterior = posterior[:, order]
        self.policy_, self.initial_, self.transition_ = run.model.reordered(order)
        self.dynamics_ = decisions.dynamics()
        self.rewards_, self.q_, _ = solve_rewards(self.policy_, self.dynamics_, self.discount)
        self.log_likelihood_, self.n_decisions_ = run.log_likelihood, len(decisions)
        self.objective_ = np.array(run.objective)
        self.n_iter_, self.converged_ = len(run.objective), bool(run.converged)
        self.occupancy_ = posterior.mean(axis=0)
        self.mean_action_ = labels.weighted_means(panel.own[decisions.rows], posterior)
        self.state_counts_ = np.bincount(decisions.state, minlength=decisions.n_states)
        self.unused_ = labels.unused_intentions(self.policy_, posterior, decisions)
        deviations = len(decisions) - np.bincount(decisions.action).max()
        self.identified_ = bool(deviations >= FEWEST_DEVIATIONS)
        if warn:
            warn_about(self.converged_, *self._doubts())
        return self

    def score(self, panel: Panel, y: None = None) -> float:
        """The true log-likelihood per decision, under either protocol."""
        return float(self.score_samples(panel).mean())

    def score_samples(self, panel: Panel) -> Floats:
        """Log-probability of each action, given that player's earlier decisions only."""
        return np.log(self.parameters.smooth(self.decisions(panel)).predictive)

    def forecast(self, panel: Panel) -> Floats:
        """The probability of each bin, in each round that follows an observed one, from those before."""
        model, decisions = self.parameters, self.decisions(panel)
        return sampling.forecast(model, decisions)[panel.streak[decisions.rows] > 0]

    def smoothed_score(self, panel: Panel) -> float:
        """The paper's score: the mean of ``ln Σ_k w_t(k) π_k(a_t | s_t)``.

        The weights w have already seen the action that they score, so it is not a likelihood.
        """
        likelihood = self.parameters.likelihood(self.decisions(panel))
        return float(np.log((self.predict_proba(panel) * likelihood).sum(axis=1)).mean())

    def predict_proba(self, panel: Panel) -> Floats:
        """The protocol's posterior, shape (decisions, K): the panel's rows, less skipped ones."""
        return self.parameters.smooth(self.decisions(panel), self._paper).posterior

    def predict(self, panel: Panel) -> Ints:
        """The most probable path of intentions (Viterbi), counted from 0."""
        decisions = self.decisions(panel)
        likelihood = np.ones((decisions.spans.sum(), self.n_intentions))
        likelihood[decisions.positions] = self.parameters.likelihood(decisions)
        path = viterbi(likelihood, self.initial_, self.transition_, decisions.spans)
        return path[decisions.positions]

    def sample(self, panel: Panel, random_state: int | None = 0) -> Panel:
        """Replay `panel` with actions drawn from this model, at the centres of their bins.

        The others' column stays as it is, and so do rounds that are no decision. The result is
        marked as simulated, and its `true_intention` counts from 1, with 0 in those rounds.
        """
        decisions, model = self.decisions(panel), self.parameters
        states, n_bins = np.zeros(panel.n_observations, dtype=np.int64), decisions.n_actions
        states[decisions.rows] = decisions.state

        def policy_at(own: Ints, rows: Ints) -> Floats:
            replayed = self.own_lag & (states[rows] < n_bins**2)
            drawn = own[rows - 1] * n_bins + states[rows] % n_bins
            return model.policy[:, np.where(replayed, drawn, states[rows])]

        return sampling.replay(panel, decisions, self.bins, model, policy_at, random_state)

    @property
    def giving_stay_(self) -> float:
        """The probability of keeping the intention that gives most for another round."""
        return float(np.diag(self.parameters.transition)[self.mean_action_.argmax()])

    @property
    def n_parameters_(self) -> int:
        """Free parameters of the policies, Λ and Π."""
        k, n_states, n_actions = self.parameters.policy.shape
        tied = (k - 1) * n_actions if self.first_round == "tied" else 0  # outside their bands
        return k * n_states * (n_actions - 1) - tied + k * (k - 1) * bool(self.switching) + k - 1

    def aic(self, panel: Panel) -> float:
        """Akaike's criterion; lower is better."""
        return float(2 * self.n_parameters_ - 2 * self.score_samples(panel).sum())

    def bic(self, panel: Panel) -> float:
        """The Bayesian information criterion, with decisions as observations; lower is better."""
        scores = self.score_samples(panel)
        return float(self.n_parameters_ * np.log(len(scores)) - 2 * scores.sum())

    @property
    def _paper(self) -> bool:
        return self.protocol == "paper"

    @property
    def bins(self) -> Floats:
        """The edges of the bins."""
        if self.edges is None:
            return bin_edges(self.n_bins)
        edges = np.asarray(self.edges, dtype=float)
        spans = edges.ndim == 1 and len(edges) > 2 and (edges[0], edges[-1]) == (0, 1)
        if not (spans and (np.diff(edges) > 0).all()):
            raise ParameterError(
                f"edges must rise from 0 to 1 and make at least two bins, not {self.edges!r}."
            )
        return edges

    @property
    def parameters(self) -> em.Model:
        """The fitted policies, Π and Λ."""
        parts = (self.policy_, self.initial_, self.transition_)
        return em.Model(*(np.ascontiguousarray(part, dtype=np.float64) for part in parts))

    def decisions(self, panel: Panel) -> Decisions:
        """The panel as this model's states and actions."""
        return Decisions.of(panel, self.bins, self.own_lag, self.first_round != "skip")

    def advance(self, run: em.Run, decisions: Decisions, max_iter: int | None = None) -> em.Run:
        """Continue a run of EM with this model's settings."""
        return em.advance(
            run,
            decisions,
            min(filter(None, [max_iter, self.max_iter or DEFAULT_MAX_ITER[self.protocol]])),
            paper=self._paper,
            pseudocount=self.pseudocount,
            switching=self.switching,
            tol=self.tol,
            tied=self.first_round == "tied",
        )

    def check_settings(self) -> None:
        """Refuse settings that are impossible."""
        require.choice("protocol", self.protocol, DEFAULT_MAX_ITER)
        require.integer("n_intentions", self.n_intentions, 1)
        require.integer("n_bins", self.n_bins, 2)
        require.integer("n_init", self.n_init, 1)
        for name in ("max_iter", "screen_iter"):
            if getattr(self, name) is not None:
                require.integer(name, getattr(self, name), 1)
        require.number("discount", self.discount, 0, below=1)
        require.number("pseudocount", self.pseudocount, 0)
        require.number("tol", self.tol, 0)
        require.choice("first_round", self.first_round, ("skip", "include", "tied"))
        require.choice("init", self.init, em.INITS)
        if self.first_round == "tied" and self.n_intentions >= len(self.bins):
            raise ParameterError('first_round="tied" needs at least as many bins as intentions.')
        if self._paper and not self.switching:
            raise ParameterError('switching=False needs protocol="exact".')

    def _runs(self, decisions: Decisions, start: "HIQL | None") -> list[em.Run]:
        k = self.n_intentions

        def begin(seed: int) -> em.Run:
            rng = np.random.default_rng(seed)
            model = (
                em.random_model(decisions, k, self.init, rng) if start is None else start.parameters
            )
            if len(model.initial) != k:
                raise ParameterError(f"start must have {k} intentions, like this model.")
            if not self.switching:
                model = model._replace(transition=np.eye(k))
            if self.first_round == "tied":
                model = em.tied_to_first_round(model, decisions)
            return self.advance(em.Run(model, rng), decisions, self.screen_iter)

        n_starts = self.n_init if start is None and k > 1 else 1
        runs = map_threads(begin, spawn_seeds(self.random_state, n_starts), self.n_jobs)
        if self.screen_iter is None:
            return runs
        finalists = sorted(runs, key=lambda run: -run.log_likelihood)[:FINALISTS]
        return map_threads(lambda run: self.advance(run, decisions), finalists, self.n_jobs)

    def _doubts(self) -> tuple[str, list[str]]:
        """What to say if EM did not converge, and of any unused intentions."""
        usual = "That is usual under the paper's protocol, whose coin flips never settle."
        remedy = usual if self._paper else "Raise max_iter or tol."
        unused = ", ".join(str(k + 1) for k in np.flatnonzero(self.unused_))
        flag = f"Unused intentions: {unused}. Ignore their estimates, or fit fewer."
        problem = f"HIQL stopped at the cap of {self.n_iter_} iterations. {remedy}"
        return problem, [flag] if unused else []
