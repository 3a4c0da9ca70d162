"""Specifications as images. This imports little, so that a process of its own starts quickly."""

from functools import cache
from typing import Any

import vl_convert

FONT = "Liberation Sans, Arial, Helvetica, sans-serif"
_LAST_LATIN, _IN_NO_FONT = 0x17F, "\U000effff"


def svg(spec: dict[str, Any]) -> str:
    """The chart as an SVG image."""
    return vl_convert.vegalite_to_svg(spec, allowed_base_urls=[])


def files(spec: dict[str, Any]) -> dict[str, bytes]:
    """The chart by file type: as SVG, as a vector PDF, and as PNG at 300 dots per inch."""
    image = svg(spec)
    png, pdf = vl_convert.svg_to_png(image, ppi=300), vl_convert.svg_to_pdf(image)
    return {"svg": image.encode(), "png": png, "pdf": pdf}


def lacking(image: str) -> list[str]:
    """The letters of an SVG image that no font here has, so that its PNG and PDF show a box."""
    letters = [char for char in dict.fromkeys(image) if ord(char) > _LAST_LATIN and char != "−"]
    return [char for char in letters if _drawn(char) in (_drawn(_IN_NO_FONT), _drawn(""))]


@cache
def _drawn(char: str) -> bytes:
    text = f'<text y="16" font-family="{FONT}">{char}</text>'
    return vl_convert.svg_to_png(
        f'<svg xmlns="http://www.w3.org/2000/svg" width="24" height="24">{text}</svg>'
    )


def javascript() -> str:
    """Vega, Vega-Lite and Vega-Embed, in a function so that their names cannot clash."""
    return f"(function () {{\n{vl_convert.javascript_bundle()}\n}})();\n"  # type: ignore[call-arg]
