import numpy as np
import pytest
import torch

from guise.core.detection import attributes, parser
from guise.core.detection.parser import Part
from guise.training import distortions, parser_fit, reader_fit, reader_network
from guise.training.export import save_network
from guise.training.fairface import Portrait
from guise.training.head_sets import _labels
from guise.training.parser_network import ParserNetwork
from guise.training.parser_scenes import UNKNOWN, Heads, Hint, Scenes, label_of
from guise.training.real_hands import with_hands


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def three_steps(seconds, *optimisers):
    return iter((0.1, 0.5, 0.8))


def blank_heads(count, label):
    return Heads(
        torch.full((count, 3, 64, 64), 150, dtype=torch.uint8),
        torch.full((count, 1, 64, 64), label, dtype=torch.uint8),
        torch.eye(3).repeat(count, 1, 1),
        torch.tensor([[-0.24, -0.1], [0.24, -0.1]]).repeat(count, 1, 1),
    )


@pytest.fixture(scope="module")
def scenes():
    torch.manual_seed(0)
    return Scenes(torch.randint(256, (2, 3, 32, 32), dtype=torch.uint8), 3)


def unchanged(network, before):
    return [name for name, weights in network.named_parameters() if torch.equal(weights, before[name])]


def test_scenes_label_what_they_put_on_a_face(scenes):
    crops, labels = scenes.draw(blank_heads(16, label_of(Part.FACE)), torch.arange(16), 96)
    assert 0 <= crops.min() <= crops.max() <= 1
    assert set(labels.unique().tolist()) == set(
        map(label_of, (Part.FACE, Part.OCCLUDER, Part.FRAME, Part.LENS))
    )


def test_the_loss_ignores_the_unknown_and_minds_a_leak_most():
    def loss(answer, label):
        logits = 3 * torch.eye(len(Part))[answer].view(1, -1, 1, 1)
        return parser_fit._loss(logits, torch.full((1, 1, 1, 1), label, dtype=torch.uint8)).item()

    face = label_of(Part.FACE)
    assert loss(Part.HAT, UNKNOWN) == pytest.approx(0, abs=1e-5)
    assert loss(Part.FACE, face) < loss(Part.SKIN, face) < loss(Part.OCCLUDER, face) - 1


@pytest.mark.parametrize(("brightness", "part"), [(20, Part.FRAME), (160, Part.LENS)])
def test_real_lenses_are_labelled_by_their_darkness(brightness, part):
    pixels, mask = np.full((64, 64, 3), 180, np.uint8), np.ones((64, 64), np.uint8)
    pixels[20:44, 10:54], mask[20:44, 10:54] = brightness, 3
    assert _labels(pixels, mask)[32, 32] == label_of(part)


def test_compression_keeps_a_picture_when_its_steps_are_fine():
    pictures = torch.rand(2, 1, 16, 16).repeat(1, 3, 1, 1)
    fine, coarse = (distortions._compress(pictures, torch.tensor(step)) - pictures for step in (1e-5, 0.1))
    assert fine.abs().max() < 1e-3 < 0.05 < coarse.std()


def test_a_parser_trains_and_runs_as_in_torch(scenes, monkeypatch, tmp_path):
    monkeypatch.setattr(parser_fit, "timed_steps", three_steps)
    network, path = ParserNetwork(), tmp_path / "parser.safetensors"
    before = {name: weights.clone() for name, weights in network.named_parameters()}
    parser_fit.fit_parser(network, scenes, blank_heads(2, label_of(Part.FACE)), blank_heads(1, 1), 1, batch=2)
    frozen = ("body.conv1.", "body.bn1.", "body.layer1.")
    assert unchanged(network, before) == [name for name in before if name.startswith(frozen)]
    crop = torch.randint(256, (1, 3, 72, 72), dtype=torch.uint8)
    save_network(network, crop / 255, path, parser.KIND)
    found = parser.FaceParser(path).shares(crop[0].permute(1, 2, 0).numpy())
    np.testing.assert_allclose(found, network.logits(crop / 255).softmax(1)[0].detach(), atol=2e-3)


def test_a_reader_learns_nothing_but_age_from_children(monkeypatch):
    monkeypatch.setattr(reader_fit, "timed_steps", three_steps)
    reader = reader_network.reader()
    labels = torch.tensor([[-1, -1, 0, len(attributes.CHILD_BANDS) - 1, -1]] * 2)
    faces = reader_fit.Faces(torch.randint(256, (2, 3, 32, 32)).byte(), torch.eye(3).repeat(2, 1, 1), labels)
    reader_fit.fit_reader(reader, faces, 1, batch=2)
    heads = zip(reader_network.HEADS, reader.heads, strict=True)
    assert [name for name, head in heads if head.weight.grad.any()] == ["age", "band"]


def test_a_hand_is_labelled_in_front_whatever_the_network_says():
    heads = blank_heads(1, Hint.FACE)
    heads.labels[..., :8, :], heads.labels[..., 8:16, :] = Hint.HAND, Hint.NEAR_HAND
    network = ParserNetwork()
    network.head.bias.data[4 * Part.FACE : 4 * Part.FACE + 4] = 20
    labels = parser_fit._self_labelled(network, heads).labels[0, 0]
    assert labels[[4, 12, 20], 10].tolist() == [label_of(Part.OCCLUDER), UNKNOWN, label_of(Part.FACE)]


@pytest.mark.parametrize(("wrist", "palm", "kept"), [(130, 40, 1), (80, 40, 0), (130, 10, 0)])
def test_a_tiny_hand_or_one_that_grows_from_the_face_is_taken_for_wrinkles(wrist, palm, kept, tmp_path):
    mesh, hands = (
        np.array([(0, 0, 0), (100, 0, 0), (100, 100, 0), (0, 100, 0)]),
        np.full((1, 2, 21, 3), np.nan),
    )
    hands[0, 0] = (50, wrist - palm, 0)
    hands[0, 0, 0, 1] = wrist
    np.save(tmp_path / "hands.npy", hands)
    assert len(with_hands([Portrait(tmp_path, {}, "", mesh)], tmp_path / "hands.npy")) == kept
