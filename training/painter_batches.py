"""Batches for the painter, made on the device.

The first quarter of a batch is paired: the sketch is the face model's own account of the photograph. The
rest is what Guise really asks for: a stranger's sketch, at times of another gender, race or age.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import interpolate, normalize

from guise.core.analysis.sample import FLARE
from guise.core.domain.arrays import Array
from guise.core.geometry.reference import HEIGHT, WIDTH
from guise.core.mmda.encoding import TO_OPPONENT, TO_RGB
from guise.core.mmda.model import FaceModel
from guise.core.render import painter
from guise.core.render.sketch import pattern_of, sketch_of

PAIRED_ONE_IN = 4
_STRANGER, _LEAN = (0.6, 1.1), (0.0, 14.0)  # deviations of a drawn person
_BLEMISH = (0.0, 0.6)  # of one added to a paired sketch, which teaches the painter to drop what no face has
_INTENSITY = (0.9, 1.7)  # of the attributes in a stranger's sketch
_CHANGED, _GREY, _EYES_HIDDEN = 0.2, 0.05, 0.15  # chances
_EXPOSURE = np.array([0.15, 0.03, 0.04], np.float32)  # deviations of the tone that the painter is told


@dataclass(frozen=True, eq=False)
class Batch:
    """`photo` and the lit `face` are in log RGB, less the log RGB `tone` (N, 3, 1, 1). `told` are the
    conditions of the faces to paint, and `true` those of the photographs."""

    photo: Tensor
    face: Tensor
    hole: Tensor
    region: Tensor
    measured: Tensor
    shading: Tensor
    tone: Tensor
    told: Tensor
    true: Tensor


def mixed(planes: Tensor, matrix: Tensor) -> Tensor:
    """Planes (N, 3, ...) in another space of colours."""
    with torch.autocast(planes.device.type, enabled=False):
        return (matrix @ planes.flatten(2)).view(planes.shape)


class Batches:
    """Draws examples with these `chances`. Strangers lean along a steering's `slopes`."""

    def __init__(
        self, columns: Mapping[str, Array], chances: Array, model: FaceModel, slopes: Array, device: str
    ) -> None:
        def held(values: Array) -> Tensor:
            return torch.as_tensor(values if values.dtype == np.uint8 else values.astype("f"), device=device)

        self._columns = {name: held(values) for name, values in columns.items()}
        self._edges, self._space = held(np.cumsum(chances / chances.sum())[:-1]), model.space
        space, basis = model.space, model.basis
        changes = np.vstack([space.displace(np.eye(len(space.spread))), basis.expressions])
        mean = sketch_of(space.mean, basis).texture
        patterns = [pattern_of(change, basis).texture for change in changes]
        self._mean, self._patterns = held(mean), held(np.array(patterns)).flatten(1)
        self._constants = [held(constants) for constants in space.constants.values()]
        self._variety, self._openings = held(model.people.variety), held(np.array(basis.zones.openings))
        self._slopes = held(slopes)
        self._exposure, self._tone_gain = held(_EXPOSURE), held(painter.TONE_GAIN)
        self._tone_centre, self._lightness = held(painter.TONE_CENTRE), held(np.array([1, 0, 0]))
        self._to_rgb, self._to_opponent, self.device = held(TO_RGB), held(TO_OPPONENT), device

    def _uniform(self, count: int, low: float = 0, high: float = 1) -> Tensor:
        return low + (high - low) * torch.rand(count, 1, device=self._edges.device)

    def _rows(self, count: int) -> Tensor:
        return torch.bucketize(self._uniform(count)[:, 0], self._edges)

    def _strangers(self, conditions: Tensor) -> tuple[Tensor, Tensor]:
        """Parameters and conditions. A changed attribute is another photo's, and a race brings its tone."""
        count, start, modes = len(conditions), 0, []
        told, donors = conditions.clone(), self._columns["conditions"][self._rows(count)]
        for name, constants in zip(self._space.constants, self._constants, strict=True):
            own, changed = slice(start, start := start + len(constants)), self._uniform(count) < _CHANGED
            for terms in (own, painter.TONE_TERMS) if name == "race" else (own,):
                told[:, terms] = torch.where(changed, donors[:, terms], told[:, terms])
            modes.append(told[:, own] / 2 @ constants * self._uniform(count, *_INTENSITY))
        lean = normalize(torch.randn(count, self._slopes.shape[1], device=told.device) @ self._slopes.T)
        residual = self._people(count, _STRANGER) + self._uniform(count, *_LEAN) * lean @ self._variety
        return torch.cat([*modes, residual], 1), told

    def _people(self, count: int, deviations: tuple[float, float]) -> Tensor:
        person = torch.randn(count, len(self._variety), device=self._edges.device).clamp(-2, 2)
        return self._uniform(count, *deviations) * person @ self._variety

    def draw(self, count: int) -> Batch:
        rows, paired = self._rows(count), count // PAIRED_ONE_IN
        column = {name: values[rows] for name, values in self._columns.items()}
        flip, grey = self._uniform(count) < 0.5, self._uniform(count) < _GREY

        def planes(values: Tensor) -> Tensor:
            values = values.permute(0, 3, 1, 2) if values.ndim == 4 else values[:, None]
            return torch.where(flip[..., None, None], values.flip(3), values).float()

        true = column["conditions"]
        true[:, painter.YAW_TERM] *= 1 - 2 * flip[:, 0]
        true[:, painter.TONE_TERMS] += torch.randn_like(column["tone"]) * self._exposure * self._tone_gain
        true[:, -1:] = torch.maximum(true[:, -1:], grey.float())
        colour = (self._lightness + (1 - self._lightness) * (1 - true[:, -1:]))[..., None, None]
        strangers, told = self._strangers(true[paired:])
        told = torch.cat([true[:paired], told])
        for terms in (true, told):
            tone = (terms[:, painter.TONE_TERMS] / self._tone_gain + self._tone_centre) * colour[..., 0, 0]
            terms[:, painter.TONE_TERMS] = (tone - self._tone_centre) * self._tone_gain

        own = column["parameters"][:paired]
        own[:, self._space.residual] += self._people(paired, _BLEMISH)
        amounts = torch.cat([torch.cat([own, strangers]), column["expression"]], 1)
        sketch = self._mean + (amounts @ self._patterns).view(count, HEIGHT, WIDTH, 3)
        light = interpolate(planes(column["light"]), (HEIGHT, WIDTH), mode="bilinear")
        photo = (
            mixed((planes(column["pixels"]) + FLARE).log(), self._to_opponent)
            - column["tone"][..., None, None]
        )
        eyes = column["eyes"] * (self._uniform(count) > _EYES_HIDDEN)
        region = planes(column["region"]) / 255
        return Batch(
            mixed(photo * colour, self._to_rgb),
            mixed((planes(sketch) + light) * colour, self._to_rgb),
            region * (1 - planes(torch.tensordot(eyes, self._openings, 1))),
            region,
            planes(column["measured"]) / 255,
            light[:, :1],
            mixed(tone[..., None, None], self._to_rgb),
            told,
            true,
        )
