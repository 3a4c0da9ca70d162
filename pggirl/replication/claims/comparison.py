"""Claims about distances, algorithms and switching points: section 5.1 of Hausladen et al."""

import numpy as np
import pandas as pd

from pggirl.methods.describe import clustered_mean
from pggirl.methods.switching import TIE_RULES, switching_points
from pggirl.replication.datasets import Origin
from pggirl.replication.ledger import Claim, Verdict, by_agreement, by_sign, listed
from pggirl.replication.study.comparison import PAPERS_ALGORITHMS
from pggirl.replication.study.whole import Study

SOURCE = "Hausladen et al., section 5.1, "
SIMILAR, TIE = 0.5, 0.02
BOTH_WAYS = (
    "It is tested on the own contribution alone and on both channels; if those disagree, "
    "inconclusive."
)


def claims(study: Study) -> list[Claim]:
    """Distances, then switching points, then algorithms."""
    table = study.comparison.table().set_index(["metric", "algorithm", "channels"]).sort_index()
    return [
        _distance_matters(study, table),
        _idiosyncratic_switches(study, table),
        _euclidean_rounds(study),
        _dtw_recovers_types(study),
        *_switching_points(study),
        _algorithms_agree(study),
        _spectral_is_best(
            study,
            table,
            "silhouette_dtw",
            "separation",
            "separates the data most distinctly",
            "DTW silhouette",
        ),
        _spectral_is_best(
            study,
            table,
            "switchers_caught",
            "pyramid",
            "captures the threshold switchers best",
            "Jaccard overlap of one cluster with the people whose path is one deep step down",
        ),
    ]


def _distance_matters(study: Study, table: pd.DataFrame) -> Claim:
    ari = table.loc[("euclidean", "spectral"), "ari"]
    return Claim(
        "distance-matters",
        SOURCE + "Figs. 2A and S.1",
        "DTW and the Euclidean distance give very different clusters.",
        "a striking difference, by eye",
        f"The spectral partitions have an ARI below {SIMILAR}. {BOTH_WAYS}",
    ).judged(
        study.sample.origin,
        f"an ARI of {ari['own']:.2f} on own contributions and {ari['both']:.2f} on both channels",
        by_agreement(ari < SIMILAR),
    )


def _idiosyncratic_switches(study: Study, table: pd.DataFrame) -> Claim:
    warped, plain = (table.loc[(m, "spectral"), "switch_spread"] for m in ("dtw", "euclidean"))
    return Claim(
        "distance-switch-timing",
        SOURCE + "Fig. 2A",
        "DTW puts early and late switchers together, while the Euclidean distance sorts them by "
        "round.",
        "pyramids against blocks, by eye",
        "Within spectral clusters, the round of a threshold switch varies more under DTW. "
        f"{BOTH_WAYS}",
    ).judged(
        study.sample.origin,
        f"a standard deviation of {warped['own']:.1f} rounds against {plain['own']:.1f} on own "
        f"contributions, and {warped['both']:.1f} against {plain['both']:.1f} on both channels",
        by_agreement(warped > plain),
    )


def _euclidean_rounds(study: Study) -> Claim:
    claim = Claim(
        "distance-euclidean-rounds",
        SOURCE + "Fig. 2A",
        "Three Euclidean clusters switch at about rounds 3, 4 and 9.",
        "3 / 4 / 9",
        "The three k-means clusters that fall most have their median switch within one round of "
        "those. The paper does not say which algorithm it shows, so a mismatch is inconclusive.",
    )
    if not study.clusters.are_the_named_six:
        return claim.unchecked("This is about the paper's own 10-round games.")
    comparison = study.comparison
    labels = comparison.labels("own", "euclidean", "kmeans")[0]
    rounds = np.sort(
        comparison.steps["round"].groupby(labels).median()[comparison.falling_clusters(labels, 3)]
    )
    matched = np.allclose(rounds, [3, 4, 9], rtol=0, atol=1)
    return claim.judged(
        study.sample.origin,
        listed(rounds, ".0f"),
        Verdict.HOLDS if matched else Verdict.INCONCLUSIVE,
    )


def _dtw_recovers_types(study: Study) -> Claim:
    ari = study.comparison.recovery().pivot_table(
        "ari", "panel", ["metric", "algorithm", "channels"]
    )
    lead = (ari["dtw"] - ari["euclidean"]).dropna(axis=1).mean(axis=1).to_numpy()
    estimate = clustered_mean(lead, np.arange(len(lead)))
    return Claim(
        "distance-dtw-better",
        "Hausladen et al., sections 5.1 and 6",
        "DTW recovers behavioural types better than the Euclidean distance.",
        "DTW outperforms, by eye",
        "Averaged over algorithms and channels, its lead in ARI with the true types has a 95% "
        "interval over simulated panels that is above 0.",
        "Our simulated switchers switch at random times, which is the case that DTW is made for.",
        about_model=True,
    ).judged(Origin.SIMULATED, f"a lead of {estimate:.2f}", by_sign(estimate))


