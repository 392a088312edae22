"""Drawn spectacles. CelebAMask-HQ has few, and labels frame and lens as one."""

import torch
from torch import Tensor

from guise.training.distortions import chance, clouds, coordinates, uniform


def draw_spectacles(
    pictures: Tensor, eyes: Tensor, worn: Tensor, head: Tensor
) -> tuple[Tensor, Tensor, Tensor]:
    """The pictures with spectacles, where these are opaque, and where they are clear lens.

    `eyes` (N, 2, 2) is in `coordinates`, left first. `worn` is 1 where spectacles may show, and `head`
    where their arms may. Lengths below are in eye distances, and set by eye.
    """
    count, side = len(pictures), pictures.shape[-1]
    (middle_x, middle_y), (dx, dy) = (
        v[..., None, None].split(1, 1) for v in (eyes.mean(1), eyes[:, 1] - eyes[:, 0])
    )
    x, y = coordinates(side)
    x, y, squared = x - middle_x, y - middle_y, (dx**2 + dy**2).clamp(min=0.01)
    across = ((x * dx + y * dy) / squared + uniform(count, -0.07, 0.07)).abs()
    down = (y * dx - x * dy) / squared - uniform(count, -0.02, 0.14)
    pixels = squared.sqrt() * side / 2

    def inside(depth: Tensor) -> Tensor:
        return (depth * pixels + 0.5).clamp(0, 1)

    dark = chance(count, 0.22)
    half_width, half_height = uniform(count, 0.36, 0.49), uniform(count, 0.19, 0.38) + 0.06 * dark
    outward, power = across - half_width - uniform(count, 0.09, 0.14), uniform(count, 2, 4.5)
    u = outward / half_width * (1 + uniform(count, 0, 0.6) * down.clamp(-0.5, 0.5))
    v = (down + uniform(count, -0.1, 0.12) * outward) / half_height
    radius = (u.abs() ** power + v.abs() ** power + 1e-9) ** (1 / power)
    depth = (1 - radius) / radius * torch.hypot(u * half_width, v * half_height).clamp(min=1e-3)
    thick = uniform(count, -4.1, -2.2).exp()
    rim_width = thick * (1 - uniform(count, 0, 0.5) * (8 * down).sigmoid())
    rimless = chance(count, 0.15) * (down > 0)
    lens = inside(depth) * worn
    rim = (inside(depth + rim_width) - inside(depth)) * (1 - 0.85 * rimless)
    level = down + half_height * uniform(count, 0.2, 0.65)
    bridge = inside(thick / 2 - (level - 2 * across**2).abs()) * (outward < 0) * (across < 0.25)
    arms = inside(thick * 0.6 - (level + uniform(count, -0.25, 0.35) * (outward - half_width)).abs()) * (
        outward > 0
    )
    frame = torch.maximum(rim, torch.maximum(bridge, arms * head) * (1 - lens)) * worn

    tint = torch.lerp(uniform(count, 0.78, 1.03), uniform(count, 0, 0.13), dark) * uniform(
        count, 0.95, 1.05, 3
    )
    glare = (clouds(count, 16, side) - uniform(count, 0.3, 2.5)).clamp(0, 1) * uniform(count, 0, 0.5)
    glass = pictures * tint + (glare + uniform(count, 0, 0.1)) * uniform(count, 0.6, 1, 3)
    pictures = torch.lerp(pictures, glass, lens) * (1 - uniform(count, 0, 0.35) * frame.roll(3, 2) * head)
    metal = uniform(count, 0.25, 0.9) * (1 - uniform(count, 0, 0.25) * torch.arange(3.0).view(1, 3, 1, 1))
    colour = torch.lerp(uniform(count, 0, 0.14) + uniform(count, 0, 0.04, 3), metal, chance(count, 0.45))
    colour = torch.lerp(colour, uniform(count, 0, 0.7, 3), chance(count, 0.12))
    shine = uniform(count, 0, 0.4) * clouds(count, 40, side)
    pictures = torch.lerp(pictures, colour * (1 + shine) + (shine - 0.25).clamp(min=0), frame)
    opaque = torch.maximum(frame, lens * dark) > 0.4
    return pictures.clamp(0, 1), opaque, (lens > 0.5) & ~opaque
