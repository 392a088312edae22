"""Cutting the detector's material out of the data folder."""

import io
import math
import re
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageOps

from guise.core.detection.blazeface import crop
from guise.core.detection.mesh import Region
from guise.core.detection.networks import full_range
from guise.core.domain.arrays import Array, Pixels
from guise.core.geometry.sampling import sample_affine
from guise.training import parser_props
from guise.training.detector_sets import (
    DEPTH_LEVELS,
    HEAD_SIDE,
    HEAD_SIZE,
    LAST_CFP_PERSON,
    NO_FACES,
    POINTS,
    Material,
    Scene,
    labelled_scenes,
    part_of,
    to_source,
)
from guise.training.face_sets import load_face_set, rows_of
from guise.training.fairface import load_portraits
from guise.training.sources import load_sources

_PROFILE = 0.62, 0.5, 0.78  # across, down and size in cfp's profiles, which no mesh fits
_WHOLE_EVERY, _WHOLE_SIDE = 3, 320  # of the portraits with surroundings, those that also serve as scenes
_HAIR, _HAT = 13, 14  # CelebAMask-HQ's classes
_LEAST_WORN = 0.08  # of the portrait, for a hat or hair to be worth lending to other heads
_HANDS, _PROP_SIDE = 400, 192
_NOT_PROPS = {"people", "symbols", "monuments", "Santa.png"}  # stamps that may show a human face
_ALBUMS = ("erase", "explore_farm_animals", "explore_world_animals")  # without people
_LEAST_PHOTO, _PHOTO_SIDE = 120, 500  # pixels; under the first, it is an icon
_HAND_COPIES, _HAND_TONE = 30, 185  # of each photographed hand, to be met among the drawn ones; their level
_SKULL, _NECK = (-0.3, 8), (0.05, 4)  # depth from the ears in sizes, and the pixels over which it is reached
_MIDDLE = (HEAD_SIDE - 1) / 2


