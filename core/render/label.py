"""A line of the user's text on a picture, in any script that one of the system's fonts has."""

import functools
import itertools
import os
import threading
import unicodedata
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont, features

from guise.core.domain.arrays import Array, Pixels
from guise.core.domain.errors import UsageError

Font = ImageFont.FreeTypeFont

_FOLDERS = (
    *("/usr/share/fonts", "/usr/local/share/fonts", "~/.local/share/fonts", "~/.fonts"),
    *("/System/Library/Fonts", "/Library/Fonts", "~/Library/Fonts"),
    *("%WINDIR%/Fonts", "%LOCALAPPDATA%/Microsoft/Windows/Fonts"),
)
_FAVOURITES = ("segoeui", "arial", "notosans-regular", "dejavusans")
_NOT_PLAIN = ("bold", "italic", "oblique", "mono", "serif", "light", "thin", "black", "condensed")
_NO_CHARACTER = "\U0010ffff"
_HEIGHT, _LEAST_HEIGHT = 1 / 32, 11  # of the type: a share of the picture's shorter side, and pixels
_LEADING, _PADDING = 1.45, 0.5  # in heights of the type; Thai and Devanagari stack their marks
_TRIAL = 256  # pixels
_LOCK = threading.Lock()  # a font draws for one thread at a time


def _fonts() -> Iterator[Font]:
    """Plain sans-serif ones first."""
    folders = (Path(os.path.expandvars(folder)).expanduser() for folder in _FOLDERS)
    files = [
        path for folder in folders if folder.is_absolute() for path in folder.rglob("*.[oOtT][tT][cCfF]")
    ]

    def rank(path: Path) -> tuple[object, ...]:
        name = path.stem.lower()
        return (
            *(name != each for each in _FAVOURITES),
            any(each in name for each in _NOT_PLAIN),
            "sans" not in name,
            name,
        )

    for path in sorted(files, key=rank):
        try:
            if "lastresort" not in path.stem.lower():  # macOS's font of boxes
                yield ImageFont.truetype(path, _LEAST_HEIGHT, layout_engine=ImageFont.Layout.BASIC)
        except OSError:  # a font of bitmaps
            continue
    if isinstance(own := ImageFont.load_default(_LEAST_HEIGHT), Font):
        yield own


def _has(font: Font, char: str) -> bool:
    return char.isspace() or bytes(font.getmask(char)) != bytes(font.getmask(_NO_CHARACTER))


@functools.lru_cache(4)
def _fonts_for(text: str) -> dict[str, Font]:
    """A font for each character, as few as will do. Raises UsageError if it would be drawn wrongly."""
    shaped = any(
        unicodedata.bidirectional(char) in ("R", "AL") or unicodedata.category(char) == "Mc" for char in text
    )
    if shaped and not features.check("raqm"):
        raise UsageError("the label's script needs the FriBiDi library; install it, or use another script")
    chosen: dict[str, Font] = {}
    wanted = {char for char in text if unicodedata.category(char) != "Cf"}  # joiners have no shape
    for font in _fonts():
        chosen |= {char: font for char in wanted - chosen.keys() if _has(font, char)}
        if chosen.keys() == wanted:
            return chosen
    raise UsageError(
        f"the label cannot be drawn: no font on this computer has '{min(wanted - chosen.keys())}'"
    )


@functools.lru_cache(4)
def _plate(text: str, width: int, height: int) -> Array:
    """White on black, no larger than the picture."""
    size, chosen = max(_LEAST_HEIGHT, round(min(width, height) * _HEIGHT)), _fonts_for(text)
    engine = ImageFont.Layout.RAQM if features.check("raqm") else ImageFont.Layout.BASIC
    sized = {font: font.font_variant(size=size, layout_engine=engine) for font in set(chosen.values())}
    directions = (each for each in map(unicodedata.bidirectional, text) if each in ("L", "R", "AL"))
    padding, leading, backwards = round(size * _PADDING), round(size * _LEADING), next(directions, "L") != "L"

    def runs(line: str) -> list[tuple[Font, str]]:
        """From left to right. A space or a joiner takes the font of what it follows."""
        own = (None if char.isspace() else chosen.get(char) for char in line)
        fonts = itertools.accumulate(own, lambda last, font: font or last, initial=next(iter(sized)))
        pairs = itertools.groupby(
            zip(itertools.islice(fonts, 1, None), line, strict=True), lambda pair: pair[0]
        )
        return [(sized[font], "".join(char for _, char in run)) for font, run in pairs if font][
            :: -1 if backwards else 1
        ]

    def length(line: str) -> float:
        return sum(font.getlength(run) for font, run in runs(line))

    lines: list[str] = []
    while text:  # broken at a space, or anywhere in a word that fills a line
        end = next((n for n in range(1, len(text)) if length(text[: n + 1]) > width - 2 * padding), len(text))
        end = space if end < len(text) and (space := text.rfind(" ", 0, end + 1)) > 0 else end
        lines, text = [*lines, text[:end]], text[end:].lstrip()
    across = round(max(map(length, lines)))
    plate = Image.new("L", (across + 2 * padding, leading * len(lines) + padding))
    for number, line in enumerate(lines):
        x = padding + (across - length(line)) * backwards
        for font, run in runs(line):
            place, direction = (
                (x, padding // 2 + leading * number + size * 1.08),
                "rtl" if backwards else None,
            )
            ImageDraw.Draw(plate).text(place, run, 255, font, "ls", direction=direction)
            x += font.getlength(run)
    plate.thumbnail((width, height))
    return np.asarray(plate)


def draw_label(canvas: Pixels, text: str, alpha: Array | None = None) -> None:
    """Draw in place, at the bottom left, and make that part of `alpha` opaque."""
    if text := " ".join(unicodedata.normalize("NFC", text).split()):
        with _LOCK:
            plate = _plate(text, canvas.shape[1], canvas.shape[0])
        place = np.s_[-plate.shape[0] :, : plate.shape[1]]
        canvas[place] = plate[..., None]
        if alpha is not None:
            alpha[place] = 255


def check_label(text: str) -> None:
    """Raise UsageError for text that cannot be drawn."""
    draw_label(np.zeros((_TRIAL, _TRIAL, 3), np.uint8), text)
