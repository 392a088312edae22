"""Photo files to the pixels that a viewer sees, and back to files that carry nothing else of the original."""

import io
import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
from PIL import Image

from guise.core.domain.arrays import Array, Pixels
from guise.core.domain.errors import InputError, OutputError
from guise.core.media.colour import spaces
from guise.core.media.files.paths import cause_of, typed_path
from guise.core.media.files.writing import write_bytes
from guise.core.media.metadata.xmp import Description, Panorama
from guise.core.media.photo import writer
from guise.core.media.photo.formats import DEFAULT_QUALITY, FORMATS, Format, format_for
from guise.core.media.photo.opening import CODEC_ERRORS, open_image
from guise.core.media.photo.quality import Compression, encoder_options
from guise.core.media.photo.reader import Decoded, decode, decode_image
from guise.core.media.photo.samples import Samples, bands, on_white

_NOTHING = Description()


@dataclass(frozen=True, eq=False)
class Photo:
    """A picture, and the little that an export keeps of its file.

    `pixels` are sRGB, as seen on a white page, and read-only when they come from a file. `alpha` is (H, W)
    uint8. `space` is the colour space that the file named, and `samples` are its own values. `credits` holds
    the dates and copyright notices by tag. `notes` are sentences on what an export drops. `format` and
    `writable` are as in its `Header`. A `source_type` is the file's own word that generative AI made it.
    Only a `restored` photo is written with the colours under its transparent pixels.
    """

    pixels: Pixels = field(repr=False)
    format: Format = FORMATS["PNG"]
    alpha: Array | None = field(default=None, repr=False)
    grey: bool = False
    space: spaces.Space | None = None
    samples: Samples | None = None
    credits: Mapping[int, str] = field(default_factory=dict, repr=False)
    dpi: tuple[float, float] | None = None
    panorama: Panorama | None = None
    compression: Compression | None = None
    notes: tuple[str, ...] = ()
    writable: bool = True
    source_type: str | None = None
    restored: bool = False

    def with_pixels(self, pixels: Pixels) -> "Photo":
        """The same photo showing other pixels of the same size."""
        if pixels.shape != self.pixels.shape:
            raise ValueError(f"expected pixels of shape {self.pixels.shape}, not {pixels.shape}")
        return replace(self, pixels=pixels)

    def stored_in(self, format: Format) -> Iterator[tuple[slice, Pixels]]:
        """The colour values that a file of this format gets, some rows at a time."""
        alpha = self.alpha if format.alpha else None
        space = self.space if self.space and format.profile else spaces.SRGB
        for rows in bands(len(self.pixels)):
            if self.samples:
                yield rows, self.samples.edited(rows, self.pixels, alpha, space, unseen=self.restored)
            elif alpha is None and self.alpha is not None:
                yield rows, on_white(self.pixels[rows], self.alpha[rows])
            else:
                yield rows, self.pixels[rows]


def read_photo(path: Path) -> Photo:
    """A file's main picture. Raises InputError for what is no photo, or lacks pixels."""
    return photo_of(decode(path))


def photo_from(picture: "str | os.PathLike[str] | Image.Image | Pixels") -> tuple[Path, Photo]:
    """A name for a file, a Pillow image or an array of uint8, and its photo."""
    if isinstance(picture, str | os.PathLike):
        return (path := typed_path(picture)), read_photo(path)
    if isinstance(picture, np.ndarray):
        if picture.dtype != np.uint8 or picture.ndim < 2 or picture.shape[2:] not in ((), (3,), (4,)):
            raise InputError(
                f"an array must be (height, width, 3) of uint8, not {picture.shape} of {picture.dtype}"
            )
        picture = Image.fromarray(picture)
    if not isinstance(picture, Image.Image):
        raise InputError(
            f"a picture is a file's name, a Pillow image or an array, not {type(picture).__name__}"
        )
    name = Path(os.fsdecode(getattr(picture, "filename", "")) or "picture")
    return name, photo_of(decode_image(name, picture))


def photo_of(found: Decoded) -> Photo:
    image, alpha, notes = found.image, None, found.notes
    if image.has_transparency_data:
        image = image if image.mode in ("LA", "RGBA") else image.convert("RGBA")
        alpha = np.asarray(image.getchannel("A"))
    image, space = spaces.in_known_space(image, found.profile)
    values, grey, unseen = np.empty((image.height, image.width, 3), np.uint8), True, set()
    for rows in bands(image.height):  # asking Pillow for all at once needs two more full-size copies
        values[rows] = band = np.asarray(image.crop((0, rows.start, image.width, rows.stop)).convert("RGB"))
        if alpha is not None and (hidden := band[alpha[rows] == 0]).size:
            unseen |= {hidden.min(axis=0).tobytes(), hidden.max(axis=0).tobytes()}
            band = band[alpha[rows] > 0]
        grey = grey and all(np.array_equal(band[..., 0], band[..., other]) for other in (1, 2))
    if len(unseen) > 1:
        notes = [*notes, "What lay under its transparent pixels was dropped."]
    samples = Samples.of(values, alpha, space or spaces.SRGB)
    kept = found.credits, found.dpi, found.panorama, found.compression, tuple(notes), found.writable
    return Photo(samples.shown, found.format, alpha, grey, space, samples, *kept, found.source_type)


