"""Tables as LaTeX that needs no package and fits an A4 page, with users' text as text."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import pairwise, repeat

import numpy as np

from pggirl.report.tables import TableView

_SPELLED = {
    **{char: rf"\{char}" for char in "&%$#_"},
    **{char: f"${char}$" for char in "<>|"},
    "{": r"$\{$",
    "}": r"$\}$",
    "\\": r"$\backslash$",
    "~": r"\~{}",
    "^": r"\^{}",
    '"': "''",
    "’": "'",
    "−": "$-$",
    "–": "--",
    "×": r"$\times$",
    **{"ß": r"\ss{}", "æ": r"\ae{}", "Æ": r"\AE{}"},
    **{"ø": r"\o{}", "Ø": r"\O{}", "ł": r"\l{}", "Ł": r"\L{}"},
}
_ACCENTS = dict(zip("\u0300\u0301\u0302\u0303\u0308\u030a\u030c\u0327", "`'^~\"rvc", strict=True))
_MISSING = re.compile(r"\\else\[U\+([0-9A-F]+)\]")
# A4 at 11 pt with margins of an inch, in ems and lines of small type, less room for the caption.
_PAGE_WIDTH, _PAGE_LINES = 45.0, 42
_PADDING = 0.8
# In ems of Computer Modern, rounded up. Small letters take 0.56, and any other character 0.8.
_WIDTHS = {" .,:;'ijlf": 0.34, "()rst": 0.4, "0123456789aceo–": 0.5, "%&mwæ": 0.84, "MWÆ": 1.05}
_LONGEST_WORD = 9.0  # a longer one may break anywhere


def table(name: str, view: TableView) -> str:
    """Floating tables, for `\\input`. Long text wraps, and what still does not fit is continued."""
    cells = np.array([view.headings, *view.rows], dtype=object).astype(str)
    across = np.array([False, *view.subheadings])
    natural = np.vectorize(_width)(cells) * ~across[:, None]
    # Numbers stay on one line. Headings and text need room for their longest word.
    words = np.vectorize(lambda text: min(_LONGEST_WORD, max(map(_width, text.split() or [""]))))
    unbroken = np.array(view.numeric) & (np.arange(len(cells)) > 0)[:, None]
    least = np.where(
        unbroken, natural, np.maximum(words(cells).clip(max=natural), natural / 4)
    ).max(axis=0)
    least = least.clip(1, _PAGE_WIDTH / 3 - _PADDING)

    floats: list[str] = []
    n_labels = 2 if view.numeric[:2] == [False, False] else 1
    for columns in _side_by_side(least, n_labels):
        wanted = natural[:, columns].max(axis=0).clip(least[columns])
        spare = _PAGE_WIDTH - (least[columns] + _PADDING).sum()
        extra = wanted - least[columns]
        widths = least[columns] + extra * min(1, spare / max(extra.sum(), 1e-9))
        # Wrapping wastes the ends of lines.
        heights = np.where(natural[:, columns] > widths, 1.5 * natural[:, columns] / widths, 1)
        for rows in _pages(np.ceil(heights).max(axis=1)):
            title = rf"\caption{{{_breakable(view.caption)}}}\label{{tab:{name}}}"
            if floats:
                title = rf"Table~\ref{{tab:{name}}}, continued\par"
            numeric = [view.numeric[column] for column in columns]
            part = cells[np.ix_([0, *rows], columns)]
            floats.append(_float(title, part, across[[0, *rows]], widths, numeric))
    # LaTeX holds only so many floats back.
    return "\\clearpage\n".join(floats) if len(floats) > 3 else "".join(floats)


def _side_by_side(least: np.ndarray, n_labels: int) -> Iterator[list[int]]:
    """As many columns as fit, each time led by those of the labels."""
    columns = [*range(n_labels)]
    for column in range(n_labels, len(least)):
        if (least[[*columns, column]] + _PADDING).sum() > _PAGE_WIDTH + 1e-9:
            yield columns
            columns = [*range(n_labels)]
        columns.append(column)
    yield columns


def _pages(heights: np.ndarray) -> list[range]:
    """The rows of each page, below the headings in row 0."""
    room = max(1, _PAGE_LINES - heights[0] - heights[1:].max(initial=0))
    page = (np.cumsum(heights[1:]) - heights[1:]) // room
    starts = [1, *(np.flatnonzero(np.diff(page)) + 2), len(heights)]
    return [range(*ends) for ends in pairwise(starts)]


def _float(
    title: str, cells: np.ndarray, across: np.ndarray, widths: np.ndarray, numeric: Sequence[bool]
) -> str:
    def cell(text: str, width: float, right: bool, anchor: str) -> str:
        if _width(text) <= width + 1e-9:
            # In braces, or a row that starts with [ or * would be read as part of the line break.
            return f"{{{escaped(text)}}}"
        side = r"\raggedleft" if right else r"\raggedright"
        return rf"\parbox[{anchor}]{{{width:.1f}em}}{{{side}\strut {_breakable(text)}\strut}}"

    def line(number: int) -> str:
        if across[number]:
            text = cell(cells[number, 0], widths.sum(), False, "t")
            return rf"\multicolumn{{{len(widths)}}}{{l}}{{\itshape {text}}} \\"
        anchor = repeat("t" if number else "b")
        return " & ".join(map(cell, cells[number], widths, numeric, anchor)) + r" \\"

    lines = list(map(line, range(len(cells))))
    columns = "".join("r" if each else "l" for each in numeric)
    start = [r"\begin{table}[htbp]", r"\centering\small\tabcolsep=4pt", title, r"\smallskip"]
    body = [rf"\begin{{tabular}}{{{columns}}}", r"\hline", lines[0], r"\hline", *lines[1:]]
    return "\n".join([*start, *body, r"\hline", r"\end{tabular}", r"\end{table}", ""])


def _width(text: str) -> float:
    """In ems, and never too little."""
    return sum(map(_letter_width, text), 0.0)


@cache
def _letter_width(char: str) -> float:
    if "Umathchar" in _escaped(char):
        return 5.0
    known = (width for chars, width in _WIDTHS.items() if char in chars)
    return next(known, 0.56 if char.islower() else 0.8)


def _breakable(text: str) -> str:
    return " ".join(
        escaped(word, r"\hspace{0pt}" * (_width(word) > _LONGEST_WORD)) for word in text.split()
    )


def escaped(text: str, between: str = "") -> str:
    """Text for any engine. pdfLaTeX shows a letter that it lacks by its number."""
    return between.join(map(_escaped, unicodedata.normalize("NFC", " ".join(text.split()))))


def lacking(source: str) -> list[str]:
    """The letters that pdfLaTeX will show by their numbers."""
    return [chr(int(number, 16)) for number in dict.fromkeys(_MISSING.findall(source))]


def _escaped(char: str) -> str:
    base, *marks = list(unicodedata.normalize("NFD", char))
    if char in _SPELLED or (char.isascii() and char.isprintable()):
        return _SPELLED.get(char, char)
    if base.isascii() and len(marks) == 1 and marks[0] in _ACCENTS:
        return rf"\{_ACCENTS[marks[0]]}{{{base}}}"
    return rf"\ifdefined\Umathchar {char * char.isprintable()}\else[U+{ord(char):04X}]\fi{{}}"
