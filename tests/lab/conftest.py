import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def games(rng):
    """An export of groups of four, with a level for each group and a falling trend."""

    def make(groups=12, rounds=6, first_group=0, shift=0, **columns):
        person, step = np.divmod(np.arange(4 * groups * rounds), rounds)
        level = rng.integers(7, 12, groups)[person // 4] + rng.integers(-1, 2, len(person))
        return pd.DataFrame(
            {
                "participant": person + 4 * first_group,
                "group": person // 4 + first_group,
                "round": step + 1,
                "contribution": level - step // 2 + shift,
                "endowment": 20,
            }
        ).assign(**columns)

    return make
