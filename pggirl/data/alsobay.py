"""The games of Alsobay et al. (2025), from Psych-201's transcripts of each person's choices."""

import json
import re
import zipfile
from pathlib import Path

import pandas as pd

from pggirl.core import Panel

ENDOWMENT = 20

_OWN = re.compile(r"You contributed <<(\d+) coin")
_OTHER = re.compile(r"^[A-Z]+ contributed (\d+) coin", re.MULTILINE)


def read(path: Path) -> Panel:
    """People who finished a game without punishment or reward, and were never alone in it.

    The others' mean is over those present. Four flags, such as `chat`, say how games differ.
    """
    with zipfile.ZipFile(path) as archive, archive.open("prompts.jsonl") as lines:
        rows = [row for line in lines for row in _decisions(**json.loads(line))]
    frame = pd.DataFrame(rows)
    frame = frame.assign(game_start=1, game_end=frame.groupby("group")["round"].transform("max"))
    last = frame.groupby("participant")["round"].transform("max")
    finished = (last == frame["game_end"]) & ~frame.pop("left")
    ever_alone = frame["others"].isna().groupby(frame["participant"]).transform("any")
    return Panel(frame[finished & ~ever_alone].assign(endowment=ENDOWMENT))


def _decisions(
    experiment: str, participant: str, text: str, **_: object
) -> list[dict[str, object]]:
    rules, _marker, play = text.partition("# GAME STARTS")
    if "impose deductions" in rules or "reward each other" in rules:
        return []
    size = int(re.findall(r"group of (\d+) players", rules)[0])
    game = {
        "participant": f"{experiment}/{participant}",
        "group": experiment,
        "group_size": size,
        "mpcr": float(re.findall(r"multiplier of (\d+(?:\.\d+)?)", rules)[0]) / size,
        "all_or_nothing": "or nothing" in rules,
        "chat": "You can communicate" in rules,
        "withdrawal_frame": "choose to withdraw" in rules,
        "horizon_shown": bool(re.search(r"## Round \d+ of", play)),
        "left": "exited the game" in play,
    }
    rows = []
    sections = re.split(r"^## Round ", play, flags=re.MULTILINE)[1:]
    for number, section in enumerate(sections, start=1):
        if own := _OWN.search(section):
            others = [int(coins) for coins in _OTHER.findall(section)]
            mean = sum(others) / (len(others) * ENDOWMENT) if others else None
            rows.append(game | {"round": number, "own": int(own[1]) / ENDOWMENT, "others": mean})
    return rows
