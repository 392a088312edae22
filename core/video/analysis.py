"""The first pass over a video: its shots, its faces in every frame, and who they are."""

import hashlib
import json
import math
import zlib
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Self

import av
import cv2
import numpy as np

from guise.core.domain.arrays import Array, Pixels
from guise.core.domain.errors import InputError
from guise.core.domain.face import Face, keypoints_of
from guise.core.media.video.frame import Frame, moment
from guise.core.media.video.reader import VideoReader
from guise.core.model_files import optional
from guise.core.model_set import Models
from guise.core.tracking.changes import Cut
from guise.core.tracking.motion import grow
from guise.core.tracking.offline import TrackedFrame, follow, search_ahead
from guise.core.version import VERSION
from guise.core.video.cache import Records, secret_of
from guise.core.video.clearing import Clearings
from guise.core.video.holds import Holds
from guise.core.video.linking import link
from guise.core.video.panorama import Seam
from guise.core.video.proxy import proxy_pixels, with_proxy
from guise.core.video.stages import ahead, opencv_on_one_thread, release_memory
from guise.core.video.tracks import CLEARING, TrackLog, TrackLogger

_SEARCH_LEAD = 8  # frames; about as many as are tracked during one full search
_PORTRAIT_ROOM, _PORTRAIT_FACE = 0.9, 320  # around a face, in its own sizes; its most pixels a side
_JPEG = (cv2.IMWRITE_JPEG_QUALITY, 95)
_SLIVER = 1e-6  # seconds; times are compared as floats
_LAYOUT = 3  # of the records; those of another are not looked for
_POINTS = 478
_OUTLINE = 32  # pixels a side of the grey picture with which a frame's record begins
_ROWS = 8  # one in so many counts towards a frame's checksum; no face fits between two


class Misread(InputError):
    """A frame that is not the one that was analysed. Painted from that analysis, a face would show."""

    def __init__(self, seconds: float) -> None:
        super().__init__(f"the video differs between two readings at {moment(seconds)}; encode it anew")


