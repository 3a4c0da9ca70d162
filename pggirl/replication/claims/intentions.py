"""Claims about intentions within clusters: sections 5.2 and 5.3 of Hausladen et al."""

from collections.abc import Callable

import numpy as np

from pggirl.core.resources import printed_table
from pggirl.methods.intentions.hiql import FEWEST_DEVIATIONS
from pggirl.replication.ledger import Claim, Verdict, by_protocol, listed
from pggirl.replication.study.intentions import PROTOCOLS, Intentions
from pggirl.replication.study.whole import Study

STAY_TOLERANCE = 0.1
SCORE_TOLERANCE = 0.1
STABLE = 0.1
PAPER = "Hausladen et al., "
NOT_COMPARABLE = "This is about two intentions in the paper's six clusters of its 10-round games."

Test = Callable[[Intentions], tuple[str, Verdict]]


def claims(study: Study) -> list[Claim]:
    """Table 2, the scores, the paths of intentions, and switching."""
    printed = printed_table("hausladen_tables_s2_s3").query("rounds == 10")
    about_the_six = [
        *(_stay(c, stay) for c, stay in zip(printed["cluster"], printed["stay"], strict=True)),
        *(_score(c, s) for c, s in zip(printed["cluster"], printed["best_score"], strict=True)),
        _fit_order(),
        _stable(),
        _falls(
            3, "shift", "Cluster 3 shifts decisively from the giving intention to the other.", 0.5
        ),
        _falls(4, "decline", "In cluster 4 the giving intention declines.", 0.25),
        _confidence(),
        _frequent_switching(),
    ]
    comparable = study.clusters.are_the_named_six and study.parameters.n_intentions == 2
    found = [
        claim.judged(study.sample.origin, *test(study.intentions))
        if comparable
        else claim.unchecked(NOT_COMPARABLE)
        for claim, test in about_the_six
    ]
    return [*found, _type_switching(study)]


def _both(describe: Callable[[str], str], passes: Callable[[str], bool]) -> tuple[str, Verdict]:
    ours = f"{describe('paper')} by the paper's protocol; {describe('exact')} by the exact one"
    return ours, by_protocol(*(bool(passes(protocol)) for protocol in PROTOCOLS))


def _stay(cluster: int, printed: float) -> tuple[Claim, Test]:
    def test(results: Intentions) -> tuple[str, Verdict]:
        row = results.table().iloc[cluster - 1]
        stay = {"paper": row["paper_stay_1"], "exact": row["exact_stay"]}
        ours, verdict = _both(
            lambda p: f"{stay[p]:.2f}", lambda p: abs(stay[p] - printed) <= STAY_TOLERANCE
        )
        return (
            (ours, verdict)
            if row["identified"]
            else (f"not identified ({ours})", Verdict.INCONCLUSIVE)
        )

    return Claim(
        f"stay-cluster-{cluster}",
        PAPER + "Table 2",
        f"Cluster {cluster} keeps intention 1 with the printed probability.",
        f"{printed:.3f}",
        f"Within {STAY_TOLERANCE}. Inconclusive if fewer than {FEWEST_DEVIATIONS} of the cluster's "
        "actions leave its commonest bin, since switching then leaves almost no trace.",
    ), test


def _score(cluster: int, printed: float) -> tuple[Claim, Test]:
    def test(results: Intentions) -> tuple[str, Verdict]:
        row = results.table().iloc[cluster - 1]
        score = {"paper": row["paper_best_score"], "exact": row["exact_score"]}
        miss = {protocol: abs(value - printed) for protocol, value in score.items()}
        ours, verdict = _both(lambda p: f"{score[p]:.3f}", lambda p: miss[p] <= SCORE_TOLERANCE)
        near = verdict == Verdict.FAILS and miss["paper"] < 2 * SCORE_TOLERANCE
        return ours, Verdict.INCONCLUSIVE if near else verdict

    return Claim(
        f"score-cluster-{cluster}",
        PAPER + "section 5.2 and Table S.3",
        f"Cluster {cluster} has the printed test log-likelihood.",
        f"{printed:.3f}",
        f"Within {SCORE_TOLERANCE}: the best fold under the paper's protocol, the mean of "
        "the folds under the exact one. Inconclusive if the best fold misses by under twice that.",
        "The best of many small folds moves by about 0.1 with the seed. The exact score is "
        "another quantity, and is shown for contrast.",
    ), test


def _fit_order() -> tuple[Claim, Test]:
    def test(results: Intentions) -> tuple[str, Verdict]:
        table = results.table().set_index("cluster")
        columns = {"paper": "paper_best_score", "exact": "exact_score"}
        order = {p: list(table[c].sort_values(ascending=False).index) for p, c in columns.items()}
        return _both(
            lambda p: listed(order[p], "d"),
            lambda p: order[p][0] == 6 and set(order[p][:3]) == {1, 5, 6},
        )

    return Claim(
        "score-order",
        PAPER + "section 5.2",
        "The model fits the steady clusters best.",
        "clusters 6 / 5 / 1 / 3 / 2 / 4, from best to worst",
        "Cluster 6 scores best, and clusters 1, 5 and 6 are the top three: by the best fold "
        "under the paper's protocol, by the mean under the exact one.",
        "The best fold favours small clusters, whose folds vary most.",
    ), test


