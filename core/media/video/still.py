"""One picture, put through a video's encoder."""

from fractions import Fraction

import av
import cv2

from guise.core.domain.arrays import Pixels
from guise.core.media.colour import yuv
from guise.core.media.colour.codes import BT709
from guise.core.media.video.encoding import encoding_for
from guise.core.media.video.export import VideoExport
from guise.core.media.video.frame import VideoFormat


def as_saved(pixels: Pixels) -> Pixels:
    """What a player would show of these pixels after the default encoding."""
    even = cv2.copyMakeBorder(pixels, 0, len(pixels) % 2, 0, pixels.shape[1] % 2, cv2.BORDER_REPLICATE)
    encoder, decoder = av.CodecContext.create("libx264", "w"), av.CodecContext.create("h264", "r")
    encoder.height, encoder.width = even.shape[:2]
    still = VideoFormat((encoder.width, encoder.height), Fraction(1), Fraction(1))
    encoding = encoding_for("mp4", still, VideoExport())
    encoder.pix_fmt, encoder.options = encoding.layout, encoding.options
    encoder.thread_count = decoder.thread_count = 1
    (packet,) = encoder.encode(yuv.from_rgb(even, BT709)) + encoder.encode(None)
    (picture,) = decoder.decode(packet) + decoder.decode(None)
    picture.colorspace = BT709
    return yuv.to_rgb(picture)
