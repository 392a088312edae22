"""Following a region that the user drew, both ways from each keyframe, to the ends of its shot."""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import replace

import cv2
import numpy as np

from guise.core.domain.arrays import Array, Pixels
from guise.core.domain.face import Box, share_inside
from guise.core.domain.region import Region
from guise.core.geometry.sampling import sample_affine
from guise.core.media.video.reader import VideoReader
from guise.core.tracking.motion import centre_of, enclose, flow, grow, move_box, shift
from guise.core.video.analysis import VideoAnalysis
from guise.core.video.edit import Mask
from guise.core.video.edit_file import DECIMALS

_SIDE = 960  # pixels; larger frames are followed at this size
_CHUNK = 60  # frames that are held at a time, to go through them backwards
_PATCH, _REACH = 40, 40  # pixels: a box's longer side as it is matched, and how far around it is searched
_LEAP = 200  # of those pixels: how far something small may go from one frame to the next
_CORE = 0.7  # of a box's sides is matched; the rest is often the ground, which stays behind
_FOUND = 0.7  # correlation with the keyframe's patch from which a place is believed over the flow
_BACK = 0.85  # and from which it is taken to have kept its course while hidden; another face can reach _FOUND
_PATIENCE = 75  # frames for which it is sought there; a passer-by takes less
_FLAT = 4.0  # grey levels of spread below which a patch would match anywhere
_WHOLE = 0.99  # of a box in the picture, for it not to be on its way out; boxes are rounded
_STRAYING = 0.15  # of correlation that a match loses for lying a whole reach away; patterns repeat


