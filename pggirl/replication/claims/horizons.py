"""Claims about the length of the game: section 5.4 of Hausladen et al."""

from collections.abc import Callable
from itertools import combinations, product

import numpy as np

from pggirl.core.resources import printed_table
from pggirl.methods.describe import Estimate
from pggirl.methods.switching import is_threshold_switcher
from pggirl.replication.claims.intentions import SCORE_TOLERANCE, STAY_TOLERANCE
from pggirl.replication.ledger import Claim, Verdict, by_protocol, by_sign, by_test, listed
from pggirl.replication.study.horizons import Horizons
from pggirl.replication.study.intentions import PROTOCOLS, Intentions
from pggirl.replication.study.whole import Study

SOURCE = "Hausladen et al., section 5.4 and Fig. 4"
ALIKE, RARE = 0.15, 0.01
CONFOUNDED = (
    "The samples differ in more than their length, so a difference describes and does not explain. "
    "Extreme clusters are compared only between horizons with equally many clusters."
)
RISES = "The 95% interval, by game, of the longest horizon less the shortest is above 0."

Across = Callable[[Horizons], tuple[str, Verdict]]
Within = Callable[[Intentions], tuple[str, Verdict]]


def claims(study: Study) -> list[Claim]:
    """Comparisons between horizons, then what is said of single ones."""
    horizons = study.horizons
    found = [
        claim.judged(horizons.origin, *test(horizons))
        if horizons.applies
        else claim.unchecked("These data have only one length of game.")
        for claim, test in _across()
    ]
    for horizon, claim, check in _within():
        results = horizons.results.get(horizon)
        if results and results.clusters.like_the_papers and study.parameters.n_intentions == 2:
            found.append(claim.judged(results.sample.origin, *check(results)))
        else:
            found.append(
                claim.unchecked(
                    f"This needs the paper's own {horizon}-round games, which we did not find."
                )
            )
    return found


def _across() -> list[tuple[Claim, Across]]:
    def claim(name: str, text: str, published: str, rule: str) -> Claim:
        return Claim(f"horizon-{name}", SOURCE, text, published, rule, CONFOUNDED)

    alike = (
        f"Every difference between two horizons has its 95% interval inside ±{ALIKE}. It fails if "
        "one lies wholly outside."
    )
    return [
        (
            claim(
                "rough-actions",
                "Contributions are less smooth in longer games.",
                "less smooth, by eye",
                f"For the mean change per round. {RISES}",
            ),
            _rises("roughness"),
        ),
        (
            claim(
                "rough-intentions",
                "Intentions are less smooth in longer games.",
                "less smooth, by eye",
                f"For the mean change in probability per round. {RISES}",
            ),
            _rises_by_protocol("roughness"),
        ),
        (
            claim(
                "cooperators",
                "The top cluster, chosen for giving most, gives alike at the horizons compared.",
                "a consistent contribution",
                alike,
            ),
            _alike("top_mean"),
        ),
        (
            claim(
                "free-riders",
                "The bottom cluster gives alike at every horizon.",
                "considerable similarity",
                alike,
            ),
            _alike("bottom_mean"),
        ),
        (
            claim(
                "free-rider-actions",
                "Free riders' contributions vary more in long games.",
                "pronounced variation at 30 rounds",
                f"For the bottom cluster's mean change per round. {RISES}",
            ),
            _rises("bottom_roughness"),
        ),
        (
            claim(
                "free-rider-intentions",
                "Free riders' intentions vary more in long games.",
                "variability that grows with the horizon",
                f"For the bottom cluster's mean change in probability. {RISES}",
            ),
            _rises_by_protocol("bottom_roughness"),
        ),
        (
            claim(
                "switchers",
                "There are threshold switchers at short, middling and long horizons.",
                "a cluster of them at 7, 10 and 30 rounds",
                "At each horizon, the 95% interval of the share whose path is one deep step down "
                f"is above {RARE:.0%}. It fails if one is wholly below.",
            ),
            _switchers,
        ),
        (
            claim(
                "switcher-intentions",
                "The threshold switchers' intentions are alike across horizons.",
                "quite comparable",
                "In the middle cluster with most switchers, the giving intention falls by over "
                "0.25 at every horizon. Otherwise inconclusive, since that cluster may hold few "
                "switchers.",
            ),
            _switchers_intentions,
        ),
    ]


