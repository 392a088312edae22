"""Things to put in front of a face: drawn hands, microphones and masks, and cut-outs of photos.

Each function gives RGBA sprites (N, 4, SIDE, SIDE). Lengths are in `distortions.coordinates`, and set by eye.
"""

import torch
from torch import Tensor
from torch.nn import functional as F

from guise.training.distortions import blur, chance, clouds, coordinates, jitter, uniform, warp

SIDE = 192
# A finger's knuckle (x, y), its lean from upright in radians, and its length.
_FINGERS = (
    (-0.2, -0.08, -0.2, 0.58),
    (-0.06, -0.12, -0.05, 0.64),
    (0.08, -0.09, 0.1, 0.6),
    (0.2, -0.02, 0.3, 0.48),
)
_THUMB = (-0.12, 0.4, -1.0, 0.62)
_BONES = (0.45, 0.3, 0.25)  # of a finger's length

Capsule = tuple[Tensor, Tensor, Tensor]
"""Two ends (N, 3, 1, 1), with z towards the camera, and a radius."""


def _point(count: int, x: Tensor | float, y: Tensor | float, z: Tensor | float = 0) -> Tensor:
    zero = torch.zeros(count, 1, 1, 1)
    return torch.cat([zero + x, zero + y, zero + z], 1)


def _surface(capsule: Capsule) -> tuple[Tensor, Tensor]:
    """A capsule's height at each pixel, and how far inside its outline the pixel lies."""
    start, end, radius = capsule
    x, y = coordinates(SIDE)
    x, y, (dx, dy, dz) = x - start[:, :1], y - start[:, 1:2], (end - start).split(1, 1)
    along = ((x * dx + y * dy) / (dx**2 + dy**2 + 1e-6)).clamp(0, 1)
    distance = torch.hypot(x - along * dx, y - along * dy)
    height = start[:, 2:] + along * dz + (radius**2 - distance**2).clamp(min=0).sqrt()
    return height - 8 * (distance - radius).clamp(min=0), radius - distance


def _solid(capsules: list[Capsule], blend: float = 0.015) -> tuple[Tensor, Tensor]:
    """The shading and the alpha of capsules melted together, under a random light."""
    heights, insides = (torch.cat(parts, 1) for parts in zip(*map(_surface, capsules), strict=True))
    height, count = blend * (heights / blend).logsumexp(1, keepdim=True), len(heights)
    down, across = torch.gradient(height, spacing=2 / SIDE, dim=(2, 3))
    normal = F.normalize(torch.cat([-across, -down, torch.ones_like(down)], 1), dim=1)
    light = F.normalize(_point(count, uniform(count, -1, 1), uniform(count, -1, 0.4), 1), dim=1)
    lit = (normal * light).sum(1, keepdim=True).clamp(min=0)
    hollows = (blur(height, uniform(count, 2, 5)) - height).clamp(0, 0.04) * uniform(count, 2, 12)
    shading = (1.1 - uniform(count, 0.25, 0.8) * (1 - lit) + uniform(count, 0, 0.2) * lit**12) * (1 - hollows)
    return shading, (insides.amax(1, keepdim=True) * SIDE / 2 + 0.5).clamp(0, 1)


def hands(count: int) -> Tensor:
    """Open, pointing and clenched, from any side, with a forearm. To be multiplied by a skin tone."""
    spread, grip, girth = uniform(count, -0.2, 1.2), uniform(count, 0, 1.2) ** 2, uniform(count, 0.06, 0.085)
    wrist = _point(count, 0, 0.48)
    capsules = [(wrist, _point(count, uniform(count, -0.2, 0.2), 1.6), girth * 2.5)]
    nails = []
    for x, y, lean, length in (*_FINGERS, _THUMB):
        joint, angle = _point(count, x, y), lean * spread + uniform(count, -0.07, 0.07)
        curl = torch.lerp(grip, uniform(count, 0, 1.4), chance(count, 0.25))
        if (x, y, lean, length) == _THUMB:
            angle, curl = lean * uniform(count, 0.3, 1.1), curl / 3
        capsules.append((wrist + _point(count, x / 2.5, -0.05), joint, girth * 1.45))
        for number, bone in enumerate(_BONES, 1):
            bend = curl * number
            tip = joint + length * bone * _point(
                count, angle.sin() * bend.cos(), -angle.cos() * bend.cos(), bend.sin()
            )
            capsules.append((joint, tip, girth * (1.1 - 0.09 * number)))
            joint = tip
        nails.append(joint)
    yaw = uniform(count, -1.1, 1.1) + torch.pi * chance(count, 0.5)

    def turned(point: Tensor) -> Tensor:
        x, y, z = point.split(1, 1)
        return torch.cat([x * yaw.cos() + z * yaw.sin(), y, z * yaw.cos() - x * yaw.sin()], 1)

    shading, alpha = _solid([(turned(start), turned(end), radius) for start, end, radius in capsules])
    tips = torch.cat([_surface((turned(tip), turned(tip), girth * 0.6))[1] for tip in nails], 1)
    nail = (tips.amax(1, keepdim=True) > 0) * chance(count, 0.5) * uniform(count, 0, 0.3)
    creases = F.interpolate(torch.randn(count, 1, 96, 20), SIDE, mode="bilinear").clamp(max=-0.8) + 0.8
    mottling = (
        0.05 * clouds(count, 14, SIDE) + 0.015 * clouds(count, 8, SIDE, 3) + 0.03 * clouds(count, 96, SIDE)
    )
    shading = shading * (1 + nail + uniform(count, 0, 1.3) * mottling + uniform(count, 0, 0.15) * creases)
    # Light scatters inside skin, so its shadows are redder.
    redness = 1 + uniform(count, 0, 0.6) * _point(count, -0.3, 0.2, 0.35)
    return torch.cat([shading.clamp(min=0.05) ** redness, alpha], 1)


