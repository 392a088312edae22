"""Building photo files with parts that no encoder would write."""

import io
import struct
import zlib

import av
import numpy as np
import pillow_heif
import tifffile
from PIL import Image, ImageCms

pillow_heif.register_heif_opener()


def distance(first, second):
    assert first.shape == second.shape
    return np.abs(first.astype(int) - second).mean()


def saved(path, image, **options):
    (image if isinstance(image, Image.Image) else Image.fromarray(image)).save(path, **options)
    return path


def as_viewed(path):
    """In sRGB, by Pillow and lcms alone."""
    with Image.open(path) as image:
        profile, rgb = image.info.get("icc_profile"), image.convert("RGB")
        if profile:
            own = image if image.mode == "L" else rgb
            srgb, exact = ImageCms.createProfile("sRGB"), ImageCms.Flags.NOOPTIMIZE
            rgb = ImageCms.profileToProfile(own, io.BytesIO(profile), srgb, outputMode="RGB", flags=exact)
        return np.asarray(rgb)


def light_of(pixels):
    levels = pixels / 255
    return np.where(levels < 0.04045, levels / 12.92, ((levels + 0.055) / 1.055) ** 2.4)


def srgb_of(light):
    light = np.clip(light, 0, 1)
    return eight_bits(np.where(light < 0.0031308, light * 12.92, 1.055 * light ** (1 / 2.4) - 0.055))


def eight_bits(levels):
    return np.rint(255 * np.clip(levels, 0, 1)).astype(np.uint8)


def by_ffmpeg(path, values, source_format, codec, stored_format):
    encoder = av.CodecContext.create(codec, "w")
    encoder.height, encoder.width, encoder.pix_fmt = *values.shape[:2], stored_format
    frame = av.VideoFrame.from_ndarray(values, source_format).reformat(format=stored_format)
    path.write_bytes(b"".join(map(bytes, [*encoder.encode(frame), *encoder.encode(None)])))
    return path


def png_chunk(name, content):
    return struct.pack(">I", len(content)) + name + content + struct.pack(">I", zlib.crc32(name + content))


def with_chunks(path, chunks):
    """A PNG, with these chunks after its header."""
    content = path.read_bytes()
    path.write_bytes(content[:33] + b"".join(png_chunk(*each) for each in chunks.items()) + content[33:])
    return path


def with_property(path, name, content):
    """A HEIC or AVIF whose first item has one more property. Its description moves to the file's end."""

    def boxes(data):
        while data:
            size, kind = struct.unpack_from(">I4s", data)
            yield kind, data[8:size]
            data = data[size:]

    def packed(pairs):
        return b"".join(struct.pack(">I4s", 8 + len(body), kind) + body for kind, body in pairs)

    top = dict(boxes(path.read_bytes()))
    meta = dict(boxes(top[b"meta"][4:]))
    properties = dict(boxes(meta[b"iprp"]))
    listed, links = [*boxes(properties[b"ipco"]), (name, content)], properties[b"ipma"]
    end, number = 11 + links[10], len(listed) | 0x80 * (name in (b"clap", b"irot"))
    links = links[:10] + bytes([links[10] + 1]) + links[11:end] + bytes([number]) + links[end:]
    meta[b"iprp"] = packed([(b"ipco", packed(listed)), (b"ipma", links)])
    moved = (b"meta", bytes(4) + packed(meta.items()))
    emptied = [(b"free", bytes(len(body))) if kind == b"meta" else (kind, body) for kind, body in top.items()]
    path.write_bytes(packed([*emptied, moved]))
    return path


def with_codes(path, primaries, transfer):
    content = bytearray(path.read_bytes())
    struct.pack_into(">HH", content, content.index(b"colrnclx") + 8, primaries, transfer)
    path.write_bytes(content)
    return path


def profile_tags(profile):
    (count,) = struct.unpack_from(">I", profile, 128)
    entries = struct.iter_unpack(">4sII", profile[132 : 132 + 12 * count])
    return {name: profile[start : start + size] for name, start, size in entries}


