"""False rejections and coverage of the effects. `docs/methods.md` gives what `-s` prints here."""

import numpy as np
import pytest
from scipy import stats

from pggirl.core.rounds import _two_way_fit
from pggirl.lab.effects import estimate, group_means

MOST_FALSE_REJECTIONS, LEAST_COVERAGE = 0.08, 0.92
PANELS, ROUNDS, SHIFT = 2000, 10, 0.1
TREND = np.linspace(0.6, 0.3, ROUNDS)
GROUP, PERSON, CHOICE = 0.12, 0.15, 0.1  # standard deviations


def true_mean(shift):
    """Of a normal variable that is cut off at nothing and at all."""
    spread = np.linalg.norm([GROUP, PERSON, CHOICE])
    z = (TREND + shift - np.array([[0], [1]])) / spread
    above = spread * (z * stats.norm.cdf(z) + stats.norm.pdf(z))
    return (above[0] - above[1]).mean()


def experiment(rng, control, treated, shift, leaving):
    """The effect, with matching groups of these sizes. Low givers may leave one arm after round 4."""
    group = np.repeat(range(len(control + treated)), control + treated)
    arm, people = group >= len(control), len(group)
    level = rng.normal(0, GROUP, group[-1] + 1)[group] + rng.normal(0, PERSON, people) + shift * arm
    own = (TREND + level[:, None] + rng.normal(0, CHOICE, (people, ROUNDS))).clip(0, 1)
    if leaving:
        early = own[:, :4].mean(axis=1)
        early = np.bincount(group, early)[group] if leaving == "groups" else early
        own[arm & (early < np.quantile(early[arm], 0.25)), 4:] = np.nan
        own[arm] = np.where(np.isnan(own[arm]), _two_way_fit(own[arm]).clip(0, 1), own[arm])
    return estimate(group_means(own.mean(axis=1), group, 1 * arm, 2), np.array([-1.0, 1.0]))


@pytest.mark.parametrize(
    ("control", "treated", "leaving"),
    [
        ([24, 8, 8, 4], [24, 8, 8, 4], None),
        ([4] * 3, [4] * 20, None),
        ([4] * 2, [4] * 10, None),
        ([4] * 12, [4] * 12, "people"),
        ([4] * 12, [4] * 12, "groups"),
    ],
)
def test_a_null_is_seldom_rejected_and_an_effect_is_covered(rng, control, treated, leaving):
    def effects(shift):
        return [experiment(rng, control, treated, shift, leaving) for _ in range(PANELS)]

    truth = true_mean(SHIFT) - true_mean(0)
    rejected = np.mean([each.p < 0.05 for each in effects(0)])
    covered = np.mean([each.low < truth < each.high for each in effects(SHIFT)])
    print(f"false rejections {rejected:.1%}, coverage {covered:.1%}")
    assert rejected <= MOST_FALSE_REJECTIONS
    assert covered >= LEAST_COVERAGE
