"""Finding every face in a picture."""

import math
from dataclasses import replace

from core.arrays import Array, Pixels
from core.errors import ModelError, UsageError
from core.faces import fitness
from core.faces.blazeface import look
from core.faces.face import Box, Face, keypoints_of
from core.faces.joining import with_yunet
from core.faces.mesh import Region, fit_mesh
from core.faces.search import glance, search
from core.faces.sighting import QUARTER, Sighting, distinct
from models import locate

DETECTORS = ("auto", "built-in", "yunet")
"""`auto` is the built-in detector, joined by YuNet if that is installed."""

# Scores, set on the scenes of benchmarks/detection.py.
_LEAST = 0.5  # that makes a face
_CHANCE = 0.03  # how much more is asked with each doubling of the places where a face that size could be
_FEW_PLACES = 250  # up to which nothing more is asked: faces of 64 pixels in a megapixel
_DOUBTFUL = 0.75  # nearly every false face scores less
_GLANCE = 0.5  # least for a single look, and for a mesh to be trusted
_DOUBTFUL_YAW = 22  # degrees; the mesh often reads no more than this off a full profile
_MESH_MARGIN, _MESH_DROP = 1.6, 0.03  # in sizes of the sighting: the mesh's usual region, and how low it lies


def find_faces(pixels: Pixels, *, detector: str = "auto") -> list[Face]:
    """Every face, from left to right."""
    return _faces(pixels, sight_faces(pixels, detector=detector))


def find_faces_quickly(pixels: Pixels) -> list[Face]:
    """The large, clear and upright faces, for a fortieth of the work."""
    return _faces(pixels, sight_faces_quickly(pixels))


def sight_faces(pixels: Pixels, *, detector: str = "auto") -> list[Sighting]:
    """Every place that may hold a face, best first. `face_at` decides."""
    if detector not in DETECTORS:
        raise UsageError(f"the detector must be one of {', '.join(DETECTORS)}, not '{detector}'")
    weights = None if detector == "built-in" else locate.optional("yunet")
    if detector == "yunet" and weights is None:
        raise ModelError("YuNet is not installed; run `guise models get yunet`")
    seen = search(pixels) if weights is None else with_yunet(pixels, search(pixels), weights)
    return _without_parts([each for each in seen if each.score >= _least(pixels, each)])


def sight_faces_quickly(pixels: Pixels) -> list[Sighting]:
    """Clear, upright faces larger than about a twelfth of the longer side, from one run of the network."""
    return _without_parts([each for each in glance(pixels) if each.score >= _GLANCE])


def face_at(pixels: Pixels, sighting: Sighting) -> Face | None:
    """The face that was sighted, or None if there is too little sign of one."""
    believed = sighting.score >= _least(pixels, sighting)
    landmarks = None if believed and sighting.size < fitness.LEAST_SIZE / 2 else _mesh_at(pixels, sighting)
    doubtful = sighting.score < _DOUBTFUL
    if landmarks is not None:
        face = face_from_mesh(pixels, landmarks, sighting.score)
        guessed = doubtful and abs(fitness.pose_of(landmarks)[0]) > _DOUBTFUL_YAW
        if face.problem is None and sighting.score >= _GLANCE and not guessed:
            return replace(face, doubtful=doubtful)
        # The mesh of a profile or a hidden face is a guess, and may stop short of the nose or chin.
        box = _union(face.box, sighting.box)
        return replace(face, box=box, problem=face.problem or fitness.UNCLEAR, doubtful=doubtful)
    if not believed:
        return None
    problem = fitness.TOO_SMALL if max(sighting.box[2:]) < fitness.LEAST_SIZE else fitness.UNCLEAR
    return Face(sighting.box, sighting.score, None, sighting.keypoints, problem, doubtful)


def face_from_mesh(pixels: Pixels, landmarks: Array, confidence: float, *, slack: float = 0.0) -> Face:
    """The face with these landmarks. `slack` is as in `fitness.problem_of`."""
    low, high = landmarks[:, :2].min(axis=0), landmarks[:, :2].max(axis=0)
    box = (float(low[0]), float(low[1]), float(high[0] - low[0]), float(high[1] - low[1]))
    problem = fitness.problem_of(pixels, landmarks, slack=slack)
    return Face(box, confidence, landmarks, keypoints_of(landmarks), problem)


