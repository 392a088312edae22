import numpy as np
import pytest
import torch

from guise.core.analysis.analysis import analyse
from guise.core.detection.detect import find_faces
from guise.core.domain.recipe import Recipe, Target
from guise.core.networks import Network
from guise.core.recognition.crops import INNER_POINTS, INNER_SIZE
from guise.core.render import refiner
from guise.training.export import save_network
from guise.training.refiner import batches, examples, fit, teachers
from guise.training.refiner.networks import RefinerNetwork
from tests.loaded import MODELS


@pytest.fixture(scope="module")
def analysis(portrait):
    return analyse(portrait, find_faces(portrait)[0], MODELS)


@pytest.fixture(scope="module")
def rows(portrait, analysis):
    recipes = Recipe(seed=0), Recipe(seed=1, gender=Target(("male",), 2))
    found = [examples._example(portrait, analysis.fit, recipe) for recipe in recipes]
    return {name: np.array([row[name] for row in found]) for name in found[0]}


def test_a_real_face_and_its_new_one_differ_only_where_that_was_laid(rows):
    difference = np.abs(rows["made"][0].astype(int) - rows["real"][0]).max(axis=2)
    region = rows["masks"][0, ..., 0]
    assert difference[region > 250].mean() > 5 and difference[region == 0].mean() < 0.1


def test_the_product_refines_a_view_as_training_does(rows, tmp_path, monkeypatch):
    monkeypatch.setattr(refiner, "_MOST_CHANGE", np.inf)
    torch.manual_seed(0)
    network, made = RefinerNetwork(), batches.Batches(rows).draw(1)[0]
    torch.nn.init.normal_(network.last.weight, std=0.02)
    save_network(network, (made.planes, made.numbers), tmp_path / "a", refiner.KIND)
    pixels = made.pixels[0].permute(1, 2, 0).numpy().astype(np.uint8)
    masks = (each[0, 0].numpy() for each in (made.region, made.painted))
    view = refiner.View(pixels, *masks, rows["numbers"][int(made.rows)])
    changes = refiner._changes(view, Network(tmp_path / "a", refiner.KIND), 1) - 128.0
    wanted = fit.refined(network, made)[1][0].detach().permute(1, 2, 0).numpy()
    assert np.abs(np.clip(pixels + changes, 0, 255) - wanted).mean() < 0.1 * np.abs(wanted - pixels).mean()


def test_the_teacher_sees_whom_the_recogniser_sees_mirrored_or_not(rows, monkeypatch):
    monkeypatch.setattr(teachers, "_SHAKE", 0)
    real = batches.Batches(rows).draw(6, paired=True)[1]
    crops = teachers.cut(real.pixels, teachers.places_of(real.crops[:, 1], INNER_SIZE))
    matrix = rows["crops"][0, 1]
    own = MODELS.built_in.embed([(rows["real"][0], INNER_POINTS @ matrix[:, :2].T + matrix[:, 2])])[0]
    similarities = teachers.Teachers().templates(crops).numpy() @ own
    assert len(real.crops.unique(dim=0)) == 2 and similarities.max() > 0.95 and similarities.min() > 0.6


def test_a_step_teaches_the_refiner_and_both_critics(rows, monkeypatch):
    monkeypatch.setattr(fit, "_BATCH", 2)
    duel = fit.Duel(batches.Batches(rows))
    parts = duel.refiner, duel.averaged, *duel.critics
    before = [
        torch.nn.utils.parameters_to_vector(each.contiguous() for each in part.parameters()) for part in parts
    ]
    assert all(loss.isfinite() for loss in duel.step().values())
    for part, old in zip(parts, before, strict=True):
        new = torch.nn.utils.parameters_to_vector(each.contiguous() for each in part.parameters())
        assert new.isfinite().all() and (new != old).float().mean() > 0.2
