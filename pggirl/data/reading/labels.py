"""What the value labels of Stata, SPSS and R stand for."""

from collections.abc import Mapping

import pandas as pd

from pggirl.data.reading import cells


def are_numbers(codes: pd.Series, labels: pd.Series) -> bool:
    """Whether the codes only count numbers that stand in the labels, as after Stata's `encode`."""
    pairs = pd.DataFrame({"code": codes, "label": labels}).drop_duplicates()
    numbers = pairs.apply(cells.numbers_among)
    return bool(((numbers["label"] - numbers["code"]).abs() > 0).any())


def everywhere(codes: pd.Series, labels: pd.Series) -> pd.Series:
    """Each cell's label, which a file without labels takes from the others; or else its code."""
    if not are_numbers(codes, labels):
        by_code = labels.groupby(codes)
        labels = labels.fillna(by_code.transform("first").where(by_code.transform("nunique") == 1))
    return labels.fillna(codes)


def amounts(codes: pd.Series, labels: pd.Series, named: Mapping[str, float]) -> pd.Series:
    """The cells to read as numbers: labels that are numbers or `named` by `--values`, else codes."""
    if are_numbers(codes, labels) and not cells.is_coded(codes.dropna(), named).all():
        missing = [text for text, number in named.items() if pd.isna(number)]
        return labels.mask(cells.is_coded(codes, missing), codes)
    return codes.mask(cells.is_coded(labels, named) & ~cells.is_coded(codes, named), labels)
