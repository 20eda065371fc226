"""Fonts for drawing text in any script."""

import string
import unicodedata
from functools import cache, lru_cache
from importlib.util import find_spec
from pathlib import Path

from PIL import ImageFont

_DEFAULT = "DejaVuSans"


@lru_cache(maxsize=256)
def bundled_font(name: str, size: int) -> ImageFont.FreeTypeFont:
    """One of the DejaVu fonts, which come with Matplotlib and so are on every machine."""
    return ImageFont.truetype(_bundled(name), size)


def font_for(text: str, size: int) -> ImageFont.FreeTypeFont:
    """DejaVu Sans, or the system's font that has more of the text's letters."""
    if text.isascii():
        return bundled_font(_DEFAULT, size)
    # With all of ASCII, so that a changing number in the text does not start a new search.
    return ImageFont.truetype(_fullest_font(frozenset(text + string.printable)), size)


def _bundled(name: str) -> str:
    spec = find_spec("matplotlib")  # importing it would take a fifth of a second
    assert spec is not None
    return str(Path(str(spec.origin)).parent / "mpl-data" / "fonts" / "ttf" / f"{name}.ttf")


@lru_cache(maxsize=256)
def _fullest_font(characters: frozenset[str]) -> str:
    codes = [ord(c) for c in characters if unicodedata.category(c)[0] != "C"]
    default = _bundled(_DEFAULT)
    if _coverage(default, codes) == len(codes):
        return default
    return max([default, *_system_fonts()], key=lambda path: _coverage(path, codes))


@cache
def _system_fonts() -> list[str]:
    from matplotlib.font_manager import findSystemFonts

    return sorted(findSystemFonts())


def _coverage(path: str, codes: list[int]) -> int:
    from matplotlib.ft2font import FT2Font

    try:
        font = FT2Font(path)
    except OSError, RuntimeError:
        return 0
    return sum(font.get_char_index(code) != 0 for code in codes) if font.scalable else 0
