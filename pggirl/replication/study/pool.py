"""Stage one of the paper's procedure: fits to everybody, and the choice of K."""

import numpy as np
import pandas as pd

from pggirl.core.parallel import spawn_seeds
from pggirl.methods.folds import honest_split
from pggirl.methods.intentions.hiql import HIQL
from pggirl.methods.intentions.selection import paper_bic, score_by_k
from pggirl.methods.intentions.validation import cross_validate
from pggirl.replication.study.sharing import Results, shared

# Name: protocol, what the folds split, and whether actions are redrawn from one intention.
DESIGNS = {
    "paper": ("paper", "participant", False),
    "paper, one intention": ("paper", "participant", True),
    "held out": ("exact", "participant", False),
    "held out, one intention": ("exact", "participant", True),
    "held out, whole groups": ("exact", "group", False),
}
# A larger panel has less Monte Carlo error, so it is repeated less often.
DECISIONS_BUDGET = 10_000


class Pool(Results):
    """HIQL on all participants at once."""

    @shared
    def fit(self, protocol: str, n_intentions: int) -> HIQL:
        """The best of the restarts."""
        return self.model(protocol, n_intentions=n_intentions).fit(self.panel, warn=False)

    @property
    def candidates(self) -> range:
        """The numbers of intentions that are compared."""
        return range(1, self.parameters.max_intentions + 1)

    @property
    def n_repeats(self) -> int:
        """How often the comparison is repeated with new folds."""
        if self.parameters.effort == "full":
            return self.parameters.n_repeats
        affordable = DECISIONS_BUDGET // (self.panel.n_observations - len(self.panel))
        return int(np.clip(affordable, 1, self.parameters.n_repeats))

    @shared
    def scores(self, design: str) -> pd.DataFrame:
        """Per K: the test score, the gain over K − 1, and their errors."""
        protocol, by, redrawn = DESIGNS[design]
        repeats = []
        for seed in spawn_seeds(self.parameters.seed, self.n_repeats):
            table = score_by_k(
                self.model(protocol, n_intentions=1),
                self.fit("exact", 1).sample(self.panel, seed) if redrawn else self.panel,
                self.candidates,
                n_folds=self.parameters.n_folds,
                by=honest_split(self.panel) if by == "group" else by,
                random_state=seed,
            )
            repeats.append(table.assign(gain=table["score"].diff()))
        by_k = pd.concat(repeats).groupby("n_intentions")
        return by_k.mean().assign(monte_carlo_error=by_k["gain"].sem()).reset_index()

    def gains(self, design: str) -> np.ndarray:
        """The gain in test score at each step from K − 1 to K."""
        return self.scores(design)["gain"].to_numpy()[1:]

    def all_scores(self) -> pd.DataFrame:
        """`scores` for every design."""
        return pd.concat(self.scores(design).assign(design=design) for design in DESIGNS)

    @shared
    def criteria(self) -> pd.DataFrame:
        """Per K: the usual AIC and BIC of the exact fit, and Table 1's BIC."""
        fits = [self.fit("exact", k) for k in self.candidates]
        n_test = len(self.panel) / self.parameters.n_folds
        score = self.scores("paper")["score"].to_numpy()
        return pd.DataFrame({"n_intentions": self.candidates}).assign(
            n_parameters=[fit.n_parameters_ for fit in fits],
            log_likelihood=[fit.log_likelihood_ for fit in fits],
            aic=[fit.aic(self.panel) for fit in fits],
            bic=[fit.bic(self.panel) for fit in fits],
            paper_bic=paper_bic(np.array(self.candidates), score, n_test),
        )

    @shared
    def own_lag_scores(self) -> pd.DataFrame:
        """Held-out scores with and without the own last action in the state, on the same folds."""
        p, rows = self.parameters, []
        for own_lag, k in [(False, 1), (False, 2), (True, 1), (True, 2), (True, 3)]:
            result = cross_validate(
                self.model(n_intentions=k, own_lag=own_lag),
                self.panel,
                n_folds=p.n_folds,
                n_repeats=self.n_repeats,
                by=honest_split(self.panel),
                random_state=p.seed,
            )
            rows.append((own_lag, k, result.mean, result.standard_error))
        return pd.DataFrame(rows, columns=["own_lag", "n_intentions", "score", "standard_error"])
