"""Rebuilds the painter and the detailer in models/: `python -m training.painter --reader WEIGHTS`.

It needs the face model, and a GPU to be of any use.
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file
from torch import nn

from guise.core.detection.attributes import AttributeReader
from guise.core.detection.parser import FaceParser
from guise.core.geometry.reference import CELLS, FINE, HEIGHT, WIDTH
from guise.core.mmda.model import FaceModel
from guise.core.mmda.steering import STEERING_FILE, load_steering
from guise.core.mmda.storage import load_face_model
from guise.core.model_files import shipped
from guise.core.render import painter
from guise.training.export import save_network
from guise.training.face_sets import data_parser, load_face_set
from guise.training.fairface import load_portraits
from guise.training.painter_batches import Batches
from guise.training.painter_examples import Example, chances_of, columns_of, example_of, views_of
from guise.training.painter_fit import PainterLosses, fit_detailer, fit_painter
from guise.training.reader_network import reader
from guise.training.sources import Source, load_sources

_TURNED = 700  # photos of LFW; the other sets hardly have a turned head
_BATCH, _TILES = 32, 64
_DETAILER_SHARE = 0.07  # of the time


def photographs(data: Path, cache: Path) -> list[Source]:
    """The real ones to learn from."""
    lfw = load_face_set(data, "lfw", cache).split("train")
    turn = np.abs(lfw.landmarks[:, 234, 2] - lfw.landmarks[:, 454, 2])
    sources = [
        Source(Path(lfw.files[row]), lfw.landmarks[row].astype(float)) for row in np.argsort(-turn)[:_TURNED]
    ]
    return sources + [Source(each.path, each.landmarks) for each in load_portraits(data, "model", cache)]


def _examples(sources: Sequence[Source], model: FaceModel) -> list[Example]:
    networks = FaceParser(), AttributeReader()
    views = (
        view for n, source in enumerate(sources) for view in views_of(source.pixels, source.landmarks, n)
    )
    return [example for view in views if (example := example_of(*view, model, *networks))]


def export(network: nn.Module, detailer: nn.Module, folder: Path) -> None:
    """Write both as files that Guise runs."""
    sizes = (5, HEIGHT, WIDTH), (painter.NOISES, *CELLS), (painter.CONDITIONS, 1, 1)
    save_network(
        network, [torch.randn(1, *size) / 2 for size in sizes], folder / painter.PAINTER_FILE, "painter"
    )
    planes = torch.randn(1, 4 + FINE**2 + painter.NOISES, 64, 64) / 2
    save_network(detailer, [planes], folder / painter.DETAILER_FILE, "detailer")


def main() -> None:
    parser = data_parser(__doc__)
    parser.add_argument("--reader", type=Path, required=True, help="the attribute reader's torch weights")
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--device", default="cuda")
    args = parser.parse_args()
    model, judge = load_face_model(), reader()
    judge.load_state_dict(load_file(args.reader))
    synthetic = _examples(load_sources(args.data / "synthetic", args.cache), model)
    real = _examples(photographs(args.data, args.cache), model)
    sharp = columns_of([example for example in synthetic if example.band is not None])
    seconds = _DETAILER_SHARE * args.seconds
    detailer = fit_detailer(sharp, args.device, _TILES, seconds, args.cache / "detailer.pt")
    batches = Batches(
        columns_of(synthetic + real),
        chances_of(synthetic, real),
        model,
        load_steering(shipped(STEERING_FILE)).slopes,
        args.device,
    )
    losses = PainterLosses(batches, model.basis, judge)
    network = fit_painter(losses, args.device, _BATCH, args.seconds - seconds, args.cache / "painter.pt")
    export(network, detailer, Path("models"))


if __name__ == "__main__":
    main()