class VideoAnalysis:
    """Faces stay on the disk; the rest is small. Boxes are those of frames as `seam` unrolls them.

    `times` are the frames' on the video's own clock, and `cuts` the frames with which a shot begins.
    `fingerprint` tells this video from any other. Close it when done.
    """

    def __init__(self, records: Records, fingerprint: str, seam: Seam, models: Models) -> None:
        self._records, self.fingerprint, self.seam = records, fingerprint, seam
        index = json.loads(records.get("index"))
        self.times: Array = np.frombuffer(records.get("times"))
        self._checksums = np.frombuffer(records.get("checksums"), np.uint32)
        self.cuts: list[int] = index["cuts"]
        self.logs = {number: TrackLog(**values) for number, values in enumerate(index["tracks"])}
        for number, log in self.logs.items():
            templates = np.frombuffer(records.get(f"templates {number}"), np.float32)
            log.templates = list(templates.reshape(len(log.views), -1)) if log.views else []
        self.tracklets = link(self.logs, self.times, models.matcher, self._outline)

    def __len__(self) -> int:
        return len(self.times)

    def frame_at(self, time: float) -> int:
        """The number of the frame that is on show at a time."""
        return max(int(np.searchsorted(self.times, time + _SLIVER, "right")) - 1, 0)

    def is_of(self, number: int, frame: Frame) -> bool:
        """Whether this is the very picture that was analysed under that number."""
        return number < len(self) and self._checksums[number] == _checksum(self.seam.unroll(frame).pixels)

    def original(self, number: int, reader: VideoReader, go_on: Callable[[], object] | None = None) -> Frame:
        """The picture that was analysed. A reader that finds another after a seek seeks no more."""
        time = float(self.times[number])
        while not self.is_of(number, frame := reader.frame_at(time, go_on)):
            if not reader.stop_seeking():
                raise Misread(time - reader.start)
        return frame

    def shot_of(self, frame: int) -> tuple[int, int]:
        """Its first and last frame."""
        index = int(np.searchsorted(self.cuts, frame, "right"))
        return self.cuts[index - 1], [*self.cuts, len(self)][index] - 1

    def _outline(self, frame: int) -> Array:
        return np.frombuffer(self._records.get(f"frame {frame}"), np.uint8, _OUTLINE**2)

    def proxy(self, frame: int, size: tuple[int, int]) -> Pixels:
        """A small copy of an original frame, enlarged. Only an analysis that was to be kept has them."""
        return proxy_pixels(self._records, frame, size)

    def faces(self, frame: int) -> dict[int, Face]:
        """By their tracks."""
        header, _, rest = self._records.get(f"frame {frame}")[_OUTLINE**2 :].partition(b"\n")
        meshes, faces = iter(np.frombuffer(rest, np.float16).reshape(-1, _POINTS, 3)), {}
        for track, box, tilt, origin in json.loads(header):
            log, mesh = self.logs[track], next(meshes) + np.array(origin) if origin else None
            if not log.first <= frame <= log.last:
                continue
            keypoints = None if mesh is None else keypoints_of(mesh)
            faces[track] = Face(tuple(box), log.confidence, mesh, keypoints, log.run_at(frame)[1], tilt=tilt)
        return faces

    def portrait(self, track: int, frame: int) -> tuple[Pixels, Face]:
        """One of a log's `portraits`, and the face in it."""
        face = self.faces(frame)[track]
        assert face.landmarks is not None
        pixels = cv2.imdecode(np.frombuffer(self._records.get(f"portrait {track} {frame}"), np.uint8), 1)
        corner, scale = _portrait_place(face)
        mesh = (face.landmarks - (*corner, 0) + 0.5) * scale - 0.5
        x, y, width, height = np.subtract(face.box, (*corner, 0, 0)) * scale
        return pixels[..., ::-1].copy(), Face(
            (x, y, width, height), face.confidence, mesh, keypoints_of(mesh)
        )

    def close(self) -> None:
        self._records.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _checksum(pixels: Pixels) -> int:
    return zlib.crc32(pixels[::_ROWS].copy().data)


def _portrait_place(face: Face) -> tuple[Array, float]:
    """Where a portrait's corner lies in its frame, and the scale at which it is kept."""
    corner = np.maximum(grow(face.box, _PORTRAIT_ROOM)[:2], 0).astype(int)
    return corner, 1 / math.ceil(max(face.box[2:]) / _PORTRAIT_FACE)