def with_keyframe(
    mask: Mask | Region,
    frame: int,
    box: Box,
    video: VideoAnalysis,
    reader: VideoReader,
    within: tuple[int, int] | None = None,
    progress: Callable[[float], object] = lambda _: None,
) -> Mask:
    """A new region's mask, or a mask that is corrected in one frame and as far as the keyframes next to it.

    It goes no further than the frames `within`.
    """
    old = mask if isinstance(mask, Mask) else Mask(mask, frame, (box,))
    boxes, (start, end) = dict(enumerate(old.boxes, old.first)), video.shot_of(frame)
    if isinstance(mask, Mask) and frame in boxes:  # it was cut short by the user, or by straying off the edge
        inside = [share_inside(boxes[n], (0, 0, *reader.format.size)) > _WHOLE for n in (old.first, old.last)]
        within = old.first if inside[0] else start, old.last if inside[1] else end
    if within:
        start, end = max(start, within[0]), min(end, within[1])
    before = max((key for key in old.keys if start <= key < frame), default=None)
    after = min((key for key in old.keys if frame < key <= end), default=None)
    start, end, done = start if before is None else before, end if after is None else after, itertools.count()
    scale = min(_SIDE / max(reader.format.size), 1)

    def pictures(frames: range) -> Iterator[Pixels]:
        for index in range(0, len(frames), _CHUNK):
            chunk, held = frames[index : index + _CHUNK], {}
            for number in sorted(chunk):
                progress(min(next(done) / (end - start + 1), 1))
                pixels = video.original(number, reader).pixels
                held[number] = cv2.resize(pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
            yield from (held[number] for number in chunk)

    for key, frames in ((before, range(frame, start - 1, -1)), (after, range(frame, end + 1))):
        path = [_scaled(each, 1 / scale) for each in _follow(_scaled(box, scale), pictures(frames))]
        if key is not None:
            path += [path[-1]] * (len(frames) - len(path))
            boxes |= _joined(dict(zip(frames, path, strict=True)), boxes, frame, key)
        else:
            boxes |= dict(zip(frames, path, strict=False))
    first, last = min(boxes), max(boxes)
    edges = (
        np.interp(range(first, last + 1), sorted(boxes), edge)
        for edge in np.transpose([boxes[n] for n in sorted(boxes)])
    )
    path = [
        (x, y, width, height) for x, y, width, height in np.transpose(list(edges)).round(DECIMALS).tolist()
    ]
    return replace(old, first=first, boxes=tuple(path), keys=tuple(sorted({*old.keys, frame})))


def _joined(new: dict[int, Box], old: dict[int, Box], frame: int, key: int) -> dict[int, Box]:
    """From a corrected `frame` to a `key`: the nearer one's path, widened to pass over to the other's."""
    old = {number: old.get(number, box) for number, box in new.items()}
    joined = {}
    for number in new:
        share = (number - frame) / (key - frame)
        mean = (1 - share) * np.array(new[number]) + share * np.array(old[number])
        nearer = new[number] if share < 0.5 else old[number]
        joined[number] = enclose(_scaled(tuple(mean), 1), nearer)
    return joined


def _scaled(box: Box, scale: float) -> Box:
    x, y, width, height = (float(edge * scale) for edge in box)
    return x, y, width, height


def _patch(pixels: Pixels, box: Box, size: Array, step: float) -> Array:
    to_picture = np.column_stack([np.eye(2) * step, centre_of(box) - step * (size - 1) / 2])
    return cv2.cvtColor(sample_affine(pixels, to_picture, size.tolist()), cv2.COLOR_RGB2GRAY)


def _follow(box: Box, pictures: Iterator[Pixels]) -> list[Box]:
    """A box in the first picture and in each later one, until it has left them.

    Flow carries it along. It would drift, or go off with a passer-by, so the first patch is sought too:
    near the flow's place, else along its course when last seen, and else wherever it has newly turned up.
    """
    before, path, seen = next(pictures), [box], 0
    velocity = course = np.zeros(2)
    picture = 0, 0, before.shape[1], before.shape[0]
    size = np.maximum(np.round(np.array(box[2:]) * _CORE * _PATCH / max(box[2:])), 4).astype(int)
    patch = _patch(before, box, size, max(box[2:]) / _PATCH)

    def scores(pixels: Pixels, near: Box, reach: int = _REACH) -> Array:
        around = _patch(pixels, near, size + 2 * reach, max(near[2:]) / _PATCH)
        return cv2.matchTemplate(around, patch, cv2.TM_CCOEFF_NORMED) * (patch.std() >= _FLAT)

    def best(scores: Array, near: Box, least: float) -> Box | None:
        ways = np.moveaxis(np.indices(scores.shape)[::-1], 0, -1) - (reach := len(scores) // 2)
        _, most, _, (x, y) = cv2.minMaxLoc(scores - _STRAYING * np.linalg.norm(ways, axis=-1) / reach)
        return move_box(near, shift(ways[y, x] * max(near[2:]) / _PATCH)) if most >= least else None

    def leapt(pixels: Pixels) -> Box | None:
        """What was there a frame ago is only something like it."""
        now, then = (scores(each, path[-1], _LEAP) for each in (pixels, before))
        return best(now * (cv2.dilate(then, np.ones(patch.shape)) < _BACK), path[-1], _BACK)

    for pixels in pictures:
        motions = (flow(before, pixels, grow(path[-1], margin), velocity) for margin in (0, 0.5))
        moved = move_box(path[-1], next((each for each in motions if each is not None), shift(velocity / 2)))
        found, unseen = best(scores(pixels, moved), moved, _FOUND), len(path) - seen
        if unseen > _PATIENCE and not share_inside(moved, picture):
            break
        due = move_box(path[seen], shift(course * unseen))
        if not found and unseen <= _PATIENCE and (found := best(scores(pixels, due), due, _BACK)):
            path[seen:] = map(tuple, np.linspace(path[seen], found, unseen, endpoint=False))
        found = found or (leapt(pixels) if unseen == 1 else None)
        path.append(found or moved)
        before, velocity = pixels, centre_of(path[-1]) - centre_of(path[-2])
        if found:
            seen, course = len(path) - 1, velocity
    return [box, *itertools.takewhile(lambda each: share_inside(each, picture), path[1:])]
