"""The data that every method takes."""

import pickle
from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from pggirl.core import panel_checks as checks
from pggirl.core.arrays import Flags, Floats, Ints
from pggirl.core.errors import DataError
from pggirl.core.games import WINDOW, game_windows, series_keys, with_windows


class _Source(NamedTuple):
    frame: pd.DataFrame
    keys: pd.DataFrame
    arrays: dict[str, NDArray[Any]]  # the columns that have been asked for


class Panel:
    """Contributions in a repeated game: one immutable series per participant and phase.

    Rows are sorted by participant, phase and round, with digits in ids compared as numbers, so
    the order of the input never matters. `len(panel)` counts series, which may differ in length.
    Rounds may be missing. Every observed one is kept with its number, and none is filled in.

    Parameters
    ----------
    frame : DataFrame
        One row per participant and round, with `participant`, `round`, `own` and `others` (the
        other members' mean in the same round), both as shares of the endowment. Optional:
        `phase`, `group`, `matching_group`, `lab_session`, `endowment`, `mpcr`, `group_size`, `simulated`.
        Other columns are kept as they are. Without `matching_group`, people who are linked
        through shared groups form one. `game_start` and `game_end` are the game's first and last
        round, and `others_tokens` and `others_endowment` the others' means in tokens; they are worked
        out where needed and not given. `payoff_tokens` replaces the payoffs of the linear game.
        `as_taken` marks rows that were read from withdrawals.
    keys : DataFrame, optional
        The user's own id columns, row for row with `frame`, for merging results back.

    Examples
    --------
    >>> Panel.from_arrays([[1.0, 0.5], [0.0, 0.0]], [[0.0, 0.0], [1.0, 0.5]])
    Panel: 2 participants, 2 rounds, 4 observations
    """

    __slots__ = ("_offsets", "_rows", "_source")
    __iter__ = None
    # A selection shares its source, and only notes its rows: folds take thousands of them.
    _source: _Source
    _rows: Ints | slice
    _offsets: Ints

    def __init__(self, frame: pd.DataFrame, keys: pd.DataFrame | None = None) -> None:
        frame = checks.typed(frame)
        if keys is None:
            keys = frame[[*series_keys(frame), "round"]]
        if len(keys) != len(frame):
            raise DataError(f"keys has {len(keys)} rows; give one for each of {len(frame)} rows.")
        ranks = [checks.natural_rank(frame[c]) for c in reversed(series_keys(frame))]
        order = np.lexsort([frame["round"].to_numpy(), *ranks])
        frame, keys = (each.iloc[order].reset_index(drop=True) for each in (frame, keys))
        offsets = checks.series_offsets(frame)
        if "group" in frame and "matching_group" not in frame:
            frame["matching_group"] = checks.people_who_met(frame)
        if WINDOW[0] not in frame:
            frame = with_windows(frame, game_windows(frame))
        frame = checks.with_others_tokens(frame)
        self._set(offsets, slice(None), _Source(frame[_ordered(frame)], keys, {}))

    @classmethod
    def from_arrays(
        cls, own: ArrayLike | Sequence[ArrayLike], others: ArrayLike | Sequence[ArrayLike]
    ) -> Self:
        """A panel from two (n, T) arrays, or two lists of whole games. Ids count from 0."""
        own_rows, others_rows = _rows("own", own), _rows("others", others)
        lengths = [len(row) for row in own_rows]
        if lengths != [len(row) for row in others_rows]:
            raise DataError("own and others differ in shape. Give both for every round.")
        columns: dict[str, Any] = {
            "participant": np.repeat(np.arange(len(lengths)), lengths),
            "round": np.concatenate([np.arange(1, length + 1) for length in lengths]),
            "own": np.concatenate(own_rows),
            "others": np.concatenate(others_rows),
        }
        if np.ptp(lengths):
            columns |= {"game_start": 1, "game_end": np.repeat(lengths, lengths)}
        return cls(pd.DataFrame(columns))

    # One value per row

    @property
    def own(self) -> Floats:
        """Own contribution, as a share of the endowment."""
        return self.column("own")

    @property
    def others(self) -> Floats:
        """The other members' mean share in the same round."""
        return self.column("others")

    @property
    def rounds(self) -> Ints:
        """The round, as the user numbered it."""
        return self.column("round")

    @property
    def steps(self) -> Ints:
        """Rounds since the game's first, which is step 0."""
        return self.rounds - np.repeat(self._window[0], self.lengths)

    @property
    def streak(self) -> Ints:
        """How many rounds directly before this one were observed. A lag needs at least one."""
        rounds = self.rounds
        begins = np.diff(rounds, prepend=rounds[0]) != 1
        begins[self._offsets[:-1]] = True
        row = np.arange(len(rounds))
        return row - np.maximum.accumulate(row * begins)

    @property
    def owner(self) -> Ints:
        """The position of the series that the row belongs to."""
        return np.repeat(np.arange(len(self)), self.lengths)

    def lag(self, values: Floats) -> Floats:
        """The values of the round before, and NaN where that round was not observed."""
        return np.where(self.streak > 0, np.roll(values, 1), np.nan)

    @property
    def group(self) -> NDArray[Any] | None:
        """The group in each round, if known."""
        return self._optional("group")

    @property
    def endowment(self) -> Floats | None:
        """The endowment in tokens, if known."""
        return self._optional("endowment")

    @property
    def mpcr(self) -> Floats | None:
        """The marginal per capita return, if known."""
        return self._optional("mpcr")

    @property
    def group_size(self) -> Floats | None:
        """Members in the group, the participant included, if known."""
        return self._optional("group_size")

    @property
    def keys(self) -> pd.DataFrame:
        """The user's own id columns."""
        return self._keys.copy()

    @property
    def kept(self) -> pd.DataFrame:
        """Columns that are carried along without being used."""
        return self._frame.drop(columns=list(checks.KNOWN), errors="ignore")

    def column(self, name: str) -> NDArray[Any]:
        """Any column, as a read-only array."""
        values = self._array(name)[self._rows]
        values.flags.writeable = False
        return values

    # One value per series

    @property
    def participants(self) -> NDArray[Any]:
        """The participant's id, as text."""
        return self.first("participant")

    @property
    def ids(self) -> pd.DataFrame:
        """The participant, and the phase if there is one, as a table."""
        first_rows = self._frame.filter(["participant", "phase"]).iloc[self._offsets[:-1]]
        return first_rows.reset_index(drop=True)

    @property
    def phase(self) -> NDArray[Any] | None:
        """Which game this is, if people played several."""
        return self.first("phase") if "phase" in self._source.frame else None

    @property
    def matching_group(self) -> NDArray[Any] | None:
        """The independent unit that the participant belongs to, if known."""
        return self.first("matching_group") if "matching_group" in self._source.frame else None

    @property
    def units(self) -> Ints:
        """Codes of what to resample: the matching group if known, otherwise the participant."""
        known = self.matching_group
        return pd.factorize(self.participants if known is None else known)[0]

    @property
    def lengths(self) -> Ints:
        """Rounds observed."""
        return np.diff(self._offsets)

    @property
    def horizons(self) -> Ints:
        """The length of the game, with any rounds that this person missed."""
        start, end = self._window
        return end - start + 1

    @property
    def complete(self) -> Flags:
        """Who was observed in every round of the game."""
        return self.lengths == self.horizons

    @property
    def n_decisions(self) -> Ints:
        """Rounds that follow an observed one, and so can be a response to it."""
        return np.bincount(self.owner[self.streak > 0], minlength=len(self))

    @property
    def mean_own(self) -> Floats:
        """Mean own contribution in the rounds observed."""
        return self.totals(self.own) / self.lengths

    def totals(self, values: Floats) -> Floats:
        """Sum an array with one entry per row over each series."""
        return np.add.reduceat(values, self._offsets[:-1])

    def first(self, name: str) -> NDArray[Any]:
        """A column's value in the first observed round of each series."""
        return self.column(name)[self._offsets[:-1]]

    def changes(self, name: str) -> Ints:
        """The rows in which a column differs from its series' row before."""
        codes = pd.factorize(self.column(name))[0]
        return np.flatnonzero((np.diff(codes) != 0) & (np.diff(self.owner) == 0)) + 1

    def split(self, values: NDArray[Any]) -> list[NDArray[Any]]:
        """Cut an array with one entry per row into one array per series."""
        return np.split(values, self._offsets[1:-1])

    def grid(self, values: Floats) -> Floats:
        """An array with one entry per row as (series, steps), with NaN where nothing was seen."""
        table = np.full((len(self), self.horizons.max()), np.nan)
        table[self.owner, self.steps] = values
        return table

    def series(self, channels: Sequence[str] = ("own", "others")) -> list[Floats]:
        """One (observed rounds, channels) array per series."""
        return self.split(np.column_stack([self.column(name) for name in channels]))

    # The whole

    @property
    def columns(self) -> list[str]:
        """Names of the columns."""
        return list(self._source.frame.columns)

    @property
    def n_participants(self) -> int:
        """Number of people, who have a series for each phase."""
        return len(set(self.participants))

    @property
    def n_observations(self) -> int:
        """Number of rows."""
        return int(self._offsets[-1])

    @property
    def simulated(self) -> bool:
        """Whether any row is marked as simulated."""
        return "simulated" in self._source.frame and bool(self.column("simulated").any())

    def to_frame(self) -> pd.DataFrame:
        """A tidy copy of the rows."""
        return self._frame.copy()

    def take(self, which: ArrayLike) -> Self:
        """The series picked by a mask or by distinct positions, in the panel's own order."""
        which = self._by_id(which) if np.asarray(which).dtype == bool else np.asarray(which)
        if which.dtype == bool and which.shape != self.shape:
            raise DataError("A mask has one entry per series. Select rows when reading the data.")
        if which.size and which.dtype.kind not in "biu":
            raise DataError('Give positions, or a mask such as np.isin(panel.participants, ["7"]).')
        if not which.size or not len(chosen := np.sort(np.arange(len(self))[which], axis=None)):
            raise DataError("The selection holds no participant. Select at least one.")
        return self[chosen]

    def per_series(self, labels: ArrayLike | None) -> NDArray[Any]:
        """One label per series: those given, those of the column named, or with None the same."""
        if isinstance(labels, str) and len(self.changes(labels)):
            raise DataError(f"{labels} changes within a series. Read each game as a phase.")
        if labels is None or isinstance(labels, str):
            return self.first(labels) if labels else np.full(len(self), "all")
        if (given := self._by_id(labels)).shape != self.shape or pd.isna(given).any():
            raise DataError(f"Give one label for each of the {len(self)} series, and none missing.")
        return given

    def by(self, labels: ArrayLike | None) -> dict[Any, Self]:
        """The series with each label, such as each design or cluster. See `per_series`."""
        found = self.per_series(labels)
        return {label: self.take(found == label) for label in np.unique(found).tolist()}

    def assign(self, **columns: Any) -> Self:
        """A new panel with these values for the rows of `to_frame`, not those of your own table.

        Simulated choices lose recorded payoffs.
        """
        rows = pd.RangeIndex(self.n_observations)
        for name, values in columns.items():
            foreign = isinstance(values, pd.Series) and len(rows.difference(values.index))
            if foreign or (pd.api.types.is_list_like(values) and len(values) != len(rows)):
                raise DataError(f"Give {name} for each row, such as np.array(values)[panel.owner].")
        replayed = "own" in columns and columns.get("simulated") is True
        frame = checks.with_numbers(self._frame.assign(**columns), list(columns))
        stale = {"payoff_tokens"} if replayed else set()
        if endowed := "endowment" in columns and (frame["endowment"] != self.endowment).any():
            # The others' tokens follow a change of unit. After any other, they are counted anew.
            unit = frame["endowment"] / self._frame.get("endowment", np.nan)
            tokens = frame.columns.intersection(checks.OF_OTHERS).difference([*columns])
            frame[tokens] = frame[tokens].mul(unit, axis=0)
            stale |= set() if np.allclose(unit / unit.iloc[0], 1) else set(tokens)
        if "others" in columns and (frame["others"] != self.others).any():
            stale.add("others_tokens")
        frame = frame.drop(columns=stale.difference(columns), errors="ignore")
        if "others_endowment" in frame and "others_tokens" in stale.difference(columns):
            frame["others_tokens"] = frame["others"] * frame["others_endowment"]
        if {*checks.LABELS, "round"} & set(columns):
            if frame.groupby(series_keys(frame)).ngroups != len(self):  # these are other games
                frame = frame.drop(columns={*WINDOW}.difference(columns), errors="ignore")
            return type(self)(frame, self._keys)
        # The order of the rows stands, so only the new values needed checking.
        checked = checks.typed(frame) if set(WINDOW) & set(columns) else frame
        checked = checks.with_others_tokens(checked) if endowed else checked
        source = _Source(checked[_ordered(checked)], self._keys, {})
        return object.__new__(type(self))._set(self._offsets, slice(None), source)

    def __len__(self) -> int:
        return len(self._offsets) - 1

    @property
    def shape(self) -> tuple[int]:
        """The number of series, which is what scikit-learn splits."""
        return (len(self),)

    def __getitem__(self, which: Any) -> Self:
        """Like `take`, but in the order asked for, so that labels split alongside still match."""
        is_mask = isinstance(which, pd.Series) and which.dtype == bool
        positions = np.arange(len(self))[self._by_id(which) if is_mask else which]
        if positions.ndim != 1 or not len(positions) or len(set(positions)) < len(positions):
            raise DataError("Select series by a mask, a slice or a list of distinct positions.")
        return self._in_order(positions)

    def __repr__(self) -> str:
        shortest, longest = self.horizons.min(), self.horizons.max()
        rounds = f"{shortest}" if shortest == longest else f"{shortest} to {longest}"
        return (
            f"Panel{' (simulated)' if self.simulated else ''}: "
            f"{self.n_participants:,} participants, {rounds} rounds, "
            f"{self.n_observations:,} observations"
        )

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError("A Panel cannot be changed. Make a new one with assign() or take().")

    def __getstate__(self) -> tuple[Ints, bytes]:
        # Packed here, since joblib would visit each row's ids in Python to hash or store them.
        return self._offsets, pickle.dumps((self._frame, self._keys, {}))

    def __setstate__(self, state: tuple[Ints, bytes]) -> None:
        self._set(state[0], slice(None), _Source(*pickle.loads(state[1])))

    def _set(self, *values: Any) -> Self:
        for name, value in zip(Panel.__slots__, values, strict=True):
            object.__setattr__(self, name, value)
        return self

    @property
    def _frame(self) -> pd.DataFrame:
        return self._source.frame.iloc[self._rows].reset_index(drop=True)

    @property
    def _keys(self) -> pd.DataFrame:
        return self._source.keys.iloc[self._rows].reset_index(drop=True)

    @property
    def _window(self) -> Ints:
        """First and last round of each series' game, shape (2, series)."""
        if WINDOW[0] in self._source.frame:
            return np.array([self.first(name) for name in WINDOW])
        return self.rounds[np.array([self._offsets[:-1], self._offsets[1:] - 1])]

    def _by_id(self, values: ArrayLike) -> NDArray[Any]:
        """A Series with ids, as from `groupby`, is matched by them: pandas sorts p10 before p2."""
        if not isinstance(values, pd.Series):
            return np.asarray(values)
        if (index := values.index).name is None and index.dtype.kind == "i":
            # Row numbers are no ids. They may rise, or have been shuffled along with the panel.
            rows = np.arange(len(self._source.frame))[self._rows][self._offsets[:-1]]
            if index.is_monotonic_increasing or np.array_equal(index.argsort(), rows.argsort()):
                return values.to_numpy()
            raise DataError("The Series was reordered. Index it by participant, or give an array.")
        known = self._keys.assign(**self._frame.filter(checks.LABELS)).iloc[self._offsets[:-1]]
        names = index.names if set(index.names) <= set(known) else self.ids.columns[: index.nlevels]
        given, ours = map(_as_ids, [index.to_frame(), known[list(names)]])
        if given == ours:
            return values.to_numpy()
        by_id = dict(zip(given, range(len(given)), strict=True))
        if not (self.n_participants <= len(given) == len(by_id) and set(ours) <= set(given)):
            raise DataError("Index the Series by each of panel.ids once, or give an array.")
        return values.to_numpy()[[by_id[each] for each in ours]]

    def _in_order(self, positions: Ints) -> Self:
        lengths = self.lengths[positions]
        offsets = np.append(0, np.cumsum(lengths))
        rows = np.arange(offsets[-1]) + np.repeat(self._offsets[positions] - offsets[:-1], lengths)
        rows = rows if isinstance(self._rows, slice) else self._rows[rows]
        return object.__new__(type(self))._set(offsets, rows, self._source)

    def _array(self, name: str) -> NDArray[Any]:
        frame, _, arrays = self._source
        if name not in frame:
            raise DataError(f"The panel has no column {name!r}. It has {', '.join(self.columns)}.")
        if name not in arrays:
            if isinstance(frame[name].dtype, pd.StringDtype):  # one object for each text, not row
                codes, texts = pd.factorize(frame[name], use_na_sentinel=False)
                values = texts.to_numpy()[codes]
            else:
                values = frame[name].to_numpy(copy=True)
            values.flags.writeable = False
            arrays[name] = values
        return arrays[name]

    def _optional(self, name: str) -> NDArray[Any] | None:
        return self.column(name) if name in self._source.frame else None


def _as_ids(frame: pd.DataFrame) -> list[tuple[str, ...]]:
    return [tuple(str(each).removesuffix(".0") for each in row) for row in frame.to_numpy(object)]


def _ordered(frame: pd.DataFrame) -> list[str]:
    known = [name for name in checks.KNOWN if name in frame]
    return known + [name for name in frame if name not in known]


def _rows(name: str, values: Any) -> list[NDArray[Any]]:
    rows = [np.asarray(row) for row in (values if isinstance(values, list) else np.array(values))]
    if not rows or any(row.ndim != 1 or row.size == 0 for row in rows):
        raise DataError(f"{name} must hold one non-empty series per participant, shape (n, T).")
    return rows