def _paint(count: int, dark: float) -> Tensor:
    """Colours, of which the share `dark` are nearly black."""
    colour = torch.lerp(uniform(count, 0.1, 1), uniform(count, 0, 1, 3), uniform(count, 0, 1))
    return colour * (1 - 0.85 * chance(count, dark))


def _wire_mesh(count: int, x: Tensor, y: Tensor) -> Tensor:
    """Bright wires and dark holes on a ball, where `x` and `y` go from -1 to 1."""
    turn, pitch = uniform(count, 0, 3.2), uniform(count, 2.2, 3.6).exp()
    ways = (x * turn.cos() + y * turn.sin(), y * turn.cos() - x * turn.sin())
    one, other = ((pitch * way.clamp(-1, 1).asin()).sin() for way in ways)
    return 1 + uniform(count, 0.2, 0.9) * (torch.maximum(one, other) - 0.4)


def microphones(count: int) -> Tensor:
    """A ball of wire mesh with a ring around it, or a foam head with a logo, on a handle or a thin stalk."""
    radius, top = uniform(count, 0.08, 0.28), _point(count, 0, -0.3)
    head = (top, top + _point(count, 0, uniform(count, 0, 0.3) * chance(count, 0.5)), radius)
    shading, alpha = _solid([head, (top, _point(count, 0, 1.6), radius * uniform(count, 0.15, 0.75))])
    x, y = ((line - top[:, axis, None]) / radius for axis, line in enumerate(coordinates(SIDE)))
    ring = (y + uniform(count, 0, 0.4) * x**2 - uniform(count, -0.1, 0.5)).abs() < uniform(count, 0, 0.14)
    metal = torch.lerp(_wire_mesh(count, x, y), uniform(count, 0.2, 1.5), ring.float())
    # Metal mirrors the lamps, and the face beside it.
    metal = metal * uniform(count, 0.15, 0.9) * (0.25 * clouds(count, 14, SIDE)).exp()
    metal = metal * (1 + uniform(count, -0.06, 0.25) * _point(count, 1, 0, -1))
    logo = (clouds(count, 40, SIDE) > 0.3) * (y.abs() < 0.35) * chance(count, 0.35)
    foam = torch.lerp(_paint(count, 0.6), _paint(count, 0), logo)
    foam = foam * (1 + uniform(count, 0, 0.2) * clouds(count, 110, SIDE))
    on_head = (_surface(head)[1] > 0).float()
    colours = torch.lerp(_paint(count, 0.7), torch.lerp(foam, metal, chance(count, 0.6)), on_head)
    return torch.cat([colours * shading, alpha], 1)


def _outline(count: int, half_width: Tensor, half_height: Tensor, ragged: Tensor) -> Tensor:
    """Alpha of shapes between an ellipse and a box."""
    x, y = coordinates(SIDE)
    power = uniform(count, 0.6, 2).exp()
    radius = ((x / half_width).abs() ** power + (y / half_height).abs() ** power) ** (1 / power)
    return ((1 - radius + ragged * clouds(count, 7, SIDE)) * 40).clamp(0, 1) * (
        torch.maximum(x.abs(), y.abs()) < 0.98
    )


def cut_outs(photos: Tensor, count: int) -> Tensor:
    """Pieces of `photos` (N, 3, side, side) uint8, some plain like a cup, a card or a phone."""
    texture = warp(photos[torch.randint(len(photos), (count,))] / 255, jitter(count, 3.1, 0.5, 0.3), SIDE)
    plain = _paint(count, 0.25) * (1 + 0.1 * clouds(count, 4, SIDE))
    texture = torch.lerp(texture, plain, chance(count, 0.4) * uniform(count, 0.7, 1))
    ragged = uniform(count, 0, 0.25) * chance(count, 0.5)
    return torch.cat(
        [texture, _outline(count, uniform(count, 0.08, 0.5), uniform(count, 0.2, 0.7), ragged)], 1
    )


def masks(photos: Tensor, count: int) -> Tensor:
    """Pleated or printed cloth, the size of the lower half of a face in the parser's crop."""
    x, y = coordinates(SIDE)
    folds = (y - uniform(count, 0, 0.6) * x**2 + 0.02 * clouds(count, 6, SIDE)) * uniform(count, 15, 50)
    cloth = torch.lerp(_paint(count, 0.3), cut_outs(photos, count)[:, :3], chance(count, 0.2))
    cloth = cloth * (1 + uniform(count, 0, 0.12) * folds.sin() + 0.07 * clouds(count, 7, SIDE) - 0.7 * x**2)
    alpha = _outline(count, uniform(count, 0.44, 0.55), uniform(count, 0.33, 0.42), uniform(count, 0, 0.06))
    return torch.cat([cloth, alpha], 1)
