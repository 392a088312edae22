"""The pictures that the speed benchmark times, made from the measurement data."""

import itertools
import math
import shutil
from pathlib import Path

from PIL import ExifTags, Image, ImageOps

from guise.core.media.colour import DISPLAY_P3

_QUALITY = 92


def portraits(data: Path, folder: Path, count: int) -> list[Path]:
    """The London set in order, begun again where it runs out. One in 17 is 1350 pixels, and the rest 675."""
    folder.mkdir()
    sources = itertools.cycle(sorted((data / "london").glob("*.jpg")))
    return [Path(shutil.copyfile(next(sources), folder / f"{number:03}.jpg")) for number in range(count)]


def scenes(data: Path, folder: Path) -> list[Path]:
    folder.mkdir()
    sources = sorted((data / "wider").glob("*.jpg"))
    return [Path(shutil.copyfile(source, folder / source.name)) for source in sources]


def group_photo(data: Path, path: Path, size: tuple[int, int], faces: int, places: int) -> Path:
    """Portraits on a grid of `places`, saved as a phone would: on its side, with a wide-gamut profile."""
    columns = math.ceil(math.sqrt(places))
    cell = size[0] // columns, size[1] // math.ceil(places / columns)
    picture = Image.new("RGB", size, "gainsboro")
    for number, source in enumerate(sorted((data / "london").glob("*-smiling.jpg"))[:faces]):
        row, column = divmod(number, columns)
        picture.paste(ImageOps.fit(Image.open(source), cell), (column * cell[0], row * cell[1]))
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    picture.transpose(Image.Transpose.ROTATE_90).save(
        path, quality=_QUALITY, exif=exif, icc_profile=DISPLAY_P3.profile()
    )
    return path
