"""Small videos for tests, written and read with PyAV alone so that Guise's own code does not judge itself."""

import errno
import itertools
import math
import sys
import threading
import time
import types
from fractions import Fraction

import av
import cv2
import numpy as np
from av.video.reformatter import Interpolation
from PIL import Image

from guise.core.media.video.frame import Frame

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
        for picture, pts in zip(pictures, times, strict=True):
            frame = av.VideoFrame.from_ndarray(np.array(picture), "rgb24")
            frame.colorspace = stream.colorspace
            frame = frame.reformat(
                format=stream.pix_fmt, dst_color_range=stream.color_range, interpolation=EXACT
            )
            frame.pts, frame.time_base = pts, TICK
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


def head(portrait, side=120):
    """The head of either test portrait, as a square."""
    x, y, size = (125, 20, 200) if portrait.shape[0] == 512 else (110, 50, 310)
    square = cv2.resize(portrait[y : y + size, x : x + size], (side, side), interpolation=cv2.INTER_AREA)
    if portrait.shape[0] == 512:
        square[round(0.68 * side) :, : round(0.27 * side)] = 120  # her collar's clasp looks like a small face
    return square


def backdrop(seed=0, size=(384, 216)):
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


def features(x, y, side=120):
    """Where the eyes, nose and mouth are, as slices, for a `head` of this side placed at x, y."""
    left, right = (max(0, round(x + share * side)) for share in (0.36, 0.64))
    return np.s_[round(y + 0.38 * side) : round(y + 0.68 * side), left:right]


def change(before, after, where):
    """The mean difference in grey levels."""
    return np.abs(before[where].astype(int) - after[where]).mean()


def frames(pictures, rate=12):
    """Pictures as Guise's frames."""
    return [Frame(picture, Fraction(n, rate), Fraction(1, rate)) for n, picture in enumerate(pictures)]


class FakeCamera:
    """Stands in for the system's camera: a file's frames, over and over, until it is unplugged."""

    def __init__(self, monkeypatch, path):
        self.path, self.error, self.frames_left, self.is_open = path, None, math.inf, False
        devices = [av.DeviceInfo("fake0", "Desk <b>Cam</b>", True, ["video"])]
        devices += [
            av.DeviceInfo("fake1", "Other Cam", False, []),
            av.DeviceInfo("m", "Mic", False, ["audio"]),
        ]
        self._open = av.open
        monkeypatch.setattr(av, "enumerate_input_devices", lambda _: devices)
        monkeypatch.setattr(av, "open", self._connect)

    def _connect(self, name, *args, **more):
        if str(name).removeprefix("video=") not in ("fake0", "fake1"):
            return self._open(name, *args, **more)
        if self.error:
            av.error.err_check(-self.error)
        self._file, self.is_open = self._open(str(self.path)), True
        self.streams, self._packets = (
            self._file.streams,
            itertools.cycle(list(self._file.demux(video=0))[:-1]),
        )
        return self

    def demux(self, _):
        time.sleep(0.04)
        self.frames_left -= 1
        if self.frames_left < 0:
            av.error.err_check(-errno.ENODEV)
        return self._packets

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._file.close()
        self.is_open = False


class FakeMicrophone:
    """Stands in for `sounddevice`: `wave(seconds)` by the system's clock, until it is unplugged."""

    RATE, BLOCK = 22_050, 441
    PortAudioError = type("PortAudioError", (Exception,), {})

    def __init__(self, monkeypatch, wave=lambda seconds: 0.3 * np.sin(2 * np.pi * 440 * seconds)):
        self.wave, self.busy, self.blocks_left, self.is_open = wave, False, math.inf, False
        self.default = types.SimpleNamespace(hostapi=0, device=(2, 0))
        monkeypatch.setitem(sys.modules, "sounddevice", self)

    def query_devices(self):
        keys = ("index", "name", "hostapi", "max_input_channels", "default_samplerate")
        rows = [("Speakers", 0, 0), ("Line In", 0, 2), ("Desk Mic", 0, 1), ("Desk Mic", 1, 1)]
        return [dict(zip(keys, (n, *row, float(self.RATE)), strict=True)) for n, row in enumerate(rows)]

    def InputStream(self, samplerate, *, device, channels, dtype, callback):
        if self.busy:
            raise self.PortAudioError("Device unavailable", -9985)
        self.device, self.callback, self.is_open = device, callback, True
        return self

    def deliver(self, start):
        seconds = start + np.arange(self.BLOCK) / self.RATE
        status = types.SimpleNamespace(input_overflow=False)
        self.callback(np.float32(self.wave(seconds))[:, None], self.BLOCK, None, status)

    def start(self):
        def run(start):
            while self.is_open and self.blocks_left > 0:
                time.sleep(max(start + self.BLOCK / self.RATE - time.monotonic(), 0))
                self.deliver(start)
                start, self.blocks_left = start + self.BLOCK / self.RATE, self.blocks_left - 1

        threading.Thread(target=run, args=(time.monotonic(),), daemon=True).start()

    def close(self):
        self.is_open = False
