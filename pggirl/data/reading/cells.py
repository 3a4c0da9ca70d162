"""Cells as ids and as numbers."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Mapping
from datetime import datetime

import numpy as np
import pandas as pd

from pggirl.core import DataError
from pggirl.data.reading.options import Condition, comparable, folded
from pggirl.data.reading.report import examples

MISSING = ("na", "n/a", "#n/a", "nan", "null", "none", ".", "-")
# Those that R, Python, Excel and Stata write themselves. People name a level "none".
WRITTEN_FOR_MISSING = frozenset({"NA", "NaN", "nan", "#N/A", "."})
# Ends the name of a column that holds another's value labels.
LABELLED = "\0labelled"
# What stands in a cell that has no value to read. It matters only if its column is in use.
UNCOMPUTED, UNDECODED, UNREADABLE = "#UNCOMPUTED!", "#UNDECODED!", "#UNREADABLE!"
FAILED = re.compile(r"#(REF!|DIV/0!|VALUE!|NAME\?|NUM!|NULL!|SPILL!|CALC!|UN[A-Z]+!)")
_PROBLEMS = {
    UNCOMPUTED: "a formula with no stored value{}. Open the workbook in Excel or LibreOffice, "
    "recalculate it, and save it.",
    UNDECODED: "text in another encoding{}. Name it, such as --encoding cp1252 or utf-8.",
    UNREADABLE: "a list, matrix or other object{}. Save the column with one value in each row.",
}
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?", re.ASCII)
_MAYBE_THOUSANDS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
# Not 1.10, which may be another id than 1.1.
_RESPELLED = re.compile(r"-?((0|[1-9]\d*)\.00?|\.\d+)|[Tt]rue|[Ff]alse", re.ASCII)


def as_text(column: pd.Series) -> pd.Series:
    """Stripped text, missing where empty. A whole number stored as a float loses its `.0`."""
    try:
        codes, found = pd.factorize(column)
        # By way of NumPy's own scalars, so that a single-precision 0.1 stays 0.1.
        values = np.asarray(found, dtype=None if column.dtype.kind == "f" else object)
    except (TypeError, NotImplementedError, OverflowError):  # lists, records, impossible dates
        return pd.Series(UNREADABLE, column.index, object, column.name).where(column.notna())
    texts = np.array([text or None for text in [*map(_text, values), ""]], dtype=object)
    return pd.Series(texts[codes], column.index, object, column.name)


def _text(value: object) -> str:
    if isinstance(value, float | np.floating):
        return "" if value != value else str(int(value) if value.is_integer() else value)
    if isinstance(value, datetime):  # a workbook has no dates without a time
        return str(value).removesuffix(" 00:00:00")
    return str(value).upper() if isinstance(value, bool | np.bool_) else str(value).strip()


def distinct(column: pd.Series) -> list[str]:
    """The texts that occur. Looking for gaps among all cells first would take twice as long."""
    return [text for text in column.unique() if isinstance(text, str)]


def numbers_among(column: pd.Series) -> pd.Series:
    """The cells that are numbers, and NaN for all others."""
    return pd.to_numeric(column.astype(str).str.replace(",", "."), errors="coerce")


def require_no_errors(column: pd.Series, texts: Iterable[str] | None = None) -> None:
    """Refuse cells, such as a failed formula's, that hold neither a value nor an absence."""
    texts = distinct(column) if texts is None else texts
    if failed := next(filter(None, map(FAILED.match, texts)), None):
        problem = _PROBLEMS.get(failed[0], failed[0] + "{}. Repair the formula.")
        raise DataError(
            f"{place(column.index[column == failed.string][0])}: {column.name} is "
            + problem.format(failed.string[failed.end() :])
        )


def spelled_alike(column: pd.Series) -> pd.Series:
    """Keyboards write an accent in two ways, and programs 1, 0.5 or TRUE as 1.0, .5 or True.

    Where both occur, one is used.
    """
    plain = {text: unicodedata.normalize("NFKC", text) for text in distinct(column)}
    if len(set(plain.values())) < len(plain):
        column = column.map(plain).astype(object)
    usual = {
        text: text.upper() if text.isalpha() else _text(float(text))
        for text in filter(_RESPELLED.fullmatch, plain)
    }
    twins = {text: twin for text, twin in usual.items() if twin in plain}
    return column.mask(column.isin(twins), column.map(twins)) if twins else column


def as_label(column: pd.Series, may_be_missing: bool) -> pd.Series:
    """A column of ids."""
    require_no_errors(column, labels := distinct(column))
    words = [label for label in labels if not _NUMBER.fullmatch(label)]
    # Among numbers, R's NA and Stata's dot are no group of their own.
    if may_be_missing and 0 < len(words) < len(labels) and {*words} <= WRITTEN_FOR_MISSING:
        column = column.mask(column.isin(words))
    return without_points(column)


