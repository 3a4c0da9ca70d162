"""What reading understood, what it left out, and what looks wrong."""

from dataclasses import dataclass, field

import pandas as pd


@dataclass
class ReadingReport:
    """Sentences for the user, and every row that was left out."""

    understood: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    selections: set[str] = field(default_factory=set)  # the reasons that `deselect` was given
    _left_out: list[pd.DataFrame] = field(default_factory=list)

    def drop(self, frame: pd.DataFrame, unwanted: pd.Series, reason: str) -> pd.DataFrame:
        """The frame without those rows, which are put on record."""
        if not unwanted.any():
            return frame
        self._left_out.append(
            frame[unwanted].filter(["participant", "phase", "round"]).assign(reason=reason)
        )
        return frame[~unwanted]

    def deselect(self, frame: pd.DataFrame, unwanted: pd.Series, reason: str) -> pd.DataFrame:
        """`drop`, for what the user did not ask for, and which is therefore no loss."""
        self.selections.add(reason)
        return self.drop(frame, unwanted, reason)

    @property
    def left_out(self) -> pd.DataFrame:
        """One row per participant and round that is not in the panel, with the reason."""
        empty = pd.DataFrame(columns=["participant", "round", "reason"])
        return pd.concat(self._left_out, ignore_index=True) if self._left_out else empty

    def left_out_lines(self) -> list[str]:
        """One sentence per reason."""
        return [
            f"{how_many(rows)} ({examples(rows['participant'])}): {reason}."
            for reason, rows in self.left_out.groupby("reason", sort=False)
        ]

    def losses(self) -> list[str]:
        """The same, for reading without a heading."""
        return [f"Left out {line}" for line in self.left_out_lines()]

    def __str__(self) -> str:
        return "\n".join([*self.understood, *self.losses()])


def how_many(rows: pd.DataFrame) -> str:
    """Such as "10 rows of 1 participant"."""
    counts = {"row": len(rows), "participant": rows["participant"].nunique()}
    return " of ".join(f"{n:,} {noun}{'' if n == 1 else 's'}" for noun, n in counts.items())


def examples(values: pd.Series | list[str], most: int = 4) -> str:
    """The first few distinct values."""
    distinct = [str(value) for value in pd.Series(values).dropna().unique()]
    return ", ".join(distinct[:most]) + (", ..." if len(distinct) > most else "")