def _at(estimates: dict[int, Estimate], spec: str = ".2f") -> str:
    values = listed([estimate.value for estimate in estimates.values()], spec)
    return f"{values} at about {listed(list(estimates), 'd')} rounds"


def _rise(horizons: Horizons, measure: str) -> Estimate:
    estimates = list(horizons.comparable(measure).values())
    return estimates[-1].minus(estimates[0])


def _rises(measure: str) -> Across:
    def test(horizons: Horizons) -> tuple[str, Verdict]:
        rise = _rise(horizons, measure)
        return f"{_at(horizons.comparable(measure))}, a rise of {rise:.2f}", by_sign(rise)

    return test


def _rises_by_protocol(measure: str) -> Across:
    def test(horizons: Horizons) -> tuple[str, Verdict]:
        paper, exact = (_rise(horizons, f"{measure}_{protocol}") for protocol in PROTOCOLS)
        verdicts = by_sign(paper), by_sign(exact)
        ours = f"a rise of {paper:.2f} by the paper's protocol, and {exact:.2f} by the exact one"
        if Verdict.HOLDS not in verdicts and Verdict.INCONCLUSIVE in verdicts:
            return ours, Verdict.INCONCLUSIVE
        return ours, by_protocol(*(verdict == Verdict.HOLDS for verdict in verdicts))

    return test


def _alike(measure: str) -> Across:
    def test(horizons: Horizons) -> tuple[str, Verdict]:
        estimates = horizons.comparable(measure)
        gaps = [a.minus(b) for a, b in combinations(estimates.values(), 2)]
        if any(gap.low > ALIKE or gap.high < -ALIKE for gap in gaps):
            return _at(estimates), Verdict.FAILS
        close = bool(gaps) and all(gap.low > -ALIKE and gap.high < ALIKE for gap in gaps)
        return _at(estimates), Verdict.HOLDS if close else Verdict.INCONCLUSIVE

    return test


def _switchers_intentions(horizons: Horizons) -> tuple[str, Verdict]:
    falls: dict[str, list[float]] = {protocol: [] for protocol in PROTOCOLS}
    for results, protocol in product(horizons.results.values(), PROTOCOLS):
        kinds = results.three_kinds()
        if len(kinds) == 3:
            path = results.giving_paths(protocol, kinds[1]).mean()
            falls[protocol].append(path.iloc[0] - path.iloc[-1])
    if len(falls["paper"]) < 2:
        return "too few clusters", Verdict.INCONCLUSIVE
    ours = (
        f"falls of {listed(falls['paper'])} by the paper's protocol; {listed(falls['exact'])} by "
        "the exact one"
    )
    verdict = by_protocol(*(min(each) > 0.25 for each in falls.values()))
    return ours, Verdict.INCONCLUSIVE if verdict == Verdict.FAILS else verdict


def _switchers(horizons: Horizons) -> tuple[str, Verdict]:
    shares = horizons.estimates["switchers"]
    # An interval around no switchers at all has no width, and proves no absence.
    if any(0 < share.high < RARE for share in shares.values()):
        return _at(shares, ".0%"), Verdict.FAILS
    everywhere = all(share.low > RARE for share in shares.values())
    return _at(shares, ".0%"), Verdict.HOLDS if everywhere else Verdict.INCONCLUSIVE


