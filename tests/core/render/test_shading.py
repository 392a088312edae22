from dataclasses import replace

import numpy as np
import pytest

from guise.core.caching import forget_faces
from guise.core.domain.recipe import Recipe
from guise.core.protect.pipeline import analyse, render
from guise.core.render.shading import Shading, load_shading
from guise.training.shading import Seen, fit_shading
from tests.loaded import MODELS, analysed

_BESIDE_THE_NOSE = np.s_[120:150, 82:92], np.s_[120:150, 100:110]


@pytest.mark.parametrize("side", [-1, 1])
def test_the_nose_is_darker_on_the_side_away_from_the_light(portrait2, side, monkeypatch):
    analysis = analysed(portrait2)
    left, _, width, _ = analysis.face.box
    across = np.clip((np.arange(portrait2.shape[1]) - left) / width, 0, 1)
    lit = (portrait2 * np.exp(-1.2 * (across if side > 0 else 1 - across))[:, None]).astype(np.uint8)

    def painted():
        forget_faces()
        return render(lit, [analyse(lit, analysis.face, MODELS)], [Recipe(seed=1)])

    # One alignment serves both: a second fit of the mesh could differ by as much as the shading does.
    alignment = analysed(shaded := painted()).fit.alignment

    def step(result):
        canvas = np.log(alignment.flatten(result)[..., 1] + 16.0)
        return side * np.subtract(*(canvas[each].mean() for each in _BESIDE_THE_NOSE))

    monkeypatch.setattr(Shading, "on", lambda *_: 0)
    assert step(shaded) > step(painted()) + 0.015


def test_a_fit_finds_what_a_light_does_and_not_what_a_smile_does(portrait2, tmp_path):
    random, sample = np.random.default_rng(0), analysed(portrait2).fit.sample
    slope = np.ones((32, 1)) * np.linspace(-1, 1, 24)
    shadow, fold = np.zeros((2, 128, 96, 3))
    shadow[60:80, 40:48], shadow[60:80, 48:56], fold[90:100] = 0.2, -0.2, 0.3
    classes = {"gender": np.eye(2)[0], "race": np.eye(4)[0], "age": np.eye(3)[0]}
    faces = [
        Seen(light * shadow + smile * fold, light * slope + noise, 0, sample.tone, np.full(8, smile), classes)
        for light, smile, noise in zip(
            *random.standard_normal((2, 200)), 0.01 * random.standard_normal((200, 32, 24)), strict=True
        )
    ]
    fit_shading(faces, np.ones((32, 24), bool)).save(tmp_path / "shading.safetensors")
    light = sample.tone + np.kron(slope, np.ones((2, 2)))[..., None]
    found = load_shading(tmp_path / "shading.safetensors").on(replace(sample, light=light), 0, classes)
    np.testing.assert_allclose(found[1::2, 1::2][[70, 70, 95], [44, 52, 48], 0], (0.2, -0.2, 0), atol=0.03)
