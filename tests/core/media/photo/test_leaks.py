"""A marker in every tag, chunk and side picture of each format, and none in any export."""

import io
import struct
import zlib

import numpy as np
import pytest
import tifffile
from PIL import ExifTags, Image, ImageCms, PngImagePlugin

from guise.core.media.photo.formats import FORMATS
from guise.core.media.photo.photo import encode_photo, read_photo
from tests import stills
from tests.stills import jpeg_segment, saved

TAG = ExifTags.Base
TEXT_TAGS = (
    *(TAG.Artist, TAG.Make, TAG.Model, TAG.Software, TAG.ImageDescription, TAG.HostComputer),
    *(TAG.DocumentName, TAG.PageName, TAG.DateTime, 0xC123),
)
DETAIL_TAGS = (TAG.BodySerialNumber, TAG.CameraOwnerName, TAG.ImageUniqueID, TAG.DateTimeOriginal)
PICTURE = Image.fromarray(np.indices((64, 64, 3)).sum(axis=0).astype(np.uint8) * np.uint8([0, 1, 0]))
SIDE_PICTURE = Image.new("RGB", (64, 64), "magenta")


def side_jpeg(marker):
    SIDE_PICTURE.save(file := io.BytesIO(), "JPEG", comment=marker)
    return file.getvalue()


def exif(marker):
    tags, text = Image.Exif(), marker.decode()
    tags.update(dict.fromkeys(TEXT_TAGS, text))
    tags[ExifTags.IFD.Exif] = dict.fromkeys(DETAIL_TAGS, text) | {
        TAG.MakerNote: marker,
        TAG.UserComment: marker,
    }
    tags[ExifTags.IFD.GPSInfo] = {ExifTags.GPS.GPSMapDatum: text}
    return tags


def exif_with_preview(marker):
    content, preview = bytearray(exif(marker).tobytes()), side_jpeg(marker)
    (count,) = struct.unpack_from(">H", content, 14)
    end = len(content) - 6
    struct.pack_into(">I", content, 16 + 12 * count, end)
    directory = struct.pack(">HHHIIHHIII", 2, 0x201, 4, 1, end + 30, 0x202, 4, 1, len(preview), 0)
    return bytes(content) + directory + preview


def xmp(marker):
    text = marker.decode()
    attributes = f'GPano:ProjectionType="equirectangular" GPano:CaptureSoftware="{text}"'
    attributes += f' GPano:PoseRollDegrees="{text}"'
    nested = f"<dc:source><rdf:Description><dc:rights>{text}</dc:rights></rdf:Description></dc:source>"
    return stills.xmp(attributes, f"<dc:creator>{text}</dc:creator>{nested}")


def profile(marker):
    """In the header, in each text, behind each tag's numbers, inside a curve, and in a tag of its own."""
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    tags = {name: content + marker for name, content in stills.profile_tags(srgb).items()}
    wide = marker.decode().encode("utf-16-be")
    text = struct.pack(">4s4xII4sII", b"mluc", 1, 12, b"enUS", len(wide), 28) + wide
    curve = bytearray(np.rint(stills.light_of(np.linspace(0, 255, 4096)) * 0xFFFF).astype(">u2").tobytes())
    curve[4002 : 4002 + len(marker)] = marker  # between the entries that 8-bit values reach
    tags |= dict.fromkeys((b"desc", b"cprt", b"dmnd", b"dmdd", b"mine"), text)
    tags[b"gTRC"] = struct.pack(">4s4xI", b"curv", 4096) + curve
    return stills.with_tags(srgb[:48] + marker[:8] + srgb[56:100] + marker.ljust(28, b"\0"), tags)


def common(marker):
    return {"exif": exif_with_preview(marker), "xmp": xmp(marker), "icc_profile": profile(marker)}


def jpeg(path, marker):
    segments = [jpeg_segment(0xE0 + number, marker) for number in range(16)]
    segments.append(jpeg_segment(0xE0, b"JFXX\0\x10" + side_jpeg(marker)))
    segments.append(stills.iptc_segment(dict.fromkeys((5, 25, 80, 90, 110, 120), marker)))
    saved(path, PICTURE, format="JPEG", comment=marker, extra=b"".join(segments), **common(marker))
    return side_jpeg(marker)


def mpo(path, marker):
    saved(path, PICTURE, format="MPO", save_all=True, append_images=[SIDE_PICTURE], **common(marker))


def png(path, marker):
    text = PngImagePlugin.PngInfo()
    text.add_text("Author", marker.decode())
    text.add_text("Comment", marker.decode(), zip=True)
    text.add_itxt("XML:com.adobe.xmp", xmp(marker).decode(), zip=True)
    image = PICTURE.quantize(128)
    image.putpalette(bytes(image.getpalette()).ljust(3 * 200, b"\0") + marker * 3)
    saved(path, image, format="PNG", pnginfo=text, **common(marker))
    stills.with_chunks(path, {b"prVW": side_jpeg(marker), b"caBX": marker, b"sPLT": marker + b"\0\x08"})
    return side_jpeg(marker)


