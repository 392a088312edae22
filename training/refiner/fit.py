"""What the refiner is asked to get right."""

import copy
from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils import parametrize

from guise.core.analysis.sample import FLARE
from guise.core.detection.attributes import CROP
from guise.core.mmda.encoding import TO_OPPONENT, TO_RGB
from guise.core.recognition.crops import INNER_SIZE
from guise.core.render.refiner import BLOCK, GAINS, OUTPUT_UNITS, SIZE
from guise.training.refiner.batches import ATTRIBUTE_SIZES, Batches, Faces
from guise.training.refiner.networks import FeatureCritic, PixelCritic, RefinerNetwork
from guise.training.refiner.teachers import Teachers, cut, places_of
from guise.training.timed import for_training

Losses = dict[str, Tensor]
_BATCH = 8
_WEIGHTS = {
    "pixel critic": 1.5,
    "feature critic": 0.7,
    "classes": 0.2,
    "new person": 1.2,
    "old person": 1.5,  # hair, eyes and light would lead it back there
    "change": 4.0,
    "light": 3.0,  # like the colours, it is learnt from the real photo
    "colours": 24.0,
    "openings": 4.0,  # gaze and speech
    "mid-brow": 4.0,  # a bindi would convince the reader
}
_RATE, _CRITIC_RATE, _BETAS = 4e-4, 1.5e-3, (0.5, 0.99)
_WARMING_RATE, _OF_WARM_UP = 1e-3, 0.3
_STEEPEST = 10.0  # of the refiner's gradient; one wild step would switch its units off
_MEMORY = 0.995  # of the averaged weights, at each step
_NOISE = 0.008  # log units; hides JPEG's blocks, which only real faces have
_BROAD, _RECOGNISED, _SURE = 8, 3, 0.92  # pixels; faces of a batch; of a class, beyond which is a caricature
_SHOWS = torch.tensor([1.0, 6, 4])[:, None, None]  # a stain of colour, beside a change of lightness
_MID_BROW, _MARK = torch.tensor([39.5, 15, 1]), 7  # in the recogniser's crop; pixels
_TO_RGB, _TO_OPPONENT, _GAINS = (
    torch.tensor(each, dtype=torch.float32) for each in (TO_RGB, TO_OPPONENT, GAINS[:, None, None])
)


def _mixed(planes: Tensor, matrix: Tensor) -> Tensor:
    return (planes.permute(0, 2, 3, 1) @ matrix.T).permute(0, 3, 1, 2)


def _resized(planes: Tensor, factor: float) -> Tensor:
    return functional.interpolate(planes, scale_factor=factor, mode="bilinear")


def _over(values: Tensor, weights: Tensor) -> Tensor:
    return (values * weights).mean() / (weights.mean() + 1e-6)


def _mid_brow(faces: Faces) -> Tensor:
    x, y = (faces.crops[:, 1] @ _MID_BROW).T[..., None, None, None]
    return torch.exp(
        -((torch.arange(SIZE[0]) - x) ** 2 + (torch.arange(SIZE[1])[:, None] - y) ** 2) / _MARK**2
    )


def refined(network: nn.Module, faces: Faces) -> tuple[Tensor, Tensor]:
    """The log gains, and the pixels after them. These teach only lightness: a network that is to be convinced
    asks for stains of colour."""
    blocks, colours = network(faces.planes, faces.numbers).split([BLOCK**2, 2], 1)
    lightness = OUTPUT_UNITS[0] * functional.pixel_shuffle(blocks, BLOCK)
    colours = _resized(OUTPUT_UNITS[1] * colours, BLOCK)
    gains = torch.cat([lightness, colours], 1) * faces.region
    factors = _mixed(torch.cat([lightness, colours.detach()], 1) * faces.region, _TO_RGB).exp()
    return gains, ((faces.pixels + FLARE) * factors - FLARE).clamp(0, 255)


def _to_real(made: Faces, real: Faces) -> Tensor:
    """The log gains that would bring the real face back."""
    return _mixed(((real.pixels + FLARE) / (made.pixels + FLARE)).log(), _TO_OPPONENT) * made.region


def _in_one_hue(pixels: Tensor, faces: Faces) -> Tensor:
    """With the skin's mean colour throughout, or critics would judge by what they may not teach."""
    lightness, colours = _mixed((pixels + FLARE).log(), _TO_OPPONENT).split([1, 2], 1)
    hue = (colours.detach() * faces.region).sum((2, 3), keepdim=True) / faces.region.sum((2, 3), keepdim=True)
    return (lightness + _mixed(hue, _TO_RGB[:, 1:])).exp() - FLARE


def _for_critic(pixels: Tensor, faces: Faces) -> Tensor:
    """Like the first of the refiner's own planes."""
    colours = _mixed((pixels + FLARE).log(), _TO_OPPONENT)
    tone = (colours * faces.region).sum((2, 3), keepdim=True) / faces.region.sum((2, 3), keepdim=True)
    colours = colours - tone + _NOISE * torch.randn(colours.permute(0, 2, 3, 1).shape).permute(0, 3, 1, 2)
    lightness = colours[:, :1].contiguous()
    fine = lightness - _resized(_resized(lightness, 0.5), 2)
    planes = torch.cat([colours, fine], 1) * (_GAINS * faces.shown)
    return planes.contiguous(memory_format=torch.channels_last)


