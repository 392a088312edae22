"""The only XMP that Guise reads and writes: the copyright notice, and a panorama's projection."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from xml.etree import ElementTree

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

for _prefix, _namespace in {"x": "adobe:ns:meta/", "GPano": _GPANO}.items():
    ElementTree.register_namespace(_prefix, _namespace)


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


def read_xmp(packet: bytes | str) -> tuple[str | None, Panorama | None]:
    """The copyright notice and the projection. Viewers pass over a packet that cannot be read."""
    content = packet.encode() if isinstance(packet, str) else bytes(packet)
    try:
        root = ElementTree.fromstring(content[content.find(b"<") : content.rfind(b">") + 1])
    except (ElementTree.ParseError, ValueError, LookupError):
        return None, None
    values: dict[str, str] = {}
    # Only the picture's own descriptions: an editor's history nests those of other files.
    for description in next(root.iter(_RDF + "RDF"), ()):
        values |= description.attrib
        for each in description:
            values[each.tag] = next(each.iter(_RDF + "li"), each).text or ""
    own = {name.removeprefix(f"{{{_GPANO}}}"): value.strip() for name, value in values.items()}
    geometry = {
        name: round(float(own[name]), 1) for name in _GEOMETRY if _NUMBER.fullmatch(own.get(name, ""))
    }
    projection = own.get("ProjectionType", "").lower()
    notice = values.get(f"{{{_DC}}}rights", "").strip() or None
    return notice, Panorama(projection, geometry) if projection in _PROJECTIONS else None


def xmp_of(notice: str | None, panorama: Panorama | None) -> bytes | None:
    """A new packet, or None if there is nothing to say."""
    if not (notice or panorama):
        return None
    root = ElementTree.Element("{adobe:ns:meta/}xmpmeta")
    description = ElementTree.SubElement(ElementTree.SubElement(root, _RDF + "RDF"), _RDF + "Description")
    description.set(_RDF + "about", "")
    if panorama:
        description.set(f"{{{_GPANO}}}ProjectionType", panorama.projection)
        description.set(f"{{{_GPANO}}}UsePanoramaViewer", "True")
        for name, value in panorama.geometry.items():
            description.set(f"{{{_GPANO}}}{name}", f"{value:g}")
    if notice:
        choices = ElementTree.SubElement(
            ElementTree.SubElement(description, f"{{{_DC}}}rights"), _RDF + "Alt"
        )
        ElementTree.SubElement(choices, _RDF + "li", {"xml:lang": "x-default"}).text = _NOT_XML.sub(
            "", notice
        )
    body = ElementTree.tostring(root, encoding="unicode")
    return f'<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?>{body}<?xpacket end="w"?>'.encode()