def face_in_box(pixels: Pixels, box: Box) -> Face:
    """The face in a box that the user drew. Unless it can be altered, the whole box is to be covered."""
    x, y, width, height = box
    drawn = Sighting(x + width / 2, y + height / 2, max(1.0, math.sqrt(width * height)), 0.0, 1.0)
    views = look(pixels, [drawn.region(margin, turns * QUARTER) for margin in (2, 4) for turns in range(4)])
    inside = [
        each
        for view in views
        for each in view
        if abs(each.x - drawn.x) < width / 2 and abs(each.y - drawn.y) < height / 2 and each.score >= _GLANCE
    ]
    # The mesh alone will not do: it would fit one of two faces, and leave the other showing.
    seen = _without_parts(distinct(inside))
    face = face_at(pixels, seen[0]) if len(seen) == 1 else None
    if face is not None and face.problem is None:
        return replace(face, confidence=1.0, doubtful=False)
    whole = _union(box, face.box) if face else box
    return Face(whole, 1.0, problem=face.problem if face else fitness.UNCLEAR)


def _least(pixels: Pixels, sighting: Sighting) -> float:
    """The score that makes a face. Without the rise, false faces would grow with a camera's megapixels."""
    places = pixels.shape[0] * pixels.shape[1] / max(sighting.size, 1) ** 2
    return _LEAST + _CHANCE * math.log2(max(1, places / _FEW_PLACES))


def _without_parts(sightings: list[Sighting]) -> list[Sighting]:
    """Less the doubtful ones that are the ear or the bust of a better one."""
    kept: list[Sighting] = []
    for each in sightings:
        if each.score >= _DOUBTFUL or not any(_nested(each.box, other.box) for other in kept):
            kept.append(each)
    return kept


def _mesh_at(pixels: Pixels, sighting: Sighting) -> Array | None:
    drop = _MESH_DROP * sighting.size
    x, y = sighting.x - drop * math.sin(sighting.angle), sighting.y + drop * math.cos(sighting.angle)
    first = Region(x, y, _MESH_MARGIN * sighting.size, sighting.angle)
    landmarks = fit_mesh(pixels, first, passes=1)
    if landmarks is None:
        return None
    found = Region.around(landmarks)
    may_be_altered = sighting.score >= _GLANCE and sighting.size >= 0.75 * fitness.LEAST_SIZE
    if may_be_altered and not _well_aimed(first, found):
        if (landmarks := fit_mesh(pixels, found, passes=1)) is None:
            return None
        found = Region.around(landmarks)
    # A mesh that has slid onto a neighbour would leave this face as it is.
    stayed = sighting.is_same(Sighting(found.x, found.y, found.side / _MESH_MARGIN, 0, 0))
    return landmarks if stayed else None


def _well_aimed(first: Region, found: Region) -> bool:
    """Whether a second fit would move the points by no more than about 0.5% of the face."""
    offset = math.hypot(found.x - first.x, found.y - first.y) / first.side
    tilt = math.remainder(found.angle - first.angle, math.tau)
    return offset < 0.035 and abs(found.side / first.side - 1) < 0.06 and abs(tilt) < 0.1


def _faces(pixels: Pixels, sightings: list[Sighting]) -> list[Face]:
    faces = (face_at(pixels, sighting) for sighting in sightings)
    return sorted(filter(None, faces), key=lambda face: face.box)


def _nested(one: Box, other: Box) -> bool:
    """Whether either box lies mostly in the other, as an ear does in a face, or a face in a bust."""
    _, _, width, height = _union(one, other)
    shared = max(0, one[2] + other[2] - width) * max(0, one[3] + other[3] - height)
    return shared > 0.7 * min(one[2] * one[3], other[2] * other[3])


def _union(one: Box, other: Box) -> Box:
    x, y = min(one[0], other[0]), min(one[1], other[1])
    return (
        x,
        y,
        max(one[0] + one[2], other[0] + other[2]) - x,
        max(one[1] + one[3], other[1] + other[3]) - y,
    )
