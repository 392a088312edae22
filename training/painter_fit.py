"""The losses of the painter and the detailer."""

import functools
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import affine_grid, avg_pool2d, grid_sample, interpolate, pixel_unshuffle
from torch.nn.utils import parametrize

from guise.core.analysis.look import BAND_EDGES
from guise.core.analysis.sample import FLARE
from guise.core.detection.attributes import CLASSES, CROP
from guise.core.domain.arrays import Array
from guise.core.geometry.reference import CELLS, FINE, HEIGHT, WIDTH
from guise.core.geometry.zones import shrink
from guise.core.mmda.encoding import TO_OPPONENT, TO_RGB
from guise.core.mmda.model import Basis
from guise.core.render import painter
from guise.training.contest import contest
from guise.training.painter_batches import PAIRED_ONE_IN, Batch, Batches
from guise.training.painter_critics import FeatureCritic, PatchCritic, hinge
from guise.training.painter_networks import Detailer, Painter
from guise.training.reader_network import ReaderNetwork
from guise.training.resnet import standardised

_RATES = (6e-4, 8e-4)
_WEIGHTS = {"pixels": 2.0, "likeness": 1.5, "tone": 6.0, "look": 0.6, "classes": 0.3, "critics": 1.0}
_READER_STAGES = {"layer2": 128, "layer3": 256}  # and their widths
_CONTEXT = 5.0  # canvas pixels: critics see this much around a face. Hair would tell them its gender.
_TILE = 32  # canvas pixels that the detailer sees at a time
_DETAIL_WEIGHTS = {"band": 0.7, "level": 2.0, "critics": 1.0}


@functools.cache
def _blurring(side: int, sigma: float, device: torch.device) -> Tensor:
    places = torch.arange(side, device=device)
    return (-((places[:, None] - places) ** 2) / (2 * sigma**2)).softmax(1)


def blurred(planes: Tensor, sigma: float) -> Tensor:
    """As two products of matrices, which a GPU does far sooner than a convolution of one channel."""
    rows, columns = (_blurring(side, sigma, planes.device) for side in planes.shape[2:])
    with torch.autocast(planes.device.type, enabled=False):
        return rows @ planes.float() @ columns.T


def _mean(values: Tensor, weights: Tensor) -> Tensor:
    """For each picture and plane."""
    return (values * weights).sum((2, 3)) / (weights.sum((2, 3)) + 1)


def _last(planes: Tensor) -> Tensor:
    return planes.contiguous(memory_format=torch.channels_last)


def _lightness(planes: Tensor) -> Tensor:
    red, green, blue = TO_OPPONENT[0].tolist()
    return red * planes[:, :1] + green * planes[:, 1:2] + blue * planes[:, 2:]


def painted(network: nn.Module, batch: Batch) -> Tensor:
    """The photographs with their new faces, as `core.render.painter.paint` and the renderer make them."""
    sketch = torch.lerp(batch.photo, batch.face, batch.hole)
    planes = torch.cat([painter.SKETCH_GAIN * sketch, batch.hole, painter.SKETCH_GAIN * batch.shading], 1)
    noise = torch.randn(len(sketch), painter.NOISES, *CELLS, device=sketch.device)
    strokes = network(_last(planes), _last(noise), batch.told[..., None, None]).float()
    change, gain, depth = (
        interpolate(strokes, scale_factor=2.0, mode="bilinear").contiguous().split([3, 1, 1], 1)
    )
    lines = (lightness := _lightness(batch.face)) - interpolate(
        avg_pool2d(lightness, 2), scale_factor=2.0, mode="bilinear"
    )
    pores = painter.PORE_DEPTH * (depth + painter.PORE_FLOOR) * torch.randn_like(depth)
    return torch.lerp(batch.photo, sketch + change + (painter.LINE_GAIN * gain * lines + pores), batch.hole)


