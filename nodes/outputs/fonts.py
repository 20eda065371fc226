"""Fonts for drawing text in any script."""

import string
import unicodedata
from functools import cache, lru_cache
from pathlib import Path

from PIL import ImageFont
from platformdirs import PlatformDirs

# DejaVu Sans is whole. The bold faces, for the drawn packages, have only their ASCII letters.
_BUNDLED = Path(__file__).with_name("dejavu")
_DEFAULT = _BUNDLED / "DejaVuSans.ttf"
_IN_NO_FONT = "\U0010ffff"


@lru_cache(maxsize=256)
def bundled_font(name: str, size: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(_BUNDLED / f"{name}.ttf", size)


def font_for(text: str, size: int) -> ImageFont.FreeTypeFont:
    """DejaVu Sans, or the system's font that has more of the text's letters."""
    if text.isascii():
        return bundled_font(_DEFAULT.stem, size)
    # With all of ASCII, so that a changing number in the text does not start a new search.
    return ImageFont.truetype(_fullest_font(frozenset(text + string.printable)), size)


@lru_cache(maxsize=256)
def _fullest_font(characters: frozenset[str]) -> Path:
    letters = [c for c in characters if unicodedata.category(c)[0] not in "CZ"]
    if _coverage(_DEFAULT, letters) == len(letters):
        return _DEFAULT
    return max([_DEFAULT, *_system_fonts()], key=lambda path: _coverage(path, letters))


@cache
def _system_fonts() -> list[Path]:
    folders = [*PlatformDirs("fonts").iter_data_paths(), Path("~/.fonts").expanduser()]
    return sorted(path for folder in folders for path in folder.rglob("*.[ot]t[fc]"))


def _coverage(path: Path, letters: list[str]) -> int:
    """How many of the letters a font has. It draws the same box for every one that it lacks."""
    try:
        font = ImageFont.truetype(path, 16, layout_engine=ImageFont.Layout.BASIC)
        box = bytes(font.getmask(_IN_NO_FONT))
        return sum(bytes(font.getmask(letter)) != box for letter in letters)
    except OSError:  # damaged, or not scalable
        return 0