def _switching_points(study: Study) -> list[Claim]:
    shape = Claim(
        "switching-u-shape",
        SOURCE + "Fig. 2B",
        "The largest change comes most often early or late: a U shape.",
        "a U shape at every horizon",
        "The first and the last round each have more than the mean of the rounds between. If that "
        "depends on how tied changes are counted, inconclusive.",
        "The paper does not say how it breaks ties. Fig. 2B's counterpart shows the other "
        "horizons.",
    )
    spread = Claim(
        "switching-every-round",
        SOURCE + "Figs. 2B and S.2",
        "Some people switch in every round in between.",
        "a discernible fraction",
        "Every round has at least a quarter of an even share, under both rules for ties.",
    )
    if study.panel.lengths.min() < 4:
        return [claim.unchecked("The games are too short.") for claim in (shape, spread)]
    points = switching_points(study.comparison.aligned)
    shares = [points.loc[points["ties"] == ties, "share"].to_numpy() for ties in TIE_RULES]
    ends = np.array([(each[0], each[1:-1].mean(), each[-1]) for each in shares])
    return [
        shape.judged(
            study.sample.origin,
            f"first, middle and last rounds have {listed(ends[0], '.0%')} if a tie goes to the "
            f"earliest round, and {listed(ends[1], '.0%')} if it is shared",
            by_agreement(ends[:, [0, 2]].min(axis=1) > ends[:, 1]),
        ),
        spread.judged(
            study.sample.origin,
            f"at least {np.min(shares):.0%} in each round",
            by_agreement([each.min() >= 0.25 / len(each) for each in shares]),
        ),
    ]


def _algorithms_agree(study: Study) -> Claim:
    def among_the_four(channels: str) -> pd.Series:
        pairs = study.comparison.agreement(channels).query("metric == other_metric == 'dtw'")
        named = pairs[["algorithm", "other_algorithm"]].isin(PAPERS_ALGORITHMS).all(axis=1)
        return pairs.loc[named & (pairs["algorithm"] != pairs["other_algorithm"]), "ari"]

    own, both = among_the_four("own"), among_the_four("both")
    return Claim(
        "algorithms-agree",
        SOURCE + "Fig. S.3",
        "Under DTW, the four algorithms find much the same clusters.",
        "small differences, by eye",
        f"The mean ARI over their pairs is at least {SIMILAR}. {BOTH_WAYS}",
    ).judged(
        study.sample.origin,
        f"a mean ARI of {own.mean():.2f} on own contributions and {both.mean():.2f} on both "
        "channels",
        by_agreement([own.mean() >= SIMILAR, both.mean() >= SIMILAR]),
    )


def _spectral_is_best(
    study: Study, table: pd.DataFrame, column: str, name: str, text: str, measure: str
) -> Claim:
    values = table.loc["dtw", column].unstack().loc[list(PAPERS_ALGORITHMS)]
    lead = values.loc["spectral"] - values.drop("spectral").max()
    ours = "; ".join(
        f"{values[c]['spectral']:.2f} against at best {values[c].drop('spectral').max():.2f} on "
        f"{words}"
        for c, words in [("own", "own contributions"), ("both", "both channels")]
    )
    return Claim(
        f"spectral-{name}",
        SOURCE + "Fig. S.3",
        f"Of the four algorithms, spectral clustering {text}.",
        "judged by eye",
        f"It leads by more than {TIE} in {measure}; a smaller gap either way is inconclusive. "
        f"{BOTH_WAYS}",
        "The measure is ours, and an eye may weigh other things.",
    ).judged(study.sample.origin, ours, by_agreement([*(lead > TIE), *(lead > -TIE)]))


def index_claims(study: Study) -> list[Claim]:
    """Claims about the number of clusters."""
    indices = study.clusters.indices().set_index("n_clusters")
    best = Claim(
        "clusters-optimum",
        SOURCE + "Fig. S.4",
        "The three validity indices are best on average at ten clusters.",
        "10",
        "The mean of the scaled indices is highest at 10. If it is not, the verdict is "
        "inconclusive, because the paper does not say which horizon its figure is for.",
    )
    small = Claim(
        "clusters-ten-too-small",
        SOURCE + "Fig. S.4",
        "Ten clusters leave several with fewer than 30 members.",
        "several",
        "At least two of the ten have fewer than 30 members.",
    )
    if 10 not in indices.index or study.sample.origin == Origin.OTHER:
        return [claim.unchecked("This is about the paper's own data.") for claim in (best, small)]
    average, n_small = indices["average"], int((indices["sizes"][10] < 30).sum())
    ours = f"{average.idxmax()}, with {average.max():.2f}; ten have {average[10]:.2f}"
    outcome = Verdict.HOLDS if average.idxmax() == 10 else Verdict.INCONCLUSIVE
    return [
        best.judged(study.sample.origin, ours, outcome),
        small.judged(study.sample.origin, f"{n_small} of the ten", n_small >= 2),
    ]
