"""Claims of Horita et al.: their abstract and their supplement."""

from collections.abc import Callable
from itertools import product

import numpy as np
import pandas as pd

from pggirl.core import payoffs
from pggirl.core.resources import printed_table
from pggirl.methods.describe import Estimate
from pggirl.methods.learning.fitting import FLAT_STIMULUS
from pggirl.replication.datasets import Origin
from pggirl.replication.ledger import Claim, Verdict, by_agreement, by_sign, by_test, listed
from pggirl.replication.study.learning import SHORT_NAMES, Learning, RuleFits, printed_estimates
from pggirl.replication.study.whole import Study

ABSTRACT, SUPPLEMENT = "Horita et al., abstract", "Horita et al., supplement, "
GAME_NAMES = {"pdg": "prisoner's dilemma", "pgg": "public goods game"}
TABLES = {"pdg": "Table S1", "pgg": "Table S2"}
CLEAR_SLOPE, NEGLIGIBLE, THEIR_DECISIONS = 0.2, 0.75, 1800
ALPHA_4 = "parameter == 'alpha4' and game == "
MISSING = "We found neither their data nor another experiment for this."

Test = Callable[[RuleFits], tuple[str, Verdict]]


def claims(study: Study) -> list[Claim]:
    """Arithmetic, then people, then what the models do."""
    found = [_equivalence(), _table_s3()]
    for game in GAME_NAMES:
        fits = study.learning.of_game(game)
        for claim, test, needs in _about_people(game):
            if fits is None:
                found.append(claim.unchecked(f"This build has no {GAME_NAMES[game]}."))
            elif needs not in fits.fits() or fits.fits()[needs].held_out_mse is None:
                found.append(claim.unchecked("This needs the MPCR and the group size."))
            else:
                found.append(
                    claim.judged(fits.origin, *test(fits)).noting(f"On {fits.sample.title}.")
                )
    unavailable = [
        Claim(
            "learning-mixed",
            SUPPLEMENT + "Tables S1 and S2",
            "With re-drawn partners, people respond less to the others.",
            "a CC slope of 0.16 against 2.01, and 1.81 against 3.25",
            "None.",
        ),
        Claim(
            "learning-across-games",
            SUPPLEMENT + "Fig. S2",
            "A person's cooperation in one game is related to that in the other.",
            "a regression line",
            "None.",
            "Learners who share all parameters would show no relation, as our simulation does.",
        ),
    ]
    return [*found, *_about_models(study.learning), *(c.unchecked(MISSING) for c in unavailable)]


def _equivalence() -> Claim:
    game = payoffs.equivalent_games(4, 2)
    own, others = np.meshgrid([0, 1], np.arange(4) / 3)
    gap = np.abs(
        payoffs.dilemma_payoff(own, others, game["benefit"], game["cost"], 4)
        - payoffs.public_goods_payoff(own, others, game["mpcr"], 4)
    ).max()
    return Claim(
        "learning-equivalence",
        SUPPLEMENT + "eqs. S1 to S5",
        "With four players and b/c = 2, the two games pay alike at a multiplier of 1.6.",
        "1.6",
        "Eq. S5 gives 1.6, and the payoffs then agree for every all-or-nothing choice.",
    ).judged(
        Origin.NONE,
        f"{game['multiplier']:.3g}",
        bool(np.isclose(game["multiplier"], 1.6) and gap < 1e-12),
    )


def _table_s3() -> Claim:
    printed = printed_table("horita_table_s3_fit")
    implied = np.exp(-2 * printed["log_likelihood"] / THEIR_DECISIONS - 1) / (2 * np.pi)
    counted = (printed["aic"] + 2 * printed["log_likelihood"]) / 2
    return Claim(
        "learning-table-s3",
        SUPPLEMENT + "Table S3",
        "The printed log-likelihoods, AICs and MSEs fit together.",
        f"MSEs of {listed(printed['mse'])}",
        f"A Gaussian likelihood on {THEIR_DECISIONS:,} decisions gives the MSEs as rounded, and "
        "the AICs count four parameters.",
        "This is how we inferred their likelihood, so it checks our reading as much as their "
        "table.",
    ).judged(
        Origin.OWN,
        f"{listed(implied, '.3f')}, with {listed(counted, '.0f')} parameters",
        np.allclose(implied.round(2), printed["mse"]) and np.allclose(counted, 4, atol=0.01),
    )


