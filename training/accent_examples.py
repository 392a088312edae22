"""Edited faces without accents, in a form to which torch can add them."""

from dataclasses import dataclass

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import affine_grid, grid_sample

from core.analysis.sample import FLARE
from core.arrays import Array
from core.faces.detect import face_from_mesh
from core.faces.mesh import Region
from core.geometry.reference import HEIGHT, WIDTH, fill
from core.geometry.spline import Spline, grid
from core.geometry.topology import CONTROLS, EYES, MOUTH, OVAL
from core.mmda.accents import LEARNT_AT, amounts_between
from core.mmda.edits import apply
from core.mmda.encoding import TO_RGB
from core.mmda.model import FaceModel
from core.pipeline import analyse, render
from core.recipe import ATTRIBUTES, Recipe, Target
from core.render.surface import surface_of
from core.render.warp import moved_landmarks
from training.fairface import Portrait

SIDE = 154  # pixels
_EDITED = {"gender": 0.3, "race": 0.7, "age": 0.7}  # chances; more classes need more examples
_CLOSER = 1.45  # than the mesh's region, for a masked face to fill the picture
_CELLS = 40  # along each side, where the spline is worked out
_SLIP, _ZOOM, _PAN = 0.006, 0.06, 0.05  # deviations, as shares of half the side


@dataclass(frozen=True)
class Example:
    """For each pixel of the `picture`: its `place` on the canvas from -1 to 1, how far it is `skin` that
    takes an accent, and whether it is `shown`. `unit` is the pixels to a canvas pixel. `amounts` are of each
    accent, and `wanted` the class of each attribute, `edited` or not."""

    picture: Array
    place: Array
    skin: Array
    shown: Array
    unit: float
    masked: bool
    amounts: Array
    wanted: Array
    edited: Array


def framed(pixels: Array, landmarks: Array, *, masked: bool) -> tuple[Array, Array, Array]:
    """The whole photo, or the face upright and filling it; its landmarks there; and the part to show."""
    matrix: Array = np.eye(2, 3) * SIDE / len(pixels)
    if masked:
        region = Region.around(landmarks)
        centre = np.array([region.x, region.y])
        matrix = cv2.getRotationMatrix2D(
            tuple(centre), np.degrees(region.angle), _CLOSER * SIDE / region.side
        )
        matrix[:, 2] = matrix[:, 2] + SIDE / 2 - centre
    points = landmarks[:, :2] @ matrix[:, :2].T + matrix[:, 2]
    shown = fill([points[OVAL]], (SIDE, SIDE)) if masked else np.ones((SIDE, SIDE), np.float32)
    return cv2.warpAffine(pixels, matrix, (SIDE, SIDE)), points, shown


def example_of(portrait: Portrait, model: FaceModel, seed: int) -> Example | None:
    """Some attributes moved to other classes. One seed in three keeps the identity and masks the face."""
    random, pixels, masked = np.random.default_rng(seed), portrait.pixels, seed % 3 == 0
    analysis = analyse(pixels, face_from_mesh(pixels, portrait.landmarks, 1.0), model)
    targets = {
        key: str(random.choice([name for name in model.classes[key] if name != portrait.labels[key]]))
        for key in ATTRIBUTES
        if random.random() < _EDITED[key]
    }
    if (study := analysis.study) is None or not targets:
        return None
    asked = {key: Target((name,), LEARNT_AT) for key, name in targets.items()}
    recipe = Recipe(identity="keep" if masked else "replace", seed=seed, **asked)  # type: ignore[arg-type]
    surface, own = surface_of(study, model, recipe), study.gist.parameters
    moved = np.column_stack([moved_landmarks(study, surface.shift), study.landmarks[:, 2]])
    picture, points, shown = framed(render(pixels, [analysis], [recipe]), moved, masked=masked)
    canvas = model.basis.reference.shape[CONTROLS, :2]
    spline = Spline(points[CONTROLS], grid(0, 0, SIDE, SIDE, (_CELLS, _CELLS)), smoothing=0.004)
    where = cv2.resize(spline(canvas).reshape(_CELLS, _CELLS, 2), (SIDE, SIDE))
    skin = cv2.remap(surface.showing, *cv2.split(where), cv2.INTER_LINEAR)  # type: ignore[call-overload]
    skin *= fill([points[OVAL]], (SIDE, SIDE)) * (1 - fill([points[o] for o in (*EYES, MOUTH)], (SIDE, SIDE)))
    return Example(
        picture,
        ((where + 0.5) / (WIDTH / 2, HEIGHT / 2) - 1).astype(np.float16),
        skin.astype(np.float16),
        shown.astype(np.float16),
        float(points[CONTROLS].std(axis=0).sum() / canvas.std(axis=0).sum()),
        masked,
        amounts_between(model.space, own, apply(model, own, recipe).parameters),
        np.array([model.classes[key].index(targets.get(key) or portrait.labels[key]) for key in ATTRIBUTES]),
        np.array([key in targets for key in ATTRIBUTES]),
    )


def stacked(batch: list[Example], name: str) -> Tensor:
    return torch.tensor(np.array([getattr(example, name) for example in batch], np.float32))


def accented(batch: list[Example], textures: Tensor, fields: Tensor) -> Tensor:
    """Pictures (N, 3, SIDE, SIDE) with the `textures` (N, 3, HEIGHT, WIDTH) added, bent by the canvas
    `fields` (N, 2, rows, columns), and jittered, so that no accent depends on where the patches fall."""
    count, place = len(batch), stacked(batch, "place")

    def fetch(canvas: Tensor, where: Tensor) -> Tensor:
        return grid_sample(canvas, where, padding_mode="border", align_corners=False)

    change = torch.einsum("ij,njyx->niyx", torch.tensor(TO_RGB), textures)
    change = fetch(change, place + _SLIP * torch.randn(count, 1, 1, 2)) * stacked(batch, "skin")[:, None]
    pictures = ((stacked(batch, "picture").permute(0, 3, 1, 2) + FLARE) * change.exp() - FLARE).clamp(0, 255)
    moves = fetch(fields, place).permute(0, 2, 3, 1) * stacked(batch, "unit")[:, None, None, None] * 2 / SIDE
    moves = moves * (1.5 - place.abs().amax(dim=3, keepdim=True)).mul(2).clamp(0, 1)
    still = affine_grid(torch.eye(2, 3).expand(count, 2, 3), [count, 3, SIDE, SIDE], align_corners=False)
    pictures = fetch(pictures * stacked(batch, "shown")[:, None], still - moves)
    zoom, pan = 1 + _ZOOM * torch.randn(count, 1, 1, 1), _PAN * torch.randn(count, 1, 1, 2)
    return fetch(pictures, still * zoom + pan)