def with_tags(profile, tags):
    table, body, start = b"", b"", 132 + 12 * len(tags)
    for name, content in tags.items():
        table += struct.pack(">4sII", name, start + len(body), len(content))
        body += content + bytes(-len(content) % 4)
    return struct.pack(">I", start + len(body)) + profile[4:128] + struct.pack(">I", len(tags)) + table + body


def pale_inks():
    """A printer's profile, under which all ink is pale."""
    inks = np.indices((2, 2, 2, 2)).reshape(4, -1).T
    corners = (1 - inks[:, :3] / 8 - inks[:, 3:] / 4) * (0.9642, 1, 0.8249)
    table = b"mft2" + bytes([0, 0, 0, 0, 4, 3, 2, 0]) + (np.eye(3) * 65536).astype(">i4").tobytes()
    ramp = struct.pack(">2H", 0, 0xFFFF)
    table += b"\0\2\0\2" + ramp * 4 + np.rint(corners * 32768).astype(">u2").tobytes() + ramp * 3
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    return with_tags(srgb[:12] + b"prtrCMYK" + srgb[20:], {b"A2B0": table})


def xmp(attributes="", elements=""):
    return (
        '<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
        '<rdf:Description xmlns:GPano="http://ns.google.com/photos/1.0/panorama/" '
        f'xmlns:dc="http://purl.org/dc/elements/1.1/" {attributes}>{elements}</rdf:Description>'
        "</rdf:RDF></x:xmpmeta>"
    ).encode()


def jpeg_segment(marker, content):
    return struct.pack(">BBH", 0xFF, marker, 2 + len(content)) + content


def iptc_segment(records):
    block = b"".join(struct.pack(">3BH", 0x1C, 2, tag, len(text)) + text for tag, text in records.items())
    resource = struct.pack(">4sHHI", b"8BIM", 0x0404, 0, len(block)) + block + bytes(len(block) % 2)
    return jpeg_segment(0xED, b"Photoshop 3.0\0" + resource)


SPHERE = xmp('GPano:ProjectionType="equirectangular"')


_XYZ_TO_SRGB = np.array([[3.2406, -1.5372, -0.4986], [-0.9689, 1.8758, 0.0415], [0.0557, -0.2040, 1.0570]])
_SENSOR = np.array([[0.7, 0.25, 0.05], [0.15, 0.7, 0.15], [0.05, 0.3, 0.65]])  # each filter leaks
_BLACK, _WHITE = 512, 16_383


def fractions(tag, values, kind=5):
    return (
        tag,
        kind,
        np.size(values),
        [n for each in np.ravel(values) for n in (round(each * 10_000), 10_000)],
    )


def raw(path, pixels, *, preview=None, linear=False, dng=True, first=(), own=(), **how):
    """What a camera would store of these pixels: 14 bits behind colour filters, and a `preview` in front.

    `first` are further tags for the file, and `own` for the sensor's picture.
    """
    neutral = np.array([0.5, 1, 0.7])
    sensor = _SENSOR * neutral[:, None]
    values = np.uint16(_BLACK + light_of(pixels) @ sensor.T * (_WHITE - _BLACK))
    first = [*first, (271, 2, 0, "A camera" if dng else "NIKON")]
    own = [*own, (50714, 4, 1, _BLACK), (50717, 4, 1, _WHITE)]
    if dng:
        first += [(50706, 1, 4, (1, 4, 0, 0)), (50778, 3, 1, 21)]
        first += [fractions(50721, sensor @ _XYZ_TO_SRGB, 10), fractions(50728, neutral)]
    if linear:
        how |= {"photometric": 34892, "planarconfig": "contig"}
    else:
        filters = np.indices(pixels.shape[:2])[..., None] % 2
        values, how["photometric"] = np.take_along_axis(values, filters.sum(axis=0), 2)[..., 0], 32803
        own += [(33421, 3, 2, (2, 2)), (33422, 1, 4, (0, 1, 1, 2))]
    with tifffile.TiffWriter(path, byteorder=how.pop("byteorder", None)) as file:
        if preview is not None:
            file.write(preview, subfiletype=1, subifds=1, extratags=first)
        file.write(values, extratags=own + first * (preview is None), **how)
    return path
