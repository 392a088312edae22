"""Finding every face in a picture."""

import functools
import math
from dataclasses import replace

from guise.core.detection import fitness
from guise.core.detection.blazeface import crop
from guise.core.detection.faint import colours_at, contrast_of
from guise.core.detection.mesh import Region, find_mesh
from guise.core.detection.search import CLEAR, FACE, SURE, Detector
from guise.core.detection.sighting import Sighting, union
from guise.core.domain.arrays import Array, Pixels
from guise.core.domain.face import Box, Face, keypoints_of, share_inside

_DOUBTFUL_YAW = 22  # degrees; the mesh often reads no more than this off a full profile
_ACROSS = math.radians(40)  # a mesh that leans this much more than its face was fitted to something else
_MAY_BE_ALTERED = 0.75 * fitness.LEAST_SIZE  # pixels; a smaller sighting is not worth a mesh
_HEAD_ROOM = 0.4, 0.6  # of a face, beside it and above or below: what its head may fill of a drawn box
_BOX_SIDE = 400  # pixels at which a drawn box and its surroundings are searched
_MESH_MARGIN = 1.62  # the mesh's usual region, in sizes of the sighting

_named = functools.cache(Detector)


def find_faces(pixels: Pixels, *, detector: Detector | str = "auto") -> list[Face]:
    """Every face, from left to right."""
    faces = (face_at(pixels, each, detector=detector) for each in sight_faces(pixels, detector=detector))
    return sorted(filter(None, faces), key=lambda face: face.box)


def sight_faces(pixels: Pixels, *, detector: Detector | str = "auto") -> list[Sighting]:
    """Where the faces are, best first. `face_at` says what can be done with each."""
    return _loaded(detector).search(pixels)


def face_at(pixels: Pixels, sighting: Sighting, *, detector: Detector | str = "built-in") -> Face | None:
    """The face that was sighted, or None if it is an animal's or no face at all."""
    if sighting.profile is None:
        sighting = _loaded(detector).weigh(pixels, sighting)
    if sighting.score < FACE:
        return None
    doubtful = sighting.score < SURE
    covered = Face(sighting.box, sighting.score, doubtful=doubtful, tilt=sighting.angle)
    if contrast_of(colours_at(pixels, sighting)) < fitness.LEAST_CONTRAST:
        return replace(covered, problem=fitness.FAINT)
    if sighting.size < _MAY_BE_ALTERED:
        return replace(covered, problem=fitness.TOO_SMALL)
    if (landmarks := _mesh_at(pixels, sighting)) is None:
        return replace(covered, problem=fitness.TURNED_AWAY if sighting.profile else fitness.UNCLEAR)
    face = face_from_mesh(pixels, landmarks, sighting.score)
    if sighting.profile and abs(fitness.pose_of(landmarks)[0]) > _DOUBTFUL_YAW:
        face = replace(face, problem=face.problem or fitness.TURNED_AWAY)
    if doubtful or (sighting.score < CLEAR and not face.problem):  # it may yet be a toy or an animal
        face = replace(face, problem=fitness.UNCLEAR, doubtful=doubtful)
    # The mesh of a profile or a hidden face is a guess, and may stop short of the nose or chin.
    return replace(face, box=union(face.box, sighting.box)) if face.problem else face


def face_from_mesh(pixels: Pixels, landmarks: Array, confidence: float, *, slack: float = 0.0) -> Face:
    """The face with these landmarks. `slack` is as in `fitness.problem_of`."""
    low, high = landmarks[:, :2].min(axis=0), landmarks[:, :2].max(axis=0)
    box = (float(low[0]), float(low[1]), float(high[0] - low[0]), float(high[1] - low[1]))
    problem = fitness.problem_of(pixels, landmarks, slack=slack)
    return Face(
        box, confidence, landmarks, keypoints_of(landmarks), problem, tilt=Region.around(landmarks).angle
    )


def face_in_box(pixels: Pixels, box: Box) -> Face:
    """The face in a box that the user drew. The whole box is to be covered, unless it holds one face
    that can be altered and has no room for another."""
    seen = _sightings_in(pixels, box)
    # The mesh alone will not do: it would fit one of two faces, and leave the other showing.
    face = face_at(pixels, seen[0]) if len(seen) == 1 else None
    if face is not None and face.problem is None and share_inside(box, _head_around(face.box)) > 0.99:
        return replace(face, confidence=1.0)
    whole = functools.reduce(union, (each.box for each in seen if each.score >= SURE), box)
    if face and not face.doubtful:
        whole = union(whole, face.box)
    if face and face.problem:
        return Face(whole, 1.0, problem=face.problem)
    return Face(whole, 1.0, problem=fitness.WHOLE_BOX if seen else fitness.UNCLEAR)


def _head_around(box: Box) -> Box:
    (x, y, width, height), (beside, above) = box, _HEAD_ROOM
    return x - beside * width, y - above * height, (1 + 2 * beside) * width, (1 + 2 * above) * height


def _sightings_in(pixels: Pixels, box: Box) -> list[Sighting]:
    """A search of the box and its surroundings, at a scale that suits the box."""
    x, y, width, height = box
    region = Region(x + width / 2, y + height / 2, 2 * max(width, height, 1))
    image, to_picture = crop(pixels, region, _BOX_SIDE)
    inside = []
    for each in sight_faces(image):
        across, down = (to_picture @ (each.x, each.y, 1)).tolist()
        if x < across < x + width and y < down < y + height:
            inside.append(replace(each, x=across, y=down, size=each.size * region.side / _BOX_SIDE))
    return inside


def _loaded(detector: Detector | str) -> Detector:
    """A name stands for that detector on the CPU."""
    return _named(detector) if isinstance(detector, str) else detector


def _mesh_at(pixels: Pixels, sighting: Sighting) -> Array | None:
    first = sighting.region(_MESH_MARGIN)
    if (landmarks := find_mesh(pixels, first)) is None:
        return None
    # A mesh that has slid onto a neighbour, or lies across the face, would leave this person recognisable.
    found = Region.around(landmarks)
    same = sighting.is_same(Sighting(found.x, found.y, found.side / _MESH_MARGIN, found.angle, 0.0))
    return landmarks if same and abs(math.remainder(found.angle - first.angle, math.tau)) < _ACROSS else None
