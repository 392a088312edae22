"""Finding every face in a picture."""

import functools
import math
from dataclasses import replace

from guise.core import model_files as locate
from guise.core.detection import DETECTORS, fitness
from guise.core.detection.blazeface import crop, scan_close_up
from guise.core.detection.faint import colours_at, contrast_of
from guise.core.detection.joining import with_yunet
from guise.core.detection.mesh import Region, fit_mesh
from guise.core.detection.networks import CLOSE_UP_SIDE
from guise.core.detection.search import glance, search
from guise.core.detection.sighting import QUARTER, Sighting, nested, union
from guise.core.domain.arrays import Array, Pixels
from guise.core.domain.errors import ModelError, UsageError
from guise.core.domain.face import Box, Face, keypoints_of, share_inside

# Scores, set on the scenes of benchmarks/detection.py.
_LEAST = 0.5  # that makes a face
_CHANCE = 0.03  # how much more is asked with each doubling of the places where a face that size could be
_FEW_PLACES = 250  # up to which nothing more is asked: faces of 64 pixels in a megapixel
_DOUBTFUL = 0.75  # nearly every false face scores less
_GLANCE = 0.5  # least for a single look, and for a mesh to be trusted
_DOUBTFUL_YAW = 22  # degrees; the mesh often reads no more than this off a full profile
_PROFILE = 0.65  # a sighting's breadth; 1 in 600 of lfw's faces is narrower, and most profiles are
_UPRIGHT = 0.85  # the short-range network's score for 95% of faces seen the right way up, and few others
_MAY_BE_ALTERED = 0.75 * fitness.LEAST_SIZE  # pixels; a smaller sighting is not worth more work
_HEAD_ROOM = (
    0.4,
    0.6,
)  # of a face, beside it and above or below: what hair, ears and neck may fill of a drawn box
_BOX_SIDE = 400  # pixels at which a drawn box and its surroundings are searched
_MESH_MARGIN, _MESH_DROP = 1.6, 0.03  # in sizes of the sighting: the mesh's usual region, and how low it lies


def find_faces(pixels: Pixels, *, detector: str = "auto") -> list[Face]:
    """Every face, from left to right."""
    faces = (face_at(pixels, sighting) for sighting in sight_faces(pixels, detector=detector))
    # What is still doubtful after every look is a hand, a toy or a hidden face, and none of them alters well.
    return [
        replace(face, problem=face.problem or fitness.UNCLEAR) if face.doubtful else face
        for face in sorted(filter(None, faces), key=lambda face: face.box)
    ]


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
    if believed and contrast_of(colours_at(pixels, sighting)) < fitness.LEAST_CONTRAST:
        return Face(
            sighting.box, sighting.score, None, sighting.keypoints, fitness.FAINT, sighting.score < _DOUBTFUL
        )
    landmarks = None if believed and sighting.size < fitness.LEAST_SIZE / 2 else _mesh_at(pixels, sighting)
    doubtful = sighting.score < _DOUBTFUL
    unclear = sighting.score < _GLANCE
    if not doubtful and sighting.size >= _MAY_BE_ALTERED:
        landmarks, unclear = _right_way_up(pixels, sighting, landmarks)
    if landmarks is not None:
        face = face_from_mesh(pixels, landmarks, sighting.score)
        askew = abs(fitness.pose_of(landmarks)[0]) > _DOUBTFUL_YAW
        if askew and sighting.breadth < _PROFILE:
            face = replace(face, problem=face.problem or fitness.TURNED_AWAY)
        elif unclear or (askew and doubtful):
            face = replace(face, problem=face.problem or fitness.UNCLEAR)
        # The mesh of a profile or a hidden face is a guess, and may stop short of the nose or chin.
        return replace(
            face, box=union(face.box, sighting.box) if face.problem else face.box, doubtful=doubtful
        )
    if not believed:
        return None
    problem = fitness.TOO_SMALL if max(sighting.box[2:]) < fitness.LEAST_SIZE else fitness.UNCLEAR
    return Face(sighting.box, sighting.score, None, sighting.keypoints, problem, doubtful)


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
        return replace(face, confidence=1.0, doubtful=False)
    whole = functools.reduce(union, (each.box for each in seen if each.score >= _DOUBTFUL), box)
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
    for each in sight_faces(image, detector="built-in"):
        across, down = (to_picture @ (each.x, each.y, 1)).tolist()
        if x < across < x + width and y < down < y + height:
            inside.append(replace(each, x=across, y=down, size=each.size * region.side / _BOX_SIDE))
    return inside


def _least(pixels: Pixels, sighting: Sighting) -> float:
    """The score that makes a face. Without the rise, false faces would grow with a camera's megapixels."""
    places = pixels.shape[0] * pixels.shape[1] / max(sighting.size, 1) ** 2
    return _LEAST + _CHANCE * math.log2(max(1, places / _FEW_PLACES))


def _without_parts(sightings: list[Sighting]) -> list[Sighting]:
    """Less the doubtful ones that are the ear or the bust of a better one."""
    kept: list[Sighting] = []
    for each in sightings:
        if each.score >= _DOUBTFUL or not any(nested(each.box, other.box) for other in kept):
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
    if sighting.score >= _GLANCE and sighting.size >= _MAY_BE_ALTERED and not _well_aimed(first, found):
        landmarks = fit_mesh(pixels, found, passes=1)
    # A mesh that has slid onto a neighbour would leave this face as it is.
    return landmarks if landmarks is not None and sighting.is_same(_sighting_of(landmarks)) else None


def _right_way_up(pixels: Pixels, sighting: Sighting, landmarks: Array | None) -> tuple[Array | None, bool]:
    """The mesh, fitted again if it lay across the face or upside down, and whether that is still in doubt.

    Such a mesh would leave the person recognisable, and the check of the result would be misled by it too.
    """

    def close_up(mesh: Array | None, turns: int = 0) -> Sighting:
        place = sighting if mesh is None else _sighting_of(mesh)
        seen = scan_close_up(*crop(pixels, place.region(2.2, turns * QUARTER), CLOSE_UP_SIDE))
        return seen[0] if seen else replace(place, score=0.0)

    own = close_up(landmarks)
    if landmarks is not None and own.score >= _UPRIGHT:
        return landmarks, False
    rival = max((close_up(landmarks, turns) for turns in (1, 2, 3)), key=lambda each: each.score)
    if rival.score >= _UPRIGHT:
        refitted = _mesh_at(pixels, replace(sighting, angle=rival.angle))
        if refitted is not None and close_up(refitted).score >= _UPRIGHT:
            return refitted, False
    # Upside down, a mask looks like a forehead. So only an upright face has the benefit of the doubt.
    return landmarks, own.quarter_turns != 0 or rival.score > own.score + 0.05


def _sighting_of(landmarks: Array) -> Sighting:
    region = Region.around(landmarks)
    return Sighting(region.x, region.y, region.side / _MESH_MARGIN, region.angle, 0.0)


def _well_aimed(first: Region, found: Region) -> bool:
    """Whether a second fit would move the points by no more than about 0.5% of the face."""
    offset = math.hypot(found.x - first.x, found.y - first.y) / first.side
    tilt = math.remainder(found.angle - first.angle, math.tau)
    return offset < 0.035 and abs(found.side / first.side - 1) < 0.06 and abs(tilt) < 0.1