def under_transparency(path, marker):
    values = np.array(PICTURE.convert("RGBA"))
    values[:16] = (255, 0, 255, 0)
    values[0, :4, :3] = np.frombuffer(marker, np.uint8).reshape(4, 3)
    saved(path, values, format="PNG")


def webp(path, marker):
    content = saved(path, PICTURE, format="WEBP", **common(marker)).read_bytes()
    body = content[8:] + b"MINE" + struct.pack("<I", len(marker)) + marker
    path.write_bytes(b"RIFF" + struct.pack("<I", len(body)) + body)


def heic(path, marker):
    metadata = [{"type": "mime", "content_type": "text/plain", "data": marker}]
    sides = {"save_all": True, "append_images": [SIDE_PICTURE], "thumbnails": [32]}
    saved(path, PICTURE, format="HEIF", metadata=metadata, **sides, **common(marker))
    return struct.pack(">I4s", 8 + len(marker), b"mpvd") + marker


def avif(path, marker):
    saved(path, PICTURE, format="AVIF", speed=10, **common(marker))
    stills.with_property(path, b"udes", bytes(4) + (marker + b"\0") * 4)


def tiff(path, marker):
    blocks = {700: xmp(marker), 33723: marker, 34377: marker, 34675: profile(marker), 37724: marker}
    extra = [(tag, 7, len(content), content) for tag, content in blocks.items()]
    extra += [(int(tag), 2, 0, marker.decode()) for tag in (TAG.Artist, TAG.Make, TAG.PageName, 0xC123)]
    channel = np.resize(np.frombuffer(marker, np.uint8), (64, 64))
    with tifffile.TiffWriter(path) as file:
        options = {"photometric": "rgb", "extrasamples": [0], "description": marker.decode(), "subifds": 1}
        file.write(np.dstack([PICTURE, channel]), extratags=extra, **options)
        file.write(np.asarray(SIDE_PICTURE), subfiletype=1)
        file.write(np.asarray(SIDE_PICTURE))


def dng(path, marker):
    blocks = {700: xmp(marker), 33723: marker, 37500: marker, 50740: marker, 50828: side_jpeg(marker)}
    extra = [(tag, 7, len(content), content) for tag, content in blocks.items()]
    extra += [(int(tag), 2, 0, marker.decode()) for tag in (TAG.Artist, TAG.Model, 50708, 50735, 50827)]
    preview = np.array(SIDE_PICTURE)
    preview[0, :4] = np.frombuffer(marker, np.uint8).reshape(4, 3)
    stills.raw(path, np.asarray(PICTURE), preview=preview, first=extra, own=extra)
    return side_jpeg(marker)


def by_pillow(name):
    def write(path, marker):
        saved(path, PICTURE, format=name, comment=marker, id_section=marker)
        return b"" if name == "TGA" else marker

    write.__name__ = name.lower()
    return write


def in_the_open(content):
    """A file's bytes, what they inflate to, what Pillow makes of its tags, and its raw pixels."""
    with Image.open(io.BytesIO(content)) as image:
        values = np.asarray(image.convert("RGBA"))
        found = [content, values[..., :3].tobytes(), values[..., 3].tobytes(), repr(image.info).encode()]
        found.append(image.info.get("icc_profile") or b"")
        pictures = getattr(image, "n_frames", 1) + len(image.info.get("thumbnails", ()))
    for start in (at for at in range(len(content)) if content[at] == 0x78):
        try:
            found.append(zlib.decompressobj().decompress(content[start:]))
        except zlib.error:
            continue
    return b"".join(found), values, pictures


@pytest.mark.parametrize(
    "plant",
    [
        *(jpeg, mpo, png, under_transparency, webp, heic, avif, tiff, dng),
        *map(by_pillow, ("GIF", "JPEG2000", "TGA")),
    ],
)
@pytest.mark.parametrize("seed", [0, 1])
def test_no_marker_reaches_an_export(tmp_path, plant, seed):
    marker = np.random.default_rng(seed).integers(ord("A"), ord("Z"), 12, np.uint8).tobytes()
    source = tmp_path / "source"
    trailer = plant(source, marker) or b""
    source.write_bytes(source.read_bytes() + trailer)
    assert marker in in_the_open(source.read_bytes())[0]
    photo = read_photo(source)
    assert any("dropped" in note for note in photo.notes)
    for format in FORMATS.values():
        found, values, pictures = in_the_open(encode_photo(photo, format, keep_credits=bool(seed)))
        assert marker[:8] not in found and marker.decode().encode("utf-16-be") not in found, format.name
        assert pictures == 1 and (values[..., 0].astype(int) - values[..., 1]).max() < 100, format.name


def test_the_report_names_each_kind(tmp_path):
    trailer = jpeg(tmp_path / "a", b"A" * 12)
    (tmp_path / "a").write_bytes((tmp_path / "a").read_bytes() + trailer)
    said = " ".join(read_photo(tmp_path / "a").notes)
    for kind in (
        "preview",
        "motion clip",
        "EXIF",
        "GPS",
        "XMP",
        "IPTC",
        "comments",
        "profile",
        "other programs",
    ):
        assert kind in said