def _within() -> list[tuple[int, Claim, Within]]:
    printed, found = printed_table("hausladen_tables_s2_s3"), []
    for horizon, rows in printed.query("rounds != 10").groupby("rounds"):
        for table, column, words, paper, exact, tolerance in [
            ("S.2", "stay", "stay probabilities", "paper_stay_1", "exact_stay", STAY_TOLERANCE),
            (
                "S.3",
                "best_score",
                "test scores",
                "paper_best_score",
                "exact_score",
                2 * SCORE_TOLERANCE,
            ),
        ]:
            claim = Claim(
                f"horizon-{horizon}-{column.replace('_', '-')}",
                f"Hausladen et al., Table {table}",
                f"The {horizon}-round clusters have the printed {words}.",
                listed(rows[column], ".3f"),
                f"Within {tolerance} for every cluster whose transitions are identified.",
            )
            found.append(
                (horizon, claim, _matches(rows[column].to_numpy(), paper, exact, tolerance))
            )
    return [
        *found,
        (
            30,
            Claim(
                "horizon-30-two-shifts",
                SOURCE,
                "At 30 rounds, cluster 4 shifts twice: near the middle and near the end.",
                "two abrupt shifts",
                "Its barycentre's two largest falls are in rounds 10 to 20, and after round 25.",
            ),
            _two_shifts,
        ),
        (
            7,
            Claim(
                "horizon-7-switchers",
                SOURCE,
                "At 7 rounds, cluster 4 holds the threshold switchers.",
                "cluster 4",
                "It has the largest share of people whose path is one deep step down.",
            ),
            _switchers_in_cluster_4,
        ),
        (
            7,
            Claim(
                "horizon-7-experience",
                SOURCE,
                "At 7 rounds, the top cluster sees the others give only about half.",
                "around 0.5",
                f"Its others' mean is within {ALIKE} of 0.5.",
            ),
            _top_sees_half,
        ),
        (
            30,
            Claim(
                "horizon-30-late-drop",
                SOURCE,
                "At 30 rounds, cluster 4 keeps its giving intention until the last two rounds.",
                "high, then a marked drop",
                "Its mean probability falls more in the last two rounds than in all before.",
            ),
            _late_drop,
        ),
    ]


def _two_shifts(results: Intentions) -> tuple[str, Verdict]:
    falls = -np.diff(results.clusters.fitted().barycentres_[3][:, 0])
    rounds = np.sort(np.argsort(falls)[-2:]) + 2
    return f"rounds {listed(rounds, 'd')}", by_test(10 <= rounds[0] <= 20 and rounds[1] > 25)


def _matches(printed: np.ndarray, paper: str, exact: str, tolerance: float) -> Within:
    def test(results: Intentions) -> tuple[str, Verdict]:
        table = results.table()
        ours = (
            f"{listed(table[paper])} by the paper's protocol; {listed(table[exact])} by the exact "
            "one"
        )
        if not table["identified"].any():
            return ours, Verdict.INCONCLUSIVE
        misses = [(table[c] - printed).abs()[table["identified"]].max() for c in (paper, exact)]
        return ours, by_protocol(*(miss <= tolerance for miss in misses))

    return test


def _switchers_in_cluster_4(results: Intentions) -> tuple[str, Verdict]:
    shares = [is_threshold_switcher(panel).mean() for panel in results.clusters.members]
    return f"shares of {listed(shares, '.0%')}", by_test(np.argmax(shares) == 3)


def _top_sees_half(results: Intentions) -> tuple[str, Verdict]:
    seen = results.clusters.profiles()["mean_others"].iloc[-1]
    return f"{seen:.2f}", by_test(abs(seen - 0.5) <= ALIKE)


def _late_drop(results: Intentions) -> tuple[str, Verdict]:
    paths = [results.giving_paths(p, 4).mean().to_numpy()[[0, -3, -1]] for p in PROTOCOLS]
    ours = (
        f"{listed(paths[0])} at the start, before the drop and at the end, by the paper's protocol"
    )
    return ours, by_protocol(*(late - end > max(0, start - late) for start, late, end in paths))
