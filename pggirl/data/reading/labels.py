"""What the value labels of Stata, SPSS and R stand for."""

from collections.abc import Collection, Mapping

import pandas as pd

from pggirl.data.reading import cells


def are_numbers(codes: pd.Series, labels: pd.Series) -> bool:
    """Whether the codes only count numbers that stand in the labels, as after Stata's `encode`."""
    numbers = _pairs(codes, labels).apply(cells.numbers_among)
    return bool(((numbers["label"] - numbers["code"]).abs() > 0).any())


def everywhere(codes: pd.Series, labels: pd.Series, missing: Collection[str]) -> pd.Series:
    """Each cell's label, which a file without labels takes from the others; or else its code."""
    if are_numbers(codes, labels):
        bare = codes[labels.isna() & labels.notna().groupby(level=0).transform("any")].dropna()
        if cells.is_coded(bare, missing).all():
            return labels.fillna(codes)
        # Numbers on only some codes, such as a scale's ends, must not mix with the other codes.
        labels = labels.mask(cells.numbers_among(labels).notna())
    known = _pairs(codes, labels).drop_duplicates("code", keep=False)
    return labels.fillna(codes.map(known.set_index("code")["label"])).fillna(codes)


def distinct(codes: pd.Series, labels: pd.Series, missing: Collection[str]) -> pd.Series:
    """The labels, but the codes of any that would join two levels, unless it marks them `missing`.

    Files that number the same labels in their own ways are joined by them.
    """
    pairs = _pairs(codes, labels)
    if not pairs["code"].is_unique or are_numbers(codes, labels):
        return labels
    shared = pairs["label"][pairs["label"].duplicated()]
    return labels.mask(labels.isin(shared[~cells.is_coded(shared, missing)]), codes)


def amounts(codes: pd.Series, labels: pd.Series, named: Mapping[str, float]) -> pd.Series:
    """The cells to read as numbers: labels that are numbers or `named` by `--values`, else codes."""
    if are_numbers(codes, labels) and not cells.is_coded(codes.dropna(), named).all():
        missing = [text for text, number in named.items() if pd.isna(number)]
        return labels.mask(cells.is_coded(codes, missing), codes)
    return with_named(codes, labels, named)


def with_named(codes: pd.Series, labels: pd.Series, named: Collection[str]) -> pd.Series:
    """The codes, and in their place the labels that `--values` names."""
    return codes.mask(cells.is_coded(labels, named) & ~cells.is_coded(codes, named), labels)


def _pairs(codes: pd.Series, labels: pd.Series) -> pd.DataFrame:
    return pd.DataFrame({"code": codes, "label": labels}).drop_duplicates().dropna()