def _stable() -> tuple[Claim, Test]:
    def test(results: Intentions) -> tuple[str, Verdict]:
        movement = {
            p: [
                results.giving_paths(p, c).iloc[:, 1:].diff(axis=1).abs().mean().mean()
                for c in (1, 5, 6)
            ]
            for p in PROTOCOLS
        }
        return _both(lambda p: listed(movement[p]), lambda p: max(movement[p]) < STABLE)

    return Claim(
        "intentions-stable",
        PAPER + "section 5.2 and Fig. 3",
        "Clusters 1, 5 and 6 hold stable intentions after the start.",
        "stable after initial transitions",
        f"From round 3 on, the probability of an intention moves by under {STABLE} a round in "
        "each.",
        "This needs no estimate of the transitions: play that barely varies gives stable "
        "intentions however they are split.",
    ), test


def _falls(cluster: int, name: str, text: str, least: float) -> tuple[Claim, Test]:
    def test(results: Intentions) -> tuple[str, Verdict]:
        ends = {p: results.giving_paths(p, cluster).mean().to_numpy()[[0, -1]] for p in PROTOCOLS}
        return _both(
            lambda p: f"from {ends[p][0]:.2f} to {ends[p][1]:.2f}",
            lambda p: ends[p][0] - ends[p][1] > least,
        )

    return Claim(
        f"intentions-{name}",
        PAPER + "sections 5.2 and 5.3, Fig. 3",
        text,
        "a falling path",
        f"The mean probability of the higher-giving intention falls by more than {least}.",
    ), test


def _confidence() -> tuple[Claim, Test]:
    def test(results: Intentions) -> tuple[str, Verdict]:
        level = {p: [results.giving_paths(p, c).mean().mean() for c in (5, 6)] for p in PROTOCOLS}
        ours, verdict = _both(
            lambda p: listed(level[p]), lambda p: np.allclose(level[p], [0.8, 1], 0, STAY_TOLERANCE)
        )
        identified = results.table()["identified"].iloc[4:].all()
        return ours, verdict if identified else Verdict.INCONCLUSIVE

    return Claim(
        "intentions-confidence",
        PAPER + "section 5.3",
        "The giving intention has a probability of about 0.8 in cluster 5, and nearly 1 in "
        "cluster 6.",
        "about 0.8 and nearly 1",
        f"Both mean probabilities of the higher-giving intention are within {STAY_TOLERANCE} of "
        "those values. Inconclusive if either cluster is not identified.",
        "Both clusters barely vary, so how their play is split between intentions is fragile.",
    ), test


def _frequent_switching() -> tuple[Claim, Test]:
    def test(results: Intentions) -> tuple[str, Verdict]:
        row = results.table().iloc[results.most_volatile]
        ratio = results.against_simulations()
        real, low, high = ratio.loc[
            ("frequent switching", "another intention"), ["ratio", "low", "high"]
        ]
        ours = (
            f"{row['paper_stay']:.2f} under the paper's protocol and {row['exact_stay']:.2f} under "
            f"the exact one. Its likelihood ratio for a second intention is {real:.0f}, against "
            f"{low:.0f} to {high:.0f} for simulated frequent switchers"
        )
        paper, exact = (row[f"{p}_stay"] < 0.5 + STAY_TOLERANCE for p in PROTOCOLS)
        if not exact and real <= high:
            return ours, Verdict.INCONCLUSIVE
        return ours, by_protocol(paper, exact)

    return Claim(
        "intentions-frequent-switching",
        PAPER + "section 5.2 and Table 2",
        "The volatile cluster switches between intentions about every other round.",
        "a stay probability of 0.525",
        f"The stay probability is below {0.5 + STAY_TOLERANCE}. A higher exact estimate counts "
        "against it only if the cluster is more persistent than every simulation at 0.525.",
        "Near 0.5, two intentions look like one, and the exact estimate alone proves little.",
    ), test


def _type_switching(study: Study) -> Claim:
    ratio = study.intentions.against_simulations()
    real, low, high = ratio.loc[("inertia", "switching"), ["ratio", "low", "high"]]
    return Claim(
        "intentions-type-switching",
        PAPER + "section 5.2",
        "The data show that people switch between latent types.",
        "a first empirical validation of type switching",
        "The likelihood ratio of switching over fixed types exceeds that of every panel simulated "
        "from inertia alone. Otherwise the data cannot tell the two apart by this measure; it "
        "can never show that nobody switches.",
    ).judged(
        study.sample.origin,
        f"a likelihood ratio of {real:.0f}; players with inertia and no intentions give "
        f"{low:.0f} to {high:.0f}",
        Verdict.HOLDS if real > high else Verdict.INCONCLUSIVE,
    )
