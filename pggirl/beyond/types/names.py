"""Plain names, read off what each type would give over the range of others that it saw."""

import numpy as np
import pandas as pd

from pggirl.beyond.types.play import Rules
from pggirl.core import Floats

# For types that would share a name: the lower and the higher of two, and of more.
_CONTRASTS = {
    "level": ("gives less", "gives more", "lowest giving", "highest giving"),
    "rise": ("follows less", "follows more", "least responsive", "most responsive"),
    "change": ("steadier", "noisier", "steadiest", "noisiest"),
}
LITTLE, SLOPE = 0.15, 0.25  # the most that a free rider gives, and the least slope that counts
NARROW = 0.2  # a smaller range of others says nothing of a slope


def type_names(rules: Rules, seen: Floats, rounds: int) -> list[str]:
    """One distinct name per type. `seen` holds each type's lowest and highest others."""
    given, changes = rules.against(np.linspace(seen[:, 0], seen[:, 1], 3, axis=1), rounds)
    paths, width = rules.typical(given), seen[:, 1] - seen[:, 0]
    response, by_start = paths.mean(axis=2), given[:, 1].mean(axis=2)
    rise = response[:, 2] - response[:, 0]
    starts = rules.first_round
    traits = pd.DataFrame(
        {
            "level": response[:, 1],
            "least": response.min(axis=1),
            "most": response.max(axis=1),
            "rise": rise,
            "slope": np.where(width < NARROW, 0, rise / np.maximum(width, NARROW)),
            "habit": (starts * np.abs(by_start - response[:, [1]])).sum(axis=1),
            "fall": paths[:, 1, 0] - paths[:, 1, -1],
            "change": rules.typical(changes)[:, 1].mean(axis=1),
        }
    )
    names = pd.Series([_name(each) for _, each in traits.iterrows()])
    for name, alike in traits.groupby(names.to_numpy(copy=True))[list(_CONTRASTS)]:
        if len(alike) > 1:
            trait = str(alike.std().idxmax())
            lower, higher, lowest, highest = _CONTRASTS[trait]
            between = [f"{_ordinal(place)} {lowest}" for place in range(2, len(alike))]
            words = [lowest, *between, highest] if between else [lower, higher]
            names[alike[trait].sort_values().index] = [f"{name} ({word})" for word in words]
    return names.tolist()


def _name(traits: pd.Series) -> str:
    if traits["most"] <= LITTLE and traits["slope"] < SLOPE:
        return "free rider"
    if traits["least"] >= 0.85 and traits["slope"] < SLOPE:
        return "full cooperator"
    if traits["slope"] >= 0.5:
        noun = "conditional cooperator"
    elif traits["habit"] >= 0.2:
        noun = "creature of habit"
    elif traits["slope"] >= SLOPE:
        noun = "weak conditional cooperator"
    elif traits["slope"] <= -SLOPE:
        noun = "contrarian"
    else:
        noun = f"{('low', 'middling', 'high')[int(3 * traits['level'])]} contributor"
    if traits["fall"] >= 0.3:
        return f"fading {noun}"
    return f"erratic {noun}" if traits["change"] >= 0.3 else noun


def _ordinal(place: int) -> str:
    return {2: "2nd", 3: "3rd"}.get(place, f"{place}th")
