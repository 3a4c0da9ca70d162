"""Tables as LaTeX that needs no package, with users' text as text."""

import unicodedata
from collections.abc import Sequence

_SPELLED = {
    **{char: rf"\{char}" for char in "&%$#_"},
    **{char: f"${char}$" for char in "<>|"},
    "{": r"$\{$",
    "}": r"$\}$",
    "\\": r"$\backslash$",
    "~": r"\~{}",
    "^": r"\^{}",
    '"': "''",
    "−": "$-$",
    "–": "--",
    "×": r"$\times$",
    "ß": r"\ss{}",
}
_ACCENTS = dict(zip("\u0300\u0301\u0302\u0303\u0308\u030a\u030c\u0327", "`'^~\"rvc", strict=True))


def table(
    caption: str, headings: Sequence[str], rows: Sequence[Sequence[str]], numeric: Sequence[bool]
) -> str:
    """A floating table, for `\\input`."""

    def line(cells: Sequence[str]) -> str:
        # In braces, or a row that starts with [ or * would be read as part of the line break.
        return " & ".join(f"{{{escaped(str(cell))}}}" for cell in cells) + r" \\"

    columns = "".join("r" if each else "l" for each in numeric)
    body = [r"\hline", line(headings), r"\hline", *map(line, rows), r"\hline"]
    start = [r"\begin{table}", r"\centering\small", rf"\caption{{{escaped(caption)}}}"]
    return "\n".join(
        [*start, rf"\begin{{tabular}}{{{columns}}}", *body, r"\end{tabular}", r"\end{table}", ""]
    )


def escaped(text: str) -> str:
    """Text for any engine. pdfLaTeX shows a letter that it lacks by its number."""
    return "".join(map(_escaped, unicodedata.normalize("NFC", " ".join(text.split()))))


def _escaped(char: str) -> str:
    base, *marks = list(unicodedata.normalize("NFD", char))
    if char in _SPELLED or (char.isascii() and char.isprintable()):
        return _SPELLED.get(char, char)
    if base.isascii() and len(marks) == 1 and marks[0] in _ACCENTS:
        return rf"\{_ACCENTS[marks[0]]}{{{base}}}"
    return rf"\ifdefined\Umathchar {char * char.isprintable()}\else[U+{ord(char):04X}]\fi{{}}"
