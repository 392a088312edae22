from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from core.faces.detect import find_faces
from core.pipeline import analyse, load_face_model
from training import accents
from training.accent_critic import Critic
from training.accent_examples import accented, example_of, stacked
from training.accent_layers import Layers

LABELS = {"gender": "female", "race": "white", "age": "middle"}


@pytest.fixture(scope="module")
def model():
    return replace(load_face_model(), accents=None)


@pytest.fixture(scope="module")
def sitter(portrait):
    pixels = np.ascontiguousarray(portrait[40:200, 145:305])
    (face,) = find_faces(pixels)
    return SimpleNamespace(pixels=pixels, landmarks=face.landmarks, labels=LABELS, face=face)


@pytest.fixture
def layers(model, sitter):
    random = np.random.default_rng(0)
    noisy = np.clip(sitter.pixels * random.normal(1, 0.1, (6, *sitter.pixels.shape)), 0, 255).astype(np.uint8)
    return Layers(model, [analyse(pixels, sitter.face, model).study for pixels in noisy])


@torch.no_grad()
def test_torch_adds_an_accent_as_the_renderer_does(model, sitter, layers, monkeypatch):
    for name in ("_SLIP", "_ZOOM", "_PAN"):
        monkeypatch.setattr(f"training.accent_examples.{name}", 0)
    layers.weights[2].normal_(0, 1.5, generator=torch.Generator().manual_seed(0))
    bare = example_of(sitter, model, 1)
    rendered = example_of(sitter, replace(model, accents=layers.accents()), 1).picture.astype(float)
    (imitated,) = accented([bare], *layers(stacked([bare], "amounts"))).permute(0, 2, 3, 1).numpy()
    changes = [((picture - bare.picture) * bare.skin[..., None]).ravel() for picture in (rendered, imitated)]
    assert np.corrcoef(changes)[0, 1] > 0.5  # not 1: the renderer also holds lids, lips and outline


def test_training_moves_only_the_wanted_classes_and_pleases_the_critic(model, sitter, layers, monkeypatch):
    def features(pictures):
        return torch.nn.functional.adaptive_avg_pool2d(pictures, 6).flatten(1)

    monkeypatch.setattr(accents, "features", features)
    random, example = np.random.default_rng(0), example_of(sitter, model, 1)
    rows = random.normal(128, 3, (48, 108)).astype(np.float32)
    critic = Critic.fit(rows, np.arange(48)[:, None] % (2, 4, 3))

    def loss():
        torch.manual_seed(1)
        batch = [example] * 8
        seen = features(accented(batch, *layers(stacked(batch, "amounts"))))
        return critic.loss(seen, stacked(batch, "wanted").long(), torch.ones(8, 3)).item()

    before = loss()
    learnt = accents.fit(layers, [example], {False: critic}, 8)
    assert loss() < before
    assert (learnt.shapes.any(axis=(1, 2)) == (example.amounts > 0)).all()
