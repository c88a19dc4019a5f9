"""Installed fonts for the scripts that matplotlib's own lacks, such as Chinese and Devanagari."""

from contextlib import suppress
from functools import cache

from matplotlib import font_manager, patheffects
from matplotlib.artist import Artist
from matplotlib.ft2font import FT2Font
from matplotlib.text import Text

FAMILY = "DejaVu Sans"


def use_installed_fonts(artist: Artist) -> None:
    """Give each text in `artist` the further fonts that its characters need."""
    for text in artist.findobj(Text):
        needed = map(_family_with, sorted(c for c in set(text.get_text()) if not c.isascii()))
        if further := set(needed) - {FAMILY}:
            text.set_fontfamily([FAMILY, *sorted(further)])


def outline_other_scripts(artist: Artist) -> None:
    """Draw such text as shapes, since matplotlib embeds OpenType fonts in a PDF as TrueType."""
    for text in artist.findobj(Text):
        if len(text.get_fontfamily()) > 1:
            text.set_path_effects([patheffects.Normal()])


@cache
def _family_with(character: str) -> str:
    if not font_manager.get_font(font_manager.findfont(FAMILY)).get_char_index(ord(character)):
        for font in _installed():
            if font.get_char_index(ord(character)):
                font_manager.fontManager.addfont(str(font.fname))
                return font.family_name
    return FAMILY


@cache
def _installed() -> list[FT2Font]:
    """Plain sans faces come first. matplotlib's own list lacks fonts that were installed later."""
    fonts = []
    for path in sorted(font_manager.findSystemFonts()):
        with suppress(OSError, RuntimeError):
            fonts += [font] if (font := FT2Font(path)).scalable else []
    return sorted(fonts, key=lambda f: (f.style_name != "Regular", "Sans" not in f.family_name))
