"""The pictures that the speed benchmark times, made from the measurement data."""

import itertools
import math
import shutil
from pathlib import Path

from PIL import ExifTags, Image, ImageOps

from guise.core.media.colour.spaces import DISPLAY_P3

PORTRAIT, THUMBNAIL, PHONE = (675, 675), (335, 410), (4000, 3000)
_QUALITY = 92
_GROUPS = (1, 2, 4)  # faces


def portraits(data: Path, folder: Path, count: int, size: tuple[int, int] = PORTRAIT) -> list[Path]:
    """The London set in order, begun again where it runs out. One of another `size` is cut and scaled."""
    folder.mkdir()
    files = [folder / f"{number:03}.jpg" for number in range(count)]
    for file, source in zip(files, itertools.cycle(sorted((data / "london").glob("*.jpg")))):
        with Image.open(source) as picture:
            if picture.size == size:
                shutil.copyfile(source, file)
            else:
                ImageOps.fit(picture, size).save(file, quality=_QUALITY)
    return files


def scenes(data: Path, folder: Path) -> list[Path]:
    folder.mkdir()
    sources = sorted((data / "wider").glob("*.jpg"))
    return [Path(shutil.copyfile(source, folder / source.name)) for source in sources]


def _as_by_a_phone(picture: Image.Image, path: Path) -> Path:
    """On its side, with a wide-gamut profile."""
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    picture.transpose(Image.Transpose.ROTATE_90).save(
        path, quality=_QUALITY, exif=exif, icc_profile=DISPLAY_P3.profile()
    )
    return path


def group_photo(data: Path, path: Path, size: tuple[int, int], faces: int, places: int) -> Path:
    """Portraits on a grid of `places`, saved as a phone would."""
    columns = math.ceil(math.sqrt(places))
    cell = size[0] // columns, size[1] // math.ceil(places / columns)
    picture = Image.new("RGB", size, "gainsboro")
    for number, source in enumerate(sorted((data / "london").glob("*-smiling.jpg"))[:faces]):
        row, column = divmod(number, columns)
        picture.paste(ImageOps.fit(Image.open(source), cell), (column * cell[0], row * cell[1]))
    return _as_by_a_phone(picture, path)


def phone_photos(data: Path, folder: Path, count: int) -> list[Path]:
    """A few close groups, and scenes from all through the set, enlarged to 12 megapixels."""
    folder.mkdir()
    files = [group_photo(data, folder / f"group-{faces}.jpg", PHONE, faces, faces) for faces in _GROUPS]
    sources, wanted = sorted((data / "wider").glob("*.jpg")), count - len(files)
    for source in sources[:: len(sources) // wanted][:wanted]:
        files.append(_as_by_a_phone(ImageOps.fit(Image.open(source), PHONE), folder / source.name))
    return files
