"""Stata's, SPSS's and R's files as tables, whose labels, dates and missing values keep their meaning."""

import re
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from zoneinfo import available_timezones

import numpy as np
import pandas as pd
from pandas.io.stata import StataReader

from pggirl.core import DataError
from pggirl.data.reading import columns, workbooks
from pggirl.data.reading.cells import LABELLED, UNDECODED, UNREADABLE
from pggirl.data.reading.options import ReaderOptions
from pggirl.data.reading.report import ReadingReport

# A column's name, its values, and the labels of those values.
Column = tuple[str, pd.Series, Mapping[Any, Any]]

# R's type codes that rdata does not know, and known ones that are stored alike: raw vectors as
# text, packages as namespaces, and two markers, which a glm holds, as the global environment.
_STORED_ALIKE = {24: 9, 248: 249, 250: 253, 252: 253}


def read_spss(path: Path, encoding: str | None) -> pd.DataFrame:
    """An SPSS file's table."""
    import pyreadstat  # slow to import, and few files need it

    try:
        frame, about = pyreadstat.read_sav(str(path), encoding=encoding)
    except pyreadstat.ReadstatError as error:
        if re.search("encoding|character set", str(error)):
            raise UnicodeError from error
        raise
    return _table([(n, frame[n], about.variable_value_labels.get(n, {})) for n in frame])


class _StataReader(StataReader):
    """Passes every byte of text on as Latin-1. pandas has no option for the encoding."""

    def _set_encoding(self) -> None:
        self._encoding = "latin-1"


def read_stata(path: Path, encoding: str | None) -> pd.DataFrame:
    """A Stata file's table. Its text is UTF-8 since Stata 14, and was mostly Windows' before."""
    with _StataReader(path, convert_dates=False, convert_categoricals=False) as file:
        frame, label_sets = file.read(), file.value_labels()
    codec = encoding or ("utf-8" if file._format_version >= 118 else "cp1252")

    def decoded(text: str) -> str:
        try:
            return text.encode("latin-1").decode(codec)
        except UnicodeError:
            return UNDECODED

    found: list[Column] = []
    for (name, values), style, label_set in zip(
        frame.items(), file._fmtlist, file._lbllist, strict=True
    ):
        if values.dtype.kind == "O":
            values = values.map(decoded)
        elif date := re.match(r"%-?(t?d|t[cC])", style):
            values = _dates(values, "1960-01-01", "D" if "d" in date[1] else "ms")
        labels = {value: decoded(text) for value, text in label_sets.get(label_set, {}).items()}
        found.append((name.encode("latin-1").decode(codec, "replace"), values, labels))
    return _table(found)


def read_r(path: Path, options: ReaderOptions, report: ReadingReport) -> dict[str, pd.DataFrame]:
    """The chosen data frames, by name. No other object is converted, so none can fail."""
    codec, content = options.encoding or "utf-8", _parsed(path)
    if content.info.type.name == "LIST":  # a workspace
        objects = _pairs(content)
    elif content.info.type.name == "VEC" and not _is_frame(content):
        objects = dict(zip(_attribute(content, "names", codec), content.value, strict=False))
    else:
        objects = {path.stem: content}
    names = {k: _attribute(v, "names", codec) for k, v in objects.items() if _is_frame(v)}
    if not names:
        raise DataError(f"{path.name} holds no data frame. Save one, or use write.csv.")
    if not options.sheet:  # a workspace also holds summaries and questionnaires
        names = {k: v for k, v in names.items() if columns.show_play(v, options)} or names
    tables = {}
    for name in workbooks.chosen({k: [v] for k, v in names.items()}, path.name, options):
        if len(objects) > 1:
            report.understood.append(f"{path.name}: data frame {name}.")
        rows = _attribute(objects[name], "row.names", codec)
        # R stores the row names 1 to n as (NA, -n).
        length = int(abs(rows[1])) if len(rows) == 2 and pd.isna(rows[0]) else len(rows)
        vectors = zip(names[name], objects[name].value, strict=True)
        tables[name] = _table([_r_column(*each, length, codec) for each in vectors])
    return tables


def _table(found: list[Column]) -> pd.DataFrame:
    """The values, and a second column with their labels."""
    named = [
        values.map({k: v for k, v in labels.items() if pd.notna(k)}).rename(name + LABELLED)
        for name, values, labels in found
        if labels
    ]
    return pd.concat([*(values.rename(name) for name, values, _ in found), *named], axis=1)


