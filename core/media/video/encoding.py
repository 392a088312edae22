"""The encoder, its options and the layout of samples that a file, an export and a source call for."""

from dataclasses import dataclass, field

from guise.core.domain.errors import OutputError
from guise.core.media.colour.codes import HDR_CURVES
from guise.core.media.video.export import DEFAULT_VIDEO_QUALITY, VideoExport
from guise.core.media.video.frame import CHROMAS, Colour, Light, VideoFormat

_FOR_EDITORS = ("prores", "ffv1")
_OWN_CODECS = {"webm": "vp9", "gif": "gif"}
_QUANTISER, _STEP = 19, 0.36  # H.264's at the default quality, and its change for each point: 46 to 10
_PRORES = ("proxy", "lt", "standard", "hq")  # by quarters of the quality
# A fixed quantiser spares x264 its estimate of each frame's cost, a fifth of its time.
# The three tools put back into the fastest preset cost a fifth more time, and save a fifth of the size.
_X264_TOOLS = "cabac=1:deblock=0,0:8x8dct=1"
# x265's adaptive quantisers write past their buffers in a tiny frame.
_X265_TOOLS = "log-level=none:info=0:bframes=0:cutree=0:aq-mode=0"
_LEAST_HEVC = 16  # pixels a side


@dataclass(frozen=True)
class Encoding:
    """`layout` is FFmpeg's pixel format. `from_masters` says that 8-bit RGB would lose what it can hold."""

    codec: str
    encoder: str
    options: dict[str, str]
    layout: str
    colour: Colour
    from_masters: bool = False
    light: Light = field(default_factory=Light)
    notes: tuple[str, ...] = ()

    @property
    def for_editors(self) -> bool:
        return self.codec in _FOR_EDITORS


def encoding_for(kind: str, video: VideoFormat, export: VideoExport) -> Encoding:
    """`kind` is FFmpeg's name for the container."""
    stored, odd = video.stored, bool(video.size[0] % 2 or video.size[1] % 2)
    hdr = stored.colour.transfer in HDR_CURVES
    deep = (stored.bits > 8 or hdr) and not export.sdr and kind not in _OWN_CODECS
    roomy = min(video.size) >= _LEAST_HEVC
    # More players take ten bits in HEVC than in H.264.
    codec = _OWN_CODECS.get(kind) or export.codec or ("hevc" if deep and roomy else "h264")
    if codec == "hevc" and not roomy:
        raise OutputError(f"HEVC needs {_LEAST_HEVC} pixels a side; choose another codec")
    bits, chroma = 10 if deep else 8, "444" if odd and codec != "vp9" else "420"
    if codec == "prores":
        bits, chroma = 10, "444" if video.size[0] % 2 else "422"  # the encoder would lose a column's colour
    elif codec == "ffv1" and not export.sdr:
        bits = next(each for each in (8, 10, 12, 16) if each >= min(stored.bits + stored.full_range, 16))
        chroma = "444" if odd else CHROMAS.get(stored.chroma, "444")
    masters = deep or (codec in _FOR_EDITORS and not export.sdr)
    light = stored.light if hdr and deep else Light()
    encoder, options = _encoder(codec, export.quality or DEFAULT_VIDEO_QUALITY, bits, chroma, light)
    if masters and stored.siting and chroma == CHROMAS.get(stored.chroma):  # the samples are the source's
        options["chroma_sample_location"] = stored.siting
    notes = {
        "HDR was tone-mapped to the standard range.": hdr and not deep,
        f"Its {stored.bits} bits a sample became {bits}.": stored.bits > bits and not (hdr and not deep),
        "Few players take ten bits in H.264; more do in HEVC.": deep and codec == "h264",
        "It is in ten-bit HEVC, to keep its depth; 8 bits in the standard range play more widely.": (
            codec == "hevc" and not export.codec
        ),
        "The odd size needs 4:4:4 colour, which some players lack; WebM does not.": (
            odd and codec in ("h264", "hevc")
        ),
    }
    layout = "pal8" if codec == "gif" else f"yuv{chroma}p" + (f"{bits}le" if bits > 8 else "")
    colour = stored.colour if masters else video.colour
    said = tuple(note for note, applies in notes.items() if applies)
    return Encoding(codec, encoder, options, layout, colour, masters, light, said)


def _encoder(codec: str, quality: int, bits: int, chroma: str, light: Light) -> tuple[str, dict[str, str]]:
    """Without B-frames, packets leave in the order shown, so each keeps its own duration."""
    quantiser = round(_QUANTISER + _STEP * (DEFAULT_VIDEO_QUALITY - quality))
    if codec == "h264":
        tools = ":".join([_X264_TOOLS, *_stated(light, "mastering-display", "cll")])
        steps = quantiser + 6 * (bits - 8)  # x264 counts from the finest step that the depth has
        return "libx264", {"preset": "ultrafast", "qp": str(steps), "bf": "0", "x264-params": tools}
    if codec == "hevc":
        tools = ":".join([_X265_TOOLS, *_stated(light, "master-display", "max-cll")])
        return "libx265", {"preset": "superfast", "qp": str(quantiser), "x265-params": tools}
    if codec == "vp9":
        pace = {"deadline": "realtime", "cpu-used": "7", "row-mt": "1"}
        return "libvpx-vp9", pace | {"crf": str(quantiser + 5), "b": "0"}
    if codec == "prores":
        return "prores_ks", {"profile": "4444" if chroma == "444" else _PRORES[min(quality // 25, 3)]}
    return codec, {"level": "3", "g": "1", "slicecrc": "1"} if codec == "ffv1" else {}  # as archives ask


def _stated(light: Light, display: str, levels: str) -> list[str]:
    """HDR10's metadata, as x264 and x265 take it under these names."""
    stated = [f"{levels}={light.levels[0]},{light.levels[1]}"] if light.levels else []
    if light.display:
        *points, least, most = light.display
        red, green, blue, white = (
            f"({round(x * 50_000)},{round(y * 50_000)})"
            for x, y in zip(points[::2], points[1::2], strict=True)
        )
        stated.append(f"{display}=G{green}B{blue}R{red}WP{white}L({round(most * 1e4)},{round(least * 1e4)})")
    return stated