def _portrait(pixels: Pixels, face: Face) -> bytes:
    ((left, top), scale), (x, y, width, height) = _portrait_place(face), grow(face.box, _PORTRAIT_ROOM)
    crop = pixels[top : int(y + height), left : int(x + width), ::-1]
    small = cv2.resize(crop, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    return cv2.imencode(".jpg", small, _JPEG)[1].tobytes()


def _packed(faces: dict[int, Face]) -> bytes:
    """Half floats hold a mesh to a two-thousandth of the face, once its middle is taken out."""
    header, meshes = [], []
    for track, face in faces.items():
        origin = None if face.landmarks is None else face.landmarks.mean(axis=0).tolist()
        header.append([track, list(map(float, face.box)), face.tilt and float(face.tilt), origin])
        if face.landmarks is not None:
            meshes.append((face.landmarks - origin).astype(np.float16).tobytes())
    return b"".join([json.dumps(header).encode(), b"\n", *meshes])


def _record(frames: Iterable[TrackedFrame], records: Records, models: Models) -> None:
    logs: list[TrackLog] = []
    times, checksums, cuts, holds = [], [], [], Holds()
    following: dict[tuple[int, int], tuple[int, TrackLogger]] = {}
    clearings, unwritten = Clearings(), deque[tuple[int, Array, dict[int, Face]]]()

    def write_all_but(count: int) -> None:
        while len(unwritten) > count:
            number, outline, faces = unwritten.popleft()
            records.put(f"frame {number}", outline.tobytes() + _packed(faces))

    for number, tracked in enumerate(frames):
        pixels, time, faces = tracked.frame.pixels, float(tracked.frame.time), {}
        times.append(time)
        checksums.append(_checksum(pixels))
        cuts += [number] * (tracked.cut == Cut.CERTAIN)
        before, following, seen = {} if tracked.cut == Cut.CERTAIN else following, {}, Counter[int]()
        named, swung = {}, tracked.change.pan is not None
        for each in tracked.faces:
            seen[each.track] += 1  # a track that went astray is also covered in a second place
            named[each.track, seen[each.track]] = each
        for name, each in sorted(named.items(), key=lambda pair: pair[1].face.box):
            if name not in before:
                before[name] = len(logs), TrackLogger(number, models)
                logs.append(before[name][1].log)
            track, logger = following[name] = before[name]
            faces[track] = each.face
            logger.place_among(number, pixels, each.face, [n.face for n in tracked.faces if n is not each])
            jumped = each.jumped or bool(tracked.cut and not swung)
            if logger.add(number, time, pixels, each.face, jumped=jumped, swung=swung):
                records.put(f"portrait {track} {number}", _portrait(pixels, each.face))
        outline = cv2.resize(tracked.change.outline, (_OUTLINE, _OUTLINE), interpolation=cv2.INTER_AREA)
        holds.see(time, pixels, faces)
        clearings.see(number, pixels, faces, logs)
        unwritten.append((number, outline, faces))
        write_all_but(CLEARING)
    write_all_but(0)
    for track, empty in holds.finish().items():
        logs[track].shorten(*empty)
    for track, log in enumerate(logs):
        records.put(f"templates {track}", np.array(log.templates, np.float32).tobytes())
    records.put("times", np.array(times, float).tobytes())
    records.put("checksums", np.array(checksums, np.uint32).tobytes())
    tracks = [vars(replace(log, templates=[])) for log in logs]
    records.put("index", json.dumps({"cuts": cuts, "tracks": tracks}).encode())
    if not times:
        raise InputError("it has no picture in the part that was asked for")


def analyse_video(
    reader: VideoReader,
    models: Models,
    *,
    keep: bool = False,
    part: tuple[float, float] | None = None,
    progress: Callable[[float], object] = lambda _: None,
) -> VideoAnalysis:
    """From the cache, or else worked out, and with `keep` put there.

    Given a `part`, on the video's clock, nothing else needs analysing. `progress` is told the fraction that
    is done, and may raise to stop the work.
    """
    secret, seam = secret_of(reader.path, lambda: progress(0)), Seam(reader.format)
    fingerprint = hashlib.sha256(secret).hexdigest()
    made_by = (
        fingerprint,
        VERSION,
        _LAYOUT,
        (av.library_versions, cv2.__version__),  # others may round a pixel differently
        [*vars(TrackLog(0))],
        models.matcher.id,
        models.choice.detector,
        bool(optional("yunet")),
    )
    name = hashlib.sha256(ascii(made_by).encode()).hexdigest()[:32]
    if records := Records.find(secret, name):
        return VideoAnalysis(records, fingerprint, seam, models)
    since, until = part or (reader.start, math.inf)
    seconds = max(min(until, reader.start + reader.seconds) - since, _SLIVER)

    def read() -> Iterator[Frame]:
        for frame in reader.frames(since if part else None):
            if frame.time >= until:
                return
            progress(min(max(float(frame.time - since) / seconds, 0), 1))
            yield frame

    records, keep = Records(secret), keep and not part
    frames = map(seam.unroll, with_proxy(read(), reader.format.size, records) if keep else read())
    try:
        with (
            opencv_on_one_thread(),
            ahead(search_ahead(frames, models.choice.detector), depth=_SEARCH_LEAD) as searched,
            ahead(follow(searched)) as tracked,
        ):
            _record(map(seam.once, tracked), records, models)
    except BaseException:
        records.close()
        raise
    release_memory()
    if keep:
        records.keep(name)
    return VideoAnalysis(records, fingerprint, seam, models)