def _dates(counts: pd.Series, origin: str, unit: str) -> pd.Series:
    """Days or milliseconds since the origin, written as 2024-03-01 or 2024-03-01 14:30:00."""
    steps = np.floor(counts.astype(float).where(lambda each: each.abs() < 1e18)).to_numpy()
    texts = pd.Series((np.datetime64(origin) + steps.astype(f"m8[{unit}]")).astype(str))
    return texts.str.replace("T", " ").str.removesuffix(".000").mask(np.isnan(steps))


def _parsed(path: Path) -> Any:
    """The tree of R objects in a file. rdata needs help to get past fitted models and plots."""
    from unittest.mock import patch

    from rdata.parser import _parser as parser  # slow to import

    read_flags, read_object = parser.parse_r_object_info, parser.Parser.parse_R_object
    bytecode = {kind.value for kind in parser.BYTECODE_SPECIAL_SET}

    def flags(bits: int) -> Any:
        kind = bits & 0xFF
        return read_flags(bits - kind + _STORED_ALIKE.get(kind, kind))

    def part(self: Any, references: Any = None, shared: Any = None, info_int: Any = None) -> Any:
        """A function within compiled code is stored like any other, and not as compiled code."""
        if info_int in bytecode:
            return read_object(self, references, shared, info_int)
        return read_object(self, references)

    compact = {**parser.DEFAULT_ALTREP_MAP, b"wrap_list": parser.wrap_constructor}
    depth = sys.getrecursionlimit()
    sys.setrecursionlimit(max(depth, 50_000))  # each object of a workspace lies one level deeper
    try:
        with (
            patch.object(parser, "parse_r_object_info", flags),
            patch.object(parser.Parser, "parse_R_object", part),
        ):
            return parser.parse_file(path, altrep_constructor_dict=compact).object
    finally:
        sys.setrecursionlimit(depth)


def _pairs(node: Any) -> dict[str, Any]:
    """The objects of a workspace, or the attributes of an object, by name."""
    found = {}
    while node and node.tag:
        symbol = node.tag.referenced_object or node.tag
        found[symbol.value.value.decode(errors="replace")], node = node.value
    return found


def _is_frame(node: Any) -> bool:
    return node.info.type.name == "VEC" and "data.frame" in _attribute(node, "class", "utf-8")


def _attribute(node: Any, name: str, codec: str) -> list[Any]:
    found = _pairs(node.attributes).get(name)
    return _r_values(found, codec).tolist() if found else []


def _r_values(node: Any, codec: str) -> pd.Series:
    """A vector's elements, without regard to its class."""
    from rdata.conversion import convert_char

    if node.info.type.name == "STR":
        texts = (convert_char(each, default_encoding=codec) for each in node.value)
        values = pd.Series([UNDECODED if isinstance(t, bytes) else t for t in texts], dtype=object)
        return values.mask(values == "nan")  # rdata's reading of as.character(NA_real_)
    if node.info.type.name not in ("LGL", "INT", "REAL"):
        return pd.Series([UNREADABLE])
    return pd.Series(node.value)


def _r_column(name: str, node: Any, length: int, codec: str) -> Column:
    """A vector with the meaning of its class. A matrix of one column, as from `scale`, is one."""

    def attribute(key: str) -> list[Any]:
        return _attribute(node, key, codec)

    values, classes = _r_values(node, codec), attribute("class")
    if len(values) != length or node.info.type.name == "VEC":
        return name, pd.Series([UNREADABLE] * length), {}
    if "factor" in classes:
        values = values.map(dict(enumerate(attribute("levels"), start=1)))
    elif "integer64" in classes:  # the bits of an integer, in the place of a double
        whole = node.value.view(np.int64)
        values = pd.Series(whole, dtype="Int64").mask(whole == np.iinfo(np.int64).min)
    elif "Date" in classes and values.dtype != object:
        values = _dates(values, "1970-01-01", "D")
    elif "POSIXct" in classes and values.dtype != object:
        values = _dates(_clock_time(values, attribute("tzone")), "1970-01-01", "ms")
    missing = values.isin(attribute("na_values"))
    if limits := attribute("na_range"):
        missing |= values.between(*limits)
    labels = _pairs(node.attributes).get("labels")
    words = _attribute(labels, "names", codec) if labels else []
    return name, values.mask(missing), dict(zip(attribute("labels"), words, strict=False))


def _clock_time(seconds: pd.Series, zones: list[str]) -> pd.Series:
    """Milliseconds on the clock of R's time zone, or of UTC if that is not known."""
    zone = next((each for each in zones[:1] if each in available_timezones()), "UTC")
    times = pd.to_datetime(seconds.where(seconds.abs() < 9e9), unit="s", utc=True)
    local = times.dt.tz_convert(zone).dt.tz_localize(None)
    return ((local - pd.Timestamp(0)).dt.total_seconds() * 1000).round()
