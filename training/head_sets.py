"""The pictures that the attribute reader and the face parser learn from and are measured on."""

import hashlib
from collections.abc import Sequence
from itertools import starmap
from pathlib import Path

import cv2
import numpy as np

from guise.core.detection import attributes, parser
from guise.core.detection.head_crop import HeadCrop
from guise.core.detection.mesh import fit_mesh
from guise.core.detection.parser import Part
from guise.core.domain.arrays import Array, Pixels
from guise.core.domain.face import keypoints_of
from guise.core.geometry.topology import OVAL
from guise.core.media.photo.photo import read_photo
from guise.core.tables import read_table
from guise.training.face_sets import load_face_set
from guise.training.fairface import REGION, Portrait, load_portraits
from guise.training.parser_scenes import Hint, label_of
from guise.training.reader_network import HEADS
from guise.training.real_hands import HAND_CORE, HAND_REACH, Handed, hand_mask, press_hands, with_hands

SIDE = 256  # pixels; CelebAMask-HQ's, as kept in the data folder
_PHOTO_SIDE, _FAIRFACE_SIDE = 160, 224
_TEST_EVERY = {"fairface-minors": 4, "parsing": 10, "no-faces": 10}
_CELEBA = HeadCrop(SIDE, width=1, drop=0.1)
_EYE_TO_MOUTH = 0.5  # of half the side, in a typical CelebA-HQ portrait

# By CelebAMask-HQ's class. Its background includes hands and microphones.
_PARTS = {
    (Part.OTHER, Part.OCCLUDER): (0,),
    (Part.OTHER,): (15, 16, 18),
    (Part.FACE,): (1, 2, 4, 5, 6, 7, 10, 11, 12),
    (Part.SKIN,): (8, 9, 17),
    (Part.HAIR,): (13,),
    (Part.HAT,): (14,),
    (Part.FRAME, Part.LENS): (3,),
}
_SPECTACLES, _EYES = 3, (4, 5)
_DARK_LENS = 0.5  # of the skin's brightness
_WIDEST_RIM = 6  # pixels
_HAND_WIDTHS = {Hint.NEAR_HAND: HAND_REACH, Hint.HAND: HAND_CORE}


def is_test(folder: str, name: str) -> bool:
    return int(hashlib.sha256(name.encode()).hexdigest(), 16) % _TEST_EVERY[folder] == 0


def _files(data: Path, folder: str, pattern: str, test: bool) -> list[Path]:
    return [path for path in sorted((data / folder).glob(pattern)) if is_test(folder, path.name) == test]


def load_minors(data: Path, cache: Path, *, test: bool) -> list[Portrait]:
    """People under 20. They teach age alone, so they carry no other label."""
    paths = _files(data, "fairface-minors", "images/*.jpg", test)
    stored = cache / f"fairface-minors-{'test' if test else 'train'}.npy"
    if not stored.exists():
        meshes = [fit_mesh(read_photo(path).pixels, REGION) for path in paths]
        cache.mkdir(parents=True, exist_ok=True)
        np.save(stored, [np.full((478, 3), np.nan) if mesh is None else mesh for mesh in meshes])
    return [
        Portrait(path, {"gender": None, "race": None, "age": "young"}, "", mesh)
        for path, mesh in zip(paths, np.load(stored), strict=True)
        if np.isfinite(mesh).all()
    ]


def press_portraits(data: Path, cache: Path) -> list[Portrait]:
    """A photo of each of LFW's `train` people. They teach gender alone, in other light than FairFace's.

    That all are adults is not taught: the reader would learn that nobody in a press photo is a child.
    """
    faces = load_face_set(data, "lfw", cache).split("train")
    faces = faces.where(np.unique(faces.people, return_index=True)[1])
    return [
        Portrait(Path(file), {"gender": gender, "race": None, "age": None}, "", mesh)
        for file, gender, mesh in zip(faces.files, faces.genders, faces.landmarks, strict=True)
    ]


def age_bands(data: Path) -> dict[Path, str]:
    return {
        data / folder / row["file"]: row["age"]
        for folder in ("fairface", "fairface-minors")
        for row in read_table(data / folder / "labels.csv", ("file", "age"))
    }


def _from_pixels(side: int) -> Array:
    """The matrix (3, 3) from a square picture's pixels to `distortions.coordinates`."""
    return np.array([[2 / side, 0, 1 / side - 1], [0, 2 / side, 1 / side - 1], [0, 0, 1]])


def _placement(crop: HeadCrop, landmarks: Array, side: int) -> Array:
    to_picture = np.vstack([crop.to_picture(landmarks), (0, 0, 1)])
    return _from_pixels(side) @ to_picture @ np.linalg.inv(_from_pixels(crop.side))


def _columns(rows: Sequence[tuple[Array, ...]]) -> list[Array]:
    return [np.stack(column) for column in zip(*rows, strict=True)]


def reader_faces(data: Path, portraits: list[Portrait]) -> list[Array]:
    """The fields of `reader_fit.Faces`."""
    bands, rows = age_bands(data), []
    for portrait in portraits:
        pixels = portrait.pixels
        pixels = np.pad(pixels, [(0, _FAIRFACE_SIDE - side) for side in pixels.shape[:2]] + [(0, 0)], "edge")
        known = {**portrait.labels, "band": bands.get(portrait.path), "fairface race": portrait.race}
        labels = [names.index(known[head]) if known[head] in names else -1 for head, names in HEADS.items()]
        to_picture = _placement(attributes.CROP, portrait.landmarks, len(pixels))
        rows.append((pixels.transpose(2, 0, 1), to_picture.astype(np.float32), np.array(labels)))
    return _columns(rows)


