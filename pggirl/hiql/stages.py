"""The paper's two stages: fit everybody, and from there each cluster."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from sklearn.base import clone

from pggirl.core import DataError, Floats, Ints, Panel, require
from pggirl.hiql.estimator import HIQL
from pggirl.hiql.validation import CrossValidation, cross_validate
from pggirl.warping.dba import dba


@dataclass(frozen=True, repr=False)
class ClusterFits:
    """One model of intentions for each cluster of a panel."""

    panel: Panel
    labels: Ints
    models: list[HIQL]
    validations: dict[int, CrossValidation]  # by label

    def to_frame(self) -> pd.DataFrame:
        """Per cluster: the probability of keeping intention 1 and the higher-giving one; scores."""
        table = pd.DataFrame(
            {
                "cluster": number,
                "identified": model.identified_,
                "stay_1": model.transition_[0, 0],
                "stay": model.giving_stay_,
            }
            for number, model in enumerate(self.models, start=1)
        )
        scores = [
            (each.scores.max(), each.mean, each.standard_error, each.folds["converged"].mean())
            for each in self.validations.values()
        ]
        columns = ["best_score", "score", "error", "converged"]
        return table.join(pd.DataFrame(scores, list(self.validations), columns, dtype=float))

    @cached_property
    def posteriors(self) -> pd.DataFrame:
        """The panel's rows with `cluster`, each intention's probability, and `higher_giving`."""
        frames = []
        for label, model in enumerate(self.models):
            if self.panel.n_decisions[members := self.labels == label].any():
                frame = model.posterior_frame(self.panel.take(members)).assign(cluster=label + 1)
                frame["higher_giving"] = frame[f"intention_{model.mean_action_.argmax() + 1}"]
                frames.append(frame.set_axis(np.flatnonzero(members[self.panel.owner])))
        return pd.concat(frames).reindex(range(self.panel.n_observations))

    @property
    def giving(self) -> Floats:
        """Probability of the higher-giving intention as (series, steps); NaN without a decision."""
        return self.panel.grid(self.posteriors["higher_giving"].to_numpy())

    def barycentres(self) -> pd.DataFrame:
        """Each cluster's barycentre of the paths of intentions, among those who missed fewest."""
        frames, missed = [], self.panel.horizons - 1 - self.panel.n_decisions
        for label, model in enumerate(self.models):
            if not (members := (self.labels == label) & (self.panel.n_decisions > 0)).any():
                continue
            panel = self.panel.take(members & (missed == missed[members].min()))
            decisions = model.decisions(panel)
            ends = np.cumsum(decisions.lengths)[:-1]
            centre = pd.DataFrame(dba(np.split(model.predict_proba(panel), ends)))
            centre = centre.rename(columns=lambda k: f"intention_{k + 1}")
            played = np.split(panel.steps[decisions.rows] + panel.rounds.min(), ends)
            rounds = next(each for each in played if len(each) == len(centre))
            frames.append(centre.assign(cluster=label + 1, round=rounds))
        return pd.concat(frames)

    def __repr__(self) -> str:
        return self.to_frame().dropna(axis=1).to_string(index=False, float_format="{:.3f}".format)


def fit_by_cluster(
    start: HIQL, panel: Panel, labels: Ints, *, n_folds: int = 0, n_repeats: int = 1
) -> ClusterFits:
    """Refit `start`, a model fitted to everybody, within each cluster.

    With `n_folds`, each cluster is also cross-validated over its participants. The paper's protocol
    then reports the fold with the best test score; the exact one always fits the whole cluster.
    A cluster of one has no scores, and one without a decision keeps `start`.
    """
    require.kind("start", start, HIQL)
    models, validations, labels = [], {}, require.labels(labels, panel)
    if not np.bincount(labels).all():
        raise DataError("labels count the clusters from 0, and skip none. Tables count from 1.")
    for label in range(labels.max() + 1):
        members = panel.take(labels == label)
        n_deciding = len(set(members.participants[members.n_decisions > 0]))
        if n_folds and n_deciding > 1:
            validations[label] = cross_validate(
                clone(start).set_params(screen_iter=None),
                members,
                n_folds=n_folds,
                n_repeats=n_repeats,
                by="participant",
                start=start,
                random_state=start.random_state,
                n_jobs=1,
            )
        if label in validations and start.protocol == "paper":
            models.append(validations[label].best)
        elif n_deciding:
            models.append(clone(start).fit(members, start=start, warn=False))
        else:
            models.append(start)
    return ClusterFits(panel, labels, models, validations)
