"""The face parser on portraits that it never saw: `python -m benchmarks.parser DATA`."""

import argparse
from pathlib import Path

import cv2
import numpy as np
import torch

from benchmarks.reader import milliseconds
from benchmarks.tables import markdown, rate
from guise.core.detection.parser import CROP, IN_FRONT, FaceParser, Part
from guise.core.domain.arrays import Array
from guise.core.geometry.reference import fill
from guise.core.geometry.topology import OVAL
from guise.training.distortions import warp
from guise.training.fairface import Portrait, load_portraits
from guise.training.head_sets import faceless_photos, lower_face, masked_heads
from guise.training.parser_scenes import Heads, Scenes, label_of
from guise.training.real_hands import HAND_CORE, hand_mask, press_hands

_ROUNDS = 4  # scenes made from each portrait
_MUCH = 0.1  # of the lower face


def _scores(parser: FaceParser, crops: torch.Tensor, labels: torch.Tensor) -> list[str]:
    """Each part's intersection over union, and the share of face taken to be in front."""
    pictures = (255 * crops).round().byte().permute(0, 2, 3, 1).numpy()
    found = np.stack([parser.shares(crop).argmax(axis=0) for crop in pictures])
    allowed, cells = labels.numpy()[:, 0], []
    for part in Part:
        sure, wrong = allowed == label_of(part), (found == part) & (allowed & label_of(part) == 0)
        cells.append(f"{(found[sure] == part).sum() / (sure.sum() + wrong.sum()):.0%}")
    showing = np.isin(allowed, (label_of(Part.FACE), label_of(Part.LENS)))
    return [*cells, f"{np.isin(found[showing], IN_FRONT).mean():.1%}"]


def _hidden(parser: FaceParser, portrait: Portrait) -> float:
    """The share of the lower face called hair, hat or occluder. Some of it truly is."""
    pixels = portrait.pixels
    parsing = parser.parse(pixels, portrait.landmarks)
    share: Array = parsing.in_picture(Part.HAIR, Part.HAT, Part.OCCLUDER, size=(len(pixels), len(pixels)))
    return float(share[lower_face(portrait.landmarks, len(pixels)) > 0].mean())


def _on_hands(parser: FaceParser, portrait: Portrait, hands: Array) -> Array:
    """Whether each pixel of a hand before the face is called something in front."""
    pixels, mesh = portrait.pixels, portrait.landmarks
    size = pixels.shape[1], len(pixels)
    share = parser.parse(pixels, mesh).in_picture(Part.OCCLUDER, size=size)
    face = fill([mesh[OVAL]], size) > 0.5
    return share[face & hand_mask(hands, pixels.shape, HAND_CORE)] > 0.5


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("data", type=Path)
    arguments.add_argument("--cache", type=Path, default=Path(".cache"))
    options = arguments.parse_args()
    torch.manual_seed(0)
    cv2.setNumThreads(1)
    parser = FaceParser()
    heads = Heads(*map(torch.tensor, masked_heads(options.data, test=True)))
    plain = warp(heads.pictures / 255, heads.to_picture, CROP.side)
    labels = warp(heads.labels.float(), heads.to_picture, CROP.side, "nearest").byte()
    scenes = Scenes(torch.tensor(faceless_photos(options.data, test=True)), 64)
    drawn = [
        scenes.draw(heads, chosen, CROP.side) for chosen in torch.arange(len(plain)).repeat(_ROUNDS).split(16)
    ]
    columns = _scores(parser, plain, labels), _scores(parser, *map(torch.cat, zip(*drawn, strict=True)))
    names = [*(part.name.lower() for part in Part), "face taken to be in front"]
    header = [f"{len(plain)} portraits", "as published", "hidden in part and degraded"]
    print(markdown(header, zip(names, *columns, strict=True)))

    portraits = load_portraits(options.data, "test", options.cache)
    hidden, races = np.array([_hidden(parser, p) for p in portraits]), np.array([p.race for p in portraits])
    rows = [
        (race, f"{hidden[races == race].mean():.1%}", rate(hidden[races == race] > _MUCH))
        for race in np.unique(races)
    ]
    print(markdown(["FairFace's race", "lower face called hidden", f"faces with over {_MUCH:.0%}"], rows))
    hands = [_on_hands(parser, *each) for each in press_hands(options.data, options.cache, "test")]
    count, found = sum(len(each) > 0 for each in hands), np.concatenate(hands).mean()
    print(f"Of real hands before {count} faces, {found:.0%} is found.")
    print(f"{milliseconds(parser.parse, portraits[0]):.1f} ms a face")


if __name__ == "__main__":
    main()