def as_levels(column: pd.Series) -> pd.Series:
    """A column of arms or classes. R's NA is missing, unless it is one of just two levels."""
    texts = pd.Series(distinct(column), dtype=object)
    numbers, is_gap = numbers_among(texts), texts.isin(WRITTEN_FOR_MISSING)
    if len(twins := texts[numbers.duplicated(keep=False) & numbers.notna()]):
        raise DataError(
            f"{column.name} has one number in several spellings: {examples(list(twins))}. "
            "Write them alike, or rename those that are different levels."
        )
    if is_gap.sum() == 1 and column.nunique() == 2:
        return column
    return column.mask(column.isin(WRITTEN_FOR_MISSING))


def without_points(column: pd.Series) -> pd.Series:
    """If all are whole numbers, 1.0 is 1: other programs write both."""
    labels = distinct(column)
    has_points = any("." in label for label in labels)
    if has_points and all(re.fullmatch(r"\d+(\.0+)?", label) for label in labels):
        return column.map({label: label.partition(".")[0] for label in labels}).astype(object)
    return column


def as_numbers(column: pd.Series, words: Mapping[str, float] | None = None) -> pd.Series:
    """Numbers with decimal points or commas. Anything unclear is refused, with its place.

    Pass `words`, if only empty, for the column that `--values` applies to.
    """
    codes, found = pd.factorize(column)
    require_no_errors(column, found)
    texts = [text.replace("−", "-") for text in found]

    def refuse(text: str, problem: str) -> DataError:
        return DataError(
            f"{place(column.index[codes == texts.index(text)][0])}: {column.name} is {text!r}, "
            f"{problem}"
        )

    digits = [text for text in texts if _NUMBER.fullmatch(text)]
    points, commas = ([text for text in digits if mark in text] for mark in ".,")
    if points and commas:
        raise refuse(
            commas[0], f"but elsewhere {points[0]!r}. Use one decimal mark, and none for thousands."
        )
    marked = points or commas
    # A column of 1.125 and 2.375 is taken as it stands unless it also has hundreds.
    suspect = commas or any(text.isdigit() and int(text) >= 100 for text in digits)
    if marked and suspect and all(map(_MAYBE_THOUSANDS.fullmatch, marked)):
        raise refuse(
            marked[0],
            "which could be a decimal or thousands. Save it with no thousands mark, and other "
            "than three decimals.",
        )

    def parse(text: str) -> float:
        if words and comparable(text) in words:
            return words[comparable(text)]
        if _NUMBER.fullmatch(text):
            return float(text.replace(",", "."))
        if text.casefold() in MISSING:
            return np.nan
        remedy = "Correct it" + (
            "." if words is None else f', or give its value with --values "{text}=NUMBER".'
        )
        raise refuse(text, f"which is not a number. {remedy}")

    return pd.Series(np.array([*map(parse, texts), np.nan])[codes], column.index, name=column.name)


def is_coded(column: pd.Series, codes: Collection[str]) -> pd.Series:
    """Which cells hold one of these `comparable` texts."""
    if not codes:
        return pd.Series(False, column.index)
    texts = as_text(column)
    return texts.isin([text for text in distinct(texts) if comparable(text) in codes])


def meets(
    column: pd.Series, labelled: pd.Series, condition: Condition, option: str, is_id: bool
) -> pd.Series:
    """Which rows satisfy the condition. Values that are all labels mean those, except in an id."""
    require_no_errors(column)
    require_no_errors(labelled)
    cells, labels = (
        each.map({text: comparable(text) for text in each.unique()})
        for each in (column.fillna(""), labelled.fillna(""))
    )
    wanted, known = [comparable(value) for value in condition.values], {*cells, *labels}
    if not set(wanted) <= known and (whole := folded(",".join(condition.values))) in known:
        wanted = [whole]  # one value with a comma, such as 0,4
    # A flag that is set for nobody is no mistake, as in --exclude timed_out=1.
    if (absent := set(wanted) - known) and not {*wanted, *cells} <= {"0", "1", ""}:
        raise DataError(
            f"--{option}: {column.name} is never {min(absent)!r}. Its values are "
            f"{examples(labelled, 12)}."
        )
    if not is_id and set(wanted) <= set(labels):
        return labels.isin(wanted) != condition.negated
    return (cells.isin(wanted) | labels.isin(set(wanted) - set(cells))) != condition.negated


def place(index: tuple[str, int]) -> str:
    """Where a row is in its file."""
    return f"{index[0]}, row {index[1]}"
