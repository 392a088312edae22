"""A small copy of a video, kept with its analysis, in which any frame is quick to reach.

In the video itself a frame may lie hundreds after its key frame, and all of those must be decoded first.
"""

from collections.abc import Iterable, Iterator

import av
import cv2

from guise.core.domain.arrays import Pixels
from guise.core.media.colour import yuv
from guise.core.media.colour.codes import BT709
from guise.core.media.video.frame import Frame
from guise.core.video.cache import Records

_SIDE = 640  # pixels; enough to find a place by, for some 15 megabytes a minute
_RUN = 12  # frames from one key frame to the next
_OPTIONS = {"preset": "ultrafast", "tune": "zerolatency", "qp": "28", "g": str(_RUN), "sc_threshold": "0"}


def with_proxy(frames: Iterable[Frame], size: tuple[int, int], records: Records) -> Iterator[Frame]:
    """The same frames, each once its copy is stored."""
    encoder = av.CodecContext.create("libx264", "w")
    small = [max(2 * round(side * min(_SIDE / max(size), 1) / 2), 2) for side in size]
    encoder.width, encoder.height = small
    encoder.pix_fmt, encoder.options, encoder.thread_count = "yuv420p", dict(_OPTIONS), 1
    for number, frame in enumerate(frames):
        (packet,) = encoder.encode(yuv.from_rgb(cv2.resize(frame.pixels, small), BT709))
        records.put(f"proxy {number}", bytes(packet))
        yield frame


def proxy_pixels(records: Records, number: int, size: tuple[int, int]) -> Pixels:
    """A frame's copy, enlarged again."""
    decoder = av.CodecContext.create("h264", "r")
    decoder.thread_count = 1
    packets = [av.Packet(records.get(f"proxy {n}")) for n in range(number - number % _RUN, number + 1)]
    *_, picture = (each for packet in [*packets, None] for each in decoder.decode(packet))
    picture.colorspace = BT709
    return cv2.resize(yuv.to_rgb(picture), size)