def _disc(radius: int) -> Array:
    return cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * radius + 1,) * 2)


def _labels(pixels: Pixels, mask: Array) -> Array:
    labels = np.zeros_like(mask)
    for parts, classes in _PARTS.items():
        labels[np.isin(mask, classes)] = label_of(*parts)
    face, spectacles = labels == label_of(Part.FACE), (mask == _SPECTACLES).astype(np.uint8)
    # Background well inside the face's outline is something in front of it.
    hull = cv2.fillConvexPoly(
        np.zeros_like(mask), cv2.convexHull(cv2.findNonZero(face.astype(np.uint8))), (1,)
    )
    labels[(mask == 0) & (cv2.erode(hull, _disc(_WIDEST_RIM)) > 0)] = label_of(Part.OCCLUDER)
    middle = cv2.erode(spectacles, _disc(_WIDEST_RIM))
    if middle.any():
        light = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
        clear = np.median(light[middle > 0]) > _DARK_LENS * np.median(light[face])
        with_rims = cv2.dilate(middle, _disc(_WIDEST_RIM + 1)) * clear
        labels[(spectacles > 0) & (with_rims == 0)] = label_of(Part.FRAME)
        if clear:
            labels[middle > 0] = label_of(Part.LENS)
    return labels


def masked_heads(data: Path, *, test: bool) -> list[Array]:
    """CelebAMask-HQ, as the fields of `parser_scenes.Heads`."""
    zoom, drop = parser.CROP.width, (parser.CROP.drop - _CELEBA.drop) * _EYE_TO_MOUTH
    to_picture, rows = np.array([[zoom, 0, 0], [0, zoom, drop], [0, 0, 1]], np.float32), []
    for path in _files(data, "parsing", "images/*.jpg", test):
        pixels = read_photo(path).pixels
        mask = cv2.imread(str(data / "parsing" / "masks" / f"{path.stem}.png"), cv2.IMREAD_GRAYSCALE)
        found = [np.argwhere(mask == eye)[:, ::-1] for eye in _EYES]
        eyes = np.zeros((2, 2), np.float32)
        if all(map(len, found)):
            eyes[:] = [(2 * places.mean(axis=0) + 1) / SIDE - 1 for places in found]
        rows.append((pixels.transpose(2, 0, 1), _labels(pixels, mask)[None], to_picture, eyes))
    return _columns(rows)


def lower_face(landmarks: Array, side: int, shrink: float = 0.85) -> Array:
    """1 from the eyes down, well inside the mesh's outline: hair seldom reaches there."""
    outline, eye_level = landmarks[OVAL, :2], keypoints_of(landmarks)[:2, 1].mean()
    outline = outline.mean(axis=0) + shrink * (outline - outline.mean(axis=0))
    mask = cv2.fillPoly(np.zeros((side, side), np.uint8), [outline.round().astype(np.int32)], (1,))
    mask[: max(int(eye_level), 0)] = 0
    return mask


def _unmasked(portrait: Portrait, hands: Array) -> tuple[Array, ...]:
    pixels = portrait.pixels
    pixels = np.pad(pixels, [(0, max(pixels.shape) - side) for side in pixels.shape[:2]] + [(0, 0)], "edge")
    landmarks, hands = ((each + 0.5) * SIDE / len(pixels) - 0.5 for each in (portrait.landmarks, hands))
    hints = Hint.FACE * lower_face(landmarks, SIDE)
    for hint, width in _HAND_WIDTHS.items():
        hints[hand_mask(hands, hints.shape, width)] = hint
    return (
        cv2.resize(pixels, (SIDE, SIDE)).transpose(2, 0, 1),
        hints[None].astype(np.uint8),
        _placement(parser.CROP, landmarks, SIDE).astype(np.float32),
        ((2 * keypoints_of(landmarks)[:2] + 1) / SIDE - 1).astype(np.float32),
    )


def training_hands(data: Path, cache: Path) -> list[Handed]:
    everyday = with_hands(load_portraits(data, "model", cache), cache / "hands-model.npy")
    return everyday + press_hands(data, cache, "train")


def unmasked_heads(data: Path, cache: Path, count: int) -> list[Array]:
    """The fields of `parser_scenes.Heads` with `Hint`s for labels: the `training_hands`, and so many more
    from FairFace's `model` part."""
    handed = training_hands(data, cache)
    paths = {portrait.path for portrait, _ in handed}
    plain = [each for each in load_portraits(data, "model", cache) if each.path not in paths][:count]
    return _columns([*starmap(_unmasked, handed + [(each, np.zeros((0, 21, 3))) for each in plain])])


def faceless_photos(data: Path, *, test: bool) -> Array:
    """(N, 3, side, side) uint8."""
    size, paths = (_PHOTO_SIDE, _PHOTO_SIDE), _files(data, "no-faces", "*.jpg", test)
    photos = [cv2.resize(read_photo(path).pixels, size, interpolation=cv2.INTER_AREA) for path in paths]
    return np.stack(photos).transpose(0, 3, 1, 2)