def gather(data: Path, share: Path, cache: Path) -> Material:
    """The `train` part of everything. `share` is as /usr/share. The meshes are kept in `cache`."""
    heads, points, portraits = [], [], []
    worn: dict[int, list[Array]] = {_HAT: [], _HAIR: []}
    for number, (file, mesh) in enumerate(_meshes(data, cache)):
        pixels, face, parts = _read(file), face_of(mesh), None
        if file.is_relative_to(data / "parsing"):
            parts = _read(data / "parsing" / "masks" / f"{file.stem}.png")[..., 0]
            for part, cut_outs in worn.items():
                if (parts == part).mean() > _LEAST_WORN:
                    cut_outs.append(cut_out(pixels, *face, parts == part))
        depth, its_points = relief(mesh)
        heads.append(np.dstack([cut_out(pixels, *face, parts), depth]))
        points.append(its_points)
        if len(pixels) >= 256 and number % _WHOLE_EVERY == 0:
            scale = min(1, _WHOLE_SIDE / len(pixels))
            small = cv2.resize(pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
            portraits.append(Scene(small, np.array([face]) * scale, tilted=True))
    profiles = [
        each
        for row in rows_of(data / "cfp" / "labels.csv")
        if row["view"] == "profile" and int(row["person"]) <= LAST_CFP_PERSON
        for each in profile_cut_outs(looking_right(_read(data / "cfp" / row["file"])))
    ]
    scenes = [
        Scene(_read(file), np.column_stack([x + width / 2 + 1j * (y + height / 2), np.sqrt(width * height)]))
        for file, labels in labelled_scenes(data).items()
        if part_of(file) == "train"
        for x, y, width, height, _ in [labels.T]
    ]
    empty = [file for file in sorted((data / "no-faces").glob("*.jpg")) if part_of(file) == "train"]
    things = [Scene(pixels, NO_FACES) for pixels in (*map(_read, empty), *_album_photos(share))]
    stamps = share / "tuxpaint" / "stamps"
    props = [_prop(file) for file in sorted(stamps.rglob("*.png")) if _NOT_PROPS.isdisjoint(file.parts)]
    hands = [_hand() for _ in range(_HANDS)] + _real_hands(share)
    sprites = heads, profiles, worn[_HAT], worn[_HAIR], hands, props
    return Material(np.array(points, np.float32), *sprites, scenes, things, portraits)


def face_of(mesh: Array) -> tuple[complex, complex]:
    """As in `Scene.faces`, from the mesh's own box."""
    region = Region.around(mesh)
    upright = mesh[:, :2] @ (1, 1j) * np.exp(-1j * region.angle)
    size = math.sqrt(np.ptp(upright.real) * np.ptp(upright.imag))
    return complex(region.x, region.y), size * np.exp(1j * region.angle)


def cut_out(pixels: Pixels, centre: complex, axis: complex, parts: Array | None = None) -> Array:
    """A head's canvas. It is opaque wherever the source has pixels, or only on its `parts`."""
    matrix, size = to_source(centre, axis / HEAD_SIZE, HEAD_SIDE), (HEAD_SIDE, HEAD_SIDE)
    opaque = np.full(pixels.shape[:2], 255, np.uint8) if parts is None else (parts > 0) * np.uint8(255)
    opacity = sample_affine(opaque, matrix, size, cv2.BORDER_CONSTANT)
    return np.dstack([sample_affine(pixels, matrix, size), opacity])


def looking_right(profile: Pixels) -> Pixels:
    """Mirrored if need be, by where BlazeFace sees the nose: cfp's profiles look either way."""
    height, width = profile.shape[:2]
    logits, outlines = full_range(crop(profile, Region(width / 2, height / 2, 2.5 * height), 96)[0])
    nose, _, _, _, ear, _, other_ear = outlines[np.unravel_index(logits.argmax(), logits.shape)][8:15]
    return profile if nose > (ear + other_ear) / 2 else cv2.flip(profile, 1)


def profile_cut_outs(pixels: Pixels) -> tuple[Array, Array]:
    """The crop of a profile that looks right ends at its nose, and a seam there must not be what makes a
    face. So one cut-out has its background drawn out, and one has none, by GrabCut (Rother et al. 2004)."""
    (height, width), (across, down, size) = pixels.shape[:2], _PROFILE
    face = complex(across * width, down * height), size * height
    guess = np.full((height, width), cv2.GC_PR_FGD, np.uint8)
    guess[:, round(0.8 * width) :] = cv2.GC_PR_BGD
    guess[:, -2:] = guess[: height // 8, -width // 10 :] = guess[-height // 8 :, -width // 10 :] = cv2.GC_BGD
    guess[height // 5 : -height // 5, width // 5 : 2 * width // 3] = cv2.GC_FGD
    cv2.grabCut(pixels, guess, (0, 0, 0, 0), np.zeros((1, 65)), np.zeros((1, 65)), 2, cv2.GC_INIT_WITH_MASK)
    drawn_out = cut_out(pixels, *face)
    drawn_out[..., 3] = 255
    return drawn_out, cut_out(pixels, *face, np.isin(guess, (cv2.GC_FGD, cv2.GC_PR_FGD)))


def relief(mesh: Array) -> tuple[Array, Array]:
    """A head's depth and points, as in `Material`. Beyond the mesh it falls away as skull and neck do."""
    centre, axis = face_of(mesh)
    flat = (mesh[:, :2] @ (1, 1j) - centre) * HEAD_SIZE / axis
    near = (mesh[[234, 454], 2].mean() - mesh[:, 2]) * HEAD_SIZE / abs(axis)
    points = np.column_stack([flat.real, flat.imag, near])
    at = np.clip(np.rint(points[:, :2] + _MIDDLE), 0, HEAD_SIDE - 1).astype(np.int32)
    sums = np.zeros((HEAD_SIDE, HEAD_SIDE, 2), np.float32)
    np.add.at(sums, (at[:, 1], at[:, 0]), np.column_stack([near, np.ones_like(near)]))
    sums = cv2.GaussianBlur(sums, (0, 0), 1.3) + 0.02 * cv2.GaussianBlur(sums, (0, 0), 5)
    outside = cv2.fillConvexPoly(np.ones(sums.shape[:2], np.uint8), cv2.convexHull(at), (0,))
    rows = np.arange(HEAD_SIDE)[:, None] - _MIDDLE
    floor, reach = (np.interp(rows, (5, 20), pair) for pair in zip(_SKULL, _NECK, strict=True))
    kept = np.exp(-cv2.distanceTransform(outside, cv2.DIST_L2, 3) / reach)
    depth = kept * sums[..., 0] / (sums[..., 1] + 1e-6) + (1 - kept) * floor * HEAD_SIZE
    return np.clip(128 + DEPTH_LEVELS * depth, 0, 255).astype(np.uint8), points[POINTS]


def _read(file: Path) -> Pixels:
    return cv2.imdecode(np.fromfile(file, np.uint8), cv2.IMREAD_COLOR_RGB)


def _meshes(data: Path, cache: Path) -> Iterator[tuple[Path, Array]]:
    rows = rows_of(data / "cfp" / "labels.csv")
    unseen = {data / "cfp" / row["file"] for row in rows if int(row["person"]) > LAST_CFP_PERSON}
    for name in ("lfw", "cfp"):
        faces = load_face_set(data, name, cache).split("train")
        pairs = zip(map(Path, faces.files), faces.landmarks, strict=True)
        yield from (pair for pair in pairs if pair[0] not in unseen)
    yield from ((each.path, each.landmarks) for each in load_portraits(data, "model", cache))
    for name in ("parsing", "synthetic"):
        yield from ((each.path, each.landmarks) for each in load_sources(data / name, cache))


def _prop(file: Path) -> Array:
    with Image.open(file) as image:
        return np.asarray(ImageOps.pad(image.convert("RGBA"), (_PROP_SIDE, _PROP_SIDE)))


def _hand() -> Array:
    """Its colours are to be multiplied by a skin tone."""
    drawn = parser_props.hands(1)[0].permute(1, 2, 0).numpy() * (200, 200, 200, 255)
    return cv2.resize(drawn, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA).clip(0, 255).astype(np.uint8)


def _album(share: Path, name: str) -> Iterator[Image.Image]:
    """The pictures of one of GCompris's games, which lie whole in its resource file."""
    packed = (share / "gcompris-qt" / "rcc" / f"{name}.rcc").read_bytes()
    for found in re.finditer(rb"RIFF(....)WEBP", packed, re.DOTALL):
        end = found.end(1) + int.from_bytes(found[1], "little")
        if min((image := Image.open(io.BytesIO(packed[found.start() : end]))).size) >= _LEAST_PHOTO:
            yield image


def _album_photos(share: Path) -> list[Pixels]:
    photos = (image for name in _ALBUMS for image in _album(share, name) if image.mode == "RGB")
    return [np.asarray(ImageOps.contain(each, (_PHOTO_SIDE, _PHOTO_SIDE))) for each in photos]


def _real_hands(share: Path) -> list[Array]:
    """Grey on the whole, as the drawn ones are."""
    hands = [np.array(ImageOps.pad(each, (_PROP_SIDE, _PROP_SIDE))) for each in _album(share, "leftright")]
    for hand in hands:
        hand[..., :3] = (hand[..., :3] / hand[hand[..., 3] > 128, :3].mean(axis=0) * _HAND_TONE).clip(0, 255)
    return hands * _HAND_COPIES