def _softplus(scores: Sequence[Tensor], where: Tensor, sign: int) -> Tensor:
    """The logistic loss, over the patches `where` a face is."""
    losses = [
        _over(functional.softplus(sign * each), _resized(where, each.shape[2] / where.shape[2]))
        for each in scores
    ]
    return torch.stack(losses).mean()


def _class_errors(logits: Sequence[Tensor], classes: Tensor) -> Tensor:
    errors = [
        functional.kl_div(
            each.log_softmax(1), _SURE * shares + (1 - _SURE) / shares.shape[1], reduction="batchmean"
        )
        for each, shares in zip(logits, classes.split(ATTRIBUTE_SIZES, 1), strict=True)
    ]
    return torch.stack(errors).sum()


class Duel(nn.Module):
    """`averaged` is the `refiner` with its recent weights averaged, which is steadier, and is what ships."""

    def __init__(self, batches: Batches) -> None:
        super().__init__()
        self._batches, self._teachers = batches, Teachers()
        real = batches.draw(8 * _BATCH)[1]
        features = self._teachers.read(cut(real.pixels, places_of(real.crops[:, 0], (CROP.side,) * 2)))[1]
        self.refiner, self.critics = RefinerNetwork(), nn.ModuleList([PixelCritic(), FeatureCritic(features)])
        for_training(self)
        self.averaged = copy.deepcopy(self.refiner).requires_grad_(False)
        self.warming = torch.optim.Adam(self.refiner.parameters(), _WARMING_RATE, fused=True)
        self.optimisers = [
            torch.optim.Adam(each.parameters(), rate, _BETAS, fused=True)
            for each, rate in ((self.refiner, _RATE), (self.critics, _CRITIC_RATE))
        ]

    def _judged(self, pixels: Tensor, faces: Faces) -> tuple[list[tuple[list[Tensor], Tensor]], Tensor]:
        """Each critic's scores with where they count, and the reader's errors."""
        pixels, places = _in_one_hue(pixels, faces), places_of(faces.crops[:, 0], (CROP.side,) * 2)
        logits, features = self._teachers.read(cut(pixels, places))
        return [
            (self.critics[0](_for_critic(pixels, faces), faces.classes), faces.region),
            (self.critics[1](features, faces.classes), cut(faces.region, places)),
        ], _class_errors(logits, faces.classes)

    def _likenesses(self, pixels: Tensor, made: Faces, real: Faces) -> Losses:
        """How far a few refined faces have left the new person, and come back towards the old one."""
        paired = (made.rows == real.rows).flatten()
        few = paired.argsort(descending=True, stable=True)[:_RECOGNISED]
        places = places_of(made.crops[few, 1], INNER_SIZE)
        known = self._teachers.templates(
            cut(torch.cat([made.pixels[few], real.pixels[few]]), places.tile(2, 1, 1, 1))
        )
        (before, old), after = known.chunk(2), self._teachers.templates(cut(pixels[few], places))
        return {
            "new person": 1 - (before * after).sum(1).mean(),
            "old person": (paired[few] * ((after - before) * old).sum(1)).mean(),
        }

    def warm_up(self) -> Losses:
        """A step towards the real face. That only blurs, but it teaches faces far sooner than a critic."""
        made, real = self._batches.draw(_BATCH, paired=True)
        loss = functional.l1_loss(refined(self.refiner, made)[0], _to_real(made, real)) / made.region.mean()
        self.zero_grad()
        loss.backward()
        self.warming.step()
        return {"pixels": loss}

    def begin(self) -> None:
        """End the warm-up: keep the features that it taught, and little of its blur."""
        with torch.no_grad():
            for weights in self.refiner.last.parameters():
                weights.mul_(_OF_WARM_UP)
        self.averaged.load_state_dict(self.refiner.state_dict())

    def step(self) -> Losses:
        """The refiner and the critics learn from one pass."""
        made, real = self._batches.draw(_BATCH)
        gains, pixels = refined(self.refiner, made)
        with parametrize.cached():
            (of_made, errors), (of_real, _) = self._judged(pixels, made), self._judged(real.pixels, real)
        sizes, share = (gains**2 * _SHOWS).sum(1, keepdim=True), made.region.mean()
        misses = (gains - _to_real(made, real)) * (made.rows == real.rows)
        losses = {
            "pixel critic": _softplus(*of_made[0], -1),
            "feature critic": _softplus(*of_made[1], -1),
            "classes": errors,
            **self._likenesses(pixels, made, real),
            "change": sizes.mean() / share,
            "light": functional.avg_pool2d(misses, _BROAD)[:, 0].abs().mean() / share,
            "colours": misses[:, 1:].abs().mean() / share,
            "openings": _over(sizes, (made.region - made.painted).clamp(min=0)),
            "mid-brow": _over(sizes, _mid_brow(made)),
        }
        doubts = [_softplus(*new, 1) + _softplus(*old, -1) for new, old in zip(of_made, of_real, strict=True)]
        self.zero_grad()
        whole = torch.stack([_WEIGHTS[name] * loss for name, loss in losses.items()]).sum()
        whole.backward(inputs=[*self.refiner.parameters()], retain_graph=True)
        torch.stack(doubts).sum().backward(inputs=[*self.critics.parameters()])
        losses["slope"] = nn.utils.clip_grad_norm_(self.refiner.parameters(), _STEEPEST)
        for optimiser in self.optimisers:
            optimiser.step()
        with torch.no_grad():
            torch._foreach_lerp_([*self.averaged.parameters()], [*self.refiner.parameters()], 1 - _MEMORY)
        return losses | {"pixel critic's own": doubts[0], "feature critic's own": doubts[1]}
