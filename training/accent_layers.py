"""The accents as torch learns them: mixes of the ways in which real faces differ.

Left free, a gradient paints coloured noise that fools the critic and nobody else. Only wrinkles, which no mix
of faces holds, are learnt pixel by pixel.
"""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import interpolate

from core.analysis.analysis import Study
from core.arrays import Array
from core.geometry.reference import HEIGHT, WIDTH
from core.geometry.spline import Spline, grid
from core.geometry.topology import CONTROLS
from core.geometry.zones import blur, ramp
from core.mmda.accents import Accents
from core.mmda.model import Basis, FaceModel

# How many principal components are used, and the one beyond which they are no longer held back. The first are
# mostly light.
_LIGHTNESS, _COLOUR = (900, 200), (40, 40)
_BROAD = 5  # canvas pixels; broader shading is mostly light too
_COLOUR_STEP = 0.6  # or lids and nose turn blue and red
_MOST_COLOUR = (0.01, 0.014)  # mean size of each colour plane; the critics like green lids and a pink nose
_SHAPE_STEP = 0.17  # deviations of each mode of shape for a unit of its weight
_LINED = {"old": 0.016, "middle": 0.004}  # log units for a unit of weight
_BRIDGE = (50, 60)  # rows of the canvas where the forehead meets the nose
_FIELD = (HEIGHT // 4, WIDTH // 4)


def _patterns(studies: list[Study], basis: Basis, channels: slice, counts: tuple[int, int]) -> Tensor:
    """Principal patterns (count, channels, HEIGHT, WIDTH / 2), each as large as a unit of weight makes it."""
    halves = []
    for study in studies:
        unusual = (
            np.clip(study.sample.appearance.texture - basis.typical, -0.5, 0.4) * study.visible[..., None]
        )
        unusual += unusual[:, ::-1].copy()
        fine = (unusual - 0.85 * blur(unusual, _BROAD)) * basis.zones.face[..., None] / 2
        halves.append(fine[:, : WIDTH // 2, channels].transpose(2, 0, 1))
    rows = np.reshape(halves - np.mean(halves, axis=0), (len(halves), -1)) / np.float32(np.sqrt(len(halves)))
    rank = min(counts[0], len(rows) - 1)
    variances, mixes = (part[..., ::-1][..., :rank] for part in np.linalg.eigh(rows @ rows.T))
    limit = variances[min(counts[1], rank) - 1]
    patterns = (mixes * np.sqrt(limit / (variances + limit))).T @ rows
    return torch.tensor(patterns.reshape(-1, *halves[0].shape))


def tempered(textures: Array) -> Array:
    """Textures (classes, HEIGHT, WIDTH, 3) with no more colour than skin has."""
    sizes = np.abs(textures).mean(axis=(1, 2), keepdims=True)
    return (textures / np.maximum(sizes / (np.inf, *_MOST_COLOUR), 1)).astype(np.float32)


class Layers(nn.Module):
    """Weights of about unit size, for each class."""

    def __init__(self, model: FaceModel, studies: list[Study]) -> None:
        super().__init__()
        basis, names = model.basis, [name for names in model.classes.values() for name in names]
        self._model_id = model.id
        self._lightness = _patterns(studies, basis, np.s_[:1], _LIGHTNESS)
        self._colour = _COLOUR_STEP * _patterns(studies, basis, np.s_[1:], _COLOUR)
        self._bends = _SHAPE_STEP * basis.proportions.bends
        spline = Spline(
            basis.reference.shape[CONTROLS, :2], grid(0, 0, WIDTH, HEIGHT, _FIELD), smoothing=0.01
        )
        self._fields = torch.tensor(np.array([spline(b[:, :2]).T.reshape(2, *_FIELD) for b in self._bends]))
        skin = (basis.zones.face * (1 - basis.zones.lips))[:, : WIDTH // 2]
        self._lined = torch.tensor(np.array([[_LINED.get(name, 0) * skin] for name in names]))
        # Or the critics ask for a bindi, which is dress and not a face.
        middle = ramp(np.arange(WIDTH // 2, dtype=np.float32), WIDTH / 2 - 18, WIDTH / 2 - 8)
        bare = 1 - middle * (1 - ramp(np.arange(HEIGHT, dtype=np.float32), *_BRIDGE))[:, None]
        self._free = torch.tensor(np.array([[bare ** (name in model.classes["race"])] for name in names]))
        sizes: list[tuple[int, ...]] = [(len(self._lightness),), (len(self._colour),), (len(self._bends),)]
        sizes += [(1, HEIGHT // step, WIDTH // 2 // step) for step in (1, 2)]
        self.weights = nn.ParameterList(torch.zeros(len(names), *size) for size in sizes)

    def textures(self) -> Tensor:
        """(classes, 3, HEIGHT, WIDTH)."""
        lightness, colour, _, fine, coarse = self.weights
        lines = self._lined * (fine + interpolate(coarse, scale_factor=2, mode="bicubic"))
        planes = [torch.tensordot(lightness, self._lightness, 1) + lines]
        half = self._free * torch.cat([*planes, torch.tensordot(colour, self._colour, 1)], dim=1)
        return torch.cat([half, half.flip(3)], dim=3)

    def forward(self, amounts: Tensor) -> tuple[Tensor, Tensor]:
        """The textures and the fields of moves for `amounts` (N, classes)."""
        fields = torch.tensordot(amounts @ self.weights[2], self._fields, 1)
        return torch.tensordot(amounts, self.textures(), 1), fields

    @torch.no_grad()
    def accents(self) -> Accents:
        textures = tempered(self.textures().permute(0, 2, 3, 1).contiguous().numpy())
        return Accents(self._model_id, textures, np.tensordot(self.weights[2].numpy(), self._bends, 1))
