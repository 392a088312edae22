"""Small videos for tests, written and read with PyAV alone so that Guise's own code does not judge itself."""

from fractions import Fraction

import av
import cv2
import numpy as np
from av.video.reformatter import Interpolation
from PIL import Image

TICK = Fraction(1, 1000)
SAMPLE_RATE = 48_000
EXACT = Interpolation.AREA | Interpolation.ACCURATE_RND


def save(path, pictures, times=None, *, beep_at=None, sound="aac", pix_fmt=None, prepare=None, **options):
    """`times` are in milliseconds (default: 25 a second). `prepare(container, stream)` runs first."""
    times = list(times or range(0, 40 * len(pictures), 40))
    if path.suffix == ".gif":
        first, *rest = map(Image.fromarray, pictures)
        first.save(path, save_all=True, append_images=rest, duration=[*np.diff(times).tolist(), 40])
        return path
    with av.open(str(path), "w", container_options=options) as container:
        codec = "libvpx-vp9" if path.suffix == ".webm" else "libx264"
        quality = {"libx264": {"preset": "ultrafast", "crf": "12"}, "libvpx-vp9": {"deadline": "realtime"}}
        stream = container.add_stream(codec, 25, quality[codec], time_base=TICK)
        stream.height, stream.width = pictures[0].shape[:2]
        stream.pix_fmt = pix_fmt or "yuv420p"
        audio = container.add_stream(sound, SAMPLE_RATE, layout="mono") if beep_at is not None else None
        if prepare:
            prepare(container, stream)
        for picture, time in zip(pictures, times, strict=True):
            frame = av.VideoFrame.from_ndarray(np.array(picture), "rgb24")
            frame.colorspace = stream.colorspace
            frame = frame.reformat(
                format=stream.pix_fmt, dst_color_range=stream.color_range, interpolation=EXACT
            )
            frame.pts, frame.time_base = time, TICK
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
        if audio:
            seconds = np.arange((times[-1] + 40) * SAMPLE_RATE // 1000) / SAMPLE_RATE
            wave = np.sin(2 * np.pi * 880 * seconds) * (seconds >= beep_at) * 0.5
            frame = av.AudioFrame.from_ndarray(wave[None].astype(np.float32), "flt", "mono")
            frame.sample_rate, frame.pts, frame.time_base = SAMPLE_RATE, 0, Fraction(1, SAMPLE_RATE)
            container.mux(audio.encode(frame) + audio.encode(None))
    return path


def load(path):
    """A file's pictures, and their times in seconds."""
    with av.open(str(path)) as container:
        frames = list(container.decode(video=0))
    return [frame.to_ndarray(format="rgb24") for frame in frames], [frame.time for frame in frames]


def beep_time(path):
    """When the tone starts, in seconds after the first frame."""
    with av.open(str(path)) as container:
        for frame in container.decode(audio=0):
            wave = np.abs(frame.to_ndarray()[0].astype(float))
            loud = np.flatnonzero(wave > (0.2 if frame.format.name.startswith("flt") else 6000))
            if loud.size:
                return frame.time + loud[0] / frame.sample_rate - load(path)[1][0]
    return None


def head(portrait, side=160):
    """The head of either test portrait, as a square."""
    x, y, size = (125, 20, 200) if portrait.shape[0] == 512 else (110, 50, 310)
    return cv2.resize(portrait[y : y + size, x : x + size], (side, side), interpolation=cv2.INTER_AREA)


def backdrop(seed=0, size=(480, 270)):
    """Soft blotches: something for a cut to change, and nothing like a face."""
    coarse = np.random.default_rng(seed).integers(50, 200, (5, 8, 3), np.uint8)
    return cv2.resize(coarse, size, interpolation=cv2.INTER_CUBIC)


def stage(background, *placed):
    """The background with each (picture, x, y) laid over it in turn; they may overhang."""
    canvas = background.copy()
    for picture, x, y in placed:
        move = np.float32([[1, 0, x], [0, 1, y]])
        cv2.warpAffine(picture, move, canvas.shape[1::-1], canvas, borderMode=cv2.BORDER_TRANSPARENT)
    return canvas