def _about_people(game: str) -> list[tuple[Claim, Test, str]]:
    def claim(name: str, source: str, text: str, published: str, rule: str) -> Claim:
        return Claim(
            f"learning-{game}-{name}", source, f"In the {GAME_NAMES[game]}, {text}", published, rule
        )

    table, above = SUPPLEMENT + TABLES[game], "has a 95% bootstrap interval above 0."
    found = [
        (
            claim(
                "conditional",
                table,
                "people give more after the others gave more.",
                "a positive α₁",
                f"CC's α₁ {above}",
            ),
            _positive("cc", "alpha1"),
            "cc",
        ),
        (
            claim(
                "level",
                ABSTRACT,
                "one's own last action shifts the level of cooperation.",
                "a positive α₃",
                f"MCC's α₃ {above}",
            ),
            _positive("mcc", "alpha3"),
            "mcc",
        ),
        (
            claim(
                "slope",
                ABSTRACT,
                "one's own last action does not change the response to the others.",
                f"an α₄ of {listed(printed_estimates().query(ALPHA_4 + repr(game))['estimate'])}",
                "MCC's α₄ has an interval that includes 0. It fails if the interval lies wholly "
                f"beyond ±{NEGLIGIBLE}, the largest value that they print.",
            ),
            _same_slope,
            "mcc",
        ),
        (
            claim(
                "estimates",
                table,
                "their CC and MCC coefficients carry over to another experiment.",
                "six coefficients for their own data, with no claim that they carry over",
                "Each of our six intervals overlaps theirs for fixed partners.",
            ),
            _overlap,
            "mcc",
        ),
        (
            claim(
                "as-accurate",
                ABSTRACT,
                "the learning rules predict about as well as MCC.",
                "about as accurate",
                "Held out, the better of BM and RE (BM only if it responds to payoffs) is nearer "
                "to MCC's error than to CC's, with a 95% interval by group.",
            ).noting("Habit alone may fit as well, so this does not show learning from payoffs."),
            _as_accurate,
            "re",
        ),
    ]
    if game == "pgg":
        worse = claim(
            "directional",
            SUPPLEMENT + "Table S3 and Fig. S4",
            "directional learning describes play worse than BM.",
            "an MSE of 0.16; BM's is in the main paper, which we do not have",
            "Its held-out error exceeds BM's, with a 95% interval by group.",
        )
        found.append((worse, _directional_is_worse, "bm"))
    return found


def _coefficient(fits: RuleFits, model: str, name: str) -> Estimate:
    fit = fits.fits()[model]
    return Estimate(fit.params[name], *fit.intervals[name])


def _positive(model: str, name: str) -> Test:
    def test(fits: RuleFits) -> tuple[str, Verdict]:
        estimate = _coefficient(fits, model, name)
        return f"{estimate:.2f}", by_sign(estimate)

    return test


def _same_slope(fits: RuleFits) -> tuple[str, Verdict]:
    e = _coefficient(fits, "mcc", "alpha4")
    if e.low > NEGLIGIBLE or e.high < -NEGLIGIBLE:
        return f"{e:.2f}", Verdict.FAILS
    return f"{e:.2f}", Verdict.HOLDS if e.low <= 0 <= e.high else Verdict.INCONCLUSIVE


def _overlap(fits: RuleFits) -> tuple[str, Verdict]:
    table = fits.estimates().dropna(subset="printed_low")
    overlaps = (table["low"] <= table["printed_high"]) & (table["printed_low"] <= table["high"])
    return f"{overlaps.sum()} of {len(table)} overlap", by_test(overlaps.all())


def _as_accurate(fits: RuleFits) -> tuple[str, Verdict]:
    error = fits.comparison().set_index("model")["held_out_mse"]
    # With a flat stimulus BM only repeats itself, which is no learning from payoffs.
    learner = "re" if FLAT_STIMULUS in fits.fits()["bm"].flags else error[["bm", "re"]].idxmin()
    ours = (
        f"a held-out MSE of {error[learner]:.3f} for {SHORT_NAMES[learner]}, {error['mcc']:.3f} "
        f"for MCC and {error['cc']:.3f} for CC"
    )
    return ours, by_sign(fits.advantage({"cc": 0.5, "mcc": 0.5, learner: -1}))


def _directional_is_worse(fits: RuleFits) -> tuple[str, Verdict]:
    excess = fits.advantage({"directional": 1, "bm": -1})
    return f"an excess of {excess:.3f}", by_sign(excess)


def _about_models(learning: Learning) -> list[Claim]:
    table = learning.moodiness().set_index(["measure", "setting", "model"]).sort_index()
    value, low = table["value"], table["low"]
    theirs = list(product(("PDG, fixed", "PGG, fixed"), ("bm", "re")))
    ezaki = pd.Index([key for key in low["slope"].index if key[0].startswith("Ezaki")])
    moody = (low["slope"][ezaki] > CLEAR_SLOPE) & (low["steeper"][ezaki] > 0)
    is_bm = ezaki.get_level_values(1) == "bm"
    return [
        Claim(
            "learning-produces-mcc",
            ABSTRACT + ", Figs. S3 and S4",
            "Learners with no social preference behave like moody conditional cooperators.",
            "reinforcement learning as the mechanism",
            "At their estimates for fixed partners, BM and RE in both games have a slope on the "
            f"others with its interval above {CLEAR_SLOPE}, and a shift from the own last action "
            "with its interval above 0. If only some of these are met, inconclusive.",
            "It shows that learning can produce the pattern, not that it does so in people.",
            about_model=True,
        ).judged(
            Origin.SIMULATED,
            f"slopes of {listed(value['slope'][theirs])} and shifts of "
            f"{listed(value['level'][theirs])}, for BM / RE in the dilemma and then in the public "
            "goods game",
            by_agreement([*(low["slope"][theirs] > CLEAR_SLOPE), *(low["level"][theirs] > 0)]),
        ),
        Claim(
            "learning-aspiration-not-direction",
            "Ezaki et al., on whose model Horita et al. build",
            "Aspiration learning produces the pattern, and directional learning does not.",
            "so for thresholds of 0.3 and 0.4",
            f"The slope's interval is above {CLEAR_SLOPE} and it is steeper after giving much, "
            "for BM only.",
            about_model=True,
        ).judged(
            Origin.SIMULATED,
            f"slopes of {listed(value['slope'][ezaki][is_bm])} for BM, and "
            f"{listed(value['slope'][ezaki][~is_bm])} for directional learning",
            bool((moody == is_bm).all()),
        ),
    ]
