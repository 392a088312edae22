from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from core.faces.detect import find_faces
from core.pipeline import analyse, load_face_model
from training import accents
from training.accent_critic import Backbone, Critic
from training.accent_examples import accented, example_of, stacked
from training.accent_layers import Layers, tempered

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


def test_training_moves_only_the_wanted_classes_and_pleases_the_critic(model, sitter, layers):
    def features(pictures):
        return torch.nn.functional.adaptive_avg_pool2d(pictures, 6).flatten(1)

    random, example = np.random.default_rng(0), example_of(sitter, model, 1)
    rows = random.normal(128, 3, (48, 108)).astype(np.float32)
    critic = Critic.fit(rows, np.arange(48)[:, None] % (2, 4, 3))

    def loss():
        torch.manual_seed(1)
        batch = [example] * 8
        seen = features(accented(batch, *layers(stacked(batch, "amounts"))))
        return critic.loss(seen, stacked(batch, "wanted").long(), torch.ones(8, 3)).item()

    before = loss()
    (learnt,) = accents.fit(layers, [example], {Backbone("pooled", features, 1): {False: critic}}, 8)
    assert loss() < before
    assert (learnt.shapes.any(axis=(1, 2)) == (example.amounts > 0)).all()


def test_a_critic_learns_each_attribute_only_from_the_faces_that_have_its_label():
    labels = np.array([[0, 1], [1, 0], [-1, 0], [1, -1]] * 20)
    rows = np.float32(np.where(labels < 0, 0.5, labels))
    critic = Critic.fit(rows, labels)
    assert [probe.shape[1] for probe in critic.probes] == [2, 2]
    right, wrong = (
        critic.loss(torch.tensor(rows[:2]), torch.tensor(wanted), torch.ones(2, 2))
        for wanted in (labels[:2], 1 - labels[:2])
    )
    assert right < wrong


@torch.no_grad()
def test_no_race_can_learn_a_mark_between_the_brows(model, layers):
    for weights in layers.weights:
        weights.fill_(1)
    names = [name for names in model.classes.values() for name in names]
    x, y = model.basis.reference.shape[9, :2].astype(int)
    marked = layers.accents().textures[:, : y + 4, x - 5 : x + 6].any(axis=(1, 2, 3))
    assert list(marked) == [name not in model.classes["race"] for name in names]


def test_tempering_weakens_only_colour_that_is_too_strong():
    textures = np.random.default_rng(0).normal(size=(2, 8, 8, 3)).astype(np.float32)
    textures[1] *= 0.001
    strong, faint = tempered(textures)
    assert np.abs(strong).mean(axis=(0, 1))[1:] == pytest.approx([0.01, 0.014])
    assert (strong[..., 0] == textures[0, ..., 0]).all()
    assert (faint == textures[1]).all()


def test_the_shipped_accents_have_no_more_colour_than_skin():
    textures = load_face_model().accents.textures
    assert tempered(textures) == pytest.approx(textures, abs=1e-3)
