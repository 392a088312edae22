"""Rebuilds models/face-accents.safetensors: `python -m training.accents`."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from core.analysis.analysis import Study, analyse
from core.faces.detect import face_from_mesh
from core.mmda.accents import Accents, save_accents
from core.mmda.model import FaceModel
from core.pipeline import ACCENTS_FILE, load_face_model
from core.recipe import ATTRIBUTES
from training.accent_critic import BACKBONES, Backbone, Critic
from training.accent_examples import Example, accented, example_of, framed, stacked
from training.accent_layers import Layers
from training.face_sets import data_parser
from training.fairface import Portrait, load_portraits

_STEPS, _BATCH = 760, 6
_RATE, _DECAY = 0.13, 0.03  # the decay keeps weights that the critic does not ask for near zero
_MASKED_FACES = 1800  # that a critic of masked faces learns from
_EXAMPLE_FACES = 60  # for each combination of classes, at most; each is edited twice
_KEPT_WEIGHT = 0.6  # of an attribute that should stay, beside one that is edited
_REPORT_EVERY = 40  # steps


def by_cell(portraits: list[Portrait]) -> list[list[Portrait]]:
    """The fully labelled faces, by their combination of classes."""
    cells = defaultdict(list)
    for portrait in portraits:
        if all(portrait.labels.values()):
            cells[tuple(portrait.labels.values())].append(portrait)
    return list(cells.values())


def clear_faces(portraits: list[Portrait], model: FaceModel) -> list[Study]:
    """The sharper of those that face the camera, in full view and without spectacles."""
    studies = []
    for portrait in portraits:
        pixels = portrait.pixels
        study = analyse(pixels, face_from_mesh(pixels, portrait.landmarks, 1.0), model).study
        plain = study is not None and study.gist.odds < -3 and abs(study.sample.pose.yaw) < 0.3
        if study and plain and np.average(study.visible, weights=model.basis.zones.face) > 0.85:
            studies.append(study)
    return sorted(studies, key=lambda study: study.gist.look.sharpness)[len(studies) * 3 // 10 :]


def critic_of(
    backbone: Backbone, portraits: list[Portrait], model: FaceModel, cache: Path, *, masked: bool
) -> Critic:
    portraits = portraits[:_MASKED_FACES] if masked else portraits
    stored = cache / f"critic-{backbone.name}-{'masked' if masked else 'whole'}.npy"
    if not stored.exists():
        views = (framed(each.pixels, each.landmarks, masked=masked) for each in portraits)
        pictures = np.array([picture * shown[..., None] for picture, _, shown in views])
        np.save(stored, backbone.features_of(pictures))
    labels = [
        [model.classes[key].index(name) if (name := each.labels[key]) else -1 for key in ATTRIBUTES]
        for each in portraits
    ]
    return Critic.fit(np.load(stored), np.array(labels))


def fit(
    layers: Layers, examples: list[Example], critics: dict[Backbone, dict[bool, Critic]], steps: int
) -> Iterator[Accents]:
    """Make the examples read as their wanted classes, and yield the accents now and then, and at the end.

    Each backbone has a critic for masked pictures and one for whole ones.
    """
    torch.manual_seed(0)
    order = np.resize(np.random.default_rng(0).permutation(len(examples)), (steps, _BATCH))
    optimiser = torch.optim.AdamW(layers.parameters(), _RATE, betas=(0.9, 0.99), weight_decay=_DECAY)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, steps)
    losses = []
    for step, numbers in enumerate(order, 1):
        batch = [examples[number] for number in numbers]
        pictures = accented(batch, *layers(stacked(batch, "amounts")))
        wanted, weights = stacked(batch, "wanted").long(), stacked(batch, "edited").clamp(min=_KEPT_WEIGHT)
        loss = torch.zeros(())
        for backbone, views in critics.items():
            rows = backbone.features(pictures)
            for masked, critic in views.items():
                mine = (stacked(batch, "masked") == masked)[:, None]
                loss = loss + backbone.weight * critic.loss(rows, wanted, weights * mine)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
        losses.append(loss.item() / _BATCH)
        if step % _REPORT_EVERY == 0 or step == steps:
            print(f"step {step}: loss {np.mean(losses[-_REPORT_EVERY:]):.3f}", flush=True)
            yield layers.accents()


def main() -> None:
    parser = data_parser(__doc__)
    parser.add_argument("--steps", type=int, default=_STEPS)
    parser.add_argument("--output", type=Path, default=Path("models") / ACCENTS_FILE)
    args = parser.parse_args()
    model, portraits = (
        replace(load_face_model(), accents=None),
        load_portraits(args.data, "model", args.cache),
    )
    critics = {
        backbone: {
            masked: critic_of(backbone, portraits, model, args.cache, masked=masked)
            for masked in (True, False)
        }
        for backbone in BACKBONES
    }
    subjects = 2 * [portrait for cell in by_cell(portraits) for portrait in cell[-_EXAMPLE_FACES:]]
    examples = [each for seed, face in enumerate(subjects) if (each := example_of(face, model, seed))]
    for accents in fit(Layers(model, clear_faces(portraits, model)), examples, critics, args.steps):
        save_accents(accents, args.output)


if __name__ == "__main__":
    main()
