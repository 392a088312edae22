"""The only XMP that Guise keeps: notice, projection, caption, credit and digital source type."""

import contextlib
import mmap
import os
import re
import struct
from collections.abc import Mapping
from dataclasses import dataclass, field
from html import escape
from pathlib import Path
from xml.etree import ElementTree

# Terms of IPTC's vocabulary, at the address of _SOURCE_TYPES.
GENERATIVE_EDIT = "compositeWithTrainedAlgorithmicMedia"  # "Edited using Generative AI"
PLAIN_EDIT = "humanEdits"  # "Human-edited media", by non-generative tools
_GENERATIVE = ("trainedAlgorithmicMedia", "compositeSynthetic", GENERATIVE_EDIT)
_SOURCE_TYPES = "http://cv.iptc.org/newscodes/digitalsourcetype/"
_IPTC = "http://iptc.org/std/Iptc4xmpExt/2008-02-29/"
BOX_ID = bytes.fromhex("be7acfcb97a942e89c71999491e3afac")  # XMP specification, part 3
_RDF = "{http://www.w3.org/1999/02/22-rdf-syntax-ns#}"
_DC, _GPANO = "http://purl.org/dc/elements/1.1/", "http://ns.google.com/photos/1.0/panorama/"
_PROJECTIONS = ("equirectangular", "cylindrical")
# Without PoseHeadingDegrees, which is a compass bearing, and the dates and software.
_GEOMETRY = (
    *("CroppedAreaImageWidthPixels", "CroppedAreaImageHeightPixels"),
    *("CroppedAreaLeftPixels", "CroppedAreaTopPixels", "FullPanoWidthPixels", "FullPanoHeightPixels"),
    *("PosePitchDegrees", "PoseRollDegrees"),
)
_NUMBER = re.compile(r"[-+]?[0-9]{1,6}(\.[0-9]*)?")
_NOT_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_NAMESPACES = {"dc": _DC, "Iptc4xmpExt": _IPTC, "photoshop": "http://ns.adobe.com/photoshop/1.0/"}


@dataclass(frozen=True)
class Description:
    """What an export says of itself, as IPTC's fields of these names."""

    caption: str = ""
    credit: str = ""
    source_type: str | None = None

    def __bool__(self) -> bool:
        return bool(self.caption or self.credit or self.source_type)


@dataclass(frozen=True)
class Panorama:
    """A projection and its `geometry`, by the names of Google's Photo Sphere tags."""

    projection: str
    geometry: Mapping[str, float] = field(default_factory=dict)

    @property
    def all_round(self) -> bool:
        """Whether its left and right edges meet."""
        whole = self.geometry.get("FullPanoWidthPixels", 0)
        return self.geometry.get("CroppedAreaImageWidthPixels", whole) >= whole


def values_in(packet: bytes | str) -> dict[str, str]:
    """By `{namespace}name`. Viewers pass over a packet that cannot be read."""
    content = packet.encode() if isinstance(packet, str) else bytes(packet)
    try:
        root = ElementTree.fromstring(content[content.find(b"<") : content.rfind(b">") + 1])
    except (ElementTree.ParseError, ValueError, LookupError):
        return {}
    values: dict[str, str] = {}
    # Only the picture's own descriptions: an editor's history nests those of other files.
    for description in next(root.iter(_RDF + "RDF"), ()):
        values |= description.attrib
        for each in description:
            values[each.tag] = next(each.iter(_RDF + "li"), each).text or each.get(_RDF + "resource", "")
    return {name: value.strip() for name, value in values.items()}


def read_xmp(packet: bytes | str) -> tuple[str | None, Panorama | None, str | None]:
    """The copyright notice, the projection, and a source type that declares generative AI."""
    values = values_in(packet)
    own = {name.removeprefix(f"{{{_GPANO}}}"): value for name, value in values.items()}
    geometry = {
        name: round(float(own[name]), 1) for name in _GEOMETRY if _NUMBER.fullmatch(own.get(name, ""))
    }
    projection = own.get("ProjectionType", "").lower()
    notice = values.get(f"{{{_DC}}}rights", "") or None
    term = values.get(f"{{{_IPTC}}}DigitalSourceType", "").rpartition("/")[2]
    panorama = Panorama(projection, geometry) if projection in _PROJECTIONS else None
    return notice, panorama, term if term in _GENERATIVE else None


def _element(name: str, text: str) -> str:
    value = escape(_NOT_XML.sub("", text), quote=False).replace("\r", "&#13;")
    if name.startswith("dc:"):
        value = f'<rdf:Alt><rdf:li xml:lang="x-default">{value}</rdf:li></rdf:Alt>'
    return f"<{name}>{value}</{name}>"


def xmp_of(described: Description, notice: str | None = None, panorama: Panorama | None = None) -> bytes:
    """A new packet; empty if there is nothing to say."""
    fields = {
        "dc:rights": notice,
        "dc:description": described.caption,
        "photoshop:Credit": described.credit,
        "Iptc4xmpExt:DigitalSourceType": described.source_type and _SOURCE_TYPES + described.source_type,
    }
    elements = "".join(_element(name, text) for name, text in fields.items() if text)
    used = {name.partition(":")[0] for name, text in fields.items() if text}
    attributes = {f"xmlns:{prefix}": _NAMESPACES[prefix] for prefix in sorted(used)}
    if panorama:
        attributes |= {"xmlns:GPano": _GPANO, "GPano:ProjectionType": panorama.projection}
        attributes |= {"GPano:UsePanoramaViewer": "True"}
        attributes |= {f"GPano:{name}": f"{value:g}" for name, value in panorama.geometry.items()}
    listed = " ".join(f'{name}="{value}"' for name, value in attributes.items())
    packet = (
        '<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?><x:xmpmeta xmlns:x="adobe:ns:meta/">'
        f'<rdf:RDF xmlns:rdf="{_RDF[1:-1]}"><rdf:Description rdf:about="" {listed}>{elements}'
        '</rdf:Description></rdf:RDF></x:xmpmeta><?xpacket end="w"?>'
    )
    return packet.encode() if attributes else b""


def tells_of_new_faces(path: Path) -> bool:
    """Whether a photo or video has Guise's own tag for them. Editors use the term for any retouching, but end
    their packets otherwise."""
    packet = xmp_of(Description(source_type=GENERATIVE_EDIT))
    with (
        contextlib.suppress(OSError, ValueError),
        path.open("rb") as file,
        mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content,
    ):
        return content.rfind(packet[packet.index(GENERATIVE_EDIT.encode()) :]) >= 0
    return False


def as_box(packet: bytes) -> bytes:
    """For the end of an MP4, QuickTime or JPEG 2000 file."""
    return struct.pack(">I4s", 24 + len(packet), b"uuid") + BOX_ID + packet


def as_gif_block(packet: bytes) -> bytes:
    """For just before a GIF's last byte. Its falling ramp leads a reader that takes text for lengths out."""
    return b"!\xff\x0bXMP DataXMP" + packet + b"\1" + bytes(range(255, -1, -1)) + b"\0"


def append_xmp(video: Path, described: Description) -> bool:
    """Whether this kind of video has a place for it."""
    suffix, packet = video.suffix.lower(), xmp_of(described)
    if suffix not in (".gif", ".m4v", ".mov", ".mp4"):
        return False
    with video.open("rb+") as file:
        file.seek(-(suffix == ".gif"), os.SEEK_END)
        file.write(as_gif_block(packet) + b";" if suffix == ".gif" else as_box(packet))
    return True
