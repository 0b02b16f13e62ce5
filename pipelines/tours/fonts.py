"""Find an installed font that can write a name. A PNG cannot leave that to a browser."""

import re
from functools import cache
from pathlib import Path

USUAL_FONT = "DejaVu Sans"  # which comes with matplotlib


def families_for(text: str) -> list[str] | None:
    """The font families to write this text in, or None if no installed font has its characters.

    The usual font is always the last, since a font for one script may lack even the digits.
    """
    from matplotlib.font_manager import findfont, fontManager, get_font

    needed = {ord(character) for character in text if not character.isspace()}
    missing = needed - _code_points(Path(findfont(USUAL_FONT)))
    if not missing:
        return [USUAL_FONT]
    for font in _system_fonts():
        if missing <= _code_points(font):
            fontManager.addfont(font)
            return [get_font(font).family_name, USUAL_FONT]
    return None


@cache
def _system_fonts() -> list[Path]:
    """The plainest first. matplotlib's own list lacks any font installed after its first use."""
    from matplotlib.font_manager import findSystemFonts

    def fanciness(font: Path) -> tuple[bool, bool, str]:
        name = font.stem.lower()
        return bool(re.search("bold|italic|oblique|light|thin", name)), "sans" not in name, name

    fonts = sorted(map(Path, findSystemFonts()), key=fanciness)
    return [font for font in fonts if "lastresort" not in font.name.lower()]  # it draws boxes


@cache
def _code_points(font: Path) -> frozenset[int]:
    from matplotlib.font_manager import get_font

    try:
        return frozenset(get_font(font).get_charmap())
    except (OSError, RuntimeError):  # not a font that FreeType reads
        return frozenset()
