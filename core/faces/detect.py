"""Finding every face in a picture."""

import math
from dataclasses import replace

from core.arrays import Array, Pixels
from core.errors import UsageError
from core.faces import fitness
from core.faces.face import Box, Face, keypoints_of
from core.faces.mesh import Region, fit_mesh
from core.faces.search import glance, search
from core.faces.sighting import Sighting, distinct

DETECTORS = ("auto", "built-in", "yunet")
"""`auto` is the built-in detector, joined by YuNet if that is installed."""

# Scores, set on the even-numbered pictures of benchmarks/detection.py.
_WITH_MESH = 0.17  # least for a face on which the mesh network also sees one
_ALONE = 0.31  # least for one on which it does not
_DOUBTFUL = 0.5  # nearly every false face scores less
_MESH_MARGIN = 1.65  # side of the mesh's first region, in sizes of the sighting


def find_faces(pixels: Pixels, *, detector: str = "auto") -> list[Face]:
    """Every face, from left to right."""
    return _faces(pixels, sight_faces(pixels, detector=detector))


def find_faces_quickly(pixels: Pixels) -> list[Face]:
    """The large, clear and upright faces, for a thirtieth of the work."""
    return _faces(pixels, sight_faces_quickly(pixels))


def sight_faces(pixels: Pixels, *, detector: str = "auto") -> list[Sighting]:
    """Every place that may hold a face, best first. `face_at` decides."""
    if detector not in DETECTORS:
        raise UsageError(f"the detector must be one of {', '.join(DETECTORS)}, not '{detector}'")
    return [each for each in search(pixels) if each.score >= _WITH_MESH]


def sight_faces_quickly(pixels: Pixels) -> list[Sighting]:
    """Clear, upright faces larger than about a twelfth of the longer side, from one run of the network."""
    return distinct(each for each in glance(pixels) if each.score >= _DOUBTFUL)


def face_at(pixels: Pixels, sighting: Sighting) -> Face | None:
    """The face that was sighted, or None if there is too little sign of one."""
    landmarks = _mesh_at(pixels, sighting)
    doubtful = sighting.score < _DOUBTFUL
    if landmarks is not None:
        face = face_from_mesh(pixels, landmarks, sighting.score)
        if face.problem is None and not doubtful:
            return face
        # The mesh of a profile or a hidden face is a guess, and may stop short of the nose or chin.
        box = _union(face.box, sighting.box)
        return replace(face, box=box, problem=face.problem or fitness.UNCLEAR, doubtful=doubtful)
    if sighting.score < _ALONE:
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
    return face_at(pixels, drawn) or Face(box, 1.0, problem=fitness.UNCLEAR)


def _mesh_at(pixels: Pixels, sighting: Sighting) -> Array | None:
    landmarks = fit_mesh(pixels, sighting.region(_MESH_MARGIN), passes=1)
    if landmarks is not None and sighting.score >= _DOUBTFUL and sighting.size >= 0.75 * fitness.LEAST_SIZE:
        landmarks = fit_mesh(pixels, Region.around(landmarks), passes=1)  # only worth it if it may be altered
    if landmarks is None:
        return None
    # A mesh that has slid onto a neighbour would leave this face as it is.
    found = Region.around(landmarks)
    return (
        landmarks if sighting.is_same(Sighting(found.x, found.y, found.side / _MESH_MARGIN, 0, 0)) else None
    )


def _faces(pixels: Pixels, sightings: list[Sighting]) -> list[Face]:
    faces: list[Face] = []
    for sighting in sightings:
        if sighting.score < _DOUBTFUL and any(_nested(sighting.box, face.box) for face in faces):
            continue
        if (face := face_at(pixels, sighting)) is not None:
            faces.append(face)
    return sorted(faces, key=lambda face: face.box)


def _nested(one: Box, other: Box) -> bool:
    """Whether either box lies mostly in the other, as when an ear, or a head and chest, is taken for a face."""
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