def dropped_from(
    photo: Photo, format: Format, *, keep_credits: bool = False, described: Description = _NOTHING
) -> list[str]:
    """Sentences on what the photo's file holds and an export in this format does not."""
    kept, transparent = keep_credits and photo.credits, photo.alpha is not None and photo.alpha.min() < 255
    notes = {
        f"Guise does not write its format, so it was saved as {format.name}.": not photo.writable,
        "Its date and copyright notice were kept, as asked.": kept and format.tags,
        f"{format.name} cannot hold its date and copyright notice.": kept and not format.tags,
        f"{format.name} cannot hold a caption, a credit or the note that it was altered.": described
        and not format.described,
        f"{format.name} cannot hold its projection, so it shows flat.": photo.panorama and not format.tags,
        f"{format.name} cannot hold its oblong pixels, so it shows out of shape.": photo.dpi
        and photo.dpi[0] != photo.dpi[1]
        and format.name in ("PPM", "QOI"),
        f"{format.name} cannot hold its transparency, which turned white.": transparent and not format.alpha,
    }
    return [*photo.notes, *(note for note, applies in notes.items() if applies)]


def _options(like: Photo | None, format: Format, quality: int | None) -> dict[str, object]:
    """The encoder's options for a `quality`, or without one for about that of the photo's own file."""
    source = like.compression if like and like.format == format and quality is None else None
    if source is None:
        return encoder_options(format, quality or DEFAULT_QUALITY)
    return encoder_options(format, source.quality, source.subsampling)


def _image(photo: Photo, format: Format) -> Image.Image:
    """A new image, so that no metadata can come along."""
    image = Image.new("RGB", (photo.pixels.shape[1], photo.pixels.shape[0]))
    for rows, band in photo.stored_in(format):
        image.paste(Image.fromarray(np.ascontiguousarray(band)), (0, rows.start))
    if photo.grey:
        image = image.convert("L") if format.grey else image.convert("L").convert("RGB")
    if photo.alpha is not None and format.alpha:
        image.putalpha(Image.fromarray(photo.alpha))
    return image


def _encoded(photo: Photo, format: Format, options: dict[str, object]) -> bytes:
    if photo.space and format.profile:
        options = options | {"icc_profile": photo.space.profile(grey=photo.grey and format.grey)}
    try:
        if format.name == "HEIF" and photo.alpha is None and not photo.grey:
            values = np.empty(photo.pixels.shape, np.uint8)
            for rows, band in photo.stored_in(format):
                values[rows] = band
            return writer.heic(values, options)
        return writer.encoded(_image(photo, format), format, options)
    except CODEC_ERRORS as error:
        raise OutputError(f"this picture cannot be stored as {format.name} ({cause_of(error)})") from error


def encode_photo(
    photo: Photo,
    format: Format,
    *,
    quality: int | None = None,
    keep_credits: bool = False,
    described: Description = _NOTHING,
) -> bytes:
    """A file's bytes: pixels, transparency, colour space, resolution, projection, and credits on request.

    Without a `quality` it is about that of the photo's own file, if the format is the same.
    """
    options, credits = _options(photo, format, quality), photo.credits if keep_credits else {}
    options = writer.with_tags(options, format, credits, photo.dpi, photo.panorama, described)
    return _encoded(photo, format, options)


def write_photo(
    photo: Photo,
    path: Path,
    *,
    quality: int | None = None,
    keep_credits: bool = False,
    format: Format | None = None,
    described: Description = _NOTHING,
) -> None:
    """Save atomically, in `format` or else the one that the suffix names."""
    format = format or format_for(path)
    content = encode_photo(photo, format, quality=quality, keep_credits=keep_credits, described=described)
    write_bytes(path, content)


def as_saved(
    pixels: Pixels, format: Format, *, quality: int | None = None, like: Photo | None = None
) -> Pixels:
    """What a reader would see of these pixels, which may be a part of the photo that they are `like`."""
    grey = like is not None and like.grey
    if not (format.lossy or grey):
        return pixels
    format = format if format.lossy else FORMATS["BMP"]
    encoded = _encoded(Photo(pixels, grey=grey), format, _options(like, format, quality))
    image = open_image(io.BytesIO(encoded))
    assert image
    return np.asarray(image.convert("RGB"))
