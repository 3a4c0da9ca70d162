"""The four experiments of Gächter, Kölle and Quercia (2017)."""

from pathlib import Path

import pandas as pd

from pggirl.core import Panel

ENDOWMENT, GROUP_SIZE = 20, 4
MPCR = 0.4  # assumed: the file has no payoffs to check it against
EXPERIMENTS = {1: "one-shot", 2: "strangers", 3: "partners", 4: "punishment"}
TYPES = {1: "conditional cooperator", 2: "free rider", 3: "other"}


def read(path: Path) -> Panel:
    """All 876 people. `belief`, `punishment` received and the tables `cc0` to `cc20` are in tokens.

    The file's own mean of the others is rounded, so it is computed from the groups.
    """
    raw = pd.read_csv(path, header=3)
    total = raw.groupby(["mg", "period", "groupid"])["c"].transform("sum")
    columns = {
        "participant": raw["id"],
        "round": raw["period"],
        "own": raw["c"] / ENDOWMENT,
        "others": (total - raw["c"]) / ((GROUP_SIZE - 1) * ENDOWMENT),
        "group": raw["groupid"],
        "matching_group": raw["mg"],
        "endowment": ENDOWMENT,
        "mpcr": MPCR,
        "group_size": GROUP_SIZE,
        "experiment": raw["experiment"].map(EXPERIMENTS),
        "frame": raw["cpp"].map({0: "maintenance", 1: "provision"}),
        "strategy_type": raw["type"].map(TYPES),
        "belief": raw["b"],
        "punishment": raw["pun_received"].fillna(0),
    }
    return Panel(pd.DataFrame(columns).join(raw.filter(regex=r"^cc\d+$")))
