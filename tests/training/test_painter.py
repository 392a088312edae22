import numpy as np
import pytest
import torch

from guise.core.detection.attributes import AttributeReader
from guise.core.detection.detect import find_faces
from guise.core.detection.parser import FaceParser
from guise.core.mmda.encoding import TO_OPPONENT
from guise.core.networks import Network
from guise.core.render import painter
from guise.training import painter_fit
from guise.training.painter import export
from guise.training.painter_batches import Batches
from guise.training.painter_examples import columns_of, example_of
from guise.training.painter_networks import Detailer, Painter
from guise.training.reader_network import reader
from tests.loaded import MODELS


def example(pixels):
    mesh = max(find_faces(pixels), key=lambda face: face.box[2]).landmarks
    return example_of(pixels, mesh, MODELS.face_model, FaceParser(), AttributeReader())


@pytest.fixture(scope="module")
def batches(portrait):
    return Batches(
        columns_of([example(portrait)]),
        np.ones(1),
        MODELS.face_model,
        MODELS.face_model.steering.slopes,
        "cpu",
    )


def test_a_face_in_spectacles_is_not_learnt_from(portrait2):
    assert example(portrait2) is None


def test_training_paints_what_the_renderer_paints(batches, tmp_path, monkeypatch):
    torch.manual_seed(0)
    network, batch = Painter(), batches.draw(4)
    with torch.no_grad():
        network.out.weight *= 4
        for layer in network.extras:
            layer.weight[:, -painter.NOISES :] = 0
    export(network, Detailer(), tmp_path)
    monkeypatch.setattr(painter, "_network", lambda file, kind: Network(tmp_path / file, kind))
    monkeypatch.setattr(painter, "PORE_DEPTH", 0)
    with torch.no_grad():
        trained = painter_fit.painted(network, batch)
    face, photo, trained = (
        each[-1].permute(1, 2, 0).numpy() @ TO_OPPONENT.T for each in (batch.face, batch.photo, trained)
    )
    hole, shading = batch.hole[-1, 0].numpy(), torch.nn.functional.avg_pool2d(batch.shading[-1], 4)[0].numpy()
    rendered = painter.paint(MODELS, face, photo, hole, shading, batch.told[-1].numpy(), 0)
    assert np.abs(rendered - trained)[hole == 1].mean() < 0.05 * np.abs(face - trained)[hole == 1].mean()


def test_the_painter_is_never_shown_the_old_face(batches):
    batch, seen = batches.draw(4), []

    def network(planes, noise, conditions):
        seen.append(planes)
        return torch.zeros(len(planes), painter.STROKES, *(side // 2 for side in planes.shape[2:]))

    painter_fit.painted(network, batch)
    batch.photo.add_(batch.hole == 1)
    painter_fit.painted(network, batch)
    assert torch.allclose(*seen, atol=1e-5)


def test_every_weight_of_the_painter_gets_a_slope(batches):
    network = Painter()
    total, caught, _ = painter_fit.PainterLosses(batches, MODELS.face_model.basis, reader())(network, 4)
    slopes = torch.autograd.grad(total, list(network.parameters()))
    assert caught > 0 and all(slope.isfinite().all() and slope.any() for slope in slopes)