class PainterLosses(nn.Module):
    """The critics, and the frozen networks whose features they judge."""

    def __init__(self, batches: Batches, basis: Basis, reader: ReaderNetwork) -> None:
        super().__init__()
        self.pixels = PatchCritic(6, (48, 64, 96, 128), stride=4)
        self.features = nn.ModuleList(FeatureCritic(width) for width in _READER_STAGES.values())
        self._batches, device = batches, batches.device
        self._reader = [reader.eval().requires_grad_(False)]  # in a list, so that it is not saved
        reader.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        to_canvas, half = CROP.to_picture(basis.reference.shape), (CROP.side - 1) / 2
        to_canvas = np.column_stack([to_canvas[:, :2] * CROP.side / 2, to_canvas @ (half, half, 1) + 0.5])
        self._crop = torch.as_tensor(
            to_canvas / [[WIDTH / 2], [HEIGHT / 2]] - [0, 0, 1], device=device
        ).float()
        self._identity = torch.as_tensor(
            shrink(basis.zones.features * (1 - 0.6 * basis.zones.beard), 2), device=device
        )

    def _look(self, pictures: Tensor, measured: Tensor) -> Tensor:
        """Log contrast and fine contrast (N, 2)."""
        soft = blurred(lightness := _lightness(pictures), BAND_EDGES[0])
        coarse, weights = avg_pool2d(soft, 2), avg_pool2d(measured, 2)
        shading = coarse - blurred(coarse, BAND_EDGES[1] / 2)
        return (
            torch.cat([_mean(shading.abs(), weights), _mean((lightness - soft).abs(), measured)], 1) + 1e-3
        ).log()

    def _likeness(self, made: Tensor, batch: Batch) -> dict[str, Tensor]:
        """The painting must be the sketch's person, in the photograph's tone, light, contrast and focus."""
        made_small, face, hole = (avg_pool2d(each, 2) for each in (made, batch.face, batch.hole))
        ours, drawn = (
            (each := _lightness(planes)) - blurred(each, BAND_EDGES[1]) for planes in (made_small, face)
        )
        weights, drift = self._identity * hole, (made_small - face) * hole**2
        sizes = (_mean(ours**2, weights) * _mean(drawn**2, weights) + 1e-9).sqrt()
        return {
            "likeness": 1 - (_mean(ours * drawn, weights) / sizes)[len(made) // PAIRED_ONE_IN :].mean(),
            "tone": avg_pool2d(drift, 16).square().mean() + drift.mean((2, 3)).abs().mean() / 2,
            "look": (self._look(made, batch.measured) - self._look(batch.photo, batch.measured)).abs().mean(),
        }

    def _cut(self, pictures: Tensor) -> Tensor:
        """The reader's crop, a little moved."""
        with torch.autocast(pictures.device.type, enabled=False):
            moved = self._crop + 0.025 * torch.randn(len(pictures), 2, 3, device=pictures.device)
            grid = affine_grid(moved, [len(pictures), 3, CROP.side, CROP.side], align_corners=False)
            return _last(grid_sample(pictures, grid, padding_mode="border", align_corners=False))

    def _judge(self, pictures: Tensor, batch: Batch, conditions: Tensor) -> tuple[list[Tensor], Tensor]:
        """The critics' scores and the reader's summary for the batch's first `pictures`."""
        hole, shading, tone, context = (
            each[: len(pictures)] for each in (batch.hole, batch.shading, batch.tone, batch.region)
        )
        context = (2 * blurred(context, _CONTEXT)).clamp(max=1)
        pictures, conditions = pictures * context, conditions[: len(pictures)]
        lines = (lightness := _lightness(pictures)) - blurred(lightness, 1.0)
        planes = torch.cat([3 * pictures, 20 * lines, hole, painter.SKETCH_GAIN * shading * context], 1)
        top, left = torch.randint(
            8, (2,), device=pictures.device
        )  # or the painter would learn the critic's grid
        planes = planes.index_select(2, top + torch.arange(24, HEIGHT - 8, device=pictures.device))
        scores = self.pixels(
            _last(planes.index_select(3, left + torch.arange(4, WIDTH - 12, device=pictures.device))),
            conditions,
        )
        shown = (((self._cut(pictures) + tone).clamp(max=6).exp() - FLARE) / 255).clamp(0, 1.2)
        trunk, top_layer = self._reader[0].body.children()
        x, features = standardised(shown), []
        for name, layer in trunk.named_children():
            x = layer(x)
            if name in _READER_STAGES:
                features.append(x)
        scores += [critic(each, conditions) for critic, each in zip(self.features, features, strict=True)]
        return scores, top_layer(x).mean((2, 3))

    def forward(self, network: nn.Module, count: int) -> tuple[Tensor, Tensor, dict[str, Tensor]]:
        batch, paired = self._batches.draw(count), count // PAIRED_ONE_IN
        made = painted(network, batch)
        with parametrize.cached():
            real_scores, _ = self._judge(batch.photo[: count // 2], batch, batch.true)
            made_scores, summary = self._judge(made, batch, batch.told)
        critics, fooled = hinge(real_scores, made_scores)
        wanted = batch.told[:, painter.CLASS_TERMS] / 2
        chances = torch.cat(
            [head(summary).float().log_softmax(1) for head in self._reader[0].heads[: len(CLASSES)]], 1
        )
        losses = self._likeness(made, batch) | {
            "pixels": (made[:paired] - batch.photo[:paired]).abs().mean(),
            "classes": (wanted * ((wanted + 1e-6).log() - chances)).sum(1).mean(),
            "critics": fooled,
        }
        total = torch.stack([_WEIGHTS[name] * loss for name, loss in losses.items()]).sum()
        return total, critics, losses | {"caught": critics}


def fit_painter(
    losses: PainterLosses, device: str, count: int, seconds: float, checkpoint: Path
) -> nn.Module:
    """Train on batches of `count`."""
    network = Painter()
    for module in (network, losses):
        module.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    return contest(network, losses, lambda: losses(network, count), _RATES, seconds, checkpoint)


def fit_detailer(
    columns: Mapping[str, Array], device: str, count: int, seconds: float, checkpoint: Path
) -> nn.Module:
    """Train on `count` tiles at a time of sharp examples."""
    held = {
        name: torch.as_tensor(columns[name], device=device) for name in ("pixels", "band", "drawn", "tone")
    }
    tones = held["tone"].float() @ torch.as_tensor(TO_RGB, device=device).T
    measured = torch.as_tensor(columns["measured"], device=device)[:, None].float() / 255
    levels = _mean(held["band"][:, None].abs().float(), interpolate(measured, scale_factor=float(FINE)))
    print("detail", np.quantile(levels.cpu().numpy(), (0.05, 0.5, 0.95)))
    terms = torch.as_tensor(painter.detail_term(levels.cpu().numpy()), device=device).float()
    network, critic = Detailer(), PatchCritic(2, (32, 48, 64), conditions=1)
    for module in (network, critic):
        module.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]

    def losses() -> tuple[Tensor, Tensor, dict[str, Tensor]]:
        rows, steps = (
            torch.randint(len(tones), (count, 1, 1), device=device),
            torch.arange(FINE * _TILE, device=device),
        )
        top = torch.randint(40, HEIGHT - 24 - _TILE, (count, 1, 1), device=device)
        left = torch.randint(24, WIDTH - 24 - _TILE, (count, 1, 1), device=device)
        pixels = held["pixels"][rows, top + steps[:_TILE, None], left + steps[:_TILE]].permute(0, 3, 1, 2)
        where = rows, FINE * top + steps[:, None], FINE * left + steps
        band, drawn = (painter.BAND_GAIN * held[name][where][:, None].float() for name in ("band", "drawn"))
        colours = painter.SKETCH_GAIN * ((pixels + FLARE).log() - tones[rows[:, 0, 0], :, None, None])
        level, noise = terms[rows[:, 0, 0]], torch.randn(count, painter.NOISES, _TILE, _TILE, device=device)
        # A stranger's sketch is less in step with its painting than a photograph's own is.
        trust = torch.rand(count, 1, 1, 1, device=device).square()
        inputs = [
            colours,
            trust * pixel_unshuffle(drawn, FINE),
            noise,
            level[..., None, None].expand_as(noise[:, :1]),
        ]
        made = network(_last(torch.cat(inputs, 1))).float()
        coarse = interpolate(colours[:, 1:2], scale_factor=float(FINE), mode="bicubic").repeat(2, 1, 1, 1)
        fine = (
            torch.cat([band, made])
            + (coarse - blurred(coarse, 2.0)) * painter.BAND_GAIN / painter.SKETCH_GAIN
        )
        with parametrize.cached():
            caught, fooled = hinge(
                *(critic(_last(each), level) for each in torch.cat([2 * fine, coarse], 1).chunk(2))
            )
        sizes = [each.abs().mean((1, 2, 3)).add(0.02).log() for each in (made, band)]
        figures = {
            "band": (made - band).abs().mean(),
            "level": (sizes[0] - sizes[1]).abs().mean(),
            "critics": fooled,
        }
        total = torch.stack([_DETAIL_WEIGHTS[name] * loss for name, loss in figures.items()]).sum()
        return total, caught, figures | {"caught": caught}

    return contest(network, critic, losses, _RATES, seconds, checkpoint)
